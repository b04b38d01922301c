//! The fields and methods that Go's templates read.

use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::frameworks::code::strings_spelling;
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

/// The members of a time, a URL, a request, an error, a file or a nullable value, which templates are given too.
const STANDARD: &str = "Add After Before Date Day Equal Format Hour Hours In IsZero Local Minute Minutes Month Second Seconds \
    Sub UTC Unix Weekday Year Fragment Host Path Query RawQuery Scheme User Body Form Header Method URL Get Error String \
    IsDir ModTime Mode Size Valid Time Value Len";

/// A read is sure if nothing else that a template can be given has the name: no other member, and no key of a map.
pub(super) fn reads(cx: &Frameworks, member: &Decl) -> Vec<Tie> {
    let (name, ties) = (member.name(), cx.template_reads(member, member.name(), &BRACES[..1]));
    let is_alone = || {
        let sources = cx.holding("go", [name]);
        let is_rival = |other: Decl| other != *member && matches!(other.kind(), SymbolKind::Field | SymbolKind::Method);
        let is_anothers =
            |read: Code| read.receiver().is_some() && read.origin().is_some() && cx.symbols(&read).is_empty();
        sources.iter().all(|source| {
            !source.symbols_named(name).any(is_rival)
                && strings_spelling(source, name).next().is_none()
                && !source.tokens_named(name).iter().any(|&token| is_anothers(Code::token(source, token)))
        })
    };
    if ties.is_empty() || is_among(STANDARD, name) || !is_alone() {
        return ties;
    }
    let is_read = |tie: &Tie| tie.source.text.as_str()[..tie.span.range().start].ends_with('.');
    ties.into_iter().map(|tie| Tie { is_sure: is_read(&tie), ..tie }).collect()
}
