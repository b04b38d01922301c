//! Runs a language's query and sorts its matches by what they say. `docs/contributing-a-language.md` lists
//! the captures.
//!
//! From here on a node is only its span, so the matches of embedded code mix freely with the file's own.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{Node, Query, QueryCursor, QueryCursorOptions, QueryMatch, StreamingIterator};

use super::IsLate;
use super::expressions::ContainerKind;
use super::facts::{Flags, ScopeKind, TextKind, Visibility};
use super::lookups::{self, Among, RawLookup};
use crate::base::model::{Role, Span, SymbolKind, from_word};

/// At each node, the query engine goes through the unfinished matches of all the nodes above it. So a deep tree is
/// queried in bands of this many levels.
const BAND: u32 = 64;

/// A query with its capture names and properties decoded.
pub(super) struct Compiled {
    query: Query,
    captures: Vec<Capture>,
    flags: Vec<Flags>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Capture {
    Head(Head),
    Part(Part),

    /// An expression that computes a name.
    Lookup(Among),
    /// A modifier that says who can use the names of the declaration that it is in.
    Visibility,
    /// Named only for a predicate.
    Ignored,
}

/// A capture that states a fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Head {
    Token,
    Property,
    Member,
    Keyword,
    Imported,
    This,
    Super,
    Inert,
    NonExecuting,
    Shorthand,
    Tentative,
    Prefixed,
    Extension,
    Call,
    Wrapper,
    Module,
    Literal,
    Null,
    Choice,
    Operation,
    Template,
    Container(ContainerKind),
    Subscript,
    Slice,
    Entry,
    Spread,
    Output(OutputKind),
    Assign,
    Augment,
    Escape,
    KeywordSpread,
    StringKey,
    Pattern(PatternKind),
    Base,
    Decorator,
    Export,
    Star,
    Import,
    Global,
    Nonlocal,
    Define(SymbolKind),
    Scope(ScopeKind),
    Role(Role),
    Region(Role),
    Flag(Flags),
    TextKind(TextKind),
}

/// A capture that completes the facts of its match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Name,
    Value,
    Type,
    Body,
    Owner,
    Receiver,
    Access,
    Callee,
    Inner,
    Specifier,
    Key,
    Element,
    Path,
    Operands,
    Target,
    Iterated,
    Entered,
}

/// A [`Form`](super::Form) whose expressions are still spans.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RawForm {
    Name,
    Property,
    Member(Span),
    Keyword(Option<Span>),
    Import { module: Span, default: bool },
    This,
    Super,
}

