//! Linkage in Ruby. Constants are global and found by their nesting, any file can reopen a class, and a
//! method is looked up on a class or on an instance of it.

use std::path::Path;
use std::sync::Arc;

use super::Ruby;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::is_among;
use crate::lang::{ImportUnit, Imports, Uses};
use crate::resolve::{Decl, Doubt, ImportTarget, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Expr, Flags, Form, ScopeId, ScopeKind, TokenId, TokenMarks};
use crate::workspace::join;

impl Imports for Ruby {
    fn resolve(&self, resolver: &Resolver, from: &Path, feature: &str) -> ImportTarget {
        let feature = format!("{}.rb", feature.trim_end_matches(".rb"));
        let dir = from.parent().unwrap_or(from);
        let mut roots =
            std::iter::once(dir.to_owned()).chain(resolver.snapshot.ancestors(dir).map(|it| it.join("lib")));
        match roots.find_map(|root| resolver.snapshot.file(&join(&root, &feature))) {
            Some(file) => ImportTarget::Module(Module { files: vec![Arc::clone(&file.path)], folders: Vec::new() }),
            None => ImportTarget::Unknown,
        }
    }

    /// Everything but a local variable, which the common scope rules find.
    fn decide(&self, ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
        let (token, name) = (&source.facts[id], source.word(id));
        let (found, doubt) = match token.form {
            Form::Name if is_constant(name) => (constant(ctx, source, id), Doubt::Unbound),
            Form::Name if token.role == Role::Call || name.starts_with('@') => {
                // An alias is made in the body of a class, but of a method that its instances have.
                let alias = Ruby.alias_of(source, id).filter(|&alias| !source.facts[alias].is(Flags::STATIC));
                let own = own_receiver(ctx.resolver, source, id).map(|own| match own {
                    Receiver::Class(class) if alias.is_some() => Receiver::Instance(class),
                    own => own,
                });
                let own = own.and_then(|own| member(ctx, &own, name));
                (own.or_else(|| top_level(ctx.resolver, source, name)), Doubt::Unbound)
            }
            Form::Member(receiver) => match receiver_of(ctx, source, receiver) {
                Some(Receiver::Literal) if !is_patched_in(ctx.resolver, source, name) => {
                    return Some(vec![Resolution::Foreign]);
                }
                receiver => (receiver.and_then(|it| member(ctx, &it, name)), Doubt::Receiver),
            },
            _ => return None,
        };
        Some(found.map_or_else(|| Resolution::unknown(name, doubt), |it| vec![Resolution::Symbol(it)]))
    }

    fn unit<'a>(&self, _resolver: &'a Resolver, _path: &Path) -> ImportUnit<'a> {
        ImportUnit::Workspace
    }

    /// Every file's part of a class, and every definition of one of its members. The part in the file that is
    /// named after the class stands for the others.
    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        if symbol.owner().is_none() && !is_constant(symbol.name()) {
            return Vec::new();
        }
        let path = full_path(symbol);
        let mut twins = resolver.namesakes(&symbol.source, symbol.name());
        twins.retain(|it| it.def().is(Flags::STATIC) == symbol.def().is(Flags::STATIC) && full_path(it) == path);
        let is_home =
            |it: &Decl| it.source.file.name().trim_end_matches(".rb").replace('_', "").eq_ignore_ascii_case(it.name());
        twins.sort_by_cached_key(|it| (!is_home(it), it.source.path().to_owned(), it.id));
        twins
    }
}

/// The classes of literals, and those that they inherit from.
const CORE_CLASSES: &str = "Array BasicObject Float Hash Integer Numeric Object Range Regexp String Symbol";
/// A bound on guessing a variable's class, which keeps each guess cheap.
const MAX_ASSIGNMENTS: usize = 8;
const MAX_RECEIVERS: usize = 4;

/// What a method is called on.
#[derive(Clone, PartialEq)]
enum Receiver {
    Instance(Decl),
    Class(Decl),
    Literal,
}

