//! What an edit of Python has to mind: locals that are taken by name, and files that tools look for.

use std::path::Path;
use std::sync::Arc;

use super::{Python, is_package};
use crate::base::model::Span;
use crate::base::text::{Words, is_among};
use crate::lang::{Editing, Importing, Language, LocalRead, Printing, Signatures, TypeDispatch};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{Call, Expr, Form, ScopeKind, TextKind, TokenId};
use crate::workspace::Snapshot;

const QUOTES: [char; 2] = ['"', '\''];
const FOUND_ANYWHERE: &str = "__main__.py sitecustomize.py usercustomize.py wsgi.py asgi.py gunicorn.conf.py";
/// In a package, these are names like any other.
const FOUND_OUTSIDE_PACKAGES: &str = "setup.py conf.py manage.py noxfile.py fabfile.py locustfile.py";
/// The functions that make a type, and take its name first.
const NAMED_BY_STRING: &str = "TypeVar TypeVarTuple ParamSpec NewType TypeAliasType namedtuple NamedTuple TypedDict \
    Enum IntEnum StrEnum Flag IntFlag make_dataclass";

impl Editing for Python {
    fn class_name_readers(&self) -> &'static [&'static str] {
        &["__name__", "__qualname__"]
    }

    fn case_name_readers(&self) -> &'static [&'static str] {
        &["name", "_name_"]
    }

    fn is_own_name(&self, symbol: &Decl, string: Span) -> bool {
        let (source, facts) = (&symbol.source, &symbol.source.facts);
        symbol.values().filter_map(|value| facts.callee(value)).any(|maker| {
            let first = facts.call_of(maker).and_then(|call| facts[call.arguments].first());
            is_among(NAMED_BY_STRING, source.word(maker))
                && first.is_some_and(|first| first.value == Expr::String(string))
        })
    }

    fn passes_keyword_on(&self, resolver: &Resolver, source: &Arc<Source>, callee: TokenId, keyword: &str) -> bool {
        super::keywords::are_passed_on(resolver, source, callee, keyword)
    }

    fn copied_by(&self, source: &Source, callee: TokenId) -> Option<Expr> {
        let facts = &source.facts;
        let is_from = |modules: &str| {
            let name = if let Form::Member(module) = facts[callee].form { module.token() } else { Some(callee) };
            let defs = name.map(|name| facts.lookup(&facts[name], source.word(name))).unwrap_or_default();
            let module_of = |value: Expr| match (value, value.token().map(|id| facts[id].form)) {
                (Expr::Module(module), _) | (_, Some(Form::Import { module, .. })) => source.text.slice(module),
                _ => "",
            };
            matches!(defs[..], [def] if is_among(modules, module_of(facts[def].value)))
        };
        match (source.word(callee), facts[callee].form) {
            ("_replace", Form::Member(tuple)) => Some(tuple),
            ("replace" | "evolve", _) if is_from("dataclasses copy attr attrs") => {
                Some(facts[facts.call_of(callee)?.arguments].first()?.value)
            }
            _ => None,
        }
    }

    fn signatures(&self, _file: Language) -> Option<&'static Signatures> {
        Some(&super::signatures::SIGNATURES)
    }

    fn importing(&self) -> Option<&'static dyn Importing> {
        Some(&Python)
    }

    fn reads_of_local(&self, local: &Decl) -> Vec<LocalRead> {
        let (source, facts, scope) = (&local.source, &local.source.facts, local.def().scope);
        let function = |scope| facts.around(scope).find(|&around| facts[around].kind == ScopeKind::Function);
        let gives_locals = |call: &&Call| {
            let Some(name) = call.callee.token() else { return false };
            let (token, word) = (&facts[name], source.word(name));
            // An inner function has among its locals those of ours that it names.
            let sees_it = function(token.scope).is_some_and(|own| {
                let mut names = source.tokens_named(local.name()).iter();
                own == scope || names.any(|&id| facts[own].span.covers(facts[id].span))
            });
            is_among("locals vars", word)
                && token.form == Form::Name
                && facts[call.arguments].is_empty()
                && facts.lookup(token, word).is_empty()
                && sees_it
        };
        let calls = facts.calls_in(facts[scope].span).map(|call| &facts[call]).filter(gives_locals);
        let reads = |call: &Call| match format_filled_by(source, call.span) {
            Some(format) => fields_named(source, format, local.name()).map(LocalRead::Field).collect(),
            None => vec![LocalRead::All(call.span)],
        };
        calls.flat_map(reads).collect()
    }

    fn printing(&self, class: &Decl) -> Option<Printing> {
        let mut bases = class.def().bases.iter().filter_map(|base| base.token());
        let is_generated = class.decorator("dataclass define frozen").is_some()
            || bases.any(|base| class.source.word(base) == "NamedTuple");
        let has_own = !class.source.facts.member(class.id, "__repr__").is_empty();
        (is_generated && !has_own).then_some(Printing { by: "`repr`", marks: &[] })
    }

    fn dispatch_by_type(&self) -> Option<TypeDispatch> {
        Some(TypeDispatch { decorators: "singledispatch singledispatchmethod", registrar: "register" })
    }

    fn is_found_by_name(&self, snapshot: &Snapshot, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        is_among(FOUND_ANYWHERE, name)
            || (is_among(FOUND_OUTSIDE_PACKAGES, name) && path.parent().is_some_and(|it| !is_package(snapshot, it)))
    }

    fn doc_openings(&self) -> &'static [&'static str] {
        &["#"]
    }

    fn empty_statement(&self) -> Option<&'static str> {
        Some("pass")
    }

    fn top_level_gap(&self) -> &'static str {
        "\n\n\n"
    }
}

/// The format string that the `mapping` fills, if that is all in one literal just before it.
fn format_filled_by(source: &Source, mapping: Span) -> Option<Span> {
    let before = source.text.as_str()[..mapping.range().start].trim_end();
    let before = before.strip_suffix("**").unwrap_or(before).trim_end();
    let literal = [".format(", ".format_map(", "%"].iter().find_map(|joint| before.strip_suffix(joint))?.trim_end();
    let end = literal.strip_suffix(QUOTES)?.trim_end_matches(QUOTES).len();
    let (format, kind) = source.facts.comment_or_string_at(end.checked_sub(1)? as u32)?;
    let ahead = source.text.as_str()[..format.range().start].strip_suffix(QUOTES)?.trim_end_matches(QUOTES);
    let goes_on = ahead.trim_end_matches(['r', 'u']).trim_end_matches([' ', '\\', '\r', '\n']).ends_with(QUOTES);
    (kind == TextKind::String && !goes_on).then_some(format)
}

/// As in `{name}`, `{name.part!r}` and `%(name)s`.
fn fields_named(source: &Source, format: Span, name: &str) -> impl Iterator<Item = Span> {
    let text = source.text.slice(format);
    let is_field = |word: &Span| {
        let (before, after) = (&text[..word.range().start], &text[word.range().end..]);
        let is_opened = (before.len() - before.trim_end_matches('{').len()) % 2 == 1;
        (is_opened && after.starts_with(['}', '.', '[', '!', ':']))
            || (before.ends_with("%(") && after.starts_with(')'))
    };
    let words = Vec::from_iter(Words::new([name]).find(text.as_bytes()).filter(is_field));
    words.into_iter().map(move |word| Span { start: format.start + word.start, end: format.start + word.end })
}
