//! Writes Python's imports anew for a move.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::roots::import_paths;
use super::{PYTHON, Python, is_package, module_path};
use crate::base::model::Span;
use crate::base::text::{Words, is_word_char};
use crate::lang::{EntryPoints, FileLaunch, Move, Moving, Rewrite};
use crate::resolve::{Module, Resolution, Resolver, Sought, Source};
use crate::syntax::{Def, Expr, Form, ImportStatement, TextKind, TokenId};
use crate::workspace::{File, Snapshot, shared_depth};

impl Moving for Python {
    fn rewrite(&self, change: &Move, source: &Arc<Source>) -> Vec<Rewrite> {
        let importer = Importer { change, source };
        let imports = change.imports_of(source, source.facts.imports.clone());
        let mut rewrites: Vec<_> =
            imports.iter().flat_map(|(specifier, module)| importer.of_import(*specifier, module)).collect();
        let edited =
            rewrites.iter().flat_map(|rewrite| rewrite.edits.iter().map(|(span, _)| *span).chain([rewrite.at]));
        let mended = Span::outermost(edited.collect());
        let is_mended =
            |span: Span| mended.get(mended.partition_point(|it| it.end < span.end)).is_some_and(|it| it.covers(span));
        rewrites.extend(
            change
                .moves
                .iter()
                .flat_map(|(from, to)| importer.of_attributes(from, to))
                .filter(|rewrite| !is_mended(rewrite.at)),
        );
        rewrites
    }

    fn names(&self, snapshot: &Snapshot, from: &Path, to: &Path) -> Option<(String, String)> {
        dotted(snapshot, from).zip(dotted(snapshot, to))
    }

    /// Python looks for a script's imports in the script's own folder, and not in the one that it is run from. It knows
    /// nothing of `src`.
    fn misfit(&self, change: &Move, moved: &Source) -> Option<&'static str> {
        let to = change.destination(moved.path());
        let (folder, new_folder) = (moved.path().parent()?, to.parent()?);
        let is_left_behind = |(specifier, module): &(Span, Module)| {
            let top = moved.text.slice(*specifier).split('.').next().unwrap_or_default();
            module.place().is_some_and(|place| {
                !top.is_empty()
                    && module_path(place).starts_with(folder.join(top))
                    && !change.destination(place).starts_with(new_folder)
            })
        };
        let roots = |resolver: &Resolver, path: &Path| {
            import_paths(&resolver.snapshot, &resolver.snapshot.project_of(path, PYTHON))
        };
        let known = roots(change.before, moved.path());
        let is_new = |root: &PathBuf| to.starts_with(root) && known.iter().all(|old| change.destination(old) != *root);
        if roots(change.after, &to).iter().any(is_new) {
            return Some("the module is in a new folder of packages, where Python looks only once that is installed");
        }
        let loses_import = change.imports_of(moved, moved.facts.imports.clone()).iter().any(is_left_behind);
        (loses_import && is_script(change.before, moved))
            .then_some("a script imports modules that would no longer be in its folder, where Python looks for them")
    }

    fn claims(&self, change: &Move, file: &File, to: &Path) -> Option<(String, Vec<String>)> {
        let is_top_level = |resolver: &Resolver, module: &Path| {
            module.parent().is_none_or(|folder| may_be_searched(resolver, change.before, folder))
        };
        let (old, new) = (module_path(&file.path), module_path(to));
        let name = new.file_name()?.to_str()?;
        let is_new_at_top =
            is_top_level(change.after, &new) && !(old.ends_with(name) && is_top_level(change.before, &old));
        let sibling = format!("{}{name}", if new == to.with_extension("") { "." } else { ".." });
        Some((name.to_owned(), [sibling].into_iter().chain(is_new_at_top.then(|| name.to_owned())).collect()))
    }
}

