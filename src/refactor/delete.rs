//! Deletes symbols and files that nothing else uses, with the imports that only they needed.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::declarators::{Leaving, leaving};
use super::draft::Draft;
use super::files::ChangedFiles;
use super::ties;
use crate::audit::{self, Audit, Finding, implicit_gap};
use crate::base::model::{Choices, ErrorKind, Location, Result, Role, Span, SymbolKind, count, some_of};
use crate::base::text::Words;
use crate::frameworks::LinkedKey;
use crate::lang::Traits;
use crate::locate;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Plain, ScopeId, TextKind, Token};

struct Deletion<'a, 'q> {
    draft: &'a mut Draft<'q>,
    files: ChangedFiles,
    /// The files that go whole.
    whole: Vec<Arc<Source>>,
}

/// Why a symbol cannot go, or else a whole file.
pub struct Refusal {
    pub source: Arc<Source>,
    pub symbol: Option<Decl>,
    pub objections: Vec<String>,
}

type AuditOf<'a> = &'a dyn Fn(&Decl) -> Arc<Audit>;

pub(super) fn delete<'a>(mut draft: Draft<'a>, inputs: &[String]) -> Result<Draft<'a>> {
    let query = draft.query;
    let mut deletion = Deletion { draft: &mut draft, files: ChangedFiles::default(), whole: Vec::new() };
    let mut symbols = Vec::new();
    for input in inputs {
        match locate::file_named(query, input) {
            Ok(file) => deletion
                .whole
                .push(ties::linked_source(query, &file).map_or_else(|| locate::source_named(query, input), Ok)?),
            Err(_) => symbols.push(locate::resolve(query, input)?.symbol),
        }
    }
    let symbols = deletion.beside_files(&symbols);
    let ids =
        symbols.iter().map(|it| query.show.id(it)).chain(deletion.whole.iter().map(|it| query.show.file_id(it.path())));
    let title = format!("delete {}", some_of(ids));
    let homes = Vec::from_iter(symbols.iter().map(|it| &it.source).chain(&deletion.whole).cloned());
    homes.iter().rev().try_for_each(|home| deletion.draft.begin(home.path(), title.clone()))?;
    symbols.iter().try_for_each(|symbol| deletion.cut(symbol, &symbols))?;

    let id = |Refusal { source, symbol, .. }: &Refusal| {
        symbol.as_ref().map_or_else(|| query.show.file_id(source.path()), |symbol| query.show.id(symbol))
    };
    let refusals = deletion.refusals(&symbols, &|symbol| Arc::new(audit::audit(query, symbol, false)));
    let mut refusals = Vec::from_iter(refusals.into_iter().map(|refusal| (id(&refusal), refusal.objections)));
    let gaps = query.account.coverage([]).gaps.into_iter().map(|gap| format!("{} ({})", gap.message, gap.fix));
    let first = refusals.iter().position(|(_, objections)| !objections.is_empty()).unwrap_or(0);
    refusals
        .get_mut(first)
        .into_iter()
        .zip([gaps.chain(query.files.left_out_note())])
        .for_each(|((_, own), shared)| own.extend(shared));
    refusals.retain(|(_, objections)| !objections.is_empty());
    if !refusals.is_empty() {
        let each =
            refusals.iter().map(|(id, objections)| format!("{id} cannot be deleted safely: {}", objections.join("; ")));
        return Err(ErrorKind::Refused.because(Vec::from_iter(each).join(". And ")));
    }
    let Deletion { files, whole, .. } = deletion;
    super::initialisers::doubt_delete(&mut draft, &symbols);
    draft.removed = whole.iter().map(|source| Arc::clone(&source.file)).collect();
    files.write(&mut draft, homes.first().ok_or_else(|| ErrorKind::Usage.because("say what is to be deleted"))?);
    draft.rewrites_imports = true;
    Ok(draft)
}

