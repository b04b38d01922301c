//! One file's cards. A large repo has millions, so they stay on disk until one is wanted.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::names::Silhouette;
use super::{Card, Document, Filing};
use crate::base::model::SymbolKind;
use crate::base::text::is_word_char;

/// So many cards are stored and fetched together.
pub(super) const HAND: usize = 32;

/// What is always in memory.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    silhouettes: Box<[Silhouette]>,
    /// The words in code that the parser could not follow, each once. Absent if it followed all.
    garbled: Option<Box<str>>,
}

/// Gives the hand that starts at an ordinal.
type Fetch = Box<dyn Fn(usize) -> Box<[Card]> + Send + Sync>;

pub struct Deck {
    summary: Summary,
    hands: Box<[OnceLock<Box<[Card]>>]>,
    fetch: Fetch,
}

impl Summary {
    pub fn new<'a>(documents: &[Document], garbled: impl IntoIterator<Item = &'a str>) -> Summary {
        let mut garbled = garbled.into_iter().peekable();
        let words = garbled.peek().is_some().then(|| garbled.flat_map(words).collect::<BTreeSet<_>>());
        Summary {
            silhouettes: documents.iter().map(|it| Silhouette::of(&it.card)).collect(),
            garbled: words.map(|words| Vec::from_iter(words).join(" ").into()),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.silhouettes.len()
    }
}

impl Deck {
    pub(super) fn new(summary: Summary, fetch: Fetch) -> Deck {
        Deck { hands: (0..summary.len().div_ceil(HAND)).map(|_| OnceLock::new()).collect(), summary, fetch }
    }

    pub fn of(filing: &Arc<Filing>) -> Deck {
        let filing = Arc::clone(filing);
        let summary = filing.summary.clone();
        Deck::new(
            summary,
            Box::new(move |at| filing.documents[at..].iter().take(HAND).map(|it| it.card.clone()).collect()),
        )
    }

    pub fn len(&self) -> usize {
        self.summary.len()
    }

    pub fn silhouettes(&self) -> &[Silhouette] {
        &self.summary.silhouettes
    }

    /// It fetches no card.
    pub fn kind(&self, ordinal: usize) -> Option<SymbolKind> {
        self.silhouettes().get(ordinal).map(|it| it.kind)
    }

    pub fn card(&self, ordinal: usize) -> &Card {
        let (hand, place) = (ordinal / HAND, ordinal % HAND);
        &self.hands[hand].get_or_init(|| (self.fetch)(hand * HAND))[place]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Card> {
        (0..self.len()).map(|ordinal| self.card(ordinal))
    }

    pub fn is_garbled(&self) -> bool {
        self.summary.garbled.is_some()
    }

    /// Whether code that the parser could not follow may define `name`, or a name that holds it.
    pub fn may_hide(&self, name: &str) -> bool {
        self.summary.garbled.as_ref().is_some_and(|garbled| words(name).all(|word| garbled.contains(word)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}
