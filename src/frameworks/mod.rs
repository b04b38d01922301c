//! The names that live in strings and in conventions: routes, templates, settings, columns, fixtures and the like.
//!
//! `framework.rs` says what a framework has to tell, and each folder tells it. The other files here are what they share.

mod assets;
mod code;
mod components;
mod decorators;
mod dotted;
mod env;
mod extensions;
mod frames;
mod framework;
mod handed;
mod links;
mod loops;
mod payloads;
mod places;
mod props;
mod reflection;
mod routing;
mod searches;
mod strings;
mod templates;
mod ties;
mod triggers;
mod values;

mod descriptors;
mod django;
mod enums;
mod express;
mod fastapi;
mod flask;
mod go;
mod jest;
mod json;
mod lombok;
mod mock;
mod next;
mod node;
mod nuxt;
mod pydantic;
mod pytest;
mod spring;
mod sqlalchemy;
mod sveltekit;
mod vue;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::model::{Diagnostic, Fault, Span};
use crate::base::text::is_among;
use crate::lang::Language;
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::workspace::{File, FileOrigin, is_test_path};
use framework::Framework;
use loops::LoopTurn;

pub use code::Code;
pub use dotted::PathUse;
pub use routing::{Route, RouteHandler, RouteTable};
pub use ties::{Contract, Gift, LinkedKey, NameSpelling, RowMethods, Rows, Tie};
pub use triggers::Trigger;

static ALL: &[&dyn Framework] = &[
    &django::Django,
    &flask::Flask,
    &fastapi::FastApi,
    &pydantic::Pydantic,
    &sqlalchemy::SqlAlchemy,
    &enums::PythonEnums,
    &descriptors::Descriptors,
    &pytest::Pytest,
    &mock::Mock,
    &express::Express,
    &node::NodeRuntime,
    &workers::Workers,
    &next::Next,
    &nuxt::Nuxt,
    &sveltekit::SvelteKit,
    &vue::VueFramework,
    &jest::Jest,
    &json::Json,
    &spring::Spring,
    &lombok::Lombok,
    &go::GoLibrary,
];

/// One question's view of the frameworks. It reads nothing until it is asked.
pub struct Frameworks<'a> {
    resolver: &'a Resolver,
    /// The turn of a loop that code is being read for.
    turn: Option<LoopTurn>,
}

impl<'a> Frameworks<'a> {
    pub fn new(resolver: &'a Resolver) -> Frameworks<'a> {
        Frameworks { resolver, turn: None }
    }

    pub fn ties(&self, symbol: &Decl) -> Vec<Tie> {
        let ties = of(&symbol.source).flat_map(|framework| framework.ties(self, symbol));
        ties.chain(self.path_parameters(symbol).0).chain(self.in_dotted_paths(symbol)).collect()
    }

    /// In the order of their places.
    pub fn ties_of_key(&self, key: LinkedKey) -> Vec<Tie> {
        let mut ties = match key {
            LinkedKey::Variable(name) => env::ties(self, name),
            LinkedKey::RouteName(name) => self.declarations_of_name(name),
            LinkedKey::File(path) => self.asset_uses(path),
        };
        ties.extend(ALL.iter().flat_map(|framework| framework.ties_of_key(self, key)));
        ties.sort_by(|a, b| (a.source.path(), a.span).cmp(&(b.source.path(), b.span)));
        ties.dedup_by(|a, b| a.source == b.source && a.span == b.span);
        ties
    }

    pub fn name_of_file(path: &Path) -> Option<String> {
        ALL.iter().find_map(|framework| framework.name_of_file(path))
    }

    pub fn anchor_of<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        ALL.iter().find_map(|framework| framework.anchor_of(self, file))
    }

    pub fn lose(&self, file: &Path, destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        ALL.iter().any(|framework| framework.loses(self, file, destination))
    }

    pub fn binds_to_file(&self, symbol: &Decl, to: &Path) -> Option<String> {
        of(&symbol.source).find_map(|framework| framework.binds_to_file(self, symbol, to))
    }

    pub fn keep_keywords(&self, function: &Code) -> bool {
        of(&function.source).any(|framework| framework.keeps_keywords(self, function))
    }

