//! An expression with its file, and the ways to take it apart that need no other file.

use std::sync::Arc;

use super::frames::CallFrame;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};
use crate::syntax::{CallId, ContainerId, Expr, Form, Operand, Selector, Slot, TextKind, TokenId};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Code {
    pub source: Arc<Source>,
    pub expr: Expr,
    /// The call of its function that it was reached through.
    pub(super) frame: Option<Arc<CallFrame>>,
}

/// A string that is a key, as in `a["k"]`, `a.get("k")` and `{"k": 1}`.
pub(super) struct StringKey {
    pub span: Span,
    pub mapping: Code,
    /// What it is set to, if it is set here.
    pub value: Option<Code>,
}

/// The methods of a mapping that take a key first.
const BY_KEY: &str = "get pop setdefault";

impl Code {
    pub fn new(source: &Arc<Source>, expr: Expr) -> Code {
        Code { source: Arc::clone(source), expr, frame: None }
    }

    pub(super) fn token(source: &Arc<Source>, token: TokenId) -> Code {
        Code::new(source, Expr::Token(token))
    }

    pub fn value_of(symbol: &Decl) -> Code {
        Code::new(&symbol.source, symbol.source.facts.value_of(symbol.id))
    }

    pub(super) fn calls(source: &Arc<Source>) -> impl Iterator<Item = Code> {
        (0..source.facts.calls.len()).map(|index| Code::new(source, Expr::Call(CallId::new(index))))
    }

    pub(super) fn containers(source: &Arc<Source>) -> impl Iterator<Item = Code> {
        (0..source.facts.containers.len()).map(|index| Code::new(source, Expr::Container(ContainerId::new(index))))
    }

    /// The calls whose callee ends in one of `names`, which are apart by spaces.
    pub(super) fn calls_of<'a>(source: &'a Arc<Source>, names: &'a str) -> impl Iterator<Item = Code> + 'a {
        Code::calls(source).filter(move |call| call.is(names))
    }

    /// The places in a file where `name` is a key.
    pub(super) fn keys(source: &Arc<Source>, name: &str) -> Vec<StringKey> {
        let (facts, code) = (&source.facts, |expr| Code::new(source, expr));
        let mut keys = Vec::new();
        for (mapping, key) in Code::accesses(source).filter(|(_, key)| key.string() == Some(name)) {
            let sets_it =
                |target| matches!(target, Expr::Projection(id) if facts[id].selector == Selector::Index(key.expr));
            let value = facts.assignments.iter().find(|store| sets_it(store.target)).map(|store| code(store.value));
            keys.extend(key.span().map(|span| StringKey { span, mapping, value }));
        }
        for mapping in Code::containers(source) {
            let entries = mapping.entries().filter(|(key, _)| source.text.slice(*key) == name);
            keys.extend(entries.map(|(span, value)| StringKey { span, mapping: mapping.clone(), value: Some(value) }));
        }
        keys
    }

    /// The mappings in a file that are read or set by a key which is no string.
    pub(super) fn computed_keys(source: &Arc<Source>) -> Vec<Code> {
        Code::accesses(source).filter(|(_, key)| key.string().is_none()).map(|(mapping, _)| mapping).collect()
    }

    /// Each mapping that is read or set, with the key.
    pub(super) fn accesses(source: &Arc<Source>) -> impl Iterator<Item = (Code, Code)> {
        let indexed = source.facts.projections.iter().filter_map(move |part| {
            let Selector::Index(key) = part.selector else { return None };
            Some((Code::new(source, part.value), Code::new(source, key)))
        });
        indexed.chain(Code::calls_of(source, BY_KEY).filter_map(|call| call.receiver().zip(call.item(0))))
    }

    pub(super) fn decorators(symbol: &Decl) -> impl Iterator<Item = Code> {
        symbol.def().decorators.iter().map(|decorator| Code::new(&symbol.source, decorator.value))
    }

    pub(super) fn part(&self, expr: Expr) -> Code {
        Code { expr, ..self.clone() }
    }

    /// The last name of a chain, or of the chain that it calls. Empty if there is none.
    pub(super) fn name(&self) -> &str {
        self.source.facts.last_name(self.expr).map_or("", |token| self.source.word(token))
    }

