//! The one function from evidence to a verdict.
//!
//! Ruling out a true use is the worst fault there is. So it takes a [`Proof`], and every doubt ends in `possible`.

use super::candidates::{Candidate, CandidateKind};
use super::evidence::{Credit, Evidence, Meaning, Testimony, closest};
use super::hierarchy::{MemberRelation, is_literal, is_literal_field};
use super::receivers;
use super::verdict::{Proof, RANK_IMPORT, RANK_UNLIKELY, RANK_UNTYPED, Verdict};
use crate::base::model::{Role, SymbolKind, Witness};
use crate::lang::{Language, Traits};
use crate::resolve::{Decl, Doubt, Resolution};
use crate::scip::Claim;
use crate::syntax::{DefId, Expr, Flags, Form, Token, TokenMarks};

pub(super) fn decide(evidence: &Evidence) -> Verdict {
    let verdict = at_sight(evidence).unwrap_or_else(|| {
        let verdict = by_witness(evidence);
        evidence.receiver.as_ref().map_or(verdict.clone(), |receiver| receivers::decide(evidence, receiver, verdict))
    });
    among_repos(evidence, verdict)
}

/// The verdict on a candidate that no further question could tell anything new about.
pub(super) fn at_sight(evidence: &Evidence) -> Option<Verdict> {
    let Evidence { candidate, is_listed, subject, .. } = *evidence;
    let (source, symbol) = (&candidate.source, &subject.symbol);
    let confirmed = is_listed.then_some(Verdict::Confirmed(Witness::Lsp));
    let CandidateKind::Token(id, _) = candidate.kind else {
        return Some(confirmed.unwrap_or_else(|| of_no_token(candidate)));
    };
    let token = &source.facts[id];
    if source.is_grammarless() || (is_key_and_value(token) && symbol.kind() == SymbolKind::Field) {
        return confirmed;
    }
    if let Some(declared) = &evidence.declares {
        return of_declaration(evidence, declared.symbol()?, &declared.relation);
    }
    // Servers overlook a parameter in code that they do not compile, and one whose default is the symbol.
    let is_shadowed = is_shadowed(evidence, token);
    let is_parameter = is_shadowed
        && !token.marks.contains(TokenMarks::IS_MACRO)
        && evidence.rules.iter().filter_map(Meaning::symbol).all(|local| local.kind() == SymbolKind::Parameter);
    // Some list a whole override family as one member's references, so only a probe can tell.
    if is_listed && !is_parameter {
        return confirmed.filter(|_| !subject.is_member() && !is_shadowed);
    }
    let by_keyword = matches!(symbol.kind(), SymbolKind::Parameter | SymbolKind::Field)
        || (symbol.language().is_component() && symbol.kind() == SymbolKind::Variable);
    match token.form {
        _ if source.facts.is_in_error(token.span.start) => None,
        Form::Inert => Some(Verdict::RuledOut(Proof::NoSymbol)),
        Form::Member(_) if subject.is_bare && source.word(id) == symbol.name() => {
            Some(Verdict::RuledOut(Proof::Member))
        }
        Form::Keyword(_) if !by_keyword && !token.is_shorthand => Some(Verdict::RuledOut(Proof::ArgumentName)),
        _ => is_shadowed.then(|| by_rules(evidence, token)),
    }
}

fn of_no_token(Candidate { source, span, kind }: &Candidate) -> Verdict {
    match kind {
        CandidateKind::OwnClass(_) => Verdict::likely("a method constructs its own class"),
        CandidateKind::Loaded => Verdict::likely("loads the module whose default export it is"),
        _ if source.text.is_uncertain() => {
            Verdict::possible("the file's encoding is not known, so this may be code", RANK_UNTYPED)
        }
        _ if source.facts.comment_or_string_at(span.start).is_some() => {
            Verdict::possible("a string that may be its key", RANK_UNTYPED)
        }
        _ if source.language.is_some() => Verdict::possible("the parser could not follow this code", RANK_UNTYPED),
        _ => Verdict::possible("no grammar for this file", RANK_UNLIKELY),
    }
}

