//! Sorts every word match into a candidate, a mention or prose.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::search_names::SearchNames;
use super::{AuditSubject, Finding, Mention, Verdict, Wanted};
use crate::base::model::{Location, NonReference, Role, Span, SymbolKind};
use crate::base::text::{Text, Words, ends_with_blank_escape, is_word_char};
use crate::lang::{Language, Traits};
use crate::query::Query;
use crate::resolve::{Resolution, Source};
use crate::syntax::{Expr, Flags, Form, Plain, Reading, TextKind, Token, TokenId, TokenMarks, is_name_in_string};
use crate::workspace::File;

pub(super) struct Occurrences {
    pub candidates: Vec<Candidate>,
    pub mentions: Vec<Mention>,
    /// Where a class that runs the subject is used as a value.
    pub passed: Vec<Location>,
    /// Every file that was looked into.
    pub sources: Vec<Arc<Source>>,
    /// What was searched for.
    pub words: BTreeSet<String>,
}

pub(super) struct Candidate {
    pub source: Arc<Source>,
    pub span: Span,
    pub kind: CandidateKind,
}

pub(super) enum CandidateKind {
    /// A name in code, with what scope and import rules make of it.
    Token(TokenId, Vec<Resolution>),
    /// A method constructs its own class without naming it, as with `cls()`.
    OwnClass(TokenId),
    /// A call loads a module that exports the symbol under no name, and gives the result no name either.
    Loaded,
    /// A word in source that has no grammar, or that the grammar could not follow.
    Word,
}

pub(super) fn find(query: &Query, subject: &AuditSubject, is_wanted: Wanted) -> Occurrences {
    let symbols: Vec<_> = [subject.symbol.clone()].into_iter().chain(subject.constructed.iter().cloned()).collect();
    let reach = SearchNames::of(query, &symbols);
    let (facts, def) = (&subject.symbol.source.facts, subject.symbol.def());
    let home = (facts.is_local(def.symbol) && !subject.escapes).then(|| facts[def.scope].span);
    let finder =
        Finder { query, subject, words: Words::new(reach.names.iter().chain(reach.exported())), reach: &reach, home };
    let sources: Vec<_> = reach.sources.values().filter(|it| is_wanted(it)).cloned().collect();
    let in_time = |(index, source)| query.gaps.has_time_for(index).then(|| finder.in_source(source));
    let (candidates, mentions): (Vec<_>, Vec<_>) = sources.par_iter().enumerate().filter_map(in_time).unzip();
    let unrelated = reach
        .unrelated
        .values()
        .filter(|it| finder.home.is_none() && query.scope.contains(&it.path))
        .flat_map(|file| finder.in_unrelated(file));
    let mut mentions: Vec<_> = mentions.into_iter().flatten().chain(unrelated).collect();
    mentions.sort_by(|a, b| a.non_reference.location.cmp(&b.non_reference.location));
    let passed = sources
        .iter()
        .filter(|_| !subject.constructed.is_empty())
        .flat_map(|source| finder.passed_classes(source))
        .collect();
    let words = reach.names.iter().chain(&reach.aliases).chain(reach.spellings()).cloned().collect();
    Occurrences { words, candidates: candidates.into_iter().flatten().collect(), mentions, passed, sources }
}

struct Finder<'a> {
    query: &'a Query<'a>,
    subject: &'a AuditSubject,
    reach: &'a SearchNames<'a>,
    words: Words,
    /// The stretch of its own file that a local is visible in.
    home: Option<Span>,
}

