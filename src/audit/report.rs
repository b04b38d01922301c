//! Turns findings into the sites of an answer: ordered, and with a gap for each kind of doubt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Finding, Verdict};
use crate::base::model::{Certainty, Gap, GapKind, Link, NonReference, Role, Site, Span, Witness, count, some_of};
use crate::lang::Traits;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::scip::HOLLOW_FIX;

/// The finding as a result, unless it was ruled out.
pub fn site(query: &Query, finding: &Finding) -> Option<Site> {
    let Finding { source, span, verdict, .. } = finding;
    let (witness, dispatch, reason) = match verdict {
        Verdict::Confirmed(witness) => (*witness, false, None),
        Verdict::Likely { reason, witness, dispatch } => (*witness, *dispatch, Some(reason.clone())),
        Verdict::Possible { reason, .. } => (Witness::Syntax, false, Some(reason.clone())),
        Verdict::RuledOut(_) => return None,
    };
    let certainty = verdict.certainty()?;
    Some(Site {
        location: query.show.location(source.path(), &source.text, span.start),
        role: finding.role,
        certainty,
        source: witness,
        dispatch,
        reason,
        within: finding.within().map(|symbol| query.show.id(&symbol)),
        text: query.show.quote(source, span.start),
        receiver: finding.receiver.clone().filter(|_| certainty == Certainty::Possible),
        arguments: None,
        id: None,
        edge: None,
        crossing: finding.crossing.clone(),
    })
}

/// The finding as a ruled-out occurrence, if it is one.
pub fn non_reference(query: &Query, finding: &Finding) -> Option<NonReference> {
    let Finding { source, span, verdict: Verdict::RuledOut(proof), .. } = finding else { return None };
    let location = query.show.location(source.path(), &source.text, span.start);
    // A dependency's long path says little.
    let name = |symbol: &Decl| {
        if symbol.source.is_foreign() {
            format!("{} in {}", symbol.path().join("."), symbol.source.file.name())
        } else {
            query.show.id(symbol)
        }
    };
    Some(NonReference {
        location,
        reason: proof.describe(&name),
        proof: Some(proof.kind()),
        text: query.show.quote(source, span.start),
    })
}

/// Orders by place, but for possible sites. Those come last, grouped by receiver, best guess first.
pub fn sort(symbol: &Decl, findings: &mut [Finding]) {
    let owner = symbol.owner().map(|owner| owner.name().to_owned());
    let mut names_owner = FxHashMap::default();
    let mut groups: FxHashMap<_, (i32, i32)> = FxHashMap::default();
    let group_of = |finding: &Finding| match &finding.verdict {
        Verdict::Possible { reason, rank } => Some((finding.receiver.clone(), reason.clone(), *rank)),
        _ => None,
    };
    for (finding, group) in findings.iter().filter_map(|finding| Some((finding, group_of(finding)?))) {
        let hint = owner.as_deref().unwrap_or_else(|| symbol.source.file.name().split('.').next().unwrap_or_default());
        let in_file =
            *names_owner.entry(finding.source.path()).or_insert_with(|| finding.source.text.as_str().contains(hint));
        let resembles = finding.receiver.as_ref().is_some_and(|receiver| resembles(receiver, hint));
        let fits_role = (finding.role == Role::Call) == symbol.kind().is_callable();
        let score = group.2 + 15 * i32::from(resembles) + 8 * i32::from(in_file) + 6 * i32::from(fits_role);
        let (sum, size) = groups.entry(group).or_default();
        (*sum, *size) = (*sum + score, *size + 1);
    }
    findings.sort_by_cached_key(|finding| {
        let group =
            group_of(finding).map(|group| (Reverse((groups[&group].0 / groups[&group].1, groups[&group].1)), group));
        (group, finding.source.path().as_os_str().to_owned(), finding.span)
    });
}

/// Whether a variable's name suggests the type, as `qs`, `queryset` and `base_queryset` do `QuerySet`.
fn resembles(variable: &str, type_name: &str) -> bool {
    let variable = variable.trim_end_matches("()").replace('_', "").to_lowercase();
    let initials = type_name.chars().filter(char::is_ascii_uppercase).collect::<String>().to_lowercase();
    let type_name = type_name.to_lowercase();
    variable == initials || variable.contains(&type_name) || (variable.len() > 2 && type_name.contains(&variable))
}

