//! The ways in which a language uses a symbol that its scope rules do not show.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::Usual;
use super::values::ValueRules;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::resolve::{Decl, Resolver, Source};
use crate::syntax::{Def, DefId, Flags, Token, TokenId};
use crate::workspace::Snapshot;

/// What a decorator that only wraps a function does with the name of that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapping {
    Silent,
    /// It puts the name in a message.
    Quoting,
}

pub trait Uses: Sync {
    /// Whether a member is used only on an instance of its type.
    fn needs_instance(&self, member: &Decl) -> bool {
        let (def, text) = (member.def(), &member.source.text);
        let modifiers = text.slice(Span { start: text.line_around(def.name.start).start, end: def.name.start });
        !def.is(Flags::STATIC) && !modifiers.split_whitespace().any(|word| word == "static")
    }

    /// Whether a method of this name is an operator or a conversion, which is only given what its user has made.
    fn is_operator(&self, _method: &str) -> bool {
        false
    }

    /// The member by which a class lists those that inherit from it.
    fn heirs_member(&self) -> Option<&'static str> {
        None
    }

    /// Whether a class puts away each class that inherits from it, as that is defined.
    fn registers_heirs(&self, _class: &Decl) -> bool {
        false
    }

    /// Whether a name in a macro's body means whatever it means where the macro is used.
    fn has_textual_macros(&self) -> bool {
        false
    }

    /// Whether a member is looked up anew for each type that the code around it is used with.
    fn is_dependent(&self, _source: &Source, _token: TokenId) -> bool {
        false
    }

    /// Says what calls a definition without naming it, if anything does.
    fn implicit_caller(&self, _site: &DefinitionSite) -> Option<String> {
        None
    }

    /// Something, if a decorator only wraps `function` and passes each call on. With `has_options`, it makes one that does.
    fn wrapping(&self, _decorator: &Decl, _has_options: bool, _function: &Decl) -> Option<Wrapping> {
        None
    }

    /// What calls a definition without naming it, where that shows only in other files. `named_in` hold the symbol's
    /// name, and `shown` spells a path.
    fn distant_caller(
        &self,
        _snapshot: &Snapshot,
        _symbol: &Decl,
        _named_in: &[Arc<Source>],
        _shown: &dyn Fn(&Path) -> String,
    ) -> Option<String> {
        None
    }

    /// The words, apart by spaces, that tell of a tool which runs the examples in pages of docs. Empty, if not known.
    fn runners_of_docs(&self) -> &'static str {
        ""
    }

    /// Whether a callable that is now gone may have been run without being named, and with no owner to lead to it.
    fn was_registered(&self, _name: &str, _def: &Def) -> bool {
        false
    }

    /// Whether it is the sort of member that can override a dependency's.
    fn can_override(&self, _member: &Decl) -> bool {
        true
    }

    /// Whether `base` is of the standard library, and is known neither to have a member of this name nor to call one.
    fn base_lacks(&self, _base: &str, _member: &str) -> bool {
        false
    }

    /// The names that a symbol goes by everywhere, with no import.
    fn global_names(&self, _symbol: &Decl) -> Vec<String> {
        Vec::new()
    }

    /// Whether a file that exports names may also be run as a script, which shares them all.
    fn may_be_script(&self, _source: &Source) -> bool {
        false
    }

    /// The words by which the code of a type names that type.
    fn own_type_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// The name of the variable that a generated accessor reads or sets.
    fn backing_name(&self, _accessor: &Decl) -> Option<String> {
        None
    }

    /// The method that is declared as another name for the one that `original` names.
    fn alias_of(&self, _source: &Source, _original: TokenId) -> Option<DefId> {
        None
    }

    /// What is left of `after`, which follows the name of a class, past type arguments that read as a subscript.
    fn past_type_arguments<'t>(&self, _after: &'t str) -> Option<&'t str> {
        None
    }

    /// The fields that a pattern of `class` reads by position, in order. Nothing, if that cannot be told.
    fn matched_fields(&self, _resolver: &Resolver, class: &Decl) -> Option<Vec<String>> {
        Some(fields_in_order(class, |field| field.is(Flags::PROPERTY)))
    }

    /// Whether a member is written as a key of the type that is its receiver, where no server looks for it.
    fn is_key_of_type(&self, _member: &Token) -> bool {
        false
    }

    /// Whether the name of a type says what a call gives or holds, where no annotation does.
    fn types_a_value(&self, _source: &Source, _name: &Token) -> bool {
        false
    }

    /// Whether a string that is a type may be the key of a member. `naming` gives the files that hold a word.
    fn may_be_key(&self, _source: &Source, _string: Span, _naming: &dyn Fn(&str) -> Vec<Arc<Source>>) -> bool {
        false
    }

    fn is_enum(&self, class: &Decl) -> bool {
        class.kind() == SymbolKind::Enum
    }

    /// Whether a token lists the members of the enum that it names or is written in, in a way of the language's own.
    fn lists_enum(&self, _source: &Source, _token: TokenId) -> bool {
        false
    }

    /// Whether the constants after this one would get other values without it.
    fn is_counted_from(&self, _constant: &Decl) -> bool {
        false
    }

    /// The members that give the position of a constant in its enum.
    fn ordinal_words(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a token that names an enum is the type of something that is stored by its ordinal.
    fn stores_ordinal(&self, _source: &Source, _token: TokenId) -> bool {
        false
    }

    fn field_order(&self, _field: &Decl, _class: &Decl) -> FieldOrder {
        FieldOrder::Free
    }

    /// Where a file has a literal or a pattern of any type that goes by position, for [`FieldOrder::Literals`].
    fn unkeyed_literal(&self, _source: &Source) -> Option<u32> {
        None
    }

    /// The name that a member has outside its class, if that is another.
    fn mangle(&self, _class: &str, _member: &str) -> Option<String> {
        None
    }

    /// Whether a name that its own file resolves to `found` may mean its namesake `symbol` all the same.
    fn may_hide_behind(&self, _symbol: &Decl, _found: &Decl, _role: Role) -> bool {
        false
    }

    /// Whether the receiver of a member is a path, which is no guess at a value's type.
    fn is_on_path(&self, _member: &Token) -> bool {
        false
    }

    /// How far `name` is into `text`, if that starts with a path to it. Servers point at the start of such a path.
    fn name_in_path(&self, _text: &str, _name: &str) -> Option<usize> {
        None
    }

    /// Whether a token is in the body of a macro, and means what it does there wherever the macro is expanded.
    fn is_steady_in_macro(&self, _resolver: &Resolver, _source: &Arc<Source>, _token: TokenId) -> bool {
        false
    }

    /// Whether a macro in `source` names a symbol of its own package, and so uses it wherever it is expanded.
    fn is_named_by_macro(&self, _source: &Source, _name: &str) -> bool {
        false
    }

    /// The word with which a line of source takes in the text of another file.
    fn include_word(&self) -> Option<&'static str> {
        None
    }

    /// The lines of a page that would be run, if one of the lines that are `including` it makes it docs.
    fn examples_in_page(&self, _page: &str, _including: &dyn Fn() -> Vec<String>) -> Vec<Span> {
        Vec::new()
    }

    /// The names whose docs some code reads.
    fn names_with_read_docs(&self, _snapshot: &Snapshot) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// How its values are followed. Without that, only a type that is written nearby tells what a receiver is.
    fn value_rules(&self) -> Option<&'static ValueRules> {
        None
    }

    /// What makes calls that a list of callees lacks.
    fn unlisted_calls(&self) -> Option<&'static str> {
        None
    }
}

