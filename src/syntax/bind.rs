//! Enters definitions into their scopes and owners, and groups the declarations of each symbol.

use rustc_hash::FxHashMap;

use super::expressions::Expr;
use super::facts::{Def, DefId, Facts, Flags, Form, ScopeId, ScopeKind, TokenId};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Text;
use crate::lang::{Language, Traits};

/// What can only be settled once names are bound.
pub(super) struct Pending<'a> {
    /// Names declared to live in an outer scope, and whether that is the file's.
    pub redirects: &'a [(Span, bool)],
    /// Members defined outside their owner's body, with the token that names the owner.
    pub out_of_line: Vec<(DefId, TokenId)>,
    /// Assignments to members. Those on a method's own instance declare a field.
    pub assignments: Vec<(TokenId, Def)>,
}

pub(super) fn bind(facts: &mut Facts, text: &Text, language: Language, pending: Pending) {
    redirect(facts, text, pending.redirects);
    let mut in_order: Vec<DefId> = facts.defs().map(|(id, _)| id).collect();
    in_order.sort_by_key(|&id| facts[id].name.start);
    let mut extensions = FxHashMap::default();
    for &id in &in_order {
        // Blocks that extend one type with one trait are one, so that their twins are one symbol.
        if facts[id].is(Flags::EXTENSION) {
            let head = Span { end: facts[id].name.end.max(facts[id].whole.start), ..facts[id].whole };
            facts[id].symbol = *extensions.entry((facts[id].scope, text.slice(head))).or_insert(id);
        }
        place(facts, id, text, language);
    }
    for (id, owner) in pending.out_of_line {
        // A parameter may have the owner's name. Taking it for the owner would make a cycle of parents.
        let is_outside = |&owner: &DefId| std::iter::successors(Some(owner), |&it| facts[it].parent).all(|it| it != id);
        if let Some(owner) = facts.lookup(&facts[owner], text.slice(facts[owner].span)).into_iter().find(is_outside) {
            add_member(facts, id, owner, text, language);
        }
    }
    for (token, def) in pending.assignments {
        let Some(class) = instance_class(facts, token, text) else { continue };
        let id = DefId::new(facts.defs.len());
        facts.defs.push(Def { symbol: id, flags: Flags::ASSIGNED, ..def });
        facts[token].def = Some(id);
        add_member(facts, id, class, text, language);
    }
    for index in 0..facts.tokens.len() {
        let Some(id) = facts.tokens[index].def else { continue };
        let reassigns = matches!(facts[id].kind, SymbolKind::Variable | SymbolKind::Field) && facts[id].symbol != id;
        if reassigns && facts.tokens[index].role == Role::Definition {
            facts.tokens[index].role = Role::Write;
        }
    }
    let mut by_symbol: Vec<DefId> = facts.defs().map(|(id, _)| id).collect();
    by_symbol.sort_by_key(|&id| facts[id].symbol);
    facts.by_symbol = by_symbol;
    in_order.retain(|&id| {
        facts[id].scope == ScopeId::FILE && facts[id].kind == SymbolKind::Variable && !facts[id].is_anonymous()
    });
    facts.variables = in_order;
}

/// Moves the definitions of names declared `global` or `nonlocal` to where they live.
fn redirect(facts: &mut Facts, text: &Text, redirects: &[(Span, bool)]) {
    let declared: FxHashMap<_, _> =
        redirects.iter().map(|&(name, global)| ((facts.scope_at(name.start), text.slice(name)), global)).collect();
    for id in (0..facts.defs.len()).map(DefId::new) {
        while facts[id].scope != ScopeId::FILE
            && let Some(&global) = declared.get(&(facts[id].scope, text.slice(facts[id].name)))
        {
            let function = facts.around(facts[id].scope).skip(1).find(|&it| facts[it].kind == ScopeKind::Function);
            facts[id].scope = function.filter(|_| !global).unwrap_or(ScopeId::FILE);
        }
    }
}

