//! FastAPI: routes on applications and routers, what they depend on, and the names that go over the wire.

mod annotations;

use std::sync::Arc;

use super::code::imports;
use super::payloads::{PayloadSearch, outputs, result_type};
use super::routing::{Declared, Mount, RouterDialect, from_braces, method};
use super::{Code, Contract, Framework, Frameworks, RouteHandler, RouteTable, Tie, Trigger};
use crate::base::model::{Role, Span, SymbolKind};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Flags, TokenId};

pub(super) struct FastApi;

const FAMILY: &str = "python";
const DEPENDS: &str = "Depends Security";
const ALIASES: &str = "alias validation_alias serialization_alias";

static DIALECT: RouterDialect = RouterDialect {
    family: FAMILY,
    packages: "fastapi starlette",
    applications: "FastAPI Starlette",
    parts: "APIRouter",
    chained: "",
    is_ordered: true,
    own: |cx, call| {
        let class = cx.symbol(&call.callee()).and_then(|class| cx.member(&class, "__init__"));
        let inherited = class.iter().flat_map(|constructor| dependencies(cx, &Code::value_of(constructor)));
        Mount {
            through: dependencies(cx, call).into_iter().chain(inherited).collect(),
            ..mounted(cx, call.entry("prefix"))
        }
    },
    declares,
    mounts: |cx, call, function| match call.name() {
        "include_router" => Some(Mount {
            children: Vec::from_iter(call.argument(0, "router")),
            through: dependencies(cx, call),
            ..mounted(cx, call.entry("prefix"))
        }),
        "mount" => {
            Some(Mount { children: Vec::from_iter(call.argument(1, "app")), ..mounted(cx, call.argument(0, "path")) })
        }
        "middleware" => Some(Mount { through: vec![function?.clone()], ..Mount::default() }),
        _ => None,
    },
};

impl Framework for FastApi {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn packages(&self) -> &'static str {
        "fastapi starlette pydantic"
    }

    fn provides(&self, _cx: &Frameworks, function: &Code) -> bool {
        function.is("TemplateResponse")
    }

    /// A parameter whose type is an alias of `Annotated[…, Depends(symbol)]` has it called.
    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let mut ties = Vec::new();
        if !symbol.kind().is_callable() || symbol.owner().is_some() {
            return ties;
        }
        for source in cx.holding(FAMILY, [symbol.name()]).iter().filter(|source| imports(source, "fastapi")) {
            let is_ours = |call: &Code| call.item(0).and_then(|named| cx.symbol(&named)).as_ref() == Some(symbol);
            for span in Code::calls_of(source, DEPENDS).filter(is_ours).filter_map(|call| call.span()) {
                let is_alias = |alias: &Decl| {
                    alias.is_top_level()
                        && !alias.kind().is_callable()
                        && alias.kind() != SymbolKind::Class
                        && alias.def().whole.covers(span)
                };
                ties.extend(source.symbols().filter(is_alias).flat_map(|alias| alias_uses(cx, &alias)));
            }
        }
        ties
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        let name = symbol.name();
        let has_alias = markers(symbol).any(|marker| ALIASES.split(' ').any(|option| marker.entry(option).is_some()));
        let what = match symbol.kind() {
            SymbolKind::Field
                if symbol.owner().is_some_and(|class| is_schema(cx, &class)) && !name.starts_with('_') =>
            {
                "a key of the JSON that this model reads and writes"
            }
            SymbolKind::Field if !has_alias && let Some(place) = exposure(cx, symbol) => {
                return vec![Contract::Breaks(format!(
                    "`{name}` is also a key of the JSON that {place} reads or writes"
                ))];
            }
            SymbolKind::Parameter if is_from_request(cx, symbol) => "the name of a parameter that clients send",
            _ => return Vec::from_iter(read_by_schema(cx, symbol).map(Contract::Breaks)),
        };
        Vec::from_iter((!has_alias).then(|| {
            Contract::Breaks(format!("`{name}` is also {what}; to keep that, first give it `alias=\"{name}\"`"))
        }))
    }

    fn triggers(&self, cx: &Frameworks, symbol: &Decl, _is_changed: bool) -> Vec<Trigger> {
        Vec::from_iter(annotations::schema_of(cx, symbol).map(Trigger::Use))
    }

    fn evaluates(&self, cx: &Frameworks, source: &Arc<Source>, name: Span) -> bool {
        annotations::is_evaluated(cx, source, name)
    }

    fn routes(&self, cx: &Frameworks, table: &mut RouteTable) {
        DIALECT.read(cx, table);
    }

    fn may_route(&self, cx: &Frameworks, symbol: &Decl, named_in: &[Arc<Source>]) -> bool {
        DIALECT.may_route(cx, symbol, named_in)
    }
}

fn mounted(cx: &Frameworks, prefix: Option<Code>) -> Mount {
    Mount { prefix: prefix.map(|prefix| from_braces(&cx.strings(&prefix).swap_remove(0))), ..Mount::default() }
}

