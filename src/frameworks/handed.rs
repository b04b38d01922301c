//! The strings that spell a symbol and are handed to a dependency or an annotation, which may look it up by them.

use std::sync::Arc;

use super::strings::UNKNOWN;
use super::{Code, Frameworks, decorators};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Words, is_among, is_word_char};
use crate::lang::Traits;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Slot, TextKind};

/// These take the dotted path of what they replace or load.
const LOADERS: &str = "patch dict setattr delattr import_string resolve_name locate";
/// What these are given is a key of some data, or an event.
const KEYED: &str = "get pop setdefault has on once off emit addEventListener removeEventListener";
/// What these are given is prose.
const TRANSLATORS: &str = "_ _l gettext gettext_lazy lazy_gettext ngettext pgettext";
/// What these keywords are given is a name of its own, or prose.
const LABELS: &str = "name label title help description alias";
/// The same for annotations, by how their names end.
const LABELLERS: &str = "Param Variable Header CookieValue Attribute Part Mapping Property PropertyName Alias \
    SerializedName SerialName Column Table Entity Path Route Named Qualifier DisplayName Tag Warnings Suppress";

impl Frameworks<'_> {
    /// Whether `word` ends a string that is the symbol's name or a dotted path, and that goes to others' code.
    pub fn is_handed_over(&self, symbol: &Decl, source: &Arc<Source>, word: Span) -> bool {
        let Some((string, TextKind::String)) = source.facts.comment_or_string_at(word.start) else { return false };
        let lead = source.text.slice(Span { end: word.start, ..string });
        // The ties of an event or a prop that is only a string are all its uses.
        let is_string = symbol.source.facts.comment_or_string_at(symbol.def().name.start).is_some();
        if string.end != word.end || is_string || symbol.is_local() || source.family() != symbol.source.family() {
            return false;
        }
        if matches!(lead, "." | "{}." | "%s.") {
            return self.built_paths_in(source).iter().any(|(_, path)| path.ends_with(&format!(".{}", symbol.name())));
        }
        let is_path = lead.ends_with('.') && lead.chars().all(|c| is_word_char(c) || c == '.');
        (is_path || (lead.is_empty() && symbol.kind() != SymbolKind::Variable))
            && is_near(symbol, source)
            && !is_outside_name(symbol, source, string)
            && (is_in_annotation(source, string) || self.is_given_to_dependency(source, string))
    }

    /// The arguments that are put together into one of `paths`, or into a path below one, for something to load.
    pub fn built_paths<S: AsRef<str>>(&self, paths: impl IntoIterator<Item = S>) -> Vec<(Arc<Source>, Span)> {
        let paths = Vec::from_iter(paths);
        let is_wanted = |built: &str| {
            paths
                .iter()
                .filter_map(|path| built.strip_prefix(path.as_ref()))
                .any(|rest| !rest.starts_with(is_word_char))
        };
        let mut places = Vec::new();
        for source in self.holding("python", LOADERS.split(' ').filter(|&name| name != "dict")) {
            let built = self.built_paths_in(&source).into_iter().filter(|(_, path)| is_wanted(path));
            places.extend(built.map(|(span, _)| (Arc::clone(&source), span)));
        }
        places
    }

    fn built_paths_in(&self, source: &Arc<Source>) -> Vec<(Span, String)> {
        let mut paths = Vec::new();
        for call in Code::calls(source).filter(|_| source.has(Traits::DOTTED_PATHS)) {
            let Some(first) = call.operands().first().filter(|first| first.slot == Slot::Next) else { continue };
            let given = call.part(first.value);
            let is_built = |code: &Code| {
                (matches!(code.expr, Expr::Template(_) | Expr::Operation(_)) || code.is("format")).then_some(())
            };
            let is_loader = call.is(LOADERS);
            if (is_loader || is_built(&given).is_some()) && self.trace(&given, is_built).is_some() {
                // With an unknown start, it may as well be the name of a file.
                let mut built = self.strings(&given);
                built.retain(|path| is_loader || (!path.contains([' ', '/']) && !path.contains(UNKNOWN)));
                let is_taken = !built.is_empty() && (is_loader || decorators::is_unknown(self, &call, 0));
                paths.extend(built.into_iter().filter(|_| is_taken).map(|path| (first.span, path)));
            }
        }
        paths
    }

    /// What a test gives away is mostly compared, or looked for in a page.
    fn is_given_to_dependency(&self, source: &Arc<Source>, string: Span) -> bool {
        let takes_it = |call: &Code| {
            call.operands().iter().any(|argument| {
                let is_label = matches!(argument.slot, Slot::Key(key) if call.part(key).is(LABELS));
                argument.span.covers(string)
                    && !is_label
                    && call.part(argument.value).strings_within().contains(&string)
            })
        };
        source.language.is_some_and(|language| language.uses.value_rules().is_some())
            && !self.is_test(source)
            && Code::calls(source)
                .filter(takes_it)
                .any(|call| !call.is(KEYED) && !call.is(TRANSLATORS) && decorators::is_unknown(self, &call, 0))
    }
}

/// A member's name is too common to count in a file that does not name its class.
fn is_near(symbol: &Decl, source: &Arc<Source>) -> bool {
    let is_named = |owner: Decl| Words::new([owner.name()]).occur_in(source.text.as_str().as_bytes());
    symbol.source == *source || symbol.owner().is_none_or(is_named)
}

/// What a symbol's own declaration gives away is what the outside calls it.
fn is_outside_name(symbol: &Decl, source: &Arc<Source>, string: Span) -> bool {
    let def = symbol.def();
    symbol.source == *source
        && (def.decorators.iter().any(|decorator| decorator.span.covers(string))
            || (symbol.kind() == SymbolKind::Field && def.whole.covers(string)))
}

/// A decorator that is a call goes by the rule for calls. Rust's attributes have rules of their own.
fn is_in_annotation(source: &Source, string: Span) -> bool {
    let is_annotated = |name| is_among("java kotlin scala csharp", name);
    let mut marks = source.facts.defs.iter().flat_map(|def| &def.decorators).filter(|mark| mark.span.covers(string));
    source.family().is_some_and(|family| is_annotated(family.name()))
        && marks.any(|mark| {
            let lead = source.text.slice(Span { end: string.start, ..mark.span }).trim_end_matches(['"', ' ']);
            let key = lead.strip_suffix('=').and_then(|lead| lead.trim_end().rsplit(|c| !is_word_char(c)).next());
            !key.is_some_and(|key| is_among(LABELS, key))
                && !LABELLERS.split_whitespace().any(|ending| source.text.slice(mark.name).ends_with(ending))
        })
}
