//! Finds the one symbol that a target names, or says why there is not exactly one.

mod dependency;
mod keys;
mod paths;
mod suggestions;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::model::{
    Certainty, Error, ErrorKind, Position, QualifiedName, Result, Role, SymbolKind, Target, Witness, count, some_of,
};
use crate::frameworks::Frameworks;
use crate::frameworks::LinkedKey;
use crate::lang::{Language, Traits};
use crate::lsp::Hit;
use crate::query::{Query, Spot};
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::syntax::{Flags, Form, TokenId, TokenMarks};
use crate::workspace::{File, shared_depth};
use suggestions::{near_words, not_found};

pub use keys::{KeyTarget, key, template_named};
pub use paths::{file_named, path_named, source_named};

const MAX_CANDIDATES: usize = 30;

pub struct Found {
    pub symbol: Decl,
    /// How sure it is that the target means this symbol, and on whose word.
    pub certainty: Certainty,
    pub witness: Witness,
}

/// Servers are then let run in the symbol's repo, and in no other that finding it did not need.
pub fn resolve(query: &Query, input: &str) -> Result<Found> {
    let found = find(query, input)?;
    let source = &found.symbol.source;
    if !query.show.may_show(source) {
        return Err(ErrorKind::Refused.because("the target is in a file that this server does not give out"));
    }
    let home = if source.is_foreign() { query.dir } else { source.path() };
    query.scope.serve_in(home);
    query.scope.aim_at(home);
    Ok(found)
}

/// The workspace's own symbols that a name may mean. None, if more than `most_files` hold it.
pub fn namesakes(query: &Query, name: &str, most_files: usize) -> Vec<Decl> {
    let Ok(Target::Name { path: None, name }) = Target::parse(name) else { return Vec::new() };
    let mut files = files_with(query, &[name.last().to_owned()].into());
    files.retain(|file| file.path.starts_with(&query.snapshot.root));
    if files.len() > most_files {
        return Vec::new();
    }
    files.extend(components_named(query, name.last()));
    let mut symbols = distinct(query, best_matches(query, &query.files.load(&files, true), &name));
    symbols.retain(|symbol| !is_minor(symbol) && symbol.name() == name.last());
    symbols
}

fn find(query: &Query, input: &str) -> Result<Found> {
    query.budget.report("finding the target");
    // A component's path names the component, but `plugins.vue` may be a member.
    let is_component = Language::from_path(input.as_ref()).is_some_and(Language::is_component)
        && (path_named(query, input).is_ok() || (input.contains('/') && !input.contains([':', '#'])));
    if is_component && let Some(symbol) = source_named(query, input)?.symbols().find(|it| it.def().is_file()) {
        return Ok(Found { symbol, certainty: Certainty::Confirmed, witness: Witness::Syntax });
    }
    if let Some(handlers) = keys::handler(query, input)? {
        return Ok(Found {
            symbol: the_one(query, input, handlers)?,
            certainty: Certainty::Likely,
            witness: Witness::Syntax,
        });
    }
    let by_index = query.indexes.symbols_for(input.trim());
    let symbols = match Target::parse(input)? {
        _ if !by_index.is_empty() => by_index,
        Target::Place { path, line, column } => return at_place(query, &source_named(query, &path)?, line, column),
        Target::Name { path: Some(path), name } => in_file(query, &source_named(query, &path)?, &name)?,
        Target::Name { path: None, name } => anywhere(query, &name)?,
        Target::Export { package, name } => match exported(query, &package, &name) {
            Ok(symbols) => symbols,
            Err(why) => return dependency::find(query, &package, &name).unwrap_or(Err(why)),
        },
    };
    Ok(Found { symbol: the_one(query, input, symbols)?, certainty: Certainty::Confirmed, witness: Witness::Syntax })
}

fn the_one(query: &Query, input: &str, symbols: Vec<Decl>) -> Result<Decl> {
    let mut symbols = distinct(query, symbols);
    if symbols.len() == 1 {
        return Ok(symbols.remove(0));
    }
    let shown =
        if symbols.len() > MAX_CANDIDATES { format!(" (the first {MAX_CANDIDATES} follow)") } else { String::new() };
    let message = format!("`{input}` matches {}{shown}; ask again with an id", count(symbols.len(), "symbol"));
    Err(with_candidates(query, ErrorKind::Ambiguous.because(message), &symbols))
}

