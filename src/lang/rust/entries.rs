//! What starts a crate's programs, and what code outside it can reach.

use super::Rust;
use crate::base::model::SymbolKind;
use crate::lang::EntryPoints;
use crate::resolve::Decl;
use crate::syntax::Visibility;

impl EntryPoints for Rust {
    /// Cargo tells a test where each binary is, and `assert_cmd` looks that up.
    fn launch_cues(&self, symbol: &Decl) -> &'static [&'static str] {
        let is_main = symbol.is_top_level() && symbol.name() == "main";
        if is_main { &["CARGO_BIN_EXE_", "cargo_bin(", "cargo_bin!", "cargo_bin_cmd!"] } else { &[] }
    }

    /// A variant, its fields and a member of a trait are as public as what they are in.
    fn is_public(&self, member: &Decl) -> bool {
        let mut owners = std::iter::successors(member.owner(), Decl::owner);
        member.def().visibility == Visibility::Public
            || owners.any(|owner| matches!(owner.kind(), SymbolKind::Enum | SymbolKind::Interface))
    }
}
