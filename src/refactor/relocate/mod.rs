//! Moves top-level symbols to another file.

mod augmentations;
mod barrels;
mod completions;
mod cycles;
mod loading;
mod needs;
mod patches;
mod reach;
mod referring;
mod repeats;
mod traits;
mod users;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::declarators::{Declarator, Leaving, leaving};
use super::draft::{Draft, check_ours};
use super::extents::{indentation, is_blank, with_trailing_comment};
use super::files::ChangedFiles;
use super::imports::FileImports;
use crate::base::model::{Choices, Error, ErrorKind, Result, Role, Span, SymbolKind, some_of};
use crate::edit::{Edit, Edits};
use crate::lang::{Importing, Language, Traits, is_declaration_file};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{DEFAULT_EXPORT, DefId, Facts, Flags, Form, ScopeId, ScopeKind, Token};

struct Relocation<'a, 'q> {
    draft: &'a mut Draft<'q>,
    rules: &'static dyn Importing,
    /// It sees the file `to`, even if that is new.
    resolver: &'a Resolver,
    from: Arc<Source>,
    to: Arc<Source>,
    symbols: Vec<Decl>,
    /// What moves, in order, and the edits within it.
    code: Vec<Span>,
    inner: Edits,
    /// Those parts of it that leave a statement behind.
    declarators: Vec<Declarator>,
    /// The statements that stay, and that the destination gets too.
    repeated: Vec<Span>,
    files: ChangedFiles,
    /// The names that `from` and `to` have to offer to other files.
    offered: [BTreeSet<String>; 2],
    /// The names that the code takes from around it.
    needed: BTreeSet<String>,
}

pub(super) fn move_symbols<'a>(
    query: &'a Query<'a>,
    inputs: &[String],
    to: &str,
    choices: &'a Choices,
) -> Result<Draft<'a>> {
    let mut draft = Draft::new(query, choices)?;
    let mut symbols =
        inputs.iter().map(|input| Ok(locate::resolve(query, input)?.symbol)).collect::<Result<Vec<_>>>()?;
    symbols.sort_by_key(|symbol| symbol.def().name);
    symbols.dedup();
    let from = Arc::clone(&symbols.first().ok_or_else(|| ErrorKind::Usage.because("say what is to be moved"))?.source);
    let path = super::moves::destination_named(query, from.path(), to);
    let ids = some_of(symbols.iter().map(|symbol| query.show.id(symbol)));
    draft.begin(from.path(), format!("move {ids} to {}", query.snapshot.display(&path)))?;
    let rules = check_places(query, &symbols, &path)?;

    let mut files = ChangedFiles::default();
    let resolver = with_destination(&mut draft, rules, &from, &path, &mut files)?;
    let to = query
        .snapshot
        .file(&path)
        .map_or_else(|| resolver.source_at(&path), |file| query.resolver.load(file, None).ok());
    let to = to.ok_or_else(|| cannot(&format!("{} cannot be read", query.show.path(&path))))?;
    let (mut code, inner, declarators) = code_of(&draft, rules, &symbols, !rules.share_names(&from, &to))?;
    code.extend(completions::completions_of(&mut draft, &symbols));
    let code = Span::outermost(code);
    let old = files.of(query.resolver, &from);
    old.cuts.extend(code.iter().filter(|&&piece| declarators.iter().all(|declarator| declarator.own != piece)));
    for declarator in &declarators {
        old.cut_within(declarator.cut);
    }
    super::initialisers::doubt_move(&mut draft, &symbols);
    let is_moved = |meant: &Resolution| meant.symbol().is_some_and(|symbol| symbols.contains(symbol));
    if let Some(hidden) = super::places::hidden_name(query, &path, &is_moved) {
        draft.doubt(&hidden);
    }
    let (offered, needed) = Default::default();
    let mut relocation = Relocation {
        draft: &mut draft,
        rules,
        resolver: &resolver,
        from,
        to,
        symbols,
        code,
        inner,
        declarators,
        repeated: Vec::new(),
        files,
        offered,
        needed,
    };
    relocation.prepare()?;
    relocation.update_users()?;
    relocation.follow_augmentations()?;
    relocation.check_names()?;
    relocation.bring_needs()?;
    relocation.doubt_strings();
    relocation.doubt_patches();
    relocation.avoid_cycles()?;
    relocation.finish()?;
    draft.rewrites_imports = true;
    Ok(draft)
}