fn declares(cx: &Frameworks, call: &Code, function: Option<&Decl>) -> Vec<Declared> {
    let handler = match (function, call.argument(1, "endpoint")) {
        (Some(function), _) if method(call.name()).is_some() || call.is("api_route route websocket") => {
            RouteHandler::Symbol(function.clone())
        }
        (_, Some(endpoint)) if call.is("add_api_route add_route") => cx.handler(&endpoint),
        _ => return Vec::new(),
    };
    let listed = call.entry("methods").map(|methods| methods.items().map(|name| method(name.string()?)).collect());
    let methods: Vec<_> = listed.unwrap_or_else(|| vec![method(call.name()).or(Some("GET"))]);
    let name = call.entry("name").and_then(|name| cx.constant(&name)).or_else(|| Some(function?.name().to_owned()));
    let name = name.map(|name| (name, call.entry("name").and_then(|given| given.expr.string())));
    let (paths, through) =
        (call.argument(0, "path").map(|path| cx.strings(&path)).unwrap_or_default(), dependencies(cx, call));
    let declared = |path: &String, method| Declared {
        method,
        path: from_braces(path),
        name: name.clone(),
        handler: handler.clone(),
        through: through.clone(),
    };
    paths.iter().flat_map(|path| methods.iter().map(move |&method| declared(path, method))).collect()
}

/// What the calls of `Depends` within some code name.
fn dependencies(cx: &Frameworks, code: &Code) -> Vec<Decl> {
    let calls = code.span().into_iter().flat_map(|span| Code::calls_in(&code.source, span));
    calls.filter(|call| call.is(DEPENDS)).filter_map(|call| cx.symbol(&call.item(0)?)).collect()
}

/// The calls in the type and the default of a parameter or a field, such as `Query(…)`.
fn markers(symbol: &Decl) -> impl Iterator<Item = Code> {
    Code::calls_in(&symbol.source, symbol.def().whole)
}

fn is_injected(parameter: &Decl) -> bool {
    markers(parameter).any(|marker| marker.is(DEPENDS))
}

fn alias_uses(cx: &Frameworks, alias: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in cx.holding(FAMILY, [alias.name()]) {
        let is_use = |token: &&TokenId| {
            source.facts[**token].role == Role::Type
                && cx.symbol(&Code::token(&source, **token)).as_ref() == Some(alias)
        };
        let tie =
            |token: &TokenId| Tie::new(&source, source.facts[*token].span, format!("{} depends on it", alias.name()));
        ties.extend(
            source
                .tokens_named(alias.name())
                .iter()
                .filter(is_use)
                .map(tie)
                .map(|tie| tie.with_role(Role::Call).kept()),
        );
    }
    ties
}

fn is_schema(cx: &Frameworks, class: &Decl) -> bool {
    cx.ancestry(class).1.iter().any(|base| base.is_from("pydantic pydantic_settings sqlmodel"))
}

/// Says so if a schema may fill a field of its own from the member, as a `response_model` does from any object.
fn read_by_schema(cx: &Frameworks, member: &Decl) -> Option<String> {
    member.owner().filter(|class| class.kind() == SymbolKind::Class && !is_schema(cx, class))?;
    let sources = cx.holding(FAMILY, [member.name()]);
    let fields = sources.iter().flat_map(|source| source.symbols_named(member.name()));
    let mut classes = fields.filter(|field| field.kind() == SymbolKind::Field).filter_map(|field| field.owner());
    let schema = classes.find(|class| is_schema(cx, class))?;
    (!cx.holding(FAMILY, ["from_attributes", "orm_mode", "fastapi"]).is_empty())
        .then(|| format!("the schema `{}` may read `{}` by that name", schema.name(), member.name()))
}

/// Whether its fields are what it declares, so that it can be a body or a dependency.
fn is_record(cx: &Frameworks, class: &Decl) -> bool {
    class.decorator("dataclass").is_some() || cx.ancestry(class).1.iter().any(|base| base.is("TypedDict"))
}

