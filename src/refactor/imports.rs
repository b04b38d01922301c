//! Writes one file's imports anew for a move, each in the style that it has.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::draft::Draft;
use crate::base::model::{Language, Role, Span};
use crate::base::text::Words;
use crate::resolve::{ImportTarget, Module, Resolution, Resolver, Source};
use crate::syntax::{Expr, Form, TokenId};
use crate::workspace::{Snapshot, relative, shared_depth};

pub(super) struct Rewriter<'a> {
    pub draft: &'a Draft<'a>,
    /// Sees the files in their new places.
    pub after: &'a Resolver,
    pub source: &'a Arc<Source>,
}

/// An import that the move breaks, and the edits that mend it. With none, it cannot be mended.
type Rewrite = (Span, Vec<(Span, String)>);

impl Rewriter<'_> {
    pub fn rewrite(&self) -> Vec<Rewrite> {
        let mut specifiers = self.source.facts.imports.clone();
        specifiers.extend(self.searched_includes());
        // `import a.b` has `a` for a specifier too.
        let specifiers = Span::outermost(specifiers);
        let mut rewrites: Vec<_> = specifiers.iter().flat_map(|&specifier| self.of_import(specifier)).collect();
        let edited = rewrites.iter().flat_map(|(at, edits)| edits.iter().map(|(span, _)| *span).chain([*at]));
        let mended = Span::outermost(edited.collect());
        let is_mended =
            |span: Span| mended.get(mended.partition_point(|it| it.end < span.end)).is_some_and(|it| it.covers(span));
        let attributes: Vec<_> = self.of_attributes().filter(|(span, _)| !is_mended(*span)).collect();
        rewrites.extend(attributes);
        rewrites
    }

    /// The facts leave out `#include <…>`, which is mostly the system's, but a library names its own headers so too.
    fn searched_includes(&self) -> Vec<Span> {
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^[ \t]*#[ \t]*include[ \t]*<([^>\n]+)>").expect("the pattern is valid"));
        let text = if self.source.family() == Some(Language::C) { self.source.text.as_str() } else { "" };
        INCLUDE.captures_iter(text).filter_map(|it| Some(Span::from(it.get(1)?.range()))).collect()
    }

    /// A Python module is an attribute of its package, once anything has imported it.
    fn of_attributes(&self) -> impl Iterator<Item = Rewrite> {
        let moves = self.draft.moves.iter().filter(|_| self.source.family() == Some(Language::Python));
        moves.flat_map(move |(from, to)| {
            let is_attribute = |id: &&TokenId| {
                let is_moved = |it: &Resolution| matches!(it, Resolution::Module(it) if it.place().map(module_path) == Some(module_path(from)));
                matches!(self.source.facts[**id].form, Form::Member(_))
                    && self.draft.query.resolver.resolve(self.source, **id).iter().any(is_moved)
            };
            let rewrite = |&id: &TokenId| {
                let span = self.source.facts[id].span;
                (span, Vec::from_iter((from.parent() == to.parent()).then(|| (span, file_stem(to).to_owned()))))
            };
            self.source.tokens_named(file_stem(from)).iter().filter(is_attribute).map(rewrite).collect::<Vec<_>>()
        })
    }

    /// The linker finds a header wherever it is, but a compiler looks only beside the file and on its search path.
    fn of_include(&self, specifier: Span, headers: &[Arc<Path>]) -> Option<Rewrite> {
        let (written, here) = (self.source.text.slice(specifier), self.here());
        let old = headers.first()?;
        let new = self.draft.destination(old);
        let is_quoted = self.source.text.as_str()[..specifier.range().start].ends_with('"');
        let beside = dunce::canonicalize(self.source.path().with_file_name(written)).ok();
        let spelling = if is_quoted && beside.as_deref() == Some(old) {
            let folder = here.parent()?;
            if relative(self.source.path().parent()?, old) == relative(folder, &new) {
                return None;
            }
            Some(relative(folder, &new))
        } else {
            let spelled = |header: &Path| {
                let searched = self.draft.destination(header.ancestors().nth(Path::new(written).iter().count())?);
                Some(self.draft.destination(header).strip_prefix(searched).ok()?.to_str()?.to_owned())
            };
            if headers.iter().all(|it| spelled(it).as_deref() == Some(written)) {
                return None;
            }
            spelled(old).or(is_quoted.then_some(relative(here.parent()?, &new))).filter(|_| headers.len() == 1)
        };
        Some((specifier, Vec::from_iter(spelling.map(|it| (specifier, it)))))
    }

    fn of_import(&self, specifier: Span) -> Vec<Rewrite> {
        let written = self.source.text.slice(specifier);
        let ImportTarget::Module(module) = self.draft.query.resolver.resolve_import(self.source, written) else {
            return Vec::new();
        };
        if self.source.family() == Some(Language::C) {
            return Vec::from_iter(self.of_include(specifier, &module.files));
        }
        let mut rewrites = self.of_submodules(specifier, &module);
        let Some(old) = module
            .place()
            .filter(|_| !rewrites.iter().any(|(_, edits)| edits.iter().any(|(it, _)| it.covers(specifier))))
        else {
            return rewrites;
        };
        let new = self.draft.destination(old);
        if !self.leads_to(written, &new) {
            let spelling = self.spellings(written, old, &new).into_iter().find(|it| self.leads_to(it, &new));
            rewrites.push((specifier, spelling.map(|it| self.respell(specifier, &it)).unwrap_or_default()));
        }
        rewrites
    }

    fn leads_to(&self, specifier: &str, place: &Path) -> bool {
        let target = self.after.source_at(&self.here()).map(|it| self.after.resolve_import(&it, specifier));
        let Some(ImportTarget::Module(module)) = target else { return false };
        module.place() == Some(place) || (module.runs(place) && !place.ends_with("__init__.py"))
    }

    fn here(&self) -> PathBuf {
        self.draft.destination(self.source.path())
    }

    /// The ways to import what was at `old` and is now at `new`, the one most like `written` first.
    fn spellings(&self, written: &str, old: &Path, new: &Path) -> Vec<String> {
        if self.source.family() == Some(Language::Python) {
            self.dotted_spellings(written, new)
        } else {
            self.path_spellings(written, old, new)
        }
    }

    fn dotted_spellings(&self, written: &str, new: &Path) -> Vec<String> {
        let (here, module) = (self.here(), module_path(new));
        let folder = here.parent().unwrap_or(&here);
        let shared = shared_depth(folder, &module);
        let package: PathBuf = folder.iter().take(shared).collect();
        let is_relative = written.starts_with('.') && self.after.snapshot.file(&package.join("__init__.py")).is_some();
        let names: Vec<_> = module.iter().skip(shared).map(|it| it.to_string_lossy()).collect();
        let relative = format!("{}{}", ".".repeat(folder.iter().count() - shared + 1), names.join("."));
        is_relative.then_some(relative).into_iter().chain(dotted(&self.after.snapshot, new)).collect()
    }

    fn path_spellings(&self, written: &str, old: &Path, new: &Path) -> Vec<String> {
        let here = self.here();
        let folder = here.parent().unwrap_or(&here);
        // The specifier may leave out the ending or the `index`, or give the ending that the file is built to.
        let (written, query) = written.split_at(written.find('?').unwrap_or(written.len()));
        let last = written.rsplit('/').next().unwrap_or_default();
        let styled = |path: &Path| {
            let (stem, is_go) = (file_stem(path), self.source.family() == Some(Language::Go));
            match last.strip_prefix(file_stem(old)) {
                _ if is_go => path.parent().unwrap_or(path).to_owned(),
                Some(ending) if old.file_name().is_some_and(|it| it == last) && !ending.is_empty() => path.to_owned(),
                Some(ending) if ending.is_empty() || ending.starts_with('.') => {
                    path.with_file_name(format!("{stem}{ending}"))
                }
                _ if stem == "index" => path.parent().unwrap_or(path).to_owned(),
                _ => path.with_file_name(stem),
            }
        };
        let (old, new) = (styled(old), styled(new));
        let parts: Vec<_> = written.split('/').collect();
        let matching = parts.iter().rev().zip(old.iter().rev()).take_while(|(a, b)| **a == *b).count();
        let by_alias = (0..=matching).rev().filter(|_| !written.starts_with('.')).filter_map(|depth| {
            let rest = new.strip_prefix(old.ancestors().nth(depth)?).ok()?.iter().filter_map(|it| it.to_str());
            Some(parts[..parts.len() - depth].iter().copied().chain(rest).collect::<Vec<_>>().join("/"))
        });
        let path = relative(folder, &new);
        let is_bare = path.starts_with("..");
        let by_path = if path.is_empty() {
            ".".to_owned()
        } else if is_bare {
            path
        } else {
            format!("./{path}")
        };
        let family = self.source.family().unwrap_or(Language::TypeScript);
        let package = |path: &Path| self.after.package_at(path, family).map(|it| it.root.clone());
        let may_be_relative = family != Language::Go && (written.starts_with('.') || package(&here) == package(&new));
        by_alias.chain(may_be_relative.then_some(by_path)).map(|it| it + query).collect()
    }

    /// After Python's `import a.b`, the code says `a.b` wherever it uses the module.
    fn respell(&self, specifier: Span, spelling: &str) -> Vec<(Span, String)> {
        let (facts, text) = (&self.source.facts, &self.source.text);
        let binds_itself = facts.token_at(specifier.start).is_some_and(|it| facts[it].def.is_some());
        let words = Words::new(binds_itself.then(|| text.slice(specifier)));
        let is_use = |it: &Span| {
            let is_module = |id: TokenId| facts[id].form == Form::Name && facts[id].def.is_none() && self.is_module(id);
            facts.token_at(it.start).is_some_and(is_module)
        };
        [specifier]
            .into_iter()
            .chain(words.find(text.as_str().as_bytes()).filter(is_use))
            .map(|it| (it, spelling.to_owned()))
            .collect()
    }

    fn is_module(&self, token: TokenId) -> bool {
        self.draft.query.resolver.resolve(self.source, token).iter().any(|it| matches!(it, Resolution::Module(_)))
    }

    /// Python's `from package import module`, where the module leaves its package or changes its name.
    fn of_submodules(&self, specifier: Span, package: &Module) -> Vec<Rewrite> {
        let (facts, text) = (&self.source.facts, &self.source.text);
        let imported = |form| matches!(form, Form::Import { module, .. } if module == specifier);
        // The names follow their module, each perhaps with its alias.
        let later = facts.tokens_in(Span { start: specifier.end, end: text.as_str().len() as u32 });
        let listed: Vec<_> = later
            .take_while(|(_, it)| {
                imported(it.form) || it.role == Role::Import && !matches!(it.form, Form::Import { .. } | Form::Inert)
            })
            .collect();
        let names: Vec<_> = listed
            .iter()
            .copied()
            .filter(|(_, it)| imported(it.form) && self.source.family() == Some(Language::Python))
            .collect();
        let rewrite = |&(id, token): &(TokenId, &crate::syntax::Token)| {
            let resolutions = self.draft.query.resolver.resolve(self.source, id);
            let old =
                resolutions.iter().find_map(|it| if let Resolution::Module(it) = it { it.place() } else { None })?;
            let (new, home) = (module_path(&self.draft.destination(old)), module_path(package.place()?));
            let is_child = module_path(old) == home.join(self.source.word(id));
            let (name, stays) = (
                new.file_name()?.to_str()?,
                new.parent() == Some(&module_path(&self.draft.destination(package.place()?))),
            );
            if !is_child || (stays && name == self.source.word(id)) {
                return None;
            }
            let alias = listed
                .iter()
                .filter_map(|(_, it)| Some(&facts[it.def?]))
                .find(|it| it.value == Expr::Token(id))
                .map_or(token.span, |it| it.name);
            let item =
                if text.slice(alias) == name { name.to_owned() } else { format!("{name} as {}", text.slice(alias)) };
            let whole = Span { start: token.span.start, end: alias.end };
            if stays {
                return Some((token.span, vec![(whole, item)]));
            }
            let parent =
                self.spellings(text.slice(specifier), old, new.parent()?).into_iter().find(|it| !it.is_empty());
            let head = parent.map_or("import".to_owned(), |it| format!("from {it} import"));
            let line = text.line_around(specifier.start);
            let statement = line.start + text.slice(line).find("from")? as u32;
            if names.len() == 1 && !text.slice(line).contains('(') {
                return Some((token.span, vec![(Span { start: statement, end: whole.end }, format!("{head} {item}"))]));
            }
            let after = &text.as_str()[whole.range().end..];
            let cut = match after.trim_start_matches(' ').strip_prefix(',') {
                Some(rest) => Span::from(whole.range().start..text.as_str().len() - rest.trim_start().len()),
                None => Span::from(
                    text.as_str()[..whole.range().start].trim_end().trim_end_matches(',').len()..whole.range().end,
                ),
            };
            let added = format!("{head} {item}\n{}", text.slice(Span { end: statement, ..line }));
            Some((
                token.span,
                if names.len() == 1 {
                    Vec::new()
                } else {
                    vec![(cut, String::new()), (Span { start: statement, end: statement }, added)]
                },
            ))
        };
        names.iter().filter_map(rewrite).collect()
    }
}

/// The dotted name of the Python module or package at `path`.
pub(super) fn dotted(snapshot: &Snapshot, path: &Path) -> Option<String> {
    let module = module_path(path);
    let roots = snapshot.import_paths(&snapshot.project_of(path, Language::Python));
    let below = roots.iter().filter_map(|root| module.strip_prefix(root).ok()).min_by_key(|it| it.iter().count())?;
    let parts: Vec<_> = below.iter().map(|it| it.to_str()).collect::<Option<_>>()?;
    let is_python = path.extension().is_none_or(|it| it == "py" || it == "pyi");
    (is_python && !parts.is_empty() && parts.iter().all(|it| it.chars().all(crate::base::text::is_word_char)))
        .then(|| parts.join("."))
}

fn module_path(path: &Path) -> PathBuf {
    if file_stem(path) == "__init__" { path.parent().unwrap_or(path).to_owned() } else { path.with_extension("") }
}

fn file_stem(path: &Path) -> &str {
    let stem = path.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
    stem.strip_suffix(".d").unwrap_or(stem)
}
