//! Ruby: which bare names are variables and which are calls, and what Ruby and Rails call by themselves.

use std::sync::OnceLock;

use super::captures::Raw;
use super::facts::{DefId, Facts, Flags, Form, ScopeId, ScopeKind, TokenId};
use super::{Definition, Rules, Traits};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, is_among};

pub(super) static RULES: Rules = Rules {
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    query_files: &[include_str!("queries/ruby.scm")],
    compiled: OnceLock::new(),
    repair: |_| {},
    embedded: |_, _, _| Vec::new(),
    constructors: &["initialize"],
    own_class: &["new"],
    marker_bases: &[],
    traits: Traits::EXPORTS_EVERYTHING
        .union(Traits::KEYWORD_ARGUMENTS)
        .union(Traits::DYNAMIC)
        .union(Traits::IMPLICIT_RECEIVER),
    implicit_caller,
};

const PROTOCOL_METHODS: &str = "to_s to_str to_a to_ary to_h to_hash to_i to_int to_proc to_json as_json to_param \
    inspect hash eql? each call coerce succ method_missing respond_to_missing? const_missing included extended \
    prepended inherited method_added initialize_copy marshal_dump marshal_load deconstruct deconstruct_keys";

/// Takes the colon off each symbol that is a token.
pub(super) fn prepare(raw: &mut Raw, text: &Text) {
    let bare = |span: Span| Span { start: span.start + u32::from(is_symbol(text.slice(span))), ..span };
    raw.flags = raw.flags.iter().map(|(&span, &flags)| (bare(span), flags)).collect();
    let tokens = raw.tokens.iter_mut().map(|(span, _)| span);
    let roles = raw.roles.iter_mut().map(|(span, _)| span);
    for span in tokens.chain(roles).chain(raw.defs.iter_mut().map(|def| &mut def.name)) {
        *span = bare(*span);
    }
}

fn is_symbol(text: &str) -> bool {
    text.starts_with(':') && !text.starts_with("::")
}

/// Settles what depends on the order of the code: a name is a variable only after an assignment to it, and
/// a block assigns to a variable from outside it if there is one.
pub(super) fn finish(facts: &mut Facts, text: &Text) {
    for id in (0..facts.tokens.len()).map(TokenId::new) {
        let (token, word) = (&facts[id], text.slice(facts[id].span));
        let (scope, start) = (token.scope, token.span.start);
        if let Some(def) = token.def {
            let in_block = facts[def].kind == SymbolKind::Variable && facts[facts[def].scope].kind == ScopeKind::Block;
            let is_parameter = facts[facts[def].symbol].kind == SymbolKind::Parameter;
            let outside = facts[scope].parent.filter(|_| in_block && !is_parameter);
            if let Some(outer) = outside.and_then(|outside| variable(facts, outside, word, start)) {
                facts.bindings.remove(&(scope, word.into()));
                facts[def].symbol = facts[outer].symbol;
                facts[id].role = Role::Write;
            }
        } else if token.form == Form::Super {
            if facts.enclosing(start).is_some_and(|method| facts[method].kind == SymbolKind::Constructor) {
                facts[id].role = Role::Call;
            }
        } else if token.form == Form::Name
            && word.starts_with(|first: char| first.is_lowercase() || first == '_')
            && variable(facts, scope, word, start).is_none()
        {
            facts[id].role = Role::Call;
        }
    }
    let defs = std::mem::take(&mut facts.by_symbol);
    let mut sorted: Vec<_> = defs.into_iter().map(|id| (facts[id].symbol, id)).collect();
    sorted.sort_unstable();
    facts.by_symbol = sorted.into_iter().map(|(_, id)| id).collect();
}

/// The variable that has been given this name by `offset`. Only a block sees the variables around it.
fn variable(facts: &Facts, scope: ScopeId, name: &str, offset: u32) -> Option<DefId> {
    let is_set = |&id: &DefId| !facts[id].kind.is_callable() && facts[id].name.start <= offset;
    let outward = |&id: &ScopeId| facts[id].parent.filter(|_| facts[id].kind == ScopeKind::Block);
    std::iter::successors(Some(scope), outward).find_map(|id| facts.bound_in(id, name).iter().copied().find(is_set))
}

fn implicit_caller(subject: &Definition) -> Option<String> {
    let Definition { name, def, path, .. } = *subject;
    let under = |folders: &[&str]| path.iter().any(|part| folders.iter().any(|folder| part == *folder));
    let is_method = def.is(Flags::MEMBER) && def.kind.is_callable();
    if is_method && is_among(PROTOCOL_METHODS, name) {
        Some("Ruby or a library calls methods of this name".to_owned())
    } else if is_method && (name.starts_with("test_") || matches!(name, "setup" | "teardown")) {
        Some("a test runner calls methods of this name".to_owned())
    } else if under(&["controllers", "helpers", "mailers", "channels", "migrate"]) || is_method && name == "perform" {
        Some("a framework finds it by convention".to_owned())
    } else {
        None
    }
}
