//! The facts of one file, and the lookups that need no other file.

use std::ops::Index;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Lookup;
use super::expressions::{Assignment, Call, Container, Decorator, Expr, Operand, Output, Parameter, Projection};
use super::marks::TokenMarks;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Text;

const MAX_SIGNATURE_TOKENS: usize = 200;

pub const DEFAULT_EXPORT: &str = "default";
/// The name in [`Facts::exports`] of a value that stands for the whole module, as `module.exports` does.
pub const WHOLE_EXPORT: &str = "=";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// Every name in the code, in order.
    pub tokens: Vec<Token>,
    pub defs: Vec<Def>,
    /// In order of their start, outermost first. The first is the whole file.
    pub scopes: Vec<Scope>,
    /// In order of their start, outermost first.
    pub calls: Vec<Call>,
    pub projections: Vec<Projection>,
    /// In the same order as the calls.
    pub containers: Vec<Container>,
    pub assignments: Vec<Assignment>,
    /// Ordered by their function, and then as they are written.
    pub parameters: Vec<Parameter>,
    /// What is handed to something that no expression follows, such as an exception or a tag's attribute.
    pub escapes: Vec<Expr>,
    /// The arguments whose keys are passed as the names of arguments.
    pub keyword_spreads: Vec<Span>,
    /// The text of each string that is given a value as a key, in a language that has those.
    pub string_keys: Vec<Span>,
    /// Every choice and every operation.
    pub combinations: Vec<Expr>,
    pub operands: Vec<Operand>,
    /// Ordered by their function.
    pub outputs: Vec<Output>,
    pub bindings: FxHashMap<(ScopeId, SmolStr), Vec<DefId>>,
    /// The members of each owner, keyed by its first declaration.
    pub members: FxHashMap<DefId, FxHashMap<SmolStr, Vec<DefId>>>,
    /// Every definition, ordered by its symbol.
    pub by_symbol: Vec<DefId>,
    /// Top-level variables in order, which name the callbacks in their values.
    pub variables: Vec<DefId>,
    /// Comments and strings, in order.
    pub comments_and_strings: Vec<(Span, TextKind)>,
    /// What the file exports under each name.
    pub exports: FxHashMap<SmolStr, Vec<Expr>>,
    /// What has all its names brought into a scope, or passed on as this file's exports.
    pub stars: Vec<(ScopeId, Expr)>,
    /// The specifier of every module that the file imports.
    pub imports: Vec<Span>,
    /// The statements that import, in order. A specifier outside them is the argument of a call.
    pub import_statements: Vec<ImportStatement>,
    /// Where a name is computed, in order.
    pub lookups: Vec<Lookup>,
    /// What the parser could make no sense of.
    pub errors: Vec<Span>,
}

