//! PHP: what its runtime and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Rules, Traits, java};
use crate::base::model::SymbolKind;

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    query_files: &[include_str!("queries/php.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &["__construct"],
    own_class: &["self(", "static("],
    marker_bases: &[],
    traits: Traits::EXPORTS_EVERYTHING
        .union(Traits::KEYWORD_ARGUMENTS)
        .union(Traits::DYNAMIC)
        .union(Traits::NAMESPACES),
    implicit_caller,
};

fn implicit_caller(it: &Definition) -> Option<String> {
    let is_method = it.def.kind == SymbolKind::Method;
    let is_test = it.name.starts_with("test") || matches!(it.name, "setUp" | "tearDown");
    if is_method && it.name.starts_with("__") {
        Some("the runtime calls a magic method".to_owned())
    } else if is_method && is_test && it.path.to_string_lossy().ends_with("Test.php") {
        Some("the test runner finds it by its name".to_owned())
    } else {
        java::by_annotation(it, "Override \\Override Deprecated \\Deprecated")
    }
}
