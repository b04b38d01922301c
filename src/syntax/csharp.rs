//! C#: what its runtime and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Rules, Traits, java};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    query_files: &[include_str!("queries/csharp.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &[],
    own_class: &["this("],
    marker_bases: &["Object"],
    traits: java::TRAITS.union(Traits::KEYWORD_ARGUMENTS),
    implicit_caller,
};

/// What the runtime calls, and what `foreach`, `using`, `await` and deconstruction are rewritten to.
const STANDARD_METHODS: &str = "Main ToString Equals GetHashCode Dispose DisposeAsync GetEnumerator \
    GetAsyncEnumerator MoveNext GetAwaiter Deconstruct";

fn implicit_caller(it: &Definition) -> Option<String> {
    if it.def.kind.is_callable() && is_among(STANDARD_METHODS, it.name) {
        Some("the runtime or the compiler calls methods of this name".to_owned())
    } else if it.def.kind == SymbolKind::Constructor {
        Some("`new()` may call it without naming its class".to_owned())
    } else if it.def.kind.is_type() && it.name.ends_with("Attribute") {
        Some("an attribute is applied without the `Attribute` of its name".to_owned())
    } else {
        java::by_annotation(it, "Obsolete Serializable Flags MethodImpl")
    }
}
