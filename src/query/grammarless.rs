//! Gives symbols to files whose language has a server and no grammar.
//!
//! What a server says depends on more than the file, so these sources last for one question and are never stored.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Spot;
use super::servers::Servers;
use crate::base::model::{Question, SymbolKind};
use crate::lsp::{Hit, Lease, Listed};
use crate::resolve::{Decl, Source};
use crate::syntax::{Heading, Spelling, TokenId, from_words};

impl Servers<'_> {
    /// The server that would give `source` its symbols. Questions that edit or compare code need a real grammar.
    pub fn outliner(&self, source: &Source) -> Option<&str> {
        let can_do_with_words = match &self.request.question {
            Question::References { .. } | Question::Callers { .. } | Question::Definition { .. } => true,
            Question::Outline { focus, .. } => focus.is_empty(),
            _ => false,
        };
        let applies = can_do_with_words && (source.language.is_none() || source.is_grammarless());
        applies.then(|| Some(self.config.servers_by_extension(source.path()).first()?.0)).flatten()
    }

    /// `sources`, with symbols in each one that only a server can give them to.
    pub fn outlined(&self, sources: Vec<Arc<Source>>) -> Vec<Arc<Source>> {
        let lacks_symbols = |it: &Source| it.language.is_none() && self.outliner(it).is_some();
        let bare: Vec<_> =
            sources.iter().filter(|it| lacks_symbols(it)).map(|it| self.worded(it, Vec::new())).collect();
        if bare.is_empty() {
            return sources;
        }
        let outlines = RefCell::new(FxHashMap::default());
        self.ask_each(&bare, &async |source: &Arc<Source>, lease: &Lease<'_>| {
            let listed = lease.outline().await?;
            outlines.borrow_mut().insert(Arc::clone(&source.file.path), listed);
            Ok(())
        });
        let mut outlines = outlines.into_inner();
        let heading = |Listed { label, kind, whole, name_from }| Heading { label, kind, whole, name_from };
        let complete = |source: Arc<Source>| {
            if !lacks_symbols(&source) {
                return source;
            }
            let listed = outlines.remove(source.path()).unwrap_or_default();
            let source = self.worded(&source, listed.into_iter().map(heading).collect());
            self.resolver.adopt(&source);
            source
        };
        sources.into_iter().map(complete).collect()
    }

    /// Gives symbols to the files that `hits` lie in.
    pub fn outline_around(&self, hits: &[Hit]) {
        let sources = hits.iter().filter_map(|hit| self.resolver.source_at(hit.path.as_ref()?));
        let distinct: FxHashMap<_, _> = sources.map(|it| (Arc::clone(&it.file.path), it)).collect();
        self.outlined(distinct.into_values().collect());
    }

    /// The symbol that the server takes a word for. An outline leaves out locals, and some servers give none.
    pub fn symbol_of_word(&self, source: &Arc<Source>, token: TokenId) -> Option<Decl> {
        let spot = Spot { source: Arc::clone(source), offset: source.facts[token].span.start };
        let hits = self.probe(&[spot], source, &[]).remove(&0)?;
        self.outline_around(&hits);
        let listed = hits.iter().flat_map(|hit| self.landing(hit)).find_map(|it| it.symbol().cloned());
        listed.or_else(|| hits.iter().find_map(|hit| self.declare(hit, source.word(token))))
    }

    /// Adds a symbol called `name` to the outline of the file that `hit` is in, if its line has that word.
    fn declare(&self, hit: &Hit, name: &str) -> Option<Decl> {
        let source = self.resolver.source_at(hit.path.as_ref()?).filter(|it| it.is_grammarless())?;
        let name_from = hit.offset_in(&source.text)?;
        let whole = source.text.line_around(name_from);
        let known = source.facts.defs().map(|(_, def)| Heading {
            label: source.text.slice(def.name).to_owned(),
            kind: def.kind,
            whole: def.whole,
            name_from: def.name.start,
        });
        let new = Heading { label: name.to_owned(), kind: SymbolKind::Variable, whole, name_from };
        let source = self.worded(&source, known.chain([new]).collect());
        self.resolver.adopt(&source);
        let mut on_line = source.facts.tokens_in(whole).filter(|(_, token)| token.span.start >= name_from);
        let (_, token) = on_line.find(|(id, _)| source.word(*id).eq_ignore_ascii_case(name))?;
        Some(source.symbol(token.def?))
    }

    fn worded(&self, source: &Source, outline: Vec<Heading>) -> Arc<Source> {
        let servers = self.config.servers_by_extension(source.path());
        let language = servers.iter().find_map(|(_, spec)| spec.grammarless_of(source.path()));
        let (_, language) = language.expect("only a file that a server claims is read by its words");
        let spelling = Spelling { comment: language.comment.as_deref(), name_chars: &language.name_chars };
        Arc::new(source.with_facts(from_words(&source.text, spelling, outline)))
    }
}
