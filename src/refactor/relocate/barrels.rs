//! Has the files that pass a symbol on go on offering it, from its new file.

use std::sync::Arc;

use super::{Relocation, cannot, is_default};
use crate::base::model::{Result, Span};
use crate::lang::{ImportItem, ImportManner, ImportSite, ImportedName, Traits};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, ScopeId};

impl Relocation<'_, '_> {
    pub(super) fn pass_on(
        &mut self,
        source: &Arc<Source>,
        symbol: &Decl,
        manner: ImportManner,
        beside: Option<(usize, &str)>,
    ) -> Result<()> {
        let to = Arc::clone(&self.to);
        let module = self.specifier(ImportSite { source, offset: 0 }, &to, beside.map(|(_, like)| like))?;
        let import = ImportedName::named(&module, symbol.name(), manner);
        let import = if is_default(symbol) {
            ImportedName { item: ImportItem::Default, name: "default".to_owned(), ..import }
        } else {
            import
        };
        self.expose(symbol)?;
        self.imports(source)?.add(import, beside.map(|(statement, _)| statement));
        Ok(())
    }

    /// A file can pass a default export on without ever spelling its name.
    pub(super) fn follow_default(&mut self, symbol: &Decl) -> Result<()> {
        if !is_default(symbol) {
            return Ok(());
        }
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        let spellings = query.resolver.spellings(&from.file).into_iter().collect();
        let files = query.files.of_family_holding(&spellings, symbol.language().family());
        for source in query.files.load(&files, true) {
            let leads_there = |specifier: &str| {
                let module = query.resolver.resolve_import(&source, specifier).module();
                module.is_some_and(|module| module.files.contains(&from.file.path))
            };
            let is_importer = source.facts.imports.iter().any(|&specifier| leads_there(source.text.slice(specifier)));
            if !is_importer || !self.draft.reaches(&source) {
                continue;
            }
            let Some(imports) = self.files.of(query.resolver, &source).imports.as_ref() else { continue };
            let passing = imports.ids().map(|id| (id, imports[id].span, imports[id].import.clone()));
            let passing = Vec::from_iter(passing.filter(|(_, _, import)| {
                import.item == ImportItem::Default && import.manner.is_only_passed_on && leads_there(&import.module)
            }));
            for (id, span, old) in passing {
                if source == to {
                    return Err(self.draft.refuse_at(&source, span.start, "that file passes it on under another name"));
                }
                let module =
                    self.specifier(ImportSite { source: &source, offset: span.start }, &to, Some(&old.module))?;
                let imports = self.imports(&source)?;
                imports.drop(id);
                imports.add(ImportedName { module, ..old }, Some(id.statement));
                self.draft.add_user(&source);
            }
        }
        Ok(())
    }

    /// A file that passes on all that the old one has goes on offering the symbol.
    pub(super) fn follow_stars(&mut self, symbol: &Decl) -> Result<()> {
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        let Some(offered) = self.rules.passing_on(symbol).filter(|_| !is_default(symbol)) else { return Ok(()) };
        let spellings = query.resolver.spellings(&from.file).into_iter().collect();
        let holders = query.files.load(&query.files.of_family_holding(&spellings, symbol.language().family()), true);
        for source in holders
            .iter()
            .filter(|it| !it.facts.stars.is_empty() && **it != to && self.draft.reaches(it))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.follow_spread(&source, symbol)?;
            let is_folder = self.rules.stands_for_folder(&source)
                && source.has(Traits::DYNAMIC)
                && source.has(Traits::EXPORTS_EVERYTHING);
            let Some(imports) = self.files.of(query.resolver, &source).imports.as_ref() else { continue };
            let passes_on = |file: &Source| {
                imports.ids().find(|&id| {
                    let ImportedName { item, manner, .. } = &imports[id].import;
                    let leads_there =
                        |it: &Resolution| matches!(it, Resolution::Module(it) if it.files.contains(&file.file.path));
                    *item == ImportItem::All
                        && imports.scope_of(id.statement) == ScopeId::FILE
                        && (is_folder || *manner != ImportManner::default())
                        && imports.meaning(query.resolver, id).iter().any(leads_there)
                })
            };
            if let Some(star) = passes_on(&from).filter(|_| passes_on(&to).is_none()) {
                let ImportedName { module, manner, .. } = imports[star].import.clone();
                let manner = ImportManner { is_for_types: manner.is_for_types || offered.is_for_types, ..manner };
                self.pass_on(&source, symbol, manner, Some((star.statement, &module)))?;
            }
        }
        Ok(())
    }

    /// The same, where an expression does that, as in `module.exports = { ...require("./old") }`.
    fn follow_spread(&mut self, source: &Arc<Source>, symbol: &Decl) -> Result<()> {
        let (query, from, to) = (self.draft.query, Arc::clone(&self.from), Arc::clone(&self.to));
        let spread_of = |file: &Source| {
            let is_it = |specifier: &Span| {
                let module = query.resolver.resolve_import(source, source.text.slice(*specifier)).module();
                source.facts.import_statement_at(specifier.start).is_none()
                    && module.is_some_and(|module| module.files.contains(&file.file.path))
            };
            let specifier = |&(_, star): &(ScopeId, Expr)| if let Expr::Module(at) = star { Some(at) } else { None };
            source
                .facts
                .stars
                .iter()
                .filter_map(specifier)
                .find(is_it)
                .filter(|_| !source.has(Traits::EXPORTS_EVERYTHING))
        };
        let Some(spread) = spread_of(&from).filter(|_| spread_of(&to).is_none()) else { return Ok(()) };
        let importer = ImportSite { source, offset: spread.start };
        let module = self.specifier(importer, &to, Some(source.text.slice(spread)))?;
        let edit = self.rules.pass_on_beside(source, spread, symbol.name(), &module);
        let (span, text) = edit.ok_or_else(|| cannot(&format!("{} passes it on", query.show.path(source.path()))))?;
        self.edit(source, span, text);
        self.expose(symbol)
    }
}
