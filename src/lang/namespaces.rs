//! Imports where a file says which package or namespace it is in, so that a name is found by its dotted path and not
//! by where files lie.
//!
//! A query states a package clause as a star whose path is one inert token. Every other star is a wildcard import.

use std::path::Path;
use std::sync::Arc;

use super::imports::{ImportUnit, Imports};
use super::traits::Traits;
use crate::base::model::{Role, Span, SymbolKind};
use crate::resolve::{Decl, Doubt, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Expr, Flags, Form, ScopeId, ScopeKind, Token, TokenId, TokenMarks};

/// What such languages have in common.
pub(super) const NAMESPACED: Traits = Traits::of(&[
    Traits::STATIC,
    Traits::CLASS_BASED,
    Traits::EXPORTS_EVERYTHING,
    Traits::NESTED_PACKAGES,
    Traits::SORTS_APART,
]);

/// How they differ.
#[expect(clippy::struct_excessive_bools, reason = "none depends on another")]
pub(super) struct Namespaces {
    /// A path may start at a package that is open, and not only at the root.
    pub has_relative_paths: bool,
    /// The namespaces around a file's own are open too, and so is the root.
    pub opens_outer: bool,
    /// A wildcard import hides the file's own package, and an import's path may start at what another brings in.
    pub puts_imports_first: bool,
    /// A variable is never called, and a function never read.
    pub is_strict: bool,
    /// A lambda or an extension function can have a receiver of its own.
    pub has_hidden_receivers: bool,
    /// What could be picked in the place of the nearest type of a name, and in that of the nearest value.
    pub rivals: (Rivals, Rivals),
}

#[derive(Clone, Copy)]
pub(super) enum Rivals {
    None,
    Wildcards,
    All,
}

impl Namespaces {
    pub(super) const PLAIN: Namespaces = Namespaces {
        has_relative_paths: false,
        opens_outer: false,
        puts_imports_first: false,
        is_strict: false,
        has_hidden_receivers: false,
        rivals: (Rivals::None, Rivals::None),
    };

    pub(super) fn name_at<'a>(&'a self, source: &'a Arc<Source>, id: TokenId) -> NameSite<'a> {
        let Token { role, scope, span, marks, .. } = source.facts[id];
        NameSite { source, id, name: source.word(id), rules: self, role, scope, span, marks }
    }
}

impl Imports for Namespaces {
    fn decide(&self, ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
        match source.facts[id].form {
            Form::Name => Some(bare_name(ctx, self.name_at(source, id))),
            Form::Member(receiver) => Some(member(ctx, self.name_at(source, id), receiver)),
            _ => None,
        }
    }

    fn unit<'a>(&self, _resolver: &'a Resolver, _path: &Path) -> ImportUnit<'a> {
        ImportUnit::Workspace
    }

    /// The parts of a partial type, or of a partial method.
    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        if !symbol.def().is(Flags::PARTIAL) {
            return Vec::new();
        }
        let is_part = |it: &Decl| it.def().is(Flags::PARTIAL) && it.path() == symbol.path() && home(it) == home(symbol);
        resolver.namesakes(&symbol.source, symbol.name()).into_iter().filter(is_part).collect()
    }

    fn namespace_of(&self, symbol: &Decl) -> Option<String> {
        Some(home(symbol))
    }
}

/// A token whose meaning is wanted.
#[derive(Clone, Copy)]
pub(super) struct NameSite<'a> {
    pub source: &'a Arc<Source>,
    pub id: TokenId,
    pub name: &'a str,
    rules: &'a Namespaces,
    role: Role,
    pub scope: ScopeId,
    pub span: Span,
    marks: TokenMarks,
}

