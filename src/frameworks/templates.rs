//! Finds words in the tags of templates, which have no grammar here, and the strings that name a template.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code::{separated, strings_spelling};
use super::strings::{UNKNOWN, may_be};
use super::{Code, Frameworks, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Words, is_among, is_word_char};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Plain, TextKind};
use crate::workspace::relative;

/// The marks around a tag in Django's, Jinja's and Go's templates.
pub(super) const BRACES: &[(&str, &str)] = &[("{{", "}}"), ("{%", "%}")];
/// How far before a word the start of its tag is looked for.
const MAX_TAG_BYTES: usize = 1000;

/// The filters of Django and Jinja that read the member which a string names.
const BY_MEMBER: &str = "attr dictsort dictsortreversed groupby join map max min rejectattr selectattr sort sum unique";
/// The functions that take a template's name.
pub(super) const RENDERERS: &str = "render render_to_string render_template stream_template get_template select_template \
    TemplateResponse SimpleTemplateResponse";

pub(super) struct TagWord {
    pub source: Arc<Source>,
    pub span: Span,
    tag_start: u32,
}

impl TagWord {
    /// The text of the tag up to the word, without its opening mark.
    pub fn before(&self) -> &str {
        self.source
            .text
            .slice(Span { start: self.tag_start, end: self.span.start })
            .trim_start_matches(['-', '+', ' ', '\t', '\r', '\n'])
    }

    pub fn after(&self) -> &str {
        &self.source.text.as_str()[self.span.range().end..]
    }

    pub fn is_whole_string(&self) -> bool {
        self.before().ends_with(['"', '\'']) && self.after().starts_with(['"', '\''])
    }

    /// The word that it is looked up on, which is empty for a bare dot.
    pub fn receiver(&self) -> Option<&str> {
        let is_quoted = ['"', '\''].iter().any(|&quote| self.before().matches(quote).count() % 2 == 1);
        self.before().strip_suffix('.').filter(|_| !is_quoted)?.rsplit(|c| !is_word_char(c)).next()
    }

    /// Whether a filter, a subscript or `regroup` takes it for the name of a member.
    fn names_member(&self) -> bool {
        let lead = self.before().trim_end_matches(|c| is_word_char(c) || c == '.');
        let Some(lead) = lead.strip_suffix(['"', '\'']) else {
            return lead.starts_with("regroup ") && lead.trim_end().ends_with(" by");
        };
        let filter =
            lead.rsplit_once('|').and_then(|(_, filter)| filter.trim_start().split(|c| !is_word_char(c)).next());
        lead.ends_with('[') || filter.is_some_and(|name| is_among(BY_MEMBER, name))
    }

    pub fn tie(&self, reason: &str) -> Tie {
        Tie::new(&self.source, self.span, reason)
    }
}