fn place(facts: &mut Facts, id: DefId, text: &Text, language: Language) {
    let def = &facts[id];
    let (scope, name) = (def.scope, text.slice(def.name));
    let parent = facts.around(scope).filter_map(|it| facts[it].owner).find(|&owner| owner != id);
    let in_body = facts[scope].kind >= ScopeKind::Class;
    let stays_inside =
        def.kind == SymbolKind::Parameter || def.is(Flags::EXTENSION) || def.is(Flags::INNER) || def.is_anonymous();
    let owner = if def.parent.is_some() {
        def.parent
    } else if def.is(Flags::PROPERTY) {
        facts.class_around(scope)
    } else {
        facts[scope].owner.filter(|_| in_body && !stays_inside)
    };
    let is_name =
        (!facts[scope].kind.holds_only_members() || stays_inside) && !def.is(Flags::UNBOUND) && !def.is_anonymous();

    facts[id].parent = parent;
    if let Expr::Body(body) = facts[id].value
        && facts[id].kind == SymbolKind::Variable
        && facts[body].kind == ScopeKind::Function
    {
        facts[id].kind = SymbolKind::Function;
    }
    if facts[id].is(Flags::RECEIVER)
        && !parent.is_some_and(|it| facts[it].is(Flags::MEMBER) && !facts[it].is(Flags::STATIC))
    {
        facts[id].flags -= Flags::RECEIVER;
    }
    if is_name {
        facts[id].symbol = first_declaration(facts, language, facts.bound_in(scope, name), id);
        // Each cell of a notebook may import a name again, which gives it no further meaning.
        let earlier = facts.bound_in(scope, name).last().and_then(|&it| imported_from(facts, it, text));
        if earlier.is_none() || earlier != imported_from(facts, id, text) {
            facts.bindings.entry((scope, name.into())).or_default().push(id);
        }
    }
    if let Some(owner) = owner {
        add_member(facts, id, owner, text, language);
    }
}

/// The module that a definition takes its name from, unchanged.
fn imported_from<'a>(facts: &Facts, id: DefId, text: &'a Text) -> Option<&'a str> {
    let Expr::Token(token) = facts[id].value else { return None };
    let Form::Import { module, default: false } = facts[token].form else { return None };
    (facts[token].span == facts[id].name).then(|| text.slice(module))
}

fn add_member(facts: &mut Facts, id: DefId, owner: DefId, text: &Text, language: Language) {
    let name = text.slice(facts[id].name);
    facts[id].parent = Some(owner);
    facts[id].symbol = first_declaration(facts, language, facts.member(owner, name), id);
    let key = facts[owner].symbol;
    facts.members.entry(key).or_default().entry(name.into()).or_default().push(id);
    // A namespace only qualifies its names. They take no part in inheritance.
    if facts[facts[id].scope].kind == ScopeKind::Namespace && !facts[id].is(Flags::UNBOUND) {
        return;
    }
    let by_class_name = language.has(Traits::CLASS_NAMED_CONSTRUCTORS) && name == text.slice(facts[owner].name);
    let constructs =
        by_class_name || (facts[owner].kind == SymbolKind::Class && language.classes.constructors.contains(&name));
    let def = &mut facts[id];
    def.flags |= Flags::MEMBER;
    def.kind = match def.kind {
        SymbolKind::Function if constructs => SymbolKind::Constructor,
        SymbolKind::Function => SymbolKind::Method,
        SymbolKind::Variable | SymbolKind::Parameter => SymbolKind::Field,
        kind => kind,
    };
}

/// Definitions of one name in one place are one symbol, except that an alias stands for something else,
/// and a static member is not the instance member of the same name.
fn first_declaration(facts: &Facts, language: Language, earlier: &[DefId], id: DefId) -> DefId {
    let stands_alone = |def: &Def| def.flags.intersects(Flags::ALIAS | Flags::FRESH);
    let space = |def: &Def| (def.kind.is_type(), def.kind == SymbolKind::Module, def.kind == SymbolKind::Macro);
    let sort = |def: &Def| (def.kind.is_type(), def.kind.is_callable());
    let def = &facts[id];
    let is_same = |other: &&Def| {
        !stands_alone(other)
            && other.is(Flags::STATIC) == def.is(Flags::STATIC)
            && (!language.has(Traits::KINDS_APART) || space(other) == space(def))
            && (!language.has(Traits::SORTS_APART) || sort(other) == sort(def))
    };
    if stands_alone(def) {
        id
    } else {
        earlier.iter().map(|&it| &facts[it]).find(is_same).map_or(id, |first| first.symbol)
    }
}

/// The class that `member` is looked up on, if its receiver is `this` or a method's first parameter.
fn instance_class(facts: &Facts, member: TokenId, text: &Text) -> Option<DefId> {
    let Form::Member(Expr::Token(receiver)) = facts[member].form else { return None };
    let receiver = &facts[receiver];
    let is_instance = match receiver.form {
        Form::This => true,
        Form::Name => facts.lookup(receiver, text.slice(receiver.span)).iter().any(|&it| facts[it].is(Flags::RECEIVER)),
        _ => false,
    };
    facts.class_around(receiver.scope).filter(|_| is_instance)
}
