//! Reads and writes Rust's `use` trees, and widens what a move would put out of reach.

use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use super::modules::{self, path_of};
use super::{RUST, Rust, reach};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{CommaList, ListItem, Text, is_among};
use crate::lang::importing::{Introduction, listed, past_header};
use crate::lang::{ImportBinding, ImportItem, ImportManner, ImportSite, ImportedName, Importing, Statement, TextEdits};
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{self, Def, Flags, Form, ScopeId, ScopeKind, TextKind, TokenMarks, Visibility, items_of};

/// The standard library's traits that are imported for their methods, with those.
const STANDARD_TRAITS: &[(&str, &str)] = &[
    ("Write", "write write_all write_char write_fmt write_str write_vectored writeln flush by_ref"),
    ("Read", "read read_exact read_to_end read_to_string bytes chain take by_ref"),
    ("BufRead", "lines read_line read_until fill_buf consume split"),
    ("Seek", "seek rewind stream_position"),
    ("FromStr", "from_str"),
    ("Hash", "hash"),
    ("Hasher", "finish write write_u8 write_u32 write_u64 write_usize"),
    ("Error", "source"),
    ("Deref", "deref"),
    ("DerefMut", "deref_mut"),
    ("Borrow", "borrow"),
    ("BorrowMut", "borrow_mut"),
    ("Display", "fmt"),
    ("Debug", "fmt"),
    ("Future", "poll"),
    ("TryFrom", "try_from"),
    ("TryInto", "try_into"),
    ("FromIterator", "from_iter"),
];

impl Importing for Rust {
    fn statements(&self, _resolver: &Resolver, source: &Arc<Source>) -> Vec<Statement> {
        let read = |span: Span| {
            let written = Text::new(source.text.slice(span).to_owned());
            let tree = syntax::tree(RUST, &written).filter(|tree| !tree.root_node().has_error())?;
            let declaration = tree.root_node().named_child(0)?;
            let passed_on = written
                .as_str()
                .split_once("use")
                .map(|(before, _)| before.trim().to_owned())
                .filter(|it| !it.is_empty());
            let whole = reach::with_attributes(source, span);
            let attributes = source.text.slice(Span { end: span.start, ..whole }).lines().map(str::trim);
            let conditions = attributes.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
            let reader = UseReader {
                text: written.as_str(),
                offset: span.start,
                manner: ImportManner { passed_on, conditions, ..ImportManner::default() },
            };
            let bindings = reader.bindings(declaration.child_by_field_name("argument")?, "");
            (!bindings.is_empty()).then_some(Statement { span: whole, bindings })
        };
        source.facts.import_statements.iter().filter_map(|statement| read(statement.whole)).collect()
    }

    fn rewrite(&self, text: &Text, statement: &Statement, is_kept: &[bool], added: &[ImportedName]) -> String {
        let written = Text::new(text.slice(statement.span).to_owned());
        let tree = syntax::tree(RUST, &written);
        let Some(argument) =
            tree.as_ref().and_then(|tree| items_of(tree.root_node()).last()?.child_by_field_name("argument"))
        else {
            return written.as_str().to_owned();
        };
        let mut writer = Writer { text: written.as_str(), statement, is_kept, added: added.to_vec() };
        let new = writer.tree(argument, "").unwrap_or_default();
        [&written.as_str()[..argument.start_byte()], &new, &written.as_str()[argument.end_byte()..]].concat()
    }

    fn write(&self, _like: &Source, imports: &[ImportedName]) -> String {
        let import = &imports[0];
        let modifier = import.manner.passed_on.iter().map(|it| format!("{it} ")).next().unwrap_or_default();
        let item = match imports {
            [one] if one.item == ImportItem::All => "*".to_owned(),
            [one] => one.spelled(" as "),
            all => format!("{{{}}}", listed(all, " as ")),
        };
        format!("{}{modifier}use {};", import.manner.conditions, joined(&import.module, &item))
    }

    fn rank(&self, import: &ImportedName) -> u8 {
        match import.module.split("::").next().unwrap_or_default() {
            "std" | "core" | "alloc" => 0,
            "crate" | "super" | "self" => 2,
            _ => 1,
        }
    }

