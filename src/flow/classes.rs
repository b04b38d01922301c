//! What the flow knows of classes: their bases, their subclasses, and where a member is found.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Flow;
use super::values::{Exactness, InFile, Opening};
use crate::base::model::SymbolKind;
use crate::resolve::{Base, Decl};
use crate::syntax::{Expr, Flags, ScopeId, ScopeKind};

/// A class with more subclasses than this is taken for a declared type.
const MAX_SUBCLASSES: usize = 400;

/// A class with all that it inherits from.
#[derive(Default)]
pub(super) struct Ancestry {
    /// Itself first.
    pub classes: Vec<Decl>,
    /// Why it may have members that these do not show.
    pub opening: Option<Opening>,
}

pub(super) struct Subclasses {
    /// Itself first.
    pub classes: Vec<Decl>,
    /// All that any of those inherits from.
    pub kin: Rc<FxHashSet<Decl>>,
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Classes {
    lineages: FxHashMap<Decl, Rc<Ancestry>>,
    subclasses: FxHashMap<Decl, Rc<Subclasses>>,
}

impl Flow<'_> {
    pub(super) fn lineage(&mut self, class: &Decl) -> Rc<Ancestry> {
        if let Some(known) = self.classes.lineages.get(class) {
            return Rc::clone(known);
        }
        let (resolver, markers) = (self.resolver, self.family.classes.marker_bases);
        let mut lineage = Ancestry { classes: vec![class.clone()], opening: None };
        let mut next = 0;
        while let Some(class) = lineage.classes.get(next) {
            for base in resolver.bases(class) {
                match base {
                    Base::Known(base) if lineage.classes.contains(&base) => {}
                    Base::Known(base) => lineage.classes.push(base),
                    Base::Named(source, token) if markers.contains(&source.word(token)) => {}
                    Base::Named(source, token) => {
                        lineage.opening = lineage.opening.max(Some(self.opening_of_name(&source, token)));
                    }
                    Base::Computed => lineage.opening = Some(Opening::Unfollowed),
                }
            }
            next += 1;
        }
        Rc::clone(self.classes.lineages.entry(class.clone()).or_insert(Rc::new(lineage)))
    }

    pub(super) fn subclasses(&mut self, class: &Decl) -> Rc<Subclasses> {
        if let Some(known) = self.classes.subclasses.get(class) {
            return Rc::clone(known);
        }
        let (mut classes, mut is_whole, mut next) = (vec![class.clone()], true, 0);
        while let Some(base) = classes.get(next).cloned() {
            let direct = (classes.len() <= MAX_SUBCLASSES && base.kind().is_type())
                .then(|| self.direct_subclasses(&base))
                .flatten();
            is_whole &= direct.is_some() || !base.kind().is_type();
            let new: Vec<_> = direct.into_iter().flatten().filter(|subclass| !classes.contains(subclass)).collect();
            classes.extend(new);
            next += 1;
        }
        let kin = Rc::new(classes.iter().flat_map(|class| self.lineage(class).classes.clone()).collect());
        let found = Rc::new(Subclasses { classes, kin, is_whole });
        Rc::clone(self.classes.subclasses.entry(class.clone()).or_insert(found))
    }

    /// Nothing, if a bound keeps them from being looked for.
    fn direct_subclasses(&mut self, class: &Decl) -> Option<Vec<Decl>> {
        let mut sources = vec![Arc::clone(&class.source)];
        if !class.is_local() && !class.def().is_anonymous() {
            sources.extend(self.holding(class.name())?.iter().filter(|source| **source != class.source).cloned());
        }
        let is_heir = |heir: &Decl| self.resolver.bases(heir).iter().any(|base| base.known() == Some(class));
        let heirs = sources.iter().flat_map(|source| {
            // A base may go by another name here.
            let may_be_it = |base: &Expr| {
                base.token().is_some_and(|token| source.word(token) == class.name() || source.is_renamed(token))
            };
            let classes =
                source.facts.defs().filter(move |(_, def)| def.kind.is_type() && def.bases.iter().any(may_be_it));
            classes.map(|(id, _)| source.symbol(id))
        });
        Some(heirs.filter(is_heir).map(|heir| self.resolver.canonical(&heir)).collect())
    }

