//! Reads and writes Go's imports, which name packages and never what is in them.

use std::path::Path;
use std::sync::Arc;

use super::imports::{import_path, package_name};
use super::{GO, Go, constraints};
use crate::base::model::Span;
use crate::base::text::Text;
use crate::lang::importing::{Introduction, NO_STATEMENT, spliced};
use crate::lang::{ImportBinding, ImportItem, ImportManner, ImportSite, ImportedName, Importing, Statement, TextEdits};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{self, TextKind, items_of};

impl Importing for Go {
    fn statements(&self, resolver: &Resolver, source: &Arc<Source>) -> Vec<Statement> {
        let (text, tree) = (source.text.as_str(), syntax::tree(GO, &source.text));
        let binding = |spec: tree_sitter::Node| {
            let module = text[spec.child_by_field_name("path")?.byte_range()].trim_matches(['"', '`']);
            let (item, name) = match spec.child_by_field_name("name").map(|name| &text[name.byte_range()]) {
                Some("_") => (ImportItem::Effect, String::new()),
                Some(".") => (ImportItem::All, String::new()),
                Some(name) => (ImportItem::Module, name.to_owned()),
                None => (ImportItem::Module, name_of(resolver, source, module)),
            };
            let import = ImportedName { module: module.to_owned(), item, name, manner: ImportManner::default() };
            Some(ImportBinding { span: spec.byte_range().into(), can_be_joined: true, import })
        };
        let declarations =
            tree.iter().flat_map(|tree| items_of(tree.root_node())).filter(|it| it.kind() == "import_declaration");
        let statement = |declaration: tree_sitter::Node| {
            let first = *items_of(declaration).first()?;
            let specs = if first.kind() == "import_spec" { vec![first] } else { items_of(first) };
            let bindings = Vec::from_iter(specs.into_iter().filter_map(binding));
            (!bindings.is_empty()).then(|| Statement { span: declaration.byte_range().into(), bindings })
        };
        declarations.filter_map(statement).collect()
    }

    fn can_join(&self, statement: &Statement, _import: &ImportedName) -> bool {
        statement.bindings[0].import.module != "C"
    }

