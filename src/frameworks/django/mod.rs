//! Django and its REST framework.

mod columns;
mod contexts;
mod data;
mod exposures;
mod forms;
mod generic;
mod instances;
mod joined;
mod locals;
mod lookups;
mod lowered;
mod managers;
mod models;
mod ordering;
mod places;
mod redirects;
mod rest;
mod serializers;
mod settings;
mod tags;
mod triggers;
mod urls;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code::imports;
use super::routing::NAMED;
use super::templates::RENDERERS;
use super::values::parameters;
use super::{Code, Contract, Framework, Frameworks, Gift, LinkedKey, PathUse, Route, RouteTable, Tie, Trigger};
use crate::base::model::{Fault, FaultKind, Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::resolve::{Decl, Source};

pub(super) struct Django;

const FAMILY: &str = "python";
const ERROR_HANDLERS: &str = "handler400 handler403 handler404 handler500";
/// The keywords of what is in these modules are for HTTP, and never for a model.
const RESPONDERS: &str = "django.http. django.template. django.urls. django.shortcuts.render rest_framework.response.";
const SENDERS: &str = "send send_robust asend asend_robust";

impl Framework for Django {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn packages(&self) -> &'static str {
        "django rest_framework"
    }

    fn provides(&self, cx: &Frameworks, function: &Code) -> bool {
        sends_signal(cx, function) || models::is_made_for_model(cx, function)
    }

    fn keeps_keywords(&self, cx: &Frameworks, function: &Code) -> bool {
        let is_for_responses = |origin: String| RESPONDERS.split(' ').any(|module| origin.starts_with(module));
        (function.is("receiver redirect") && function.is_from("django"))
            || function.origin().is_some_and(is_for_responses)
            || models::is_through(cx, function)
            || sends_signal(cx, function)
            || makes_context(function)
    }

    fn owns(&self, cx: &Frameworks, source: &Arc<Source>, span: Span, symbol: &Decl) -> bool {
        instances::is_of_request(cx, source, span, symbol)
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let mut ties = match symbol.kind() {
            SymbolKind::Variable if settings::is_setting(cx, symbol) => settings::uses(cx, symbol),
            SymbolKind::Field if models::is_field(cx, symbol) => {
                let mut ties = lookups::of_field(cx, symbol);
                super::ties::add_new(&mut ties, ordering::ties(cx, symbol));
                ties.extend(models::own_strings(symbol));
                exposures::add_ties(cx, symbol, &mut ties);
                [ties, instances::uses(cx, symbol), models::in_migrations(cx, symbol)].concat()
            }
            SymbolKind::Class if models::is_model(cx, symbol) => {
                let mut ties = lowered::ties(cx, symbol);
                super::ties::add_new(&mut ties, lookups::of_model(cx, symbol));
                [ties, settings::as_user_model(cx, symbol)].concat()
            }
            SymbolKind::Function | SymbolKind::Method => [
                tags::uses(cx, symbol),
                senders(cx, symbol),
                managers::calls(cx, symbol),
                columns::listings(cx, symbol),
            ]
            .concat(),
            SymbolKind::Parameter => [urls::keyword_uses(cx, symbol), tags::keyword_uses(cx, symbol)].concat(),
            _ => Vec::new(),
        };
        if symbol.kind() != SymbolKind::Class && symbol.owner().is_some_and(|class| models::is_model(cx, &class)) {
            let listed = if models::is_field(cx, symbol) { Vec::new() } else { lookups::of_other_member(cx, symbol) };
            super::ties::add_new(&mut ties, [listed, lookups::strays(cx, symbol)].concat());
            super::ties::add_new(&mut ties, generic::in_success_urls(cx, symbol));
        }
        ties.extend(locals::reads(cx, symbol));
        ties.extend(contexts::reads(cx, symbol));
        ties
    }

    fn ties_of_key(&self, cx: &Frameworks, key: LinkedKey) -> Vec<Tie> {
        match key {
            LinkedKey::RouteName(name) if cx.is_imported(FAMILY, self.packages()) => urls::name_uses(cx, name),
            LinkedKey::File(path) => {
                [tags::loads(cx, path), cx.template_uses(FAMILY, path), generic::renderers(cx, path)].concat()
            }
            LinkedKey::RouteName(_) | LinkedKey::Variable(_) => Vec::new(),
        }
    }

    fn path_use(&self, cx: &Frameworks, source: &Arc<Source>, string: Span) -> Option<PathUse> {
        let is_it = |value: Code| value.expr.string() == Some(string);
        let is_loaded = |call: Code| match call.name() {
            "setdefault" => {
                call.item(0).is_some_and(|name| name.string() == Some("DJANGO_SETTINGS_MODULE"))
                    && call.item(1).is_some_and(is_it)
            }
            _ => call.is("include import_string") && call.item(0).is_some_and(is_it),
        };
        let mut handlers = ERROR_HANDLERS.split(' ').flat_map(|name| source.symbols_named(name));
        let loads_it = Code::calls(source).any(is_loaded)
            || handlers.any(|handler| is_it(Code::value_of(&handler)))
            || settings::holds(cx, source, string);
        loads_it.then_some(PathUse::Load)
    }

    fn name_of_file(&self, path: &Path) -> Option<String> {
        tags::library_name(path).map(str::to_owned)
    }

    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        places::anchor_of(cx, file).filter(|_| cx.is_imported(FAMILY, self.packages()))
    }

    /// An application's tables and migrations go by the name of its folder.
    fn loses(&self, cx: &Frameworks, file: &Path, destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        let application = file.parent().filter(|folder| folder.ends_with("migrations")).and_then(Path::parent);
        application.is_some_and(|folder| folder.file_name() != destination(folder).file_name())
            && cx.resolver.source_at(file).is_some_and(|source| models::is_migration(&source))
    }

    fn finds(&self, cx: &Frameworks, file: &Path) -> bool {
        self.anchor_of(cx, file).is_some() && !cx.is_in_relative_path(file)
    }

    fn binds_to_file(&self, cx: &Frameworks, symbol: &Decl, to: &Path) -> Option<String> {
        let from = symbol.source.path();
        let application =
            from.ancestors().find(|path| path.file_stem().is_some_and(|stem| stem == "models"))?.parent()?;
        (models::is_model(cx, symbol) && !to.starts_with(application))
            .then(|| format!("the table and the migrations of `{}` go by the application that it is in", symbol.name()))
    }

    fn accounts_for(&self, cx: &Frameworks, symbol: &Decl) -> bool {
        tags::registration(symbol).is_some()
            || models::is_field(cx, symbol)
            || !columns::listings(cx, symbol).is_empty()
    }

    fn explains(&self, cx: &Frameworks, call: &Code, symbol: &Decl) -> bool {
        locals::explains(cx, call, symbol) || (models::is_field(cx, symbol) && serializers::explains(cx, call, symbol))
    }

    fn triggers(&self, cx: &Frameworks, symbol: &Decl, is_changed: bool) -> Vec<Trigger> {
        triggers::of_symbol(cx, symbol, is_changed)
    }

    fn file_triggers(&self, cx: &Frameworks, source: &Arc<Source>, is_changed: bool) -> Vec<Trigger> {
        triggers::of_file(cx, source, is_changed)
    }

    fn collects(&self, cx: &Frameworks, symbol: &Decl) -> bool {
        let (source, path) = (&symbol.source, symbol.source.path());
        match symbol.kind() {
            SymbolKind::Variable if symbol.name() == "register" => {
                path.parent().is_some_and(|folder| folder.ends_with("templatetags"))
            }
            SymbolKind::Variable => {
                ["urlpatterns app_name", ERROR_HANDLERS].iter().any(|names| is_among(names, symbol.name()))
                    && !source.tokens_named("urlpatterns").is_empty()
            }
            SymbolKind::Class => {
                let is_looked_for =
                    symbol.name() == "Migration" || (path.ends_with("apps.py") && !symbol.def().bases.is_empty());
                models::is_model(cx, symbol) || (is_looked_for && self.anchor_of(cx, path).is_some())
            }
            _ => false,
        }
    }

    fn entry_point(&self, cx: &Frameworks, symbol: &Decl) -> Option<String> {
        if settings::is_setting(cx, symbol) {
            return settings::outside_reader(cx, symbol);
        }
        if symbol.name() == "Command"
            && symbol.source.path().parent().is_some_and(|it| it.ends_with("management/commands"))
        {
            return Some("Django looks a command up by this name".to_owned());
        }
        let is_of_django = |class: &Decl| cx.ancestry(class).1.iter().any(|base| base.is_from(self.packages()));
        let options = std::iter::successors(Some(symbol.clone()), Decl::owner)
            .take(2)
            .find(|class| matches!(class.name(), "Meta" | "Media"));
        if options.and_then(|options| options.owner()).as_ref().is_some_and(is_of_django) {
            return Some("Django reads the options of its class by their names".to_owned());
        }
        let class =
            symbol.owner().filter(|class| !models::is_model(cx, class) || symbol.name() == "get_absolute_url")?;
        let is_hook = ["get_", "has_", "perform_"].iter().any(|prefix| symbol.name().starts_with(prefix));
        let is_declared = symbol.kind() == SymbolKind::Field && !symbol.def().is(crate::syntax::Flags::ASSIGNED);
        ((is_hook || is_declared) && is_of_django(&class))
            .then(|| "Django looks up such members of its subclasses by name".to_owned())
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
        if new.contains(char::is_lowercase) && settings::is_setting(cx, symbol) {
            return vec![Contract::Breaks("Django takes only a name in capitals for a setting".to_owned())];
        }
        let broken = given_by_keyword(cx, symbol).or_else(|| places::derived_name(cx, symbol));
        models::contracts(cx, symbol, new).into_iter().chain(broken.map(Contract::Breaks)).collect()
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        urls::read(cx, table);
    }

    fn may_route(&self, _cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        match symbol.kind() {
            SymbolKind::Method => rest::may_handle(symbol) && imports(&symbol.source, self.packages()),
            SymbolKind::Function | SymbolKind::Class => {
                (symbol.kind() == SymbolKind::Class || takes_request(symbol))
                    && named_in.iter().any(|source| urls::may_list(source, symbol.name()))
            }
            _ => false,
        }
    }

    fn leading_arguments(&self, route: &Route) -> Option<usize> {
        // A pattern may give its groups by position.
        let is_path = route.source.text.slice(route.span).starts_with("path(") || !route.path.contains('{');
        (is_path && imports(&route.source, "django")).then_some(1)
    }

    fn reverses(&self, cx: &Frameworks, route: &Route) -> bool {
        urls::is_reversed_outside(cx, route)
    }

    fn getters(&self) -> &'static [(&'static str, usize)] {
        redirects::GETTERS
    }

    fn redirect(&self, cx: &Frameworks, call: &Code) -> Option<Vec<String>> {
        redirects::of_call(cx, call)
    }

    fn redirects(&self, cx: &Frameworks, route: &Route) -> Vec<String> {
        redirects::of_route(cx, route)
    }

    fn strings(&self, cx: &Frameworks, code: &Code) -> Option<Vec<String>> {
        if code.is_call() && code.is("reverse reverse_lazy resolve_url") {
            return Some(
                cx.strings(&code.argument(0, "viewname")?).iter().map(|name| format!("{NAMED}{name}{NAMED}")).collect(),
            );
        }
        settings::strings(cx, code)
    }

    fn result(&self, cx: &Frameworks, call: &Code) -> Option<Gift> {
        models::result(cx, call).or_else(|| forms::made_by_factory(cx, call))
    }

    fn added_member(&self, cx: &Frameworks, class: &Decl, name: &str) -> Option<Gift> {
        models::added_member(cx, class, name)
    }

    fn faults(&self, cx: &Frameworks, root: &Path) -> Vec<Fault> {
        let has_manager = cx.resolver.snapshot.file(&root.join("manage.py")).is_some();
        let message = "no settings module sets `ROOT_URLCONF`, so the prefixes of Django's routes are guessed";
        let fix =
            "name the module with `DJANGO_SETTINGS_MODULE` in manage.py, and set `ROOT_URLCONF` to a string there";
        Vec::from_iter(
            (has_manager && settings::named(cx, "ROOT_URLCONF").is_empty())
                .then(|| Fault::warning(FaultKind::Project, message, fix)),
        )
    }
}

