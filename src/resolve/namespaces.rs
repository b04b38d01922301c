//! The packages and namespaces of Java, Kotlin, Scala, C# and PHP. A file says which one it is in, so a name is
//! found by its dotted path and not by where files lie.
//!
//! A query states a package clause as a star whose path is one inert token. Every other star is a wildcard import.

use std::sync::Arc;

use super::names::ResolveContext;
use super::{Decl, Doubt, Linkage, Module, Resolution, Resolver, Source, Unit};
use crate::base::model::{Language, Role, Span, SymbolKind};
use crate::syntax::{Expr, Flags, Form, ScopeId, ScopeKind, TokenId, Traits};

pub(super) static LINKAGE: Linkage = Linkage { decide, unit: Unit::Workspace, twins, ..Linkage::NONE };

/// A token whose meaning is wanted.
#[derive(Clone, Copy)]
struct Use<'a> {
    source: &'a Arc<Source>,
    id: TokenId,
    name: &'a str,
    language: Language,
    role: Role,
    scope: ScopeId,
    span: Span,
}

fn decide(ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
    let token = &source.facts[id];
    let (name, language) = (source.word(id), source.language?);
    let it = Use { source, id, name, language, role: token.role, scope: token.scope, span: token.span };
    match token.form {
        Form::Name if language == Language::Php => Some(php_name(ctx, it)),
        Form::Name => Some(bare_name(ctx, it)),
        Form::Member(receiver) => Some(member(ctx, it, receiver)),
        _ => None,
    }
}

/// The parts of a partial type, or of a partial method.
fn twins(resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
    if !symbol.def().is(Flags::PARTIAL) {
        return Vec::new();
    }
    let is_part = |it: &Decl| it.def().is(Flags::PARTIAL) && it.path() == symbol.path() && home(it) == home(symbol);
    resolver.namesakes(&symbol.source, symbol.name()).into_iter().filter(is_part).collect()
}

/// The nearest of: a local, a member of a class around it, its file's own or imported, and other files'.
fn bare_name(ctx: &mut ResolveContext, it: Use) -> Vec<Resolution> {
    let facts = &it.source.facts;
    if it.role == Role::Import && matches!(it.language, Language::Java | Language::Kotlin) {
        return or_else(in_package(ctx.resolver, it, ""), || unresolved_import(ctx.resolver, it));
    }
    let defs = facts.lookup(&facts[it.id], it.name);
    let (locals, others): (Vec<_>, Vec<_>) = defs.into_iter().partition(|&def| facts.is_local(def));
    let mut found = it.fitting(ctx.defs(it.source, &locals));
    let is_local = !found.is_empty();
    found = or_else(found, || in_classes_around(ctx, it));
    found = or_else(found, || it.fitting(ctx.defs(it.source, &others)));
    // A variable hides an import from a lookup, but not from a call.
    found = or_else(found, || it.fitting(ctx.defs(it.source, facts.bound_in(ScopeId::FILE, it.name))));
    found = or_else(found, || in_other_files(ctx, it));
    if found.is_empty() && it.role == Role::Import {
        return unresolved_import(ctx.resolver, it);
    }
    let calls_variable = it.role == Role::Call && symbols(&found).any(|symbol| is_variable(symbol.kind()));
    if found.is_empty() || calls_variable || (!is_local && is_contested(ctx, it, &found)) {
        found.extend(Resolution::unknown(it.name, Doubt::Unbound));
    }
    found
}

