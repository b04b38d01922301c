//! The keys of what `load` and the actions return, which a page reads from its `data` and its `form`.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use super::is_declared_in;
use super::routes::actions;
use crate::base::model::{Role, Span};
use crate::frameworks::components::{component_at, in_importers_of};
use crate::frameworks::routing::exported;
use crate::frameworks::values::{MAX_STEPS, results};
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Form};
use crate::workspace::File;

pub(super) fn uses(cx: &Frameworks, key: &Decl) -> Vec<Tie> {
    let givers = [("data", Vec::from_iter(exported(cx, &key.source, "load"))), ("form", actions(cx, &key.source))];
    let mut ties = Vec::new();
    for (prop, functions) in givers {
        let keys = keys_given(cx, &functions, &key.source, key.name());
        if !keys.contains(&key.def().name) {
            continue;
        }
        ties.extend(namesake_props(cx, key).into_iter().chain(given_and_read(cx, &key.source, key, prop, keys)));
        let sources = cx.holding("typescript", [key.name()]);
        let mut namesakes = sources.iter().flat_map(|source| source.symbols_named(key.name()));
        if let Some(declared) = namesakes.find(|other| prop == "data" && is_declared_in(other, "PageData")) {
            ties.push(Tie::new(&declared.source, declared.def().name, "declares the key for all pages"));
            ties.extend(uses_of_declared(cx, &declared));
        }
    }
    ties
}

/// The keys that a file's `load` gives, if it gives no others.
pub(super) fn keys(cx: &Frameworks, source: &Arc<Source>) -> Vec<Decl> {
    let load = Vec::from_iter(source.file.name().starts_with('+').then(|| exported(cx, source, "load")).flatten());
    let given = Vec::from_iter(load.iter().flat_map(results));
    let is_whole = given.iter().all(is_written);
    let keys = given.iter().filter(|_| is_whole).flat_map(Code::entries).map(|(key, _)| key);
    keys.filter_map(|key| source.symbols_named(source.text.slice(key)).find(|symbol| symbol.def().name == key))
        .collect()
}

/// A field of `App.PageData` is one key in all routes, which any component may read from `page.data`.
pub(super) fn uses_of_declared(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let Some(root) = field.source.path().parent().filter(|_| is_declared_in(field, "PageData")) else {
        return Vec::new();
    };
    let (mut ties, mut of_any_page) = (Vec::new(), Vec::new());
    for source in cx.holding("typescript", [field.name()]).iter().filter(|source| source.path().starts_with(root)) {
        let load = exported(cx, source, "load").filter(|_| source.file.name().starts_with('+'));
        let keys = keys_given(cx, load.as_slice(), source, field.name());
        if !keys.is_empty() {
            ties.extend(given_and_read(cx, source, field, "data", keys));
        }
        let reads = source.tokens_named(field.name()).iter().map(|&token| Code::token(source, token));
        let is_of_page = |data: Code| data.is("data") && data.receiver().is_some_and(|on| on.is("page $page"));
        let reads = reads.filter(|read| read.receiver().is_some_and(is_of_page)).filter_map(|read| read.span());
        of_any_page.extend(reads.map(|span| Tie::new(source, span, "reads the `data` that some route gives")));
    }
    [ties, of_any_page].concat()
}

/// Whether a key that `load` gives is spelled as a member of the `params` or the `locals` of a request.
pub(super) fn is_of_event(cx: &Frameworks, source: &Arc<Source>, span: Span, key: &Decl) -> bool {
    let is_routed = |source: &Source| source.file.name().starts_with('+') || source.file.name().starts_with("hooks.");
    let holder = source.facts.token_at(span.start).and_then(|token| Code::token(source, token).receiver());
    let is_given = |holder: Code| match holder.receiver() {
        Some(event) => event.is("event page $page"),
        None => holder.expr.token().is_some_and(|name| {
            let facts = &source.facts;
            let mut bound = facts.lookup(&facts[name], holder.name()).into_iter().map(|def| facts[def].name);
            bound.any(|name| facts.parameters.iter().any(|parameter| parameter.span.covers(name)))
        }),
    };
    let is_key = || {
        let load = Vec::from_iter(exported(cx, &key.source, "load"));
        keys_given(cx, &load, &key.source, key.name()).contains(&key.def().name)
    };
    is_routed(source)
        && is_routed(&key.source)
        && holder.filter(|holder| holder.is("params locals")).is_some_and(is_given)
        && is_key()
}

