//! The ways through a block that implements a trait, whose methods `==` and `?` run on values of any type in its head.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::Expander;
use crate::audit::Finding;
use crate::base::model::{Certainty, EdgeKind, Role, Span, SymbolKind};
use crate::base::text::{Words, pattern};
use crate::impact::instances;
use crate::impact::node::Node;
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, ScopeKind, Token};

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

    /// A use that may be of a namesake means this member only where its type is in use, or, in a block for a
    /// dependency's type, what it is given. And an operator runs for the users of its type only if they can make the
    /// other operand too.
    pub(super) fn add_member_conditions(&mut self, member: &Decl, owner: &Decl) {
        let own = instances::type_of(self.query, owner);
        let own = own.filter(|it| !it.source.is_foreign() && !it.def().is(Flags::EXTENSION));
        let given = self.types_given_to(member).find(|it| Some(it) != own.as_ref() && self.is_always_named(it));
        let is_operator = member.language().uses.is_operator(member.name());
        // An attribute of the type may have the operand made for it.
        let operand = given.clone().filter(|given| is_operator && !own.iter().any(|own| is_in_attribute(given, own)));
        let needed = own.clone().map_or(given, |own| self.is_always_named(&own).then_some(own));
        for (user, step, _) in &mut self.found.steps {
            let is_tied = step.finding.as_ref().is_some_and(|finding| finding.tie.is_some());
            if step.kind == EdgeKind::Owner && matches!(user, Node::Symbol(user) if Some(&*user) == own.as_ref()) {
                step.needs.clone_from(&operand);
            } else if !is_tied && (step.is_dispatch() || step.certainty == Certainty::Possible) {
                step.needs.clone_from(&needed);
            }
        }
    }

    /// Whether all code that makes a value of a type names it. An enum's variants can be imported by themselves.
    fn is_always_named(&self, class: &Decl) -> bool {
        let imports_variants = |source: &Arc<Source>| {
            let mut spans = source.tokens_named(class.name()).iter().map(|&token| source.facts[token].span);
            spans.any(|span| {
                source.text.as_str()[span.range().end..].starts_with("::")
                    && source.facts.import_statement_at(span.start).is_some()
            })
        };
        let files = self.query.files;
        let holding = || files.load(&files.holding(&[class.name().to_owned()].into(), class.source.family()), true);
        instances::has_known_makers(class)
            || (class.kind() == SymbolKind::Enum && !class.is_local() && !holding().iter().any(imports_variants))
    }

    /// Our types of which a function takes a value or a reference. A list or an option can be had without one.
    fn types_given_to(&self, function: &Decl) -> impl Iterator<Item = Decl> {
        static LEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w: &?('\w+ )?(mut )?$"));
        let (source, def) = (&function.source, function.def());
        let end = def.body.filter(|_| def.kind.is_callable()).unwrap_or(def.name.end);
        let head = Span { start: def.name.end, end };
        let is_whole_type =
            move |token: &Token| LEAD.is_match(source.text.slice(Span { end: token.span.start, ..head }));
        let types = source.facts.tokens_in(head).filter(move |(_, token)| is_whole_type(token));
        types.flat_map(move |(_, token)| self.types_in(source, token.span))
    }

    fn types_in_head(&self, source: &Arc<Source>, block: Span) -> Vec<Decl> {
        self.types_in(source, head_of(source, block))
    }

    fn types_in(&self, source: &Arc<Source>, span: Span) -> Vec<Decl> {
        let resolver = self.query.resolver;
        let named = source.facts.tokens_in(span).flat_map(|(id, _)| resolver.resolve(source, id));
        let types = named.filter_map(|resolution| resolution.symbol().map(|it| resolver.canonical(it)));
        types.filter(|it| is_concrete(it) && !it.source.is_foreign()).collect()
    }
}

fn is_in_attribute(named: &Decl, class: &Decl) -> bool {
    let name = Words::new([named.name()]);
    class.def().decorators.iter().any(|attribute| name.occur_in(class.source.text.slice(attribute.span).as_bytes()))
}

fn is_concrete(symbol: &Decl) -> bool {
    matches!(symbol.kind(), SymbolKind::Class | SymbolKind::Enum)
}

fn head_of(source: &Source, block: Span) -> Span {
    Span { end: block.start + source.text.slice(block).find('{').unwrap_or_default() as u32, ..block }
}