/// Whether overloading, or a receiver that is not written, could pick something other than what is nearest.
fn is_contested(ctx: &mut ResolveContext, it: Use, found: &[Resolution]) -> bool {
    if it.language == Language::Java || it.role == Role::Import {
        return false;
    }
    let is_value = symbols(found).any(|symbol| !symbol.kind().is_type());
    if is_value && it.may_have_other_receiver() {
        return true;
    }
    let rivals = match it.language {
        Language::Kotlin if !is_value => Vec::new(),
        Language::Scala => by_wildcard(ctx, it),
        Language::CSharp if !is_value => by_wildcard(ctx, it),
        _ => {
            let imported = ctx.defs(it.source, it.source.facts.bound_in(ScopeId::FILE, it.name));
            [imported, in_other_files(ctx, it)].concat()
        }
    };
    rivals.iter().any(|rival| rival.symbol().is_some() && !found.contains(rival))
}

fn in_classes_around(ctx: &mut ResolveContext, it: Use) -> Vec<Resolution> {
    let facts = &it.source.facts;
    for class in facts.around(it.scope).filter_map(|scope| facts[scope].owner).filter(|&id| facts[id].kind.is_type()) {
        // A base cannot be found through the bases.
        let is_later = |base: &Expr| matches!(*base, Expr::Token(base) if facts[base].span.start >= it.span.start);
        let members = if facts[class].bases.iter().any(is_later) {
            ctx.defs(it.source, facts.member(class, it.name))
        } else {
            ctx.inherited(&it.source.symbol(class), it.name)
        };
        let found = it.fitting(members);
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// A file's own package hides its wildcard imports, except in Scala.
fn in_other_files(ctx: &mut ResolveContext, it: Use) -> Vec<Resolution> {
    let resolver = ctx.resolver;
    let own =
        it.open_packages().iter().map(|package| in_package(resolver, it, package)).find(|found| !found.is_empty());
    if it.language == Language::Scala {
        or_else(by_wildcard(ctx, it), || own.unwrap_or_default())
    } else {
        own.unwrap_or_else(|| by_wildcard(ctx, it))
    }
}

fn by_wildcard(ctx: &mut ResolveContext, it: Use) -> Vec<Resolution> {
    let mut found = Vec::new();
    for path in stars(it.source, it.scope).filter(|&path| it.source.facts[path].form != Form::Inert) {
        if let Some(written) = dotted(it.source, path, true) {
            let packages = it.roots().into_iter().map(|root| joined(&root, &written));
            found.extend(packages.flat_map(|package| in_package(ctx.resolver, it, &package)));
        }
        // The path of one import must not be looked for through its neighbours, in every order.
        if it.role != Role::Import {
            let owners = ctx.token(it.source, path);
            let members = ctx.member_of_any(&owners, it.name);
            found.extend(it.fitting(members).into_iter().filter(|member| member.symbol().is_some()));
        }
    }
    found
}

/// A member of a value or a type, or else of the package that its qualifier spells.
fn member(ctx: &mut ResolveContext, it: Use, receiver: Expr) -> Vec<Resolution> {
    let mut found = it.fitting(ctx.member(it.source, receiver, it.name));
    if symbols(&found).next().is_none() && it.language != Language::Php {
        let qualifier = if let Expr::Token(last) = receiver { dotted(it.source, last, true) } else { None };
        let mut roots = it.roots();
        if it.language == Language::Scala {
            roots.extend(stars(it.source, it.scope).filter_map(|path| dotted(it.source, path, true)));
        }
        let packages = qualifier.iter().flat_map(|qualifier| roots.iter().map(|root| joined(root, qualifier)));
        let qualified = packages.map(|package| in_package(ctx.resolver, it, &package)).find(|it| !it.is_empty());
        match qualified {
            Some(qualified) => return qualified,
            None if it.role == Role::Import && symbols(&ctx.expr(it.source, receiver)).next().is_some() => {}
            None if it.role == Role::Import => return unresolved_import(ctx.resolver, it),
            None => {}
        }
    }
    // An extension can be called on anything, under the name that its import gives it.
    if it.language != Language::Php && symbols(&found).next().is_none() {
        let facts = &it.source.facts;
        let renamed = facts.bound_in(ScopeId::FILE, it.name).iter().find_map(|&def| match facts[def].value {
            Expr::Token(original) if facts[def].kind == SymbolKind::Import => Some(it.source.word(original)),
            _ => None,
        });
        return Resolution::unknown(renamed.unwrap_or(it.name), Doubt::Receiver);
    }
    let is_this = matches!(receiver, Expr::Token(token) if it.source.facts[token].form == Form::This);
    let may_be_extension = (it.language, it.role) == (Language::Kotlin, Role::Call)
        && ctx.resolver.namesakes(it.source, it.name).iter().any(is_extension);
    if found.is_empty() || may_be_extension || (is_this && it.may_have_other_receiver()) {
        found.extend(Resolution::unknown(it.name, Doubt::Receiver));
    }
    found
}

/// The path of a type proves that it is not ours. Anything else can be reached by paths that no source spells.
fn unresolved_import(resolver: &Resolver, it: Use) -> Vec<Resolution> {
    let is_qualifier = it.source.text.as_str()[it.span.range().end..].starts_with('.');
    if is_qualifier && it.language != Language::Scala && it.name.starts_with(char::is_lowercase) {
        return vec![Resolution::Module(Module::default())];
    }
    let is_known_by_path = |other: &Decl| {
        (other.kind() == SymbolKind::Constructor || other.kind().is_type() && other.parent().is_none())
            && other.source.facts.errors.is_empty()
    };
    if resolver.namesakes(it.source, it.name).iter().all(is_known_by_path) {
        return vec![Resolution::Foreign];
    }
    Resolution::unknown(it.name, Doubt::Import(dotted(it.source, it.id, false).unwrap_or_default().into()))
}

/// PHP has no wildcards and no implicit receiver, so a name's spelling and the file's imports settle its path.
fn php_name(ctx: &mut ResolveContext, it: Use) -> Vec<Resolution> {
    let (facts, resolver) = (&it.source.facts, ctx.resolver);
    let (qualifier, is_absolute) = php_qualifier(it.source, it.id);
    let here = package(it.source, it.scope, it.span.start);
    if !is_absolute && qualifier.is_empty() {
        let mut defs = facts.lookup(&facts[it.id], it.name);
        if !has_sigil(it.source, it.span) {
            defs = facts.around(it.scope).flat_map(|scope| facts.bound_in(scope, it.name)).copied().collect();
        }
        defs.retain(|&def| has_sigil(it.source, facts[def].name) == has_sigil(it.source, it.span));
        let found = or_else(it.fitting(ctx.defs(it.source, &defs)), || {
            if has_sigil(it.source, it.span) {
                return Vec::new();
            }
            // Functions and constants fall back on the global namespace, and classes do not.
            let mut global = in_package(resolver, it, "");
            global.retain(|found| found.symbol().is_some_and(|symbol| !symbol.kind().is_type()));
            or_else(in_package(resolver, it, &here), || global)
        });
        return or_else(found, || Resolution::unknown(it.name, Doubt::Unbound));
    }
    let (head, rest) = qualifier.split_once('.').unwrap_or((&qualifier, ""));
    let package = match imported_as(it.source, it.scope, head) {
        _ if is_absolute => qualifier.clone(),
        Some(path) => joined(&joined(&php_qualifier(it.source, path).0, it.source.word(path)), rest),
        None if head == "namespace" => joined(&here, rest),
        None => joined(&here, &qualifier),
    };
    or_else(in_package(resolver, it, &package), || unresolved_import(resolver, it))
}

/// The namespace written before a name, with that of its import's group, and whether it starts from the root.
fn php_qualifier(source: &Source, id: TokenId) -> (String, bool) {
    let token = &source.facts[id];
    let before = &source.text.as_str()[..token.span.range().start];
    let last_path = |text: &str| text[text.trim_end_matches(is_in_path).len()..].replace('\\', ".");
    let statement = before.rsplit(';').next().filter(|_| token.role == Role::Import);
    let group = statement.and_then(|it| it.rsplit_once("\\{")).map(|(group, _)| last_path(group)).unwrap_or_default();
    let written = last_path(before);
    (joined(group.trim_matches('.'), written.trim_matches('.')), token.role == Role::Import || written.starts_with('.'))
}

impl Use<'_> {
    /// Keeps what the token can name where it stands, since a type, a variable and a method may share a name.
    fn fitting(self, mut resolutions: Vec<Resolution>) -> Vec<Resolution> {
        let before = self.source.text.as_str()[..self.span.range().start].trim_end_matches(is_in_path);
        let is_new = before
            .trim_end_matches(|c| is_in_path(c) || c == '.')
            .strip_suffix("new ")
            .is_some_and(|it| !it.ends_with(is_in_path));
        let is_reference = self.language != Language::Php && before.ends_with("::");
        let is_strict = matches!(self.language, Language::Java | Language::Php);
        let suits = |symbol: &Decl| match (self.role, symbol.kind()) {
            (_, SymbolKind::Constructor) => self.name != symbol.owner().as_ref().map_or("", Decl::name),
            (Role::Type, kind) => kind.is_type(),
            (Role::Call, kind) if is_new => kind.is_type(),
            (Role::Call, kind) => !is_variable(kind) || has_sigil(self.source, self.span) || is_component(symbol),
            (Role::Read, kind) if is_reference => !is_strict || !is_variable(kind) || is_component(symbol),
            (Role::Read | Role::Write, kind) => !kind.is_callable(),
            _ => true,
        };
        // Elsewhere a variable can be called, and a function can be read, if nothing suits better.
        let is_required = is_strict || is_new || self.role == Role::Type || symbols(&resolutions).any(suits);
        let may_do = |symbol: &Decl| !is_required && symbol.kind() != SymbolKind::Constructor;
        resolutions.retain(|resolution| resolution.symbol().is_none_or(|symbol| suits(symbol) || may_do(symbol)));
        resolutions
    }

    /// In Kotlin, a lambda or an extension function can have a receiver of its own.
    fn may_have_other_receiver(self) -> bool {
        let facts = &self.source.facts;
        let gives_one = |scope: ScopeId| {
            facts[scope].kind == ScopeKind::Function
                && (self.source.text.slice(facts[scope].span).starts_with('{')
                    || facts[scope].owner.is_some_and(|id| is_extension(&Decl { source: Arc::clone(self.source), id })))
        };
        self.language == Language::Kotlin && facts.around(self.scope).any(gives_one)
    }

    /// The packages whose names need no import, nearest first.
    fn open_packages(self) -> Vec<String> {
        let mut open = clauses(self.source, self.scope, self.span.start);
        if self.language == Language::CSharp {
            let own = open.pop().unwrap_or_default();
            open = own.match_indices('.').map(|(dot, _)| own[..dot].to_owned()).chain([own.clone()]).collect();
        }
        if open.is_empty() || self.language == Language::CSharp {
            open.insert(0, String::new());
        }
        open.reverse();
        open.dedup();
        open
    }

    /// The packages that a qualified name may start from, nearest first.
    fn roots(self) -> Vec<String> {
        let is_relative = matches!(self.language, Language::Scala | Language::CSharp);
        let mut roots = if is_relative { self.open_packages() } else { Vec::new() };
        roots.push(String::new());
        roots.dedup();
        roots
    }
}

fn in_package(resolver: &Resolver, it: Use, package: &str) -> Vec<Resolution> {
    let all = resolver.namesakes(it.source, it.name);
    let is_offered = |symbol: &&Decl| {
        symbol.parent().is_none() && !has_sigil(&symbol.source, symbol.def().name) && home(symbol) == package
    };
    it.fitting(all.iter().filter(is_offered).map(|symbol| Resolution::Symbol(resolver.canonical(symbol))).collect())
}

/// The package that a symbol is declared in.
pub fn home(symbol: &Decl) -> String {
    package(&symbol.source, symbol.def().scope, symbol.def().name.start)
}

fn package(source: &Source, scope: ScopeId, offset: u32) -> String {
    clauses(source, scope, offset).pop().unwrap_or_default()
}

/// The package that each clause in force leads to. Clauses nest, except in PHP.
fn clauses(source: &Source, scope: ScopeId, offset: u32) -> Vec<String> {
    let facts = &source.facts;
    let mut paths: Vec<_> =
        stars(source, scope).filter(|&id| facts[id].form == Form::Inert && facts[id].span.start < offset).collect();
    paths.sort_unstable();
    let mut packages: Vec<String> = Vec::new();
    for path in paths {
        let outer = packages.last().filter(|_| source.has(Traits::IMPLICIT_RECEIVER));
        packages.push(joined(outer.map_or("", String::as_str), &source.word(path).replace('\\', ".")));
    }
    packages
}

/// The paths of the package clauses and wildcard imports around `scope`.
fn stars(source: &Source, scope: ScopeId) -> impl Iterator<Item = TokenId> {
    source.facts.stars.iter().filter_map(move |&(within, path)| match path {
        Expr::Token(path) if source.facts.around(scope).any(|it| it == within) => Some(path),
        _ => None,
    })
}

/// The chain of names that ends in `last`. With `expand`, an imported first name gives way to its own path.
fn dotted(source: &Source, last: TokenId, expand: bool) -> Option<String> {
    let (mut names, mut id) = (Vec::new(), last);
    while let Form::Member(Expr::Token(qualifier)) = source.facts[id].form {
        names.push(source.word(id));
        id = qualifier;
    }
    let (token, head) = (&source.facts[id], source.word(id));
    let is_absolute = token.role == Role::Import && source.language != Some(Language::Scala);
    let head = match imported_as(source, token.scope, head).filter(|_| expand && !is_absolute) {
        _ if token.form != Form::Name => return None,
        Some(path) if source.facts[path].span.start < token.span.start => dotted(source, path, false)?,
        _ if head == "_root_" => String::new(),
        _ => head.to_owned(),
    };
    Some(names.iter().rfold(head, |path, name| joined(&path, name)))
}

/// The last name in the path of the import that binds `name`.
fn imported_as(source: &Source, scope: ScopeId, name: &str) -> Option<TokenId> {
    let facts = &source.facts;
    facts.around(scope).flat_map(|scope| facts.bound_in(scope, name)).find_map(|&def| match facts[def].value {
        Expr::Token(path) if facts[def].kind == SymbolKind::Import => Some(path),
        _ => None,
    })
}

fn joined(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() { format!("{outer}{inner}") } else { format!("{outer}.{inner}") }
}

fn or_else(found: Vec<Resolution>, otherwise: impl FnOnce() -> Vec<Resolution>) -> Vec<Resolution> {
    if found.is_empty() { otherwise() } else { found }
}

fn symbols(resolutions: &[Resolution]) -> impl Iterator<Item = &Decl> {
    resolutions.iter().filter_map(Resolution::symbol)
}

fn is_variable(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Variable | SymbolKind::Field | SymbolKind::Parameter)
}

/// A component of a Java record is both a field and its accessor.
fn is_component(symbol: &Decl) -> bool {
    symbol.language() == Language::Java && symbol.def().is(Flags::PROPERTY)
}

/// Whether a receiver's type is written before its name, as in Kotlin's `fun Shape.area()`.
fn is_extension(symbol: &Decl) -> bool {
    let facts = &symbol.source.facts;
    facts.declarations(symbol.id).any(|id| symbol.source.text.as_str()[..facts[id].name.range().start].ends_with('.'))
}

fn has_sigil(source: &Source, name: Span) -> bool {
    source.language == Some(Language::Php) && source.text.as_str()[..name.range().start].ends_with('$')
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '\\')
}