/// Whether it is the method that sends a signal of the workspace's own.
fn sends_signal(cx: &Frameworks, function: &Code) -> bool {
    let is_signal = |made: &Code| (made.is("Signal") && made.is_from("django")).then_some(());
    function.is(SENDERS) && function.receiver().is_some_and(|signal| cx.trace(&signal, is_signal).is_some())
}

/// As `dict` does in `render(request, name, dict(order=order))`.
fn makes_context(function: &Code) -> bool {
    let renderers = Code::calls_of(&function.source, RENDERERS).filter(|_| function.is("dict"));
    let mut given = renderers.flat_map(|call| Vec::from_iter(call.items().chain(call.entry("context"))));
    given.any(|context| context.is_call() && context.callee() == *function)
}

fn takes_request(function: &Decl) -> bool {
    parameters(function).iter().any(|parameter| parameter.name().contains("request") || parameter.name() == "args")
}

/// Says so if Django passes a parameter by its name, as it does to receivers and error handlers.
fn given_by_keyword(cx: &Frameworks, parameter: &Decl) -> Option<String> {
    let is_own = parameter.kind() == SymbolKind::Parameter && !parameter.def().is(crate::syntax::Flags::RECEIVER);
    let function =
        parameter.parent().filter(|_| is_own && !matches!(parameter.name(), "args" | "kwargs" | "request"))?;
    let is_it = |given: Code| cx.symbol(&given).as_ref() == Some(&function);
    let is_connected = || {
        let sources = cx.holding(FAMILY, [function.name()]);
        let mut sources = sources.iter().filter(|source| imports(source, "django"));
        sources.any(|source| Code::calls_of(source, "connect").any(|call| call.item(0).is_some_and(is_it)))
    };
    let handles_errors =
        || parameter.name() == "exception" && !cx.holding(FAMILY, ERROR_HANDLERS.split(' ')).is_empty();
    (function.decorator("receiver").is_some() || is_connected() || handles_errors())
        .then(|| format!("Django gives `{}` by that name", parameter.name()))
}

/// What makes a signal's receiver run: a call of the signal's `send`, or the saving of the model that it is for.
fn senders(cx: &Frameworks, receiver: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    for decorator in Code::decorators(receiver).filter(|decorator| decorator.is("receiver")) {
        let Some(signal) = decorator.argument(0, "signal") else { continue };
        let Some(own) = cx.symbol(&signal) else {
            let model = decorator.entry("sender").and_then(|sender| cx.symbol(&sender));
            ties.extend(
                model.map(|model| Tie::new(&model.source, model.def().name, format!("sends {} to it", signal.name()))),
            );
            continue;
        };
        for source in cx.holding(FAMILY, [own.name()]) {
            let sends = Code::calls_of(&source, SENDERS)
                .filter(|call| call.receiver().and_then(|it| cx.symbol(&it)).as_ref() == Some(&own));
            ties.extend(
                sends
                    .filter_map(|call| call.callee().span())
                    .map(|span| Tie::new(&source, span, format!("sends {} to it", own.name()))),
            );
        }
    }
    ties.into_iter().map(|tie| tie.with_role(Role::Call).kept()).collect()
}
