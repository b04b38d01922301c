//! Fuses the stages' lists by reciprocal rank, and reranks the result.

use std::collections::{BTreeMap, BTreeSet};

use super::stages::{self, Ranking};
use crate::base::model::{Embedded, Result};
use crate::base::text::identifiers;
use crate::search::Corpus;
use crate::search::index::{NameGraph, SymbolNode};
use crate::search::semantic::Semantic;

/// Lists the stages to leave out, so that a benchmark can tell what each is worth.
const WITHOUT: &str = "SYMNAV_CONTEXT_WITHOUT";
/// Large enough for the rerank to lift a symbol from far down a list.
const K: f32 = 20.0;
/// What a place on each list is worth.
const FRAMES: f32 = 6.0;
const NAMES: f32 = 0.7;
/// A trace quotes the calls that went wrong.
const NAMES_IN_TRACE: f32 = 1.4;
const WORDS: f32 = 1.0;
const MEANING: f32 = 1.0;
const NEIGHBOURS: f32 = 0.3;
/// The neighbours of so many of the best are looked at.
const SEEDS: usize = 3;
/// What is added to a factor of 1 when the task has every word of a symbol's name, and of its type's or file's.
const NAME_MATCH: f32 = 2.0;
const PATH_MATCH: f32 = 1.0;
/// A function that gave a wrong value has returned, and is one step from the trace.
const CALLED_BY_FRAME: f32 = 2.0;
/// A task is about code that does something, before it is about that code's types, tests, docs or constants.
const TYPE: f32 = 0.4;
const OTHER_KIND: f32 = 0.3;
const TEST: f32 = 0.5;
/// The reader of a trace has seen the test that failed.
const TEST_IN_TRACE: f32 = 0.05;
/// A task of so few words asks for what it names, whatever kind of symbol that is.
const FEW_WORDS: usize = 3;
/// The shortest stem that still means something.
const MIN_STEM: usize = 3;

#[derive(Default)]
struct Fusion(BTreeMap<SymbolNode, FusedScore>);

#[derive(Default)]
struct FusedScore {
    total: f32,
    /// The most that one list gave, and its reason.
    best: (f32, String),
}

impl Fusion {
    fn add(&mut self, weight: f32, list: Ranking) {
        for (place, (node, reason)) in (1u16..).zip(list) {
            let (score, gain) = (self.0.entry(node).or_default(), weight / (K + f32::from(place)));
            score.total += gain;
            if gain > score.best.0 {
                score.best = (gain, reason);
            }
        }
    }

    fn ranked(&self, boost: impl Fn(SymbolNode) -> f32) -> Ranking {
        let mut all: Vec<_> = self.0.iter().map(|(&node, it)| (it.total * boost(node), node, &it.best.1)).collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        all.into_iter().map(|(_, node, reason)| (node, reason.clone())).collect()
    }
}

/// With the share that is embedded, if the task's meaning was looked for.
pub(super) fn rank(corpus: &Corpus, graph: &NameGraph, task: &str) -> Result<(Ranking, Option<Embedded>)> {
    let uses = |stage: &str| !corpus.request.env.get(WITHOUT).unwrap_or_default().split(',').any(|it| it == stage);
    let frames = if uses("frames") { stages::frames(corpus, graph, task) } else { Ranking::new() };
    let names = stages::names(graph, task);
    let is_trace = !frames.is_empty();
    let called: BTreeSet<_> = frames.iter().flat_map(|(it, _)| graph.used_by(*it)).map(|(it, _)| it).collect();
    // These come first and in their own order, whatever words they have.
    let mut certain: Vec<_> = frames.iter().map(|(it, _)| *it).filter(|&it| !graph.file_of(it).is_test).collect();
    if uses("names") && stages::keywords(task).len() <= FEW_WORDS {
        certain.extend(names.iter().map(|(it, _)| *it));
    }
    let is_prose = !is_trace && task.trim().contains(char::is_whitespace);
    let semantic = (is_prose && uses("meaning")).then(|| Semantic::for_question(corpus, false)).flatten();
    let (meaning, share) = semantic.map(|it| stages::meaning(corpus, graph, task, &it)).unzip();
    // The nearest of a few vectors need not be near.
    let trust = share.as_ref().map_or(0.0, |it| f32::min(f32::from(it.percent()) / 25.0, 1.0));
    let mut fusion = Fusion::default();
    for (stage, weight, list) in [
        ("frames", FRAMES, frames),
        ("names", if is_trace { NAMES_IN_TRACE } else { NAMES }, names),
        ("words", WORDS, stages::words(graph, task)?),
        ("meaning", MEANING * trust, meaning.unwrap_or_default()),
    ] {
        fusion.add(weight, if uses(stage) { list } else { Ranking::new() });
    }
    let seeds: Vec<_> = fusion.ranked(|_| 1.0).into_iter().take(SEEDS).map(|(node, _)| node).collect();
    let neighbours = if uses("neighbours") { stages::neighbours(graph, &seeds) } else { Ranking::new() };
    fusion.add(NEIGHBOURS, neighbours.into_iter().filter(|(it, _)| !seeds.contains(it)).collect());

    if !uses("rerank") {
        return Ok((fusion.ranked(|_| 1.0), share));
    }
    let said = stems(task).collect();
    let nearness = |node| if called.contains(&node) { CALLED_BY_FRAME } else { 1.0 };
    let mut ranked = fusion.ranked(|node| prior(graph, node, is_trace) * likeness(graph, node, &said) * nearness(node));
    ranked.sort_by_cached_key(|(node, _)| certain.iter().position(|it| it == node).unwrap_or(usize::MAX));
    Ok((ranked, share))
}

fn prior(graph: &NameGraph, node: SymbolNode, is_trace: bool) -> f32 {
    let record = graph.record(node);
    let of_kind = if record.kind.is_callable() {
        1.0
    } else if record.kind.is_type() {
        TYPE
    } else {
        OTHER_KIND
    };
    let of_tests = if is_trace { TEST_IN_TRACE } else { TEST };
    if graph.file_of(node).is_test { of_kind * of_tests } else { of_kind }
}

/// BM25 counts the task's words that a symbol has. This counts the symbol's words that the task has.
fn likeness(graph: &NameGraph, node: SymbolNode, said: &BTreeSet<String>) -> f32 {
    let share = |name: &str| {
        let (found, all) =
            stems(name).fold((0.0, 0.0), |(found, all), it| (found + f32::from(said.contains(&it)), all + 1.0));
        found / f32::max(all, 1.0)
    };
    let (record, file) = (graph.record(node), graph.file_of(node).file.name());
    let place = record.owner().or_else(|| file.split('.').next()).unwrap_or_default();
    (1.0 + NAME_MATCH * share(&record.name)) * (1.0 + PATH_MATCH * share(place))
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    identifiers::parts(text).map(|it| stem(&stages::normal(it)).to_owned())
}

/// What the forms of a normalised English word have in common, since a task says "signed" where a name has `signing`.
fn stem(word: &str) -> &str {
    if !word.bytes().all(|it| it.is_ascii_lowercase()) {
        return word;
    }
    let cut = |ending: &&str| word.strip_suffix(ending).filter(|it| it.len() >= MIN_STEM);
    let stem = ["ing", "ied", "ion", "ed", "er", "or", "ie", "e", "y"].iter().find_map(cut).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b => &stem[..stem.len() - 1],
        _ => stem,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_share_a_stem() {
        for (word, other) in [("signed", "signing"), ("parser", "parse"), ("wrapped", "wrap"), ("copied", "copy")] {
            assert_eq!(stem(word), stem(other));
        }
    }
}
