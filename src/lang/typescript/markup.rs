//! What Svelte and Vue components share: elements, script blocks, and a file that is its own default export.
//!
//! Markup has no grammar here. A scanner cuts the code out of it, and TypeScript's rules read each piece.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EcmaScript, TSX, TYPESCRIPT};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, is_among, is_word_char};
use crate::lang::{Editing, Importing, Language, Respelling, Signatures};
use crate::resolve::Source;
use crate::syntax::{
    DEFAULT_EXPORT, Def, DefId, Expr, Extractor, Facts, Flags, Raw, RawForm, Scope, ScopeId, ScopeKind, Shape,
    TextKind, ThisRule, TokenId, Visibility,
};

const VOID_ELEMENTS: &str = "area base br col embed hr img input link meta source track wbr";
/// How many unclosed elements a closing tag looks past, so that broken markup costs no more than good.
const MAX_UNCLOSED: usize = 256;

/// How a piece of code is made into a program. What goes around it overwrites the markup beside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Statements,
    Expression,
    /// A list of patterns, whose names it declares.
    Bindings,
}

impl Piece {
    pub fn glue(self) -> (&'static str, &'static str) {
        match self {
            Piece::Statements => ("", ""),
            Piece::Expression => ("(", ")"),
            Piece::Bindings => ("let ", ""),
        }
    }
}

/// A component as it is being scanned.
#[derive(Default)]
pub struct Markup<'a> {
    pub text: &'a str,
    pub at: usize,
    pub pieces: Vec<(Span, Piece)>,
    /// What the markup itself says. Its errors are the stretches that may be code and were not read.
    pub raw: Raw,
    pub scripts: Vec<Span>,
    /// A script is not plain TypeScript, and so may hold JSX where the format allows that.
    pub has_jsx: bool,
    pub has_setup: bool,
    /// Tags and directives, whose spelling may differ from that of the name that they use.
    pub tags: Vec<Span>,
    /// The attributes and directives that have no value, and so stand for the name that they spell.
    pub bare: Vec<Span>,
    /// Where the first pattern of a loop or of an `await` starts, with what it is given.
    given: FxHashMap<u32, Shape>,
    pub open: Vec<OpenElement<'a>>,
}

/// The edits of a component, which are a script's but for the attributes that are shorthands.
pub struct MarkupEditing {
    pub scan: fn(&mut Markup),
    /// How the token that one of [`Markup::bare`] spells is written out.
    pub written_out: fn(&Source, TokenId, Span) -> Respelling,
}

impl Editing for MarkupEditing {
    fn signatures(&self, file: Language) -> Option<&'static Signatures> {
        EcmaScript.signatures(file)
    }

    fn importing(&self) -> Option<&'static dyn Importing> {
        EcmaScript.importing()
    }

    fn respelling(&self, source: &Source, token: TokenId) -> Respelling {
        let mut markup = Markup { text: source.text.as_str(), ..Markup::default() };
        (self.scan)(&mut markup);
        match markup.bare.into_iter().find(|attribute| attribute.covers(source.facts[token].span)) {
            Some(attribute) => (self.written_out)(source, token, attribute),
            None => EcmaScript.respelling(source, token),
        }
    }

    fn tests_for_member(&self, after: &str) -> bool {
        EcmaScript.tests_for_member(after)
    }
}

/// An element or a block that has not ended yet.
pub struct OpenElement<'a> {
    /// Empty for a block.
    pub name: &'a str,
    pub start: usize,
    /// It declares names, and so is a scope.
    pub binds: bool,
    /// The name of the function that it is.
    pub function: Option<Span>,
}

pub struct Tag<'a> {
    pub name: &'a str,
    pub span: Span,
    pub attributes: Vec<Attribute<'a>>,
    is_empty: bool,
}

pub struct Attribute<'a> {
    pub name: &'a str,
    pub span: Span,
    /// Without its quotes.
    pub value: Option<Span>,
}

impl Attribute<'_> {
    pub fn whole(&self) -> Span {
        Span { end: self.value.unwrap_or(self.span).end, ..self.span }
    }

    /// The part of the name after `prefix` bytes, up to its modifiers.
    pub fn argument(&self, prefix: usize, modifier: char) -> Span {
        let start = self.span.range().start;
        Span::from(start + prefix..start + self.name.find(modifier).unwrap_or(self.name.len()).max(prefix))
    }
}

