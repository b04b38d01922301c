//! The ways from a file to those that import it, render it or have it loaded.

use std::path::Path;
use std::sync::Arc;

use super::{Expander, HUB_FILES};
use crate::audit;
use crate::base::model::{Certainty, EdgeKind, Gap, GapKind, Span};
use crate::base::text::Words;
use crate::frameworks::LinkedKey;
use crate::impact::node::Node;
use crate::impact::{data, loads};
use crate::lang::{Language, SetUpReach, Traits};
use crate::resolve::Source;
use crate::syntax::TextKind;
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
        }
        self.follow_loaders(module, &sources);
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

pub(super) fn set_up_reach(module: &Source) -> Option<SetUpReach> {
    module.language?.testing?.set_up_reach(module)
}
