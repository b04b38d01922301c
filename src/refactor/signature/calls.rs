//! Writes the arguments of one call as a change has them.

use super::change::{NewParameter, NewSignature, Passing, passings};
use crate::base::model::Span;
use crate::base::text::{CommaList, ListItem};
use crate::lang::{Argument, ArgumentKind, ParameterRole, Signatures, WrittenArguments, WrittenParameter, brackets};

pub(super) struct WrittenCall<'a> {
    pub text: &'a str,
    pub arguments: &'a WrittenArguments,
    /// Its first argument is the receiver.
    pub passes_receiver: bool,
    /// What it is to pass for the added parameter.
    pub value: Option<&'a str>,
    pub rules: &'a Signatures,
}

/// What becomes of a call.
#[derive(Default)]
pub(super) struct NewCall {
    /// The new list with its parentheses. Absent if it stays, or with a `doubt` if it cannot be written.
    pub list: Option<String>,
    pub doubt: Option<&'static str>,
    pub dropped: Vec<Span>,
}

/// Which argument goes to which of the old parameters, by their indexes.
#[derive(Default)]
struct Allotment {
    given: Vec<Option<usize>>,
    /// The arguments that no one parameter takes.
    left_over: Vec<usize>,
    keywords_left_over: Vec<usize>,
}

const SPREAD: &str = "it spreads its arguments, so it is not known which goes where";

