//! Weighs what it does to work out a variable's value. A delete loses that, and a move does it at another time.
//!
//! The workspace's functions are read. Any other is judged by the verb that its name starts with.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{identifiers, is_among, pattern};
use crate::lang::Traits;
use crate::resolve::{Decl, Resolution, Resolver, Source};
use crate::syntax::{Expr, Flags, Form, ScopeId, ScopeKind, TokenId, TokenMarks};

/// The verbs that change what they are called on.
const CHANGING: &str = "add append appendleft clear delete discard extend insert next pop popleft push put register \
    remove set setdefault shift splice subscribe unshift update";
/// The verbs that act on the world outside the program's own values.
const ACTING: &str = "chdir debug emit error exec exit fetch fprint fprintf fprintln info input install listen log \
    makedirs mkdir on patch print printf println putenv run seed send setenv setup spawn start system unlink use warn \
    warning write";
/// The verbs that only give a value.
const GIVING: &str = "abs bool bytes compile concat counter create date defaultdict define deque dict dirname \
    enumerate errorf filter float format freeze from frozenset get has int is join keys len list lower make map max \
    min must namedtuple new object parse partial range replace repr require resolve round slice sorted split sprintf \
    str strip sum timedelta to trim tuple type upper values zip";
/// The names by which code reads the environment, which an earlier statement may have set.
const ENVIRONMENT: &str = "env environ getenv Getenv";
/// How many calls deep the workspace's functions are read.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SideEffect {
    None,
    Unknown,
    Acts,
}

pub(super) fn doubt_delete(draft: &mut Draft, symbols: &[Decl]) {
    for loss in losses(draft, symbols) {
        draft.doubt(&loss);
    }
}

/// The effects that may go with these symbols.
pub(super) fn losses(draft: &Draft, symbols: &[Decl]) -> Vec<String> {
    let has_effects = |variable: &Decl| {
        // What a dependency's function gives a field mostly describes that field.
        let least = if variable.def().is(Flags::MEMBER) { SideEffect::Acts } else { SideEffect::Unknown };
        effect_of_value(draft.query.resolver, variable) >= least
    };
    let loss = |variable: Decl| {
        let (name, place) = (variable.name(), draft.place(&variable.source, variable.def().name.start));
        format!("the value of `{name}` at {place} may have effects, which would be lost")
    };
    declarations(symbols).filter(has_effects).map(loss).collect()
}

pub(super) fn doubt_move(draft: &mut Draft, symbols: &[Decl]) {
    let resolver = draft.query.resolver;
    for variable in declarations(symbols) {
        let (name, effect) = (variable.name(), effect_of_value(resolver, &variable));
        if effect == SideEffect::Acts {
            let place = draft.place(&variable.source, variable.def().name.start);
            draft.doubt(&format!("the value of `{name}` at {place} has effects, which would happen at another time"));
        } else if let Some(statement) = preparation_of(resolver, &variable, effect) {
            let place = draft.place(&variable.source, statement);
            draft.doubt(&format!("the value of `{name}` may depend on whether {place} has run, and that would change"));
        }
    }
}

/// Whether it makes no difference when a top-level statement runs: it calls nothing that acts, and reads no variable
/// but `moving` ones and nothing of the environment.
pub(super) fn is_inert(resolver: &Resolver, source: &Arc<Source>, code: Span, moving: &[Decl]) -> bool {
    let statement = Running { source, code, scope: ScopeId::FILE, is_new: false };
    statement.tokens().all(|id| {
        let word = source.word(id);
        let is_moving = moving.iter().any(|symbol| symbol.name() == word);
        let acts = source.facts.call_of(id).is_some()
            && statement.effect_at(resolver, id, &mut FxHashSet::default(), MAX_DEPTH) > SideEffect::None;
        let reads = source.facts[id].form == Form::Name && !is_moving && is_variable(resolver, source, id);
        !acts && !reads && !is_among(ENVIRONMENT, word)
    })
}

/// Those of the variables, unless the compiler works out their values.
fn declarations(symbols: &[Decl]) -> impl Iterator<Item = Decl> {
    let all = symbols
        .iter()
        .flat_map(|symbol| symbol.source.facts.declarations(symbol.id).map(|id| symbol.source.symbol(id)));
    all.filter(|it| matches!(it.kind(), SymbolKind::Variable | SymbolKind::Field))
        .filter(|it| it.is_local() || !it.source.has(Traits::MODULES_ARE_ITEMS))
}

