//! The names that live in strings and in conventions: routes, templates, settings, columns, fixtures and the like.
//!
//! The files here say what a framework has to tell, and each folder tells it. `docs/contributing-a-framework.md` goes
//! through them.

mod assets;
mod code;
mod components;
mod decorators;
mod dotted;
mod env;
mod frames;
mod handed;
mod links;
mod loops;
mod payloads;
mod places;
mod props;
mod reflection;
mod routing;
mod strings;
mod templates;
mod ties;
mod triggers;
mod values;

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

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::model::{Diagnostic, Fault, Span};
use crate::base::text::is_among;
use crate::lang::Language;
use crate::resolve::{Decl, Resolution, Resolver, Sought, Source};
use crate::workspace::{File, FileOrigin, is_test_path};
use links::FileLink;
use loops::LoopTurn;
use routing::HttpRequest;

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
    &pytest::Pytest,
    &mock::Mock,
    &express::Express,
    &node::NodeRuntime,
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

/// Each method is asked in every workspace of the framework's language, so it first looks for the framework's own signs.
trait Framework: Sync {
    /// The name of the family of languages that it is written for.
    fn family(&self) -> &'static str;

    /// The packages, apart by spaces, of which it knows all that they do with what they are given.
    fn packages(&self) -> &'static str {
        ""
    }

    /// Whether a function is one of its own, though no import leads to that.
    fn provides(&self, _cx: &Frameworks, _function: &Code) -> bool {
        false
    }

    /// Whether one of its functions takes any keywords, and sets no field by them.
    fn keeps_keywords(&self, _cx: &Frameworks, _function: &Code) -> bool {
        false
    }

    /// The public members, apart by spaces, of a base that it makes at run time.
    fn members_of_base(&self, _cx: &Frameworks, _base: &Code) -> Option<&'static str> {
        None
    }

    /// The places that use a symbol in a way that its language does not know of.
    fn ties(&self, _cx: &Frameworks, _symbol: &Decl) -> Vec<Tie> {
        Vec::new()
    }

    /// The places that spell a name of one file's own in another way.
    fn other_spellings(&self, _source: &Arc<Source>, _name: &str) -> Vec<Tie> {
        Vec::new()
    }

    /// The same as `ties`, for what is no symbol.
    fn ties_of_key(&self, _cx: &Frameworks, _key: LinkedKey) -> Vec<Tie> {
        Vec::new()
    }

    /// What it does with a string that is a dotted path.
    fn path_use(&self, _cx: &Frameworks, _source: &Arc<Source>, _string: Span) -> Option<PathUse> {
        None
    }

    /// The name that strings know a file by.
    fn name_of_file(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The folder from which it finds a file by the rest of its path, though no string names that.
    fn anchor_of<'p>(&self, _cx: &Frameworks, _file: &'p Path) -> Option<&'p Path> {
        None
    }

    /// Whether a move takes a file from where it looks, in a way that the anchor does not tell.
    fn loses(&self, _cx: &Frameworks, _file: &Path, _destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        false
    }

    /// Why a top-level symbol would not do the same in the file at `to`.
    fn binds_to_file(&self, _cx: &Frameworks, _symbol: &Decl, _to: &Path) -> Option<String> {
        None
    }

    /// Its paths that start at the folder of the file that they are in.
    fn links(&self, _cx: &Frameworks) -> Vec<FileLink> {
        Vec::new()
    }

    /// Whether it loads a file for being where it is.
    fn finds(&self, cx: &Frameworks, file: &Path) -> bool {
        self.anchor_of(cx, file).is_some()
    }

    /// Whether the ties are all the ways in which it uses a symbol that it is handed.
    fn accounts_for(&self, _cx: &Frameworks, _symbol: &Decl) -> bool {
        false
    }

    /// Whether the ties account for the names that a call computes, or spreads, as far as they can be the symbol's.
    fn explains(&self, _cx: &Frameworks, _call: &Code, _symbol: &Decl) -> bool {
        false
    }

    /// How it uses a symbol that nothing in the workspace need name.
    fn entry_point(&self, _cx: &Frameworks, _symbol: &Decl) -> Option<String> {
        None
    }

    /// What has it run or read a symbol. With any, nothing else is taken to do so without naming the symbol.
    fn triggers(&self, _cx: &Frameworks, _symbol: &Decl, _is_changed: bool) -> Vec<Trigger> {
        Vec::new()
    }

    /// What has it load a file.
    fn file_triggers(&self, _cx: &Frameworks, _source: &Arc<Source>, _is_changed: bool) -> Vec<Trigger> {
        Vec::new()
    }

    /// Whether it makes or checks values by the type that is written at `name`.
    fn evaluates(&self, _cx: &Frameworks, _source: &Arc<Source>, _name: Span) -> bool {
        false
    }

    /// Whether to define a symbol is enough for it to have an effect, so that it is never unused.
    fn collects(&self, _cx: &Frameworks, _symbol: &Decl) -> bool {
        false
    }

    /// The same for a file and all that is in it.
    fn loads(&self, _cx: &Frameworks, _source: &Source) -> bool {
        false
    }

    /// What outside the code would change with the symbol's name.
    fn contracts(&self, _cx: &Frameworks, _symbol: &Decl, _new: &str) -> Vec<Contract> {
        Vec::new()
    }

    /// Where values that have a field may come in from outside. It is asked only if no code gives the field a value.
    fn inlet(&self, _cx: &Frameworks, _field: &Decl) -> Option<(Arc<Source>, Span)> {
        None
    }

    fn routes(&self, _cx: &Frameworks, _table: &mut RouteTable) {}

    /// Whether a symbol may run for a route, which spares most questions the table. `named_in` hold its name.
    fn may_route(&self, _cx: &Frameworks, _symbol: &Decl, _named_in: &[Arc<Source>]) -> bool {
        false
    }

    /// The requests that are no calls, such as links and forms.
    fn requests(&self, _cx: &Frameworks) -> Vec<HttpRequest> {
        Vec::new()
    }

    /// Its functions that request a URL by `GET`, each with the position of that argument.
    fn getters(&self) -> &'static [(&'static str, usize)] {
        &[]
    }

    /// The URLs that one of its own calls sends a client on to.
    fn redirect(&self, _cx: &Frameworks, _call: &Code) -> Option<Vec<String>> {
        None
    }

    /// The same for what it does by itself as it serves a route.
    fn redirects(&self, _cx: &Frameworks, _route: &Route) -> Vec<String> {
        Vec::new()
    }

    /// The folder of the tests that a runner's config has it run a file for.
    fn sets_up(&self, _cx: &Frameworks, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The files for which a runner loads this one in place of another.
    fn mocked_in(&self, _cx: &Frameworks, _mock: &Source) -> Vec<Arc<Source>> {
        Vec::new()
    }

    /// What it gives a name that the language gives nothing.
    fn values(&self, _cx: &Frameworks, _name: &Code) -> Option<Vec<Code>> {
        None
    }

    /// The strings that one of its own expressions can give.
    fn strings(&self, _cx: &Frameworks, _code: &Code) -> Option<Vec<String>> {
        None
    }

    /// All that it hands over to the read of a member, from code that does not name the reader.
    fn conveys(&self, _cx: &Frameworks, _read: &Code) -> Option<Vec<Code>> {
        None
    }

    /// What a call of one of its functions gives.
    fn result(&self, _cx: &Frameworks, _call: &Code) -> Option<Gift> {
        None
    }

    /// What a member is that it adds to a class.
    fn added_member(&self, _cx: &Frameworks, _class: &Decl, _name: &str) -> Option<Gift> {
        None
    }

    /// Whether a server reports an error only because it does not know the framework.
    fn excuses(&self, _source: &Source, _error: &Diagnostic) -> bool {
        false
    }

    /// What the project at `root` lacks for good answers.
    fn faults(&self, _cx: &Frameworks, _root: &Path) -> Vec<Fault> {
        Vec::new()
    }
}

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
        let is_theirs =
            || function.origin().is_some_and(|origin| !self.is_own_module(&function.source, code::package_of(&origin)));
        let passes_on = |call: Code| {
            let is_computed =
                call.is(routing::BY_ROUTE_NAME) && call.item(0).is_none_or(|name| name.string().is_none());
            is_computed || call.items().any(|given| given.is(handler.name()))
        };
        !function.is(handler.name())
            && (self.know(function) || is_theirs())
            && !Code::calls(&function.source).filter(|call| call.callee() == *function).any(passes_on)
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

    /// The workspace's own files that hold one of `words`.
    fn files_holding<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> Vec<Arc<File>> {
        let words: BTreeSet<_> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let found = &self.resolver.scan(&Sought::Words(words)).found;
        found.iter().filter(|file| file.origin == FileOrigin::Own).cloned().collect()
    }

    /// The same, parsed, for only the source of one family.
    fn holding<S: AsRef<str>>(&self, family: &str, words: impl IntoIterator<Item = S>) -> Vec<Arc<Source>> {
        self.load(self.files_holding(words).iter().filter(|file| is_of(file, family)))
    }

    /// Whether any source of a family imports one of `packages`.
    fn is_imported(&self, family: &str, packages: &str) -> bool {
        let Some(family) = Language::named(family) else { return false };
        let scan =
            self.resolver.scan(&Sought::InSource(packages.split_whitespace().map(str::to_owned).collect(), family));
        let mut sources = scan.found.iter().filter_map(|file| self.resolver.load(file, None).ok());
        sources.any(|source| code::imports(&source, packages))
    }

    /// The source of one family that has `part` anywhere, even inside a longer word.
    fn containing(&self, family: &str, part: &str) -> Vec<Arc<Source>> {
        self.containing_among(|file| is_of(file, family), part)
    }

    fn containing_among(&self, is_wanted: impl Fn(&File) -> bool, part: &str) -> Vec<Arc<Source>> {
        let snapshot = &self.resolver.snapshot;
        let files: Vec<_> = snapshot.own_files().filter(|file| is_wanted(file)).collect();
        let has_it = |file: &&Arc<File>| snapshot.text_satisfies(file, |text| text.contains(part)).unwrap_or(false);
        self.load(files.into_par_iter().filter(has_it).collect::<Vec<_>>())
    }

    /// In the order of their paths.
    fn load<'f>(&self, files: impl IntoIterator<Item = &'f Arc<File>>) -> Vec<Arc<Source>> {
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|file| &file.path);
        files.par_iter().filter_map(|file| self.resolver.load(file, None).ok()).collect()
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
