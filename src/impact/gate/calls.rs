//! What a change to a function's inputs or result does to a call of it, an override, or a use as a value.

use super::binding::{CallFault, bind, positional, successors};
use super::ruling::{Lean, Overriding, Ruling, UseSite, put};
use crate::base::model::Role;
use crate::lang::{
    ArgumentKind, CallShape, Duty, Given, GivenValue, Input, InputWay, ResultUse, Rigour, Sorts, Traits, UsageForm,
    WrittenType,
};

pub(super) fn rule(old: &[CallShape], new: &[CallShape], site: &UseSite) -> Ruling {
    let (name, form) = (site.name, &site.usage.form);
    let changed = || format!("`{name}` has another signature");
    match form {
        _ if old.is_empty() && site.role == Role::Call => Ruling::open(changed()),
        _ if old.is_empty() => Ruling::presumed(format!("`{name}` is now a method, and this does not call it")),
        _ if new.is_empty() => Ruling::presumed(format!("`{name}` is no longer a method")),
        _ if let Some(overriding) = &site.overriding => of_override(old, new, overriding, site),
        UsageForm::Call(given, result) => {
            Ruling::worst([of_call(old, new, (given, *result), site), of_new_overloads(old, new, given, site)])
        }
        // An heir that does not call its base's constructor has that done for it.
        _ if site.constructs && site.heir.is_some() && !is_harmless(old, new) => Ruling::open(changed()),
        _ if site.constructs && site.role != Role::Call => Ruling::Fits,
        _ if is_harmless(old, new) => match () {
            // Whoever is given it may pass more arguments than it used to take.
            () if site.role == Role::Read && site.is_script() && most_inputs(new) > most_inputs(old) => {
                Ruling::hidden(format!("`{name}` takes more arguments, and this passes it on"))
            }
            () if site.role == Role::Call || site.language.has(Traits::DYNAMIC) => Ruling::Fits,
            () if site.is_script() => Ruling::unlikely(changed()),
            () => Ruling::open(changed()),
        },
        _ if site.role == Role::Call && !site.is_lax() && shares_no_call(old, new) => {
            Ruling::Breaks(format!("`{name}` now takes another number of arguments"))
        }
        _ if old.iter().all(|old| new.iter().any(|new| successors(old, new).is_some())) => Ruling::open(changed()),
        _ => Ruling::hidden(format!("{}, and it is not seen what this calls it with", changed())),
    }
}

/// Whether the two differ only in what no user can see, such as a name that no call can give.
pub(super) fn is_same(old: &CallShape, new: &CallShape) -> bool {
    let is_alike = |(old, new): (&Input, &Input)| {
        (old.way, old.is_optional, &old.written) == (new.way, new.is_optional, &new.written)
    };
    old.inputs.len() == new.inputs.len()
        && old.inputs.iter().zip(&new.inputs).all(is_alike)
        && old.result == new.result
        && is_harmless(std::slice::from_ref(old), std::slice::from_ref(new))
}

/// Whether each call that could be made can still be made, and gets what it got.
pub(super) fn is_harmless(old: &[CallShape], new: &[CallShape]) -> bool {
    let stands_in = |old: &CallShape, new: &CallShape| {
        let takes_as_much = |(was, is): (&Input, &Input)| match (&was.written, &is.written) {
            (_, None) => true,
            (was, Some(is)) => was.as_ref().map_or(is.is_any(), |was| is.includes(was)),
        };
        (old.is_async, old.has_receiver, &old.generics) == (new.is_async, new.has_receiver, &new.generics)
            && !has_turned_lazy(old, new)
            && changed_result(old, new).is_none()
            && successors(old, new).is_some_and(|inputs| old.inputs.iter().zip(inputs).all(takes_as_much))
    };
    old.iter().all(|old| new.iter().any(|new| stands_in(old, new)))
}

fn shares_no_call(old: &[CallShape], new: &[CallShape]) -> bool {
    let fewest = |call: &CallShape| call.inputs.iter().filter(|input| input.is_required()).count();
    let has_too_few = |call: &CallShape, other: &CallShape| {
        call.inputs.iter().all(|input| input.is_positional() || input.is_named()) && call.inputs.len() < fewest(other)
    };
    old.iter().all(|old| new.iter().all(|new| has_too_few(old, new) || has_too_few(new, old)))
}