fn is_constant(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn is_module(class: &Decl) -> bool {
    class.def().is(Flags::OPEN)
}

/// Whether the workspace may have given the built-in classes a method of this name.
fn is_patched_in(resolver: &Resolver, source: &Arc<Source>, name: &str) -> bool {
    let is_core = |owner: Decl| is_module(&owner) || is_among(CORE_CLASSES, owner.name());
    resolver.namesakes(source, name).iter().any(|it| it.owner().is_none_or(is_core))
}

/// The constant in the nearest class or module around the token, else in that one's ancestors, else at the top.
fn constant(ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Decl> {
    let (resolver, facts, name) = (ctx.resolver, &source.facts, source.word(id));
    let start = facts[id].span.start;
    let is_absolute = facts[id].marks.contains(TokenMarks::IS_IN_PATH);
    let nesting: Vec<_> = facts
        .around(facts[id].scope)
        .filter_map(|scope| facts[scope].owner)
        .filter(|&it| !is_absolute && facts[it].kind.is_type() && facts[it].body.is_some_and(|body| body <= start))
        .map(|it| source.symbol(it))
        .collect();
    let namesakes = resolver.namesakes(source, name);
    let within = |outer: &[&str]| namesakes.iter().find(|it| full_path(it).split_last() == Some((&name, outer)));
    if namesakes.is_empty() {
        return None;
    }
    let lexical = nesting.iter().find_map(|class| within(&full_path(class))).cloned();
    // A mixin's own name is not looked for among the mixins.
    let class =
        nesting.first().filter(|_| facts[id].role != Role::Type && namesakes.iter().any(|it| it.owner().is_some()));
    let inherited = || member(ctx, &Receiver::Instance(resolver.canonical(class?)), name);
    lexical.or_else(inherited).or_else(|| within(&[]).cloned()).map(|it| resolver.canonical(&it))
}

/// A method outside every class: the file's own, or one whose name nothing else in the workspace has.
fn top_level(resolver: &Resolver, source: &Arc<Source>, name: &str) -> Option<Decl> {
    let mut namesakes = resolver.namesakes(source, name);
    namesakes.retain(|it| it.kind().is_callable());
    let is_near =
        |method: &Decl| Arc::ptr_eq(&method.source, source) && namesakes.iter().all(|it| it.owner().is_none());
    namesakes.iter().find(|it| it.owner().is_none() && (namesakes.len() == 1 || is_near(it))).cloned()
}

/// What `self` is at a token. A block in a class's body may be run on anything.
fn own_receiver(resolver: &Resolver, source: &Arc<Source>, id: TokenId) -> Option<Receiver> {
    let (facts, scope) = (&source.facts, source.facts[id].scope);
    let body = facts.around(scope).find(|&it| facts[it].kind != ScopeKind::Block)?;
    let changes_self = |block: ScopeId| {
        let call = source
            .text
            .slice(Span { end: facts[block].span.start, ..source.text.line_around(facts[block].span.start) });
        ["_eval", "_exec"].iter().any(|ending| call.contains(ending))
    };
    let around = source
        .symbol(facts[body].owner.filter(|_| !facts.around(scope).take_while(|&it| it != body).any(changes_self))?);
    if around.kind().is_type() {
        return (body == scope).then(|| Receiver::Class(resolver.canonical(&around)));
    }
    let class = resolver.canonical(&around.owner()?);
    Some(if around.def().is(Flags::STATIC) { Receiver::Class(class) } else { Receiver::Instance(class) })
}

fn receiver_of(ctx: &mut ResolveContext, source: &Arc<Source>, expr: Expr) -> Option<Receiver> {
    if expr.is_literal() {
        return Some(Receiver::Literal);
    }
    let id = source.facts.last_name(expr).filter(|_| ctx.receivers < MAX_RECEIVERS)?;
    let (token, word) = (&source.facts[id], source.word(id));
    let is_own = match token.form {
        Form::Member(Expr::Token(on)) => source.facts[on].form == Form::This,
        form => form == Form::Name && token.role == Role::Call,
    };
    if token.form == Form::This || is_own && matches!(word, "new" | "class") {
        return match (word, own_receiver(ctx.resolver, source, id)?) {
            ("new", Receiver::Class(class)) => Some(Receiver::Instance(class)),
            ("class", Receiver::Instance(class)) => Some(Receiver::Class(class)),
            (_, own) => (word == "self").then_some(own),
        };
    }
    ctx.receivers += 1;
    let found = match &ctx.token(source, id)[..] {
        [Resolution::Symbol(class)] if class.kind().is_type() && matches!(expr, Expr::Call(_)) => {
            Some(Receiver::Instance(class.clone()))
        }
        [Resolution::Symbol(class)] if class.kind().is_type() => Some(Receiver::Class(class.clone())),
        [Resolution::Symbol(variable)] if matches!(variable.kind(), SymbolKind::Variable | SymbolKind::Field) => {
            held_by(ctx, variable)
        }
        _ => None,
    };
    ctx.receivers -= 1;
    found
}

/// What every assignment to a variable agrees on. Code that we do not see can replace what a field holds.
fn held_by(ctx: &mut ResolveContext, variable: &Decl) -> Option<Receiver> {
    let assignments = Some(ctx.resolver.declarations(variable)).filter(|it| it.len() <= MAX_ASSIGNMENTS)?;
    let mut values = assignments.iter().map(|it| receiver_of(ctx, &it.source, it.def().value));
    let first = values.next()??;
    let is_sure = first != Receiver::Literal || !variable.name().starts_with('@');
    (is_sure && values.all(|it| it.as_ref() == Some(&first))).then_some(first)
}

/// The nearest method, field or constant of this name in the receiver's class, its mixins and its superclasses.
fn member(ctx: &mut ResolveContext, receiver: &Receiver, name: &str) -> Option<Decl> {
    let resolver = ctx.resolver;
    let is_method = !is_constant(name) && !name.starts_with('@');
    let mut pending = match receiver {
        // A module's functions are often its instance methods as well.
        Receiver::Class(class) if is_module(class) => vec![(class.clone(), false), (class.clone(), is_method)],
        Receiver::Class(class) => vec![(class.clone(), is_method)],
        Receiver::Instance(class) => vec![(class.clone(), false)],
        Receiver::Literal => return None,
    };
    let mut seen = Vec::new();
    while let Some(next) = pending.pop() {
        if seen.contains(&next) {
            continue;
        }
        let (class, on_class) = &next;
        let bodies = resolver.declarations(class);
        let mut own =
            bodies.iter().flat_map(|it| it.source.facts.member(it.id, name).iter().map(|&id| it.source.symbol(id)));
        if let Some(found) = own.find(|it| it.def().is(Flags::STATIC) == *on_class) {
            return Some(resolver.canonical(&found));
        }
        if is_constant(name) {
            let outer = full_path(class);
            let namesakes = resolver.namesakes(&class.source, name);
            if let Some(found) = namesakes.iter().find(|it| full_path(it).split_last() == Some((&name, &outer[..]))) {
                return Some(resolver.canonical(found));
            }
        }
        let mut bases = Vec::new();
        for (source, base) in bodies.iter().flat_map(|it| it.def().bases.iter().map(move |base| (&it.source, base))) {
            let Expr::Token(base) = *base else { continue };
            let extends = source
                .text
                .slice(source.text.line_around(source.facts[base].span.start))
                .trim_start()
                .starts_with("extend");
            for base in ctx.token(source, base).iter().filter_map(Resolution::symbol) {
                if !is_module(base) || extends == *on_class {
                    bases.push((base.clone(), *on_class && !extends));
                }
            }
        }
        // The last mixin is searched first, and the superclass last.
        bases.sort_by_key(|(base, _)| is_module(base));
        pending.extend(bases);
        seen.push(next);
    }
    None
}

/// The symbol's name after those of the classes around it, with the qualifiers of `class A::B`.
fn full_path(symbol: &Decl) -> Vec<&str> {
    let source = &symbol.source;
    let mut path = Vec::new();
    for def in std::iter::successors(Some(symbol.def()), |def| def.parent.map(|parent| &source.facts[parent])) {
        let before =
            source.text.as_str()[..def.name.range().start].rsplit(|c| c != ':' && !crate::base::text::is_word_char(c));
        let qualifiers = before.take(1).filter_map(|it| it.strip_suffix("::")).flat_map(|it| it.rsplit("::"));
        path.push(source.text.slice(def.name));
        path.extend(qualifiers);
        // `::A` starts at the top.
        if path.pop_if(|name| name.is_empty()).is_some() {
            break;
        }
    }
    path.reverse();
    path
}
