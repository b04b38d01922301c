//! URL tables, and the places that name their entries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{FAMILY, rest, settings};
use crate::base::model::{Role, Span};
use crate::base::text::is_among;
use crate::frameworks::code::{imports, strings_spelling, tail};
use crate::frameworks::routing::{exported, from_angles, from_regex};
use crate::frameworks::templates::{BRACES, TagWord};
use crate::frameworks::values::{assignments, results};
use crate::frameworks::{Code, Frameworks, Route, RouteHandler, RouteTable, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, ScopeKind};

/// How deep tables, and the names that lead to them, are followed.
const MAX_DEPTH: usize = 40;
/// How many expressions are read for one root.
const MAX_WORK: usize = 100_000;

/// The method that makes the table of an admin site.
const ADDS_URLS: &str = "get_urls";

/// The settings, attributes and keywords whose strings are reversed.
const NAMING_OPTIONS: &str =
    "LOGIN_URL LOGIN_REDIRECT_URL LOGOUT_REDIRECT_URL login_url next_page pattern_name view_name";

const REVERSED_BY_DJANGO: &str = "password_change_done password_reset_done password_reset_confirm password_reset_complete \
    admin_password_reset django-admindocs-docroot django.contrib.sitemaps.views.sitemap";

/// What the entries of an included table come under.
#[derive(Clone, Default)]
pub(super) struct UrlPrefix {
    pub path: String,
    /// Each with a colon after it.
    pub namespaces: String,
    depth: usize,
}

struct UrlReader<'a> {
    cx: &'a Frameworks<'a>,
    table: &'a mut RouteTable,
    included: FxHashSet<Arc<Source>>,
    work: usize,
}

/// Reads the table that the settings name, and then any other that nothing includes.
pub(super) fn read(cx: &Frameworks, table: &mut RouteTable) {
    let tables = cx.holding(FAMILY, ["urlpatterns"]);
    if tables.is_empty() {
        return;
    }
    let roots = settings::named(cx, "ROOT_URLCONF");
    let roots: Vec<_> = roots.iter().filter_map(|setting| module(cx, &Code::value_of(setting))).collect();
    let mut reader = UrlReader { cx, table: &mut RouteTable::default(), included: FxHashSet::default(), work: 0 };
    for source in &tables {
        reader.module(source, &UrlPrefix::default());
    }
    let included = reader.included;
    let mut reader = UrlReader { cx, table, included: FxHashSet::default(), work: 0 };
    for source in
        roots.iter().chain(tables.iter().filter(|source| !included.contains(*source) && !roots.contains(source)))
    {
        reader.work = 0;
        reader.module(source, &UrlPrefix::default());
    }
    // A model's admin or a router may add to its table in the same way as a site.
    for source in cx.holding(FAMILY, [ADDS_URLS]) {
        let is_read = |entry: &Span| table.routes.iter().any(|route| route.source == source && route.span == *entry);
        let entries = source.symbols_named(ADDS_URLS).flat_map(|method| Code::calls_in(&source, method.def().whole));
        let entries = entries.filter(|call| call.is("path re_path url")).filter_map(|entry| entry.span());
        let unread: Vec<_> =
            entries.filter(|entry| !is_read(entry)).map(|entry| (Arc::clone(&source), entry)).collect();
        table.unread.extend(unread);
    }
}

/// Whether a file has a name in an entry of a table, or in a statement that could lead to one.
pub(super) fn may_list(source: &Arc<Source>, name: &str) -> bool {
    let has = |word| !source.tokens_named(word).is_empty();
    if !(has("urlpatterns") || has("path") || has("register")) || !imports(source, "django rest_framework") {
        return false;
    }
    let entries = Code::calls_of(source, "path re_path url register").filter(|call| call.item(1).is_some());
    let entries: Vec<_> = entries.filter_map(|call| call.span()).collect();
    let facts = &source.facts;
    let is_in_function = |at| facts.around(facts.scope_at(at)).any(|scope| facts[scope].kind == ScopeKind::Function);
    let mut uses = source
        .tokens_named(name)
        .iter()
        .map(|&token| &facts[token])
        .filter(|token| token.role != Role::Import && token.def.is_none());
    uses.any(|token| {
        entries.iter().any(|entry| entry.covers(token.span))
            || (has("urlpatterns") && !is_in_function(token.span.start))
    })
}

