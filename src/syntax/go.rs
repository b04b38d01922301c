//! Go: what the toolchain and the standard library call by themselves.

use std::sync::OnceLock;

use super::{Definition, Flags, Rules, Traits};
use crate::base::text::is_among;

pub(super) static GO: Rules = Rules {
    grammar: || tree_sitter_go::LANGUAGE.into(),
    query_files: &[include_str!("queries/go.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &[],
    own_class: &[],
    marker_bases: &["any", "comparable"],
    traits: Traits::EXPORTS_EVERYTHING.union(Traits::IMPLICIT_INTERFACES).union(Traits::COMPILED),
    implicit_caller,
};

/// The methods of the standard library's common interfaces, which no type has to declare that it implements.
const STANDARD_METHODS: &str = "String GoString Format Error Unwrap Is As Read Write Close Seek ReadAt WriteAt ReadFrom WriteTo \
    ServeHTTP RoundTrip Len Less Swap Push Pop Scan Value LogValue";

fn implicit_caller(it: &Definition) -> Option<String> {
    let is_test = ["Test", "Benchmark", "Example", "Fuzz"].iter().any(|prefix| it.name.starts_with(prefix));
    let is_standard =
        is_among(STANDARD_METHODS, it.name) || it.name.starts_with("Marshal") || it.name.starts_with("Unmarshal");
    if !it.def.kind.is_callable() {
        None
    } else if it.def.is(Flags::MEMBER) {
        is_standard.then(|| "the standard library calls methods of this name through its interfaces".to_owned())
    } else if is_test && it.path.to_string_lossy().ends_with("_test.go") {
        Some("the test runner finds it by its name".to_owned())
    } else {
        matches!(it.name, "main" | "init").then(|| "the runtime calls it when the program starts".to_owned())
    }
}
