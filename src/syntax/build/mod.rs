//! Turns a query's matches into tokens, expressions, definitions and exports.

mod arena;
mod patterns;

use std::cmp::Reverse;

use super::bind;
use super::captures::{Raw, RawDef, RawForm, Shape};
use super::expressions::Expr;
use super::facts::{
    DEFAULT_EXPORT, Def, DefId, Facts, Flags, Form, ImportStatement, Scope, ScopeId, ScopeKind, ThisRule, Token,
    TokenId, Visibility, WHOLE_EXPORT,
};
use super::lookups::{self, Lookup, RawLookup};
use super::marks::TokenMarks;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::Text;
use crate::lang::Language;
use arena::Arena;

/// How many wrappers or patterns deep an expression is followed.
const MAX_NESTING: usize = 32;
/// Each name is looked up through all the scopes around it.
const MAX_SCOPE_DEPTH: usize = 1000;

pub(super) fn facts(mut raw: Raw, text: &Text, language: Language) -> Option<Facts> {
    raw.tokens.retain(|(span, _)| span.start < span.end);
    raw.tokens.sort_unstable_by_key(|&(span, form)| (span.start, Reverse(span.end), Reverse(form)));
    raw.tokens.dedup_by(|inner, outer| outer.0.covers(inner.0));
    raw.settle_tentative(text);
    raw.defs.sort_by_key(|def| (def.name.start, def.pattern_index));
    raw.prefixed.sort_unstable_by_key(|(list, _)| list.range().len());
    raw.imports.sort_unstable();
    raw.imports.dedup();
    raw.statements.sort_unstable();
    raw.statements.dedup_by_key(|(whole, _)| *whole);
    raw.visibilities.sort_by_key(|&(declaration, _)| (declaration.start, Reverse(declaration.end)));
    let roles = innermost_roles(&mut raw.regions, raw.tokens.iter().map(|(span, _)| span.start));

    let facts = Facts { scopes: scope_tree(&mut raw.scopes)?, ..Facts::default() };
    let mut builder = FactsBuilder {
        raw: &raw,
        text,
        facts,
        arena: Arena::of(&raw),
        out_of_line: Vec::new(),
        assignments: Vec::new(),
    };
    builder.add_tokens(&roles);
    builder.add_expressions();
    builder.mark_aliased_exports();
    builder.add_parameters();
    for def in &raw.defs {
        let given = (def.kind == SymbolKind::Parameter).then(|| builder.parameter_at(def.name)).flatten();
        let value = given.or_else(|| def.value.map(|value| builder.shaped(value))).unwrap_or(Expr::Unknown);
        builder.define(def, def.name, value, 0);
    }
    builder.add_assignments();
    builder.add_extensions();
    builder.add_decorators();
    builder.add_visibilities();
    builder.add_import_statements();
    builder.add_owners();
    builder.add_exports();

    builder.facts.stars =
        raw.stars.iter().map(|&(span, value)| (builder.facts.scope_at(span.start), builder.star_path(value))).collect();

    let with_receiver = |RawLookup { lookup, receiver }: &RawLookup| {
        let receiver = receiver.map_or(Expr::Unknown, |span| builder.expr(span));
        Lookup { receiver, name: builder.expr(lookup.span), ..lookup.clone() }
    };
    let computed = raw.lookups.iter().map(with_receiver).collect();

    let FactsBuilder { mut facts, out_of_line, assignments, .. } = builder;
    bind::bind(&mut facts, text, language, bind::Pending { redirects: &raw.redirects, out_of_line, assignments });
    facts.lookups = lookups::settle(computed, &raw, &facts, text.as_str());
    Some(Facts { imports: raw.imports, comments_and_strings: raw.comments_and_strings, errors: raw.errors, ..facts })
}

/// The role of the innermost region around each of the ascending `offsets`.
pub(super) fn innermost_roles(regions: &mut [(Span, Role)], offsets: impl Iterator<Item = u32>) -> Vec<Role> {
    regions.sort_unstable_by_key(|&(span, role)| (span.start, Reverse(span.end), Reverse(role)));
    let mut upcoming = regions.iter().peekable();
    let mut open: Vec<&(Span, Role)> = Vec::new();
    let role_at = |offset| {
        open.extend(std::iter::from_fn(|| upcoming.next_if(|(span, _)| span.start <= offset)));
        while open.pop_if(|(span, _)| span.end <= offset).is_some() {}
        open.last().map_or(Role::Read, |(_, role)| *role)
    };
    offsets.map(role_at).collect()
}

