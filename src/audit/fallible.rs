//! Takes a server's word for no more than it is worth.
//!
//! [`Judge::with_probe`] believes a server as it would a compiler. Some only match names, some are untested, and in
//! some languages the place that a name leads to is not the only one that it can run.

use super::Verdict;
use super::candidates::{Candidate, CandidateKind};
use super::hierarchy::MemberRelation;
use super::judge::{Evidence, Judge, RANK_UNLIKELY, RANK_UNTYPED, dispatch, possible};
use crate::base::model::{Role, Witness};
use crate::lang::Traits;
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Flags, Form};

impl Judge<'_> {
    pub fn with_server(&self, candidate: &Candidate, evidence: &Evidence) -> Verdict {
        let (source, verdict) = (&candidate.source, self.with_probe(candidate, evidence));
        if source.is_grammarless() {
            return on_a_word(verdict);
        }
        if evidence.landings.is_empty() {
            return verdict;
        }
        let landed: Vec<_> = evidence.landings.iter().flatten().filter_map(Resolution::symbol).collect();
        let by_rules = || self.with_probe(candidate, &Evidence::default());
        let may_stand_in = |it: &&Decl| self.subject.symbol.may_hide_behind(it, Role::Read);
        let is_rival =
            |it: &&Decl| it.def().is(Flags::MEMBER) && may_stand_in(it) && self.relation(it) == MemberRelation::Other;
        match verdict {
            Verdict::RuledOut(_) if self.query.servers.is_served_by(source, |it| it.untested || it.matches_by_name) => {
                by_rules()
            }
            Verdict::RuledOut(_) if source.has(Traits::DYNAMIC) && landed.iter().any(may_stand_in) => by_rules(),
            Verdict::Confirmed(_)
                if self.query.servers.is_served_by(source, |it| it.matches_by_name)
                    && !self.is_beyond_doubt(candidate, evidence) =>
            {
                by_rules()
            }
            Verdict::Confirmed(_)
                if self.query.servers.is_served_by(source, |it| it.leads_to_overridden)
                    && landed.iter().any(is_rival) =>
            {
                dispatch("a field that the server finds in several tables", Witness::Lsp)
            }
            // It lists the calls of whatever a method overrides, and this one leads into an archive.
            Verdict::Confirmed(_) if self.is_member() && evidence.is_partial && landed.is_empty() => {
                dispatch("a dependency's member, which the server relates to this", Witness::Lsp)
            }
            verdict => verdict,
        }
    }

    /// Whether the token is written as a use of such a symbol, and neither the server nor the rules know of a rival.
    fn is_beyond_doubt(&self, candidate: &Candidate, evidence: &Evidence) -> bool {
        let CandidateKind::Token(id, resolutions) = &candidate.kind else { return false };
        let token = &candidate.source.facts[*id];
        let is_ours = |it: &Decl| self.relation(it) == MemberRelation::Same;
        token.form == Form::Name
            && (token.role == Role::Call) == self.subject.symbol.kind().is_callable()
            && evidence.landings.iter().all(|it| matches!(&it[..], [Resolution::Symbol(only)] if is_ours(only)))
            && resolutions.iter().filter_map(Resolution::symbol).all(is_ours)
    }
}

/// With no grammar, nothing tells a namesake from an import of the symbol or from an interface that it implements.
fn on_a_word(verdict: Verdict) -> Verdict {
    match verdict {
        Verdict::RuledOut(reason) => possible(&format!("the server says that it {reason}"), RANK_UNLIKELY),
        Verdict::Possible { .. } => possible("only the word matches", RANK_UNTYPED),
        verdict => verdict,
    }
}
