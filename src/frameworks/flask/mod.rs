//! Flask: routes on applications and blueprints, the endpoints that `url_for` names, and Jinja.

mod classes;
mod config;
mod helpers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code::{imports, tail};
use super::payloads::{PayloadSearch, outputs};
use super::routing::{Declared, Mount, NAMED, RouterDialect, from_angles, method};
use super::templates::{self, BRACES, TagWord};
use super::ties::add_new;
use super::{Code, Contract, Framework, Frameworks, LinkedKey, PathUse, Route, RouteHandler, RouteTable, Tie, Trigger};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, Form};

pub(super) struct Flask;

const FAMILY: &str = "python";
const HOOKS: &str = "before_request after_request teardown_request teardown_appcontext errorhandler context_processor \
    url_value_preprocessor";
/// A blueprint adds these to the whole application.
const GLOBAL_HOOKS: &str = "before_app_request after_app_request teardown_app_request app_errorhandler app_context_processor \
    app_url_value_preprocessor";
/// These look for files from the folder of the module whose name they are given.
const MAKERS: &str = "Flask Quart Blueprint";
const SENDERS: &str = "jsonify make_response dumps";

static DIALECT: RouterDialect = RouterDialect {
    family: FAMILY,
    packages: "flask quart",
    applications: "Flask Quart",
    parts: "Blueprint",
    chained: "",
    is_ordered: false,
    own: |cx, call| Mount {
        prefix: prefix(cx, call),
        namespace: call.argument(0, "name").and_then(|name| cx.constant(&name)).filter(|_| !call.is("Flask Quart")),
        ..Mount::default()
    },
    declares,
    mounts: |cx, call, function| {
        let hook =
            (call.is(HOOKS) || call.is(GLOBAL_HOOKS)).then(|| function.cloned().or_else(|| cx.symbol(&call.item(0)?)));
        let hook = hook.flatten().filter(|hook| hook.kind().is_callable());
        let hook = hook.map(|hook| Mount { through: vec![hook], is_global: call.is(GLOBAL_HOOKS), ..Mount::default() });
        let blueprint = call.item(0).filter(|_| call.is("register_blueprint"));
        let prefix = blueprint.as_ref().and_then(|_| prefix(cx, call));
        hook.or(blueprint.map(|child| Mount {
            children: vec![child],
            replaces_prefix: prefix.is_some(),
            namespace: call.entry("name").and_then(|name| cx.constant(&name)),

            prefix,
            ..Mount::default()
        }))
    },
};

