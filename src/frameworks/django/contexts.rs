//! What a template's variables hold: what its loops bind, and what the views that render it pass.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::generic::ENDINGS;
use super::instances::{Inferred, looked_up_on};
use super::lookups::model_of_class;
use super::{FAMILY, exposures, generic, models};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{is_among, is_word_char, pattern};
use crate::frameworks::templates::{BRACES, TagWord};
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};

/// How many loops and templates in a row are followed.
const MAX_STEPS: usize = 8;
/// The variables that Django, Flask and their generic views give a template.
const BUILT_IN: &str = "block config field filter forloop form formset g loop messages object object_list page_obj paginator \
    perms request self session view widget";
/// The keywords of these become keys of a context.
const TAKE_KEYWORDS: &str = "dict update get_context_data render render_template stream_template";
const SORTERS: &str = "dictsort dictsortreversed slice list sort reverse selectattr rejectattr unique";

/// Where a template reads a member. The class of its receiver decides, where that is known.
pub(super) fn reads(cx: &Frameworks, member: &Decl) -> Vec<Tie> {
    let decide = |tie: &Tie| {
        static FILTERED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?:\{\{-?|\bin|\bregroup) *([\w.]+) *(?:\| *(?:(?:groupby|selectattr|rejectattr)\(|\w+\(attribute=|dictsort\w*:)["']| by +)$"#,
            )
        });
        let before = tie.source.text.slice(Span { end: tie.span.start, ..tie.source.text.line_around(tie.span.start) });
        let place = TemplatePlace { cx, template: &tie.source, at: tie.span.start, steps: MAX_STEPS };
        let receiver = match before.strip_suffix('.') {
            Some(before) => place.path(before.rsplit(|c| !is_word_char(c) && c != '.').next()?),
            // Such a filter reads the member of each row.
            None => place.path(FILTERED.captures(before)?.get(1)?.as_str()).element(),
        };
        let class = receiver.instance()?;
        let shown = exposures::model_of_form(cx, &class, member.name());
        looked_up_on(cx, &shown.unwrap_or(class), member, tie.clone())
    };
    // Jinja reads members in the same way.
    let ties = cx.template_reads(member, member.name(), BRACES);
    let goes_by_name = ties.iter().any(|tie| tie.is_sure) && !has_stand_in(cx, member);
    let by_name = |tie: Tie| Tie { is_sure: tie.is_sure && goes_by_name, ..tie };
    ties.into_iter().map(|tie| decide(&tie).unwrap_or_else(|| by_name(tie))).collect()
}

/// Whether a plain class has a member of this name too. A view may pass one of those under its model's name.
fn has_stand_in(cx: &Frameworks, member: &Decl) -> bool {
    let sources = cx.holding(FAMILY, [member.name()]);
    let namesakes = sources.iter().flat_map(|source| source.symbols_named(member.name()));
    let is_plain = |class: Decl| !cx.ancestry(&class).1.iter().any(|base| base.is_from("django rest_framework"));
    namesakes.filter(|other| other.owner() != member.owner()).filter_map(|other| other.owner()).any(is_plain)
}

#[derive(Clone, Copy)]
struct TemplatePlace<'a> {
    cx: &'a Frameworks<'a>,
    template: &'a Arc<Source>,
    at: u32,
    steps: usize,
}

/// A `{% … %}`.
struct BlockTag<'a> {
    span: Span,
    words: Vec<&'a str>,
}