fn value_of(variable: &Decl) -> Running<'_> {
    let def = variable.def();
    Running {
        source: &variable.source,
        code: Span { start: def.name.end, ..def.whole },
        scope: def.scope,
        is_new: false,
    }
}

fn effect_of_value(resolver: &Resolver, variable: &Decl) -> SideEffect {
    value_of(variable).effect(resolver, &mut FxHashSet::default(), MAX_DEPTH)
}

/// Where a statement of the variable's file changes something that its value may be made of.
fn preparation_of(resolver: &Resolver, variable: &Decl, effect: SideEffect) -> Option<u32> {
    let (source, facts, value) = (&variable.source, &variable.source.facts, value_of(variable));
    let read = FxHashSet::from_iter(value.tokens().map(|id| source.word(id)));
    let looks_outside = effect == SideEffect::Unknown || read.iter().any(|word| is_among(ENVIRONMENT, word));
    let is_copy = variable.def().value.token().is_some_and(|id| facts[id].form == Form::Name);
    let file = Running { source, code: facts[ScopeId::FILE].span, scope: ScopeId::FILE, is_new: false };
    let is_statement = |offset: u32| {
        let is_for_script = variable.language().entry_points.is_some_and(|it| it.runs_only_as_script(source, offset));
        !is_for_script && !source.top_level().any(|(_, def)| def.whole.contains(offset))
    };
    let prepares = |&id: &TokenId| {
        let (start, effect) =
            (facts[id].span.start, file.effect_at(resolver, id, &mut FxHashSet::default(), MAX_DEPTH));
        match root_of(source, id).filter(|&root| effect > SideEffect::None && is_variable(resolver, source, root)) {
            Some(holder) => {
                !is_copy
                    && read.contains(source.word(holder))
                    && (effect == SideEffect::Acts || start < value.code.start)
            }
            None => looks_outside && effect > SideEffect::None && start < value.code.start,
        }
    };
    let mut statements = file.tokens().filter(|&id| !read.is_empty() && is_statement(facts[id].span.start));
    statements.find(prepares).map(|id| facts[id].span.start)
}

fn is_variable(resolver: &Resolver, source: &Arc<Source>, name: TokenId) -> bool {
    let meanings = resolver.resolve(source, name);
    meanings
        .iter()
        .filter_map(Resolution::symbol)
        .any(|it| it.kind() == SymbolKind::Variable && !it.source.is_foreign())
}

/// The name that a chain of members starts with, unless it starts with some other expression.
pub(super) fn root_of(source: &Source, mut name: TokenId) -> Option<TokenId> {
    while let Form::Member(receiver) = source.facts[name].form {
        name = receiver.token()?;
    }
    Some(name)
}

/// A stretch of code as it is run, and so without the functions that it only defines.
struct Running<'a> {
    source: &'a Arc<Source>,
    code: Span,
    scope: ScopeId,
    /// Its receiver is being constructed, so that nothing else sees that change.
    is_new: bool,
}

