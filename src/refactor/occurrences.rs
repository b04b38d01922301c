//! The old name outside code: in strings, config, comments and docs.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::shapes;
use super::unspelled::{is_imported_key, is_listed_as_key};
use crate::audit::{self, Finding, Mention, Verdict};
use crate::base::model::{LeftoverKind, Role, Span, SymbolKind};
use crate::base::text::{Words, is_word_char, pattern};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Flags, Plain, TextKind, is_in_format_field};

/// Functions that take the name of a member as a string.
const BY_NAME: &[&str] = &[
    "attr(",
    "attrgetter(",
    "methodcaller(",
    "patch.object(",
    "spyOn(",
    "stub(",
    "__slots__",
    "hasOwnProperty(",
    "getMethod(",
    "getField(",
    "ByName(",
];

const HANDED_OVER: &str = "a dependency is handed its name, and may look it up";
const IN_PROGRAM: &str = "a string holds code that may use it";

pub(super) fn offer_the_rest(draft: &mut Draft, symbol: &Decl, new: &str, mentions: &[Mention]) {
    let (query, old) = (draft.query, symbol.name());
    let owners = LazyCell::new(|| shapes::owners(query, symbol));
    for mention in mentions {
        let Ok(source) = query.resolver.load(&mention.file, None) else { continue };
        let span = Span::from(mention.offset as usize..mention.offset as usize + old.len());
        if source.text.as_str().get(span.range()) != Some(old) || draft.touches(&source, span) {
            continue;
        }
        if source == symbol.source && symbol.language().editing.is_own_name(symbol, span) {
            draft.edit(&source, span, new);
            continue;
        }
        let is_typed_as_key = || {
            let is_whole = source.facts.comment_or_string_at(span.start) == Some((span, TextKind::String));
            let language = source.language.filter(|_| is_whole && symbol.def().is(Flags::MEMBER));
            language.is_some_and(|language| language.editing.is_typed_as_key(query.resolver, &source, span, &owners))
        };
        let is_picked = || is_listed_as_key(symbol, &source, span) && !query.frameworks.account_for(symbol);
        let doubt = looks_it_up(symbol, &source, span)
            .then_some("a string may look it up by its name")
            .or_else(|| is_typed_as_key().then_some("the type of this string may make it a key"))
            .or_else(|| is_picked().then_some("a string may pick it, as a column does"))
            .or_else(|| is_imported_key(draft, symbol, &source, span).then_some("a key of data that the code imports"))
            .or_else(|| is_in_program(query, symbol, &source, span).then_some(IN_PROGRAM))
            .or_else(|| query.frameworks.is_handed_over(symbol, &source, span).then_some(HANDED_OVER))
            .filter(|_| !query.frameworks.own(&source, span, symbol));
        offer_mention(draft, &source, span, new, doubt);
    }
    let is_confined = audit::is_confined(symbol) || symbol.source.facts.is_local(symbol.id);
    let files = if is_confined {
        vec![Arc::clone(&symbol.source.file)]
    } else {
        query.files.holding(&[old.to_owned()].into(), None)
    };
    let home = symbol.source.facts[symbol.def().scope].span;
    let listed: FxHashSet<_> = draft.leftovers.iter().map(|it| it.location.clone()).collect();
    let offered: FxHashSet<_> = mentions.iter().map(|it| (&*it.file.path, it.offset)).collect();
    for source in query.files.load(&files, true) {
        for span in
            Words::new([old]).find(source.text.as_str().as_bytes()).filter(|it| !is_confined || home.covers(*it))
        {
            let Some(kind) = prose_kind(&source, span)
                .filter(|_| !listed.contains(&query.show.location(source.path(), &source.text, span.start)))
            else {
                continue;
            };
            if is_link_to(draft, symbol, &source, span) && draft.reaches(&source) {
                draft.edit(&source, span, new);
            } else if kind == LeftoverKind::Mention {
                let is_code =
                    !offered.contains(&(source.path(), span.start)) && is_in_program(query, symbol, &source, span);
                offer_mention(draft, &source, span, new, is_code.then_some(IN_PROGRAM));
            } else {
                draft.offer_non_reference(&source, span, kind, new);
            }
        }
    }
}

