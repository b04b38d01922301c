//! The class of an expression, where Django makes the value and so no server knows it: `user.profile`, or a query's row.
//!
//! It answers only if all that the expression is given is of one class.

use std::sync::Arc;

use super::lookups::model_of_class;
use super::models::{self, MANAGERS, METHODS};
use super::{FAMILY, settings};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::code::{class_at, separated};
use crate::frameworks::values::{assignments, parameters, results};
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{ContainerKind, Expr, Flags, Form, Selector, Token};

/// How many expressions are looked at for one answer.
const MAX_WORK: usize = 300;
/// The arguments of a function whose name is in more files than this are not looked for.
const MAX_CALLING_FILES: usize = 50;
const OF_REQUESTS: &str = "user session method path body headers scheme content_type encoding site data auth version";

#[derive(Clone, PartialEq)]
pub(super) enum Inferred {
    /// As `None` is, which agrees with any class.
    Nothing,
    One(Decl),
    /// A query, a manager or a list.
    Many(Decl),
    Unknown,
}

impl Inferred {
    pub fn of(cx: &Frameworks, code: &Code) -> Inferred {
        Inference::new(cx).expression(code)
    }

    /// What is known of something that can be any of these. Plain classes may agree in a base, which models must not:
    /// a lookup goes by the fields of the very model.
    pub fn common(cx: &Frameworks, all: impl IntoIterator<Item = Inferred>) -> Inferred {
        let both = |common: Inferred, next: Inferred| match (common, next) {
            (Inferred::Nothing, other) | (other, Inferred::Nothing) => Some(other),
            (Inferred::One(one), Inferred::One(other)) if one != other && !models::is_model(cx, &one) => {
                let others = cx.ancestry(&other).0;
                cx.ancestry(&one).0.into_iter().find(|base| others.contains(base)).map(Inferred::One)
            }
            (one, other) => (one == other).then_some(one),
        };
        let mut all = all.into_iter();
        let common =
            all.try_fold(Inferred::Nothing, |common, next| both(common, next).filter(|it| *it != Inferred::Unknown));
        common.unwrap_or(Inferred::Unknown)
    }

    /// What a member is, or gives when it is called. `spelled` is the last name of what holds this.
    pub fn member(&self, cx: &Frameworks, spelled: &str, name: &str) -> Inferred {
        Inference::new(cx).member(self, name, &|word| has_word(spelled, word))
    }

    /// For a search, where to have found nothing tells nothing.
    pub fn or_unknown(self) -> Inferred {
        if self == Inferred::Nothing { Inferred::Unknown } else { self }
    }

    /// The user of a request.
    pub fn user(cx: &Frameworks) -> Inferred {
        settings::user_model(cx).map_or(Inferred::Unknown, Inferred::One)
    }

    pub fn element(self) -> Inferred {
        match self {
            Inferred::Many(class) => Inferred::One(class),
            Inferred::Nothing => Inferred::Nothing,
            Inferred::One(_) | Inferred::Unknown => Inferred::Unknown,
        }
    }

    pub fn instance(self) -> Option<Decl> {
        if let Inferred::One(class) = self { Some(class) } else { None }
    }

    pub fn rows(self) -> Option<Decl> {
        if let Inferred::Many(class) = self { Some(class) } else { None }
    }
}

/// Makes a tie sure, or leads it to a namesake, by the class that `member`'s name is looked up on.
pub(super) fn looked_up_on(cx: &Frameworks, class: &Decl, member: &Decl, tie: Tie) -> Option<Tie> {
    let found = cx.member(class, member.name())?;
    if found == *member {
        return Some(tie.sure_if(true));
    }
    let inherits = |heir: &Decl, base: &Decl| cx.ancestry(heir).0.contains(base);
    let owner = member.owner()?;
    (!inherits(&owner, class) && !inherits(class, &owner)).then(|| Tie { other: Some(found), ..tie })
}