/// The module that a dotted string or a name stands for.
fn module(cx: &Frameworks, code: &Code) -> Option<Arc<Source>> {
    let named = || {
        cx.resolver.resolve_expr(&code.source, code.expr).into_iter().find_map(crate::resolve::Resolution::into_module)
    };
    let module =
        cx.constant(code).map_or_else(named, |name| cx.resolver.resolve_import(&code.source, &name).module())?;
    cx.resolver.source_at(module.files.first()?)
}

impl UrlReader<'_> {
    fn module(&mut self, source: &Arc<Source>, prefix: &UrlPrefix) {
        if let Some(table) = exported(self.cx, source, "urlpatterns") {
            self.variable(&table, None, prefix);
        }
    }

    fn variable(&mut self, list: &Decl, reader: Option<&Code>, prefix: &UrlPrefix) {
        let (values, stretch) = assignments(list, reader);
        let is_added = |call: &Code| {
            call.receiver().is_some_and(|receiver| receiver.name() == list.name())
                && call.span().is_some_and(|span| stretch.covers(span))
        };
        let added = Code::calls_of(&list.source, "append extend insert")
            .filter(is_added)
            .filter_map(|call| call.items().last());
        for value in values.into_iter().chain(added.collect::<Vec<_>>()) {
            self.entries(&value, prefix);
        }
    }

    /// Reads an entry, or a list of them.
    fn entries(&mut self, code: &Code, prefix: &UrlPrefix) {
        let (cx, deeper) = (self.cx, &UrlPrefix { depth: prefix.depth + 1, ..prefix.clone() });
        self.work += 1;
        match code.expr {
            _ if prefix.depth > MAX_DEPTH || self.work > MAX_WORK => self.give_up(code),
            Expr::Container(_) | Expr::Operation(_) | Expr::Choice(_) => {
                code.items().for_each(|item| self.entries(&item, deeper));
            }
            Expr::Call(_) if code.is("path re_path url") => {
                cx.in_each_turn(code, |cx| {
                    let included = std::mem::take(&mut self.included);
                    let mut reader = UrlReader { cx, table: self.table, included, work: self.work };
                    reader.entry(code, deeper);
                    (self.included, self.work) = (reader.included, reader.work);
                });
            }
            Expr::Call(_) if code.is("i18n_patterns") => {
                let deeper = &UrlPrefix { path: format!("{}{{language?}}/", prefix.path), ..deeper.clone() };
                code.items().for_each(|item| self.entries(&item, deeper));
            }
            Expr::Call(_) if code.is("format_suffix_patterns") => {
                code.items().take(1).for_each(|item| self.entries(&item, deeper));
            }
            // These serve files, and run nothing of the workspace.
            Expr::Call(_) if code.is("static staticfiles_urlpatterns debug_toolbar_urls") => {}
            // What a site inherits is the dependency's, and one route stands for it.
            Expr::Call(_) if code.is(ADDS_URLS) && code.receiver().is_some_and(|on| on.is("super")) => {}
            Expr::Token(_) if let Some(routes) = rest::routes(cx, code, prefix) => self.table.routes.extend(routes),
            Expr::Token(_) if let Some(list) = cx.symbol(code) => {
                self.included.extend((list.source != code.source).then(|| Arc::clone(&list.source)));
                self.variable(&list, Some(code), deeper);
            }
            _ => {
                let values = cx.values(code);
                for value in &values {
                    self.entries(value, deeper);
                }
                if values.is_empty() {
                    self.give_up(code);
                }
            }
        }
    }

    fn give_up(&mut self, code: &Code) {
        self.table.unread.push((Arc::clone(&code.source), code.span().unwrap_or_default()));
    }

    fn entry(&mut self, call: &Code, prefix: &UrlPrefix) {
        let cx = self.cx;
        let (Some(pattern), Some(view)) = (call.argument(0, "route"), call.argument(1, "view")) else {
            return self.give_up(call);
        };
        for pattern in cx.strings(&pattern) {
            let own = if call.is("path") { from_angles(&pattern) } else { from_regex(&pattern) };
            let prefix = UrlPrefix { path: format!("{}{own}", prefix.path), ..prefix.clone() };
            let route = |path: &str, handler| {
                Route::new(None, format!("/{path}"), &call.source, call.span().unwrap_or_default(), handler)
            };
            let is_table = view.is_call() && view.is("include") || view.is("urls");
            if !is_table {
                let is_open =
                    !call.is("path") && !pattern.ends_with('$') && !pattern.ends_with("\\Z") && !own.contains("{*");
                let path = if is_open { format!("{}{{*rest}}", prefix.path) } else { prefix.path.clone() };
                let name = call.entry("name");
                let name = name.and_then(|name| {
                    Some((format!("{}{}", prefix.namespaces, cx.constant(&name)?), name.expr.string()))
                });
                self.table.routes.extend(rest::by_method(
                    cx,
                    &view,
                    Route { name, is_ordered: true, ..route(&path, cx.handler(&view)) },
                ));
            } else if let Err(foreign) = self.include(&view, prefix.clone()) {
                self.table.routes.push(route(&format!("{}{{*rest}}", prefix.path), RouteHandler::Foreign(foreign)));
            }
        }
    }

    /// Reads the entries that a subclass of the admin's site adds to `site.urls`.
    fn admin_site(&mut self, urls: &Code, prefix: &UrlPrefix) {
        let cx = self.cx;
        let adder = |made: &Code| Some((cx.member(&cx.symbol(&made.callee())?, ADDS_URLS)?, made.argument(0, "name")));
        let Some((method, name)) = urls.receiver().and_then(|site| cx.trace(&site, adder)) else { return };
        let name = name.and_then(|name| cx.constant(&name)).unwrap_or("admin".to_owned());
        let prefix = UrlPrefix { namespaces: format!("{}{name}:", prefix.namespaces), ..prefix.clone() };
        for list in results(&method) {
            self.entries(&list, &prefix);
        }
    }

    /// Fails with what the table is called, if it is a dependency's.
    fn include(&mut self, view: &Code, mut prefix: UrlPrefix) -> Result<(), String> {
        let cx = self.cx;
        let given = view.argument(0, "arg").filter(|_| view.is_call()).unwrap_or_else(|| view.clone());
        let application =
            given.item(1).filter(|name| matches!(given.expr, Expr::Container(_)) && name.string().is_some());
        let table = application.as_ref().and_then(|_| given.item(0)).unwrap_or(given);
        let source = module(cx, &table);
        let own = source.as_ref().and_then(|source| exported(cx, source, "app_name")).map(|name| Code::value_of(&name));
        if let Some(namespace) =
            view.argument(1, "namespace").or(own).or(application).and_then(|name| cx.constant(&name))
        {
            prefix.namespaces = format!("{}{namespace}:", prefix.namespaces);
        }
        match (source, table.string()) {
            (Some(source), _) => {
                self.included.insert(Arc::clone(&source));
                self.module(&source, &prefix);
            }
            (None, Some(name)) => return Err(name.to_owned()),
            _ if table.is("urls") && rest::routes(cx, &table, &prefix).is_none() => {
                self.admin_site(&table, &prefix);
                return Err(table.origin().unwrap_or_else(|| table.name().to_owned()));
            }
            _ => self.entries(&table, &prefix),
        }
        Ok(())
    }
}