    /// As `gofmt` has it: a line for each, sorted within the groups that blank lines make.
    fn rewrite(&self, text: &Text, statement: &Statement, is_kept: &[bool], added: &[ImportedName]) -> String {
        let written = text.slice(statement.span);
        let line_of = |binding: &ImportBinding| text.slice(text.line_around(binding.span.start));
        let mut lines = if let Some((_, inside)) = written.split_once("(\n").or_else(|| written.split_once("(\r\n")) {
            let own = |line: &str| {
                statement.bindings.iter().zip(is_kept).find(|(binding, _)| line_of(binding).trim_end() == line)
            };
            let lines =
                inside.trim_end_matches(')').lines().filter(|line| own(line).is_none_or(|(_, &is_kept)| is_kept));
            Vec::from_iter(lines.map(|line| (own(line).map(|(binding, _)| &binding.import), line.to_owned())))
        } else {
            let kept = statement.bindings.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept);
            kept.map(|(it, _)| (Some(&it.import), format!("\t{}", text.slice(it.span)))).collect()
        };
        for import in added {
            let is_alike =
                |other: Option<&ImportedName>| other.is_some_and(|other| self.rank(other) == self.rank(import));
            let later = lines
                .iter()
                .position(|(other, _)| is_alike(*other) && other.is_some_and(|it| it.module > import.module));
            let line = (Some(import), format!("\t{}", spec(import)));
            match later.or_else(|| Some(lines.iter().rposition(|(other, _)| is_alike(*other))? + 1)) {
                Some(place) => lines.insert(place, line),
                None if self.rank(import) == 0 => drop(lines.splice(..0, [line, (None, String::new())])),
                None => lines.extend([(None, String::new()), line]),
            }
        }
        let mut lines = Vec::from_iter(lines.into_iter().map(|(_, line)| line));
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        let inside = lines.join("\n");
        match (inside.trim_matches('\n'), &statement.bindings[..]) {
            (one, [only]) if !one.contains('\n') && !written.contains('(') => {
                spliced(text.as_str(), statement.span, only.span, one.trim())
            }
            (inside, _) => format!("import (\n{inside}\n)"),
        }
    }

    fn write(&self, _like: &Source, imports: &[ImportedName]) -> String {
        let mut imports = imports.to_vec();
        imports.sort_by_key(|import| (self.rank(import), import.module.clone()));
        let group =
            |group: &[ImportedName]| String::from_iter(group.iter().map(|import| ["\t", &spec(import), "\n"].concat()));
        match &imports[..] {
            [one] => format!("import {}", spec(one)),
            all => format!(
                "import (\n{})",
                Vec::from_iter(all.chunk_by(|a, b| self.rank(a) == self.rank(b)).map(group)).join("\n")
            ),
        }
    }

    fn rank(&self, import: &ImportedName) -> u8 {
        u8::from(import.module.split('/').next().is_some_and(|host| host.contains('.')))
    }

    fn start_of_code(&self, source: &Source) -> u32 {
        let clause = source.facts.tokens.first().map_or(0, |name| source.text.line_around(name.span.start).end + 1);
        clause.min(source.text.as_str().len() as u32)
    }

    fn specifier(
        &self,
        resolver: &Resolver,
        importer: ImportSite,
        target: &Arc<Source>,
        _like: Option<(&str, &Path)>,
    ) -> Option<String> {
        let folder = target.path().parent()?;
        let is_hidden = folder.ancestors().any(|it| {
            it.ends_with("internal") && it.parent().is_some_and(|top| !importer.source.path().starts_with(top))
        });
        let is_importable = !is_hidden
            && package_name(target) != Some("main")
            && !constraints::in_name(target.path()).1.contains(&"test");
        import_path(resolver, folder).filter(|_| is_importable)
    }

    fn carried(&self, _resolver: &Resolver, module: &str, _from: &Arc<Source>, _to: &Arc<Source>) -> Option<String> {
        (module != "C").then(|| module.to_owned())
    }

    fn qualifier(&self, target: &Source, module: &str, _old: Option<&ImportedName>) -> (String, Option<ImportedName>) {
        let name = package_name(target).unwrap_or_default().to_owned();
        (
            name.clone(),
            Some(ImportedName {
                module: module.to_owned(),
                item: ImportItem::Module,
                name,
                manner: ImportManner::default(),
            }),
        )
    }

    fn share_names(&self, a: &Source, b: &Source) -> bool {
        a.path().parent() == b.path().parent() && package_name(a) == package_name(b)
    }

    fn may_serve_unnamed(
        &self,
        _resolver: &Resolver,
        source: &Arc<Source>,
        binding: &ImportBinding,
        code: &[Span],
    ) -> bool {
        binding.import.module == "embed" && code.iter().any(|&code| source.text.slice(code).contains("//go:embed"))
    }

    fn expose(&self, symbol: &Decl, _start: u32) -> Result<TextEdits, String> {
        let is_exported = symbol.name().starts_with(char::is_uppercase);
        is_exported
            .then(Vec::new)
            .ok_or_else(|| format!("`{}` is not exported, and would be used from another package", symbol.name()))
    }

    /// A constant with no value repeats the one before it, and `iota` counts the lines of its group.
    fn group_of(&self, symbol: &Decl) -> Option<Vec<Span>> {
        let (source, facts) = (&symbol.source, &symbol.source.facts);
        let (group, _) = syntax::statement_at(GO, &source.text, symbol.def().name.start)?;
        let defs = facts.tokens_in(group).filter_map(|(_, token)| token.def).map(|def| &facts[def]);
        let names = defs.filter(|def| def.scope == symbol.def().scope && def.parent.is_none()).map(|def| def.name);
        Some(Vec::from_iter(names.filter(|&name| source.text.slice(name) != "_")))
            .filter(|names| names.len() > 1 && source.text.slice(group).ends_with(')'))
    }

    fn ungroup(&self, symbol: &Decl, code: Span) -> Result<TextEdits, &'static str> {
        let (source, name) = (&symbol.source, symbol.def().name);
        let tree = syntax::tree(GO, &source.text).ok_or(NO_STATEMENT)?;
        let own = tree.root_node().descendant_for_byte_range(name.range().start, name.range().end);
        let spec = own.and_then(|name| name.parent()).ok_or(NO_STATEMENT)?;
        let keyword =
            ["const", "var", "type"].into_iter().find(|it| spec.kind().starts_with(it)).ok_or(NO_STATEMENT)?;
        let is_counted = |spec: tree_sitter::Node| {
            spec.kind() == "const_spec"
                && (spec.child_by_field_name("value").is_none()
                    || source.text.as_str()[spec.byte_range()].contains("iota"))
        };
        if std::iter::successors(Some(spec), tree_sitter::Node::next_named_sibling).any(is_counted) {
            return Err("its place in its group gives it its value, or gives a later constant its own");
        }
        let mut edits = vec![(Span { end: name.start, ..name }, format!("{keyword} "))];
        let line = source.text.line_around(name.start);
        let head =
            source.text.slice(Span { start: name.end, ..line }).split(['=', '"', '`']).next().unwrap_or_default();
        let padding = head.match_indices("  ").map(|(at, _)| at).filter(|&at| !head[..at].ends_with(' ')).map(|at| {
            let end = head.len() - head[at..].trim_start().len();
            Span { start: name.end + at as u32 + 1, end: name.end + end as u32 }
        });
        let margins = source.text.slice(code).match_indices("\n\t").map(|(at, _)| code.start + at as u32 + 1);
        let is_in_string = |&at: &u32| matches!(source.facts.comment_or_string_at(at), Some((_, TextKind::String)));
        let margins = margins.filter(|at| !is_in_string(at)).map(|start| Span { start, end: start + 1 });
        edits.extend(padding.chain(margins).map(|span| (span, String::new())));
        Ok(edits)
    }

    fn prepare(
        &self,
        _resolver: &Resolver,
        from: &Arc<Source>,
        to: &Arc<Source>,
        code: &[Span],
    ) -> Result<TextEdits, String> {
        let embeds = code.iter().any(|&code| from.text.slice(code).contains("//go:embed"));
        match () {
            () if (constraints::in_name(from.path()), constraint(from))
                != (constraints::in_name(to.path()), constraint(to)) =>
            {
                Err("the two files are not built under the same conditions".to_owned())
            }
            () if embeds && from.path().parent() != to.path().parent() => {
                Err("it embeds files of its own folder".to_owned())
            }
            () => Ok(Vec::new()),
        }
    }

    fn introduce(&self, resolver: &Resolver, path: &Path, like: &Arc<Source>) -> Result<Introduction, String> {
        let folder = path.parent().unwrap_or(path);
        let beside = resolver
            .snapshot
            .files_under(folder)
            .iter()
            .filter(|it| it.language == Some(GO) && it.path.parent() == Some(folder));
        let sibling = beside.filter(|it| !it.name().ends_with("_test.go")).find_map(|it| resolver.load(it, None).ok());
        let known = if like.path().parent() == Some(folder) { Some(Arc::clone(like)) } else { sibling };
        let by_folder = folder.file_name().unwrap_or_default().to_string_lossy().replace(['-', '.'], "");
        let name = known.as_deref().and_then(package_name).unwrap_or(&by_folder);
        GO.check_name(name, false).map_err(|why| format!("the package's name `{name}` {why}"))?;
        let constraint = constraint(like).map(|line| format!("{line}\n\n")).unwrap_or_default();
        Ok(Introduction { header: format!("{constraint}package {name}\n"), ..Introduction::default() })
    }
}

fn constraint(source: &Source) -> Option<&str> {
    source
        .text
        .as_str()
        .lines()
        .take_while(|line| !line.starts_with("package "))
        .find(|line| line.starts_with("//go:build "))
}

fn spec(ImportedName { module, item, name, .. }: &ImportedName) -> String {
    match item {
        ImportItem::Effect => format!("_ \"{module}\""),
        ImportItem::All => format!(". \"{module}\""),
        _ if usual_name(module) == name => format!("\"{module}\""),
        _ => format!("{name} \"{module}\""),
    }
}

fn name_of(resolver: &Resolver, source: &Source, module: &str) -> String {
    let file = resolver.resolve_import(source, module).module().and_then(|it| resolver.source_at(it.files.first()?));
    file.as_deref().and_then(package_name).unwrap_or(usual_name(module)).to_owned()
}

/// What a package is most likely called, going by its path.
fn usual_name(module: &str) -> &str {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module);
    last.split(['.', '-']).rfind(|word| *word != "go" && !is_version(word)).unwrap_or(last)
}
