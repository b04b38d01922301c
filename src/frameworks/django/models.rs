//! Models, their fields and relations, and the queries that give their instances.

use std::sync::Arc;

use super::instances::Inferred;
use super::{FAMILY, data, exposures, ordering};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::frameworks::code::class_at;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Contract, Frameworks, Gift, RowMethods, Rows, Tie};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, Form};

const TO_ONE: &str = "ForeignKey OneToOneField";
pub(super) const MANAGERS: &str = "objects _default_manager _base_manager";

const STORES: &str = "add remove set update bulk_create bulk_update";

pub(super) static METHODS: RowMethods = RowMethods {
    same_rows: "all filter exclude order_by reverse distinct annotate alias select_related prefetch_related defer only using \
        none union intersection difference extra select_for_update get_queryset db_manager iterator aiterator complex_filter",
    other_rows: "values values_list dates datetimes",
    instance: "get create first last latest earliest aget acreate afirst alast alatest aearliest",
    pair: "get_or_create update_or_create aget_or_create aupdate_or_create",
};

pub(super) fn is_model(cx: &Frameworks, class: &Decl) -> bool {
    let is_base = |base: &Code| base.is("Model AbstractUser AbstractBaseUser") && base.is_from("django");
    let is_root = |class: &Decl| class.name() == "Model" && class.source.path().ends_with("django/db/models/base.py");
    class.kind() == SymbolKind::Class && !class.def().bases.is_empty() && {
        let (classes, bases) = cx.ancestry(class);
        bases.iter().any(is_base) || classes[1..].iter().any(is_root)
    }
}

pub(super) fn is_field(cx: &Frameworks, member: &Decl) -> bool {
    let is_made_so =
        |value: Code| value.is_call() && (value.name().ends_with("Field") || value.name().ends_with("ForeignKey"));
    member.kind() == SymbolKind::Field
        && is_made_so(Code::value_of(member))
        && member.owner().is_some_and(|class| is_model(cx, &class))
}

pub(super) fn is_to_one(field: &Decl) -> bool {
    Code::value_of(field).is(TO_ONE)
}

pub(super) fn is_manager(member: &Decl) -> bool {
    let made = Code::value_of(member);
    made.is_call() && (made.name().ends_with("Manager") || made.is("as_manager") || made.callee().is("from_queryset"))
}

/// A label or a way back that is spelled like its field stays.
pub(super) fn own_strings(field: &Decl) -> Vec<Tie> {
    let made = Code::value_of(field);
    let label = made.entry("verbose_name").or_else(|| made.item(0).filter(|_| accessor(field).is_none()));
    let names = [(label, "is its label"), (made.entry("related_name"), "is the name of its way back")];
    let tie = |(name, reason): (Option<Code>, &str)| {
        let span = name.filter(|name| name.string() == Some(field.name()))?.span()?;
        Some(Tie::new(&field.source, span, reason).kept())
    };
    names.into_iter().filter_map(tie).collect()
}

/// The name of the member that a relation adds to its target.
pub(super) fn accessor(field: &Decl) -> Option<String> {
    let made = Some(Code::value_of(field)).filter(|made| made.is(TO_ONE) || made.is("ManyToManyField"))?;
    let ending = if made.is("OneToOneField") { "" } else { "_set" };
    match made.entry("related_name") {
        Some(name) => name.string().map(str::to_owned),
        None => Some(format!("{}{ending}", field.owner()?.name().to_lowercase())),
    }
}

pub(super) fn is_migration(source: &Source) -> bool {
    source.path().parent().is_some_and(|folder| folder.ends_with("migrations"))
        && !source.tokens_named("Migration").is_empty()
}

