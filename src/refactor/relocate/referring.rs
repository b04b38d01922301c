//! Lets one file refer to the symbols of another, by an import in its own style.

use std::path::Path;
use std::sync::Arc;

use super::{Relocation, cannot, is_default};
use crate::base::model::{Result, Span, SymbolKind};
use crate::lang::{ImportItem, ImportSite, ImportedName, Traits};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{DefId, Form, ScopeId, TokenMarks};

impl Relocation<'_, '_> {
    /// What `importer` calls the module of `target`, going by how it imports the file that the symbols leave.
    pub(super) fn specifier(
        &mut self,
        importer: ImportSite,
        target: &Arc<Source>,
        like: Option<&str>,
    ) -> Result<String> {
        let (query, from) = (self.draft.query, Arc::clone(&self.from));
        self.open_way(importer, target)?;
        let own = self
            .style_of(importer.source)
            .or_else(|| self.style_of(&from).filter(|_| query.resolver.packages().are_shared(importer.source, &from)));
        let like = like
            .map(|written| (written, from.path()))
            .or(own.as_ref().map(|(written, path)| (written.as_str(), &**path)));
        self.rules.specifier(self.resolver, importer, target, like).ok_or_else(|| {
            cannot(&format!(
                "{} could not import {}",
                query.show.path(importer.source.path()),
                query.show.path(target.path())
            ))
        })
    }

    /// The first of a file's imports that leads to its own package, and where to.
    fn style_of(&self, source: &Arc<Source>) -> Option<(String, Arc<Path>)> {
        let resolver = self.draft.query.resolver;
        let leads = |specifier: Span| {
            let module = resolver.resolve_import(source, source.text.slice(specifier)).module()?;
            let target = resolver.source_at(module.files.first()?)?;
            let is_alike = target.language == source.language && resolver.packages().are_shared(source, &target);
            is_alike.then(|| (source.text.slice(specifier).to_owned(), Arc::clone(&target.file.path)))
        };
        Span::outermost(source.facts.imports.clone()).into_iter().find_map(leads)
    }

    /// Lets the name at `at` of `user` go on meaning `symbol`, which will be in `home`. Gives what is to stand before it.
    pub(super) fn refer(
        &mut self,
        user: &Arc<Source>,
        at: u32,
        symbol: &Decl,
        home: &Arc<Source>,
        beside: Option<usize>,
    ) -> Result<String> {
        if self.rules.share_names(user, home) {
            return Ok(String::new());
        }
        self.expose(symbol)?;
        let module = self.specifier(ImportSite { source: user, offset: at }, home, None)?;
        if user.has(Traits::FOLDER_IS_PACKAGE) {
            return Ok(self.qualify(user, home, &module, None, None)? + ".");
        }

        let import = ImportedName::named(&module, symbol.name(), self.rules.manner(user, symbol));
        let import = if is_default(symbol) { ImportedName { item: ImportItem::Default, ..import } } else { import };
        self.import(user, import, &[Resolution::Symbol(symbol.clone())], beside).map(|()| String::new())
    }

    /// Imports the module `home`, under a name that is free in `user`, and gives that name.
    pub(super) fn qualify(
        &mut self,
        user: &Arc<Source>,
        home: &Arc<Source>,
        module: &str,
        old: Option<&ImportedName>,
        beside: Option<usize>,
    ) -> Result<String> {
        let (qualifier, Some(mut import)) = self.rules.qualifier(home, module, old) else {
            return Ok(self.rules.qualifier(home, module, old).0);
        };
        let is_moved_code = *user == self.to;
        let from = Arc::clone(&self.from);
        let imports = self.imports(user)?;
        let known = imports.ids().find(|&id| {
            imports.is_plain(id.statement)
                && ImportedName { name: import.name.clone(), ..imports[id].import.clone() } == import
        });
        if let Some(known) = known {
            return Ok(imports[known].import.name.clone());
        }
        let is_taken = |name: &str| {
            let is_own = |source: &Source| {
                source.tokens_named(name).iter().any(|&it| {
                    source.facts[it].form == Form::Name
                        && (source.facts[it].def.is_some() || !source.facts[it].marks.contains(TokenMarks::STARTS_PATH))
                })
            };
            is_own(user) || (is_moved_code && is_own(&from)) || imports.ids().any(|id| imports[id].import.name == name)
        };
        let numbered = (2..).map(|number| format!("{qualifier}{number}"));
        import.name = [qualifier.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or(qualifier);
        imports.add(import.clone(), beside);
        Ok(import.name)
    }

    /// Adds an import unless `user` has one to that effect, and refuses if the name means something else there.
    pub(super) fn import(
        &mut self,
        user: &Arc<Source>,
        mut import: ImportedName,
        meaning: &[Resolution],
        beside: Option<usize>,
    ) -> Result<()> {
        let (query, to, moved) = (self.draft.query, Arc::clone(&self.to), self.code.clone());
        if *user == to {
            import.manner.conditions.insert_str(0, &self.rules.lost_conditions(self.resolver, &self.from, &to));
        }
        let (is_from, name) = (*user == self.from, import.name.clone());
        let imports = self.imports(user)?;
        let is_rival = |&id: &_| {
            imports[id].import.name == name
                && imports.scope_of(id.statement) == ScopeId::FILE
                && !imports[id].import.manner.is_only_passed_on
        };
        let rival = imports
            .ids()
            .find(is_rival)
            .filter(|_| !name.is_empty() && beside.is_none() && !import.manner.is_only_passed_on);
        let is_own = |&def: &DefId| {
            imports.at(user.facts[def].name.start).is_none()
                && user.facts[def].kind != SymbolKind::Import
                && !(is_from && moved.iter().any(|it| it.covers(user.facts[def].name)))
        };
        let clash = match rival {
            Some(id) => {
                let (own, is_known) = (imports[id].import.clone(), |it: &Resolution| {
                    matches!(it, Resolution::Symbol(_) | Resolution::Module(_)) && meaning.contains(it)
                });
                let is_same = (&own.module, &own.item) == (&import.module, &import.item)
                    || imports.meaning(query.resolver, id).iter().any(is_known);
                let is_in_force = own.manner.conditions.is_empty() || own.manner.conditions == import.manner.conditions;
                if is_same && is_in_force && (import.manner.is_for_types || !own.manner.is_for_types) {
                    return Ok(());
                }
                let is_same = is_same && (is_in_force || import.manner.conditions.is_empty());
                let span = imports[id].span;
                imports.drop(id);
                (!is_same).then_some(span)
            }
            None => user
                .facts
                .bound_in(ScopeId::FILE, &name)
                .iter()
                .find(|def| *user == to && is_own(def))
                .map(|&def| user.facts[def].name),
        };
        imports.add(import, beside);
        clash.map_or(Ok(()), |span| {
            Err(self.draft.refuse_at(
                user,
                span.start,
                &format!("the code needs `{name}`, which is something else there"),
            ))
        })
    }
}
