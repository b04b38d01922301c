//! The ways through a block that implements a trait, whose methods `==` and `?` run on values of any type in its head.

use std::sync::Arc;

use super::Expander;
use crate::audit::Finding;
use crate::base::model::{Certainty, EdgeKind, Role, Span, SymbolKind};
use crate::impact::instances;
use crate::impact::node::Node;
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, ScopeKind};

impl Expander<'_> {
    /// The types in the head of a method's block, other than its own. `method` is where that is named.
    pub(super) fn follow_operands(&mut self, block: &Decl, method: Span) {
        let (source, def) = (&block.source, block.def());
        if def.is(Flags::EXTENSION) && !def.bases.is_empty() {
            let own = instances::type_of(self.query, block);
            for operand in self.types_in_head(source, def.whole).into_iter().filter(|it| Some(it) != own.as_ref()) {
                self.add(Node::Symbol(operand), EdgeKind::Owner, Certainty::Possible, source, method);
            }
        }
    }

    /// A block's head runs nothing, and a block for a built-in type is no node, so the other types in its head stand
    /// in for it. Says whether that is all there is to a use.
    pub(super) fn follow_use_in_block(&mut self, user: &Node, Finding { source, span, role, .. }: &Finding) -> bool {
        let facts = &source.facts;
        let mut scopes = facts.around(facts.scope_at(span.start)).map(|scope| &facts[scope]);
        let block = scopes.find(|scope| scope.kind == ScopeKind::Members);
        let Some(block) = block.filter(|_| source.has(Traits::TRAIT_BLOCKS)) else { return false };
        if !matches!(user, Node::Module(_)) {
            return block.owner.is_some_and(|owner| facts[owner].is(Flags::EXTENSION))
                && matches!(self.node, Node::Symbol(used) if is_concrete(used))
                && *role == Role::Type
                && head_of(source, block.span).covers(*span);
        }
        let operands = self.types_in_head(source, block.span);
        for operand in &operands {
            self.add(Node::Symbol(operand.clone()), EdgeKind::Owner, Certainty::Possible, source, *span);
        }
        !operands.is_empty()
    }

    fn types_in_head(&self, source: &Arc<Source>, block: Span) -> Vec<Decl> {
        let resolver = self.query.resolver;
        let named = source.facts.tokens_in(head_of(source, block)).flat_map(|(id, _)| resolver.resolve(source, id));
        let types = named.filter_map(|resolution| resolution.symbol().map(|it| resolver.canonical(it)));
        types.filter(|it| is_concrete(it) && !it.source.is_foreign()).collect()
    }
}

fn is_concrete(symbol: &Decl) -> bool {
    matches!(symbol.kind(), SymbolKind::Class | SymbolKind::Enum)
}

fn head_of(source: &Source, block: Span) -> Span {
    Span { end: block.start + source.text.slice(block).find('{').unwrap_or_default() as u32, ..block }
}
