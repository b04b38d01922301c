//! What does this package export, and who uses each export?

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::audit::{self, Finding};
use crate::base::model::{
    Certainty, Consumer, ErrorKind, Export, Exports, Gap, GapKind, Result, Role, SymbolKind, Usage, count, some_of,
};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Module, Package, PublicItem, Resolution, Source};
use crate::syntax::{Expr, Flags, Form};
use crate::workspace::shared_depth;

pub fn exports(query: &Query, name: &str, only_unused: bool) -> Result<Exports> {
    let package = package_named(query, name)?;
    query.scope.serve_nowhere();
    query.scope.aim_at(&package.root);
    query.scope.searches_widely();
    let offers = query.resolver.packages().public_api(&package);
    let untraced = Untraced::find(query, &package, &offers);
    let audit = |offer: &PublicItem| {
        let (findings, is_in_doubt) = (!query.budget.is_spent()).then(|| audit_outside(query, &package, offer))?;
        let is_in_doubt = is_in_doubt || (findings.is_empty() && untraced.may_reach(query, offer));
        Some((findings, is_in_doubt))
    };
    let audits: Vec<_> = offers.par_iter().map(audit).collect();
    let late = audits.iter().filter(|it| it.is_none()).count();
    if late > 0 {
        query.gaps.add(Gap::timeout(format!("time ran out before {} could be looked for", count(late, "export"))));
    }
    let findings: Vec<_> = audits.iter().flatten().flat_map(|(findings, _)| findings).collect();
    audit::note_doubts(query, &findings);
    let coverage = query.account.coverage(findings.iter().filter_map(|it| it.verdict.certainty()));
    // A missing index leaves every use listed, only less surely. These gaps can hide one.
    let may_hide =
        |gap: &Gap| matches!(gap.kind, GapKind::Unaudited | GapKind::SkippedFile | GapKind::Timeout | GapKind::Project);
    let is_blind = coverage.gaps.iter().any(may_hide) || !coverage.not_searched.is_empty() || coverage.left_out > 0;

    let export = |(offer, audit): (&PublicItem, &Option<(Vec<Finding>, bool)>)| {
        let (findings, is_in_doubt) = audit.as_ref().map_or((&[][..], true), |(findings, doubt)| (findings, *doubt));
        describe(query, offer, findings, is_in_doubt || is_blind)
    };
    let mut results: Vec<_> = offers.iter().zip(&audits).map(export).collect();
    results.retain(|it| !only_unused || it.status != Usage::Used);
    results.sort_by_key(|it| (it.status, std::cmp::Reverse(it.uses)));
    if offers.is_empty() {
        query.gaps.note("no export was found; symnav looks for the source of the package's entry points".to_owned());
    } else if results.iter().any(|it| it.status == Usage::Unused) {
        query.gaps.note("unused means that nothing outside the package names it; a type can still reach users as a result or an argument".to_owned());
    }
    if let Some(scope) = query.request.scope.as_deref().filter(|it| *it != "all") {
        query.gaps.note(format!(
            "only the scope `{scope}` was searched, so an export that is unused here may be used elsewhere"
        ));
    }
    if offers.iter().any(|it| !is_within(query, &it.symbol.source, &package)) {
        query.gaps.note(
            "an export that it takes from another package has that symbol's uses, however they import it".to_owned(),
        );
    }
    if !untraced.holders.is_empty() {
        query.gaps.note(format!(
            "a module of it is used as a value in {}, where any of its exports may be used",
            some_of(&untraced.holders)
        ));
    }
    let passers = &untraced.passers;
    if !passers.is_empty() {
        query.gaps.note(format!(
            "all its exports are passed on by {}, whose own users may use any of them",
            some_of(passers)
        ));
    }
    Ok(Exports {
        package: package.name.clone(),
        version: package.version.clone(),
        repo: query.snapshot.repo_of(&package.root).name.clone(),
        coverage,
        notes: query.account.notes(),
        results,
    })
}

