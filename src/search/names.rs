//! Matches a symbol's name against what someone remembers of it.

use std::path::Path;

use super::Card;
use super::tokenizer::parts;
use crate::model::Likeness;

/// One bit for each letter in `name`, by which most names are passed over without being read.
pub(super) fn letters(name: &str) -> u32 {
    name.bytes()
        .filter(u8::is_ascii_alphabetic)
        .fold(0, |bits, letter| bits | 1 << (letter.to_ascii_lowercase() - b'a'))
}

pub struct NameQuery {
    name: String,
    lower: String,
    /// What must come before the name, in lower case, as in `Client.send`.
    qualifier: Option<String>,
    letters: u32,
}

impl NameQuery {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn new(query: &str) -> NameQuery {
        let query = query.trim().trim_end_matches("()").replace("::", ".");
        let (qualifier, name) =
            query.rsplit_once('.').map_or((None, &*query), |(owner, name)| (Some(owner.to_lowercase()), name));
        NameQuery { name: name.to_owned(), lower: name.to_lowercase(), qualifier, letters: letters(name) }
    }

    /// A qualifier may spell the symbol's owner, or part of the `path` of its file.
    pub fn likeness(&self, card: &Card, path: &Path) -> Option<Likeness> {
        // A typo changes at most one letter.
        let missing = (self.letters & !card.letters).count_ones();
        let is_close_in_length = self.name.len() > 3 && card.name.len().abs_diff(self.name.len()) <= 1;
        if missing > 1 || (missing == 1 && !is_close_in_length) || card.name.len() + 1 < self.name.len() {
            return None;
        }
        let lower = &*card.folded;
        let starts_alike = self.lower.len() > 1
            && lower.trim_start_matches('_').bytes().next() == self.lower.trim_start_matches('_').bytes().next();
        let likeness = if *card.name == self.name {
            Likeness::Exact
        } else if lower == self.lower {
            Likeness::OtherCase
        } else if lower.starts_with(&self.lower) {
            Likeness::Prefix
        } else if starts_alike && abbreviates(&self.lower, &card.name, 0) {
            Likeness::Abbreviation
        } else if self.lower.len() > 2 && lower.contains(&self.lower) {
            Likeness::Substring
        } else {
            (is_close_in_length && strsim::osa_distance(lower, &self.lower) <= 1).then_some(Likeness::Typo)?
        };
        let is_owned = |qualifier: &String| {
            card.qualified
                .as_ref()
                .and_then(|it| it.rsplit_once('.'))
                .is_some_and(|(owner, _)| owner.to_lowercase().contains(qualifier))
        };
        let is_inside = |qualifier: &String| {
            qualifier.split('.').all(|part| path.with_extension("").iter().any(|it| it.eq_ignore_ascii_case(part)))
        };
        self.qualifier.as_ref().is_none_or(|it| is_owned(it) || is_inside(it)).then_some(likeness)
    }
}

/// Whether `query` is made of the starts of the name's leading parts, as `gubn` and `getUsBy` are of
/// `getUserByName`.
fn abbreviates(query: &str, name: &str, depth: usize) -> bool {
    const MAX_PARTS: usize = 8;
    let query = query.trim_start_matches('_');
    let Some(part) = parts(name).next().filter(|_| depth < MAX_PARTS && !query.is_empty()) else {
        return query.is_empty();
    };
    let rest = name.split_once(part).map_or("", |(_, rest)| rest);
    let shared = query.bytes().zip(part.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    (1..=shared).rev().any(|length| query.get(length..).is_some_and(|query| abbreviates(query, rest, depth + 1)))
}
