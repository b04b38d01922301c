//! Go's standard library: the routes of `net/http`, the fields of templates and encodings, and `Example` functions.

mod encodings;
mod templates;

use std::path::Path;
use std::sync::Arc;

use glob::Pattern;

use super::code::pieces;
use super::routing::{Declared, Mount, RouterDialect, from_braces, method};
use super::{Code, Contract, Framework, Frameworks, LinkedKey, RouteTable, Tie};
use crate::base::model::Span;
use crate::lang::Language;
use crate::resolve::{Decl, Source};
use crate::workspace::relative;

pub(super) struct GoLibrary;

static DIALECT: RouterDialect = RouterDialect {
    family: "go",
    packages: "net",
    applications: "NewServeMux",
    parts: "",
    chained: "",
    is_ordered: false,
    own: |_, _| Mount::default(),
    declares,
    mounts: |cx, call, _| {
        let handler = call.item(1).filter(|_| call.is("Handle"))?;
        let stripped = wrapped(&handler).into_iter().find(|handler| handler.is("StripPrefix"))?;
        Some(Mount {
            prefix: cx.strings(&stripped.item(0)?).pop(),
            children: wrapped(&stripped.item(1)?),
            ..Mount::default()
        })
    },
};

impl Framework for GoLibrary {
    fn family(&self) -> &'static str {
        DIALECT.family
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        if symbol.is_local() || !is_exported(symbol.name()) {
            return Vec::new();
        }
        [examples(cx, symbol), templates::reads(cx, symbol)].concat()
    }

    fn ties_of_key(&self, cx: &Frameworks, key: LinkedKey) -> Vec<Tie> {
        if let LinkedKey::File(path) = key { templates::uses(cx, path) } else { Vec::new() }
    }

    fn name_of_file(&self, path: &Path) -> Option<String> {
        templates::name_of(path).map(str::to_owned)
    }

    /// A file that is embedded or parsed goes by its path, and a template by its file's name too.
    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        if Language::from_path(file).is_some_and(|language| language.name() == self.family()) {
            return None;
        }
        let loaders = cx.holding(self.family(), ["embed", "template", "LoadHTMLGlob", "LoadHTMLFiles"]);
        file.ancestors().skip(1).find(|&folder| {
            loaders.iter().any(|source| source.path().starts_with(folder) && loads(source, &relative(folder, file)))
        })
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
        Vec::from_iter(encodings::contract(cx, symbol, new))
    }

    fn inlet(&self, cx: &Frameworks, field: &Decl) -> Option<(Arc<Source>, Span)> {
        encodings::filler(cx, field)
    }

    fn strings(&self, _cx: &Frameworks, code: &Code) -> Option<Vec<String>> {
        let verb = method(code.name().strip_prefix("Method")?).filter(|_| !code.is_call() && code.is_from("net"))?;
        Some(vec![verb.to_owned()])
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        DIALECT.read(cx, table);
    }

    fn may_route(&self, cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        DIALECT.may_route(cx, symbol, named_in)
    }
}

/// A handler, and all that the calls around it are given, as in `logged(mux)`.
fn wrapped(handler: &Code) -> Vec<Code> {
    let given = handler.items().filter(|_| handler.is_call()).flat_map(|inner| wrapped(&inner));
    std::iter::once(handler.clone()).chain(given).collect()
}

/// Whether a file has `path`, or a pattern for it, in a `go:embed` or as the files of a template.
fn loads(source: &Arc<Source>, path: &str) -> bool {
    let texts = source.facts.comments_and_strings.iter().map(|&(text, _)| source.text.slice(text));
    // Only a file system keeps the names of what it embeds.
    let texts = texts.filter(|_| !source.tokens_named("FS").is_empty());
    let embedded = texts.filter_map(|text| text.strip_prefix("//go:embed ")).flat_map(str::split_whitespace);
    let parsed = Code::calls_of(source, templates::PARSERS);
    let parsed = parsed.flat_map(|call| Vec::from_iter(call.items())).filter_map(|given| given.expr.string());
    let fits = |pattern: Pattern| Path::new(path).ancestors().any(|part| pattern.matches_path(part));
    let patterns = embedded.chain(parsed.map(|text| source.text.slice(text)));
    let mut patterns = patterns.map(|it| it.trim_matches('"').trim_start_matches("all:").trim_start_matches("./"));
    patterns.any(|pattern| Pattern::new(pattern).is_ok_and(fits))
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// A pattern is `[METHOD ][HOST]/PATH`, and one that ends in a slash takes all below it.
fn declares(cx: &Frameworks, call: &Code, _function: Option<&Decl>) -> Vec<Declared> {
    let (true, Some(pattern), Some(handler)) = (call.is("Handle HandleFunc"), call.item(0), call.item(1)) else {
        return Vec::new();
    };
    let declared = |pattern: &String| {
        let (verb, rest) =
            pattern.split_once(' ').map_or((None, &pattern[..]), |(verb, rest)| (method(verb), rest.trim_start()));
        let path = from_braces(if rest.contains(super::strings::UNKNOWN) { rest } else { &rest[rest.find('/')?..] });
        let path = if path.ends_with('/') { format!("{path}{{*rest}}") } else { path.replace("{$}", "") };
        Some(Declared { method: verb, path, name: None, handler: cx.handler(&handler), through: Vec::new() })
    };
    cx.strings(&pattern).iter().filter_map(declared).collect()
}

/// `ExampleLoad`, `ExampleConfig_Port` and `ExampleLoad_second` must name something that exists.
fn examples(cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
    let (path, folder) = (symbol.owner().map(|owner| owner.name().to_owned()), symbol.source.path().parent());
    let files = folder.map_or(&[][..], |folder| cx.resolver.snapshot.files_under(folder));
    let mut ties = Vec::new();
    for source in cx.load(files.iter().filter(|file| file.name().ends_with("_test.go") && file.path.parent() == folder))
    {
        for (_, def) in source.top_level().filter(|(name, def)| def.kind.is_callable() && name.starts_with("Example")) {
            let mut names = pieces(&source, Span { start: def.name.start + "Example".len() as u32, ..def.name }, "_");
            let is_under_owner = path.as_ref().is_none_or(|owner| names.next().is_some_and(|(_, name)| name == owner));
            let own = names.next().filter(|(_, name)| is_under_owner && *name == symbol.name());
            let spell = |new: &str| is_exported(new).then(|| new.to_owned());
            ties.extend(own.map(|(span, _)| {
                Tie::new(&source, span, "an example is named after it")
                    .with_role(crate::base::model::Role::Type)
                    .derived(spell)
            }));
        }
    }
    ties
}
