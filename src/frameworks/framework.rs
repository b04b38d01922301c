//! What a framework has to tell. `docs/contributing-a-framework.md` goes through it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::links::FileLink;
use super::routing::HttpRequest;
use super::{Code, Contract, Frameworks, Gift, LinkedKey, PathUse, Route, RouteTable, Tie, Trigger};
use crate::base::model::{Diagnostic, Fault, Span};
use crate::resolve::{Decl, Source};

/// Each method is asked in every workspace of the framework's language, so it first looks for the framework's own signs.
pub(super) trait Framework: Sync {
    /// The name of the family of languages that it is written for.
    fn family(&self) -> &'static str;

    /// The packages, apart by spaces, of which it knows all that they do with what they are given.
    fn packages(&self) -> &'static str {
        ""
    }

    /// Whether a function is one of its own, though no import leads to that.
    fn provides(&self, _cx: &Frameworks, _function: &Code) -> bool {
        false
    }

    /// Whether one of its functions takes any keywords, and sets no field by them.
    fn keeps_keywords(&self, _cx: &Frameworks, _function: &Code) -> bool {
        false
    }

    /// The public members, apart by spaces, of a base that it makes at run time.
    fn members_of_base(&self, _cx: &Frameworks, _base: &Code) -> Option<&'static str> {
        None
    }

    /// Whether a base of its own neither has a member of this name nor looks one up.
    fn is_inert_base(&self, _base: &str, _member: &Decl) -> bool {
        false
    }

    /// Whether the name at `span` is a member or a key of an object that it makes, which cannot be the symbol.
    fn owns(&self, _cx: &Frameworks, _source: &Arc<Source>, _span: Span, _symbol: &Decl) -> bool {
        false
    }

    /// The places that use a symbol in a way that its language does not know of.
    fn ties(&self, _cx: &Frameworks, _symbol: &Decl) -> Vec<Tie> {
        Vec::new()
    }

    /// The places that spell a name of one file's own in another way.
    fn other_spellings(&self, _source: &Arc<Source>, _name: &str) -> Vec<Tie> {
        Vec::new()
    }

    /// The same as `ties`, for what is no symbol.
    fn ties_of_key(&self, _cx: &Frameworks, _key: LinkedKey) -> Vec<Tie> {
        Vec::new()
    }

    /// What it does with a string that is a dotted path.
    fn path_use(&self, _cx: &Frameworks, _source: &Arc<Source>, _string: Span) -> Option<PathUse> {
        None
    }

    /// The name that strings know a file by.
    fn name_of_file(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The folder from which it finds a file by the rest of its path, though no string names that.
    fn anchor_of<'p>(&self, _cx: &Frameworks, _file: &'p Path) -> Option<&'p Path> {
        None
    }

    /// Whether a move takes a file from where it looks, in a way that the anchor does not tell.
    fn loses(&self, _cx: &Frameworks, _file: &Path, _destination: &dyn Fn(&Path) -> PathBuf) -> bool {
        false
    }

    /// Why a top-level symbol would not do the same in the file at `to`.
    fn binds_to_file(&self, _cx: &Frameworks, _symbol: &Decl, _to: &Path) -> Option<String> {
        None
    }

    /// Its paths that start at the folder of the file that they are in.
    fn links(&self, _cx: &Frameworks) -> Vec<FileLink> {
        Vec::new()
    }

    /// Whether it loads a file for being where it is.
    fn finds(&self, cx: &Frameworks, file: &Path) -> bool {
        self.anchor_of(cx, file).is_some()
    }

    /// Whether the ties are all the ways in which it uses a symbol that it is handed.
    fn accounts_for(&self, _cx: &Frameworks, _symbol: &Decl) -> bool {
        false
    }

    /// Whether the ties account for the names that a call computes, or spreads, as far as they can be the symbol's.
    fn explains(&self, _cx: &Frameworks, _call: &Code, _symbol: &Decl) -> bool {
        false
    }

    /// How it uses a symbol that nothing in the workspace need name.
    fn entry_point(&self, _cx: &Frameworks, _symbol: &Decl) -> Option<String> {
        None
    }

    /// What has it run or read a symbol. With any, nothing else is taken to do so without naming the symbol.
    fn triggers(&self, _cx: &Frameworks, _symbol: &Decl, _is_changed: bool) -> Vec<Trigger> {
        Vec::new()
    }

    /// What has it load a file.
    fn file_triggers(&self, _cx: &Frameworks, _source: &Arc<Source>, _is_changed: bool) -> Vec<Trigger> {
        Vec::new()
    }

    /// Whether it makes or checks values by the type that is written at `name`.
    fn evaluates(&self, _cx: &Frameworks, _source: &Arc<Source>, _name: Span) -> bool {
        false
    }

    /// Whether to define a symbol is enough for it to have an effect, so that it is never unused.
    fn collects(&self, _cx: &Frameworks, _symbol: &Decl) -> bool {
        false
    }

    /// The same for a file and all that is in it.
    fn loads(&self, _cx: &Frameworks, _source: &Source) -> bool {
        false
    }

    /// What outside the code would change with the symbol's name.
    fn contracts(&self, _cx: &Frameworks, _symbol: &Decl, _new: &str) -> Vec<Contract> {
        Vec::new()
    }

    /// Where values that have a field may come in from outside. It is asked only if no code gives the field a value.
    fn inlet(&self, _cx: &Frameworks, _field: &Decl) -> Option<(Arc<Source>, Span)> {
        None
    }

    fn routes(&self, _cx: &Frameworks, _table: &mut RouteTable) {}

    /// Whether a symbol may run for a route, which spares most questions the table. `named_in` hold its name.
    fn may_route(&self, _cx: &Frameworks, _symbol: &Decl, _named_in: &[Arc<Source>]) -> bool {
        false
    }

    /// How many arguments it gives the handler of one of its routes by position, if the path gives the rest by name.
    fn leading_arguments(&self, _route: &Route) -> Option<usize> {
        None
    }

    /// Whether code that is not the workspace's may go by the name of a route.
    fn reverses(&self, _cx: &Frameworks, _route: &Route) -> bool {
        false
    }

    /// The requests that are no calls, such as links and forms.
    fn requests(&self, _cx: &Frameworks) -> Vec<HttpRequest> {
        Vec::new()
    }

    /// Its functions that request a URL by `GET`, each with the position of that argument.
    fn getters(&self) -> &'static [(&'static str, usize)] {
        &[]
    }

    /// The URLs that one of its own calls sends a client on to.
    fn redirect(&self, _cx: &Frameworks, _call: &Code) -> Option<Vec<String>> {
        None
    }

    /// The same for what it does by itself as it serves a route.
    fn redirects(&self, _cx: &Frameworks, _route: &Route) -> Vec<String> {
        Vec::new()
    }

    /// The folder of the tests that a runner's config has it run a file for.
    fn sets_up(&self, _cx: &Frameworks, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The files for which a runner loads this one in place of another.
    fn mocked_in(&self, _cx: &Frameworks, _mock: &Source) -> Vec<Arc<Source>> {
        Vec::new()
    }

    /// What it gives a name that the language gives nothing.
    fn values(&self, _cx: &Frameworks, _name: &Code) -> Option<Vec<Code>> {
        None
    }

    /// The strings that one of its own expressions can give.
    fn strings(&self, _cx: &Frameworks, _code: &Code) -> Option<Vec<String>> {
        None
    }

    /// All that it hands over to the read of a member, from code that does not name the reader.
    fn conveys(&self, _cx: &Frameworks, _read: &Code) -> Option<Vec<Code>> {
        None
    }

    /// What a call of one of its functions gives.
    fn result(&self, _cx: &Frameworks, _call: &Code) -> Option<Gift> {
        None
    }

    /// What a member is that it adds to a class.
    fn added_member(&self, _cx: &Frameworks, _class: &Decl, _name: &str) -> Option<Gift> {
        None
    }

    /// Whether a server reports an error only because it does not know the framework.
    fn excuses(&self, _source: &Source, _error: &Diagnostic) -> bool {
        false
    }

    /// Whether a server types `reader` by a copy of `original` that was generated earlier, and so misses its edits.
    fn types_by_copy(&self, _reader: &Source, _original: &Path) -> bool {
        false
    }

    /// The keys in a file that it hands on to other files, though they are no declarations of that file.
    fn offered_keys(&self, _cx: &Frameworks, _source: &Arc<Source>) -> Vec<Decl> {
        Vec::new()
    }

    /// What the project at `root` lacks for good answers.
    fn faults(&self, _cx: &Frameworks, _root: &Path) -> Vec<Fault> {
        Vec::new()
    }
}
