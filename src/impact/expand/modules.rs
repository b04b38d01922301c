//! The ways from a file to those that import it, render it or have it loaded.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{Expander, HUB_FILES};
use crate::audit;
use crate::base::model::{Certainty, EdgeKind, Gap, GapKind, Span, SymbolKind};
use crate::base::text::{Words, is_word_char};
use crate::frameworks::LinkedKey;
use crate::impact::node::Node;
use crate::impact::{data, loads};
use crate::lang::{Language, SetUpReach, Traits};
use crate::resolve::{Decl, Source};
use crate::syntax::{Form, ScopeId, TextKind};
use crate::workspace::is_test_path;

impl Expander<'_> {
    /// A module's own code runs for whoever imports it, or has it loaded by its name.
    pub(super) fn follow_module(&mut self, module: &Arc<Source>) {
        let query = self.query;
        if module.language.is_none() {
            if query.frameworks.is_unnamed_template(module.path()) {
                let message = format!("nothing is seen to render {}", query.show.path(module.path()));
                query.gaps.add(Gap::new(GapKind::Implicit, message, "a framework may make its name; run all tests"));
            }
            for tie in query.frameworks.ties_of_key(LinkedKey::File(module.path())) {
                self.add_use(audit::finding_of(tie), None);
            }
            for (source, span) in query.frameworks.inline_uses_of_template(module.path()) {
                self.add_place(EdgeKind::Mention, &source, span);
            }
            let is_named = !self.found.steps.is_empty();
            for (source, span) in if is_named { Vec::new() } else { data::readers(query, module.path()) } {
                self.add_place(EdgeKind::Mention, &source, span);
            }
        }
        self.pull(query.frameworks.file_triggers(module, self.manner.change.is_some()), module, Span::default());
        // A change to top-level code is not told apart from one to the handlers that are written in it.
        let (layout, is_changed) = (self.files.layout(module), self.manner.change.is_some());
        for &function in layout.handlers.iter().filter(|_| is_changed) {
            self.add(Node::Handler(Arc::clone(module), function), EdgeKind::Owner, Certainty::Likely, module, function);
        }
        if let Some((folder, reach)) = module.path().parent().zip(set_up_reach(module)) {
            self.follow_folder(module, folder, reach);
        }
        if !module.has(Traits::IMPORTS_RUN_FILES) {
            return;
        }
        if loads::is_program_of_folder(module) {
            self.follow_starts(module);
        }
        for (source, span) in loads::loaders_of(query, module.path(), module.family()) {
            self.add_place(EdgeKind::Import, &source, span);
        }
        let mut files =
            query.files.holding(&query.resolver.spellings(&module.file).into_iter().collect(), module.family());
        files.retain(|it| it.language.map(Language::family) == module.family());
        query.scope.searches_widely();
        let dotted = module.language.and_then(|language| language.imports.loaded_name(module));
        if let Some(dotted) = dotted.as_ref().filter(|_| files.len() > HUB_FILES) {
            // An absolute import spells the package too, and a relative one comes from inside it.
            let (package, folder) =
                (dotted.split('.').next().unwrap_or_default(), module.path().parent().unwrap_or(module.path()));
            let spelled = query.files.holding(&[dotted.clone(), format!("{package} import")].into(), None);
            files.retain(|it| it.path.starts_with(folder) || spelled.iter().any(|other| other.id == it.id));
        }
        self.found.work = files.len();
        if self.manner.change.is_none() && files.len() > HUB_FILES {
            self.found.hub = Some(std::mem::take(&mut self.found.work));
            return;
        }
        for (source, span) in loads::paths_to(query, module) {
            self.add_place(EdgeKind::Mention, &source, span);
        }
        let sources = query.files.load(&files, true);
        for source in &sources {
            for span in query.resolver.imports_of(source, &module.file) {
                if loads::is_in_function(source, span) {
                    self.add(self.files.holder(source, span.start), EdgeKind::Import, Certainty::Likely, source, span);
                } else if is_changed || !loads::is_for_types(query, source, span) {
                    self.add(Node::Module(Arc::clone(source)), EdgeKind::Import, Certainty::Likely, source, span);
                    break;
                }
            }
            // An alias that could not be read, such as a test runner's, may lead here too.
            for span in query.resolver.stray_imports(source, module.path()) {
                if loads::is_in_function(source, span) {
                    self.add_place(EdgeKind::Import, source, span);
                } else {
                    self.add(Node::Module(Arc::clone(source)), EdgeKind::Import, Certainty::Possible, source, span);
                }
            }
        }
        self.follow_loaders(module, &sources);
    }

    /// The function that a module has for the names that it lacks runs where one of those that it spells is asked for.
    /// Says whether the symbol is such a function.
    pub(super) fn follow_fallback(&mut self, symbol: &Decl) -> bool {
        let (query, rules) = (self.query, symbol.language().uses.value_rules().filter(|_| symbol.is_top_level()));
        let is_fallback = rules.is_some_and(|rules| rules.protocols.fall_back.contains(&symbol.name()));
        let names = if is_fallback { names_spelled_by(symbol) } else { BTreeSet::new() };
        if names.is_empty() {
            return false;
        }
        let words = Words::new(&names);
        for user in query.files.load(&query.files.of_family_holding(&names, symbol.language().family()), true) {
            let is_string =
                |word: Span| user.facts.comment_or_string_at(word.start).is_some_and(|(text, _)| text == word);
            let asks = |word: &Span| match user.facts.token_at(word.start) {
                Some(token) => {
                    matches!(user.facts[token].form, Form::Member(_) | Form::Import { .. })
                        && query.resolver.resolve(&user, token).iter().all(|meaning| meaning.symbol().is_none())
                }
                None => user != symbol.source && is_string(*word),
            };
            for word in words.find(user.text.as_str().as_bytes()).filter(asks) {
                self.add_place(EdgeKind::Reference, &user, word);
            }
        }
        true
    }

    pub(super) fn follow_starts(&mut self, script: &Source) {
        for (source, span) in loads::starts_of(self.query, script) {
            self.add_place(EdgeKind::Mention, &source, span);
        }
    }

    /// A string that is a module's dotted name may have it loaded or run.
    fn follow_loaders(&mut self, module: &Source, sources: &[Arc<Source>]) {
        let words = Words::new(module.language.and_then(|language| language.imports.loaded_name(module)));
        for source in sources {
            let is_named = |word: &Span| {
                let string =
                    source.facts.comment_or_string_at(word.start).filter(|(_, kind)| *kind == TextKind::String);
                string.is_some_and(|(string, _)| string.end == word.end && !source.text.slice(string).contains(' '))
            };
            for span in words.find(source.text.as_str().as_bytes()).filter(is_named) {
                self.add_place(EdgeKind::Mention, source, span);
            }
        }
    }

    /// The runner loads the module for every test in its reach.
    pub(super) fn follow_folder(&mut self, module: &Arc<Source>, folder: &Path, reach: SetUpReach) {
        let query = self.query;
        let mut files = query.snapshot.files_under(folder).to_vec();
        files.retain(|it| {
            it.language.map(Language::family) == module.family()
                && (it.name().contains("test") || is_test_path(it.path.strip_prefix(folder).unwrap_or(&it.path)))
                && (reach == SetUpReach::Below || it.path.parent() == Some(folder))
        });
        for source in query.files.load(&files, true).iter().filter(|source| !self.files.layout(source).cases.is_empty())
        {
            self.add(Node::Module(Arc::clone(source)), EdgeKind::Fixture, Certainty::Likely, source, Span::default());
        }
    }
}

/// The strings that can be names, in a function and in the variables of its file that it reads.
fn names_spelled_by(function: &Decl) -> BTreeSet<String> {
    let (source, facts) = (&function.source, &function.source.facts);
    let read = facts.tokens_in(function.def().whole).flat_map(|(id, _)| facts.bound_in(ScopeId::FILE, source.word(id)));
    let tables = read.map(|&def| &facts[def]).filter(|def| def.kind == SymbolKind::Variable);
    let code = Vec::from_iter(tables.chain([function.def()]).map(|def| def.whole));
    let strings = facts.comments_and_strings.iter().filter(|(text, _)| code.iter().any(|it| it.covers(*text)));
    let is_name = |text: &&str| text.chars().all(is_word_char) && text.contains(char::is_alphabetic);
    strings.map(|(text, _)| source.text.slice(*text)).filter(is_name).map(str::to_owned).collect()
}

pub(super) fn set_up_reach(module: &Source) -> Option<SetUpReach> {
    module.language?.testing?.set_up_reach(module)
}