/// What a plan to delete all of these would be refused or blocked for, apart from the query's gaps.
pub fn objections_to_deleting(
    query: &Query,
    symbols: &[Decl],
    files: &[Arc<Source>],
    audit_of: AuditOf,
) -> Result<Vec<Refusal>> {
    let choices = Choices::default();
    let mut draft = Draft::new(query, &choices)?;
    if let Some(home) = symbols.iter().map(|symbol| &symbol.source).chain(files).next() {
        draft.begin(home.path(), String::new())?;
    }
    let mut deletion = Deletion { draft: &mut draft, files: ChangedFiles::default(), whole: files.to_vec() };
    let symbols = deletion.beside_files(symbols);
    let uncut = |symbol: &Decl| {
        let mut objections = super::initialisers::losses(deletion.draft, std::slice::from_ref(symbol));
        objections.extend(deletion.cut(symbol, &symbols).err().map(|error| error.message));
        let (source, symbol) = (Arc::clone(&symbol.source), Some(symbol.clone()));
        (!objections.is_empty()).then_some(Refusal { source, symbol, objections })
    };
    let mut refusals = Vec::from_iter(symbols.iter().filter_map(uncut));
    if refusals.is_empty() {
        refusals = deletion.refusals(&symbols, audit_of);
        refusals.retain(|refusal| !refusal.objections.is_empty());
    }
    Ok(refusals)
}

/// Whether a symbol of a file can be used by what does not name that file.
fn is_offered(symbol: &Decl) -> bool {
    (symbol.def().scope == ScopeId::FILE || symbol.def().is_file())
        && symbol.kind() != SymbolKind::Import
        && !symbol.is_local()
}

impl Deletion<'_, '_> {
    /// Each of `symbols` once, unless it goes with its file.
    fn beside_files(&self, symbols: &[Decl]) -> Vec<Decl> {
        let mut seen = FxHashSet::default();
        symbols.iter().filter(|symbol| !self.whole.contains(&symbol.source) && seen.insert(*symbol)).cloned().collect()
    }

    /// Takes out each declaration of a symbol, and the blocks of a type.
    fn cut(&mut self, symbol: &Decl, going: &[Decl]) -> Result<()> {
        let query = self.draft.query;
        for part in query.resolver.declarations(symbol).into_iter().chain(super::relocate::blocks_of(query, symbol)) {
            let file = self.files.of(query.resolver, &part.source);
            match leaving(self.draft, &part, going)? {
                Leaving::Whole(extent) => file.cuts.push(extent.with_docs()),
                Leaving::Part(declarator) => file.cut_within(declarator.cut),
            }
        }
        Ok(())
    }

    /// One for each symbol and file that is to go, though it may have no objections.
    fn refusals(&mut self, symbols: &[Decl], audit_of: AuditOf) -> Vec<Refusal> {
        let query = self.draft.query;
        let inside = Vec::from_iter(self.whole.iter().flat_map(Source::symbols).filter(is_offered));
        let mut refusals = Vec::new();
        for symbol in query.gaps.in_time(symbols.iter().chain(&inside)) {
            let objections = self.objections_to(symbol, &audit_of(symbol));
            refusals.push(Refusal { source: Arc::clone(&symbol.source), symbol: Some(symbol.clone()), objections });
        }
        for source in self.whole.clone() {
            let objections = self.objections_to_file(&source);
            refusals.push(Refusal { source, symbol: None, objections });
        }
        refusals
    }

    fn is_gone(&mut self, source: &Arc<Source>, span: Span) -> bool {
        self.whole.contains(source) || self.files.of(self.draft.query.resolver, source).is_gone(span)
    }