macro_rules! ids {
    ($($id:ident: $item:ty = $field:ident;)*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $id(u32);

        impl $id {
            pub fn new(index: usize) -> $id {
                $id(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Facts {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Facts {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    )*};
}

ids! {
    TokenId: Token = tokens;
    DefId: Def = defs;
    ScopeId: Scope = scopes;
    CallId: Call = calls;
    ProjectionId: Projection = projections;
    ContainerId: Container = containers;
    ParameterId: Parameter = parameters;
}

impl ScopeId {
    pub const FILE: ScopeId = ScopeId(0);
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Token {
    pub span: Span,
    pub form: Form,
    pub role: Role,
    pub scope: ScopeId,
    /// The definition that this is the name of.
    pub def: Option<DefId>,
    /// It cannot run what it names: a closing tag, or a class that is only tested for.
    pub is_non_executing: bool,
    /// It may name a member though it has no receiver, as in `{ size }` or among a macro's arguments.
    pub is_shorthand: bool,
    pub marks: TokenMarks,
}

/// How a token gets its meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// From the scopes around it.
    Name,
    /// As a member of this receiver.
    Member(Expr),
    /// As a parameter of this callee.
    Keyword(Expr),
    /// As the export of its own name, or the default export, of the module with this specifier.
    Import {
        module: Span,
        default: bool,
    },
    /// It is a new name for this value.
    Alias(Expr),
    This,
    Super,
    /// It names no symbol: a part of a module's path, a label or a built-in tag.
    Inert,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Def {
    /// Empty for a class, object or type that has no name.
    pub name: Span,
    pub whole: Span,
    /// Where the signature ends.
    pub body: Option<u32>,
    pub kind: SymbolKind,
    /// The first declaration of the same symbol in this file.
    pub symbol: DefId,
    pub scope: ScopeId,
    /// The definition that this is a member of, or else the nearest one around it.
    pub parent: Option<DefId>,
    pub flags: Flags,
    pub visibility: Visibility,
    pub value: Expr,
    /// The declared type, or a function's return type.
    pub annotation: Option<Expr>,
    pub bases: Vec<Expr>,
    pub decorators: Vec<Decorator>,
}

/// Who can use a definition, as far as a modifier says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// The language's default.
    #[default]
    Unstated,
    Public,
    /// Its package, a part of that, or its subclasses.
    Restricted,
    Private,
}

impl Visibility {
    pub(super) fn from_modifier(modifier: &str) -> Visibility {
        match modifier {
            "pub" | "public" => Visibility::Public,
            "private" => Visibility::Private,
            _ => Visibility::Restricted,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ImportStatement {
    pub whole: Span,
    /// A path that is no specifier, with the marks around it.
    pub path: Option<Span>,
    /// The names that it binds, in order.
    pub names: Vec<DefId>,
    pub visibility: Visibility,
}

bitflags::bitflags! {
    /// A query sets a flag by its name in lower case: as `@flag.static` on a name, or by `(#set! static)`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Flags: u32 {
        /// It is looked up on its parent.
        const MEMBER = 1;
        const STATIC = 1 << 1;
        /// An implementation need not have it.
        const OPTIONAL = 1 << 2;
        /// Only its own class can stand in for its class.
        const PRIVATE = 1 << 3;
        /// It means whatever its value means.
        const ALIAS = 1 << 4;
        /// The parameter through which a method gets its instance or class.
        const RECEIVER = 1 << 5;
        /// It binds in the nearest function, not the nearest block.
        const HOIST = 1 << 6;
        /// Its name is visible only inside itself.
        const INNER = 1 << 7;
        /// Its name enters no scope.
        const UNBOUND = 1 << 8;
        /// A parameter that also declares a field.
        const PROPERTY = 1 << 9;
        /// A field that an assignment to the receiver brings about.
        const ASSIGNED = 1 << 10;
        /// Its name is a keyword such as `default`, which says nothing about who uses it.
        const NAMELESS = 1 << 11;
        /// It is the default export, or imports it.
        const DEFAULT = 1 << 12;
        /// Its name means it only once it is over, so that `x := x` reads another `x`.
        const ORDERED = 1 << 13;
        /// A pattern that always makes a new variable, and in which a capitalised name is a constant.
        const FRESH = 1 << 14;
        /// It declares a function, whatever its query took it for.
        const CALLABLE = 1 << 15;
        /// It declares something that lives elsewhere.
        const EXTERN = 1 << 16;
        /// Other files cannot link to it.
        const INTERNAL = 1 << 17;
        /// A qualifier before its name is the type that it is a member of.
        const QUALIFIED = 1 << 18;
        /// It adds members to the type that its value names, and goes by that type's name.
        const EXTENSION = 1 << 19;
        /// It can be overridden, in a language where that must be said.
        const VIRTUAL = 1 << 20;
        /// On a body: it has members that it does not define, as a spread gives it.
        const OPEN = 1 << 21;
        /// Other files may declare more parts of it.
        const PARTIAL = 1 << 22;
        /// A call in it is resolved anew for each of its uses.
        const TEMPLATE = 1 << 23;
        /// It has no instances of its own.
        const ABSTRACT = 1 << 24;
        /// It is declared with no value.
        const UNSET = 1 << 25;
        /// A method that runs when its name is read.
        const GETTER = 1 << 26;
        /// A method that runs when its name is set or deleted.
        const SETTER = 1 << 27;
        /// A method whose receiver is its class.
        const CLASS_METHOD = 1 << 28;
        /// On a function: `this` in it is not that of the code around it.
        const OWN_THIS = 1 << 29;
        /// The field that `{ size }` makes. Only a use of it leads to it, since its name is the variable's.
                const SHORTHAND = 1 << 30;
        /// On a function: `this` in it is always that of the code around it.
        const OUTER_THIS = 1 << 31;

    }
}

/// What `this` is in a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ThisRule {
    /// The instance, if the function is a member.
    Usual,
    /// Whatever it is called on.
    Own,
    /// That of the code around it, even if it is a member.
    Outer,
}

impl ScopeKind {
    pub(super) fn holds_only_members(self) -> bool {
        matches!(self, ScopeKind::Members | ScopeKind::Object | ScopeKind::Shape)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Scope {
    pub span: Span,
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// The definition whose body this is.
    pub owner: Option<DefId>,
    /// For a function that is written as an argument: the call, and the argument's index.
    pub passed_to: Option<(CallId, u32)>,
    pub this: ThisRule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ScopeKind {
    File,
    /// A stretch, such as a default argument, that is evaluated outside the scope that it is written in.
    Outer,
    /// An example in the docs. It sees the file's names and no others.
    Example,
    Function,
    Block,
    /// Its definitions are members, and are names too, though not inside its functions.
    Class,
    /// Its definitions are members only.
    Members,
    /// The same, for a value written in place.
    Object,
    /// The same, for a type written in place.
    Shape,
    /// Its definitions are members and names.
    Namespace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TextKind {
    Comment,
    String,
    /// A string where a type is expected.
    TypeString,
    /// Code that the grammar leaves unparsed, such as a macro's body.
    Code,
}

impl Facts {
    /// The facts of a file that has no grammar.
    pub fn none() -> Facts {
        let span = Span { start: 0, end: u32::MAX };
        Facts {
            scopes: vec![Scope {
                span,
                kind: ScopeKind::File,
                parent: None,
                owner: None,
                passed_to: None,
                this: ThisRule::Usual,
            }],
            ..Facts::default()
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("facts are plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Facts> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn tokens(&self) -> impl Iterator<Item = (TokenId, &Token)> {
        self.tokens.iter().enumerate().map(|(index, token)| (TokenId::new(index), token))
    }

    pub fn tokens_in(&self, span: Span) -> impl Iterator<Item = (TokenId, &Token)> {
        let first = self.tokens.partition_point(|token| token.span.start < span.start);
        (first..self.tokens.len())
            .map(|index| (TokenId::new(index), &self.tokens[index]))
            .take_while(move |(_, it)| it.span.end <= span.end)
    }

    pub fn defs(&self) -> impl Iterator<Item = (DefId, &Def)> {
        self.defs.iter().enumerate().map(|(index, def)| (DefId::new(index), def))
    }

    pub fn scopes(&self) -> impl Iterator<Item = (ScopeId, &Scope)> {
        self.scopes.iter().enumerate().map(|(index, scope)| (ScopeId::new(index), scope))
    }

    pub fn token_at(&self, offset: u32) -> Option<TokenId> {
        let index = self.tokens.partition_point(|token| token.span.end <= offset);
        self.tokens.get(index).filter(|token| token.span.contains(offset)).map(|_| TokenId::new(index))
    }

    pub fn comment_or_string_at(&self, offset: u32) -> Option<(Span, TextKind)> {
        let index = self.comments_and_strings.partition_point(|(span, _)| span.end <= offset);
        self.comments_and_strings.get(index).copied().filter(|(span, _)| span.contains(offset))
    }

    pub fn import_statement_at(&self, offset: u32) -> Option<&ImportStatement> {
        let index = self.import_statements.partition_point(|statement| statement.whole.end <= offset);
        self.import_statements.get(index).filter(|statement| statement.whole.contains(offset))
    }

    /// The marks of the token at `span`.
    pub fn marks_at(&self, span: Span) -> TokenMarks {
        self.token_at(span.start).map(|id| self[id].marks).unwrap_or_default()
    }

    pub fn is_in_error(&self, offset: u32) -> bool {
        let index = self.errors.partition_point(|span| span.end <= offset);
        self.errors.get(index).is_some_and(|span| span.contains(offset))
    }

    pub fn scope_at(&self, offset: u32) -> ScopeId {
        let last_started = ScopeId::new(self.scopes.partition_point(|scope| scope.span.start <= offset).max(1) - 1);
        self.around(last_started).find(|&id| self[id].span.contains(offset)).unwrap_or(ScopeId::FILE)
    }

    /// `scope` and the scopes that it is written in.
    pub fn around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| self[id].parent)
    }

    /// The definitions that the scope itself gives this name.
    pub fn bound_in(&self, scope: ScopeId, name: &str) -> &[DefId] {
        self.bindings.get(&(scope, name.into())).map_or(&[], Vec::as_slice)
    }

    /// The definitions that `name` can mean at `token`.
    pub fn lookup(&self, token: &Token, name: &str) -> Vec<DefId> {
        let mut found = Vec::new();
        let (mut in_function, mut skip_next) = (false, false);
        for id in self.around(token.scope) {
            let kind = self[id].kind;
            if std::mem::replace(&mut skip_next, kind == ScopeKind::Outer) {
                continue;
            }
            let mut defs = self.bound_in(id, name);
            let is_ordered = |def: DefId| self[def].flags.intersects(Flags::ORDERED | Flags::FRESH);
            defs =
                &defs[..defs.partition_point(|&def| !is_ordered(def) || self[def].in_force_from() <= token.span.start)];
            if defs.last().is_some_and(|&last| self[last].is(Flags::FRESH)) {
                defs = &defs[defs.len() - 1..];
            }
            // A class body runs from the top, and its functions do not see it at all.
            let hidden = kind == ScopeKind::Class
                && (in_function || !defs.iter().any(|&def| self[def].whole.end <= token.span.start));
            if !hidden {
                found.extend(defs);
                if defs.iter().any(|&def| self[def].can_fill(token.role)) {
                    break;
                }
            }
            if kind == ScopeKind::Example {
                found.extend(self.bound_in(ScopeId::FILE, name));
                break;
            }
            in_function |= matches!(kind, ScopeKind::Function | ScopeKind::Block | ScopeKind::Class);
        }
        found
    }

    /// The declarations of the member `name` that `owner` has itself.
    pub fn member(&self, owner: DefId, name: &str) -> &[DefId] {
        self.members.get(&self[owner].symbol).and_then(|members| members.get(name)).map_or(&[], Vec::as_slice)
    }

    pub fn members(&self, owner: DefId) -> impl Iterator<Item = (&str, &Def)> {
        let members = self.members.get(&self[owner].symbol).into_iter().flatten();
        members.map(|(name, defs)| (name.as_str(), &self[defs[0]]))
    }

    /// Every declaration in this file of the symbol that `def` declares.
    pub fn declarations(&self, def: DefId) -> impl Iterator<Item = DefId> {
        let symbol = self[def].symbol;
        let first = self.by_symbol.partition_point(|&id| self[id].symbol < symbol);
        self.by_symbol[first..].iter().copied().take_while(move |&id| self[id].symbol == symbol)
    }

    /// The parameters that arguments fill, in order.
    pub fn parameters(&self, function: ScopeId) -> impl Iterator<Item = DefId> {
        let defs = self
            .tokens_in(self[function].span)
            .take(MAX_SIGNATURE_TOKENS)
            .filter(|(_, token)| token.form != Form::This);
        let is_parameter = move |def: &Def| {
            def.scope == function
                && (def.kind == SymbolKind::Parameter || def.is(Flags::PROPERTY))
                && !def.is(Flags::STATIC)
        };
        defs.filter_map(|(_, token)| token.def).filter(move |&def| is_parameter(&self[def]))
    }

    /// The class or object whose instance `this` is in `scope`.
    pub fn class_around(&self, scope: ScopeId) -> Option<DefId> {
        self.around(scope).find_map(|id| {
            let owner = self[id].owner?;
            if self[owner].kind == SymbolKind::Class || self[owner].is(Flags::EXTENSION) {
                return Some(owner);
            }
            let is_method = self[id].kind == ScopeKind::Function && self[id].this != ThisRule::Outer;
            (is_method && self[owner].is(Flags::MEMBER)).then_some(self[owner].parent?)
        })
    }

    /// The nearest named symbol around `offset`. A callback belongs to whatever it is written in.
    pub fn enclosing(&self, offset: u32) -> Option<DefId> {
        let named = |&id: &DefId| {
            let def = &self[id];
            let in_nameless_object = def.is(Flags::MEMBER) && def.parent.is_some_and(|it| self[it].is_anonymous());
            (def.kind.is_callable() || def.kind.is_type())
                && !def.is_anonymous()
                && !def.is(Flags::EXTENSION)
                && !def.name.contains(offset)
                && (!in_nameless_object || def.parent.is_some_and(|it| self[it].is(Flags::DEFAULT)))
        };
        let scope = self.scope_at(offset);
        let owner = self.around(scope).filter_map(|id| self[id].owner).find(named);
        let variable = || {
            self.around(scope).find(|&id| self[id].kind == ScopeKind::Function)?;
            let started = self.variables.partition_point(|&id| self[id].whole.start <= offset);
            self.variables[..started].last().copied().filter(|&id| self[id].whole.contains(offset))
        };
        owner.or_else(variable).map(|id| self[id].symbol)
    }

    /// Whether scope rules keep `def` inside a function or a block.
    pub fn is_local(&self, def: DefId) -> bool {
        let def = &self[def];
        let open = matches!(self[def.scope].kind, ScopeKind::File | ScopeKind::Namespace);
        !def.is(Flags::MEMBER) && !def.flags.intersects(Flags::UNBOUND | Flags::DEFAULT) && !open
    }
}

impl Def {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub fn is_anonymous(&self) -> bool {
        self.name.start == self.name.end
    }

    /// Whether it is a component, which is a whole file and goes by that file's name.
    pub fn is_file(&self) -> bool {
        self.is_anonymous() && self.is(Flags::DEFAULT | Flags::UNBOUND)
    }

    /// Where an ordered definition's name starts to mean it. A function can call itself.
    fn in_force_from(&self) -> u32 {
        if self.kind.is_callable() && self.body.is_some() { self.name.start } else { self.whole.end }
    }

    /// Types and values have separate names in some languages, so one need not hide the other.
    fn can_fill(&self, role: Role) -> bool {
        match self.kind {
            SymbolKind::Interface | SymbolKind::Type => role == Role::Type,
            // A type parameter.
            SymbolKind::Parameter if self.is(Flags::STATIC) => role == Role::Type,
            SymbolKind::Variable | SymbolKind::Parameter | SymbolKind::Function => role != Role::Type,
            _ => true,
        }
    }
}

impl Facts {
    /// The names that the file exports its own `name` under.
    pub fn exported_as<'a>(&'a self, name: &'a str, text: &'a Text) -> impl Iterator<Item = String> {
        let is_it = move |value: &Expr| matches!(*value, Expr::Token(it) if text.slice(self[it].span) == name);
        self.exports
            .iter()
            .filter(move |(export, values)| *export == name || values.iter().any(is_it))
            .map(|(export, _)| export.to_string())
    }
}
