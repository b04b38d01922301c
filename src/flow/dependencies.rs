//! What code that we cannot read may do with the values that it is given.

use super::Flow;
use super::calls::CallArguments;
use super::graph::{Key, NodeId};
use super::values::{Opening, Value};
use crate::base::model::SymbolKind;
use crate::base::text::is_word_char;
use crate::resolve::Source;
use crate::syntax::{Expr, Form, TokenId};

impl Flow<'_> {
    pub(super) fn call_unknown(&mut self, arguments: &CallArguments, result: NodeId, opening: Opening) {
        self.leak_all(arguments, opening);
        self.open(result, opening);
        self.patch(arguments);
    }

    pub(super) fn leak_all(&mut self, arguments: &CallArguments, opening: Opening) {
        for argument in arguments.all() {
            self.leak(argument, opening);
        }
    }

    /// A call that names a member and goes on with more arguments may set it, as `patch.object(a, "b", c)` and
    /// `patch("a.b", c)` do.
    fn patch(&mut self, arguments: &CallArguments) {
        let text = |position| {
            let (source, written) = arguments.written(position)?;
            Some((source, source.text.slice(written.string()?)))
        };
        let is_name = |name: &str| !name.is_empty() && name.chars().all(is_word_char);
        let all = arguments.all();
        let (owner, name, given) = match (text(0), text(1), &all[..]) {
            (None, Some((_, name)), [owner, _, given @ ..]) if is_name(name) && !given.is_empty() => {
                (*owner, name, given)
            }
            (Some((source, path)), _, [_, given @ ..]) if !given.is_empty() && path.split('.').all(is_name) => {
                let Some((path, name)) = path.rsplit_once('.') else { return };
                let Some(owner) = self.named_by(source, path) else { return };
                (owner, name, given)
            }
            _ => return,
        };
        let value = self.temporary();
        self.open(value, Opening::Foreign);
        for &argument in given {
            self.carry(argument, value, false);
        }
        self.store_in(owner, Key::Member(name.into()), value);
    }

    /// The node of a module of the workspace, or of something in it, by its dotted path.
    fn named_by(&mut self, source: &Source, path: &str) -> Option<NodeId> {
        if let Some(module) = self.resolver.resolve_import(source, path).module() {
            let node = self.temporary();
            self.add(node, Value::Module(module), true);
            return Some(node);
        }
        let (path, name) = path.rsplit_once('.')?;
        let owner = self.named_by(source, path)?;
        Some(self.part(owner, Key::Member(name.into())))
    }

    pub(super) fn opening_of_module(&self, specifier: &str) -> Opening {
        if (self.rules.is_standard)(specifier) { Opening::Standard } else { Opening::Foreign }
    }

    /// Whose a name is that the workspace does not define.
    pub(super) fn opening_of_name(&self, source: &Source, token: TokenId) -> Opening {
        let facts = &source.facts;
        let of_expr = |expr| match expr {
            Expr::Token(token) => self.opening_of_name(source, token),
            Expr::Module(specifier) => self.opening_of_module(source.text.slice(specifier)),
            _ => Opening::Foreign,
        };
        match facts[token].form {
            Form::Member(receiver) => of_expr(receiver),
            Form::Import { module, .. } => of_expr(Expr::Module(module)),
            _ => match facts.lookup(&facts[token], source.word(token))[..] {
                [] if facts.stars.is_empty() => Opening::Standard,
                [def] if facts[def].kind == SymbolKind::Import => of_expr(facts[def].value),
                [def] if facts[def].kind == SymbolKind::Parameter => Opening::Unfollowed,
                _ => Opening::Foreign,
            },
        }
    }
}