impl Framework for Flask {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn packages(&self) -> &'static str {
        "flask jinja2"
    }

    /// The mixins of Flask-Login. Other packages have bases of the same names.
    fn is_inert_base(&self, base: &str, member: &Decl) -> bool {
        is_among("UserMixin AnonymousUserMixin", base)
            && imports(&member.source, "flask_login")
            && !is_among("id get_id is_active is_authenticated is_anonymous", member.name())
            && !member.name().starts_with("__")
    }

    /// The ties of a config rest on its name, or on seeing it loaded. Any other class may get to a parameter.
    fn provides(&self, cx: &Frameworks, function: &Code) -> bool {
        let is_config = |call: Code| {
            let default = call.item(0).and_then(|given| cx.symbol(&given)).map(|given| Code::value_of(&given));
            call.callee() == *function && default.is_some_and(|class| class.name().contains("Config"))
        };
        function.is("from_object") && Code::calls_of(&function.source, "from_object").any(is_config)
    }

    fn explains(&self, _cx: &Frameworks, call: &Code, symbol: &Decl) -> bool {
        call.is("from_object") && config::is_constant(symbol)
    }

    fn keeps_keywords(&self, _cx: &Frameworks, function: &Code) -> bool {
        function.is("render_template stream_template url_for") && function.is_from(DIALECT.packages)
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        if matches!(symbol.kind(), SymbolKind::Variable | SymbolKind::Field) {
            return config::uses(cx, symbol);
        }
        let is_parameter = symbol.kind() == SymbolKind::Parameter;
        let function = symbol.parent().filter(|_| is_parameter).unwrap_or_else(|| symbol.clone());
        let calls = if function.kind().is_callable() { helpers::calls(cx, &function) } else { Vec::new() };
        if !calls.is_empty() {
            let keywords = || calls.iter().filter_map(|call| call.argument_after(symbol.name())).collect();
            return if is_parameter { keywords() } else { calls };
        }
        if is_parameter && function.owner().is_some() && !symbol.def().is(Flags::RECEIVER) {
            let calls = cx.template_reads(&function, function.name(), BRACES);
            let calls = calls.iter().filter(|call| call.source.text.as_str()[call.span.range().end..].starts_with('('));
            let keywords = Vec::from_iter(calls.filter_map(|call| call.argument_after(symbol.name())));
            if !keywords.is_empty() {
                return keywords
                    .into_iter()
                    .map(|tie| Tie { reason: "a template may pass it".to_owned(), ..tie })
                    .collect();
            }
        }
        let is_added = || {
            let adders = cx.holding_both(FAMILY, function.name(), &["add_url_rule"]);
            adders.iter().any(|source| !source.tokens_named(function.name()).is_empty())
        };
        let is_decorated = Code::decorators(&function).any(|decorator| decorator.receiver().is_some());
        let routes = match function.kind().is_callable() {
            true if is_decorated => cx.routes_of(&function, &[]),
            true if classes::may_serve(cx, &function) || is_added() => {
                cx.routes_of(&function, &cx.holding(FAMILY, [function.name()]))
            }
            _ => Vec::new(),
        };
        let endpoints =
            routes.iter().filter(|route| route.symbol() == Some(&function)).filter_map(|route| route.name.as_ref());
        let mut uses: Vec<_> = endpoints
            .filter(|(name, given)| is_parameter || (given.is_none() && own_part(name) == symbol.name()))
            .flat_map(|(name, _)| endpoint_uses(cx, name))
            .collect();
        if is_parameter {
            uses = uses.iter().filter_map(|tie| tie.argument_after(symbol.name())).collect();
            // A decorator counts even where its application is not known.
            let defaults = Code::decorators(&function).filter_map(|route| route.entry("defaults"));
            let keys = defaults.flat_map(|defaults| Vec::from_iter(defaults.entries().map(|(key, _)| key)));
            let keys = keys.filter(|&key| symbol.source.text.slice(key) == symbol.name());
            uses.extend(keys.map(|key| Tie::new(&symbol.source, key, "the route gives it").with_role(Role::Write)));
            let own = || routes.iter().filter(|route| route.symbol() == Some(&function));
            let default = |route: &Route| {
                let key = default_key(route, symbol.name())?;
                Some(Tie::new(&route.source, key, "the route gives it").with_role(Role::Write))
            };
            for tie in own().filter_map(default) {
                add_new(&mut uses, vec![tie]);
            }
            if own().any(|route| route.has_parameter(symbol.name())) {
                add_new(&mut uses, keywords_of_computed_endpoints(cx, symbol.name()));
            }
        }
        uses
    }

    fn ties_of_key(&self, cx: &Frameworks, key: LinkedKey) -> Vec<Tie> {
        match key {
            LinkedKey::RouteName(name)
                if !name.contains(':') && cx.is_imported(FAMILY, "flask quart fastapi starlette") =>
            {
                endpoint_uses(cx, name)
            }
            LinkedKey::Variable(name) => config::prefixed_variable(cx, name),
            _ => Vec::new(),
        }
    }

    fn path_use(&self, _cx: &Frameworks, source: &Arc<Source>, string: Span) -> Option<PathUse> {
        let mut loaded = Code::calls_of(source, "from_object").filter_map(|call| call.item(0)?.expr.string());
        loaded.any(|path| path == string).then_some(PathUse::Load)
    }

    fn name_of_file(&self, path: &Path) -> Option<String> {
        templates::name_of(path)
    }

    /// An application looks for its templates and static files beside its module, which is run by its name.
    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        file.parent().filter(|_| makes(cx, file, |call| !call.is("Blueprint")))
    }

    /// A blueprint looks there too, but is imported, so only its folder matters.
    fn loses(&self, cx: &Frameworks, file: &Path, destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        destination(file).parent() != file.parent().map(destination).as_deref()
            && makes(cx, file, |call| call.is("Blueprint"))
    }

    fn binds_to_file(&self, cx: &Frameworks, symbol: &Decl, to: &Path) -> Option<String> {
        let mut calls = Code::calls_in(&symbol.source, symbol.def().whole);
        let maker = calls.find(|call| to.parent() != symbol.source.path().parent() && has_files(cx, call))?;
        Some(format!("`{}` in `{}` looks for its files beside its module", maker.name(), symbol.name()))
    }

    fn finds(&self, _cx: &Frameworks, _file: &Path) -> bool {
        false
    }

    fn entry_point(&self, cx: &Frameworks, symbol: &Decl) -> Option<String> {
        config::outside_reader(cx, symbol)
    }

    /// A template can be rendered with no request, as for a mail.
    fn triggers(&self, cx: &Frameworks, symbol: &Decl, _is_changed: bool) -> Vec<Trigger> {
        const RENDERERS: &str = "render_template render_template_string stream_template";
        let is_processor = symbol.decorator("context_processor app_context_processor").is_some();
        let sources = if is_processor { cx.holding(FAMILY, RENDERERS.split(' ')) } else { Vec::new() };
        let calls = sources.iter().flat_map(|source| Code::calls_of(source, RENDERERS));
        calls.filter_map(|call| Some(Trigger::At(Arc::clone(&call.source), call.span()?))).collect()
    }

    fn accounts_for(&self, _cx: &Frameworks, symbol: &Decl) -> bool {
        symbol.decorator(helpers::DECORATORS).is_some()
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        let why = || format!("`{}` is also a key of the JSON that Flask makes of a dataclass", symbol.name());
        let broken = may_be_sent(cx, symbol).then(why).or_else(|| classes::shared_parameter(cx, symbol));
        Vec::from_iter(broken.map(Contract::Breaks))
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        DIALECT.read(cx, table);
    }

    fn leading_arguments(&self, route: &Route) -> Option<usize> {
        imports(&route.source, DIALECT.packages).then_some(0)
    }

    fn may_route(&self, cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        DIALECT.may_route(cx, symbol, named_in) || classes::may_serve(cx, symbol)
    }

    fn strings(&self, cx: &Frameworks, code: &Code) -> Option<Vec<String>> {
        let endpoint = code.item(0).filter(|_| code.is_call() && code.is("url_for"))?;
        Some(cx.strings(&endpoint).iter().map(|name| format!("{NAMED}{name}{NAMED}")).collect())
    }
}

