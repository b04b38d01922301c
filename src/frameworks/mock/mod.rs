//! `unittest.mock`: the keywords and dotted keys by which a patch, a mock or another stand-in is given its members.

use std::path::Path;
use std::sync::Arc;

use super::code::{imports, pieces};
use super::{Code, Framework, Frameworks, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::resolve::{Decl, Source};
use crate::workspace::is_test_path;

pub(super) struct Mock;

const MOCKS: &str = "Mock MagicMock AsyncMock NonCallableMock configure_mock create_autospec";

impl Framework for Mock {
    fn family(&self) -> &'static str {
        "python"
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let mut ties = Vec::new();
        if symbol.is_local() || symbol.kind() == SymbolKind::Parameter {
            return ties;
        }
        let sources = cx.holding(self.family(), [symbol.name()]);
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
        let in_tests = sources.iter().filter(|source| symbol.owner().is_some() && is_test(cx, source));
        for source in in_tests {
            let ours = stand_in_members(source).into_iter().filter(|&span| source.text.slice(span) == symbol.name());
            ties.extend(ours.map(|span| {
                Tie::new(source, span, "an object with this member may stand in for its class")
                    .with_role(Role::Write)
                    .sure_if(false)
            }));
        }
        ties
    }
}

fn is_test(cx: &Frameworks, source: &Source) -> bool {
    is_test_path(Path::new(&cx.resolver.snapshot.display(source.path())))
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
