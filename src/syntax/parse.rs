//! Parses a file and the code embedded in it, within a time limit.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{InputEdit, ParseOptions, Parser, Point, Range, Tree};

use super::captures::{Compiled, Raw, RawDef, RawForm};
use super::facts::{Facts, Flags, ScopeKind, TextKind};
use super::markup::{self, Markup, Piece};
use super::{Embedded, Rules, build, c, notebook, python, ruby, rules, rust, svelte, vue};
use crate::base::model::{Language, Role, Span, SymbolKind};
use crate::base::text::{Text, word_at};

/// Several times what the largest file that we accept needs.
const TIME_LIMIT: Duration = Duration::from_secs(15);
/// Marking one edit in a badly broken tree can visit every node.
const MAX_EDITS: usize = 500;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// Says whether it is time to give up.
pub type IsLate<'a> = &'a dyn Fn() -> bool;

/// The facts of `text`, or nothing if it is nested too deeply, reading it takes too long, or the caller gives up.
pub fn extract(language: Language, text: &Text, is_late: Option<IsLate>) -> Option<Facts> {
    let limit = Instant::now() + TIME_LIMIT;
    let is_late = &|| Instant::now() >= limit || is_late.is_some_and(|is_late| is_late());
    if language.is_component() {
        return component(language, text, is_late);
    }
    if language == Language::Jupyter {
        return cells(text, is_late);
    }
    let (rules, mut raw) = (rules(language), Raw::default());
    let (tree, blanked) = parse_whole(language, text, is_late)?;
    raw.errors = errors(&tree);
    compiled(rules).run(tree.root_node(), text.as_str(), is_late, &mut raw).then_some(())?;
    if language == Language::Ruby {
        ruby::prepare(&mut raw, text);
    } else if language == Language::Python {
        python::part_comments(&mut raw.comments_and_strings, text.as_str());
    }
    let mut facts = build::facts(with_embedded(rules, text, raw, blanked, is_late)?, text, rules)?;
    match language.family() {
        Language::Ruby => ruby::finish(&mut facts, text),
        Language::C => facts.lookups = c::pasted_names(&facts, text.as_str()),
        Language::Rust => facts.lookups = rust::pasted_names(&facts, text.as_str()),
        _ => {}
    }
    Some(facts)
}

pub(super) fn tree(language: Language, text: &Text) -> Option<Tree> {
    let limit = Instant::now() + TIME_LIMIT;
    Some(parse_whole(language, text, &|| Instant::now() >= limit)?.0)
}

/// Where `text` first breaks the grammar. That includes a missing token, which the facts read past.
pub fn first_fault(language: Language, text: &Text) -> Option<u32> {
    let tree = (!language.is_embedded()).then(|| tree(language, text))??;
    let mut node = Some(tree.root_node()).filter(tree_sitter::Node::has_error)?;
    while let Some(child) = node.children(&mut tree.walk()).find(tree_sitter::Node::has_error) {
        node = child;
    }
    Some(node.start_byte() as u32)
}

/// The facts of a notebook. In a file that is not one after all, any word may be a name.
fn cells(text: &Text, is_late: IsLate) -> Option<Facts> {
    let Some(notebook) = notebook::read(text.as_str()) else {
        return Some(Facts { errors: vec![Span::from(0..text.as_str().len())], ..Facts::none() });
    };
    let (rules, mut raw) = (rules(Language::Jupyter), Raw::default());
    // Strings and comments are read as the cells have them, and not as the JSON does.
    let code = Text::new(String::from_utf8(notebook.code).ok()?);
    let (tree, _) = parse_whole(Language::Jupyter, &code, is_late)?;
    raw.errors = Span::outermost([errors(&tree), notebook.unread].concat());
    compiled(rules).run(tree.root_node(), code.as_str(), is_late, &mut raw).then_some(())?;
    python::part_comments(&mut raw.comments_and_strings, code.as_str());
    let raw = with_embedded(rules, &code, raw, Vec::new(), is_late)?;
    build::facts(raw, text, rules)
}

