//! Lists the lines that fit a regex, each with the symbol around it.

use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::{FilteredSearch, MAX_HITS};
use crate::base::model::{SearchHit, SymbolKind};
use crate::workspace::File;

impl FilteredSearch<'_> {
    /// A pattern sees only what the asker may, or a few searches would spell a secret out.
    pub(super) fn fits(&self, regex: &Regex, text: &str) -> bool {
        regex.is_match(self.corpus.show.masked(text).as_deref().unwrap_or(text))
    }

    pub(super) fn by_pattern(&self, regex: &Regex) -> Vec<SearchHit> {
        let corpus = self.corpus;
        let files: Vec<_> = corpus.snapshot.own_files().filter(|file| self.admits(file)).collect();
        let matches = |file: &&Arc<File>| {
            corpus.budget.is_spent()
                || corpus.snapshot.text_satisfies(file, |text| self.fits(regex, text)).unwrap_or(true)
        };
        let matching: Vec<_> = files.into_par_iter().filter(matches).cloned().collect();
        let mut hits = Vec::new();
        for source in corpus.files.load(&matching, true) {
            let mut last_line = 0;
            for found in corpus.gaps.in_time(regex.find_iter(corpus.show.visible(&source.text).as_str())) {
                let offset = source.text.as_str().floor_char_boundary(found.start()) as u32;
                let line = source.text.position(offset).line;
                if std::mem::replace(&mut last_line, line) == line || hits.len() > MAX_HITS {
                    continue;
                }
                let named = source
                    .facts
                    .token_at(offset)
                    .and_then(|token| source.facts[token].def)
                    .filter(|&def| !source.facts.is_local(def));
                let on_line = || {
                    source
                        .facts
                        .tokens_in(source.text.line_around(offset))
                        .find_map(|(_, token)| token.def)
                        .filter(|&def| source.facts[def].kind.is_callable())
                };
                let symbol = source
                    .facts
                    .enclosing(offset)
                    .or(named)
                    .or_else(on_line)
                    .map(|def| source.symbol(def))
                    .filter(|it| it.kind() != SymbolKind::Import);
                if self.filters.kind.is_none_or(|kind| symbol.as_ref().is_some_and(|it| it.kind() == kind)) {
                    let (location, text) =
                        (corpus.show.location(source.path(), &source.text, offset), corpus.show.quote(&source, offset));
                    hits.push(SearchHit {
                        location,
                        id: None,
                        name: None,
                        kind: None,
                        likeness: None,
                        within: symbol.map(|it| corpus.show.id(&it)),
                        text,
                        commit: None,
                    });
                }
            }
        }
        hits
    }
}
