//! The expressions of a file. An [`Expr`] is small, and its parts lie in the file's [`Facts`].
//!
//! An attribute needs no entry of its own: it is a token whose [form](super::Form::Member) holds its receiver.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::facts::{ContainerId, DefId, Facts, ParameterId, ProjectionId};
use super::{CallId, ScopeId, TokenId};
use crate::base::model::Span;
use crate::base::text::Text;

/// How many calls may start between that of a method and its name, as those in its receiver do.
const MAX_CHAIN: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// A name, or the last member of a chain.
    Token(TokenId),
    Call(CallId),
    Projection(ProjectionId),
    /// What a function is given for a parameter.
    Parameter(ParameterId),
    /// The module with this specifier.
    Module(Span),
    /// A function, class or object written in place.
    Body(ScopeId),
    /// One of several values, as in `a or b`.
    Choice(Operands),
    /// What an operator makes of its operands, as in `a + b`.
    Operation(Operands),
    Container(ContainerId),
    /// A string with no computed part, and its text as written between the quotes.
    String(Span),
    /// A string that is put together from these parts.
    Template(Operands),
    /// Any other value of a built-in type.
    Literal,
    /// `None`, `null` or `undefined`.
    Null,
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub span: Span,
    pub callee: Expr,
    /// Empty in a language whose query does not capture them.
    pub arguments: Operands,
}

/// A part that is taken from a value.
#[derive(Debug, Serialize, Deserialize)]
pub struct Projection {
    pub value: Expr,
    pub selector: Selector,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Selector {
    /// As in `value[index]`.
    Index(Expr),
    /// By a number, or by its place in a pattern.
    Position(u32),
    /// Each that a loop goes through.
    Element,
    /// A slice, or what a pattern leaves over.
    Rest,
    /// What `with` makes of it.
    Context,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Container {
    pub span: Span,
    pub kind: ContainerKind,
    pub items: Operands,
}

/// A query captures one as `@container.sequence`, and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ContainerKind {
    /// Its items are known by their positions.
    Sequence,
    /// Its items are not told apart.
    Bag,
    /// It has keys, and a loop goes through those.
    Mapping,
    /// It has keys, and a loop goes through pairs.
    Table,
    /// An object, whose keys are its members. As an expression it is a [`Expr::Body`].
    Record,
}

/// One that declares nothing. What a definition is given is its [value](super::Def::value).
#[derive(Debug, Serialize, Deserialize)]
pub struct Assignment {
    /// A token or a projection.
    pub target: Expr,
    pub value: Expr,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name or its pattern.
    pub span: Span,
    pub function: ScopeId,
    pub kind: ParameterKind,
    pub annotation: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    Single,
    /// It takes the arguments that are left over.
    Rest,
    /// It takes the keywords that are left over.
    Keywords,
}

/// A run of [`Operand`]s in the facts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        matches!(self, Expr::Literal | Expr::Null | Expr::String(_) | Expr::Template(_) | Expr::Container(_))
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

    /// What a definition is given, or is itself if it has a body.
    pub fn value_of(&self, def: DefId) -> Expr {
        let own_body =
            || self.around(self.scope_at(self[def].name.start)).take(3).find(|&scope| self[scope].owner == Some(def));
        if self[def].value == Expr::Unknown { own_body().map_or(Expr::Unknown, Expr::Body) } else { self[def].value }
    }

    /// The items of the object that is this body.
    pub fn record_of(&self, body: ScopeId) -> Option<&Container> {
        let span = self[body].span;
        self.containers[self.containers.partition_point(|container| container.span.start < span.start)..]
            .iter()
            .take_while(|container| container.span.start == span.start)
            .find(|container| container.span == span)
    }

    pub fn calls_in(&self, span: Span) -> impl Iterator<Item = CallId> + use<> {
        let from = self.calls.partition_point(|call| call.span.start < span.start);
        (from..self.calls.partition_point(|call| call.span.start < span.end)).map(CallId::new)
    }

    /// The call that a name is the callee of.
    pub fn call_of(&self, callee: TokenId) -> Option<&Call> {
        let started = self.calls.partition_point(|call| call.span.start <= self[callee].span.start);
        self.calls[..started].iter().rev().take(MAX_CHAIN).find(|call| call.callee == Expr::Token(callee))
    }

    pub fn parameters_of(&self, function: ScopeId) -> impl Iterator<Item = ParameterId> + use<> {
        let from = self.parameters.partition_point(|parameter| parameter.function < function);
        (from..self.parameters.partition_point(|parameter| parameter.function <= function)).map(ParameterId::new)
    }

    /// What a function returns and yields.
    pub fn outputs_of(&self, function: ScopeId) -> &[Output] {
        let from = self.outputs.partition_point(|output| output.function < function);
        &self.outputs[from..self.outputs.partition_point(|output| output.function <= function)]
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
        let spelled = facts.outputs_of(function).iter().map(|output| {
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
            Expr::Projection(id) => match facts[id].selector {
                Selector::Index(index) => format!("{}[{}]", part(facts[id].value), part(index)),
                selector => format!("{}[{selector:?}]", part(facts[id].value)),
            },
            Expr::Parameter(_) => "parameter".to_owned(),
            Expr::Null => "null".to_owned(),
            Expr::Operation(operands) => format!("({})", list(operands, " + ")),
            Expr::Template(operands) => format!("`{}`", list(operands, " ")),
            Expr::Choice(operands) => format!("({})", list(operands, " | ")),
            Expr::Container(id) => format!("[{}]", list(facts[id].items, ", ")),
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
            "yield a.b(c, *d, k=[literal, 'x', `null y 'z' null`], *e)[Position(0)]; return [['k'=(p | q), *r], (s | body)]"
        );
    }

    #[test]
    fn typescript_has_every_sort_of_expression() {
        let source = r"function* f() { yield new A<T>(b!, ...c, 'it\'s')[i]; return [x ? y : z ?? `w`, `${v}`, await g()(() => hidden)]; }";
        assert_eq!(
            outputs("typescript", source),
            r"yield A(b, *c, 'it\'s')[i]; return [(y | (z | 'w')), `v`, g()(body)]"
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
