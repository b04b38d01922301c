//! Finds every name that some symbols go by, and every file that could use one, to a fixed point.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Words;
use crate::lang::{self, Language, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Doubt, ImportTarget, Resolution, Source};
use crate::syntax::{DEFAULT_EXPORT, Expr, Flags, Form, Plain, ScopeId, Token, TokenId, WHOLE_EXPORT};
use crate::workspace::File;

pub struct SearchNames<'a> {
    query: &'a Query<'a>,
    family: Language,
    /// The server that gives the symbols' language its outlines, if it has no grammar.
    outliner: Option<&'a str>,
    symbols: FxHashSet<Decl>,
    /// The names that the symbols are defined under. Any token that spells one is a candidate.
    pub names: BTreeSet<String>,
    /// The names that they get elsewhere. A token that spells one is a candidate if it leads here.
    pub aliases: BTreeSet<String>,
    /// The aliases that other files can import.
    exported: BTreeSet<String>,
    /// The files that export a symbol under no name, so that importers choose their own.
    modules: FxHashSet<Arc<Path>>,
    /// The words by which those files are imported.
    spellings: BTreeSet<String>,
    /// Stored files that may import one of those by a path of dots alone, which no search of a bundle finds.
    nearby: Vec<Arc<File>>,
    /// Files of the symbols' language, and files with no grammar.
    pub sources: BTreeMap<Arc<Path>, Arc<Source>>,
    /// Files of other languages, left unparsed.
    pub unrelated: BTreeMap<Arc<Path>, Arc<File>>,
}

/// A new name for a symbol.
enum Alias {
    Local(String),
    Exported(String),
    Nameless(Arc<File>),
}