fn most_inputs(calls: &[CallShape]) -> Option<usize> {
    calls.iter().map(|call| call.inputs.len()).max()
}

/// Whether the arguments fit, as far as their number and their literals tell.
fn takes(call: &CallShape, given: &[Given], site: &UseSite) -> bool {
    let given = own_arguments(call, given, site);
    let refuses = |written: &WrittenType, value: &GivenValue| matches!(value, GivenValue::Literal(sorts, text) if written.holds(*sorts, text) == Some(false));
    let bound = bind(call, given);
    let mut pairs = bound.takers.iter().zip(given).filter_map(|(taker, given)| Some((&call.inputs[(*taker)?], given)));
    bound.faults.is_empty()
        && !pairs.any(|(input, given)| input.written.as_ref().is_some_and(|it| refuses(it, &given.value)))
}

/// A compiler may choose one that has been added, or be unable to choose.
fn of_new_overloads(old: &[CallShape], new: &[CallShape], given: &[Given], site: &UseSite) -> Ruling {
    let fitting = |calls: &[CallShape]| calls.iter().filter(|call| takes(call, given, site)).count();
    // A literal that is no value fits any reference, though the shapes do not say so.
    let has_null = given.iter().any(|argument| argument.value.sorts() == Sorts::NOTHING);
    let binding = |calls: &[CallShape]| {
        calls.iter().filter(|call| bind(call, own_arguments(call, given, site)).faults.is_empty()).count()
    };
    let has_rival = if has_null { binding(new) > binding(old) } else { fitting(new) > fitting(old) };
    if has_rival && new.len() > old.len() && !site.language.has(Traits::DYNAMIC) {
        return Ruling::open(format!("`{}` has a new overload that takes these arguments too", site.name));
    }
    Ruling::Fits
}

/// Of several overloads, a call may have meant any that takes its arguments, and may now mean any.
fn of_call(old: &[CallShape], new: &[CallShape], (given, result): (&[Given], ResultUse), site: &UseSite) -> Ruling {
    let takes = |call: &&CallShape| takes(call, given, site);
    let mut meant = Vec::from_iter(old.iter().filter(takes));
    meant.extend(old.iter().filter(|_| old.iter().all(|call| !takes(&call))));
    let of_pair = |old, new| Ruling::worst([of_inputs(old, new, given, site), of_result(old, new, result, site)]);
    let best = |old| new.iter().map(|new| of_pair(old, new)).min_by_key(Ruling::severity).unwrap_or(Ruling::Fits);
    let rulings = Vec::from_iter(meant.into_iter().map(best));
    let is_sure = rulings.iter().all(|ruling| matches!(ruling, Ruling::Breaks(_)));
    if is_sure || rulings.len() == 1 { Ruling::worst(rulings) } else { Ruling::worst(rulings).doubted() }
}

/// The arguments without the receiver.
pub(super) fn own_arguments<'a>(call: &CallShape, given: &'a [Given], site: &UseSite) -> &'a [Given] {
    let has_receiver = call.has_receiver && site.passes_receiver;
    &given[usize::from(has_receiver && given.first().is_some_and(|it| it.kind == ArgumentKind::Positional))..]
}

fn of_inputs(old: &CallShape, new: &CallShape, given: &[Given], site: &UseSite) -> Ruling {
    let (name, was_given, given) = (site.name, own_arguments(old, given, site), own_arguments(new, given, site));
    let (before, after) = (bind(old, was_given), bind(new, given));
    let is_new = |fault: &&CallFault| {
        let is_tolerated = site.is_lax() && (**fault == CallFault::TooMany || before.faults.contains(fault));
        !is_tolerated
    };
    if let Some(fault) = after.faults.iter().find(is_new) {
        let ruling = Ruling::Breaks(fault.describe(name, new));
        // One that did not fit before either is likely to be misread.
        return if before.faults.is_empty() || site.is_lax() { ruling } else { ruling.doubted() };
    }
    if old.has_receiver && !new.has_receiver && !site.passes_receiver && site.language.has(Traits::COMPILED) {
        return Ruling::Breaks(format!("`{name}` is no longer a method"));
    }
    if !old.has_receiver && new.has_receiver && site.passes_receiver && given.len() == was_given.len() {
        return Ruling::Breaks(format!("`{name}` now needs an instance, which this does not give it"));
    }
    let mut rulings = Vec::new();
    if after.is_spread && !is_harmless_to_inputs(old, new) {
        let why = format!("`{name}` takes other arguments, and this spreads its own");
        rulings.push(if successors(old, new).is_some() { Ruling::open(why) } else { Ruling::hidden(why) });
    }
    if old.generics != new.generics {
        rulings.push(Ruling::open(format!("`{name}` has other type parameters or bounds")));
    }
    let takers = before.takers.iter().rev().zip(after.takers.iter().rev()).zip(given.iter().rev());
    for ((was, is), argument) in takers {
        if let (Some(was), Some(is)) = (was, is) {
            rulings.push(of_argument((old, &old.inputs[*was]), (new, &new.inputs[*is]), argument, site));
        }
    }
    // The change may be what makes it fit.
    let ruling = Ruling::worst(rulings);
    if before.faults.is_empty() || site.is_lax() { ruling } else { ruling.doubted() }
}