    /// Whether a call is a dependency's that cannot hand its keywords on to the handler of a route.
    pub fn spare_handler(&self, function: &Code, handler: &Decl) -> bool {
        let passes_on = |call: Code| {
            let is_computed =
                call.is(routing::BY_ROUTE_NAME) && call.item(0).is_none_or(|name| name.string().is_none());
            is_computed || call.items().any(|given| given.is(handler.name()))
        };
        !function.is(handler.name())
            && (self.know(function) || self.is_foreign(function))
            && !Code::calls(&function.source).filter(|call| call.callee() == *function).any(passes_on)
    }

    pub fn reverse(&self, route: &Route) -> bool {
        of(&route.source).any(|framework| framework.reverses(self, route))
    }

    pub fn inlet(&self, field: &Decl) -> Option<String> {
        let (source, span) = of(&field.source).find_map(|framework| framework.inlet(self, field))?;
        Some(self.line(&source, span))
    }

    /// Whether the base of a class that goes by `base` is made by a framework, and is known to have no such member.
    pub fn base_lacks(&self, class: &Decl, base: &str, member: &str) -> bool {
        let bases = self.ancestry(class).1;
        let mut members = bases.iter().filter(|named| named.name() == base).map(|named| self.members_of_base(named));
        !member.starts_with('_') && members.any(|members| members.is_some_and(|members| !is_among(members, member)))
    }

    pub fn is_inert_base(base: &str, member: &Decl) -> bool {
        of(&member.source).any(|framework| framework.is_inert_base(base, member))
    }

    pub fn own(&self, source: &Arc<Source>, span: Span, symbol: &Decl) -> bool {
        of(&symbol.source).any(|framework| framework.owns(self, source, span, symbol))
    }

