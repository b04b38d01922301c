//! Reads and writes the imports of ES modules, of `require` and of `await import()`.

use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use super::endings::{self, needs_endings};
use super::moving::{file_stem, spellings};
use super::{EcmaScript, TSX, TYPESCRIPT, exporting, tags};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{CommaList, Text};
use crate::lang::importing::{past_header, relisted, spliced};
use crate::lang::{
    ImportBinding, ImportItem, ImportManner, ImportSite, ImportedName, Importing, Statement, TextEdits,
    is_declaration_file,
};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{self, DefId, Expr, Flags, Scope, ScopeId, ScopeKind, items_of};
use crate::workspace::{join, relative};

const REQUIRE: &str = "require(";

impl Importing for EcmaScript {
    fn globals(&self) -> &'static str {
        "AbortController AbortSignal ArrayBuffer BigInt Boolean Buffer Date Headers Infinity Intl Math NaN Number RegExp \
        Request Response String Symbol TextDecoder TextEncoder URLSearchParams Uint8Array clearInterval clearTimeout \
        console crypto decodeURIComponent document encodeURIComponent fetch global globalThis isFinite isNaN \
        localStorage navigator parseFloat parseInt performance process structuredClone undefined window"
    }

    fn given_names(&self) -> &'static str {
        "require module exports"
    }

    fn statements(&self, _resolver: &Resolver, source: &Arc<Source>) -> Vec<Statement> {
        let declared = source.facts.import_statements.iter().map(|statement| statement.whole);
        let required = source.facts.imports.iter().filter_map(|&specifier| requiring(source, specifier));
        Span::outermost(declared.chain(required).collect())
            .into_iter()
            .filter_map(|span| read(&source.text, span))
            .collect()
    }

    fn rewrite(&self, text: &Text, statement: &Statement, is_kept: &[bool], added: &[ImportedName]) -> String {
        let whole = text.slice(statement.span);
        let at = |offset: usize| statement.span.start + offset as u32;
        let kept = Vec::from_iter(
            statement.bindings.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept).map(|(it, _)| it.span),
        );
        let braces =
            whole.find('{').zip(whole.find('}')).map(|(open, close)| Span { start: at(open + 1), end: at(close) });
        let is_listed = |span: &Span| braces.is_some_and(|braces| braces.covers(*span));
        let all = Vec::from_iter(statement.bindings.iter().map(|binding| binding.span));
        let listed = braces.map(|inside| {
            let list =
                CommaList { text: text.as_str(), inside, items: all.iter().copied().filter(is_listed).collect() };
            let is_marked = |import: &ImportedName| {
                import.manner.is_for_types && !whole[..(inside.start - statement.span.start) as usize].contains("type")
            };
            let item =
                |import: &ImportedName| format!("{}{}", if is_marked(import) { "type " } else { "" }, spelled(import));
            relisted(&list, |item| kept.contains(&item), added.iter().map(item))
        });
        let plain = kept.iter().filter(|span| !is_listed(span)).map(|&span| text.slice(span).to_owned());
        let parts = plain.chain(listed.filter(|listed| !listed.is_empty()).map(|listed| format!("{{{listed}}}")));
        let outer = braces.map(|inside| Span { start: inside.start - 1, end: inside.end + 1 });
        let clause =
            all.iter().copied().chain(outer).reduce(|a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end) });
        spliced(text.as_str(), statement.span, clause.unwrap_or(statement.span), &Vec::from_iter(parts).join(", "))
    }

    fn write(&self, like: &Source, imports: &[ImportedName]) -> String {
        let ImportedName { module, item, name, manner } = &imports[0];
        let (quote, end) = exporting::style_of(like);
        let module = format!("{quote}{module}{quote}");
        let clause = match item {
            ImportItem::Effect => return format!("import {module}{end}"),
            ImportItem::All => "*".to_owned(),
            ImportItem::Module if !manner.is_call => format!("* as {name}"),
            ImportItem::Module | ImportItem::Default if !manner.is_only_passed_on => name.clone(),
            _ => format!("{{ {} }}", Vec::from_iter(imports.iter().map(spelled)).join(", ")),
        };
        match (manner.is_call, manner.is_only_passed_on, manner.is_for_types) {
            (true, ..) if manner.is_awaited => format!("const {clause} = await import({module}){end}"),
            (true, ..) => format!("const {clause} = require({module}){end}"),
            (_, is_export, is_type) => {
                format!(
                    "{} {}{clause} from {module}{end}",
                    if is_export { "export" } else { "import" },
                    if is_type { "type " } else { "" }
                )
            }
        }
    }

    fn start_of_code(&self, source: &Source) -> u32 {
        past_header(source, |line| {
            line.trim_start_matches(['"', '\'']).starts_with("use ")
                || line.starts_with("/// <")
                || line.contains("@ts-")
        })
    }

    fn end_of_code(&self, source: &Source) -> u32 {
        exporting::whole_export(source).map_or(source.text.as_str().len() as u32, |(start, _)| start)
    }

    fn specifier(
        &self,
        resolver: &Resolver,
        importer: ImportSite,
        target: &Arc<Source>,
        like: Option<(&str, &Path)>,
    ) -> Option<String> {
        let source = importer.source;
        let leads_there = |specifier: &String| {
            resolver
                .resolve_import(source, specifier)
                .module()
                .is_some_and(|module| module.files.contains(&target.file.path))
        };
        let folder = source.path().parent()?;
        let by_path = format!("./{}", relative(folder, target.path()));
        let (written, old) = like.unwrap_or((&by_path, target.path()));
        let mut all = spellings(resolver, source.path(), written, old, target.path());
        if like.is_none() && !needs_endings(resolver, source) {
            all.insert(0, all.first()?.rsplit_once('.')?.0.to_owned());
        } else if like.is_none()
            && [Some(TYPESCRIPT), Some(TSX)].contains(&target.language)
            && let Some(ending) = endings::for_path(resolver, source.path(), written, target.path())
        {
            all.insert(0, format!("{}.{ending}", all.first()?.rsplit_once('.')?.0));
        }
        all.into_iter().find(leads_there)
    }

    fn carried(&self, _resolver: &Resolver, module: &str, from: &Arc<Source>, to: &Arc<Source>) -> Option<String> {
        Some(match relative(to.path().parent()?, &join(from.path().parent()?, module)) {
            _ if !module.starts_with('.') => module.to_owned(),
            path if path.starts_with("..") => path,
            path => format!("./{path}").trim_end_matches('/').to_owned(),
        })
    }

    fn qualifier(&self, target: &Source, module: &str, old: Option<&ImportedName>) -> (String, Option<ImportedName>) {
        let path =
            if file_stem(target.path()) == "index" { target.path().parent() } else { None }.unwrap_or(target.path());
        let mut words = file_stem(path).split(|c: char| !c.is_alphanumeric() && c != '_');
        let capitalised = |word: &str| {
            String::from_iter(word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        };
        let name = words.next().unwrap_or_default().to_owned() + &String::from_iter(words.map(capitalised));
        let manner = old.map_or_else(
            || ImportManner { is_call: exporting::is_common_js(target), ..ImportManner::default() },
            |old| old.manner.clone(),
        );
        (name.clone(), Some(ImportedName { module: module.to_owned(), item: ImportItem::Module, name, manner }))
    }

    fn manner(&self, source: &Source, symbol: &Decl) -> ImportManner {
        let is_type = |&def: &DefId| matches!(symbol.source.facts[def].kind, SymbolKind::Interface | SymbolKind::Type);
        let namesakes = symbol.source.facts.bound_in(symbol.def().scope, symbol.name());
        ImportManner {
            is_for_types: !namesakes.is_empty() && namesakes.iter().all(is_type),
            is_call: exporting::is_common_js(source) || exporting::is_common_js(&symbol.source),
            ..ImportManner::default()
        }
    }

    fn may_serve_unnamed(
        &self,
        resolver: &Resolver,
        source: &Arc<Source>,
        binding: &ImportBinding,
        code: &[Span],
    ) -> bool {
        let ImportedName { name, manner, .. } = &binding.import;
        !manner.is_for_types && !manner.is_only_passed_on && tags::are_made_by(resolver, source, name, code)
    }

    fn loads_in_passing(&self, source: &Source) -> Vec<Span> {
        let facts = &source.facts;
        let is_eager = |at: u32| facts.around(facts.scope_at(at)).all(|scope| facts[scope].kind != ScopeKind::Function);
        let is_required = |specifier: &Span| before_quote(source, *specifier).ends_with(REQUIRE);
        Vec::from_iter(facts.imports.iter().copied().filter(is_required).filter(|specifier| is_eager(specifier.start)))
    }

    fn pass_on_beside(&self, source: &Source, spread: Span, name: &str, module: &str) -> Option<(Span, String)> {
        let text = source.text.as_str();
        let (quote, rest) = text[spread.range().end..].split_at_checked(1)?;
        let end = (text.len() - rest.trim_start().strip_prefix(')')?.len()) as u32;
        let lead = source.text.slice(Span { end: spread.start, ..source.text.line_around(spread.start) });
        let margin = lead.split_once("...").map(|(margin, _)| margin).filter(|margin| margin.trim().is_empty());
        let gap = margin.map_or(" ".to_owned(), |margin| format!("\n{margin}"));
        Some((Span { start: end, end }, format!(",{gap}{name}: require({quote}{module}{quote}).{name}")))
    }

    fn augmentations(&self, source: &Source) -> Vec<(Span, ScopeId)> {
        let with_specifier = |(id, scope): (ScopeId, &Scope)| {
            let head = source.text.as_str().get(..scope.span.range().start)?.trim_end().strip_suffix(['"', '\''])?;
            let specifier = Span::from(head.rfind(['"', '\''])? + 1..head.len());
            before_quote(source, specifier).trim_end().ends_with("module").then_some((specifier, id))
        };
        let blocks = source.facts.scopes().filter(|(_, scope)| scope.kind == ScopeKind::Namespace);
        blocks.filter_map(with_specifier).collect()
    }

    fn expose(&self, symbol: &Decl, start: u32) -> Result<TextEdits, String> {
        let decorated = symbol.def().decorators.iter().map(|it| it.span.end).max().unwrap_or(start);
        let rest = &symbol.source.text.as_str()[decorated as usize..];
        let at = decorated + (rest.len() - rest.trim_start().len()) as u32;
        let is_hidden = !symbol.def().is(Flags::MEMBER)
            && !exporting::is_common_js(&symbol.source)
            && !rest.trim_start().starts_with("export");
        Ok(Vec::from_iter(is_hidden.then(|| (Span { start: at, end: at }, "export ".to_owned()))))
    }

    fn passing_on(&self, symbol: &Decl) -> Option<ImportManner> {
        let manner = self.manner(&symbol.source, symbol);
        let is_exported = symbol.source.facts.exported_as(symbol.name(), &symbol.source.text).next().is_some();
        is_exported.then_some(ImportManner { is_only_passed_on: !manner.is_call, ..manner })
    }

    fn listed_at(&self, source: &Source, offset: u32) -> Option<Span> {
        exporting::listed_at(source, offset)
    }

    fn exporting_at(&self, source: &Source, offset: u32) -> Option<Span> {
        exporting::assigned_at(source, offset)
    }

    fn relist(&self, source: &Source, like: &Source, dropped: &[&str], added: &[&str]) -> TextEdits {
        exporting::relist(source, like, dropped, added)
    }

    fn prepare(
        &self,
        resolver: &Resolver,
        from: &Arc<Source>,
        to: &Arc<Source>,
        code: &[Span],
    ) -> Result<TextEdits, String> {
        let is_elsewhere = from.path().parent() != to.path().parent();
        let has = |word: &str| code.iter().any(|&code| from.text.slice(code).contains(word));
        let own_exports =
            from.tokens_named("exports").iter().filter(|&&it| code.iter().any(|code| code.covers(from.facts[it].span)));
        let is_other_kind = !to.facts.tokens.is_empty() && exporting::is_common_js(from) != exporting::is_common_js(to);
        match () {
            () if is_other_kind => Err("one of the two files is CommonJS and the other is not".to_owned()),
            () if let Some(why) = endings::misfit(resolver, from, to.path()) => Err(why.to_owned()),
            () if is_declaration_file(to.path()) && is_script(to) => {
                Err("the names of that file are global, and an export would end that".to_owned())
            }
            () if from.language != to.language
                && (from.language == Some(super::JAVASCRIPT) || to.language == Some(super::JAVASCRIPT)) =>
            {
                Err("one of the two files is TypeScript and the other is not".to_owned())
            }
            () if tags::would_change(from, to, code) => {
                Err("the two files differ in their `@jsx` comments, which decide what a tag means".to_owned())
            }
            () if exporting::is_common_js(from) && own_exports.count() > 0 => {
                Err("it is written on the file's own `exports`".to_owned())
            }
            () if is_elsewhere
                && let Some(word) =
                    ["__dirname", "__filename", "import.meta.url", "import.meta.dirname", "import.meta.glob"]
                        .into_iter()
                        .find(|word| has(word)) =>
            {
                Err(format!("`{word}` would mean something else there"))
            }
            () => Ok(Vec::new()),
        }
    }
}

