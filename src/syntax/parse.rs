//! Parses a file and the code embedded in it, within a time limit.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{InputEdit, ParseOptions, Parser, Point, Range, Tree};

use super::captures::{Raw, RawDef, RawForm};
use super::facts::{Facts, Flags, ScopeKind, TextKind};
use super::{EmbeddedCode, build};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, word_at};
use crate::lang::Language;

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
    language.syntax.extract(Extractor { language, is_late }, text)
}

/// Compiles the language's query, which its first file would otherwise wait for.
pub fn prepare(language: Language) {
    language.syntax.grammar().query();
}

/// The steps of reading a file. Each gives nothing once time has run out.
#[derive(Clone, Copy)]
pub struct Extractor<'a> {
    language: Language,
    is_late: IsLate<'a>,
}

impl<'a> Extractor<'a> {
    /// One for the code of another language within the file.
    pub fn of(self, language: Language) -> Extractor<'a> {
        Extractor { language, ..self }
    }

    /// The facts of a file that is all code.
    pub fn file(self, text: &Text) -> Option<Facts> {
        let mut facts = self.facts(self.matches(text)?, text)?;
        self.language.syntax.finish(&mut facts, text);
        Some(facts)
    }

    /// What the query matches in a text that is all code.
    pub fn matches(self, text: &Text) -> Option<Raw> {
        let (tree, blanked) = parse_whole(self.language, text, self.is_late)?;
        let mut raw = Raw { errors: errors(&tree), ..Raw::default() };
        self.query(&tree, text, &mut raw)?;
        self.language.syntax.amend(&mut raw, text);
        self.with_embedded(text, raw, blanked)
    }

    /// Adds the matches in one piece of `bytes`, which are the text with something put around that piece. Says whether
    /// it did. If the piece `must_parse` and does not, it adds nothing.
    pub fn add_piece(self, text: &Text, bytes: &[u8], piece: Span, must_parse: bool, raw: &mut Raw) -> Option<bool> {
        let tree = parse(self.language, text, bytes, &[piece], None, self.is_late)?;
        if must_parse && tree.root_node().has_error() {
            return Some(false);
        }
        raw.errors.extend(errors(&tree));
        self.query(&tree, text, raw).map(|()| true)
    }

    pub fn facts(self, raw: Raw, text: &Text) -> Option<Facts> {
        build::facts(raw, text, self.language)
    }

    fn query(self, tree: &Tree, text: &Text, raw: &mut Raw) -> Option<()> {
        self.language.syntax.grammar().query().run(tree.root_node(), text.as_str(), self.is_late, raw).then_some(())
    }

    /// Adds the code that is embedded in comments and strings, and the words that a repair `blanked`.
    pub fn with_embedded(self, text: &Text, mut raw: Raw, blanked: Vec<Span>) -> Option<Raw> {
        let read = |ranges: &[Span], raw: &mut Raw| {
            let tree = parse(self.language, text, text.as_str().as_bytes(), ranges, None, self.is_late)?;
            self.query(&tree, text, raw)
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
            .flat_map(|(span, text_kind)| self.language.syntax.embedded(text.as_str(), span, text_kind))
        {
            match embedded {
                EmbeddedCode::Type(span) => {
                    raw.regions.push((span, Role::Type));
                    read(&[span], &mut raw)?;
                }
                EmbeddedCode::Statement(span) => read(&[span], &mut raw)?,
                EmbeddedCode::Example(lines) => {
                    raw.scopes
                        .push((Span { start: lines[0].start, end: lines[lines.len() - 1].end }, ScopeKind::Example));
                    read(&lines, &mut raw)?;
                }
                EmbeddedCode::Name { span, role, is_member } => {
                    raw.tokens.push((span, if is_member { RawForm::Property } else { RawForm::Name }));
                    raw.roles.push((span, role));
                }
                EmbeddedCode::TypeName(name) => raw.declare(name, name, SymbolKind::Type),
            }
        }
        Some(Raw { comments_and_strings, ..raw })
    }
}

pub fn tree(language: Language, text: &Text) -> Option<Tree> {
    let limit = Instant::now() + TIME_LIMIT;
    Some(parse_whole(language, text, &|| Instant::now() >= limit)?.0)
}

/// The children of a node that are code.
pub fn items_of(node: tree_sitter::Node<'_>) -> Vec<tree_sitter::Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The top-level statement around `offset`, and where the lines of comment right above it start.
pub fn statement_at(language: Language, text: &Text, offset: u32) -> Option<(Span, u32)> {
    let tree = (!language.is_embedded()).then(|| tree(language, text))??;
    let statement =
        items_of(tree.root_node()).into_iter().find(|node| node.byte_range().contains(&(offset as usize)))?;
    let is_attached = |above: &tree_sitter::Node, below: &tree_sitter::Node| {
        above.is_extra()
            && above.start_position().column == 0
            && above.end_position().row + 1 == below.start_position().row
    };
    let upwards =
        std::iter::successors(Some(statement), |below| below.prev_sibling().filter(|above| is_attached(above, below)));
    Some((statement.byte_range().into(), upwards.last()?.start_byte() as u32))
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

impl Raw {
    /// Defines a name that no query saw.
    pub fn declare(&mut self, name: Span, whole: Span, kind: SymbolKind) {
        let (flags, value, annotation, body, owner) = (Flags::empty(), None, None, None, None);
        self.tokens.push((name, RawForm::Name));
        self.defs.push(RawDef { name, pattern_index: 0, whole, kind, flags, value, annotation, body, owner });
    }
}

/// Parses the text as it is, or as the language's rules repair it if that goes better. The words that the
/// repair blanked come with it, to be tokens all the same.
fn parse_whole(language: Language, text: &Text, is_late: IsLate) -> Option<(Tree, Vec<Span>)> {
    let written = text.as_str().as_bytes();
    let tree = parse(language, text, &language.syntax.simplify(text.as_str()), &[], None, is_late)?;
    if !tree.root_node().has_error() {
        return Some((tree, Vec::new()));
    }
    let mut repaired = written.to_vec();
    language.syntax.repair(&mut repaired);
    let bytes_in_error = |tree: &Tree| errors(tree).iter().map(|span| span.range().len()).sum::<usize>();
    let again = || parse(language, text, &repaired, &[], edited(&tree, text, &repaired).as_ref(), is_late);
    let second = (repaired != written).then(again).flatten();
    let Some(better) = second.filter(|second| bytes_in_error(second) <= bytes_in_error(&tree)) else {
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

/// Parses `ranges` of `bytes` as one piece, or all of them if there are none.
fn parse(
    language: Language,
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
        parser.set_language(&(language.syntax.grammar().parser)()).ok()?;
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
        for language in Language::all().filter(|language| !language.is_embedded()) {
            assert!(extract(language, &Text::new("first(second);\n".repeat(5000)), Some(&|| true)).is_none());
            let text = match language.name() {
                "php" => "<?php only;",
                "csharp" => "only();",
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
            for language in Language::all().filter(|language| language.is_component()) {
                for part in [&whole[..at], &whole[at..]] {
                    assert!(extract(language, &Text::new(part.to_owned()), None).is_some());
                }
            }
        }
    }
}