    fn objections_to(&mut self, symbol: &Decl, audit: &Audit) -> Vec<String> {
        let query = self.draft.query;
        let Audit { findings, mentions, implicit, routes, words } = audit;
        self.draft.words.extend(words.iter().cloned());
        let mut uses = Vec::new();
        for finding in findings.iter().filter(|finding| finding.verdict.certainty().is_some()) {
            let is_idle = self.is_gone(&finding.source, finding.span) || self.drops_import(finding);
            if !is_idle && !self.drops_export(symbol, finding) {
                uses.extend(audit::site(query, finding).map(|site| site.location));
            }
        }
        let mut mentioned = Vec::new();
        for mention in mentions {
            let source = query.resolver.load(&mention.file, None).ok();
            if !source
                .is_some_and(|source| self.is_gone(&source, Span { start: mention.offset, end: mention.offset + 1 }))
            {
                mentioned.push(mention.non_reference.location.clone());
            }
        }
        let goes_with_owner = symbol.owner().is_some_and(|owner| self.is_gone(&owner.source, owner.def().name));
        let leaves_others = !goes_with_owner && !self.whole.contains(&symbol.source);
        let is_discovered = leaves_others && query.frameworks.may_discover(symbol);
        let listed = [listing(query, &uses, "use"), listing(query, &mentioned, "mention")].into_iter().flatten();
        listed
            .chain(routes.first().map(|route| format!("it runs for {}", route.label())))
            .chain(leaves_others.then(|| super::positions::objection(query, symbol)).flatten())
            .chain(is_discovered.then(|| "a framework may find it by its base".to_owned()))
            .chain(implicit.as_deref().map(implicit_gap).map(|gap| format!("{} ({})", gap.message, gap.fix)))
            .collect()
    }

    /// Drops the import at a use, if nothing that stays needs it.
    fn drops_import(&mut self, finding: &Finding) -> bool {
        let query = self.draft.query;
        let is_reached = finding.role == Role::Import && self.draft.reaches(&finding.source);
        let file = self.files.of(query.resolver, &finding.source);
        let id = file.imports.as_ref().and_then(|imports| imports.at(finding.span.start));
        let idle = id.filter(|&id| is_reached && !file.cuts.is_empty() && !file.needs(query, id));
        file.drop_imports(idle);
        idle.is_some()
    }

    /// Drops the item at a use by which the symbol's own file lists it among its exports.
    fn drops_export(&mut self, symbol: &Decl, Finding { source, span, .. }: &Finding) -> bool {
        let rules = symbol.language().editing.importing().filter(|_| *source == symbol.source && symbol.is_top_level());
        let item = rules.and_then(|rules| rules.listed_at(source, span.start));
        let file = self.files.of(self.draft.query.resolver, source);
        file.unlisted.extend(item.map(|_| symbol.name().to_owned()));
        let statement = rules.and_then(|rules| rules.exporting_at(source, span.start));
        file.cuts.extend(statement);
        item.or(statement).is_some()
    }

