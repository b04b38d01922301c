//! The facts of a file whose source is not at hand, from a sketch of its names.

use super::Traits;
use super::bind::{Pending, bind};
use super::facts::{Def, DefId, Expr, Facts, Flags, Form, Scope, ScopeId, ScopeKind, Token, TokenId};
use crate::base::model::{Language, SymbolKind};
use crate::base::store::{Binding, Sketch, Stroke, Value};
use crate::base::text::Text;

/// The sketch must [fit](Sketch::fits) the text.
pub fn from_sketch(language: Language, text: &Text, sketch: &Sketch) -> Facts {
    let (strokes, mut facts) = (&sketch.strokes, Facts::none());
    let defined: Vec<_> = strokes.iter().enumerate().filter_map(|(at, it)| Some((at, it.defines.as_ref()?))).collect();
    let def_at = |at: usize| defined.binary_search_by_key(&at, |(at, _)| *at).ok().map(DefId::new);
    let expr = |value: &Value| match *value {
        Value::Stroke(at) => Expr::Token(TokenId::new(at)),
        Value::Module(specifier) => Expr::Module(specifier),
        Value::Unknown => Expr::Unknown,
    };
    for (at, sketched) in &defined {
        // An owner comes first, which also keeps owners from going round in a circle.
        let (id, owner) = (DefId::new(facts.defs.len()), sketched.owner.filter(|it| it < at).and_then(def_at));
        // Nothing in the file can be resolved by its scope, so a name is bound only at the top.
        let is_top = sketched.owner.is_none()
            && !sketched.is_member
            && !sketched.is_extension
            && sketched.kind != SymbolKind::Parameter;
        let is_in_order = facts.scopes.last().is_some_and(|it| it.span.start <= sketched.whole.start);
        if (sketched.kind.is_callable() || sketched.kind.is_type()) && is_in_order && !sketched.is_extension {
            let parent = Some(facts.scope_at(sketched.whole.start));
            facts.scopes.push(Scope {
                span: sketched.whole,
                kind: ScopeKind::Function,
                parent,
                owner: Some(id),
                passed_to: None,
            });
        }
        let mut flags = Flags::empty();
        flags.set(Flags::UNBOUND, !is_top);
        flags.set(Flags::MEMBER, sketched.is_member);
        flags.set(Flags::ALIAS, sketched.alias_of.is_some());
        flags.set(Flags::EXTENSION, sketched.is_extension);
        let extended = sketched.is_extension.then_some(Value::Stroke(*at));
        facts.defs.push(Def {
            name: strokes[*at].span,
            whole: sketched.whole,
            body: None,
            kind: sketched.kind,
            symbol: id,
            scope: ScopeId::FILE,
            parent: owner,
            flags,
            value: sketched.alias_of.as_ref().or(extended.as_ref()).map_or(Expr::Unknown, expr),
            annotation: None,
            bases: sketched.bases.iter().map(|&base| Expr::Token(TokenId::new(base))).collect(),
            decorators: Vec::new(),
        });
        // An index does not say what is exported.
        if is_top && !sketch.has_tables && !super::rules(language).has(Traits::EXPORTS_EVERYTHING) {
            facts.exports.entry(text.slice(strokes[*at].span).into()).or_default().push(Expr::Token(TokenId::new(*at)));
        }
    }
    for (at, Stroke { span, role, binding, .. }) in strokes.iter().enumerate() {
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
            echo: false,
            pun: false,
        });
    }
    facts.imports.clone_from(&sketch.imports);
    facts.stars.extend(sketch.stars.iter().map(|it| (ScopeId::FILE, expr(it))));
    for (name, value) in &sketch.exports {
        facts.exports.entry(name.into()).or_default().push(expr(value));
    }
    let pending = Pending { redirects: &[], out_of_line: Vec::new(), assignments: Vec::new() };
    bind(&mut facts, text, super::rules(language), pending);
    facts
}