impl Finder<'_> {
    fn in_source(&self, source: &Arc<Source>) -> (Vec<Candidate>, Vec<Mention>) {
        let (facts, text, family) = (&source.facts, &*source.text, self.subject.symbol.language().family());
        let tokens = self
            .query
            .gaps
            .in_time(self.worth_a_look(source))
            .filter_map(|id| Some((facts[id].span, self.token_in_scope(source, id)?)));
        let mut found: Vec<_> = tokens.chain(self.loads(source).map(|span| (span, CandidateKind::Loaded))).collect();

        let mut mentions = Vec::new();
        let plain = source.language.is_none().then(|| Plain::of(source.path(), text.as_str()));
        let reader = plain.map(|plain| plain.reader(text, family));
        let examples = self.doc_tests_in(source);
        for word in self
            .query
            .gaps
            .in_time(self.whole_words(text))
            .filter(|word| self.is_in_scope(source, word.start) && facts.token_at(word.start).is_none())
        {
            match reader.as_ref().map_or_else(|| self.read_in_code(source, word), |reader| reader.read(word)) {
                _ if examples.iter().any(|line| line.covers(word)) => found.push((word, CandidateKind::Word)),
                Reading::Candidate => found.push((word, CandidateKind::Word)),
                Reading::Mention => mentions.push(self.mention(&source.file, text, word)),
                Reading::Nothing => {}
            }
        }
        if plain == Some(Plain::Source(Some(family))) {
            found.extend(self.imports_by_word(text).map(|word| (word, CandidateKind::Word)));
        }
        found.sort_by_key(|(span, _)| span.start);
        found.dedup_by_key(|(span, _)| span.start);
        (found.into_iter().map(|(span, kind)| Candidate { source: Arc::clone(source), span, kind }).collect(), mentions)
    }

    /// The lines of a page that are run because source includes it in its docs.
    fn doc_tests_in(&self, page: &Source) -> Vec<Span> {
        if !Plain::is_documentation(page.path()) {
            return Vec::new();
        }
        let language = self.subject.symbol.language();
        language.uses.examples_in_page(page.text.as_str(), &|| self.query.files.lines_including(page.path()))
    }

    /// A construction can be spelled in many ways. Any other use spells a name or an alias.
    fn worth_a_look(&self, source: &Source) -> Vec<TokenId> {
        let (text, facts) = (source.text.as_str(), &source.facts);
        let own_class =
            self.subject.symbol.language().classes.own_class.iter().filter_map(|start| start.split('(').next());
        let by_convention =
            own_class.chain(["super", "base", "parent"]).filter(|_| !self.subject.constructed.is_empty());
        let words = self.reach.names.iter().chain(&self.reach.aliases).map(String::as_str).chain(by_convention);
        let starts =
            words.filter(|word| !word.is_empty()).flat_map(|word| memchr::memmem::find_iter(text.as_bytes(), word));
        let mut tokens: Vec<_> = starts.filter_map(|at| facts.token_at(at as u32)).collect();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    fn in_unrelated(&self, file: &Arc<File>) -> Vec<Mention> {
        let Ok(text) = self.query.snapshot.read(file) else { return Vec::new() };
        // A shell script can hold code of any language, as in `python -c "from m import f"`.
        let language = file.language.or_else(|| Language::from_shebang(text.as_str()));
        let plain = if language.is_some_and(|language| language.has(Traits::HOLDS_OTHER_CODE)) {
            Plain::Source(None)
        } else {
            Plain::Unrelated
        };
        let reader = plain.reader(&text, self.subject.symbol.language().family());
        let mentions = self.whole_words(&text).filter(|&word| reader.read(word) != Reading::Nothing);
        mentions.map(|word| self.mention(file, &text, word)).collect()
    }

    /// Reads a word of a parsed file that is no token.
    fn read_in_code(&self, source: &Source, word: Span) -> Reading {
        let symbol = &self.subject.symbol;
        // The keys of a typed dictionary are written as strings, and so are those that a type picks.
        let is_key = |text_kind| {
            let mut bases = symbol.def().parent.into_iter().flat_map(|owner| &symbol.source.facts[owner].bases);
            let in_dictionary =
                bases.any(|base| matches!(*base, Expr::Token(base) if symbol.language().classes.dictionary_bases.contains(&symbol.source.word(base))));
            let naming = |name: &str| {
                let files = self.query.files.of_family_holding(&[name.to_owned()].into(), symbol.language().family());
                self.query.files.load(&files, true)
            };
            let is_picked =
                || text_kind == TextKind::TypeString && symbol.language().uses.may_be_key(source, word, &naming);
            matches!(symbol.kind(), SymbolKind::Field | SymbolKind::Method) && is_picked()
                || (symbol.kind() == SymbolKind::Field && in_dictionary)
        };
        match source.facts.comment_or_string_at(word.start) {
            _ if source.text.is_uncertain() => Reading::Candidate,
            Some((_, TextKind::Comment)) => Reading::Nothing,
            Some((string, text_kind)) if string == word && is_key(text_kind) => Reading::Candidate,
            Some((string, _))
                if is_name_in_string(&source.text, string, word)
                    && source.facts.imports.binary_search(&string).is_err() =>
            {
                Reading::Mention
            }
            None if source.facts.is_in_error(word.start) => Reading::Candidate,
            _ => Reading::Nothing,
        }
    }

    /// Where a class that runs the subject is handed on, to be constructed under some other name.
    fn passed_classes(&self, source: &Arc<Source>) -> Vec<Location> {
        let is_passed = |&(id, token): &(TokenId, &Token)| {
            let is_ours = |resolution: &Resolution| {
                resolution
                    .symbol()
                    .is_some_and(|it| self.subject.constructed.contains(&self.query.resolver.canonical(it)))
            };
            let is_taken_apart = || match source.past_type_arguments(id) {
                Some(rest) => rest.starts_with(['(', '.']),
                None => token.marks.intersects(TokenMarks::HAS_MEMBER | TokenMarks::IS_SUBSCRIPTED),
            };
            token.role == Role::Read
                && !token.is_non_executing
                && (self.reach.names.contains(source.word(id)) || self.reach.aliases.contains(source.word(id)))
                && !is_taken_apart()
                && self.query.resolver.resolve(source, id).iter().any(is_ours)
        };
        let tokens = source.facts.tokens().filter(|_| !source.has(Traits::FIXED_MEMBERS)).filter(is_passed);
        tokens.map(|(_, token)| self.query.show.location(source.path(), &source.text, token.span.start)).collect()
    }

    fn is_in_scope(&self, source: &Arc<Source>, offset: u32) -> bool {
        self.home.is_none_or(|home| *source == self.subject.symbol.source && home.contains(offset))
    }

    /// Out of a local's scope, only a parameter has candidates: keywords, and its twins in other declarations.
    fn token_in_scope(&self, source: &Arc<Source>, id: TokenId) -> Option<CandidateKind> {
        let (token, symbol) = (&source.facts[id], &self.subject.symbol);
        if token.span == symbol.def().name && *source == symbol.source {
            None
        } else if self.is_in_scope(source, token.span.start) {
            self.token(source, id)
        } else {
            let is_twin = |resolution: &Resolution| {
                resolution.symbol().is_some_and(|it| self.query.resolver.canonical(it) == *symbol)
            };
            let belongs = |kind: &CandidateKind| {
                matches!(token.form, Form::Keyword(_))
                    || matches!(kind, CandidateKind::Token(_, resolutions) if resolutions.iter().any(is_twin))
            };
            let may_belong =
                symbol.kind() == SymbolKind::Parameter && matches!(token.form, Form::Keyword(_) | Form::Name);
            may_belong.then(|| self.token(source, id)).flatten().filter(belongs)
        }
    }

    fn token(&self, source: &Arc<Source>, id: TokenId) -> Option<CandidateKind> {
        let (token, word, symbol) = (&source.facts[id], source.word(id), &self.subject.symbol);
        let is_call = source.role_of_class(id) == Role::Call && !token.is_non_executing;
        if is_call
            && symbol.language().classes.own_class.iter().any(|start| {
                start.starts_with(word) && source.text.as_str()[token.span.range().start..].starts_with(start)
            })
        {
            let class = source.facts.class_around(token.scope).map(|class| source.symbol(class));
            if class.is_some_and(|class| self.subject.constructed.contains(&class)) {
                return Some(CandidateKind::OwnClass(id));
            }
        }
        let is_constructor = symbol.kind() == SymbolKind::Constructor;
        let spells_name = self.reach.names.contains(word);
        let may_lead_here = spells_name
            || self.reach.aliases.contains(word)
            || (is_constructor && is_call && token.form == Form::Super);
        let names_constructor =
            word == symbol.name() && (token.def.is_some() || !source.has(Traits::CLASS_NAMED_CONSTRUCTORS));
        let is_class =
            token.def.is_some_and(|def| source.facts[def].kind.is_type() || source.facts[def].is(Flags::ALIAS));
        let names_constructor = names_constructor && !is_class;
        // Of a class's uses, only its calls are its constructor's.
        if !may_lead_here || (is_constructor && !is_call && !names_constructor) {
            return None;
        }
        let resolutions = self.query.resolver.resolve(source, id);
        let is_keyword = token.def.is_some_and(|def| source.facts[def].is(Flags::NAMELESS));
        (!is_keyword && (spells_name || self.reach.leads_here(&resolutions)))
            .then_some(CandidateKind::Token(id, resolutions))
    }

    /// The specifiers in calls such as `lazy(() => import("./page"))`, where no token names what is loaded.
    fn loads(&self, source: &Arc<Source>) -> impl Iterator<Item = Span> {
        let facts = &source.facts;
        // A stub does not tell statements from calls.

        let is_call = |span: &Span| !source.is_stub() && facts.import_statement_at(span.start).is_none();
        let mut loads: Vec<_> = facts
            .imports
            .iter()
            .copied()
            .filter(|span| is_call(span) && self.reach.imports_nameless(source, *span))
            .collect();
        if !loads.is_empty() {
            let receivers = facts
                .tokens()
                .filter_map(|(_, token)| if let Form::Member(receiver) = token.form { Some(receiver) } else { None });
            let values = receivers.chain(facts.defs().map(|(_, def)| def.value));
            let named: FxHashSet<_> =
                values.filter_map(|value| if let Expr::Module(span) = value { Some(span) } else { None }).collect();
            loads.retain(|span| !named.contains(span));
        }
        loads.into_iter()
    }

    /// Where a file with no grammar imports a module that exports the symbol under no name.
    fn imports_by_word(&self, text: &Text) -> impl Iterator<Item = Span> {
        let stems = Words::new(self.reach.spellings().iter().filter(|it| it.starts_with(is_word_char)));
        let ends_specifier = |word: &Span| {
            let rest = text.as_str()[word.range().end..].trim_start_matches(|c| is_word_char(c) || c == '.');
            rest.starts_with(['"', '\'']) && text.as_str()[..word.range().start].ends_with('/')
        };
        stems.find(text.as_str().as_bytes()).filter(ends_specifier).collect::<Vec<_>>().into_iter()
    }

    fn whole_words<'t>(&'t self, text: &'t Text) -> impl Iterator<Item = Span> + 't {
        let text = text.as_str();
        let is_whole = |word: &Span| {
            let before = &text[..word.range().start];
            (!before.ends_with(is_word_char) || ends_with_blank_escape(before.as_bytes()))
                && !text[word.range().end..].starts_with(is_word_char)
        };
        self.words.find(text.as_bytes()).filter(is_whole)
    }

    fn mention(&self, file: &Arc<File>, text: &Text, word: Span) -> Mention {
        let reason =
            if file.language.is_some() { "a string holds the name" } else { "a file that is not code holds the name" };
        let non_reference = NonReference {
            location: self.query.show.location(&file.path, text, word.start),
            reason: reason.to_owned(),
            proof: None,
            text: self.query.show.snippet(text, word.start),
        };
        Mention { file: Arc::clone(file), offset: word.start, non_reference }
    }
}

