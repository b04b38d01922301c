//! Tells the steps that are followed from those that are too far-fetched, and how much doubt the former have.

use super::cases;
use super::expand::Expansion;
use super::node::{Layouts, Node};
use super::spread::Dependence;
use crate::audit::{Finding, RANK_IMPORT, RANK_UNLIKELY, Verdict};
use crate::base::model::{Certainty, EdgeKind, Role, SymbolKind};
use crate::lang::Traits;
use crate::resolve::{Decl, Doubt, Resolution};
use crate::syntax::{Among, DefId, Expr, Flags, Form, TokenMarks};

/// From the surest on. It orders the tests, and only the last leaves any out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StepDoubt {
    #[default]
    None,
    /// Nothing else explains how the code is run, or the name is too particular to be chance.
    Slight,
    Fair,
    Strong,
    /// What is known of the site speaks against it. It is followed only if nothing else leads to a test.
    FarFetched,
}

/// `is_direct` tells that the whole audit has seen the steps, and could not rule them out.
pub(super) fn weigh(files: &Layouts, node: &Node, is_direct: bool, expansion: &mut Expansion) {
    let Node::Symbol(symbol) = node else {
        let mentions = expansion.steps.iter_mut().filter(|(_, step, _)| step.kind == EdgeKind::Mention);
        return mentions.for_each(|(_, step, _)| step.doubt = StepDoubt::Slight);
    };
    let (unnamed, has_namesakes) = (of_owner(files, symbol, expansion), expansion.has_namesakes);
    let is_named = expansion.steps.iter().any(|(_, step, leads_on)| *leads_on && step.finding.is_some());
    for (user, step, _) in &mut expansion.steps {
        step.doubt = match (step.kind, &*user, step.finding.as_deref()) {
            (EdgeKind::Mention | EdgeKind::Reference, _, None) => step.doubt.max(StepDoubt::Fair),
            // A decorator that is a function is mostly used to decorate other things.
            (EdgeKind::Registration, Node::Symbol(registry), None) if registry.kind().is_callable() => {
                StepDoubt::Strong
            }
            // To import a module is not to call what it has registered.
            (EdgeKind::Owner, Node::Module(module), _) if is_named && !cases::is_test_file(files.query, module) => {
                StepDoubt::FarFetched
            }
            (EdgeKind::Owner | EdgeKind::Registration, _, None) => unnamed,
            // `super` leads to a sibling's method only in a class that inherits from both.
            (.., Some(finding))
                if is_on_super(finding) && (step.is_dispatch() || step.certainty == Certainty::Possible) =>
            {
                StepDoubt::FarFetched
            }
            (.., Some(finding)) if step.certainty == Certainty::Possible => {
                let doubt = of_possible_use(files, symbol, finding, has_namesakes);
                if is_direct && step.needs.is_some() { doubt.min(StepDoubt::Strong) } else { doubt }
            }
            _ => StepDoubt::None,
        };
    }
}

/// Whether a name has several words, which makes it unlikely that a dependency has it too.
pub(super) fn is_telling(name: &str) -> bool {
    name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase)
}

fn is_on_super(finding: &Finding) -> bool {
    finding.receiver.as_deref().is_some_and(|receiver| receiver.trim_end_matches("()") == "super")
}

/// Whether a member is looked up on a module or its table of names, or on a variable that is only given literals.
fn is_on_no_instance(Finding { source, span, .. }: &Finding) -> bool {
    let facts = &source.facts;
    let name = match facts.token_at(span.start).map(|token| facts[token].form) {
        Some(Form::Member(Expr::Token(name))) => name,
        Some(Form::Member(Expr::Call(call))) => {
            return facts.lookups.iter().any(|lookup| lookup.among == Among::Global && lookup.span == facts[call].span);
        }
        _ => return false,
    };
    let is_plain = |def: &DefId| match facts[*def].value {
        Expr::Module(_) => source.has(Traits::EXPORTS_EVERYTHING) && !facts[*def].is(Flags::DEFAULT),
        value => facts[*def].kind == SymbolKind::Variable && value.is_literal() && value != Expr::Null,
    };
    let is_set = |target: Expr| target.token().is_some_and(|it| source.word(it) == source.word(name));
    let defs = facts.lookup(&facts[name], source.word(name));
    source.has(Traits::MODULE_OBJECTS)
        && facts[name].form == Form::Name
        && !defs.is_empty()
        && defs.iter().all(is_plain)
        && !facts.assignments.iter().any(|assignment| is_set(assignment.target))
}