/// The reads and writes of a field on the instances of a known class.
pub(super) fn uses(cx: &Frameworks, field: &Decl) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in cx.holding(FAMILY, [field.name()]).iter().filter(|source| !models::is_migration(source)) {
        for token in source.tokens_named(field.name()).iter().map(|&token| &source.facts[token]) {
            let Form::Member(receiver) = token.form else { continue };
            let Some(class) = Inferred::of(cx, &Code::new(source, receiver)).instance() else { continue };
            let tie = Tie::new(source, token.span, format!("its receiver is always of {}", class.name()));
            ties.extend(looked_up_on(cx, &class, field, tie.with_role(token.role)));
        }
    }
    ties
}

/// Whether a model's field is spelled as a member of the request that a view or a template is given.
pub(super) fn is_of_request(cx: &Frameworks, source: &Arc<Source>, span: Span, field: &Decl) -> bool {
    let is_given = |request: Code| match request.receiver() {
        Some(view) => view.is("self"),
        None => cx.symbol(&request).is_some_and(|it| it.kind() == SymbolKind::Parameter),
    };
    let is_on_request = || {
        if let Some(token) = source.facts.token_at(span.start) {
            return Code::token(source, token).receiver().filter(|on| on.is("request")).is_some_and(is_given);
        }
        let lead = source.text.as_str()[..span.range().start].strip_suffix("request.");
        source.language.is_none() && lead.is_some_and(|lead| lead.ends_with([' ', '{', '=', ':']))
    };
    // The rows of a model such as `LeaveRequest` may well go by `request`.
    let has_rows_called_so = || {
        let fields = models::fields(cx);
        let mut named = fields.iter().filter_map(Decl::owner).filter(|model| has_word(model.name(), "request"));
        named.any(|model| cx.member(&model, field.name()).is_some())
    };
    is_among(OF_REQUESTS, field.name()) && is_on_request() && models::is_field(cx, field) && !has_rows_called_so()
}

struct Inference<'a> {
    cx: &'a Frameworks<'a>,
    /// The expressions that are being worked out. One that leads back to itself adds nothing.
    open: Vec<Code>,
    work: usize,
}

