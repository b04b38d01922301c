//! What should an agent hear that it did not ask for? `docs/hooks.md` gives the rules.

mod memory;
mod searches;

use crate::base::model::{AgentStep, GapKind, Hints, Impact, Occasion, Result, TestsHint, Written};
use crate::impact;
use crate::query::Query;
use memory::Memory;

pub fn hints(query: &Query, Occasion { conversation, step }: &Occasion) -> Result<Hints> {
    let mut hints = Hints { repo: query.snapshot.repo_of(query.dir).name.clone(), ..Hints::default() };
    match step {
        AgentStep::TurnStarted => Memory::open(query, conversation)?.start_turn()?,
        AgentStep::ToolUsed { searches, wrote } => {
            if *wrote != Written::Nothing {
                let edited = if let Written::File(file) = wrote { Some(file) } else { None };
                let changed = Memory::open(query, conversation)?.since_last_look(edited)?;
                hints.broken = impact::broken_uses(query, &changed);
            }
            hints.names = searches.iter().filter_map(|search| searches::hint(query, search)).collect();
        }
        AgentStep::TurnEnded => {
            let (changed, unfinished) = Memory::open(query, conversation)?.end_turn()?;
            hints.is_turn_end = true;
            if !changed.is_empty() {
                let (affected, broken) = impact::with_broken_uses(query, changed, &unfinished);
                (hints.tests, hints.broken) = (tests_of(affected), broken);
            }
        }
    }
    Ok(hints)
}

fn tests_of(Impact { tests, commands, coverage, .. }: Impact) -> Option<TestsHint> {
    let mut seen = rustc_hash::FxHashSet::default();
    let files = Vec::from_iter(tests.into_iter().map(|test| test.path).filter(|path| seen.insert(path.clone())));
    let hides_tests = |kind| matches!(kind, GapKind::Limit | GapKind::Timeout | GapKind::Unanalysed);
    let doubt = coverage.gaps.into_iter().find(|gap| hides_tests(gap.kind)).map(|gap| gap.message);
    (!files.is_empty()).then_some(TestsHint { commands, files, doubt })
}