/// The place of a handler that takes a record with this field, or that returns any object with it.
fn exposure(cx: &Frameworks, field: &Decl) -> Option<String> {
    let class = field.owner().filter(|class| class.kind() == SymbolKind::Class && cx.is_imported(FAMILY, "fastapi"))?;
    let is_record = is_record(cx, &class);
    // Of any other object, only what its instance holds is sent.
    if !is_record && !field.source.facts.declarations(field.id).any(|id| field.source.facts[id].is(Flags::ASSIGNED)) {
        return None;
    }
    let (table, mut payloads) = (cx.table(), Vec::new());
    let head = |function: &Decl| {
        let def = function.def();
        (Arc::clone(&function.source), Span { start: def.name.end, end: def.body.unwrap_or(def.whole.end) })
    };
    for route in table.routes.iter().filter(|route| route.source.family() == field.source.family()) {
        let Some(handler) = route.symbol().filter(|handler| handler.kind().is_callable()) else { continue };
        let model = Code::calls_in(&route.source, route.span).find_map(|call| {
            let (key, _) = call
                .entries()
                .find(|(key, value)| route.source.text.slice(*key) == "response_model" && value.expr != Expr::Null)?;
            call.operands().iter().map(|operand| operand.span).find(|operand| operand.covers(key))
        });
        let has_schema = result_type(handler).is_some_and(|declared| {
            let names = handler.source.facts.tokens_in(declared).map(|(id, _)| Code::token(&handler.source, id));
            names.filter_map(|name| cx.symbol(&name)).any(|named| is_schema(cx, &named))
        });
        payloads.extend(model.map(|model| (Arc::clone(&route.source), model)));
        payloads.extend(outputs(handler).into_iter().filter(|_| model.is_none() && !has_schema));
        payloads.extend(is_record.then(|| head(handler)));
    }
    for source in cx.holding(FAMILY, [class.name()]).iter().filter(|source| is_record && imports(source, "fastapi")) {
        let takers = source.symbols().filter(|function| function.kind().is_callable() && is_dependency(cx, function));
        payloads.extend(takers.map(|function| head(&function)));
        for call in Code::calls_of(source, "Depends Security jsonable_encoder") {
            payloads.extend(call.operands().first().map(|given| (Arc::clone(source), given.span)));
        }
    }
    let mut search = PayloadSearch::new(cx, field);
    let (source, span) = payloads.into_iter().find(|payload| search.finds_in(payload.clone()))?;
    Some(cx.line(&source, span))
}

/// Whether a function, or the class that it constructs or makes callable, is on a line with `Depends`.
fn is_dependency(cx: &Frameworks, function: &Decl) -> bool {
    let named =
        function.owner().filter(|_| matches!(function.name(), "__init__" | "__call__")).unwrap_or(function.clone());
    cx.holding(FAMILY, [named.name()]).iter().filter(|source| imports(source, "fastapi")).any(|source| {
        let lines = Code::calls_of(source, DEPENDS).filter_map(|call| call.span());
        let mut lines = lines.map(|call| Span { start: source.text.line_around(call.start).start, ..call });
        let names = source.tokens_named(named.name());
        lines
            .any(|line| function.name() == "__call__" || names.iter().any(|&name| line.covers(source.facts[name].span)))
    })
}

/// Whether a parameter is read from the query, a header or a form. A model is the whole body, if there is no other.
fn is_from_request(cx: &Frameworks, parameter: &Decl) -> bool {
    let (source, def) = (&parameter.source, parameter.def());
    let home = std::slice::from_ref(source);
    let Some(function) = parameter.parent() else { return false };
    let is_handler =
        (imports(source, "fastapi") && !cx.routes_of(&function, home).is_empty()) || is_dependency(cx, &function);
    let is_only_body = || {
        let others = source.symbols().filter(|other| other != parameter && other.kind() == SymbolKind::Parameter);
        let mut others = others.filter(|other| other.parent().as_ref() == Some(&function) && !is_injected(other));
        let annotation = def.annotation.and_then(|annotation| cx.symbol(&Code::new(source, annotation)));
        annotation.is_some_and(|named| is_schema(cx, &named) || is_record(cx, &named))
            && !markers(parameter).any(|marker| marker.entry("embed").is_some())
            && !others.any(|other| may_be_in_body(cx, &other))
    };
    let is_supplied = |annotation| {
        let annotation = Code::new(source, annotation);
        annotation.is("Request Response BackgroundTasks WebSocket")
            || cx.symbol(&annotation).is_some_and(|named| named.kind() != SymbolKind::Class)
    };
    is_handler
        && !def.is(Flags::RECEIVER)
        && !is_injected(parameter)
        && !def.annotation.is_some_and(is_supplied)
        && !is_only_body()
        && matches!(cx.path_parameters(parameter), (ties, false) if ties.is_empty())
}

/// Whatever is not a single value is, unless a marker says otherwise.
fn may_be_in_body(cx: &Frameworks, parameter: &Decl) -> bool {
    let (source, def) = (&parameter.source, parameter.def());
    let is_enum = |class: &Decl| cx.ancestry(class).1.iter().any(|base| base.name().ends_with("Enum"));
    let is_compound = |name: Code| {
        name.is("dict list set tuple Dict List Set Tuple Mapping Sequence Body Form File UploadFile")
            || cx.symbol(&name).is_some_and(|named| named.kind() == SymbolKind::Class && !is_enum(&named))
    };
    let mut names = source.facts.tokens_in(Span { start: def.name.end, ..def.whole });
    !markers(parameter).any(|marker| marker.is("Query Path Header Cookie"))
        && names.any(|(name, _)| is_compound(Code::token(source, name)))
}
