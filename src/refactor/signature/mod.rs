//! Adds, removes and reorders the parameters of a function, with its override family and all their calls.

mod aliases;
mod calls;
mod change;
mod declarations;
mod dispatch;
mod imports;
mod probes;

use std::cmp::Reverse;
use std::sync::Arc;

use super::draft::Draft;
use super::family::{Gathered, gather};
use super::occurrences;
use super::respelling::is_beyond_servers;
use crate::audit::{Finding, Verdict};
use crate::base::model::{Choices, Error, ErrorKind, Result, Role, SignatureChange, Span, SymbolKind};
use crate::base::text::is_among;
use crate::edit::{Edit, Edits};
use crate::lang::{ImportedName, ParameterRole, Traits, WrittenArguments, WrittenParameter};
use crate::locate;
use crate::query::Query;
use crate::resolve::{Decl, Resolution, Source};
use crate::syntax::{Expr, Flags, Form, Token, TokenId, TokenMarks};
use calls::{NewCall, WrittenCall};
use change::{NewParameter, NewSignature};
use declarations::DeclaredSignature;

pub(super) fn change<'a>(
    query: &'a Query<'a>,
    input: &str,
    asked: &SignatureChange,
    choices: &'a Choices,
) -> Result<Draft<'a>> {
    let mut draft = Draft::new(query, choices)?;
    let symbol = function_named(query, input)?;
    draft.begin(symbol.source.path(), format!("change the signature of {}", query.show.id(&symbol)))?;
    // Overloads come before the implementation, which takes all that they do.
    let own = query.resolver.declarations(&symbol).iter().filter_map(DeclaredSignature::of).next_back();
    let own = own.ok_or_else(|| cannot(query, &symbol, "it writes no parameters of its own"))?;
    let change = NewSignature::new(own.parameters.clone(), asked, own.rules)?;
    dispatch::check(query, &symbol, &change)?;

    let known = draft.blockers.len();
    let Gathered { family, mut findings, mentions } = gather(&mut draft, &symbol)?;
    for finding in &mut findings {
        finding.is_settled |= is_beyond_servers(query, &symbol, finding);
    }
    aliases::follow(&mut draft, &symbol, &mut findings)?;
    // A call that is not seen stays right. But a decorator may go by the parameters themselves.
    let is_harmless = own.rules.has_keywords() && change.only_appends_optional() && change.value.is_none();
    let is_only_wrapped = |member: &Decl| {
        member.def().decorators.iter().all(|decorator| crate::audit::wrapping_by(query, member, decorator).is_some())
    };
    if is_harmless && family.iter().all(is_only_wrapped) {
        draft.blockers.truncate(known);
    }

    let implementations = dispatch::implementations(&mut draft, &symbol, &mut findings);
    let declared = family.iter().flat_map(|member| query.resolver.declarations(member)).chain(implementations);
    let in_macros = findings.iter().filter_map(|it| DeclaredSignature::in_macro(&it.source, it.span));
    let declarations = Vec::from_iter(declared.filter_map(|it| DeclaredSignature::of(&it)).chain(in_macros));
    let is_named_alike = |index| {
        declarations.iter().all(|it| {
            it.counterpart(&change, index).is_none_or(|own| it.parameters[own].name == change.old[index].name)
        })
    };
    let plan = SignaturePlan {
        is_named_alike: (0..change.old.len()).map(is_named_alike).collect(),
        own: &own,
        change: &change,
        declarations: &declarations,
        modules: imports::modules_in(query, &symbol, asked),
    };
    for in_file in query.gaps.in_time(findings.chunk_by(|a, b| a.source == b.source)) {
        plan.edit_file(&mut draft, in_file)?;
    }
    if !(own.rules.has_keywords() && change.only_appends_optional()) {
        occurrences::doubt_lookups(&mut draft, &symbol, &mentions);
    }
    crate::audit::note_doubts(query, &Vec::from_iter(&findings));

    Ok(draft)
}

/// A class stands for its constructor.
fn function_named(query: &Query, input: &str) -> Result<Decl> {
    let symbol = locate::resolve(query, input)?.symbol;
    let language = symbol.language();
    let constructor =
        || language.classes.constructors.iter().find_map(|name| symbol.source.facts.member(symbol.id, name).first());
    let why = match () {
        () if symbol.source.is_foreign() => "it is defined in a dependency".to_owned(),
        () if language.editing.signatures(language).is_none() => {
            format!("symnav does not change those of {}", language.name())
        }
        () if symbol.has_accessors() => "it is a property".to_owned(),
        () if symbol.kind().is_type() => match constructor() {
            Some(&constructor) => return Ok(query.resolver.canonical(&symbol.source.symbol(constructor))),
            None => "it writes no constructor of its own".to_owned(),
        },
        () => match super::rename::foreign_trait(query, &symbol) {
            Some(required_by) => format!("the trait {} of a dependency fixes it", required_by.name()),
            None => return Ok(symbol),
        },
    };
    Err(cannot(query, &symbol, &why))
}

