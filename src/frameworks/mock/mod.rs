//! `unittest.mock`: the keywords and dotted keys by which a stand-in is given its members, and what a patch replaces.

use std::sync::Arc;

use super::code::{StringKey, imports, pieces};
use super::props::with_uses;
use super::{Code, Framework, Frameworks, PathUse, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::Expr;

pub(super) struct Mock;

const MOCKS: &str = "Mock MagicMock AsyncMock NonCallableMock configure_mock create_autospec";

const REPLACERS: [&str; 4] = ["dependency_overrides", "monkeypatch.", "patch(", "patch.object("];

impl Framework for Mock {
    fn family(&self) -> &'static str {
        "python"
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let mut ties = Vec::new();
        if symbol.kind() == SymbolKind::Parameter {
            return in_replacements(cx, symbol);
        }
        if symbol.is_local() {
            return ties;
        }
        let sources = cx.holding(self.family(), [symbol.name()]);
        ties.extend(sources.iter().flat_map(|source| patched_on_owner(cx, source, symbol)));
        for source in sources
            .iter()
            .filter(|source| imports(source, "unittest mock") || !source.tokens_named("mocker").is_empty())
        {
            for call in
                Code::calls(source).filter(|call| call.is("multiple") || (call.is(MOCKS) && symbol.owner().is_some()))
            {
                let spread: Vec<_> = call.items().filter(|item| !item.is_call()).collect();
                let keys = call
                    .entries()
                    .chain(spread.iter().flat_map(Code::entries))
                    .flat_map(|(key, _)| pieces(source, key, "."));
                let ours = keys.filter(|(_, name)| *name == symbol.name());
                ties.extend(ours.map(|(span, _)| {
                    Tie::new(source, span, "a mock may stand in for it").with_role(Role::Write).sure_if(false)
                }));
            }
        }
        let in_tests = sources.iter().filter(|source| symbol.owner().is_some() && cx.is_test(source));
        for source in in_tests {
            ties.extend(in_fakes(source, symbol));
            let ours = stand_in_members(source).into_iter().filter(|&span| source.text.slice(span) == symbol.name());
            // One that is given the class's name is meant for no other.
            let is_named_so = |span: Span| {
                let mut makers =
                    Code::calls_of(source, "type").filter(|call| call.span().is_some_and(|it| it.covers(span)));
                makers.any(|call| {
                    call.item(0).is_some_and(|name| name.string() == symbol.owner().as_ref().map(Decl::name))
                })
            };
            ties.extend(ours.map(|span| {
                Tie::new(source, span, "an object with this member may stand in for its class")
                    .with_role(Role::Write)
                    .sure_if(is_named_so(span))
            }));
        }
        ties
    }

    fn path_use(&self, _cx: &Frameworks, source: &Arc<Source>, string: Span) -> Option<PathUse> {
        let mut targets = Code::calls(source).filter(is_patch).filter_map(|patch| patch.item(0)?.expr.string());
        targets.any(|target| target == string).then_some(PathUse::Patch)
    }
}

/// The namesakes of a member in the classes of a test that are named after its own, or that take something's place.
fn in_fakes(test: &Arc<Source>, member: &Decl) -> Vec<Tie> {
    let takes_a_place = |fake: &Decl| {
        let lines =
            test.tokens_named(fake.name()).iter().map(|&name| test.text.line_around(test.facts[name].span.start));
        lines.map(|line| test.text.slice(line)).any(|line| REPLACERS.iter().any(|word| line.contains(word)))
    };
    let is_fake = |fake: Decl| {
        let is_named_so = member.owner().is_some_and(|real| real != fake && fake.name().contains(real.name()));
        fake.def().bases.is_empty() && !fake.name().starts_with("Test") && (is_named_so || takes_a_place(&fake))
    };
    let namesakes =
        test.symbols_named(member.name()).filter(|other| other != member && other.owner().is_some_and(is_fake));
    namesakes
        .map(|other| Tie::new(test, other.def().name, "a fake may stand in for its class").sure_if(false))
        .collect()
}

