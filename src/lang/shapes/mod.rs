//! What a declaration asks of its users and promises them, and what a use makes of it, in terms that all languages share.

mod supply;
mod types;
mod usage;

use std::collections::BTreeSet;
use std::sync::Arc;

use tree_sitter::{Node, Tree};

use crate::base::model::{Span, SymbolKind};
use crate::base::text::{Words, is_word_char};
use crate::resolve::{Decl, Source};
use crate::syntax::{self, Among, Def, DefId, Flags, Form, HOLE, Lookup, TokenId};

pub use supply::{Compiler, CompilerError, CompilerManner, Supply, Wiring};
pub use types::{Sorts, WrittenType};
pub use usage::{Given, GivenValue, MatchArm, RecordLiteral, ResultUse, Usage, UsageForm};

pub struct ShapeRules {
    /// Adds what one declaration of a symbol says. The node is the whole of its definition.
    pub(in crate::lang) declare: fn(&ParsedFile, Node, &Def, &mut DeclShape),
    /// The built-in types, apart by spaces, with the values that each of them holds.
    pub(in crate::lang) types: &'static [(Sorts, &'static str)],
    /// The kinds of node that declare things which the facts do not have, as the call of a macro does.
    pub(in crate::lang) unread: &'static str,
    /// The function that is asked for a name which is not declared.
    pub(in crate::lang) fallback: &'static str,
    /// The words with which code sets a name that it has as data.
    pub(in crate::lang) setters: &'static str,
    /// Whether a type gets a member of this name that it does not declare, from its attributes or from a trait.
    pub(in crate::lang) derives: fn(&ParsedFile, &Decl, &str) -> bool,
    /// The name by which importers go for the package of a file, where the file says it.
    pub qualifier: fn(&Source) -> Option<&str>,
    /// What a checker calls the type of a value that it lets pass anywhere, where much code has such values.
    pub vague_types: &'static str,
    pub type_exports: fn(&ParsedFile) -> BTreeSet<TypeExport>,
    /// How much it means if a type checker finds nothing wrong with a file.
    pub rigour: fn(&Source) -> Rigour,
    /// Without it, no type checker can be shown another version of a package.
    pub supply: Option<fn(&Supply) -> Wiring>,
    /// For a language whose servers check less than its build does.
    pub compiler: Option<&'static Compiler>,
}

impl ShapeRules {
    pub(in crate::lang) const NONE: ShapeRules = ShapeRules {
        declare: |_, _, _, _| {},
        types: &[],
        unread: "",
        fallback: "",
        setters: "",
        derives: |_, _, _| false,
        qualifier: |_| None,
        vague_types: "",
        type_exports: |_| BTreeSet::new(),
        rigour: |_| Rigour::Whole,
        supply: None,
        compiler: None,
    };
}

/// What a file passes on for use as a type alone.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeExport {
    Name(String),
    /// All of the module with this specifier.
    AllOf(String),
}

/// What a type checker vouches for. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigour {
    Nothing,
    /// That a value of a plain type fits where it is put.
    Arguments,
    /// All that has a declared type.
    Declared,
    /// All code, spread arguments and functions that are passed on included.
    Whole,
}

#[derive(Debug, Clone, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each says one thing of a declaration")]
pub struct DeclShape {
    /// Its overloads.
    pub calls: Vec<CallShape>,
    /// Its inputs are fields, and follow those of its bases.
    pub inherits_inputs: bool,
    /// The type of a field or a variable, or what an alias stands for.
    pub value: Option<WrittenType>,
    /// The code that its type is inferred from.
    pub inferred: String,
    /// The values that it is given or returns, where it declares no type.
    pub made: Vec<GivenValue>,
    /// How many items a value of it is taken apart into, if it is a tuple with a name.
    pub width: Option<usize>,
    /// The language or its library uses this member for those who never name it.
    pub is_implicit: bool,
    pub duty: Duty,
    /// What else bears on its users, such as modifiers, bounds and decorators.
    pub terms: BTreeSet<String>,
    /// What users can rely on, so that only a loss matters.
    pub promises: BTreeSet<String>,
    /// The modifiers that its overrides must have too.
    pub demands: BTreeSet<String>,
    /// It is a field or a property that can be assigned to.
    pub is_writable: bool,
    /// Other packages must allow for fields or variants that it does not have yet.
    pub is_extensible: bool,
    /// A value can be of this type without naming it.
    pub is_structural: bool,
    /// It may leave required members to its subtypes.
    pub is_abstract: bool,
}