fn is_harmless_to_inputs(old: &CallShape, new: &CallShape) -> bool {
    let inputs = |call: &CallShape| [CallShape { inputs: call.inputs.clone(), ..CallShape::default() }];
    is_harmless(&inputs(old), &inputs(new))
}

fn of_argument(
    (old, was): (&CallShape, &Input),
    (new, is): (&CallShape, &Input),
    given: &Given,
    site: &UseSite,
) -> Ruling {
    let name = site.name;
    let has = |call: &CallShape, input: &Input| {
        input.name.starts_with(char::is_alphabetic) && call.inputs.iter().any(|other| other.name == input.name)
    };
    if was.name != is.name && was.is_positional() && (has(old, is) || has(new, was)) && !site.is_edited {
        return Ruling::Breaks(format!("what this passes to `{name}` for `{}` now goes to `{}`", was.name, is.name));
    }
    if was.is_named() && is.way == InputWay::Keywords {
        let why = format!("`{name}` no longer has the parameter `{}`, and takes it for any other keyword", was.name);
        return if is.keys.contains(&was.name) { Ruling::Fits } else { Ruling::presumed(why) };
    }
    if let GivenValue::Record(record) = &given.value
        && let Some(key) = is.keys.difference(&was.keys).find(|key| !record.keys.contains_key(*key))
        && !record.is_open
        && is.is_positional()
    {
        return Ruling::Breaks(format!("`{}` of `{name}` now requires `{key}`, which this lacks", is.name));
    }
    let place = format!("`{}` of `{name}`", is.name);
    let ruling = match (&was.written, &is.written) {
        (Some(was), Some(is)) => put(&given.value, (was, is), &place),
        (None, Some(is)) if !is.is_any() && !site.language.has(Traits::DYNAMIC) => {
            Ruling::open(format!("{place} now takes `{is}`"))
        }
        _ => Ruling::Fits,
    };
    match ruling {
        // A name may be that of a type parameter, whose bounds take more to check.
        Ruling::Open { why, .. } if !new.generics.is_empty() => {
            Ruling::Open { why, needs: Rigour::Declared, lean: Lean::Neither, hinge: given.named_at }
        }
        Ruling::Open { why, needs, lean, .. } => Ruling::Open { why, needs, lean, hinge: given.named_at },
        ruling => ruling,
    }
}

/// The old result and the new, unless each new one is an old one.
fn changed_result<'a>(old: &'a CallShape, new: &'a CallShape) -> Option<(&'a WrittenType, &'a WrittenType)> {
    let (was, is) = (old.result.as_ref().or(old.returned.as_ref())?, new.result.as_ref().or(new.returned.as_ref())?);
    let is_declared = old.result.is_some() && new.result.is_some();
    // Of what is not declared, only a value that is written out says anything.
    let is_telling = was.excludes(is)
        || (is.is_nothing() && !was.is_nothing())
        || (is.width() != was.width() && is.width() > Some(1) && new.result.is_none());
    let is_unusable = was.is_nothing() && !was.to_string().starts_with('(');
    (!was.includes(is) && !is_unusable && (is_declared || is_telling)).then_some((was, is))
}

fn has_turned_lazy(old: &CallShape, new: &CallShape) -> bool {
    let was_plain = old.result.as_ref().is_some_and(|was| Some(was) == new.result.as_ref() || !was.sorts().is_empty());
    new.is_generator && !old.is_generator && (old.returned.is_some() || was_plain)
}

