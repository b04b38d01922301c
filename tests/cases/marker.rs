//! Reads the `«markers»` of a source file, and takes them out of it.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::Trial;

use crate::harness::Certainty;

/// What the markers of an archive say.
#[derive(Default)]
pub(super) struct Markers {
    pub(super) expectations: Vec<Expectation>,
    pub(super) anchors: Vec<(String, Position)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) path: String,
    pub(super) line: usize,
    pub(super) column: usize,
}

/// One clause of a marker, for one label. The label is empty if the clause has none.
pub(super) struct Expectation {
    pub(super) label: String,
    pub(super) position: Position,
    pub(super) list: List,
    pub(super) presence: Presence,
    pub(super) certainties: Vec<Certainty>,
    pub(super) dispatch: bool,
    pub(super) cycle: bool,
    /// The other properties that the clause pins down, such as `("role", "call")`.
    pub(super) properties: Vec<(String, String)>,
}

/// The list of an answer in which a site belongs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Results,
    RuledOut,
    Mentioned,
}

/// When a site has to be in its list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Always,
    /// Unless it is the declaration that the answer gives as its `symbol`.
    UnlessTheSymbol,
    Optional,
}

impl Markers {
    /// Records the markers of one line, and returns the line without them.
    pub(super) fn strip(&mut self, path: &str, line: usize, mut rest: &str) -> Result<String> {
        let mut plain = String::new();
        while let Some((before, opened)) = rest.split_once('«') {
            let (marker, after) = opened.split_once('»').context("a marker is not closed")?;
            let (text, clauses) = marker.split_once('|').unwrap_or((marker, ""));
            plain.push_str(before);
            let position = Position::new(path, line, plain.chars().count() + 1);
            for clause in clauses.split(';') {
                self.add_clause(clause.trim(), &position)?;
            }
            plain.push_str(text);
            rest = after;
        }
        plain.push_str(rest);
        ensure!(!plain.contains(['«', '»']), "a marker is not balanced");
        Ok(plain)
    }

    fn add_clause(&mut self, clause: &str, position: &Position) -> Result<()> {
        if clause.starts_with('@') {
            self.anchors.push((clause.to_owned(), position.clone()));
            return Ok(());
        }
        let (labels, words) = clause.split_once(':').unwrap_or(("", clause));
        for label in labels.split(',') {
            let mut expectation = Expectation::confirmed(label.trim(), position);
            for word in words.split_whitespace() {
                expectation.refine(word)?;
            }
            self.expectations.push(expectation);
        }
        Ok(())
    }
}

impl Expectation {
    fn confirmed(label: &str, position: &Position) -> Self {
        Self {
            label: label.to_owned(),
            position: position.clone(),
            list: List::Results,
            presence: Presence::Always,
            certainties: vec![Certainty::Confirmed],
            dispatch: false,
            cycle: false,
            properties: Vec::new(),
        }
    }

    fn refine(&mut self, word: &str) -> Result<()> {
        match word {
            "dispatch" => self.dispatch = true,
            "cycle" => self.cycle = true,
            "optional" => self.presence = Presence::Optional,
            "declaration" => {
                self.presence = Presence::UnlessTheSymbol;
                self.refine("definition")?;
            }
            "ruled_out" => self.list = List::RuledOut,
            "mention" => self.list = List::Mentioned,
            "call" | "read" | "write" | "type" | "import" | "export" | "definition" => {
                self.properties.push(("role".into(), word.into()));
            }
            _ => match word.split_once('=') {
                Some((name @ ("in" | "depth" | "calls" | "id"), value)) => {
                    self.properties.push((name.into(), value.into()));
                }
                _ => self.certainties = word.split('/').map(certainty).collect::<Result<_>>()?,
            },
        }
        Ok(())
    }
}

impl Position {
    pub(super) fn new(path: &str, line: usize, column: usize) -> Self {
        let path = path.to_owned();
        Self { path, line, column }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}

fn certainty(word: &str) -> Result<Certainty> {
    Ok(match word {
        "confirmed" => Certainty::Confirmed,
        "likely" => Certainty::Likely,
        "possible" => Certainty::Possible,
        _ => bail!("unknown word `{word}` in a marker"),
    })
}

pub(super) fn trial() -> Trial {
    Trial::test("marker::a_marker_leaves_its_text_and_counts_columns_in_characters", || {
        a_marker_leaves_its_text_and_counts_columns_in_characters();
        Ok(())
    })
}

fn a_marker_leaves_its_text_and_counts_columns_in_characters() {
    let mut markers = Markers::default();
    let plain = markers.strip("a.py", 3, "é = «f»(«g|@here; a,b: likely»)");
    assert_eq!(plain.unwrap(), "é = f(g)");
    let found = markers.expectations.iter();
    let found: Vec<_> = found.map(|it| (&*it.label, it.position.column)).collect();
    assert_eq!(found, [("", 5), ("a", 7), ("b", 7)]);
    assert_eq!(markers.anchors[0].1.to_string(), "a.py:3:7");
}
