//! The functions that templates call: filters, tests and globals, which go by their own names unless given one.

use super::FAMILY;
use crate::base::model::Role;
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

pub(super) const DECORATORS: &str =
    "template_filter app_template_filter template_global app_template_global template_test app_template_test";
const ADDERS: &str = "add_template_filter add_app_template_filter add_template_global add_app_template_global \
    add_template_test add_app_template_test";

pub(super) fn calls(cx: &Frameworks, function: &Decl) -> Vec<Tie> {
    let decorators = Code::decorators(function).filter(|decorator| decorator.is(DECORATORS));
    let written = |name: Option<Code>| Some(name?.string().unwrap_or(function.name()).to_owned());
    let mut names = Vec::from_iter(decorators.map(|decorator| written(decorator.argument(0, "name"))));
    for source in cx.holding(FAMILY, ADDERS.split_whitespace()) {
        let adds_it =
            |call: &Code| call.argument(0, "f").and_then(|given| cx.symbol(&given)).as_ref() == Some(function);
        names.extend(Code::calls_of(&source, ADDERS).filter(adds_it).map(|call| written(call.argument(1, "name"))));
    }
    names.extend(in_environment(cx, function).into_iter().map(Some));
    let mut ties = Vec::new();
    for given in names {
        let words = cx.in_tags(given.as_deref().unwrap_or(function.name()), BRACES);
        let calls = words.iter().filter(|word| word.receiver().is_none());
        let calls = calls.map(|word| word.tie("a template calls it").with_role(Role::Call));
        ties.extend(calls.map(|tie| if given.is_some() { tie.kept() } else { tie }));
    }
    ties
}

/// The keys that a function has in Jinja's own tables, as in `env.filters["short"] = shorten`.
fn in_environment(cx: &Frameworks, function: &Decl) -> Vec<String> {
    const TABLES: [&str; 3] = ["filters", "globals", "tests"];
    let is_table = |table: &Code| TABLES.iter().any(|name| table.is(name)) && table.receiver().is_some();
    let is_it = |value: &Code| cx.symbol(value).as_ref() == Some(function);
    let mut names = Vec::new();
    for source in
        cx.holding_both(FAMILY, function.name(), &TABLES).iter().filter(|source| source.text.as_str().contains("env"))
    {
        let keys = Code::accesses(source).filter(|(table, _)| is_table(table));
        for name in keys.filter_map(|(_, key)| key.string().map(str::to_owned)) {
            let mut stores = Code::keys(source, &name).into_iter().filter(|key| is_table(&key.mapping));
            names.extend(stores.any(|key| key.value.as_ref().is_some_and(is_it)).then_some(name));
        }
        for call in Code::calls_of(source, "update").filter(|call| call.receiver().as_ref().is_some_and(is_table)) {
            let entries = call.entries().chain(call.items().flat_map(|given| Vec::from_iter(given.entries())));
            names.extend(entries.filter(|(_, value)| is_it(value)).map(|(key, _)| source.text.slice(key).to_owned()));
        }
    }
    names
}
