//! The keywords and strings that name a model's fields, as `author__name__exact` does.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::instances::{Inferred, looked_up_on};
use super::models::{fields, is_migration, is_model, is_to_one, model_named, model_of_rows, target};
use super::{FAMILY, data, joined};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::code::{class_at, function_at, pieces, strings_spelling, tail};
use crate::frameworks::templates::{BRACES, TagWord};
use crate::frameworks::ties::add_new;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Form, TextKind};
use crate::workspace::is_test_path;

/// These take lookups as keywords, and nothing else has such a method.
const FILTERS: &str = "filter exclude get_or_create update_or_create aget_or_create aupdate_or_create Q When";
/// Others have such methods too.
const SETTERS: &str = "get create update aget acreate aupdate create_user create_superuser";
const SHORTCUTS: &str = "get_object_or_404 aget_object_or_404 get_list_or_404";
/// These take them as strings.
pub(super) const SELECTORS: &str = "order_by values values_list only defer select_related prefetch_related distinct dates datetimes latest \
    earliest bulk_update get_field F OuterRef Prefetch Count Sum Avg Min Max Lower Upper Length Coalesce Cast Concat Collate \
    GenericForeignKey";
/// The keywords, and the attributes of a class that is for a model, whose strings are lookups.
const OPTIONS: &str = "update_fields unique_fields fields exclude ordering unique_together get_latest_by order_with_respect_to \
    read_only_fields readonly_fields list_display list_display_links list_editable list_filter list_select_related search_fields \
    ordering_fields filterset_fields date_hierarchy raw_id_fields autocomplete_fields filter_horizontal filter_vertical \
    fieldsets lookup_field slug_field widgets labels help_texts extra_kwargs prepopulated_fields defaults create_defaults fk_name";
/// Any other option that ends so may name the fields of some model, as `date_field` does.
const OPTION_ENDINGS: [&str; 4] = ["_field", "_fields", "field_name", "_defaults"];

/// The fields of a user, a group, a permission, a content type and a site.
const OF_DJANGOS_MODELS: &str = "username password email first_name last_name is_active is_staff is_superuser last_login \
    date_joined groups name codename content_type app_label model domain user";

const METHOD: &str = "Django names a method after the field";
/// What such a method has before and after the field's name.
const DERIVED_METHODS: [(&str, &str, &str); 3] =
    [("get_", "_display", METHOD), ("get_next_by_", "", METHOD), ("get_previous_by_", "", METHOD)];

/// A keyword or a string that may be a path of fields.
struct FieldPath {
    span: Span,
    /// The model that it starts from.
    model: Option<Decl>,
    /// Django is sure to be the one that reads it.
    is_django: bool,
}

