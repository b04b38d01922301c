//! The audit: every occurrence of a symbol's names ends up confirmed, likely, possible or ruled out.
//!
//! A server is a witness here, not the answer. `docs/commands.md` gives the rules.

mod built_names;
mod candidates;
mod computed;
mod decide;
mod enums;
mod evidence;
mod handed;
mod heirs;
mod hierarchy;
mod implicit;
mod indexed;
mod indirect;
mod judge;
mod keys;
mod keywords;
mod listed_names;
mod loaders;
mod receivers;
mod report;
mod search_names;
mod spellings;
mod strays;
mod takers;
mod ties;
mod unsettled;
mod unspelled;
mod verdict;
mod wrappers;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::model::{Crossing, Gap, GapKind, NonReference, Role, Span, SymbolKind, Witness, some_of};
use crate::base::text::word_at;
use crate::frameworks::{NameSpelling, Route};
use crate::lang::{Language, Traits};
use crate::lsp::Hit;
use crate::query::{Query, Service, Spot};
use crate::resolve::{Decl, Source};
use crate::scip::ScipResolution;
use crate::syntax::{Flags, Form, TextKind};
use crate::workspace::{File, FileId};
use candidates::Candidate;
use evidence::{Evidence, ReceiverEvidence};
use implicit::implicit_caller;
use judge::Judge;
use unsettled::Unsettled;

pub use computed::lookups_of;
pub use enums::is_case_of;
pub use implicit::{implicit_gap, is_entry_point};

pub use report::{non_reference, note_doubts, site, sort};

pub use hierarchy::{Hierarchy, is_literal, is_shape};
pub use loaders::{Loader, place as place_of_lookup};
pub use search_names::{SearchNames, is_confined};
pub use ties::{finding_of, note_requests, note_unread_handler, note_unread_routes};
pub use unspelled::remangled;
pub use verdict::{RANK_IMPORT, RANK_UNLIKELY, Verdict};
pub use wrappers::wrapping_by;

pub struct Audit {
    pub findings: Vec<Finding>,
    pub mentions: Vec<Mention>,
    /// What calls the symbol without naming it, if anything may.
    pub implicit: Option<String>,
    /// The routes that it runs for.
    pub routes: Vec<Route>,
    /// A new use anywhere would put one of these in some file.
    pub words: BTreeSet<String>,
}

/// The name in a string, a template or config.
pub struct Mention {
    pub file: Arc<File>,
    pub offset: u32,
    pub non_reference: NonReference,
}

/// An occurrence, and what was decided about it.
#[derive(Clone)]
pub struct Finding {
    pub source: Arc<Source>,
    pub span: Span,
    pub role: Role,
    /// It cannot run what it names: a closing tag, or a class that is only tested for.
    pub is_non_executing: bool,
    /// What a member is looked up on, in a word.
    pub receiver: Option<String>,
    pub verdict: Verdict,
    /// A server answered, and all that its receiver can be is known and has the symbol.
    pub is_settled: bool,
    pub crossing: Option<Crossing>,
    /// How it spells the name, if it is a framework that ties it to the symbol.
    pub tie: Option<NameSpelling>,
}

/// What is being audited.
struct AuditSubject {
    symbol: Decl,
    /// The classes whose construction runs it.
    constructed: Vec<Decl>,
    /// It is put on an object under its own name.
    escapes: bool,
    /// No object has it, so that only a bare name can mean it.
    is_bare: bool,
}

impl AuditSubject {
    fn is_member(&self) -> bool {
        self.symbol.def().is(Flags::MEMBER)
    }

    fn is(&self, canonical: &Decl) -> bool {
        self.symbol == *canonical || self.constructed.contains(canonical)
    }
}

/// Audits `symbol`. With `constructions`, a class is also used where its own methods construct it unnamed.
pub fn audit(query: &Query, symbol: &Decl, constructions: bool) -> Audit {
    audit_where(query, symbol, constructions, &|source| query.scope.contains(source.path()))
}

/// The findings of [`audit`]. What else may run a symbol takes several times as long to tell.
pub fn findings(query: &Query, symbol: &Decl, constructions: bool) -> Vec<Finding> {
    let is_wanted = &|source: &Source| query.scope.contains(source.path());
    spellings::with_stand_ins(query, symbol, |symbol| audit_one(query, symbol, constructions, is_wanted, false))
        .findings
}

/// The files whose occurrences are asked for.
type Wanted<'a> = &'a dyn Fn(&Source) -> bool;

pub fn audit_where(query: &Query, symbol: &Decl, constructions: bool, is_wanted: Wanted) -> Audit {
    spellings::with_stand_ins(query, symbol, |symbol| audit_one(query, symbol, constructions, is_wanted, true))
}

