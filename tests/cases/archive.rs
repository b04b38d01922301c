//! Parses an archive into its intent, its queries and its files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::marker::{Expectation, Markers, Position};

pub(super) struct Case {
    pub(super) intent: String,
    pub(super) queries: Vec<Query>,
    pub(super) files: BTreeMap<String, Entry>,
    expectations: Vec<Expectation>,
}

pub(super) struct Query {
    /// The query as it was written, for reports.
    pub(super) line: String,
    label: String,
    pub(super) tool: String,
    pub(super) arguments: Map<String, Value>,
    pub(super) complete: bool,
    pub(super) gaps: Vec<String>,
}

pub(super) enum Entry {
    File { text: String, tracked: bool },
    Link { target: String },
}

impl Case {
    pub(super) fn parse(archive: &str) -> Result<Self> {
        let lines: Vec<_> = archive.lines().collect();
        let mut sections = lines.chunk_by(|_, next| title(next).is_none());
        let header = sections.next().context("the archive is empty")?;

        let mut markers = Markers::default();
        let mut files = BTreeMap::new();
        for section in sections {
            let title = title(section[0]).context("a file has no title")?;
            let (path, entry) = parse_entry(title, &section[1..], &mut markers)?;
            let earlier = files.insert(path.to_owned(), entry);
            ensure!(earlier.is_none(), "{path} appears twice");
        }

        let mut blocks = header.chunk_by(|_, next| !next.starts_with('>'));
        let intent = blocks.next().unwrap_or_default().join("\n");
        ensure!(!intent.starts_with('>'), "the intent is missing");
        let queries = blocks.map(|block| Query::parse(block[0], &block[1..], &markers));
        let queries: Vec<_> = queries.collect::<Result<_>>()?;
        ensure!(!queries.is_empty(), "the archive asks nothing");

        for it in &markers.expectations {
            let asked = queries.iter().any(|query| query.label == it.label);
            ensure!(asked, "{}: no query is labelled `{}`", it.position, it.label);
        }
        Ok(Self { intent: intent.trim().to_owned(), queries, files, expectations: markers.expectations })
    }

    pub(super) fn expectations_of(&self, query: &Query) -> impl Iterator<Item = &Expectation> {
        self.expectations.iter().filter(|it| it.label == query.label)
    }

    pub(super) fn source_line(&self, position: &Position) -> Option<&str> {
        match self.files.get(&position.path)? {
            Entry::File { text, .. } => text.lines().nth(position.line.checked_sub(1)?),
            Entry::Link { .. } => None,
        }
    }
}

impl Query {
    fn parse(line: &str, checks: &[&str], markers: &Markers) -> Result<Self> {
        let mut words = line.split_whitespace().skip(1).peekable();
        let label = words.next_if(|word| word.ends_with(':')).unwrap_or("");
        let (Some(tool), Some(target)) = (words.next(), words.next()) else {
            bail!("`{line}` needs a tool and a target");
        };
        let target = match markers.anchors.iter().find(|(name, _)| name == target) {
            Some((_, position)) => position.to_string(),
            None if target.starts_with('@') => bail!("no marker is named {target}"),
            None => target.to_owned(),
        };

        let mut query = Self {
            line: line.to_owned(),
            label: label.trim_end_matches(':').to_owned(),
            tool: tool.to_owned(),
            arguments: Map::from_iter([("target".to_owned(), target.into())]),
            complete: false,
            gaps: Vec::new(),
        };
        for word in words {
            let Some((name, value)) = word.split_once('=') else {
                bail!("`{word}` is not ARGUMENT=VALUE");
            };
            let value = serde_json::from_str(value).unwrap_or_else(|_| value.into());
            query.arguments.insert(name.to_owned(), value);
        }
        for check in checks {
            match check.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["complete"] => query.complete = true,
                ["gap", kind] => query.gaps.push(kind.to_owned()),
                _ => bail!("unknown check `{check}`"),
            }
        }
        Ok(query)
    }
}

pub(super) fn title(line: &str) -> Option<&str> {
    line.strip_prefix("-- ")?.strip_suffix(" --")
}

fn parse_entry<'a>(title: &'a str, lines: &[&str], markers: &mut Markers) -> Result<(&'a str, Entry)> {
    if let Some((path, target)) = title.split_once(" -> ") {
        let target = target.to_owned();
        return Ok((path, Entry::Link { target }));
    }
    let (path, note) = title.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).unwrap_or((title, ""));
    ensure!(["", "tracked", "crlf"].contains(&note), "{path}: unknown note `{note}`");
    let mut text = String::new();
    for (number, line) in (1..).zip(lines) {
        let plain = markers.strip(path, number, line);
        text += &plain.with_context(|| format!("{path}:{number}"))?;
        text += if note == "crlf" { "\r\n" } else { "\n" };
    }
    let tracked = note == "tracked";
    Ok((path, Entry::File { text, tracked }))
}