    fn start_of_code(&self, source: &Source) -> u32 {
        let is_module = |line: &str| {
            line.ends_with(';')
                && (line.starts_with("mod ") || line.starts_with("pub mod ") || line.starts_with("extern crate "))
        };
        let inner = source.text.as_str().match_indices("\n#![").last().map_or(0, |(at, _)| at);
        let after_inner =
            source.text.as_str()[inner..].find("]\n").filter(|_| inner > 0).map_or(0, |end| inner + end + 2);
        past_header(source, |line| line.starts_with("//!") || is_module(line)).max(after_inner as u32)
    }

    fn end_of_code(&self, source: &Source) -> u32 {
        let text = source.text.as_str();
        text.rfind("\n#[cfg(test)]\nmod tests {").map_or(text.len(), |at| at + 1) as u32
    }

    fn specifier(
        &self,
        resolver: &Resolver,
        importer: ImportSite,
        target: &Arc<Source>,
        like: Option<(&str, &Path)>,
    ) -> Option<String> {
        let ((root, path), source) = (path_of(resolver, target)?, importer.source);
        let (own_root, own_path) =
            path_of(resolver, source).unwrap_or_else(|| (Arc::clone(&source.file.path), Vec::new()));
        // A name in a format string is code of the crate itself, unless that string is in an example.
        let is_in_docs = source.facts.comment_or_string_at(importer.offset).is_some_and(|(_, kind)| {
            kind == TextKind::Comment
                || source.text.slice(source.text.line_around(importer.offset)).trim_start().starts_with("//")
        });
        let is_inline = source
            .facts
            .around(source.facts.scope_at(importer.offset))
            .any(|it| source.facts[it].kind == ScopeKind::Namespace);
        let start = like.and_then(|(written, _)| written.split("::").next()).unwrap_or_default();
        let (start, rest) = match own_path.split_last() {
            _ if own_root != root || is_in_docs => {
                let library = resolver.packages().at(target.path(), RUST).filter(|_| !root.ends_with("main.rs"))?;
                (library.name.replace('-', "_"), &path[..])
            }
            Some((_, parent)) if start == "super" && !is_inline && path.starts_with(parent) => {
                (start.to_owned(), &path[parent.len()..])
            }
            _ if start == "$crate" => (start.to_owned(), &path[..]),
            _ => ("crate".to_owned(), &path[..]),
        };
        Some(rest.iter().fold(start, |path, name| joined(&path, name)))
    }

    fn carried(&self, resolver: &Resolver, module: &str, from: &Arc<Source>, to: &Arc<Source>) -> Option<String> {
        let ((root, mut path), mut parts) = (path_of(resolver, from)?, module.split("::").peekable());
        let first = *parts.peek()?;
        let is_own = from
            .facts
            .bound_in(ScopeId::FILE, first)
            .iter()
            .any(|&def| from.facts.import_statement_at(from.facts[def].name.start).is_none());
        let is_sibling = path_of(resolver, to).is_some_and(|(_, own)| {
            own.len() == path.len() && own.split_last().map(|it| it.1) == path.split_last().map(|it| it.1)
        });
        if first == "super" && is_sibling || !is_own && !matches!(first, "self" | "super" | "crate") {
            return Some(module.to_owned());
        }
        (path_of(resolver, to)?.0 == root).then_some(())?;
        for part in parts {
            match part {
                "crate" => path.clear(),
                "super" => drop(path.pop()?),
                "self" => {}
                name => path.push(name.to_owned()),
            }
        }
        Some(path.iter().fold("crate".to_owned(), |path, name| joined(&path, name)))
    }

    fn qualifier(&self, _target: &Source, module: &str, old: Option<&ImportedName>) -> (String, Option<ImportedName>) {
        match module.rsplit_once("::").filter(|_| old.is_some()) {
            Some((parent, name)) => {
                let conditions = old.map(|old| old.manner.conditions.clone()).unwrap_or_default();
                let manner = ImportManner { conditions, ..ImportManner::default() };
                (name.to_owned(), Some(ImportedName::named(parent, name, manner)))
            }
            None => (module.to_owned(), None),
        }
    }