/// Records a gap for each kind of doubt among the `findings` that an answer lists.
pub fn note_doubts(query: &Query, findings: &[&Finding]) {
    let files = |findings: &[&Finding]| {
        some_of(findings.iter().map(|it| query.show.path(it.source.path())).collect::<BTreeSet<_>>())
    };
    let possible = findings.iter().copied().filter(|it| matches!(it.verdict, Verdict::Possible { .. }));
    let (undecided, unparsed): (Vec<_>, Vec<_>) =
        possible.partition(|it| it.source.language.is_some() || it.tie.is_some());
    // Unparsed code could give the symbol another name, unless its language has no way to.
    let may_alias = |it: &Finding| !it.source.has(Traits::KEEPS_NAMES) || !matches!(it.verdict, Verdict::Confirmed(_));
    let is_in_error = |it: &Finding| it.source.facts.is_in_error(it.span.start) && may_alias(it);
    let unparsed_code: Vec<_> = findings.iter().copied().filter(|it| is_in_error(it)).collect();

    if !undecided.is_empty() {
        let message = format!("nothing could decide {}", count(undecided.len(), "site"));
        query.gaps.add(Gap::new(
            GapKind::Unresolved,
            message,
            "read the possible sites; declared types and installed dependencies let the server decide them",
        ));
    }
    for fix in undecided.iter().filter_map(|it| query.servers.trust_wanted_for(&it.source)).collect::<BTreeSet<_>>() {
        let message = "the server ran without the features that run a repo's code, or without its settings";
        query.gaps.add(Gap::new(GapKind::Untrusted, message, fix));
    }
    if !unparsed.is_empty() {
        let message =
            format!("only words were matched in {}, so a use under another name would be missed", files(&unparsed));
        query.gaps.add(Gap::new(GapKind::NoGrammar, message, "read those files"));
    }
    if !unparsed_code.is_empty() {
        let message = format!("the parser could not follow the code around the name in {}", files(&unparsed_code));
        query.gaps.add(Gap::new(GapKind::SyntaxError, message, "fix the syntax there, or read those files"));
    }
    note_unindexed(query, findings);
}

/// Records the repos in which no server may run, and where no index took its place.
fn note_unindexed(query: &Query, findings: &[&Finding]) {
    let is_by_syntax = |finding: &Finding| {
        let is_unindexed = || query.indexes.occurrences(&finding.source).is_none_or(|it| it.is_stale());
        match finding.verdict {
            Verdict::Likely { witness: Witness::Syntax, dispatch: false, .. } => {
                is_unindexed()
                    || (finding.crossing.as_ref().is_some_and(|it| it.link == Link::Import)
                        && finding.source.facts.comment_or_string_at(finding.span.start).is_none())
            }
            Verdict::Possible { .. } => is_unindexed(),
            _ => false,
        }
    };
    let unserved = findings.iter().filter(|it| {
        it.tie.is_none() && !it.source.is_foreign() && !query.scope.may_be_served(&it.source) && is_by_syntax(it)
    });
    let repos: BTreeMap<_, _> =
        unserved.map(|it| query.snapshot.repo_of(it.source.path())).map(|it| (&it.name, it)).collect();
    for (name, repo) in &repos {
        if let Some(why) = query.indexes.bundles.of(repo).find_map(|it| it.hollowness()) {
            query.gaps.add(Gap::new(GapKind::HollowIndex, format!("the index of {name} is hollow: {why}"), HOLLOW_FIX));
        }
    }
    if !repos.is_empty() {
        let message =
            format!("no current index covers some sites in {}, so only syntax was read there", some_of(repos.keys()));
        query.gaps.add(Gap::new(
            GapKind::NoIndex,
            message,
            "run `symnav scip index` there, with the dependencies installed",
        ));
    }
}

impl Finding {
    pub fn new(source: &Arc<Source>, span: Span, role: Role, verdict: Verdict) -> Finding {
        Finding {
            source: Arc::clone(source),
            span,
            role,
            is_non_executing: false,
            receiver: None,
            verdict,
            is_settled: false,
            crossing: None,
            tie: None,
        }
    }

    pub fn within(&self) -> Option<Decl> {
        self.source.facts.enclosing(self.span.start).map(|def| self.source.symbol(def))
    }
}
