//! Decides each candidate from what the server and the scope rules say about it.
//!
//! Ruling out a true use is the worst fault there is, so every doubt ends in `possible`.

use super::candidates::{Candidate, CandidateKind};
use super::flow::Flow;
use super::hierarchy::{Hierarchy, MemberRelation, is_literal, is_literal_field, is_shape};
use super::{AuditSubject, Verdict};
use crate::base::model::{Role, SymbolKind, Witness};
use crate::lang::{Language, Traits};
use crate::lsp::Hit;
use crate::query::Query;
use crate::resolve::{Decl, Doubt, Resolution};
use crate::syntax::{Expr, Flags, Form, Token, TokenMarks};

/// The ranks of possible sites, before their names are weighed.
pub const RANK_IMPORT: i32 = 40;
pub(super) const RANK_UNTYPED: i32 = 20;
pub const RANK_UNLIKELY: i32 = 0;

pub(super) struct Judge<'a> {
    pub query: &'a Query<'a>,
    pub subject: &'a AuditSubject,
    pub hierarchy: &'a Hierarchy<'a>,
    pub flow: Flow<'a>,
    /// The symbol's own server answered.
    pub served: bool,
    /// It did, but does not know the symbol, which is then outside the build that it sees.
    pub unseen: bool,
}

/// What a server or an index said about one candidate.
#[derive(Default)]
pub(super) struct Evidence {
    /// Absent if none had the file before it.
    pub witness: Option<Witness>,
    /// It was among the symbol's references.
    pub listed: bool,
    /// What each place stands for that asking for its definition led to.
    pub landings: Vec<Vec<Resolution>>,
    /// Some place is in no file.
    pub is_partial: bool,
}

