//! Vue: the code in mustaches and directives, the names that they bind, and the spellings of a tag.

use std::sync::LazyLock;

use regex::Regex;

use super::typescript::markup::{Attribute, Markup, MarkupEditing, Piece, Tag, add_def, keywords, skip};
use super::typescript::{self, EcmaScript, TYPESCRIPT};
use super::uses::{DefinitionSite, Uses};
use super::{Language, Respelling};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, is_among, pattern};
use crate::resolve::Decl;
use crate::syntax::{Expr, Extractor, Facts, Flags, Form, Grammar, RawForm, ScopeId, ScopeKind, Syntax, TokenId};

pub(super) static VUE: Language = Language(&typescript::component("vue", &["vue"], &Vue, &Vue, &EDITING));

static EDITING: MarkupEditing = MarkupEditing {
    scan,
    written_out: |source, token, attribute| {
        // A member of the instance may be either half, and a name with dashes is no expression.
        if source.facts[token].form == Form::Name && !source.word(token).contains('-') {
            Respelling::Directive { end: attribute.end, marks: ['"', '"'] }
        } else {
            Respelling::Unknown
        }
    },
};

struct Vue;

impl Syntax for Vue {
    fn grammar(&self) -> &'static Grammar {
        TYPESCRIPT.syntax.grammar()
    }

    fn extract(&self, extractor: Extractor, text: &Text) -> Option<Facts> {
        Markup::extract(extractor, text, scan, listed, |facts, markup| finish(facts, text, markup))
    }
}

impl Uses for Vue {
    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        EcmaScript.implicit_caller(site)
    }

    /// A component can be registered for a whole app.
    fn global_names(&self, symbol: &Decl) -> Vec<String> {
        if symbol.def().is_file() { tag_spellings(symbol.name()).into() } else { Vec::new() }
    }
}

/// The tags in lower case that are never a component of the project.
const BUILT_IN: &str = "a abbr address area article aside audio b base bdi bdo blockquote body br button canvas \
    caption circle cite code col colgroup component data datalist dd defs del details dfn dialog div dl dt ellipse em \
    embed fieldset figcaption figure filter footer form g h1 h2 h3 h4 h5 h6 head header hr html i iframe image img \
    input ins kbd label legend li line link main map mark marker mask menu meta meter nav object ol optgroup option \
    output p path pattern picture polygon polyline pre progress q rect s samp section select slot small source span \
    stop strong sub summary sup svg switch symbol table tbody td template text textarea tfoot th thead time title tr \
    track transition u ul use var video view wbr";

/// The ways to write the tag of a component with this name: `MyButton` and `my-button`.
fn tag_spellings(name: &str) -> [String; 2] {
    let mut kebab = String::new();
    for letter in name.chars() {
        kebab.extend((letter.is_uppercase() && !kebab.is_empty() && !kebab.ends_with('-')).then_some('-'));
        kebab.extend(letter.to_lowercase());
    }
    [name.split('-').map(capitalised).collect(), kebab]
}

fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

fn scan(markup: &mut Markup) {
    while markup.advance() {
        if markup.rest().starts_with("{{") && !markup.open.is_empty() {
            markup.at += 2;
            let code = markup.until("}}");
            markup.expression(code, Role::Read);
        } else if let Some(name) = markup.closing_tag() {
            if !markup.open.is_empty() && component(markup, name, Role::Read) {
                markup.raw.non_executing.push(name);
            }
        } else if let Some(tag) = markup.opening_tag(false) {
            let is_block = markup.open.len() == 1;
            match tag.name {
                "script" => markup.script(&tag),
                "style" => style(markup, &tag),
                "template" if is_block && markup.attribute(&tag, "lang").is_some_and(|it| it != "html") => {
                    let unread = markup.raw_text(&tag);
                    markup.raw.errors.push(unread);
                }
                name if is_block && name != "template" || markup.attribute(&tag, "v-pre").is_some() && !is_block => {
                    markup.raw_text(&tag);
                }
                _ => element(markup, &tag),
            }
        }
    }
}

