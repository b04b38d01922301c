//! Keeps of a file only what the resolver needs: its names, imports and exports, each in its place.

use rustc_hash::FxHashMap;

use super::expressions::Expr;
use super::facts::{DefId, Flags, Form, ScopeId, Token, TokenId};
use super::marks::TokenMarks;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::store::{Binding, Stub, StubDef, StubToken, StubValue};
use crate::base::text::{Text, Words};
use crate::lang::Language;

/// A stub has no field for visibility, so its text keeps these.
const VISIBILITY: [&str; 3] = ["pub", "public", "use"];

/// The text with all else blanked, so that an index still fits it, and what its names are.
pub fn outline(language: Language, text: &Text) -> Option<(String, Stub)> {
    let facts = super::extract(language, text, None)?;
    // A local cannot be another repo's symbol, and what is not kept cannot be mistaken for one.
    let is_local = |def| facts.is_local(def) && !facts[def].is(Flags::ALIAS) && !facts[def].is(Flags::EXTENSION);
    let is_kept = |(_, token): &(TokenId, &Token)| {
        let bound = || facts.lookup(token, text.slice(token.span));
        let names_local =
            token.form == Form::Name && !token.is_shorthand && bound().first().is_some_and(|&it| is_local(it));
        !token.def.is_some_and(is_local)
            && !names_local
            && !matches!(token.form, Form::This | Form::Super)
            && !language.syntax.is_data(text, token)
    };
    let kept: Vec<_> = facts.tokens().filter(is_kept).collect();
    let indexes: FxHashMap<_, _> = kept.iter().map(|(id, _)| *id).zip(0..).collect();
    let index_of = |def: DefId| indexes.get(&facts.token_at(facts[def].name.start)?).copied();
    let value = |expr: Expr| match expr {
        Expr::Token(id) => indexes.get(&id).map_or(StubValue::Unknown, |&it| StubValue::Token(it)),
        Expr::Body(scope) => facts[scope].owner.and_then(index_of).map_or(StubValue::Unknown, StubValue::Token),
        Expr::Module(specifier) => StubValue::Module(specifier),
        _ => StubValue::Unknown,
    };
    let extensions: FxHashMap<_, _> =
        facts.defs().filter(|(_, it)| it.is(Flags::EXTENSION)).map(|(id, it)| (it.name, id)).collect();
    // Nothing can name a key of a nameless object, but it may set a field that another repo declares.
    let is_loose_key = |token: &Token| {
        let is_nameless = |it: DefId| facts[it].is_anonymous() && !facts[it].is(Flags::DEFAULT);
        token.def.is_some_and(|it| facts[it].kind == SymbolKind::Field && facts[it].parent.is_some_and(is_nameless))
    };
    let defined = |token: &Token| token.def.filter(|_| !is_loose_key(token)).or(extensions.get(&token.span).copied());
    let stub_token = |(_, token): &(TokenId, &Token)| StubToken {
        span: token.span,
        column: text.position(token.span.start).column,
        role: if is_loose_key(token) { Role::Write } else { token.role },
        binding: match token.form {
            _ if is_loose_key(token) => Binding::Member(StubValue::Unknown),
            Form::Name => Binding::Name,
            Form::Member(receiver) => Binding::Member(value(receiver)),
            Form::Import { module, default } => Binding::Import { module, default },
            Form::Alias(original) => Binding::Alias(value(original)),
            Form::Inert => Binding::Inert,
            Form::Keyword(_) | Form::This | Form::Super => Binding::Member(StubValue::Unknown),
        },
        defines: defined(token).map(|id| {
            let def = &facts[id];
            let owner = def.parent.and_then(index_of);
            let bases =
                def.bases.iter().filter_map(|it| if let StubValue::Token(it) = value(*it) { Some(it) } else { None });
            StubDef {
                kind: def.kind,
                whole: def.whole,
                owner: owner.filter(|_| def.kind != SymbolKind::Import),
                bases: bases.collect(),
                alias_of: def.is(Flags::ALIAS).then(|| value(def.value)),
                is_member: def.is(Flags::MEMBER),
                is_extension: def.is(Flags::EXTENSION),
            }
        }),
    };
    let mut exports: Vec<_> =
        facts.exports.iter().flat_map(|(name, all)| all.iter().map(|it| (name.to_string(), value(*it)))).collect();
    exports.sort_by(|a, b| a.0.cmp(&b.0));
    let stub = Stub {
        tokens: kept.iter().map(stub_token).collect(),
        imports: facts.imports.clone(),
        exports,
        stars: facts.stars.iter().filter(|(scope, _)| *scope == ScopeId::FILE).map(|(_, it)| value(*it)).collect(),
        has_tables: true,
    };
    let visibility = Words::new(VISIBILITY);
    let visibility =
        visibility.find(text.as_str().as_bytes()).filter(|it| facts.comment_or_string_at(it.start).is_none());
    let names = kept.iter().map(|(_, it)| with_mark(it));
    Some((blanked(text, names.chain(facts.imports.iter().copied()).chain(visibility)), stub))
}

/// What follows a name tells a macro and a qualifier from a plain use.
fn with_mark(name: &Token) -> Span {
    Span {
        end: name.span.end + u32::from(name.marks.intersects(TokenMarks::IS_MACRO | TokenMarks::HAS_MEMBER)),
        ..name.span
    }
}

/// Each blanked character keeps its width in every encoding.
fn blanked(text: &Text, kept: impl Iterator<Item = Span>) -> String {
    let mut is_kept = vec![false; text.as_str().len()];
    for span in kept {
        is_kept[span.range()].fill(true);
    }
    let blank = |(at, c): (usize, char)| {
        if is_kept[at] || c == '\n' { c } else { [' ', '\u{a0}', '\u{2003}', '\u{1d159}'][c.len_utf8() - 1] }
    };
    text.as_str().char_indices().map(blank).collect()
}
