//! The ways in which a language uses a symbol that its scope rules do not show.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::Usual;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{Def, Token, TokenId};
use crate::workspace::Snapshot;

pub trait Uses: Sync {
    /// Says what calls a definition without naming it, if anything does.
    fn implicit_caller(&self, _site: &DefinitionSite) -> Option<String> {
        None
    }

    /// The same, where that shows only in other files. `named_in` hold the symbol's name, and `shown` spells a path.
    fn distant_caller(
        &self,
        _snapshot: &Snapshot,
        _symbol: &Decl,
        _named_in: &[Arc<Source>],
        _shown: &dyn Fn(&Path) -> String,
    ) -> Option<String> {
        None
    }

    /// Whether a callable that is now gone may have been run without being named, and with no owner to lead to it.
    fn was_registered(&self, _name: &str, _def: &Def) -> bool {
        false
    }

    /// Whether it is the sort of member that can override a dependency's.
    fn can_override(&self, _member: &Decl) -> bool {
        true
    }

    /// The names that a symbol goes by everywhere, with no import.
    fn global_names(&self, _symbol: &Decl) -> Vec<String> {
        Vec::new()
    }

    /// The name that a member has outside its class, if that is another.
    fn mangle(&self, _class: &str, _member: &str) -> Option<String> {
        None
    }

    /// Whether a name that its own file resolves to `found` may mean its namesake `symbol` all the same.
    fn may_hide_behind(&self, _symbol: &Decl, _found: &Decl, _role: Role) -> bool {
        false
    }

    /// Whether the receiver of a member is a path, which is no guess at a value's type.
    fn is_on_path(&self, _member: &Token) -> bool {
        false
    }

    /// How far `name` is into `text`, if that starts with a path to it. Servers point at the start of such a path.
    fn name_in_path(&self, _text: &str, _name: &str) -> Option<usize> {
        None
    }

    /// Whether a token is in the body of a macro, and means what it does there wherever the macro is expanded.
    fn is_steady_in_macro(&self, _resolver: &Resolver, _source: &Arc<Source>, _token: TokenId) -> bool {
        false
    }

    /// Whether a macro in `source` names a symbol of its own package, and so uses it wherever it is expanded.
    fn is_named_by_macro(&self, _source: &Source, _name: &str) -> bool {
        false
    }

    /// The word with which a line of source takes in the text of another file.
    fn include_word(&self) -> Option<&'static str> {
        None
    }

    /// The lines of a page that would be run, if one of the lines that are `including` it makes it docs.
    fn examples_in_page(&self, _page: &str, _including: &dyn Fn() -> Vec<String>) -> Vec<Span> {
        Vec::new()
    }

    /// The names whose docs some code reads.
    fn names_with_read_docs(&self, _snapshot: &Snapshot) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// What makes calls that a list of callees lacks.
    fn unlisted_calls(&self) -> Option<&'static str> {
        None
    }
}

impl Uses for Usual {}

/// A definition as [`Uses::implicit_caller`] sees it.
pub struct DefinitionSite<'a> {
    /// Relative to the workspace's root.
    pub path: &'a Path,
    pub name: &'a str,
    pub def: &'a Def,
    /// The names that the file exports it under.
    pub exported_as: Vec<&'a str>,
    /// The bases of its owner, as they are written.
    pub bases: Vec<&'a str>,
    /// Without their `@` or `#[` and their arguments.
    pub decorators: Vec<&'a str>,
    pub owner_decorators: Vec<&'a str>,
    /// Each of its declarations, up to the body.
    pub heads: Vec<&'a str>,
}

impl DefinitionSite<'_> {
    pub(super) fn file_name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub(super) fn is_under(&self, folders: &[&str]) -> bool {
        self.path.iter().any(|part| folders.iter().any(|folder| part == *folder))
    }

    /// Says so if it is the function that a program starts in.
    pub(super) fn as_main(&self) -> Option<String> {
        (self.def.kind.is_callable() && self.name == "main")
            .then(|| "the runtime calls it when the program starts".to_owned())
    }

    /// A test runner or a framework finds what is annotated, and constructs an annotated class.
    pub(super) fn by_annotation(&self, inert: &str) -> Option<String> {
        let of_class = self.owner_decorators.iter().filter(|_| self.def.kind == SymbolKind::Constructor);
        let annotation = self.decorators.iter().chain(of_class).find(|name| !is_among(inert, name))?;
        Some(format!("a test runner or a framework may find it by `{annotation}`"))
    }

    /// Says so if it is a method of a type with a base, where imports are not followed.
    pub(super) fn as_heir(&self) -> Option<String> {
        let reason = "a library may call it through a type that its own inherits from";
        (self.def.kind.is_callable() && !self.bases.is_empty()).then(|| reason.to_owned())
    }
}

/// Where functions and variables have separate names, a call passes a variable by.
pub(super) fn passes_by(symbol: &Decl, found: &Decl, role: Role) -> bool {
    role == Role::Call && symbol.kind().is_callable() && !found.kind().is_callable()
}

/// Whether it is a member of a class that inherits nothing.
pub(super) fn stands_alone(member: &Decl) -> bool {
    member.owner().is_some_and(|owner| owner.kind() == SymbolKind::Class && owner.def().bases.is_empty())
}
