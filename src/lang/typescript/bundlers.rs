//! Reads the aliases in a bundler's config. That is code and is never run, so only the usual ways to spell a path count.

use std::path::Path;

use regex::Regex;
use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser};

use crate::workspace::join;

/// How many constants and calls deep a value is followed, which also ends a cycle.
const MAX_DEPTH: usize = 16;

pub(super) struct BundlerAlias {
    /// The text that the imports which it matches start with.
    pub key: String,
    pub find: Regex,
    /// In the syntax of [`Regex::replace`]. Absent if it cannot be read.
    replacement: Option<String>,
}

impl BundlerAlias {
    pub fn replace(&self, specifier: &str) -> Option<String> {
        Some(self.find.replace(specifier, self.replacement.as_deref()?).into_owned())
    }

    /// A name stands for itself and for the paths below it, unless it ends in webpack's `$` or in Svelte's `/*`.
    fn of_name(key: &str, value: Option<String>) -> Option<BundlerAlias> {
        if key.starts_with('^') {
            return BundlerAlias::of_pattern(key, value);
        }
        let (key, end) = match (key.strip_suffix('$'), key.strip_suffix("/*").or(key.strip_suffix('/'))) {
            (Some(exact), _) if !exact.is_empty() => (exact, "$"),
            (_, Some(folder)) => (folder, "/"),
            _ => (key, "/|$"),
        };
        let replacement = value.map(|it| it.trim_end_matches(['*', '/']).replace('$', "$$") + "${1}");
        let find = Regex::new(&format!("^{}({end})", regex::escape(key))).ok()?;
        Some(BundlerAlias { key: key.to_owned(), find, replacement })
    }

    fn of_pattern(pattern: &str, value: Option<String>) -> Option<BundlerAlias> {
        let start = pattern.trim_start_matches('^').split(['(', '.', '$', '[']).next()?.replace('\\', "");
        let replacement = value.map(|it| it.replace("\\1", "$1").replace("$1", "${1}"));
        Some(BundlerAlias { key: start, find: Regex::new(pattern).ok()?, replacement })
    }
}

/// The aliases that the config at `path` sets, for a tool that runs in `root`.
pub(super) fn aliases(text: &str, path: &Path, root: &Path) -> Vec<BundlerAlias> {
    // JSON is an expression, and would otherwise be read as a block.
    let text = if text.trim_start().starts_with('{') { format!("({text}\n)") } else { text.to_owned() };
    let mut parser = Parser::new();
    let language = tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into();
    let Some(tree) = parser.set_language(&language).ok().and_then(|()| parser.parse(&text, None)) else {
        return Vec::new();
    };
    let (mut nodes, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        nodes.push(node);
        pending.extend(children(node).into_iter().rev());
    }
    let mut config = BundlerConfig { text: &text, path, root, constants: FxHashMap::default() };
    for node in nodes.iter().filter(|node| node.kind() == "variable_declarator") {
        if let (Some(name), Some(value)) = (node.child_by_field_name("name"), node.child_by_field_name("value")) {
            config.constants.insert(config.written(name), value);
        }
    }
    nodes.into_iter().filter_map(|node| config.set_by(node)).flatten().collect()
}

struct BundlerConfig<'a> {
    text: &'a str,
    path: &'a Path,
    root: &'a Path,
    constants: FxHashMap<&'a str, Node<'a>>,
}

impl<'a> BundlerConfig<'a> {
    fn set_by(&self, node: Node<'a>) -> Option<Vec<BundlerAlias>> {
        let field = |name| node.child_by_field_name(name);
        let is_table = |it: Node| self.written(it).rsplit('.').next() == Some("alias");
        match node.kind() {
            "pair" if self.key(field("key")?)? == "alias" => Some(self.table(field("value")?, 0)),
            "shorthand_property_identifier" if self.written(node) == "alias" => Some(self.table(node, 0)),
            // SvelteKit's `$lib` is wherever `files.lib` says.
            "pair" if self.key(field("key")?)? == "files" => {
                Some(self.named("$lib", self.property(field("value")?, "lib")?))
            }
            "assignment_expression" if is_table(field("left")?) => Some(self.table(field("right")?, 0)),
            "assignment_expression" => {
                let left = field("left").filter(|left| left.child_by_field_name("object").is_some_and(is_table))?;
                let key = left.child_by_field_name("property").or(left.child_by_field_name("index"))?;
                Some(self.named(&self.key(key)?, field("right")?))
            }
            "call_expression" => {
                let callee = self.written(field("function")?);
                let [key, value] = children(field("arguments")?)[..] else { return None };
                (callee.contains(".alias") && callee.ends_with("set")).then_some(self.named(&self.key(key)?, value))
            }
            _ => None,
        }
    }

