//! Writes doc examples, parts of macros and what only other builds have as plain code, in which a server can follow names.

use std::sync::Arc;

use tree_sitter::Node;

use super::RUST;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_word_char;
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{self, ScopeKind};

/// rustdoc builds an example with the standard library, whatever the crate itself has.
pub(super) fn of_example(resolver: &Resolver, source: &Source, name: Span, number: usize) -> Option<(String, u32)> {
    let mut around = source.facts.around(source.facts.scope_at(name.start)).map(|scope| &source.facts[scope]);
    let example = around.find(|scope| scope.kind == ScopeKind::Example)?.span;
    let library = resolver.packages().at(source.path(), RUST)?.name.replace('-', "_");
    let head = format!(
        "\nmod example_{number} {{ extern crate std; use crate as {library}; use std::prelude::rust_2021::*; \
        use std::{{format, print, println, vec}}; fn example() {{\n"
    );
    let blanked = |line: &str| {
        let content = ["///", "//!"].iter().find_map(|margin| line.trim_start().strip_prefix(margin)).unwrap_or(line);
        let hidden = content.trim_start().strip_prefix('#').filter(|code| code.starts_with(char::is_whitespace));
        let code = hidden.unwrap_or(content);
        " ".repeat(line.len() - code.len()) + code
    };
    let code = String::from_iter(source.text.slice(example).split_inclusive('\n').map(blanked));
    Some((format!("{head}{code}\n}} }}\n"), head.len() as u32 + name.start - example.start))
}

/// The method around `name` in each `impl` that calls its macro. Nothing, if that may be called anywhere else.
pub(super) fn of_method(resolver: &Resolver, source: &Arc<Source>, name: Span) -> Option<Vec<(String, u32)>> {
    let (text, (declared, whole)) = (source.text.as_str(), function_around(source, name)?);
    let (method, own) = (source.text.slice(whole), macro_around(source, name)?);
    let is_local = resolver.unit_with(source, own.name()).iter().all(|holder| holder == source);
    (is_local && !method.contains('$')).then_some(())?;
    let tree = syntax::tree(RUST, &source.text)?;
    let in_block = |call: Span| {
        let called = tree.root_node().descendant_for_byte_range(call.range().start, call.range().end)?;
        let mut around = std::iter::successors(called.parent(), Node::parent);
        let list = around.find(|it| !matches!(it.kind(), "macro_invocation" | "expression_statement"))?;
        let block = list.parent().filter(|it| it.kind() == "impl_item" && it.parent() == Some(tree.root_node()))?;
        let head = format!("\n{}{{ ", &text[block.start_byte()..list.start_byte()]);
        // A method's own name leads nowhere else, so the one that it implements is named in its place.
        if name == declared {
            let implemented = &text[block.child_by_field_name("trait")?.byte_range()];
            let path = format!("{head}fn stand_in() {{ <_ as {implemented}>::");
            return Some((format!("{path}{}; }} }}\n", source.text.slice(name)), path.len() as u32));
        }
        Some((format!("{head}{method} }}\n"), head.len() as u32 + name.start - whole.start))
    };
    let calls = source.tokens_named(own.name()).iter().map(|&id| &source.facts[id]).filter(|token| token.def.is_none());
    calls.map(|token| in_block(token.span)).collect()
}

