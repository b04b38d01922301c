//! Compares one answer with the markers, and describes every difference.

use std::collections::{BTreeMap, BTreeSet};

use super::archive::{Case, Query};
use super::marker::{Expectation, List, Position, Presence};
use crate::harness::{Answer, Certainty, Site};

/// What symnav may consult for an answer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Witness {
    Server,
    /// Syntax, as the fallback of a language that has servers. The markers say what those find.
    Syntax,
    /// Syntax, where no server is tried. The markers say exactly what it finds.
    SyntaxAlone,
    /// A server, on a case whose markers are for syntax alone. It may decide what they leave possible.
    Added,
}

/// Everything that is wrong with an answer, followed by its gaps, which often say why.
pub(super) fn problems(case: &Case, query: &Query, answer: &Answer, by: Witness) -> Vec<String> {
    let mut check = Check { case, query, answer, witness: by, problems: Vec::new() };
    if by == Witness::Added {
        check.soundness();
    } else {
        check.results();
        check.ruled_out();
        check.mentions();
        check.coverage();
    }

    let mut problems = check.problems;
    if !problems.is_empty() {
        let gaps = answer.coverage.gaps.iter();
        problems.extend(gaps.map(|gap| format!("(gap {}: {})", gap.kind, gap.message)));
    }
    problems
}

struct Check<'a> {
    case: &'a Case,
    query: &'a Query,
    answer: &'a Answer,
    witness: Witness,
    problems: Vec<String>,
}

impl<'a> Check<'a> {
    fn results(&mut self) {
        let mut expected = self.expected(List::Results);
        let mut seen = BTreeSet::new();
        for site in &self.answer.results {
            let position = Position::new(&site.path, site.line, site.column);
            let mut faults = Vec::new();
            if site.certainty != Certainty::Confirmed && site.reason.is_none() {
                faults.push("no reason is given".to_owned());
            }
            match self.query.tool.as_str() {
                "callees" if site.calls.is_none() && site.certainty != Certainty::Possible => {
                    faults.push("more than possible with no callee".to_owned());
                }
                "implementations" if site.id.is_none() => faults.push("no id is given".to_owned()),
                _ => {}
            }
            match (expected.remove(&position), self.witness) {
                _ if !seen.insert(position.clone()) => faults.push("listed twice".to_owned()),
                (_, Witness::Syntax | Witness::SyntaxAlone) if site.certainty == Certainty::Confirmed => {
                    faults.push("confirmed with no server".to_owned());
                }
                (_, Witness::Syntax) => {}
                (Some(expected), _) => faults.extend(differences(expected, site)),
                (None, _) => faults.push("not expected".to_owned()),
            }
            if !faults.is_empty() {
                let problem = format!("{}; got {}", faults.join(", "), describe(site));
                self.report(&position, &problem);
            }
        }
        let symbol = &self.answer.symbol;
        let symbol = Position::new(&symbol.path, symbol.line, symbol.column);
        expected.retain(|position, it| match it.presence {
            Presence::Always => true,
            Presence::UnlessTheSymbol => *position != symbol,
            Presence::Optional => false,
        });
        for position in expected.keys() {
            match self.reason_for_ruling_out(position) {
                Some(reason) => self.report(position, &format!("a use is ruled out: {reason}")),
                None => self.report(position, "missing"),
            }
        }
    }

    /// No likely site is lost, and no namesake is confirmed.
    fn soundness(&mut self) {
        let sites = self.answer.results.iter();
        let listed: BTreeMap<_, _> =
            sites.map(|it| (Position::new(&it.path, it.line, it.column), it.certainty)).collect();
        for (position, expected) in self.expected(List::Results) {
            if expected.certainties == [Certainty::Likely] && !listed.contains_key(&position) {
                self.report(&position, "lost");
            }
        }
        for position in self.expected(List::RuledOut).keys() {
            if listed.get(position) == Some(&Certainty::Confirmed) {
                self.report(position, "a namesake is confirmed");
            }
        }
    }

    fn ruled_out(&mut self) {
        if self.witness == Witness::Syntax {
            return;
        }
        for position in self.expected(List::RuledOut).keys() {
            if self.reason_for_ruling_out(position).is_none() {
                self.report(position, "not listed as ruled out, with a reason");
            }
        }
    }