fn of_declaration(evidence: &Evidence, declared: &Decl, relation: &MemberRelation) -> Option<Verdict> {
    let Evidence { subject, is_listed, .. } = *evidence;
    let is_in_literal = subject.is_member() && declared.owner().is_some_and(|owner| is_literal(&owner));
    Some(match relation {
        MemberRelation::Same if is_listed => Verdict::Confirmed(Witness::Lsp),
        MemberRelation::Same if evidence.is_witnessed => Verdict::Confirmed(Witness::Syntax),
        MemberRelation::Same => Verdict::likely("another declaration of it"),
        // The type that an object literal is expected to have is known only to the server.
        _ if is_in_literal && is_literal_field(declared) => return None,
        MemberRelation::Dispatch(to) | MemberRelation::Distant(to) => Verdict::dispatch(to, Witness::Syntax),
        _ if is_in_literal => return None,
        _ if is_listed && subject.is_member() => related_by_server(declared, Witness::Lsp),
        _ if is_listed => Verdict::Confirmed(Witness::Lsp),
        _ if subject.symbol.may_be_set_by(declared) => Verdict::possible("may assign to it", RANK_UNTYPED),
        MemberRelation::Possible(to) => Verdict::possible(&format!("declares {to}"), RANK_UNLIKELY),
        MemberRelation::Forward(_) | MemberRelation::Other => Verdict::RuledOut(Proof::Declares(declared.clone())),
    })
}

/// Takes a witness's word for no more than it is worth.
fn by_witness(evidence: &Evidence) -> Verdict {
    let Evidence { subject, candidate, testimony, .. } = evidence;
    let (source, verdict) = (&candidate.source, believing(evidence, testimony, evidence.is_listed));
    let alone = || believing(evidence, &Testimony::default(), false);
    let may_stand_in = |landed: &Decl| subject.symbol.may_hide_behind(landed, Role::Read);
    let is_rival = |meaning: &Meaning| {
        meaning.relation == MemberRelation::Other
            && meaning.symbol().is_some_and(|landed| landed.def().is(Flags::MEMBER) && may_stand_in(landed))
    };
    match (verdict, &testimony.credit) {
        (verdict, &Credit::Index { is_inferred, may_be_outdated, ref stands_in_for }) => match verdict {
            Verdict::Confirmed(witness) if is_inferred => Verdict::Likely {
                reason: "nothing else in its package has this name".to_owned(),
                witness,
                dispatch: false,
            },
            Verdict::RuledOut(_) if is_inferred || may_be_outdated => alone(),
            Verdict::RuledOut(proof @ Proof::Resolved(None)) => match (alone(), stands_in_for) {
                (verdict @ Verdict::Likely { .. }, _) if !subject.is_member() => verdict,
                (_, Some(owner)) => Verdict::possible(
                    &format!("names a member of {owner} in a dependency, which this may stand in for"),
                    RANK_UNLIKELY,
                ),
                _ => Verdict::RuledOut(proof),
            },
            verdict => verdict,
        },
        // With no grammar, nothing tells a namesake from an import of the symbol or from an interface that it implements.
        (Verdict::RuledOut(proof), _) if source.is_grammarless() => {
            Verdict::possible(&format!("the server says that it {}", proof.describe(&label)), RANK_UNLIKELY)
        }
        (Verdict::Possible { .. }, _) if source.is_grammarless() => {
            Verdict::possible("only the word matches", RANK_UNTYPED)
        }
        (verdict, _) if testimony.landings.is_empty() || source.is_grammarless() => verdict,
        (Verdict::RuledOut(_), Credit::Untested | Credit::MatchesByName) => alone(),
        (Verdict::RuledOut(_), _) if source.has(Traits::DYNAMIC) && testimony.symbols().any(may_stand_in) => alone(),
        (Verdict::Confirmed(_), Credit::MatchesByName) if !is_beyond_doubt(evidence) => alone(),
        (Verdict::Confirmed(_), Credit::LeadsToOverridden) if testimony.meanings().any(is_rival) => {
            Verdict::dispatch("a field that the server finds in several tables", Witness::Lsp)
        }
        // It lists the calls of whatever a method overrides, and this one leads into an archive.
        (Verdict::Confirmed(_), _)
            if subject.is_member() && testimony.is_partial && testimony.symbols().next().is_none() =>
        {
            Verdict::dispatch("a dependency's member, which the server relates to this", Witness::Lsp)
        }
        (verdict, _) => verdict,
    }
}

/// Whether the token is written as a use of such a symbol, and neither the server nor the rules know of a rival.
fn is_beyond_doubt(evidence: &Evidence) -> bool {
    let (token, is_ours) = (token_of(evidence), |meaning: &Meaning| meaning.relation == MemberRelation::Same);
    token.form == Form::Name
        && (token.role == Role::Call) == evidence.subject.symbol.kind().is_callable()
        && evidence.testimony.landings.iter().all(|landing| matches!(&landing[..], [only] if is_ours(only)))
        && evidence.rules.iter().filter(|meaning| meaning.symbol().is_some()).all(is_ours)
}

