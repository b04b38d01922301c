//! Recognises a decorator that only wraps a method, and passes each call on as it comes.
//!
//! It is given a method and a context, or in the older form a class, a key and a descriptor.

use tree_sitter::Node;

use crate::base::text::is_among;
use crate::lang::Wrapping;
use crate::resolve::Decl;
use crate::syntax::{self, items_of};

const FUNCTIONS: &str = "function_declaration function_expression arrow_function";
/// The nodes that give the value of their first child.
const WRAPPERS: &str = "parenthesized_expression as_expression non_null_expression satisfies_expression";

/// Nothing, if it may do more, such as keep the method, mark its class or look at single arguments.
pub(super) fn wrapping(decorator: &Decl, has_options: bool) -> Option<Wrapping> {
    let (source, name) = (&decorator.source, decorator.def().name.range());
    (source.facts.declarations(decorator.id).count() == 1 && !source.is_foreign()).then_some(())?;
    let tree = syntax::tree(decorator.language(), &source.text).filter(|_| !decorator.language().is_embedded())?;
    let declaration = tree.root_node().named_descendant_for_byte_range(name.start, name.end)?.parent()?;
    let mut function = declaration.child_by_field_name("value").unwrap_or(declaration);
    if has_options {
        function = only_result(function)?;
    }
    let reader = DecoratorReader { text: source.text.as_str(), function, inside: inside(function) };
    is_among(FUNCTIONS, function.kind()).then(|| reader.wrapping())?
}

/// What a function gives, if that is written in one place.
fn only_result(function: Node) -> Option<Node> {
    let body = function.child_by_field_name("body")?;
    let results = inside(body).into_iter().filter(|node| node.kind() == "return_statement");
    match Vec::from_iter(results.filter(|&result| function_around(result) == Some(function)))[..] {
        _ if body.kind() != "statement_block" => Some(body),
        [only] => only.named_child(0),
        _ => None,
    }
}

fn inside(node: Node) -> Vec<Node> {
    let (mut all, mut next) = (items_of(node), 0);
    while let Some(&node) = all.get(next) {
        all.extend(items_of(node));
        next += 1;
    }
    all
}

fn function_around(node: Node) -> Option<Node> {
    std::iter::successors(node.parent(), Node::parent).find(|around| is_among(FUNCTIONS, around.kind()))
}

/// The node that takes a value, and the value as that has it.
fn taker_of(mut value: Node) -> Option<(Node, Node)> {
    while is_among(WRAPPERS, value.parent()?.kind()) {
        value = value.parent()?;
    }
    Some((value.parent()?, value))
}

/// The names and patterns of a function's parameters.
fn parameters_of(function: Node) -> Vec<Node> {
    let list = function.child_by_field_name("parameters").map(items_of).unwrap_or_default();
    let all = list.into_iter().chain(function.child_by_field_name("parameter"));
    all.map(|node| node.child_by_field_name("pattern").unwrap_or(node)).filter(|node| node.kind() != "this").collect()
}

struct DecoratorReader<'t> {
    text: &'t str,
    function: Node<'t>,
    inside: Vec<Node<'t>>,
}

impl<'t> DecoratorReader<'t> {
    fn wrapping(&self) -> Option<Wrapping> {
        let given = parameters_of(self.function);
        let is_plain = given.iter().all(|node| node.kind() == "identifier")
            && self.inside.iter().all(|&node| self.word(node) != "arguments");
        let uses = |index: usize| given.get(index).map(|&name| self.uses(name)).unwrap_or_default();
        let names = Vec::from_iter(uses(1).into_iter().map(|key| self.member(key, "name").unwrap_or(key)));
        let is_harmless = uses(0).into_iter().all(|method| self.is_only_called(method))
            && names.iter().all(|&name| self.is_only_quoted(name))
            && uses(2).into_iter().all(|descriptor| self.is_only_rewrapped(descriptor));
        (is_plain && is_harmless).then_some(if names.is_empty() { Wrapping::Silent } else { Wrapping::Quoting })
    }