/// What an expression is made of. Where two patterns describe one node, the later variant wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Literal,
    Template,
    Null,
    Container(ContainerKind),
    Operation,
    Choice,
    Subscript {
        value: Span,
        index: Span,
    },
    Slice(Span),
    /// The value of a loop's variable.
    Element(Span),
    /// The value of the variable of a `with`.
    Context(Span),
    Call(Span),
    /// It means what this span means.
    Same(Span),
    Module(Span),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputKind {
    Return,
    Yield,
    /// Each of its elements is yielded.
    Delegate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatternKind {
    /// Its elements have keys, or get the whole value.
    Plain,
    /// Its elements are taken by position.
    Sequence,
    /// Its element gets what the others leave, of the positions or of the keywords.
    Rest,
    Keywords,
}

#[derive(Debug, Clone, Copy)]
pub struct RawDef {
    /// A name, or a pattern of names.
    pub name: Span,
    pub pattern_index: usize,
    pub whole: Span,
    pub kind: SymbolKind,
    pub flags: Flags,
    pub value: Option<Shape>,
    pub annotation: Option<Span>,
    pub body: Option<Span>,
    pub owner: Option<Span>,
}

pub struct RawExport {
    /// Absent for the module's default export, and for a value that replaces the module.
    pub name: Option<Span>,
    pub flags: Flags,
    pub value: Shape,
}

#[derive(Default)]
pub struct Raw {
    pub tokens: Vec<(Span, RawForm)>,
    pub shapes: FxHashMap<Span, Shape>,
    /// The elements of each destructuring pattern, with the key that each is read from.
    pub patterns: FxHashMap<Span, Vec<(Option<Span>, Span)>>,
    pub defs: Vec<RawDef>,
    pub scopes: Vec<(Span, ScopeKind)>,
    pub roles: Vec<(Span, Role)>,
    pub regions: Vec<(Span, Role)>,
    pub flags: FxHashMap<Span, Flags>,
    pub inert: Vec<Span>,
    pub non_executing: Vec<Span>,
    pub shorthands: Vec<Span>,
    /// The names of definitions that are only assignments if the file declares the name in another way.
    pub tentative: Vec<Span>,
    /// Lists of paths, each with the path that they all continue.
    pub prefixed: Vec<(Span, Span)>,
    /// Bodies that add members to a type, each with that type.
    pub extensions: Vec<(Span, Span)>,
    pub code: Vec<Span>,
    /// The operands of each call, container and choice.
    pub operands: FxHashMap<Span, Vec<Span>>,
    /// The key and the value of each operand that has one. One that is spread has no key.
    pub entries: FxHashMap<Span, (Option<Span>, Span)>,
    pub outputs: Vec<(Span, OutputKind)>,
    /// Each target or pattern with its value.
    pub assignments: Vec<(Span, Shape)>,
    /// The two sides of each `+=` and its like.
    pub augmented: Vec<(Span, Span)>,
    pub escapes: Vec<Span>,
    pub keyword_spreads: Vec<Span>,
    pub string_keys: Vec<Span>,
    /// The patterns that are not plain.
    pub pattern_kinds: FxHashMap<Span, PatternKind>,
    /// Each class body with one of its bases.
    pub bases: Vec<(Span, Span)>,
    /// Each decorated name with one of its decorators.
    pub decorators: Vec<(Span, Span)>,
    /// Names declared to live in an outer scope, and whether that is the file's.
    pub redirects: Vec<(Span, bool)>,
    pub exports: Vec<RawExport>,
    pub stars: Vec<(Span, Shape)>,
    pub imports: Vec<Span>,
    /// Import statements, each with its path as written.
    pub statements: Vec<(Span, Option<Span>)>,
    /// Declarations, each with what its modifier says.
    pub visibilities: Vec<(Span, Visibility)>,
    pub comments_and_strings: Vec<(Span, TextKind)>,
    pub errors: Vec<Span>,
    pub lookups: Vec<RawLookup>,
    /// The pattern of each defined name whose value is a string with computed parts.
    pub templates: FxHashMap<Span, String>,
}

impl Compiled {
    /// Panics on a faulty query. The queries are built in, and a test compiles each.
    pub(super) fn new(grammar: &tree_sitter::Language, source: &str) -> Compiled {
        let query = Query::new(grammar, source).unwrap_or_else(|error| panic!("faulty query: {error}"));
        let decode = |name: &&str| capture(name).unwrap_or_else(|| panic!("unknown capture @{name}"));
        let flags_of = |pattern| {
            let keys = query.property_settings(pattern).iter().map(|property| &*property.key);
            keys.map(|key| flag(key).unwrap_or_else(|| panic!("unknown flag {key}"))).collect()
        };
        let captures = query.capture_names().iter().map(decode).collect();
        Compiled { captures, flags: (0..query.pattern_count()).map(flags_of).collect(), query }
    }

    /// Adds the matches under `root` to `raw`, and says whether it finished in time.
    pub(super) fn run(&self, root: Node, text: &str, is_late: IsLate, raw: &mut Raw) -> bool {
        self.each_match(root, text, BAND, is_late, &mut |found| {
            self.add(found, raw);
            self.add_nodes(found, text, raw);
        });
        !is_late()
    }

    /// Gives each match once.
    fn each_match(&self, root: Node, text: &str, band: u32, is_late: IsLate, take: &mut dyn FnMut(&QueryMatch)) {
        let (mut cursor, mut tops) = (QueryCursor::new(), vec![root]);
        // Bands overlap, so that no match is lost between two, and one may then be found in both.
        let mut seen = FxHashSet::default();
        while let Some(top) = tops.pop().filter(|_| !is_late()) {
            let below = tops_below(top, band);
            let is_banded = top != root || !below.is_empty();
            cursor.set_max_start_depth((!below.is_empty()).then_some(band + 2));
            tops.extend(below.into_iter().rev());
            let mut progress = |_: &_| if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            let options = QueryCursorOptions::new().progress_callback(&mut progress);
            let mut matches = cursor.matches_with_options(&self.query, top, text.as_bytes(), options);
            while let Some(found) = matches.next() {
                if !is_banded || seen.insert(identity(found)) {
                    take(found);
                }
            }
        }
    }

    fn add(&self, found: &QueryMatch, raw: &mut Raw) {
        let captures =
            found.captures().iter().map(|it| (self.captures[it.index as usize], Span::from(it.node.byte_range())));
        let part = |part| captures.clone().find(|(capture, _)| *capture == Capture::Part(part)).map(|(_, span)| span);
        raw.imports.extend(part(Part::Specifier));
        for (capture, span) in captures.clone() {
            if let Capture::Head(head) = capture {
                raw.add(head, span, &part, self.flags[found.pattern_index], found.pattern_index);
            }
        }
    }

    /// Adds what takes more of a node than its span.
    fn add_nodes(&self, found: &QueryMatch, text: &str, raw: &mut Raw) {
        let captures = || found.captures().iter().map(|it| (self.captures[it.index as usize], it.node));
        let part = |part| captures().find(|(capture, _)| *capture == Capture::Part(part)).map(|(_, node)| node);
        let span = |node: Node| Span::from(node.byte_range());
        for (capture, node) in captures() {
            match capture {
                Capture::Lookup(among) => {
                    raw.lookups.extend(RawLookup::read(
                        among,
                        node,
                        part(Part::Receiver),
                        part(Part::Key).map(span),
                        text,
                    ));
                }
                Capture::Visibility => {
                    let declaration =
                        std::iter::successors(node.parent(), Node::parent).find(|it| it.kind() != "modifiers");
                    raw.visibilities
                        .extend(declaration.map(|it| (span(it), Visibility::from_modifier(&text[node.byte_range()]))));
                }
                Capture::Head(
                    head @ (Head::Call | Head::Container(_) | Head::Choice | Head::Operation | Head::Template),
                ) => {
                    let named = captures().filter(|(capture, _)| *capture == Capture::Part(Part::Element));
                    let named =
                        Some(Vec::from_iter(named.map(|(_, node)| span(node)))).filter(|named| !named.is_empty());
                    let list = part(Part::Operands).or(matches!(head, Head::Container(_)).then_some(node));
                    raw.operands.extend(named.or_else(|| list.map(items)).map(|operands| (span(node), operands)));
                }
                Capture::Head(Head::Define(SymbolKind::Variable)) => {
                    let template = part(Part::Value).and_then(|value| lookups::template(value, text));
                    raw.templates.extend(part(Part::Name).map(span).zip(template));
                }
                _ => {}
            }
        }
    }
}

fn items(list: Node) -> Vec<Span> {
    list.named_children(&mut list.walk()).filter(|item| !item.is_extra()).map(|item| item.byte_range().into()).collect()
}

fn identity(found: &QueryMatch) -> (usize, Vec<(u32, usize)>) {
    (found.pattern_index, found.captures().iter().map(|capture| (capture.index, capture.node.id())).collect())
}

/// The nodes that lie a whole band below `top`, and have more below them.
fn tops_below(top: Node, band: u32) -> Vec<Node> {
    let (mut cursor, mut depth, mut found) = (top.walk(), 0, Vec::new());
    loop {
        let may_reach_past = cursor.node().descendant_count() as u32 + depth > band + 2;
        if may_reach_past && depth == band {
            found.push(cursor.node());
        } else if may_reach_past && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
            depth -= 1;
        }
    }
}

