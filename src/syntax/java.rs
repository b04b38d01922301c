//! Java: what its runtime and frameworks call by themselves.

use std::sync::OnceLock;

use super::{Definition, Flags, Rules, Traits};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_java::LANGUAGE.into(),
    query_files: &[include_str!("queries/java.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &[],
    own_class: &["this("],
    marker_bases: &["Object", "Serializable", "Cloneable"],
    traits: TRAITS,
    implicit_caller,
};

/// What Kotlin, Scala and C# have in common with Java.
pub(super) const TRAITS: Traits =
    Traits::EXPORTS_EVERYTHING.union(Traits::IMPLICIT_RECEIVER).union(Traits::COMPILED).union(Traits::NAMESPACES);

const STANDARD_METHODS: &str =
    "toString equals hashCode finalize clone readObject writeObject readResolve writeReplace";

/// Annotations that speak to the compiler or the reader, and hand the definition to no framework.
const INERT_ANNOTATIONS: &str = "Override Deprecated deprecated SuppressWarnings Suppress SafeVarargs \
    FunctionalInterface Nullable NonNull Nonnull NotNull JvmStatic JvmOverloads JvmField Throws throws tailrec inline";

pub(super) fn implicit_caller(it: &Definition) -> Option<String> {
    let is_method = it.def.kind.is_callable() && it.def.is(Flags::MEMBER);
    if it.def.kind.is_callable() && it.name == "main" {
        Some("the runtime calls it when the program starts".to_owned())
    } else if is_method && is_among(STANDARD_METHODS, it.name) {
        Some("the standard library calls methods of this name".to_owned())
    } else {
        by_annotation(it, INERT_ANNOTATIONS)
    }
}

/// A test runner or a framework finds what is annotated, and constructs an annotated class.
pub(super) fn by_annotation(it: &Definition, inert: &str) -> Option<String> {
    let of_class = it.owner_decorators.iter().filter(|_| it.def.kind == SymbolKind::Constructor);
    let annotation = it.decorators.iter().chain(of_class).find(|name| !is_among(inert, name))?;
    Some(format!("a test runner or a framework may find it by `{annotation}`"))
}
