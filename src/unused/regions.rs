//! Divides the workspace into the stretches of code that stay or go as one.

use std::ops::{Index, Range};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::model::{Span, SymbolKind};
use crate::lang::{Language, TestCase, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{DefId, Flags, ScopeKind, Units};
use crate::workspace::{File, is_test_path};

pub(super) type RegionId = usize;

/// A symbol but for its members, or else what a file has outside its symbols.
pub(super) struct Region {
    pub symbol: Option<Decl>,
    /// Its file's place in [`Regions::files`].
    pub file: usize,
    pub owner: Option<RegionId>,
    pub members: Vec<RegionId>,
    /// It is a test, or lies among tests.
    pub is_test_code: bool,
    /// A runner finds it.
    pub is_test: bool,
}

pub(super) struct DividedFile {
    pub file: Arc<File>,
    /// Absent for config, a template and the like.
    pub source: Option<Arc<Source>>,
    /// Otherwise it is one region, which counts as used.
    pub is_judged: bool,
    pub has_tests: bool,
    /// Its own region.
    pub id: RegionId,
    pub symbols: Range<RegionId>,
    /// In order, each offset at which another region takes over.
    pub borders: Vec<(u32, RegionId)>,
}

#[derive(Default)]
pub(super) struct Regions {
    all: Vec<Region>,
    pub files: Vec<DividedFile>,
    by_path: FxHashMap<Arc<Path>, usize>,
    by_symbol: FxHashMap<Decl, RegionId>,
}

impl Regions {
    pub fn new(query: &Query, sources: &[Arc<Source>], texts: &[Arc<File>], judged: &[bool]) -> Regions {
        let is_among_tests = |path: &Path| is_test_path(Path::new(&query.snapshot.display(path)));
        let divide = |source: &Arc<Source>| {
            let units = Units::of(&source.facts, &source.text);
            let testing = source.language.and_then(|language| language.testing);
            let cases =
                testing.map(|testing| testing.cases(query.resolver, source, &units, is_among_tests(source.path())));
            (units, cases.unwrap_or_default())
        };
        let divided: Vec<_> =
            sources.par_iter().zip(judged).map(|(source, is_judged)| is_judged.then(|| divide(source))).collect();
        let mut regions = Regions::default();
        for (source, divided) in sources.iter().zip(&divided) {
            regions.add_file(&source.file, Some(source), is_among_tests(source.path()));
            if let Some((units, cases)) = divided {
                regions.add_symbols(source, units, cases);
            }
        }
        for file in texts {
            regions.add_file(file, None, is_among_tests(&file.path));
        }
        for (file, (source, divided)) in sources.iter().zip(&divided).enumerate() {
            if let Some((units, _)) = divided {
                regions.adopt_members(query, file);
                regions.files[file].borders = regions.borders(query, source, units, regions.files[file].id);
            }
        }
        regions
    }

    pub fn ids(&self) -> Range<RegionId> {
        0..self.all.len()
    }

    pub fn file_of(&self, id: RegionId) -> &DividedFile {
        &self.files[self[id].file]
    }

    pub fn file_at(&self, path: &Path) -> Option<&DividedFile> {
        self.by_path.get(path).map(|&file| &self.files[file])
    }

    /// The region that a symbol is, or else lies in.
    pub fn of(&self, symbol: &Decl) -> Option<RegionId> {
        let around = || Some(self.file_at(symbol.source.path())?.at(symbol.def().name.start));
        self.by_symbol.get(symbol).copied().or_else(around)
    }

    /// The symbols of a file that are members of nothing.
    pub fn top_level<'a>(&'a self, file: &DividedFile) -> impl Iterator<Item = (RegionId, &'a Decl)> + use<'a> {
        file.symbols
            .clone()
            .filter(|&id| self[id].owner.is_none())
            .filter_map(|id| Some((id, self[id].symbol.as_ref()?)))
    }

    fn add_file(&mut self, file: &Arc<File>, source: Option<&Arc<Source>>, is_test_code: bool) {
        let (id, index) = (self.all.len(), self.files.len());
        self.all.push(Region {
            symbol: None,
            file: index,
            owner: None,
            members: Vec::new(),
            is_test_code,
            is_test: false,
        });
        self.by_path.insert(Arc::clone(&file.path), index);
        self.files.push(DividedFile {
            file: Arc::clone(file),
            source: source.cloned(),
            is_judged: false,
            has_tests: false,
            id,
            symbols: id + 1..id + 1,
            borders: Vec::new(),
        });
    }

    /// Divides the file that was added last.
    fn add_symbols(&mut self, source: &Arc<Source>, units: &Units, cases: &[TestCase]) {
        let (facts, file) = (&source.facts, self.files.len() - 1);
        let mut tests = Vec::from_iter(cases.iter().filter_map(|case| case.def));
        let rules = source.language.and_then(|language| language.entry_points);
        let is_like_test = |&def: &DefId| rules.is_some_and(|rules| rules.is_like_test(&source.symbol(def)));
        tests.extend(units.iter().map(|unit| unit.def).filter(is_like_test));
        tests.sort_unstable();
        let has_tests = !cases.is_empty() || !tests.is_empty();
        let own = &mut self.all[self.files[file].id];
        own.is_test_code |= has_tests && source.has(Traits::MODULE_OBJECTS) && source.file.name().contains("test");
        let parents = |def: DefId| std::iter::successors(facts[def].parent, |&parent| facts[parent].parent);
        let mut test_modules = Vec::from_iter(tests.iter().filter_map(|&test| facts[test].parent));
        test_modules.retain(|&parent| facts[parent].kind == SymbolKind::Module);
        test_modules.dedup();
        let is_among_tests = own.is_test_code;
        for symbol in units.iter().map(|unit| source.symbol(unit.def)).filter(stands_alone) {
            if self.by_symbol.contains_key(&symbol) {
                continue;
            }
            let is_test = tests.binary_search(&symbol.id).is_ok();
            let is_around = |parent| test_modules.contains(&parent) || tests.binary_search(&parent).is_ok();
            let is_test_code = is_among_tests || is_test || parents(symbol.id).any(is_around);
            self.by_symbol.insert(symbol.clone(), self.all.len());
            self.all.push(Region {
                symbol: Some(symbol),
                file,
                owner: None,
                members: Vec::new(),
                is_test_code,
                is_test,
            });
        }
        let divided = &mut self.files[file];
        (divided.is_judged, divided.has_tests, divided.symbols.end) = (true, has_tests, self.all.len());
    }

    fn adopt_members(&mut self, query: &Query, file: usize) {
        for id in self.files[file].symbols.clone() {
            let parent = self[id].symbol.as_ref().and_then(Decl::parent);
            if let Some(owner) = parent.and_then(|parent| self.standing_for(query, &parent)).filter(|&it| it != id) {
                self.all[id].owner = Some(owner);
                self.all[owner].members.push(id);
            }
        }
    }

    /// A block that adds to a type goes with that type, in whichever file it is.
    fn standing_for(&self, query: &Query, symbol: &Decl) -> Option<RegionId> {
        let extended = symbol.def().is(Flags::EXTENSION).then(|| query.resolver.extended(symbol)).flatten();
        self.by_symbol.get(extended.as_ref().unwrap_or(symbol)).copied()
    }

    fn borders(&self, query: &Query, source: &Arc<Source>, units: &Units, own: RegionId) -> Vec<(u32, RegionId)> {
        let parts =
            units.iter().filter_map(|unit| Some((unit.span, self.standing_for(query, &source.symbol(unit.def))?)));
        let (mut borders, mut open) = (Vec::new(), Vec::<(Span, RegionId)>::new());
        for (span, id) in parts.chain([(Span { start: u32::MAX, end: u32::MAX }, own)]) {
            while let Some((closed, _)) = open.pop_if(|(outer, _)| outer.end <= span.start) {
                let last = borders.last().map_or(0, |&(offset, _)| offset);
                borders.push((closed.end.max(last), open.last().map_or(own, |&(_, outer)| outer)));
            }
            borders.push((span.start, id));
            open.push((span, id));
        }
        borders
    }
}

impl Index<RegionId> for Regions {
    type Output = Region;

    fn index(&self, id: RegionId) -> &Region {
        &self.all[id]
    }
}

impl DividedFile {
    pub fn at(&self, offset: u32) -> RegionId {
        let passed = self.borders.partition_point(|&(border, _)| border <= offset);
        self.borders[..passed].last().map_or(self.id, |&(_, id)| id)
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.source.as_ref().is_some_and(|source| source.has(traits))
    }

    /// The symbol that the whole file is, if it is a component.
    pub fn component(&self) -> Option<Decl> {
        self.source
            .as_ref()
            .filter(|source| source.language.is_some_and(Language::is_component))?
            .symbols()
            .find(|it| it.def().is_file())
    }

    /// Where the calls are that run as the file is loaded, each with the region that makes it.
    pub fn calls_on_load(&self) -> impl Iterator<Item = RegionId> {
        let facts = self.source.iter().filter(|source| !source.has(Traits::MODULES_ARE_ITEMS)).map(|it| &it.facts);
        facts.flat_map(move |facts| {
            let is_deferred = |offset| {
                facts
                    .around(facts.scope_at(offset))
                    .any(|id| matches!(facts[id].kind, ScopeKind::Function | ScopeKind::Example))
            };
            let starts = facts.calls.iter().map(|call| call.span.start);
            starts.filter(move |&start| !is_deferred(start)).map(move |start| self.at(start))
        })
    }

    /// Whether to load it does more than to define things.
    pub fn acts(&self) -> bool {
        self.component().is_none() && self.calls_on_load().any(|id| id == self.id)
    }
}

/// Whether a unit can go while what is around it stays.
fn stands_alone(symbol: &Decl) -> bool {
    let (source, def) = (&symbol.source, symbol.def());
    let is_required = symbol.parent().is_some_and(|block| {
        source.has(Traits::TRAIT_BLOCKS) && block.def().is(Flags::EXTENSION) && !block.def().bases.is_empty()
    });
    // What a component exports is its props.
    let is_prop = symbol.language().is_component()
        && def.kind == SymbolKind::Variable
        && source.facts.exports.contains_key(symbol.name());
    // A block such as `declare module "./http"` adds to what is declared elsewhere.
    let is_augmentation = source.has(Traits::ERASED_TYPES)
        && source
            .facts
            .around(def.scope)
            .any(|scope| source.facts[scope].kind == ScopeKind::Namespace && source.facts[scope].owner.is_none());
    !(matches!(def.kind, SymbolKind::Module | SymbolKind::Constructor)
        || is_augmentation
        || def.is(Flags::EXTENSION)
        || def.is_file()
        || symbol.name() == "_"
        || is_required
        || is_prop)
}