/// Whether the modules of a folder may be imported by their bare names. One with no `__init__.py` is a package all the
/// same if it lies in one, or if imports go through it, unless a script or a test is run from there.
fn may_be_searched(resolver: &Resolver, before: &Resolver, folder: &Path) -> bool {
    let snapshot = &resolver.snapshot;
    let root = &snapshot.repo_of(folder).root;
    let is_imported_through = |step: &Path| {
        let Some(name) = step.file_name().and_then(|name| name.to_str()).filter(|&name| name != "src") else {
            return false;
        };
        let holders = before.scan(&Sought::InSource([name.to_owned()].into(), PYTHON));
        holders.found.iter().filter_map(|file| before.source_at(&file.path)).any(|source| {
            source.facts.imports.iter().any(|&path| source.text.slice(path).split('.').any(|part| part == name))
        })
    };
    let is_inside = || {
        let mut steps = folder.ancestors().take_while(|step| step != root && step.starts_with(root));
        steps.any(|step| is_package(snapshot, step) || is_imported_through(step))
    };
    let is_run_from = || {
        let files = snapshot.files_under(folder).iter().filter(|file| file.path.parent() == Some(folder));
        let mut sources =
            files.filter(|file| file.language == Some(PYTHON)).filter_map(|file| resolver.source_at(&file.path));
        sources.any(|source| source.file.name().contains("test") || Python.launch_of(&source).is_some())
    };
    !is_package(snapshot, folder) && (!is_inside() || is_run_from())
}

/// A script need not have a guard. Then it runs code, and no other module names it.
fn is_script(resolver: &Resolver, source: &Source) -> bool {
    let is_unnamed = || {
        let stem = source.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        resolver.scan(&Sought::InSource([stem].into(), PYTHON)).found.iter().all(|file| file.path == source.file.path)
    };
    match Python.launch_of(source) {
        Some(launch) => matches!(launch, FileLaunch::Script),
        None => source.text.as_str().starts_with("#!") || (source.runs_code_on_load() && is_unnamed()),
    }
}

struct Importer<'a> {
    change: &'a Move<'a>,
    source: &'a Arc<Source>,
}