fn is_within(query: &Query, source: &Source, package: &Package) -> bool {
    source.path().starts_with(&package.root)
        && query.snapshot.repo_of(source.path()) == query.snapshot.repo_of(&package.root)
        && query.resolver.packages().of(source).is_none_or(|it| it.root == package.root)
}

/// The ways in which other packages can use exports without naming them.
#[derive(Default)]
struct Untraced {
    /// The package's modules that are used as values, as in `sdk[name]`, and the files that do it.
    held: Vec<Module>,
    holders: BTreeSet<String>,
    /// What is imported by `*`, which in Rust brings the methods of traits along.
    starred: Vec<Resolution>,
    /// The files that have `export *` from the package.
    passers: BTreeSet<String>,
}

impl Untraced {
    fn find(query: &Query, package: &Package, offers: &[PublicItem]) -> Untraced {
        let mut untraced = Untraced::default();
        if !package.family.traits.intersects(Traits::MODULE_OBJECTS | Traits::TRAIT_BLOCKS) {
            return untraced;
        }
        let words = offers
            .iter()
            .map(|it| package.family.packaging.import_start(package, Some(&it.module)))
            .chain([package.name.clone()]);
        let mut files = query.files.of_family_holding(&words.collect(), package.family);
        files.retain(|it| query.scope.contains(&it.path));
        let is_ours = |module: &Module| module.files.iter().any(|it| it.starts_with(&package.root));
        for source in query.files.load(&files, true).iter().filter(|it| !is_within(query, it, package)) {
            for resolution in source.facts.stars.iter().flat_map(|(_, star)| query.resolver.resolve_expr(source, *star))
            {
                if !package.family.has(Traits::EXPORTS_EVERYTHING)
                    && matches!(&resolution, Resolution::Module(it) if is_ours(it))
                {
                    untraced.passers.insert(query.show.file_id(source.path()));
                }
                untraced.starred.push(resolution);
            }
            if package.family.has(Traits::MODULE_OBJECTS) {
                for module in modules_held(query, source).into_iter().filter(is_ours) {
                    untraced.holders.insert(query.show.file_id(source.path()));
                    untraced.held.push(module);
                }
            }
        }
        untraced
    }

    fn may_reach(&self, query: &Query, offer: &PublicItem) -> bool {
        let (resolver, symbol) = (&query.resolver, &offer.symbol);
        let offers = |holder: Resolution| {
            let mut resolutions = [&*offer.name, symbol.name()]
                .into_iter()
                .flat_map(|name| resolver.follow_from(vec![holder.clone()], &[name]));
            resolutions.any(|resolution| resolution.symbol().is_some_and(|it| resolver.canonical(it) == *symbol))
        };
        if !symbol.source.has(Traits::TRAIT_BLOCKS) {
            return self.held.iter().cloned().map(Resolution::Module).any(offers);
        }
        (symbol.kind() == SymbolKind::Interface && self.starred.iter().cloned().any(offers))
            || is_in_own_macro(query, symbol)
    }
}

/// The modules that an imported name stands for where no member is taken from it.
fn modules_held(query: &Query, source: &Arc<Source>) -> Vec<Module> {
    let facts = &source.facts;
    let opened: FxHashSet<_> = facts
        .tokens()
        .filter_map(|(_, it)| if let Form::Member(Expr::Token(receiver)) = it.form { Some(receiver) } else { None })
        .collect();
    let is_imported = |id, token| facts.lookup(token, source.word(id)).iter().any(|&def| facts[def].is(Flags::ALIAS));
    let values = facts.tokens().filter(|&(id, it)| {
        it.role == Role::Read
            && it.form == Form::Name
            && it.def.is_none()
            && !opened.contains(&id)
            && is_imported(id, it)
    });
    let resolutions = values.flat_map(|(id, _)| query.resolver.resolve(source, id));
    resolutions.filter_map(|it| if let Resolution::Module(module) = it { Some(module) } else { None }).collect()
}

