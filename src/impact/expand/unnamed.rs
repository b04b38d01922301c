//! The ways to a symbol that no use shows: a string that names it, and its class, registry or module.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Expander;
use crate::audit::{self, Hierarchy};
use crate::base::model::{Certainty, EdgeKind, Gap, GapKind, Role, Span, SymbolKind, some_of};
use crate::base::text::{is_among, is_word_char, word_at};
use crate::frameworks::Frameworks;
use crate::impact::doubt::{self, StepDoubt};
use crate::impact::node::Node;
use crate::impact::{cases, instances};
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Call, Decorator, Expr, Operand, Plain, Token, TokenMarks};

impl Expander<'_> {
    /// A plain word in a string says little, so only a name of several words or a dotted one is followed.
    pub(super) fn follow_mentions(&mut self, symbol: &Decl, mentions: &[audit::Mention], may_be_looked_up: bool) {
        let (query, name, is_direct) = (self.query, symbol.name(), self.manner.change.is_some());
        let mut untraced = BTreeSet::new();
        for mention in mentions {
            let Ok(source) = query.resolver.load(&mention.file, None) else { continue };
            let Some(word) = word_at(source.text.as_str(), mention.offset) else { continue };
            let is_qualified = source.text.as_str()[..word.start as usize].ends_with(['.', ':']);
            let is_telling = is_qualified
                || doubt::is_telling(source.text.slice(word))
                || (symbol.kind() == SymbolKind::Function
                    && !symbol.def().decorators.is_empty()
                    && Frameworks::is_in_inline_tag(&source, word));
            self.found.is_configured |= is_path_to(symbol, &source, word)
                && !Plain::is_documentation(source.path())
                && (source.language.is_none() || !cases::is_test_file(query, &source));
            if source.language.is_none() {
                untraced.extend((is_direct && is_telling).then(|| query.show.path(source.path())));
            } else if (is_telling || is_direct) && !self.files.is_in_title(&source, mention.offset) {
                let (known, span) = (self.found.steps.len(), Span { start: mention.offset, end: mention.offset });
                self.add_place(EdgeKind::Mention, &source, span);
                let is_key = may_be_looked_up || cases::is_test_file(query, &source);
                let may_name_it = is_key && symbol.owner().is_some() && source.has(Traits::REFLECTIVE);
                let is_plain = !is_telling && !may_name_it;
                // Where no class is loaded by its name, a string that is one is a tag. A lookup is a step of its own.
                let is_tag = symbol.kind() == SymbolKind::Class && source.has(Traits::ERASED_TYPES) && !is_qualified;
                for (_, step, _) in self.found.steps[known..].iter_mut().filter(|_| is_plain || is_tag) {
                    step.doubt = StepDoubt::FarFetched;
                }
            }
        }
        if !untraced.is_empty() {
            let message = format!("`{name}` is also named in {}", some_of(untraced));
            query.gaps.add(Gap::new(GapKind::Unanalysed, message, "read those files"));
        }
    }

    /// What runs without being named is reached through its class, its registry or its module.
    pub(super) fn follow_unnamed(&mut self, symbol: &Decl, certainty: Certainty) {
        let (resolver, source, name) = (self.query.resolver, &symbol.source, symbol.def().name);
        if let Some(owner) = symbol.owner() {
            self.follow_operands(&owner, name);
            let extended = instances::type_of(self.query, &owner).filter(|it| !it.source.is_foreign()).unwrap_or(owner);
            let owner = self.files.holder(&extended.source, extended.def().name.start);
            return self.add(owner, EdgeKind::Owner, certainty, source, name);
        }
        if symbol.kind() == SymbolKind::Class {
            let (lineage, uses) = (Hierarchy::new(self.query, symbol).lineage(symbol), symbol.language().uses);
            for base in lineage.classes.iter().skip(1).filter(|it| !it.source.is_foreign() && uses.registers_heirs(it))
            {
                self.add(Node::Symbol(base.clone()), EdgeKind::Registration, certainty, &base.source, base.def().name);
            }
        }
        let receivers =
            symbol.def().decorators.iter().filter_map(|decorator| source.facts.tokens_in(decorator.span).next());
        let mut registries: Vec<_> =
            receivers.flat_map(|(id, _)| resolver.resolve(source, id)).filter_map(|it| it.symbol().cloned()).collect();
        // What a file of tests registers with the program is there for the tests that load that file.
        let is_of_tests = cases::is_test_file(self.query, source);
        registries.retain(|registry| !is_of_tests || cases::is_test_file(self.query, &registry.source));
        for registry in registries.iter().filter(|it| !it.source.is_foreign()) {
            self.add(
                Node::Symbol(resolver.canonical(registry)),
                EdgeKind::Registration,
                certainty,
                &registry.source,
                registry.def().name,
            );
        }
        // Every route table has the same name, and is loaded by that of its module.
        let is_in_reach = self.found.hub.is_none() || symbol.kind() == SymbolKind::Variable;
        if is_in_reach && !registries.iter().any(|it| it.kind() == SymbolKind::Variable) {
            self.add(Node::Module(Arc::clone(source)), EdgeKind::Owner, certainty, source, name);
        }
    }

    /// Whether a plain function's one decorator does nothing with it but call it, and so cannot register it.
    pub(super) fn is_only_wrapped(&self, symbol: &Decl) -> bool {
        let source = &symbol.source;
        let [Decorator { value: Expr::Token(name), .. }] = symbol.def().decorators[..] else { return false };
        if !source.has(Traits::DECORATORS_ARE_CALLS)
            || symbol.name().starts_with("__")
            || symbol.owner().is_some_and(|it| !Hierarchy::new(self.query, symbol).lineage(&it).unknown.is_empty())
        {
            return false;
        }
        let resolutions = self.query.resolver.resolve(source, name);
        matches!(&resolutions[..], [it] if it.symbol().is_some_and(only_calls_its_argument))
    }
}

