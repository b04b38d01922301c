//! SQLAlchemy, with Flask's extension and SQLModel: the strings and keywords that name a model's attributes, and the
//! names that the database has of the code's.

mod stored;

use std::sync::Arc;

use super::code::class_at;
use super::{Code, Contract, Framework, Frameworks, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Words, is_among, is_word_char};
use crate::resolve::{Decl, Source};

pub(super) struct SqlAlchemy;

const FAMILY: &str = "python";
const COLUMNS: &str = "Column mapped_column";
const RELATIONS: &str = "relationship Relationship backref";
/// The strings of these options are Python, in which each model goes by its name.
const EVALUATED: &str = "argument foreign_keys order_by primaryjoin secondaryjoin remote_side";

impl Framework for SqlAlchemy {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn packages(&self) -> &'static str {
        "sqlalchemy flask_sqlalchemy alembic"
    }

    fn provides(&self, cx: &Frameworks, function: &Code) -> bool {
        is_of_extension(cx, function)
    }

    fn members_of_base(&self, cx: &Frameworks, base: &Code) -> Option<&'static str> {
        let is_declarative = |made: &Code| (made.is("declarative_base") && made.is_from("sqlalchemy")).then_some(());
        ((base.is("Model") && is_of_extension(cx, base)) || cx.trace(base, is_declarative).is_some())
            .then_some("query query_class metadata registry")
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        let model = if symbol.kind() == SymbolKind::Class { Some(symbol.clone()) } else { symbol.owner() };
        if !model.is_some_and(|model| is_mapped(&model)) {
            return Vec::new();
        }
        let mut ties = Vec::from_iter(own_column(symbol));
        for source in cx.holding(FAMILY, [symbol.name()]) {
            ties.extend(Code::calls_of(&source, RELATIONS).flat_map(|call| in_relation(cx, &call, symbol)));
            if symbol.kind() == SymbolKind::Field {
                ties.extend(Code::calls(&source).filter_map(|call| in_call(cx, &call, symbol)));
            }
        }
        ties
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        Vec::from_iter(match symbol.kind() {
            SymbolKind::Class => stored::table(cx, symbol),
            SymbolKind::Field => stored::column(cx, symbol).or_else(|| stored::case(cx, symbol)),
            _ => None,
        })
    }
}

/// Whether a chain starts at the object that Flask's extension makes, as `db.session.add` does.
fn is_of_extension(cx: &Frameworks, chain: &Code) -> bool {
    let start = std::iter::successors(chain.receiver(), Code::receiver).last();
    let is_made =
        |made: &Code| (made.is_call() && made.is("SQLAlchemy") && made.is_from("flask_sqlalchemy")).then_some(());
    start.is_some_and(|start| cx.trace(&start, is_made).is_some())
}

/// A mixin declares columns too, and a model may inherit all of its own.
fn is_mapped(class: &Decl) -> bool {
    let (source, whole) = (&class.source, class.def().whole);
    let mut words = source.facts.tokens_in(whole).map(|(id, _)| source.word(id));
    let is_sign = |word| is_among(COLUMNS, word) || is_among("relationship Mapped SQLModel __tablename__", word);
    class.kind() == SymbolKind::Class && (words.any(is_sign) || stored::is_table(class))
}

/// A column that is given its attribute's name keeps that.
fn own_column(field: &Decl) -> Option<Tie> {
    let name = Some(Code::value_of(field)).filter(|made| made.is(COLUMNS))?.argument(0, "name")?;
    let span = name.expr.string().filter(|_| name.string() == Some(field.name()))?;
    Some(Tie::new(&field.source, span, "is the name of its column").kept())
}

/// Makes a tie sure, or leads it to a namesake, by the models that go by `model`. Nothing, if none has such a member.
fn on_model(cx: &Frameworks, model: &str, member: &Decl, tie: Tie) -> Option<Tie> {
    let sources = cx.holding(FAMILY, [model]);
    let classes = sources.iter().flat_map(|source| source.symbols_named(model)).filter(is_mapped);
    let found = Vec::from_iter(classes.map(|class| cx.member(&class, member.name())));
    match &found[..] {
        [] => Some(tie.sure_if(false)),
        [only] => only.clone().map(|only| Tie { other: Some(only).filter(|only| only != member), ..tie }),
        several => several.iter().flatten().any(|one| one == member).then(|| tie.sure_if(false)),
    }
}

