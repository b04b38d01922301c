//! `unittest.mock`: the keywords and dotted keys by which a patch or a mock is given its members.

use super::code::{imports, pieces};
use super::{Code, Framework, Frameworks, Tie};
use crate::base::model::{Role, SymbolKind};
use crate::resolve::Decl;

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
        ties
    }
}
