//! The facts of a file whose source is not at hand, from a stub of its names.

use super::bind::{Pending, bind};
use super::expressions::Expr;
use super::facts::{
    Def, DefId, Facts, Flags, Form, ImportStatement, Scope, ScopeId, ScopeKind, ThisRule, Token, TokenId, Visibility,
};
use super::marks::TokenMarks;
use crate::base::model::{Span, SymbolKind};
use crate::base::store::{Binding, Stub, StubToken, StubValue};
use crate::base::text::Text;
use crate::lang::{Language, Traits};

/// The stub must [fit](Stub::fits) the text.
pub fn from_stub(language: Language, text: &Text, stub: &Stub) -> Facts {
    let (tokens, mut facts) = (&stub.tokens, Facts::none());
    let defined: Vec<_> = tokens.iter().enumerate().filter_map(|(at, it)| Some((at, it.defines.as_ref()?))).collect();
    let def_at = |at: usize| defined.binary_search_by_key(&at, |(at, _)| *at).ok().map(DefId::new);
    let expr = |value: &StubValue| match *value {
        StubValue::Token(at) => Expr::Token(TokenId::new(at)),
        StubValue::Module(specifier) => Expr::Module(specifier),
        StubValue::Unknown => Expr::Unknown,
    };
    for (at, declared) in &defined {
        // An owner comes first, which also keeps owners from going round in a circle.
        let (id, owner) = (DefId::new(facts.defs.len()), declared.owner.filter(|it| it < at).and_then(def_at));
        // Nothing in the file can be resolved by its scope, so a name is bound only at the top.
        let is_top = declared.owner.is_none()
            && !declared.is_member
            && !declared.is_extension
            && declared.kind != SymbolKind::Parameter;
        let is_in_order = facts.scopes.last().is_some_and(|it| it.span.start <= declared.whole.start);
        if (declared.kind.is_callable() || declared.kind.is_type()) && is_in_order && !declared.is_extension {
            let parent = Some(facts.scope_at(declared.whole.start));
            facts.scopes.push(Scope {
                span: declared.whole,
                kind: ScopeKind::Function,
                parent,
                owner: Some(id),
                passed_to: None,
                this: ThisRule::Usual,
            });
        }
        let mut flags = Flags::empty();
        flags.set(Flags::UNBOUND, !is_top);
        flags.set(Flags::MEMBER, declared.is_member);
        flags.set(Flags::ALIAS, declared.alias_of.is_some());
        flags.set(Flags::EXTENSION, declared.is_extension);
        let extended = declared.is_extension.then_some(StubValue::Token(*at));
        facts.defs.push(Def {
            name: tokens[*at].span,
            whole: declared.whole,
            body: None,
            kind: declared.kind,
            symbol: id,
            scope: ScopeId::FILE,
            parent: owner,
            flags,
            visibility: visibility(text, tokens[*at].span),
            value: declared.alias_of.as_ref().or(extended.as_ref()).map_or(Expr::Unknown, expr),
            annotation: None,
            bases: declared.bases.iter().map(|&base| Expr::Token(TokenId::new(base))).collect(),
            decorators: Vec::new(),
        });
        // An index does not say what is exported.
        if is_top && !stub.has_tables && !language.has(Traits::EXPORTS_EVERYTHING) {
            facts.exports.entry(text.slice(tokens[*at].span).into()).or_default().push(Expr::Token(TokenId::new(*at)));
        }
    }
    for (at, StubToken { span, role, binding, .. }) in tokens.iter().enumerate() {
        let form = match binding {
            Binding::Name => Form::Name,
            Binding::Member(receiver) => Form::Member(expr(receiver)),
            Binding::Import { module, default } => Form::Import { module: *module, default: *default },
            Binding::Alias(original) => Form::Alias(expr(original)),
            Binding::Inert => Form::Inert,
        };
        facts.tokens.push(Token {
            span: *span,
            form,
            role: *role,
            scope: ScopeId::FILE,
            def: def_at(at).filter(|&it| !facts[it].is(Flags::EXTENSION)),
            is_non_executing: false,
            is_shorthand: false,
            marks: TokenMarks::around(text, *span),
        });
    }
    facts.imports.clone_from(&stub.imports);
    facts.stars.extend(stub.stars.iter().map(|it| (ScopeId::FILE, expr(it))));
    for (_, star) in &facts.stars {
        let Expr::Token(path) = *star else { continue };
        let whole = facts.tokens[path.index()].span;
        facts.import_statements.push(ImportStatement {
            whole,
            path: None,
            names: Vec::new(),
            visibility: visibility(text, whole),
        });
    }
    for (name, value) in &stub.exports {
        facts.exports.entry(name.into()).or_default().push(expr(value));
    }
    let pending = Pending { redirects: &[], out_of_line: Vec::new(), assignments: Vec::new() };
    bind(&mut facts, text, language, pending);
    facts
}

/// The text of a stub keeps the word that makes a name public, and the word that starts a `use`, which may run over
/// several lines.
fn visibility(text: &Text, name: Span) -> Visibility {
    const LONGEST_STATEMENT: usize = 4096;
    let text = text.as_str();
    let before =
        &text[text.ceil_char_boundary(name.range().start.saturating_sub(LONGEST_STATEMENT))..name.range().start];
    let has = |line: &str, words: &[&str]| line.split_whitespace().take(4).any(|word| words.contains(&word));
    let line = before.rsplit('\n').next().unwrap_or(before);
    let is_continued = |line: &str| line.starts_with(char::is_whitespace) && !has(line, &["use"]);
    let head = before.rsplit('\n').find(|line| !is_continued(line)).filter(|head| has(head, &["use"]));
    let is_public = [line].into_iter().chain(head).any(|line| has(line, &["pub", "public"]));
    if is_public { Visibility::Public } else { Visibility::Unstated }
}
