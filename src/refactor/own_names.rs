//! The places where a program reads the name that a symbol has, so that a rename changes its data.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::draft::Draft;
use super::moves::possible;
use crate::audit::{self, Finding};
use crate::base::model::{Role, Span};
use crate::base::text::Words;
use crate::flow::Flow;
use crate::lang::Wrapping;
use crate::query::Query;
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Form, TextKind, TokenId};
use crate::workspace::is_test_path;

/// Offers each read of an enum's names that the case can get to. `findings` are its uses.
pub(super) fn offer_reads_of_case(draft: &mut Draft, case: &Decl, findings: &[Finding]) {
    let (query, language) = (draft.query, case.language());
    let readers = BTreeSet::from_iter(language.editing.case_name_readers().iter().map(|&name| name.to_owned()));
    let Some(owner) = case.owner().filter(|owner| !readers.is_empty() && audit::is_case_of(case, owner)) else {
        return;
    };
    let mut reached = Vec::new();
    if let Some(mut flow) = Flow::new(query.resolver, language, query.budget) {
        for Finding { source, span, .. } in findings {
            let token = source.facts.token_at(span.start).filter(|&id| source.facts[id].def.is_none());
            reached.extend(token.into_iter().flat_map(|id| flow.destinations(source, Expr::Token(id))));
        }
    }
    for source in query.files.load(&query.files.of_family_holding(&readers, language.family()), true) {
        for &id in readers.iter().flat_map(|reader| source.tokens_named(reader)) {
            let token = &source.facts[id];
            let (Form::Member(receiver), Role::Read) = (token.form, token.role) else { continue };
            if reached.contains(&(Arc::clone(&source), receiver)) || is_declared_as(query, &source, receiver, &owner) {
                let verdict = possible("it may read the name of this case, which changes");
                draft.offer(&Finding::new(&source, token.span, Role::Read, verdict), false, None);
            }
        }
    }
}

/// Whether a value is of the class by its own type, or by that of any member with its name.
fn is_declared_as(query: &Query, source: &Arc<Source>, value: Expr, class: &Decl) -> bool {
    let types = query.resolver.types_of(source, value);
    let is_typed_so = |name: TokenId| {
        let files = query.files.of_family_holding(&[class.name().to_owned()].into(), class.language().family());
        query.files.load(&files, true).iter().flat_map(|home| home.symbols_named(source.word(name))).any(|member| {
            let annotation = member.def().annotation.and_then(Expr::token);
            annotation.is_some_and(|id| member.source.word(id) == class.name())
        })
    };
    let member = source.facts.last_name(value).filter(|&name| matches!(source.facts[name].form, Form::Member(_)));
    match types.iter().filter_map(|meant| meant.symbol()).collect::<Vec<_>>()[..] {
        [] => member.is_some_and(is_typed_so),
        ref known => known.contains(&class),
    }
}

/// A wrapper that puts the name in a message is no obstacle, unless a test spells the name, as if to expect that.
pub(super) fn doubt_messages(draft: &mut Draft, family: &[Decl]) {
    let query = draft.query;
    let quotes = |member: &Decl| {
        let mut decorators = member.def().decorators.iter();
        decorators.any(|decorator| audit::wrapping_by(query, member, decorator) == Some(Wrapping::Quoting))
    };
    if !family.iter().any(quotes) {
        return;
    }
    let name = family[0].name();
    query.gaps.note(format!("a decorator puts the name `{name}` in a message, which will have the new one"));
    let mut tests = query.files.of_family_holding(&[name.to_owned()].into(), family[0].language().family());
    tests.retain(|file| is_test_path(Path::new(&query.snapshot.display(&file.path))));
    for test in query.files.load(&tests, true) {
        let is_in_message = |word: &Span| {
            let string = test.facts.comment_or_string_at(word.start).filter(|(_, kind)| *kind == TextKind::String);
            string.is_some_and(|(string, _)| {
                test.text.slice(string).contains(' ') && !test.text.slice(string).contains('\n')
            })
        };
        let expected = Words::new([name]).find(test.text.as_str().as_bytes()).find(is_in_message);
        if let Some(word) = expected {
            return draft.doubt(&format!("{} may expect a message with the old name", draft.place(&test, word.start)));
        }
    }
}
