//! Follows a name through scopes, aliases, imports and exports.

use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Decl, Doubt, ImportTarget, Module, Resolution, Resolver, Source, derived};
use crate::base::model::{Role, Span, SymbolKind};
use crate::lang::{self, Traits};
use crate::syntax::{DEFAULT_EXPORT, DefId, Expr, Flags, Form, ScopeId, TokenId, WHOLE_EXPORT};
use crate::workspace::FileId;

/// Bounds on one resolution, far above what real code needs. Past them the name is unknown.
const MAX_DEPTH: usize = 200;
const MAX_STEPS: usize = 50_000;

impl Resolver {
    /// Everything that a token can stand for. There is at least one meaning, unless it names no symbol.
    pub fn resolve(&self, source: &Arc<Source>, token: TokenId) -> Vec<Resolution> {
        ResolveContext::new(self).token(source, token)
    }

    pub fn resolve_expr(&self, source: &Arc<Source>, expr: Expr) -> Vec<Resolution> {
        ResolveContext::new(self).expr(source, expr)
    }

    /// What `module.first.second` stands for.
    pub fn follow(&self, module: Module, names: &[impl AsRef<str>]) -> Vec<Resolution> {
        self.follow_from(vec![Resolution::Module(module)], names)
    }

    pub fn follow_from(&self, owners: Vec<Resolution>, names: &[impl AsRef<str>]) -> Vec<Resolution> {
        let mut ctx = ResolveContext::new(self);
        names.iter().fold(owners, |owners, name| ctx.member_of_any(&owners, name.as_ref()))
    }
}

impl Resolution {
    pub fn unknown(name: &str, doubt: Doubt) -> Vec<Resolution> {
        vec![Resolution::Unknown { name: name.into(), doubt }]
    }

    pub fn into_module(self) -> Option<Module> {
        if let Resolution::Module(module) = self { Some(module) } else { None }
    }

    pub fn symbol(&self) -> Option<&Decl> {
        if let Resolution::Symbol(decl) = self { Some(decl) } else { None }
    }
}

impl Module {
    pub fn of(source: &Source) -> Module {
        Module::at(&source.file.path)
    }

    pub fn at(file: &Arc<Path>) -> Module {
        Module { files: vec![Arc::clone(file)], folders: Vec::new() }
    }

    /// Nothing, if there are no files.
    pub fn of_files(files: impl IntoIterator<Item = Arc<Path>>) -> Option<Module> {
        Some(Module { files: files.into_iter().collect(), folders: Vec::new() })
            .filter(|module| !module.files.is_empty())
    }

    /// Its file, or the folder of a package that has none.
    pub fn place(&self) -> Option<&Path> {
        self.files.first().map(|it| &**it).or_else(|| self.folders.first().map(|it| &**it))
    }

    /// Whether importing the module runs the file at `path`: its own, or that of a package around it.
    pub fn runs(&self, path: &Path) -> bool {
        let is_below = |package: &Path| self.files.iter().any(|file| file.starts_with(package));
        self.files.iter().any(|file| **file == *path)
            || (path.parent().is_some_and(is_below) && lang::runs_for_submodules(path))
    }
}

/// One resolution in progress.
pub struct ResolveContext<'a> {
    pub resolver: &'a Resolver,
    /// The tokens being resolved, to notice a cycle.
    tokens: Vec<(FileId, TokenId)>,
    /// The exports being looked up, for the same reason.
    exports: Vec<(Arc<Path>, SmolStr)>,
    /// The scopes whose star imports are having their own paths resolved.
    star_paths: Vec<(FileId, ScopeId)>,
    /// How many receivers deep the member being looked up is.
    pub receivers: usize,
    depth: usize,
    steps: usize,
}