impl Judge<'_> {
    /// The verdict on a candidate that a probe could tell nothing new about.
    pub fn without_probe(&self, candidate: &Candidate, listed: bool) -> Option<Verdict> {
        let (id, resolutions) = match &candidate.kind {
            CandidateKind::Token(id, resolutions) => (*id, resolutions),
            _ if listed => return Some(Verdict::Confirmed(Witness::Lsp)),
            CandidateKind::OwnClass(_) => return Some(Verdict::likely("a method constructs its own class")),
            CandidateKind::Loaded => return Some(Verdict::likely("loads the module whose default export it is")),
            CandidateKind::Word if candidate.source.text.is_uncertain() => {
                return Some(possible("the file's encoding is not known, so this may be code", RANK_UNTYPED));
            }
            CandidateKind::Word if candidate.source.facts.comment_or_string_at(candidate.span.start).is_some() => {
                return Some(possible("a string that may be its key", RANK_UNTYPED));
            }
            CandidateKind::Word if candidate.source.language.is_some() => {
                return Some(possible("the parser could not follow this code", RANK_UNTYPED));
            }
            CandidateKind::Word => return Some(possible("no grammar for this file", RANK_UNLIKELY)),
        };
        if candidate.source.is_grammarless() {
            return listed.then_some(Verdict::Confirmed(Witness::Lsp));
        }
        let facts = &candidate.source.facts;
        let token = &facts[id];
        let declared = token.def.filter(|&def| !facts[def].flags.intersects(Flags::ALIAS | Flags::ASSIGNED));
        if token.is_shorthand
            && !matches!(token.form, Form::Member(_))
            && self.subject.symbol.kind() == SymbolKind::Field
        {
            return listed.then_some(Verdict::Confirmed(Witness::Lsp));
        }
        if let Some(declared) = declared.map(|def| candidate.source.symbol(def)) {
            return self.on_declaration(&declared, listed);
        }
        // Servers overlook a parameter in code that they do not compile, and one whose default is the symbol.
        let is_shadowed = self.is_shadowed(token, resolutions);
        let is_macro = token.marks.contains(TokenMarks::IS_MACRO);
        let is_parameter = is_shadowed
            && !is_macro
            && resolutions.iter().filter_map(Resolution::symbol).all(|it| it.kind() == SymbolKind::Parameter);
        // Some list a whole override family as one member's references, so only a probe can tell.
        if listed && !is_parameter {
            return (!self.is_member() && !is_shadowed).then_some(Verdict::Confirmed(Witness::Lsp));
        }
        if facts.is_in_error(token.span.start) {
            return None;
        }
        let by_keyword = matches!(self.subject.symbol.kind(), SymbolKind::Parameter | SymbolKind::Field)
            || (self.subject.symbol.language().is_component() && self.subject.symbol.kind() == SymbolKind::Variable);
        match token.form {
            Form::Inert => Some(ruled_out("a module path, a label or a built-in tag")),
            Form::Keyword(_) if !by_keyword && !token.is_shorthand => Some(ruled_out("the name of an argument")),
            _ if is_shadowed => Some(self.by_syntax(candidate, token, resolutions)),
            _ => None,
        }
    }

    pub fn evidence(&self, candidate: &Candidate, listed: bool, hits: &[Hit]) -> Evidence {
        let is_served = !hits.is_empty() || (self.served && self.query.scope.may_be_served(&candidate.source));
        Evidence {
            witness: is_served.then_some(Witness::Lsp),
            listed,
            landings: hits.iter().map(|hit| self.query.servers.landing(hit)).collect(),
            is_partial: hits.iter().any(|hit| hit.path.is_none()),
        }
    }

    pub fn with_probe(&self, candidate: &Candidate, evidence: &Evidence) -> Verdict {
        let CandidateKind::Token(id, resolutions) = &candidate.kind else { unreachable!("only tokens are probed") };
        let token = &candidate.source.facts[*id];
        let witness = evidence.witness.unwrap_or(Witness::Lsp);
        let landings: Vec<_> =
            evidence.landings.iter().map(|it| self.landing(candidate, resolutions, it.clone())).collect();
        let symbols: Vec<_> = landings.iter().flatten().filter_map(Resolution::symbol).collect();
        let relation = self.closest(symbols.iter().copied());
        let is_decided =
            |resolution: &Resolution| !matches!(resolution, Resolution::Unknown { .. } | Resolution::Module(_));
        let all_decided = landings.iter().any(|it| !it.is_empty())
            && landings.iter().flatten().all(is_decided)
            && !evidence.is_partial;
        let by_rules = self.closest(resolutions.iter().filter_map(Resolution::symbol));
        let in_literal = token.def.is_some_and(|def| is_literal_field(&candidate.source.symbol(def)));

        match relation {
            MemberRelation::Same => return Verdict::Confirmed(witness),
            _ if evidence.listed && (symbols.is_empty() || in_literal) => return Verdict::Confirmed(witness),
            MemberRelation::Forward(to) => return Verdict::likely(&to),
            MemberRelation::Dispatch(to) | MemberRelation::Distant(to) => return dispatch(&to, witness),
            _ if evidence.listed && !self.is_shadowed(token, resolutions) => {
                return dispatch(
                    &format!("{}, which the server relates to this", symbols[0].path().join(".")),
                    witness,
                );
            }
            _ => {}
        }
        // Where the server gets as far as a module, a binding or an import's own line, the export tables go on.
        let is_example = candidate.source.facts.comment_or_string_at(token.span.start).is_some();
        let is_table_entry = token.role == Role::Export || (token.role == Role::Import && !is_example);
        let is_served = evidence.witness.is_some() && !candidate.source.language.is_some_and(Language::is_embedded);
        let got_partway = (!landings.is_empty() && !all_decided) || (is_served && is_table_entry);
        // A compiler is overruled only where the rules agree with it and see a twin that another build picks.
        let may_differ = !candidate.source.has(Traits::COMPILED)
            || (resolutions.len() > 1
                && resolutions.iter().any(|it| landings.iter().flatten().any(|at| at == it))
                && (self.unseen || !self.is_member()));
        let only_its_variable = token.is_shorthand
            && !matches!(token.form, Form::Member(_))
            && !(all_decided && candidate.source.has(Traits::COMPILED))
            && self.subject.symbol.kind() == SymbolKind::Field
            && !symbols.iter().any(|it| it.owner().is_some());
        match (relation, by_rules) {
            (_, MemberRelation::Same) if got_partway && symbols.is_empty() => Verdict::Confirmed(witness),
            (_, MemberRelation::Same) if all_decided && may_differ => {
                Verdict::likely("scope rules lead here, though the server points elsewhere")
            }
            (
                _,
                MemberRelation::Same
                | MemberRelation::Forward(_)
                | MemberRelation::Dispatch(_)
                | MemberRelation::Distant(_),
            ) if !all_decided || may_differ => self.by_syntax(candidate, token, resolutions),
            (MemberRelation::Other, MemberRelation::Other) if only_its_variable => {
                possible("what this shorthand sets is unknown", RANK_UNLIKELY)
            }
            (MemberRelation::Possible(to), _) => possible(&format!("names {to}"), RANK_UNLIKELY),
            _ if !landings.is_empty() && landings.iter().all(|it| matches!(it[..], [Resolution::Module(_)])) => {
                ruled_out("names a module")
            }
            _ if !all_decided => self.by_syntax(candidate, token, resolutions),
            _ if self.unseen
                && candidate.source.has(Traits::COMPILED)
                && symbols.iter().any(|it| it.path() == self.subject.symbol.path()) =>
            {
                possible("names its counterpart in the build that the server sees", RANK_IMPORT)
            }
            _ if is_generic(candidate, token) && symbols.iter().all(|it| !it.source.facts.is_local(it.id)) => {
                possible("each use of this macro or template can mean something else by it", RANK_UNTYPED)
            }
            _ if self.may_flow_to(candidate, token, &symbols) => {
                possible("the receiver is also given values of other types", RANK_UNLIKELY)
            }
            _ => Verdict::RuledOut(
                symbols
                    .first()
                    .map_or("resolves into a dependency".to_owned(), |it| format!("resolves to {}", self.name(it))),
            ),
        }
    }

    fn on_declaration(&self, declared: &Decl, listed: bool) -> Option<Verdict> {
        let in_literal = self.is_member() && declared.owner().is_some_and(|owner| is_literal(&owner));
        Some(match self.relation(declared) {
            MemberRelation::Same if listed => Verdict::Confirmed(Witness::Lsp),
            MemberRelation::Same if self.served || self.query.indexes.occurrences(&declared.source).is_some() => {
                Verdict::Confirmed(Witness::Syntax)
            }
            MemberRelation::Same => Verdict::likely("another declaration of it"),
            // The type that an object literal is expected to have is known only to the server.
            _ if in_literal && is_literal_field(declared) => return None,
            MemberRelation::Dispatch(to) | MemberRelation::Distant(to) => dispatch(&to, Witness::Syntax),
            _ if in_literal => return None,
            _ if listed && self.is_member() => {
                dispatch(&format!("{}, which the server relates to this", declared.path().join(".")), Witness::Lsp)
            }
            _ if listed => Verdict::Confirmed(Witness::Lsp),
            _ if self.subject.symbol.may_be_set_by(declared) => possible("may assign to it", RANK_UNTYPED),
            MemberRelation::Forward(_) | MemberRelation::Possible(_) | MemberRelation::Other => {
                Verdict::RuledOut(format!("declares {}", self.name(declared)))
            }
        })
    }

    /// What scope and import rules alone allow us to say.
    fn by_syntax(&self, candidate: &Candidate, token: &Token, resolutions: &[Resolution]) -> Verdict {
        let symbol = &self.subject.symbol;
        match self.closest(resolutions.iter().filter_map(Resolution::symbol)) {
            MemberRelation::Same
                if self.is_member()
                    && candidate.source.has(Traits::COMPILED)
                    && resolutions
                        .iter()
                        .filter_map(Resolution::symbol)
                        .any(|it| self.relation(it) != MemberRelation::Same) =>
            {
                return possible("its type has several members of this name", RANK_IMPORT);
            }
            MemberRelation::Same
                if self.is_member()
                    && resolutions
                        .iter()
                        .any(|it| matches!(it, Resolution::Unknown { doubt: Doubt::Receiver, .. })) =>
            {
                return possible("the receiver is also given values of unknown type", RANK_IMPORT);
            }
            MemberRelation::Same if matches!(token.form, Form::Member(_)) && self.is_member() => {
                return Verdict::likely("the receiver's type is written nearby");
            }
            MemberRelation::Same => return Verdict::likely("scope and import rules lead here"),
            MemberRelation::Forward(to) => return Verdict::likely(&to),
            MemberRelation::Dispatch(to) => return dispatch(&to, Witness::Syntax),
            // A guess at the receiver and a loose tie are together too little to call it likely.
            MemberRelation::Distant(to) => return possible(&format!("seems to name {to}"), RANK_UNTYPED),
            MemberRelation::Possible(to) => return possible(&format!("names {to}"), RANK_UNLIKELY),
            MemberRelation::Other => {}
        }
        // An object literal's members can be a module's exports. Any other member needs a receiver.
        let needs_receiver = !symbol.source.has(Traits::IMPLICIT_RECEIVER)
            && symbol.owner().is_some_and(|owner| !is_literal(&owner) && owner.kind() != SymbolKind::Enum)
            && symbol.name() == candidate.source.text.slice(candidate.span);
        let has_receiver = (token.is_shorthand && candidate.source.has(Traits::COMPILED))
            || matches!(token.form, Form::Member(_) | Form::Keyword(_));
        let weigh = |resolution: &Resolution| match resolution {
            Resolution::Unknown { doubt: Doubt::Unbound | Doubt::Import(_), .. } if needs_receiver && !has_receiver => {
                ruled_out("a bare name cannot be a member")
            }
            Resolution::Unknown { doubt: Doubt::Unbound, .. } => {
                possible("no scope or import binds the name", RANK_UNTYPED)
            }
            Resolution::Unknown { doubt: Doubt::Import(module), .. } => possible(
                &format!("the import of `{module}` does not resolve"),
                if needs_receiver { RANK_UNLIKELY } else { RANK_IMPORT },
            ),
            Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } | Resolution::Foreign
                if symbol.source.is_foreign() =>
            {
                possible("comes from a dependency", RANK_IMPORT)
            }
            Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } if self.is_member() => {
                possible("the receiver comes from a dependency", RANK_UNLIKELY)
            }
            Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } | Resolution::Foreign => {
                ruled_out("comes from a dependency")
            }
            Resolution::Unknown { .. } if matches!(token.form, Form::Keyword(_)) => {
                possible("what the call takes is unknown", RANK_UNTYPED)
            }
            Resolution::Unknown { .. } => possible("the receiver's type is unknown", RANK_UNTYPED),
            Resolution::Module(_) => ruled_out("names a module"),
            Resolution::Symbol(other)
                if self.is_member() && other.owner().is_some() && is_inferred(candidate, token) =>
            {
                possible(&format!("seems to name {}", other.path().join(".")), RANK_UNLIKELY)
            }
            Resolution::Symbol(other) if symbol.may_hide_behind(other, token.role) => {
                possible(&format!("seems to name {}", self.name(other)), RANK_UNLIKELY)
            }
            Resolution::Symbol(other) => Verdict::RuledOut(format!("resolves to {}", self.name(other))),
        };
        match resolutions.iter().map(weigh).min_by_key(|verdict| matches!(verdict, Verdict::RuledOut(_))) {
            Some(verdict @ Verdict::Possible { .. }) => verdict,
            Some(verdict) if !candidate.source.facts.is_in_error(token.span.start) => verdict,
            _ => possible("the parser could not follow this code", RANK_UNTYPED),
        }
    }

    /// What a probe's hit stands for. The constructor that a class's name runs is a step towards the class.
    ///
    /// A symbol of another name counts only if the rules lead there too. Otherwise it is a catch-all such as
    /// an index signature, or just what a server finds nearest in code that it cannot compile.
    fn landing(
        &self,
        candidate: &Candidate,
        by_rules: &[Resolution],
        mut resolutions: Vec<Resolution>,
    ) -> Vec<Resolution> {
        let word = candidate.source.text.slice(candidate.span);
        for resolution in &mut resolutions {
            if let Resolution::Symbol(decl) = resolution
                && decl.kind() == SymbolKind::Constructor
                && (decl.name() != word || decl.owner().as_ref() == Some(&self.subject.symbol))
                && self.relation(decl) != MemberRelation::Same
                && let Some(class) = decl.owner().filter(|class| class.name() == word)
            {
                *decl = class;
            }
        }
        let is_stray = |it: &Decl| {
            let is_same = |other: &Resolution| {
                other
                    .symbol()
                    .is_some_and(|other| self.query.resolver.canonical(other) == self.query.resolver.canonical(it))
            };
            it.name() != word && self.relation(it) == MemberRelation::Other && !by_rules.iter().any(is_same)
        };
        resolutions.retain(|resolution| !resolution.symbol().is_some_and(is_stray));
        resolutions
    }

    fn may_flow_to(&self, candidate: &Candidate, token: &Token, landed: &[&Decl]) -> bool {
        let Form::Member(receiver) = token.form else { return false };
        let is_loosened = self.is_member() && landed.iter().any(|it| Flow::is_loosened(&candidate.source, it));
        // Where a function is looked up on a module, only another module could take its place.
        let could_be_ours = self.is_member() || landed.iter().all(|it| it.owner().is_none());
        is_loosened || (could_be_ours && self.flow.is_unsettled(&candidate.source, receiver))
    }

    fn is_shadowed(&self, token: &Token, resolutions: &[Resolution]) -> bool {
        let is_nearer =
            |other: &Decl| other.source.facts.is_local(other.id) && self.relation(other) == MemberRelation::Other;
        token.form == Form::Name
            && !(token.is_shorthand && self.subject.symbol.kind() == SymbolKind::Field)
            && resolutions.iter().all(|resolution| resolution.symbol().is_some_and(is_nearer))
    }

    pub fn is_member(&self) -> bool {
        self.subject.symbol.def().is(Flags::MEMBER)
    }

    pub fn relation(&self, other: &Decl) -> MemberRelation {
        let other = self.query.resolver.canonical(other);
        if self.subject.is(&other) {
            return MemberRelation::Same;
        }
        let is_lost_copy = || {
            other.name() == self.subject.symbol.name()
                && self.query.resolver.is_copy(&other.source.file)
                && !other.source.facts.is_local(other.id)
        };
        let is_namesake = self.subject.escapes && other.name() == self.subject.symbol.name();
        let holds_it = || {
            self.query
                .resolver
                .resolve_expr(&other.source, other.def().value)
                .iter()
                .any(|it| it.symbol() == Some(&self.subject.symbol))
        };
        match self.hierarchy.relation(&other) {
            MemberRelation::Other if is_namesake && holds_it() => {
                MemberRelation::Forward(format!("names {}, which is set to it", other.path().join(".")))
            }
            MemberRelation::Other
                if is_namesake && other.owner().is_some_and(|owner| is_shape(&owner)) && !other.source.is_foreign() =>
            {
                MemberRelation::Possible(format!(
                    "{}, which the object that it is put on may satisfy",
                    other.path().join(".")
                ))
            }
            MemberRelation::Other if is_lost_copy() => MemberRelation::Possible(format!(
                "{} in a built or installed copy that matches no source",
                other.path().join(".")
            )),
            relation => relation,
        }
    }

    fn closest<'d>(&self, symbols: impl Iterator<Item = &'d Decl>) -> MemberRelation {
        symbols.map(|symbol| self.relation(symbol)).min().unwrap_or(MemberRelation::Other)
    }

    /// An id, but for a dependency's symbol, whose long path says little.
    fn name(&self, symbol: &Decl) -> String {
        if symbol.source.is_foreign() {
            format!("{} in {}", symbol.path().join("."), symbol.source.file.name())
        } else {
            self.query.show.id(symbol)
        }
    }
}