pub(super) fn of_field(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (field.name(), Vec::new());
    let is_unique = is_only_meaning(cx, field);
    let is_spelled = |piece: &str| piece == name || (is_to_one(field) && piece.strip_suffix("_id") == Some(name));
    let derived = DERIVED_METHODS.into_iter().chain(is_to_one(field).then_some(("", "_id", "names the field's key")));
    for (before, after, reason) in derived.clone() {
        for word in cx.in_tags(&format!("{before}{name}{after}"), BRACES).iter().filter(|it| it.receiver().is_some()) {
            let start = word.span.start + before.len() as u32;
            ties.push(
                Tie::new(&word.source, Span { start, end: start + name.len() as u32 }, reason).sure_if(is_unique),
            );
        }
    }
    for source in cx.containing(FAMILY, name).iter().filter(|source| !is_migration(source)) {
        for path in paths(cx, source, name) {
            let (mut model, mut is_ours) = (path.model, path.is_django);
            for (span, piece) in pieces(source, path.span, "__") {
                let named = model.as_ref().map(|model| cx.member(model, name));
                if is_spelled(piece) && named != Some(None) {
                    let tie = Tie::new(
                        source,
                        Span { end: span.start + name.len() as u32, ..span },
                        "a lookup names the field",
                    );
                    let tie = tie.sure_if(named.is_some() || (is_unique && is_ours));
                    ties.push(Tie { other: named.flatten().filter(|named| named != field), ..tie });
                }
                let next = step(cx, model.as_ref(), piece);
                // A relation of a known model that leads to none of ours leads to a dependency's.
                is_ours &= model.is_none() || next.is_some();
                model = next;
            }
        }
        for (before, after, reason) in derived.clone() {
            for token in source.tokens_named(&format!("{before}{name}{after}")).iter().map(|&it| &source.facts[it]) {
                let start = token.span.start + before.len() as u32;
                let tie = Tie::new(source, Span { start, end: start + name.len() as u32 }, reason);
                let tie = tie.with_role(token.role).sure_if(is_unique);
                let class = match token.form {
                    Form::Member(receiver) => Inferred::of(cx, &Code::new(source, receiver)).instance(),
                    _ if before.is_empty() => continue,
                    _ => None,
                };
                ties.push(class.and_then(|class| looked_up_on(cx, &class, field, tie.clone())).unwrap_or(tie));
            }
        }
    }
    ties.extend(joined::reads(cx, name, &ties));
    ties.extend(in_sources(cx, field));
    add_new(&mut ties, data::ties(cx, field));
    ties
}

/// Whether no other field goes by its name in a lookup, nor a way back, nor a key of the table of a relation.
fn is_only_meaning(cx: &Frameworks, field: &Decl) -> bool {
    let name = field.name();
    let is_rival = |other: &Decl| {
        let made = Code::value_of(other);
        let mut ways_back = ["related_name", "related_query_name"].into_iter().filter_map(|option| made.entry(option));
        (other != field && other.name() == name)
            || other.owner().is_some_and(|model| model.name().eq_ignore_ascii_case(name))
            || ways_back.any(|way| way.string() == Some(name))
    };
    !is_among(OF_DJANGOS_MODELS, name) && !fields(cx).iter().any(is_rival)
}

/// A serializer's `source`, such as `"project.name"`, goes on along relations.
fn in_sources(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in cx.holding(FAMILY, [field.name()]) {
        for path in Code::calls(&source).filter_map(|call| call.entry("source")?.expr.string()) {
            let options = class_at(&source, path.start).and_then(|class| cx.member(&class, "Meta"));
            let mut model = options.and_then(|options| model_of_class(cx, &options));
            for (position, (span, piece)) in pieces(&source, path, ".").enumerate() {
                let Some(class) = model else { break };
                if position > 0 && piece == field.name() {
                    ties.extend(looked_up_on(cx, &class, field, Tie::new(&source, span, "a serializer reads it")));
                }
                model = cx.member(&class, piece).and_then(|relation| target(cx, &Code::value_of(&relation)));
            }
        }
    }
    ties
}

/// A list of fields may also name a model's method or property. That is its name outside too, so no tie is sure.
pub(super) fn of_other_member(cx: &Frameworks, member: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (member.name(), Vec::new());
    for source in cx.holding(FAMILY, [name]).iter().filter(|source| !is_migration(source)) {
        let may_be_it =
            |path: &FieldPath| path.model.as_ref().is_none_or(|model| cx.member(model, name).as_ref() == Some(member));
        let listed = paths(cx, source, name).into_iter().filter(may_be_it).map(|path| path.span);
        let listed =
            listed.filter(|span| source.text.slice(*span) == name && source.facts.token_at(span.start).is_none());
        let sources = Code::calls(source).filter_map(|call| call.entry("source")?.expr.string());
        let read = sources.flat_map(|path| pieces(source, path, ".")).filter(|(_, piece)| *piece == name);
        let spans = listed.chain(read.map(|(span, _)| span));
        ties.extend(spans.map(|span| Tie::new(source, span, "a list of fields may name it").sure_if(false)));
    }
    ties
}