/// A migration gets its models from `apps`, as they were at its time. So it keeps a field's old name.
pub(super) fn in_migrations(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let imports_model = |source: &Source| {
        let model = field.owner();
        let names = model.iter().flat_map(|model| source.tokens_named(model.name()));
        names.into_iter().any(|&name| matches!(source.facts[name].form, Form::Import { .. } | Form::Member(_)))
    };
    let mut ties = Vec::new();
    for source in
        cx.holding(FAMILY, [field.name()]).iter().filter(|source| is_migration(source) && !imports_model(source))
    {
        let tokens = source.tokens_named(field.name()).iter().map(|&token| &source.facts[token]);
        ties.extend(tokens.filter(|token| matches!(token.form, Form::Member(_))
            || matches!(token.form, Form::Keyword(callee) if Code::new(source, callee).receiver().is_none_or(|on| !on.is("migrations models")))).map(|token| {
            Tie::new(source, token.span, "a migration may use the field as it was").with_role(token.role).sure_if(false).kept()
        }));
    }
    ties
}

/// The fields of all the models.
pub(super) fn fields(cx: &Frameworks) -> Arc<[Decl]> {
    struct Fields(Arc<[Decl]>);
    let fields = cx.resolver.survey(|| {
        let sources = cx.holding(FAMILY, ["models"]);
        let members = sources.iter().filter(|source| !is_migration(source)).flat_map(Source::symbols);
        Fields(members.filter(|member| is_field(cx, member)).collect())
    });
    Arc::clone(&fields.0)
}

/// The model that a class's name, a string such as `"shop.Order"` or `"self"` stands for.
pub(super) fn model_named(cx: &Frameworks, name: &Code) -> Option<Decl> {
    let (source, facts) = (&name.source, &name.source.facts);
    let Some(written) = name.string() else { return cx.symbol(name).filter(|class| is_model(cx, class)) };
    let own = written.rsplit('.').next()?;
    if own == "self" {
        return facts.class_around(facts.scope_at(name.span()?.start)).map(|class| source.symbol(class));
    }
    let is_it = |class: &Decl| is_model(cx, class);
    source.symbols_named(own).find(is_it).or_else(|| {
        let sources = cx.holding(FAMILY, [own]);
        let mut classes = sources.iter().flat_map(|source| source.symbols_named(own)).filter(is_it);
        classes.next().filter(|_| classes.next().is_none())
    })
}

/// The model at the other end of a field.
pub(super) fn target(cx: &Frameworks, field: &Code) -> Option<Decl> {
    model_named(cx, &field.argument(0, "to").filter(|_| field.is(TO_ONE) || field.is("ManyToManyField"))?)
}

/// The model that a query or a manager is of.
pub(super) fn model_of_rows(cx: &Frameworks, rows: &Code) -> Option<Decl> {
    let is_chained = |link: &Code| link.is_call() && (link.is(METHODS.same_rows) || link.is(METHODS.other_rows));
    let mut code = rows.clone();
    for _ in 0..crate::frameworks::values::MAX_STEPS {
        let start = std::iter::successors(Some(code), |link| link.receiver().filter(|_| is_chained(link))).last()?;
        if let Some(model) = start.receiver().filter(|_| !start.is_call()).and_then(|class| model_named(cx, &class)) {
            return Some(model);
        }
        let related = || {
            let mut named = fields(cx).to_vec().into_iter().filter(|field| field.name() == start.name());
            target(cx, &Code::value_of(&named.next().filter(|_| start.receiver().is_some() && named.next().is_none())?))
        };
        // An assignment such as `rows = rows.filter(…)` leads back to the first.
        match cx.values(&start).into_iter().next() {
            Some(value) if !value.is("ManyToManyField") => code = value,
            _ => return declared_model(cx, &start).or_else(related),
        }
    }
    None
}

/// Whether a name is the model that Django makes for a many-to-many field.
pub(super) fn is_through(cx: &Frameworks, model: &Code) -> bool {
    let field = cx.trace(model, |value| value.receiver().filter(|_| value.is("through")));
    field
        .and_then(|field| cx.symbol(&field))
        .is_some_and(|field| is_field(cx, &field) && Code::value_of(&field).entry("through").is_none())
}