fn of_result(old: &CallShape, new: &CallShape, result: ResultUse, site: &UseSite) -> Ruling {
    let name = site.name;
    match (old.is_async, new.is_async) {
        (false, true) if !result.is_awaited && !site.is_script() => {
            return Ruling::Breaks(format!("`{name}` is now async, and this does not await it"));
        }
        (true, false) if result.is_awaited && !site.is_script() => {
            return Ruling::presumed(format!("`{name}` is no longer async, and this awaits it"));
        }
        (was, is) if was != is && !result.is_awaited && !result.is_dropped => {
            let how = if is { "is now async, and this does not await" } else { "is no longer async, and this uses" };
            return Ruling::presumed(format!("`{name}` {how} its result"));
        }
        _ if has_turned_lazy(old, new) && (result.is_dropped || site.usage.taken.is_some()) => {
            return Ruling::presumed(format!("`{name}` is now a generator, and this does not go through it"));
        }
        _ if has_turned_lazy(old, new) => return Ruling::hidden(format!("`{name}` is now a generator")),
        _ => {}
    }
    let Some((was, is)) = changed_result(old, new).filter(|_| !result.is_dropped) else { return Ruling::Fits };
    let show =
        |call: &CallShape, it: &WrittenType| if call.result.is_some() { format!("`{it}`") } else { it.to_string() };
    let why = format!("`{name}` now returns {}, and this uses it as {}", show(new, is), show(old, was));
    let is_other_width = result.width.is_some_and(|width| was.width() == Some(width) && is.width() != Some(width));
    let is_promised = result.is_awaited && (was.sorts() | is.sorts()).contains(Sorts::OBJECT);
    match () {
        () if is_promised => Ruling::open(why),
        () if is_other_width || is.is_nothing() || was.excludes(is) => Ruling::presumed(why),
        () if new.result.is_none() => Ruling::hidden(why),
        () => Ruling::open(why),
    }
}

fn of_override(old: &[CallShape], new: &[CallShape], overriding: &Overriding, site: &UseSite) -> Ruling {
    let why = format!("`{}` has another signature, and this implements the old one", site.name);
    let [own, ..] = &overriding.shape.calls[..] else { return Ruling::open(why) };
    let count = |call: &CallShape| positional(call).count();
    let types =
        |call: &CallShape| (Vec::from_iter(call.inputs.iter().map(|it| it.written.clone())), call.result.clone());
    if site.constructs || new.iter().any(|new| (types(new), new.is_async) == (types(own), own.is_async)) {
        return Ruling::Fits;
    }
    // It is a requirement of the consumer's own, which the method may have met.
    if !overriding.is_declared && overriding.shape.duty == Duty::Required && !is_harmless(old, new) {
        return Ruling::open(format!("`{}` has another signature, and this requires the old one", site.name));
    }
    let ruling = if site.language.has(Traits::COMPILED) {
        match () {
            () if new.iter().all(|new| count(new) != count(own)) => Ruling::Breaks(why),
            () if old.iter().any(|old| types(old) == types(own)) => Ruling::presumed(why),
            () => Ruling::open(why),
        }
    } else if site.is_script() {
        let is_widened = old.iter().zip(new).all(|(old, new)| {
            old.result == new.result && old.inputs.iter().zip(&new.inputs).all(|(was, is)| was.written == is.written)
        });
        let takes_more = new.iter().all(|new| count(new) < own.inputs.iter().filter(|it| it.is_required()).count());
        if takes_more {
            Ruling::presumed(why)
        } else if is_widened {
            Ruling::Fits
        } else {
            Ruling::open(why)
        }
    } else {
        // It is run by the calls that are made of the method that it overrides.
        let fault = |given: &Vec<Given>| {
            let is_new = new.iter().any(|new| bind(new, given).faults.is_empty());
            bind(own, given).faults.first().filter(|_| is_new).map(|_| ())
        };
        let is_reshaped = old.iter().zip(new).any(|(old, new)| changed_result(old, new).is_some());
        match () {
            () if overriding.calls.iter().any(|given| fault(given).is_some()) => {
                Ruling::Breaks(format!("`{}` is now called with arguments that this override does not take", site.name))
            }
            () if new.iter().all(|new| new.is_async != own.is_async) => Ruling::Breaks(why),
            () if is_reshaped => Ruling::open(why),
            () => Ruling::Fits,
        }
    };
    if overriding.is_declared { ruling } else { ruling.doubted() }
}
