//! How a language writes imports and exports, for the refactorings that add and remove them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::model::Span;
use crate::base::text::{CommaList, ListItem, Text};
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::ScopeId;

/// Each replaces a stretch of one file.
pub type TextEdits = Vec<(Span, String)>;

pub(super) const NO_STATEMENT: &str = "it has no statement of its own at the top level";

pub trait Importing: Sync {
    /// The names, apart by spaces, that its runtimes put in the scope of every file.
    fn globals(&self) -> &'static str {
        ""
    }

    /// Whether the file `to` can have a variable of its own, by the same statement, in place of an import of this one.
    fn can_repeat(&self, _variable: &Decl, _to: &Path) -> bool {
        false
    }

    /// The names, apart by spaces, that its imports and exports are written with and that no file declares.
    fn given_names(&self) -> &'static str {
        ""
    }

    /// In order.
    fn statements(&self, resolver: &Resolver, source: &Arc<Source>) -> Vec<Statement>;

    /// Whether a statement can take another import.
    fn can_join(&self, statement: &Statement, import: &ImportedName) -> bool {
        let is_alike = |own: &ImportedName| own.module == import.module && own.manner == import.manner;
        matches!(import.item, ImportItem::Named(_))
            && statement.bindings.iter().any(|own| own.can_be_joined && is_alike(&own.import))
    }

    /// A statement with only the imports that are kept, and then the `added` ones. At least one is left.
    fn rewrite(&self, text: &Text, statement: &Statement, is_kept: &[bool], added: &[ImportedName]) -> String;

    /// A new statement for imports that [can be joined](Importing::can_join), in the style of the file `like`.
    fn write(&self, like: &Source, imports: &[ImportedName]) -> String;

    /// The line below which imports for types are indented, where they have no mark of their own, and what it needs.
    fn guard_of_types(&self) -> Option<(&'static str, ImportedName)> {
        None
    }

    /// Statements are ordered by this, with a blank line where it changes.
    fn rank(&self, _import: &ImportedName) -> u8 {
        0
    }

    /// Where the first import of a file goes.
    fn start_of_code(&self, source: &Source) -> u32;

    /// Where a definition that is added to a file goes.
    fn end_of_code(&self, source: &Source) -> u32 {
        source.text.as_str().len() as u32
    }

    /// What `importer` calls the module in `target`. `like` is one of its imports to take after, with where that leads.
    fn specifier(
        &self,
        resolver: &Resolver,
        importer: ImportSite,
        target: &Arc<Source>,
        like: Option<(&str, &Path)>,
    ) -> Option<String>;

    /// The specifier in `to` that leads where `module` does in `from`.
    fn carried(&self, resolver: &Resolver, module: &str, from: &Arc<Source>, to: &Arc<Source>) -> Option<String>;

    /// What is written before a name of `target`, and the import that this takes. `module` is its specifier, and `old`
    /// the import that served for another module so far.
    fn qualifier(&self, target: &Source, module: &str, old: Option<&ImportedName>) -> (String, Option<ImportedName>);

    /// The specifier of the module that an import gives a name.
    fn path_of(&self, import: &ImportedName) -> String {
        import.module.clone()
    }

    /// How a file imports a name unless it has done so before.
    fn manner(&self, _source: &Source, _symbol: &Decl) -> ImportManner {
        ImportManner::default()
    }

    /// Whether the names of one file need no import in the other.
    fn share_names(&self, a: &Source, b: &Source) -> bool {
        a.path() == b.path()
    }

    /// Whether an import may serve the code in `span` though that does not name it.
    fn may_serve_unnamed(
        &self,
        _resolver: &Resolver,
        _source: &Arc<Source>,
        _binding: &ImportBinding,
        _code: &[Span],
    ) -> bool {
        false
    }

    /// The specifiers of the modules that calls load as the file itself is loaded, in a statement of imports or not.
    fn loads_in_passing(&self, _source: &Source) -> Vec<Span> {
        Vec::new()
    }

    /// Has a file offer one name of `module` too, where it passes on all of the module `spread` with no statement.
    fn pass_on_beside(&self, _source: &Source, _spread: Span, _name: &str, _module: &str) -> Option<(Span, String)> {
        None
    }

    /// The blocks that add to the declarations of some module, each with the specifier of that.
    fn augmentations(&self, _source: &Source) -> Vec<(Span, ScopeId)> {
        Vec::new()
    }

    /// Lets other files use a symbol whose statement starts at `start`, or says why they cannot.
    fn expose(&self, _symbol: &Decl, _start: u32) -> Result<TextEdits, String> {
        Ok(Vec::new())
    }

    /// Whether all of `user` may name a symbol, a module or an import, as far as its modifier goes.
    fn sees(&self, _resolver: &Resolver, _user: &Arc<Source>, _symbol: &Decl) -> bool {
        true
    }

    /// The declarations of the modules on the way from the top of its program down to `target`.
    fn modules_above(&self, _resolver: &Resolver, _target: &Arc<Source>) -> Vec<Decl> {
        Vec::new()
    }

    /// All the names of the group that declares the symbol, if it is in one with others.
    fn group_of(&self, _symbol: &Decl) -> Option<Vec<Span>> {
        None
    }

    /// The edits that give an indented declaration a statement of its own, or why it cannot have one. `code` is its
    /// text, with its comments.
    fn ungroup(&self, _symbol: &Decl, _code: Span) -> Result<TextEdits, &'static str> {
        Err(NO_STATEMENT)
    }

    /// The places where a file can name what it does not import as it is loaded.
    fn deferrals(&self, _source: &Source) -> Deferrals {
        Deferrals::default()
    }

    /// The words that tell of code which evaluates annotations after all.
    fn readers_of_annotations(&self) -> &'static str {
        ""
    }

    fn stands_for_folder(&self, source: &Source) -> bool {
        source.path().file_stem().and_then(|stem| stem.to_str()).is_some_and(super::stands_for_folder)
    }

    /// How a file that stands for its folder passes on a symbol that has left it. Nothing, if it never offered that.
    fn passing_on(&self, _symbol: &Decl) -> Option<ImportManner> {
        None
    }

    /// The stretch of the list of a file's exports that has the name at `offset`, if it is in one.
    fn listed_at(&self, _source: &Source, _offset: u32) -> Option<Span> {
        None
    }

    /// The statement at `offset`, if all that it does is to export a name of its file under that name.
    fn exporting_at(&self, _source: &Source, _offset: u32) -> Option<Span> {
        None
    }

    /// Changes the lists of a file's exports. `like` shows how to write one where it has none.
    fn relist(&self, _source: &Source, _like: &Source, _dropped: &[&str], _added: &[&str]) -> TextEdits {
        Vec::new()
    }

    /// The lines that keep code of `from` out of the same builds when it is in `to`, each with its line break.
    fn lost_conditions(&self, _resolver: &Resolver, _from: &Arc<Source>, _to: &Arc<Source>) -> String {
        String::new()
    }

    /// The edits of `from` that let code mean the same in another file, or why it cannot be moved there.
    fn prepare(
        &self,
        _resolver: &Resolver,
        _from: &Arc<Source>,
        _to: &Arc<Source>,
        _code: &[Span],
    ) -> Result<TextEdits, String> {
        Ok(Vec::new())
    }

    /// What it takes to make a new file a module beside `like`.
    fn introduce(&self, _resolver: &Resolver, _path: &Path, _like: &Arc<Source>) -> Result<Introduction, String> {
        Ok(Introduction::default())
    }
}