    fn word(&self, node: Node) -> &'t str {
        &self.text[node.byte_range()]
    }

    /// Every other node in the decorator that spells a name.
    fn uses(&self, name: Node) -> Vec<Node<'t>> {
        let is_use = |node: &Node| {
            is_among("identifier shorthand_property_identifier", node.kind())
                && node.id() != name.id()
                && self.word(*node) == self.word(name)
        };
        self.inside.iter().copied().filter(is_use).collect()
    }

    fn member(&self, receiver: Node<'t>, name: &str) -> Option<Node<'t>> {
        let (access, receiver) = taker_of(receiver)?;
        let is_it = access.child_by_field_name("object") == Some(receiver)
            && access.child_by_field_name("property").is_some_and(|property| self.word(property) == name);
        is_it.then_some(access)
    }

    /// The uses of the variable that is declared with this value, if one is.
    fn uses_of_holder(&self, value: Node<'t>) -> Option<Vec<Node<'t>>> {
        let (declarator, value) = taker_of(value).filter(|(taker, _)| taker.kind() == "variable_declarator")?;
        let name = declarator.child_by_field_name("name").filter(|name| name.kind() == "identifier")?;
        // Only later ones are followed, which ends any cycle.
        let uses = self.uses(name);
        uses.iter().all(|node| node.start_byte() > value.end_byte()).then_some(uses)
    }

    /// The name of the function that is given a value.
    fn callee_of(&self, argument: Node<'t>) -> Option<&'t str> {
        let (list, _) = taker_of(argument).filter(|(taker, _)| taker.kind() == "arguments")?;
        Some(self.word(list.parent()?.child_by_field_name("function")?))
    }

    fn is_printed(&self, value: Node<'t>) -> bool {
        self.callee_of(value).is_some_and(|callee| callee.starts_with("console."))
    }

    fn is_result(&self, value: Node<'t>) -> bool {
        taker_of(value).is_some_and(|(taker, _)| {
            taker == self.function
                || (taker.kind() == "return_statement" && function_around(taker) == Some(self.function))
        })
    }

    fn is_only_rewrapped(&self, descriptor: Node<'t>) -> bool {
        let is_set = |value: Node| {
            let statement = value.parent().filter(|set| set.child_by_field_name("left") == Some(value));
            statement.and_then(|set| set.parent()).is_some_and(|around| around.kind() == "expression_statement")
        };
        self.is_result(descriptor)
            || self.member(descriptor, "value").is_some_and(|value| is_set(value) || self.is_only_called(value))
    }

    fn is_only_called(&self, method: Node<'t>) -> bool {
        match self.uses_of_holder(method) {
            Some(uses) => uses.into_iter().all(|node| self.is_only_called(node)),
            None => self.is_result(method) || self.is_forwarded_to(method).is_some(),
        }
    }

    /// As in `function (...args) { return method.apply(this, args) }`, where that takes the method's place.
    fn is_forwarded_to(&self, method: Node<'t>) -> Option<()> {
        let (access, mark) =
            self.member(method, "apply").zip(Some("")).or_else(|| self.member(method, "call").zip(Some("...")))?;
        let [_, passed] = items_of(access.parent()?.child_by_field_name("arguments")?)[..] else { return None };
        let around = std::iter::successors(function_around(method), |&inner| function_around(inner));
        let wrapper = around.take_while(|&function| function != self.function).last()?;
        let [rest] = parameters_of(wrapper)[..] else { return None };
        let arguments = rest.named_child(0).filter(|_| rest.kind() == "rest_pattern")?;
        let is_whole = |node: Node<'t>| {
            let node = node.parent().filter(|around| around.kind() == "spread_element").unwrap_or(node);
            let callee = self.callee_of(node);
            self.is_printed(node) || callee == Some("JSON.stringify") || callee == Some(self.word(access))
        };
        let is_forwarded = self.word(passed).strip_prefix(mark) == Some(self.word(arguments))
            && self.uses(arguments).into_iter().all(is_whole);
        (is_forwarded && self.takes_its_place(wrapper)).then_some(())
    }

    fn takes_its_place(&self, wrapper: Node<'t>) -> bool {
        let is_put_there = |value: Node<'t>| {
            let target = taker_of(value).and_then(|(taker, _)| taker.child_by_field_name("left"));
            let descriptor = parameters_of(self.function).get(2).map(|&name| self.word(name));
            self.is_result(value)
                || target.is_some_and(|target| {
                    descriptor.is_some() && self.word(target).strip_suffix(".value") == descriptor
                })
        };
        let by_name = wrapper.child_by_field_name("name").map(|name| self.uses(name)).unwrap_or_default();
        (wrapper.kind() == "function_declaration" || is_put_there(wrapper)) && by_name.into_iter().all(is_put_there)
    }

    /// Whether a name goes nowhere but into the console, or into strings that read as prose.
    fn is_only_quoted(&self, name: Node<'t>) -> bool {
        let Some((taker, _)) = taker_of(name) else { return false };
        let converted = match self.member(name, "toString") {
            Some(method) => method.parent(),
            None => taker.parent().filter(|_| self.callee_of(name) == Some("String")),
        };
        if let Some(string) = converted {
            return self.is_only_quoted(string);
        }
        if let Some(uses) = self.uses_of_holder(name) {
            return uses.into_iter().all(|node| self.is_only_quoted(node));
        }
        let is_spaced =
            self.text[..taker.start_byte()].ends_with(' ') || self.text[taker.end_byte()..].starts_with(' ');
        match taker.parent().filter(|_| taker.kind() == "template_substitution") {
            Some(template) => is_spaced || self.is_printed(template),
            None => self.is_printed(name),
        }
    }
}