fn cannot(query: &Query, symbol: &Decl, why: &str) -> Error {
    ErrorKind::Refused.because(format!("the signature of {} cannot be changed: {why}", query.show.id(symbol)))
}

struct SignaturePlan<'a> {
    own: &'a DeclaredSignature,
    change: &'a NewSignature,
    /// Of the whole family.
    declarations: &'a [DeclaredSignature],
    is_named_alike: Vec<bool>,
    /// Those that the new parameter and its value name.
    modules: Vec<ImportedName>,
}

/// The edits of one file. One list can lie in another, whose edit then takes in that of the first.
#[derive(Default)]
struct Nested {
    edits: Edits,
    dropped: Vec<Span>,
}

impl SignaturePlan<'_> {
    fn edit_file(&self, draft: &mut Draft, findings: &[Finding]) -> Result<()> {
        let source = &findings[0].source;
        let mut nested = Nested::default();
        let mut findings = Vec::from_iter(findings);
        findings.sort_by_key(|finding| Reverse(finding.span));
        let mut edited = Vec::new();
        for finding in findings {
            let is_named = |it: &&DeclaredSignature| it.symbol.source == *source && it.name == finding.span;
            if let Some(declaration) = self.declarations.iter().find(is_named) {
                let list =
                    declaration.rewrite(self.change, |span| nested.edits.apply_within(source.text.as_str(), span));
                let doubt = list.is_none().then_some("its parameters differ too much to follow");
                if accepts(draft, finding, doubt, list.is_some()) {
                    nested.edits.add_around(Edit { span: declaration.list, text: list.unwrap_or_default() });
                    edited.push(declaration);
                }
            } else {
                self.edit_use(draft, finding, &mut nested);
            }
        }
        for declaration in &edited {
            self.check_body(draft, declaration, &nested.dropped)?;
        }
        for Edit { span, text } in nested.edits.iter() {
            draft.edit(source, *span, text);
        }
        let removed = (0..self.change.old.len()).filter(|&index| !self.change.new.contains(&NewParameter::Kept(index)));
        let removed = removed.flat_map(|index| {
            edited.iter().filter_map(move |declaration| {
                Some(declaration.parameters[declaration.counterpart(self.change, index)?].span)
            })
        });
        imports::mend(draft, source, &nested.edits, removed.chain(nested.dropped).collect(), &self.modules);

        Ok(())
    }

    fn edit_use(&self, draft: &mut Draft, finding: &Finding, nested: &mut Nested) {
        let source = &finding.source;
        let token = source.facts.token_at(finding.span.start);
        let rules = source.language.and_then(|language| language.editing.signatures(language));
        let is_call = finding.role == Role::Call && finding.tie.is_none();
        let arguments =
            rules.filter(|_| is_call).and_then(|rules| WrittenArguments::after(source, callee(finding, token), rules));
        let Some((arguments, rules)) = arguments.zip(rules) else {
            let is_probed = || token.is_some_and(|token| probes::is_only_probed(draft.query.resolver, source, token));
            return match self.doubt_about(finding, token).filter(|_| !is_probed()) {
                Some(doubt) => drop(accepts(draft, finding, Some(doubt), false)),
                None => draft.keep(finding, "nothing is called there"),
            };
        };
        let passes_receiver = token.is_some_and(|token| self.passes_receiver(draft.query, source, token));
        // A member of the family hands on what it was given.
        let is_in_family =
            self.declarations.iter().any(|it| it.symbol.source == *source && it.whole.covers(finding.span));
        let added = self
            .change
            .added
            .as_ref()
            .filter(|added| is_in_family && added.role == ParameterRole::Plain && added.name != "_");
        let value = self.change.value.as_deref().map(|value| added.map_or(value, |added| &added.name));
        let call = WrittenCall { text: source.text.as_str(), arguments: &arguments, passes_receiver, value, rules };
        let NewCall { list, doubt, dropped } = call
            .rewrite(self.change, &self.is_named_alike, |span| nested.edits.apply_within(source.text.as_str(), span));
        let lacks_name =
            added.is_none() && list.is_some() && self.is_out_of_scope(draft.query, source, finding.span.start);
        let doubt = doubt.or(lacks_name.then_some("a name in the value is not in scope here"));
        if list.is_none() && doubt.is_none() {
            draft.keep(finding, "the call means the same with the new signature");
        } else if accepts(draft, finding, doubt, list.is_some()) {
            nested.edits.add_around(Edit { span: arguments.list, text: list.unwrap_or_default() });
            nested.dropped.extend(dropped);
        }
    }

    /// Why a use with no arguments to edit may no longer work, if it may not.
    fn doubt_about(&self, finding: &Finding, token: Option<TokenId>) -> Option<&'static str> {
        let facts = &finding.source.facts;
        let only_names = finding.is_non_executing
            || matches!(finding.role, Role::Import | Role::Export | Role::Type)
            || is_exported_module(&finding.source, finding.span)
            || token.is_some_and(|token| is_owner_of_prototype(&finding.source, token))
            || token.is_some_and(|token| facts[token].def.is_some_and(|def| facts[def].is(Flags::ALIAS)))
            || token.is_some_and(|token| facts.exports.values().flatten().any(|value| value.token() == Some(token)));
        // Elsewhere, whoever calls a value may pass more than was taken, or its type says what it takes.
        // A framework may go by the parameters themselves, but a template only calls.
        let is_in_template = self.own.symbol.def().is(Flags::MEMBER) && finding.source.language.is_none();
        let is_harmless = self.own.rules.has_keywords()
            && self.change.only_appends_optional()
            && (finding.tie.is_none() || (is_in_template && self.change.value.is_none()));
        (!only_names && !is_harmless).then_some(match finding.role {
            _ if finding.tie.is_some() => "a framework calls it",
            Role::Call => "it is called with no list of arguments",
            Role::Write | Role::Definition => "something else is put in its place",
            _ => "it is passed on as a value, to be called elsewhere",
        })
    }

    /// Whether a method is called on its type, as in `Base.save(self)`.
    fn passes_receiver(&self, query: &Query, source: &Arc<Source>, token: TokenId) -> bool {
        let Form::Member(on) = source.facts[token].form else { return false };
        let (def, method) = (self.own.symbol.def(), &self.own.symbol);
        if method.source.has(Traits::MODULES_ARE_ITEMS) {
            let is_path = source.text.as_str()[..source.facts[token].span.range().start].trim_end().ends_with("::");
            return is_path && self.own.receiver.is_some();
        }
        let takes_instance = (self.own.receiver.is_some() || def.is(Flags::QUALIFIED))
            && !def.is(Flags::CLASS_METHOD)
            && self.own.rules.absent.is_none();
        let is_type = |it: &Resolution| it.symbol().is_some_and(|it| it.kind().is_type());
        let is_named = on.token().is_some_and(|on| !matches!(source.facts[on].form, Form::Super | Form::This));
        let is_construction = method.kind() == SymbolKind::Constructor && source.word(token) != method.name();
        takes_instance && is_named && !is_construction && query.resolver.resolve_expr(source, on).iter().any(is_type)
    }

    /// Whether the value has a name that means something beside the function, and nothing at `offset`.
    fn is_out_of_scope(&self, query: &Query, source: &Arc<Source>, offset: u32) -> bool {
        let Some((text, facts, start)) =
            self.change.value.as_ref().and_then(|value| self.own.rules.call_with(&format!("({value})")))
        else {
            return false;
        };
        let is_bound = |source: &Arc<Source>, offset: u32, name: &str| {
            let facts = &source.facts;
            let in_folder =
                || source.has(Traits::FOLDER_IS_PACKAGE) && !query.resolver.namesakes(source, name).is_empty();
            facts.around(facts.scope_at(offset)).any(|scope| !facts.bound_in(scope, name).is_empty())
                || !facts.stars.is_empty()
                || in_folder()
        };
        let is_free = |token: &&Token| {
            token.span.start > start
                && token.form == Form::Name
                && !token.marks.contains(TokenMarks::IS_MACRO)
                && facts.lookup(token, text.slice(token.span)).is_empty()
        };
        let home = &self.own.symbol;
        facts.tokens().map(|(_, token)| token).filter(is_free).map(|token| text.slice(token.span)).any(|name| {
            let is_built_in = home.language().uses.value_rules().is_none_or(|rules| (rules.is_built_in)(name))
                || home.language().editing.importing().is_some_and(|rules| is_among(rules.globals(), name));
            let is_imported = self.modules.iter().any(|module| module.name == name);
            !is_imported
                && !is_bound(source, offset, name)
                && (!is_built_in || is_bound(&home.source, home.def().name.start, name))
        })
    }

    /// A new parameter must hide nothing that the body uses, and a removed one must not be used.
    fn check_body(&self, draft: &mut Draft, declaration: &DeclaredSignature, dropped: &[Span]) -> Result<()> {
        let (source, facts) = (&declaration.symbol.source, &declaration.symbol.source.facts);
        let whole = declaration.whole;
        let in_body = |name: &str| {
            let tokens = source.tokens_named(name).iter().map(|&token| &facts[token]);
            let is_in_body = |token: &&Token| whole.covers(token.span) && token.span.start >= declaration.list.end;
            Vec::from_iter(tokens.filter(is_in_body).filter(|token| token.form == Form::Name))
        };
        let is_inner = |token: &Token, name: &str| {
            let defs = facts.lookup(token, name).into_iter().chain(token.def);
            defs.map(|def| facts[def].scope).any(|scope| {
                Some(scope) != declaration.function
                    && whole.covers(facts[scope].span)
                    && facts[scope].span.end < whole.end
            })
        };
        for added in self.change.added.iter().filter(|added| added.name != "_") {
            let is_hidden = |token: &&&Token| {
                !is_inner(token, &added.name) && (token.def.is_none() || !source.has(Traits::COMPILED))
            };
            if let Some(token) = in_body(&added.name).iter().find(is_hidden) {
                return Err(draft.refuse_at(
                    source,
                    token.span.start,
                    &format!("`{}` is taken in the body", added.name),
                ));
            }
        }
        let removed = (0..self.change.old.len()).filter(|&index| !self.change.new.contains(&NewParameter::Kept(index)));
        let removed = removed.filter_map(|index| declaration.counterpart(self.change, index));
        for WrittenParameter { span, name, .. } in removed.map(|own| &declaration.parameters[own]) {
            let defs = facts
                .tokens_in(*span)
                .filter_map(|(_, token)| token.def)
                .filter(|&def| facts[def].kind != SymbolKind::Function);
            let is_kept = |token: &Token| !dropped.iter().any(|it| it.covers(token.span));
            let block = |draft: &mut Draft, used: Span| {
                let place = draft.place(source, used.start);
                draft.blockers.push(format!("`{name}` is still used at {place}; change that first"));
            };
            if let Some(token) = in_body(name).into_iter().find(|it| declaration.function.is_none() && is_kept(it)) {
                block(draft, token.span);
            }
            for def in defs {
                let word = source.text.slice(facts[def].name);
                let tokens = source.tokens_named(word).iter().map(|&token| &facts[token]);
                let is_use = |token: &&Token| {
                    token.def.is_none()
                        && token.form == Form::Name
                        && facts.lookup(token, word).contains(&def)
                        && is_kept(token)
                };
                let used_at =
                    { tokens }.find(is_use).map(|token| token.span).or(facts[def].is(Flags::PROPERTY).then_some(*span));
                if let Some(used) = used_at {
                    block(draft, used);
                }
            }
        }
        let all_given =
            declaration.symbol.language().uses.value_rules().into_iter().flat_map(|rules| rules.protocols.arguments);
        let are_calls_kept = self.change.only_appends_optional() && self.change.value.is_none();
        if let Some(token) = all_given.flat_map(|name| in_body(name)).next().filter(|_| !are_calls_kept) {
            draft.doubt(&format!("{} reads the arguments by their positions", draft.place(source, token.span.start)));
        }
        Ok(())
    }
}