    fn mentions(&mut self) {
        let mut expected = self.expected(List::Mentioned);
        for place in &self.answer.mentioned {
            let position = Position::new(&place.path, place.line, place.column);
            if expected.remove(&position).is_none() {
                self.report(&position, "not expected as a mention");
            }
        }
        for position in expected.keys() {
            self.report(position, "missing from the mentions");
        }
    }

    fn coverage(&mut self) {
        let Answer { coverage, results, .. } = self.answer;
        let count = |certainty| results.iter().filter(|it| it.certainty == certainty).count();
        let counts = [
            ("confirmed", coverage.confirmed, count(Certainty::Confirmed)),
            ("likely", coverage.likely, count(Certainty::Likely)),
            ("possible", coverage.possible, count(Certainty::Possible)),
            ("total", self.answer.total, results.len()),
        ];
        for (name, claimed, listed) in counts {
            if claimed != listed {
                let problem = format!("`{name}` is {claimed}, but {listed} are listed");
                self.problems.push(problem);
            }
        }

        if coverage.complete && (coverage.possible > 0 || !coverage.gaps.is_empty()) {
            let problem = "complete in spite of a gap or a possible site";
            self.problems.push(problem.to_owned());
        }
        if self.query.complete && !coverage.complete && self.witness != Witness::Syntax {
            self.problems.push("not complete".to_owned());
        }
        for kind in &self.query.gaps {
            if !coverage.gaps.iter().any(|gap| gap.kind == *kind) {
                self.problems.push(format!("the gap `{kind}` is missing"));
            }
        }
    }

    fn expected(&self, list: List) -> BTreeMap<Position, &'a Expectation> {
        let all = self.case.expectations_of(self.query);
        all.filter(|it| it.list == list).map(|it| (it.position.clone(), it)).collect()
    }

    fn reason_for_ruling_out(&self, position: &Position) -> Option<&'a str> {
        let mut places = self.answer.ruled_out.iter();
        let place = places.find(|it| Position::new(&it.path, it.line, it.column) == *position)?;
        place.reason.as_deref()
    }

    fn report(&mut self, position: &Position, problem: &str) {
        let source = self.case.source_line(position).unwrap_or("(no such line)");
        let column = position.column;
        let report = format!("{position}: {problem}\n    | {source}\n    | {:>column$}", "^");
        self.problems.push(report);
    }
}

fn differences(expected: &Expectation, site: &Site) -> Vec<String> {
    let mut wanted = Vec::new();
    if !expected.certainties.contains(&site.certainty) {
        let allowed: Vec<_> = expected.certainties.iter().map(Certainty::to_string).collect();
        wanted.push(allowed.join("/"));
    }
    if expected.dispatch != site.dispatch {
        wanted.push(format!("dispatch={}", expected.dispatch));
    }
    if expected.cycle != site.cycle {
        wanted.push(format!("cycle={}", expected.cycle));
    }
    let actual = properties(site);
    for (name, value) in &expected.properties {
        if actual[name.as_str()] != *value {
            wanted.push(format!("{name}={value}"));
        }
    }
    wanted.iter().map(|it| format!("expected {it}")).collect()
}

/// The properties of a site as a marker would spell them, with `-` for one that it lacks.
fn properties(site: &Site) -> BTreeMap<&'static str, String> {
    let name_in = |id: &Option<String>| Some(id.as_ref()?.rsplit_once(':')?.1.to_owned());
    let properties = [
        ("role", Some(site.role.clone())),
        ("in", name_in(&site.enclosing)),
        ("depth", site.depth.map(|depth| depth.to_string())),
        ("calls", name_in(&site.calls)),
        ("id", name_in(&site.id)),
    ];
    properties.map(|(name, value)| (name, value.unwrap_or_else(|| "-".to_owned()))).into()
}

fn describe(site: &Site) -> String {
    let mut words = vec![site.certainty.to_string()];
    words.extend(site.dispatch.then(|| "dispatch".to_owned()));
    words.extend(site.cycle.then(|| "cycle".to_owned()));
    let present = properties(site).into_iter().filter(|(_, it)| it != "-");
    words.extend(present.map(|(name, value)| format!("{name}={value}")));
    words.extend(site.reason.as_ref().map(|reason| format!("({reason})")));
    words.join(" ")
}
