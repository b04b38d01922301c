//! What Go's toolchain and standard library call by themselves.

use std::path::Path;
use std::sync::Arc;

use super::Go;
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::lang::uses::later_siblings;
use crate::lang::{DefinitionSite, Uses};
use crate::resolve::{Decl, Source};
use crate::syntax::{Def, Flags};
use crate::workspace::Snapshot;

/// The methods of the standard library's common interfaces, which no type has to declare that it implements.
const STANDARD_METHODS: &str = "String GoString Format Error Unwrap Is As Read Write Close Seek ReadAt WriteAt ReadFrom WriteTo \
    ServeHTTP RoundTrip Len Less Swap Push Pop Scan Value LogValue";

pub(super) fn is_standard(method: &str) -> bool {
    is_among(STANDARD_METHODS, method) || method.starts_with("Marshal") || method.starts_with("Unmarshal")
}

impl Uses for Go {
    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        let is_test = ["Test", "Benchmark", "Example", "Fuzz"].iter().any(|prefix| site.name.starts_with(prefix));
        if !site.def.kind.is_callable() {
            None
        } else if site.def.is(Flags::MEMBER) {
            // Those of a heap take and give any value.
            let is_typed = |head: &&str| {
                let own = head.split_once(site.name).map_or(*head, |(_, own)| own);
                !own.contains("any") && !own.contains("interface")
            };
            let is_own = is_among("Push Pop", site.name) && site.heads.iter().all(is_typed);
            (is_standard(site.name) && !is_own)
                .then(|| "the standard library calls methods of this name through its interfaces".to_owned())
        } else if is_test && site.path.to_string_lossy().ends_with("_test.go") {
            Some("the test runner finds it by its name".to_owned())
        } else {
            matches!(site.name, "main" | "init").then(|| "the runtime calls it when the program starts".to_owned())
        }
    }

    /// A name that is not exported is another name in each package.
    fn can_override(&self, member: &Decl) -> bool {
        member.name().starts_with(char::is_uppercase)
    }

    /// `//go:linkname local path.remote` and `//export local` hand a symbol to the linker.
    fn distant_caller(
        &self,
        _snapshot: &Snapshot,
        symbol: &Decl,
        named_in: &[Arc<Source>],
        shown: &dyn Fn(&Path) -> String,
    ) -> Option<String> {
        let folder = symbol.source.path().parent()?;
        let remote = format!(".{}", symbol.path().join("."));
        named_in.iter().find_map(|source| {
            let names_it = |line: &str| {
                let Some(names) = line.strip_prefix("//go:linkname ").or_else(|| line.strip_prefix("//export ")) else {
                    return false;
                };
                let (local, other) = names.trim().split_once(' ').unwrap_or((names.trim(), ""));
                (symbol.path() == [local] && source.path().parent() == Some(folder))
                    || other.replace(['(', '*', ')'], "").ends_with(&remote)
            };
            let line = source.text.as_str().lines().position(names_it)? + 1;
            Some(format!("{}:{line} hands it to the linker", shown(source.path())))
        })
    }

    /// In a block, `iota` counts the constants above, and one with no value repeats the last that has one.
    fn is_counted_from(&self, constant: &Decl) -> bool {
        let (text, own) = (constant.source.text.as_str(), constant.def().whole.range());
        let Some(start) = text[..own.start].rfind("const (") else { return false };
        let lines = text[start..].split_inclusive('\n').take_while(|line| !line.trim_start().starts_with(')'));
        let end = start + lines.map(str::len).sum::<usize>();
        later_siblings(constant).next().filter(|next| next.name.range().start < end).is_some_and(|next| {
            text[start..end].contains("iota") || (text[own].contains('=') && !text[next.whole.range()].contains('='))
        })
    }

    fn was_registered(&self, name: &str, def: &Def) -> bool {
        name == "init" || (def.kind == SymbolKind::Method && name.starts_with(char::is_uppercase))
    }
}
