//! The one way by which a repo's text gets into an answer, with its secrets masked unless they are asked for.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::query::Query;
use crate::link::Source;
use crate::model::{MASKED, Span};
use crate::syntax::{Def, Description, describe};
use crate::text::{Text, mask_secrets};
use crate::workspace::Standing;

impl Query<'_> {
    /// A whole file as the asker may see it. A secret can begin outside the part that is quoted.
    pub fn visible<'t>(&self, text: &'t Text) -> &'t Text {
        if self.request.show_secrets { text } else { text.masked() }
    }

    /// The line at `offset`.
    pub fn snippet(&self, text: &Text, offset: u32) -> String {
        let visible = self.visible(text);
        let snippet = visible.snippet(offset);
        if !std::ptr::eq(visible, text) && snippet != text.snippet(offset) {
            self.note(MASKED.to_owned());
        }
        snippet
    }

    /// The line at `offset`, unless the file is not for the asker.
    pub fn quote(&self, source: &Source, offset: u32) -> String {
        if self.may_show(source) { self.snippet(&source.text, offset) } else { String::new() }
    }

    /// A stranger's answer may rest on installed packages, but shows only what is tracked.
    pub fn may_show(&self, source: &Source) -> bool {
        self.request.confined_to.is_none() || source.file.standing == Standing::Own
    }

    pub fn excerpt<'t>(&self, text: &'t Text, span: Span) -> &'t str {
        let excerpt = self.visible(text).slice(span);
        if excerpt != text.slice(span) {
            self.note(MASKED.to_owned());
        }
        excerpt
    }

    pub fn describe(&self, source: &Source, def: &Def) -> Description {
        let (written, visible): (&Text, _) = (&source.text, self.visible(&source.text));
        let description = describe(&source.facts, visible, def);
        if !std::ptr::eq(visible, written) && description != describe(&source.facts, written, def) {
            self.note(MASKED.to_owned());
        }
        description
    }

    /// For text that stands by itself, such as a commit's message.
    pub fn mask(&self, text: &str) -> String {
        self.masked(text).inspect(|_| self.note(MASKED.to_owned())).unwrap_or_else(|| text.to_owned())
    }

    /// Nothing, if the asker may see `text` as it is. The answer gets no note.
    pub fn masked(&self, text: &str) -> Option<String> {
        (!self.request.show_secrets).then(|| mask_secrets(text)).flatten()
    }

    /// For what a server says about a file, which may quote just the secret part of a line.
    pub fn mask_about(&self, text: &Text, message: &str) -> String {
        let (written, visible) = (text.as_str(), self.visible(text).as_str());
        let mut message = self.mask(message);
        let mut at = if std::ptr::eq(written, visible) { written.len() } else { 0 };
        while let Some(start) = visible[at..].find('*').map(|start| at + start) {
            at = visible[start..].find(|c| c != '*').map_or(visible.len(), |length| start + length);
            let secret = &written[start..at];
            if secret.len() >= SHORTEST_QUOTED && secret != &visible[start..at] && message.contains(secret) {
                message = message.replace(secret, &visible[start..at]);
                self.note(MASKED.to_owned());
            }
        }
        message
    }

    /// A server reads untracked files too, and its message can quote them. So of what it quotes, a stranger gets
    /// only the words that the tracked files have.
    pub fn relay(&self, message: String) -> String {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"`[^`]*`?|"[^"]*"?|\B'[^']*'?|\d+"#));
        static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));
        if self.request.confined_to.is_none() {
            return message;
        }
        let shown = |word: &Captures| {
            let is_tracked = !self.scan(&[word[0].to_owned()].into()).found.is_empty();
            if is_tracked { &word[0] } else { "…" }.to_owned()
        };
        QUOTED.replace_all(&message, |quoted: &Captures| WORD.replace_all(&quoted[0], shown).into_owned()).into_owned()
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// A shorter secret would match ordinary words.
const SHORTEST_QUOTED: usize = 8;