    /// A trait has to be in scope for its methods.
    fn may_serve_unnamed(
        &self,
        resolver: &Resolver,
        source: &Arc<Source>,
        binding: &ImportBinding,
        code: &[Span],
    ) -> bool {
        let (facts, ImportItem::Named(item)) = (&source.facts, &binding.import.item) else { return false };
        let mut calls = code.iter().flat_map(|&code| facts.tokens_in(code)).filter(|(_, token)| {
            let is_member = matches!(token.form, Form::Member(_));
            // A path can name a method without calling it, as in `map(Token::from_str)`.
            let ends_path = source.text.as_str()[..token.span.range().start].ends_with("::")
                && !source.text.as_str()[token.span.range().end..].starts_with("::")
                && facts.import_statement_at(token.span.start).is_none();
            (is_member && ends_path)
                || (token.role == Role::Call && (is_member || token.marks.contains(TokenMarks::IS_MACRO)))
        });
        let named = facts
            .tokens_in(binding.span)
            .filter(|&(id, _)| source.word(id) == item)
            .flat_map(|(id, _)| resolver.resolve(source, id));
        let is_never_named = || {
            source
                .tokens_named(&binding.import.name)
                .iter()
                .all(|&it| facts.import_statement_at(facts[it].span.start).is_some())
        };
        match named.filter_map(|resolution| resolution.symbol().cloned()).find(|it| !it.source.is_foreign()) {
            Some(own) => {
                own.kind() == SymbolKind::Interface
                    && calls.any(|(id, _)| !own.source.facts.member(own.id, source.word(id)).is_empty())
            }
            None if !item.starts_with(char::is_uppercase) || binding.import.manner.passed_on.is_some() => false,
            None => match STANDARD_TRAITS.iter().find(|(name, _)| name == item && self.rank(&binding.import) == 0) {
                Some((_, methods)) => calls.any(|(id, _)| is_among(methods, source.word(id))),
                None => (item.ends_with("Ext") || is_never_named()) && calls.next().is_some(),
            },
        }
    }

    /// What is only in some builds can be imported only in those, unless it has a twin for the others.
    fn manner(&self, _source: &Source, symbol: &Decl) -> ImportManner {
        let facts = &symbol.source.facts;
        let is_alone = facts.declarations(symbol.id).filter(|&id| !facts[id].is(Flags::EXTENSION)).count() == 1;
        let conditions = if is_alone { reach::conditions_of(symbol).concat() } else { String::new() };
        ImportManner { conditions, ..ImportManner::default() }
    }

    fn expose(&self, symbol: &Decl, _start: u32) -> Result<TextEdits, String> {
        reach::widen(symbol)
    }

    fn sees(&self, resolver: &Resolver, user: &Arc<Source>, symbol: &Decl) -> bool {
        reach::sees(resolver, user, symbol)
    }

    fn modules_above(&self, resolver: &Resolver, target: &Arc<Source>) -> Vec<Decl> {
        modules::declarations_above(resolver, target)
    }

    fn passing_on(&self, symbol: &Decl) -> Option<ImportManner> {
        (symbol.def().visibility == Visibility::Public)
            .then(|| ImportManner { passed_on: Some("pub".to_owned()), ..self.manner(&symbol.source, symbol) })
    }

    fn stands_for_folder(&self, source: &Source) -> bool {
        source.path().ends_with("lib.rs") || source.path().ends_with("mod.rs")
    }

    fn lost_conditions(&self, resolver: &Resolver, from: &Arc<Source>, to: &Arc<Source>) -> String {
        let (needed, given) = (reach::conditions_of_file(resolver, from), reach::conditions_of_file(resolver, to));
        String::from_iter(needed.difference(&given).cloned())
    }

