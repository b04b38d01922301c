//! Renames a symbol with its override family, or just an alias.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::family::{Gathered, gather, is_sure};
use super::{components, dependencies, moves, occurrences, own_names, proposal, shapes, ties, unspelled};
use crate::audit::{self, Finding, Hierarchy, Verdict};
use crate::base::model::{
    Certainty, Choices, ErrorKind, Position, Result, Role, Span, SymbolKind, Target, Witness, count,
};
use crate::base::text::shorten;
use crate::frameworks::{Frameworks, NameSpelling};
use crate::lang::{Language, Respelling, Traits};
use crate::locate;
use crate::lsp::{Hit, Lease};
use crate::query::Query;
use crate::resolve::{Decl, Namer, Resolution, Source};
use crate::syntax::{Expr, Flags, Form, ScopeId, TokenId};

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
    let half = |user: &Arc<Source>, id: TokenId| match () {
        () if symbol.def().is(Flags::MEMBER) => Half::Key,
        // The symbol is itself a name in a pattern, whose key stays.
        () if user == source && user.facts[id].def == Some(symbol.id) => Half::Value,
        () => half_of_use(user, id),
    };
    let mut unwitnessed = 0;
    let theirs = dependencies::their_members(query, symbol, &findings);
    for (index, finding) in query.gaps.in_time(&findings).enumerate() {
        let token = finding.source.facts.token_at(finding.span.start);
        if let Some(spelling) = finding.tie {
            offer_tie(draft, finding, spelling, new);
            continue;
        }
        if let Some(member) = theirs.get(&index) {
            draft.leave_to_dependency(finding, member);
            continue;
        }
        if let Some(twin) = with_other_sigil(symbol, finding.source.text.slice(finding.span), new) {
            draft.offer(finding, false, Some((finding.span, twin)));
            continue;
        }
        if let Some(mangled) = audit::remangled(symbol, finding.source.text.slice(finding.span), new) {
            draft.offer(finding, false, Some((finding.span, mangled)));
            continue;
        }
        if keeps_spelling(query, &family, finding, old) {
            draft.keep(finding, "the symbol goes by another name there, or by none");
            continue;
        }
        check_mangling(draft, symbol, finding, new)?;
        // A prop is one name, both for those who set it and in its component.
        let is_own_pattern =
            finding.source == *source && finding.span == symbol.def().name && Frameworks::binds_prop(symbol);
        let edit = token.filter(|_| !is_own_pattern).map_or(Some((finding.span, new.to_owned())), |id| {
            respell(&finding.source, id, new, half(&finding.source, id))
        });
        let by_rules = is_beyond_servers(query, symbol, finding) && draft.reaches(&finding.source);

        unwitnessed += usize::from(by_rules);
        let is_plain = sets_copy(query, symbol, finding) || token.is_some_and(|id| is_bound_by(symbol, finding, id));
        draft.offer(finding, is_sure(finding) || by_rules || is_plain, edit);
    }
    if unwitnessed > 0 {
        let uses = count(unwitnessed, "use");
        query
            .gaps
            .note(format!("scope rules alone decided {uses} in doc examples or macro bodies, where no server looks"));
    }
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

pub(super) fn offer_tie(draft: &mut Draft, finding: &Finding, spelling: NameSpelling, new: &str) {
    let (source, span) = (&finding.source, finding.span);
    let edit = match (spelling, source.facts.token_at(span.start).filter(|&token| source.facts[token].span == span)) {
        (NameSpelling::Kept, _) => return draft.keep(finding, "a framework gets there without the name"),
        (NameSpelling::Derived(spell), _) => spell(new).map(|text| (span, text)),
        (NameSpelling::Same, Some(token)) => {
            respell(source, token, new, if finding.role == Role::Type { Half::Value } else { Half::Key })
        }
        (NameSpelling::Value, Some(token)) => respell(source, token, new, Half::Value),
        (NameSpelling::Same | NameSpelling::Value, None) => Some((span, new.to_owned())),
    };
    draft.offer(finding, !matches!(finding.verdict, Verdict::Possible { .. }), edit);
}

