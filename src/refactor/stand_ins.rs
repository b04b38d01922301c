//! Asks the server about the uses in doc examples, macros and other builds, by showing it copies of those as plain code.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::family::is_sure;
use crate::audit::{Finding, Verdict};
use crate::base::model::Witness;
use crate::base::text::Text;
use crate::lsp::{Hit, OpenDocument, Server, Supposed};
use crate::query::Query;

use crate::resolve::{Decl, Resolution, Source};

/// A file with such copies after it.
struct Showing {
    source: Arc<Source>,
    text: String,
    /// The index of each finding, and where its name is in a copy.
    names: Vec<(usize, u32)>,
    /// The findings that only another build has. The server can agree with the rules on those, and not overrule them.
    elsewhere: Vec<usize>,
}

/// Confirms the doubtful uses that lead to the family, and drops those that lead elsewhere.
pub(super) fn settle(query: &Query, family: &[Decl], findings: &mut Vec<Finding>) {
    let showings = showings(query, findings);
    let (names, answers) = (Vec::from_iter(showings.iter().flat_map(|it| &it.names)), ask(query, &showings));
    for copies in names.chunk_by(|a, b| a.0 == b.0).rev() {
        let index = copies[0].0;
        let is_example = findings[index].source.facts.comment_or_string_at(findings[index].span.start).is_some();
        let mut verdicts = copies.iter().map(|&name| leads_to_family(query, family, answers.get(name)?, is_example));
        let first = verdicts.next().flatten();
        match first.filter(|_| verdicts.all(|other| other == first)) {
            Some(true) => findings[index].verdict = Verdict::Confirmed(Witness::Lsp),
            Some(false) if showings.iter().all(|it| !it.elsewhere.contains(&index)) => drop(findings.remove(index)),
            Some(false) | None => {}
        }
    }
}

fn leads_to_family(query: &Query, family: &[Decl], hits: &[Hit], is_example: bool) -> Option<bool> {
    let [hit] = hits else { return None };
    match &query.servers.landing(hit)[..] {
        // The copy of an example sees private names too, as the example itself does not.
        [Resolution::Symbol(symbol)] if is_example && !symbol.language().editing.is_open_to_examples(symbol) => None,
        [Resolution::Symbol(symbol)] if family.contains(&query.resolver.canonical(symbol)) => Some(true),
        [Resolution::Symbol(symbol)] if symbol.name() == family[0].name() => Some(false),
        [Resolution::Foreign] => Some(false),
        _ => None,
    }
}

fn showings(query: &Query, findings: &[Finding]) -> Vec<Showing> {
    let mut all: BTreeMap<_, Showing> = BTreeMap::new();
    for (index, Finding { source, span, verdict, .. }) in findings.iter().enumerate().filter(|(_, it)| !is_sure(it)) {
        let Some(editing) = source.language.map(|language| language.editing) else { continue };
        let copies = editing.stand_ins(query.resolver, source, *span, index);
        let is_unseen = copies.is_empty() && matches!(verdict, Verdict::Likely { .. });
        let other = is_unseen.then(|| editing.stand_in_for_other_build(source, *span, index)).flatten();
        for (code, name) in copies.into_iter().chain(other) {
            let new = || Showing {
                source: Arc::clone(source),
                text: source.text.as_str().to_owned(),
                names: Vec::new(),
                elsewhere: Vec::new(),
            };
            let Showing { text, names, elsewhere, .. } = all.entry(source.path()).or_insert_with(new);
            elsewhere.extend(is_unseen.then_some(index));
            names.push((index, text.len() as u32 + name));
            text.push_str(&code);
        }
    }
    all.into_values().collect()
}

fn ask(query: &Query, showings: &[Showing]) -> BTreeMap<(usize, u32), Vec<Hit>> {
    let answers = RefCell::new(BTreeMap::new());
    let work = async |server: &Server, showings: &[&Showing]| {
        let both = |Showing { source, text, .. }: &&Showing| {
            let real = query.servers.document(source, source);
            Supposed {
                planned: OpenDocument { text: Arc::new(Text::new(text.clone())), ..real.clone() },
                real: Some(real),
            }
        };
        let documents = Vec::from_iter(showings.iter().map(both));
        let planned = Vec::from_iter(documents.iter().map(|it| it.planned.clone()));
        let _supposed = server.suppose(documents);
        for (showing, document) in showings.iter().zip(planned) {
            let lease = server.open(document);
            for &(index, offset) in &showing.names {
                let hits = lease.definition(offset).await?;
                answers.borrow_mut().insert((index, offset), hits);
            }
        }
        Ok(())
    };
    query.servers.per_server(showings.iter().map(|showing| (&*showing.source, showing)), true, &work);
    answers.into_inner()
}