/// The strings that spell a model's member and that nothing is seen to read, so that they may get to a query.
pub(super) fn strays(cx: &Frameworks, member: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (member.name(), Vec::new());
    let is_own = |source: &&Arc<Source>| {
        !is_migration(source) && !is_test_path(Path::new(&cx.resolver.snapshot.display(source.path())))
    };
    for source in cx.holding(FAMILY, [name]).iter().filter(is_own) {
        let read: FxHashSet<_> = paths(cx, source, name).iter().map(|path| path.span).collect();
        let descending = format!("-{name}");
        let containers = Code::containers(source);
        let held = containers.flat_map(|all| Vec::from_iter(all.operands().iter().filter_map(|it| it.value.string())));
        let spans = held.filter(|span| source.text.slice(*span) == name).chain(strings_spelling(source, &descending));
        let spans = spans.filter(|span| !read.contains(span)).map(|span| tail(span, name.len()));
        ties.extend(spans.map(|span| Tie::new(source, span, "the string may get to a query").sure_if(false)));
    }
    ties
}

/// A model's name is also in the strings of relations, and in the accessors and lookups that lead back along those.
pub(super) fn of_model(cx: &Frameworks, model: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (model.name().to_lowercase(), Vec::new());
    let lower = |new: &str| Some(new.to_lowercase());
    for source in cx.holding(FAMILY, [model.name()]).iter().filter(|source| !is_migration(source)) {
        let related = Code::calls_of(source, "ForeignKey OneToOneField ManyToManyField GenericRelation")
            .flat_map(|field| [field.argument(0, "to"), field.entry("through")]);
        let loaded = Code::calls_of(source, "get_model").map(|call| call.entry("model_name").or(call.items().last()));
        let senders = Code::calls_of(source, "receiver connect disconnect").map(|call| call.entry("sender"));
        let named = related.chain(loaded).chain(senders).flatten();

        let named = named
            .filter(|to| to.string().is_some_and(|text| text != "self") && model_named(cx, to).as_ref() == Some(model));
        ties.extend(named.filter_map(|to| to.span()).map(|span| {
            Tie::new(source, tail(span, model.name().len()), "a string names the model").with_role(Role::Type)
        }));
    }
    let has_way_back = |field: &Decl| {
        Some(Code::value_of(field)).is_some_and(|made| {
            made.is("ForeignKey OneToOneField ManyToManyField") && made.entry("related_name").is_none()
        })
    };
    if !crate::frameworks::values::members(model).iter().any(has_way_back) {
        return ties;
    }
    for source in cx.containing(FAMILY, &name).iter().filter(|source| !is_migration(source)) {
        for token in source.tokens_named(&format!("{name}_set")) {
            let span = source.facts[*token].span;
            ties.push(
                Tie::new(source, Span { end: span.start + name.len() as u32, ..span }, "leads back along a relation")
                    .derived(lower),
            );
        }
        for path in paths(cx, source, &name).into_iter().filter(|path| path.is_django) {
            let mut from = path.model;
            for (span, piece) in pieces(source, path.span, "__") {
                let is_own_field = from.as_ref().map_or_else(
                    || fields(cx).iter().any(|field| field.name() == name),
                    |from| cx.member(from, &name).is_some(),
                );
                let tie = || {
                    Tie::new(source, span, "a lookup leads back along a relation").derived(lower).sure_if(!is_own_field)
                };
                ties.extend((piece == name && (from.is_none() || !is_own_field)).then(tie));
                let way_back = || {
                    Tie::new(
                        source,
                        Span { end: span.start + name.len() as u32, ..span },
                        "leads back along a relation",
                    )
                    .derived(lower)
                };
                ties.extend((piece.strip_suffix("_set") == Some(&name)).then(way_back));
                from = step(cx, from.as_ref(), piece);
            }
        }
    }
    ties.extend(joined::reads(cx, &name, &ties).into_iter().map(|tie| tie.derived(lower)));
    let way_back = |word: &TagWord| {
        let span = Span { end: word.span.start + name.len() as u32, ..word.span };
        Tie::new(&word.source, span, "leads back along a relation").derived(lower)
    };
    ties.extend(
        cx.in_tags(&format!("{name}_set"), BRACES).iter().filter(|word| word.receiver().is_some()).map(way_back),
    );
    ties
}

