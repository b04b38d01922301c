//! Decides whether a use of another member of the same name can reach the audited one.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::search_names::SearchNames;
use crate::base::model::{Span, SymbolKind};
use crate::base::text::Words;
use crate::flow::{Flow, Ours, PassedAs};
use crate::lang::Traits;
use crate::query::{Query, Spot};
use crate::resolve::{Base, Decl, Resolution, Source};
use crate::syntax::{Def, Expr, Flags, ScopeKind, TokenId};

/// How another symbol stands to the audited one, closest first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemberRelation {
    Same,
    /// It has the same name, and was set to the audited one.
    Forward(String),
    /// A call of it can run the audited one, or the other way round.
    Dispatch(String),
    /// They are of one family, but only by a common base or a common shape.
    Distant(String),
    /// Nothing ties the two, but nothing keeps one's owner from standing in for the other's.
    Possible(String),
    Other,
}

impl MemberRelation {
    /// Whether to use the other is, or may run, a use of the audited one.
    pub fn is_family(&self) -> bool {
        !matches!(self, MemberRelation::Possible(_) | MemberRelation::Other)
    }
}

/// A class with everything that it inherits from.
#[derive(Default)]
pub struct Lineage {
    /// Itself first.
    pub classes: Vec<Decl>,
    /// Bases that nothing could resolve, such as those of a dependency that is not installed.
    pub unknown: Vec<String>,
    /// Some base is computed at run time.
    pub(super) computed: bool,
}