impl WrittenCall<'_> {
    /// `is_named_alike` tells for each old parameter whether all that the call may run give it one name.
    pub fn rewrite(&self, change: &NewSignature, is_named_alike: &[bool], text_of: impl Fn(Span) -> String) -> NewCall {
        let all = &self.arguments.all;
        if self.value.is_none() && self.rules.absent.is_none() && change.only_appends_optional() {
            return NewCall::default();
        }
        let items = self.bind(change).and_then(|binding| self.arrange(change, &binding, is_named_alike, &text_of));
        let items = match items {
            Ok(items) => items,
            Err(doubt) => return NewCall { doubt: Some(doubt), ..NewCall::default() },
        };
        let order = Vec::from_iter(items.iter().filter_map(|item| item.was));
        let dropped = Vec::from_iter((0..all.len()).filter(|index| !order.contains(index)).map(|index| &all[index]));
        let is_swapped = |(position, &first): (usize, &usize)| {
            order[position + 1..].iter().any(|&second| second < first && all[first].interferes_with(&all[second]))
        };
        let doubt = match () {
            () if self.upsets_keywords(change, &items) || self.spreads_over(change) => Some(SPREAD),
            () if dropped.iter().any(|it| it.acts) => Some("an argument that may have side effects would be dropped"),
            () if order.iter().enumerate().any(is_swapped) => {
                Some("arguments that may have side effects would be reordered")
            }
            () => None,
        };
        // A generator that is the only argument shares the call's parentheses.
        let is_bare = all.first().is_some_and(|only| only.span == self.arguments.list);
        let inside = if is_bare { self.arguments.list } else { brackets::inside(self.arguments.list) };
        let list = CommaList { text: self.text, inside, items: all.iter().map(|it| it.span).collect() };
        let stays = items.len() == all.len()
            && items
                .iter()
                .enumerate()
                .all(|(index, item)| item.was == Some(index) && item.text == text_of(all[index].span));
        NewCall {
            list: (!stays || doubt.is_some()).then(|| format!("({})", list.rewrite(&items))),
            doubt,
            dropped: dropped.iter().map(|it| it.span).collect(),
        }
    }

    /// Whether a mapping that is spread may hold a keyword that no longer fits. It does not go by their order.
    fn upsets_keywords(&self, change: &NewSignature, items: &[ListItem]) -> bool {
        let takes_any = change.old.iter().any(|it| it.role == ParameterRole::Keywords);
        let keeps_all = (0..change.old.len()).all(|index| change.new.contains(&NewParameter::Kept(index)));
        let fills_default = items.iter().filter(|item| item.was.is_none()).count() > usize::from(self.value.is_some());
        let has_unnamed = passings(change.parameters()).contains(&Passing::ByPosition);
        self.arguments.all.iter().any(|it| it.kind == ArgumentKind::KeywordSpread)
            && (!keeps_all || fills_default || has_unnamed || (takes_any && change.added.is_some()))
    }

    /// Whether a spread fills any parameter but the one for what is left over.
    fn spreads_over(&self, change: &NewSignature) -> bool {
        let rest = change.old.iter().position(|it| it.role == ParameterRole::Rest);
        let mut spread = self.arguments.all.iter().skip(usize::from(self.passes_receiver));
        spread
            .position(|it| it.kind == ArgumentKind::Spread)
            .is_some_and(|spread| rest.is_none_or(|rest| spread < rest))
    }

    fn bind(&self, change: &NewSignature) -> Result<Allotment, &'static str> {
        let (old, passings) = (&change.old, passings(change.old.iter()));
        let mut binding = Allotment { given: vec![None; old.len()], ..Allotment::default() };
        let mut free = (0..old.len())
            .filter(|&index| old[index].role == ParameterRole::Plain && passings[index] != Passing::ByName);
        for (index, argument) in self.arguments.all.iter().enumerate().skip(usize::from(self.passes_receiver)) {
            let is_named = |name: &str, at: usize| {
                old[at].role == ParameterRole::Plain && old[at].name == name && passings[at] != Passing::ByPosition
            };
            match &argument.kind {
                ArgumentKind::Positional
                    if binding.left_over.is_empty()
                        && let Some(parameter) = free.next() =>
                {
                    binding.given[parameter] = Some(index);
                }
                ArgumentKind::Keyword(name) if let Some(parameter) = (0..old.len()).find(|&at| is_named(name, at)) => {
                    binding.given[parameter] = Some(index);
                }
                ArgumentKind::Positional | ArgumentKind::Spread => binding.left_over.push(index),
                ArgumentKind::Keyword(_) | ArgumentKind::KeywordSpread => binding.keywords_left_over.push(index),
            }
        }
        let spreads =
            self.arguments.all.iter().any(|it| matches!(it.kind, ArgumentKind::Spread | ArgumentKind::KeywordSpread));
        let lacks = |(it, given): (&WrittenParameter, &Option<usize>)| {
            it.role == ParameterRole::Plain && !it.is_optional && given.is_none()
        };
        match () {
            () if self.spreads_over(change) && !(self.rules.has_keywords() && change.only_appends_optional()) => {
                Err(SPREAD)
            }
            () if !spreads && self.rules.absent.is_none() && old.iter().zip(&binding.given).any(lacks) => {
                Err("its arguments do not fit the parameters")
            }
            () => Ok(binding),
        }
    }

    fn arrange(
        &self,
        change: &NewSignature,
        binding: &Allotment,
        is_named_alike: &[bool],
        text_of: &impl Fn(Span) -> String,
    ) -> Result<Vec<ListItem>, &'static str> {
        let all = &self.arguments.all;
        let keeps = |role| change.old.iter().all(|it| it.role != role) || change.parameters().any(|it| it.role == role);
        let left_over = if keeps(ParameterRole::Rest) { &binding.left_over[..] } else { &[] };
        let slots = change.new.iter().copied().zip(passings(change.parameters()));
        let slots = Vec::from_iter(slots.filter(|&(slot, _)| change.parameter(slot).role == ParameterRole::Plain));
        let given = |slot| if let NewParameter::Kept(index) = slot { binding.given[index] } else { None };
        let was_positional = |slot| given(slot).is_some_and(|index: usize| all[index].kind == ArgumentKind::Positional);

        let must_be_positional = |&(slot, passing): &(NewParameter, Passing)| match slot {
            _ if passing == Passing::ByName => false,
            _ if !left_over.is_empty() && !self.spreads_over(change) => true,
            NewParameter::Kept(index) if was_positional(slot) && !is_named_alike[index] => true,
            NewParameter::Kept(_) if given(slot).is_none() => false,
            NewParameter::Added if self.value.is_none() => false,
            _ => passing == Passing::ByPosition || !self.rules.has_keywords(),
        };
        let likes_position = |&&(slot, passing): &&(NewParameter, Passing)| {
            passing != Passing::ByName
                && (was_positional(slot) || (slot == NewParameter::Added && !change.parameter(slot).is_optional))
        };
        let needed = slots.iter().rposition(must_be_positional).map_or(0, |last| last + 1);
        let (by_position, by_name) = slots.split_at(needed.max(slots.iter().take_while(likes_position).count()));

        let kept =
            |index: usize, span: fn(&Argument) -> Span| ListItem { was: Some(index), text: text_of(span(&all[index])) };
        let whole = |&index: &usize| kept(index, |it| it.span);
        let mut items = Vec::from_iter(self.passes_receiver.then(|| whole(&0)));
        for &(slot, _) in by_position {
            let is_constant = |default: &&str| {
                default.parse::<f64>().is_ok() || ["None", "True", "False", "''", "\"\""].contains(default)
            };
            let stand_in = self.rules.absent.or(change.parameter(slot).default.as_deref().filter(is_constant));
            let written = self
                .value
                .filter(|_| slot == NewParameter::Added)
                .or(stand_in)
                .map(|text| ListItem { was: None, text: text.to_owned() });
            let item = given(slot).map(|index| kept(index, |it| it.value)).or(written);
            items.push(item.ok_or("it would have to pass a default by its position")?);
        }
        items.extend(left_over.iter().map(whole));

        let mut named = Vec::new();
        for &(slot, _) in by_name {
            let name = &change.parameter(slot).name;
            named.extend(match given(slot) {
                Some(index) if was_positional(slot) => {
                    Some(ListItem { was: Some(index), text: format!("{name}={}", text_of(all[index].span)) })
                }
                Some(index) => Some(whole(&index)),
                None => self
                    .value
                    .filter(|_| slot == NewParameter::Added)
                    .map(|value| ListItem { was: None, text: format!("{name}={value}") }),
            });
        }
        named.extend(binding.keywords_left_over.iter().filter(|_| keeps(ParameterRole::Keywords)).map(whole));
        let first_spread = all.iter().position(|it| it.kind == ArgumentKind::KeywordSpread).unwrap_or(all.len());
        named.sort_by_key(|item| (item.was.unwrap_or(first_spread), item.was.is_some()));
        items.extend(named);

        let takes_rest = change.added.as_ref().is_some_and(|added| added.role == ParameterRole::Rest);
        if let Some(value) = self.value.filter(|_| takes_rest) {
            items.insert(
                usize::from(self.passes_receiver) + by_position.len(),
                ListItem { was: None, text: value.to_owned() },
            );
        }
        Ok(items)
    }
}