impl<'a> SearchNames<'a> {
    /// `symbols` are canonical, of one family, and at least one.
    pub fn of(query: &'a Query<'a>, symbols: &[Decl]) -> SearchNames<'a> {
        let named = symbols.iter().filter(|symbol| !symbol.def().is(Flags::NAMELESS));
        let homes =
            symbols.iter().flat_map(|symbol| query.resolver.declarations(symbol)).filter(|it| !it.source.is_foreign());
        let mut reach = SearchNames {
            query,
            family: symbols[0].language().family(),
            outliner: query.servers.outliner(&symbols[0].source),
            symbols: symbols.iter().cloned().collect(),
            names: named.clone().map(|symbol| symbol.name().to_owned()).collect(),
            aliases: BTreeSet::new(),
            exported: BTreeSet::new(),
            modules: FxHashSet::default(),
            spellings: BTreeSet::new(),
            nearby: Vec::new(),
            sources: homes.map(|it| (Arc::clone(&it.source.file.path), it.source)).collect(),
            unrelated: BTreeMap::new(),
        };
        let mut words: BTreeSet<_> =
            named.filter(|symbol| !is_confined(symbol)).map(|symbol| symbol.name().to_owned()).collect();
        for name in symbols.iter().flat_map(|symbol| symbol.language().uses.global_names(symbol)) {
            reach.names.insert(name.clone());
            words.insert(name);
        }
        loop {
            reach.search(&words);
            words.clear();
            let sources: Vec<_> = reach.sources.values().collect();
            let found: Vec<_> = sources.par_iter().flat_map_iter(|source| reach.new_aliases(source)).collect();
            if found.is_empty() {
                return reach;
            }
            for alias in found {
                words.extend(reach.add(alias));
            }
        }
    }

    /// Whether a name with these meanings is one of the symbols, or may be for all that syntax can tell.
    pub fn leads_here(&self, resolutions: &[Resolution]) -> bool {
        resolutions.iter().any(|resolution| match resolution {
            Resolution::Symbol(decl) => self.symbols.contains(&self.query.resolver.canonical(decl)),
            Resolution::Unknown { name, .. } if self.names.contains(name.as_str()) => true,
            Resolution::Unknown { name, doubt: Doubt::Import(specifier) } => match name.as_str() {
                DEFAULT_EXPORT | WHOLE_EXPORT => self.is_spelled(specifier),
                name => self.exported.contains(name),
            },
            // A dependency's symbol is reached through imports that the resolver does not follow.
            Resolution::Foreign => self.symbols.iter().any(|symbol| symbol.source.is_foreign()),
            Resolution::Unknown { .. } | Resolution::Module(_) => false,
        })
    }

    /// Whether this import may lead to a file that exports a symbol under no name.
    pub fn imports_nameless(&self, source: &Source, specifier: Span) -> bool {
        let specifier = source.text.slice(specifier);
        !self.modules.is_empty()
            && match self.query.resolver.resolve_import(source, specifier) {
                ImportTarget::Module(module) => module.files.iter().any(|file| self.modules.contains(file)),
                ImportTarget::Unknown => self.is_spelled(specifier),
                ImportTarget::Foreign => false,
            }
    }

    /// The top-level variables that may be set to one of the symbols, and so pass it on to other files.
    pub fn holders(&self) -> Vec<Decl> {
        let holds_it = |variable: &Decl| {
            variable.values().any(|value| value.token().is_some() && self.is_ours(&variable.source, value))
        };
        let sources = self.sources.values().filter(|source| !source.has(Traits::FIXED_MEMBERS));
        let variables = sources.flat_map(|source| source.facts.variables.iter().map(|&id| source.symbol(id)));
        variables.filter(holds_it).collect()
    }

    /// Each token that names one of the symbols, or may.
    pub fn tokens(&self) -> impl Iterator<Item = (&Arc<Source>, TokenId)> {
        let spelled = self.sources.values().flat_map(|source| {
            self.names.union(&self.aliases).flat_map(|word| source.tokens_named(word)).map(move |&id| (source, id))
        });
        spelled.filter(|&(source, id)| self.leads_here(&self.query.resolver.resolve(source, id)))
    }

    /// The files that hold a name, may hold code of the symbols' language, and have no grammar.
    pub fn unparsed_source(&self) -> impl Iterator<Item = &Arc<Source>> {
        let is_source = |it: &&Arc<Source>| {
            it.language.is_none() && Plain::of(it.path(), it.text.as_str()) == Plain::Source(Some(self.family))
        };
        self.sources.values().filter(is_source)
    }

    pub fn spellings(&self) -> &BTreeSet<String> {
        &self.spellings
    }

    pub fn exported(&self) -> &BTreeSet<String> {
        &self.exported
    }

    fn is_spelled(&self, specifier: &str) -> bool {
        let last = specifier.rsplit('/').next().and_then(|file| file.split('.').next());
        // An alias that is made from a file's name marks it, as `@money` does.
        let is_known = |name: &str| self.spellings.contains(name);
        last.is_some_and(|last| is_known(last) || is_known(last.trim_start_matches(['@', '~', '#', '$'])))
            || self.spellings.contains(specifier)
    }

    fn search(&mut self, words: &BTreeSet<String>) {
        if words.is_empty() {
            return;
        }
        self.query.scope.searches_widely();
        let is_related = |file: &Arc<File>| file.language.is_none_or(|language| language.family() == self.family);
        let mut files = self.query.files.holding(words, Some(self.family));
        files.append(&mut self.nearby);
        let (related, unrelated): (Vec<_>, Vec<_>) = files.into_iter().partition(is_related);
        self.unrelated.extend(unrelated.into_iter().map(|file| (Arc::clone(&file.path), file)));
        let is_ours = |it: &Arc<Source>| self.outliner.is_some() && self.query.servers.outliner(it) == self.outliner;
        let (ours, others): (Vec<_>, Vec<_>) = self.query.files.load(&related, true).into_iter().partition(is_ours);
        for source in self.query.servers.outlined(ours).into_iter().chain(others) {
            if source.family().is_none_or(|family| family == self.family) {
                self.sources.insert(Arc::clone(&source.file.path), source);
            } else {
                self.unrelated.insert(Arc::clone(&source.file.path), Arc::clone(&source.file));
            }
        }
    }

    /// Takes in an alias, and returns the words that files which use it must hold.
    fn add(&mut self, alias: Alias) -> Vec<String> {
        match alias {
            Alias::Local(name) => {
                self.aliases.insert(name);
                Vec::new()
            }
            Alias::Exported(name) => {
                self.aliases.insert(name.clone());
                self.exported.insert(name.clone());
                vec![name]
            }
            Alias::Nameless(file) => {
                let spellings = self.query.resolver.spellings(&file);
                if file.is_stored() {
                    let beside =
                        Vec::from_iter(self.query.snapshot.files_under(file.path.parent().unwrap_or(&file.path)));
                    self.nearby.extend(self.query.snapshot.scan_some(&beside, &Words::new(&spellings)).found);
                }
                self.aliases.insert(DEFAULT_EXPORT.to_owned());
                self.modules.insert(Arc::clone(&file.path));
                self.spellings.extend(spellings.iter().cloned());
                spellings
            }
        }
    }

    fn new_aliases(&self, source: &Arc<Source>) -> Vec<Alias> {
        let mut found = Vec::new();
        for (id, def) in source.facts.defs().filter(|(_, def)| def.is(Flags::ALIAS)) {
            let name = source.text.slice(def.name);
            let is_exported = !source.facts.is_local(id) && source.has(Traits::EXPORTS_EVERYTHING);
            let known = if is_exported { &self.exported } else { &self.aliases };
            if !known.contains(name) && !self.names.contains(name) && self.is_ours(source, def.value) {
                found.push(if is_exported { Alias::Exported(name.to_owned()) } else { Alias::Local(name.to_owned()) });
            }
        }
        for (name, values) in &source.facts.exports {
            let is_nameless = matches!(name.as_str(), DEFAULT_EXPORT | WHOLE_EXPORT);
            let known = if is_nameless {
                self.modules.contains(source.path())
            } else {
                self.exported.contains(name.as_str()) || self.names.contains(name.as_str())
            };
            if !known && values.iter().any(|&value| self.is_ours(source, value)) {
                found.push(if is_nameless {
                    Alias::Nameless(Arc::clone(&source.file))
                } else {
                    Alias::Exported(name.to_string())
                });
            }
        }
        found
    }

    /// Resolving every import would parse half the workspace, so only a value that looks right is resolved.
    fn is_ours(&self, source: &Arc<Source>, value: Expr) -> bool {
        let looks_right = match value {
            Expr::Token(token) => match source.facts[token].form {
                Form::Import { module, default: true } => self.imports_nameless(source, module),
                Form::Alias(value) => return self.is_ours(source, value),
                _ => self.names.contains(source.word(token)) || self.aliases.contains(source.word(token)),
            },
            Expr::Module(specifier) => self.imports_nameless(source, specifier),
            Expr::Body(_) => true,
            _ => false,
        };
        looks_right && self.leads_here(&self.query.resolver.resolve_expr(source, value))
    }
}