fn is_script(source: &Source) -> bool {
    let facts = &source.facts;
    !facts.tokens.is_empty() && facts.exports.is_empty() && facts.import_statements.is_empty()
}

fn spelled(import: &ImportedName) -> String {
    import.spelled(if import.manner.is_call { ": " } else { " as " })
}

fn before_quote(source: &Source, specifier: Span) -> &str {
    source.text.as_str()[..specifier.range().start].trim_end_matches(['"', '\''])
}

/// The declaration whose one value is the module that a call loads by this specifier, or a member of that.
fn requiring(source: &Source, specifier: Span) -> Option<Span> {
    let (facts, text) = (&source.facts, source.text.as_str());
    let before = before_quote(source, specifier);
    let before = before.strip_suffix(REQUIRE).or_else(|| before.strip_suffix("await import("))?;
    let (_, last_name) = facts.tokens_in(Span::from(0..before.trim_end().strip_suffix('=')?.len())).last()?;
    let whole = facts[last_name.def?].whole;
    let head = text[..whole.range().start].trim_end();
    let start = ["const", "let", "var"].iter().find_map(|keyword| head.strip_suffix(keyword))?.len();
    let (rest, is_exported) = (&text[whole.range().end..], text[..start].trim_end().ends_with("export"));
    (!rest.starts_with(',') && !is_exported && facts[last_name.def?].value != Expr::Null)
        .then(|| Span::from(start..whole.range().end + usize::from(rest.starts_with(';'))))
}