/// The verdict if `testimony` is believed as a compiler's would be.
fn believing(evidence: &Evidence, testimony: &Testimony, is_listed: bool) -> Verdict {
    let (token, source) = (token_of(evidence), &evidence.candidate.source);
    let (witness, first) = (testimony.witness.unwrap_or(Witness::Lsp), testimony.symbols().next());
    let is_in_literal = token.def.is_some_and(|def| is_literal_field(&source.symbol(def)));
    match (closest(testimony.meanings()), first) {
        (MemberRelation::Same, _) => Verdict::Confirmed(witness),
        _ if is_listed && (first.is_none() || is_in_literal) => Verdict::Confirmed(witness),
        (MemberRelation::Forward(to), _) => Verdict::likely(to),
        (MemberRelation::Dispatch(to) | MemberRelation::Distant(to), _) => Verdict::dispatch(to, witness),
        (_, Some(first)) if is_listed && !is_shadowed(evidence, token) => related_by_server(first, witness),
        (relation, _) => led_elsewhere(evidence, testimony, relation),
    }
}

/// The verdict where the witness does not lead to the symbol or its family.
fn led_elsewhere(evidence: &Evidence, testimony: &Testimony, relation: &MemberRelation) -> Verdict {
    let (token, source, subject) = (token_of(evidence), &evidence.candidate.source, evidence.subject);
    let (is_decided, first) = (testimony.is_decided(), testimony.symbols().next());
    // Where the server gets as far as a module, a binding or an import's own line, the export tables go on.
    let is_example = source.facts.comment_or_string_at(token.span.start).is_some();
    let is_table_entry = token.role == Role::Export || (token.role == Role::Import && !is_example);
    let is_served = testimony.witness.is_some() && !source.language.is_some_and(Language::is_embedded);
    let got_partway = (!testimony.landings.is_empty() && !is_decided) || (is_served && is_table_entry);
    // A compiler is overruled only where the rules agree with it and see a twin that another build picks.
    let is_landed_on = |meaning: &Meaning| testimony.meanings().any(|landed| landed.resolution == meaning.resolution);
    let may_differ = !source.has(Traits::COMPILED)
        || (evidence.rules.len() > 1
            && evidence.rules.iter().any(is_landed_on)
            && (evidence.is_unseen || !subject.is_member()));
    let is_only_its_variable = is_key_and_value(token)
        && !(is_decided && source.has(Traits::COMPILED))
        && subject.symbol.kind() == SymbolKind::Field
        && testimony.symbols().all(|landed| landed.owner().is_none());
    let is_module = |landing: &Vec<Meaning>| matches!(landing[..], [Meaning { resolution: Resolution::Module(_), .. }]);
    // Where a function is looked up on a module, only another module could take its place.
    let could_be_ours = subject.is_member() || testimony.symbols().all(|landed| landed.owner().is_none());
    match (relation, closest(&evidence.rules)) {
        (_, MemberRelation::Same) if got_partway && first.is_none() => {
            Verdict::Confirmed(testimony.witness.unwrap_or(Witness::Lsp))
        }
        (_, MemberRelation::Same) if is_decided && may_differ => {
            Verdict::likely("scope rules lead here, though the server points elsewhere")
        }
        (_, by_rule) if by_rule.is_family() && (!is_decided || may_differ) => by_rules(evidence, token),
        (MemberRelation::Other, MemberRelation::Other) if is_only_its_variable => {
            Verdict::possible("what this shorthand sets is unknown", RANK_UNLIKELY)
        }
        (MemberRelation::Possible(to), _) => Verdict::possible(&format!("names {to}"), RANK_UNLIKELY),
        _ if !testimony.landings.is_empty() && testimony.landings.iter().all(is_module) => {
            Verdict::RuledOut(Proof::Module)
        }
        _ if !is_decided => by_rules(evidence, token),
        _ if evidence.is_unseen
            && source.has(Traits::COMPILED)
            && testimony.symbols().any(|landed| landed.path() == subject.symbol.path()) =>
        {
            Verdict::possible("names its counterpart in the build that the server sees", RANK_IMPORT)
        }
        _ if is_generic(evidence.candidate, token) && !testimony.symbols().any(Decl::is_local) => {
            Verdict::possible("each use of this macro or template can mean something else by it", RANK_UNTYPED)
        }
        _ if evidence.is_unsettled && could_be_ours => {
            Verdict::possible("the receiver is also given values of other types", RANK_UNLIKELY)
        }
        _ => Verdict::RuledOut(Proof::Resolved(first.cloned())),
    }
}

