//! What one change to a declaration does to one use of it. They may be of any repos.

use super::calls;
use crate::base::model::Role;
use crate::lang::{
    ArgumentKind, CallShape, DeclShape, Duty, Given, GivenValue, Language, MatchArm, RecordLiteral, Rigour, Sorts,
    Traits, Usage, UsageForm, WrittenType,
};
use crate::resolve::Source;

/// One way in which a symbol is not what it was.
#[derive(Debug, Clone)]
pub(super) enum AmendmentKind {
    Removed {
        /// A macro or a hook of its file names it, and so may still make it.
        may_be_made: bool,
    },
    /// Other packages can no longer use it.
    Hidden,
    /// Less of its own package can use it.
    Confined,
    /// One side is empty where a method and a property have changed places.
    Calls {
        old: Vec<CallShape>,
        new: Vec<CallShape>,
    },
    /// The same, behind a new decorator.
    Wrapped {
        old: Vec<CallShape>,
        new: Vec<CallShape>,
    },
    Retyped {
        old: WrittenType,
        new: WrittenType,
    },
    /// The type has a member of this name, which every literal and implementation must now have.
    Required(String),
    /// The type has a new field of this name.
    Positional(String),
    /// The enum that has this variant has a new one of this name.
    Matched(String),
    /// The enum has a new value of this name.
    Enumerated(String),
    /// The enum that has this value had only the `known` ones.
    Unlisted {
        added: String,
        known: Vec<String>,
    },
    /// A member of a type that values have without naming it is gone, or has changed from one type to another.
    Member {
        name: String,
        is_gone: bool,
        types: Option<(WrittenType, WrittenType)>,
    },
    /// Other packages must now allow for more fields or variants.
    Extensible,
    /// The type of this name is no longer one of its subtypes.
    Disowned(String),
    /// It can no longer be assigned to.
    ReadOnly,
    /// Its overrides must now have this modifier.
    Demands(String),
    /// The type was a tuple of this many items.
    Resized(usize),
    /// The record that it is or returns has lost this key, or has another sort of value for it.
    LostKey(String),
    /// A member of this name, which is used without being named, is gone or takes other arguments.
    Implicit(String),
    /// Something else that its users may rely on, in words that follow its name.
    Terms(String),
    /// It declares no type or only a part of it, and the code that gives it one has changed.
    Inferred {
        /// Its values are literals on both sides, whose differences are amendments of their own.
        is_written_out: bool,
    },
}

#[expect(clippy::struct_excessive_bools, reason = "each says one thing of a use")]
pub(super) struct UseSite<'a> {
    /// That of the used symbol.
    pub name: &'a str,
    pub language: Language,
    pub source: &'a Source,
    pub role: Role,
    pub usage: Usage,
    /// The used symbol is a class or a constructor, so that only a call runs it.
    pub constructs: bool,
    /// It is called through its type.
    pub passes_receiver: bool,
    pub is_in_other_package: bool,
    /// The modifier of the used symbol keeps it from here.
    pub is_shut_out: bool,
    /// Its file was changed too, and so may already be as the new declaration wants it.
    pub is_edited: bool,
    /// It is a base, of a type that has this much of the member in question.
    pub heir: Option<Heir>,
    pub overriding: Option<Overriding<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heir {
    Complete,
    Lacking,
    /// It may leave the member to its own subtypes.
    Abstract,
}

/// The definition of a method in the used one's place.
pub(super) struct Overriding<'a> {
    pub shape: DeclShape,
    /// Its class names the used one's among its bases, and does not merely fit it.
    pub is_declared: bool,
    /// What the used one's own repo calls it with.
    pub calls: &'a [Vec<Given>],
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Ruling {
    Fits,
    /// A type checker that is as rigorous as it `needs` can tell.
    Open {
        why: String,
        needs: Rigour,
        lean: Lean,
        /// The name of an argument, whose type the checker has to know.
        hinge: Option<u32>,
    },
    Breaks(String),
}

/// What stands if no type checker can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lean {
    Fits,
    Neither,
    Breaks,
}

impl Ruling {
    pub fn open(why: String) -> Ruling {
        Ruling::Open { why, needs: Rigour::Declared, lean: Lean::Neither, hinge: None }
    }

    /// A checker that takes what has no declared type on trust would not see it.
    pub fn hidden(why: String) -> Ruling {
        Ruling::Open { why, needs: Rigour::Whole, lean: Lean::Neither, hinge: None }
    }

    pub fn presumed(why: String) -> Ruling {
        Ruling::Open { why, needs: Rigour::Whole, lean: Lean::Breaks, hinge: None }
    }

