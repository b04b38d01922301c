//! SvelteKit and Svelte: the routes of `src/routes`, links and forms, the `data` that `load` gives, props and events.

mod data;
mod events;
mod locals;
mod props;
mod routes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::places::RUNES;
use super::routing::{HttpRequest, exported};
use super::{Code, Contract, Framework, Frameworks, RouteTable, Tie};
use crate::base::model::{Diagnostic, Fault, FaultKind, Span};
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};

pub(super) struct SvelteKit;

/// Whether a field is of one of the interfaces that an application declares for SvelteKit, as `App.Locals` is.
fn is_declared_in(field: &Decl, interface: &str) -> bool {
    field.path().ends_with(&["App", interface, field.name()])
}

/// That of a parameter's matcher, and the hooks.
const NAMED_EXPORTS: &str = "match handle handleError handleFetch handleValidationError init reroute transport";

impl Framework for SvelteKit {
    fn family(&self) -> &'static str {
        "typescript"
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let others = match symbol.source.file.name().rsplit_once('.') {
            Some((_, "svelte")) => events::uses(cx, symbol),
            Some((stem, _)) if stem.starts_with("+page") || stem.starts_with("+layout") => data::uses(cx, symbol),
            _ => [data::uses_of_declared(cx, symbol), locals::uses(cx, symbol)].concat(),
        };
        [props::ties(cx, symbol), others].concat()
    }

    /// Whoever gets an object from the context may say for itself what keys that has, which none does for a class.
    fn provides(&self, cx: &Frameworks, function: &Code) -> bool {
        let is_instance = |value: &Code| cx.symbol(&value.callee()).filter(|it| value.is_call() && it.kind().is_type());
        let shares_instance = |call: Code| call.item(1).and_then(|value| cx.trace(&value, is_instance)).is_some();
        let mut calls = Code::calls_of(&function.source, "setContext").filter(|call| call.callee() == *function);
        (function.is("fail writable readable") || calls.any(shares_instance)) && function.is_from("svelte @sveltejs")
    }

    fn owns(&self, cx: &Frameworks, source: &Arc<Source>, span: Span, symbol: &Decl) -> bool {
        data::is_of_event(cx, source, span, symbol)
    }

    fn loses(&self, cx: &Frameworks, file: &Path, destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        routes::has_id_spelled(cx, file, &destination(file))
    }

    fn conveys(&self, cx: &Frameworks, read: &Code) -> Option<Vec<Code>> {
        data::values(cx, read).or_else(|| locals::values(cx, read))
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
        props::contracts(cx, symbol, new)
    }

    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        let (name, folder) = (file.file_name()?.to_str()?, file.parent()?);
        let is_special =
            ["hooks.", "service-worker.", "app.html", "error.html"].iter().any(|start| name.starts_with(start));
        let source = if folder.ends_with("params") {
            folder.parent()?
        } else {
            Some(folder).filter(|_| is_special || name.starts_with('+'))?
        };
        let has_routes =
            || cx.resolver.snapshot.files_under(&source.join("routes")).iter().any(|file| file.name().starts_with('+'));
        // What a move does to a page or an endpoint shows in the routes.
        (name.starts_with("+layout") || name.starts_with("+error") || has_routes()).then_some(source)
    }

    fn binds_to_file(&self, _cx: &Frameworks, symbol: &Decl, to: &Path) -> Option<String> {
        let is_compiled =
            |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(".svelte."));
        let mut names = symbol.source.facts.tokens_in(symbol.def().whole).map(|(id, _)| symbol.source.word(id));
        let rune = names
            .find(|name| is_among(RUNES, name))
            .filter(|_| is_compiled(symbol.source.path()) && !is_compiled(to))?;
        Some(format!("`{}` uses `{rune}`, which works only in a file with `.svelte.` in its name", symbol.name()))
    }

    fn entry_point(&self, cx: &Frameworks, symbol: &Decl) -> Option<String> {
        let name = symbol.name();
        let is_looked_for = |file: &Path| match name {
            "match" => file.parent().is_some_and(|folder| folder.ends_with("params")),
            _ => file.file_name().is_some_and(|file| file.to_string_lossy().starts_with("hooks.")),
        };
        let sources = if is_among(NAMED_EXPORTS, name) { cx.holding(self.family(), [name]) } else { Vec::new() };
        let source = sources.iter().find(|source| {
            is_looked_for(source.path())
                && self.anchor_of(cx, source.path()).is_some()
                && exported(cx, source, name).as_ref() == Some(symbol)
        })?;
        Some(format!("SvelteKit picks up this export of `{}` by its name", source.file.name()))
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        routes::read(cx, table);
    }

    fn may_route(&self, _cx: &Frameworks, symbol: &Decl, _named_in: &[Arc<Source>]) -> bool {
        let file = symbol.source.file.name();
        file.starts_with('+') || file.starts_with("hooks.server.")
    }

    fn requests(&self, cx: &Frameworks) -> Vec<HttpRequest> {
        routes::in_markup(cx)
    }

    /// `svelte-check` gives the exports of such files their types by their names.
    fn excuses(&self, source: &Source, error: &Diagnostic) -> bool {
        let (file, facts) = (source.file.name(), &source.facts);
        let is_in_head = |offset: u32| {
            let function = facts
                .parameters
                .iter()
                .find(|parameter| parameter.span.contains(offset))
                .map(|parameter| parameter.function);
            let owner = function.and_then(|function| facts[function].owner);
            let outermost = std::iter::successors(owner, |&def| facts[def].parent).take(2).last();
            outermost.is_some_and(|def| facts.exports.contains_key(source.text.slice(facts[def].name)))
        };
        let position = crate::base::model::Position { line: error.location.line, column: error.location.column };
        let is_excused = match error.code.as_deref() {
            Some("7006" | "7031") => source.text.offset_of(position).is_some_and(is_in_head),
            // It generates these anew for each folder.
            Some("2307") => error.message.contains("'./$types"),
            _ => false,
        };
        is_excused && (file.starts_with('+') || file.starts_with("hooks."))
    }

    /// It copies a `load` or `actions` that has a type, to take that off.
    fn types_by_copy(&self, reader: &Source, original: &Path) -> bool {
        let copy_under = |root: &Path| {
            let path = root.join(".svelte-kit/types").join(original.strip_prefix(root).ok()?);
            Some(path.with_file_name(format!("proxy{}", original.file_name()?.to_str()?)))
        };
        reader.path() != original
            && original.parent().is_some_and(|folder| reader.path().starts_with(folder))
            && reader.file.name().starts_with('+')
            && original.ancestors().filter_map(copy_under).any(|copy| copy.is_file())
    }

    fn offered_keys(&self, cx: &Frameworks, source: &Arc<Source>) -> Vec<Decl> {
        data::keys(cx, source)
    }

    fn faults(&self, cx: &Frameworks, root: &Path) -> Vec<Fault> {
        let is_kit =
            cx.resolver.snapshot.files_under(&root.join("src/routes")).iter().any(|file| file.name().starts_with('+'));
        let message =
            "SvelteKit has not generated its types, so `$lib`, `./$types` and `data` are unknown to the server";
        let fix = format!("run `npx svelte-kit sync` in {}, with `typescript` installed", root.display());
        Vec::from_iter(
            (is_kit && !root.join(".svelte-kit/types").is_dir())
                .then(|| Fault::warning(FaultKind::Project, message, fix)),
        )
    }
}