fn audit_one(query: &Query, symbol: &Decl, constructions: bool, is_wanted: Wanted, tells_implicit: bool) -> Audit {
    query.servers.warm_up(&symbol.source);
    let hierarchy = Hierarchy::new(query, symbol);
    let constructed = match symbol.kind() {
        SymbolKind::Constructor => hierarchy.constructed(),
        SymbolKind::Class if constructions => vec![symbol.clone()],
        _ => Vec::new(),
    };
    let (escapes, is_bare) = (search_names::escapes(symbol), search_names::is_bare(symbol));
    let subject = AuditSubject { symbol: symbol.clone(), constructed, escapes, is_bare };

    query.budget.report("finding the candidates");
    let found = candidates::find(query, &subject, is_wanted);
    // A server would search the standard library for every use of a trait such as `From`. Probes do better.
    let is_in_foreign_trait = |owner: Decl| {
        owner.def().is(Flags::EXTENSION) && hierarchy.lineage(&owner).classes.iter().any(|it| it.source.is_foreign())
    };
    let by_probes =
        query.servers.service == Service::Probes || hierarchy.owner(symbol).is_some_and(is_in_foreign_trait);
    let answer = if by_probes {
        query.servers.serves(&symbol.source).then(Vec::new)
    } else {
        query.servers.references(symbol, &found.sources)
    };
    let judge = Judge {
        query,
        subject: &subject,
        hierarchy: &hierarchy,
        unsettled: Unsettled::new(query.resolver, &hierarchy),
        related_repos: OnceCell::new(),
        served: answer.is_some(),
        unseen: answer.as_ref().is_some_and(Vec::is_empty) && !by_probes,
    };
    let answer = answer.unwrap_or_default();
    if symbol.source.is_grammarless() {
        query.servers.outline_around(&answer);
        let message = "the language has no grammar, so a use under another name is seen only if the server lists it";
        query.gaps.add(Gap::new(GapKind::NoGrammar, message, "look for aliases where it is imported"));
    }
    let mut listed = spots(query, &answer, symbol.name());
    if symbol.def().is(Flags::SHORTHAND) {
        // A server lists the uses of the variable along with those of the key.
        listed.retain(|_, Spot { source, offset }| {
            source.facts.token_at(*offset).is_some_and(|id| source.facts[id].form != Form::Name)
        });
    }
    for declaration in query.resolver.declarations(symbol).iter().take(1) {
        listed.remove(&place(&declaration.source, declaration.def().name.start));
    }

    let mut look_at = |candidate @ &Candidate { ref source, span, .. }| {
        judge.look_at(candidate, listed.remove(&place(source, span.start)).is_some())
    };
    let evidence: Vec<_> = query.gaps.in_time(&found.candidates).map(&mut look_at).collect();
    let mut findings = weigh(&judge, evidence, &found.sources);
    let weighed = &found.candidates[..findings.len()];
    strays::doubt(query, symbol, &mut findings);

    if judge.served {
        keys::confirm(query, symbol, &mut findings);
    }

    let runs_it = |it: &Finding| symbol.kind() != SymbolKind::Constructor || it.role == Role::Call;
    let mut extras: Vec<_> =
        listed.into_values().filter(|it| is_wanted(&it.source)).filter_map(beyond_candidates).collect();
    extras.extend(judge.beyond_candidates(&found.sources, &findings));
    extras.extend(keywords::spread_keys(query, symbol, &hierarchy, &found.sources));
    extras.retain(runs_it);
    findings.extend(extras);
    let known: FxHashSet<_> = findings.iter().map(|it| place(&it.source, it.span.start)).collect();
    let mut unspelled = unspelled::uses(query, symbol, &hierarchy, is_wanted);
    unspelled.extend(spellings::own_type_uses(query, symbol, &found.sources));
    findings.extend(unspelled.into_iter().filter(|it| !known.contains(&place(&it.source, it.span.start))));
    let routes = query.frameworks.routes_of(symbol, &found.sources);
    ties::add(query, symbol, &routes, is_wanted, &mut findings);
    inherit_verdicts(weighed, &mut findings);
    let taken: FxHashSet<_> = findings.iter().map(|finding| place(&finding.source, finding.span.start)).collect();
    let mut mentions = found.mentions;
    mentions.retain(|mention| !taken.contains(&(mention.file.id, mention.offset)));
    let passed = found.passed.iter().map(|it| format!("{}:{}", it.path, it.line));
    let passed =
        (!found.passed.is_empty()).then(|| format!("its class is passed on as a value at {}", some_of(passed)));
    let implicit = || implicit_caller(query, symbol, &hierarchy, &routes, &mentions, &found.sources).or(passed);
    Audit {
        implicit: tells_implicit.then(implicit).flatten(),
        routes,
        findings,
        mentions,
        words: found.words.into_iter().chain(unspelled::mangled_names(symbol)).collect(),
    }
}

