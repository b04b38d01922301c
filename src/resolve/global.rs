//! Linkage where imports are not followed: what a file does not bind stays unknown.
//!
//! What a file does bind is not always the last word either, so this also says when to doubt it.

use super::{Decl, Linkage};
use crate::base::model::{Language, Role, SymbolKind};
use crate::syntax::{Flags, Form};

pub(super) static LINKAGE: Linkage = Linkage::NONE;

impl Decl {
    /// Whether a name that its own file resolves to `found` may mean this symbol all the same.
    pub fn may_hide_behind(&self, found: &Decl, role: Role) -> bool {
        if self.name() != found.name() {
            return false;
        }
        // Where functions and variables have separate names, a call passes a variable by.
        let passes_by = role == Role::Call && self.kind().is_callable() && !found.kind().is_callable();
        let both_shared = !is_local(self) && !is_local(found);
        match self.language() {
            // Sourced files share one set of names, and a function sees the locals of its caller.
            Language::Bash if self.kind().is_callable() => passes_by || found.kind().is_callable(),
            Language::Bash => !found.kind().is_callable() && !is_local(found),
            // Globals are shared, and any table may be another under a different name.
            Language::Lua => {
                let sets_a_local = self.def().is(Flags::UNBOUND) && !is_field(self) && is_local(found);
                is_field(found) || (is_global(self) && is_global(found)) || sets_a_local
            }
            // An import can bring in the same name with another arity.
            Language::Elixir => passes_by || (both_shared && !found.source.facts.imports.is_empty()),
            // Overloads, extensions and bases may all lie in other files. Dart has no overloads.
            Language::Swift => both_shared && !(stands_alone(self) && stands_alone(found)),
            Language::Dart => both_shared && [self, found].iter().any(|it| it.owner().is_some() && !stands_alone(it)),
            _ => false,
        }
    }

    /// Whether `declared` may only be an assignment to this symbol.
    pub fn may_be_set_by(&self, declared: &Decl) -> bool {
        matches!(self.language(), Language::Bash | Language::Lua)
            && matches!(declared.kind(), SymbolKind::Variable | SymbolKind::Field)
            && !is_local(declared)
            && self.may_hide_behind(declared, Role::Write)
    }

    /// Whether the functions that its own function calls can see it, wherever they are written.
    pub fn is_dynamically_scoped(&self) -> bool {
        self.language() == Language::Bash
    }
}

fn is_local(symbol: &Decl) -> bool {
    symbol.source.facts.is_local(symbol.id)
}

fn is_field(symbol: &Decl) -> bool {
    let facts = &symbol.source.facts;
    facts.token_at(symbol.def().name.start).is_some_and(|name| matches!(facts[name].form, Form::Member(_)))
}

fn is_global(symbol: &Decl) -> bool {
    !is_local(symbol) && !symbol.def().is(Flags::INTERNAL) && symbol.owner().is_none()
}

/// Whether it is a member of a class that inherits nothing.
fn stands_alone(member: &Decl) -> bool {
    member.owner().is_some_and(|owner| owner.kind() == SymbolKind::Class && owner.def().bases.is_empty())
}