fn distinct(query: &Query, symbols: Vec<Decl>) -> Vec<Decl> {
    let mut symbols: Vec<_> = symbols.into_iter().map(|symbol| query.resolver.canonical(&symbol)).collect();
    symbols.sort_by(|a, b| (a.source.path(), a.def().name).cmp(&(b.source.path(), b.def().name)));
    symbols.dedup();
    symbols
}

fn with_candidates(query: &Query, error: Error, symbols: &[Decl]) -> Error {
    Error { candidates: symbols.iter().take(MAX_CANDIDATES).map(|symbol| query.show.symbol(symbol)).collect(), ..error }
}

/// A component need not hold its own name.
fn components_named(query: &Query, name: &str) -> Vec<Arc<File>> {
    let components = query.snapshot.own_files().filter(|file| file.language.is_some_and(Language::is_component));
    components.filter(|file| file.name().split('.').next() == Some(name)).cloned().collect()
}

fn anywhere(query: &Query, name: &QualifiedName) -> Result<Vec<Decl>> {
    let files = files_with(query, &[name.last().to_owned()].into());
    // Other repos are many and their names are not the asker's, so they count only if this tree has no match.
    let (own, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| it.path.starts_with(&query.snapshot.root));
    let mut sources = query.files.load(&own, false);
    sources.extend(query.files.load(&components_named(query, name.last()), false));
    let mut matching = best_matches(query, &sources, name);
    if matching.iter().all(is_minor) && !others.is_empty() {
        sources.extend(query.files.load(&others, false));
        matching = best_matches(query, &sources, name);
    }
    let is_variable = || {
        query
            .frameworks
            .ties_of_key(LinkedKey::Variable(name.last()))
            .iter()
            .any(|tie| tie.is_sure && tie.role == Role::Read)
    };
    if matches!(&name.parts[..], [only] if !only.contains(char::is_lowercase))
        && matching.iter().all(|symbol| symbol.owner().is_some_and(|owner| !owner.kind().is_type()))
        && is_variable()
    {
        return Err(with_candidates(
            query,
            ErrorKind::Ambiguous.because(format!("`{name}` is a variable of the environment; ask for `env:{name}`")),
            &matching,
        ));
    }
    if matching.is_empty() {
        // It may be a name that only an import or an export gives.
        let resolutions = sources.iter().flat_map(|source| query.resolver.follow(Module::of(source), &name.parts));
        matching.extend(resolutions.filter_map(|resolution| resolution.symbol().cloned()));
    }
    if matching.is_empty() {
        // These come last, because it takes a server to see into them.
        matching = best_matches(query, &query.servers.outlined(grammarless_with(query, name.last())), name);
    }
    if !matching.is_empty() {
        return Ok(matching);
    }
    let unrelated = match query.scope.count_unrelated(|_, _| true) {
        0 => String::new(),
        repos => {
            format!(" (unrelated to it, and not searched unless `--scope` names one: {})", count(repos, "known repo"))
        }
    };
    let unread = gaps(query) + &unrelated;
    let near = near_words(query, name.last());
    Err(not_found(query, &format!("in {}{unread}", query.snapshot.root.display()), name, &sources_with(query, &near)))
}

fn in_file(query: &Query, source: &Arc<Source>, name: &QualifiedName) -> Result<Vec<Decl>> {
    let mut matching = best_matches(query, std::slice::from_ref(source), name);
    if matching.is_empty() && name.ordinal.is_none() {
        // The file may only import or re-export it.
        let resolutions = query.resolver.follow(Module::of(source), &name.parts);
        matching.extend(resolutions.iter().filter_map(Resolution::symbol).cloned());
    }
    if matching.is_empty() {
        let unread = if source.is_grammarless() { gaps(query) } else { String::new() };
        let place = format!("in {}{unread}", query.snapshot.display(source.path()));
        return Err(not_found(query, &place, name, std::slice::from_ref(source)));
    }
    Ok(matching)
}