/// Whoever uses a symbol's class or registry may run it. The more its own uses explain, the less likely that is.
fn of_owner(files: &Layouts, symbol: &Decl, expansion: &Expansion) -> StepDoubt {
    let steps = expansion.steps.iter().filter(|(.., leads_on)| *leads_on).map(|(_, step, _)| step);
    let uses = Vec::from_iter(steps.filter(|step| step.finding.is_some()));
    let is_sure = |step: &&Dependence| step.certainty != Certainty::Possible && !step.is_dispatch();
    match () {
        () if matches!(symbol.kind(), SymbolKind::Constructor | SymbolKind::Variable) => StepDoubt::Slight,
        () if symbol.name().starts_with("__") => StepDoubt::Fair,
        () if expansion.hub.is_some() || symbol.source.has(Traits::TRAIT_BLOCKS) => StepDoubt::Strong,
        () if uses.is_empty() => StepDoubt::Slight,
        () if uses.iter().any(is_sure) && !cases::is_test_file(files.query, &symbol.source) => StepDoubt::Strong,
        () if expansion.is_implicit => StepDoubt::Slight,
        () => StepDoubt::Fair,
    }
}

/// Whether an occurrence that nothing could decide names the symbol.
fn of_possible_use(files: &Layouts, symbol: &Decl, finding: &Finding, has_namesakes: bool) -> StepDoubt {
    let Verdict::Possible { rank, .. } = finding.verdict else { return StepDoubt::None };
    let Finding { source, span, role, .. } = finding;
    let (is_telling, is_on_a_value) =
        (is_telling(symbol.name()), source.facts.marks_at(*span).contains(TokenMarks::IS_AFTER_DOT));
    let is_of_instances = symbol.owner().is_some()
        && symbol.kind() != SymbolKind::Constructor
        && symbol.language().uses.needs_instance(symbol);
    let is_function = symbol.kind().is_callable() && !symbol.has_accessors();
    let is_misused = if symbol.source.has(Traits::KINDS_APART) {
        // Its own file may well pass a method as a value.
        (*role == Role::Call) != is_function && !(is_function && *source == symbol.source)
    } else {
        is_function && *role != Role::Call && !is_telling
    };
    let token = source.facts.token_at(span.start);
    let resolutions = |token| files.query.resolver.resolve(source, token);
    let seems_another =
        || token.is_none_or(|token| resolutions(token).iter().any(|meaning| meaning.symbol().is_some()));
    // Such as `JSON` or `Math`, which no file declares.
    let is_on_a_global = || {
        let Some(Form::Member(receiver)) = token.map(|token| source.facts[token].form) else { return false };
        let is_unbound = |meaning: &Resolution| matches!(meaning, Resolution::Unknown { doubt: Doubt::Unbound, .. });
        source.has(Traits::MODULE_OBJECTS)
            && receiver
                .token()
                .is_some_and(|name| source.facts[name].form == Form::Name && resolutions(name).iter().any(is_unbound))
    };
    match () {
        () if symbol.owner().is_some() && is_on_no_instance(finding) => StepDoubt::FarFetched,
        () if rank >= RANK_IMPORT => StepDoubt::Slight,
        // Where names must be imported, one that nothing binds is most often built in.
        () if !is_telling && !is_on_a_value && source.has(Traits::MODULE_OBJECTS | Traits::EXPORTS_EVERYTHING) => {
            StepDoubt::FarFetched
        }
        () if is_on_a_value && ((!is_telling && !is_of_instances) || is_misused || is_on_a_global()) => {
            StepDoubt::FarFetched
        }
        () if rank <= RANK_UNLIKELY && is_of_instances && is_on_a_value && !seems_another() => StepDoubt::Strong,
        () if rank <= RANK_UNLIKELY => StepDoubt::FarFetched,
        () => [StepDoubt::Slight, StepDoubt::Fair, StepDoubt::Strong]
            [usize::from(!is_telling) + usize::from(has_namesakes)],
    }
}
