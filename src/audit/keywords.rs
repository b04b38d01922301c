//! Finds the keys of mappings that may be passed as the names of arguments, as in `tax(**{"rate": 2})`.

use std::sync::Arc;

use super::hierarchy::Hierarchy;
use super::search_names::SearchNames;
use super::{Finding, RANK_IMPORT, Verdict, indirect};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Call, Expr, Flags, Form, Operand, ParameterKind, Slot, TokenId, TokenMarks};

/// How many variables and calls deep a mapping is followed, which also ends a cycle.
const MAX_DEPTH: usize = 6;
/// The keywords under which a function's arguments are given along with it, as in `Thread(target=tax, kwargs=order)`.
const KEYWORD_HOLDERS: &str = "kwargs kwds";

/// The keys in `sources` that spell a parameter, or a field that is set like one, if a mapping can reach its callee.
pub(super) fn spread_keys(
    query: &Query,
    symbol: &Decl,
    hierarchy: &Hierarchy,
    sources: &[Arc<Source>],
) -> Vec<Finding> {
    let Some(callee) = symbol.source.has(Traits::KEYWORD_ARGUMENTS).then(|| taker(query, symbol, hierarchy)).flatten()
    else {
        return Vec::new();
    };
    let keys = sources.iter().flat_map(|source| keys_in(source, symbol.name()).map(move |key| (source, key)));
    let keys: Vec<_> = keys.collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let (class, names) = (class_of(&callee), names_of(query, &callee, hierarchy));
    let named: Vec<_> = query.gaps.in_time(names.tokens()).collect();

    let spreads = |source: &Arc<Source>, call: &Call| {
        source.facts.keyword_spreads.iter().any(|&spread| call.span.covers(spread))
            && !query.frameworks.explain(source, call.span, symbol)
    };
    let is_called_so = |&(source, id): &(&Arc<Source>, TokenId)| {
        let is_its_call =
            |call: &&Call| call.callee == Expr::Token(id) || call.span.start == source.facts[id].span.start;
        source.facts.calls.iter().filter(is_its_call).any(|call| spreads(source, call))
    };
    let constructs_itself_so = |class: &Decl| own_constructions(class).any(|call| spreads(&class.source, call));
    let is_spread = named.iter().any(is_called_so) || class.as_ref().is_some_and(constructs_itself_so);
    // Whatever is handed the callee may be handed its arguments too, as in `Thread(target=tax, kwargs={…})`.
    let is_handed_on_in = |file: &Arc<Source>| {
        let mut tokens = named.iter().filter(|(source, _)| *source == file).map(|&(_, id)| &file.facts[id]);
        tokens.any(|it| it.role == Role::Read && !it.is_non_executing && !it.marks.contains(TokenMarks::HAS_MEMBER))
    };
    let reason = "a key that may be passed as the name of an argument".to_owned();
    let verdict = Verdict::Possible { reason, rank: RANK_IMPORT };
    let is_explained = query.frameworks.account_for(symbol);
    let keys = keys.into_iter().filter(|(source, _)| is_spread || (!is_explained && is_handed_on_in(source)));
    keys.map(|(source, key)| Finding::new(source, key, Role::Write, verdict.clone())).collect()
}

