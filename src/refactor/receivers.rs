//! Clears the doubt that a value of unknown type is a symbol's module, where no module is ever used as a value.

use std::sync::Arc;

use crate::audit::{Finding, Verdict};
use crate::base::text::Words;
use crate::flow::{Flow, Ours};
use crate::query::Query;
use crate::resolve::{Decl, Doubt, Module, Resolution, Source};
use crate::syntax::{Expr, Form, TextKind};

/// Drops the possible uses of a top-level symbol that are members of something else, as `text.upper()` is.
pub(super) fn drop_strangers(query: &Query, symbol: &Decl, findings: &mut Vec<Finding>) {
    let receiver_of = |Finding { source, span, verdict, tie, .. }: &Finding| -> Option<Expr> {
        // A mangled name or a framework's tie is in doubt for another reason than its receiver.
        let is_plain = tie.is_none() && source.text.slice(*span) == symbol.name();
        let id =
            source.facts.token_at(span.start).filter(|_| is_plain && matches!(verdict, Verdict::Possible { .. }))?;
        let is_untyped = |meaning: &Resolution| matches!(meaning, Resolution::Unknown { doubt: Doubt::Receiver, .. });
        let Form::Member(receiver) = source.facts[id].form else { return None };
        query.resolver.resolve(source, id).iter().all(is_untyped).then_some(receiver)
    };
    if !symbol.is_top_level()
        || !findings.iter().any(|finding| receiver_of(finding).is_some())
        || may_be_loaded(query, symbol)
    {
        return;
    }
    let Some(mut flow) = Flow::new(query.resolver, symbol.language(), query.budget) else { return };
    // Any module that has the symbol will do, such as one that imports it.
    let mut homes = Vec::from_iter(findings.iter().map(|finding| &finding.source).chain([&symbol.source]).cloned());
    homes.dedup();
    let spellings = homes.iter().flat_map(|home| query.resolver.spellings(&home.file)).collect();
    let importers = query.files.load(&query.files.of_family_holding(&spellings, symbol.language().family()), true);
    // One that takes all the names of another has it without naming it.
    if importers.iter().any(|importer| !importer.facts.stars.is_empty()) {
        return;
    }
    let modules = Vec::from_iter(homes.iter().map(|home| Ours::Module(Module::of(home))));
    for module in &modules {
        flow.follow(module);
    }
    flow.solve();
    if modules.iter().any(|module| flow.is_lost(module)) {
        return;
    }
    findings.retain(|finding| {
        receiver_of(finding).is_none_or(|receiver| {
            let origins = flow.origins(&finding.source, receiver, symbol.name());
            origins.members.iter().any(|arrival| arrival.member.is_top_level())
        })
    });
}

/// Whether the workspace has a way to load modules, or names that of the symbol for a dependency to load.
fn may_be_loaded(query: &Query, symbol: &Decl) -> bool {
    let language = symbol.language();
    let rules = language.uses.value_rules().and_then(|rules| rules.reflection.as_ref());
    let Some((rules, name)) = rules.zip(language.imports.loaded_name(&symbol.source)) else { return true };
    let loaders = rules.module_loaders.split(' ').map(str::to_owned).collect();
    let spelling = Words::new([&name]);
    let names_it = |source: &Arc<Source>| {
        source.language.is_none()
            || spelling
                .find(source.text.as_str().as_bytes())
                .any(|word| matches!(source.facts.comment_or_string_at(word.start), Some((_, TextKind::String))))
    };
    !query.files.of_family_holding(&loaders, language.family()).is_empty()
        || query.files.load(&query.files.holding(&[name.clone()].into(), None), true).iter().any(names_it)
}
