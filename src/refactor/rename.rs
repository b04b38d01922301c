//! Renames a symbol with its override family, or just an alias.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::family::{Gathered, gather};
use super::respelling::{self, Half, half_of_use, offer_tie, respell};
use super::{comparisons, components, moves, occurrences, own_names, proposal, shapes, ties, unspelled};
use crate::audit::{self, Finding, Hierarchy, Verdict};
use crate::base::model::{Choices, ErrorKind, Position, Result, SymbolKind, Target, Witness};
use crate::base::text::shorten;
use crate::frameworks::{Frameworks, NameSpelling};
use crate::lang::{Language, Traits};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Decl, Namer, Source};
use crate::syntax::{Flags, TokenId};

pub(super) fn rename<'a>(query: &'a Query<'a>, input: &str, new: &str, choices: &'a Choices) -> Result<Draft<'a>> {
    let mut draft = Draft::new(query, choices)?;
    if let Some(key) = locate::key(query, input)? {
        ties::rename_key(&mut draft, key, new)?;
        return Ok(draft);
    }
    let pointed = pointed_at(query, input);
    if let Some((source, token)) = &pointed {
        if let Some(file) = moves::declared_module(query, source, *token) {
            check(source, source.word(*token), new, false)?;
            return moves::rename_module(draft, &file, new);
        }
        let is_shorthand = source.facts[*token].is_shorthand && source.facts[*token].def.is_none();
        if let Some(namer) = query.resolver.namer(source, *token).filter(|_| !is_shorthand) {
            rename_alias(&mut draft, &namer, new)?;
            return Ok(draft);
        }
    }
    let mut symbol = locate::resolve(query, input)?.symbol;
    // A name that a pattern takes from a dependency's object is ours all the same.
    let bound = pointed.as_ref().and_then(|(source, token)| Some(source.symbol(source.facts[*token].def?)));
    if let Some(variable) = bound.filter(|bound| symbol.source.is_foreign() && bound.is_local()) {
        symbol = variable;
    }
    if let Some(key) = pointed.and_then(|(source, token)| locate::shorthand_read_by(query, &source, token)) {
        symbol = key;
    }
    symbol = query.frameworks.declared_prop(&symbol).unwrap_or(symbol);
    let new = if symbol.source.has(Traits::SIGILS) { symbol.language().split_sigil(new).1 } else { new };
    if symbol.kind() == SymbolKind::Constructor && symbol.owner().is_some_and(|it| it.name() == symbol.name()) {
        symbol = symbol.owner().unwrap_or(symbol);
    }
    rename_symbol(&mut draft, &symbol, new)?;
    Ok(draft)
}

/// The token that a target points at, or the one import or export that gives its name, if it has no definition.
fn pointed_at(query: &Query, input: &str) -> Option<Namer> {
    let (sources, name) = match Target::parse(input).ok()? {
        Target::Place { path, line, column } => {
            let source = locate::source_named(query, &path).ok()?;
            let token = source.facts.token_at(source.text.offset_of(Position { line, column: column? })?)?;
            return Some((source, token));
        }
        Target::Name { path: Some(path), name } => (vec![locate::source_named(query, &path).ok()?], name),
        Target::Name { name, .. } | Target::Export { name, .. } => {
            (query.files.load(&query.files.holding(&[name.last().to_owned()].into(), None), true), name)
        }
    };
    if name.parts.len() > 1
        || sources
            .iter()
            .flat_map(Source::symbols)
            .any(|it| it.name() == name.last() && !it.source.facts.is_local(it.id))
    {
        return None;
    }
    let tokens =
        sources.iter().flat_map(|source| source.tokens_named(name.last()).iter().map(move |&token| (source, token)));
    let namers: FxHashSet<_> = tokens.filter_map(|(source, token)| query.resolver.namer(source, token)).collect();
    namers.iter().next().filter(|_| namers.len() == 1).cloned()
}