    pub(super) fn is(&self, names: &str) -> bool {
        is_among(names, self.name())
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self.expr, Expr::Call(_))
    }

    /// What it calls, or else itself.
    pub(super) fn callee(&self) -> Code {
        if let Expr::Call(call) = self.expr { self.part(self.source.facts[call].callee) } else { self.clone() }
    }

    /// What its last name is looked up on.
    pub(super) fn receiver(&self) -> Option<Code> {
        let token = self.source.facts.last_name(self.expr)?;
        if let Form::Member(receiver) = self.source.facts[token].form { Some(self.part(receiver)) } else { None }
    }

    /// What it is an item or an element of.
    pub(super) fn whole(&self) -> Option<Code> {
        if let Expr::Projection(id) = self.expr { Some(self.part(self.source.facts[id].value)) } else { None }
    }

    /// The arguments of a call, or the items of a container or an object.
    pub(super) fn operands(&self) -> &[Operand] {
        let facts = &self.source.facts;
        match self.expr {
            Expr::Call(call) => &facts[facts[call].arguments],
            Expr::Container(container) => &facts[facts[container].items],
            Expr::Body(body) => facts.record_of(body).map_or(&[], |record| &facts[record.items]),
            Expr::Choice(operands) | Expr::Operation(operands) | Expr::Template(operands) => &facts[operands],
            _ => &[],
        }
    }

    /// The operands that have no key.
    pub(super) fn items(&self) -> impl Iterator<Item = Code> {
        let items = self.operands().iter().filter(|operand| !matches!(operand.slot, Slot::Key(_)));
        items.map(|operand| self.part(operand.value))
    }

    pub(super) fn spreads(&self) -> impl Iterator<Item = Code> {
        self.operands().iter().filter(|operand| operand.slot == Slot::Spread).map(|operand| self.part(operand.value))
    }

    pub(super) fn item(&self, position: usize) -> Option<Code> {
        self.items().nth(position)
    }

    /// The keywords of a call, or the keys of a dictionary or an object, each with its value.
    pub(super) fn entries(&self) -> impl Iterator<Item = (Span, Code)> {
        let (facts, is_object) = (&self.source.facts, matches!(self.expr, Expr::Body(_)));
        self.operands().iter().filter_map(move |operand| {
            let key = match (operand.slot, operand.value) {
                (Slot::Key(Expr::Token(key)), _) => facts[key].span,
                (Slot::Key(Expr::String(key)), _) => key,
                (Slot::Next, Expr::Token(shorthand)) if is_object => facts[shorthand].span,
                (Slot::Next, Expr::Body(method)) if is_object => facts[facts[method].owner?].name,
                _ => return None,
            };
            Some((key, self.part(operand.value)))
        })
    }

    pub(super) fn entry(&self, name: &str) -> Option<Code> {
        self.entries().find(|(key, _)| self.source.text.slice(*key) == name).map(|(_, value)| value)
    }

    /// What a keyword or a key is set to, if that is written as true or false.
    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        let (key, _) =
            self.entries().find(|(key, value)| self.source.text.slice(*key) == name && value.expr == Expr::Literal)?;
        // The arena does not tell one literal from another.
        let written = self.source.text.slice(self.operands().iter().find(|operand| operand.span.covers(key))?.span);
        written.rsplit([' ', '=', ':']).next()?.to_lowercase().parse().ok()
    }

    /// The calls that are written within a span.
    pub(super) fn calls_in(source: &Arc<Source>, span: Span) -> impl Iterator<Item = Code> {
        source.facts.calls_in(span).map(|call| Code::new(source, Expr::Call(call)))
    }

    /// The argument that is passed at this position or under this keyword.
    pub(super) fn argument(&self, position: usize, keyword: &str) -> Option<Code> {
        self.item(position).or_else(|| self.entry(keyword))
    }

    pub(super) fn string(&self) -> Option<&str> {
        self.expr.string().map(|span| self.source.text.slice(span))
    }

    /// The strings that it is, or that it holds at any depth of containers.
    pub(super) fn strings_within(&self) -> Vec<Span> {
        let (mut open, mut strings) = (vec![self.clone()], Vec::new());
        while let Some(code) = open.pop() {
            match code.expr {
                Expr::String(text) => strings.push(text),
                Expr::Container(_) | Expr::Choice(_) | Expr::Operation(_) => {
                    open.extend(code.operands().iter().rev().map(|operand| code.part(operand.value)));
                }
                _ => {}
            }
        }
        strings
    }

    /// Where it is written, as far as that is known.
    pub(super) fn span(&self) -> Option<Span> {
        let facts = &self.source.facts;
        match self.expr {
            Expr::Token(token) => Some(facts[token].span),
            Expr::Call(call) => Some(facts[call].span),
            Expr::Container(container) => Some(facts[container].span),
            Expr::Body(body) => Some(facts[body].span),
            Expr::String(span) | Expr::Module(span) => Some(span),
            _ => Some(Span { start: self.operands().first()?.span.start, end: self.operands().last()?.span.end }),
        }
    }

    /// The module that a chain's first name is imported from, and then its names, as in `django.urls.path`.
    pub(super) fn origin(&self) -> Option<String> {
        let (source, facts) = (&self.source, &self.source.facts);
        let (mut expr, mut names) = (self.expr, Vec::new());
        let module = loop {
            expr = match expr {
                Expr::Module(specifier) => break specifier,
                Expr::Call(call) => facts[call].callee,
                Expr::Token(token) => match facts[token].form {
                    Form::Import { module, default } => {
                        names.extend((!default).then(|| source.word(token)));
                        break module;
                    }
                    Form::Member(receiver) => {
                        names.push(source.word(token));
                        receiver
                    }
                    _ => {
                        let defs = facts.lookup(&facts[token], source.word(token));
                        // An import can bind the last name of its path without saying so.
                        let binds_it = |&&specifier: &&Span| {
                            source.text.slice(specifier).rsplit('/').next() == Some(source.word(token))
                        };
                        if let Some(&module) = facts.imports.iter().find(binds_it).filter(|_| defs.is_empty()) {
                            break module;
                        }
                        let mut defs = defs.iter().map(|&def| &facts[def]);
                        let import =
                            defs.find(|def| def.kind == SymbolKind::Import || matches!(def.value, Expr::Module(_)));
                        Some(import?.value).filter(|&value| value != expr)?
                    }
                },
                _ => return None,
            };
        };
        names.push(source.text.slice(module));
        names.reverse();
        Some(names.join("."))
    }

    /// Whether its first name is imported from one of `packages`.
    pub(super) fn is_from(&self, packages: &str) -> bool {
        self.origin().is_some_and(|origin| is_among(packages, package_of(&origin)))
    }
}