impl Uses for Usual {}

/// What goes by the position of a field, besides the patterns and literals that are sites.
pub enum FieldOrder {
    Free,
    /// The arguments of a call of its class.
    Arguments,
    Literals,
    /// Code that names neither it nor its class, as `val (a, b) = pair` does.
    Fixed,
}

impl FieldOrder {
    /// For a language that declares fields as the parameters of their class.
    pub(super) fn of_header(field: &Decl, class: &Decl) -> FieldOrder {
        let is_parameter = class.def().body.is_none_or(|body| field.def().name.start < body);
        if is_parameter && !class.def().is_anonymous() { FieldOrder::Fixed } else { FieldOrder::Free }
    }
}

/// A definition as [`Uses::implicit_caller`] sees it.
pub struct DefinitionSite<'a> {
    /// Relative to the workspace's root.
    pub path: &'a Path,
    pub name: &'a str,
    pub def: &'a Def,
    /// The names that the file exports it under.
    pub exported_as: Vec<&'a str>,
    /// The bases of its owner, as they are written.
    pub bases: Vec<&'a str>,
    /// Without their `@` or `#[` and their arguments.
    pub decorators: Vec<&'a str>,
    pub owner_decorators: Vec<&'a str>,
    /// Each of its declarations, up to the body.
    pub heads: Vec<&'a str>,
}