impl Running<'_> {
    fn tokens(&self) -> impl Iterator<Item = TokenId> {
        let facts = &self.source.facts;
        let is_deferred = |scope: ScopeId| matches!(facts[scope].kind, ScopeKind::Function | ScopeKind::Example);
        let tokens = facts.tokens_in(self.code).filter(move |(_, token)| {
            !facts.around(token.scope).take_while(|&scope| scope != self.scope).any(is_deferred)
        });
        tokens.map(|(id, _)| id)
    }

    fn effect(&self, resolver: &Resolver, seen: &mut FxHashSet<Decl>, depth: usize) -> SideEffect {
        self.tokens().map(|id| self.effect_at(resolver, id, seen, depth)).max().unwrap_or(SideEffect::None)
    }

    fn effect_at(&self, resolver: &Resolver, id: TokenId, seen: &mut FxHashSet<Decl>, depth: usize) -> SideEffect {
        let (source, facts, token) = (self.source, &self.source.facts, &self.source.facts[id]);
        let is_shared = || root_of(source, id).is_some_and(|root| self.is_shared(root, root != id));
        if facts.call_of(id).is_none() {
            return if is_set(source, id) && is_shared() { SideEffect::Acts } else { SideEffect::None };
        }
        let (name, has_receiver) = (source.word(id), matches!(token.form, Form::Member(_)));
        let meanings = resolver.resolve(source, id);
        let own = Vec::from_iter(meanings.iter().filter_map(Resolution::symbol).filter(|it| !it.source.is_foreign()));
        if !own.is_empty() {
            let is_new = has_receiver && !is_shared();
            let each = own.into_iter().map(|callee| effect_of_call(resolver, callee, is_new, seen, depth));
            return each.max().unwrap_or(SideEffect::None);
        }
        let verb = identifiers::parts(name).next().unwrap_or_default().to_lowercase();
        let is_class = name.starts_with(char::is_uppercase) && !source.has(Traits::FOLDER_IS_PACKAGE);
        let is_on_own_value = has_receiver && !is_shared() && root_of(source, id).is_some();
        let is_arithmetic = root_of(source, id).is_some_and(|root| source.word(root).eq_ignore_ascii_case("math"));
        match () {
            () if is_class || is_arithmetic || token.form == Form::Super || name == "set" && !has_receiver => {
                SideEffect::None
            }
            () if is_among(CHANGING, &verb) && has_receiver && !is_shared() => SideEffect::None,
            () if is_among(CHANGING, &verb) || is_among(ACTING, &verb) => SideEffect::Acts,
            () if is_among(GIVING, &verb) || is_on_own_value => SideEffect::None,
            () => SideEffect::Unknown,
        }
    }

    /// Whether code outside this one can see a change to a variable, or else to `a_part` of its value.
    fn is_shared(&self, name: TokenId, a_part: bool) -> bool {
        let (facts, token) = (&self.source.facts, &self.source.facts[name]);
        let defs = token.def.map_or_else(|| facts.lookup(token, self.source.word(name)), |def| vec![def]);
        let is_part = a_part || token.marks.contains(TokenMarks::IS_SUBSCRIPTED);
        match defs.first().map(|&def| &facts[def]) {
            _ if matches!(token.form, Form::This | Form::Super) => !self.is_new,
            Some(def) if def.is(Flags::RECEIVER) => is_part && !self.is_new,
            Some(def) if def.kind == SymbolKind::Parameter => is_part,
            Some(def) => def.scope == ScopeId::FILE || !self.code.covers(facts[def.scope].span),
            None => !matches!(token.form, Form::Keyword(_)),
        }
    }
}

fn effect_of_call(
    resolver: &Resolver,
    callee: &Decl,
    is_new: bool,
    seen: &mut FxHashSet<Decl>,
    depth: usize,
) -> SideEffect {
    let Some(depth) = depth.checked_sub(1) else { return SideEffect::Unknown };
    let (source, facts) = (&callee.source, &callee.source.facts);
    match facts.value_of(callee.id) {
        _ if !seen.insert(callee.clone()) => SideEffect::None,
        _ if callee.kind().is_type() => {
            let names = callee.language().classes.constructors.iter();
            let found = Vec::from_iter(names.flat_map(|name| resolver.inherited(callee, name)));
            let constructors = found.iter().filter_map(Resolution::symbol).filter(|it| !it.source.is_foreign());
            constructors.map(|it| effect_of_call(resolver, it, true, seen, depth)).max().unwrap_or(SideEffect::None)
        }
        _ if acts_once(callee) => SideEffect::Unknown,
        Expr::Body(scope) => Running { source, code: facts[scope].span, scope, is_new }.effect(resolver, seen, depth),
        _ => SideEffect::Unknown,
    }
}

/// Whether a function keeps what it makes for all later calls, so that it does not matter which is the first.
fn acts_once(function: &Decl) -> bool {
    static GUARD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bif[ (]+(?:(?:not |!)(\w+)[:)]|(\w+) (?:is|===?) (?:None|null|undefined|nil)\b)"));
    let (source, whole) = (&function.source, function.def().whole);
    let is_filled = |name: &str| {
        let mut tokens = source.tokens_named(name).iter();
        !source.facts.bound_in(ScopeId::FILE, name).is_empty()
            && tokens.any(|&id| whole.covers(source.facts[id].span) && is_set(source, id))
    };
    function.decorator("cache lru_cache").is_some()
        || GUARD.captures_iter(source.text.slice(whole)).any(|guard| is_filled(guard.extract::<1>().1[0]))
}

/// Whether a name, or an item of what it names, is given a value.
fn is_set(source: &Source, name: TokenId) -> bool {
    static STORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[[^=]*\]\s*([-+*|]?=[^=>]|\+\+|--)"));
    let token = &source.facts[name];
    let rest = Span { start: token.span.end, end: source.text.line_around(token.span.end).end.max(token.span.end) };
    let declares = token
        .def
        .map(|def| &source.facts[def])
        .is_some_and(|def| def.kind == SymbolKind::Variable || def.is(Flags::ASSIGNED));
    token.role == Role::Write || declares || (token.role != Role::Type && STORE.is_match(source.text.slice(rest)))
}