/// What a member asks of those who make or take apart a value of its type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Duty {
    #[default]
    Nothing,
    /// Every literal and every implementation must have it.
    Required,
    /// A literal that sets fields by their position must have it.
    Positional,
    /// A `match` must have an arm for it.
    Matched,
    /// It is one more value, which code that covers all values must know.
    Enumerated,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CallShape {
    pub inputs: Vec<Input>,
    /// A call through its type passes the receiver first.
    pub has_receiver: bool,
    pub result: Option<WrittenType>,
    /// What its code returns, where it declares no result.
    pub returned: Option<WrittenType>,
    pub is_async: bool,
    /// It yields, and declares no result that says so.
    pub is_generator: bool,
    /// Its type parameters, with their bounds.
    pub generics: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Input {
    pub name: String,
    pub way: InputWay,
    pub is_optional: bool,
    pub written: Option<WrittenType>,
    /// The keys that a type which is written in place requires. For left-over keywords, the strings in the function.
    pub keys: BTreeSet<String>,
}

/// How an argument gets to an input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InputWay {
    #[default]
    Position,
    Either,
    Name,
    /// It takes the arguments that are left over.
    Rest,
    /// It takes the keywords that are left over.
    Keywords,
}

impl DeclShape {
    /// Whether it says nothing of its type.
    pub fn is_inferred(&self) -> bool {
        self.value.is_none() && self.calls.is_empty()
    }

    /// Whether all of its values are literals that show their whole type.
    pub fn is_written_out(&self) -> bool {
        let is_plain = |value: &GivenValue| matches!(value, GivenValue::Literal(sorts, _) if *sorts != Sorts::LIST);
        let is_shown = |value: &GivenValue| match value {
            GivenValue::Record(record) => !record.is_open && record.keys.values().all(is_plain),
            value => is_plain(value),
        };
        matches!(&self.made[..], [only] if is_shown(only))
    }

    /// The keys that each of its values had, and that some value of `new` lacks or has a literal of another sort for.
    pub fn keys_lost_in(&self, new: &DeclShape) -> Vec<String> {
        let (mut records, newer) = (self.records(), Vec::from_iter(new.records()));
        let mut keys = Vec::from_iter(records.next().into_iter().flat_map(|first| &first.keys));
        records.for_each(|record| keys.retain(|(key, _)| record.keys.contains_key(*key)));
        let is_lost = |(key, was): &(&String, &GivenValue)| {
            newer.iter().any(|record| record.keys.get(*key).map_or(!record.is_open, |is| was.is_unlike(is)))
        };
        keys.into_iter().filter(is_lost).map(|(key, _)| key.clone()).collect()
    }

    /// The types of the old value and the new, if both are written out and are of other sorts.
    pub fn literal_retyped_in(&self, new: &DeclShape) -> Option<(WrittenType, WrittenType)> {
        let ([was], [is]) = (&self.made[..], &new.made[..]) else { return None };
        let type_of = |value: &GivenValue| WrittenType::of_values([(value.sorts(), None)].into_iter());
        (self.calls.is_empty() && new.calls.is_empty() && was.is_unlike(is)).then(|| (type_of(was), type_of(is)))
    }

    fn records(&self) -> impl Iterator<Item = &RecordLiteral> {
        self.made.iter().filter_map(|value| if let GivenValue::Record(record) = value { Some(record) } else { None })
    }
}

impl Input {
    pub fn is_positional(&self) -> bool {
        matches!(self.way, InputWay::Position | InputWay::Either)
    }

    pub fn is_named(&self) -> bool {
        matches!(self.way, InputWay::Either | InputWay::Name)
    }

    pub fn is_required(&self) -> bool {
        !self.is_optional && (self.is_positional() || self.is_named())
    }
}

/// A file with its syntax tree, which has what the facts leave out.
pub struct ParsedFile {
    pub source: Arc<Source>,
    pub rules: &'static ShapeRules,
    tree: Tree,
}

impl ParsedFile {
    /// Nothing, if its language tells no shapes or its text is not all there.
    pub fn of(source: &Arc<Source>) -> Option<ParsedFile> {
        let language = source.language.filter(|language| !language.is_embedded() && !source.is_stub())?;
        let rules = language.packaging.shapes(language)?;
        Some(ParsedFile { source: Arc::clone(source), rules, tree: syntax::tree(language, &source.text)? })
    }

    /// That of the symbol that `def` declares, from all its declarations in the file.
    pub fn shape(&self, def: DefId) -> DeclShape {
        let (facts, mut shape) = (&self.source.facts, DeclShape::default());
        for def in facts.declarations(def).map(|id| &facts[id]) {
            if let Some(node) = self.node_at(def.whole) {
                // A declaration can be no more than its name.
                let whole = node.parent().filter(|it| node.child_count() == 0 && it.byte_range() == node.byte_range());
                (self.rules.declare)(self, whole.unwrap_or(node), def, &mut shape);
            }
        }
        shape
    }

    /// The code outside functions that may declare anything.
    pub fn unread(&self) -> BTreeSet<String> {
        let is_function = |node: Node| node.child_by_field_name("parameters").is_some();
        let nodes = descendants(self.tree.root_node(), &|node| !is_function(node) && !is_kind(node, self.rules.unread));
        nodes.into_iter().filter(|node| is_kind(*node, self.rules.unread)).map(|node| self.spell(node)).collect()
    }

