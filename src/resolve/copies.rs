//! Sees one symbol behind its stubs, build outputs and installed copies.

use std::path::Path;
use std::sync::Arc;

use super::{Decl, Module, Resolution, Resolver, Source, derived};
use crate::base::model::SymbolKind;
use crate::syntax::{DefId, Flags, ScopeId};
use crate::workspace::File;

impl Resolver {
    /// The one declaration that stands for the symbol that `decl` declares, copies or describes.
    pub fn canonical(&self, decl: &Decl) -> Decl {
        let symbol = decl.source.symbol(decl.id);
        self.tables.canonical.get_or(self, symbol.symbol_id(), || {
            if symbol.source.is_foreign() || symbol.source.is_grammarless() {
                derived::note_fleeting();
            }
            if symbol.def().is(Flags::EXTENSION) {
                return self.extended(&symbol).map_or(symbol, |extended| self.canonical(&extended));
            }
            // A parameter is one symbol across the overloads of its function.
            if symbol.kind() == SymbolKind::Parameter {
                let first = function_of(&symbol)
                    .and_then(|function| self.canonical(&function).parameters(symbol.name()).into_iter().next());
                return first.unwrap_or(symbol);
            }
            let original = self.original(&symbol).unwrap_or(symbol);
            self.twins(&original).swap_remove(0)
        })
    }

    /// Every declaration of the symbol in the workspace, the one that stands for it first.
    pub fn declarations(&self, symbol: &Decl) -> Vec<Decl> {
        let symbols = match function_of(symbol) {
            Some(function) => self.twins(&function).iter().flat_map(|it| it.parameters(symbol.name())).collect(),
            None => self.twins(symbol),
        };
        let in_file =
            |it: &Decl| Vec::from_iter(it.source.facts.declarations(it.id).map(|id| Decl { id, ..it.clone() }));
        symbols.iter().flat_map(in_file).collect()
    }

    /// Whether `file` is a build output or an installed copy of something in the workspace.
    pub fn is_copy(&self, file: &File) -> bool {
        !self.originals(file).is_empty()
    }

    pub fn twins(&self, symbol: &Decl) -> Vec<Decl> {
        let twins = symbol.language().imports.twins(self, symbol);
        if twins.is_empty() { vec![symbol.clone()] } else { twins }
    }

    /// The symbol in a source file and in its stubs and variants, given the endings that pair them.
    pub fn with_stub(&self, symbol: &Decl, endings: &[(&str, &str)]) -> Vec<Decl> {
        let source = endings.iter().find_map(|(source, stub)| self.twin(symbol, stub, source));
        let source = source.unwrap_or_else(|| symbol.clone());
        let stubs: Vec<_> = endings.iter().filter_map(|(ending, stub)| self.twin(&source, ending, stub)).collect();
        [source].into_iter().chain(stubs).collect()
    }

    /// The same symbol in the file that ends in `to` where this one ends in `from`.
    fn twin(&self, symbol: &Decl, from: &str, to: &str) -> Option<Decl> {
        let stem = symbol.source.path().to_str()?.strip_suffix(from)?;
        let path = format!("{stem}{to}");
        let exists = if symbol.source.is_foreign() {
            Path::new(&path).is_file()
        } else {
            self.snapshot.file(path.as_ref()).is_some()
        };
        by_path(&exists.then(|| self.source_at(path.as_ref())).flatten()?, &symbol.path())
    }

    fn originals(&self, file: &File) -> Vec<Module> {
        file.language.map(|language| language.imports.originals(self, file)).unwrap_or_default()
    }

    fn original(&self, copy: &Decl) -> Option<Decl> {
        let modules = self.originals(&copy.source.file);
        if modules.is_empty() || copy.source.facts.is_local(copy.id) {
            return None;
        }
        let mut path = copy.path();
        // A bundler may rename what it inlines, but it keeps the names that it exports.
        let top = by_path(&copy.source, path.get(..1)?);
        let exports = copy.source.facts.exports.iter();
        let is_top = |value: &_| self.resolve_expr(&copy.source, *value).iter().any(|it| it.symbol() == top.as_ref());
        let mut names: Vec<&str> =
            exports.filter(|(_, values)| values.iter().any(is_top)).map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        names.push(
            path[0]
                .split_once('$')
                .filter(|(_, number)| number.parse::<u8>().is_ok())
                .map_or(path[0], |(name, _)| name),
        );
        let by_name = names.into_iter().find_map(|name| {
            path[0] = name;
            modules.iter().find_map(|module| {
                let exported = self.follow(module.clone(), &path).iter().find_map(Resolution::symbol).cloned();
                exported.or_else(|| by_path(&self.source_at(module.files.first()?)?, &path))
            })
        });
        by_name.or_else(|| by_order(copy, &self.source_at(modules[0].files.first()?)?))
    }
}

/// What no path leads to, such as a key of a function's result, is told by its place among its likes.
fn by_order(copy: &Decl, original: &Arc<Source>) -> Option<Decl> {
    let likes = |source: &Arc<Source>| {
        Vec::from_iter(
            source.symbols_named(copy.name()).filter(|it| it.kind() == copy.kind() && it.path() == copy.path()),
        )
    };
    let (copies, originals) = (likes(&copy.source), likes(original));
    let position = copies.iter().position(|it| it == copy).filter(|_| copies.len() == originals.len())?;
    originals.into_iter().nth(position)
}

/// The function that has `symbol` among its parameters.
fn function_of(symbol: &Decl) -> Option<Decl> {
    symbol.parent().filter(|parent| parent.kind().is_callable() && parent.parameters(symbol.name()).contains(symbol))
}

/// The symbol at `Outer.inner` in one file.
fn by_path(source: &Arc<Source>, path: &[&str]) -> Option<Decl> {
    let (first, rest) = path.split_first()?;
    let facts = &source.facts;
    let is_own = |id: &&DefId| facts[**id].kind != SymbolKind::Import;
    let top = facts.bound_in(ScopeId::FILE, first).iter().find(is_own).copied();
    let top =
        top.or_else(|| source.symbols().find(|it| it.def().parent.is_none() && it.name() == *first).map(|it| it.id))?;
    let id = rest.iter().try_fold(top, |owner, name| facts.member(owner, name).first().copied())?;
    Some(source.symbol(id))
}