fn read(text: &Text, span: Span) -> Option<Statement> {
    let written = Text::new(text.slice(span).to_owned());
    let tree = syntax::tree(TYPESCRIPT, &written)?;
    let reader = ImportReader { text: written.as_str(), offset: span.start };
    let root = tree.root_node().named_child(0)?;
    let bindings = if root.kind().ends_with("declaration") { reader.required(root) } else { reader.declared(root) }?;
    (!bindings.is_empty()).then_some(Statement { span, bindings })
}

/// Reads one statement that was parsed on its own.
struct ImportReader<'a> {
    text: &'a str,
    offset: u32,
}

impl ImportReader<'_> {
    fn word(&self, node: Node) -> String {
        self.text[node.byte_range()].trim_matches(['"', '\'']).to_owned()
    }

    fn binding(
        &self,
        node: Node,
        module: Node,
        item: ImportItem,
        name: Option<Node>,
        manner: ImportManner,
    ) -> ImportBinding {
        let span = Span { start: self.offset + node.start_byte() as u32, end: self.offset + node.end_byte() as u32 };
        let name = name.map(|name| self.word(name)).unwrap_or_default();
        ImportBinding {
            span,
            can_be_joined: matches!(item, ImportItem::Named(_))
                && node.parent().is_some_and(|it| it.kind() != "program"),
            import: ImportedName { module: self.word(module), item, name, manner },
        }
    }

    fn declared(&self, statement: Node) -> Option<Vec<ImportBinding>> {
        let module = statement.child_by_field_name("source")?;
        let is_type = |node: Node| node.children(&mut node.walk()).any(|child| child.kind() == "type");
        let manner = ImportManner {
            is_for_types: is_type(statement),
            is_only_passed_on: statement.kind() == "export_statement",
            ..ImportManner::default()
        };
        let mut pending = Vec::from_iter(items_of(statement).into_iter().filter(|node| *node != module).rev());
        let mut bindings = Vec::new();
        while let Some(node) = pending.pop() {
            match node.kind() {
                "identifier" => {
                    bindings.push(self.binding(node, module, ImportItem::Default, Some(node), manner.clone()));
                }
                "namespace_import" | "namespace_export" => {
                    bindings.push(self.binding(node, module, ImportItem::Module, node.named_child(0), manner.clone()));
                }
                "import_specifier" | "export_specifier" => {
                    let item = node.child_by_field_name("name")?;
                    let name = node.child_by_field_name("alias").unwrap_or(item);
                    let item = Some(self.word(item))
                        .filter(|item| item != "default")
                        .map_or(ImportItem::Default, ImportItem::Named);
                    let manner = ImportManner { is_for_types: manner.is_for_types || is_type(node), ..manner.clone() };
                    bindings.push(self.binding(node, module, item, Some(name), manner));
                }
                "import_attribute" => return None,
                _ => pending.extend(items_of(node).into_iter().rev()),
            }
        }
        if bindings.is_empty() {
            let item = if self.text.contains('*') { ImportItem::All } else { ImportItem::Effect };
            bindings.push(self.binding(statement, module, item, None, manner));
        }
        Some(bindings)
    }

    fn required(&self, statement: Node) -> Option<Vec<ImportBinding>> {
        let declarator = statement.named_child(0)?;
        let (name, value) = (declarator.child_by_field_name("name")?, declarator.child_by_field_name("value")?);
        let is_awaited = value.kind() == "await_expression";
        let call =
            if is_awaited { value.named_child(0)? } else { value.child_by_field_name("object").unwrap_or(value) };
        let [module] = items_of(call.child_by_field_name("arguments")?)[..] else { return None };
        let loader = self.word(call.child_by_field_name("function")?);
        (module.kind() == "string" && loader == if is_awaited { "import" } else { "require" }).then_some(())?;
        let manner = ImportManner { is_call: true, is_awaited, ..ImportManner::default() };
        let entry = |node: Node| {
            let (key, name) =
                node.child_by_field_name("key").zip(node.child_by_field_name("value")).unwrap_or((node, node));
            (name.kind().contains("identifier") && !(is_awaited && self.word(key) == "default"))
                .then(|| self.binding(node, module, ImportItem::Named(self.word(key)), Some(name), manner.clone()))
        };
        match (name.kind(), value.child_by_field_name("property")) {
            ("identifier", None) => Some(vec![self.binding(statement, module, ImportItem::Module, Some(name), manner)]),
            ("identifier", Some(member)) => {
                Some(vec![self.binding(statement, module, ImportItem::Named(self.word(member)), Some(name), manner)])
            }
            ("object_pattern", None) => items_of(name).into_iter().map(entry).collect(),
            _ => None,
        }
    }
}