    pub fn unlikely(why: String) -> Ruling {
        Ruling::Open { why, needs: Rigour::Declared, lean: Lean::Fits, hinge: None }
    }

    pub fn severity(&self) -> (u8, Option<(Lean, Rigour)>) {
        match self {
            Ruling::Fits => (0, None),
            Ruling::Open { lean, needs, .. } => (1, Some((*lean, *needs))),
            Ruling::Breaks(_) => (2, None),
        }
    }

    /// The first of the worst.
    pub fn worst(all: impl IntoIterator<Item = Ruling>) -> Ruling {
        all.into_iter().fold(Ruling::Fits, |worst, next| if next.severity() > worst.severity() { next } else { worst })
    }

    /// The same, where the use or the change may not be what it seems.
    pub fn doubted(self) -> Ruling {
        match self {
            Ruling::Breaks(why) | Ruling::Open { why, lean: Lean::Breaks, .. } => Ruling::hidden(why),
            other => other,
        }
    }
}

impl AmendmentKind {
    /// Whether no use can tell the two sides apart.
    pub fn is_void(&self) -> bool {
        let (AmendmentKind::Calls { old, new } | AmendmentKind::Wrapped { old, new }) = self else { return false };
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| calls::is_same(old, new))
    }

    /// Whether it is compatible with any ordinary use, seen or not.
    pub fn is_harmless(&self) -> bool {
        match self {
            AmendmentKind::Calls { old, new } => !old.is_empty() && calls::is_harmless(old, new),
            AmendmentKind::Inferred { .. }
            | AmendmentKind::Confined
            | AmendmentKind::Unlisted { .. }
            | AmendmentKind::Positional(_)
            | AmendmentKind::Demands(_) => true,
            _ => false,
        }
    }

    /// What has become of the symbol of this name.
    pub fn describe(&self, name: &str) -> String {
        match self {
            AmendmentKind::Removed { .. } => format!("`{name}` is gone"),
            AmendmentKind::Hidden => format!("`{name}` is no longer public"),
            AmendmentKind::Confined => format!("`{name}` is no longer visible here"),
            AmendmentKind::Unlisted { added, .. } => format!("there is a new value `{added}` beside `{name}`"),
            AmendmentKind::Calls { .. } | AmendmentKind::Wrapped { .. } => format!("`{name}` has another signature"),
            AmendmentKind::Retyped { old, new } => format!("`{name}` is now `{new}`, and was `{old}`"),
            AmendmentKind::Required(member) => format!("`{name}` now requires `{member}`"),
            AmendmentKind::Positional(field) => format!("`{name}` has the new field `{field}`"),
            AmendmentKind::Matched(variant) => format!("there is a new variant `{variant}`"),
            AmendmentKind::Enumerated(value) => format!("`{name}` has the new value `{value}`"),
            AmendmentKind::Member { name: member, is_gone: true, .. } => format!("`{name}` no longer has `{member}`"),
            AmendmentKind::Member { name: member, .. } => format!("`{name}.{member}` has another type"),
            AmendmentKind::Extensible => "it is no longer exhaustive".to_owned(),
            AmendmentKind::Disowned(heir) => format!("`{name}` is no longer a base of `{heir}`"),
            AmendmentKind::ReadOnly => format!("`{name}` can no longer be assigned to"),
            AmendmentKind::Demands(modifier) => format!("`{name}` is now `{modifier}`"),
            AmendmentKind::Resized(width) => format!("`{name}` is no longer a tuple of {width}"),
            AmendmentKind::LostKey(key) => format!("`{name}` no longer gives the `{key}` that it gave"),
            AmendmentKind::Implicit(member) => format!("`{name}` no longer has the `{member}` that it had"),
            AmendmentKind::Terms(how) => format!("`{name}` {how}"),
            AmendmentKind::Inferred { .. } => format!("the type of `{name}` is inferred from code that has changed"),
        }
    }
}

pub(super) fn rule(kind: &AmendmentKind, site: &UseSite) -> Ruling {
    match rule_on_form(kind, site) {
        // What is presumed rests on the use having been written for the old declaration.
        open @ Ruling::Open { .. } if site.is_edited => open.doubted(),
        ruling => ruling,
    }
}