    /// A path that starts at the module has to start there still.
    fn prepare(
        &self,
        resolver: &Resolver,
        from: &Arc<Source>,
        to: &Arc<Source>,
        code: &[Span],
    ) -> Result<TextEdits, String> {
        let crate_of = |source| {
            path_of(resolver, source)
                .map(|(root, _)| root)
                .ok_or("one of the two files is no module that a `mod` declares by its name")
        };
        if crate_of(from)? != crate_of(to)? {
            return Err("the two files are in different crates".to_owned());
        }
        if !reach::conditions_of_file(resolver, from).is_superset(&reach::conditions_of_file(resolver, to)) {
            return Err("the two files are not built under the same conditions".to_owned());
        }
        let is_own_module = |id| resolver.resolve(from, id).iter().any(|it| matches!(it, Resolution::Module(_)));
        let starts = code.iter().flat_map(|&code| from.facts.tokens_in(code)).filter(|&(id, token)| {
            token.form == Form::Name
                && token.marks.contains(TokenMarks::STARTS_PATH)
                && matches!(from.word(id), "self" | "super")
                && is_own_module(id)
                // A doc example is a crate of its own, wherever it is written.
                && from.facts.around(token.scope).all(|scope| from.facts[scope].kind != ScopeKind::Example)
        });
        let respelled =
            starts.filter_map(|(id, token)| Some((token.span, self.carried(resolver, from.word(id), from, to)?)));
        let reads_file = |&code: &Span| {
            ["include!", "include_str!", "include_bytes!"].iter().any(|it| from.text.slice(code).contains(it))
        };
        if from.path().parent() != to.path().parent() && code.iter().any(reads_file) {
            return Err("it includes a file by a path from its own".to_owned());
        }
        let respelled = respelled.filter(|(span, new)| from.text.slice(*span) != new);
        Ok(respelled.chain(reach::widen_positions(resolver, from, code)).collect())
    }

    fn introduce(&self, resolver: &Resolver, path: &Path, like: &Arc<Source>) -> Result<Introduction, String> {
        let name = if path.ends_with("mod.rs") { path.parent() } else { Some(path) }
            .and_then(|it| it.file_stem()?.to_str())
            .unwrap_or_default();
        RUST.check_name(name, false).map_err(|why| format!("the module's name `{name}` {why}"))?;
        let root = path_of(resolver, like).map(|(root, _)| root);
        let parents = modules::usual_parents(path)
            .into_iter()
            .filter_map(|it| resolver.load(resolver.snapshot.file(&it)?, None).ok());
        let parent = { parents }
            .find(|it| path_of(resolver, it).map(|(root, _)| root) == root)
            .ok_or("no module of its crate has that folder")?;
        // A function and a module can have one name.
        if parent.facts.bound_in(ScopeId::FILE, name).iter().any(|&def| !parent.facts[def].kind.is_callable()) {
            return Err(format!("`{name}` is taken in the module above it"));
        }
        let declarations = || {
            parent
                .facts
                .defs()
                .map(|(_, def)| def)
                .filter(|def| def.scope == ScopeId::FILE && parent.facts.imports.contains(&def.name))
        };
        let is_public = like.facts.defs().any(|(_, def)| def.visibility == Visibility::Public)
            && modules::declaration_of(resolver, like).is_some_and(|it| it.def().visibility == Visibility::Public);
        let modifier = if is_public {
            "pub "
        } else if parent.path().ends_with("lib.rs") || parent.path().ends_with("main.rs") {
            ""
        } else {
            "pub(crate) "
        };
        // Macros are in scope by the order of the modules, so where there are any it has to come last.
        let is_before = |def: &&Def| parent.text.slice(def.name) < name || parent.text.as_str().contains("macro_use");
        let earlier = Some(Vec::from_iter(declarations().filter(is_before))).filter(|earlier| !earlier.is_empty());
        let last = earlier
            .unwrap_or_else(|| declarations().collect())
            .into_iter()
            .map(|def| parent.text.line_around(def.whole.end).end + 1)
            .max();
        let (at, gap) =
            last.map_or((self.start_of_code(&parent), "\n"), |at| (at.min(parent.text.as_str().len() as u32), ""));
        let conditions = self.lost_conditions(resolver, like, &parent);
        let declaration = Some((Arc::clone(&parent), at, format!("{conditions}{modifier}mod {name};\n{gap}")));
        Ok(Introduction { declaration, ..Introduction::default() })
    }
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}::{name}") }
}

/// Reads one declaration that was parsed on its own.
struct UseReader<'a> {
    text: &'a str,
    offset: u32,
    manner: ImportManner,
}