fn exported(query: &Query, package: &str, name: &QualifiedName) -> Result<Vec<Decl>> {
    let modules = query.resolver.modules_named(package);
    let declared: Vec<_> =
        Language::families().flat_map(|family| query.resolver.packages().called(family, package)).collect();
    if modules.is_empty() && declared.is_empty() {
        return Err(ErrorKind::NotFound
            .because(format!("the workspace has no package `{package}`, and none is installed for it")));
    }
    let resolutions: Vec<_> =
        modules.into_iter().flat_map(|module| query.resolver.follow(module, &name.parts)).collect();
    let mut symbols: Vec<_> = resolutions.iter().filter_map(Resolution::symbol).cloned().collect();
    if symbols.is_empty() {
        // It may be in a submodule, or in a package whose import name is not its own.
        let offers = declared
            .iter()
            .flat_map(|it| query.resolver.packages().public_api(it))
            .filter(|it| it.name == name.parts[0]);
        let resolutions =
            offers.flat_map(|it| query.resolver.follow_from(vec![Resolution::Symbol(it.symbol)], &name.parts[1..]));
        symbols.extend(resolutions.filter_map(|it| it.symbol().cloned()));
    }
    if symbols.is_empty() {
        // An index does not say what is exported.
        let mut sources = sources_with(query, &[name.last().to_owned()].into());
        sources
            .retain(|it| it.text.is_stand_in() && declared.iter().any(|package| it.path().starts_with(&package.root)));
        symbols = best_matches(query, &sources, name);
    }
    if symbols.is_empty() {
        let near = sources_with(query, &near_words(query, name.last()));
        return Err(not_found(query, &format!("among the exports of `{package}`"), name, &near));
    }
    Ok(symbols)
}

fn sources_with(query: &Query, words: &BTreeSet<String>) -> Vec<Arc<Source>> {
    query.files.load(&files_with(query, words), false)
}

fn files_with(query: &Query, words: &BTreeSet<String>) -> Vec<Arc<File>> {
    let mut files = query.files.holding(words, None);
    files.retain(|file| file.language.is_some() || file.path.extension().is_none());
    files
}

fn grammarless_with(query: &Query, word: &str) -> Vec<Arc<Source>> {
    let mut files = query.files.holding(&[word.to_owned()].into(), None);
    files.retain(|file| file.language.is_none() && !query.config.servers_by_extension(&file.path).is_empty());
    query.files.load(&files, false)
}

/// The gaps so far, for an error, which has no other place for them.
fn gaps(query: &Query) -> String {
    let gaps = query.account.coverage([]).gaps.into_iter().map(|gap| format!("{}; {}", gap.message, gap.fix));
    gaps.chain(query.files.left_out_note()).map(|why| format!(" ({why})")).collect::<Vec<_>>().concat()
}

/// The symbols that `name` fits best: by their whole qualified name, else by its end. Locals come last.
fn best_matches(query: &Query, sources: &[Arc<Source>], name: &QualifiedName) -> Vec<Decl> {
    let fit = |symbol: &Decl| {
        let path = symbol.path();
        let qualifiers = name.parts[..name.parts.len() - 1].iter().map(String::as_str);
        let wanted: Vec<&str> = qualifiers.chain([symbol.name()]).collect();
        let fits = match name.ordinal {
            Some(_) => symbol.qualified_name() == name.to_string(),
            None => {
                path.ends_with(&wanted)
                    || wanted.strip_suffix(&path[..]).is_some_and(|module| is_module_of(symbol, module))
            }
        };
        // In `Cart.java`, `Cart.Cart` is the constructor before it is the class.
        let by_module = path.len() < wanted.len();
        fits.then_some((
            is_minor(symbol),
            path.len() > wanted.len(),
            symbol.source.facts.is_local(symbol.id),
            by_module,
        ))
    };
    let named = sources.iter().flat_map(Source::symbols).filter(|symbol| is_spelled(symbol, name.last()));
    let fitting: Vec<_> = named.filter_map(|symbol| Some((fit(&symbol)?, symbol))).collect();
    let best = fitting.iter().map(|(fit, _)| *fit).min();
    let (matching, others): (Vec<_>, Vec<_>) = fitting.into_iter().partition(|(fit, _)| Some(*fit) == best);
    let namesakes =
        distinct(query, others.into_iter().filter(|((minor, ..), _)| !minor).map(|(_, symbol)| symbol).collect());
    if !namesakes.is_empty() && sources.len() > 1 {
        query.gaps.note(format!(
            "other symbols have this name: {}",
            some_of(namesakes.iter().map(|symbol| query.show.id(symbol)))
        ));
    }
    matching.into_iter().map(|(_, symbol)| symbol).collect()
}