    fn objections_to_file(&mut self, file: &Arc<Source>) -> Vec<String> {
        let query = self.draft.query;
        let name = file.file.name();
        let mut words = BTreeSet::from_iter(query.resolver.spellings(&file.file));
        words.retain(|word| word != "package");
        let dotted =
            file.language.and_then(|language| language.imports.loaded_name(file)).filter(|it| it.contains('.'));
        let names = Words::new([name].into_iter().chain(dotted.as_deref()));
        words.insert(name.to_owned());
        let (mut imports, mut mentions) = (Vec::new(), Vec::new());
        for source in query.files.load(&query.files.holding(&words, None), true) {
            let place = |span: Span| query.show.location(source.path(), &source.text, span.start);
            let leads_here = |specifier: &&Span| {
                let module = query.resolver.resolve_import(&source, source.text.slice(**specifier)).module();
                module.is_some_and(|it| {
                    it.files.contains(&file.file.path)
                        && it.files.iter().all(|path| self.whole.iter().any(|it| it.path() == &**path))
                })
            };
            let is_module = |(id, _): &(_, &Token)| {
                words.contains(source.word(*id))
                    && query
                        .resolver
                        .resolve(&source, *id)
                        .into_iter()
                        .any(|it| it.into_module().is_some_and(|it| it.files[..] == [Arc::clone(&file.file.path)]))
            };
            let named = source.facts.tokens().filter(is_module).map(|(_, token)| token.span);
            for span in Span::outermost(source.facts.imports.iter().filter(leads_here).copied().chain(named).collect())
            {
                if !self.is_gone(&source, span) && !self.drops_statement(&source, span) {
                    imports.push(place(span));
                }
            }
            let strays = query.resolver.stray_imports(&source, file.path());
            imports.extend(strays.into_iter().filter(|&span| !self.is_gone(&source, span)).map(place));
            let is_prose = |span: Span| match source.facts.comment_or_string_at(span.start) {
                Some((string, kind)) => {
                    kind == TextKind::Comment && !source.text.slice(string).starts_with("//go:")
                        || source.facts.imports.contains(&string)
                }
                None => source.language.is_some() || Plain::of(source.path(), "") == Plain::Prose,
            };
            let spelled = Vec::from_iter(names.find(source.text.as_str().as_bytes()).filter(|&span| !is_prose(span)));
            mentions.extend(spelled.into_iter().filter(|&span| !self.is_gone(&source, span)).map(place));
        }
        self.draft.words.extend(words);
        let ties = query
            .frameworks
            .ties_of_key(LinkedKey::File(file.path()))
            .into_iter()
            .filter(|tie| !self.whole.contains(&tie.source));
        imports.extend(ties.map(|tie| query.show.location(tie.source.path(), &tie.source.text, tie.span.start)));
        let is_read_by_tools = super::places::is_found_by_name(query, &file.file)
            || name.contains(".config.")
            || (file.language.is_some() && crate::lang::runs_for_submodules(file.path()));
        let listed = [listing(query, &imports, "use"), listing(query, &mentions, "mention")].into_iter().flatten();
        let unnamed =
            is_read_by_tools.then_some("tools find it by its name").or_else(|| query.frameworks.unnamed_use(file));
        listed.chain(unnamed.map(str::to_owned)).collect()
    }

    /// Whether what names a file at `span` goes: the declaration of its module, or imports that nothing needs.
    fn drops_statement(&mut self, source: &Arc<Source>, span: Span) -> bool {
        let query = self.draft.query;
        let declared =
            source.facts.token_at(span.start).and_then(|token| source.facts[token].def).map(|def| source.symbol(def));
        let declared = declared
            .filter(|it| source.has(Traits::MODULES_ARE_ITEMS) && source.facts.imports.contains(&it.def().name));
        let (is_reached, file) = (self.draft.reaches(source), self.files.of(query.resolver, source));
        if let Some(declared) = declared.filter(|_| is_reached) {
            let description = crate::syntax::describe(&source.facts, &source.text, declared.def());
            file.cuts.push(Span { start: description.preamble, end: description.extent.end });
            return true;
        }
        let Some(imports) = file.imports.as_ref().filter(|_| is_reached) else { return false };
        let in_statement = Vec::from_iter(imports.ids().filter(|id| imports.span_of(id.statement).covers(span)));
        let here = imports.at(span.start).map_or(in_statement, |id| vec![id]);
        let is_idle = |&id: &_| {
            !imports[id].import.name.is_empty() && imports.uses_of(id).next().is_some() && !file.needs(query, id)
        };
        let goes = (imports.ids().next().is_some() || imports.has_dropped_beside(span))
            && here.iter().all(is_idle)
            && (!here.is_empty() || source.facts.import_statement_at(span.start).is_some());
        file.drop_imports(here.into_iter().filter(|_| goes));
        goes
    }
}

fn listing(query: &Query, places: &[Location], noun: &str) -> Option<String> {
    let place = |Location { repo, path, line, .. }: &Location| {
        let is_here = *repo == query.snapshot.repo_of(query.dir).name;
        if is_here { format!("{path}:{line}") } else { format!("{repo}//{path}:{line}") }
    };
    (!places.is_empty())
        .then(|| format!("it has {} ({})", count(places.len(), noun), some_of(places.iter().map(place))))
}
