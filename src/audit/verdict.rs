//! What is decided about an occurrence.

use crate::base::model::{Certainty, ProofKind, Witness, some_of};
use crate::resolve::Decl;

/// The ranks of possible sites, before their names are weighed.
pub const RANK_IMPORT: i32 = 40;
pub const RANK_UNTYPED: i32 = 20;
pub const RANK_UNLIKELY: i32 = 0;

#[derive(Debug, Clone)]
pub enum Verdict {
    Confirmed(Witness),
    Likely {
        reason: String,
        witness: Witness,
        dispatch: bool,
    },
    /// A higher rank is a better guess.
    Possible {
        reason: String,
        rank: i32,
    },
    RuledOut(Proof),
}

impl Verdict {
    /// Likely by scope and import rules.
    pub fn likely(reason: &str) -> Verdict {
        Verdict::Likely { reason: reason.to_owned(), witness: Witness::Syntax, dispatch: false }
    }

    pub fn dispatch(to: &str, witness: Witness) -> Verdict {
        Verdict::Likely { reason: format!("names {to}"), witness, dispatch: true }
    }

    pub fn possible(reason: &str, rank: i32) -> Verdict {
        Verdict::Possible { reason: reason.to_owned(), rank }
    }

    /// Whether it is known for a use, or for one of a relative.
    pub fn is_witnessed(&self) -> bool {
        matches!(self, Verdict::Confirmed(_) | Verdict::Likely { dispatch: true, .. })
    }

    pub fn certainty(&self) -> Option<Certainty> {
        match self {
            Verdict::Confirmed(_) => Some(Certainty::Confirmed),
            Verdict::Likely { .. } => Some(Certainty::Likely),
            Verdict::Possible { .. } => Some(Certainty::Possible),
            Verdict::RuledOut(_) => None,
        }
    }
}

/// The only grounds on which an occurrence is ruled out. With none of them, it is listed.
#[derive(Debug, Clone)]
pub enum Proof {
    /// The token declares this other symbol.
    Declares(Decl),
    /// It is a part of a module's path, a label or a built-in tag.
    NoSymbol,
    ArgumentName,
    /// It has no receiver, and the symbol needs one.
    BareName,
    /// It has a receiver, and no object has the symbol.
    Member,
    Module,
    /// Scope and import rules lead to this other symbol, and no server disagrees.
    Binding(Decl),
    /// An import leads into a dependency.
    Import,
    /// A server or an index resolves it to a symbol that has no relation to ours, or to one of a dependency.
    Resolved(Option<Decl>),
    /// All that its receiver can be is known, and none of that is ours. These are the members that it has.
    Origins(Vec<Decl>),
    /// Its receiver is declared to have these members' types, and none of ours is seen to get there.
    Declared(Vec<Decl>),
    /// A dependency makes its receiver, and none is ever given one of ours.
    Contained,
    /// An index says that it comes from the package of this other repo.
    Package(String),
    /// Its receiver is in a repo that no chain of dependencies joins to ours.
    Unrelated,
}

impl Proof {
    pub fn kind(&self) -> ProofKind {
        match self {
            Proof::Declares(_) => ProofKind::Declaration,
            Proof::NoSymbol | Proof::ArgumentName | Proof::BareName | Proof::Member | Proof::Module => ProofKind::Form,
            Proof::Binding(_) => ProofKind::Binding,
            Proof::Import | Proof::Package(_) | Proof::Unrelated => ProofKind::Import,
            Proof::Resolved(_) | Proof::Declared(_) => ProofKind::Type,
            Proof::Origins(_) => ProofKind::Origins,
            Proof::Contained => ProofKind::Contained,
        }
    }

    /// `name` says what to call a symbol.
    pub fn describe(&self, name: &dyn Fn(&Decl) -> String) -> String {
        match self {
            Proof::Declares(other) => format!("declares {}", name(other)),
            Proof::NoSymbol => "a module path, a label or a built-in tag".to_owned(),
            Proof::ArgumentName => "the name of an argument".to_owned(),
            Proof::BareName => "a bare name cannot be a member".to_owned(),
            Proof::Member => "a member, and no object has this".to_owned(),
            Proof::Module => "names a module".to_owned(),
            Proof::Binding(other) | Proof::Resolved(Some(other)) => format!("resolves to {}", name(other)),
            Proof::Import => "comes from a dependency".to_owned(),
            Proof::Resolved(None) => "resolves into a dependency".to_owned(),
            Proof::Origins(members) if members.is_empty() => "its receiver is always a built-in value".to_owned(),
            Proof::Origins(members) => format!("its receiver only ever has {}", some_of(members.iter().map(name))),
            Proof::Declared(members) => {
                format!("its receiver is declared to have {}", some_of(members.iter().map(name)))
            }
            Proof::Contained => "a dependency makes its receiver, and is never given one of ours".to_owned(),
            Proof::Unrelated => "no dependency leads from its repo to this one".to_owned(),
            Proof::Package(repo) => format!("the index says that it comes from {repo}"),
        }
    }
}