/// The facts of a Svelte or Vue file, whose scripts and markup are read piece by piece as TypeScript.
fn component(language: Language, text: &Text, is_late: IsLate) -> Option<Facts> {
    let mut markup = Markup { text: text.as_str(), ..Markup::default() };
    let scan = if language == Language::Svelte { svelte::scan } else { vue::scan };
    scan(&mut markup);
    markup.at = markup.text.len();
    markup.close(0);
    let rules = rules(if markup.has_jsx && language == Language::Vue { Language::Tsx } else { Language::TypeScript });
    let (mut raw, written) = (std::mem::take(&mut markup.raw), text.as_str().as_bytes());
    let mut bytes = written.to_vec();
    for &(span, piece) in &markup.pieces {
        let (before, after) = piece.glue();
        let (start, end) = (span.range().start.checked_sub(before.len()), span.range().end + after.len());
        let Some(start) = start.filter(|_| end <= bytes.len()) else {
            raw.errors.push(span);
            continue;
        };
        bytes[start..span.range().start].copy_from_slice(before.as_bytes());
        bytes[span.range().end..end].copy_from_slice(after.as_bytes());
        let tree = parse(rules, text, &bytes, &[Span::from(start..end)], None, is_late)?;
        bytes[start..end].copy_from_slice(&written[start..end]);
        if tree.root_node().has_error() && piece != Piece::Statements {
            // The parser may have taken the glue for code, and a wrong binding would hide true uses.
            raw.errors.push(span);
        } else {
            raw.errors.extend(errors(&tree));
            compiled(rules).run(tree.root_node(), text.as_str(), is_late, &mut raw).then_some(())?;
        }
    }
    raw.errors = Span::outermost(raw.errors);
    let mut facts = build::facts(with_embedded(rules, text, raw, Vec::new(), is_late)?, text, rules)?;
    if language == Language::Svelte {
        svelte::finish(&mut facts, text);
    } else {
        vue::finish(&mut facts, text, &markup);
    }
    markup::define_component(&mut facts, written.len() as u32);
    Some(facts)
}

/// Adds the code that is embedded in comments and strings.
fn with_embedded(rules: &Rules, text: &Text, mut raw: Raw, blanked: Vec<Span>, is_late: IsLate) -> Option<Raw> {
    let read = |ranges: &[Span], raw: &mut Raw| {
        let tree = parse(rules, text, text.as_str().as_bytes(), ranges, None, is_late)?;
        compiled(rules).run(tree.root_node(), text.as_str(), is_late, raw).then_some(())
    };
    mark_type_strings(&mut raw);
    let comments_and_strings = std::mem::take(&mut raw.comments_and_strings);
    let is_in_text = |at: u32| {
        comments_and_strings
            .get(comments_and_strings.partition_point(|(span, _)| span.end <= at))
            .is_some_and(|(span, _)| span.contains(at))
    };
    for word in blanked.into_iter().filter(|word| !is_in_text(word.start)) {
        let (before, after) =
            (text.as_str()[..word.range().start].trim_end(), text.as_str()[word.range().end..].trim_start());
        raw.tokens.push((
            word,
            if before.ends_with('.') || before.ends_with("->") { RawForm::Property } else { RawForm::Name },
        ));
        raw.roles.extend(after.starts_with('(').then_some((word, Role::Call)));
    }
    let code = std::mem::take(&mut raw.code).into_iter().map(|span| (span, TextKind::Code));
    for embedded in comments_and_strings
        .iter()
        .copied()
        .chain(code)
        .flat_map(|(span, text_kind)| (rules.embedded)(text.as_str(), span, text_kind))
    {
        match embedded {
            Embedded::Type(span) => {
                raw.regions.push((span, Role::Type));
                read(&[span], &mut raw)?;
            }
            Embedded::Statement(span) => read(&[span], &mut raw)?,
            Embedded::Example(lines) => {
                raw.scopes.push((Span { start: lines[0].start, end: lines[lines.len() - 1].end }, ScopeKind::Example));
                read(&lines, &mut raw)?;
            }
            Embedded::Name { span, role, is_member } => {
                raw.tokens.push((span, if is_member { RawForm::Property } else { RawForm::Name }));
                raw.roles.push((span, role));
            }
            Embedded::TypeName(name) => raw.declare(name, name, SymbolKind::Type),
        }
    }
    Some(Raw { comments_and_strings, ..raw })
}

impl Raw {
    /// Defines a name that no query saw.
    pub(super) fn declare(&mut self, name: Span, whole: Span, kind: SymbolKind) {
        let (flags, value, annotation, body, owner) = (Flags::empty(), None, None, None, None);
        self.tokens.push((name, RawForm::Name));
        self.defs.push(RawDef { name, pattern_index: 0, whole, kind, flags, value, annotation, body, owner });
    }
}

pub(super) fn compiled(rules: &Rules) -> &Compiled {
    rules.compiled.get_or_init(|| Compiled::new(&(rules.grammar)(), &rules.query_files.concat()))
}

/// Parses the text as it is, or as the language's rules repair it if that goes better. The words that the
/// repair blanked come with it, to be tokens all the same.
fn parse_whole(language: Language, text: &Text, is_late: IsLate) -> Option<(Tree, Vec<Span>)> {
    let (rules, written) = (rules(language), text.as_str().as_bytes());
    let joined = (language.family() == Language::Python).then(|| python::join_comments(text.as_str()));
    let tree = parse(rules, text, joined.as_deref().unwrap_or(written), &[], None, is_late)?;
    if !tree.root_node().has_error() {
        return Some((tree, Vec::new()));
    }
    let mut repaired = written.to_vec();
    (rules.repair)(&mut repaired);
    let garbled = |tree: &Tree| errors(tree).iter().map(|span| span.range().len()).sum::<usize>();
    let again = || parse(rules, text, &repaired, &[], edited(&tree, text, &repaired).as_ref(), is_late);
    let second = (repaired != written).then(again).flatten();
    let Some(better) = second.filter(|second| garbled(second) <= garbled(&tree)) else {
        return Some((tree, Vec::new()));
    };
    let blanked = (0..written.len())
        .filter(|&at| repaired[at] == b' ' && (written[at].is_ascii_alphabetic() || written[at] == b'_'));
    Some((better, blanked.filter_map(|at| word_at(text.as_str(), at as u32)).collect()))
}