fn cannot(why: &str) -> Error {
    ErrorKind::Refused.because(format!("that cannot be moved there: {why}"))
}

fn check_places(query: &Query, symbols: &[Decl], to: &Path) -> Result<&'static dyn Importing> {
    let (from, language) = (&symbols[0].source, symbols[0].language());
    let is_source = |it: Language| it.family() == language.family() && !it.is_embedded();
    let existing = to.ancestors().skip(1).find(|it| it.symlink_metadata().is_ok()).unwrap_or(to);
    check_ours(query, to)?;
    let why = match language.editing.importing().filter(|_| is_source(language)) {
        None => format!("symnav does not move the symbols of {}", language.name()),
        _ if symbols.iter().any(|it| it.source != *from) => "the symbols of one move have to be in one file".to_owned(),
        _ if let Some(inner) = symbols.iter().find(|it| !it.is_top_level()) => {
            format!("`{}` is not at the top level of its file", inner.path().join("."))
        }
        _ if to == from.path() => "it is there already".to_owned(),
        _ if !Language::from_path(to).is_some_and(is_source) => {
            format!("{} is no file of {}", query.show.path(to), language.name())
        }
        _ if is_declaration_file(to) != is_declaration_file(from.path()) && !symbols.iter().all(is_erased) => {
            "one of the two files only declares types, and none of its code is run".to_owned()
        }
        _ if query.snapshot.repo_of(to) != query.snapshot.repo_of(from.path()) => {
            "a move stays within one repo".to_owned()
        }
        _ if query.snapshot.file(to).is_none() && to.symlink_metadata().is_ok() => {
            "something else has that path".to_owned()
        }
        _ if !existing.is_dir() || dunce::canonicalize(existing).is_ok_and(|real| real != existing) => {
            "the way there is not all plain folders".to_owned()
        }
        Some(rules) => return Ok(rules),
    };
    Err(cannot(&why))
}

/// Whether nothing is left of it at run time.
fn is_erased(symbol: &Decl) -> bool {
    let is_type = |part: &Decl| matches!(part.kind(), SymbolKind::Interface | SymbolKind::Type);
    symbol.source.has(Traits::ERASED_TYPES) && parts_of(symbol).iter().all(is_type)
}

/// Makes the file at `path` if there is none, and gives a resolver that sees it.
fn with_destination(
    draft: &mut Draft,
    rules: &dyn Importing,
    from: &Arc<Source>,
    path: &Path,
    files: &mut ChangedFiles,
) -> Result<Resolver> {
    let (query, mut texts) = (draft.query, BTreeMap::new());
    if query.snapshot.file(path).is_none() {
        let introduction = rules.introduce(query.resolver, path, from).map_err(|why| cannot(&why))?;
        draft.created.extend(introduction.companions.into_iter().map(|path| (path, String::new())));
        draft.created.insert(path.to_owned(), introduction.header);
        texts.clone_from(&draft.created);
        if let Some((parent, at, text)) = introduction.declaration {
            let (before, after) = parent.text.as_str().split_at(at as usize);
            texts.insert(parent.path().to_owned(), [before, &text, after].concat());
            files.of(query.resolver, &parent).edits.push((Span { start: at, end: at }, text));
        }
    }
    let texts = texts.iter().map(|(path, text)| (path.as_path(), text.as_str())).collect();
    Ok(query.resolver.with_overlay(&query.snapshot.with_overlay(&texts, &Path::to_owned)))
}

/// The declarations outside a type that give it its methods.
pub(super) fn blocks_of(query: &Query, symbol: &Decl) -> Vec<Decl> {
    if !symbol.kind().is_type() || !symbol.source.has(Traits::EXTENSIONS | Traits::COMPILED) {
        return Vec::new();
    }
    let is_block = |it: &Decl| match () {
        () if it.def().scope != ScopeId::FILE => false,
        () if it.def().is(Flags::QUALIFIED) => {
            it.owner().is_some_and(|owner| query.resolver.extended(&owner).unwrap_or(owner) == *symbol)
        }
        () => {
            it.source.has(Traits::TRAIT_BLOCKS)
                && it.def().is(Flags::EXTENSION)
                && query.resolver.extended(it).as_ref() == Some(symbol)
        }
    };
    let sources = query.resolver.unit_with(&symbol.source, symbol.name());
    sources.iter().flat_map(|source| source.facts.defs().map(|(id, _)| source.symbol(id))).filter(is_block).collect()
}

