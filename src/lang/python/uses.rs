//! What Python and its frameworks call by themselves, and the names that it mangles.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{PYTHON, Python};
use crate::base::model::SymbolKind;
use crate::base::text::{Text, Words, pattern};
use crate::lang::{DefinitionSite, Uses};
use crate::syntax::{Def, Flags};
use crate::workspace::Snapshot;

impl Uses for Python {
    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        let DefinitionSite { name, def, .. } = *site;
        let file = site.file_name();
        let in_tests = file.starts_with("test") || file.ends_with("_test.py") || file == "conftest.py";
        let is_test = name.starts_with("test") && def.kind.is_callable()
            || name.contains("Test") && def.kind == SymbolKind::Class;
        let is_fixture = ["setup", "teardown"].iter().any(|it| name.to_lowercase().starts_with(it));
        let by_prefix = ["visit_", "as_", "do_", "clean_", "validate_"].into_iter().find(|it| name.starts_with(it));

        if name.len() > 4 && name.starts_with("__") && name.ends_with("__") && def.kind != SymbolKind::Constructor {
            Some("Python itself uses it, through an operator or a protocol".to_owned())
        } else if let Some(decorator) = site.decorators.iter().find(|it| may_register(it)) {
            Some(format!("its decorator `@{decorator}` may register it to be called"))
        } else if in_tests && (is_test || is_fixture) || name.starts_with("pytest_") {
            Some("the test runner finds it by its name".to_owned())
        } else {
            let prefix = by_prefix.filter(|_| def.is(Flags::MEMBER) && def.kind.is_callable())?;
            Some(format!("methods named `{prefix}…` are commonly looked up by a name built at run time"))
        }
    }

    fn was_registered(&self, name: &str, def: &Def) -> bool {
        def.parent.is_none() && (!def.decorators.is_empty() || name.starts_with("pytest_")) && !name.starts_with("test")
    }

    fn mangle(&self, class: &str, member: &str) -> Option<String> {
        let class = class.trim_start_matches('_');
        (member.starts_with("__") && !member.ends_with("__") && !class.is_empty()).then(|| format!("_{class}{member}"))
    }

    /// As in `name.__doc__` and `getdoc(name)`.
    fn names_with_read_docs(&self, snapshot: &Snapshot) -> BTreeSet<String> {
        static READ: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\.__doc__|getdoc\(\s*(?:\w+\.)*(\w+)"));
        let python: Vec<_> = snapshot.own_files().filter(|it| it.language == Some(PYTHON)).collect();
        let readers = snapshot.scan_some(&python, &Words::new(["__doc__", "getdoc"])).found;
        let names_in = |text: Text| {
            READ.captures_iter(text.as_str()).map(|it| it.extract::<1>().1[0].to_owned()).collect::<Vec<_>>()
        };
        readers.iter().filter_map(|file| snapshot.read(file).ok()).flat_map(names_in).collect()
    }
}

/// Decorators that only wrap or mark what they are given. Any other may register it somewhere.
const TRANSPARENT_DECORATORS: &str = "staticmethod classmethod property setter getter deleter cached_property \
    abstractmethod overload override final deprecated wraps cache lru_cache total_ordering dataclass \
    contextmanager asynccontextmanager runtime_checkable unique no_type_check singledispatch";

/// Whether a decorator, written without its arguments, may do more than wrap or mark what it is given.
pub(super) fn may_register(decorator: &str) -> bool {
    !TRANSPARENT_DECORATORS.split_whitespace().any(|it| decorator.rsplit(['.', '@']).next() == Some(it))
}