/// The value or pattern that has `name` for a field, in a macro whose calls all mean the same by its type.
pub(super) fn of_field(resolver: &Resolver, source: &Arc<Source>, name: Span, number: usize) -> Option<(String, u32)> {
    let (text, tree) =
        (source.text.as_str(), macro_around(source, name).and_then(|_| syntax::tree(RUST, &source.text))?);
    let (before, after) = (text[..name.range().start].trim_end(), &text[name.range().end..]);
    (before.ends_with(['{', ',']) && after.starts_with(':') && !after.starts_with("::")).then_some(())?;
    let braces = tree.root_node().descendant_for_byte_range(name.range().start, name.range().end)?.parent()?;
    let head = text[..braces.start_byte()].trim_end();
    let lead = head.trim_end_matches(|c| is_word_char(c) || c == ':' || c == '$');
    let (path, owner) = (&head[lead.len()..], source.facts.token_at(head.len().checked_sub(1)? as u32)?);
    let is_declared = ["struct", "union", "enum"].iter().any(|keyword| lead.trim_end().ends_with(keyword));
    let is_from_root = |path: &str| path.split("::").next() == Some("crate");
    let path = path.strip_prefix('$').filter(|path| is_from_root(path)).unwrap_or(path);
    let is_steady = is_from_root(path) || RUST.uses.is_steady_in_macro(resolver, source, owner);
    let is_value = text[braces.byte_range()].starts_with('{') && !is_declared && !path.contains('$');
    let head = format!("\nfn stand_in_{number}() {{ {path} {{ ");
    (is_value && is_steady)
        .then(|| (format!("{head}{}: loop {{}} }}; }}\n", source.text.slice(name)), head.len() as u32))
}

/// The function or module around `name` under another name, and without the `#[cfg]` that may leave it out.
pub(super) fn of_other_build(source: &Source, name: Span, number: usize) -> Option<(String, u32)> {
    let (text, tree) = (source.text.as_str(), syntax::tree(RUST, &source.text)?);
    let leaf = tree.root_node().descendant_for_byte_range(name.range().start, name.range().end);
    let around = Vec::from_iter(std::iter::successors(leaf, Node::parent));
    let (block, item) = match around[..] {
        [.., item, list, block, _] if block.kind() == "impl_item" => (Some((block, list)), item),
        [.., item, _] => (None, item),
        _ => return None,
    };
    let is_conditional = |node: Node| {
        let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
        let mut attributes = above.take_while(|it| it.kind() == "attribute_item" || it.kind().ends_with("comment"));
        attributes.any(|it| text[it.byte_range()].starts_with("#[cfg("))
    };
    let own = item.child_by_field_name("name").filter(|own| own.end_byte() < name.range().start)?;
    let is_left_out = is_conditional(item) || block.is_some_and(|(block, _)| is_conditional(block));
    (is_left_out && matches!(item.kind(), "function_item" | "mod_item")).then_some(())?;
    let opening = block.map_or("", |(block, list)| &text[block.start_byte()..=list.start_byte()]);
    let head = format!("\n{opening}{}stand_in_{number}", &text[item.start_byte()..own.start_byte()]);
    let (rest, closing) = (&text[own.end_byte()..item.end_byte()], block.map_or("", |_| "}"));
    Some((format!("{head}{rest}{closing}\n"), (head.len() + name.range().start - own.end_byte()) as u32))
}

fn macro_around(source: &Arc<Source>, inner: Span) -> Option<Decl> {
    source.symbols().find(|it| it.kind() == SymbolKind::Macro && it.def().whole.covers(inner))
}

/// The name of the innermost function around `inner` among a macro's tokens, and all of it from its `fn` on.
pub(super) fn function_around(source: &Source, inner: Span) -> Option<(Span, Span)> {
    let is_in_macro = source.facts.defs().any(|(_, def)| def.kind == SymbolKind::Macro && def.whole.covers(inner));
    let tree = is_in_macro.then(|| syntax::tree(RUST, &source.text))??;
    let written = |node: &Node| &source.text.as_str()[node.byte_range()];
    let ending_at = |node: Node| {
        let ends = |it: &Node| written(it).starts_with(['{', ';']);
        let before = std::iter::successors(node.prev_sibling(), Node::prev_sibling);
        let keyword = before.take_while(|it| !ends(it)).find(|it| written(it) == "fn")?;
        let body = std::iter::successors(Some(node), Node::next_sibling).find(ends)?;
        Some((keyword.next_sibling()?.byte_range().into(), Span::from(keyword.start_byte()..body.end_byte())))
    };
    let leaf = tree.root_node().descendant_for_byte_range(inner.range().start, inner.range().end);
    std::iter::successors(leaf, Node::parent).find_map(ending_at)
}
