//! Reads the installed source of a dependency, to tell that it has no way to a member of what it is given.
//!
//! It has one if it spells the name or a part that names are built from, or if it goes by names that it is not told.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::computed::fits;
use crate::base::model::Span;
use crate::base::text::{Words, is_among};
use crate::flow::Handing;
use crate::lang::{Language, Reflection, is_dependency_folder};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Among, Call, Def, Expr, Flags, Form, Lookup, ParameterKind, Slot};

/// A package with more bytes than this is not read, nor are more packages than this for one taker.
const MAX_BYTES: u64 = 8 << 20;
const MAX_PACKAGES: usize = 8;

pub(super) struct Takers<'a> {
    query: &'a Query<'a>,
    member: &'a Decl,
    rules: &'a Reflection,
    /// Nothing for a package that may spell the name.
    packages: RefCell<FxHashMap<PathBuf, Option<Rc<SilentPackage>>>>,
}

/// One that never spells the member's name.
#[derive(Default)]
struct SilentPackage {
    /// Those of its files that may reflect.
    reflecting: Vec<Arc<Source>>,
    has_native_code: bool,
    /// The installed packages that it imports.
    imports: BTreeSet<PathBuf>,
}

impl<'a> Takers<'a> {
    /// Nothing, for a language whose installed code is not read.
    pub fn of(query: &'a Query<'a>, member: &'a Decl) -> Option<Takers<'a>> {
        let rules = member.language().uses.value_rules()?.reflection.as_ref()?;
        Some(Takers { query, member, rules, packages: RefCell::default() })
    }

    /// Whether `taker`, which is called at a handing, cannot use the member of what it is given there.
    pub fn is_harmless(&self, taker: &Decl, handing: &Handing) -> bool {
        let Handing { source: caller, arguments, .. } = handing;
        // A library that takes data classes apart can ask for one by a type, too.
        let def = self.member.def();
        let is_data = !def.kind.is_callable() && !def.is(Flags::ASSIGNED) && def.annotation.is_some();
        let is_typed = |&(position, slot): &(usize, Slot)| {
            is_typed(self.rules, taker, caller, position, slot) || self.comes_back(taker, handing, slot)
        };
        let Some(home) = package_at(taker.source.path()) else { return false };
        if !is_data && !arguments.is_empty() && arguments.iter().all(is_typed) {
            return self.read(&home).is_some();
        }
        let (mut homes, mut next) = (vec![home], 0);
        while let Some(home) = homes.get(next) {
            let Some(package) = self.read(home).filter(|_| next < MAX_PACKAGES) else { return false };
            if package.has_native_code || package.reflecting.iter().any(|source| self.reflects_on_others(source)) {
                return false;
            }
            homes.extend(Vec::from_iter(package.imports.iter().filter(|import| !homes.contains(import)).cloned()));
            next += 1;
        }
        true
    }

    /// Whether a base cannot use the member of its heirs, and neither can the files of its package that name it.
    pub fn is_harmless_base(&self, base: &Decl) -> bool {
        let (source, whole) = (&base.source, base.def().whole);
        let Some(package) = package_at(source.path()).and_then(|home| self.read(&home)) else { return false };
        let has_hook = self
            .rules
            .class_hooks
            .split(' ')
            .flat_map(|hook| source.tokens_named(hook))
            .any(|&hook| whole.covers(source.facts[hook].span));
        let mut loaders = package.reflecting.iter().filter(|other| !other.tokens_named(base.name()).is_empty());
        !has_hook
            && !package.has_native_code
            && !self.reflections(source).any(|(span, _)| whole.covers(span))
            && !loaders.any(|loader| self.reflects_on_others(loader))
    }

    /// Whether a keyword goes to the constructor of a class of ours, by way of a method that it inherits for making one.
    fn comes_back(&self, taker: &Decl, Handing { source, taker: callee, .. }: &Handing, slot: Slot) -> bool {
        let form = callee.and_then(Expr::token).map(|name| source.facts[name].form);
        let (Slot::Key(Expr::Token(key)), Some(Form::Member(class))) = (slot, form) else { return false };
        let (resolver, facts, name) = (self.query.resolver, &taker.source.facts, source.word(key));
        let constructs = |call: &Call| {
            is_receiver(&taker.source, call.callee)
                && facts.keyword_spreads.iter().any(|&spread| call.span.covers(spread))
        };
        let takes_it = |class: &Decl| {
            let constructors = class.language().classes.constructors.iter();
            let own = constructors.flat_map(|constructor| class.source.facts.member(class.id, constructor));
            own.map(|&def| class.source.symbol(def)).any(|constructor| !constructor.parameters(name).is_empty())
        };
        taker.def().is(Flags::CLASS_METHOD)
            && taker.parameters(name).is_empty()
            && facts.calls_in(taker.def().whole).any(|call| constructs(&facts[call]))
            && matches!(&resolver.resolve_expr(source, class)[..], [Resolution::Symbol(class)] if takes_it(class))
    }

    fn reflects_on_others(&self, source: &Source) -> bool {
        self.reflections(source).any(|(_, subject)| !is_receiver(source, subject))
    }

    /// Each place that may get at the member without its name, with what it looks at.
    fn reflections<'s>(&'s self, source: &'s Source) -> impl Iterator<Item = (Span, Expr)> + 's {
        let facts = &source.facts;
        let may_find_it = |lookup: &&Lookup| {
            matches!(lookup.among, Among::Member | Among::Own | Among::All) && fits(lookup, self.member.name())
        };
        let reflectors = self.rules.reflectors.split_whitespace().flat_map(|name| source.tokens_named(name));
        let by_function = reflectors.filter_map(move |&id| {
            let subject = match (facts.call_of(id), facts[id].form) {
                (Some(call), _) => facts[call.arguments].first().map_or(Expr::Unknown, |first| first.value),
                // An instance's own fields are of use to a base only if it goes through them.
                (None, Form::Member(receiver)) if is_receiver(source, receiver) => return None,
                (None, _) => Expr::Unknown,
            };
            facts[id].def.is_none().then_some((facts[id].span, subject))
        });
        facts.lookups.iter().filter(may_find_it).map(|lookup| (lookup.span, lookup.receiver)).chain(by_function)
    }

    fn read(&self, home: &Path) -> Option<Rc<SilentPackage>> {
        self.packages.borrow_mut().entry(home.to_owned()).or_insert_with(|| self.search(home).map(Rc::new)).clone()
    }

    fn search(&self, home: &Path) -> Option<SilentPackage> {
        let (name, resolver) = (self.member.name(), self.query.resolver);
        let files =
            Vec::from_iter(WalkDir::new(home).into_iter().flatten().filter(|entry| entry.file_type().is_file()));
        let bytes: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        (bytes <= MAX_BYTES && !files.is_empty() && resolver.may_read(home)).then_some(())?;
        let (spelling, parts) = (Words::new([name]), built_parts(name));
        let reflectors = Words::new(self.rules.reflectors.split_whitespace().chain(self.rules.lookups.split(' ')));
        let (mut package, mut modules) = (SilentPackage::default(), BTreeSet::new());
        for path in files.iter().map(walkdir::DirEntry::path) {
            let content = fs::read(path).ok().filter(|content| !spelling.occur_in(content))?;
            let ending = path.extension().and_then(|ending| ending.to_str());
            package.has_native_code |= ending.is_some_and(|ending| is_among(self.rules.native_endings, ending));
            if Language::from_path(path).is_some_and(|language| language.family() == self.member.language().family()) {
                let text = String::from_utf8_lossy(&content);
                parts.iter().all(|part| !text.contains(part)).then_some(())?;
                modules.extend((self.rules.imported_packages)(&text));
                if reflectors.occur_in(&content) {
                    package.reflecting.push(resolver.source_at(path)?);
                }
            }
        }
        let is_imported = |path: &PathBuf| {
            let stem = path.file_name().and_then(|name| name.to_str()?.split('.').next());
            stem.is_some_and(|stem| modules.contains(stem))
        };
        package.imports =
            fs::read_dir(home.parent()?).ok()?.flatten().map(|entry| entry.path()).filter(is_imported).collect();
        Some(package)
    }
}

/// Whether each parameter that an argument may fill has a type which says what is used of it.
fn is_typed(rules: &Reflection, taker: &Decl, caller: &Source, position: usize, slot: Slot) -> bool {
    let (source, facts) = (&taker.source, &taker.source.facts);
    let is_plain = taker.kind().is_callable() && facts.declarations(taker.id).count() == 1;
    let (Expr::Body(body), true) = (facts.value_of(taker.id), is_plain) else { return false };
    let is_specific = |def: &Def| {
        let rest = &source.text.as_str()[def.name.range().end..];
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
            depth < 0 || (depth == 0 && matches!(c, ',' | '='))
        });
        def.annotation.is_some() && end.is_some_and(|end| !(rules.is_vague_type)(&rest[..end]))
    };
    let is_given = |def: &&Def| !def.is(Flags::RECEIVER);
    let single = facts.parameters_of(body).take_while(|&id| facts[id].kind == ParameterKind::Single).count();
    let mut parameters = facts.parameters(body).map(|def| &facts[def]);
    match slot {
        Slot::Next => parameters.take(single).filter(is_given).nth(position).is_some_and(is_specific),
        Slot::Key(Expr::Token(key)) => {
            parameters.find(|def| source.text.slice(def.name) == caller.word(key)).is_some_and(is_specific)
        }
        Slot::Key(_) => false,
        Slot::Spread => parameters.filter(is_given).all(is_specific),
    }
}

/// The folder or the file of the installed package that holds `path`.
fn package_at(path: &Path) -> Option<PathBuf> {
    let home = path.ancestors().find(|place| place.parent().is_some_and(is_dependency_folder))?;
    // A folder that cannot be imported by its name holds only the types of some other.
    (!home.file_name()?.to_str()?.contains('-')).then(|| home.to_owned())
}

/// How the strings look that the name can be put together from, as `"on_"` and `"{}_changed"` do.
fn built_parts(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for (at, _) in name.match_indices('_').filter(|&(at, _)| at > 0 && at + 1 < name.len()) {
        for quote in ['"', '\''] {
            parts.extend([quote, '{', '%'].map(|end| format!("{quote}{}{end}", &name[..=at])));
            parts.extend([&format!("+ {quote}"), "}", "%s"].map(|start| format!("{start}{}{quote}", &name[at..])));
        }
    }
    parts
}

fn is_receiver(source: &Source, value: Expr) -> bool {
    let facts = &source.facts;
    let meant = value.token().map(|id| facts.lookup(&facts[id], source.word(id))).unwrap_or_default();
    meant.iter().any(|&def| facts[def].is(Flags::RECEIVER))
}