/// Whether a token gets its meaning anew wherever its definition is used: a member in a macro's body, or a
/// call in a template, which its arguments' namespaces can answer.
fn is_generic(candidate: &Candidate, token: &Token) -> bool {
    let source = &candidate.source;
    source.facts.enclosing(token.span.start).map(|def| &source.facts[def]).is_some_and(|around| match token.form {
        Form::Member(_) => around.kind == SymbolKind::Macro,
        Form::Name if token.role == Role::Call => around.is(Flags::TEMPLATE),
        _ => false,
    })
}

/// Whether a member was found by guessing its receiver's type, and not on `this`, `super` or `self`.
fn is_inferred(candidate: &Candidate, token: &Token) -> bool {
    let facts = &candidate.source.facts;

    match token.form {
        _ if candidate.source.language.is_some_and(|language| language.uses.is_on_path(token)) => false,
        Form::Member(Expr::Token(id)) => {
            let is_self = || {
                facts.lookup(&facts[id], candidate.source.word(id)).iter().any(|&def| facts[def].is(Flags::RECEIVER))
            };
            !(matches!(facts[id].form, Form::This | Form::Super) || facts[id].form == Form::Name && is_self())
        }
        Form::Member(_) => true,
        _ => false,
    }
}

pub(super) fn dispatch(to: &str, witness: Witness) -> Verdict {
    Verdict::Likely { reason: format!("names {to}"), witness, dispatch: true }
}

pub(super) fn possible(reason: &str, rank: i32) -> Verdict {
    Verdict::Possible { reason: reason.to_owned(), rank }
}

fn ruled_out(reason: &str) -> Verdict {
    Verdict::RuledOut(reason.to_owned())
}