impl Importer<'_> {
    fn of_import(&self, specifier: Span, module: &Module) -> Vec<Rewrite> {
        let (facts, written) = (&self.source.facts, self.source.text.slice(specifier));
        let statement = facts.import_statement_at(specifier.start);
        let names =
            statement.iter().flat_map(|statement| statement.names.iter().map(move |&name| (statement, &facts[name])));
        let mut rewrites: Vec<_> =
            names.filter_map(|(statement, name)| self.of_submodule(statement, name, specifier, module)).collect();
        if !rewrites.iter().flat_map(|rewrite| &rewrite.edits).any(|(span, _)| span.covers(specifier)) {
            let respelled =
                self.change.respell(self.source, specifier, module, |old, new| self.spellings(written, old, new));
            rewrites.extend(respelled.map(|rewrite| self.with_uses(rewrite)));
        }
        rewrites
    }

    /// A module is an attribute of its package, once anything has imported it.
    fn of_attributes(&self, from: &Path, to: &Path) -> Vec<Rewrite> {
        let (facts, moved) = (&self.source.facts, module_path(from));
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_attribute = |id: &&TokenId| {
            let Form::Member(receiver) = facts[**id].form else { return false };
            // A file that only imports it keeps its own name for it.
            let is_other =
                |module: Module| module.place().is_some_and(|place| Some(&*module_path(place)) != moved.parent());
            let mut receivers =
                self.change.before.resolve_expr(self.source, receiver).into_iter().filter_map(Resolution::into_module);
            !receivers.any(is_other)
                && self.modules(**id).any(|module| module.place().map(module_path).as_ref() == Some(&moved))
        };
        let rewrite = |&id: &TokenId| {
            Rewrite::new(facts[id].span, (from.parent() == to.parent()).then(|| (facts[id].span, stem(to))))
        };
        self.source.tokens_named(&stem(from)).iter().filter(is_attribute).map(rewrite).collect()
    }

    fn spellings(&self, written: &str, old: &Path, new: &Path) -> Vec<String> {
        spellings(&self.change.after.snapshot, &self.change.destination(self.source.path()), written, old, new)
    }

    /// After `import a.b`, the code says `a.b` wherever it uses the module.
    fn with_uses(&self, mut rewrite: Rewrite) -> Rewrite {
        let (facts, text) = (&self.source.facts, &self.source.text);
        let binds_itself = facts.token_at(rewrite.at.start).is_some_and(|id| facts[id].def.is_some());
        let Some((specifier, spelling)) = rewrite.edits.first().filter(|_| binds_itself).cloned() else {
            return rewrite;
        };
        let is_module =
            |id: TokenId| facts[id].form == Form::Name && facts[id].def.is_none() && self.modules(id).next().is_some();
        let words = Words::new([text.slice(specifier)]);
        let uses =
            words.find(text.as_str().as_bytes()).filter(|word| facts.token_at(word.start).is_some_and(is_module));
        rewrite.edits.extend(uses.map(|span| (span, spelling.clone())));
        rewrite
    }

    fn modules(&self, token: TokenId) -> impl Iterator<Item = Module> {
        self.change.before.resolve(self.source, token).into_iter().filter_map(Resolution::into_module)
    }

    /// `from package import module`, where the module leaves its package or changes its name.
    fn of_submodule(
        &self,
        statement: &ImportStatement,
        bound: &Def,
        specifier: Span,
        package: &Module,
    ) -> Option<Rewrite> {
        let (facts, text) = (&self.source.facts, &self.source.text);
        let Expr::Token(id) = bound.value else { return None };
        let (imported, module) = (facts[id].span, self.modules(id).find(|module| module.place().is_some())?);
        let (old, package) = (module.place()?, package.place()?);
        let new = module_path(&self.change.destination(old));
        let name = new.file_name()?.to_str()?;
        let stays = new.parent() == Some(&module_path(&self.change.destination(package)));
        if module_path(old) != module_path(package).join(text.slice(imported))
            || (stays && name == text.slice(imported))
        {
            return None;
        }
        let alias = text.slice(bound.name);
        let uses = (alias != name && bound.name == imported).then(|| self.uses_to_rename(bound, name, old)).flatten();
        let item = if alias == name || uses.is_some() { name.to_owned() } else { format!("{name} as {alias}") };
        let rewrite = |edits: Vec<(Span, String)>| {
            let renames = uses.iter().flatten().map(|&span| (span, name.to_owned()));
            Some(Rewrite::new(imported, edits.into_iter().chain(renames)))
        };
        if stays {
            return rewrite(vec![(bound.whole, item)]);
        }

        let parent = self
            .spellings(text.slice(specifier), package, new.parent()?)
            .into_iter()
            .find(|spelling| !spelling.is_empty());
        let line = parent.map_or_else(|| format!("import {item}"), |parent| format!("from {parent} import {item}"));
        let index = statement.names.iter().position(|&def| facts[def].whole == bound.whole)?;
        let neighbour = |index: usize| statement.names.get(index).map(|&def| facts[def].whole);
        let cut = match (index.checked_sub(1).and_then(neighbour), neighbour(index + 1)) {
            (None, None) => return rewrite(vec![(statement.whole, line)]),
            (_, Some(next)) => Span { end: next.start, ..bound.whole },
            (Some(previous), None) => Span { start: previous.end, ..bound.whole },
        };
        let start = statement.whole.start;
        let indentation = text.slice(Span { end: start, ..text.line_around(start) });
        rewrite(vec![(cut, String::new()), (Span { start, end: start }, format!("{line}\n{indentation}"))])
    }

    /// The uses of an imported module, if they can all take its new name. Otherwise the import keeps the old one.
    fn uses_to_rename(&self, bound: &Def, new: &str, module: &Path) -> Option<Vec<Span>> {
        let (source, facts) = (self.source, &self.source.facts);
        let (old, is_name) =
            (source.text.slice(bound.name), |id: &&TokenId| !matches!(facts[**id].form, Form::Member(_)));
        let is_taken = source.tokens_named(new).iter().any(|id| is_name(&id));
        let is_in_strings = facts.comments_and_strings.iter().any(|&(span, kind)| {
            let string = source.text.slice(span);
            kind == TextKind::String && (string == old || string.contains(&format!("{old}.")) && !string.contains(' '))
        });
        if is_taken || is_in_strings || facts.bound_in(bound.scope, old).len() > 1 || self.passes_on(old, module) {
            return None;
        }
        let is_it = |id: &&TokenId| {
            facts[**id].form == Form::Name
                && facts[**id].span != bound.name
                && facts.lookup(&facts[**id], old).iter().any(|&def| facts[def].name == bound.name)
        };
        Some(source.tokens_named(old).iter().filter(is_it).map(|&id| facts[id].span).collect())
    }

    /// Whether another file may get a module by way of this one: by its name, by a `*`, or in a patch's dotted path.
    fn passes_on(&self, name: &str, module: &Path) -> bool {
        let (resolver, own) = (self.change.before, module_path(self.source.path()));
        let Some(stem) = own.file_name().and_then(|stem| stem.to_str()) else { return true };
        if module_path(module).parent() == Some(&own) {
            return false;
        }
        let gets_it = |other: Arc<Source>| {
            let is_own_import = |&specifier: &Span| {
                let module = resolver.resolve_import(&other, other.text.slice(specifier)).module();
                module.is_some_and(|module| module.place().map(module_path).as_ref() == Some(&own))
            };
            let takes_it = |specifier: &Span| {
                let statement =
                    other.facts.import_statement_at(specifier.start).map_or("", |it| other.text.slice(it.whole));
                Words::new([name]).occur_in(statement.as_bytes()) || statement.ends_with('*')
            };
            other.text.as_str().contains(&format!("{stem}.{name}"))
                || other.facts.imports.iter().any(|specifier| takes_it(specifier) && is_own_import(specifier))
        };
        let scan = resolver.scan(&Sought::InSource([stem.to_owned()].into(), PYTHON));
        scan.found
            .iter()
            .filter_map(|file| resolver.load(file, None).ok())
            .filter(|other| other != self.source)
            .any(gets_it)
    }
}