/// Says where a mapping whose keys are not in the source is spread into a call, and so may name the symbol.
pub(super) fn spread_of_data(query: &Query, symbol: &Decl, hierarchy: &Hierarchy) -> Option<String> {
    let can_be_spread = symbol.source.has(Traits::KEYWORD_ARGUMENTS | Traits::DYNAMIC);
    if !can_be_spread || query.frameworks.account_for(symbol) {
        return None;
    }
    let callee = taker(query, symbol, hierarchy)?;
    let (facts, def) = (&symbol.source.facts, symbol.def());
    if def.flags.intersects(Flags::RECEIVER | Flags::ASSIGNED)
        || kind_of_parameter(symbol).is_some_and(|kind| kind != ParameterKind::Single)
        || (def.kind == SymbolKind::Field && def.annotation.is_none())
    {
        return None;
    }
    let position =
        facts.parameters(def.scope).filter(|&it| !facts[it].is(Flags::RECEIVER)).position(|it| it == symbol.id);
    let may_name_it = |source: &Arc<Source>, call: &Call, arguments: &[Operand]| {
        let by_position = arguments.iter().filter(|argument| argument.slot == Slot::Next).count();
        let is_named = |slot| matches!(slot, Slot::Key(Expr::Token(key)) if source.word(key) == symbol.name());
        let is_data = |argument: &Operand| {
            source.facts.keyword_spreads.contains(&argument.span) && !is_written(query, source, argument.value, 0)
        };
        position.is_none_or(|position| position >= by_position)
            && !arguments.iter().any(|argument| is_named(argument.slot))
            && arguments.iter().any(is_data)
            && !query.frameworks.explain(source, call.span, symbol)
    };
    let names = names_of(query, &callee, hierarchy);
    let named = query.gaps.in_time(names.tokens()).filter_map(|(source, id)| Some((source, source.facts.call_of(id)?)));
    let lineage = class_of(&callee).map(|class| hierarchy.lineage(&class));
    let classes = lineage.iter().flat_map(|lineage| &lineage.classes).filter(|class| !class.source.is_foreign());
    let unnamed = classes.flat_map(|class| own_constructions(class).map(|call| (&class.source, call)));
    let is_data_call = |source: &Arc<Source>, call: &Call| may_name_it(source, call, &source.facts[call.arguments]);
    let direct = named.chain(unnamed).find(|(source, call)| is_data_call(source, call));
    // Whatever is handed the callee may be handed its arguments too, as in `submit(tax, **order)`.
    let beside = |(source, id): (&Arc<Source>, TokenId)| {
        let hands_it_data = |call: &&Call| {
            let arguments = &source.facts[call.arguments];
            let is_mapping = |argument: &Operand| {
                matches!(argument.slot, Slot::Key(Expr::Token(key)) if is_among(KEYWORD_HOLDERS, source.word(key)))
                    && !is_written(query, source, argument.value, 0)
            };
            let at = arguments.iter().position(|argument| argument.value == Expr::Token(id));
            at.is_some_and(|at| may_name_it(source, call, &arguments[at + 1..]) || arguments.iter().any(is_mapping))
        };
        let is_run = !source.facts[id].is_non_executing;
        source
            .facts
            .calls
            .iter()
            .find(hands_it_data)
            .filter(|_| is_run)
            .map(|call| query.show.line(source, call.span.start))
    };
    let place = direct
        .map(|(source, call)| query.show.line(source, call.span.start))
        .or_else(|| query.gaps.in_time(names.tokens()).find_map(beside))
        .or_else(|| indirect::call_of(query, &callee, class_of(&callee).as_ref(), &names, &is_data_call))?;
    Some(format!("{place} passes arguments whose names come from data"))
}

/// The calls by which a class makes one of itself, as `cls(…)` does.
fn own_constructions(class: &Decl) -> impl Iterator<Item = &Call> {
    let facts = &class.source.facts;
    facts.calls_in(class.def().whole).map(|call| &facts[call]).filter(|call| {
        facts
            .last_name(call.callee)
            .is_some_and(|callee| class.language().classes.is_own_class(class.source.word(callee)))
    })
}

/// Whether all the keys of a mapping are spelled in source, where they are sites.
fn is_written(query: &Query, source: &Arc<Source>, mapping: Expr, depth: usize) -> bool {
    let inner = |source: &Arc<Source>, value| depth < MAX_DEPTH && is_written(query, source, value, depth + 1);
    let are_written = |operands: &[Operand]| {
        operands.iter().all(|operand| match operand.slot {
            Slot::Key(Expr::Token(key)) => matches!(source.facts[key].form, Form::Keyword(_)),
            Slot::Key(key) => matches!(key, Expr::String(_) | Expr::Literal),
            Slot::Next | Slot::Spread => inner(source, operand.value),
        })
    };
    let each_meaning = |expr, is_fine: &dyn Fn(&Decl) -> bool| {
        let meanings = query.resolver.resolve_expr(source, expr);
        !meanings.is_empty() && meanings.iter().all(|meaning| meaning.symbol().is_some_and(is_fine))
    };
    match mapping {
        Expr::Null | Expr::Literal => true,
        Expr::Container(id) => are_written(&source.facts[source.facts[id].items]),
        Expr::Choice(operands) | Expr::Operation(operands) => are_written(&source.facts[operands]),
        Expr::Token(_) => each_meaning(mapping, &|holder| match kind_of_parameter(holder) {
            Some(kind) => kind == ParameterKind::Keywords,
            None => holder.values().all(|value| inner(&holder.source, value)),
        }),
        Expr::Call(id) => {
            let Call { callee, arguments, .. } = source.facts[id];
            let is_built_in = callee.token().is_some_and(|name| {
                source.facts[name].form == Form::Name
                    && source.facts.lookup(&source.facts[name], source.word(name)).is_empty()
            });
            let returns_written = |function: &Decl| match function.source.facts.value_of(function.id) {
                Expr::Body(body) if function.kind().is_callable() => {
                    function.source.facts.outputs_of(body).iter().all(|output| inner(&function.source, output.value))
                }
                _ => false,
            };
            if is_built_in { are_written(&source.facts[arguments]) } else { each_meaning(callee, &returns_written) }
        }
        _ => false,
    }
}

