//! Node: the commands and the entries of manifests that name a script, as `node smoke` and a Worker's `main` do.
//! Also the forms and queries of the web's standard, whose keys are strings.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::links::FileLink;
use super::{Code, Framework, Frameworks, Tie};
use crate::base::model::Span;
use crate::base::text::{is_among, pattern};
use crate::resolve::{Decl, Source};
use crate::syntax::Plain;
use crate::workspace::File;

pub(super) struct NodeRuntime;

const SIGNS: &str = "node nodemon tsx main exports bin";
const KEYED: &str = "FormData URLSearchParams";
const ENDINGS: &str = "js ts tsx";
/// The options whose value is a module to load before the script.
const PRELOADS: &str = "-r --require --import --loader";

impl Framework for NodeRuntime {
    fn family(&self) -> &'static str {
        "typescript"
    }

    /// What `get` is given is a key of a form or a query there, and no member.
    fn owns(&self, cx: &Frameworks, source: &Arc<Source>, span: Span, _symbol: &Decl) -> bool {
        if source.facts.comment_or_string_at(span.start).is_none() {
            return false;
        }
        let is_declared =
            |holder: Decl| holder.def().annotation.is_some_and(|it| Code::new(&holder.source, it).is(KEYED));
        let is_keyed = |value: &Code| {
            let is_made =
                if value.is_call() { value.is(KEYED) || value.is("formData") } else { value.is("searchParams") };
            (is_made || cx.symbol(value).is_some_and(is_declared)).then_some(())
        };
        let mut reads = Code::calls_of(source, "get getAll has");
        let read = reads.find(|call| call.item(0).is_some_and(|key| key.expr.string() == Some(span)));
        read.and_then(|call| call.receiver()).is_some_and(|holder| cx.trace(&holder, is_keyed).is_some())
    }

    fn links(&self, cx: &Frameworks) -> Vec<FileLink> {
        let may_run = |file: &&Arc<File>| match file.language {
            Some(language) => language.name() == "bash",
            None => Plain::of(&file.path, "") == Plain::Config && !file.name().contains("lock"),
        };
        let mut links = Vec::new();
        for source in cx.load(cx.files_holding(SIGNS.split(' ')).iter().filter(may_run)) {
            let found = scripts(&source).into_iter().filter_map(|span| FileLink::at(cx, &source, span, ENDINGS));
            // Only a manifest's paths are known to start at its folder.
            let is_sure = |span: Span| {
                is_manifest(&source) && !source.text.slice(source.text.line_around(span.start)).contains("cd ")
            };
            for FileLink { tie, target } in found.filter(|link| is_sure(link.tie.span) || !link.has_ending()) {
                links.push(FileLink { tie: Tie { is_sure: is_sure(tie.span), ..tie }, target });
            }
        }
        links
    }
}

fn is_manifest(source: &Source) -> bool {
    is_among("package.json wrangler.toml wrangler.json wrangler.jsonc", source.file.name())
}

/// A manifest's `main` and its other entries, and the words of each command up to its script.
fn scripts(source: &Source) -> Vec<Span> {
    static ENTRY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\b(?:main|module|types|bin)"?\s*[:=]\s*"([^"]+)"|:\s*"(\./[^"]+\.\w+)""#));
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:^|[\s"'-])(?:node|nodemon|tsx)((?:(?:", *"| +)[\w@./=:-]+)+)"#));
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w@./=:-]+"));
    let text = source.text.as_str();
    let entries = ENTRY.captures_iter(text).filter(|_| is_manifest(source));
    let mut scripts =
        Vec::from_iter(entries.filter_map(|found| Some(Span::from(found.get(1).or(found.get(2))?.range()))));
    for arguments in COMMAND.captures_iter(text).filter_map(|found| found.get(1)) {
        let mut previous = "";
        for word in WORD.find_iter(arguments.as_str()) {
            let is_preloaded = is_among(PRELOADS, std::mem::replace(&mut previous, word.as_str()));
            if word.as_str().starts_with('-') || word.as_str() == "watch" {
                continue;
            }
            let is_package = is_preloaded && !word.as_str().starts_with('.');
            scripts.extend(
                (!is_package).then(|| Span::from(arguments.start() + word.start()..arguments.start() + word.end())),
            );
            if !is_preloaded {
                break;
            }
        }
    }
    scripts
}
