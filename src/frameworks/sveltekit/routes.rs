//! The files of `src/routes` as routes, and the links and forms that lead to them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::model::Span;
use crate::base::text::pattern;
use crate::frameworks::routing::{HttpRequest, UrlBase, exported, method, path_of_folder};
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Frameworks, Route, RouteHandler, RouteTable};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

/// How far the end of a tag is looked for.
const MAX_TAG_BYTES: usize = 10_000;

fn root_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with("src/routes"))
}

pub(super) fn read(cx: &Frameworks, table: &mut RouteTable) {
    let files = cx.resolver.snapshot.own_files().filter(|file| file.name().starts_with('+') && file.language.is_some());
    let sources = cx.load(files.filter(|file| root_of(&file.path).is_some()));
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in &sources {
        folders.entry(source.path().parent().unwrap_or(source.path())).or_default().push(source);
    }
    // What runs to show a page or a layout, in order.
    let loaders = |folder: &Path, kind: &str| {
        let mut files: Vec<_> =
            folders.get(folder).into_iter().flatten().filter(|source| source.file.name().starts_with(kind)).collect();
        files.sort_by_key(|source| (is_component(source), !source.file.name().contains(".server.")));
        let loader = |source: &&&Arc<Source>| {
            if is_component(source) {
                source.symbols().find(|symbol| symbol.def().is_file())
            } else {
                exported(cx, source, "load")
            }
        };
        Vec::from_iter(files.iter().filter_map(loader))
    };
    for (folder, files) in &folders {
        let Some(root) = root_of(folder) else { continue };
        let hooks = ["ts", "js"]
            .iter()
            .filter_map(|extension| cx.resolver.source_at(&root.with_file_name(format!("hooks.server.{extension}"))));
        let hooks: Vec<_> = hooks.filter_map(|hooks| exported(cx, &hooks, "handle")).collect();
        let path = path_of_folder(root, folder);
        let mut add = |method, path: String, handler: Decl, through: Vec<Decl>| {
            let route = Route::new(
                method,
                path,
                &Arc::clone(&handler.source),
                handler.def().name,
                RouteHandler::Conventional(handler),
            );
            table.routes.push(Route { through: [through, hooks.clone()].concat(), ..route });
        };
        if let Some((first, others)) = loaders(folder, "+page").split_first() {
            let layouts = folder
                .ancestors()
                .take_while(|above| above.starts_with(root))
                .flat_map(|above| loaders(above, "+layout"));
            add(Some("GET"), path.clone(), first.clone(), others.iter().cloned().chain(layouts).collect());
        }
        for source in files {
            if source.file.name().starts_with("+server.") {
                let mut names: Vec<_> = source
                    .facts
                    .exports
                    .keys()
                    .filter(|name| method(name) == Some(name) || *name == "fallback")
                    .collect();
                names.sort();
                for (name, handler) in names.into_iter().filter_map(|name| Some((name, exported(cx, source, name)?))) {
                    add(method(name), path.clone(), handler, Vec::new());
                }
            }
            for action in actions(cx, source) {
                let path = if action.name() == "default" { path.clone() } else { format!("{path}?/{}", action.name()) };
                add(Some("POST"), path, action, Vec::new());
            }
        }
    }
}

/// Whether a move takes a page out of a folder that code looks for in `route.id`, as a guard does for a group.
pub(super) fn has_id_spelled(cx: &Frameworks, from: &Path, to: &Path) -> bool {
    let is_routed = from.file_name().is_some_and(|name| name.to_string_lossy().starts_with('+'));
    let Some(id) = root_of(from).filter(|_| is_routed).and_then(|root| from.parent()?.strip_prefix(root).ok()) else {
        return false;
    };
    let left = id.iter().filter(|folder| !to.iter().any(|kept| kept == *folder)).filter_map(|folder| folder.to_str());
    let left = Vec::from_iter(left);
    let spells_one = |source: &Arc<Source>| {
        let mut ids = source.tokens_named("id").iter().map(|&id| Code::token(source, id));
        let mut strings = source.facts.comments_and_strings.iter().map(|&(string, _)| source.text.slice(string));
        ids.any(|id| id.receiver().is_some_and(|on| on.is("route")))
            && strings.any(|string| string.split('/').any(|part| left.contains(&part)))
    };
    !left.is_empty() && cx.holding("typescript", ["route"]).iter().any(spells_one)
}

fn is_component(source: &Source) -> bool {
    source.file.name().ends_with(".svelte")
}

pub(super) fn actions(cx: &Frameworks, source: &Arc<Source>) -> Vec<Decl> {
    let table = exported(cx, source, "actions").filter(|_| source.file.name().starts_with("+page.server."));
    let owner = |table: Decl| match Code::value_of(&table).expr {
        Expr::Body(body) => table.source.facts[body].owner.map(|owner| table.source.symbol(owner)),
        _ => None,
    };
    table.and_then(owner).map(|table| members(&table)).unwrap_or_default()
}

/// A form with no path of its own posts to the page that it is on, which is taken to be that of its folder.
pub(super) fn in_markup(cx: &Frameworks) -> Vec<HttpRequest> {
    static TARGET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\s(?:href|action|formaction)=(?:"([^"]*)"|\{[`'"]([^`'"]*)[`'"]\})"#));
    static POSTS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)\smethod=["']?post|\sformaction="#));
    static CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$?\{[^{}]*\}"));

    let components = cx.resolver.snapshot.own_files().filter(|file| file.name().ends_with(".svelte"));
    let mut requests = Vec::new();
    for source in cx.load(components) {
        let page =
            root_of(source.path()).zip(source.path().parent()).map(|(root, folder)| path_of_folder(root, folder));
        for (at, tag) in tags(source.text.as_str()) {
            let posts = POSTS.is_match(tag);
            let target = TARGET.captures(tag).and_then(|found| found.get(1).or(found.get(2)));
            let (start, written) = target.map_or((0, ""), |target| (target.start(), target.as_str()));
            let is_own_page = written.starts_with("?/") || (posts && !tag.contains("action="));
            let urls = match &page {
                _ if !is_own_page => vec![written.to_owned()],
                Some(page) => vec![format!("{page}{written}")],
                // A shared component may be on any page that has the action.
                None => {
                    let table = cx.table();
                    let paths = table.routes.iter().map(|route| route.path.clone());
                    paths.filter(|path| !written.is_empty() && path.ends_with(written)).collect()
                }
            };
            let (span, method) =
                (Span::from(at + start..at + start + written.len()), if posts { "POST" } else { "GET" });
            let base = if urls.len() > 1 { UrlBase::Unknown } else { UrlBase::Known };
            let urls = urls.iter().map(|url| CODE.replace_all(url, UNKNOWN).into_owned());
            requests.extend(urls.filter(|url| url.trim_start_matches(UNKNOWN).starts_with('/')).map(|url| {
                HttpRequest {
                    is_link: !posts,
                    follows_redirects: posts,
                    base,
                    ..HttpRequest::new(&source, span, Some(method), url)
                }
            }));
        }
    }
    requests
}

/// The opening tags of links, forms and buttons, each with its offset. Code in braces can hold a `>`.
fn tags(markup: &str) -> impl Iterator<Item = (usize, &str)> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:a|form|button)\b"));
    START.find_iter(markup).filter_map(|start| {
        let (rest, mut depth, mut is_quoted) = (&markup[start.start()..], 0, false);
        let length = rest.bytes().take(MAX_TAG_BYTES).position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            is_quoted ^= byte == b'"' && depth == 0;
            byte == b'>' && depth == 0 && !is_quoted
        })?;
        Some((start.start(), &rest[..length]))
    })
}
