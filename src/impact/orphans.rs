//! Finds the users of something that is gone: the names that would have led to it, and now lead nowhere.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::node::Gone;
use crate::audit::{Finding, Verdict};
use crate::base::model::{Gap, GapKind, Role, Span, SymbolKind, some_of};
use crate::base::text::Words;
use crate::lang::{self, Traits};
use crate::query::{Query, Spot};
use crate::resolve::{Doubt, ImportTarget, Resolution, Source};
use crate::syntax::{DEFAULT_EXPORT, Flags, Form, Plain, Reading, TextKind, TokenId, WHOLE_EXPORT};

pub(super) fn users(query: &Query, gone: &Gone) -> Vec<Finding> {
    let (family, stem) = (gone.language.family(), stem(&gone.path));
    let is_nameless = |name: &String| matches!(name.as_str(), DEFAULT_EXPORT | WHOLE_EXPORT);
    let mut names: BTreeSet<_> = gone.names.iter().cloned().collect();
    let mut words: BTreeSet<_> = names.iter().filter(|it| !is_nameless(it)).cloned().collect();
    if gone.names.is_empty() || gone.names.iter().any(is_nameless) {
        words.insert(stem.to_owned());
        words.extend(query.snapshot.file(&gone.path).into_iter().flat_map(|file| query.resolver.spellings(file)));
    }
    query.scope.searches_widely();
    let mut found = Vec::new();
    // A re-export that is now broken passes its other name on to more files.
    loop {
        let mut files = query.files.of_family_holding(&words, family);
        files.retain(|it| query.scope.contains(&it.path));
        let sources = query.files.load(&files, true);
        found.splice(.., sources.iter().flat_map(|source| in_source(query, gone, &names, source)));
        let passed_on =
            found.iter().filter(|it: &&Finding| !gone.is_member && matches!(it.role, Role::Import | Role::Export));
        let passed_on: Vec<_> = passed_on
            .map(|it| it.source.text.slice(it.span).to_owned())
            .filter(|it| !words.contains(it) && !is_nameless(it))
            .collect();
        if passed_on.is_empty() || gone.names.is_empty() {
            break;
        }
        names.extend(passed_on.iter().cloned());
        words.extend(passed_on);
    }
    without_the_resolved(query, found)
}

/// The strings in source that still name it, as a patch target or a route table does. Other files are a gap.
pub(super) fn mentions(query: &Query, gone: &Gone) -> Vec<(Arc<Source>, Span)> {
    let name = gone.names.first().map_or(stem(&gone.path), String::as_str);
    if gone.symbol.kind == SymbolKind::Import {
        return Vec::new();
    }
    let is_telling = name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase);
    let (words, mut found, mut untraced) = (Words::new([name]), Vec::new(), BTreeSet::new());
    let mut files = query.files.holding(&[name.to_owned()].into(), Some(gone.language.family()));
    files.retain(|it| query.scope.contains(&it.path));
    for source in query.files.load(&files, true) {
        let (text, family) = (&source.text, gone.language.family());
        let reader = Plain::of(source.path(), text.as_str()).reader(text, family);
        let is_qualified = |it: &Span| text.as_str()[..it.range().start].ends_with(['.', ':']);
        for span in words.find(text.as_str().as_bytes()).filter(|it| is_telling || is_qualified(it)) {
            let string = source.facts.comment_or_string_at(span.start).filter(|(_, kind)| *kind == TextKind::String);
            if source.language.is_none() && reader.read(span) != Reading::Nothing {
                untraced.insert(query.show.path(source.path()));
            } else if source.family() == Some(family)
                && string.is_some_and(|(string, _)| !text.slice(string).contains(char::is_whitespace))
            {
                found.push((Arc::clone(&source), span));
            }
        }
    }
    if !untraced.is_empty() {
        let message = format!("`{name}` is gone, and still named in {}", some_of(untraced));
        query.gaps.add(Gap::new(GapKind::Unanalysed, message, "read those files"));
    }
    found
}

