//! Python: doc tests, quoted annotations, and what the language and its frameworks call by themselves.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{Definition, Embedded, Flags, Rules, TextKind, Traits};
use crate::base::model::{Span, SymbolKind};

pub(super) static PYTHON: Rules = Rules {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    query_files: &[include_str!("queries/python.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded,
    constructors: &["__init__", "__new__"],
    own_class: &["cls(", "__class__(", "type(self)("],
    marker_bases: &["object", "ABC", "Generic", "Protocol", "NamedTuple", "TypedDict"],
    traits: Traits::EXPORTS_EVERYTHING
        .union(Traits::KEYWORD_ARGUMENTS)
        .union(Traits::DYNAMIC)
        .union(Traits::IMPLICIT_INTERFACES),
    implicit_caller,
};

/// Decorators that only wrap or mark what they are given. Any other may register it somewhere.
const TRANSPARENT_DECORATORS: &str = "staticmethod classmethod property setter getter deleter cached_property \
    abstractmethod overload override final deprecated wraps cache lru_cache total_ordering dataclass \
    contextmanager asynccontextmanager runtime_checkable unique no_type_check singledispatch";

/// After each comment, the grammar looks through all that follow for the next line's indentation. So it is shown a
/// long run of them as few lines, of which none holds a comment that could close a block. No byte moves.
pub(super) fn join_comments(text: &str) -> Cow<'_, [u8]> {
    const LEFT_APART: usize = 16;
    let (mut joined, mut start) = (Cow::Borrowed(text.as_bytes()), 0);
    let (mut length, mut least_indent, mut last_end) = (0, usize::MAX, 0);
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        if line[indent..].starts_with('#') {
            if length >= LEFT_APART && indent >= least_indent {
                joined.to_mut()[last_end..start].fill(b' ');
            }
            (length, least_indent, last_end) = (length + 1, least_indent.min(indent), start + line.trim_end().len());
        } else if indent < line.len() {
            (length, least_indent) = (0, usize::MAX);
        }
        start += line.len();
    }
    joined
}

/// Undoes [`join_comments`].
pub(super) fn part_comments(comments_and_strings: &mut Vec<(Span, TextKind)>, text: &str) {
    let is_joined =
        |(span, kind): &mut (Span, TextKind)| *kind == TextKind::Comment && text[span.range()].contains('\n');
    for (span, _) in comments_and_strings.extract_if(.., is_joined).collect::<Vec<_>>() {
        let mut start = span.range().start;
        for line in text[span.range()].split_inclusive('\n') {
            let comment = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
            comments_and_strings
                .extend((comment.start < comment.end).then(|| (Span::from(comment), TextKind::Comment)));
            start += line.len();
        }
    }
}

fn embedded(text: &str, span: Span, text_kind: TextKind) -> Vec<Embedded> {
    match text_kind {
        TextKind::TypeString => vec![Embedded::Type(span)],
        TextKind::String if text[span.range()].contains(">>> ") => doc_test(text, span).into_iter().collect(),
        TextKind::Comment => {
            let declared =
                text[span.range()].strip_prefix("# type:").filter(|rest| !rest.trim_start().starts_with("ignore"));
            Vec::from_iter(
                declared.map(|rest| Embedded::Type(Span { start: span.end - rest.trim_start().len() as u32, ..span })),
            )
        }
        _ => Vec::new(),
    }
}

fn doc_test(text: &str, docstring: Span) -> Option<Embedded> {
    let mut code = Vec::new();
    let (mut end, mut in_statement) = (docstring.range().start, false);
    for line in text[docstring.range()].split_inclusive('\n') {
        end += line.len();
        let line = line.trim_start();
        let rest = line.strip_prefix(">>> ").or_else(|| line.strip_prefix("... ").filter(|_| in_statement));
        in_statement = rest.is_some();
        code.extend(rest.map(|rest| Span::from(end - rest.len()..end)));
    }
    (!code.is_empty()).then_some(Embedded::Example(code))
}

/// Whether a decorator, written without its arguments, may do more than wrap or mark what it is given.
pub(super) fn may_register(decorator: &str) -> bool {
    !TRANSPARENT_DECORATORS.split_whitespace().any(|it| decorator.rsplit(['.', '@']).next() == Some(it))
}

fn implicit_caller(subject: &Definition) -> Option<String> {
    let Definition { name, def, .. } = *subject;
    let file = subject.path.file_name()?.to_str()?;
    let in_tests = file.starts_with("test") || file.ends_with("_test.py") || file == "conftest.py";
    let is_test =
        name.starts_with("test") && def.kind.is_callable() || name.contains("Test") && def.kind == SymbolKind::Class;
    let is_fixture = ["setup", "teardown"].iter().any(|it| name.to_lowercase().starts_with(it));
    let by_prefix = ["visit_", "as_", "do_", "clean_", "validate_"].into_iter().find(|it| name.starts_with(it));

    if name.len() > 4 && name.starts_with("__") && name.ends_with("__") && def.kind != SymbolKind::Constructor {
        Some("Python itself uses it, through an operator or a protocol".to_owned())
    } else if let Some(decorator) = subject.decorators.iter().find(|it| may_register(it)) {
        Some(format!("its decorator `@{decorator}` may register it to be called"))
    } else if in_tests && (is_test || is_fixture) || name.starts_with("pytest_") {
        Some("the test runner finds it by its name".to_owned())
    } else {
        let prefix = by_prefix.filter(|_| def.is(Flags::MEMBER) && def.kind.is_callable())?;
        Some(format!("methods named `{prefix}…` are commonly looked up by a name built at run time"))
    }
}
