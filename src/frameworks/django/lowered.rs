//! A model's name in lower case, as the attribute that leads back to it and as a key of a many-to-many field's table.

use super::FAMILY;
use super::instances::Inferred;
use super::lookups::SELECTORS;
use super::models::{accessor, fields, is_field, is_migration, is_model, target};
use crate::base::model::Span;
use crate::frameworks::code::pieces;
use crate::frameworks::templates::BRACES;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

const WAY_BACK: &str = "leads back along a relation";

pub(super) fn ties(cx: &Frameworks, model: &Decl) -> Vec<Tie> {
    let name = model.name().to_lowercase();
    let ties = attributes(cx, model, &name).into_iter().chain(link_keys(cx, model, &name));
    ties.map(|tie| tie.derived(|new| Some(new.to_lowercase()))).collect()
}

/// As in `user.seller` and `hasattr(user, "seller")`, where the model has a one-to-one field or its parent a table.
fn attributes(cx: &Frameworks, model: &Decl, name: &str) -> Vec<Tie> {
    let is_abstract =
        |class: &Decl| members(class).iter().any(|meta| meta.name() == "Meta" && cx.member(meta, "abstract").is_some());
    let classes = cx.ancestry(model).0;
    let relations = classes.iter().filter(|&class| class == model || is_abstract(class)).flat_map(members);
    let relations = Vec::from_iter(
        relations.filter(|field| accessor(field).is_some() && Code::value_of(field).entry("related_name").is_none()),
    );
    let is_single = |field: &Decl| Code::value_of(field).is("OneToOneField");
    let has_parent = classes[1..].iter().any(|parent| is_model(cx, parent) && !is_abstract(parent));
    let single = (has_parent || relations.iter().any(is_single)).then(|| name.to_owned());
    let many = (!relations.iter().all(is_single)).then(|| format!("{name}_set"));
    let mut ties = Vec::new();
    for attribute in single.into_iter().chain(many) {
        let sources = cx.holding(FAMILY, [&attribute]);
        let declared = || sources.iter().flat_map(|source| source.symbols_named(&attribute));
        let has_namesake = declared().any(|other| other.owner().is_some_and(|owner| owner.kind().is_type()));
        let is_other_end = |on: &str| {
            let ends = relations.iter().filter_map(|field| target(cx, &Code::value_of(field)));
            on == "user" || ends.chain(classes[1..].iter().cloned()).any(|end| end.name().eq_ignore_ascii_case(on))
        };
        let words = if attribute == name { cx.in_tags(name, BRACES) } else { Vec::new() };
        for word in words {
            ties.extend(word.receiver().map(|on| word.tie(WAY_BACK).sure_if(!has_namesake && is_other_end(on))));
        }
        for source in sources.iter().filter(|source| !is_migration(source)) {
            let asked = Code::calls_of(source, "hasattr getattr").filter_map(|call| {
                let span = call.item(1)?.expr.string().filter(|&span| source.text.slice(span) == attribute)?;
                Some((call.item(0)?, span))
            });
            // The reads of a set are found with the lookups.
            let tokens = source.tokens_named(&attribute).iter().filter(|_| attribute == name);
            let reads = tokens.map(|&token| Code::token(source, token)).filter(|read| cx.symbols(read).is_empty());
            let reads = reads.filter_map(|read| read.receiver().zip(read.span()));
            for (on, span) in
                asked.chain(reads).filter(|(on, _)| !cx.is_namespace(on) && (on.is_call() || on.origin().is_none()))
            {
                let class = Inferred::of(cx, &on).instance();
                if class.as_ref().is_some_and(|class| cx.member(class, &attribute).is_some()) {
                    continue;
                }
                // Middleware may put anything on a request, and data may have any key.
                let is_row = class.is_some_and(|class| is_model(cx, &class)) || on.is("user");
                let is_asked = source.facts.token_at(span.start).is_none() && !on.is("request");
                let tie = Tie::new(source, start_of(span, name), WAY_BACK);
                ties.push(tie.sure_if(!has_namesake && (is_row || is_asked)));
            }
        }
    }
    ties
}

/// As in `Team.members.through.objects.filter(team_id=1)`.
fn link_keys(cx: &Frameworks, model: &Decl, name: &str) -> Vec<Tie> {
    let joins_it = |field: &Decl| {
        let made = Code::value_of(field);
        made.is("ManyToManyField")
            && made.entry("through").is_none()
            && [field.owner(), target(cx, &made)].iter().flatten().any(|end| end == model)
    };
    let is_its_link = |link: &Code| {
        let Some(relation) = link.receiver().filter(|_| link.is("through")) else { return false };
        let is_named =
            |field: &&Decl| field.name() == relation.name() || accessor(field).as_deref() == Some(relation.name());
        cx.symbol(&relation)
            .filter(|field| is_field(cx, field))
            .map_or_else(|| fields(cx).iter().filter(is_named).any(joins_it), |field| joins_it(&field))
    };
    let mut ties = Vec::new();
    for source in cx.holding(FAMILY, ["through"]).iter().filter(|source| !is_migration(source)) {
        let key = |path: Span| {
            let (span, first) = pieces(source, path, "__").next()?;
            // A relation of a model to itself has a key for each end.
            let mut own = ["", "from_", "to_"].iter().filter_map(|end| first.strip_prefix(end));
            let own = own.find(|own| own.strip_suffix("_id").unwrap_or(own) == name)?;
            Some(start_of(Span { start: span.end - own.len() as u32, ..span }, name))
        };
        for call in Code::calls(source) {
            let selected = call.items().filter(|_| call.is(SELECTORS)).flat_map(|item| item.strings_within());
            let keys = Vec::from_iter(call.entries().map(|(key, _)| key).chain(selected).filter_map(key));
            let mut chain = std::iter::successors(Some(call.callee()), Code::receiver);
            if !keys.is_empty() && chain.any(|link| cx.trace(&link, |it| is_its_link(it).then_some(())).is_some()) {
                ties.extend(
                    keys.into_iter().map(|key| Tie::new(source, key, "the table of a relation has a key for it")),
                );
            }
        }
    }
    ties
}

fn start_of(span: Span, name: &str) -> Span {
    Span { end: span.start + name.len() as u32, ..span }
}
