//! What Rust's compiler, macros and rustdoc use by themselves.

use std::sync::Arc;

use super::Rust;
use super::syntax::examples;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::lang::uses::precedes_unnumbered;
use crate::lang::{DefinitionSite, Uses};
use crate::resolve::{Decl, Module, ResolveContext, Resolver, Source};
use crate::syntax::{Expr, Form, TokenId, TokenMarks};

/// Attributes that give a function no caller.
pub(super) const PLAIN_ATTRIBUTES: &str = "inline cold must_use allow expect warn deny cfg cfg_attr doc deprecated track_caller target_feature derive repr non_exhaustive macro_export rustfmt::skip";

impl Uses for Rust {
    fn needs_instance(&self, member: &Decl) -> bool {
        let (source, def) = (&member.source, member.def());
        let head = Span { start: def.name.end, end: def.body.unwrap_or(def.whole.end) };
        def.kind == SymbolKind::Field || source.facts.tokens_in(head).any(|(token, _)| source.word(token) == "self")
    }

    fn is_operator(&self, method: &str) -> bool {
        is_among("from try_from eq ne partial_cmp add sub mul div rem index index_mut", method)
    }

    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        let is_active = |attribute: &&&str| !site.def.kind.is_type() && !is_among(PLAIN_ATTRIBUTES, attribute);
        if let Some(attribute) = site.decorators.iter().find(is_active) {
            Some(format!("its attribute `#[{attribute}]` gives it a caller"))
        } else if site.bases.contains(&"Drop") {
            Some("it runs whenever a value is dropped".to_owned())
        } else {
            (site.name == "main" && site.def.parent.is_none()).then(|| "it is the program's entry point".to_owned())
        }
    }

    fn own_type_names(&self) -> &'static [&'static str] {
        &["Self"]
    }

    /// Only an enum with no fields can be cast to its number, unless it says how it is laid out.
    fn is_counted_from(&self, variant: &Decl) -> bool {
        let Source { facts, text, .. } = &*variant.source;
        let has_numbers = |owner: Decl| {
            owner.decorator("repr").is_some()
                || facts.members(owner.id).all(|(_, def)| !text.slice(def.whole).contains(['(', '{']))
        };
        precedes_unnumbered(variant) && variant.owner().is_some_and(has_numbers)
    }

    fn is_steady_in_macro(&self, resolver: &Resolver, source: &Arc<Source>, id: TokenId) -> bool {
        let Some(name) = macro_around(source, id) else {
            return false;
        };
        // Only the first name of a path is looked up at the place of expansion.
        let (facts, mut head) = (&source.facts, id);
        while let Form::Member(Expr::Token(owner)) = facts[head].form
            && facts[head].marks.contains(TokenMarks::IS_IN_PATH)
        {
            head = owner;
        }
        let (word, meant) = (source.word(head), resolver.resolve(source, head));
        let is_argument = facts[head].marks.contains(TokenMarks::HAS_SIGIL);
        if matches!(word, "crate" | "$crate") {
            return true;
        }
        let agrees = |user: &Arc<Source>, call: TokenId| {
            let bound = user.facts.lookup(&user.facts[call], word);
            let seen = if bound.is_empty() {
                resolver.follow(Module::of(user), &[word])
            } else {
                ResolveContext::new(resolver).defs(user, &bound)
            };
            seen == meant
        };
        let (mut macros, mut next) = (vec![name.to_owned()], 0);
        while let Some(name) = macros.get(next).cloned() {
            for user in resolver.unit_with(source, &name) {
                for &call in user.tokens_named(&name).iter().filter(|&&it| user.facts[it].def.is_none()) {
                    if !agrees(&user, call) {
                        return false;
                    }
                    // A call in another macro's body is itself expanded somewhere else.
                    let outer = macro_around(&user, call).map(str::to_owned);
                    macros.extend(outer.filter(|outer| !macros.contains(outer)));
                }
            }
            next += 1;
        }
        facts[head].form == Form::Name && !is_argument
    }

    fn is_named_by_macro(&self, source: &Source, name: &str) -> bool {
        let is_from_crate = |&id: &TokenId| {
            let owner = |&id: &TokenId| {
                if let Form::Member(Expr::Token(owner)) = source.facts[id].form { Some(owner) } else { None }
            };
            std::iter::successors(Some(id), owner).any(|part| source.word(part) == "$crate")
        };
        // In a repetition, the grammar does not join a name to the path before it.
        let is_in_loose_path = |&id: &TokenId| {
            source.facts[id].form == Form::Member(Expr::Unknown)
                && source.facts[id].marks.contains(TokenMarks::IS_IN_PATH)
                && macro_around(source, id).is_some()
        };
        source.tokens_named(name).iter().any(|id| is_from_crate(id) || is_in_loose_path(id))
    }

    fn include_word(&self) -> Option<&'static str> {
        Some("include_str")
    }

    fn examples_in_page(&self, page: &str, including: &dyn Fn() -> Vec<String>) -> Vec<Span> {
        let lines = examples(page, 0, |line| Some(line)).concat();
        let is_docs = |line: &String| line.contains("doc =") || line.contains("doc=");
        if lines.is_empty() || including().iter().any(is_docs) { lines } else { Vec::new() }
    }

    fn unlisted_calls(&self) -> Option<&'static str> {
        Some("operators, `?`, `for`, `Deref` and `Drop`")
    }
}

fn macro_around(source: &Source, id: TokenId) -> Option<&str> {
    let facts = &source.facts;
    let mut owners = facts.around(facts[id].scope).filter_map(|scope| facts[scope].owner);
    owners.find(|&it| facts[it].kind == SymbolKind::Macro).map(|it| source.text.slice(facts[it].name))
}