impl Frameworks<'_> {
    pub(super) fn in_tags(&self, word: &str, marks: &[(&str, &str)]) -> Vec<TagWord> {
        let files = self.files_holding([word]);
        let templates = self.load(files.iter().filter(|file| file.language.is_none() && is_template(&file.path)));
        let in_tag = |source: &Arc<Source>, span: Span| {
            let text = source.text.as_str();
            let from = text.ceil_char_boundary(span.range().start.saturating_sub(MAX_TAG_BYTES));
            let before = &text[from..span.range().start];
            let opens = |(open, close): &(&str, &str)| {
                before.rfind(open).map(|at| at + open.len()).filter(|&start| !before[start..].contains(close))
            };
            let tag_start = (from + marks.iter().filter_map(opens).max()?) as u32;
            Some(TagWord { source: Arc::clone(source), span, tag_start })
        };
        let words = Words::new([word]);
        let mut found = Vec::new();
        for source in &templates {
            found.extend(words.find(source.text.as_str().as_bytes()).filter_map(|span| in_tag(source, span)));
        }
        found
    }

    /// Where a template that is written in a string of source names this one.
    pub fn inline_uses_of_template(&self, path: &Path) -> Vec<(Arc<Source>, Span)> {
        let Some(name) = name_of(path) else { return Vec::new() };
        let (files, words, mut uses) = (self.files_holding([&name]), Words::new([&name]), Vec::new());
        for source in self.load(files.iter().filter(|file| file.language.is_some())) {
            let spans = words.find(source.text.as_str().as_bytes()).filter(|it| Self::is_in_inline_tag(&source, *it));
            uses.extend(spans.map(|span| (Arc::clone(&source), span)));
        }
        uses
    }

    /// Whether a word is in a tag of a template that is written in a string of source.
    pub fn is_in_inline_tag(source: &Source, word: Span) -> bool {
        let string = source.facts.comment_or_string_at(word.start).filter(|(_, kind)| *kind == TextKind::String);
        string.is_some_and(|(string, _)| {
            let before = source.text.slice(Span { end: word.start, ..string });
            BRACES.iter().any(|(open, close)| before.rfind(open) > before.rfind(close))
        })
    }

    /// Those that have `part` anywhere, even inside a longer word.
    pub(super) fn templates_containing(&self, part: &str) -> Vec<Arc<Source>> {
        self.containing_among(|file| file.language.is_none() && is_template(&file.path), part)
    }

    /// Where a template reads `property` of some value. It is sure on a value that is named after the member's class,
    /// or after the last word of that if no other class with the member ends so.
    pub(super) fn template_reads(&self, member: &Decl, property: &str, marks: &[(&str, &str)]) -> Vec<Tie> {
        let Some(owner) = member.owner().filter(|owner| owner.kind().is_type()) else { return Vec::new() };
        let class = separated(owner.name(), '_');
        let role = if member.kind() == SymbolKind::Method { Role::Call } else { Role::Read };
        let has_rival = |ending: &str| {
            let sources = self.holding(member.language().family().name(), [member.name()]);
            let mut owners =
                sources.iter().flat_map(|source| source.symbols_named(member.name())).filter_map(|other| other.owner());
            owners.any(|other| other != owner && separated(other.name(), '_').ends_with(ending))
        };
        let tie = |word: &TagWord| {
            if word.names_member() {
                return Some(word.tie("a template names a member of this name").sure_if(false).with_role(role));
            }
            let receiver = separated(word.receiver()?, '_');

            let is_sure = receiver == class || (class.ends_with(&format!("_{receiver}")) && !has_rival(&receiver));
            Some(word.tie("a template reads a member of this name").sure_if(is_sure).with_role(role))
        };
        self.in_tags(property, marks).iter().filter_map(tie).collect()
    }

    /// Whether a template is at either end of a path such as `./base.html`, as far as the files' names tell.
    pub(super) fn is_in_relative_path(&self, template: &Path) -> bool {
        struct RelativeEnds(Vec<PathBuf>);
        let ends = self.resolver.survey(|| {
            let tags = ["extends", "include"].into_iter().flat_map(|tag| self.in_tags(tag, BRACES));
            let ends = |tag: TagWord| {
                let path = tag.after().split(['"', '\'']).nth(1).filter(|path| path.starts_with('.'))?;
                Some([tag.source.path().to_owned(), Path::new(path).file_name()?.into()])
            };
            RelativeEnds(tags.filter_map(ends).flatten().collect())
        });
        ends.0.iter().any(|end| template.ends_with(end))
    }

    /// The strings in source and in tags that are a template's name.
    pub(super) fn template_uses(&self, family: &str, path: &Path) -> Vec<Tie> {
        const REASON: &str = "names the template";
        let Some(name) = name_of(path) else { return Vec::new() };
        let is_namesake =
            |other: &Path| other.file_name() == path.file_name() && name_of(other).as_ref() == Some(&name);
        let is_sure = self.resolver.snapshot.own_files().filter(|file| is_namesake(&file.path)).count() == 1;
        let mut ties: Vec<_> = self
            .in_tags(&name, BRACES)
            .iter()
            .filter(|word| word.is_whole_string())
            .map(|word| word.tie(REASON))
            .collect();
        for source in self.holding(family, [&name]) {
            ties.extend(strings_spelling(&source, &name).map(|span| Tie::new(&source, span, REASON)));
        }
        ties.into_iter().map(|tie| tie.sure_if(is_sure)).chain(self.built_template_names(family, &name)).collect()
    }

    /// The calls that render a template whose name they put together, where that can give `name`.
    fn built_template_names(&self, family: &str, name: &str) -> Vec<Tie> {
        let fits = |built: &String| !built.replace(UNKNOWN, "").is_empty() && may_be(built, name);
        let mut ties = Vec::new();
        for source in self.holding(family, RENDERERS.split_whitespace()) {
            for call in Code::calls_of(&source, RENDERERS) {
                let given = call.items().take(2).chain(call.entry("template_name"));
                let given = given.flat_map(|it| self.values(&it).into_iter().chain([it]));
                let mut built =
                    given.filter(|it| matches!(it.expr, Expr::Template(_) | Expr::Operation(_)) || it.is("format"));
                if let Some(span) = call.callee().span().filter(|_| built.any(|it| self.strings(&it).iter().any(fits)))
                {
                    ties.push(
                        Tie::new(&source, span, "builds a name that may be the template's").sure_if(false).kept(),
                    );
                }
            }
        }
        ties
    }
}

/// A template goes by its path from the folder of templates that it is in.
pub(super) fn name_of(path: &Path) -> Option<String> {
    let named = || path.ancestors().skip(1).find(|folder| folder.ends_with("templates") || folder.ends_with("jinja2"));
    let folder = views_folder(path).or_else(named)?;
    crate::lang::Language::from_path(path).is_none().then(|| relative(folder, path))
}

/// Other code has folders named `views` too, so only the files of Express's engines count there.
pub(super) fn views_folder(path: &Path) -> Option<&Path> {
    let is_view = is_among("ejs pug hbs handlebars njk mustache", path.extension()?.to_str()?);
    path.ancestors().skip(1).find(|folder| is_view && folder.ends_with("views"))
}

fn is_template(path: &Path) -> bool {
    Plain::of(path, "") == Plain::Template
        || name_of(path).is_some()
        || path.extension().is_some_and(|extension| extension == "gohtml" || extension == "txt")
}