fn rule_on_form(kind: &AmendmentKind, site: &UseSite) -> Ruling {
    let (why, form) = (kind.describe(site.name), &site.usage.form);
    match kind {
        AmendmentKind::Removed { may_be_made } => match &site.overriding {
            Some(Overriding { is_declared: false, shape, .. }) if shape.duty == Duty::Required => {
                Ruling::open(format!("{why}, and this requires it"))
            }
            Some(Overriding { is_declared: false, .. }) => Ruling::unlikely(why),
            Some(_) => Ruling::Breaks(format!("{why}, so this overrides nothing")),
            None if *may_be_made => Ruling::open(why),
            None => Ruling::Breaks(why),
        },
        AmendmentKind::Hidden if site.is_in_other_package => Ruling::Breaks(why),
        AmendmentKind::Confined if site.is_shut_out && !site.is_in_other_package => Ruling::Breaks(why),
        AmendmentKind::Hidden | AmendmentKind::Confined => Ruling::Fits,
        _ if matches!(site.role, Role::Import | Role::Export) => Ruling::Fits,
        AmendmentKind::Calls { old, new } => calls::rule(old, new, site),
        AmendmentKind::Wrapped { old, new } => calls::rule(old, new, site).doubted(),
        AmendmentKind::Retyped { old, new } => match form {
            UsageForm::Assigned(value) => put(value, (old, new), &format!("`{}`", site.name)),
            _ if site.role == Role::Read && old.includes(new) => Ruling::Fits,
            _ if site.role == Role::Read && old.excludes(new) => Ruling::presumed(why),
            _ => Ruling::open(why),
        },
        AmendmentKind::Required(_) if let Some(heir) = site.heir => match heir {
            Heir::Lacking => Ruling::Breaks(format!("{why}, which this does not implement")),
            Heir::Complete | Heir::Abstract => Ruling::Fits,
        },
        AmendmentKind::Required(_) | AmendmentKind::Member { .. } => match form {
            UsageForm::Record(record) => of_value(kind, site.name, &GivenValue::Record(record.clone())),
            UsageForm::Call(given, _) => of_value(kind, site.name, &as_record(given)),
            _ => Ruling::open(why),
        },
        AmendmentKind::Positional(_) => match form {
            UsageForm::Record(RecordLiteral { is_positional: true, .. }) => {
                Ruling::Breaks(format!("{why}, and this sets the fields by their position"))
            }
            UsageForm::Record(_) => Ruling::Fits,
            UsageForm::Unseen => Ruling::open(why),
            _ => Ruling::unlikely(why),
        },
        AmendmentKind::Extensible if !site.is_in_other_package => Ruling::Fits,
        AmendmentKind::Matched(_) | AmendmentKind::Extensible => match (site.usage.arm, form) {
            (Some(MatchArm::Exhaustive(_)), _) => Ruling::Breaks(format!("{why}, and this has no arm for the rest")),
            (Some(MatchArm::Unclear), _) => {
                Ruling::Open { why, needs: Rigour::Arguments, lean: Lean::Neither, hinge: None }
            }
            (None, UsageForm::Unseen) => Ruling::open(why),
            (None, UsageForm::Record(_) | UsageForm::Call(..)) if site.constructs => Ruling::presumed(why),
            _ => Ruling::Fits,
        },
        AmendmentKind::Unlisted { known, .. } if known.iter().all(|it| !site.source.tokens_named(it).is_empty()) => {
            Ruling::open(format!("{why}, and this file names all the others"))
        }
        AmendmentKind::Enumerated(_) if site.role == Role::Read => Ruling::unlikely(why),
        AmendmentKind::LostKey(key) => match (&site.usage.taken, form) {
            (_, UsageForm::Call(_, result)) if result.is_dropped => Ruling::Fits,
            (Some(keys), _) if keys.contains(key) => Ruling::presumed(format!("{why}, which this reads")),
            (Some(_), _) => Ruling::Fits,
            (None, _) => Ruling::hidden(why),
        },
        AmendmentKind::Disowned(_) if site.heir.is_some() || site.role == Role::Call => Ruling::Fits,
        AmendmentKind::Implicit(_) | AmendmentKind::Disowned(_) => Ruling::hidden(why),
        AmendmentKind::ReadOnly if site.role == Role::Write && !site.usage.is_key => Ruling::presumed(why),
        AmendmentKind::Demands(modifier)
            if site.overriding.as_ref().is_some_and(|it| it.is_declared && !it.shape.demands.contains(modifier)) =>
        {
            Ruling::presumed(format!("{why}, and this override is not"))
        }
        AmendmentKind::ReadOnly | AmendmentKind::Demands(_) | AmendmentKind::Unlisted { .. } => Ruling::Fits,
        AmendmentKind::Resized(width) => of_tuple(*width, why, form),
        AmendmentKind::Inferred { .. } if site.ignores_type() => Ruling::Fits,
        // Where no type is checked, another value is only other behaviour.
        AmendmentKind::Inferred { is_written_out } if *is_written_out || rigour_of(site.source) == Rigour::Nothing => {
            Ruling::unlikely(why)
        }
        AmendmentKind::Enumerated(_) | AmendmentKind::Terms(_) | AmendmentKind::Inferred { .. } => Ruling::open(why),
    }
}