impl<'a> Inference<'a> {
    fn new(cx: &'a Frameworks<'a>) -> Inference<'a> {
        Inference { cx, open: Vec::new(), work: 0 }
    }

    fn any_of(&mut self, all: impl IntoIterator<Item = Code>) -> Inferred {
        Inferred::common(self.cx, all.into_iter().map(|code| self.expression(&code)))
    }

    fn expression(&mut self, code: &Code) -> Inferred {
        self.work += 1;
        if self.open.contains(code) {
            return Inferred::Nothing;
        }
        if self.work > MAX_WORK {
            return Inferred::Unknown;
        }
        self.open.push(code.clone());
        let facts = &code.source.facts;
        let inferred = match code.expr {
            Expr::Null => Inferred::Nothing,
            Expr::Choice(_) => self.any_of(code.items()),
            Expr::Token(_) => self.name(code),
            Expr::Call(_) => self.call(code),
            Expr::Projection(id) => self.part(&code.part(facts[id].value), facts[id].selector),
            Expr::Container(id) if facts[id].kind != ContainerKind::Mapping => {
                self.any_of(code.items()).instance().map_or(Inferred::Unknown, Inferred::Many)
            }
            _ => Inferred::Unknown,
        };
        self.open.pop();
        inferred
    }

    fn part(&mut self, whole: &Code, selector: Selector) -> Inferred {
        match (selector, whole.receiver()) {
            (Selector::Position(0), Some(rows)) if whole.is(METHODS.pair) => self.expression(&rows).element(),
            (Selector::Rest, _) => self.expression(whole),
            (Selector::Context, _) => Inferred::Unknown,
            _ => self.expression(whole).element(),
        }
    }

    fn call(&mut self, call: &Code) -> Inferred {
        let cx = self.cx;
        let mut given = || {
            let first = call.item(0)?;
            models::model_named(cx, &first).or_else(|| self.expression(&first).rows())
        };
        if call.is("get_object_or_404 aget_object_or_404") {
            return given().map_or(Inferred::Unknown, Inferred::One);
        }
        if call.is("get_list_or_404 list sorted reversed") && call.receiver().is_none() {
            return given().map_or(Inferred::Unknown, Inferred::Many);
        }
        match cx.symbol(&call.callee()) {
            Some(class) if class.kind() == SymbolKind::Class => Inferred::One(class),
            // To call a variable is not to read it.
            Some(value) if !value.kind().is_callable() => Inferred::Unknown,
            _ => self.expression(&call.callee()),
        }
    }

    fn name(&mut self, name: &Code) -> Inferred {
        let cx = self.cx;
        let Some(receiver) = name.receiver().filter(|receiver| !cx.is_namespace(receiver)) else {
            let is_manager = |model: &Decl| {
                is_among(MANAGERS, name.name())
                    || cx.member(model, name.name()).is_some_and(|member| models::is_manager(&member))
            };
            let model = name.receiver().and_then(|class| models::model_named(cx, &class)).filter(is_manager);
            let symbols = cx.symbols(name);
            return match model {
                Some(model) => Inferred::Many(model),
                None if symbols.is_empty() => Inferred::Unknown,
                None => Inferred::common(cx, symbols.iter().map(|symbol| self.symbol(symbol))),
            };
        };
        if receiver.is("super") {
            let heir = receiver.span().and_then(|span| class_at(&receiver.source, span.start));
            let is_djangos =
                |heir: &Decl| cx.ancestry(heir).0[1..].iter().all(|base| cx.member(base, name.name()).is_none());
            return heir.filter(is_djangos).map_or(Inferred::Unknown, |heir| model_behind(cx, &heir, name.name()));
        }
        let owner = self.expression(&receiver);
        self.member(&owner, name.name(), &|word| cx.trace(&receiver, |value| is_called(cx, value, word)).is_some())
    }

    /// `is_called` says whether the owner goes by a word, which is all that tells of a dependency's object.
    fn member(&mut self, owner: &Inferred, name: &str, is_called: &dyn Fn(&str) -> bool) -> Inferred {
        let cx = self.cx;
        match owner {
            Inferred::Many(_) if is_among(METHODS.same_rows, name) => owner.clone(),
            Inferred::Many(model) if is_among(METHODS.instance, name) => Inferred::One(model.clone()),
            Inferred::Many(_) => Inferred::Unknown,
            Inferred::One(class) if let Some(member) = cx.member(class, name) => self.symbol(&member),
            _ if is_called("request") => self.set_on_requests(name),
            Inferred::One(class) if !models::is_model(cx, class) => model_behind(cx, class, name),
            Inferred::One(class) => way_back(cx, name, |field| {
                let target = models::target(cx, &Code::value_of(field));
                target.map_or_else(|| is_called(field.name()), |target| cx.ancestry(class).0.contains(&target))
            }),
            // Only a relation gives anything such a name.
            Inferred::Nothing | Inferred::Unknown if name.ends_with("_set") => way_back(cx, name, |_| true),
            Inferred::Nothing | Inferred::Unknown => way_back(cx, name, |field| is_called(field.name())),
        }
    }

    /// What middleware puts on a request under a name.
    fn set_on_requests(&mut self, name: &str) -> Inferred {
        // Django sets the user itself.
        if name == "user" {
            return Inferred::user(self.cx);
        }
        let mut values = Vec::new();
        for source in &self.cx.holding(FAMILY, [name]) {
            let is_it = |target: &Code| target.is(name) && target.receiver().is_some_and(|on| on.is("request"));
            let stores = source.facts.assignments.iter().filter(|store| is_it(&Code::new(source, store.target)));
            values.extend(stores.map(|store| Code::new(source, store.value)));
        }
        if values.is_empty() { Inferred::Unknown } else { self.any_of(values) }
    }

    /// What a variable holds, or a function gives.
    fn symbol(&mut self, symbol: &Decl) -> Inferred {
        let (cx, value) = (self.cx, Code::value_of(symbol));
        if let Some(class) = declared_class(cx, symbol) {
            return Inferred::One(class);
        }
        match symbol.kind() {
            SymbolKind::Field if models::is_field(cx, symbol) => {
                let inferred = if models::is_to_one(symbol) { Inferred::One } else { Inferred::Many };
                models::target(cx, &value).map_or(Inferred::Unknown, inferred)
            }
            SymbolKind::Parameter => {
                Inferred::common(cx, [self.parameter(symbol), self.any_of(assignments(symbol, None).0)])
            }
            SymbolKind::Variable | SymbolKind::Field => match assignments(symbol, None).0 {
                // It is set somewhere else.
                values if values.iter().all(|value| value.expr == Expr::Null) => Inferred::Unknown,
                values => self.any_of(values),
            },
            SymbolKind::Function | SymbolKind::Method if !results(symbol).is_empty() => self.any_of(results(symbol)),
            _ => Inferred::Unknown,
        }
    }

    fn parameter(&mut self, parameter: &Decl) -> Inferred {
        let Some(function) = parameter.parent() else { return Inferred::Unknown };
        if parameter.def().is(Flags::RECEIVER) {
            return function.owner().map_or(Inferred::Unknown, Inferred::One);
        }
        // An admin's action is given the rows that were chosen.
        if parameter.name() == "queryset" {
            let rows = |admin: &Decl| model_of_class(self.cx, admin).map_or(Inferred::Unknown, Inferred::Many);
            if let rows @ Inferred::Many(_) = Inferred::common(self.cx, admins_of(self.cx, &function).iter().map(rows))
            {
                return rows;
            }
        }
        if let Some(model) = serialized_by(self.cx, &function) {
            return Inferred::One(model);
        }
        if let Some(signal) = Code::decorators(&function).find(|decorator| decorator.is("receiver")) {
            let sender = signal.entry("sender").filter(|_| parameter.name() == "instance");
            return sender
                .and_then(|sender| models::model_named(self.cx, &sender))
                .map_or(Inferred::Unknown, Inferred::One);
        }
        arguments_for(self.cx, &function, parameter).map_or(Inferred::Unknown, |arguments| self.any_of(arguments))
    }
}

