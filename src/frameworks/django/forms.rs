//! Forms. A model form's field has to follow the model's name, and `add_prefix` keeps the name of its input.

use std::sync::Arc;

use super::FAMILY;
use super::exposures::{ModelClass, end_of, first_entry, handed_on};
use super::instances::Inferred;
use super::models::own_class;
use crate::base::model::{Role, Span, SymbolKind};
use crate::frameworks::code::{StringKey, class_at, function_at, strings_spelling, tail};
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Contract, Frameworks, Gift, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Form};

/// The members of a form that go by its fields' names.
const BY_FIELD: &str = "cleaned_data fields base_fields initial errors";
/// The mappings that go by the names of inputs.
const BY_INPUT: &str = "data files GET POST FILES";
const INPUT_NAMES: &str = "input_names";

/// Each factory, with the module and the name of the class that it extends unless it is given one.
const FACTORIES: [(&str, &str, &str); 5] = [
    ("formset_factory", "django.forms.formsets", "BaseFormSet"),
    ("modelformset_factory", "django.forms.models", "BaseModelFormSet"),
    ("inlineformset_factory", "django.forms.models", "BaseInlineFormSet"),
    ("generic_inlineformset_factory", "django.contrib.contenttypes.forms", "BaseGenericInlineFormSet"),
    ("modelform_factory", "django.forms.models", "ModelForm"),
];

/// A factory makes a subclass with no methods of its own.
pub(super) fn made_by_factory(cx: &Frameworks, call: &Code) -> Option<Gift> {
    let (_, module, default) = FACTORIES.iter().find(|(factory, ..)| call.is(factory) && call.is_from("django"))?;
    let (position, keyword) = match call.name() {
        "modelform_factory" => (1, "form"),
        "formset_factory" => (1, "formset"),
        "generic_inlineformset_factory" => (2, "formset"),
        _ => (3, "formset"),
    };
    let base = match call.argument(position, keyword) {
        _ if call.spreads().next().is_some() => None,
        Some(given) => cx.symbol(&given).filter(|class| class.kind() == SymbolKind::Class),
        None => own_class(cx, &call.source, module, default),
    };
    base.map(Gift::Class)
}

/// The places that name the form's field of a model's.
pub(super) fn ties(cx: &Frameworks, form: &ModelClass, field: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (field.name(), Vec::new());
    let (cleaner, reason) = (format!("clean_{name}"), format!("names the field of {}", form.class.name()));
    for source in cx.holding(FAMILY, [name, &cleaner]) {
        let tie = |(span, is_sure)| Tie::new(&source, span, &reason).sure_if(is_sure);
        for &id in [name, &cleaner].iter().flat_map(|word| source.tokens_named(word)) {
            let (token, code) = (&source.facts[id], Code::token(&source, id));
            let is_ours = match (token.def.map(|def| source.symbol(def)), token.form) {
                (Some(declared), Form::Name) => declared.owner().and_then(|class| is_for(cx, form, &class)),
                (_, Form::Member(on)) if code.name() == cleaner => is_form(cx, form, &code.part(on)),
                _ => None,
            };
            ties.extend(is_ours.map(|is_sure| tie((tail(token.span, name.len()), is_sure)).with_role(Role::Write)));
        }
        let keys = Code::keys(&source, name);
        for span in strings_spelling(&source, name) {
            let is_ours = match keys.iter().find(|key| key.span == span) {
                Some(key) => is_key_of(cx, form, key),
                None => is_argument_of(cx, form, &source, span),
            };
            ties.extend(is_ours.map(|is_sure| tie((span, is_sure))));
        }
    }
    let compared = cx.in_tags(name, BRACES).into_iter().filter(|word| {
        let operand = word.before().trim_end_matches(['"', '\'', ' ', '=', '!']);
        word.is_whole_string() && operand.rsplit_once('.').is_some_and(|(_, member)| member == "name")
    });
    ties.extend(compared.map(|word| word.tie(&reason).sure_if(false)));
    ties
}

/// Whether the code of a class is sure to be the form's. Nothing, if it cannot be.
fn is_for(cx: &Frameworks, form: &ModelClass, class: &Decl) -> Option<bool> {
    form.is_related_to(cx, class).then(|| form.is_base_of(cx, class))
}

/// The same for a value.
fn is_form(cx: &Frameworks, form: &ModelClass, value: &Code) -> Option<bool> {
    let own = || class_at(&value.source, value.span()?.start).filter(|_| value.is("super"));
    Inferred::of(cx, value).instance().or_else(own).map_or(Some(false), |class| is_for(cx, form, &class))
}

/// The same for a string that is a key.
fn is_key_of(cx: &Frameworks, form: &ModelClass, StringKey { span, mapping, .. }: &StringKey) -> Option<bool> {
    let source = &mapping.source;
    if let Some(class) = class_at(source, span.start).filter(|class| input_names(class).as_ref() == Some(mapping)) {
        return is_for(cx, form, &class);
    }
    if cx.trace(mapping, |value| value.is(BY_INPUT).then_some(())).is_some() {
        return None;
    }
    let owner = |value: &Code| value.receiver().filter(|_| value.is(if value.is_call() { "clean" } else { BY_FIELD }));
    if let Some(owner) = cx.trace(mapping, owner) {
        return is_form(cx, form, &owner);
    }
    if let Some(class) = Inferred::of(cx, mapping).instance() {
        return is_for(cx, form, &class);
    }
    let takes = |call: &Code, keyword| call.entry(keyword).as_ref() == Some(mapping);
    for call in Code::calls(source).filter(|call| call.span().is_some_and(|call| call.covers(*span))) {
        if takes(&call, "initial") {
            return is_form(cx, form, &call.receiver().filter(|_| call.is("__init__")).unwrap_or(call));
        }
        if takes(&call, "data") || (call.item(0).as_ref() == Some(mapping) && is_form(cx, form, &call) == Some(true)) {
            return None;
        }
    }
    let is_named_so = mapping.name().ends_with("form") || mapping.name().contains("initial");
    (is_named_so || is_near(cx, form, source, *span)).then_some(false)
}