impl Raw {
    /// A match that lacks a part, as broken source can, states nothing.
    fn add(
        &mut self,
        head: Head,
        span: Span,
        part: &impl Fn(Part) -> Option<Span>,
        flags: Flags,
        pattern_index: usize,
    ) -> Option<()> {
        let value = || {
            part(Part::Value)
                .map(Shape::Same)
                .or_else(|| part(Part::Specifier).map(Shape::Module))
                .or_else(|| part(Part::Iterated).map(Shape::Element))
                .or_else(|| part(Part::Entered).map(Shape::Context))
        };
        match head {
            Head::Token => self.tokens.push((span, RawForm::Name)),
            Head::Property => self.tokens.push((span, RawForm::Property)),
            Head::Member => {
                self.tokens.push((span, RawForm::Member(part(Part::Receiver)?)));
                self.shape(part(Part::Access)?, Shape::Same(span));
            }
            Head::Keyword => self.tokens.push((span, RawForm::Keyword(part(Part::Callee)))),
            Head::Imported => {
                let form = RawForm::Import { module: part(Part::Specifier)?, default: flags.contains(Flags::DEFAULT) };
                self.tokens.push((span, form));
            }
            Head::This => self.tokens.push((span, RawForm::This)),
            Head::Super => self.tokens.push((span, RawForm::Super)),
            Head::Inert => self.inert.push(span),
            Head::NonExecuting => self.non_executing.push(span),
            Head::Tentative => self.tentative.push(span),
            Head::Shorthand => self.shorthands.push(span),
            Head::Prefixed => self.prefixed.push((span, part(Part::Receiver)?)),
            Head::Extension => self.extensions.push((span, part(Part::Owner)?)),
            Head::Call => {
                self.roles.push((part(Part::Callee)?, Role::Call));
                self.shape(span, Shape::Call(part(Part::Callee)?));
            }
            Head::Wrapper => self.shape(span, Shape::Same(part(Part::Inner)?)),
            Head::Module => self.shape(span, Shape::Module(part(Part::Specifier)?)),
            Head::Literal => self.shape(span, Shape::Literal),
            Head::Choice => self.shape(span, Shape::Choice),
            Head::Null => self.shape(span, Shape::Null),
            Head::Operation => self.shape(span, Shape::Operation),
            Head::Template => self.shape(span, Shape::Template),
            Head::Slice => self.shape(span, Shape::Slice(part(Part::Value)?)),
            Head::Assign => self.assignments.push((part(Part::Target)?, value()?)),
            Head::Augment => self.augmented.push((part(Part::Target)?, part(Part::Value)?)),
            Head::Escape => self.escapes.push(span),
            Head::KeywordSpread => self.keyword_spreads.push(span),
            Head::StringKey => self.string_keys.push(span),
            Head::Container(kind) => self.shape(span, Shape::Container(kind)),
            Head::Subscript => {
                self.shape(span, Shape::Subscript { value: part(Part::Value)?, index: part(Part::Key)? });
            }
            Head::Entry => self.entries.extend([(span, (Some(part(Part::Key)?), part(Part::Value)?))]),
            Head::Spread => self.entries.extend([(span, (None, part(Part::Value)?))]),
            Head::Output(kind) => self.outputs.push((span, kind)),
            Head::Pattern(kind) => {
                self.pattern_kinds.extend((kind != PatternKind::Plain).then_some((span, kind)));
                let element = (part(Part::Key), part(Part::Element)?);
                self.patterns.entry(span).or_default().push(element);
            }
            Head::Base => self.bases.push((part(Part::Owner)?, span)),
            Head::Decorator => self.decorators.push((part(Part::Name)?, span)),
            Head::Export => {
                let name = part(Part::Name).filter(|_| !flags.contains(Flags::DEFAULT));
                self.exports.push(RawExport { name, flags, value: value().or(part(Part::Name).map(Shape::Same))? });
            }
            Head::Import => self.statements.push((span, part(Part::Path))),
            Head::Star => self.stars.push((span, value()?)),
            Head::Global | Head::Nonlocal => self.redirects.push((span, head == Head::Global)),
            Head::Define(kind) => {
                let (name, value, annotation) = (part(Part::Name)?, value(), part(Part::Type));
                let (body, owner) = (part(Part::Body), part(Part::Owner));
                // What is in force from the end of its value is taken to end there.
                let end =
                    part(Part::Value).filter(|_| flags.contains(Flags::FRESH)).map_or(span.end, |value| value.end);
                let span = Span { end, ..span };
                if flags.contains(Flags::NAMELESS) {
                    self.tokens.push((name, RawForm::Name));
                }
                self.defs.push(RawDef {
                    name,
                    pattern_index,
                    whole: span,
                    kind,
                    flags,
                    value,
                    annotation,
                    body,
                    owner,
                });
            }
            Head::Scope(kind) => self.scopes.push((span, kind)),
            Head::Role(role) => self.roles.push((span, role)),
            Head::Region(role) => self.regions.push((span, role)),
            Head::Flag(flag) => *self.flags.entry(span).or_default() |= flag,
            Head::TextKind(TextKind::Code) => self.code.push(span),
            Head::TextKind(text_kind) => self.comments_and_strings.push((span, text_kind)),
        }
        Some(())
    }

