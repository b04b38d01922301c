//! The expressions of a file. An [`Expr`] is small, and its parts lie in the file's [`Facts`].
//!
//! An attribute needs no entry of its own: it is a token whose [form](super::Form::Member) holds its receiver.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::facts::{Facts, SubscriptId};
use super::{CallId, ScopeId, TokenId};
use crate::base::model::Span;
use crate::base::text::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expr {
    /// A name, or the last member of a chain.
    Token(TokenId),
    Call(CallId),
    Subscript(SubscriptId),
    /// The module with this specifier.
    Module(Span),
    /// A function, class or object written in place.
    Body(ScopeId),
    /// One of several values, as in `a or b`.
    Choice(Operands),
    /// A list, a tuple, a set or a dictionary.
    Container(Operands),
    /// A string with no computed part, and its text as written between the quotes.
    String(Span),
    /// Any other value of a built-in type.
    Literal,
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub span: Span,
    pub callee: Expr,
    /// Empty in a language whose query does not capture them.
    pub arguments: Operands,
}

/// As in `value[index]`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Subscript {
    pub value: Expr,
    pub index: Expr,
}

/// A run of [`Operand`]s in the facts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operands {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// An argument, an element or an alternative.
#[derive(Debug, Serialize, Deserialize)]
pub struct Operand {
    /// With its key, or the mark that spreads it.
    pub span: Span,
    pub slot: Slot,
    pub value: Expr,
}

/// Where an operand goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    Next,
    /// A keyword is a token, and a dictionary's key is any expression.
    Key(Expr),
    /// Its own elements take its place.
    Spread,
}

/// A value that a function hands to its caller.
#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    pub function: ScopeId,
    pub value: Expr,
    pub is_yielded: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Decorator {
    pub span: Span,
    /// Without its `@` or `#[` and its arguments.
    pub name: Span,
    pub value: Expr,
}

impl Expr {
    /// Whether it is written out, and so of a built-in type.
    pub fn is_literal(self) -> bool {
        matches!(self, Expr::Literal | Expr::String(_) | Expr::Container(_))
    }

    pub fn token(self) -> Option<TokenId> {
        if let Expr::Token(token) = self { Some(token) } else { None }
    }

    pub fn string(self) -> Option<Span> {
        if let Expr::String(text) = self { Some(text) } else { None }
    }
}

impl Index<Operands> for Facts {
    type Output = [Operand];

    fn index(&self, operands: Operands) -> &[Operand] {
        &self.operands[operands.start as usize..operands.end as usize]
    }
}

impl Facts {
    /// The name that `expr` is a call of.
    pub fn callee(&self, expr: Expr) -> Option<TokenId> {
        if let Expr::Call(call) = expr { self[call].callee.token() } else { None }
    }

    /// The name that `expr` is, or is a call of.
    pub fn last_name(&self, expr: Expr) -> Option<TokenId> {
        expr.token().or_else(|| self.callee(expr))
    }

    /// What `expr`, if it is a call, passes under the keyword `name`.
    pub fn keyword_argument(&self, expr: Expr, name: &str, text: &Text) -> Option<&Operand> {
        let Expr::Call(call) = expr else { return None };
        let is_it = |argument: &&Operand| matches!(argument.slot, Slot::Key(Expr::Token(key)) if text.slice(self[key].span) == name);
        self[self[call].arguments].iter().find(is_it)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::Language;
    use crate::syntax::{Form, ScopeKind, extract};

    /// Spells what the file's first function returns and yields, from the facts alone.
    fn outputs(language: &str, source: &str) -> String {
        let text = Text::new(source.to_owned());
        let facts = extract(Language::named(language).unwrap(), &text, None).unwrap();
        let (function, _) = facts.scopes().find(|(_, scope)| scope.kind == ScopeKind::Function).unwrap();
        let spelled = facts.outputs.iter().filter(|output| output.function == function).map(|output| {
            format!("{} {}", if output.is_yielded { "yield" } else { "return" }, spell(&facts, &text, output.value))
        });
        spelled.collect::<Vec<_>>().join("; ")
    }

    fn spell(facts: &Facts, text: &Text, expr: Expr) -> String {
        let part = |expr| spell(facts, text, expr);
        let list = |operands: Operands, separator| {
            let one = |operand: &Operand| match operand.slot {
                Slot::Next => part(operand.value),
                Slot::Key(key) => format!("{}={}", part(key), part(operand.value)),
                Slot::Spread => format!("*{}", part(operand.value)),
            };
            facts[operands].iter().map(one).collect::<Vec<_>>().join(separator)
        };
        match expr {
            Expr::Token(id) => match facts[id].form {
                Form::Member(receiver) => format!("{}.{}", part(receiver), text.slice(facts[id].span)),
                _ => text.slice(facts[id].span).to_owned(),
            },
            Expr::Call(id) => format!("{}({})", part(facts[id].callee), list(facts[id].arguments, ", ")),
            Expr::Subscript(id) => format!("{}[{}]", part(facts[id].value), part(facts[id].index)),
            Expr::Choice(operands) => format!("({})", list(operands, " | ")),
            Expr::Container(operands) => format!("[{}]", list(operands, ", ")),
            Expr::String(span) => format!("'{}'", text.slice(span)),
            Expr::Body(_) => "body".to_owned(),
            Expr::Module(_) => "module".to_owned(),
            Expr::Literal => "literal".to_owned(),
            Expr::Unknown => "?".to_owned(),
        }
    }

    #[test]
    fn python_has_every_sort_of_expression() {
        let source = "def f():\n  yield a.b(c,  # why\n    *d, k=[1, 'x', f'{y}z'], **e)[0]\n  def g(): return hidden\n  return {'k': p or q, **r}, (s if t else lambda: u)\n";
        assert_eq!(
            outputs("python", source),
            "yield a.b(c, *d, k=[literal, 'x', literal], *e)[literal]; return [['k'=(p | q), *r], (s | body)]"
        );
    }

    #[test]
    fn typescript_has_every_sort_of_expression() {
        let source = r"function* f() { yield new A<T>(b!, ...c, 'it\'s')[i]; return [x ? y : z ?? `w`, `${v}`, await g()(() => hidden)]; }";
        assert_eq!(
            outputs("typescript", source),
            r"yield A(b, *c, 'it\'s')[i]; return [(y | (z | 'w')), literal, g()(body)]"
        );
        assert_eq!(outputs("javascript", "const f = (a) => (b) => c;"), "return body");
    }

    #[test]
    fn compiled_languages_have_their_arguments() {
        assert_eq!(outputs("rust", "fn f() { return a.b(c, /* why */ &d); }"), "return a.b(c, d)");
        assert_eq!(outputs("go", "package p\nfunc f() { return a.b(c, d...) }"), "return a.b(c, *d)");
        assert_eq!(outputs("java", "class A { int f() { return a.b(c, new D(e)); } }"), "return a.b(c, D(e))");
    }
}