    fn members_of_base(&self, base: &Code) -> Option<&'static str> {
        of(&base.source).find_map(|framework| framework.members_of_base(self, base))
    }

    pub fn sets_up(&self, source: &Source) -> Option<PathBuf> {
        of(source).find_map(|framework| framework.sets_up(self, source.path()))
    }

    pub fn mocked_in(&self, mock: &Source) -> Vec<Arc<Source>> {
        of(mock).flat_map(|framework| framework.mocked_in(self, mock)).collect()
    }

    /// Whether a file's place may be what gives it a route.
    pub fn may_be_route(file: &File) -> bool {
        is_of(file, "typescript")
            && file.path.iter().any(|name| ["routes", "app", "pages"].iter().any(|folder| name == *folder))
    }

    pub fn account_for(&self, symbol: &Decl) -> bool {
        of(&symbol.source).any(|framework| framework.accounts_for(self, symbol))
    }

    /// Whether a framework accounts for the names that are computed or spread in the call around `span`.
    pub fn explain(&self, source: &Arc<Source>, span: Span, symbol: &Decl) -> bool {
        let call = Code::calls(source).filter(|call| call.span().is_some_and(|call| call.covers(span))).last();
        call.is_some_and(|call| of(source).any(|framework| framework.explains(self, &call, symbol)))
    }

    /// Whether a function comes from a package whose ways are known, or is inherited from only such packages.
    pub fn know(&self, function: &Code) -> bool {
        let inherits_it = |class: &Decl| {
            let bases = self.ancestry(class).1;
            !bases.is_empty()
                && bases.iter().all(|base| Frameworks::is_known(base) || self.members_of_base(base).is_some())
        };
        let types = function.receiver().map(|on| self.resolver.types_of(&on.source, on.expr)).unwrap_or_default();
        let heir =
            function.receiver().filter(|on| on.is("super")).and_then(|on| code::class_at(&on.source, on.span()?.start));
        Frameworks::is_known(function)
            || of(&function.source).any(|framework| framework.provides(self, function))
            || heir.as_ref().is_some_and(inherits_it)
            || types.iter().filter_map(Resolution::symbol).any(inherits_it)
    }

    /// Whether a word of a string is the name of a variable of the environment, or a part of a route's name.
    pub fn is_in_key(&self, source: &Arc<Source>, word: Span) -> bool {
        env::is_read_at(source, word) || self.is_in_route_name(source, word)
    }

    fn is_known(name: &Code) -> bool {
        name.origin().is_some_and(|origin| {
            of(&name.source).any(|framework| is_among(framework.packages(), code::package_of(&origin)))
        })
    }

    /// The name of a base of the class, at any height, that is from a package whose ways are not known.
    pub fn unknown_base(&self, class: &Decl) -> Option<String> {
        let rules = class.language().uses.value_rules()?;
        let is_unknown = |base: &&Code| {
            base.origin().is_some_and(|origin| !(rules.is_standard)(code::package_of(&origin)))
                && !Frameworks::is_known(base)
                && self.members_of_base(base).is_none()
        };
        self.ancestry(class).1.iter().find(is_unknown).map(|base| base.name().to_owned())
    }

    pub fn entry_point(&self, symbol: &Decl) -> Option<String> {
        of(&symbol.source).find_map(|framework| framework.entry_point(self, symbol))
    }

    pub fn collect(&self, symbol: &Decl) -> bool {
        of(&symbol.source).any(|framework| framework.collects(self, symbol))
    }

    pub fn load_whole(&self, source: &Source) -> bool {
        of(source).any(|framework| framework.loads(self, source))
    }

    pub fn contracts(&self, symbol: &Decl, new: &str) -> Vec<Contract> {
        let contracts = of(&symbol.source).flat_map(|framework| framework.contracts(self, symbol, new));
        let in_prefix = || Contract::Breaks(format!("a prefix of its route fills `{}` by that name", symbol.name()));
        let decorated = decorators::giver(self, symbol).map(Contract::Breaks);
        contracts
            .chain(self.path_parameters(symbol).1.then(in_prefix))
            .chain(decorated)
            .chain(reflection::contract(self, symbol))
            .collect()
    }

    pub fn other_spellings(source: &Arc<Source>, name: &str) -> Vec<Tie> {
        of(source).flat_map(|framework| framework.other_spellings(source, name)).collect()
    }

    pub fn convey(&self, read: &Code) -> Option<Vec<Code>> {
        of(&read.source).find_map(|framework| framework.conveys(self, read))
    }

    pub fn result(&self, call: &Code) -> Option<Gift> {
        of(&call.source).find_map(|framework| framework.result(self, call))
    }

    pub fn added_member(&self, class: &Decl, name: &str) -> Option<Gift> {
        of(&class.source).find_map(|framework| framework.added_member(self, class, name))
    }

    pub fn excuse(source: &Source, error: &Diagnostic) -> bool {
        of(source).any(|framework| framework.excuses(source, error))
    }

    pub fn type_by_copy(reader: &Source, original: &Path) -> bool {
        of(reader).any(|framework| framework.types_by_copy(reader, original))
    }

    pub fn offered_keys(&self, source: &Arc<Source>) -> Vec<Decl> {
        of(source).flat_map(|framework| framework.offered_keys(self, source)).collect()
    }

    /// `sample` is one of the project's files.
    pub fn faults(&self, root: &Path, sample: &Source) -> Vec<Fault> {
        of(sample).flat_map(|framework| framework.faults(self, root)).collect()
    }

    fn is_test(&self, source: &Source) -> bool {
        self.is_test_path(source.path())
    }

    /// The folders above its repo do not count.
    fn is_test_path(&self, path: &Path) -> bool {
        is_test_path(path.strip_prefix(&self.resolver.snapshot.repo_of(path).root).unwrap_or(path))
    }

    /// Whether a chain starts at something that is imported from a dependency.
    fn is_foreign(&self, chain: &Code) -> bool {
        chain.origin().is_some_and(|origin| !self.is_own_module(&chain.source, code::package_of(&origin)))
    }

    /// Whether an import leads into the workspace.
    fn is_own_module(&self, from: &Source, specifier: &str) -> bool {
        let is_own = |path: &Path| {
            let snapshot = &self.resolver.snapshot;
            snapshot.file(path).into_iter().chain(snapshot.files_under(path)).any(|it| it.origin == FileOrigin::Own)
        };
        let module = || self.resolver.resolve_import(from, specifier).module();
        specifier.is_empty() || specifier.starts_with('.') || module().is_some_and(|it| it.place().is_some_and(is_own))
    }

    /// A place, for a message.
    fn line(&self, source: &Source, span: Span) -> String {
        format!("{}:{}", self.resolver.snapshot.display(source.path()), source.text.position(span.start).line)
    }
}

/// The frameworks that a file can use.
fn of(source: &Source) -> impl Iterator<Item = &'static dyn Framework> {
    let family = source.family().filter(|_| !source.is_foreign()).map(Language::name);
    ALL.iter().copied().filter(move |framework| Some(framework.family()) == family)
}

fn is_of(file: &File, family: &str) -> bool {
    file.language.is_some_and(|language| language.family().name() == family)
}