/// The list in a part of a `use` tree, with the path before it.
fn list_in<'t>(node: Node<'t>, text: &str, prefix: &str) -> Option<(Node<'t>, String)> {
    let list = Some(node).filter(|it| it.kind() == "use_list").or_else(|| node.child_by_field_name("list"))?;
    Some((
        list,
        node.child_by_field_name("path").map_or(prefix.to_owned(), |path| joined(prefix, &text[path.byte_range()])),
    ))
}

impl UseReader<'_> {
    fn bindings(&self, node: Node, prefix: &str) -> Vec<ImportBinding> {
        if let Some((list, prefix)) = list_in(node, self.text, prefix) {
            return items_of(list).into_iter().flat_map(|item| self.bindings(item, &prefix)).collect();
        }
        let written = &self.text[node.byte_range()];
        let (path, alias) =
            written.split_once(" as ").map_or((written, None), |(path, alias)| (path.trim(), Some(alias.trim())));
        let path = if path == "self" && !prefix.is_empty() { prefix.to_owned() } else { joined(prefix, path) };
        let (module, last) = path.rsplit_once("::").unwrap_or(("", &path));
        let (item, name) = if last == "*" {
            (ImportItem::All, "")
        } else {
            (ImportItem::Named(last.to_owned()), alias.unwrap_or(last))
        };
        let span = Span { start: self.offset + node.start_byte() as u32, end: self.offset + node.end_byte() as u32 };
        // A `self` is the last name of the path before its list, and that path has no list of its own.
        let can_be_joined = item != ImportItem::All && !module.is_empty() && written.split(' ').next() != Some("self");
        vec![ImportBinding {
            span,
            can_be_joined,
            import: ImportedName {
                module: module.to_owned(),
                item,
                name: name.to_owned(),
                manner: self.manner.clone(),
            },
        }]
    }
}

struct Writer<'a> {
    text: &'a str,
    statement: &'a Statement,
    is_kept: &'a [bool],
    added: Vec<ImportedName>,
}

impl Writer<'_> {
    /// Nothing, if nothing is left of it.
    fn tree(&mut self, node: Node, prefix: &str) -> Option<String> {
        let written = &self.text[node.byte_range()];
        let (head, list, mut items, module) = if let Some((list, module)) = list_in(node, self.text, prefix) {
            let nodes = items_of(list);
            let mut own = self.take(&module);
            let kept = nodes
                .iter()
                .enumerate()
                .filter_map(|(index, &it)| Some(ListItem { was: Some(index), text: self.tree(it, &module)? }));
            let items = Vec::from_iter(kept.chain(own.drain(..)));
            let inside = Span::from(list.start_byte() + 1..list.end_byte() - 1);
            let spans = nodes.iter().map(|it| it.byte_range().into()).collect();
            (
                &self.text[node.start_byte()..list.start_byte()],
                CommaList { text: self.text, inside, items: spans },
                items,
                None,
            )
        } else {
            let start = self.statement.span.start + node.start_byte() as u32;
            let index = self.statement.bindings.iter().position(|binding| binding.span.start == start)?;
            let (head, last) = written.split_at(written.rfind("::").map_or(0, |at| at + 2));
            let own = self.is_kept[index].then(|| ListItem { was: None, text: last.to_owned() });
            let module = Some(&self.statement.bindings[index].import.module).filter(|_| !head.is_empty());
            (
                head,
                CommaList { text: self.text, inside: Span::default(), items: Vec::new() },
                Vec::from_iter(own),
                module,
            )
        };
        items.extend(module.map(|module| self.take(module)).unwrap_or_default());
        if items.iter().any(|item| item.was.is_none()) {
            items.sort_by_key(|item| {
                (item.text != "self", item.text.starts_with(char::is_lowercase), item.text.clone())
            });
        }
        match &items[..] {
            [] => None,
            [one] if one.text == "self" && !head.is_empty() => Some(head.trim_end_matches("::").to_owned()),
            [one] if list.items.len() != 1 => Some(format!("{head}{}", one.text)),
            _ => Some(format!("{head}{{{}}}", list.rewrite(&items))),
        }
    }

    fn take(&mut self, module: &str) -> Vec<ListItem> {
        let taken = self.added.extract_if(.., |import| import.module == module);
        taken.map(|import| ListItem { was: None, text: import.spelled(" as ") }).collect()
    }
}
