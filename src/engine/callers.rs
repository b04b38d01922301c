//! Who calls this symbol, and who calls them?

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::audit::{self, Finding};
use super::query::Query;
use super::references::implicit_gap;
use super::target;
use crate::link::Decl;
use crate::model::{
    Certainty, Coverage, Edge, ErrorKind, Gap, GapKind, MAX_DEPTH, Relation, Result, Role, Site, Sites, SymbolKind,
    count, some_of,
};

/// Each symbol in the tree is a whole audit.
const MAX_SYMBOLS: usize = 500;

struct Call {
    finding: Finding,
    callee: Decl,
    caller: Option<Decl>,
    depth: u32,
}

pub(super) fn callers(query: &Query, target: &str, max_depth: u32) -> Result<Sites> {
    if !(1..=MAX_DEPTH).contains(&max_depth) {
        return Err(ErrorKind::Usage.because(format!("depth must be from 1 to {MAX_DEPTH}")));
    }
    let root = target::resolve(query, target)?.symbol;
    let mut tree = Tree {
        query,
        calls: Vec::new(),
        levels: FxHashMap::from_iter([(root.clone(), 0)]),
        implicit: Vec::new(),
        ruled_out: 0,
        mentions: 0,
    };
    let mut pending = VecDeque::from([root.clone()]);
    let mut audited = 0;
    while let Some(callee) =
        pending.pop_front_if(|_| audited == 0 || (audited < MAX_SYMBOLS && !query.budget.is_spent()))
    {
        audited += 1;
        let new = tree.grow(&callee);
        pending.extend(new.into_iter().filter(|_| tree.levels[&callee] + 1 < max_depth));
    }

    if !pending.is_empty() {
        let message = format!("the callers of {} were not looked for", some_of(pending.iter().map(|it| query.id(it))));
        query.gap(if audited < MAX_SYMBOLS {
            Gap::timeout(message)
        } else {
            Gap::new(GapKind::Limit, message, "lower the depth, or ask for those symbols' callers")
        });
    }
    if !tree.implicit.is_empty() {
        let message = format!("some callers can be run without being named: {}", some_of(&tree.implicit));
        query.gap(Gap::new(GapKind::Implicit, message, "treat them as entry points"));
    }
    let is_dead_end =
        |call: &Call| call.depth < max_depth && call.caller.as_ref().is_some_and(|it| !tree.levels.contains_key(it));
    if tree.calls.iter().any(is_dead_end) {
        query.note("possible calls are not followed to their own callers".to_owned());
    }
    audit::note_doubts(query, &tree.calls.iter().map(|call| &call.finding).collect::<Vec<_>>());

    let results = tree.sites();
    let coverage = Coverage {
        ruled_out: tree.ruled_out,
        mentions: tree.mentions,
        ..query.coverage(results.iter().map(|site| site.certainty))
    };
    Ok(Sites {
        relation: Relation::Callers,
        symbol: query.symbol(&root),
        coverage,
        notes: query.notes(),
        results,
        ruled_out: None,
        mentioned: None,
    })
}

struct Tree<'a> {
    query: &'a Query<'a>,
    /// By depth, and within a depth by callee.
    calls: Vec<Call>,
    /// The depth at which each symbol first turned up.
    levels: FxHashMap<Decl, u32>,
    implicit: Vec<String>,
    ruled_out: usize,
    mentions: usize,
}

impl Tree<'_> {
    /// Adds the calls of `callee`, and returns the callers that are new to the tree.
    fn grow(&mut self, callee: &Decl) -> Vec<Decl> {
        let (query, depth) = (self.query, self.levels[callee] + 1);
        let mut audit = audit::audit(query, callee, true);
        audit::sort(callee, &mut audit.findings);
        self.mentions += audit.mentions.len();
        match audit.implicit {
            Some(how) if depth == 1 => query.gap(implicit_gap(&how)),
            Some(_) => self.implicit.push(callee.path().join(".")),
            None => {}
        }

        let is_class = callee.kind() == SymbolKind::Class;
        let (mut new, mut passed) = (Vec::new(), 0);
        for finding in audit.findings.into_iter().filter(|it| matches!(it.role, Role::Call | Role::Read) && !it.echo) {
            let Some(certainty) = finding.verdict.certainty() else {
                self.ruled_out += 1;
                continue;
            };
            // A function that is read is passed on to be called. A class is read for many other reasons.
            if is_class && finding.role == Role::Read {
                passed += 1;
                continue;
            }
            let caller = finding.within().map(|it| query.linker.canonical(&it));
            if let Some(caller) =
                caller.as_ref().filter(|it| certainty != Certainty::Possible && !self.levels.contains_key(it))
            {
                self.levels.insert(caller.clone(), depth);
                new.push(caller.clone());
            }
            self.calls.push(Call { finding, callee: callee.clone(), caller, depth });
        }
        if passed > 0 && depth == 1 {
            query.note(format!(
                "{} use the class as a value, and may construct it later; `references` lists them",
                count(passed, "more site")
            ));
        }
        new
    }

    fn sites(&self) -> Vec<Site> {
        let mut callers: FxHashMap<&Decl, Vec<&Decl>> = FxHashMap::default();
        for call in &self.calls {
            callers.entry(&call.callee).or_default().extend(&call.caller);
        }
        // A call closes a cycle if its caller was in the tree already and is itself reached from the callee.
        let closes_cycle = |call: &Call| {
            let Some(caller) =
                call.caller.as_ref().filter(|it| self.levels.get(it).is_some_and(|&level| level < call.depth))
            else {
                return false;
            };
            let (mut seen, mut pending) = (FxHashSet::default(), vec![caller]);
            while let Some(symbol) = pending.pop() {
                pending.extend(callers.get(symbol).into_iter().flatten().filter(|&&it| seen.insert(it)));
            }
            seen.contains(&call.callee)
        };
        let site = |call: &Call| {
            let edge = Edge { depth: call.depth, calls: self.query.id(&call.callee), cycle: closes_cycle(call) };
            Some(Site { edge: Some(edge), ..audit::site(self.query, &call.finding)? })
        };
        self.calls.iter().filter_map(site).collect()
    }
}