    /// Whether something in the file may give it a name that it does not declare.
    pub fn may_make(&self, name: &str) -> bool {
        let (source, words) = (&self.source, Words::new([name]));
        let is_quoted =
            |span: Span| source.facts.comment_or_string_at(span.start).is_some_and(|(text, _)| text == span);
        let has_fallback = !source.tokens_named(self.rules.fallback).is_empty();
        let setters = self.rules.setters.split_whitespace().flat_map(|setter| source.tokens_named(setter));
        let mut setting = setters.map(|&setter| {
            let call = source.facts.call_of(setter).map(|call| call.span);
            call.unwrap_or_else(|| source.text.line_around(source.facts[setter].span.start))
        });
        (has_fallback && words.find(source.text.as_str().as_bytes()).any(is_quoted))
            || setting.any(|code| words.occur_in(source.text.slice(code).as_bytes()))
            || self.unread().iter().any(|code| words.occur_in(code.as_bytes()))
    }

    /// Whether a type of the file may still have a member that it no longer declares.
    pub fn may_give(&self, owner: &Decl, member: &Decl) -> bool {
        let (source, facts) = (&self.source, &self.source.facts);
        let is_own = |receiver: TokenId| {
            let mut defs = facts.lookup(&facts[receiver], source.word(receiver)).into_iter();
            facts[receiver].form == Form::This || defs.any(|def| facts[def].is(Flags::RECEIVER))
        };
        let sets_any = |lookup: &Lookup| {
            lookup.among == Among::Store
                && owner.def().whole.covers(lookup.span)
                && lookup.receiver.token().is_some_and(is_own)
                && lookup.pattern.split(HOLE).all(|part| member.name().contains(part))
        };
        (member.kind() == SymbolKind::Field && facts.lookups.iter().any(sets_any))
            || (self.rules.derives)(self, owner, member.name())
    }

    pub(in crate::lang) fn statements(&self) -> Vec<Node<'_>> {
        syntax::items_of(self.tree.root_node())
    }

    fn node_at(&self, span: Span) -> Option<Node<'_>> {
        self.tree.root_node().descendant_for_byte_range(span.range().start, span.range().end)
    }

    pub(in crate::lang) fn written(&self, node: Node) -> &str {
        self.source.text.as_str().get(node.byte_range()).unwrap_or_default()
    }

    /// A node's code, the same however it is formatted or commented.
    pub(in crate::lang) fn spell(&self, node: Node) -> String {
        let is_whole = |node: Node| node.child_count() == 0 || is_kind(node, "string string_literal");
        let pieces = descendants(node, &|inner| !is_whole(inner) && !inner.is_extra());
        let mut spelled = String::new();
        for piece in pieces.into_iter().filter(|piece| is_whole(*piece) && !piece.is_extra()) {
            let word = self.written(piece);
            if word.starts_with([')', ']', '}', '>']) && spelled.ends_with([',', ';']) {
                spelled.pop();
            }
            if spelled.ends_with(is_word_char) && word.starts_with(is_word_char) {
                spelled.push(' ');
            }
            spelled.push_str(&if piece.kind() == "string" { word.replace('\'', "\"") } else { word.to_owned() });
        }
        spelled
    }

    /// The same for one of a node's fields. It is empty if there is none.
    pub(in crate::lang) fn spell_field(&self, node: Node, field: &str) -> String {
        node.child_by_field_name(field).map(|child| self.spell(child)).unwrap_or_default()
    }

    /// The same for each child of one of these kinds.
    pub(in crate::lang) fn spell_children(&self, node: Node, kinds: &str) -> Vec<String> {
        node.children(&mut node.walk()).filter(|child| is_kind(*child, kinds)).map(|child| self.spell(child)).collect()
    }

    pub(in crate::lang) fn type_of(&self, node: Node, field: &str) -> Option<WrittenType> {
        let spelled = self.spell(node.child_by_field_name(field)?);
        Some(WrittenType::read(spelled.trim_start_matches(':'), self.rules))
    }

    /// The sorts of value that these expressions are, as far as they are written out. An absent one is no value.
    pub(in crate::lang) fn type_of_values(&self, values: &[Option<Node>]) -> WrittenType {
        let one = |value: &Option<Node>| match *value {
            None => (Sorts::NOTHING, None),
            Some(tuple) if is_kind(tuple, "tuple expression_list") => {
                (Sorts::LIST, Some(syntax::items_of(tuple).len()))
            }
            Some(value) => (self.value(value).sorts(), None),
        };
        WrittenType::of_values(values.iter().map(one))
    }
}

/// `node` and all that is in it, in order, but for the insides of those that `enters` refuses.
pub(in crate::lang) fn descendants<'t>(node: Node<'t>, enters: &dyn Fn(Node) -> bool) -> Vec<Node<'t>> {
    let (mut cursor, mut found) = (node.walk(), Vec::new());
    loop {
        found.push(cursor.node());
        if enters(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}

/// `kinds` are apart by spaces.
pub(in crate::lang) fn is_kind(node: Node, kinds: &str) -> bool {
    kinds.split_whitespace().any(|kind| kind == node.kind())
}

pub(in crate::lang) fn has_child(node: Node, kinds: &str) -> bool {
    node.children(&mut node.walk()).any(|child| is_kind(child, kinds))
}