/// What the `load` functions of a page and of its layouts give for `data.key` or `parent().key`, if their results are all written out.
pub(super) fn values(cx: &Frameworks, read: &Code) -> Option<Vec<Code>> {
    let (page, data) = (&read.source, held(&read.receiver()?));
    let is_prop = |variable: Decl| Frameworks::binds_prop(&variable) || page.facts.exports.contains_key("data");
    let folder = page.path().parent().filter(|_| page.file.name().starts_with('+'))?;
    let is_given = if page.file.name().ends_with(".svelte") {
        data.is("data")
            && data.receiver().is_none()
            && page.symbols_named("data").find(Decl::is_top_level).is_some_and(is_prop)
    } else {
        data.is("parent") && data.is_call() && data.receiver().is_none_or(|event| event.is("event"))
    };
    is_given.then_some(())?;
    let files = |folder: &Path, kind: &str| {
        ["ts", "js", "server.ts", "server.js"].map(|it| folder.join(format!("{kind}.{it}")))
    };
    let layouts = folder.ancestors().take_while(|above| !above.ends_with("src")).flat_map(|it| files(it, "+layout"));
    let loaders = files(folder, "+page").into_iter().chain(layouts).filter_map(|path| cx.resolver.source_at(&path));
    let mut values = Vec::new();
    for load in loaders.filter(|source| source != page).filter_map(|source| exported(cx, &source, "load")) {
        let given = Some(results(&load)).filter(|_| matches!(Code::value_of(&load).expr, Expr::Body(_)))?;
        given.iter().all(is_written).then_some(())?;
        values.extend(given.iter().filter_map(|result| result.entry(read.name())));
    }
    Some(values).filter(|values| !values.is_empty())
}

/// The `keys` of one file, which the page reads all as one, and the places that read or fake them.
fn given_and_read(cx: &Frameworks, giver: &Arc<Source>, key: &Decl, prop: &str, keys: Vec<Span>) -> Vec<Tie> {
    let tie = |span| Tie::new(giver, span, format!("gives the same key of `{prop}`")).with_role(Role::Write);
    let stem = giver.file.name().split('.').next().unwrap_or_default();
    let page = cx.resolver.source_at(&giver.path().with_file_name(format!("{stem}.svelte")));
    let faked = page.map(|page| in_importers_of(cx, &page, key, &[key.name().to_owned()])).unwrap_or_default();
    faked.into_iter().chain(keys.into_iter().map(tie)).chain(reads(cx, giver, key, prop)).collect()
}

/// A component's prop of the same name is another thing, unless a spread makes props of the keys.
fn namesake_props(cx: &Frameworks, key: &Decl) -> Vec<Tie> {
    if ["{...data", "{...form"].iter().any(|spread| !cx.containing("typescript", spread).is_empty()) {
        return Vec::new();
    }
    let prop_of = |component: &Arc<Source>| component.symbols_named(key.name()).find(Frameworks::binds_prop);
    let mut ties = Vec::new();
    for source in cx.holding("typescript", [key.name()]).iter().filter(|source| source.file.name().ends_with(".svelte"))
    {
        let tokens = source.tokens_named(key.name()).iter().map(|&token| &source.facts[token]);
        let attributes = tokens.filter(|token| matches!(token.form, Form::Keyword(_)));
        let set = attributes.filter_map(|it| Some((it.span, prop_of(&component_at(cx, source, it.span)?)?)));
        let named = set.chain(prop_of(source).map(|prop| (prop.def().name, prop)));
        ties.extend(named.map(|(span, prop)| Tie { other: Some(prop), ..Tie::new(source, span, "is a prop") }));
    }
    ties
}

