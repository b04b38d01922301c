//! Finds the uses that an amendment bears on, reads each, and has it ruled on.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::amendments::Amendment;
use super::carriers;
use super::exports::{self, identity};
use super::ruling::{self, AmendmentKind, Heir, Lean, Overriding, Ruling, UseSite};
use crate::audit::{self, Finding, Hierarchy, Verdict};
use crate::base::model::{Certainty, Role, Span, SymbolKind};
use crate::frameworks::NameSpelling;
use crate::impact::worlds::BothSides;
use crate::lang::{Duty, Given, MatchArm, Traits, UsageForm};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Def, DefId, Expr, Flags, Form, TokenMarks, Visibility};

/// How many subtypes and aliases of one type are followed as if they were that type.
const MAX_STAND_INS: usize = 64;

pub(super) struct RuledUse {
    /// As it is after the change.
    pub source: Arc<Source>,
    pub name: Span,
    /// Where it is shown.
    pub offset: u32,
    pub ruling: Ruling,
    pub export: String,
    /// The file that changed.
    pub origin: PathBuf,
    /// What it names, if it is not sure to.
    pub may_name: Option<Decl>,
    /// What it names is gone, so only the old world knows it.
    pub is_dangling: bool,
}

impl RuledUse {
    pub fn of(amendment: &Amendment, source: &Arc<Source>, name: Span, ruling: Ruling) -> RuledUse {
        RuledUse {
            source: Arc::clone(source),
            name,
            offset: name.start,
            ruling,
            export: amendment.export.clone(),
            origin: amendment.subject.source.path().to_owned(),
            may_name: None,
            is_dangling: matches!(amendment.kind, AmendmentKind::Removed { .. }),
        }
    }
}

/// Adds the uses that do not plainly fit. Says whether another package could be affected.
pub(super) fn rule_on_all(sides: &BothSides, amendment: &Amendment, found: &mut Vec<RuledUse>) -> bool {
    let mut inferring = Vec::new();
    let is_within_reach = rule_on_direct(sides, amendment, found, &mut inferring);
    let mut next = 0;
    while let Some(subject) = inferring.get(next).cloned() {
        let (kind, export) = (AmendmentKind::Inferred { is_written_out: false }, amendment.export.clone());
        let is_public = exports::is_public(sides.after, &subject);
        rule_on_direct(
            sides,
            &Amendment { subject, kind, export, is_public, was_structural: false },
            found,
            &mut inferring,
        );
        next += 1;
    }
    is_within_reach
}

/// `inferring` gets the declarations of its own repo whose types are inferred from a use.
fn rule_on_direct(
    sides: &BothSides,
    amendment: &Amendment,
    found: &mut Vec<RuledUse>,
    inferring: &mut Vec<Decl>,
) -> bool {
    let Amendment { subject, kind, is_public, .. } = amendment;
    // Only a type checker could act on these, and none is asked about the change's own repo.
    if sides.after.budget.is_spent()
        || (sides.is_alone()
            && matches!(
                kind,
                AmendmentKind::Inferred { .. }
                    | AmendmentKind::Unlisted { .. }
                    | AmendmentKind::Terms(_)
                    | AmendmentKind::Implicit(_)
            ))
    {
        return *is_public;
    }
    let is_structural = amendment.was_structural || sides.shape(subject).is_some_and(|shape| shape.is_structural);
    let mut subjects = vec![subject.clone()];
    for index in 0..MAX_STAND_INS {
        let Some(next) = subjects.get(index).cloned() else { break };
        for other in rule_on_uses(sides, amendment, &next, is_structural, found, inferring) {
            subjects.extend((!subjects.contains(&other)).then_some(other));
        }
    }
    let travels = match kind {
        AmendmentKind::Required(_) | AmendmentKind::Calls { .. } => is_structural,
        AmendmentKind::Removed { .. }
        | AmendmentKind::Hidden
        | AmendmentKind::Confined
        | AmendmentKind::Unlisted { .. }
        | AmendmentKind::Disowned(_)
        | AmendmentKind::Positional(_)
        | AmendmentKind::Matched(_)
        | AmendmentKind::Extensible => false,
        _ => subject.kind().is_type(),
    };
    let is_carried = travels && carriers::rule_on_all(sides, amendment, found);
    *is_public || is_carried || subjects[1..].iter().any(|other| exports::is_public(sides.after, other))
}

