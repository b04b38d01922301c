//! Weighs how much of a guess each step is.
//!
//! One guess is often right, but a chain of them leads from anything to everything. So weights add up along a
//! path, and the search follows a path only as far as its allowance. A step that is no guess weighs nothing.

use super::cases;
use super::expand::Expansion;
use super::node::{Layouts, Node};
use super::spread::Dependence;
use crate::audit::{Finding, RANK_IMPORT, RANK_UNLIKELY, Verdict};
use crate::base::model::{Certainty, EdgeKind, Role, SymbolKind};
use crate::lang::Traits;
use crate::resolve::Decl;
use crate::syntax::{Flags, TokenMarks};

/// Nothing else explains how the code is run, or the name is too particular to be chance.
const SOUND: u8 = 1;
pub(super) const FAIR: u8 = 2;
pub(super) const WEAK: u8 = 3;
/// The most that the guesses on one path may weigh.
pub(super) const ALLOWANCE: u8 = 4;
const FAR_FETCHED: u8 = ALLOWANCE + 1;

/// Sets the weight of each of a node's steps.
pub(super) fn weigh(files: &Layouts, node: &Node, expansion: &mut Expansion) {
    let Node::Symbol(symbol) = node else {
        for (_, step, _) in &mut expansion.steps {
            step.guess = if step.kind == EdgeKind::Mention { SOUND } else { 0 };
        }
        return;
    };
    let (is_test_code, has_namesakes) = (cases::is_test_file(files.query, &symbol.source), expansion.has_namesakes);
    let unnamed = of_owner(files, symbol, expansion);
    for (user, step, _) in &mut expansion.steps {
        step.guess = match (step.kind, &*user) {
            (EdgeKind::Mention, _) => FAIR,
            // A decorator that is a function is mostly used to decorate other things.
            (EdgeKind::Registration, Node::Symbol(it)) if it.kind().is_callable() => unnamed.max(WEAK),
            (EdgeKind::Owner, Node::Module(_)) if symbol.kind() != SymbolKind::Variable => unnamed.max(FAIR),
            (EdgeKind::Owner | EdgeKind::Registration, _) => unnamed,
            // `super` leads to a sibling's method only in a class that inherits from both.
            _ if (step.is_dispatch() || step.certainty == Certainty::Possible) && is_on_super(step) => ALLOWANCE,
            _ if step.certainty != Certainty::Possible => 0,
            // A test's own classes are reached by way of the tests that make them.
            _ if is_test_code && !cases::is_test_file(files.query, &step.source) => FAR_FETCHED,
            _ => step.finding.as_deref().map_or(FAIR, |it| of_possible_use(symbol, it, has_namesakes)),
        };
    }
}

/// Whether a name has several words, which makes it unlikely that a dependency has it too.
pub(super) fn is_telling(name: &str) -> bool {
    name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase)
}

fn is_on_super(step: &Dependence) -> bool {
    step.finding.as_ref().and_then(|it| it.receiver.as_deref()).is_some_and(|it| it.trim_end_matches("()") == "super")
}

/// The guess that whoever uses a symbol's class or registry runs it. The more its uses explain, the weaker that is.
fn of_owner(files: &Layouts, symbol: &Decl, expansion: &Expansion) -> u8 {
    let (name, is_test_code) = (symbol.name(), cases::is_test_file(files.query, &symbol.source));
    let steps = expansion.steps.iter().filter(|(.., leads_on)| *leads_on).map(|(_, step, _)| step);
    let uses: Vec<_> = steps.filter(|it| it.finding.is_some()).collect();
    let is_sure = |it: &Dependence| it.certainty != Certainty::Possible && !it.is_dispatch();
    let in_trait_impl = |owner: Decl| owner.def().is(Flags::EXTENSION) && !owner.def().bases.is_empty();
    match () {
        () if symbol.kind() == SymbolKind::Constructor && expansion.is_implicit => SOUND,
        () if name.starts_with("__") => FAIR,
        () if symbol.kind() == SymbolKind::Variable && symbol.owner().is_none() => SOUND,
        () if expansion.hub.is_some() || symbol.owner().is_some_and(in_trait_impl) => WEAK,
        () if uses.is_empty() => SOUND,
        () if expansion.is_implicit && name.starts_with('_') && uses.iter().any(|it| is_sure(it)) => WEAK,
        () if expansion.is_implicit => SOUND,
        () if uses.iter().any(|it| is_sure(it) && !cases::is_test_file(files.query, &it.source)) => ALLOWANCE,
        () if is_test_code || !is_telling(name) || uses.iter().any(|it| it.is_dispatch()) => FAIR,
        () => FAR_FETCHED,
    }
}

/// The guess that an occurrence which nothing could decide names the symbol.
fn of_possible_use(symbol: &Decl, finding: &Finding, has_namesakes: bool) -> u8 {
    let Verdict::Possible { rank, .. } = finding.verdict else { return 0 };
    let is_telling = is_telling(symbol.name());
    let is_member = symbol.owner().is_some();
    let is_on_a_value = finding.source.facts.marks_at(finding.span).contains(TokenMarks::IS_AFTER_DOT);
    let is_misused = symbol.source.has(Traits::KINDS_APART)
        && is_member
        && is_on_a_value
        && (finding.role == Role::Call) != symbol.kind().is_callable();
    if is_on_a_value && !is_telling && (!is_member || symbol.kind() == SymbolKind::Constructor) {
        FAR_FETCHED
    } else if is_misused || rank <= RANK_UNLIKELY {
        ALLOWANCE - u8::from(is_telling)
    } else if rank >= RANK_IMPORT {
        SOUND
    } else {
        FAIR * (u8::from(!is_telling) + u8::from(has_namesakes))
    }
}