/// What it does to a call, if the tuple that this returns no longer has `width` items.
pub(super) fn of_tuple(width: usize, why: String, form: &UsageForm) -> Ruling {
    match form {
        UsageForm::Call(_, result) if result.is_dropped => Ruling::Fits,
        UsageForm::Call(_, result) if result.width == Some(width) => {
            Ruling::Breaks(format!("{why}, and this takes it apart into as many"))
        }
        _ => Ruling::open(why),
    }
}

/// Whether a value is still one of the type of this name.
pub(super) fn of_value(kind: &AmendmentKind, name: &str, value: &GivenValue) -> Ruling {
    let why = kind.describe(name);
    match (kind, value) {
        (AmendmentKind::Retyped { old, new }, _) => put(value, (old, new), &format!("`{name}`")),
        (_, GivenValue::Literal(Sorts::NOTHING, _)) | (AmendmentKind::Enumerated(_), _) => Ruling::Fits,
        (AmendmentKind::Required(member), GivenValue::Record(record)) => match () {
            () if record.keys.contains_key(member) => Ruling::Fits,
            () if record.is_open => Ruling::open(why),
            () => Ruling::Breaks(format!("{why}, which this lacks")),
        },
        (AmendmentKind::Member { name: member, is_gone, types }, GivenValue::Record(record)) => {
            match (record.keys.get(member), types) {
                (None, _) if !record.is_open || *is_gone => Ruling::Fits,
                (Some(_), _) if *is_gone => Ruling::Breaks(format!("{why}, which this sets")),
                (Some(value), Some((old, new))) => put(value, (old, new), &format!("`{name}.{member}`")),
                _ => Ruling::open(why),
            }
        }
        _ => Ruling::open(why),
    }
}

/// Whether a value that was put in a place of the old type can be put in one of the new.
pub(super) fn put(value: &GivenValue, (old, new): (&WrittenType, &WrittenType), place: &str) -> Ruling {
    let text = if let GivenValue::Literal(_, text) = value { text.as_str() } else { "" };
    let holds = |written: &WrittenType| written.holds(value.sorts(), text).filter(|_| *value != GivenValue::Computed);
    let why = format!("{place} now takes `{new}`, and took `{old}`");
    match holds(new) {
        _ if new.includes(old) => Ruling::Fits,
        Some(true) => Ruling::Fits,
        Some(false) if holds(old) != Some(false) => {
            let is_listed = new.sorts().intersects(value.sorts());
            let given = if is_listed { text } else { value.sorts().describe() };
            Ruling::Breaks(format!("{place} now takes `{new}`, and this gives it {given}"))
        }
        _ if old.excludes(new) => Ruling::presumed(why),
        _ if new.is_plain() => Ruling::Open { why, needs: Rigour::Arguments, lean: Lean::Neither, hinge: None },
        _ => Ruling::open(why),
    }
}

/// A type whose values are records can be called with their keys.
fn as_record(given: &[Given]) -> GivenValue {
    let mut record = RecordLiteral::default();
    for Given { kind, value, .. } in given {
        match kind {
            ArgumentKind::Keyword(key) => drop(record.keys.insert(key.clone(), value.clone())),
            _ => record.is_open = true,
        }
    }
    GivenValue::Record(record)
}

pub(super) fn rigour_of(source: &Source) -> Rigour {
    let rules = source.language.and_then(|language| language.packaging.shapes(language));
    rules.map_or(Rigour::Nothing, |rules| (rules.rigour)(source))
}

impl UseSite<'_> {
    /// It is a call whose result is dropped. A compiled future becomes a part of the one that awaits it.
    pub fn ignores_type(&self) -> bool {
        let UsageForm::Call(_, result) = &self.usage.form else { return false };
        result.is_dropped && !(result.is_awaited && self.language.has(Traits::COMPILED))
    }

    /// A call can pass more or fewer arguments than are taken, and nothing checks that.
    pub fn is_lax(&self) -> bool {
        self.is_script() && self.language.has(Traits::DYNAMIC)
    }

    /// A function can stand in for one that takes more, and runs whether or not its result is awaited.
    pub fn is_script(&self) -> bool {
        self.language.editing.signatures(self.language).is_some_and(|rules| rules.absent.is_some())
    }
}