/// Returns the subtypes and aliases that the amendment holds for as well.
fn rule_on_uses(
    sides: &BothSides,
    amendment: &Amendment,
    subject: &Decl,
    is_structural: bool,
    found: &mut Vec<RuledUse>,
    inferring: &mut Vec<Decl>,
) -> Vec<Decl> {
    let (kind, mut stand_ins) = (&amendment.kind, Vec::new());
    let is_removal = matches!(kind, AmendmentKind::Removed { .. });
    let world = if is_removal { sides.before } else { sides.after };
    let (findings, tied) = all_uses_of(world, subject);
    if is_removal {
        found.extend(dangling_ties(sides, amendment, subject, &tied));
    } else if matches!(kind, AmendmentKind::Calls { .. }) {
        found.extend(super::routes::misfits(sides, amendment, subject));
    }
    let own_calls = own_calls(sides, subject, &findings);
    for finding in &findings {
        let Some(mut site) = read(sides, world, subject, finding, &own_calls) else { continue };
        if let AmendmentKind::Required(member) = kind {
            let heir = heir_at(finding);
            site.heir = heir.as_ref().map(|heir| completeness(sides, heir, member));
            stand_ins.extend(heir.filter(|_| site.heir == Some(Heir::Abstract)).or_else(|| alias_at(finding)));
            // A value of a type that has to be named is made only by a literal.
            let is_public = |def: &DefId| subject.source.facts[*def].visibility == Visibility::Public;
            let may_be_literal = match &site.usage.form {
                // One that takes the rest from another value gets the new field too, if it has access to that.
                UsageForm::Record(record) => {
                    !record.is_open || !subject.source.facts.member(subject.id, member).iter().any(is_public)
                }
                form => matches!(form, UsageForm::Unseen),
            };
            let may_be_literal = may_be_literal && (amendment.is_public || !site.is_in_other_package);
            if !is_structural && site.heir.is_none() && !may_be_literal {
                continue;
            }
        }
        if matches!(kind, AmendmentKind::Calls { .. } | AmendmentKind::LostKey(_))
            && let Some(alias) = variable_at(finding).filter(|it| sides.shape(it).is_some_and(|it| it.is_inferred()))
        {
            stand_ins.push(alias);
            continue;
        }
        let is_sure = finding.verdict.certainty() != Some(Certainty::Possible);
        let ruling = ruling::rule(kind, &site);
        let is_own = world.snapshot.repo_of(finding.source.path()) == world.snapshot.repo_of(subject.source.path());
        if ruling == Ruling::Fits || !(is_sure || amendment.is_public || is_own) {
            continue;
        }
        if is_own
            && is_sure
            && !sides.is_alone()
            && matches!(ruling, Ruling::Open { lean: Lean::Neither | Lean::Breaks, .. })
        {
            let holder = inferring_at(sides, finding).filter(|it| it != subject && !inferring.contains(it));
            inferring.extend(holder);
        }
        let places = if is_removal {
            sides.carry(&finding.source, finding.span)
        } else {
            vec![(Arc::clone(&finding.source), finding.span)]
        };
        for (source, name) in
            places.into_iter().filter(|(source, name)| !is_removal || dangles(sides, subject, source, *name))
        {
            let mut ruled = RuledUse::of(amendment, &source, name, ruling.clone());
            if let (AmendmentKind::Matched(_) | AmendmentKind::Extensible, Some(MatchArm::Exhaustive(start))) =
                (kind, site.usage.arm)
            {
                ruled.offset = start;
            }
            found.push(RuledUse { may_name: (!is_sure).then(|| subject.clone()), ..ruled });
        }
    }
    stand_ins
}

/// The names in code that may stand for the symbol, or define a method in its place.
pub(super) fn uses_of(world: &Query, symbol: &Decl) -> Vec<Finding> {
    all_uses_of(world, symbol).0
}

/// The same, and apart from them the places that only a framework leads to it, which pass it no arguments.
fn all_uses_of(world: &Query, symbol: &Decl) -> (Vec<Finding>, Vec<Finding>) {
    let mut findings = audit::findings(world, &world.resolver.canonical(symbol), true);
    findings.retain(|finding| {
        // An override has a signature of its own, but what implements a trait has the trait's.
        let is_relative = matches!(finding.verdict, Verdict::Likely { dispatch: true, .. })
            && !symbol.source.has(Traits::MODULES_ARE_ITEMS);
        let is_prose = finding.source.facts.comment_or_string_at(finding.span.start).is_some()
            && finding.source.facts.token_at(finding.span.start).is_none();
        finding.verdict.certainty().is_some()
            && (finding.source.language.is_some() || finding.tie.is_some())
            && (!is_relative || finding.role == Role::Definition)
            && (!is_prose || finding.tie.is_some())
    });
    let is_code = |Finding { source, span, role, tie, .. }: &Finding| {
        let token = source.facts.token_at(span.start).map(|token| &source.facts[token]);
        let is_as_written = token.is_some_and(|token| token.role == *role && token.def.is_none());
        tie.is_none_or(|tie| is_as_written && !matches!(tie, NameSpelling::Kept))
    };
    findings.into_iter().partition(is_code)
}

