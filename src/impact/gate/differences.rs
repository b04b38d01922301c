//! Says how two shapes of one declaration differ for its users.

use super::ruling::AmendmentKind;
use crate::base::model::some_of;
use crate::impact::worlds::BothSides;
use crate::lang::{CallShape, DeclShape, InputWay, Traits};
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Flags, describe};

/// How many bases deep the fields that a class is made from are looked for.
const MAX_BASES: usize = 8;

impl AmendmentKind {
    /// How a symbol differs for those who name it.
    pub fn between((old, was): (&Decl, DeclShape), (new, is): (&Decl, DeclShape)) -> Vec<AmendmentKind> {
        let (mut kinds, mut terms) = (Vec::new(), Vec::new());
        let is_written_out = was.is_written_out() && is.is_written_out();
        kinds.extend(was.keys_lost_in(&is).into_iter().map(AmendmentKind::LostKey));
        kinds.extend(was.literal_retyped_in(&is).map(|(old, new)| AmendmentKind::Retyped { old, new }));
        kinds.extend(was.width.filter(|width| is.width != Some(*width)).map(AmendmentKind::Resized));
        kinds.extend((was.is_writable && !is.is_writable).then_some(AmendmentKind::ReadOnly));
        kinds.extend(is.demands.difference(&was.demands).cloned().map(AmendmentKind::Demands));
        let quoted = |words: Vec<&String>| some_of(words.into_iter().map(|word| format!("`{word}`")));
        let lost = was.terms.difference(&is.terms).chain(was.promises.difference(&is.promises));
        let (lost, gained) = (Vec::from_iter(lost), Vec::from_iter(is.terms.difference(&was.terms)));
        let is_wrapped = !gained.is_empty() && new.source.has(Traits::DECORATORS_ARE_CALLS);
        terms.extend((!lost.is_empty()).then(|| format!("has lost {}", quoted(lost))));
        terms.extend((!gained.is_empty()).then(|| format!("now has {}", quoted(gained))));
        let is_accessor = [old, new].iter().any(|it| it.def().is(Flags::GETTER));
        if was.calls.is_empty() == is.calls.is_empty() || is_accessor {
            let (old, new) = (was.calls, is.calls);
            // A new decorator may turn the old arguments into the new ones.
            let kind = if is_wrapped { AmendmentKind::Wrapped { old, new } } else { AmendmentKind::Calls { old, new } };
            kinds.extend(Some(kind).filter(|kind| !kind.is_void()));
        } else {
            terms.push("is declared in another way".to_owned());
        }
        match (was.value, is.value) {
            (Some(old), Some(new)) if old != new => kinds.push(AmendmentKind::Retyped { old, new }),
            (None, Some(new)) if !old.source.has(Traits::DYNAMIC) => terms.push(format!("is now `{new}`")),
            (Some(_), None) if !old.source.has(Traits::DYNAMIC) => terms.push("has lost its declared type".to_owned()),
            _ => {}
        }
        kinds.extend((!terms.is_empty()).then(|| AmendmentKind::Terms(terms.join(", and "))));
        kinds.extend((was.inferred != is.inferred).then_some(AmendmentKind::Inferred { is_written_out }));
        kinds
    }
}

/// The change from one way to construct a class to another, which may not be known.
pub(super) fn construction(old: Vec<CallShape>, new: Option<Vec<CallShape>>) -> AmendmentKind {
    let bare = |calls: Vec<CallShape>| {
        Vec::from_iter(calls.into_iter().map(|call| CallShape { result: None, returned: None, ..call }))
    };
    let unknown = || AmendmentKind::Terms("is constructed in another way".to_owned());
    new.map_or_else(unknown, |new| AmendmentKind::Calls { old: bare(old), new: bare(new) })
}

/// The shape of a symbol, whose inputs start with those that it inherits.
pub(super) fn whole_shape(sides: &BothSides, world: &Query, symbol: &Decl, depth: usize) -> Option<DeclShape> {
    let mut shape = sides.shape(symbol)?;
    let bases = if shape.inherits_inputs && depth < MAX_BASES { world.resolver.bases(symbol) } else { Vec::new() };
    for base in bases.iter().filter_map(|base| whole_shape(sides, world, base.known()?, depth + 1)) {
        if let ([own], [inherited], true) = (&mut shape.calls[..], &base.calls[..], base.inherits_inputs) {
            let kept = inherited.inputs.iter().filter(|input| own.inputs.iter().all(|it| it.name != input.name));
            own.inputs.splice(..0, kept.cloned().collect::<Vec<_>>());
            own.inputs.sort_by_key(|input| input.way == InputWay::Name);
        }
    }
    Some(shape)
}

/// How a class that declares no constructor is called, if that is known.
pub(super) fn unwritten_constructor(
    sides: &BothSides,
    world: &Query,
    class: &Decl,
    name: &str,
) -> Option<Vec<CallShape>> {
    let inherited = world.resolver.inherited(class, name);
    let by_fields = whole_shape(sides, world, class, 0).filter(|shape| shape.inherits_inputs);
    let shape = by_fields.or_else(|| sides.shape(inherited.iter().find_map(Resolution::symbol)?));
    let is_bare = world.resolver.bases(class).iter().all(|base| base.known().is_some());
    shape.map(|shape| shape.calls).or_else(|| is_bare.then(|| vec![CallShape::default()]))
}

/// The signatures of a symbol whose language tells no shapes, without the value of a variable.
pub(super) fn head(symbol: &Decl) -> Vec<String> {
    let Source { facts, text, .. } = &*symbol.source;
    let written = facts.declarations(symbol.id).map(|def| describe(facts, text, &facts[def]).signature);
    let has_body = symbol.def().body.is_some();
    let bare =
        |signature: String| signature.split(|c| c == '=' && !has_body).next().unwrap_or_default().replace(' ', "");
    written.filter(|_| !symbol.def().is_file()).map(bare).collect()
}