/// The props and the events that are strings: in a list, or as in `defineEmits<{ (event: "pick"): void }>()`.
fn listed(facts: &Facts, text: &Text) -> Vec<Span> {
    static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\(\s*\w+\s*:\s*["']([\w-]+)["']"#));
    let calls_of = |names: &'static str| {
        let is_named = move |callee: TokenId| is_among(names, text.slice(facts[callee].span));
        facts.calls.iter().filter(move |call| call.callee.token().is_some_and(is_named))
    };
    let given = calls_of("defineProps defineEmits").filter_map(|call| Some(facts[call.arguments].first()?.value));
    let options =
        facts.defs.iter().filter(|def| def.is(Flags::MEMBER) && is_among("props emits", text.slice(def.name)));
    let lists = given.chain(options.map(|option| option.value));
    let items = lists.flat_map(|list| if let Expr::Container(list) = list { &facts[facts[list].items] } else { &[] });
    // A type leaves no expressions in the facts.
    let signatures = calls_of("defineEmits").flat_map(|call| {
        let (start, found) = (call.span.range().start, SIGNATURE.captures_iter(text.slice(call.span)));
        found.filter_map(|found| found.get(1)).map(move |name| Span::from(start + name.start()..start + name.end()))
    });
    items.filter_map(|item| item.value.string()).chain(signatures).collect()
}

/// Ties each tag to the name that it spells. Any other name that the template cannot see in a script is a
/// member of the component's instance: a property, or one of its options.
fn finish(facts: &mut Facts, text: &Text, markup: &Markup) {
    for id in (0..facts.tokens.len()).map(TokenId::new) {
        let (token, span) = (&facts[id], facts[id].span);
        if token.form != Form::Name || token.def.is_some() || markup.scripts.iter().any(|it| it.covers(span)) {
            continue;
        }
        let word = text.slice(span);
        if markup.tags.binary_search(&span).is_err() {
            let is_visible = |&def: &_| markup.has_setup || facts.is_local(def);
            if !facts.lookup(token, word).iter().any(is_visible) {
                facts[id].form = Form::Member(Expr::Unknown);
            }
            continue;
        }
        let [pascal, _] = tag_spellings(word);
        let camel: String = word.chars().take(1).chain(pascal.chars().skip(1)).collect();
        let def = [pascal, camel].iter().find_map(|name| facts.bound_in(ScopeId::FILE, name).first().copied());
        let name = def.map(|def| facts[def].name).filter(|&name| text.slice(name) != word);
        if let Some(value) = name.and_then(|name| facts.token_at(name.start)).map(Expr::Token) {
            facts[id].form = Form::Alias(value);
            add_def(facts, span, SymbolKind::Import, Flags::ALIAS | Flags::UNBOUND, value);
        }
    }
}

/// Notes a tag's name as a use, and says whether it can be a component's.
fn component(markup: &mut Markup, name: Span, role: Role) -> bool {
    let word = markup.slice(name);
    if is_among(BUILT_IN, word) {
        return false;
    }
    if word.contains('.') {
        markup.expression(name, role);
    } else {
        respelled(markup, name, role);
    }
    true
}

fn respelled(markup: &mut Markup, name: Span, role: Role) {
    markup.tags.push(name);
    markup.raw.tokens.push((name, RawForm::Name));
    markup.raw.roles.push((name, role));
}

fn element(markup: &mut Markup, tag: &Tag) {
    let on_component = component(markup, tag.span, Role::Call) || tag.name == "component";
    let is_slot = |it: &Attribute| it.name.starts_with('#') || it.name.starts_with("v-slot") || it.name == "slot-scope";
    let repeats = markup.attribute(tag, "v-for").is_some();
    let takes_slot = tag.attributes.iter().any(|it| is_slot(it) && it.value.is_some());
    for it in &tag.attributes {
        // A condition is tested before the loop, and a slot's names are only for the content.
        if if repeats { matches!(it.name, "v-if" | "v-else-if") } else { takes_slot && !is_slot(it) } {
            markup.raw.scopes.push((it.whole(), ScopeKind::Outer));
        }
        if let (Some(open), Some(close)) = (it.name.find('['), it.name.rfind(']')) {
            let start = it.span.range().start;
            markup.expression(Span::from(start + open + 1..start + close.max(open + 1)), Role::Read);
        }
        match it.value {
            Some(value) if is_slot(it) => markup.bindings(value),
            Some(value) if it.name == "v-for" => repetition(markup, value),
            _ if is_slot(it) => {}
            _ => attribute(markup, it, on_component),
        }
    }
    markup.end_if_empty(tag);
}

fn attribute(markup: &mut Markup, attribute: &Attribute, on_component: bool) {
    let (name, value) = (attribute.name, attribute.value);
    let directive = match name.as_bytes()[0] {
        b':' => "v-bind",
        b'@' => "v-on",
        _ => name.split([':', '.']).next().filter(|it| it.starts_with("v-")).unwrap_or_default(),
    };
    let argument = name.find(':').map(|colon| attribute.argument(colon + 1, '.')).filter(|_| !name.contains('['));
    match (directive, value) {
        ("", Some(value)) if name == "ref" && !markup.slice(value).contains('-') => {
            markup.expression(value, Role::Write);
        }
        ("", _) if on_component => markup.plain_property(attribute),
        ("", _) => {}
        ("v-bind", None) => {
            if let Some(argument) = argument {
                markup.raw.shorthands.push(argument);
                markup.bare.push(attribute.span);
                if markup.slice(argument).contains('-') {
                    respelled(markup, argument, Role::Read);
                } else {
                    markup.expression(argument, Role::Read);
                }
            }
        }
        ("v-on", Some(value)) if name != "v-on" => markup.code(value, Piece::Statements),
        _ => {
            match (directive, argument) {
                ("v-bind" | "v-model", Some(argument)) if on_component => markup.property(argument),
                ("v-bind" | "v-model" | "v-on" | "v-if" | "v-else-if" | "v-else" | "v-show", _) => {}
                _ => {
                    let end = attribute.span.start + directive.len() as u32;
                    respelled(markup, Span { end, ..attribute.span }, Role::Call);
                }
            }
            if let Some(value) = value {
                markup.expression(value, if directive == "v-model" { Role::Write } else { Role::Read });
            }
        }
    }
}

/// Reads `(item, index) in items`.
fn repetition(markup: &mut Markup, value: Span) {
    markup.make_scope();
    let Some(&divider) = keywords(markup.text, value, &["in", "of"]).first() else {
        return markup.raw.errors.push(value);
    };
    let (names, source) = (markup.trim(Span { end: divider.start, ..value }), Span { start: divider.end, ..value });
    let parentheses = u32::from(markup.slice(names).starts_with('(') && markup.slice(names).ends_with(')'));
    markup.bindings(Span { start: names.start + parentheses, end: names.end - parentheses });
    markup.raw.scopes.push((source, ScopeKind::Outer));
    markup.expression(source, Role::Read);
}

/// A style sheet is prose, but for `v-bind(color)`.
fn style(markup: &mut Markup, tag: &Tag) {
    let content = markup.raw_text(tag);
    let text = &markup.text[..content.range().end];
    let mut at = content.range().start;
    while let Some(length) = text[at..].find("v-bind(") {
        let open = at + length + "v-bind".len();
        at = skip(text, open);
        let code = text[open + 1..at].trim_start_matches(['"', '\'', ' ']);
        let start = at - code.len();
        let code = code.strip_suffix(')').unwrap_or(code);
        let quoted = start > open + 1;
        let length = if quoted { code.trim_end_matches(['"', '\'', ' ']).len() } else { code.len() };
        markup.expression(Span::from(start..start + length), Role::Read);
    }
}