/// A string that is just the name is sure where Django is known to reverse it, or if it has a namespace.
pub(super) fn name_uses(cx: &Frameworks, name: &str) -> Vec<Tie> {
    const REASON: &str = "names the route";
    let own = own_part(name).len();
    let tie = |source: &Arc<Source>, span: Span| Tie::new(source, tail(span, own), REASON);
    let in_tags = cx.in_tags(name, BRACES).into_iter().filter(TagWord::is_whole_string);
    let mut ties: Vec<_> = in_tags
        .map(|word| tie(&word.source, word.span).sure_if(word.before().starts_with("url ") || name.contains(':')))
        .collect();
    for source in cx.holding(FAMILY, [name]) {
        let reversed = Code::calls_of(&source, "reverse reverse_lazy redirect resolve_url")
            .filter_map(|call| call.argument(0, "viewname")?.expr.string());
        let options = NAMING_OPTIONS.split_whitespace().flat_map(|option| {
            let declared = source.symbols_named(option).map(|option| Code::value_of(&option));
            declared.chain(Code::calls(&source).filter_map(|call| call.entry(option)))
        });
        let reversed: Vec<_> = reversed.chain(options.filter_map(|value| value.expr.string())).collect();
        let strings = source
            .facts
            .comments_and_strings
            .iter()
            .map(|(span, _)| *span)
            .filter(|&span| source.text.slice(span) == name);
        // A key that is given a value of its own name is a variable's, as in a context.
        let keys = Code::keys(&source, name);
        let is_variable =
            keys.iter().any(|key| key.value.as_ref().is_some_and(|value| value.is(name) && !value.is_call()));
        let strings = strings.filter(|&span| !is_variable || keys.iter().all(|key| key.span != span));
        let is_sure = |span: Span| reversed.contains(&span) || (name.contains(':') && !is_data(cx, &source, span));
        ties.extend(strings.map(|span| tie(&source, span).sure_if(is_sure(span))));
    }
    let matched = matched_names(cx, name);
    ties.retain(|tie| !matched.iter().any(|other| other.source == tie.source && other.span == tie.span));
    [ties, matched].concat()
}