/// A variable can be asked for with a sigil that is no part of its name.
fn is_spelled(symbol: &Decl, word: &str) -> bool {
    let has_sigil = symbol.source.has(Traits::SIGILS) && !symbol.kind().is_callable() && !symbol.kind().is_type();
    symbol.name() == if has_sigil { symbol.language().split_sigil(word).1 } else { word }
}

/// A local variable or a key of an object literal, which is seldom what a bare name is meant for.
fn is_minor(symbol: &Decl) -> bool {
    let is_local = symbol.source.facts.is_local(symbol.id) && !symbol.kind().is_callable() && !symbol.kind().is_type();
    is_local || symbol.owner().is_some_and(|owner| owner.def().is_anonymous())
}

/// Whether `qualifiers` spell the end of the path of the symbol's file, as in `views.index`.
fn is_module_of(symbol: &Decl, qualifiers: &[&str]) -> bool {
    let module = symbol.source.path().with_extension("");
    let qualifiers = PathBuf::from_iter(qualifiers);
    module.ends_with(&qualifiers)
        || symbol.language().files.folder_module.is_some_and(|entry| module.ends_with(qualifiers.join(entry)))
}

fn at_place(query: &Query, source: &Arc<Source>, line: u32, column: Option<u32>) -> Result<Found> {
    let path = query.snapshot.display(source.path());
    let place = column.map_or_else(|| format!("{path}:{line}"), |column| format!("{path}:{line}:{column}"));
    let missing = |why: &str| ErrorKind::NotFound.because(format!("{place} {why}"));
    let whole_line = source.text.line(line - 1).ok_or_else(|| missing("is past the end of the file"))?;
    let defined = |symbol| Found { symbol, certainty: Certainty::Confirmed, witness: Witness::Syntax };
    let Some(column) = column else {
        let on_line = source.facts.defs().filter(|(_, def)| whole_line.contains(def.name.start) && !def.is_anonymous());
        let mut symbols = on_line.filter(|(_, def)| !matches!(def.kind, SymbolKind::Parameter | SymbolKind::Import));
        let (first, _) = symbols.next().ok_or_else(|| missing("defines nothing; add the column of a name"))?;
        return Ok(defined(query.resolver.canonical(&source.symbol(first))));
    };
    let offset =
        source.text.offset_of(Position { line, column }).ok_or_else(|| missing("is past the end of its line"))?;
    let token = source
        .facts
        .token_at(offset)
        .or_else(|| {
            source.facts.token_at(offset + 1).filter(|&id| source.facts[id].marks.contains(TokenMarks::HAS_SIGIL))
        })
        .ok_or_else(|| missing(&format!("is not on a name in code: {}", query.show.quote(source, offset))))?;
    match source.facts[token].def.map(|def| source.symbol(def)) {
        Some(own) if Frameworks::binds_prop(&own) => Ok(defined(query.frameworks.declared_prop(&own).unwrap_or(own))),
        Some(own) if !own.def().is(Flags::ALIAS) => Ok(defined(query.resolver.canonical(&own))),
        _ if source.is_grammarless() => match query.servers.symbol_of_word(source, token) {
            Some(symbol) => Ok(Found { symbol, certainty: Certainty::Confirmed, witness: Witness::Lsp }),
            None => Err(missing(&format!("is on a word that the server finds no definition for{}", gaps(query)))),
        },
        // A name in a pattern stands for the member that it reads, where that is known.
        Some(own) if own.kind() != SymbolKind::Import => at_use(query, source, token, &place)
            .or_else(|error| if error.kind == ErrorKind::NotFound { Ok(defined(own)) } else { Err(error) }),
        _ => at_use(query, source, token, &place),
    }
}

/// The symbols among `meanings` that `token` names. At a call, servers add the constructor or the
/// signature that runs, and for a library both its source and a stub of it.
pub fn named_by(source: &Source, token: TokenId, resolutions: &[Resolution]) -> Vec<Decl> {
    let rank = |symbol: &Decl| {
        (
            symbol.name() != source.word(token),
            symbol.kind() == SymbolKind::Constructor,
            symbol.source.path().extension().is_some_and(|it| it == "pyi"),
        )
    };
    let symbols = resolutions.iter().filter_map(Resolution::symbol);
    let best = symbols.clone().map(rank).min();
    let mut symbols: Vec<_> = symbols.filter(|it| Some(rank(it)) == best).cloned().collect();
    symbols.dedup_by(|a, b| a.source.is_foreign() && b.source.is_foreign() && a.name() == b.name());
    symbols
}