/// Whether a call makes an application or a blueprint that has files to find.
fn has_files(cx: &Frameworks, call: &Code) -> bool {
    let (source, is_given_module) =
        (&call.source, call.items().chain(call.entry("import_name")).any(|it| it.is("__name__")));
    let is_heir =
        || cx.symbol(&call.callee()).is_some_and(|class| cx.ancestry(&class).1.iter().any(|base| base.is(MAKERS)));
    let has_folder = |name: &str| {
        source.path().parent().is_some_and(|folder| !cx.resolver.snapshot.files_under(&folder.join(name)).is_empty())
    };
    let is_given = |option| call.entry(option).is_some_and(|folder| folder.string().is_some());
    (call.is(MAKERS) || (is_given_module && is_heir()))
        && (has_folder("templates")
            || has_folder("static")
            || ["template_folder", "static_folder"].into_iter().any(is_given)
            || ["from_pyfile", "open_resource", "root_path"].iter().any(|name| !source.tokens_named(name).is_empty()))
}

/// Whether a field is of a dataclass that is in what a view returns, or in what `jsonify` or `tojson` is given.
fn may_be_sent(cx: &Frameworks, field: &Decl) -> bool {
    if field.kind() != SymbolKind::Field || field.owner().is_none_or(|class| class.decorator("dataclass").is_none()) {
        return false;
    }
    let senders =
        if cx.in_tags("tojson", BRACES).is_empty() { SENDERS.to_owned() } else { format!("{SENDERS} render_template") };
    let mut payloads = Vec::new();
    for source in cx.holding(FAMILY, ["flask", "quart"]).iter().filter(|source| imports(source, "flask quart")) {
        for call in Code::calls_of(source, &senders) {
            payloads.extend(call.operands().iter().map(|given| (Arc::clone(source), given.span)));
        }
        // The methods of a class serve its routes.
        let is_view = |function: &Decl| match function.owner() {
            Some(_) => method(function.name()).is_some(),
            None => Code::decorators(function).any(|decorator| decorator.is("errorhandler app_errorhandler")),
        };
        payloads.extend(source.symbols().filter(is_view).flat_map(|view| outputs(&view)));
    }
    if cx.is_imported(FAMILY, "flask quart") {
        let table = cx.table();
        let views = table.routes.iter().filter_map(Route::symbol).filter(|view| view.language() == field.language());
        payloads.extend(views.filter(|view| view.kind().is_callable()).flat_map(outputs));
    }
    let mut search = PayloadSearch::new(cx, field);
    payloads.into_iter().any(|payload| search.finds_in(payload))
}