/// The model that one piece of a lookup leads to.
fn step(cx: &Frameworks, from: Option<&Decl>, piece: &str) -> Option<Decl> {
    if let Some(field) = from.and_then(|model| cx.member(model, piece)) {
        return target(cx, &Code::value_of(&field));
    }
    let leads_to = |field: &Decl| {
        let (made, owner) = (Code::value_of(field), field.owner()?);
        let back = made.entry("related_query_name").or_else(|| made.entry("related_name"));
        let back =
            back.and_then(|name| name.string().map(str::to_owned)).unwrap_or_else(|| owner.name().to_lowercase());
        match () {
            () if from.is_none() && field.name() == piece => target(cx, &made),
            () => (back == piece && made.is("ForeignKey OneToOneField ManyToManyField")).then_some(owner),
        }
    };
    let models: FxHashSet<_> = fields(cx).iter().filter_map(leads_to).collect();
    models.iter().next().filter(|_| models.len() == 1).cloned()
}

/// Those that hold `part`.
fn paths(cx: &Frameworks, source: &Arc<Source>, part: &str) -> Vec<FieldPath> {
    let (facts, mut paths) = (&source.facts, Vec::new());
    let holds = |span: &Span| source.text.slice(*span).contains(part);
    for call in Code::calls(source).filter(|call| call.is(SELECTORS) || call.span().as_ref().is_some_and(holds)) {
        let is_options = |key: Span| is_among(OPTIONS, source.text.slice(key));
        let class = model_named(cx, &call.callee());
        let keywords = call
            .entries()
            .map(|(key, _)| key)
            .filter(|_| class.is_some() || [FILTERS, SETTERS, SHORTCUTS].iter().any(|names| call.is(names)));
        let selected = call.items().filter(|_| call.is(SELECTORS));
        let selected = selected.flat_map(|item| cx.values(&item).into_iter().chain([item]));
        let selected = selected.filter(|item| item.source == *source).flat_map(|item| item.strings_within());
        let listed = call.entries().filter(|(key, _)| is_options(*key)).flat_map(|(_, value)| names_in(&value));

        let others = call.entries().filter(|(key, _)| is_loose_option(source.text.slice(*key)));
        let others = others.flat_map(|(_, value)| names_in(&value)).filter(holds);
        paths.extend(others.map(|span| FieldPath { span, model: None, is_django: false }));

        let spans: Vec<_> = keywords.chain(selected).chain(listed).filter(holds).collect();

        if spans.is_empty() {
            continue;
        }
        let model = class.or_else(|| model_of_call(cx, &call)).or_else(|| {
            model_of_class(cx, &class_at(source, call.span()?.start).filter(|class| class.name() == "Meta")?)
        });
        let is_of_dependency = || call.receiver().is_some_and(|rows| !rows.is("models") && cx.is_foreign(&rows));
        let is_django = model.is_some() || !(call.is(SETTERS) || is_of_dependency());
        paths.extend(spans.into_iter().map(|span| FieldPath { span, model: model.clone(), is_django }));
    }
    for option in source.symbols().filter(|option| {
        option.kind() == SymbolKind::Field && (is_among(OPTIONS, option.name()) || is_loose_option(option.name()))
    }) {
        let spans: Vec<_> = names_in(&Code::value_of(&option)).into_iter().filter(holds).collect();
        let is_known = !spans.is_empty() && is_among(OPTIONS, option.name());
        let model = option.owner().filter(|_| is_known).and_then(|class| model_of_class(cx, &class));
        paths.extend(spans.into_iter().map(|span| FieldPath {
            span,
            model: model.clone(),
            is_django: model.is_some(),
        }));
    }
    // Two underscores give a lookup away wherever it is.
    let known: FxHashSet<_> = paths.iter().map(|path| path.span).collect();
    let strings =
        facts.comments_and_strings.iter().filter(|(_, kind)| *kind == TextKind::String).map(|(span, _)| *span);
    let keywords = facts.tokens.iter().filter(|token| matches!(token.form, Form::Keyword(_))).map(|token| token.span);
    let others = strings
        .chain(keywords)
        .filter(|span| holds(span) && source.text.slice(*span).contains("__") && !known.contains(span));
    paths.extend(others.map(|span| FieldPath { span, model: None, is_django: false }));
    paths
}