/// To give a constructor its methods is not to pass it on.
fn is_owner_of_prototype(source: &Source, token: TokenId) -> bool {
    source.tokens_named("prototype").iter().any(|&member| source.facts[member].form == Form::Member(Expr::Token(token)))
}

/// What stands before the arguments. In `type(self)(…)`, that is itself a call.
fn callee(Finding { source, span, .. }: &Finding, token: Option<TokenId>) -> Span {
    let gives_class = |name: &TokenId| {
        let starts = source.language.map_or(&[][..], |language| language.classes.own_class);
        starts.iter().any(|start| {
            start.ends_with(")(") && source.text.as_str()[source.facts[*name].span.range().start..].starts_with(start)
        })
    };
    token.filter(gives_class).and_then(|name| source.facts.call_of(name)).map_or(*span, |call| call.span)
}

/// Whether the edit is to be made. A site with a `doubt` is no surer than a possible one.
fn accepts(draft: &mut Draft, finding: &Finding, doubt: Option<&str>, has_edit: bool) -> bool {
    match doubt {
        Some(doubt) => {
            let verdict = Verdict::Possible { reason: doubt.to_owned(), rank: 0 };
            draft.accepts(&Finding { verdict, ..finding.clone() }, false, has_edit)
        }
        None => draft.accepts(finding, super::family::is_sure(finding), has_edit),
    }
}

/// Whether a file offers a module under a name, as in `exports.serve = require("./serve")`.
fn is_exported_module(source: &Source, specifier: Span) -> bool {
    let is_it = |value: Expr| matches!(value, Expr::Module(own) if own.contains(specifier.start));
    source.facts.exports.values().flatten().any(|&value| is_it(value))
        || source
            .facts
            .tokens
            .iter()
            .any(|token| token.role == Role::Export && matches!(token.form, Form::Alias(value) if is_it(value)))
}
