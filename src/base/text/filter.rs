//! A summary of the words in a text, which can prove that a word is absent without the text being read.

use serde::{Deserialize, Serialize};

use super::cues::cues;

const BITS_PER_KEY: usize = 16;

/// A Bloom filter over [`word_keys`] and a text's cues.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WordFilter(Box<[u64]>);

impl WordFilter {
    /// `keys` must be distinct for the filter to have the right size.
    pub fn new(keys: impl ExactSizeIterator<Item = u64>) -> WordFilter {
        let mut filter = WordFilter(vec![0; (keys.len() * BITS_PER_KEY).div_ceil(64).max(1)].into());
        for key in keys {
            let (index, bits) = filter.slot(key);
            filter.0[index] |= bits;
        }
        filter
    }

    pub fn of(text: &str) -> WordFilter {
        let keys = word_keys(text).chain(cues(text.as_bytes()).map(|(kind, word)| kind.key(word)));
        WordFilter::new(keys.collect::<rustc_hash::FxHashSet<_>>().into_iter())
    }

    pub fn may_hold(&self, key: u64) -> bool {
        let (index, bits) = self.slot(key);
        self.0.get(index).is_some_and(|held| held & bits == bits)
    }

    /// All of a key's bits are in one word, so that a test reads memory once.
    fn slot(&self, key: u64) -> (usize, u64) {
        let bits = (0..5).fold(0, |bits, part| bits | 1 << (key >> (6 * part) & 63));
        ((((key >> 32) * self.0.len() as u64) >> 32) as usize, bits)
    }
}

/// A hash of each run of ASCII word characters, and of each character outside ASCII. A text that holds a
/// word has all of that word's keys.
pub fn word_keys(text: &str) -> impl Iterator<Item = u64> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let (text, mut end) = (text.as_bytes(), 0);
    let runs = std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|&byte| is_word(byte) || !byte.is_ascii())?;
        let rest = &text[start..];
        end = start
            + if rest[0].is_ascii() {
                rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len())
            } else {
                rest[0].leading_ones() as usize
            };
        Some(start..end)
    });
    runs.flat_map(move |run| {
        let is_after_escape = run.len() > 1 && super::ends_with_blank_escape(&text[..=run.start]);
        let after_escape = is_after_escape.then(|| stable_hash(&text[run.start + 1..run.end]));
        std::iter::once(stable_hash(&text[run])).chain(after_escape)
    })
}

/// FNV-1a with its bits mixed. Keys are stored, so this must not change with a library's version.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    let hash = bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 29
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::base::text::Words;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_word_that_occurs_is_never_filtered_out(before in r"[abn\\_ .é日$]{0,8}", word in "[abn_.é日$]{1,4}", after in "[ab_ .é日$]{0,8}") {
            let (text, words) = (format!("{before}{word}{after}"), Words::new([&word]));
            prop_assert!(!words.occur_in(text.as_bytes()) || words.may_occur_in(&WordFilter::of(&text)));
        }
    }
}