fn check(source: &Source, old: &str, new: &str, is_member: bool) -> Result<()> {
    let language = source.language.expect("only a parsed file has names");
    let ((sigil, _), (new_sigil, bare)) = (language.split_sigil(old), language.split_sigil(new));
    let checked = match () {
        () if old == new => Err("is its name already".to_owned()),
        () if sigil != new_sigil => Err(format!("would be another sort of name than `{old}`")),
        () => language.check_name(bare, is_member),
    };
    checked.map_err(|why| ErrorKind::Refused.because(format!("`{}` {why}", shorten(new, 80))))
}

fn rename_alias(draft: &mut Draft, namer @ (home, token): &Namer, new: &str) -> Result<()> {
    let (query, old) = (draft.query, home.word(*token));
    draft.begin(home.path(), format!("rename the alias {}:{old} to {new}", query.show.file_id(home.path())))?;
    check(home, old, new, false)?;
    query.scope.serve_in(home.path());
    query.scope.searches_widely();
    (draft.names, draft.words) = (Some((old.to_owned(), new.to_owned())), [old.to_owned(), new.to_owned()].into());
    respell_aliases(draft, &FxHashSet::from_iter([namer.clone()]), new);

    if home.facts[*token].def.is_some_and(|it| home.facts[it].kind == SymbolKind::Import)
        && is_module_path(home, *token)
    {
        return Err(draft.refuse_at(
            home,
            home.facts[*token].span.start,
            "that is the name of a module, which `refactor move` changes",
        ));
    }
    super::copies::doubt_branches(draft, namer);
    query.gaps.note("only the alias is renamed, and not what it stands for".to_owned());
    Ok(())
}

/// Renames some aliases, which all have one name, with their uses.
pub(super) fn respell_aliases(draft: &mut Draft, namers: &FxHashSet<Namer>, new: &str) {
    let Some((home, token)) = namers.iter().next() else { return };
    let (query, old) = (draft.query, home.word(*token));
    let homes = FxHashSet::from_iter(namers.iter().map(|(home, _)| home));
    for tie in homes.into_iter().flat_map(|home| Frameworks::other_spellings(home, old)) {
        let spelling = tie.spelling;
        offer_tie(draft, &audit::finding_of(tie), spelling, new);
    }
    let mut files = query.files.holding(&[old.to_owned()].into(), home.family());
    files.retain(|it| it.language.map(Language::family) == home.family());
    for source in query.files.load(&files, true) {
        for &id in source.tokens_named(old) {
            let (token, is_namer) = (&source.facts[id], namers.contains(&(Arc::clone(&source), id)));
            if is_namer || query.resolver.namer(&source, id).is_some_and(|namer| namers.contains(&namer)) {
                let finding = Finding::new(&source, token.span, token.role, Verdict::Confirmed(Witness::Syntax));
                let half = if is_namer { Half::Value } else { half_of_use(&source, id) };
                draft.offer(&finding, true, respell(&source, id, new, half));
            }
        }
    }
}

fn is_module_path(source: &Source, token: TokenId) -> bool {
    source.facts.imports.iter().any(|it| it.covers(source.facts[token].span))
}

