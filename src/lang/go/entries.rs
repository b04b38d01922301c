//! What Go runs with no name to lead to it, and what code outside a module can reach.

use super::Go;
use crate::base::model::Span;
use crate::lang::{EntryPoints, FileLaunch};
use crate::resolve::{Decl, Package, Resolver, Source};

impl EntryPoints for Go {
    /// A blank import is there for what it runs, and cgo compiles the comment above its own.
    fn launch_of(&self, source: &Source) -> Option<FileLaunch> {
        let Source { facts, text, .. } = source;
        let is_for_effect = |&specifier: &Span| {
            let before = text.as_str()[..specifier.range().start].trim_end_matches(['"', '`', ' ', '\t']);
            text.slice(specifier) == "C" || before.ends_with('_')
        };
        facts.imports.iter().any(is_for_effect).then_some(FileLaunch::Script)
    }

    fn launch_cues(&self, symbol: &Decl) -> &'static [&'static str] {
        let is_main = symbol.is_top_level() && symbol.name() == "main";
        if is_main { &[r#""go", "run""#, r#""go", "build""#, r#""go", "install""#] } else { &[] }
    }

    /// A blank variable is there for the call that gives its value.
    fn runs_on_load(&self, symbol: &Decl) -> bool {
        let is_for_effect = symbol.name() == "_" && symbol.source.facts.callee(symbol.def().value).is_some();
        symbol.is_top_level() && (symbol.name() == "init" || is_for_effect)
    }

    /// No proxy serves a module whose path starts with no host.
    fn is_library(&self, _resolver: &Resolver, package: &Package) -> bool {
        package.name.contains('.')
    }

    fn is_public(&self, member: &Decl) -> bool {
        member.name().starts_with(char::is_uppercase)
    }

    /// Encoders go through the exported fields. An embedded one brings members along, and has no type after its name.
    fn is_reflected(&self, field: &Decl) -> bool {
        self.is_public(field) || field.def().whole.end == field.def().name.end
    }
}
