//! The keys of the objects that an assertion outside the tests compares a value with. No type ties them to a field.

use std::path::Path;

use super::draft::Draft;
use super::moves::possible;
use super::respelling::{Half, respell};
use crate::audit::Finding;
use crate::base::model::{Role, SymbolKind};
use crate::base::text::is_among;
use crate::lang::Traits;
use crate::resolve::Decl;
use crate::syntax::{Call, ScopeKind};
use crate::workspace::is_test_path;

const COMPARERS: &str =
    "deepEqual deepStrictEqual notDeepEqual notDeepStrictEqual partialDeepStrictEqual isDeepStrictEqual";

pub(super) fn offer_keys(draft: &mut Draft, field: &Decl, new: &str) {
    let is_data = field.kind() == SymbolKind::Field || field.has_accessors();
    if !is_data || field.source.has(Traits::FIXED_MEMBERS) {
        return;
    }
    let (query, comparers) = (draft.query, COMPARERS.split(' ').map(str::to_owned).collect());
    let mut files = query.files.of_family_holding(&comparers, field.language().family());
    // What a test expects is known to the framework that runs it.
    files.retain(|file| !is_test_path(Path::new(&query.snapshot.display(&file.path))));
    for source in query.files.load(&files, true) {
        let facts = &source.facts;
        let compares = |call: &&Call| call.callee.token().is_some_and(|name| is_among(COMPARERS, source.word(name)));
        let operands = Vec::from_iter(facts.calls.iter().filter(compares).flat_map(|call| &facts[call.arguments]));
        for &id in source.tokens_named(field.name()) {
            let span = facts[id].span;
            let is_key = facts[id].is_shorthand
                || facts[id].def.is_some_and(|def| facts[facts[def].scope].kind == ScopeKind::Object);
            // An object that is passed to a further call is not what is compared.
            let is_compared = operands.iter().any(|operand| {
                operand.span.covers(span) && !facts.calls_in(operand.span).any(|call| facts[call].span.covers(span))
            });
            if is_key && is_compared && !draft.touches(&source, span) && !draft.is_listed(&source, span) {
                let finding = Finding::new(&source, span, Role::Write, possible("an assertion may expect it"));
                draft.offer(&finding, false, respell(&source, id, new, Half::Key));
            }
        }
    }
}