/// The one class that a symbol is declared to have. A caller may pass anything that is like a plain class, so such a one
/// counts only for what a function returns.
fn declared_class(cx: &Frameworks, symbol: &Decl) -> Option<Decl> {
    let [declared] = &cx.resolver.resolve_expr(&symbol.source, symbol.def().annotation?)[..] else { return None };
    let class = declared.symbol().filter(|class| class.kind() == SymbolKind::Class && !class.source.is_foreign())?;
    let class = cx.resolver.canonical(class);
    let bases = cx.ancestry(&class).1;
    let is_plain_result = symbol.kind().is_callable() && bases.is_empty();
    (is_plain_result || bases.iter().any(|base| base.is_from("django rest_framework"))).then_some(class)
}

/// The class of a method, or those that list a function among their `actions`, if nothing else names it.
fn admins_of(cx: &Frameworks, action: &Decl) -> Vec<Decl> {
    if let Some(owner) = action.owner() {
        return vec![owner];
    }
    let mut admins = Vec::new();
    for source in cx.holding(FAMILY, [action.name()]) {
        let tokens = source.tokens_named(action.name()).iter().map(|&token| &source.facts[token]);
        for read in tokens.filter(|token| token.def.is_none() && token.form == Form::Name) {
            let list = source.symbols_named("actions").find(|list| list.def().whole.covers(read.span));
            let Some(admin) = list.and_then(|list| list.owner()) else { return Vec::new() };
            admins.push(admin);
        }
    }
    admins
}