/// The strings and templates that spell a symbol which is gone, and its requests if its route has gone with it.
fn dangling_ties(sides: &BothSides, amendment: &Amendment, gone: &Decl, tied: &[Finding]) -> Vec<RuledUse> {
    let is_unserved = LazyCell::new(|| {
        let (before, after) = (sides.before.frameworks.table(), sides.after.frameworks.table());
        let mut served = before.routes.iter().filter(|route| route.symbol() == Some(gone));
        served.any(|route| !after.routes.iter().any(|other| other.label() == route.label()))
    });
    let mut dangling = Vec::new();
    for finding in tied.iter().filter(|it| !matches!(it.tie, Some(NameSpelling::Kept)) || *is_unserved) {
        let may_name = (finding.verdict.certainty() == Some(Certainty::Possible)).then(|| gone.clone());
        for (source, name) in sides.carry(&finding.source, finding.span) {
            let ruled = RuledUse::of(amendment, &source, name, Ruling::Breaks(format!("`{}` is gone", gone.name())));
            dangling.push(RuledUse { may_name: may_name.clone(), ..ruled });
        }
    }
    dangling
}

/// Nothing, for the definition of something that is neither the symbol's override nor its implementation.
pub(super) fn read<'a>(
    sides: &BothSides,
    world: &Query,
    symbol: &'a Decl,
    finding: &'a Finding,
    own_calls: &'a [Vec<Given>],
) -> Option<UseSite<'a>> {
    let Finding { source, span, .. } = finding;
    let token = source.facts.token_at(span.start).map(|token| &source.facts[token]);
    let defined = token.and_then(|token| token.def).filter(|_| finding.role == Role::Definition);
    let overriding = match defined.map(|def| source.symbol(def)) {
        Some(other) if symbol.owner().is_some() => {
            let (hierarchy, owner) = (Hierarchy::new(world, symbol), world.resolver.canonical(&symbol.owner()?));
            let is_declared = hierarchy.overridable(&hierarchy.owner(&other)?).classes.contains(&owner);
            let is_required = |member| sides.shape(member).is_some_and(|shape| shape.duty == Duty::Required);
            if !is_declared && !is_required(symbol) && !is_required(&other) {
                return None;
            }
            let is_free = source.has(Traits::STRUCTURAL) && owner.kind() != SymbolKind::Class;
            let shape = sides.shape(&other).unwrap_or_default();
            Some(Overriding { shape, is_declared: is_declared && !is_free, calls: own_calls })
        }
        _ => None,
    };
    let is_on_type = |receiver: Expr| {
        let is_own = receiver.token().is_some_and(|it| matches!(source.facts[it].form, Form::This | Form::Super));
        let is_type = |found: &Resolution| found.symbol().is_some_and(|it| it.kind().is_type());
        !is_own && world.resolver.resolve_expr(source, receiver).iter().any(is_type)
    };
    let passes_receiver = token.filter(|_| source.text.slice(*span) == symbol.name()).is_some_and(|token| {
        token.marks.contains(TokenMarks::IS_IN_PATH) || matches!(token.form, Form::Member(it) if is_on_type(it))
    });
    let class = symbol.parent().filter(|_| symbol.kind() == SymbolKind::Constructor).map(|class| class.def().name);
    Some(UseSite {
        name: class.map_or(symbol.name(), |class| symbol.source.text.slice(class)),
        language: source.language?,
        source,
        is_shut_out: is_shut_out(world, symbol, finding),
        role: finding.role,
        usage: sides.usage(source, *span),
        constructs: matches!(symbol.kind(), SymbolKind::Class | SymbolKind::Constructor),
        passes_receiver,
        is_in_other_package: !world.resolver.packages().are_shared(source, &symbol.source),
        is_edited: sides.is_edited(source),
        heir: heir_at(finding).map(|_| Heir::Complete),
        overriding,
    })
}

