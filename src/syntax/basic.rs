//! Swift, Lua, Bash, Dart, Elixir and Zig: definitions, scopes and uses, with no imports to follow.

use std::sync::OnceLock;

use super::{Definition, Embedded, Rules, TextKind, Traits};
use crate::base::model::{Role, Span};
use crate::base::text::is_word_char;

const CLASS_BASED: Traits = Traits::IMPLICIT_RECEIVER.union(Traits::KEYWORD_ARGUMENTS).union(Traits::COMPILED);

pub(super) static SWIFT: Rules = {
    let mut rules = rules(|| tree_sitter_swift::LANGUAGE.into(), &[include_str!("queries/swift.scm")], CLASS_BASED);
    rules.constructors = &["init"];
    rules
};
pub(super) static LUA: Rules =
    rules(|| tree_sitter_lua::LANGUAGE.into(), &[include_str!("queries/lua.scm")], Traits::DYNAMIC);
pub(super) static BASH: Rules =
    rules(|| tree_sitter_bash::LANGUAGE.into(), &[include_str!("queries/bash.scm")], Traits::DYNAMIC);
pub(super) static DART: Rules =
    rules(|| tree_sitter_dart::LANGUAGE.into(), &[include_str!("queries/dart.scm")], CLASS_BASED);
pub(super) static ELIXIR: Rules =
    rules(|| tree_sitter_elixir::LANGUAGE.into(), &[include_str!("queries/elixir.scm")], Traits::DYNAMIC);
pub(super) static ZIG: Rules =
    rules(|| tree_sitter_zig::LANGUAGE.into(), &[include_str!("queries/zig.scm")], Traits::COMPILED);
pub(super) static OTHER: Rules = rules(|| unreachable!("its facts are made from words"), &[], Traits::empty());

const fn rules(grammar: fn() -> tree_sitter::Language, query_files: &'static [&'static str], traits: Traits) -> Rules {
    Rules {
        grammar,
        query_files,
        compiled: OnceLock::new(),
        repair: |_| {},
        embedded: words,
        constructors: &[],
        own_class: &[],
        marker_bases: &[],
        traits,
        implicit_caller,
    }
}

/// Each word of code that the grammar leaves in one piece. No scope decides what it names.
fn words(text: &str, span: Span, text_kind: TextKind) -> Vec<Embedded> {
    if text_kind != TextKind::Code {
        return Vec::new();
    }
    let code = &text[span.range()];
    // An Elixir name can end in `?` or `!`.
    let words = code.split(|c| !is_word_char(c) && !matches!(c, '?' | '!')).map(|it| it.trim_start_matches(['?', '!']));
    let name = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        Embedded::Name { span: Span::from(start..start + word.len()), role: Role::Read, is_member: true }
    };
    words.filter(|word| !word.is_empty()).map(name).collect()
}

fn implicit_caller(it: &Definition) -> Option<String> {
    let extension = it.path.extension()?.to_str().filter(|_| it.def.kind.is_callable())?;
    let reason = match extension {
        "swift" | "dart" | "zig" if it.name == "main" => "the runtime calls it when the program starts",
        "swift" | "dart" if !it.bases.is_empty() => "a library may call it through a type that its own inherits from",
        "lua" if it.name.starts_with("__") => "the runtime calls a metamethod",
        "ex" | "exs" if it.name == "init" || it.name.starts_with("handle_") || it.name.starts_with("__") => {
            "a behaviour calls its callbacks"
        }
        _ => return None,
    };
    Some(reason.to_owned())
}
