//! Models, their fields and relations, and the queries that give their instances.

use std::sync::Arc;

use super::FAMILY;
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Contract, Frameworks, Gift, RowMethods, Rows, Tie};
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, Form};

const TO_ONE: &str = "ForeignKey OneToOneField";
const MANAGERS: &str = "objects _default_manager _base_manager";

static METHODS: RowMethods = RowMethods {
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
    cx.models.get_or((), || {
        let sources = cx.holding(FAMILY, ["models"]);
        sources
            .iter()
            .filter(|source| !is_migration(source))
            .flat_map(Source::symbols)
            .filter(|member| is_field(cx, member))
            .collect()
    })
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

fn rows(cx: &Frameworks, model: Option<Decl>, near: &Source) -> Gift {
    let module = cx.resolver.resolve_import(near, "django.db.models.query").module();
    let class = module
        .and_then(|module| cx.resolver.follow(module, &["QuerySet"]).iter().find_map(Resolution::symbol).cloned());
    Gift::Rows(Rows { model, class, methods: &METHODS })
}

pub(super) fn result(cx: &Frameworks, call: &Code) -> Option<Gift> {
    let given = || call.item(0).and_then(|first| model_named(cx, &first).or_else(|| model_of_rows(cx, &first)));
    match call.name() {
        "get_object_or_404" | "aget_object_or_404" => given().map(Gift::Instance),
        "get_list_or_404" => Some(rows(cx, Some(given()?), &call.source)),
        "ForeignKey" | "OneToOneField" => target(cx, call).map(Gift::Instance),
        "ManyToManyField" if call.is_from("django") => Some(rows(cx, target(cx, call), &call.source)),
        _ => None,
    }
}

pub(super) fn added_member(cx: &Frameworks, class: &Decl, name: &str) -> Option<Gift> {
    let is_manager = is_among(MANAGERS, name);
    let is_plain = |declared: Decl| Code::value_of(&declared).is("Manager");
    let is_added =
        (is_manager || name.ends_with("_set")) && is_model(cx, class) && cx.member(class, name).is_none_or(is_plain);
    let related = || {
        class
            .source
            .symbols()
            .find(|model| Some(&*model.name().to_lowercase()) == name.strip_suffix("_set") && is_model(cx, model))
    };
    is_added.then(|| rows(cx, if is_manager { Some(class.clone()) } else { related() }, &class.source))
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
    let mut contracts =
        vec![migration(format!("RenameField(\"{}\", \"{old}\", \"{new}\")", model.name().to_lowercase()))];
    for source in cx.holding(FAMILY, [model.name()]) {
        for options in source.symbols_named("Meta").filter(|options| {
            super::lookups::model_of_class(cx, options).is_some_and(|own| cx.member(&own, old).as_ref() == Some(symbol))
        }) {
            let lists = |name: &str| {
                members(&options).iter().find(|option| option.name() == name).map(|option| {
                    Code::value_of(option)
                        .strings_within()
                        .iter()
                        .any(|&field| [old, "__all__"].contains(&source.text.slice(field)))
                })
            };
            let is_shown = lists("fields").unwrap_or(lists("exclude") == Some(false));
            let outside = options.owner().filter(|_| is_shown).map(|class| class.name().to_owned());
            contracts.extend(outside.map(|class| {
                Contract::Breaks(format!("{class} gives `{old}` to clients as the name of an input or a JSON key"))
            }));
        }
    }
    contracts
}

/// The type argument of a parameter's or a variable's annotation, as in `QuerySet[Order]`.
fn declared_model(cx: &Frameworks, rows: &Code) -> Option<Decl> {
    let variable = cx.symbol(rows).filter(|variable| {
        variable.def().annotation.is_some_and(|it| Code::new(&variable.source, it).is("QuerySet Manager"))
    })?;
    let mut tokens = variable.source.facts.tokens_in(variable.def().whole);
    tokens.find_map(|(token, _)| model_named(cx, &Code::new(&variable.source, Expr::Token(token))))
}