/// The same for any other string.
fn is_argument_of(cx: &Frameworks, form: &ModelClass, source: &Arc<Source>, span: Span) -> Option<bool> {
    if function_at(source, span.start).is_some_and(|function| function.name() == "add_prefix") {
        return class_at(source, span.start).filter(|class| input_names(class).is_none()).map(|_| false);
    }
    let mut calls = Code::calls_of(source, "add_error has_error assertFormError");
    match calls.find(|call| call.items().any(|argument| argument.span() == Some(span))) {
        Some(call) if call.is("assertFormError") => is_form(cx, form, &call.item(0)?),
        Some(call) => is_form(cx, form, &call.receiver()?),
        None => is_near(cx, form, source, span).then_some(false),
    }
}

/// Whether a place is in the form's class, or in a function that names that or reads what some form has cleaned.
fn is_near(cx: &Frameworks, form: &ModelClass, source: &Arc<Source>, span: Span) -> bool {
    let has_form = |function: Decl| {
        let mut words = source.facts.tokens_in(function.def().whole).map(|(token, _)| source.word(token));
        words.any(|word| [form.class.name(), "cleaned_data", "changed_data", "get_initial"].contains(&word))
    };
    class_at(source, span.start).is_some_and(|class| form.is_related_to(cx, &class))
        || function_at(source, span.start).is_some_and(has_form)
}

/// The edit that keeps the name of an input, or what stands in its way.
pub(super) fn keep(cx: &Frameworks, form: &ModelClass, old: &str, new: &str) -> Vec<Contract> {
    if let Some(why) = leak(cx, form, old) {
        return vec![form.breaks(old, &why)];
    }
    let entry = format!("\"{new}\": \"{old}\"");
    let sources = cx.holding(FAMILY, ["add_prefix"]);
    let overriders = sources.iter().flat_map(|source| source.symbols_named("add_prefix")).filter_map(|own| own.owner());
    let has_own = overriders.filter(|class| form.is_base_of(cx, class)).any(|class| input_names(&class).is_none());
    let edit = match input_names(&form.class) {
        _ if has_own => None,
        Some(names) if names.entry(old).is_some() => return Vec::new(),
        Some(names) => first_entry(&names, &entry),
        None => {
            let indent = form.indentation();
            let method = format!(
                "\n\n{indent}def add_prefix(self, field_name):\n{indent}{indent}{INPUT_NAMES} = {{{entry}}}\n\
                 {indent}{indent}return super().add_prefix({INPUT_NAMES}.get(field_name, field_name))"
            );
            Some((end_of(&form.class), method))
        }
    };
    let Some((span, text)) = edit else {
        return vec![form.breaks(old, "its own `add_prefix` would have to keep that")];
    };
    let note = format!(
        "{}.add_prefix keeps `{old}` as the name and the id of its input; a label that is not given follows the field",
        form.class.name()
    );
    vec![Contract::Keeps { source: Arc::clone(&form.class.source), span, text, note }]
}

/// The table of the `add_prefix` that an earlier rename wrote.
fn input_names(form: &Decl) -> Option<Code> {
    let source = &form.source;
    let method = source.symbol(*source.facts.member(form.id, "add_prefix").first()?);
    let table = source.facts.tokens_in(method.def().whole).find(|(token, _)| source.word(*token) == INPUT_NAMES)?;
    Some(Code::value_of(&source.symbol(table.1.def?))).filter(|table| matches!(table.expr, Expr::Container(_)))
}

/// Says where the names of the fields themselves get out, or are taken for those of the inputs.
fn leak(cx: &Frameworks, form: &ModelClass, name: &str) -> Option<String> {
    let place =
        |source: &Source, span: Span| format!("{}:{}", source.file.name(), source.text.position(span.start).line);
    for source in cx.holding(FAMILY, ["cleaned_data", "changed_data", "errors", form.class.name()]) {
        let names_form = !source.tokens_named(form.class.name()).is_empty();
        let is_ours = |value: &Code, members| {
            let owner = cx.trace(value, |value| value.receiver().filter(|_| !value.is_call() && value.is(members)));
            owner.and_then(|owner| is_form(cx, form, &owner)).is_some_and(|is_sure| is_sure || names_form)
        };
        let handed = handed_on(cx, &source, |value| is_ours(value, "cleaned_data changed_data errors"));
        let dumped = Code::calls_of(&source, "as_json get_json_data");
        let dumped = dumped.filter(|call| call.receiver().is_some_and(|errors| is_ours(&errors, "errors")));
        let computed = Code::computed_keys(&source).into_iter().filter(|data| is_ours(data, "data files"));
        if let Some(span) = handed.into_iter().chain(dumped).chain(computed).find_map(|code| code.span()) {
            return Some(format!("{} goes by the names of its fields", place(&source, span)));
        }
    }
    // As in `<input name="{{ field.name }}">`, where `html_name` was meant.
    let names_input = cx.in_tags("name", BRACES).into_iter().find(|word| {
        let line = word.source.text.line_around(word.span.start);
        word.receiver().is_some_and(|field| field == name || field.ends_with("field"))
            && word.source.text.slice(Span { end: word.span.start, ..line }).contains("=\"")
    });
    names_input.map(|word| format!("{} may name an input after the field", place(&word.source, word.span)))
}