/// Whether a function is such a model, or a method that stores rows.
pub(super) fn is_made_for_model(cx: &Frameworks, function: &Code) -> bool {
    let is_rows = |rows: Code| {
        Inferred::of(cx, &rows).rows().is_some_and(|class| is_model(cx, &class))
            || (rows.is(MANAGERS) && rows.receiver().is_some_and(|model| is_through(cx, &model)))
    };
    let is_query = [STORES, METHODS.same_rows, METHODS.instance, METHODS.pair].iter().any(|names| function.is(names));
    is_through(cx, function) || (is_query && function.receiver().is_some_and(is_rows))
}

/// One of Django's own classes, where its source is in the workspace.
pub(super) fn own_class(cx: &Frameworks, near: &Source, module: &str, name: &str) -> Option<Decl> {
    let module = cx.resolver.resolve_import(near, module).module()?;
    cx.resolver.follow(module, &[name]).iter().find_map(Resolution::symbol).cloned()
}

fn rows(cx: &Frameworks, model: Option<Decl>, near: &Source) -> Gift {
    Gift::Rows(Rows { model, class: own_class(cx, near, "django.db.models.query", "QuerySet"), methods: &METHODS })
}

/// A related manager is of the class of its model's own, and so is no plain query if that has methods of its own.
fn related_rows(cx: &Frameworks, model: Option<Decl>, near: &Source) -> Option<Gift> {
    let classes = model.as_ref().map(|model| cx.ancestry(model).0).unwrap_or_default();
    let mut declared = classes.iter().flat_map(members);
    let is_custom = |member: Decl| is_manager(&member) && !Code::value_of(&member).is("Manager");
    if declared.any(is_custom) { None } else { Some(rows(cx, model, near)) }
}

/// What `super().get_queryset()` gives in a manager that extends Django's own.
fn inherited_rows(cx: &Frameworks, call: &Code) -> Option<Gift> {
    let manager = class_at(&call.source, call.receiver().filter(|on| on.is("super"))?.span()?.start)?;
    let [base] = manager.def().bases[..] else { return None };
    Some(call.part(base)).filter(|base| base.is("Manager") && !base.is_call() && base.is_from("django"))?;
    // A class made by `from_queryset` brings another class of query.
    let sources = cx.holding(FAMILY, [manager.name()]);
    let mut made = sources.iter().flat_map(|source| Code::calls_of(source, "from_queryset"));
    let is_extended = made.any(|made| made.receiver().is_some_and(|base| base.is(manager.name())));
    (!is_extended && cx.member(&manager, "_queryset_class").is_none()).then(|| rows(cx, None, &call.source))
}

pub(super) fn result(cx: &Frameworks, call: &Code) -> Option<Gift> {
    let given = || call.item(0).and_then(|first| model_named(cx, &first).or_else(|| model_of_rows(cx, &first)));
    match call.name() {
        "get_object_or_404" | "aget_object_or_404" => given().map(Gift::Instance),
        "get_list_or_404" => Some(rows(cx, Some(given()?), &call.source)),
        "ForeignKey" | "OneToOneField" => target(cx, call).map(Gift::Instance),
        "ManyToManyField" if call.is_from("django") => related_rows(cx, target(cx, call), &call.source),
        "get_queryset" => inherited_rows(cx, call),
        _ => None,
    }
}

pub(super) fn added_member(cx: &Frameworks, class: &Decl, name: &str) -> Option<Gift> {
    let is_plain = |declared: Decl| Code::value_of(&declared).is("Manager");
    if is_among(MANAGERS, name) {
        let is_added = is_model(cx, class) && cx.member(class, name).is_none_or(is_plain);
        return is_added.then(|| rows(cx, Some(class.clone()), &class.source));
    }
    if !is_model(cx, class) || cx.member(class, name).is_some() {
        return None;
    }
    // The relations of other files are not looked for, which would take reading them all.
    let leads_back = |field: &Decl| {
        field.kind() == SymbolKind::Field
            && accessor(field).as_deref() == Some(name)
            && target(cx, &Code::value_of(field)).is_some_and(|target| cx.ancestry(class).0.contains(&target))
    };
    match class.source.symbols().find(leads_back) {
        Some(field) if Code::value_of(&field).is("OneToOneField") => field.owner().map(Gift::Instance),
        Some(field) => related_rows(cx, field.owner(), &class.source),
        None => None,
    }
}

