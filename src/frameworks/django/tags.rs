//! The tags and filters that a library registers for templates.

use std::path::Path;

use crate::base::model::Role;
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

pub(super) fn library_name(path: &Path) -> Option<&str> {
    let is_library = path.parent()?.ends_with("templatetags") && path.extension()? == "py";
    path.file_stem()?.to_str().filter(|name| is_library && *name != "__init__")
}

pub(super) fn registration(function: &Decl) -> Option<Code> {
    let registers = |decorator: &Code| {
        decorator.is("filter tag simple_tag simple_block_tag inclusion_tag")
            && decorator.receiver().is_some_and(|library| library.is("register"))
    };
    Code::decorators(function).find(registers)
}

pub(super) fn uses(cx: &Frameworks, function: &Decl) -> Vec<Tie> {
    let Some(registration) = registration(function) else { return Vec::new() };
    let given = registration.entry("name").or_else(|| registration.item(0).filter(|_| registration.is("filter tag")));
    let name = given.as_ref().and_then(Code::string).unwrap_or(function.name());
    let words = cx.in_tags(name, BRACES);
    let uses = words.iter().filter(|word| {
        let before = word.before().trim_end();
        let is_loaded =
            before.starts_with("load") && word.after().split("%}").next().is_some_and(|rest| rest.contains(" from "));
        let is_block = word.source.text.as_str()[..word.span.range().start].trim_end().ends_with("{%");
        is_loaded || if registration.is("filter") { before.ends_with('|') || before == "filter" } else { is_block }
    });
    let ties = uses.map(|word| word.tie("a template calls it").with_role(Role::Call));
    ties.map(|tie| if given.is_some() { tie.kept() } else { tie }).collect()
}

pub(super) fn keyword_uses(cx: &Frameworks, parameter: &Decl) -> Vec<Tie> {
    let calls = parameter.parent().map(|function| uses(cx, &function)).unwrap_or_default();
    calls.iter().filter_map(|call| call.argument_after(parameter.name())).collect()
}

pub(super) fn loads(cx: &Frameworks, library: &Path) -> Vec<Tie> {
    let words = library_name(library).map(|name| cx.in_tags(name, BRACES)).unwrap_or_default();
    words
        .iter()
        .filter(|word| word.before().starts_with("load "))
        .map(|word| word.tie("loads the library").with_role(Role::Import))
        .collect()
}