impl DefinitionSite<'_> {
    pub(super) fn file_name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub(super) fn is_under(&self, folders: &[&str]) -> bool {
        self.path.iter().any(|part| folders.iter().any(|folder| part == *folder))
    }

    /// Says so if it is the function that a program starts in.
    pub(super) fn as_main(&self) -> Option<String> {
        (self.def.kind.is_callable() && self.name == "main")
            .then(|| "the runtime calls it when the program starts".to_owned())
    }

    /// A test runner or a framework finds what is annotated, and constructs an annotated class.
    pub(super) fn by_annotation(&self, inert: &str) -> Option<String> {
        let of_class = self.owner_decorators.iter().filter(|_| self.def.kind == SymbolKind::Constructor);
        let annotation = self.decorators.iter().chain(of_class).find(|name| !is_among(inert, name))?;
        Some(format!("a test runner or a framework may find it by `{annotation}`"))
    }

    /// Says so if it is a method of a type with a base, where imports are not followed.
    pub(super) fn as_heir(&self) -> Option<String> {
        let reason = "a library may call it through a type that its own inherits from";
        (self.def.kind.is_callable() && !self.bases.is_empty()).then(|| reason.to_owned())
    }
}

/// Where functions and variables have separate names, a call passes a variable by.
pub(super) fn passes_by(symbol: &Decl, found: &Decl, role: Role) -> bool {
    role == Role::Call && symbol.kind().is_callable() && !found.kind().is_callable()
}

/// Whether it is a member of a class that inherits nothing.
pub(super) fn stands_alone(member: &Decl) -> bool {
    member.owner().is_some_and(|owner| owner.kind() == SymbolKind::Class && owner.def().bases.is_empty())
}

/// The names of those fields of `class` that are `wanted`, as they are written.
pub(super) fn fields_in_order(class: &Decl, is_wanted: impl Fn(&Def) -> bool) -> Vec<String> {
    let members = class.source.facts.members(class.id);
    let mut fields: Vec<_> = members.filter(|(_, def)| def.kind == SymbolKind::Field && is_wanted(def)).collect();
    fields.sort_by_key(|(_, def)| def.name);
    fields.into_iter().map(|(name, _)| name.to_owned()).collect()
}

/// The definitions of the same kind that follow `symbol` in its scope.
pub fn later_siblings(symbol: &Decl) -> impl Iterator<Item = &Def> {
    let (facts, own) = (&symbol.source.facts, symbol.def());
    let later = facts.tokens_in(Span { start: own.whole.end, ..facts[own.scope].span });
    later.filter_map(|(_, token)| Some(&facts[token.def?])).filter(|def| def.scope == own.scope && def.kind == own.kind)
}

/// Whether it is in an enum, where the next member has no value of its own.
pub(super) fn precedes_unnumbered(member: &Decl) -> bool {
    member.owner().is_some_and(|owner| owner.kind() == SymbolKind::Enum)
        && later_siblings(member).next().is_some_and(|next| !member.source.text.slice(next.whole).contains('='))
}

/// The text on either side of a token.
pub(super) fn sides(source: &Source, token: TokenId) -> (&str, &str) {
    let (text, span) = (source.text.as_str(), source.facts[token].span.range());
    (&text[..span.start], &text[span.end..])
}