/// What scope and import rules alone allow us to say.
fn by_rules(evidence: &Evidence, token: &Token) -> Verdict {
    let Evidence { subject, candidate, rules, .. } = evidence;
    let is_other = |meaning: &Meaning| meaning.symbol().is_some() && meaning.relation != MemberRelation::Same;
    let is_untyped =
        |meaning: &Meaning| matches!(meaning.resolution, Resolution::Unknown { doubt: Doubt::Receiver, .. });
    match closest(rules) {
        MemberRelation::Same if !subject.is_member() => Verdict::likely("scope and import rules lead here"),
        MemberRelation::Same if candidate.source.has(Traits::COMPILED) && rules.iter().any(is_other) => {
            Verdict::possible("its type has several members of this name", RANK_IMPORT)
        }
        MemberRelation::Same if rules.iter().any(is_untyped) => {
            Verdict::possible("the receiver is also given values of unknown type", RANK_IMPORT)
        }
        MemberRelation::Same if matches!(token.form, Form::Member(_)) => {
            Verdict::likely("the receiver's type is written nearby")
        }
        MemberRelation::Same => Verdict::likely("scope and import rules lead here"),
        MemberRelation::Forward(to) => Verdict::likely(to),
        MemberRelation::Dispatch(to) => Verdict::dispatch(to, Witness::Syntax),
        MemberRelation::Distant(to)
            if candidate.source.language.is_some_and(|language| language.uses.is_on_path(token)) =>
        {
            Verdict::dispatch(to, Witness::Syntax)
        }
        // A guess at the receiver and a loose tie are together too little to call it likely.
        MemberRelation::Distant(to) => Verdict::possible(&format!("seems to name {to}"), RANK_UNTYPED),
        MemberRelation::Possible(to) => Verdict::possible(&format!("names {to}"), RANK_UNLIKELY),
        MemberRelation::Other => {
            let verdicts = rules.iter().map(|meaning| of_other_meaning(evidence, token, &meaning.resolution));
            match verdicts.min_by_key(|verdict| matches!(verdict, Verdict::RuledOut(_))) {
                Some(verdict @ Verdict::Possible { .. }) => verdict,
                Some(verdict) if !candidate.source.facts.is_in_error(token.span.start) => verdict,
                _ => Verdict::possible("the parser could not follow this code", RANK_UNTYPED),
            }
        }
    }
}

/// What one meaning that is not the symbol proves, if anything.
fn of_other_meaning(evidence: &Evidence, token: &Token, resolution: &Resolution) -> Verdict {
    let Evidence { subject, candidate, .. } = *evidence;
    let symbol = &subject.symbol;
    // An object literal's members can be a module's exports. Any other member needs a receiver.
    let needs_receiver = !symbol.source.has(Traits::IMPLICIT_RECEIVER)
        && symbol.owner().is_some_and(|owner| !is_literal(&owner) && owner.kind() != SymbolKind::Enum)
        && symbol.name() == candidate.source.text.slice(candidate.span);
    let has_receiver = (token.is_shorthand && candidate.source.has(Traits::COMPILED))
        || matches!(token.form, Form::Member(_) | Form::Keyword(_));
    match resolution {
        Resolution::Unknown { doubt: Doubt::Unbound | Doubt::Import(_), .. } if needs_receiver && !has_receiver => {
            Verdict::RuledOut(Proof::BareName)
        }
        Resolution::Unknown { doubt: Doubt::Unbound, .. } => {
            Verdict::possible("no scope or import binds the name", RANK_UNTYPED)
        }
        Resolution::Unknown { doubt: Doubt::Import(module), .. } => Verdict::possible(
            &format!("the import of `{module}` does not resolve"),
            if needs_receiver { RANK_UNLIKELY } else { RANK_IMPORT },
        ),
        Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } | Resolution::Foreign
            if symbol.source.is_foreign() =>
        {
            Verdict::possible("comes from a dependency", RANK_IMPORT)
        }
        // A path through a dependency's type can get to one of ours only by way of a trait.
        Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. }
            if symbol.source.has(Traits::TRAIT_BLOCKS)
                && token.marks.contains(TokenMarks::IS_IN_PATH)
                && symbol
                    .owner()
                    .is_some_and(|owner| owner.kind() != SymbolKind::Interface && owner.def().bases.is_empty()) =>
        {
            Verdict::RuledOut(Proof::Import)
        }
        Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } if subject.is_member() => {
            Verdict::possible("the receiver comes from a dependency", RANK_UNLIKELY)
        }
        Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } | Resolution::Foreign
            if may_be_computed(evidence, token) =>
        {
            Verdict::possible("a dependency's object may compute this attribute from ours", RANK_UNLIKELY)
        }
        Resolution::Unknown { doubt: Doubt::ForeignReceiver, .. } | Resolution::Foreign => {
            Verdict::RuledOut(Proof::Import)
        }
        Resolution::Unknown { .. } if matches!(token.form, Form::Keyword(_)) => {
            Verdict::possible("what the call takes is unknown", RANK_UNTYPED)
        }
        Resolution::Unknown { .. } => Verdict::possible("the receiver's type is unknown", RANK_UNTYPED),
        Resolution::Module(_) => Verdict::RuledOut(Proof::Module),
        Resolution::Symbol(other)
            if subject.is_member() && other.owner().is_some() && is_inferred(candidate, token) =>
        {
            Verdict::possible(&format!("seems to name {}", other.path().join(".")), RANK_UNLIKELY)
        }
        Resolution::Symbol(other) if symbol.may_hide_behind(other, token.role) => {
            Verdict::possible(&format!("seems to name {}", label(other)), RANK_UNLIKELY)
        }
        Resolution::Symbol(other) => Verdict::RuledOut(Proof::Binding(other.clone())),
    }
}