impl Candidate {
    pub fn token(&self) -> Option<TokenId> {
        match self.kind {
            CandidateKind::Token(id, _) | CandidateKind::OwnClass(id) => Some(id),
            CandidateKind::Loaded | CandidateKind::Word => None,
        }
    }

    pub fn resolutions(&self) -> &[Resolution] {
        if let CandidateKind::Token(_, resolutions) = &self.kind { resolutions } else { &[] }
    }

    /// The key that a destructured name was taken from.
    pub fn taken_from(&self) -> Option<(&Arc<Source>, Span)> {
        let CandidateKind::Token(_, resolutions) = &self.kind else { return None };
        resolutions.iter().filter_map(Resolution::symbol).find_map(|it| match it.def().value {
            Expr::Token(key) if it.def().is(Flags::ALIAS) => Some((&it.source, it.source.facts[key].span)),
            _ => None,
        })
    }

    fn role_as_class(&self) -> Option<Role> {
        let CandidateKind::Token(id, resolutions) = &self.kind else { return None };
        let is_class = resolutions.iter().all(|it| it.symbol().is_none_or(|symbol| symbol.kind() == SymbolKind::Class));
        is_class.then(|| self.source.role_of_class(*id))
    }

    pub fn finding(&self, verdict: Verdict) -> Finding {
        let source = &self.source;
        let token = self.token().map(|id| &source.facts[id]);
        let is_called =
            source.text.as_str()[self.span.range().end..].trim_start_matches(['"', '\'', ')']).starts_with('(');
        let role = token.map_or(if is_called { Role::Call } else { Role::Read }, |token| token.role);
        let role = self.role_as_class().unwrap_or(role);
        // A key in an object literal sets the field that a type declares.
        let sets_field = matches!(verdict, Verdict::Confirmed(_) | Verdict::Possible { .. })
            && token
                .and_then(|token| token.def)
                .is_some_and(|def| super::hierarchy::is_literal_field(&source.symbol(def)));
        let receiver = token.and_then(|token| match token.form {
            Form::Member(Expr::Token(receiver)) => Some(source.word(receiver).to_owned()),
            Form::Member(receiver) => source.facts.callee(receiver).map(|callee| format!("{}()", source.word(callee))),
            _ => None,
        });
        let (role, is_non_executing) =
            (if sets_field { Role::Write } else { role }, token.is_some_and(|token| token.is_non_executing));
        Finding {
            source: Arc::clone(source),
            span: self.span,
            role,
            is_non_executing,
            receiver,
            verdict,
            is_settled: false,
            crossing: None,
            tie: None,
        }
    }
}