/// Whether a function is put on an object under its own name, as in `return { login }`, so that code out
/// of its scope can call it by that name.
pub(super) fn escapes(symbol: &Decl) -> bool {
    if symbol.source.has(Traits::DYNAMIC_SCOPE) {
        return true;
    }
    let (source, def) = (&symbol.source, symbol.def());
    let is_key = |token: &Token| {
        token.is_shorthand
            || (matches!(token.form, Form::Member(_))
                && matches!(token.role, Role::Write | Role::Definition)
                && token.span != def.name)
    };
    let is_function =
        def.kind.is_callable() || (def.kind == SymbolKind::Variable && source.facts.callee(def.value).is_some());
    let mut visible = source.facts.tokens_in(source.facts[def.scope].span);
    is_function
        && !def.is(Flags::MEMBER)
        && !source.has(Traits::FIXED_MEMBERS)
        && visible.any(|(id, token)| is_key(token) && source.word(id) == symbol.name())
}

/// Whether a symbol is a function's own, or a module's that the module does not export, and is put on no object.
pub(super) fn is_bare(symbol: &Decl) -> bool {
    matches!(symbol.kind(), SymbolKind::Variable | SymbolKind::Parameter | SymbolKind::Function)
        && symbol.language().uses.value_rules().is_some()
        && !symbol.def().flags.intersects(Flags::MEMBER | Flags::ALIAS)
        && if symbol.is_local() { !escapes(symbol) } else { is_confined(symbol) && !symbol.is_private_by_name() }
}

/// Whether scope rules keep every use of the symbol inside its own file.
pub fn is_confined(symbol: &Decl) -> bool {
    let (facts, def) = (&symbol.source.facts, symbol.def());
    if def.kind == SymbolKind::Parameter && symbol.source.has(Traits::KEYWORD_ARGUMENTS) {
        return false;
    }
    if escapes(symbol) {
        return false;
    }
    if facts.is_local(symbol.id) || symbol.is_private_by_name() {
        return true;
    }
    // A script with no exports shares its names with other scripts, and a stub exports all.
    let is_module =
        !facts.exports.is_empty() && !lang::is_declaration_file(symbol.source.path()) && facts.errors.is_empty();
    is_module
        && def.scope == ScopeId::FILE
        && !def.flags.intersects(Flags::MEMBER | Flags::UNBOUND)
        && !facts.exports.contains_key(symbol.name())
        && !facts.exports.contains_key(WHOLE_EXPORT)
        && !symbol.language().uses.may_be_script(&symbol.source)
}
