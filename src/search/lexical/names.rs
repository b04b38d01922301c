//! Matches a symbol's name against what someone remembers of it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::SymbolRecord;
use crate::base::model::{Likeness, SymbolKind};
use crate::base::text::identifiers::parts;

/// Swapping two characters undoes so many pairs.
const PAIRS_IN_A_TYPO: u32 = 3;
const SHORTEST_WITH_TYPO: usize = 4;

/// Sixteen bytes about a symbol, by which nearly all names are passed over without being read.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct NameSignature {
    /// One bit for each pair of neighbouring characters, and one for each letter.
    #[serde(with = "postcard::fixint::le")]
    pairs: u64,
    letters: u32,
    /// Five bits each of its first character, its second, and the first of its second part.
    opening: u16,
    /// 0 for a file's top-level code.
    length: u8,
    pub kind: SymbolKind,
}

impl NameSignature {
    pub(super) fn of(record: &SymbolRecord) -> NameSignature {
        let lower = record.name.to_lowercase();
        let mut parts = parts(&record.name).map(|part| part.chars().map(five_bits));
        let (mut first, mut second) = (parts.next().into_iter().flatten(), parts.next().into_iter().flatten());
        let opening = [first.next(), first.next(), second.next()];
        NameSignature {
            pairs: pairs(&lower),
            letters: letters(&lower),
            opening: opening.into_iter().fold(0, |bits, it| bits << 5 | it.unwrap_or(0)),
            length: if record.is_top_level_code() { 0 } else { capped_length(&record.name).max(1) },
            kind: record.kind,
        }
    }

    pub fn is_top_level_code(self) -> bool {
        self.length == 0
    }
}

fn letters(lower: &str) -> u32 {
    lower.bytes().filter(u8::is_ascii_lowercase).fold(0, |bits, letter| bits | 1 << (letter - b'a'))
}

fn pairs(lower: &str) -> u64 {
    let bit = |(a, b): (char, char)| 1 << ((u32::from(a) << 8 ^ u32::from(b)).wrapping_mul(0x9e37_79b9) >> 26);
    lower.chars().zip(lower.chars().skip(1)).map(bit).fold(0, |bits, bit: u64| bits | bit)
}

/// The same for both cases of an ASCII letter.
fn five_bits(c: char) -> u16 {
    c as u16 & 31
}

fn capped_length(name: &str) -> u8 {
    name.len().try_into().unwrap_or(u8::MAX)
}

pub struct NameQuery {
    name: String,
    lower: String,
    /// What must come before the name, in lower case, as in `Client.send`.
    qualifier: Option<String>,
    letters: u32,
    pairs: u64,
    opening: [Option<u16>; 2],
}

impl NameQuery {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn new(query: &str) -> NameQuery {
        let query = query.trim().trim_end_matches("()").replace("::", ".");
        let (qualifier, name) =
            query.rsplit_once('.').map_or((None, &*query), |(owner, name)| (Some(owner.to_lowercase()), name));
        let lower = name.to_lowercase();
        let mut chars = lower.chars().filter(|it| *it != '_').map(five_bits);
        let opening = [chars.next(), chars.next()];
        NameQuery { name: name.to_owned(), letters: letters(&lower), pairs: pairs(&lower), opening, lower, qualifier }
    }

    /// It is true of every record that has a [likeness](NameQuery::likeness), and of few others.
    pub fn may_match(&self, signature: &NameSignature) -> bool {
        let (lacks_letters, lacks_pairs) = (self.letters & !signature.letters, self.pairs & !signature.pairs);
        // A typo changes at most one letter.
        if lacks_letters & lacks_letters.wrapping_sub(1) != 0 || signature.is_top_level_code() {
            return false;
        }
        let opens_alike = || {
            let [first, second] = self.opening;
            first.is_none_or(|first| first == signature.opening >> 10)
                && second.is_none_or(|second| second == signature.opening >> 5 & 31 || second == signature.opening & 31)
        };
        (lacks_letters == 0 && (lacks_pairs == 0 || opens_alike()))
            || (signature.length.abs_diff(capped_length(&self.name)) <= 1
                && self.name.len() >= SHORTEST_WITH_TYPO
                && lacks_pairs.count_ones() <= PAIRS_IN_A_TYPO)
    }

    /// A qualifier may spell the symbol's owner, or part of the `path` of its file.
    pub fn likeness(&self, record: &SymbolRecord, path: &Path) -> Option<Likeness> {
        let is_close_in_length =
            self.name.len() >= SHORTEST_WITH_TYPO && record.name.len().abs_diff(self.name.len()) <= 1;
        let lower = &*record.name.to_lowercase();
        let starts_alike = self.lower.len() > 1
            && lower.trim_start_matches('_').bytes().next() == self.lower.trim_start_matches('_').bytes().next();
        let likeness = if *record.name == self.name {
            Likeness::Exact
        } else if lower == self.lower {
            Likeness::OtherCase
        } else if lower.starts_with(&self.lower) {
            Likeness::Prefix
        } else if starts_alike && abbreviates(&self.lower, &record.name, 0) {
            Likeness::Abbreviation
        } else if self.lower.len() > 2 && lower.contains(&self.lower) {
            Likeness::Substring
        } else {
            (is_close_in_length && strsim::osa_distance(lower, &self.lower) <= 1).then_some(Likeness::Typo)?
        };
        let is_owned = |qualifier: &String| {
            record
                .qualified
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::base::model::Position;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_name_signature_turns_no_match_away(name in "[abAB_$1éÉ]{1,6}", query in "[abB_$1é]{1,5}") {
            let at = Position { line: 1, column: 1 };
            let record = SymbolRecord::new(&name, Some(&name), SymbolKind::Function, at, "");
            let query = NameQuery::new(&query);
            let may_match = query.may_match(&NameSignature::of(&record));
            prop_assert!(may_match || query.likeness(&record, "".as_ref()).is_none());
        }
    }
}