/// The ways for the file at `here` to import what is at `new`. The first starts where `written` does, which led to `old`.
pub(super) fn spellings(snapshot: &Snapshot, here: &Path, written: &str, old: &Path, new: &Path) -> Vec<String> {
    let (folder, module) = (here.parent().unwrap_or(here), module_path(new));
    let shared = shared_depth(folder, &module);
    let joined = |path: &Path| Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join(".");
    let is_in_package = is_package(snapshot, &PathBuf::from_iter(folder.iter().take(shared)));
    let relative =
        ".".repeat(folder.iter().count() - shared + 1) + &joined(&PathBuf::from_iter(module.iter().skip(shared)));
    let from_same_root = || {
        let old = module_path(old);
        let below = module.strip_prefix(old.ancestors().nth(written.split('.').count())?).ok()?;
        (!written.is_empty() && old.ends_with(written.replace('.', "/"))).then(|| joined(below))
    };
    let like = if written.starts_with('.') { is_in_package.then(|| relative.clone()) } else { from_same_root() };
    let all = like.into_iter().chain(dotted(snapshot, new)).chain(is_in_package.then_some(relative));
    all.filter(|spelling| spelling.chars().all(|letter| letter == '.' || is_word_char(letter))).collect()
}

/// The dotted name of the module or package at `path`.
pub(super) fn dotted(snapshot: &Snapshot, path: &Path) -> Option<String> {
    let module = module_path(path);
    let roots = import_paths(snapshot, &snapshot.project_of(path, PYTHON));
    let below = roots.iter().filter_map(|root| module.strip_prefix(root).ok()).min_by_key(|it| it.iter().count())?;
    let parts: Vec<_> = below.iter().map(|it| it.to_str()).collect::<Option<_>>()?;
    let is_python = path.extension().is_none_or(|it| it == "py" || it == "pyi");
    (is_python && !parts.is_empty() && parts.iter().all(|it| it.chars().all(is_word_char))).then(|| parts.join("."))
}