/// The nearest of: a local, a member of a class around it, its file's own or imported, and other files'.
fn bare_name(ctx: &mut ResolveContext, at: NameSite) -> Vec<Resolution> {
    let facts = &at.source.facts;
    if at.role == Role::Import && !at.rules.has_relative_paths {
        return or_else(in_package(ctx.resolver, at, ""), || unresolved_import(ctx.resolver, at));
    }
    let defs = facts.lookup(&facts[at.id], at.name);
    let (locals, others): (Vec<_>, Vec<_>) = defs.into_iter().partition(|&def| facts.is_local(def));
    let mut found = at.fitting(ctx.defs(at.source, &locals));
    let is_local = !found.is_empty();
    found = or_else(found, || in_classes_around(ctx, at));
    found = or_else(found, || at.fitting(ctx.defs(at.source, &others)));
    // A variable hides an import from a lookup, but not from a call.
    found = or_else(found, || at.fitting(ctx.defs(at.source, facts.bound_in(ScopeId::FILE, at.name))));
    found = or_else(found, || in_other_files(ctx, at));
    if found.is_empty() && at.role == Role::Import {
        return unresolved_import(ctx.resolver, at);
    }
    let calls_variable = at.role == Role::Call && symbols(&found).any(|symbol| is_variable(symbol.kind()));
    if found.is_empty() || calls_variable || (!is_local && is_contested(ctx, at, &found)) {
        found.extend(Resolution::unknown(at.name, Doubt::Unbound));
    }
    found
}

/// Whether overloading, or a receiver that is not written, could pick something other than what is nearest.
fn is_contested(ctx: &mut ResolveContext, at: NameSite, found: &[Resolution]) -> bool {
    if at.role == Role::Import {
        return false;
    }
    let is_value = symbols(found).any(|symbol| !symbol.kind().is_type());
    if is_value && at.may_have_other_receiver() {
        return true;
    }
    let rivals = match if is_value { at.rules.rivals.1 } else { at.rules.rivals.0 } {
        Rivals::None => Vec::new(),
        Rivals::Wildcards => by_wildcard(ctx, at),
        Rivals::All => {
            let imported = ctx.defs(at.source, at.source.facts.bound_in(ScopeId::FILE, at.name));
            [imported, in_other_files(ctx, at)].concat()
        }
    };
    rivals.iter().any(|rival| rival.symbol().is_some() && !found.contains(rival))
}

