//! Puts what a server says about a file into an answer.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Query;
use crate::base::model::Diagnostic;
use crate::base::text::{pattern, shorten};
use crate::lsp::ServerDiagnostic;
use crate::resolve::Source;

const MAX_MESSAGE_CHARS: usize = 600;

pub fn diagnostic(query: &Query, source: &Source, reported: ServerDiagnostic) -> Diagnostic {
    let offset = reported.at.offset_near(&source.text);
    let message = shorten(&query.show.mask_about(&source.text, &reported.message), MAX_MESSAGE_CHARS);
    Diagnostic {
        location: query.show.location(source.path(), &source.text, offset),
        severity: reported.severity,
        message: relay(query, message),
        code: reported.code,
        text: query.show.quote(source, offset),
    }
}

/// A server reads untracked files too, and its message can quote them. So of what it quotes, a stranger gets
/// only the words that the tracked files have.
fn relay(query: &Query, message: String) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"`[^`]*`?|"[^"]*"?|\B'[^']*'?|\d+"#));
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));
    if query.request.confined_to.is_none() {
        return message;
    }
    let shown = |word: &Captures| {
        let is_tracked = !query.files.scan(&[word[0].to_owned()].into()).found.is_empty();
        if is_tracked { &word[0] } else { "…" }.to_owned()
    };
    QUOTED.replace_all(&message, |quoted: &Captures| WORD.replace_all(&quoted[0], shown).into_owned()).into_owned()
}