/// Whether all the keys of a result can be seen.
fn is_written(result: &Code) -> bool {
    matches!(result.expr, Expr::Body(_) | Expr::Null) && result.spreads().next().is_none()
}

/// What `$derived` is given, or else the code itself.
fn held(code: &Code) -> Code {
    code.item(0).filter(|_| code.is("$derived")).unwrap_or_else(|| code.clone())
}

/// The keys of a name in the objects of one file that some functions return, or fail with.
fn keys_given(cx: &Frameworks, functions: &[Decl], giver: &Arc<Source>, key: &str) -> Vec<Span> {
    let mut keys = Vec::new();
    for result in functions.iter().flat_map(results) {
        let mut open = vec![result];
        for _ in 0..MAX_STEPS {
            let Some(value) = open.pop() else { break };
            let own = value.entries().map(|(name, _)| name).filter(|_| value.source == *giver);
            keys.extend(own.filter(|&name| giver.text.slice(name) == key));
            open.extend(
                value.item(1).filter(|_| value.is("fail")).into_iter().chain(value.spreads()).chain(cx.values(&value)),
            );
        }
    }
    keys
}

fn reads(cx: &Frameworks, giver: &Source, key: &Decl, prop: &str) -> Vec<Tie> {
    let Some(folder) = giver.path().parent() else { return Vec::new() };
    let is_layout = giver.file.name().starts_with("+layout");
    let gives_it_too = |other: &Arc<Source>| {
        let load = exported(cx, other, "load").filter(|_| **other != *giver && other.file.name().starts_with('+'));
        !keys_given(cx, load.as_slice(), other, key.name()).is_empty()
    };
    let sources = cx.holding("typescript", [key.name()]);
    let routes = folder.ancestors().find(|above| above.ends_with("src/routes"));
    let is_open = |file: &Arc<File>| {
        let source = cx.resolver.load(file, None).ok().filter(|_| file.name().starts_with('+'));
        let load = source.and_then(|source| exported(cx, &source, "load"));
        load.is_some_and(|load| !results(&load).iter().all(is_written))
    };
    // A `load` whose keys are not written out could give it too, though hardly one that every page has already.
    let is_everywhere = LazyCell::new(|| {
        let is_alone =
            |routes| (is_layout && routes == folder) || !cx.resolver.snapshot.files_under(routes).iter().any(is_open);
        prop == "data" && !sources.iter().any(gives_it_too) && routes.is_some_and(is_alone)
    });
    let is_in_application =
        |source: &Source| routes.and_then(Path::parent).is_some_and(|it| source.path().starts_with(it));
    let mut ties = Vec::new();
    for source in sources.iter().cloned() {
        let is_near = source.file.name().starts_with('+')
            && (source.path().parent() == Some(folder) || (is_layout && source.path().starts_with(folder)));
        for token in source.tokens_named(key.name()).iter().map(|&token| &source.facts[token]) {
            let Form::Member(receiver) = token.form else { continue };
            let held = held(&Code::new(&source, receiver));
            let is_on = |names| held.receiver().is_some_and(|on| on.is(names));
            let is_sure = match held.name() {
                "data" if is_on("result") => (prop == "form").then_some(is_near),
                "parent" if held.is_call() => (prop == "data" && is_layout && is_near).then_some(true),
                name if name != prop || held.is_call() => None,
                // Outside the giver's own page, `page.data` is that of whichever route is shown.
                _ if is_on("page $page") => {
                    let is_own_page = is_near && !is_layout && source.file.name().starts_with("+page");
                    Some(is_own_page || (is_near && prop == "form") || (is_in_application(&source) && *is_everywhere))
                }
                _ if is_near => Some(true),
                // A page may pass its `form` on to a component.
                _ => {
                    (prop == "form" && source.file.name().ends_with(".svelte") && !source.file.name().starts_with('+'))
                        .then_some(false)
                }
            };
            let tie = |is_sure| {
                Tie::new(&source, token.span, format!("reads the `{prop}` that the route gives")).sure_if(is_sure)
            };
            ties.extend(is_sure.map(tie));
        }
    }
    ties
}
