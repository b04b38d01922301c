//! Grows a call tree level by level in either direction, and marks its cycles.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::audit::{self, Finding};
use crate::base::model::{Certainty, Edge, ErrorKind, Gap, GapKind, MAX_DEPTH, Relation, Result, Role, Site, some_of};
use crate::base::text::shorten;
use crate::lang::WrittenArguments;
use crate::query::Query;
use crate::resolve::Decl;

/// Each symbol in a tree costs a round of questions.
const MAX_SYMBOLS: usize = 500;
const MAX_ARGUMENT_CHARS: usize = 240;

/// A call site, and the symbol at its other end if that is known.
pub(super) struct CallEdge {
    pub finding: Finding,
    pub leads_to: Option<Decl>,
}

/// The sites of the tree whose edges `steps` gives, by depth, and within a depth by the symbol that led to them.
pub(super) fn grow(
    query: &Query,
    relation: Relation,
    root: &Decl,
    max_depth: u32,
    mut steps: impl FnMut(&Decl) -> Vec<CallEdge>,
) -> Result<Vec<Site>> {
    if !(1..=MAX_DEPTH).contains(&max_depth) {
        return Err(ErrorKind::Usage.because(format!("depth must be from 1 to {MAX_DEPTH}")));
    }
    let mut levels = FxHashMap::from_iter([(root.clone(), 0)]);
    let mut pending = VecDeque::from([root.clone()]);
    let mut grown: Vec<(Decl, Vec<CallEdge>)> = Vec::new();
    while let Some(from) =
        pending.pop_front_if(|_| grown.is_empty() || (grown.len() < MAX_SYMBOLS && !query.budget.is_spent()))
    {
        let (found, depth) = (steps(&from), levels[&from] + 1);
        for step in &found {
            let Some(next) = step.leads_to.as_ref().filter(|it| !levels.contains_key(it) && !it.source.is_foreign())
            else {
                continue;
            };
            if step.finding.verdict.certainty() != Some(Certainty::Possible) {
                levels.insert(next.clone(), depth);
                pending.extend((depth < max_depth).then(|| next.clone()));
            } else if depth < max_depth {
                query.gaps.note("possible calls are not followed further".to_owned());
            }
        }
        grown.push((from, found));
    }
    if !pending.is_empty() {
        let message =
            format!("the {relation} of {} were not looked for", some_of(pending.iter().map(|it| query.show.id(it))));
        let too_many = Gap::new(GapKind::Limit, &message, "lower the depth, or ask about those symbols");
        query.gaps.add(if grown.len() < MAX_SYMBOLS { Gap::timeout(message) } else { too_many });
    }
    audit::note_doubts(query, &grown.iter().flat_map(|(_, steps)| steps).map(|step| &step.finding).collect::<Vec<_>>());

    let edges: FxHashMap<&Decl, &[CallEdge]> = grown.iter().map(|(from, steps)| (from, &steps[..])).collect();
    let site = |from: &Decl, step: &CallEdge| {
        let depth = levels[from] + 1;
        // A step closes a cycle if it leads to a symbol that was in the tree already, and that leads here.
        let earlier = step.leads_to.as_ref().filter(|it| levels.get(it).is_some_and(|&level| level < depth));
        let callee = if relation == Relation::Callers { Some(from) } else { step.leads_to.as_ref() };
        let edge = Edge {
            depth,
            calls: callee.map(|it| query.show.id(it)),
            cycle: earlier.is_some_and(|it| reaches(&edges, it, from)),
        };
        let site = Site { edge: Some(edge), ..audit::site(query, &step.finding)? };
        Some(if relation == Relation::Callers {
            Site { arguments: arguments(query, &step.finding), ..site }
        } else {
            Site { within: Some(query.show.id(from)), ..site }
        })
    };
    Ok(grown.iter().flat_map(|(from, steps)| steps.iter().filter_map(|step| site(from, step))).collect())
}

fn reaches(edges: &FxHashMap<&Decl, &[CallEdge]>, start: &Decl, goal: &Decl) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(symbol) = pending.pop() {
        let next = edges.get(symbol).copied().unwrap_or_default().iter().filter_map(|step| step.leads_to.as_ref());
        pending.extend(next.filter(|&it| seen.insert(it)));
    }
    seen.contains(goal)
}

fn arguments(query: &Query, Finding { source, span, role, .. }: &Finding) -> Option<Vec<String>> {
    let rules = source
        .language?
        .editing
        .signatures(source.language?)
        .filter(|_| *role == Role::Call && query.show.may_show(source))?;
    let written = match source.facts.token_at(span.start).and_then(|token| source.facts.call_of(token)) {
        Some(call) => source.facts[call.arguments].iter().map(|argument| argument.span).collect(),
        None => Vec::from_iter(WrittenArguments::after(source, *span, rules)?.all.iter().map(|argument| argument.span)),
    };
    Some(written.into_iter().map(|span| shorten(query.show.excerpt(&source.text, span), MAX_ARGUMENT_CHARS)).collect())
}