/// The stretches that move: each declaration with its comments, and the blocks of a type. The edits take a declaration
/// out of its group.
fn code_of(
    draft: &Draft,
    rules: &dyn Importing,
    symbols: &[Decl],
    changes_module: bool,
) -> Result<(Vec<Span>, Edits, Vec<Declarator>)> {
    let mut declarators = Vec::new();
    let (from, mut code, mut edits) = (&symbols[0].source, Vec::new(), Edits::default());
    for symbol in symbols {
        let blocks = blocks_of(draft.query, symbol);
        let twins = draft.query.resolver.declarations(symbol);
        let is_tied = |it: &&Decl| {
            it.source != *from && changes_module && (it.def().is(Flags::QUALIFIED) || !it.def().is(Flags::EXTENSION))
        };
        if let Some(apart) = blocks.iter().chain(&twins).find(is_tied) {
            return Err(draft.refuse_at(&apart.source, apart.def().name.start, "a part of it is in another file"));
        }
        for part in parts_of(symbol).into_iter().chain(blocks.into_iter().filter(|it| it.source == *from)) {
            // A function that sets a global takes that statement along.
            let sets_it = |other: &Decl| {
                other.def().body.is_some_and(|body| (body..other.def().whole.end).contains(&part.def().name.start))
            };
            if symbols.iter().any(sets_it) {
                continue;
            }
            if let Some(group) = whole_group(rules, &part, symbols) {
                code.push(group);
                continue;
            }
            let extent = match leaving(draft, &part, symbols)? {
                Leaving::Whole(extent) => extent,
                Leaving::Part(declarator) => {
                    code.push(declarator.own);
                    declarators.push(declarator);
                    continue;
                }
            };
            let piece = with_trailing_comment(from, extent.with_docs());
            let refuse = |why| draft.refuse_at(from, part.def().name.start, why);
            if part.kind() == SymbolKind::Import {
                return Err(refuse("an import gives its name another meaning"));
            }
            if !indentation(from, extent.span.start).is_empty() {
                for (span, text) in rules.ungroup(&part, piece).map_err(refuse)? {
                    edits.add(Edit { span, text });
                }
            }
            code.push(piece);
        }
    }
    Ok((code, edits, declarators))
}

/// The statement that declares a symbol among others, with its comments, if they all move.
fn whole_group(rules: &dyn Importing, symbol: &Decl, moving: &[Decl]) -> Option<Span> {
    let is_moving = |name: &Span| moving.iter().any(|symbol| symbol.def().name == *name);
    rules.group_of(symbol).filter(|names| names.iter().all(is_moving))?;
    let (group, start) = crate::syntax::statement_at(symbol.language(), &symbol.source.text, symbol.def().name.start)?;
    Some(Span { start, ..group })
}

/// Its overloads and its variants for other builds, and at the top level all else that its file calls so.
fn parts_of(symbol: &Decl) -> Vec<Decl> {
    let facts = &symbol.source.facts;
    let namesakes = facts.bound_in(symbol.def().scope, symbol.name()).iter().filter(|_| symbol.is_top_level());
    let is_beside = |&def: &DefId| facts[def].scope == symbol.def().scope;
    let all = namesakes.chain([&symbol.id]).flat_map(|&def| facts.declarations(def).filter(is_beside).chain([def]));
    BTreeSet::from_iter(all).into_iter().map(|id| Decl { id, ..symbol.clone() }).collect()
}

impl Relocation<'_, '_> {
    fn is_moved(&self, source: &Source, span: Span) -> bool {
        *source == *self.from && self.code.iter().any(|code| code.covers(span))
    }

    /// An edit within the code that moves goes with that.
    fn edit(&mut self, source: &Arc<Source>, span: Span, text: String) {
        if self.is_moved(source, span) {
            self.inner.add(Edit { span, text });
        } else {
            self.files.of(self.draft.query.resolver, source).edits.push((span, text));
        }
    }

    fn imports(&mut self, source: &Arc<Source>) -> Result<&mut FileImports> {
        let imports = self.files.of(self.draft.query.resolver, source).imports.as_mut();
        imports.ok_or_else(|| {
            cannot(&format!("symnav cannot write the imports of {}", self.draft.query.show.path(source.path())))
        })
    }

