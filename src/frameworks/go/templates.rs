//! Go's templates: the code that parses and runs them, and the fields and methods that they read.

use std::path::Path;

use glob::Pattern;

use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::frameworks::code::{strings_spelling, tail};
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

pub(super) const PARSERS: &str = "ParseFiles ParseGlob ParseFS LoadHTMLGlob LoadHTMLFiles";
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

pub(super) fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str().filter(|_| path.extension().is_some_and(|it| it == "tmpl" || it == "gohtml"))
}

/// The strings that end in a template's name, and the patterns that fit it.
pub(super) fn uses(cx: &Frameworks, template: &Path) -> Vec<Tie> {
    let is_one = name_of(template).is_some() || template.extension().is_some_and(|it| it == "html");
    let Some(name) = template.file_name().and_then(|name| name.to_str()).filter(|_| is_one) else { return Vec::new() };
    let mut ties = Vec::new();
    for source in cx.holding("go", PARSERS.split(' ').chain([name])) {
        let strings = source.facts.comments_and_strings.iter().map(|&(string, _)| string);
        let named = strings.filter(|&string| template.ends_with(source.text.slice(string).trim_start_matches("./")));
        let named = named.filter(|&string| source.text.slice(string).ends_with(name));
        ties.extend(named.map(|string| Tie::new(&source, tail(string, name.len()), "names the template")));
        let fits = |given: &Code| {
            let pattern =
                given.string().filter(|it| it.contains('*')).map(|it| format!("**/{}", it.trim_start_matches("./")));
            pattern.is_some_and(|it| Pattern::new(&it).is_ok_and(|pattern| pattern.matches_path(template)))
        };
        let patterns = Code::calls_of(&source, PARSERS).flat_map(|call| Vec::from_iter(call.items())).filter(fits);
        ties.extend(
            patterns.filter_map(|it| it.span()).map(|span| Tie::new(&source, span, "parses the template").kept()),
        );
    }
    ties.into_iter().map(|tie| tie.sure_if(false)).collect()
}