pub(super) fn contracts(cx: &Frameworks, symbol: &Decl, new: &str) -> Vec<Contract> {
    let old = symbol.name();
    let migration = |operation: String| {
        Contract::Needs(format!("the database keeps the old name until a migration has `migrations.{operation}`"))
    };
    if is_model(cx, symbol) {
        return vec![migration(format!("RenameModel(\"{old}\", \"{new}\")"))];
    }
    let Some(model) = symbol.owner().filter(|_| is_field(cx, symbol)) else { return Vec::new() };
    let renamed = migration(format!("RenameField(\"{}\", \"{old}\", \"{new}\")", model.name().to_lowercase()));
    let outside = exposures::contracts(cx, symbol, new).into_iter().chain(data::contracts(cx, symbol));
    [renamed]
        .into_iter()
        .chain(outside)
        .chain(generic_default(cx, symbol))
        .chain(serialized(cx, symbol, &model))
        .chain(ordering::contract(cx, symbol))
        .collect()
}

/// `serializers.serialize` writes each field of its rows under the field's name.
fn serialized(cx: &Frameworks, field: &Decl, model: &Decl) -> Option<Contract> {
    let writes_it = |call: &Code| {
        let rows = call.argument(1, "queryset").and_then(|rows| model_of_rows(cx, &rows));
        let listed = call.entry("fields").map(|list| list.strings_within()).unwrap_or_default();
        call.is_from("django")
            && rows.is_some_and(|rows| cx.ancestry(&rows).0.contains(model))
            && (listed.is_empty() || listed.iter().any(|&name| call.source.text.slice(name) == field.name()))
    };
    let sources = cx.holding(FAMILY, ["serialize"]);
    let mut calls = sources.iter().filter(|source| !cx.is_test(source)).flat_map(|it| Code::calls_of(it, "serialize"));
    let call = calls.find(writes_it)?;
    let place = cx.line(&call.source, call.span()?);
    Some(Contract::Breaks(format!("`{}` is also a key of the data that {place} writes", field.name())))
}

/// A generic relation that is given no names takes the fields `content_type` and `object_id`.
fn generic_default(cx: &Frameworks, field: &Decl) -> Option<Contract> {
    let (position, keywords) = match field.name() {
        "content_type" => (0, ["ct_field", "content_type_field"]),
        "object_id" => (1, ["fk_field", "object_id_field"]),
        _ => return None,
    };
    let takes_default = |made: Code| {
        keywords.iter().all(|keyword| made.entry(keyword).is_none())
            && (made.is("GenericRelation") || made.item(position).is_none())
    };
    let sources = cx.holding(FAMILY, ["GenericForeignKey", "GenericRelation"]);
    let mut made = sources.iter().flat_map(|source| Code::calls_of(source, "GenericForeignKey GenericRelation"));
    made.any(takes_default)
        .then(|| Contract::Breaks(format!("a generic relation takes `{}` unless it is given a name", field.name())))
}

/// The type argument of a parameter's or a variable's annotation, as in `QuerySet[Order]`.
fn declared_model(cx: &Frameworks, rows: &Code) -> Option<Decl> {
    let variable = cx.symbol(rows).filter(|variable| {
        variable.def().annotation.is_some_and(|it| Code::new(&variable.source, it).is("QuerySet Manager"))
    })?;
    let mut tokens = variable.source.facts.tokens_in(variable.def().whole);
    tokens.find_map(|(token, _)| model_named(cx, &Code::new(&variable.source, Expr::Token(token))))
}