    /// The symbols must not take a name that the destination has, or has a use for.
    fn check_names(&mut self) -> Result<()> {
        let (query, to) = (self.draft.query, Arc::clone(&self.to));
        let sharing = Vec::from_iter(
            query
                .snapshot
                .files_under(to.path().parent().unwrap_or(to.path()))
                .iter()
                .filter(|file| to.has(Traits::FOLDER_IS_PACKAGE) && file.language == to.language)
                .cloned(),
        );
        let mut homes = query.files.load(&sharing, true);
        homes.retain(|home| self.rules.share_names(home, &to) && *home != self.from && *home != to);
        for (symbol, home) in
            self.symbols.clone().iter().flat_map(|symbol| homes.iter().chain([&to]).map(move |home| (symbol, home)))
        {
            let file = self.files.of(query.resolver, home);
            let is_dropped = |span: Span| {
                home.facts.import_statement_at(span.start).is_some()
                    && file.imports.as_ref().is_some_and(|it| it.at(span.start).is_none())
            };
            let is_rival = |&&id: &&_| {
                let (token, resolutions): (&Token, _) = (&home.facts[id], query.resolver.resolve(home, id));
                let is_top_level = home
                    .facts
                    .lookup(token, symbol.name())
                    .iter()
                    .all(|&def| home.facts[def].scope == ScopeId::FILE && !home.facts[def].is(Flags::MEMBER));
                let is_name =
                    token.form == Form::Name || token.def.is_some_and(|def| home.facts[def].kind == SymbolKind::Import);
                is_name
                    && is_top_level
                    && token.def.is_none_or(|def| home.symbol(def).is_top_level())
                    && !is_dropped(token.span)
                    && !resolutions.contains(&Resolution::Symbol(symbol.clone()))
            };
            if let Some(&rival) = home.tokens_named(symbol.name()).iter().find(is_rival) {
                return Err(self.draft.refuse_at(
                    home,
                    home.facts[rival].span.start,
                    &format!("`{}` is taken", symbol.name()),
                ));
            }
        }
        let has_default = to.facts.exports.contains_key(DEFAULT_EXPORT);
        if has_default && self.symbols.iter().any(is_default) {
            return Err(cannot("that file has a default export already"));
        }
        Ok(())
    }