fn is_shut_out(world: &Query, symbol: &Decl, Finding { source, span, role, .. }: &Finding) -> bool {
    let outermost = std::iter::successors(symbol.parent(), Decl::parent).last();
    let is_inside = *source == symbol.source && outermost.as_ref().is_none_or(|it| it.def().whole.covers(*span));
    let is_private = symbol.def().visibility == Visibility::Private && *source != symbol.source;
    let is_unseen = || symbol.language().editing.importing().is_some_and(|it| !it.sees(world.resolver, source, symbol));
    *role != Role::Definition && !is_inside && (is_private || is_unseen())
}

/// The declaration around a use, if its own type is inferred from its code.
fn inferring_at(sides: &BothSides, Finding { source, span, .. }: &Finding) -> Option<Decl> {
    let around = source.facts.defs().filter(|(_, def)| def.whole.covers(*span) && !def.is_anonymous());
    let declared = around.map(|(id, _)| source.symbol(id)).filter(|symbol| symbol.depth().is_some());
    let holder = declared.min_by_key(|symbol| symbol.def().whole.range().len())?;
    sides.shape(&holder).is_some_and(|shape| !shape.inferred.is_empty() && !shape.is_written_out()).then_some(holder)
}

/// The arguments of the calls that a method gets from its own repo.
fn own_calls(sides: &BothSides, method: &Decl, findings: &[Finding]) -> Vec<Vec<Given>> {
    let snapshot = sides.after.snapshot;
    let is_own = |finding: &&Finding| {
        finding.verdict.certainty() != Some(Certainty::Possible)
            && snapshot.repo_of(finding.source.path()) == snapshot.repo_of(method.source.path())
    };
    let arguments = |finding: &Finding| {
        let site = read(sides, sides.after, method, finding, &[]).filter(|site| !site.passes_receiver)?;
        if let UsageForm::Call(given, _) = site.usage.form { Some(given) } else { None }
    };
    let is_overridden = findings.iter().any(|finding| finding.role == Role::Definition);
    findings
        .iter()
        .filter(|finding| is_overridden && finding.role == Role::Call)
        .filter(is_own)
        .filter_map(arguments)
        .collect()
}

/// Whether a name that stood for something which is gone has found no other meaning. A namesake in its very place is
/// none, since that is static where this was not, or the reverse.
fn dangles(sides: &BothSides, gone: &Decl, source: &Arc<Source>, name: Span) -> bool {
    let token = source.facts.token_at(name.start).filter(|&token| source.facts[token].role != Role::Definition);
    let own = (Some(gone.source.path()), gone.path());
    token.is_none_or(|token| identity(&sides.after.resolver.resolve(source, token)).iter().all(|now| *now == own))
}

fn definition_by(finding: &Finding, is_it: impl Fn(&Def, Expr) -> bool) -> Option<Decl> {
    let (source, name) = (&finding.source, Expr::Token(finding.source.facts.token_at(finding.span.start)?));
    source.facts.defs().find(|(_, def)| is_it(def, name)).map(|(id, _)| source.symbol(id))
}

/// The type whose base a name is.
fn heir_at(finding: &Finding) -> Option<Decl> {
    definition_by(finding, |def, name| def.bases.contains(&name))
}

/// The other name that a type is given here.
fn alias_at(finding: &Finding) -> Option<Decl> {
    definition_by(finding, |def, name| def.kind == SymbolKind::Type && !def.is(Flags::EXTENSION) && def.value == name)
}

/// The variable outside any function whose whole value a name is, unless that is a method, which would be bound.
fn variable_at(finding: &Finding) -> Option<Decl> {
    let is_bare =
        finding.source.facts.token_at(finding.span.start).is_some_and(|it| finding.source.facts[it].form == Form::Name);
    definition_by(finding, |def, name| is_bare && def.kind == SymbolKind::Variable && def.value == name)
        .filter(Decl::is_top_level)
}

fn completeness(sides: &BothSides, heir: &Decl, member: &str) -> Heir {
    let resolver = sides.after.resolver;
    let is_given = |symbol: &Decl| {
        symbol.parent().as_ref() == Some(heir) || sides.shape(symbol).is_none_or(|shape| shape.duty != Duty::Required)
    };
    let has_it = !heir.source.facts.member(heir.id, member).is_empty()
        || (!heir.def().is(Flags::EXTENSION)
            && resolver
                .bases(heir)
                .iter()
                .filter_map(|base| base.known())
                .any(|base| resolver.inherited(base, member).iter().filter_map(Resolution::symbol).any(is_given)));
    match () {
        () if has_it => Heir::Complete,
        () if heir.kind() == SymbolKind::Interface || sides.shape(heir).is_some_and(|it| it.is_abstract) => {
            Heir::Abstract
        }
        () => Heir::Lacking,
    }
}
