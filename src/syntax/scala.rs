//! Scala: what its runtime and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Rules, Traits, java};
use crate::base::text::is_among;

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_scala::LANGUAGE.into(),
    query_files: &[include_str!("queries/scala.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &["this"],
    own_class: &["this("],
    marker_bases: &["AnyRef", "AnyVal", "Serializable"],
    traits: java::TRAITS.union(Traits::KEYWORD_ARGUMENTS),
    implicit_caller,
};

/// What applications, patterns, assignments and `for` are rewritten to.
const SUGARED_METHODS: &str = "apply unapply unapplySeq update map flatMap withFilter foreach";

fn implicit_caller(it: &Definition) -> Option<String> {
    if it.decorators.iter().any(|word| matches!(*word, "implicit" | "given")) {
        Some("the compiler supplies it where its type is wanted".to_owned())
    } else if it.def.kind.is_callable() && is_among(SUGARED_METHODS, it.name) {
        Some("the compiler rewrites other syntax to calls of this name".to_owned())
    } else {
        java::implicit_caller(it)
    }
}