/// Whether a macro of its package names it, and so uses it wherever the macro is used.
fn is_in_own_macro(query: &Query, symbol: &Decl) -> bool {
    let mut files = query.files.holding(&[symbol.name().to_owned()].into(), symbol.source.family());
    files.retain(|it| {
        it.language.is_some() && query.snapshot.repo_of(&it.path) == query.snapshot.repo_of(symbol.source.path())
    });
    query.files.load(&files, true).iter().any(|source| symbol.language().uses.is_named_by_macro(source, symbol.name()))
}

/// The uses of an export outside its package, and whether something may use it without a trace.
fn audit_outside(query: &Query, package: &Package, offer: &PublicItem) -> (Vec<Finding>, bool) {
    let home = query.resolver.packages().of(&offer.symbol.source);
    let is_outside = |source: &Source| {
        [package].into_iter().chain(home.as_deref()).all(|it| !is_within(query, source, it))
            && query.scope.contains(source.path())
    };
    let mut audit = audit::audit_where(query, &offer.symbol, false, &is_outside);
    audit.findings.retain(|it| it.verdict.certainty().is_some());
    let start = package.family.packaging.import_start(package, Some(&offer.module));
    // A string can spell any path to it, as `"sdk.core.Plugin"` and `"sdk:Plugin"` do.
    (audit.findings, audit.implicit.is_some() || audit.mentions.iter().any(|it| it.non_reference.text.contains(&start)))
}

fn describe(query: &Query, offer: &PublicItem, findings: &[Finding], is_in_doubt: bool) -> Export {
    let (possible, sure): (Vec<_>, Vec<_>) =
        findings.iter().partition(|it| it.verdict.certainty() == Some(Certainty::Possible));
    let mut by_consumer: BTreeMap<_, usize> = BTreeMap::new();
    for finding in &sure {
        let version = finding.crossing.as_ref().and_then(|it| it.version.clone());
        *by_consumer.entry((query.snapshot.repo_of(finding.source.path()).name.clone(), version)).or_default() += 1;
    }
    let symbol = query.show.symbol(&offer.symbol);
    Export {
        name: offer.name.clone(),
        module: offer.module.clone(),
        id: symbol.id,
        kind: symbol.kind,
        location: symbol.location,
        status: match (sure.len(), possible.len()) {
            (0, 0) if !is_in_doubt => Usage::Unused,
            (0, _) => Usage::Unknown,
            _ => Usage::Used,
        },
        uses: sure.len(),
        possible: possible.len(),
        consumers: by_consumer.into_iter().map(|((repo, version), uses)| Consumer { repo, version, uses }).collect(),
    }
}

/// By its name, or by the id `repo//folder` where several have one name.
fn package_named(query: &Query, name: &str) -> Result<Arc<Package>> {
    let all: Vec<_> = query.resolver.packages().all();
    let id = |it: &Package| query.show.file_id(&it.root);
    let known = query.resolver.packages().known_as(name);
    let mut named: Vec<_> = known.iter().chain(all.iter().filter(|it| id(it) == name)).collect();
    let nearest = named.iter().map(|it| shared_depth(&it.root, query.dir)).max();
    named.retain(|it| Some(shared_depth(&it.root, query.dir)) == nearest);
    match named[..] {
        [only] => Ok(Arc::clone(only)),
        [] => {
            let mut names: Vec<_> = all.iter().map(|it| &it.name).collect();
            names.sort_by_cached_key(|it| strsim::damerau_levenshtein(it, &crate::base::text::shorten(name, 200)));
            let hint = if names.is_empty() { String::new() } else { format!("; it has {}", some_of(names)) };
            Err(ErrorKind::NotFound.because(format!("the workspace has no package `{name}`{hint}")))
        }
        _ => Err(ErrorKind::Ambiguous.because(format!(
            "several packages are called `{name}`; ask for one of {}",
            some_of(named.iter().map(|it| id(it)))
        ))),
    }
}
