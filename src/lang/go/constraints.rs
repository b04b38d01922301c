//! Tells where a file is built, from its name and its `go:build` line.

use std::path::Path;

use crate::base::text::is_among;
use crate::resolve::Source;

const SYSTEMS: &str =
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows";
const ARCHITECTURES: &str = "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";

/// Whether the go command passes over the file, and the endings of its name that limit where it is built.
pub(super) fn in_name(file: &Path) -> (bool, Vec<&str>) {
    let stem = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".go")).unwrap_or(".");
    let endings = stem.split_once('_').into_iter().flat_map(|(_, rest)| rest.rsplit('_'));
    let limits = |ending: &&str| ["test", SYSTEMS, ARCHITECTURES].iter().any(|known| is_among(known, ending));
    (stem.starts_with(['_', '.']), endings.take_while(limits).collect())
}

/// A guess, which only decides the order of twins.
pub(super) fn is_built_here(source: &Source) -> bool {
    let here = Some(std::env::consts::OS).filter(|system| *system != "macos").unwrap_or("darwin");
    let constraint = source.text.as_str().lines().take(30).find_map(|line| line.strip_prefix("//go:build "));
    let allows = |term: &str| term.strip_prefix('!').map_or(term == here || term == "unix", |other| other != here);
    in_name(source.path()).1.iter().all(|ending| *ending == here || !(is_among(SYSTEMS, ending) || *ending == "wasm"))
        && constraint.is_none_or(|terms| terms.split_whitespace().any(allows))
}
