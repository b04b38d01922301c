//! Finds whole words in text.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::cues::{Cue, cues_at};
use super::{WordFilter, word_keys};
use crate::base::model::Span;

/// A set of words to look for. A word may hold punctuation, and needs a boundary only at an end that
/// could run on into a longer name.
pub struct Words {
    automaton: AhoCorasick,
    ascii: bool,
    simple: bool,
    keys: Vec<Vec<u64>>,
    /// If there are any, a text must have a cue with one of these keys instead.
    cues: FxHashSet<u64>,
}

impl Words {
    pub fn new<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> Words {
        let words: Vec<S> = words.into_iter().filter(|word| !word.as_ref().is_empty()).collect();
        let words = words.iter().map(AsRef::as_ref);
        let ascii = words.clone().all(str::is_ascii);
        let simple = words.clone().all(|word| word.as_bytes().iter().all(is_word_byte));
        let keys = words.clone().map(|word| word_keys(word).collect()).collect();
        let automaton = AhoCorasick::new(words).expect("names are far below the automaton's limits");
        Words { automaton, ascii, simple, keys, cues: FxHashSet::default() }
    }

    /// Stands for the texts that have one of these cues. A filter is asked for the plain word too, and so errs less.
    pub fn cued(cues: &BTreeSet<Cue>) -> Words {
        let key = |(kind, word): &Cue| kind.key(word.as_bytes());
        let keys = |cue @ (_, word): &Cue| {
            word_keys(word).filter(|_| word.as_bytes().iter().all(is_word_byte)).chain([key(cue)]).collect()
        };
        let words = cues.iter().flat_map(|(kind, word)| kind.anchors().iter().copied().chain([word.as_str()]));
        Words {
            keys: cues.iter().map(keys).collect(),
            cues: cues.iter().map(key).collect(),
            ..Words::new(BTreeSet::from_iter(words))
        }
    }

    /// The [`word_keys`] of each word.
    pub fn keys(&self) -> impl Iterator<Item = &[u64]> {
        self.keys.iter().map(Vec::as_slice)
    }

    /// Whether a text that has a word's key is sure to hold the word.
    pub fn are_simple(&self) -> bool {
        self.simple
    }

    pub fn may_occur_in(&self, filter: &WordFilter) -> bool {
        self.keys().any(|keys| keys.iter().all(|&key| filter.may_hold(key)))
    }

    /// ASCII words have the same bytes in UTF-8 and in every legacy encoding.
    pub fn are_ascii(&self) -> bool {
        self.ascii
    }

    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
        // A byte outside ASCII may be a letter or a quotation mark. Calling it a boundary can only add matches.
        let joined = |at: usize| at > 0 && text.get(at - 1..=at).is_some_and(|pair| pair.iter().all(is_word_byte));
        let starts_word = move |at: usize| !joined(at) || ends_with_blank_escape(&text[..at]);
        let matches = self.automaton.find_overlapping_iter(text);
        matches.filter(move |found| starts_word(found.start()) && !joined(found.end())).map(|it| it.range().into())
    }

    pub fn occur_in(&self, text: &[u8]) -> bool {
        let is_cue = |word: Span| cues_at(text, word.range()).any(|(kind, word)| self.cues.contains(&kind.key(word)));
        self.find(text).any(|word| self.cues.is_empty() || is_cue(word))
    }
}

/// Code that is kept in a string, as a notebook's is, spells its line ends and tabs with a letter.
pub fn ends_with_blank_escape(text: &[u8]) -> bool {
    matches!(text, [.., b'\\', b'n' | b'r' | b't'])
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "it is passed to iterators over slices")]
fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Whether `word` is one of the space-separated `words`.
pub fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|it| it == word)
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word that starts at `offset`. It is empty at punctuation, and absent in the middle of a word.
pub fn word_at(text: &str, offset: u32) -> Option<Span> {
    let (before, after) = text.split_at_checked(offset as usize)?;
    let length = after.find(|c| !is_word_char(c)).unwrap_or(after.len());
    (length == 0 || !before.ends_with(is_word_char)).then(|| Span::from(before.len()..before.len() + length))
}
