//! What an answer could not check, and what else its reader should know, as they are met.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::Inputs;
use crate::base::budget::Budget;
use crate::base::model::{Gap, some_of};
use crate::base::text::mask_secrets;

/// So many items of any list are dealt with however late it is, so that a late answer is not an empty one.
const ALWAYS_IN_TIME: usize = 1000;

pub struct Gaps<'a> {
    budget: &'a Budget,
    shows_secrets: bool,
    met: Mutex<Vec<Gap>>,
    notes: Mutex<BTreeSet<String>>,
    is_short: AtomicBool,
}

impl<'a> Gaps<'a> {
    pub(super) fn new(Inputs { request, budget, config, .. }: Inputs<'a>) -> Gaps<'a> {
        let withheld = (!config.withheld.is_empty()).then(|| {
            format!("symnav.toml sets {}, which is ignored until you run `symnav trust`", some_of(&config.withheld))
        });
        Gaps {
            budget,
            shows_secrets: request.show_secrets,
            met: Mutex::default(),
            notes: Mutex::new(withheld.into_iter().collect()),
            is_short: AtomicBool::new(false),
        }
    }

    pub fn add(&self, gap: Gap) {
        self.met.lock().push(Gap { message: self.masked(gap.message), ..gap });
    }

    pub fn all(&self) -> Vec<Gap> {
        self.met.lock().clone()
    }

    pub fn note(&self, note: String) {
        self.notes.lock().insert(self.masked(note));
    }

    pub(super) fn notes(&self) -> BTreeSet<String> {
        self.notes.lock().clone()
    }

    /// Records that time ran out before something was read at all.
    pub(super) fn fall_short(&self, message: impl Into<String>) {
        self.is_short.store(true, Ordering::Relaxed);
        self.add(Gap::timeout(message));
    }

    pub(super) fn is_short(&self) -> bool {
        self.is_short.load(Ordering::Relaxed)
    }

    /// As many of `items` as there is time for. If that is not all, the answer has a gap.
    pub fn in_time<I: IntoIterator>(&self, items: I) -> impl Iterator<Item = I::Item> + use<'_, 'a, I> {
        items.into_iter().enumerate().map_while(|(index, item)| self.has_time_for(index).then_some(item))
    }

    /// Whether to deal with the item at this index of some list.
    pub fn has_time_for(&self, index: usize) -> bool {
        let is_late = index >= ALWAYS_IN_TIME && self.budget.is_over();
        if is_late {
            self.fall_short("time ran out before every occurrence was dealt with");
        }
        !is_late
    }

    /// A message may quote a server, which may quote a manifest.
    fn masked(&self, message: String) -> String {
        (!self.shows_secrets).then(|| mask_secrets(&message)).flatten().unwrap_or(message)
    }
}
