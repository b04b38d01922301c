//! One file's symbol records. A large repo has millions, so they stay on disk until one is wanted.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::names::NameSignature;
use super::{FileDocuments, SearchDocument, SymbolRecord};
use crate::base::model::SymbolKind;
use crate::base::text::is_word_char;

/// So many records are stored and fetched together.
pub(super) const BLOCK: usize = 32;

/// What is always in memory.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileSummary {
    name_signatures: Box<[NameSignature]>,
    /// The words in code that has syntax errors, each once. Absent if the file has none.
    unparsed_words: Option<Box<str>>,
}

/// Gives the block that starts at an ordinal.
type FetchBlock = Box<dyn Fn(usize) -> Box<[SymbolRecord]> + Send + Sync>;

pub struct FileSymbols {
    summary: FileSummary,
    blocks: Box<[OnceLock<Box<[SymbolRecord]>>]>,
    fetch: FetchBlock,
}

impl FileSummary {
    pub fn new<'a>(documents: &[SearchDocument], unparsed: impl IntoIterator<Item = &'a str>) -> FileSummary {
        let mut unparsed = unparsed.into_iter().peekable();
        let words = unparsed.peek().is_some().then(|| unparsed.flat_map(words).collect::<BTreeSet<_>>());
        FileSummary {
            name_signatures: documents.iter().map(|it| NameSignature::of(&it.record)).collect(),
            unparsed_words: words.map(|words| Vec::from_iter(words).join(" ").into()),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.name_signatures.len()
    }
}

impl FileSymbols {
    pub(super) fn new(summary: FileSummary, fetch: FetchBlock) -> FileSymbols {
        FileSymbols { blocks: (0..summary.len().div_ceil(BLOCK)).map(|_| OnceLock::new()).collect(), summary, fetch }
    }

    pub fn of(file: &Arc<FileDocuments>) -> FileSymbols {
        let file = Arc::clone(file);
        let summary = file.summary.clone();
        FileSymbols::new(
            summary,
            Box::new(move |at| file.documents[at..].iter().take(BLOCK).map(|it| it.record.clone()).collect()),
        )
    }

    pub fn len(&self) -> usize {
        self.summary.len()
    }

    pub fn name_signatures(&self) -> &[NameSignature] {
        &self.summary.name_signatures
    }

    /// It fetches no record.
    pub fn kind(&self, ordinal: usize) -> Option<SymbolKind> {
        self.name_signatures().get(ordinal).map(|it| it.kind)
    }

    pub fn record(&self, ordinal: usize) -> &SymbolRecord {
        let (block, place) = (ordinal / BLOCK, ordinal % BLOCK);
        &self.blocks[block].get_or_init(|| (self.fetch)(block * BLOCK))[place]
    }

    pub fn iter(&self) -> impl Iterator<Item = &SymbolRecord> {
        (0..self.len()).map(|ordinal| self.record(ordinal))
    }

    pub fn has_syntax_errors(&self) -> bool {
        self.summary.unparsed_words.is_some()
    }

    /// Whether code that the parser could not follow may define `name`, or a name that holds it.
    pub fn may_hide(&self, name: &str) -> bool {
        self.summary.unparsed_words.as_ref().is_some_and(|unparsed| words(name).all(|word| unparsed.contains(word)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}
