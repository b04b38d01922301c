//! Next.js: the routes of the `app` and `pages` folders.

use std::path::Path;
use std::sync::Arc;

use super::routing::{exported, method, path_of_folder};
use super::{Framework, Frameworks, Route, RouteHandler, RouteTable};
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};
use crate::syntax::DEFAULT_EXPORT;

pub(super) struct Next;

const SPECIAL_FILES: &str = "layout template loading error not-found middleware proxy instrumentation _app _document";
/// The exports that set up a page, a layout or a handler.
const OPTIONS: &str = "dynamic dynamicParams revalidate fetchCache runtime preferredRegion maxDuration viewport \
    generateViewport proxy register onRequestError";

impl Framework for Next {
    fn family(&self) -> &'static str {
        "typescript"
    }

    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        file.parent().filter(|_| is_among(SPECIAL_FILES, stem(file)) && is_in_project(cx, file))
    }

    fn entry_point(&self, cx: &Frameworks, symbol: &Decl) -> Option<String> {
        let (source, name) = (&symbol.source, symbol.name());
        let is_option = is_among(OPTIONS, name)
            && (matches!(stem(source.path()), "page" | "route") || is_among(SPECIAL_FILES, stem(source.path())))
            && is_in_project(cx, source.path())
            && exported(cx, source, name).as_ref() == Some(symbol);
        is_option.then(|| format!("Next.js picks up this export of `{}` by its name", source.file.name()))
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        let packages = cx.resolver.packages().all();
        for package in packages.iter().filter(|package| package.dependencies().any(|name| name == "next")) {
            for base in [package.root.clone(), package.root.join("src")] {
                let files =
                    cx.resolver.snapshot.files_under(&base).iter().filter(|file| super::is_of(file, self.family()));
                let (app, pages) = (base.join("app"), base.join("pages"));
                let is_middleware =
                    |path: &Path| path.parent() == Some(&base) && matches!(stem(path), "middleware" | "proxy");
                let sources = cx.load(files.filter(|file| {
                    is_middleware(&file.path)
                        || (file.path.starts_with(&app) && matches!(stem(&file.path), "page" | "route" | "layout"))
                        || file.path.starts_with(&pages)
                }));
                let middleware = sources.iter().filter(|source| is_middleware(source.path()));
                let middleware: Vec<_> = middleware
                    .flat_map(|source| [stem(source.path()), DEFAULT_EXPORT].map(|name| exported(cx, source, name)))
                    .flatten()
                    .collect();
                for source in sources.iter().filter(|source| !is_middleware(source.path())) {
                    let routes = if source.path().starts_with(&app) {
                        of_app(cx, &app, source, &sources)
                    } else {
                        of_pages(cx, &pages, source)
                    };
                    table.routes.extend(
                        routes.into_iter().map(|route| Route {
                            through: [route.through.clone(), middleware.clone()].concat(),
                            ..route
                        }),
                    );
                }
            }
        }
    }

    fn may_route(&self, _cx: &Frameworks, symbol: &Decl, _named_in: &[Arc<Source>]) -> bool {
        let path = symbol.source.path();
        symbol.is_top_level()
            && (matches!(stem(path), "page" | "route" | "layout" | "middleware" | "proxy")
                || path.iter().any(|name| name == "pages"))
    }
}

fn is_in_project(cx: &Frameworks, file: &Path) -> bool {
    let packages = cx.resolver.packages();
    packages
        .all()
        .iter()
        .any(|package| file.starts_with(&package.root) && package.dependencies().any(|name| name == "next"))
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn route(method: Option<&'static str>, path: &str, handler: Decl) -> Route {
    Route::new(
        method,
        path.to_owned(),
        &Arc::clone(&handler.source),
        handler.def().name,
        RouteHandler::Conventional(handler),
    )
}

fn of_app(cx: &Frameworks, app: &Path, source: &Arc<Source>, all: &[Arc<Source>]) -> Vec<Route> {
    let path = path_of_folder(app, source.path().parent().unwrap_or(app));
    // A folder that starts with `_` is private, and one with `@` is a slot of its parent.
    let names: Vec<_> = path.split('/').filter(|name| !name.starts_with('@')).collect();
    let path = if names.len() > 1 { names.join("/") } else { "/".to_owned() };
    match stem(source.path()) {
        _ if path.contains("/_") => Vec::new(),
        "route" => {
            let mut names: Vec<_> =
                source.facts.exports.keys().filter_map(|name| method(name).filter(|method| name == method)).collect();
            names.sort_unstable();
            names.into_iter().filter_map(|name| Some(route(Some(name), &path, exported(cx, source, name)?))).collect()
        }
        "page" => {
            let is_around = |layout: &&Arc<Source>| {
                stem(layout.path()) == "layout"
                    && layout.path().parent().is_some_and(|folder| source.path().starts_with(folder))
            };
            let through =
                all.iter().filter(is_around).filter_map(|layout| exported(cx, layout, DEFAULT_EXPORT)).collect();
            Vec::from_iter(
                exported(cx, source, DEFAULT_EXPORT).map(|page| Route { through, ..route(Some("GET"), &path, page) }),
            )
        }
        _ => Vec::new(),
    }
}

fn of_pages(cx: &Frameworks, pages: &Path, source: &Arc<Source>) -> Vec<Route> {
    let place = source.path().with_extension("");
    let path = path_of_folder(pages, if place.ends_with("index") { place.parent().unwrap_or(&place) } else { &place });
    let method = Some("GET").filter(|_| !source.path().starts_with(pages.join("api")));
    let through =
        ["getServerSideProps", "getStaticProps"].iter().filter_map(|name| exported(cx, source, name)).collect();
    let handler = exported(cx, source, DEFAULT_EXPORT).filter(|_| !stem(source.path()).starts_with('_'));
    Vec::from_iter(handler.map(|handler| Route { through, ..route(method, &path, handler) }))
}