/// Inside a class, a language may turn the new name into another. It has to do so alike for a use and for the symbol.
fn check_mangling(draft: &Draft, symbol: &Decl, finding: &Finding, new: &str) -> Result<()> {
    let mangled = |source: &Arc<Source>, scope: ScopeId| {
        source.language?.uses.mangle(source.symbol(source.facts.class_around(scope)?).name(), new)
    };
    let (source, at) = (&finding.source, finding.span.start);
    let own = source.facts.token_at(at).and_then(|id| source.facts[id].def).map(|def| source.facts[def].scope);
    let [declared, used] = [(&symbol.source, symbol.def().scope), (source, own.unwrap_or(source.facts.scope_at(at)))]
        .map(|(source, scope)| mangled(source, scope).unwrap_or_else(|| new.to_owned()));
    if declared == used || finding.verdict.certainty() == Some(Certainty::Possible) {
        return Ok(());
    }
    Err(draft.refuse_at(
        source,
        at,
        &format!("a class mangles `{new}`, so that this would mean `{used}` and not `{declared}`"),
    ))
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

/// What `word` becomes, if it is the symbol's name with another sigil, as `@note` is for the accessor `note`.
fn with_other_sigil(symbol: &Decl, word: &str, new: &str) -> Option<String> {
    let [(sigil, bare), (own_sigil, own), (_, new)] =
        [word, symbol.name(), new].map(|it| symbol.language().split_sigil(it));
    (bare == own && sigil != own_sigil).then(|| format!("{sigil}{new}"))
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

/// An alias, a default import and a destructured name are names of their own, and so is a key that is set to it.
fn keeps_spelling(query: &Query, family: &[Decl], finding: &Finding, old: &str) -> bool {
    let source = &finding.source;
    let Some(id) = source.facts.token_at(finding.span.start) else { return source.text.slice(finding.span) != old };
    let is_ours = |it: &Decl| family.contains(&query.resolver.canonical(it));
    let token = &source.facts[id];
    if source.word(id) != old {
        return true;
    }
    let is_declaration = *source == family[0].source && token.span == family[0].def().name;
    if is_declaration || token.def.is_some_and(|it| is_ours(&source.symbol(it))) {
        return false;
    }
    let is_forward = || {
        let resolutions = query.resolver.resolve(source, id);
        let mut symbols = resolutions.iter().filter_map(Resolution::symbol);
        let is_set = |it: &Decl| {
            query.resolver.resolve_expr(&it.source, it.def().value).iter().filter_map(Resolution::symbol).any(is_ours)
        };
        !token.is_shorthand && !symbols.clone().any(is_ours) && symbols.any(is_set)
    };
    let is_own = |(source, id): &Namer| source.facts[*id].def.is_some_and(|it| is_ours(&source.symbol(it)));
    query.resolver.namer(source, id).is_some_and(|it| !is_own(&it))
        || (!family[0].def().is(Flags::MEMBER) && (is_forward() || reads_shorthand(query, source, id)))
}

/// A name that a pattern binds is in no doubt, though what it is taken from may be.
fn is_bound_by(name: &Decl, finding: &Finding, id: TokenId) -> bool {
    let (facts, token) = (&name.source.facts, &finding.source.facts[id]);
    name.def().is(Flags::ALIAS)
        && finding.source == name.source
        && token.form == Form::Name
        && facts.lookup(token, name.name()).iter().any(|&def| facts[def].symbol == name.id)
}

/// No server reads an example in the docs or the body of a macro, so there the scope rules are the best witness
/// that there can be.
fn is_beyond_servers(query: &Query, symbol: &Decl, finding: &Finding) -> bool {
    let (source, at) = (&finding.source, finding.span.start);
    let is_steady =
        |id| source.language.is_some_and(|language| language.uses.is_steady_in_macro(query.resolver, source, id));
    matches!(finding.verdict, Verdict::Likely { dispatch: false, .. })
        && (source.facts.comment_or_string_at(at).is_some() || source.facts.token_at(at).is_some_and(is_steady))
        && query.servers.serves(&symbol.source)
}

/// Whether a keyword sets the field in a copy of a value that is declared to have it, as in `replace(self, size=2)`.
fn sets_copy(query: &Query, field: &Decl, Finding { source, span, .. }: &Finding) -> bool {
    let form = source.facts.token_at(span.start).map(|id| source.facts[id].form);
    let (Some(Form::Keyword(Expr::Token(callee))), Some(language)) = (form, source.language) else { return false };
    let Some(copied) = language.editing.copied_by(source, callee) else { return false };
    let meanings = query.resolver.types_of(source, copied);
    let classes = Vec::from_iter(meanings.iter().filter_map(Resolution::symbol).filter(|meant| meant.kind().is_type()));
    let has_it = |class: &&Decl| query.resolver.inherited(class, field.name()) == [Resolution::Symbol(field.clone())];
    !classes.is_empty() && classes.iter().all(has_it)
}

/// Which of the two things that a shorthand such as `{ size }` names is renamed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Half {
    Key,
    Value,
}

/// A pattern reads the symbol by its key, and an object is given it as a value.
fn half_of_use(source: &Source, id: TokenId) -> Half {
    if source.facts[id].def.is_some_and(|it| source.facts[it].is(Flags::ALIAS)) { Half::Key } else { Half::Value }
}

/// Whether `id` reads the key of a shorthand, as in `table.f` after `table = { f }`. That key keeps its name.
fn reads_shorthand(query: &Query, source: &Arc<Source>, id: TokenId) -> bool {
    let (Form::Member(receiver), true) = (source.facts[id].form, source.has(Traits::OBJECT_SHORTHANDS)) else {
        return false;
    };
    let has_shorthand = |owner: &Decl| {
        let mut tokens = owner.source.facts.tokens_in(owner.def().whole);
        owner.kind() != SymbolKind::Module
            && tokens.any(|(it, token)| token.is_shorthand && owner.source.word(it) == source.word(id))
    };
    let is_shorthand = |hit: &Hit| {
        let home = query.resolver.source_at(hit.path.as_ref()?)?;
        Some(home.facts[home.facts.token_at(hit.offset_in(&home.text)?)?].is_shorthand)
    };
    let definition = async |lease: &Lease<'_>| lease.definition(source.facts[id].span.start).await;
    query.resolver.resolve(source, id).iter().all(|it| it.symbol().is_none())
        && (query.resolver.resolve_expr(source, receiver).iter().filter_map(Resolution::symbol).any(has_shorthand)
            || query
                .servers
                .ask(source, &definition)
                .is_some_and(|hits| hits.iter().any(|it| is_shorthand(it) == Some(true))))
}

/// Nothing, where the way to write it out is not known.
fn respell(source: &Arc<Source>, id: TokenId, new: &str, half: Half) -> Option<(Span, String)> {
    let (token, old) = (source.facts[id].span, source.word(id));
    let (key, value) = if half == Half::Key { (new, old) } else { (old, new) };
    match source.language?.editing.respelling(source, id) {
        Respelling::Plain => Some((token, new.to_owned())),
        Respelling::Shorthand { start } => Some((
            Span { start, ..token },
            format!("{key}: {}{value}", source.text.slice(Span { start, end: token.start })),
        )),
        Respelling::Attribute(braces) => Some((braces, format!("{key}={{{value}}}"))),
        Respelling::Directive { end, marks: [open, close] } => {
            let modifiers = source.text.slice(Span { start: token.end, end });
            Some((Span { end, ..token }, format!("{key}{modifiers}={open}{value}{close}")))
        }
        Respelling::Unknown => None,
    }
}