fn prefix(cx: &Frameworks, call: &Code) -> Option<String> {
    Some(from_angles(&cx.strings(&call.entry("url_prefix")?).swap_remove(0)))
}

fn declares(cx: &Frameworks, call: &Code, function: Option<&Decl>) -> Vec<Declared> {
    let view = call.argument(2, "view_func").filter(|_| call.is("add_url_rule"));
    let handler = match (function, &view) {
        (Some(function), _) if call.is("route") || method(call.name()).is_some() => {
            RouteHandler::Symbol(function.clone())
        }
        (_, Some(view)) => cx.handler(view),
        _ => return Vec::new(),
    };
    let listed = call.entry("methods").and_then(|methods| {
        cx.trace(&methods, |list| Some(Vec::from_iter(list.items())).filter(|items| !items.is_empty()))
    });
    let made = view.as_ref().and_then(|view| cx.trace(view, |view| view.is("as_view").then(|| view.clone())));
    let methods = listed.map_or_else(
        || vec![method(call.name()).or(Some("GET").filter(|_| made.is_none()))],
        |listed| listed.iter().map(|name| method(name.string()?)).collect(),
    );
    let given = call.entry("endpoint").or_else(|| call.item(1)).or_else(|| made?.item(0));
    let written = given
        .as_ref()
        .and_then(|name| cx.trace(name, |name| name.expr.string().filter(|_| name.source == call.source)));
    let own = if let RouteHandler::Symbol(symbol) = &handler { Some(symbol.name().to_owned()) } else { None };
    let name =
        given.and_then(|name| cx.constant(&name)).filter(|name| !name.is_empty()).or(own).map(|name| (name, written));
    let paths = call.argument(0, "rule").map(|rule| cx.strings(&rule)).unwrap_or_default();
    let declared = |path: &String, method| Declared {
        method,
        path: from_angles(path),
        name: name.clone(),
        handler: handler.clone(),
        through: Vec::new(),
    };
    let routes = paths.iter().flat_map(|path| methods.iter().map(move |&method| declared(path, method)));
    routes.flat_map(|route| classes::by_method(cx, route)).collect()
}

fn own_part(endpoint: &str) -> &str {
    endpoint.rsplit('.').next().unwrap_or(endpoint)
}

