//! Cuts code into terms: each identifier whole, and its `camelCase` and `snake_case` parts.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::base::text::identifiers::{normalise, parts, take_part};
use crate::base::text::{is_among, is_word_char};

/// Longer words are hashes and encoded data.
const MAX_WORD_BYTES: usize = 120;
const STOP_WORDS: &str = "a an and are as at be by can could do does for from how i in into is it its me my of on or our please should \
    that the their there this to we what when where which who why will with would you";

/// Whether an English question has this word whatever it is about.
pub fn is_stop_word(word: &str) -> bool {
    is_among(STOP_WORDS, &word.to_lowercase())
}

/// A fusion goes by rank alone, so a document that shares only `the` with a query would count as much as a true hit.
pub fn without_stop_words(query: &str) -> String {
    let keywords: Vec<_> = query.split_whitespace().filter(|it| !is_stop_word(it)).collect();
    if keywords.is_empty() { query.to_owned() } else { keywords.join(" ") }
}

/// With each accent joined to its letter, however it was typed.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

/// The terms of `text` as they are written.
pub(super) fn terms(text: &str) -> Terms<'_> {
    Terms { text, word: "" }
}

/// Indexing spends much of its time here.
pub(super) struct Terms<'a> {
    text: &'a str,
    /// The parts of the last word that have not been given yet.
    word: &'a str,
}

impl<'a> Iterator for Terms<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        if let Some(part) = take_part(&mut self.word) {
            return Some(part);
        }
        loop {
            let (word, rest) = split_where(split_where(self.text, is_word_char).1, |c| !is_word_char(c));
            self.text = rest;
            if word.len() <= MAX_WORD_BYTES {
                let is_plain = word.bytes().all(|it| it.is_ascii_lowercase());
                self.word = if is_plain || parts(word).next() == Some(word) { "" } else { word };
                return (!word.is_empty()).then_some(word);
            }
        }
    }
}

fn split_where(text: &str, is_start: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_start).unwrap_or(text.len()))
}

#[derive(Clone, Default)]
pub(super) struct CodeTokenizer(Token);

pub(super) struct CodeTokenStream<'a> {
    terms: Terms<'a>,
    token: &'a mut Token,
}

impl Tokenizer for CodeTokenizer {
    type TokenStream<'a> = CodeTokenStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> CodeTokenStream<'a> {
        self.0.reset();
        CodeTokenStream { terms: terms(text), token: &mut self.0 }
    }
}

impl TokenStream for CodeTokenStream<'_> {
    fn advance(&mut self) -> bool {
        self.token.position = self.token.position.wrapping_add(1);
        self.terms.next().map(|term| normalise(term, &mut self.token.text)).is_some()
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_gives_itself_and_its_parts() {
        let found: Vec<_> = terms("parseHTTPHeader_v2(größeMaß, x)").collect();
        assert_eq!(found, ["parseHTTPHeader_v2", "parse", "HTTP", "Header", "v2", "größeMaß", "größe", "Maß", "x"]);
    }
}
