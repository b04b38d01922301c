//! Pairs the declarations before a change with those after it, and says how each pair differs for its users.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls;
use super::counterparts::{Counterparts, is_block, own_name};
use super::differences::{construction, head, unwritten_constructor, whole_shape};
use super::exports::{export_name, is_public};
use super::ruling::AmendmentKind;
use crate::base::model::{Span, SymbolKind};
use crate::impact::changes::RevisedFile;
use crate::impact::worlds::{BothSides, source_in};
use crate::lang::{Duty, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Flags, Visibility};

pub(super) struct Amendment {
    /// Whose uses it bears on. It is of the new world, unless it was removed.
    pub subject: Decl,
    pub kind: AmendmentKind,
    /// What changed, as `package#name`.
    pub export: String,
    pub is_public: bool,
    /// Values could be of what changed without naming it.
    pub was_structural: bool,
}

pub(super) struct Comparer<'a> {
    pub sides: &'a BothSides<'a>,
    pub amendments: Vec<Amendment>,
    /// For each file, the names that may no longer lead where they did. It is gone if there is none.
    pub unsettled_names: BTreeMap<PathBuf, BTreeSet<String>>,
    /// The files whose unparsed code has changed, which can declare anything.
    pub unread: Vec<Arc<Source>>,
    /// The public names that are gone from their files.
    pub lost_exports: Vec<String>,
    pub counterparts: Counterparts<'a>,
    compared: FxHashSet<(Decl, Decl)>,
}