impl<'a> Markup<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn trim(&self, span: Span) -> Span {
        let start = span.range().end - self.slice(span).trim_start().len();
        Span::from(start..start + self.slice(span).trim().len())
    }

    /// Moves to the next `<` or `{`, past any comments, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        while let Some(length) = self.rest().find(['<', '{']) {
            self.at += length;
            if !self.rest().starts_with("<!--") {
                return true;
            }
            self.until("-->");
        }
        false
    }

    /// Moves up to `end`, or to the end of the file, and returns what it passed.
    pub fn until(&mut self, end: &str) -> Span {
        let start = self.at;
        self.at += self.rest().find(end).unwrap_or(self.rest().len());
        Span::from(start..self.at)
    }

    pub fn code(&mut self, span: Span, piece: Piece) {
        let span = self.trim(span);
        if span.start < span.end {
            self.pieces.push((span, piece));
        }
    }

    pub fn expression(&mut self, span: Span, role: Role) {
        self.code(span, Piece::Expression);
        if role != Role::Read {
            self.raw.roles.push((self.trim(span), role));
        }
    }

    /// Declares names for the innermost element or block.
    pub fn bindings(&mut self, span: Span) {
        self.code(span, Piece::Bindings);
        self.make_scope();
    }

    /// Gives the first of some bindings what `shape` makes of the subject.
    pub fn give(&mut self, bindings: Span, shape: fn(Span) -> Shape, subject: Span) {
        self.given.insert(self.trim(bindings).start, shape(self.trim(subject)));
    }

    pub fn make_scope(&mut self) {
        if let Some(open) = self.open.last_mut() {
            open.binds = true;
        }
    }

    /// An attribute's name that sets a property of a component.
    pub fn property(&mut self, name: Span) {
        self.raw.tokens.push((name, RawForm::Keyword(None)));
        self.raw.roles.push((name, Role::Write));
    }

    /// The same for a plain attribute. A word that it is given is a string like any in the script.
    pub fn plain_property(&mut self, attribute: &Attribute) {
        self.property(attribute.span);
        let word =
            attribute.value.filter(|&value| value.start < value.end && self.slice(value).chars().all(is_word_char));
        self.raw.comments_and_strings.extend(word.map(|word| (word, TextKind::String)));
    }

    /// Ends the element that the closing tag here names, and returns that name.
    pub fn closing_tag(&mut self) -> Option<Span> {
        self.rest().strip_prefix("</")?;
        self.at += 2;
        let name = self.take(|byte| !byte.is_ascii_whitespace() && byte != b'>', false);
        let mut elements = self.open.iter().rev().take(MAX_UNCLOSED).take_while(|open| !open.name.is_empty());
        if let Some(above) = elements.position(|open| open.name == self.slice(name)) {
            self.close(self.open.len() - above - 1);
        }
        Some(name)
    }

    /// Ends here all but the outermost `depth` elements and blocks.
    pub fn close(&mut self, depth: usize) {
        for open in self.open.split_off(depth).into_iter().filter(|open| open.binds) {
            let span = Span::from(open.start..self.at);
            self.raw.scopes.push((span, if open.function.is_some() { ScopeKind::Function } else { ScopeKind::Block }));
            if let Some(name) = open.function {
                self.raw.declare(name, span, SymbolKind::Function);
            }
        }
    }

    /// Reads the tag here and opens its element, or steps over what starts none. With `braces`, code in
    /// braces may hold any character.
    pub fn opening_tag(&mut self, braces: bool) -> Option<Tag<'a>> {
        let start = self.at;
        self.at += 1;
        if !self.text[start..].starts_with('<') || !self.rest().starts_with(char::is_alphabetic) {
            return None;
        }
        let in_name = |byte: u8| !byte.is_ascii_whitespace() && !b"/>=".contains(&byte);
        let span = self.take(in_name, false);
        let mut tag = Tag { name: self.slice(span), span, attributes: Vec::new(), is_empty: false };
        loop {
            let gap = self.take(|byte| !in_name(byte) && byte != b'>', false);
            if self.rest().is_empty() || self.rest().starts_with('>') {
                self.at = self.text.len().min(self.at + 1);
                tag.is_empty = self.slice(gap).ends_with('/') || is_among(VOID_ELEMENTS, tag.name);
                self.open.push(OpenElement { name: tag.name, start, binds: false, function: None });
                return Some(tag);
            }
            let span = self.take(in_name, braces);
            tag.attributes.push(Attribute { name: self.slice(span), span, value: self.value(braces) });
        }
    }

    fn value(&mut self, braces: bool) -> Option<Span> {
        self.at = self.text.len() - self.rest().trim_start().strip_prefix('=')?.trim_start().len();
        let Some(quote) = self.rest().bytes().next().filter(|byte| b"\"'".contains(byte)) else {
            let mut value = self.take(|byte| !byte.is_ascii_whitespace() && byte != b'>', braces);
            if self.slice(value).ends_with('/') {
                self.at -= 1;
                value.end -= 1;
            }
            return Some(value);
        };
        self.at += 1;
        let value = self.take(|byte| byte != quote, braces);
        if self.rest().is_empty() {
            self.raw.errors.push(value);
        }
        self.at = self.text.len().min(self.at + 1);
        Some(value)
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool, braces: bool) -> Span {
        let start = self.at;
        while let Some(&byte) = self.text.as_bytes().get(self.at).filter(|&&byte| wanted(byte)) {
            self.at = if braces && byte == b'{' { skip(self.text, self.at) } else { self.at + 1 };
        }
        Span::from(start..self.at)
    }

    /// Ends the element that was just opened, if it can have no content.
    pub fn end_if_empty(&mut self, tag: &Tag) {
        if tag.is_empty {
            self.close(self.open.len() - 1);
        }
    }

    pub fn attribute(&self, tag: &Tag, name: &str) -> Option<&'a str> {
        tag.attributes.iter().find(|it| it.name == name).map(|it| it.value.map_or("", |value| self.slice(value)))
    }

    /// Passes over the content of an element that holds no markup, and returns it.
    pub fn raw_text(&mut self, tag: &Tag) -> Span {
        let content = if tag.is_empty { Span::from(self.at..self.at) } else { self.until(&format!("</{}", tag.name)) };
        self.end_if_empty(tag);
        content
    }

    pub fn script(&mut self, tag: &Tag) {
        let is_own = self.open.len() == 1;
        let content = self.raw_text(tag);
        let language = self.attribute(tag, "lang").unwrap_or("js");
        let generics = tag.attributes.iter().filter(|it| it.name.starts_with("generic"));
        self.raw.errors.extend(generics.filter_map(|it| it.value));
        if is_own && matches!(language, "js" | "ts" | "jsx" | "tsx" | "javascript" | "typescript") {
            self.has_jsx |= !matches!(language, "ts" | "typescript");
            self.has_setup |= self.attribute(tag, "setup").is_some();
            self.scripts.push(content);
            self.code(content, Piece::Statements);
        } else {
            self.raw.errors.push(content);
        }
    }
}