fn in_relation(cx: &Frameworks, relation: &Code, symbol: &Decl) -> Vec<Tie> {
    let (source, words) = (&relation.source, Words::new([symbol.name()]));
    // SQLModel passes these on from a dictionary.
    let passed = relation.entry("sa_relationship_kwargs");
    let options = relation.entries().chain(passed.iter().flat_map(Code::entries));
    let options = options.filter(|(key, _)| is_among(EVALUATED, source.text.slice(*key))).map(|(_, value)| value);
    let target = relation.item(0).filter(|_| !relation.is("backref"));
    let mut ties = Vec::new();
    for string in options.chain(target).flat_map(|value| value.strings_within()) {
        for word in words.find(source.text.slice(string).as_bytes()) {
            let span = Span { start: string.start + word.start, end: string.start + word.end };
            let tie = Tie::new(source, span, "a relationship names it");
            let lead = source.text.slice(Span { end: span.start, ..string }).strip_suffix('.');
            ties.extend(match lead.and_then(|lead| lead.rsplit(|c| !is_word_char(c)).next()) {
                _ if symbol.kind() == SymbolKind::Class => {
                    Some(tie.with_role(Role::Type).sure_if(is_only_model(cx, symbol)))
                }
                Some(model) => on_model(cx, model, symbol, tie),
                None => Some(tie.sure_if(false)),
            });
        }
    }
    let back = relation.entry("back_populates").filter(|back| back.string() == Some(symbol.name()));
    let back = back.and_then(|back| back.span()).filter(|_| symbol.kind() == SymbolKind::Field);
    ties.extend(back.and_then(|span| {
        on_model(
            cx,
            &target_of(relation).unwrap_or_default(),
            symbol,
            Tie::new(source, span, "a relationship leads back to it"),
        )
    }));
    ties
}

fn is_only_model(cx: &Frameworks, model: &Decl) -> bool {
    let sources = cx.holding(FAMILY, [model.name()]);
    sources.iter().flat_map(|source| source.symbols_named(model.name())).filter(is_mapped).count() == 1
}

/// The model that a relationship is given, or else the last in its annotation, as in `Mapped[list["Note"]]`.
fn target_of(relation: &Code) -> Option<String> {
    let (source, span): (&Arc<Source>, _) = (&relation.source, relation.span()?);
    let field = source.facts.defs.iter().find(|def| def.value == relation.expr);
    let declared = field.map(|field| Span { start: field.name.end, end: span.start });
    let written = source.text.slice(relation.item(0).and_then(|first| first.span()).or(declared)?);
    let mut names = written.rsplit(|c| !is_word_char(c)).filter(|name| name.starts_with(char::is_uppercase));
    names.find(|&name| name != "None").map(str::to_owned)
}

/// The keyword of a constructor or of `filter_by`, or the string of `validates` or `synonym`, that names a field.
fn in_call(cx: &Frameworks, call: &Code, field: &Decl) -> Option<Tie> {
    let (source, name) = (&call.source, field.name());
    let has_it = |class: &Decl| cx.member(class, name).as_ref() == Some(field);
    if call.is("validates synonym association_proxy") {
        let (position, string) = call.items().enumerate().find(|(_, item)| item.string() == Some(name))?;
        let tie = Tie::new(source, string.span()?, "a string names the attribute");
        if call.is("association_proxy") && position > 0 {
            return Some(tie.sure_if(false));
        }
        return class_at(source, tie.span.start).filter(has_it).map(|_| tie);
    }
    let (key, _) = call.entries().find(|(key, _)| source.text.slice(*key) == name)?;
    let tie = Tie::new(source, key, "a keyword names the attribute");
    if !call.is("filter_by") {
        let class = cx.symbol(&call.callee()).filter(|class| class.kind() == SymbolKind::Class && has_it(class))?;
        return cx.member(&class, "__init__").is_none().then(|| tie.with_role(Role::Write));
    }
    // The keywords are of the model that was joined last, or else of the one that is asked for.
    let links = std::iter::successors(call.receiver(), Code::receiver);
    let mut named = links
        .map(|link| if link.is_call() && link.is("join outerjoin query select") { link.item(0) } else { Some(link) });
    let first = named.find(|named| named.as_ref().is_none_or(|it| !it.is_call() && !it.is("query"))).flatten();
    match first.and_then(|named| cx.symbol(&named)).filter(|class| class.kind() == SymbolKind::Class) {
        Some(class) => {
            Some(Tie { other: cx.member(&class, name).filter(|found| found != field), ..tie }.sure_if(has_it(&class)))
        }
        None => Some(tie.sure_if(false)),
    }
}