/// The model whose instance a serializer gives to the method of a `SerializerMethodField`.
fn serialized_by(cx: &Frameworks, method: &Decl) -> Option<Decl> {
    let class = method.owner()?;
    let field = cx.member(&class, method.name().strip_prefix("get_")?)?;
    model_of_class(cx, &cx.member(&class, "Meta")?).filter(|_| Code::value_of(&field).is("SerializerMethodField"))
}

/// What a member is that a form, a serializer or a view inherits from Django.
fn model_behind(cx: &Frameworks, class: &Decl, name: &str) -> Inferred {
    let options = cx.member(class, "Meta").unwrap_or_else(|| class.clone());
    let gives_instance = is_among("instance save object get_object", name);
    gives_instance.then(|| model_of_class(cx, &options)).flatten().map_or(Inferred::Unknown, Inferred::One)
}

/// All that a parameter is given, if each mention of its function is a call that shows that.
fn arguments_for(cx: &Frameworks, function: &Decl, parameter: &Decl) -> Option<Vec<Code>> {
    let is_called_by_others = !function.def().decorators.is_empty()
        || function.name().starts_with("__")
        || Code::calls_of(&function.source, function.name())
            .any(|call| call.receiver().is_some_and(|on| on.is("super")));
    let position =
        parameters(function).iter().filter(|own| !own.def().is(Flags::RECEIVER)).position(|own| own == parameter);
    let position =
        position.filter(|_| !is_called_by_others && cx.files_holding([function.name()]).len() <= MAX_CALLING_FILES)?;
    let mut arguments = Vec::new();
    for source in cx.holding(FAMILY, [function.name()]) {
        let is_use = |token: &Token| token.def.is_none() && matches!(token.form, Form::Name | Form::Member(_));
        let uses = source.tokens_named(function.name()).iter().filter(|&&token| is_use(&source.facts[token]));
        let calls: Vec<_> = Code::calls_of(&source, function.name()).collect();
        let spreads = |call: &Code| call.spreads().next().is_some();
        if uses.count() != calls.len() || calls.iter().any(spreads) {
            return None;
        }
        for call in calls.iter().filter(|call| cx.symbol(&call.callee()).is_none_or(|called| called == *function)) {
            arguments.push(call.argument(position, parameter.name()).unwrap_or_else(|| Code::value_of(parameter)));
        }
    }
    Some(arguments).filter(|arguments| !arguments.is_empty())
}

/// What the accessor gives that a relation adds to its target. `leads_here` says whether the owner is that target.
fn way_back(cx: &Frameworks, accessor: &str, leads_here: impl Fn(&Decl) -> bool) -> Inferred {
    let fields = models::fields(cx);
    let relations =
        fields.iter().filter(|field| models::accessor(field).as_deref() == Some(accessor) && leads_here(field));
    let gives = |field: &Decl| {
        let inferred = if Code::value_of(field).is("OneToOneField") { Inferred::One } else { Inferred::Many };
        field.owner().map_or(Inferred::Unknown, inferred)
    };
    Inferred::common(cx, relations.map(gives)).or_unknown()
}

/// Whether a value goes by a word, or is of a model that does, as `User.objects.get()` and `order.owner` may for `user`.
fn is_called(cx: &Frameworks, value: &Code, word: &str) -> Option<()> {
    let model = value.receiver().filter(|rows| rows.is(MANAGERS)).and_then(|rows| rows.receiver());
    let fields = models::fields(cx);
    let targets = fields.iter().filter(|field| field.name() == value.name() && models::is_to_one(field));
    let targets = targets.filter_map(|field| Code::value_of(field).argument(0, "to"));
    [value.clone()].into_iter().chain(model).chain(targets).any(|named| has_word(named.name(), word)).then_some(())
}

fn has_word(name: &str, word: &str) -> bool {
    let name = if name.contains(char::is_lowercase) { separated(name, '_') } else { name.to_lowercase() };
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches("_model");
    name.strip_suffix(word).is_some_and(|start| start.is_empty() || start.ends_with('_'))
}