/// The offset after the bracketed group, string, comment or regex that starts at `at`, or after the one
/// character there. What never ends runs to the end of the text.
pub fn skip(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    let mut closers = Vec::new();
    while let Some(&byte) = bytes.get(at) {
        let (before, after) = (&bytes[..at], &bytes[at + 1..]);
        let through = |end: &[u8]| memchr::memmem::find(after, end).map_or(after.len(), |it| it + end.len());
        match (closers.last().copied(), byte, after.first()) {
            (_, b'\\', _) => at += 1,
            (Some(closer), ..) if closer == byte => drop(closers.pop()),
            (Some(b'"' | b'\'' | b'/'), b'\n', _) => drop(closers.pop()),
            (Some(b'`'), b'$', Some(b'{')) => {
                closers.push(b'}');
                at += 1;
            }
            (Some(b'"' | b'\'' | b'`' | b'/'), ..) => {}
            (_, b'/', Some(b'/')) => at += through(b"\n"),
            (_, b'/', Some(b'*')) => at += through(b"*/"),
            // `{/if}` ends a block.
            (_, b'/', _) if expects_value(before) && !(before.ends_with(b"{") && is_block_end(after)) => {
                closers.push(byte);
            }
            (_, b'"' | b'\'' | b'`', _) => closers.push(byte),
            (_, b'(', _) => closers.push(b')'),
            (_, b'[', _) => closers.push(b']'),
            (_, b'{', _) => closers.push(b'}'),
            _ => {}
        }
        at += 1;
        if closers.is_empty() {
            break;
        }
    }
    text.ceil_char_boundary(at.min(text.len()))
}

/// Whether a slash after this code starts a regex, and does not divide.
fn expects_value(code: &[u8]) -> bool {
    let code = code.trim_ascii_end();
    code.last().is_some_and(|last| b"(,=:[&|?;{!>".contains(last))
        || ["#if", " if", " return"].iter().any(|word| code.ends_with(word.as_bytes()))
}

fn is_block_end(text: &[u8]) -> bool {
    text.iter().find(|byte| !byte.is_ascii_lowercase() && **byte != b' ') == Some(&b'}')
}