/// A place that imports.
#[derive(Clone, Copy)]
pub struct ImportSite<'a> {
    pub source: &'a Arc<Source>,
    pub offset: u32,
}

#[derive(Default)]
pub struct Deferrals {
    /// Those that are never evaluated, so that an import for types will do.
    pub annotations: Vec<Span>,
    /// Of the outermost functions, each from the start of the line where an import can go.
    pub bodies: Vec<Span>,
}

#[derive(Default)]
pub struct Introduction {
    /// What the file starts with.
    pub header: String,
    /// The empty files that its folders need.
    pub companions: Vec<PathBuf>,
    /// A text to insert in another file.
    pub declaration: Option<(Arc<Source>, u32, String)>,
}

#[derive(Debug)]
pub struct Statement {
    pub span: Span,
    pub bindings: Vec<ImportBinding>,
}

#[derive(Debug, Clone)]
pub struct ImportBinding {
    pub span: Span,
    /// More names of its module can be listed beside it.
    pub can_be_joined: bool,
    pub import: ImportedName,
}

/// One thing that a file takes from a module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportedName {
    /// As that file writes it.
    pub module: String,
    pub item: ImportItem,
    /// What it goes by in that file. Empty, if it brings in no one name.
    pub name: String,
    pub manner: ImportManner,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ImportItem {
    Named(String),
    Default,
    /// The module itself.
    Module,
    /// All that it offers.
    All,
    /// Nothing. The module is only to be run, or the compiler told something.
    Effect,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct ImportManner {
    /// It is gone at run time.
    pub is_for_types: bool,
    /// It is a call of a function, and no statement of the language.
    pub is_call: bool,
    /// That call only promises the module.
    pub is_awaited: bool,
    /// The modifier by which it is offered to other files, if it is.
    pub passed_on: Option<String>,
    /// It is offered to other files alone, and is no name in its own.
    pub is_only_passed_on: bool,
    /// The lines above its statement that may leave it out of a build, each with its line break.
    pub conditions: String,
}

impl ImportedName {
    pub fn named(module: &str, name: &str, manner: ImportManner) -> ImportedName {
        ImportedName {
            module: module.to_owned(),
            item: ImportItem::Named(name.to_owned()),
            name: name.to_owned(),
            manner,
        }
    }

    /// As an item of a list, with `joint` between the two names if it has a new one.
    pub(super) fn spelled(&self, joint: &str) -> String {
        match &self.item {
            ImportItem::Named(item) if *item != self.name => format!("{item}{joint}{}", self.name),
            ImportItem::Default if self.name != "default" => format!("default{joint}{}", self.name),
            _ => self.name.clone(),
        }
    }
}

pub(super) fn listed(imports: &[ImportedName], joint: &str) -> String {
    Vec::from_iter(imports.iter().map(|import| import.spelled(joint))).join(", ")
}

/// The inside of a list with only the items that are kept, and the `added` ones. A sorted list stays so.
pub(super) fn relisted(
    list: &CommaList,
    is_kept: impl Fn(Span) -> bool,
    added: impl IntoIterator<Item = String>,
) -> String {
    let mut items =
        Vec::from_iter((0..list.items.len()).filter(|&index| is_kept(list.items[index])).map(|index| list.item(index)));
    let is_sorted = items.is_sorted_by_key(|item| item.text.clone());
    for text in added {
        let place = items.iter().position(|item| is_sorted && item.text > text).unwrap_or(items.len());
        items.insert(place, ListItem { was: None, text });
    }
    list.rewrite(&items)
}

/// `outer` with `inner` replaced.
pub(super) fn spliced(text: &str, outer: Span, inner: Span, new: &str) -> String {
    [&text[outer.range().start..inner.range().start], new, &text[inner.range().end..outer.range().end]].concat()
}

/// The start of the first line of a file that is not blank, a comment on its own or one that `is_header`. A comment
/// just above that line belongs to it.
pub(super) fn past_header(source: &Source, is_header: impl Fn(&str) -> bool) -> u32 {
    let (mut end, mut at) = (0, 0);
    for line in source.text.as_str().split_inclusive('\n') {
        let first = at + (line.len() - line.trim_start().len()) as u32;
        let around =
            source.facts.comment_or_string_at(first).or_else(|| source.facts.comment_or_string_at(at.checked_sub(1)?));
        at += line.len() as u32;
        match () {
            () if is_header(line.trim()) || line.starts_with("#!") || (line.trim().is_empty() && around.is_none()) => {
                end = at;
            }
            () if around.is_some() => {}
            () => break,
        }
    }
    end
}