fn in_source(query: &Query, gone: &Gone, names: &BTreeSet<String>, source: &Arc<Source>) -> Vec<Finding> {
    let (facts, resolver) = (&source.facts, query.resolver);
    let leads_to_file = |specifier: &str| {
        let path = gone.language.imports.as_path(specifier);
        let last = path.rsplit('/').next().and_then(|file| file.split('.').next());
        last == Some(stem(&gone.path)) && resolver.resolve_import(source, specifier) == ImportTarget::Unknown
    };
    let judge = |id: TokenId, name: &str, doubt: &Doubt| {
        let is_named = names.contains(name) || (gone.names.is_empty() && name == stem(&gone.path));
        match doubt {
            Doubt::Import(specifier) if gone.names.is_empty() && leads_to_file(specifier) => {
                Some(Verdict::likely("its module is gone"))
            }
            _ if !is_named => None,
            Doubt::Import(_) if gone.is_member => {
                matches!(facts[id].form, Form::Member(_)).then(|| possible("the receiver's import does not resolve"))
            }
            Doubt::Import(specifier) => match resolver.resolve_import(source, specifier) {
                ImportTarget::Module(module)
                    if matches!(name, DEFAULT_EXPORT | WHOLE_EXPORT) && !module.runs(&gone.path) =>
                {
                    None
                }
                ImportTarget::Module(_) => Some(Verdict::likely("its module no longer has it")),
                _ if leads_to_file(specifier) => Some(Verdict::likely("its module is gone")),
                _ => (!matches!(name, DEFAULT_EXPORT | WHOLE_EXPORT)).then(|| possible("the import does not resolve")),
            },
            Doubt::Unbound if gone.is_member && !source.has(Traits::IMPLICIT_RECEIVER) => None,
            Doubt::Unbound
                if source.path() == &*gone.path
                    || source.path().parent() == gone.path.parent() && source.has(Traits::COMPILED) =>
            {
                Some(Verdict::likely("nothing binds the name any more"))
            }
            Doubt::Unbound => {
                let needs_import =
                    source.has(Traits::MODULE_OBJECTS) && facts.stars.is_empty() && !facts.imports.is_empty();
                (!needs_import).then(|| possible("no scope or import binds the name"))
            }
            Doubt::Receiver => on_receiver(query, gone, source, id),
            Doubt::ForeignReceiver => None,
        }
    };
    let aliases = facts.defs().filter(|(_, def)| def.is(Flags::ALIAS)).map(|(_, def)| source.text.slice(def.name));
    let words: BTreeSet<&str> = aliases
        .chain(names.iter().map(String::as_str))
        .chain(facts.exports.keys().map(smol_str::SmolStr::as_str))
        .collect();
    let finding = |&id: &TokenId| {
        let resolutions = resolver.resolve(source, id);
        let is_orphan =
            resolutions.iter().all(|resolution| resolution.symbol().is_none_or(|it| it.def().is(Flags::ALIAS)));
        let doubts = resolutions
            .iter()
            .filter_map(|it| if let Resolution::Unknown { name, doubt } = it { judge(id, name, doubt) } else { None });
        Some(Finding::new(
            source,
            facts[id].span,
            facts[id].role,
            doubts.min_by_key(Verdict::certainty).filter(|_| is_orphan)?,
        ))
    };
    let named = words.into_iter().flat_map(|word| source.tokens_named(word)).filter_map(finding);
    let imports = facts.imports.iter().filter(|it| gone.names.is_empty() && leads_to_file(source.text.slice(**it)));
    named
        .chain(imports.map(|&it| Finding::new(source, it, Role::Import, Verdict::likely("its module is gone"))))
        .collect()
}

fn on_receiver(query: &Query, gone: &Gone, source: &Arc<Source>, id: TokenId) -> Option<Verdict> {
    let Form::Member(receiver) = source.facts[id].form else {
        let bindings = source.facts.lookup(&source.facts[id], source.word(id));
        if !gone.is_member && bindings.iter().any(|&it| source.facts[it].kind == SymbolKind::Import) {
            return Some(Verdict::likely("its import leads nowhere"));
        }
        return gone.is_member.then(|| possible("it may name a member"));
    };
    let owner = gone.symbol.id.rsplit(':').next().and_then(|path| path.rsplit('.').nth(1));
    let is_its_owner = |it: &Resolution| match it {
        Resolution::Module(_) => !gone.is_member,
        Resolution::Symbol(it) => Some(it.name()) == owner && it.source.path() == &*gone.path,
        _ => false,
    };
    let is_known = query.resolver.types_of(source, receiver).iter().any(is_its_owner);
    if is_known {
        return Some(Verdict::likely("what it is looked up on no longer has it"));
    }
    (gone.is_member || !receiver.is_literal() && !source.has(Traits::FIXED_MEMBERS))
        .then(|| possible("the receiver's type is unknown"))
}

/// A server or an index may know what a doubtful name stands for, and then it is no orphan.
fn without_the_resolved(query: &Query, findings: Vec<Finding>) -> Vec<Finding> {
    let (doubtful, mut kept): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|it| matches!(it.verdict, Verdict::Possible { .. }));
    let spots: Vec<_> =
        doubtful.iter().map(|it| Spot { source: Arc::clone(&it.source), offset: it.span.start }).collect();
    let landings = spots.first().map(|host| query.servers.probe(&spots, &host.source, &[])).unwrap_or_default();
    let is_resolved = |index: usize, finding: &Finding| {
        let word = finding.source.text.slice(finding.span);
        let mut landed = landings.get(&index).into_iter().flatten().flat_map(|hit| query.servers.landing(hit));
        let indexed =
            || query.indexes.resolve(&finding.source, finding.source.facts.token_at(finding.span.start)?, &[]);
        landed.any(|resolution| {
            resolution == Resolution::Foreign
                || resolution.symbol().is_some_and(|it| it.name() == word && !query.resolver.is_copy(&it.source.file))
        }) || indexed().is_some_and(|it| !it.is_unsettled && !it.is_inferred)
    };
    kept.extend(doubtful.into_iter().enumerate().filter(|(index, it)| !is_resolved(*index, it)).map(|(_, it)| it));
    kept
}

fn possible(reason: &str) -> Verdict {
    Verdict::Possible { reason: reason.to_owned(), rank: 0 }
}

/// The word that a file is imported by.
fn stem(path: &Path) -> &str {
    let stem = path.file_name().and_then(|it| it.to_str()?.split('.').next()).unwrap_or_default();
    let folder = path.parent().and_then(|it| it.file_name()?.to_str());
    folder.filter(|_| lang::stands_for_folder(stem)).unwrap_or(stem)
}