/// Where one of `words` stands in `span` after a space, outside all brackets and strings.
pub fn keywords(text: &str, span: Span, words: &[&str]) -> Vec<Span> {
    let text = &text[..span.range().end];
    let keyword = |at: usize| {
        let word = crate::base::text::word_at(text, at as u32)?;
        (text[..at].ends_with(char::is_whitespace) && words.contains(&&text[word.range()])).then_some(word)
    };
    top_level(text, span).filter_map(keyword).collect()
}

/// The offsets in `span` that are outside all brackets and strings.
pub fn top_level(text: &str, span: Span) -> impl Iterator<Item = usize> {
    let end = span.range().end;
    std::iter::successors(Some(span.range().start), move |&at| Some(skip(&text[..end], at)))
        .take_while(move |&at| at < end)
}

/// Adds the component itself, which has no name in its own text, as the file's default export.
pub fn define_component(facts: &mut Facts, length: u32) {
    let (end, body) = (Span { start: length, end: length }, ScopeId::new(facts.scopes.len()));
    let flags = Flags::DEFAULT | Flags::UNBOUND;
    let id = add_def(facts, Span { start: 0, end: 0 }, SymbolKind::Function, flags, Expr::Body(body));
    facts[id].whole.end = length;
    facts[id].body = Some(0);
    facts.scopes.push(Scope {
        span: end,
        kind: ScopeKind::Function,
        parent: Some(ScopeId::FILE),
        owner: Some(id),
        passed_to: None,
        this: ThisRule::Usual,
    });
    facts.exports.entry(DEFAULT_EXPORT.into()).or_default().insert(0, Expr::Body(body));
}

pub fn add_def(facts: &mut Facts, name: Span, kind: SymbolKind, flags: Flags, value: Expr) -> DefId {
    let symbol = DefId::new(facts.defs.len());
    facts.defs.push(Def {
        name,
        whole: name,
        body: None,
        kind,
        symbol,
        scope: ScopeId::FILE,
        parent: None,
        flags,
        visibility: Visibility::Unstated,
        value,
        annotation: None,
        bases: Vec::new(),
        decorators: Vec::new(),
    });
    facts.by_symbol.push(symbol);
    symbol
}

impl<'a> Markup<'a> {
    /// The facts of a component. `scan` cuts its code into pieces, each of which is read as TypeScript. `listed` finds
    /// the strings that declare a prop or an event.
    pub fn extract(
        extractor: Extractor,
        text: &'a Text,
        scan: fn(&mut Markup),
        listed: fn(&Facts, &Text) -> Vec<Span>,
        finish: impl FnOnce(&mut Facts, &Markup),
    ) -> Option<Facts> {
        let (mut facts, mut markup) = Markup::read(extractor, text, scan, &[])?;
        let (mut names, mut known) = (listed(&facts, text), FxHashSet::default());
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| is_word_char(c) || c == '-');
        names.retain(|&name| is_name(text.slice(name)) && known.insert(text.slice(name)));
        // Tokens go by their order, so none can be added to facts that are built.
        if !names.is_empty() {
            (facts, markup) = Markup::read(extractor, text, scan, &names)?;
        }
        for def in facts.defs.iter_mut().filter(|def| names.contains(&def.name)) {
            (def.kind, def.scope, def.parent) = (SymbolKind::Field, ScopeId::FILE, None);
            def.flags |= Flags::MEMBER;
        }
        finish(&mut facts, &markup);
        define_component(&mut facts, markup.text.len() as u32);
        Some(facts)
    }

    fn read(
        extractor: Extractor,
        text: &'a Text,
        scan: fn(&mut Markup),
        listed: &[Span],
    ) -> Option<(Facts, Markup<'a>)> {
        let mut markup = Markup { text: text.as_str(), ..Markup::default() };
        for &name in listed {
            markup.raw.declare(name, name, SymbolKind::Variable);
        }
        for def in &mut markup.raw.defs {
            def.flags = Flags::UNBOUND;
        }
        scan(&mut markup);
        markup.at = markup.text.len();
        markup.close(0);
        let extractor = extractor.of(if markup.has_jsx { TSX } else { TYPESCRIPT });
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
            // The parser may take the glue for code, and a wrong binding would hide true uses.
            if !extractor.add_piece(text, &bytes, Span::from(start..end), piece != Piece::Statements, &mut raw)? {
                raw.errors.push(span);
            }
            bytes[start..end].copy_from_slice(&written[start..end]);
        }
        for def in &mut raw.defs {
            if let Some(&value) = markup.given.get(&def.name.start) {
                def.value = Some(value);
                raw.flags.remove(&def.name);
            }
        }
        raw.errors = Span::outermost(raw.errors);
        Some((extractor.facts(extractor.with_embedded(text, raw, Vec::new())?, text)?, markup))
    }
}
