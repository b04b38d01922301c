//! JavaScript, TypeScript and TSX: JSDoc types, and what runtimes and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Embedded, Flags, Rules, TextKind, Traits};
use crate::base::model::Span;
use crate::base::text::{is_among, word_at};

const COMMON: &str = include_str!("queries/ecmascript.scm");
const JSX: &str = include_str!("queries/jsx.scm");
const TYPED: &str = include_str!("queries/typescript.scm");
const UNTYPED: &str = include_str!("queries/javascript.scm");

pub(super) static TYPESCRIPT: Rules =
    dialect(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &[TYPED, COMMON], true);
pub(super) static TSX: Rules = dialect(|| tree_sitter_typescript::LANGUAGE_TSX.into(), &[TYPED, COMMON, JSX], true);
pub(super) static JAVASCRIPT: Rules =
    dialect(|| tree_sitter_javascript::LANGUAGE.into(), &[UNTYPED, COMMON, JSX], false);

const fn dialect(grammar: fn() -> tree_sitter::Language, query_files: &'static [&'static str], typed: bool) -> Rules {
    Rules {
        grammar,
        query_files,
        compiled: OnceLock::new(),
        repair,
        embedded,
        constructors: &["constructor"],
        own_class: &["this(", "constructor("],
        marker_bases: &[],
        traits: Traits::STRUCTURAL.union(Traits::IMPLICIT_INTERFACES).union(if typed {
            Traits::empty()
        } else {
            Traits::DYNAMIC
        }),
        implicit_caller,
    }
}

const TYPE_TAGS: &str = "type param arg argument returns return typedef property prop extends augments implements satisfies throws template this enum yields";

/// Methods that the language, the browser or a common framework calls on any object that has them.
const PROTOCOL_METHODS: &str = "toString valueOf toJSON then handleEvent connectedCallback disconnectedCallback \
    attributeChangedCallback adoptedCallback componentDidMount componentDidUpdate componentWillUnmount \
    componentDidCatch shouldComponentUpdate getDerivedStateFromProps getDerivedStateFromError";

/// Stems of the files whose exports a framework picks up by convention.
const CONVENTIONAL_FILES: &str =
    "page layout route loading error not-found template middleware instrumentation hooks _app _document";

/// The grammar wants a semicolon before a call signature that starts its line with `<`, and knows no
/// `export type *`.
fn repair(text: &mut [u8]) {
    let signatures = memchr::memmem::find_iter(text, b"  <").filter(|&at| {
        let is_indent = text[..at].iter().rev().take_while(|&&byte| byte != b'\n').all(|&byte| byte == b' ');
        let after_statement =
            !matches!(text[..at].trim_ascii_end().last(), Some(b'(' | b'=' | b',' | b':' | b'?' | b'{' | b'&' | b'|'));
        is_indent && after_statement && text.get(at + 3).is_some_and(|&next| next.is_ascii_uppercase() || next == b'\n')
    });
    for at in signatures.collect::<Vec<_>>() {
        text[at] = b';';
    }
    super::parse::blank(text, "export type *", 7..11);
}

fn embedded(text: &str, comment: Span, text_kind: TextKind) -> Vec<Embedded> {
    let content = &text[comment.range()];
    if text_kind != TextKind::Comment || !content.starts_with("/**") {
        return Vec::new();
    }
    let text = &text[..comment.range().end];
    let mut found = Vec::new();
    for (at, _) in content.match_indices('@') {
        let Some(tag) = word_at(text, comment.start + at as u32 + 1) else { continue };
        let (name, mut rest) = (&text[tag.range()], text[tag.range().end..].trim_start());
        if name == "import" {
            let line = text[tag.range().start..].lines().next().unwrap_or_default().trim_end_matches("*/");
            found.push(Embedded::Statement(Span { start: tag.start, end: tag.start + line.len() as u32 }));
        } else if let Some(length) = braced(rest).filter(|_| is_among(TYPE_TAGS, name)) {
            let start = text.len() - rest.len();
            found.push(Embedded::Type(Span::from(start + 1..start + length)));
            rest = rest[length + 1..].trim_start();
        }
        if matches!(name, "typedef" | "callback") {
            let declared = word_at(text, (text.len() - rest.len()) as u32).filter(|name| name.start < name.end);
            found.extend(declared.map(Embedded::TypeName));
        }
    }
    found
}

/// The offset of the brace that closes the one that `text` starts with, before the next tag.
fn braced(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.starts_with('{').then_some(text)?.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at).filter(|&at| at > 1),
            b'}' => depth -= 1,
            b'@' if !text[..at].ends_with(['"', '\'']) => break,
            _ => {}
        }
    }
    None
}

fn implicit_caller(subject: &Definition) -> Option<String> {
    let Definition { name, def, path, .. } = *subject;
    let file = path.file_name()?.to_str()?;
    let stem = file.split('.').next()?;
    let under = |folders: &[&str]| path.iter().any(|part| folders.iter().any(|folder| part == *folder));
    let routed =
        stem.starts_with('+') || is_among(CONVENTIONAL_FILES, stem) || under(&["pages", "routes", "api", "functions"]);
    let is_hook = |export: &&str| {
        let hooks = "default load actions loader action handle handleError handleFetch handler middleware meta links config metadata \
            generateMetadata generateStaticParams getServerSideProps getStaticProps getStaticPaths GET POST PUT PATCH DELETE HEAD OPTIONS";
        stem.starts_with('+') || is_among(hooks, export)
    };
    let is_angular_hook = ["ngOn", "ngAfter", "ngDoCheck"].iter().any(|prefix| name.starts_with(prefix));

    if let Some(decorator) = subject.decorators.first() {
        Some(format!("its decorator `@{decorator}` may register it to be called"))
    } else if def.is(Flags::MEMBER) && (is_angular_hook || is_among(PROTOCOL_METHODS, name)) {
        Some("the runtime or a framework calls methods of this name".to_owned())
    } else if subject.owner_decorators.iter().any(|it| matches!(*it, "Component" | "Directive")) {
        Some("its component's template may use it".to_owned())
    } else if def.is(Flags::INNER) && !def.is(Flags::DEFAULT) {
        Some("it is passed on as a value where it is defined".to_owned())
    } else if routed && subject.exported_as.iter().any(is_hook) {
        Some(format!("a framework picks up this export of `{file}` by convention"))
    } else {
        let is_loaded = file.contains(".config.") || file.contains(".stories.");
        (is_loaded && !subject.exported_as.is_empty()).then(|| format!("a tool loads the exports of `{file}`"))
    }
}
