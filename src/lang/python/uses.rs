//! What Python and its frameworks call by themselves, and the names that it mangles.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{PYTHON, Python};
use crate::base::model::SymbolKind;
use crate::base::text::{Text, Words, is_among, pattern};
use crate::lang::uses::{FieldOrder, fields_in_order, later_siblings, sides};
use crate::lang::{DefinitionSite, Uses, ValueRules};
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{Call, Def, Expr, Flags, Form, Token, TokenId, TokenMarks};
use crate::workspace::Snapshot;

impl Uses for Python {
    fn needs_instance(&self, member: &Decl) -> bool {
        member.decorator("staticmethod classmethod").is_none()
    }

    fn heirs_member(&self) -> Option<&'static str> {
        Some("__subclasses__")
    }

    fn registers_heirs(&self, class: &Decl) -> bool {
        let (source, facts) = (&class.source, &class.source.facts);
        facts.member(class.id, "__init_subclass__").iter().map(|&hook| facts[hook].whole).any(|hook| {
            let is_heir =
                |value: Expr| value.token().is_some_and(|id| source.word(id) == "cls" && hook.covers(facts[id].span));
            let is_given_it = |call: &Call| {
                call.callee.token().is_some_and(|name| matches!(facts[name].form, Form::Member(_)))
                    && facts[call.arguments].iter().any(|argument| is_heir(argument.value))
            };
            facts.assignments.iter().any(|assignment| is_heir(assignment.value))
                || facts.calls_in(hook).any(|call| is_given_it(&facts[call]))
        })
    }

    fn value_rules(&self) -> Option<&'static ValueRules> {
        Some(&super::values::VALUES)
    }

    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        let DefinitionSite { name, def, .. } = *site;
        let file = site.file_name();
        let in_tests = file.starts_with("test") || file.ends_with("_test.py") || file == "conftest.py";
        let is_test = name.starts_with("test") && def.kind.is_callable()
            || name.contains("Test") && def.kind == SymbolKind::Class;
        let is_fixture = ["setup", "teardown"].iter().any(|it| name.to_lowercase().starts_with(it));
        let is_read_by_runner = name.starts_with("pytest_") || is_among(RUNNER_NAMES, name);
        // Django calls `as_VENDOR` with a connection, whatever the class is.
        let is_for_database = is_among(DATABASE_METHODS, name) || site.heads.iter().any(|head| head.contains("conn"));
        let prefixes = ["visit_", "do_", "clean_", "validate_"].into_iter().chain(is_for_database.then_some("as_"));
        let by_prefix = { prefixes }.find(|it| name.starts_with(it));

        if name.len() > 4 && name.starts_with("__") && name.ends_with("__") && def.kind != SymbolKind::Constructor {
            Some("Python itself uses it, through an operator or a protocol".to_owned())
        } else if let Some(decorator) = site.decorators.iter().find(|it| may_register(it)) {
            Some(format!("its decorator `@{decorator}` may register it to be called"))
        } else if def.kind == SymbolKind::Field && site.bases.contains(&"Namespace") {
            Some("argparse sets it by the name of an option".to_owned())
        } else if in_tests && (is_test || is_fixture) || is_read_by_runner {
            Some("the test runner finds it by its name".to_owned())
        } else {
            let prefix = by_prefix.filter(|_| def.is(Flags::MEMBER) && def.kind.is_callable())?;
            Some(format!("methods named `{prefix}…` are commonly looked up by a name built at run time"))
        }
    }

    fn base_lacks(&self, base: &str, member: &str) -> bool {
        let known = STANDARD_BASES.iter().find(|(bases, _)| is_among(bases, base));
        !member.ends_with("__") && known.is_some_and(|(_, members)| !is_among(members, member))
    }

    fn runners_of_docs(&self) -> &'static str {
        "doctest doctests doctest_optionflags doctestplus xdoctest sybil mktestdocs phmdoctest phmutest byexample \
        pytest_examples pytest-examples markdown-docs markdown-exec markdown_exec codeblocks myst_nb jupytext"
    }

    fn was_registered(&self, name: &str, def: &Def) -> bool {
        def.parent.is_none() && (!def.decorators.is_empty() || name.starts_with("pytest_")) && !name.starts_with("test")
    }

    fn past_type_arguments<'t>(&self, after: &'t str) -> Option<&'t str> {
        let mut depth = 0;
        let close = after.starts_with('[').then_some(after)?.find(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        })?;
        Some(&after[close + 1..])
    }

    /// A data class and a named tuple make their own `__match_args__`.
    fn matched_fields(&self, resolver: &Resolver, class: &Decl) -> Option<Vec<String>> {
        let listed = resolver.inherited(class, "__match_args__");
        if let Some(listed @ Decl { source, .. }) = listed.iter().find_map(Resolution::symbol) {
            let names = source.facts.tokens_in(listed.def().whole).filter(|(_, token)| token.def.is_none());
            let names: Option<Vec<_>> = names
                .map(|(id, token)| token.marks.contains(TokenMarks::IS_QUOTED).then(|| source.word(id).to_owned()))
                .collect();
            return names.filter(|_| listed.owner().as_ref() == Some(class) || class.def().decorators.is_empty());
        }
        let decorators = class.def().decorators.iter().map(|decorator| decorator.span);
        let mut written = decorators.chain([class.def().whole]).map(|span| class.source.text.slice(span));
        let is_irregular = written
            .any(|text| ["kw_only", "KW_ONLY", "ClassVar", "InitVar", "init="].iter().any(|it| text.contains(it)));
        let inherits = resolver.bases(class).iter().any(|base| base.known().is_some());
        (!is_irregular && !inherits)
            .then(|| fields_in_order(class, |field| field.annotation.is_some() && !field.is(Flags::ASSIGNED)))
    }

    /// As in `case Order(paid=True)` and `__match_args__ = ("paid",)`.
    fn is_key_of_type(&self, member: &Token) -> bool {
        !member.marks.contains(TokenMarks::IS_AFTER_DOT)
    }

    fn is_enum(&self, class: &Decl) -> bool {
        let mut bases = class.def().bases.iter().filter_map(|base| base.token());
        bases.any(|base| ["Enum", "Flag", "Choices"].iter().any(|ending| class.source.word(base).ends_with(ending)))
    }

    fn lists_enum(&self, source: &Source, token: TokenId) -> bool {
        let (_, after) = sides(source, token);
        source.word(token) == "cls"
            && source.facts[token].form == Form::Name
            && source.facts[token].def.is_none()
            && (!after.starts_with('.') || after.starts_with("._"))
    }

    /// A decorator such as `dataclass`, or a base such as msgspec's, makes a constructor from the annotations.
    fn field_order(&self, field: &Decl, class: &Decl) -> FieldOrder {
        let (def, source) = (field.def(), &class.source);
        let mut bases = class.def().bases.iter().filter_map(|base| base.token());
        let has_constructor = !source.facts.member(class.id, "__init__").is_empty();
        match () {
            () if def.is(Flags::ASSIGNED) || has_constructor => FieldOrder::Free,
            () if def.annotation.is_none() && source.facts.callee(def.value).is_none() => FieldOrder::Free,
            () if bases.any(|base| source.word(base) == "NamedTuple") => FieldOrder::Fixed,
            () if class.def().decorators.is_empty() && (class.def().bases.is_empty() || def.annotation.is_none()) => {
                FieldOrder::Free
            }
            () => FieldOrder::Arguments,
        }
    }

    fn is_counted_from(&self, constant: &Decl) -> bool {
        let Source { facts, text, .. } = &*constant.source;
        let is_counted = |def: &Def| facts.callee(def.value).is_some_and(|it| text.slice(facts[it].span) == "auto");
        constant.owner().is_some() && constant.kind() == SymbolKind::Field && later_siblings(constant).any(is_counted)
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

/// Classes of the standard library, and all the members that any of them has besides the special ones.
const STANDARD_BASES: &[(&str, &str)] = &[
    (
        "dict Dict Mapping MutableMapping OrderedDict defaultdict",
        "clear copy default_factory fromkeys get items keys move_to_end pop popitem setdefault update values",
    ),
    ("list List tuple Sequence MutableSequence", "append clear copy count extend index insert pop remove reverse sort"),
    (
        "set frozenset Set MutableSet",
        "_from_iterable _hash add clear copy difference difference_update discard intersection intersection_update \
            isdisjoint issubset issuperset pop remove symmetric_difference symmetric_difference_update union update",
    ),
    (
        "BaseException Exception KeyError LookupError RuntimeError TypeError ValueError Warning",
        "add_note args with_traceback",
    ),
    ("Collection Container Iterable Iterator Sized", ""),
];

const DATABASE_METHODS: &str = "as_sql as_sqlite as_mysql as_oracle as_postgresql as_microsoft";

/// What unittest and pytest look for in a module.
const RUNNER_NAMES: &str = "load_tests __unittest pytestmark collect_ignore collect_ignore_glob";

/// Decorators that only wrap or mark what they are given. Any other may register it somewhere.
const TRANSPARENT_DECORATORS: &str = "staticmethod classmethod property setter getter deleter cached_property \
    abstractmethod overload override final deprecated wraps cache lru_cache total_ordering dataclass \
    contextmanager asynccontextmanager runtime_checkable unique no_type_check singledispatch singledispatchmethod";

/// Whether a decorator, written without its arguments, may do more than wrap or mark what it is given.
pub(super) fn may_register(decorator: &str) -> bool {
    !TRANSPARENT_DECORATORS.split_whitespace().any(|it| decorator.rsplit(['.', '@']).next() == Some(it))
}