/// A name that starts with a dot is that of the blueprint which serves the request.
fn endpoint_uses(cx: &Frameworks, endpoint: &str) -> Vec<Tie> {
    let own = own_part(endpoint);
    let has_namesakes = || {
        cx.table()
            .routes
            .iter()
            .filter_map(|route| route.name.as_ref())
            .any(|(name, _)| name != endpoint && own_part(name) == own)
    };
    let tie = |source: &Arc<Source>, span: Span| {
        let written = source.text.slice(span);
        let is_relative = written.strip_prefix('.') == Some(own);
        let tie = || Tie::new(source, tail(span, own.len()), format!("names the endpoint {endpoint}"));
        (written == endpoint || is_relative).then(|| tie().sure_if(!is_relative || !has_namesakes()))
    };
    let (mut ties, is_computed) = (Vec::new(), own == endpoint && has_computed_endpoint(cx));
    for source in cx.holding(FAMILY, [own]) {
        let named: Vec<_> =
            Code::calls_of(&source, "url_for url_path_for").filter_map(|call| call.item(0)?.expr.string()).collect();
        ties.extend(named.iter().filter_map(|&span| tie(&source, span)));
        // Any other string with the blueprint's name in it, as `login_view` is given, means the same.
        let others =
            source.facts.comments_and_strings.iter().map(|&(span, _)| span).filter(|span| !named.contains(span));
        // A bare name may too, where code asks which endpoint is requested or sets one to go to.
        let has_endpoints = ["endpoint", "login_view"]
            .iter()
            .flat_map(|word| source.tokens_named(word))
            .any(|&token| matches!(source.facts[token].form, Form::Member(_)));
        let others = others.filter(|&span| {
            (own != endpoint || has_endpoints || (is_computed && is_listed(&source, span)))
                && source.text.slice(span) == endpoint
        });
        ties.extend(others.filter_map(|span| tie(&source, span)).map(|tie| tie.sure_if(own != endpoint)));
    }
    for word in cx.in_tags(own, BRACES).iter().filter(|word| word.after().starts_with(['"', '\''])) {
        let start = word.before().rsplit(['"', '\'']).next().map_or(0, str::len) as u32;
        let is_argument = word.before().trim_end_matches(|c: char| c != '(').ends_with("url_for(");
        let is_compared = word.before().contains("request.endpoint");
        ties.extend(
            tie(&word.source, Span { start: word.span.start - start, ..word.span })
                .filter(|_| is_argument || is_compared || own != endpoint),
        );
    }
    ties
}

/// Whether some `url_for` is given a variable, as that of a menu is.
fn has_computed_endpoint(cx: &Frameworks) -> bool {
    let is_computed = |call: Code| call.item(0).is_some_and(|name| name.string().is_none());
    cx.in_tags("url_for", BRACES).iter().any(is_given_no_string)
        || cx.holding(FAMILY, ["url_for"]).iter().any(|source| Code::calls_of(source, "url_for").any(is_computed))
}

fn is_listed(source: &Arc<Source>, string: Span) -> bool {
    Code::containers(source).any(|list| list.operands().iter().any(|item| item.value.string() == Some(string)))
}

/// The key `name` in the `defaults` of a route's rule.
fn default_key(route: &Route, name: &str) -> Option<Span> {
    let rule = Code::calls(&route.source).find(|call| call.span() == Some(route.span))?;
    rule.entry("defaults")?.entries().map(|(key, _)| key).find(|&key| route.source.text.slice(key) == name)
}

/// As `page` in `url_for(request.endpoint, page=2)`, which is for whichever route that turns out to be.
fn keywords_of_computed_endpoints(cx: &Frameworks, name: &str) -> Vec<Tie> {
    const REASON: &str = "fills the parameter of a route whose endpoint is computed";
    let keyword = |word: &TagWord| {
        let opening = Span { end: word.span.end + 1, ..word.span };
        Tie::new(&word.source, opening, REASON).argument_after(name)
    };
    let words = cx.in_tags("url_for", BRACES);
    let mut ties = Vec::from_iter(words.iter().filter(|word| is_given_no_string(word)).filter_map(keyword));
    for source in cx.holding(FAMILY, ["url_for"]) {
        let calls =
            Code::calls_of(&source, "url_for").filter(|call| call.item(0).is_some_and(|it| it.string().is_none()));
        let keys =
            calls.filter_map(|call| call.entries().map(|(key, _)| key).find(|&key| source.text.slice(key) == name));
        ties.extend(keys.map(|key| Tie::new(&source, key, REASON).with_role(Role::Write)));
    }
    ties.into_iter().map(|tie| Tie { reason: REASON.to_owned(), ..tie.sure_if(false) }).collect()
}

fn is_given_no_string(function: &TagWord) -> bool {
    function.after().strip_prefix('(').is_some_and(|it| !it.trim_start().starts_with(['"', '\'']))
}

/// Whether a file makes something that has files to find, of the kind that `is_wanted`.
fn makes(cx: &Frameworks, file: &Path, is_wanted: impl Fn(&Code) -> bool) -> bool {
    let makes_one = |source: Arc<Source>| Code::calls(&source).any(|call| is_wanted(&call) && has_files(cx, &call));
    file.extension().is_some_and(|extension| extension == "py") && cx.resolver.source_at(file).is_some_and(makes_one)
}