fn is_loose_option(name: &str) -> bool {
    !is_among(OPTIONS, name) && OPTION_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The keys of a dictionary, or else the strings of a list.
fn names_in(value: &Code) -> Vec<Span> {
    let keys: Vec<_> = value.entries().map(|(key, _)| key).filter(|_| !value.is_call()).collect();
    if keys.is_empty() { value.strings_within() } else { keys }
}

/// The model that a call is about. `Q` and `F` take that of the query which they are arguments of.
fn model_of_call(cx: &Frameworks, call: &Code) -> Option<Decl> {
    let own = |call: &Code| match call.receiver().filter(|receiver| !receiver.is("models")) {
        _ if call.is(SHORTCUTS) => {
            call.item(0).and_then(|first| model_named(cx, &first).or_else(|| model_of_rows(cx, &first)))
        }
        Some(instance) if call.is("save asave refresh_from_db full_clean clean_fields validate_unique") => {
            let types = cx.resolver.types_of(&instance.source, instance.expr);
            let classes = types.iter().filter_map(crate::resolve::Resolution::symbol).cloned();
            classes.chain(Inferred::of(cx, &instance).instance()).find(|class| is_model(cx, class))
        }
        Some(rows) => model_of_rows(cx, &rows).or_else(|| Inferred::of(cx, &rows).rows().filter(|it| is_model(cx, it))),
        None => None,
    };
    let span = call.span()?;
    let is_argument_of =
        |outer: &Code| outer.receiver().is_some() && outer.operands().iter().any(|operand| operand.span.covers(span));
    let is_expression = call.name().starts_with(char::is_uppercase) && !call.is("OuterRef");
    if !is_expression {
        return own(call);
    }
    if let Some(query) = Code::calls(&call.source).filter(is_argument_of).last() {
        return own(&query);
    }
    // A condition that is put together in a variable is for the queries that its function gives one to.
    let function = function_at(&call.source, span.start).filter(|_| call.is("Q"))?;
    let takes_variable =
        |query: &Code| query.is("filter exclude get") && query.items().any(|it| it.expr.token().is_some());
    let mut models = Code::calls_in(&call.source, function.def().whole).filter(takes_variable).map(|query| own(&query));
    let first = models.next()?;
    models.all(|other| other == first).then_some(first)?
}

/// The model that a form, a serializer, a view, an admin or a `Meta` is for.
pub(super) fn model_of_class(cx: &Frameworks, class: &Decl) -> Option<Decl> {
    let option = |name| cx.member(class, name).map(|option| Code::value_of(&option));
    let registered = || {
        let decorator = Code::decorators(class).find(|decorator| decorator.is("register"));
        let is_its = |call: &Code| call.item(1).is_some_and(|admin| admin.name() == class.name());
        model_named(cx, &decorator.or_else(|| Code::calls_of(&class.source, "register").find(is_its))?.item(0)?)
    };
    option("model")
        .and_then(|model| model_named(cx, &model))
        .or_else(|| model_of_rows(cx, &option("queryset")?))
        .or_else(|| class.owner().filter(|owner| class.name() == "Meta" && is_model(cx, owner)))
        .or_else(registered)
}