/// As in `monkeypatch.setattr(rates, "tax", fake)`, where the first is a module or a class that has the symbol.
fn patched_on_owner(cx: &Frameworks, source: &Arc<Source>, symbol: &Decl) -> Vec<Tie> {
    let name_in = |patch: Code| {
        let (owner, name) = (patch.item(0)?, patch.item(1).filter(|name| name.string() == Some(symbol.name()))?);
        let found = match &cx.resolver.resolve_expr(source, owner.expr)[..] {
            [Resolution::Module(module)] if module.runs(symbol.source.path()) => symbol.is_top_level(),
            [Resolution::Symbol(class)] => {
                class.kind().is_type() && cx.member(class, symbol.name()).as_ref() == Some(symbol)
            }
            _ => false,
        };
        name.span().filter(|_| found && !owner.is_call())
    };
    let names = Code::calls_of(source, "object setattr delattr").filter(is_patch).filter_map(name_in);
    names.map(|name| Tie::new(source, name, "a test patches it").with_role(Role::Write)).collect()
}

fn is_patch(call: &Code) -> bool {
    let is_on = |names| call.receiver().is_some_and(|on| on.is(names));
    let is_mocks = call.is("patch") && (call.is_from("unittest mock") || is_on("mocker"));
    is_mocks
        || (call.is("object dict multiple") && is_on("patch"))
        || (call.is("setattr delattr") && is_on("monkeypatch"))
}

/// What takes a patched function's place is given the same keywords, and a mock records them by their names.
fn in_replacements(cx: &Frameworks, parameter: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (parameter.name(), Vec::new());
    let Some(function) = parameter.parent() else { return ties };
    let sources = cx.holding("python", [name]);
    let passes_it =
        |source: &Arc<Source>| Code::calls_of(source, function.name()).any(|call| call.entry(name).is_some());
    if !sources.iter().any(passes_it) {
        return ties;
    }
    let names_it = |given: Code| given.string().is_some_and(|path| path.rsplit('.').next() == Some(function.name()));
    for source in &sources {
        for patch in Code::calls(source).filter(|call| is_patch(call) && call.items().take(2).any(names_it)) {
            let given = patch.operands().iter().map(|operand| patch.part(operand.value));
            let bodies = given.map(|given| cx.symbol(&given).map_or(given, |named| Code::value_of(&named)));
            for body in bodies {
                let Expr::Body(scope) = body.expr else { continue };
                let own = body.source.facts.bound_in(scope, name).iter().map(|&def| body.source.symbol(def));
                let own = own.filter(|own| own.kind() == SymbolKind::Parameter && own != parameter);
                ties.extend(own.flat_map(|own| with_uses(&own, "what takes its function's place has it too")));
            }
            let is_recorded =
                |key: &StringKey| key.mapping.is("kwargs") || key.mapping.whole().is_some_and(|it| it.is("call_args"));
            let recorded = Code::keys(source, name).into_iter().filter(is_recorded);
            ties.extend(recorded.map(|key| Tie::new(source, key.span, "a mock may record it by its name")));
        }
    }
    ties.into_iter().map(|tie| tie.sure_if(false)).collect()
}

/// The names of the members that no class declares, as in `type("User", (), {"name": "a"})`.
fn stand_in_members(source: &Arc<Source>) -> Vec<Span> {
    let keys = |mapping: &Code| Vec::from_iter(mapping.entries().map(|(key, _)| key));
    let members = |call: Code| match call.name() {
        "type" => call.item(2).as_ref().map(keys).unwrap_or_default(),
        "SimpleNamespace" => keys(&call).into_iter().chain(call.spreads().flat_map(|spread| keys(&spread))).collect(),
        _ => {
            let lists = call.item(1).map(|names| names.strings_within()).unwrap_or_default();
            let words = lists
                .into_iter()
                .flat_map(|list| pieces(source, list, ","))
                .flat_map(|(part, _)| pieces(source, part, " "));
            words.map(|(word, _)| word).collect()
        }
    };
    Code::calls_of(source, "type SimpleNamespace namedtuple make_dataclass").flat_map(members).collect()
}