impl Lineage {
    /// The members that a value needs to satisfy it.
    fn required(&self) -> impl Iterator<Item = (&str, &Def)> {
        let members = self.classes.iter().flat_map(|class| class.source.facts.members(class.id));
        members.filter(|(_, def)| {
            !def.flags.intersects(Flags::OPTIONAL | Flags::STATIC) && def.kind != SymbolKind::Constructor
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.computed || !self.unknown.is_empty()
    }
}

/// The audited member's subtypes, and the files that were searched for them.
#[derive(Default)]
struct Descendants {
    classes: Vec<Decl>,
    sources: Vec<Arc<Source>>,
}

pub struct Hierarchy<'a> {
    query: &'a Query<'a>,
    symbol: &'a Decl,
    /// The audited member, or the method whose parameter is audited.
    member: Option<Decl>,
    lineages: RefCell<FxHashMap<Decl, Rc<Lineage>>>,
    bases: RefCell<FxHashMap<Decl, Rc<Lineage>>>,
    relation: RefCell<FxHashMap<Decl, MemberRelation>>,
    descendants: OnceCell<Descendants>,
    /// Every class that shares a subtype with the member's owner.
    in_laws: OnceCell<FxHashMap<Decl, Decl>>,
    is_newly_named: OnceCell<bool>,
    /// Absent where values are not followed.
    flow: Option<RefCell<Flow<'a>>>,
    /// Where the values of each type go.
    journeys: RefCell<FxHashMap<Decl, Rc<Journey>>>,
    merged: OnceCell<FxHashSet<Decl>>,
}

struct Journey {
    passed_as: PassedAs,
    is_lost: bool,
    is_made: bool,
}

impl<'a> Hierarchy<'a> {
    pub fn new(query: &'a Query<'a>, symbol: &'a Decl) -> Hierarchy<'a> {
        Hierarchy {
            query,
            symbol,
            member: as_member(symbol),
            lineages: RefCell::default(),
            bases: RefCell::default(),
            relation: RefCell::default(),
            descendants: OnceCell::new(),
            in_laws: OnceCell::new(),
            is_newly_named: OnceCell::new(),
            flow: Flow::new(query.resolver, symbol.language(), query.budget)
                .filter(|_| query.follows_values)
                .map(RefCell::new),
            journeys: RefCell::default(),
            merged: OnceCell::new(),
        }
    }

    pub fn follows_values(&self) -> bool {
        self.flow.is_some()
    }

    pub fn with_flow<T>(&self, work: impl FnOnce(&mut Flow<'a>) -> T) -> Option<T> {
        self.flow.as_ref().map(|flow| work(&mut flow.borrow_mut()))
    }

    /// How the canonical symbol `other` stands to the audited one.
    pub fn relation(&self, other: &Decl) -> MemberRelation {
        if other == self.symbol {
            return MemberRelation::Same;
        }
        let same_sort = other.name() == self.symbol.name()
            && (other.kind() == SymbolKind::Parameter) == (self.symbol.kind() == SymbolKind::Parameter);
        let (Some(ours), Some(theirs)) = (&self.member, as_member(other).filter(|_| same_sort)) else {
            return MemberRelation::Other;
        };
        if self.trait_of(ours).zip(self.trait_of(&theirs)).is_some_and(|(a, b)| a != b) {
            return MemberRelation::Other;
        }
        let known = self.relation.borrow().get(&theirs).cloned();
        known.unwrap_or_else(|| {
            let relation = self.compare(ours, &theirs).unwrap_or(MemberRelation::Other);
            self.relation.borrow_mut().entry(theirs).or_insert(relation).clone()
        })
    }

    /// The trait that declares `member` or that its block implements, where no trait overrides another.
    fn trait_of(&self, member: &Decl) -> Option<Decl> {
        let owner = self.owner(member).filter(|_| member.source.has(Traits::TRAIT_BLOCKS))?;
        match owner.kind() {
            SymbolKind::Interface => Some(owner),
            _ => self.bases(&owner).classes.first().cloned(),
        }
    }

    /// The types whose members those of `owner` can override.
    pub fn overridable(&self, owner: &Decl) -> Lineage {
        let (above, own) = match owner.kind() {
            _ if !owner.source.has(Traits::TRAIT_BLOCKS) => (self.lineage(owner), 1),
            SymbolKind::Interface => return Lineage::default(),
            _ => (self.bases(owner), 0),
        };
        Lineage { classes: above.classes[own..].to_vec(), unknown: above.unknown.clone(), computed: above.computed }
    }

    /// The classes whose construction runs the audited constructor: its own, and those that inherit it.
    pub fn constructed(&self) -> Vec<Decl> {
        let runs_it = |class: &&Decl| {
            self.query.resolver.inherited(class, self.symbol.name()).iter().any(|it| it.symbol() == Some(self.symbol))
        };
        self.owner(self.symbol).into_iter().chain(self.descendants().classes.iter().filter(runs_it).cloned()).collect()
    }

    /// The names of the member's owner and of its subtypes.
    pub fn class_names(&self) -> FxHashSet<String> {
        let owner = self.member.as_ref().and_then(|member| self.owner(member));
        owner.iter().chain(self.subtypes()).map(|it| it.name().to_owned()).filter(|name| !name.is_empty()).collect()
    }

    /// Whether a line that is newer than its file's index names the member's owner or a subtype. A receiver may
    /// then have that type in a file that has not changed at all.
    pub fn is_newly_named(&self) -> bool {
        *self.is_newly_named.get_or_init(|| {
            let names = Words::new(self.class_names());
            self.sources().iter().any(|source| {
                let is_naming = |span: &Span| names.occur_in(source.text.slice(*span).as_bytes());
                self.query
                    .indexes
                    .occurrences(source)
                    .is_some_and(|occurrences| occurrences.changed().iter().any(is_naming))
            })
        })
    }

    /// The classes that a value with the audited member can be an instance of.
    pub fn relatives(&self) -> FxHashSet<Decl> {
        let above = self.owner(self.symbol).into_iter().flat_map(|owner| self.lineage(&owner).classes.clone());
        above.chain(self.in_laws().keys().cloned()).collect()
    }

    /// Whether some class has `class` before the member's owner in its lineage, so that `super` there can lead to it.
    pub fn may_precede(&self, class: &Decl) -> bool {
        let is_above = self.owner(self.symbol).is_some_and(|owner| self.lineage(&owner).classes.contains(class));
        // Whatever a dependency's class inherits from, it is none of ours.
        let is_computed = |class: &Decl| !class.source.is_foreign() && self.bases(class).computed;
        !is_above && (self.lineage(class).classes.iter().any(is_computed) || self.in_laws().contains_key(class))
    }

    /// The files that name the member's owner or one of its subtypes.
    pub fn sources(&self) -> &[Arc<Source>] {
        &self.descendants().sources
    }

    pub fn lineage(&self, class: &Decl) -> Rc<Lineage> {
        if let Some(known) = self.lineages.borrow().get(class) {
            return Rc::clone(known);
        }
        let mut lineage = Lineage { classes: vec![class.clone()], ..Lineage::default() };
        let mut next = 0;
        while let Some(class) = lineage.classes.get(next) {
            let bases = self.bases(class);
            lineage.computed |= bases.computed;
            lineage.unknown.extend(bases.unknown.iter().cloned());
            for base in &bases.classes {
                if !lineage.classes.contains(base) {
                    lineage.classes.push(base.clone());
                }
            }
            next += 1;
        }
        Rc::clone(self.lineages.borrow_mut().entry(class.clone()).or_insert(Rc::new(lineage)))
    }

    /// The type that has `member`. A block that implements a trait stands for itself, since only that
    /// trait's methods can dispatch to it.
    pub fn owner(&self, member: &Decl) -> Option<Decl> {
        let owner = member.owner()?;
        Some(if owner.def().is(Flags::EXTENSION) && !owner.def().bases.is_empty() {
            owner
        } else {
            self.query.resolver.canonical(&owner)
        })
    }

    /// Whether a subtype's member of the same name overrides `member`, and does not merely hide it.
    pub fn can_override(&self, member: &Decl) -> bool {
        let must_be_marked = member.source.has(Traits::MARKED_OVERRIDES) && !member.kind().is_type();
        let Some(lineage) = self.owner(member).filter(|_| must_be_marked).map(|owner| self.lineage(&owner)) else {
            return true;
        };
        let is_virtual = |class: &Decl| {
            class
                .source
                .facts
                .member(class.id, member.name())
                .iter()
                .any(|&id| class.source.facts[id].is(Flags::VIRTUAL))
        };
        member.def().is(Flags::VIRTUAL) || !lineage.unknown.is_empty() || lineage.classes.iter().any(is_virtual)
    }

    pub fn declares(&self, class: &Decl, name: &str) -> bool {
        self.query.resolver.bodies(class).iter().any(|body| !body.source.facts.member(body.id, name).is_empty())
    }

    /// Whether `value` has every member that `shape` requires.
    pub fn satisfies(&self, value: &Lineage, shape: &Lineage) -> bool {
        let has = |name| value.classes.iter().any(|class| self.declares(class, name));
        shape.required().all(|(name, def)| !def.is(Flags::PRIVATE) && has(name))
    }

    /// Whether all its members are optional, so that to satisfy it says nothing about a type.
    fn fits_anything(&self, shape: &Lineage) -> bool {
        self.satisfies(&Lineage::default(), shape)
    }

    /// The subtypes of the audited type, or of the audited member's owner, nearest first.
    pub fn subtypes(&self) -> &[Decl] {
        &self.descendants().classes
    }

    fn compare(&self, ours: &Decl, theirs: &Decl) -> Option<MemberRelation> {
        // A mixin's methods become a class's own when the class extends it.
        let is_mixed_in = [ours, theirs].iter().any(|it| it.owner().is_some_and(|owner| owner.def().is(Flags::OPEN)));
        let statics_stand_apart = ours.source.has(Traits::STATICS_APART) && !is_mixed_in;
        let apart = ours.name() != theirs.name()
            || (ours.source.has(Traits::KINDS_APART) && ours.kind().is_callable() != theirs.kind().is_callable())
            || ours.is_private_by_name()
            || ours.kind() == SymbolKind::Constructor
            || is_field_beside_method(ours, theirs)
            || is_field_beside_method(theirs, ours)
            || [ours, theirs]
                .iter()
                .any(|it| it.owner().is_some_and(|owner| owner.kind() == SymbolKind::Enum) && !it.kind().is_callable())
            || (statics_stand_apart && ours.def().is(Flags::STATIC) != theirs.def().is(Flags::STATIC));
        let (a, b) = (self.owner(ours).filter(|_| !apart)?, self.owner(theirs)?);
        let (above_a, above_b) = (self.lineage(&a), self.lineage(&b));
        let (name, other) = (ours.name(), theirs.path().join("."));
        let dispatch = |how: &str| Some(MemberRelation::Dispatch(format!("{other}, {how}")));
        let distant = |how: &str| Some(MemberRelation::Distant(format!("{other}, {how}")));
        let possible = |how: &str| Some(MemberRelation::Possible(format!("{other}, {how}")));

        if [(&above_a, &b, theirs), (&above_b, &a, ours)]
            .iter()
            .any(|(below, above, base)| below.classes.contains(above) && !self.can_override(base))
        {
            None
        } else if above_a.classes.contains(&b) {
            dispatch("which this overrides")
        } else if above_b.classes.contains(&a) {
            dispatch("which overrides this")
        } else if let Some(base) = above_a.classes.iter().find(|it| {
            above_b.classes.contains(it)
                && !it.source.is_foreign()
                && it.source.facts.member(it.id, name).iter().any(|&id| self.can_override(&it.source.symbol(id)))
        }) {
            distant(&format!("which also overrides {}.{name}", base.name()))
        } else if self.follows_values() {
            let in_law = || dispatch(&format!("which {} inherits along with this", self.in_laws().get(&b)?.name()));
            let may_override = b.source.is_foreign() && above_a.unknown.iter().any(|base| base == b.name());
            let is_assigned =
                || is_literal_field(theirs) && self.with_flow(|flow| flow.is_assigned_to_unknown(theirs)) == Some(true);
            in_law()
                .or_else(|| self.by_flow((ours, &a), (theirs, &b)))
                .or_else(|| dispatch("which is merged into one object with this").filter(|_| self.is_merged(&a, &b)))
                .or_else(|| possible("which this may override").filter(|_| may_override))
                .or_else(|| possible("which is assigned to an object of unknown type").filter(|_| is_assigned()))
        } else if [(&a, &above_a), (&b, &above_b)].iter().any(|(it, above)| is_shape(it) && self.fits_anything(above)) {
            possible("though one of the two owners requires no member at all")
        } else if is_shape(&b) && self.satisfies(&above_a, &above_b) {
            distant("a type that this one's owner satisfies")
        } else if is_shape(&a) && self.satisfies(&above_b, &above_a) {
            distant("whose owner satisfies this one's")
        } else if let Some(subtype) = self.in_laws().get(&b) {
            dispatch(&format!("which {} inherits along with this", subtype.name()))
        } else if is_shape(&b)
            && self.descendants().classes.iter().any(|it| self.satisfies(&self.lineage(it), &above_b))
        {
            distant("a type that a subtype of this one's owner satisfies")
        } else if (is_shape(&b) && above_a.is_open()) || (is_shape(&a) && above_b.is_open() && !b.def().is_anonymous())
        {
            possible("though not all members of one of the two owners are known")
        } else if b.source.is_foreign() && above_a.unknown.iter().any(|base| base == b.name()) {
            possible("which this may override")
        } else {
            None
        }
    }

    /// Two structural types are related when a value passes from one to the other, and never because they look alike.
    fn by_flow(&self, ours: (&Decl, &Decl), theirs: (&Decl, &Decl)) -> Option<MemberRelation> {
        let other = theirs.0.path().join(".");
        let one_way = |(member, value): (&Decl, &Decl), (expected, target): (&Decl, &Decl), how: &str| {
            let is_structural =
                is_shape(target) || (target.kind() == SymbolKind::Class && target.source.has(Traits::STRUCTURAL));
            if !is_structural || value.source.is_foreign() || target.source.is_foreign() {
                return None;
            }
            let (own, shape) = (self.lineage(value), self.lineage(target));
            let fits = self.satisfies(&own, &shape);
            // To follow every namesake's owner would cost more than the question.
            let journey = (fits || own.is_open() || is_literal(value) || member == self.symbol)
                .then(|| self.journey(value))??;
            // Where a value gets out of sight, it may be passed as anything that it fits. One field is too little to go by.
            let is_telling = if is_function(member) {
                is_function(expected) && (journey.is_lost || !journey.is_made)
            } else {
                journey.is_lost && shape.required().nth(1).is_some()
            };
            // Only a cast lets another class stand in for one with private members. It is more often a union's other part.
            let is_barred =
                || value.kind() == SymbolKind::Class && shape.required().any(|(_, def)| def.is(Flags::PRIVATE));
            match journey.passed_as.get(target).map(|&is_sure| is_sure && !is_barred()) {
                Some(true) if is_literal_field(member) => Some(MemberRelation::Dispatch(format!("{other}, {how}"))),
                Some(true) => Some(MemberRelation::Distant(format!("{other}, {how}"))),
                Some(false) => Some(MemberRelation::Possible(format!("{other}, {}", how.replace(" is ", " may be ")))),
                None => (fits && is_telling && is_shape(target)).then(|| {
                    MemberRelation::Possible(format!("{other}, though no value is seen to pass between their owners"))
                }),
            }
        };
        [
            one_way(ours, theirs, "a type that this one's owner is passed as"),
            one_way(theirs, ours, "whose owner is passed as this one's"),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// `ours` is the owner of the audited member.
    fn is_merged(&self, ours: &Decl, theirs: &Decl) -> bool {
        let find = |flow: &mut Flow| {
            let ours = Ours::Owner(ours.clone());
            flow.follow(&ours);
            flow.solve();
            flow.merged_with(&ours)
        };
        (is_literal(ours) || is_literal(theirs))
            && self.merged.get_or_init(|| self.with_flow(find).unwrap_or_default()).contains(theirs)
    }

    fn journey(&self, owner: &Decl) -> Option<Rc<Journey>> {
        let follow = |flow: &mut Flow| {
            let ours = Ours::Owner(owner.clone());
            flow.follow(&ours);
            flow.solve();
            Rc::new(Journey {
                passed_as: flow.passed_as(&ours),
                is_lost: flow.is_lost(&ours) || self.types_unseen_values(owner),
                is_made: flow.is_made(&ours),
            })
        };
        let known = self.journeys.borrow().get(owner).cloned();
        known
            .or_else(|| self.with_flow(follow))
            .inspect(|journey| drop(self.journeys.borrow_mut().insert(owner.clone(), Rc::clone(journey))))
    }

    /// Whether values get a structural type in a way that the flow does not start from.
    fn types_unseen_values(&self, shape: &Decl) -> bool {
        let names = (is_shape(shape) && !shape.def().is_anonymous())
            .then(|| SearchNames::of(self.query, std::slice::from_ref(shape)));
        let mut tokens = names.iter().flat_map(SearchNames::tokens);
        tokens.any(|(source, name)| shape.language().uses.types_a_value(source, &source.facts[name]))
    }

    /// The direct bases of `class`. A server is asked for those that the workspace does not define.
    fn bases(&self, class: &Decl) -> Rc<Lineage> {
        if let Some(known) = self.bases.borrow().get(class) {
            return Rc::clone(known);
        }
        let mut bases = Lineage::default();
        for base in self.query.resolver.bases(class) {
            match base {
                Base::Known(base) => bases.classes.push(base),
                Base::Computed => bases.computed = true,
                Base::Named(source, token) if class.language().classes.marker_bases.contains(&source.word(token)) => {}
                Base::Named(source, token) => {
                    let found = self.ask(&source, token);
                    bases.unknown.extend(found.is_empty().then(|| source.word(token).to_owned()));
                    bases.classes.extend(found);
                }
            }
        }
        Rc::clone(self.bases.borrow_mut().entry(class.clone()).or_insert(Rc::new(bases)))
    }

    fn ask(&self, source: &Arc<Source>, token: TokenId) -> Vec<Decl> {
        let spot = Spot { source: Arc::clone(source), offset: source.facts[token].span.start };
        let hits = self
            .query
            .servers
            .probe(std::slice::from_ref(&spot), &self.symbol.source, &[])
            .remove(&0)
            .unwrap_or_default();
        let mut resolutions: Vec<_> = hits.iter().flat_map(|hit| self.query.servers.landing(hit)).collect();
        // What a stub declares as a class may be made by a call in the source.
        if resolutions.iter().filter_map(Resolution::symbol).any(|it| it.source.is_foreign() && !it.kind().is_type()) {
            let declared = self.query.servers.declaration(&spot, &self.symbol.source);
            resolutions.extend(declared.iter().flat_map(|hit| self.query.servers.landing(hit)));
        }
        resolutions.extend(
            self.query
                .indexes
                .resolve_token(source, token)
                .filter(|_| hits.is_empty())
                .into_iter()
                .flat_map(|it| it.symbols)
                .map(Resolution::Symbol),
        );
        resolutions
            .iter()
            .filter_map(Resolution::symbol)
            .map(|it| self.query.resolver.canonical(it))
            .filter(|it| it.kind().is_type())
            .collect()
    }

    fn descendants(&self) -> &Descendants {
        self.descendants.get_or_init(|| {
            let mut all = Descendants::default();
            let root = if self.symbol.kind().is_type() {
                Some(self.symbol.clone())
            } else {
                self.member.as_ref().and_then(|it| self.owner(it))
            };
            let mut generation =
                Vec::from_iter(root.filter(|root| root.kind().is_type() && !root.def().is(Flags::EXTENSION)));
            let mut known: FxHashSet<Decl> = generation.iter().cloned().collect();
            while !generation.is_empty() {
                let names = SearchNames::of(self.query, &generation);
                let is_ours = |base: &Base| match base {
                    Base::Known(base) => known.contains(base),
                    Base::Named(source, token) => names.leads_here(&self.query.resolver.resolve(source, *token)),
                    Base::Computed => false,
                };
                let classes = names.sources.values().flat_map(|source| {
                    source
                        .facts
                        .defs()
                        .filter(|(_, def)| def.kind.is_type() && !def.bases.is_empty())
                        .map(|(id, _)| source.symbol(id))
                });
                generation = classes
                    .filter(|class| !known.contains(class) && self.query.resolver.bases(class).iter().any(is_ours))
                    .collect();
                known.extend(generation.iter().cloned());
                all.classes.extend(generation.iter().cloned());
                generation.retain(|class| !class.def().is(Flags::EXTENSION) && !class.def().is_anonymous());
                let holders: Vec<_> = names.holders().into_iter().filter(|it| known.insert(it.clone())).collect();
                generation.extend(holders);
                all.sources.extend(names.sources.into_values());
            }
            all
        })
    }

    fn in_laws(&self) -> &FxHashMap<Decl, Decl> {
        self.in_laws.get_or_init(|| {
            let mut in_laws = FxHashMap::default();
            for subtype in &self.descendants().classes {
                for class in &self.lineage(subtype).classes {
                    in_laws.entry(class.clone()).or_insert_with(|| subtype.clone());
                }
            }
            in_laws
        })
    }
}

fn as_member(symbol: &Decl) -> Option<Decl> {
    let member = if symbol.kind() == SymbolKind::Parameter { symbol.parent()? } else { symbol.clone() };
    member.def().is(Flags::MEMBER).then_some(member)
}

/// Whether the two only share a name.
fn is_field_beside_method(field: &Decl, method: &Decl) -> bool {
    let is_accessor = field.source.has(Traits::VALUES_IMPLEMENT_METHODS)
        || (field.source.has(Traits::RECORD_COMPONENTS) && field.def().is(Flags::PROPERTY));
    field.source.has(Traits::SORTS_APART)
        && field.kind() == SymbolKind::Field
        && method.kind().is_callable()
        && !is_accessor
}

/// Whether it is an object literal, as opposed to a class or a type.
pub fn is_literal(owner: &Decl) -> bool {
    owner.kind() == SymbolKind::Variable || owner.kind() == SymbolKind::Field
}

pub(super) fn is_literal_field(member: &Decl) -> bool {
    member.kind() == SymbolKind::Field && member.owner().is_some_and(|owner| is_literal(&owner))
}

/// Whether any type with the right members satisfies it.
pub fn is_shape(owner: &Decl) -> bool {
    match owner.kind() {
        SymbolKind::Interface => owner.source.has(Traits::IMPLICIT_INTERFACES),
        SymbolKind::Type => owner.source.has(Traits::STRUCTURAL) || is_written_in_place(owner),
        _ => false,
    }
}

/// As `interface{ Flush() }` is, with no name or under an alias.
fn is_written_in_place(shape: &Decl) -> bool {
    let (facts, def) = (&shape.source.facts, shape.def());
    let body = if let Expr::Body(body) = def.value { body } else { facts.scope_at(def.whole.start) };
    facts[body].kind == ScopeKind::Shape && facts[body].owner == Some(shape.id)
}

/// Whether a member is a method, or a field whose type or value is written as a function.
fn is_function(member: &Decl) -> bool {
    let is_signature = |expr| matches!(expr, Expr::Body(body) if member.source.facts[body].kind == ScopeKind::Function);
    member.kind().is_callable() || member.def().annotation.is_some_and(is_signature)
}