/// Asks whatever the first look leaves open, and decides each candidate. `sources` hold the symbol's names.
fn weigh(judge: &Judge, mut all: Vec<Evidence>, sources: &[Arc<Source>]) -> Vec<Finding> {
    let (query, symbol) = (judge.query, &judge.subject.symbol);
    let is_open: Vec<_> = all.iter().map(|evidence| decide::at_sight(evidence).is_none()).collect();
    let open = all.iter().zip(&is_open).filter(|(_, is_open)| **is_open).map(|(evidence, _)| evidence.candidate);
    let open: Vec<_> =
        open.map(|candidate| Spot { source: Arc::clone(&candidate.source), offset: candidate.span.start }).collect();
    query.budget.report(&format!("checking {} of {} candidates one by one", open.len(), all.len()));
    let (mut hits, mut probed) = (query.servers.probe(&open, &symbol.source, sources), 0..);

    query.budget.report("weighing the evidence");
    let hear = |(evidence, is_open): (&mut Evidence, bool)| {
        let hits = is_open.then(|| probed.next().and_then(|index| hits.remove(&index)).unwrap_or_default());
        let indexed = hits.and_then(|hits| judge.hear(evidence, &hits));
        judge.note_rivals(evidence, indexed.as_ref());
        indexed
    };
    let indexed: Vec<_> = query.gaps.in_time(all.iter_mut().zip(is_open)).map(hear).collect();
    all.truncate(indexed.len());
    judge.follow_receivers(&mut all);
    let finding = |(evidence, indexed): (&Evidence, Option<ScipResolution>)| {
        let verdict = decide::decide(evidence);
        let crossing = verdict
            .certainty()
            .and_then(|_| query.indexes.crossing(&evidence.candidate.source, symbol, indexed.as_ref()));
        let is_settled = judge.served && evidence.receiver.as_ref().is_some_and(ReceiverEvidence::is_only_ours);
        Finding { is_settled, crossing, ..evidence.candidate.finding(verdict) }
    };
    all.iter().zip(indexed).map(finding).collect()
}

/// A destructured name is as sure as the key that it was taken from.
fn inherit_verdicts(candidates: &[Candidate], findings: &mut [Finding]) {
    let index: FxHashMap<_, _> =
        candidates.iter().enumerate().map(|(index, it)| (place(&it.source, it.span.start), index)).collect();
    for (at, candidate) in candidates.iter().enumerate() {
        let key = candidate.taken_from().and_then(|(source, key)| index.get(&place(source, key.start)));
        if let Some(&key) = key.filter(|_| matches!(findings[at].verdict, Verdict::Possible { .. })) {
            findings[at].verdict = findings[key].verdict.clone();
            // The pattern is written out, so the name stays.
            findings[at].tie = findings[at].tie.or(findings[key].tie.map(|_| NameSpelling::Kept));
        }
    }
}

type SiteKey = (FileId, u32);

fn place(source: &Source, offset: u32) -> SiteKey {
    (source.file.id, offset)
}

/// The hits that lie in the current text of a file that counts.
fn spots(query: &Query, hits: &[Hit], name: &str) -> FxHashMap<SiteKey, Spot> {
    let spot = |hit: &Hit| {
        let path = hit.path.as_ref()?;
        let file = query.snapshot.file(path).or_else(|| query.snapshot.file(&dunce::canonicalize(path).ok()?))?;
        let source = query.resolver.load(Some(file).filter(|file| query.files.counts(file))?, None).ok()?;
        // A server counts a notebook's lines through its cells, and we count those of the file.
        (!source.language.is_some_and(Language::is_notebook)).then_some(())?;
        let offset = past_qualifier(&source, hit.offset_in(&source.text)?, name);
        Some((place(&source, offset), Spot { source, offset }))
    };
    hits.iter().filter_map(spot).collect()
}

/// Some servers point at the start of a qualified name, such as `Acme\Cart` or `acme.Cart.Item`.
pub fn past_qualifier(source: &Source, offset: u32, name: &str) -> u32 {
    let rest = &source.text.as_str()[offset as usize..];
    let skipped = source.language.and_then(|language| language.uses.name_in_path(rest, name));
    offset + skipped.unwrap_or(0) as u32
}

/// A use that only the server can see, such as an implicit call or a link in a doc comment.
fn beyond_candidates(Spot { source, offset }: Spot) -> Option<Finding> {
    let token = source.facts.token_at(offset).map(|id| &source.facts[id]);
    let (span, role, is_non_executing) = if let Some(token) = token {
        (Some(token.span).filter(|span| span.start == offset)?, token.role, token.is_non_executing)
    } else {
        // Outside comments and strings, a word that is no token is a keyword.
        let (_, text_kind) = source.facts.comment_or_string_at(offset)?;
        let is_callable = source.has(Traits::CALLABLE_STRINGS) && text_kind == TextKind::String;
        let role = if is_callable { Role::Read } else { Role::Type };
        (word_at(source.text.as_str(), offset).filter(|word| word.start < word.end)?, role, false)
    };
    Some(Finding { is_non_executing, ..Finding::new(&source, span, role, Verdict::Confirmed(Witness::Lsp)) })
}