    fn prepare(&mut self) -> Result<()> {
        let from = Arc::clone(&self.from);
        for (span, text) in
            self.rules.prepare(self.resolver, &from, &self.to, &self.code).map_err(|why| cannot(&why))?
        {
            self.edit(&from, span, text);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        let (gap, conditions) = (symbols_gap(&to), self.rules.lost_conditions(self.resolver, &from, &to));
        let mut text = String::from_iter(self.repeated.iter().flat_map(|&statement| [from.text.slice(statement), gap]));
        for (index, &piece) in self.code.iter().enumerate() {
            let between =
                index.checked_sub(1).map(|last| from.text.slice(Span { start: self.code[last].end, end: piece.start }));
            let mut edited = self.inner.apply_within(from.text.as_str(), piece);
            if let Some(declarator) = self.declarators.iter().find(|declarator| declarator.own == piece) {
                edited = declarator.alone(from.text.as_str(), &edited);
            }
            text.extend([
                between.map_or("", |between| if is_blank(between) { between } else { gap }),
                &conditions,
                &edited,
            ]);
        }
        let at = self.place_in_destination()?;
        let (above, below) = to.text.as_str().split_at(at as usize);
        let has_above = !is_blank(above) || self.imports(&to)?.adds_any();
        let ended = above[above.trim_end().len()..].matches('\n').count()
            + usize::from(is_blank(above) || at == self.rules.start_of_code(&to) && !above.ends_with('\n'));
        let before = if has_above { &gap[ended.min(gap.len())..] } else { "" };
        let after = if is_blank(below) { "\n" } else { gap };
        self.files
            .of(query.resolver, &to)
            .edits
            .push((Span { start: at, end: at }, format!("{before}{}{after}", text.replace("\r\n", "\n"))));

        let [staying, moved] = self.offered;
        let old = self.files.of(query.resolver, &from);
        let leaving = self.symbols.iter().filter(|_| !self.rules.stands_for_folder(&from));
        old.unlisted.extend(leaving.map(|symbol| symbol.name().to_owned()));
        old.listed.extend(staying.into_iter().filter(|_| !from.has(Traits::EXPORTS_EVERYTHING)));
        self.files.of(query.resolver, &to).listed.extend(moved);
        self.files.write(self.draft, &from);
        Ok(())
    }

    /// The code goes last, unless the file runs from the top and uses it as it does.
    fn place_in_destination(&self) -> Result<u32> {
        let (to, facts) = (&self.to, &self.to.facts);
        let is_eager = |facts: &Facts, scope| {
            facts.around(scope).all(|it| facts[it].kind != ScopeKind::Function) || facts[scope].kind == ScopeKind::Outer
        };
        // The file may have imported it under another name.
        let resolver = self.draft.query.resolver;
        let is_moved = |meaning: &Resolution| meaning.symbol().is_some_and(|symbol| self.symbols.contains(symbol));
        let aliases = facts.defs().filter(|(_, def)| def.kind == SymbolKind::Import);
        let aliases = aliases.filter(|(_, def)| resolver.resolve_expr(to, def.value).iter().any(is_moved));
        let names = self.symbols.iter().map(Decl::name).chain(aliases.map(|(_, def)| to.text.slice(def.name)));
        let uses = names.flat_map(|name| to.tokens_named(name)).map(|&token| &facts[token]);

        let is_in_code = |token: &&Token| {
            facts.import_statement_at(token.span.start).is_none() && token.def.is_none() && token.role != Role::Export
        };
        let uses = Vec::from_iter(uses.filter(is_in_code));
        // A function of the file that uses it may be called as the file runs.
        let first_call =
            facts.calls.iter().filter(|call| is_eager(facts, facts.scope_at(call.span.start)) && !uses.is_empty());
        let first_call = first_call.filter(|call| {
            call.callee.token().is_some_and(|it| {
                facts
                    .lookup(&facts[it], to.word(it))
                    .iter()
                    .any(|&def| uses.iter().any(|token| facts[def].whole.covers(token.span)))
            })
        });
        let eager = uses
            .iter()
            .filter(|token| is_eager(facts, token.scope))
            .map(|token| token.span.start)
            .chain(first_call.map(|call| call.span.start));
        let end = self.rules.end_of_code(to);
        let Some(first) = eager.min().filter(|&first| first < end && !to.has(Traits::COMPILED)) else { return Ok(end) };
        let around = to
            .top_level()
            .map(|(_, def)| crate::syntax::describe(facts, &to.text, def))
            .find(|it| it.extent.contains(first));
        let lines = std::iter::successors(Some(to.text.line_around(first)), |line| {
            Some(to.text.line_around(line.start.checked_sub(1)?))
        });
        let starts_statement = |line: &Span| {
            to.text.slice(*line).starts_with(crate::base::text::is_word_char)
                && !["else", "elif", "except", "finally"].iter().any(|it| to.text.slice(*line).starts_with(it))
        };
        let at = around.map_or_else(|| { lines }.find(starts_statement).map_or(0, |line| line.start), |it| it.preamble);
        let from = &self.from;
        let needed = self
            .code
            .iter()
            .flat_map(|&code| from.facts.tokens_in(code))
            .filter(|(_, token)| token.def.is_none() && is_eager(&from.facts, token.scope));
        let mut later = needed
            .flat_map(|(id, _)| facts.bound_in(ScopeId::FILE, from.word(id)))
            .filter(|&&def| facts[def].name.start > at);
        later.next().map_or(Ok(at), |&def| {
            Err(self.draft.refuse_at(to, facts[def].name.start, "the file uses it before it has what it needs"))
        })
    }
}

fn symbols_gap(source: &Source) -> &'static str {
    source.language.map_or("\n\n", |language| language.editing.top_level_gap())
}

/// Whether the symbol's own statement makes it the default export.
fn is_default(symbol: &Decl) -> bool {
    let line = symbol.source.text.line_around(symbol.def().name.start);
    let head = symbol.source.text.slice(Span { end: symbol.def().name.start, ..line });
    symbol.source.facts.exports.contains_key(DEFAULT_EXPORT)
        && head.split_whitespace().any(|word| word == DEFAULT_EXPORT)
}