fn kind_of_parameter(symbol: &Decl) -> Option<ParameterKind> {
    let (facts, def) = (&symbol.source.facts, symbol.def());
    facts.parameters_of(def.scope).map(|id| &facts[id]).find(|it| it.span.covers(def.name)).map(|it| it.kind)
}

fn class_of(callee: &Decl) -> Option<Decl> {
    let class = if callee.kind() == SymbolKind::Constructor { callee.owner() } else { Some(callee.clone()) };
    class.filter(|it| it.kind().is_type())
}

/// The names by which it is called, which for a constructor are those of its class and their heirs.
fn names_of<'a>(query: &'a Query<'a>, callee: &Decl, hierarchy: &Hierarchy) -> SearchNames<'a> {
    let class = class_of(callee);
    let heirs = class.iter().flat_map(|_| hierarchy.subtypes());
    SearchNames::of(query, &Vec::from_iter([callee].into_iter().chain(&class).chain(heirs).cloned()))
}

/// The function that has the parameter, or the class that takes its fields as arguments.
fn taker(query: &Query, symbol: &Decl, hierarchy: &Hierarchy) -> Option<Decl> {
    let has_constructor = |class: &Decl| {
        class.language().classes.constructors.iter().any(|name| !query.resolver.inherited(class, name).is_empty())
    };
    let taker = match symbol.kind() {
        SymbolKind::Parameter => symbol.parent(),
        SymbolKind::Field => symbol
            .owner()
            .filter(|class| !has_constructor(class) && !inherits_closed_constructor(class, symbol, hierarchy)),
        _ => None,
    };
    taker.map(|taker| query.resolver.canonical(&taker))
}

/// Whether a dependency gives the class a constructor that takes no keyword for `field`, and nothing may make it another.
fn inherits_closed_constructor(class: &Decl, field: &Decl, hierarchy: &Hierarchy) -> bool {
    let language = class.language();
    let Some(rules) = language.uses.value_rules().and_then(|rules| rules.reflection.as_ref()) else { return false };
    let is_plain = |class: &Decl| {
        let mut hooks = rules.class_hooks.split(' ').flat_map(|hook| class.source.tokens_named(hook));
        class.def().decorators.is_empty() && !hooks.any(|&hook| class.def().whole.covers(class.source.facts[hook].span))
    };
    let is_closed = |constructor: &Decl| {
        let facts = &constructor.source.facts;
        let Expr::Body(body) = facts.value_of(constructor.id) else { return false };
        facts.parameters_of(body).all(|id| facts[id].kind != ParameterKind::Keywords)
            && constructor.parameters(field.name()).is_empty()
    };
    let lineage = hierarchy.lineage(class);
    let constructors = Vec::from_iter(lineage.classes.iter().flat_map(|class| {
        let defs = language.classes.constructors.iter().flat_map(|name| class.source.facts.member(class.id, name));
        defs.map(|&def| class.source.symbol(def))
    }));
    !lineage.is_open()
        && !constructors.is_empty()
        && constructors.iter().all(is_closed)
        && lineage.classes.iter().chain(hierarchy.subtypes()).all(is_plain)
}

/// Where a string that spells `name` is given a value.
fn keys_in<'a>(source: &'a Source, name: &'a str) -> impl Iterator<Item = Span> + 'a {
    let keys =
        source.facts.string_keys.iter().filter(move |&&key| source.text.slice(key).trim_start_matches(':') == name);
    keys.map(|key| Span { start: key.end - name.len() as u32, ..*key })
        .filter(|key| source.facts.token_at(key.start).is_none())
}