fn scope_tree(spans: &mut Vec<(Span, ScopeKind)>) -> Option<Vec<Scope>> {
    spans.sort_unstable_by_key(|&(span, kind)| (span.start, Reverse(span.end), kind));
    spans.dedup();
    let mut scopes = Facts::none().scopes;
    let mut open = vec![0];
    for &(span, kind) in spans.iter() {
        while open.pop_if(|&mut index| !scopes[index].span.covers(span)).is_some() {}
        scopes.push(Scope {
            span,
            kind,
            parent: open.last().map(|&index| ScopeId::new(index)),
            owner: None,
            passed_to: None,
            this: ThisRule::Usual,
        });
        open.push(scopes.len() - 1);
        if open.len() > MAX_SCOPE_DEPTH {
            return None;
        }
    }
    Some(scopes)
}

struct FactsBuilder<'a> {
    raw: &'a Raw,
    text: &'a Text,
    facts: Facts,
    arena: Arena,
    out_of_line: Vec<(DefId, TokenId)>,
    assignments: Vec<(TokenId, Def)>,
}

impl FactsBuilder<'_> {
    fn add_tokens(&mut self, roles: &[Role]) {
        let token = |(&(span, _), &role)| Token {
            span,
            form: Form::Name,
            role,
            scope: self.facts.scope_at(span.start),
            def: None,
            is_non_executing: false,
            is_shorthand: false,
            marks: TokenMarks::around(self.text, span),
        };
        self.facts.tokens = self.raw.tokens.iter().zip(roles).map(token).collect();
        for (index, &(_, form)) in self.raw.tokens.iter().enumerate() {
            self.facts.tokens[index].form = match form {
                RawForm::Name => Form::Name,
                RawForm::Property => Form::Member(Expr::Unknown),
                RawForm::Member(receiver) => Form::Member(self.expr(receiver)),
                RawForm::Keyword(callee) => Form::Keyword(callee.map_or(Expr::Unknown, |callee| self.expr(callee))),
                RawForm::Import { module, default } => {
                    self.facts.tokens[index].role = Role::Import;
                    Form::Import { module, default }
                }
                RawForm::This => Form::This,
                RawForm::Super => Form::Super,
            };
        }
        for &(list, prefix) in &self.raw.prefixed {
            let prefix = self.expr(prefix);
            self.tokens_in(list)
                .filter(|token| token.form == Form::Name)
                .for_each(|token| token.form = Form::Member(prefix));
        }
        for &span in &self.raw.shorthands {
            self.tokens_in(span).for_each(|token| token.is_shorthand = true);
        }
        let bases = self.raw.bases.iter().map(|&(_, base)| (base, Role::Type));
        // A type's name that is called is a call.
        let (types, others): (Vec<_>, Vec<_>) = self.raw.roles.iter().partition(|(_, role)| *role == Role::Type);
        for (span, role) in bases.chain(types).chain(others) {
            self.set_role(span, role, 0);
        }
        for &span in &self.raw.inert {
            self.tokens_in(span).for_each(|token| token.form = Form::Inert);
        }
        for &span in &self.raw.non_executing {
            self.tokens_in(span).for_each(|token| token.is_non_executing = true);
        }
    }

    fn set_role(&mut self, span: Span, role: Role, depth: usize) {
        if let Expr::Token(token) = self.expr(span) {
            self.facts[token].role = role;
        } else if role == Role::Write && depth < MAX_NESTING {
            for &(_, element) in self.raw.patterns.get(&span).into_iter().flatten() {
                self.set_role(element, role, depth + 1);
            }
        }
    }

    fn tokens_in(&mut self, span: Span) -> impl Iterator<Item = &mut Token> {
        let first = self.facts.tokens.partition_point(|token| token.span.start < span.start);
        self.facts.tokens[first..].iter_mut().take_while(move |token| token.span.end <= span.end)
    }

    fn token(&self, span: Span) -> Option<TokenId> {
        self.facts.token_at(span.start).filter(|&id| self.facts[id].span == span)
    }

    fn scope(&self, span: Span) -> Option<ScopeId> {
        let around = self.facts.around(self.facts.scope_at(span.start));
        let mut same_start = around.take_while(|&id| self.facts[id].span.start == span.start);
        same_start.find(|&id| self.facts[id].span == span && self.facts[id].kind > ScopeKind::Example)
    }

    /// A path that was captured as one token is that token, and not its last name.
    fn star_path(&mut self, value: Shape) -> Expr {
        let whole = if let Shape::Same(span) = value { self.token(span) } else { None };
        whole.map_or_else(|| self.shaped(value), Expr::Token)
    }

    /// In `export { f as g }` and `exports.g = f`, `g` defines nothing: it is another name for `f`.
    fn mark_aliased_exports(&mut self) {
        for export in &self.raw.exports {
            let name = export.name.and_then(|name| self.token(name));
            let value = self.shaped(export.value);
            if let Expr::Token(token) = value {
                self.facts[token].role = Role::Export;
            }
            if let Some(name) = name.filter(|&name| value != Expr::Token(name))
                && matches!(value, Expr::Token(_) | Expr::Module(_))
            {
                self.facts[name].form = Form::Alias(value);
                self.facts[name].role = Role::Export;
            }
        }
    }

    /// Defines each name in the pattern at `span`, which is given `value`.
    fn define(&mut self, raw: &RawDef, span: Span, value: Expr, depth: usize) {
        if let Some(token) = self.token(span) {
            return self.define_name(raw, token, value);
        }
        if let Some(elements) = self.raw.patterns.get(&span).filter(|_| depth < MAX_NESTING) {
            for &(key, element) in elements {
                let Some(name) = key.and_then(|key| self.token(key)) else {
                    let share = if key.is_some() { Expr::Unknown } else { self.share_of(span, element, value) };
                    self.define(raw, element, share, depth + 1);
                    continue;
                };
                // `{ key: name } = value` reads `value.key`, and `name` stands for it from then on.
                self.facts[name].form = Form::Member(value);
                self.facts[name].role = if matches!(value, Expr::Module(_)) { Role::Import } else { Role::Read };
                let flags = raw.flags | Flags::ALIAS;
                self.define(&RawDef { flags, annotation: None, ..*raw }, element, Expr::Token(name), depth + 1);
            }
        } else if let Expr::Token(member) = self.expr(span) {
            self.facts[member].role = Role::Write;
            self.assignments.push((member, self.new_def(raw, member, value)));
            if raw.value.is_some() {
                self.assign(span, value, depth);
            }
        } else if matches!(self.expr(span), Expr::Projection(_)) {
            self.assign(span, value, depth);
        } else if raw.kind == SymbolKind::Module && raw.flags.contains(Flags::QUALIFIED) {
            // A dotted name that the grammar leaves in one piece defines its last part.
            if let Some((last, _)) = self.facts.tokens_in(span).last() {
                self.define_name(raw, last, value);
            }
        }
    }

    fn define_name(&mut self, raw: &RawDef, token: TokenId, value: Expr) {
        if matches!(self.facts[token].form, Form::Alias(_)) || self.facts[token].def.is_some() {
            return;
        }
        let mut def = self.new_def(raw, token, value);
        let is_constant = def.is(Flags::FRESH) && self.text.slice(def.name).starts_with(char::is_uppercase);
        let only_announces =
            def.flags.intersects(Flags::CALLABLE | Flags::EXTERN) && self.facts[def.scope].kind == ScopeKind::Block;
        if is_constant || only_announces {
            return;
        }
        let from_module = |value| match value {
            Expr::Token(key) => matches!(self.facts[key].form, Form::Member(Expr::Module(_))),
            value => matches!(value, Expr::Module(_)),
        };
        if def.kind == SymbolKind::Import || (def.kind == SymbolKind::Variable && from_module(value)) {
            def.kind = SymbolKind::Import;
            def.flags |= Flags::ALIAS;
            self.facts[token].role = Role::Import;
        } else if value != Expr::Token(token) {
            self.facts[token].role = Role::Definition;
        }
        let qualifier = if let Form::Member(qualifier) = self.facts[token].form { Some(qualifier) } else { None };
        let id = def.symbol;
        if let Some(Expr::Token(owner)) =
            raw.owner.map(|owner| self.expr(owner)).or(qualifier.filter(|_| def.is(Flags::QUALIFIED)))
        {
            def.flags |= Flags::UNBOUND;
            self.out_of_line.push((id, owner));
        }
        self.facts[token].def = Some(id);
        self.facts.defs.push(def);
    }

    fn new_def(&self, raw: &RawDef, token: TokenId, value: Expr) -> Def {
        let mut scope = self.facts[token].scope;
        if self.facts[scope].span == raw.whole && !raw.flags.contains(Flags::INNER) {
            scope = self.facts[scope].parent.unwrap_or(scope);
        }
        let marked = [self.facts[token].span, raw.whole].into_iter().filter_map(|span| self.raw.flags.get(&span));
        let flags = marked.fold(raw.flags, |flags, &more| flags | more);
        if flags.contains(Flags::HOIST) && raw.kind == SymbolKind::Parameter {
            // A prototype's parameters stay in their list. A definition's are its function's.
            scope = self.facts[scope].parent.filter(|&it| self.facts[it].kind == ScopeKind::Function).unwrap_or(scope);
        } else if flags.contains(Flags::HOIST) {
            scope = self.facts.around(scope).find(|&id| self.facts[id].kind != ScopeKind::Block).unwrap_or(scope);
        }
        Def {
            name: self.facts[token].span,
            body: raw.body.map(|body| body.start),
            flags,
            value,
            annotation: raw.annotation.map(|span| self.expr(span)),
            ..self.blank_def(
                raw.whole,
                if flags.contains(Flags::CALLABLE) && raw.kind == SymbolKind::Variable {
                    SymbolKind::Function
                } else {
                    raw.kind
                },
                scope,
            )
        }
    }

    fn blank_def(&self, whole: Span, kind: SymbolKind, scope: ScopeId) -> Def {
        Def {
            name: Span { start: whole.start, end: whole.start },
            whole,
            body: None,
            kind,
            symbol: DefId::new(self.facts.defs.len()),
            scope,
            parent: None,
            flags: Flags::empty(),
            visibility: Visibility::Unstated,
            value: Expr::Unknown,
            annotation: None,
            bases: Vec::new(),
            decorators: Vec::new(),
        }
    }

    fn def_named_at(&self, name: Span) -> Option<DefId> {
        self.facts[self.token(name)?].def
    }

    /// Makes up a definition for each body that extends a type, and for each member written on its own.
    fn add_extensions(&mut self) {
        for &(body, extended) in &self.raw.extensions {
            self.add_extension(body, self.expr(extended), extended);
        }
        let (qualified, local) =
            std::mem::take(&mut self.out_of_line).into_iter().partition(|&(id, _)| self.facts[id].is(Flags::QUALIFIED));
        self.out_of_line = local;
        for (member, owner) in Vec::into_iter(qualified) {
            let name = self.facts[owner].span;
            let extension = self.add_extension(name, Expr::Token(owner), name);
            self.facts[extension].scope = self.facts[member].scope;
            self.facts[member].parent = Some(extension);
        }
    }

    fn add_extension(&mut self, whole: Span, value: Expr, written: Span) -> DefId {
        let outside = self.scope(whole).and_then(|body| self.facts[body].parent).unwrap_or(ScopeId::FILE);
        let name = if let Expr::Token(token) = value {
            self.facts[token].span
        } else {
            Span { end: written.start, ..written }
        };
        let def = Def {
            name,
            value,
            flags: Flags::EXTENSION | Flags::UNBOUND,
            ..self.blank_def(whole, SymbolKind::Type, outside)
        };
        self.facts.defs.push(def);
        DefId::new(self.facts.defs.len() - 1)
    }

    /// A modifier is about the names that its declaration gives to the scope around it.
    fn add_visibilities(&mut self) {
        for &(declaration, visibility) in &self.raw.visibilities {
            let is_own = |&def: &DefId| !declaration.covers(self.facts[self.facts[def].scope].span);
            let declared: Vec<_> = self.defs_in(declaration).filter(is_own).collect();
            for def in declared {
                self.facts[def].visibility = visibility;
            }
        }
    }

    fn add_import_statements(&mut self) {
        let visibilities = &self.raw.visibilities;
        let statement = |&(whole, path): &(Span, Option<Span>)| {
            let modifier =
                visibilities.get(visibilities.partition_point(|(declaration, _)| declaration.start < whole.start));
            let visibility =
                modifier.filter(|(declaration, _)| *declaration == whole).map(|(_, visibility)| *visibility);
            ImportStatement {
                whole,
                path,
                names: self.defs_in(whole).collect(),
                visibility: visibility.unwrap_or_default(),
            }
        };
        self.facts.import_statements = self.raw.statements.iter().map(statement).collect();
    }

    fn defs_in(&self, span: Span) -> impl Iterator<Item = DefId> {
        self.facts.tokens_in(span).filter_map(|(_, token)| token.def)
    }

    /// Joins each body to its definition, and makes one up for a class, object or type that has none.
    fn add_owners(&mut self) {
        for id in (0..self.facts.defs.len()).map(DefId::new) {
            let def = &self.facts[id];
            let as_value = if let Expr::Body(body) = def.value { Some(body) } else { None };
            let Some(body) = as_value.or_else(|| self.scope(def.whole)).filter(|_| def.kind != SymbolKind::Parameter)
            else {
                continue;
            };
            match self.facts[body].owner.and_then(|outer| self.token(self.facts[outer].name)) {
                // In `const f = function g() {}`, `g` is a private name for `f`.
                Some(outer) if def.is(Flags::INNER) => {
                    self.facts[id].flags |= Flags::ALIAS;
                    self.facts[id].value = Expr::Token(outer);
                }
                Some(_) => {}
                None => self.facts[body].owner = Some(id),
            }
        }
        for body in (0..self.facts.scopes.len()).map(ScopeId::new) {
            let Scope { span, kind, parent, owner, .. } = self.facts[body];
            if kind.holds_only_members() && owner.is_none() {
                let kind = match kind {
                    ScopeKind::Object => SymbolKind::Variable,
                    ScopeKind::Shape => SymbolKind::Type,
                    _ => SymbolKind::Class,
                };
                let def = self.blank_def(span, kind, parent.unwrap_or(ScopeId::FILE));
                self.facts[body].owner = Some(def.symbol);
                self.facts.defs.push(def);
            }
        }
        let telling = Flags::OWN_THIS | Flags::OUTER_THIS;
        for (&function, flags) in self.raw.flags.iter().filter(|(_, flags)| flags.intersects(telling)) {
            let Some(function) = self.scope(function) else { continue };
            self.facts[function].this = if flags.contains(Flags::OWN_THIS) { ThisRule::Own } else { ThisRule::Outer };
        }
        for (&body, _) in self.raw.flags.iter().filter(|(_, flags)| flags.contains(Flags::OPEN)) {
            let Some(object) = self.scope(body).and_then(|body| self.facts[body].owner) else { continue };
            self.facts[object].bases.push(Expr::Unknown);
        }
        for &(body, base) in &self.raw.bases {
            let Some(class) = self.scope(body).and_then(|body| self.facts[body].owner) else { continue };
            let base = self.expr(base);
            self.facts[class].bases.push(base);
        }
    }

    fn add_exports(&mut self) {
        for export in &self.raw.exports {
            match (export.name, self.shaped(export.value)) {
                (Some(name), _) => self.export_names(name, 0),
                (None, value) => {
                    if let Expr::Body(body) = value
                        && let Some(owner) = self.facts[body].owner
                    {
                        self.facts[owner].flags |= Flags::DEFAULT;
                    }
                    let name = if export.flags.contains(Flags::DEFAULT) { DEFAULT_EXPORT } else { WHOLE_EXPORT };
                    self.facts.exports.entry(name.into()).or_default().push(value);
                }
            }
        }
    }

    /// Exports each name in the pattern at `span`. What a namespace exports is not the file's.
    fn export_names(&mut self, span: Span, depth: usize) {
        if let Some(token) = self.token(span) {
            let scope = self.facts[token].scope;
            let own_body = |id: ScopeId| self.facts[id].owner.is_some_and(|owner| self.facts[owner].name == span);
            if !self.facts.around(scope).any(|id| self.facts[id].kind == ScopeKind::Namespace && !own_body(id)) {
                self.facts.exports.entry(self.text.slice(span).into()).or_default().push(Expr::Token(token));
            }
        } else if depth < MAX_NESTING {
            for &(_, element) in self.raw.patterns.get(&span).into_iter().flatten() {
                self.export_names(element, depth + 1);
            }
        }
    }
}