    /// The declarations that a member of such a value can be.
    pub(super) fn members(&mut self, class: &Decl, fit: Exactness, name: &str) -> Vec<Decl> {
        let classes =
            if fit == Exactness::Exact { vec![class.clone()] } else { self.subclasses(class).classes.clone() };
        let mut members = Vec::new();
        for class in classes {
            let lineage = self.lineage(&class);
            members.extend(
                self.nearest(&lineage.classes, name)
                    .into_iter()
                    .filter(|member| !members.contains(member))
                    .collect::<Vec<_>>(),
            );
        }
        members
    }

    /// The members of this name in `classes`, but for those that another of them overrides.
    pub(super) fn nearest(&mut self, classes: &[Decl], name: &str) -> Vec<Decl> {
        let own = |class: &Decl| {
            let facts = &class.source.facts;
            let defs = match facts.value_of(class.id) {
                Expr::Body(body) if class.kind() == SymbolKind::Module => facts.bound_in(body, name),
                _ => facts.member(class.id, name),
            };
            Vec::from_iter(defs.iter().map(|&id| class.source.symbol(id)))
        };
        // To assign to a field is not to override it.
        let overrides = |class: &&Decl| own(class).iter().any(|member| !member.def().is(Flags::ASSIGNED));
        let hidden: Vec<_> =
            classes.iter().filter(overrides).flat_map(|class| self.lineage(class).classes[1..].to_vec()).collect();
        let mut members: Vec<_> = classes.iter().filter(|class| !hidden.contains(class)).flat_map(own).collect();
        members.dedup();
        members
    }

    /// Whether two values can be one, so that what is stored in either can be read from the other.
    pub(super) fn may_be_one(&mut self, (a, a_fit): (&Decl, Exactness), (b, b_fit): (&Decl, Exactness)) -> bool {
        match (a_fit, b_fit) {
            _ if a == b => true,
            (Exactness::Exact, Exactness::Exact) => false,
            (Exactness::Exact, _) => self.lineage(a).classes.contains(b),
            (_, Exactness::Exact) => self.lineage(b).classes.contains(a),
            _ => self.subclasses(a).kin.contains(b),
        }
    }

    /// The functions that constructing a class runs.
    pub(super) fn constructors(&mut self, class: &Decl) -> Vec<InFile<ScopeId>> {
        let lineage = self.lineage(class);
        self.constructors_among(&lineage.classes)
    }

    pub(super) fn constructors_among(&mut self, classes: &[Decl]) -> Vec<InFile<ScopeId>> {
        let members: Vec<_> =
            self.family.classes.constructors.iter().flat_map(|name| self.nearest(classes, name)).collect();
        members.iter().flat_map(bodies).collect()
    }

    pub(super) fn is_data_class(&mut self, class: &Decl) -> bool {
        self.rules.has_data_classes && self.constructors(class).is_empty()
    }

    /// The fields that a data class takes, in order.
    pub(super) fn data_fields(&mut self, class: &Decl) -> Vec<SmolStr> {
        let mut names = Vec::new();
        for class in self.lineage(class).classes.iter().rev() {
            let mut fields: Vec<_> = class
                .source
                .facts
                .members(class.id)
                .filter(|(_, def)| {
                    def.kind == SymbolKind::Field && def.annotation.is_some() && !def.is(Flags::ASSIGNED)
                })
                .collect();
            fields.sort_by_key(|(_, def)| def.name);
            names.extend(
                fields
                    .into_iter()
                    .map(|(name, _)| SmolStr::new(name))
                    .filter(|name| !names.contains(name))
                    .collect::<Vec<_>>(),
            );
        }
        names
    }
}

/// The bodies of a function's declarations.
pub(super) fn bodies(function: &Decl) -> Vec<InFile<ScopeId>> {
    let facts = &function.source.facts;
    let body = |id| match facts.value_of(id) {
        Expr::Body(body) if facts[body].kind == ScopeKind::Function => Some(InFile::new(&function.source, body)),
        _ => None,
    };
    facts.declarations(function.id).filter_map(body).collect()
}
