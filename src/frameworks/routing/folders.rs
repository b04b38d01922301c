//! What the frameworks share in which a file's place is its route.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use crate::base::text::pattern;
use crate::frameworks::Frameworks;
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::workspace::relative;

/// The route of `folder`, which is in the folder of routes `root`. A name in parentheses only groups.
pub fn path_of_folder(root: &Path, folder: &Path) -> String {
    static BRACKETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[(\[)?(\.\.\.)?(\w+)(?:=\w+)?\]\]?"));
    let parameter = |found: &Captures| match (found.get(1), found.get(2)) {
        (_, Some(_)) => format!("{{*{}}}", &found[3]),
        (Some(_), _) => format!("{{{}?}}", &found[3]),
        _ => format!("{{{}}}", &found[3]),
    };
    let is_group = |name: &str| name.starts_with('(') && name.ends_with(')');
    let way = relative(root, folder);
    let names: Vec<_> = way.split('/').filter(|name| !name.is_empty() && !is_group(name)).collect();
    format!("/{}", BRACKETS.replace_all(&names.join("/"), parameter))
}

pub fn exported(cx: &Frameworks, source: &Arc<Source>, name: &str) -> Option<Decl> {
    let resolutions = cx.resolver.follow(Module::of(source), &[name]);
    resolutions.iter().find_map(Resolution::symbol).map(|symbol| cx.resolver.canonical(symbol))
}
