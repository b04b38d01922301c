//! All that is known about one candidate. It is plain data, so that to [decide](super::decide) is to ask nothing more.

use std::collections::BTreeSet;

use super::AuditSubject;
use super::candidates::Candidate;
use super::hierarchy::MemberRelation;
use crate::base::model::Witness;
use crate::flow::{Arrival, Opening};
use crate::resolve::{Decl, Resolution};
use crate::scip::Claim;

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(super) struct Evidence<'a> {
    pub subject: &'a AuditSubject,
    pub candidate: &'a Candidate,
    /// The server has it among the symbol's references.
    pub is_listed: bool,
    /// The symbol's server answered, or an index has the candidate's file.
    pub is_witnessed: bool,
    /// The server does not know the symbol, which is then outside the build that it sees.
    pub is_unseen: bool,
    /// The symbol that the token declares.
    pub declares: Option<Meaning>,
    /// What scope and import rules make of the token.
    pub rules: Vec<Meaning>,
    pub testimony: Testimony,
    pub receiver: Option<ReceiverEvidence>,
    /// Where values are not followed: its receiver is given values of several origins.
    pub is_unsettled: bool,
    /// What the manifests and indexes say, where several repos have one module.
    pub claim: Option<Claim>,
    /// Another repo, whose package of the same name the token leads into.
    pub rival: Option<String>,
    /// No chain of dependencies joins its repo to the symbol's.
    pub is_in_unrelated_repo: bool,
}

/// What a name can stand for, and how that is related to the symbol.
pub(super) struct Meaning {
    pub resolution: Resolution,
    pub relation: MemberRelation,
}

/// What a server or an index says that a token stands for.
#[derive(Default)]
pub(super) struct Testimony {
    /// Absent if none had the file before it.
    pub witness: Option<Witness>,
    /// What each place stands for that it led to.
    pub landings: Vec<Vec<Meaning>>,
    /// Some place is in no file.
    pub is_partial: bool,
    pub credit: Credit,
}

/// How far a witness is believed.
#[derive(Default)]
pub(super) enum Credit {
    /// As a compiler is.
    #[default]
    Full,
    Untested,
    MatchesByName,
    /// It leads to a method and to whatever that overrides alike.
    LeadsToOverridden,
    /// An index may be old, and knows nothing of a dependency but a name.
    Index {
        is_inferred: bool,
        may_be_outdated: bool,
        /// The dependency's type that it names a member of, if ours may stand in for that.
        stands_in_for: Option<String>,
    },
}

/// What the flow of values says of a member's receiver.
pub(super) struct ReceiverEvidence {
    /// The members that it is seen to have, sure ones first.
    pub arrivals: Vec<(Arrival, MemberRelation)>,
    /// Absent if only ours were followed to it, because its type is enforced.
    pub openings: Option<BTreeSet<Opening>>,
    pub has_declared: bool,
    /// It can also be a built-in value.
    pub has_builtins: bool,
    /// Ours are made in the workspace, and never get out of what can be followed.
    pub is_ours_contained: bool,
    /// How the closest of the arrivals gets here.
    pub path: String,
}

impl ReceiverEvidence {
    pub fn is_only_ours(&self) -> bool {
        let is_ours = |(arrival, relation): &(Arrival, MemberRelation)| arrival.is_sure && relation.is_family();
        self.openings.as_ref().is_some_and(BTreeSet::is_empty)
            && !self.has_builtins
            && !self.arrivals.is_empty()
            && self.arrivals.iter().all(is_ours)
    }
}

impl Meaning {
    pub fn symbol(&self) -> Option<&Decl> {
        self.resolution.symbol()
    }
}

impl Testimony {
    pub fn meanings(&self) -> impl Iterator<Item = &Meaning> + Clone {
        self.landings.iter().flatten()
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Decl> {
        self.meanings().filter_map(Meaning::symbol)
    }

    /// Whether it led somewhere, and only to symbols.
    pub fn is_decided(&self) -> bool {
        let is_decided = |meaning: &Meaning| matches!(meaning.resolution, Resolution::Symbol(_) | Resolution::Foreign);
        self.meanings().next().is_some() && self.meanings().all(is_decided) && !self.is_partial
    }
}

pub(super) fn closest<'m>(meanings: impl IntoIterator<Item = &'m Meaning>) -> &'m MemberRelation {
    meanings.into_iter().map(|meaning| &meaning.relation).min().unwrap_or(&MemberRelation::Other)
}