impl TemplatePlace<'_> {
    fn path(self, path: &str) -> Inferred {
        let Some(steps) = self.steps.checked_sub(1) else { return Inferred::Unknown };
        match path.rsplit_once('.') {
            _ if !path.chars().all(|c| is_word_char(c) || c == '.') => Inferred::Unknown,
            Some((group, "list")) if let Some((rows, _)) = self.regrouped(group) => rows,
            Some((group, "grouper")) if let Some((rows, by)) = self.regrouped(group) => {
                by.split('.').fold(rows.element(), |owner, name| owner.member(self.cx, "", name))
            }
            Some((owner, name)) => self.path(owner).member(self.cx, owner.rsplit('.').next().unwrap_or(owner), name),
            None => TemplatePlace { steps, ..self }.variable(path),
        }
    }

    /// The rows that a loop's variable is a group of, and what they are grouped by.
    fn regrouped(self, group: &str) -> Option<(Inferred, String)> {
        let before = Vec::from_iter(tags(self.template).take_while(|tag| tag.span.end <= self.at));
        let groups = before.iter().rev().find_map(|tag| match tag.words[..] {
            ["for", bound, "in", groups, ..] if bound == group => Some(groups),
            _ => None,
        })?;
        before.iter().rev().find_map(|tag| match tag.words[..] {
            ["regroup", rows, "by", by, "as", bound] if bound == groups => {
                Some((TemplatePlace { at: tag.span.start, ..self }.path(without_sorting(rows)), by.to_owned()))
            }
            _ => None,
        })
    }

    fn variable(self, name: &str) -> Inferred {
        let mut blocks = Vec::new();
        for tag in tags(self.template).take_while(|tag| tag.span.end <= self.at) {
            match tag.words[..] {
                ["for" | "with", ..] => blocks.push(tag),
                ["endfor" | "endwith", ..] => drop(blocks.pop()),
                ["set" | "macro" | "call", ..] if tag.has_word(name) => return Inferred::Unknown,
                [.., "as", bound] if bound == name => return Inferred::Unknown,
                _ => {}
            }
        }
        let bound =
            blocks.iter().rev().find_map(|tag| TemplatePlace { at: tag.span.start, ..self }.bound_by(tag, name));
        bound.unwrap_or_else(|| self.passed(name))
    }

    fn bound_by(self, tag: &BlockTag, name: &str) -> Option<Inferred> {
        match tag.words[..] {
            ["for", bound, "in", rows, ..] if bound == name => Some(self.path(without_sorting(rows)).element()),
            ["for", ..] => {
                let mut bound = tag.words.iter().take_while(|word| **word != "in").flat_map(|word| word.split(','));
                bound.any(|bound| bound == name).then_some(Inferred::Unknown)
            }
            [.., value, "as", bound] if bound == name => Some(self.path(value)),
            _ => tag
                .words
                .iter()
                .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
                .map(|value| self.path(value)),
        }
    }

    /// What all that renders, includes or extends the template gives it.
    fn passed(self, name: &str) -> Inferred {
        let passed_by = |user: &Tie| {
            if user.source.language.is_some() {
                return passed_by_view(self.cx, user, name);
            }
            let place = TemplatePlace { template: &user.source, at: user.span.start, ..self };
            let tag = tags(&user.source).find(|tag| tag.span.covers(user.span));
            tag.and_then(|tag| place.bound_by(&tag, name)).unwrap_or_else(|| place.path(name))
        };
        let mut users = self.cx.template_uses(FAMILY, self.template.path());
        if users.is_empty() {
            users = generic::renderers(self.cx, self.template.path());
        }
        match Inferred::common(self.cx, users.iter().map(passed_by)) {
            Inferred::Nothing | Inferred::Unknown => under_key(self.cx, name),
            known => known,
        }
    }
}

impl BlockTag<'_> {
    fn has_word(&self, name: &str) -> bool {
        self.words.iter().flat_map(|word| word.split(|c| !is_word_char(c))).any(|word| word == name)
    }
}

/// Takes off the filters that give some of the same rows.
fn without_sorting(rows: &str) -> &str {
    let keeps_rows = |filter: &str| filter.split([':', '(']).next().is_some_and(|name| is_among(SORTERS, name));
    rows.rsplit_once('|').filter(|(_, filter)| keeps_rows(filter)).map_or(rows, |(rows, _)| without_sorting(rows))
}

fn tags(template: &Source) -> impl Iterator<Item = BlockTag<'_>> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{%.*?%\}"));
    TAG.find_iter(template.text.as_str()).map(|tag| BlockTag {
        span: tag.range().into(),
        words: tag.as_str().trim_matches(['{', '%', '}', '-', '+']).split_whitespace().collect(),
    })
}