fn rename_symbol(draft: &mut Draft, symbol: &Decl, new: &str) -> Result<()> {
    let (query, old, source) = (draft.query, symbol.name(), &symbol.source);
    let cannot = |why: &str| ErrorKind::Refused.because(format!("{} cannot be renamed: {why}", query.show.id(symbol)));
    match () {
        () if source.is_foreign() => return Err(cannot("it is defined in a dependency")),
        () if symbol.def().is_file() && symbol.language().is_component() => {
            check(source, old, new, false)?;
            return components::rename(draft, symbol, new);
        }
        () if symbol.def().is_file() => {
            return Err(cannot("it goes by its file's name, which `refactor move` changes"));
        }
        () if symbol.def().is(Flags::NAMELESS) || symbol.kind() == SymbolKind::Constructor => {
            return Err(cannot("the language fixes its name"));
        }
        () => draft.begin(source.path(), format!("rename {} to {new}", query.show.id(symbol)))?,
    }
    if let Some(required_by) = foreign_trait(query, symbol) {
        return Err(cannot(&format!("the trait {} of a dependency fixes its name", required_by.name())));
    }
    if let Some(branch) = symbol.language().imports.odd_branch(query.resolver, symbol) {
        let branch = query.show.path(&branch);
        return Err(cannot(&format!("importers may get {branch} in its place, which has the name for something else")));
    }
    check(source, old, new, symbol.def().is(Flags::MEMBER))?;
    draft.names = Some((old.to_owned(), new.to_owned()));

    let Gathered { family, findings, mentions } = gather(draft, symbol)?;
    let known = draft.blockers.len();
    for member in &family {
        check_inheritance(draft, member, new)?;
        ties::mind_contracts(draft, member, new);
    }
    if draft.blockers.len() == known {
        ties::mind_unfilled(draft, symbol, &findings);
    }
    respelling::offer_uses(draft, symbol, &family, &findings, new)?;
    audit::note_doubts(
        query,
        &Vec::from_iter(findings.iter().filter(|finding| !matches!(finding.tie, Some(NameSpelling::Kept)))),
    );
    // At a shorthand, a server renames the variable.
    if !symbol.def().is(Flags::SHORTHAND) {
        proposal::complete(draft, symbol, new, &findings)?;
    }
    check_in_each_language(draft, symbol, new)?;
    unspelled::offer_reads_of_local(draft, symbol, new, &findings);
    unspelled::offer_built_from_class(draft, symbol, new);
    comparisons::offer_keys(draft, symbol, new);
    own_names::offer_reads_of_case(draft, symbol, &findings);
    own_names::doubt_messages(draft, &family);
    occurrences::offer_the_rest(draft, symbol, new, &mentions);
    shapes::add_bystanders(draft, symbol, &mentions);
    shapes::note_printing(query, symbol);
    if symbol.language().editing.names_its_file(symbol) && draft.moves.is_empty() {
        moves::add_move(
            draft,
            source.path(),
            &source.path().with_file_name(new).with_extension(source.path().extension().unwrap_or_default()),
        )?;
    }
    Ok(())
}

/// A name that its own language allows may be a keyword where it is used.
fn check_in_each_language(draft: &Draft, symbol: &Decl, new: &str) -> Result<()> {
    let mut others = draft.edits.values().map(|(source, _)| source);
    others.try_for_each(|source| match source.language {
        Some(language) if language != symbol.language() => {
            check(source, symbol.name(), new, symbol.def().is(Flags::MEMBER)).map_err(|error| {
                let place = draft.query.show.path(source.path());
                ErrorKind::Refused.because(format!("{}, and {place} would have to use it", error.message))
            })
        }
        _ => Ok(()),
    })
}

/// The dependency's trait that a member implements. Its block can hold nothing of another name.
pub(super) fn foreign_trait(query: &Query, symbol: &Decl) -> Option<Decl> {
    let family = Hierarchy::new(query, symbol);
    let block =
        family.owner(symbol).filter(|it| it.source.has(Traits::TRAIT_BLOCKS) && it.def().is(Flags::EXTENSION))?;
    family.lineage(&block).classes.get(1).filter(|it| it.source.is_foreign()).cloned()
}

/// A member of the new name above or below would come to override it, or be overridden.
fn check_inheritance(draft: &Draft, member: &Decl, new: &str) -> Result<()> {
    let (resolver, family) = (draft.query.resolver, Hierarchy::new(draft.query, member));
    let Some(owner) = member.owner().map(|it| resolver.canonical(&it)) else { return Ok(()) };
    let lineages: Vec<_> = [&owner].into_iter().chain(family.subtypes()).map(|it| family.lineage(it)).collect();
    for body in lineages.iter().flat_map(|it| &it.classes).flat_map(|it| resolver.bodies(it)) {
        let rivals = body.source.facts.member(body.id, new).iter().map(|&it| &body.source.facts[it]);
        let is_apart = member.source.has(Traits::FIELDS_APART);
        if let Some(rival) =
            rivals.into_iter().find(|it| !is_apart || it.kind.is_callable() == member.kind().is_callable())
        {
            return Err(draft.refuse_at(
                &body.source,
                rival.name.start,
                &format!("`{new}` is taken by a member of {}", body.name()),
            ));
        }
    }
    Ok(())
}