impl<'a> ResolveContext<'a> {
    pub fn new(resolver: &'a Resolver) -> ResolveContext<'a> {
        ResolveContext {
            resolver,
            tokens: Vec::new(),
            exports: Vec::new(),
            star_paths: Vec::new(),
            receivers: 0,
            depth: 0,
            steps: 0,
        }
    }

    /// Takes one step deeper, unless a bound is reached.
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps > MAX_STEPS {
            derived::note_fleeting();
            return None;
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        Some(outcome)
    }

    pub fn expr(&mut self, source: &Arc<Source>, expr: Expr) -> Vec<Resolution> {
        match expr {
            Expr::Token(token) => self.token(source, token),
            Expr::Body(scope) => {
                Vec::from_iter(source.facts[scope].owner.map(|owner| Resolution::Symbol(source.symbol(owner))))
            }
            Expr::Module(specifier) => match self.resolver.resolve_import(source, source.text.slice(specifier)) {
                ImportTarget::Module(module) => {
                    let whole = self.export(&module, WHOLE_EXPORT);
                    [Resolution::Module(module)].into_iter().chain(whole).collect()
                }
                ImportTarget::Foreign => vec![Resolution::Foreign],
                ImportTarget::Unknown => {
                    Resolution::unknown(WHOLE_EXPORT, Doubt::Import(source.text.slice(specifier).into()))
                }
            },
            _ => Vec::new(),
        }
    }

    pub fn token(&mut self, source: &Arc<Source>, id: TokenId) -> Vec<Resolution> {
        let key = (source.file.id, id);
        if self.tokens.contains(&key) {
            return Vec::new();
        }
        self.tokens.push(key);
        let mut resolutions = self.deeper(|this| this.by_form(source, id)).unwrap_or_default();
        self.tokens.pop();
        if resolutions.is_empty() && self.tokens.is_empty() && source.facts[id].form != Form::Inert {
            return Resolution::unknown(source.word(id), Doubt::Receiver);
        }
        resolutions.dedup();
        resolutions
    }

    fn by_form(&mut self, source: &Arc<Source>, id: TokenId) -> Vec<Resolution> {
        let (facts, name) = (&source.facts, source.word(id));
        let token = &facts[id];
        if let Some(def) = token.def.filter(|&def| facts[def].value != Expr::Token(id)) {
            return self.def(source, def);
        }
        if let Some(resolutions) = source.language.and_then(|language| language.imports.decide(self, source, id)) {
            return resolutions;
        }
        match token.form {
            Form::Name => self.name(source, id),
            Form::Member(receiver) => fitting(self.member(source, receiver, name), source, token.role),
            Form::Keyword(callee) => {
                let found = self.keyword(source, callee, name);
                if found.is_empty() && token.is_shorthand { self.name(source, id) } else { found }
            }
            Form::Import { module, default } => {
                self.import(source, module, if default { DEFAULT_EXPORT } else { name })
            }
            Form::Alias(value) => self.expr(source, value),
            Form::This => {
                let class = facts.class_around(token.scope).map(|class| source.symbol(class));
                Vec::from_iter(class.map(|class| Resolution::Symbol(self.extended(&class).unwrap_or(class))))
            }
            Form::Super => {
                let bases = facts.class_around(token.scope).map(|class| self.bases(&source.symbol(class)));
                bases.into_iter().flatten().filter_map(|base| base.known().cloned().map(Resolution::Symbol)).collect()
            }
            Form::Inert => Vec::new(),
        }
    }

    /// A bare name: a local, a member of the class around it, its file's own, or its unit's.
    fn name(&mut self, source: &Arc<Source>, id: TokenId) -> Vec<Resolution> {
        let (facts, name) = (&source.facts, source.word(id));
        let defs = facts.lookup(&facts[id], name);
        if source.has(Traits::IMPLICIT_RECEIVER) && !defs.iter().any(|&def| facts.is_local(def)) {
            let members = self.own_member(source, facts[id].scope, name);
            if !members.is_empty() {
                return members;
            }
        }
        let bound = fitting(self.defs(source, &defs), source, facts[id].role);
        let mut starred = Vec::new();
        for scope in facts.around(facts[id].scope).filter(|_| source.has(Traits::EXPORTS_EVERYTHING)) {
            let binds = !bound.is_empty() && defs.iter().any(|&def| facts[def].scope == scope);
            // Where names are bound at run time, a later star replaces a definition.
            if !binds || source.has(Traits::DYNAMIC) {
                starred.extend(self.stars(source, scope, name));
            }
            if binds {
                break;
            }
        }
        let (doubts, starred): (Vec<_>, Vec<_>) =
            starred.into_iter().partition(|it| matches!(it, Resolution::Unknown { .. }));
        let mut resolutions = [bound, starred].concat();
        if resolutions.is_empty() {
            resolutions =
                source.language.map(|language| language.imports.ambient(self, source, id)).unwrap_or_default();
        }
        match resolutions {
            resolutions if !resolutions.is_empty() => resolutions,
            _ if !doubts.is_empty() => doubts,
            _ if defs.is_empty() => Resolution::unknown(name, Doubt::Unbound),
            _ => Vec::new(),
        }
    }

    pub fn defs(&mut self, source: &Arc<Source>, defs: &[DefId]) -> Vec<Resolution> {
        let symbols = defs
            .iter()
            .filter(|&&def| source.facts[def].symbol == def || !defs[..1].contains(&source.facts[def].symbol));
        symbols.flat_map(|&def| self.def(source, def)).collect()
    }

    fn def(&mut self, source: &Arc<Source>, id: DefId) -> Vec<Resolution> {
        let def = &source.facts[id];
        // A destructured name is a variable in its own right, as well as the member that it was taken from.
        let own =
            (!def.is(Flags::ALIAS) || def.kind == SymbolKind::Variable).then(|| Resolution::Symbol(source.symbol(id)));
        let named = if def.is(Flags::ALIAS) { self.expr(source, def.value) } else { Vec::new() };
        named.into_iter().chain(own).collect()
    }

    fn import(&mut self, source: &Source, specifier: Span, name: &str) -> Vec<Resolution> {
        let specifier = source.text.slice(specifier);
        let found = match self.resolver.resolve_import(source, specifier) {
            ImportTarget::Module(module) => self.module_member(&module, name),
            ImportTarget::Foreign => vec![Resolution::Foreign],
            ImportTarget::Unknown => Vec::new(),
        };
        if found.is_empty() { Resolution::unknown(name, Doubt::Import(specifier.into())) } else { found }
    }

    /// An export, a submodule, or a member of the value that stands for the module.
    pub fn module_member(&mut self, module: &Module, name: &str) -> Vec<Resolution> {
        if name == "self" {
            return vec![Resolution::Module(module.clone())];
        }
        let mut found = self.export(module, name);
        if found.iter().all(|resolution| matches!(resolution, Resolution::Unknown { .. } | Resolution::Foreign))
            && let Some(submodule) = self.resolver.submodule(module, name)
        {
            return vec![Resolution::Module(submodule)];
        }
        if found.is_empty() {
            let whole = self.export(module, WHOLE_EXPORT);
            found = match name {
                // To an ES module, a CommonJS module is its own default export.
                DEFAULT_EXPORT => [Resolution::Module(module.clone())].into_iter().chain(whole).collect(),
                _ if whole.is_empty() => whole,
                _ => self.member_of_any(&whole, name),
            };
        }
        found
    }

    fn export(&mut self, module: &Module, name: &str) -> Vec<Resolution> {
        let mut found = Vec::new();
        for path in &module.files {
            let key = (Arc::clone(path), SmolStr::new(name));
            if self.exports.contains(&key) {
                continue;
            }
            let resolver = self.resolver;
            let look_up = |ctx: &mut ResolveContext| {
                ctx.exports.push(key.clone());
                let found =
                    resolver.source_at(path).and_then(|source| ctx.deeper(|ctx| ctx.file_export(&source, name)));
                ctx.exports.pop();
                found.unwrap_or_else(|| Resolution::unknown(name, Doubt::Import(path.to_string_lossy().into())))
            };
            // The outermost lookup starts afresh. It does not depend on how we got here, and so can be remembered.
            found.extend(if self.exports.is_empty() {
                resolver.tables.exports.get_or(resolver, key.clone(), || look_up(&mut ResolveContext::new(resolver)))
            } else {
                resolver.tables.exports.get(resolver, &key).unwrap_or_else(|| look_up(self))
            });
        }
        found
    }

    fn file_export(&mut self, source: &Arc<Source>, name: &str) -> Vec<Resolution> {
        let facts = &source.facts;
        let Some(language) = source.language else {
            // A component or a data file: its default export is itself, and its other exports are hidden.
            let specifier = source.file.name().into();
            return if name == WHOLE_EXPORT { Vec::new() } else { Resolution::unknown(name, Doubt::Import(specifier)) };
        };
        if language.has(Traits::EXPORTS_EVERYTHING) {
            let mut found = self.defs(source, facts.bound_in(ScopeId::FILE, name));
            let certain = !found.is_empty() || name == WHOLE_EXPORT;
            found.extend(
                self.stars(source, ScopeId::FILE, name).into_iter().filter(|it| !certain || it.symbol().is_some()),
            );
            return found;
        }
        match facts.exports.get(name) {
            Some(values) => {
                let defined = |value| if let Expr::Token(token) = value { facts[token].def } else { None };
                values
                    .iter()
                    .flat_map(|&value| {
                        if let Some(def) = defined(value) { self.def(source, def) } else { self.expr(source, value) }
                    })
                    .collect()
            }
            None if matches!(name, DEFAULT_EXPORT | WHOLE_EXPORT) => Vec::new(),
            None => self.stars(source, ScopeId::FILE, name),
        }
    }

    /// What the star imports or star exports in `scope` bring in under `name`.
    pub fn stars(&mut self, source: &Arc<Source>, scope: ScopeId, name: &str) -> Vec<Resolution> {
        let (mut found, mut doubts) = (Vec::new(), Vec::new());
        let key = (source.file.id, scope);
        // The path of one star must not be looked for through its neighbours, in every order.
        let stars = source.facts.stars.iter().filter(|(within, _)| *within == scope && !self.star_paths.contains(&key));
        for value in stars.map(|(_, value)| *value).collect::<Vec<_>>() {
            self.star_paths.push(key);
            let owners = self.expr(source, value);
            self.star_paths.pop();
            let brought = match (owners.first(), value) {
                (Some(Resolution::Module(module)), _) if source.has(Traits::EXPORTS_EVERYTHING) => {
                    self.module_member(module, name)
                }
                (Some(Resolution::Module(module)), _) => self.export(module, name),
                (Some(Resolution::Symbol(owner)), _) => self.inherited(owner, name),
                (_, Expr::Module(specifier)) => {
                    Resolution::unknown(name, Doubt::Import(source.text.slice(specifier).into()))
                }
                (_, Expr::Token(path)) => Resolution::unknown(name, Doubt::Import(source.word(path).into())),
                _ => Vec::new(),
            };
            let (unknown, known): (Vec<_>, Vec<_>) =
                brought.into_iter().partition(|it| matches!(it, Resolution::Unknown { .. }));
            doubts.extend(unknown);
            found.extend(known);
        }
        doubts.truncate(1);
        if found.is_empty() { doubts } else { found }
    }

    /// The parameter, or the field of a class with no constructor of its own, that `callee(name=…)` sets.
    fn keyword(&mut self, source: &Arc<Source>, callee: Expr, name: &str) -> Vec<Resolution> {
        let mut found = Vec::new();
        for callee in self.expr(source, callee).iter().filter_map(Resolution::symbol) {
            let mut functions = vec![callee.clone()];
            if !callee.kind().is_callable() {
                let constructors =
                    callee.language().classes.constructors.iter().flat_map(|it| self.inherited(callee, it));
                functions = constructors.filter_map(|it| it.symbol().cloned()).collect();
                if functions.is_empty() {
                    found.extend(self.inherited(callee, name));
                }
            }
            found.extend(functions.iter().flat_map(|function| function.parameters(name)).map(Resolution::Symbol));
        }
        found
    }
}

/// Where a field and a method, or a module and a function, share a name, keeps what fits the token's role.
fn fitting(mut resolutions: Vec<Resolution>, source: &Source, role: Role) -> Vec<Resolution> {
    let fits = |resolution: &Resolution| match (resolution.symbol().map(Decl::kind), role) {
        (Some(kind), Role::Call) => kind.is_callable(),
        (Some(kind), Role::Type) => kind.is_type() || kind == SymbolKind::Module,
        (Some(kind), Role::Read | Role::Write) => {
            matches!(kind, SymbolKind::Field | SymbolKind::Variable | SymbolKind::Parameter)
        }
        (None, Role::Call | Role::Read | Role::Write) => !matches!(resolution, Resolution::Module(_)),
        _ => true,
    };
    if source.has(Traits::KINDS_APART)
        && resolutions.iter().any(|it| fits(it) && !matches!(it, Resolution::Unknown { .. }))
    {
        resolutions.retain(fits);
    }
    resolutions
}

impl Decl {
    /// The parameters of this name in each declaration of a function.
    pub fn parameters(&self, name: &str) -> Vec<Decl> {
        let facts = &self.source.facts;
        let bodies = facts.declarations(self.id).map(|id| facts.scope_at(facts[id].name.start));
        let bound = bodies.flat_map(|body| facts.bound_in(body, name));
        bound.filter(|&&id| facts[id].kind == SymbolKind::Parameter).map(|&id| self.source.symbol(id)).collect()
    }
}