/// What the function or the class that names a template has under a key of the context.
fn passed_by_view(cx: &Frameworks, user: &Tie, name: &str) -> Inferred {
    let takes_it = |call: &Code| call.items().any(|argument| argument.strings_within().contains(&user.span));
    let taker = Code::calls(&user.source).find(takes_it);
    if taker.as_ref().is_some_and(|call| call.name().starts_with("assert")) {
        return Inferred::Nothing;
    }
    let innermost = user.source.facts.enclosing(user.span.start).map(|def| user.source.symbol(def));
    let mut around = std::iter::successors(innermost, Decl::parent);
    let Some(view) = around.find(|view| view.kind().is_callable() || view.kind() == SymbolKind::Class) else {
        return Inferred::Unknown;
    };
    let keys_in = |view: &Decl| {
        let keys = Code::keys(&view.source, name).into_iter().filter(|key| view.def().whole.covers(key.span));
        Vec::from_iter(keys.filter_map(|key| key.value))
    };
    let mut values = keys_in(&view);
    // Flask takes the context as keywords.
    values.extend(taker.as_ref().and_then(|call| call.entry(name)));
    if values.is_empty() {
        // It may hand the template's name to a helper, which makes the context.
        let helper = taker.and_then(|call| cx.symbol(&call.callee()));
        values.extend(helper.iter().flat_map(keys_in));
    }
    if values.is_empty() {
        return passed_by_generic_view(cx, &view, name).unwrap_or(Inferred::Unknown);
    }
    Inferred::common(cx, values.iter().map(|value| Inferred::of(cx, value)))
}

/// What any context has under a key, however that gets to the template. Nothing else may give a variable that name.
fn under_key(cx: &Frameworks, name: &str) -> Inferred {
    let sources = Vec::from_iter(cx.holding(FAMILY, [name]).into_iter().filter(|source| !cx.is_test(source)));
    let is_models =
        |field: &Decl| field.owner().is_some_and(|it| it.name().eq_ignore_ascii_case(name.trim_end_matches("_list")));
    let has_generic_views = || ENDINGS.iter().any(|(views, _)| !cx.holding(FAMILY, views.split(' ')).is_empty());
    let is_bound = |word: &TagWord| {
        let before = word.before();
        word.after().starts_with('=')
            && !word.after().starts_with("==")
            && (before.contains("with ") || before.starts_with("set "))
            || before.ends_with(" as ")
            || (before.starts_with("for ") && !before.contains(" in "))
            || before.starts_with("macro ")
    };
    let gives_more =
        |source: &Arc<Source>| ["locals", "context_object_name"].iter().any(|it| !source.tokens_named(it).is_empty());
    if is_among(BUILT_IN, name)
        || sources.iter().any(gives_more)
        || (models::fields(cx).iter().any(is_models) && has_generic_views())
        || cx.in_tags(name, BRACES).iter().any(is_bound)
    {
        return Inferred::Unknown;
    }
    let mut values = Vec::new();
    for source in &sources {
        let is_an_option = |mapping: &Code| {
            let mut options = Code::calls(source).flat_map(|call| Vec::from_iter(call.entries()));
            options.any(|(key, value)| value == *mapping && !source.text.slice(key).ends_with("context"))
        };
        let keys = Code::keys(source, name).into_iter().filter(|key| !is_an_option(&key.mapping));
        values.extend(keys.filter_map(|key| key.value));
        values.extend(Code::calls_of(source, TAKE_KEYWORDS).filter_map(|call| call.entry(name)));
    }
    let user = (name == "user").then(|| Inferred::user(cx));
    Inferred::common(cx, values.iter().map(|value| Inferred::of(cx, value)).chain(user)).or_unknown()
}

fn passed_by_generic_view(cx: &Frameworks, view: &Decl, name: &str) -> Option<Inferred> {
    let option = |name| cx.member(view, name).map(|option| Code::value_of(&option));
    if name == "form" {
        return cx.symbol(&option("form_class")?).map(Inferred::One);
    }
    if name == "view" && view.kind() == SymbolKind::Class {
        return Some(Inferred::One(view.clone()));
    }
    let model = model_of_class(cx, view)?;
    let is_list = cx.ancestry(view).1.iter().any(|base| base.is("ListView"));
    let ending = if is_list { "_list" } else { "" };
    let own = option("context_object_name").and_then(|own| cx.constant(&own));
    let own = own.unwrap_or_else(|| format!("{}{ending}", model.name().to_lowercase()));
    (name == own || name.strip_suffix(ending) == Some("object") || (is_list && name == "page_obj"))
        .then(|| if is_list { Inferred::Many(model) } else { Inferred::One(model) })
}
