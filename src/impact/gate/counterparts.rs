//! Finds what stands for a declaration after a change, wherever it has moved to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::model::SymbolKind;
use crate::impact::worlds::{BothSides, source_in};
use crate::lang::Traits;
use crate::resolve::{Decl, Module, Resolution, Source};
use crate::syntax::{Def, Expr, Flags, UnitKey, WHOLE_EXPORT};
use crate::workspace::FileId;

/// A symbol's name in its file, and whether it is static where that makes it another symbol.
type DeclKey = (UnitKey, bool);
type DeclTable = Rc<BTreeMap<DeclKey, Decl>>;

pub(super) struct Counterparts<'a> {
    sides: &'a BothSides<'a>,
    revised: Vec<PathBuf>,
    tables: FxHashMap<FileId, DeclTable>,
    /// The symbols of each table, by their owners.
    members: FxHashMap<FileId, FxHashMap<Decl, Vec<Decl>>>,
}

impl<'a> Counterparts<'a> {
    pub fn new(sides: &'a BothSides<'a>, revised: Vec<PathBuf>) -> Counterparts<'a> {
        Counterparts { sides, revised, tables: FxHashMap::default(), members: FxHashMap::default() }
    }

    /// What stands for an old symbol: itself, what its name now leads to, or its namesake in another changed file.
    pub fn of(&mut self, old: &Decl) -> Option<Decl> {
        let after = self.sides.after.resolver;
        let now = source_in(self.sides.after, old.source.path());
        if let Some(same) = now.as_ref().and_then(|now| self.table(now).get(&key(old)).cloned()) {
            return Some(same);
        }
        let found = match old.parent() {
            Some(_) => after.inherited(&self.owner_now(old)?, old.name()),
            None => now.map(|now| after.follow(Module::of(&now), &[old.name()])).unwrap_or_default(),
        };
        let is_alike = |new: &&Decl| old.parent().is_none() || is_namesake(old, new);
        let found = found.iter().filter_map(Resolution::symbol).find(is_alike).cloned();
        found.or_else(|| old.parent().is_none().then(|| self.moved(old))?)
    }

    pub fn moved(&mut self, old: &Decl) -> Option<Decl> {
        let (before, after) = (self.sides.before, self.sides.after);
        self.revised.clone().into_iter().find_map(|path| {
            let new = self.table(&source_in(after, &path)?).get(&key(old)).cloned()?;
            let was_there = source_in(before, &path).is_some_and(|was| self.table(&was).contains_key(&key(old)));
            let is_near = before.snapshot.repo_of(&path) == before.snapshot.repo_of(old.source.path());
            (is_near && (!was_there || path == old.source.path())).then_some(new)
        })
    }

    pub fn owner_now(&mut self, old: &Decl) -> Option<Decl> {
        let owner = old.parent()?;
        self.of(&if is_block(&owner) { self.sides.before.resolver.extended(&owner)? } else { owner })
    }

    /// In the order that they are written in.
    pub fn members(&mut self, owner: &Decl) -> Vec<Decl> {
        let table = self.table(&owner.source);
        let by_owner = self.members.entry(owner.source.file.id).or_insert_with(|| {
            let mut by_owner = FxHashMap::<_, Vec<_>>::default();
            for (owner, member) in table.values().filter_map(|member| Some((member.parent()?, member))) {
                by_owner.entry(owner).or_default().push(member.clone());
            }
            by_owner
        });
        let mut members = by_owner.get(owner).cloned().unwrap_or_default();
        members.sort_by_key(|member| member.def().name);
        members
    }

    /// The symbols of a file that can be used from outside a function.
    pub fn table(&mut self, source: &Arc<Source>) -> DeclTable {
        let facts = &source.facts;
        let is_module = |def: &Def| {
            let mut whole = facts.exports.get(WHOLE_EXPORT).into_iter().flatten();
            whole.any(|&value| matches!(value, Expr::Body(body) if facts[body].owner == Some(def.symbol)))
        };
        let is_named = |def: &Def| !def.is_anonymous() || def.is_file() || is_module(def);
        let is_offered = |symbol: &Decl| {
            let mut around = std::iter::successors(symbol.parent(), Decl::parent);
            let is_plain_block = is_block(symbol) && symbol.def().bases.is_empty();
            // What implements a trait has the trait's shape.
            let holds = |owner: Decl| {
                (is_block(&owner) && owner.def().bases.is_empty())
                    || (!is_block(&owner) && is_named(owner.def()) && !owner.kind().is_callable() && !owner.is_local())
            };
            !matches!(symbol.kind(), SymbolKind::Import | SymbolKind::Parameter)
                && !symbol.def().is(Flags::INNER)
                && (is_named(symbol.def()) || is_block(symbol))
                && !is_plain_block
                && !symbol.is_local()
                && facts.comment_or_string_at(symbol.def().name.start).is_none()
                && around.all(holds)
        };
        let symbols = || facts.defs().filter(|(id, def)| def.symbol == *id).map(|(id, _)| source.symbol(id));
        let table = || Rc::new(symbols().filter(is_offered).map(|symbol| (key(&symbol), symbol)).collect());
        Rc::clone(self.tables.entry(source.file.id).or_insert_with(table))
    }
}

fn key(symbol: &Decl) -> DeclKey {
    let is_apart = symbol.def().is(Flags::STATIC) && symbol.source.has(Traits::STATICS_APART);
    let is_apart = is_apart || (symbol.source.has(Traits::FIELDS_APART) && symbol.kind() == SymbolKind::Field);
    (UnitKey::of(&symbol.source.facts, &symbol.source.text, symbol.id), is_apart)
}

fn is_namesake(member: &Decl, other: &Decl) -> bool {
    own_name(member) == own_name(other)
}

/// What tells a member from the others of its owner.
pub(super) fn own_name(member: &Decl) -> (&str, bool) {
    (member.name(), key(member).1)
}

pub(super) fn is_block(symbol: &Decl) -> bool {
    symbol.def().is(Flags::EXTENSION)
}