/// A mention with a `doubt` is a possible use, unless a framework knows it for a part of some other name.
fn offer_mention(draft: &mut Draft, source: &Arc<Source>, span: Span, new: &str, doubt: Option<&str>) {
    let Some(reason) = doubt.filter(|_| !draft.query.frameworks.is_in_key(source, span)) else {
        return draft.offer_non_reference(source, span, LeftoverKind::Mention, new);
    };
    let verdict = Verdict::Possible { reason: reason.to_owned(), rank: 0 };
    draft.offer(&Finding::new(source, span, Role::Read, verdict), false, Some((span, new.to_owned())));
}

/// A string that looks the symbol up may go on to call it.
pub(super) fn doubt_lookups(draft: &mut Draft, symbol: &Decl, mentions: &[Mention]) {
    let query = draft.query;
    for mention in mentions {
        let Ok(source) = query.resolver.load(&mention.file, None) else { continue };
        let span = Span::from(mention.offset as usize..mention.offset as usize + symbol.name().len());
        let is_whole = source.text.as_str().get(span.range()) == Some(symbol.name());
        let is_looked_up = || looks_it_up(symbol, &source, span) && may_be_run(query, symbol, &source);
        if is_whole && (is_looked_up() || is_in_program(query, symbol, &source, span)) {
            let verdict =
                Verdict::Possible { reason: "a string may look it up, to be called elsewhere".to_owned(), rank: 0 };
            draft.offer(&Finding::new(&source, span, Role::Read, verdict), false, None);
        } else if is_whole && Plain::is_documentation(source.path()) {
            draft.list_non_reference(&source, span, LeftoverKind::Comment);
        }
    }
}

/// Whether a word names the symbol's owner, its module or a package around that.
fn is_home(symbol: &Decl, word: &str) -> bool {
    symbol.path().contains(&word) || symbol.source.path().with_extension("").iter().any(|it| it == word)
}

/// Whether a string is source code that imports the symbol or reaches it through its module, as when a test writes
/// a script and runs it.
fn is_in_program(query: &Query, symbol: &Decl, source: &Source, span: Span) -> bool {
    let string =
        source.facts.comment_or_string_at(span.start).map_or_else(|| source.text.line_around(span.start), |it| it.0);
    let code = source.text.slice(string).replace("\\n", "\n");
    let uses_it = |line: &str| {
        let words: Vec<_> = line.split(|c| !is_word_char(c)).collect();
        let imports =
            words.contains(&"import") && words.contains(&"from") && words.iter().any(|it| is_home(symbol, it));
        Words::new([symbol.name()]).find(line.as_bytes()).any(|word| {
            let qualifier =
                line[..word.range().start].strip_suffix('.').and_then(|it| it.rsplit(|c| !is_word_char(c)).next());
            imports || (line.contains(['(', '=', '@']) && qualifier.is_some_and(|it| is_home(symbol, it)))
        })
    };
    code.split(['\n', ';']).filter(|line| line.contains(symbol.name()) && !has_sentences(line)).any(uses_it)
        && may_be_run(query, symbol, source)
}