impl<'a> Comparer<'a> {
    pub fn new(sides: &'a BothSides<'a>, revised: &[RevisedFile]) -> Comparer<'a> {
        let mut comparer = Comparer {
            sides,
            amendments: Vec::new(),
            unsettled_names: BTreeMap::new(),
            unread: Vec::new(),
            lost_exports: Vec::new(),
            counterparts: Counterparts::new(sides, revised.iter().map(|file| file.path.clone()).collect()),
            compared: FxHashSet::default(),
        };
        revised.iter().take_while(|_| !sides.after.budget.is_spent()).for_each(|file| comparer.file(file));
        comparer
    }

    fn file(&mut self, file: &RevisedFile) {
        let Some(old) = source_in(self.sides.before, &file.path) else { return };
        let new = source_in(self.sides.after, &file.path);
        for symbol in
            self.counterparts.table(&old).values().filter(|symbol| symbol.parent().is_none_or(|it| is_block(&it)))
        {
            self.follow(symbol);
        }
        let Some(new) = new else {
            self.unsettled_names.entry(file.path.clone()).or_default();
            return;
        };
        let unread = |source| self.sides.parsed(source).map(|parsed| parsed.unread()).unwrap_or_default();
        let has_lost_code = !unread(&old).is_subset(&unread(&new));
        if self.loses_values(&old, &new) || has_lost_code {
            self.unread.push(Arc::clone(&new));
        }
        self.qualifier(&old, &new);
        self.offered_names(&old, &new, file);
    }

    /// Compares an old symbol with whatever stands for it now.
    fn follow(&mut self, old: &Decl) {
        if old.def().is(Flags::EXTENSION) {
            return self.block(old);
        }
        let new = self.counterparts.of(old);
        if old.owner().is_none() && new.as_ref().is_none_or(|new| new.source.path() != old.source.path()) {
            let names = self.unsettled_names.entry(old.source.path().to_owned()).or_default();
            names.extend(old.source.facts.exported_as(old.name(), &old.source.text).chain([old.name().to_owned()]));
        }
        match new {
            Some(new) => self.pair(old, &new),
            None => self.removal(old),
        }
    }

    pub fn pair(&mut self, old: &Decl, new: &Decl) {
        if old == new || !self.compared.insert((old.clone(), new.clone())) {
            return;
        }
        if old.def().visibility != new.def().visibility && new.def().visibility != Visibility::Public {
            self.add(old, new, AmendmentKind::Confined);
        }
        for kind in self.differences(old, new) {
            self.add(old, new, kind);
        }
        self.lost_bases(old, new);
        let (before, after) = (self.counterparts.members(old), self.counterparts.members(new));
        let had = FxHashSet::from_iter(before.iter().map(own_name));
        let has = FxHashMap::from_iter(after.iter().rev().map(|member| (own_name(member), member)));
        for member in &before {
            match has.get(&own_name(member)) {
                Some(kept) => self.pair(member, kept),
                None => self.follow(member),
            }
        }
        for added in after.iter().filter(|member| !had.contains(&own_name(member))) {
            self.addition((old, new), added);
        }
    }

    fn differences(&mut self, old: &Decl, new: &Decl) -> Vec<AmendmentKind> {
        let (before, after) = (self.sides.before, self.sides.after);
        if old.source.path() == new.source.path() && is_public(before, old) && !is_public(after, new) {
            // A name that a file no longer exports is followed as a name.
            if old.source.has(Traits::COMPILED)
                || old.owner().is_some_and(|_| old.def().visibility != new.def().visibility)
            {
                return vec![AmendmentKind::Hidden];
            }
        }
        let Some((was, is)) = whole_shape(self.sides, before, old, 0).zip(whole_shape(self.sides, after, new, 0))
        else {
            let is_changed = head(old) != head(new);
            return Vec::from_iter(is_changed.then(|| AmendmentKind::Terms("has another signature".to_owned())));
        };
        if old.kind() == SymbolKind::Class && new.kind() == SymbolKind::Variable && !new.def().is(Flags::ALIAS) {
            return vec![AmendmentKind::Terms("is no longer a class".to_owned())];
        }
        if was == is {
            return Vec::new();
        }
        if let Some(owner) = new.owner().filter(|_| was.duty != Duty::Required && is.duty == Duty::Required) {
            self.add(old, &owner, AmendmentKind::Required(new.name().to_owned()));
        }
        let has_same_calls = AmendmentKind::Calls { old: was.calls.clone(), new: is.calls.clone() }.is_void();
        let is_retyped = was.value != is.value || !has_same_calls;
        if let Some(owner) = new.owner().filter(|owner| is_retyped && self.is_structural(owner)) {
            let types = was.value.clone().zip(is.value.clone());
            self.add(old, &owner, AmendmentKind::Member { name: new.name().to_owned(), is_gone: false, types });
        }
        let is_compatible = if new.source.has(Traits::COMPILED) {
            has_same_calls && was.terms == is.terms
        } else {
            calls::is_harmless(&was.calls, &is.calls)
        };
        if let Some(owner) = new.owner().filter(|_| was.is_implicit && !is_compatible) {
            self.add(old, &owner, AmendmentKind::Implicit(new.name().to_owned()));
        }
        if !was.is_extensible && is.is_extensible {
            let variant = self.counterparts.members(new).into_iter().next().filter(|_| new.kind() == SymbolKind::Enum);
            self.add(old, variant.as_ref().unwrap_or(new), AmendmentKind::Extensible);
        }
        AmendmentKind::between((old, was), (new, is))
    }

    /// Those who catch or test for a base get a subtype without naming it.
    fn lost_bases(&mut self, old: &Decl, new: &Decl) {
        let kept = ancestors(self.sides.after, new);
        for base in ancestors(self.sides.before, old).iter().filter(|base| !base.source.is_foreign()) {
            if let Some(now) = self.counterparts.of(base).filter(|now| !kept.contains(now)) {
                self.add(old, &now, AmendmentKind::Disowned(new.name().to_owned()));
            }
        }
    }

    fn removal(&mut self, old: &Decl) {
        let owner = self.counterparts.owner_now(old);
        if let Some(owner) = owner.as_ref().filter(|_| old.kind() == SymbolKind::Constructor) {
            let was = self.sides.shape(old).unwrap_or_default().calls;
            let kind = construction(was, unwritten_constructor(self.sides, self.sides.after, owner, old.name()));
            return self.add(old, owner, kind);
        }
        if let Some(owner) = owner.as_ref().filter(|_| self.sides.shape(old).is_some_and(|shape| shape.is_implicit)) {
            self.add(old, owner, AmendmentKind::Implicit(old.name().to_owned()));
        }
        if let Some(owner) = owner.as_ref().filter(|owner| self.is_structural(owner)) {
            self.add(old, owner, AmendmentKind::Member { name: old.name().to_owned(), is_gone: true, types: None });
        }
        let now = source_in(self.sides.after, old.source.path()).and_then(|now| self.sides.parsed(&now));
        let is_given = |owner: Decl| self.sides.parsed(&owner.source).is_some_and(|it| it.may_give(&owner, old));
        let may_be_made = now.is_some_and(|now| now.may_make(old.name())) || owner.is_some_and(is_given);
        self.add(old, old, AmendmentKind::Removed { may_be_made });
    }

    fn addition(&mut self, (old_owner, owner): (&Decl, &Decl), member: &Decl) {
        let (name, before) = (member.name().to_owned(), self.sides.before);
        let was_inherited = before.resolver.inherited(old_owner, &name);
        let was_inherited = was_inherited.iter().find_map(Resolution::symbol).filter(|it| !it.source.is_foreign());
        let (Some(was), Some(shape)) = (self.sides.shape(old_owner), self.sides.shape(member)) else { return };
        if member.kind() == SymbolKind::Constructor {
            if is_public(before, old_owner) && !is_public(self.sides.after, member) {
                return self.add(old_owner, member, AmendmentKind::Hidden);
            }
            let was = unwritten_constructor(self.sides, before, old_owner, &name);
            let kind = was.map_or_else(
                || construction(shape.calls.clone(), None),
                |was| construction(was, Some(shape.calls.clone())),
            );
            return self.add(old_owner, member, kind);
        }
        if let Some(inherited) = was_inherited {
            return self.pair(inherited, member);
        }
        let (subject, kind) = match shape.duty {
            _ if was.is_extensible => return,
            Duty::Nothing => return,
            Duty::Required => (owner.clone(), AmendmentKind::Required(name)),
            Duty::Positional => (owner.clone(), AmendmentKind::Positional(name)),
            Duty::Enumerated if owner.source.has(Traits::DYNAMIC) => return self.add_for_lists(old_owner, &name),
            Duty::Enumerated => {
                self.add_for_lists(old_owner, &name);
                (owner.clone(), AmendmentKind::Enumerated(name))
            }
            // A `match` that lists every variant names the first.
            Duty::Matched => {
                let kept =
                    self.counterparts.members(old_owner).iter().find_map(|variant| self.counterparts.of(variant));
                (kept.unwrap_or(owner.clone()), AmendmentKind::Matched(name))
            }
        };
        // No other package can write a literal of a type that has a private field.
        let is_private = |field: &Decl| field.kind() == SymbolKind::Field && !is_public(before, field);
        let is_closed = member.kind() == SymbolKind::Field && !was.is_structural && !was.is_abstract;
        let closer = self.counterparts.members(old_owner).into_iter().find(|field| is_closed && is_private(field));
        self.add(old_owner, &subject, kind);
        if let Some(added) = self.amendments.last_mut().filter(|_| closer.is_some()) {
            added.is_public = false;
        }
    }

    /// Code that lists every value of an enum names the first, and need not name the enum.
    fn add_for_lists(&mut self, old: &Decl, added: &str) {
        let mut values = self.counterparts.members(old);
        values.retain(|value| self.sides.shape(value).is_some_and(|shape| shape.duty == Duty::Enumerated));
        if let Some(first) = values.iter().find_map(|value| self.counterparts.of(value)) {
            let known = values.iter().map(|value| value.name().to_owned()).collect();
            self.add(old, &first, AmendmentKind::Unlisted { added: added.to_owned(), known });
        }
    }

    /// A block that adds members to a type. If it implements a trait, it concerns all that its head names.
    fn block(&mut self, old: &Decl) {
        if old.def().bases.is_empty() {
            return;
        }
        let shape = self.sides.shape(old).unwrap_or_default();
        let what = match self.counterparts.moved(old).and_then(|new| self.sides.shape(&new)) {
            Some(new) if new.terms == shape.terms => return,
            Some(_) => "has changed its",
            None => "has lost its",
        };
        let Source { facts, text, .. } = &*old.source;
        let written = text.slice(old.def().whole).split('{').next().unwrap_or_default();
        let span = Span { end: old.def().whole.start + written.len() as u32, ..old.def().whole };
        let named = facts.tokens_in(span).flat_map(|(token, _)| self.sides.before.resolver.resolve(&old.source, token));
        let types =
            named.filter_map(|it| it.symbol().filter(|it| it.kind().is_type() && !it.source.is_foreign()).cloned());
        let written = Vec::from_iter(written.split_whitespace()).join(" ");
        for named in types.collect::<Vec<_>>() {
            if let Some(new) = self.counterparts.of(&named) {
                self.add(&named, &new, AmendmentKind::Terms(format!("{what} `{written}`")));
                self.add_for_methods(&named, &format!("is of a trait that {what} `{written}`"));
            }
        }
    }

    /// The methods of a trait are called by those who never name it.
    pub fn add_for_methods(&mut self, old: &Decl, how: &str) {
        let is_trait = old.kind() == SymbolKind::Interface && old.source.has(Traits::MODULES_ARE_ITEMS);
        let Some(new) = self.counterparts.of(old).filter(|_| is_trait) else { return };
        for method in self.counterparts.members(&new) {
            self.add(old, &method, AmendmentKind::Terms(how.to_owned()));
        }
    }

    fn is_structural(&self, symbol: &Decl) -> bool {
        self.sides.shape(symbol).is_some_and(|shape| shape.is_structural)
    }

    /// `changed` is what the answer calls it.
    pub fn add(&mut self, changed: &Decl, subject: &Decl, kind: AmendmentKind) {
        let world = self.sides.before;
        let export = export_name(world, changed.source.path(), &changed.path().join("."));
        self.amendments.push(Amendment {
            subject: subject.clone(),
            kind,
            export,
            is_public: is_public(world, changed),
            was_structural: self.is_structural(changed),
        });
    }
}

fn ancestors(world: &Query, class: &Decl) -> Vec<Decl> {
    let (mut found, mut open) = (Vec::new(), Vec::from_iter(class.kind().is_type().then(|| class.clone())));
    while let Some(next) = open.pop() {
        for base in world.resolver.bases(&next).iter().filter_map(|base| base.known()) {
            if !found.contains(base) {
                found.push(base.clone());
                open.push(base.clone());
            }
        }
    }
    found
}