    fn shape(&mut self, span: Span, shape: Shape) {
        // A node that only wraps its child has the child's span, and so already has its meaning.
        if shape != Shape::Same(span) {
            self.shapes.entry(span).and_modify(|known| *known = shape.max(*known)).or_insert(shape);
        }
    }
}

fn flag(name: &str) -> Option<Flags> {
    Flags::from_name(&name.to_uppercase())
}

fn capture(name: &str) -> Option<Capture> {
    let part = |part| Some(Capture::Part(part));
    Some(Capture::Head(match name.split_once('.').unwrap_or((name, "")) {
        _ if name.starts_with('_') => return Some(Capture::Ignored),
        ("visibility", "") => return Some(Capture::Visibility),

        ("lookup", among) => return from_word(among).ok().map(Capture::Lookup),
        ("name", "") => return part(Part::Name),
        ("value", "") => return part(Part::Value),
        ("type", "") => return part(Part::Type),
        ("body", "") => return part(Part::Body),
        ("owner", "") => return part(Part::Owner),
        ("receiver", "") => return part(Part::Receiver),
        ("access", "") => return part(Part::Access),
        ("callee", "") => return part(Part::Callee),
        ("inner", "") => return part(Part::Inner),
        ("specifier", "") => return part(Part::Specifier),
        ("path", "") => return part(Part::Path),
        ("key", "") => return part(Part::Key),
        ("element", "") => return part(Part::Element),
        ("token", "") => Head::Token,
        ("property", "") => Head::Property,
        ("member", "") => Head::Member,
        ("keyword", "") => Head::Keyword,
        ("imported", "") => Head::Imported,
        ("this", "") => Head::This,
        ("super", "") => Head::Super,
        ("inert", "") => Head::Inert,
        ("non_executing", "") => Head::NonExecuting,
        ("tentative", "") => Head::Tentative,
        ("shorthand", "") => Head::Shorthand,
        ("prefixed", "") => Head::Prefixed,
        ("extension", "") => Head::Extension,
        ("code", "") => Head::TextKind(TextKind::Code),
        ("call", "") => Head::Call,
        ("wrapper", "") => Head::Wrapper,
        ("module", "") => Head::Module,
        ("literal", "") => Head::Literal,
        ("choice", "") => Head::Choice,
        ("operands", "") => return part(Part::Operands),
        ("target", "") => return part(Part::Target),
        ("iterated", "") => return part(Part::Iterated),
        ("entered", "") => return part(Part::Entered),
        ("null", "") => Head::Null,
        ("operation", "") => Head::Operation,
        ("template", "") => Head::Template,
        ("slice", "") => Head::Slice,
        ("assign", "") => Head::Assign,
        ("augment", "") => Head::Augment,
        ("escape", "") => Head::Escape,
        ("keywords", "") => Head::KeywordSpread,
        ("string_key", "") => Head::StringKey,
        ("container", kind) => Head::Container(from_word(kind).ok()?),
        ("subscript", "") => Head::Subscript,
        ("entry", "") => Head::Entry,
        ("spread", "") => Head::Spread,
        ("return", "") => Head::Output(OutputKind::Return),
        ("yield", "") => Head::Output(OutputKind::Yield),
        ("yield", "each") => Head::Output(OutputKind::Delegate),
        ("pattern", "") => Head::Pattern(PatternKind::Plain),
        ("pattern", "sequence") => Head::Pattern(PatternKind::Sequence),
        ("pattern", "rest") => Head::Pattern(PatternKind::Rest),
        ("pattern", "keywords") => Head::Pattern(PatternKind::Keywords),
        ("base", "") => Head::Base,
        ("decorator", "") => Head::Decorator,
        ("export", "") => Head::Export,
        ("star", "") => Head::Star,
        ("import", "") => Head::Import,
        ("global", "") => Head::Global,
        ("nonlocal", "") => Head::Nonlocal,
        ("comment", "") => Head::TextKind(TextKind::Comment),
        ("string", "") => Head::TextKind(TextKind::String),
        ("scope", "function") => Head::Scope(ScopeKind::Function),
        ("scope", "block") => Head::Scope(ScopeKind::Block),
        ("scope", "class") => Head::Scope(ScopeKind::Class),
        ("scope", "members") => Head::Scope(ScopeKind::Members),
        ("scope", "object") => Head::Scope(ScopeKind::Object),
        ("scope", "shape") => Head::Scope(ScopeKind::Shape),
        ("scope", "namespace") => Head::Scope(ScopeKind::Namespace),
        ("scope", "outer") => Head::Scope(ScopeKind::Outer),
        ("define", kind) => Head::Define(from_word(kind).ok()?),
        ("role", role) => Head::Role(from_word(role).ok()?),
        ("region", role) => Head::Region(from_word(role).ok()?),
        ("flag", name) => Head::Flag(flag(name)?),
        _ => return None,
    }))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::text::Text;
    use crate::lang::Language;
    use crate::syntax::parse;

    #[test]
    fn bands_of_any_depth_find_the_same_matches() {
        let python = "class A(B):\n  @d\n  def f(self, x: int = 1):\n    for a, (b, c) in g(x.y, k=[lambda z: z]):\n      \
            from m import n as o\n      return {a: h(b).c for a in o if isinstance(a, A)}\n";
        let script = "export class A extends B { f(x: T) { const { a, b: [c] } = g(x.y, (z) => ({ z, k() {} })); \
            for (const d of a) if (d) import('./m').then(function (m) { return new m.C<T>(<p a={c} />); }); } }";
        for (language, text) in [("python", python), ("tsx", script), ("rust", include_str!("captures.rs"))] {
            let language = Language::named(language).unwrap();
            let tree = parse::tree(language, &Text::new(text.to_owned())).unwrap();
            let matches = |band| {
                let mut all = BTreeSet::new();
                let mut take = |found: &QueryMatch| all.extend([identity(found)]);
                language.syntax.grammar().query().each_match(tree.root_node(), text, band, &|| false, &mut take);
                all
            };
            let whole = matches(1000);
            assert!(whole.len() > 50);
            for band in 1..6 {
                assert_eq!(
                    Vec::from_iter(matches(band).symmetric_difference(&whole)),
                    Vec::<&_>::new(),
                    "{language:?}"
                );
            }
        }
    }
}