/// Whether a string is compared with some value, or given to a function that is not ours, as a tag or a key would be.
fn is_data(cx: &Frameworks, source: &Arc<Source>, string: Span) -> bool {
    let line = source.text.line_around(string.start);
    let before = source.text.slice(Span { end: string.start, ..line }).trim_end_matches(['"', '\'', ' ']);
    let after =
        source.text.slice(Span { start: string.end.min(line.end), ..line }).trim_start_matches(['"', '\'', ' ']);
    let is_compared = ["==", "!=", "in "].iter().any(|test| before.ends_with(test) || after.starts_with(test));
    let takes_it = |call: &Code| call.items().any(|given| given.expr.string() == Some(string));
    let is_given_away = Code::calls(source).filter(takes_it).any(|call| cx.symbols(&call.callee()).is_empty());
    (is_compared || is_given_away) && !source.text.slice(line).contains("view_name")
}

/// Whether Django's own code, or that of the view's package, may reverse a route's name.
pub(super) fn is_reversed_outside(cx: &Frameworks, route: &Route) -> bool {
    let Some((name, _)) = &route.name else { return false };
    let is_of_package =
        matches!(&route.handler, RouteHandler::Foreign(view) if view.contains('.') && !view.starts_with("django."));
    let is_linked = || name.ends_with("-detail") && !cx.files_holding(["HyperlinkedModelSerializer"]).is_empty();
    is_among(REVERSED_BY_DJANGO, name) || (is_of_package && !name.contains(':')) || is_linked()
}

/// A match of a URL has its name without the namespaces, which code and templates compare with strings.
fn matched_names(cx: &Frameworks, name: &str) -> Vec<Tie> {
    const REASON: &str = "may be compared with the name of the route that matched";
    let (own, asks) = (own_part(name), |text: &str| text.contains(".url_name"));
    let mut ties = Vec::new();
    for word in cx.in_tags(own, BRACES).iter().filter(|word| word.is_whole_string() && asks(word.source.text.as_str()))
    {
        let is_compared = word.before().trim_end_matches(['"', '\'', ' ', '=', '!']).ends_with(".url_name");
        ties.extend((!word.before().starts_with("url ")).then(|| word.tie(REASON).sure_if(is_compared)));
    }
    for source in cx.holding(FAMILY, ["url_name"]) {
        for string in strings_spelling(&source, own) {
            let line = source.text.line_around(string.start);
            let lead = source.text.slice(Span { end: string.start, ..line });
            let is_compared =
                lead.contains("= ") && lead.trim_end_matches(['"', '\'', ' ', '=', '!']).ends_with(".url_name");
            // The other strings of a name with no namespace are ties already.
            let is_near = source.text.slice(line).contains("url_name") || (own != name && asks(source.text.as_str()));
            ties.extend(is_near.then(|| Tie::new(&source, string, REASON).sure_if(is_compared)));
        }
    }
    let is_namesake =
        |route: &Route| route.name.as_ref().is_some_and(|(other, _)| other != name && own_part(other) == own);
    let is_unique = ties.is_empty() || !cx.table().routes.iter().any(is_namesake);
    ties.into_iter().map(|tie| Tie { is_sure: tie.is_sure && is_unique, ..tie }).collect()
}

fn own_part(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Where a URL is reversed with a view's parameter given by its name.
pub(super) fn keyword_uses(cx: &Frameworks, parameter: &Decl) -> Vec<Tie> {
    let (name, view) = (parameter.name(), parameter.parent().filter(|_| !cx.path_parameters(parameter).0.is_empty()));
    let table = view.as_ref().map(|_| cx.table());
    let routes = table.iter().flat_map(|table| &table.routes).filter(|route| route.symbol() == view.as_ref());
    let uses = routes.filter_map(|route| route.name.as_ref()).flat_map(|(route, _)| name_uses(cx, route));
    uses.filter_map(|tie| tie.argument_after(name)).collect()
}