pub(super) fn package_of(origin: &str) -> &str {
    origin.split(['.', '/']).next().unwrap_or(origin)
}

/// Whether a file imports anything of one of `packages`.
pub(super) fn imports(source: &Source, packages: &str) -> bool {
    source.facts.imports.iter().any(|&specifier| is_among(packages, package_of(source.text.slice(specifier))))
}

/// The strings of a file that are just `text`.
pub(super) fn strings_spelling<'a>(source: &'a Source, text: &'a str) -> impl Iterator<Item = Span> {
    let strings = source.facts.comments_and_strings.iter().filter(|(_, kind)| *kind == TextKind::String);
    strings.map(|&(span, _)| span).filter(move |&span| source.text.slice(span) == text)
}

pub(super) fn class_at(source: &Arc<Source>, offset: u32) -> Option<Decl> {
    source.facts.class_around(source.facts.scope_at(offset)).map(|class| source.symbol(class))
}

pub(super) fn function_at(source: &Arc<Source>, offset: u32) -> Option<Decl> {
    let innermost = source.facts.enclosing(offset).map(|def| source.symbol(def));
    std::iter::successors(innermost, Decl::parent).find(|around| around.kind().is_callable())
}

/// The pieces of the text at `span` that lie between the separators.
pub(super) fn pieces<'a>(source: &'a Source, span: Span, separator: &'a str) -> impl Iterator<Item = (Span, &'a str)> {
    source.text.slice(span).split(separator).scan(span.start, move |start, piece| {
        let trimmed = piece.trim_start_matches([' ', '-', '^', '=', '@']);
        let from = *start + (piece.len() - trimmed.len()) as u32;
        *start += (piece.len() + separator.len()) as u32;
        Some((Span { start: from, end: from + trimmed.trim_end().len() as u32 }, trimmed.trim_end()))
    })
}

/// The last `length` bytes of a span.
pub(super) fn tail(span: Span, length: usize) -> Span {
    Span { start: span.end - length as u32, ..span }
}

pub(super) fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

pub(super) fn uncapitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_lowercase).chain(word.chars().skip(1)).collect()
}

/// `pickItem` as `pick-item`, or with another separator.
pub(super) fn separated(name: &str, separator: char) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        words.extend((letter.is_uppercase() && !words.is_empty()).then_some(separator));
        words.extend(letter.to_lowercase());
    }
    words
}