/// Whether a word comes after the name of the symbol's file, of one of its folders or of its class.
fn is_path_to(symbol: &Decl, source: &Source, word: Span) -> bool {
    let before = source.text.as_str()[..word.range().start].strip_suffix(['.', ':', '\\', '#', '$']);
    let qualifier = before.and_then(|before| before.trim_end_matches([':', '\\']).rsplit(|c| !is_word_char(c)).next());
    let is_in_prose =
        source.facts.comment_or_string_at(word.start).is_some_and(|(text, _)| source.text.slice(text).contains(' '));
    let module = symbol.source.path().with_extension("");
    !is_in_prose && qualifier.is_some_and(|it| module.iter().any(|part| part == it) || symbol.path().contains(&it))
}

/// Whether a function's first parameter is only called, or has its name and docs read.
fn only_calls_its_argument(function: &Decl) -> bool {
    let (source, def) = (&function.source, function.def());
    let parameter = source.facts.parameters(source.facts.scope_at(def.name.start)).next();
    let Some(parameter) = parameter.filter(|_| def.kind == SymbolKind::Function) else { return false };
    let name = source.facts[parameter].name;
    let mut uses = source.facts.tokens_in(def.whole).map(|(_, it)| it).filter(|it| it.span != name);
    let is_called = uses.any(|it| it.role == Role::Call && source.text.slice(it.span) == source.text.slice(name));
    let is_harmless = |token: &Token| {
        let is_wrapped = |call: &Call| {
            let is_it = |argument: &Operand| argument.span == token.span;
            call.callee.token().is_some_and(|callee| is_among("wraps update_wrapper", source.word(callee)))
                && source.facts[call.arguments].iter().any(is_it)
        };
        let is_described =
            || source.facts.token_at(token.span.end + 1).is_some_and(|member| source.word(member).starts_with("__"));
        token.span == name
            || token.role == Role::Call
            || (token.marks.contains(TokenMarks::HAS_MEMBER) && is_described())
            || source.facts.calls.iter().any(is_wrapped)
    };
    let named = source.tokens_named(source.text.slice(name)).iter().map(|&id| &source.facts[id]);
    is_called && named.filter(|it| def.whole.covers(it.span)).all(is_harmless)
}