fn in_classes_around(ctx: &mut ResolveContext, at: NameSite) -> Vec<Resolution> {
    let facts = &at.source.facts;
    for class in facts.around(at.scope).filter_map(|scope| facts[scope].owner).filter(|&id| facts[id].kind.is_type()) {
        // A base cannot be found through the bases.
        let is_later = |base: &Expr| matches!(*base, Expr::Token(base) if facts[base].span.start >= at.span.start);
        let members = if facts[class].bases.iter().any(is_later) {
            ctx.defs(at.source, facts.member(class, at.name))
        } else {
            ctx.inherited(&at.source.symbol(class), at.name)
        };
        let found = at.fitting(members);
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// A file's own package hides its wildcard imports, as a rule.
fn in_other_files(ctx: &mut ResolveContext, at: NameSite) -> Vec<Resolution> {
    let resolver = ctx.resolver;
    let own =
        at.open_packages().iter().map(|package| in_package(resolver, at, package)).find(|found| !found.is_empty());
    if at.rules.puts_imports_first {
        or_else(by_wildcard(ctx, at), || own.unwrap_or_default())
    } else {
        own.unwrap_or_else(|| by_wildcard(ctx, at))
    }
}

fn by_wildcard(ctx: &mut ResolveContext, at: NameSite) -> Vec<Resolution> {
    let mut found = Vec::new();
    for path in stars(at.source, at.scope).filter(|&path| at.source.facts[path].form != Form::Inert) {
        if let Some(written) = dotted(at, path, true) {
            let packages = at.roots().into_iter().map(|root| joined(&root, &written));
            found.extend(packages.flat_map(|package| in_package(ctx.resolver, at, &package)));
        }
        // The path of one import must not be looked for through its neighbours, in every order.
        if at.role != Role::Import {
            let owners = ctx.token(at.source, path);
            let members = ctx.member_of_any(&owners, at.name);
            found.extend(at.fitting(members).into_iter().filter(|member| member.symbol().is_some()));
        }
    }
    found
}

/// A member of a value or a type, or else of the package that its qualifier spells.
fn member(ctx: &mut ResolveContext, at: NameSite, receiver: Expr) -> Vec<Resolution> {
    let mut found = at.fitting(ctx.member(at.source, receiver, at.name));
    if symbols(&found).next().is_none() {
        let qualifier = if let Expr::Token(last) = receiver { dotted(at, last, true) } else { None };
        let mut roots = at.roots();
        if at.rules.puts_imports_first {
            roots.extend(stars(at.source, at.scope).filter_map(|path| dotted(at, path, true)));
        }
        let packages = qualifier.iter().flat_map(|qualifier| roots.iter().map(|root| joined(root, qualifier)));
        let qualified = packages.map(|package| in_package(ctx.resolver, at, &package)).find(|it| !it.is_empty());
        match qualified {
            Some(qualified) => return qualified,
            None if at.role == Role::Import && symbols(&ctx.expr(at.source, receiver)).next().is_some() => {}
            None if at.role == Role::Import => return unresolved_import(ctx.resolver, at),
            None => {}
        }
    }
    // An extension can be called on anything, under the name that its import gives it.
    if symbols(&found).next().is_none() {
        let facts = &at.source.facts;
        let renamed = facts.bound_in(ScopeId::FILE, at.name).iter().find_map(|&def| match facts[def].value {
            Expr::Token(original) if facts[def].kind == SymbolKind::Import => Some(at.source.word(original)),
            _ => None,
        });
        return Resolution::unknown(renamed.unwrap_or(at.name), Doubt::Receiver);
    }
    let is_this = matches!(receiver, Expr::Token(token) if at.source.facts[token].form == Form::This);
    let may_be_extension = at.rules.has_hidden_receivers
        && at.role == Role::Call
        && ctx.resolver.namesakes(at.source, at.name).iter().any(is_extension);
    if found.is_empty() || may_be_extension || (is_this && at.may_have_other_receiver()) {
        found.extend(Resolution::unknown(at.name, Doubt::Receiver));
    }
    found
}

/// The path of a type proves that it is not ours. Anything else can be reached by paths that no source spells.
pub(super) fn unresolved_import(resolver: &Resolver, at: NameSite) -> Vec<Resolution> {
    let is_qualifier = at.marks.contains(TokenMarks::HAS_MEMBER);
    if is_qualifier && !at.rules.puts_imports_first && at.name.starts_with(char::is_lowercase) {
        return vec![Resolution::Module(Module::default())];
    }
    let is_known_by_path = |other: &Decl| {
        (other.kind() == SymbolKind::Constructor || other.kind().is_type() && other.parent().is_none())
            && other.source.facts.errors.is_empty()
    };
    if resolver.namesakes(at.source, at.name).iter().all(is_known_by_path) {
        return vec![Resolution::Foreign];
    }
    Resolution::unknown(at.name, Doubt::Import(dotted(at, at.id, false).unwrap_or_default().into()))
}

impl NameSite<'_> {
    /// Keeps what the token can name where it stands, since a type, a variable and a method may share a name.
    pub(super) fn fitting(self, mut resolutions: Vec<Resolution>) -> Vec<Resolution> {
        let is_new = self.marks.contains(TokenMarks::IS_AFTER_NEW);
        let is_reference = self.marks.contains(TokenMarks::IS_IN_PATH) && !self.source.has(Traits::SIGILS);
        let is_strict = self.rules.is_strict;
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

    fn may_have_other_receiver(self) -> bool {
        let facts = &self.source.facts;
        let gives_one = |scope: ScopeId| {
            facts[scope].kind == ScopeKind::Function
                && (self.source.text.slice(facts[scope].span).starts_with('{')
                    || facts[scope].owner.is_some_and(|id| is_extension(&Decl { source: Arc::clone(self.source), id })))
        };
        self.rules.has_hidden_receivers && facts.around(self.scope).any(gives_one)
    }

    /// The packages whose names need no import, nearest first.
    fn open_packages(self) -> Vec<String> {
        let mut open = clauses(self.source, self.scope, self.span.start);
        if self.rules.opens_outer {
            let own = open.pop().unwrap_or_default();
            open = own.match_indices('.').map(|(dot, _)| own[..dot].to_owned()).chain([own.clone()]).collect();
        }
        if open.is_empty() || self.rules.opens_outer {
            open.insert(0, String::new());
        }
        open.reverse();
        open.dedup();
        open
    }

    /// The packages that a qualified name may start from, nearest first.
    fn roots(self) -> Vec<String> {
        let is_relative = self.rules.has_relative_paths;
        let mut roots = if is_relative { self.open_packages() } else { Vec::new() };
        roots.push(String::new());
        roots.dedup();
        roots
    }
}

pub(super) fn in_package(resolver: &Resolver, at: NameSite, package: &str) -> Vec<Resolution> {
    let all = resolver.namesakes(at.source, at.name);
    let is_offered = |symbol: &&Decl| {
        symbol.parent().is_none() && !has_sigil(&symbol.source, symbol.def().name) && home(symbol) == package
    };
    at.fitting(all.iter().filter(is_offered).map(|symbol| Resolution::Symbol(resolver.canonical(symbol))).collect())
}

/// The package that a symbol is declared in.
pub(super) fn home(symbol: &Decl) -> String {
    package(&symbol.source, symbol.def().scope, symbol.def().name.start)
}

pub(super) fn package(source: &Source, scope: ScopeId, offset: u32) -> String {
    clauses(source, scope, offset).pop().unwrap_or_default()
}

/// The package that each clause in force leads to.
fn clauses(source: &Source, scope: ScopeId, offset: u32) -> Vec<String> {
    let facts = &source.facts;
    let mut paths: Vec<_> =
        stars(source, scope).filter(|&id| facts[id].form == Form::Inert && facts[id].span.start < offset).collect();
    paths.sort_unstable();
    let mut packages: Vec<String> = Vec::new();
    for path in paths {
        let outer = packages.last().filter(|_| source.has(Traits::NESTED_PACKAGES));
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
fn dotted(at: NameSite, last: TokenId, expand: bool) -> Option<String> {
    let source = at.source;
    let (mut names, mut id) = (Vec::new(), last);
    while let Form::Member(Expr::Token(qualifier)) = source.facts[id].form {
        names.push(source.word(id));
        id = qualifier;
    }
    let (token, head) = (&source.facts[id], source.word(id));
    let is_absolute = token.role == Role::Import && !at.rules.puts_imports_first;
    let head = match imported_as(source, token.scope, head).filter(|_| expand && !is_absolute) {
        _ if token.form != Form::Name => return None,
        Some(path) if source.facts[path].span.start < token.span.start => dotted(at, path, false)?,
        _ if head == "_root_" => String::new(),
        _ => head.to_owned(),
    };
    Some(names.iter().rfold(head, |path, name| joined(&path, name)))
}

/// The last name in the path of the import that binds `name`.
pub(super) fn imported_as(source: &Source, scope: ScopeId, name: &str) -> Option<TokenId> {
    let facts = &source.facts;
    facts.around(scope).flat_map(|scope| facts.bound_in(scope, name)).find_map(|&def| match facts[def].value {
        Expr::Token(path) if facts[def].kind == SymbolKind::Import => Some(path),
        _ => None,
    })
}

pub(super) fn joined(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() { format!("{outer}{inner}") } else { format!("{outer}.{inner}") }
}

pub(super) fn or_else(found: Vec<Resolution>, otherwise: impl FnOnce() -> Vec<Resolution>) -> Vec<Resolution> {
    if found.is_empty() { otherwise() } else { found }
}

fn symbols(resolutions: &[Resolution]) -> impl Iterator<Item = &Decl> {
    resolutions.iter().filter_map(Resolution::symbol)
}

fn is_variable(kind: SymbolKind) -> bool {
    matches!(kind, SymbolKind::Variable | SymbolKind::Field | SymbolKind::Parameter)
}

/// A component of a record is both a field and its accessor.
fn is_component(symbol: &Decl) -> bool {
    symbol.source.has(Traits::RECORD_COMPONENTS) && symbol.def().is(Flags::PROPERTY)
}

/// Whether a receiver's type is written before its name, as in  `fun Shape.area()`.
fn is_extension(symbol: &Decl) -> bool {
    let facts = &symbol.source.facts;
    facts.declarations(symbol.id).any(|id| facts.marks_at(facts[id].name).contains(TokenMarks::IS_AFTER_DOT))
}

pub(super) fn has_sigil(source: &Source, name: Span) -> bool {
    source.has(Traits::SIGILS) && source.facts.marks_at(name).contains(TokenMarks::HAS_SIGIL)
}
