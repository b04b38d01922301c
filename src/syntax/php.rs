//! Php.

use std::sync::OnceLock;

use super::{Rules, Traits};

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    query_files: &[include_str!("queries/php.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &[],
    own_class: &[],
    marker_bases: &[],
    traits: Traits::empty(),
    implicit_caller: |_| None,
};