/// The field that a member reads, if a shorthand such as `{ size }` makes it.
pub fn shorthand_read_by(query: &Query, source: &Arc<Source>, token: TokenId) -> Option<Decl> {
    may_read_shorthand(query, source, token).then_some(())?;
    query.scope.serve_in(source.path());
    let spot = Spot { source: Arc::clone(source), offset: source.facts[token].span.start };
    shorthand_among(query, source, token, &query.servers.probe(&[spot], source, &[]).remove(&0)?)
}

fn shorthand_among(query: &Query, source: &Arc<Source>, token: TokenId, hits: &[Hit]) -> Option<Decl> {
    let [hit] = hits else { return None };
    query.servers.shorthand_at(hit).filter(|_| may_read_shorthand(query, source, token))
}

/// A shorthand among a module's exports is no such field, and the rules follow it.
fn may_read_shorthand(query: &Query, source: &Arc<Source>, token: TokenId) -> bool {
    source.has(Traits::OBJECT_SHORTHANDS)
        && matches!(source.facts[token].form, Form::Member(_))
        && query.resolver.resolve(source, token).iter().all(|it| it.symbol().is_none())
}

fn at_use(query: &Query, source: &Arc<Source>, token: TokenId, place: &str) -> Result<Found> {
    let spot = Spot { source: Arc::clone(source), offset: source.facts[token].span.start };
    let indexed = query.indexes.resolve_token(source, token);
    // A use of another repo's symbol is no reason to start a server in this one.
    let repo = |source: &Source| &query.snapshot.repo_of(source.path()).name;
    let hits = if indexed
        .as_ref()
        .is_some_and(|it| !it.is_inferred && !it.is_unsettled && repo(&it.symbols[0].source) != repo(source))
    {
        Vec::new()
    } else {
        query.scope.serve_in(source.path());
        query.servers.probe(&[spot], source, &[]).remove(&0).unwrap_or_default()
    };
    let landed = named_by(source, token, &hits.iter().flat_map(|hit| query.servers.landing(hit)).collect::<Vec<_>>());
    let by_rules = named_by(source, token, &query.resolver.resolve(source, token));
    // A function is what a reader wants of `auth.login()`, though the key that holds it is a symbol of its own.
    let key = shorthand_among(query, source, token, &hits).filter(|_| !landed.iter().any(|it| it.kind().is_callable()));
    let landed = key.map_or(landed, |key| vec![key]);
    // In code that it cannot compile, a server may point at whatever is nearest.
    let has_its_name = |symbols: &[Decl]| symbols.iter().any(|it| it.name() == source.word(token));
    let (symbols, certainty, witness) = if let Some(indexed) = indexed.filter(|_| landed.is_empty()) {
        let resolutions: Vec<_> = indexed.symbols.into_iter().map(Resolution::Symbol).collect();
        (
            named_by(source, token, &resolutions),
            if indexed.is_inferred { Certainty::Likely } else { Certainty::Confirmed },
            Witness::Scip,
        )
    } else if landed.is_empty() || (!has_its_name(&landed) && has_its_name(&by_rules)) {
        (by_rules, Certainty::Likely, Witness::Syntax)
    } else {
        (landed, Certainty::Confirmed, Witness::Lsp)
    };
    if symbols.is_empty() {
        let name = source.word(token);
        let gaps = gaps(query);
        let namesakes = best_matches(
            query,
            &sources_with(query, &[name.to_owned()].into()),
            &QualifiedName { parts: vec![name.to_owned()], ordinal: None },
        );
        let error = ErrorKind::NotFound.because(format!("nothing can tell which symbol `{name}` at {place} is{gaps}"));
        // Best guess first: of the type that this file names most, and then the nearest.
        let mut namesakes = distinct(query, namesakes);
        namesakes.sort_by_cached_key(|it| {
            let mentions = it.owner().map_or(0, |owner| source.tokens_named(owner.name()).len());
            std::cmp::Reverse((mentions, shared_depth(it.source.path(), source.path())))
        });
        return Err(with_candidates(query, error, &namesakes));
    }
    Ok(Found { symbol: the_one(query, place, symbols)?, certainty, witness })
}