/// `tree` with each line that the repair changed marked, so that the rest need not be parsed again. Nothing, if that
/// would take longer than parsing.
fn edited(tree: &Tree, text: &Text, repaired: &[u8]) -> Option<Tree> {
    let (mut edits, mut start_byte) = (Vec::new(), 0);
    for (row, line) in text.as_str().split_inclusive('\n').enumerate() {
        let end = start_byte + line.len();
        if line.as_bytes() != &repaired[start_byte..end] {
            let length = line.trim_end_matches('\n').len();
            let (end_byte, end_position) = (start_byte + length, Point::new(row, length));
            edits.push(InputEdit {
                start_byte,
                old_end_byte: end_byte,
                new_end_byte: end_byte,
                start_position: Point::new(row, 0),
                old_end_position: end_position,
                new_end_position: end_position,
            });
        }
        start_byte = end;
    }
    let mut marked = (edits.len() <= MAX_EDITS).then(|| tree.clone())?;
    for edit in &edits {
        marked.edit(edit);
    }
    Some(marked)
}

/// Wherever `text` has `written`, turns this part of it into spaces.
pub(super) fn blank(text: &mut [u8], written: &str, part: std::ops::Range<usize>) {
    for at in memchr::memmem::find_iter(text, written).collect::<Vec<_>>() {
        text[at + part.start..at + part.end].fill(b' ');
    }
}

/// Parses `ranges` of `bytes` as one piece, or all of them if there are none.
fn parse(
    rules: &Rules,
    text: &Text,
    bytes: &[u8],
    ranges: &[Span],
    old: Option<&Tree>,
    is_late: IsLate,
) -> Option<Tree> {
    let point = |at: u32| {
        let line = text.line_around(at).start;
        Point::new(text.position(line).line as usize - 1, (at - line) as usize)
    };
    let range = |span: &Span| Range {
        start_byte: span.start as usize,
        end_byte: span.end as usize,
        start_point: point(span.start),
        end_point: point(span.end),
    };
    PARSER.with_borrow_mut(|parser| {
        // Setting the language also discards what a parse that ran out of time left behind.
        parser.set_language(&(rules.grammar)()).ok()?;
        parser.set_included_ranges(&ranges.iter().map(range).collect::<Vec<_>>()).ok()?;
        let mut progress = |_: &_| if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), old, Some(options))
    })
}

/// The outermost nodes that the parser gave up on, in order.
fn errors(tree: &Tree) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if node.is_error() {
            spans.push(node.byte_range().into());
        } else if node.has_error() && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return spans;
            }
        }
    }
}

fn mark_type_strings(raw: &mut Raw) {
    raw.comments_and_strings.sort_unstable_by_key(|&(span, _)| (span.start, Reverse(span.end)));
    raw.comments_and_strings.dedup_by(|inner, outer| outer.0.covers(inner.0));
    let roles = build::innermost_roles(&mut raw.regions, raw.comments_and_strings.iter().map(|(span, _)| span.start));
    for ((_, text_kind), role) in raw.comments_and_strings.iter_mut().zip(roles) {
        if *text_kind == TextKind::String && role == Role::Type {
            *text_kind = TextKind::TypeString;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_that_runs_out_of_time_leaves_the_next_one_unharmed() {
        for language in Language::ALL.into_iter().filter(|language| !language.is_embedded()) {
            assert!(extract(language, &Text::new("first(second);\n".repeat(5000)), Some(&|| true)).is_none());
            let text = match language {
                Language::Php => "<?php only;",
                Language::CSharp => "only();",
                _ => "only",
            };
            let start = text.find("only").unwrap();
            let facts = extract(language, &Text::new(text.to_owned()), None).unwrap();
            assert_eq!(facts.tokens().map(|(_, token)| token.span).collect::<Vec<_>>(), [Span::from(start..start + 4)]);
        }
    }

    #[test]
    fn a_component_that_is_cut_short_anywhere_is_still_read() {
        let whole = "<script>let é = `${a}`;</script><template><É-b v-for=\"(é, i) in é\" :[é]='é' #é=\"{é}\" v-é.é:é \
            let:é={é} bind:é {...é}>é{{ é }}{#each é as {é}, i (é)}{:else if /}/}{/each}{#snippet é(é)}{@const é = 1}\
            {/snippet}{#await é then é}{:catch}{/await}{}{#}</É-b></template><style>a { b: v-bind('é') }</style>";
        for (at, _) in whole.char_indices() {
            for language in [Language::Svelte, Language::Vue] {
                for part in [&whole[..at], &whole[at..]] {
                    assert!(extract(language, &Text::new(part.to_owned()), None).is_some());
                }
            }
        }
    }
}