    /// The aliases in an object of names, or in a list of objects with `find` and `replacement`.
    fn table(&self, node: Node<'a>, depth: usize) -> Vec<BundlerAlias> {
        let inner = |node| if depth < MAX_DEPTH { self.table(node, depth + 1) } else { Vec::new() };
        let entry = || {
            let (find, value) = (self.property(node, "find")?, self.property(node, "replacement")?);
            Some(match find.child_by_field_name("pattern") {
                Some(pattern) => Vec::from_iter(BundlerAlias::of_pattern(self.written(pattern), self.value(value, 0))),
                None => self.named(&self.value(find, 0)?, value),
            })
        };
        let pair =
            || Some(self.named(&self.key(node.child_by_field_name("key")?)?, node.child_by_field_name("value")?));
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => {
                self.constants.get(self.written(node)).map(|value| inner(*value)).unwrap_or_default()
            }
            "pair" => pair().unwrap_or_default(),
            _ => entry().unwrap_or_else(|| children(node).into_iter().flat_map(inner).collect()),
        }
    }

    /// A value can be a choice, or webpack's list of places to try. Its `false` leads nowhere.
    fn named(&self, key: &str, value: Node<'a>) -> Vec<BundlerAlias> {
        let choices = match value.kind() {
            "array" => children(value),
            "ternary_expression" => children(value).split_off(1),
            "false" => Vec::new(),
            _ => vec![value],
        };
        choices.into_iter().filter_map(|choice| BundlerAlias::of_name(key, self.value(choice, 0))).collect()
    }

    /// The string that an expression comes to.
    fn value(&self, node: Node<'a>, depth: usize) -> Option<String> {
        let inner = |node| (depth < MAX_DEPTH).then(|| self.value(node, depth + 1)).flatten();
        let field = |name| node.child_by_field_name(name);
        let shown = |path: &Path| Some(path.to_str()?.to_owned());
        match (node.kind(), self.written(node)) {
            (_, "__dirname" | "import.meta.dirname") => shown(self.path.parent()?),
            (_, "__filename" | "import.meta.filename" | "import.meta.url") => shown(self.path),
            (_, "process.cwd()") => shown(self.root),
            ("string_fragment", text) => Some(text.to_owned()),
            ("escape_sequence", text) => Some(text[1..].to_owned()),
            ("identifier", name) => inner(*self.constants.get(name)?),
            ("binary_expression", _) if field("operator")?.kind() == "+" => {
                Some(inner(field("left")?)? + &inner(field("right")?)?)
            }
            ("string" | "template_string" | "template_substitution" | "parenthesized_expression", _) => {
                children(node).into_iter().map(inner).collect()
            }
            ("member_expression", text) if text.ends_with(".pathname") => inner(field("object")?),
            ("call_expression" | "new_expression", _) => {
                let arguments: Vec<_> = children(field("arguments")?).into_iter().map(inner).collect::<Option<_>>()?;
                self.result(self.written(field("function").or(field("constructor"))?), &arguments)
            }
            _ => None,
        }
    }

    /// Any other function is taken to join paths, as a config's own helpers do. A wrong guess finds no file.
    fn result(&self, callee: &str, arguments: &[String]) -> Option<String> {
        let place = match (callee.rsplit('.').next()?, arguments) {
            (_, [name]) if callee == "require.resolve" => return Some(name.clone()),
            ("URL", [path, base]) => join(Path::new(base).parent()?, path),
            ("dirname", [path]) => Path::new(path).parent()?.to_owned(),
            _ => arguments.iter().fold(self.root.to_owned(), |dir, part| {
                let is_absolute = Path::new(part).iter().take(2).eq(self.root.iter().take(2));
                join(if is_absolute { Path::new("/") } else { &dir }, part)
            }),
        };
        let end = if arguments.iter().any(|part| part.ends_with('/')) { "/" } else { "" };
        Some(format!("{}{end}", place.to_str()?))
    }

    fn property(&self, object: Node<'a>, name: &str) -> Option<Node<'a>> {
        let has_name =
            |pair: &Node<'a>| pair.child_by_field_name("key").and_then(|key| self.key(key)).as_deref() == Some(name);
        children(object).into_iter().find(has_name)?.child_by_field_name("value")
    }

    fn key(&self, node: Node<'a>) -> Option<String> {
        if node.kind() == "property_identifier" { Some(self.written(node).to_owned()) } else { self.value(node, 0) }
    }

    fn written(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}