/// Whether a module's variable is read from an object that a third party exports, and no witness finds it there.
fn may_be_computed(Evidence { subject, candidate, .. }: &Evidence, token: &Token) -> bool {
    let (source, facts) = (&candidate.source, &candidate.source.facts);
    let Form::Member(Expr::Token(object)) = token.form else { return false };
    let is_of_third_party = |def: &DefId| {
        let Some(Form::Import { module, default: false }) = facts[*def].value.token().map(|name| facts[name].form)
        else {
            return false;
        };
        subject
            .symbol
            .language()
            .uses
            .value_rules()
            .is_some_and(|rules| !(rules.is_standard)(source.text.slice(module)))
    };
    subject.symbol.kind() == SymbolKind::Variable
        && source.has(Traits::DYNAMIC | Traits::EXPORTS_EVERYTHING)
        && token.role != Role::Call
        && facts.lookup(&facts[object], source.word(object)).iter().any(is_of_third_party)
}

/// Where two repos have one package or module, such as a fork and its origin, a third may be using either.
fn among_repos(evidence: &Evidence, verdict: Verdict) -> Verdict {
    let is_indexed = matches!(evidence.testimony.credit, Credit::Index { .. });
    let mut named =
        evidence.rules.iter().chain(evidence.testimony.meanings().filter(|_| is_indexed)).filter_map(Meaning::symbol);
    let either = |repo: &str, what: &str| {
        Verdict::possible(&format!("{repo} has a {what} of the same name, and either may be meant"), RANK_IMPORT)
    };
    match (&evidence.claim, &evidence.rival, verdict) {
        (_, _, verdict @ Verdict::Confirmed(Witness::Lsp)) => verdict,
        (Some(Claim::Theirs(repo)), ..) => Verdict::RuledOut(Proof::Package(repo.clone())),
        (Some(Claim::Either(repo)), ..) => either(repo, "module"),
        (Some(Claim::Ours), ..) if !named.any(|named| *named == evidence.subject.symbol) => {
            if is_indexed {
                Verdict::Confirmed(Witness::Scip)
            } else {
                Verdict::likely("its manifest asks for this package")
            }
        }
        (_, Some(repo), Verdict::RuledOut(_)) => either(repo, "package"),
        (_, _, Verdict::Possible { .. }) if evidence.is_in_unrelated_repo => Verdict::RuledOut(Proof::Unrelated),
        (_, _, verdict) => verdict,
    }
}

fn token_of<'a>(evidence: &Evidence<'a>) -> &'a Token {
    &evidence.candidate.source.facts[evidence.candidate.token().expect("any other candidate is decided at sight")]
}

fn related_by_server(other: &Decl, witness: Witness) -> Verdict {
    Verdict::dispatch(&format!("{}, which the server relates to this", other.path().join(".")), witness)
}

fn label(symbol: &Decl) -> String {
    format!("{} in {}", symbol.path().join("."), symbol.source.file.name())
}

/// As `size` is in `{ size }`.
fn is_key_and_value(token: &Token) -> bool {
    token.is_shorthand && !matches!(token.form, Form::Member(_))
}

fn is_shadowed(evidence: &Evidence, token: &Token) -> bool {
    let is_nearer =
        |meaning: &Meaning| meaning.relation == MemberRelation::Other && meaning.symbol().is_some_and(Decl::is_local);
    token.form == Form::Name
        && !(token.is_shorthand && evidence.subject.symbol.kind() == SymbolKind::Field)
        && evidence.rules.iter().all(is_nearer)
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
pub(super) fn is_inferred(candidate: &Candidate, token: &Token) -> bool {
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
