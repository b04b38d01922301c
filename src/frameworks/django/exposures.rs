//! The classes that show a model's field to clients under its own name, and so make a contract of that name.

use std::sync::Arc;

use super::instances::Inferred;
use super::lookups::model_of_class;
use super::{FAMILY, forms, models, serializers};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::values::MAX_STEPS;
use crate::frameworks::{Code, Contract, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::Expr;

/// A class whose `Meta` is for a model.
pub(super) struct ModelClass {
    pub class: Decl,
    pub options: Decl,
    pub kind: ModelClassKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ModelClassKind {
    Form,
    Serializer,
    Other,
}

/// How a class comes to show a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldListing {
    Absent,
    /// Its own `fields` spells it.
    Named,
    /// It shows all the fields, or all but some.
    Implied,
    /// Its list is made elsewhere.
    Indirect,
}

impl ModelClass {
    pub fn of(cx: &Frameworks, class: &Decl) -> Option<ModelClass> {
        let options = cx.member(class, "Meta").filter(|options| cx.member(options, "model").is_some())?;
        let bases = cx.ancestry(class).1;
        let is =
            |names, package| bases.iter().any(|base| base.is(names)) && bases.iter().all(|base| base.is_from(package));
        let kind = match () {
            () if is("ModelForm", "django") => ModelClassKind::Form,
            () if is("ModelSerializer HyperlinkedModelSerializer", "rest_framework") => ModelClassKind::Serializer,
            () => ModelClassKind::Other,
        };
        Some(ModelClass { class: class.clone(), options, kind })
    }

    /// Those for the models that have a field.
    pub fn all_for(cx: &Frameworks, field: &Decl) -> Vec<ModelClass> {
        let sources = cx.holding(FAMILY, ["Meta"]);
        let classes = sources.iter().flat_map(|source| source.symbols_named("Meta")).filter_map(|meta| meta.owner());
        classes.filter_map(|class| ModelClass::of(cx, &class)).filter(|class| class.is_for(cx, field)).collect()
    }

    pub fn is_for(&self, cx: &Frameworks, field: &Decl) -> bool {
        model_of_class(cx, &self.options).and_then(|model| cx.member(&model, field.name())).as_ref() == Some(field)
    }

    pub fn option(&self, cx: &Frameworks, name: &str) -> Option<Code> {
        cx.member(&self.options, name).map(|option| Code::value_of(&option))
    }

    pub fn listing(&self, cx: &Frameworks, name: &str) -> FieldListing {
        let Some(fields) = self.option(cx, "fields") else {
            let is_excluded = self.option(cx, "exclude").is_none_or(|excluded| spells(&excluded, name));
            return if is_excluded { FieldListing::Absent } else { FieldListing::Implied };
        };
        let is_own = fields.source == self.options.source
            && fields.span().is_some_and(|span| self.options.def().whole.covers(span));
        match () {
            () if fields.string() == Some("__all__") => FieldListing::Implied,
            () if is_own && spells(&fields, name) => FieldListing::Named,
            () if may_hold(cx, &fields, name, MAX_STEPS) => FieldListing::Indirect,
            () => FieldListing::Absent,
        }
    }

    /// Whether `class` is this one, or inherits from it.
    pub fn is_base_of(&self, cx: &Frameworks, class: &Decl) -> bool {
        cx.ancestry(class).0.contains(&self.class)
    }

    /// Whether the code of `class` can run for this one.
    pub fn is_related_to(&self, cx: &Frameworks, class: &Decl) -> bool {
        self.is_base_of(cx, class) || cx.ancestry(&self.class).0.contains(class)
    }

    /// What the members of the class are indented by.
    pub fn indentation(&self) -> &str {
        indentation(&self.options)
    }

    pub fn breaks(&self, name: &str, why: &str) -> Contract {
        Contract::Breaks(format!(
            "{} gives `{name}` to clients as the name of an input or a JSON key, and {why}",
            self.class.name()
        ))
    }
}

/// The model of a form that has an input of this name.
pub(super) fn model_of_form(cx: &Frameworks, form: &Decl, name: &str) -> Option<Decl> {
    let form = ModelClass::of(cx, form).filter(|form| form.kind == ModelClassKind::Form)?;
    model_of_class(cx, &form.options).filter(|_| form.listing(cx, name) != FieldListing::Absent)
}

/// Adds the places in forms and serializers to a field's ties, and keeps those that are its outside name.
pub(super) fn add_ties(cx: &Frameworks, field: &Decl, ties: &mut Vec<Tie>) {
    for class in ModelClass::all_for(cx, field) {
        let own = match class.kind {
            ModelClassKind::Form if class.listing(cx, field.name()) != FieldListing::Absent => {
                forms::ties(cx, &class, field)
            }
            ModelClassKind::Serializer => serializers::ties(cx, &class, field, ties),
            ModelClassKind::Form | ModelClassKind::Other => continue,
        };
        for tie in own {
            match ties.iter_mut().find(|known| known.source == tie.source && known.span == tie.span) {
                Some(known) if tie.is_sure => *known = tie,
                Some(_) => {}
                None => ties.push(tie),
            }
        }
    }
}

pub(super) fn contracts(cx: &Frameworks, field: &Decl, new: &str) -> Vec<Contract> {
    let (old, mut contracts) = (field.name(), Vec::new());
    for class in ModelClass::all_for(cx, field) {
        if models::is_to_one(field) && class.listing(cx, &format!("{old}_id")) == FieldListing::Named {
            contracts.push(class.breaks(&format!("{old}_id"), "that would change too"));
        }
        if class.listing(cx, new) == FieldListing::Named {
            contracts.push(class.breaks(new, "that would clash with the field's new name"));
        }
        contracts.extend(match (class.kind, class.listing(cx, old)) {
            (_, FieldListing::Absent) => continue,
            (ModelClassKind::Form, FieldListing::Named | FieldListing::Implied) => forms::keep(cx, &class, old, new),
            (ModelClassKind::Serializer, FieldListing::Named) => serializers::keep(cx, &class, old, new),
            (ModelClassKind::Other, _) => vec![class.breaks(old, "symnav knows no way to keep that")],
            _ => vec![class.breaks(old, "that can be kept only if its own `fields` lists it")],
        });
    }
    contracts.extend(shown_by_views(cx, field).into_iter().chain(serializers::unlisted_readers(cx, field)).map(
        |class| {
            Contract::Breaks(format!(
                "{class} may give `{old}` to clients as the name of an input, a parameter or a JSON key"
            ))
        },
    ));
    contracts
}

/// The views and factories that make inputs or a query's parameters of a list of fields.
fn shown_by_views(cx: &Frameworks, field: &Decl) -> Vec<String> {
    let has_it = |model: Option<Decl>| model.and_then(|model| cx.member(&model, field.name())).as_ref() == Some(field);
    let shows_it = |list: &Code| list.string() == Some("__all__") || may_hold(cx, list, field.name(), MAX_STEPS);
    let mut views = Vec::new();
    for source in cx.holding(FAMILY, [field.name(), "__all__"]) {
        for list in source.symbols().filter(|list| list.kind() == SymbolKind::Field) {
            let is_shown = |view: &Decl| {
                let is_editor = || cx.ancestry(view).1.iter().any(|base| base.is("CreateView UpdateView"));
                (is_among("filterset_fields ordering_fields", list.name()) || (list.name() == "fields" && is_editor()))
                    && shows_it(&Code::value_of(&list))
                    && model_of_class(cx, view).is_none_or(|model| has_it(Some(model)))
            };
            views.extend(list.owner().filter(is_shown).map(|view| view.name().to_owned()));
        }
        for call in Code::calls_of(&source, "modelform_factory modelformset_factory inlineformset_factory") {
            let model = call.argument(usize::from(call.is("inlineformset_factory")), "model");
            if call.entry("fields").is_some_and(|list| shows_it(&list))
                && has_it(model.and_then(|model| models::model_named(cx, &model)))
            {
                views.push(format!("`{}` in {}", call.name(), source.file.name()));
            }
        }
    }
    views
}

/// The places where a mapping of a model's fields goes as a whole to something other than the model or a base class.
pub(super) fn handed_on(cx: &Frameworks, source: &Arc<Source>, is_mapping: impl Fn(&Code) -> bool) -> Vec<Code> {
    let knows_fields = |call: &Code| {
        let is_ours = |on: Code| on.is("super") || Inferred::of(cx, &on).rows().is_some();
        call.is("print len bool str repr")
            || call.name().starts_with("assert")
            || models::model_named(cx, &call.callee()).is_some()
            || call.receiver().is_some_and(is_ours)
    };
    let facts = &source.facts;
    let calls =
        Code::calls(source).map(|call| (Vec::from_iter(call.operands().iter().map(|it| call.part(it.value))), call));
    let passed =
        calls.filter_map(|(arguments, call)| arguments.into_iter().find(&is_mapping).filter(|_| !knows_fields(&call)));
    let held = facts.containers.iter().flat_map(|container| &facts[container.items]).map(|item| item.value);
    let stored = facts.assignments.iter().map(|store| store.value);
    passed.chain(held.chain(stored).map(|value| Code::new(source, value)).filter(&is_mapping)).collect()
}

pub(super) fn spells(list: &Code, name: &str) -> bool {
    list.strings_within().into_iter().any(|string| list.source.text.slice(string) == name)
}

/// Whether a list has a string, or a part that cannot be read.
fn may_hold(cx: &Frameworks, list: &Code, name: &str, steps: usize) -> bool {
    let parts = match list.expr {
        Expr::String(_) => return list.string() == Some(name),
        Expr::Container(_) | Expr::Operation(_) | Expr::Choice(_) => {
            let mut keys = list.entries().map(|(key, _)| list.source.text.slice(key));
            return keys.any(|key| key == name) || list.items().any(|item| may_hold(cx, &item, name, steps));
        }
        _ => cx.values(list),
    };
    steps == 0 || parts.is_empty() || parts.iter().any(|part| may_hold(cx, part, name, steps - 1))
}

pub(super) fn indentation(symbol: &Decl) -> &str {
    let line = symbol.source.text.slice(symbol.source.text.line_around(symbol.def().name.start));
    &line[..line.len() - line.trim_start().len()]
}

/// The end of the last line of a definition.
pub(super) fn end_of(symbol: &Decl) -> Span {
    let text = &symbol.source.text;
    let line = text.line_around(symbol.def().whole.end.saturating_sub(1));
    let end = line.start + text.slice(line).trim_end().len() as u32;
    Span { start: end, end }
}

/// The edit that makes `entry` the first of a dictionary that is written out.
pub(super) fn first_entry(dictionary: &Code, entry: &str) -> Option<(Span, String)> {
    let Expr::Container(id) = dictionary.expr else { return None };
    let (whole, text) = (dictionary.source.facts[id].span, &dictionary.source.text);
    let Some(first) = dictionary.operands().first() else { return Some((whole, format!("{{{entry}}}"))) };
    let gap = text.slice(Span { start: whole.start + 1, end: first.span.start });
    let gap = gap.rfind('\n').map_or(" ", |line| &gap[line..]);
    Some((Span { end: first.span.start, ..first.span }, format!("{entry},{gap}")))
}