/// Whether one sentence ends and another starts in a line, outside anything that code could have as a string or a comment.
fn has_sentences(line: &str) -> bool {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[^"'`#/]*\. [A-Z][a-z]* [a-z]"#));
    BREAK.is_match(line)
}

/// A page of docs is only read, unless some code or config names a tool that runs its examples.
fn may_be_run(query: &Query, symbol: &Decl, source: &Source) -> bool {
    let runners = BTreeSet::from_iter(symbol.language().uses.runners_of_docs().split_whitespace().map(str::to_owned));
    source.language.is_some()
        || !Plain::is_documentation(source.path())
        || runners.is_empty()
        || query
            .files
            .holding(&runners, None)
            .iter()
            .any(|file| file.language.is_some() || !Plain::is_documentation(&file.path))
}

/// Whether a string spells the symbol's path, reads it in a template, or is handed to something that looks members up.
fn looks_it_up(symbol: &Decl, source: &Source, span: Span) -> bool {
    let (before, after) = (&source.text.as_str()[..span.range().start], &source.text.as_str()[span.range().end..]);
    let (line, is_member) = (source.text.line_around(span.start), symbol.def().is(Flags::MEMBER));
    let lead = source.text.slice(Span { end: span.start, ..line });
    let is_in_tag = lead.rsplit("}}").next().is_some_and(|rest| rest.contains("{{"));
    if is_member && is_in_tag && before.ends_with('.') && source.language.is_some() {
        return true;
    }
    let qualifier = before
        .strip_suffix(['.', ':'])
        .and_then(|it| it.rsplit(|c| !is_word_char(c)).next())
        .filter(|it| !it.is_empty());
    if let Some(qualifier) = qualifier {
        let is_path = symbol.owner().is_none() && source.has(Traits::DOTTED_PATHS) && !after.starts_with(['(', ' ']);
        let is_config = source.language.is_none() && Plain::of(source.path(), "") == Plain::Config;
        let in_template =
            (!is_config && ["{{", "{%"].iter().any(|it| lead.contains(it))) || is_in_format_field(before, after);
        // What a class has is never reached straight from a module.
        let is_of_class =
            symbol.owner().is_some_and(|owner| owner.kind() == SymbolKind::Class && !owner.def().is_anonymous());
        let leads_to_it = if is_of_class { symbol.path().contains(&qualifier) } else { is_home(symbol, qualifier) };
        return is_path || (is_member && in_template) || leads_to_it;
    }
    let quotes = ['"', '\''];
    let Some((before, after)) = before.strip_suffix(quotes).zip(after.strip_prefix(quotes)) else { return false };
    // One of a union of literal types is gone by the time that the program runs.
    let (lead, rest) = (before.trim_end(), after.trim_start());
    let is_in_union =
        (lead.ends_with('|') && !lead.ends_with("||")) || (rest.starts_with('|') && !rest.starts_with("||"));
    if is_in_union && source.has(Traits::ERASED_TYPES) {
        return false;
    }
    // Anything that is handed a value and then a name, as a proxy is, may go on to call `getattr`.
    let follows_value = || {
        let value = before.trim_end().strip_suffix(',').filter(|it| it.ends_with(is_word_char));
        value.is_some_and(|it| it.trim_end_matches(|c| is_word_char(c) || c == '.').trim_end().ends_with('('))
    };
    let is_tested_for = source.language.is_some_and(|language| language.editing.tests_for_member(after));
    // A key that is given the member's value is what the outside calls that.
    let read = format!("{}{}", if symbol.is_local() { " " } else { "." }, symbol.name());
    let is_given_it = after.starts_with(':') && source.text.slice(Span { start: span.end, ..line }).contains(&read);
    let by_any_code =
        (symbol.source.as_ref() == source && !is_given_it && (is_member || !is_key_of_data(before, after)))
            || (is_member && (is_tested_for || follows_value()));
    source.language.is_some()
        && (BY_NAME.iter().any(|it| source.text.slice(line).contains(it))
            || (by_any_code && !source.has(Traits::FIXED_MEMBERS)))
}

/// Whether the string between two texts is a key of a mapping, and that is not one of a module's own names.
fn is_key_of_data(before: &str, after: &str) -> bool {
    let mapping = [".get(", ".pop(", ".setdefault("].iter().find_map(|it| before.strip_suffix(it));
    mapping.is_some_and(|it| it.ends_with(is_word_char) && !it.ends_with("__dict__"))
        || (before.trim_end().ends_with("return {") && after.starts_with(':'))
}

/// What a word is, if it is in prose.
fn prose_kind(source: &Source, span: Span) -> Option<LeftoverKind> {
    let text = source.text.as_str();
    if text[..span.range().start].ends_with(is_word_char)
        || text[span.range().end..].starts_with(is_word_char)
        || source.facts.token_at(span.start).is_some()
    {
        return None;
    }
    if source.language.is_none() {
        return Plain::is_documentation(source.path()).then_some(LeftoverKind::Comment);
    }
    match source.facts.comment_or_string_at(span.start)? {
        (_, TextKind::Comment) => Some(LeftoverKind::Comment),
        (string, _) if source.facts.imports.contains(&string) => None,
        (string, _) => {
            let line =
                source.text.slice(Span { end: string.start, ..source.text.line_around(string.start) }).trim_start();
            let is_docstring =
                source.has(Traits::DOCSTRINGS) && matches!(line.trim_start_matches('r'), "\"\"\"" | "'''");
            Some(if is_docstring { LeftoverKind::Comment } else { LeftoverKind::Mention })
        }
    }
}

/// Whether the word ends a link in the docs that leads to the symbol, and that some tool checks.
fn is_link_to(draft: &Draft, symbol: &Decl, source: &Arc<Source>, word: Span) -> bool {
    let resolver = draft.query.resolver;
    let targets = source.language.map(|language| language.editing.doc_link(resolver, source, word)).unwrap_or_default();
    targets.iter().filter_map(Resolution::symbol).any(|target| resolver.canonical(target) == *symbol)
}
