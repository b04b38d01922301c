//! PHP's namespaces.

use std::path::Path;
use std::sync::Arc;

use super::Php;
use crate::base::model::Role;
use crate::lang::namespaces::{
    NameSite, Namespaces, has_sigil, imported_as, in_package, joined, or_else, package, unresolved_import,
};
use crate::lang::{ImportUnit, Imports};
use crate::resolve::{Doubt, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::{Form, TokenId};

const NAMESPACES: Namespaces = Namespaces { is_strict: true, ..Namespaces::PLAIN };

impl Imports for Php {
    fn decide(&self, ctx: &mut ResolveContext, source: &Arc<Source>, id: TokenId) -> Option<Vec<Resolution>> {
        let at = NAMESPACES.name_at(source, id);
        match source.facts[id].form {
            Form::Name => Some(name(ctx, at)),
            Form::Member(receiver) => Some(or_else(at.fitting(ctx.member(source, receiver, at.name)), || {
                Resolution::unknown(at.name, Doubt::Receiver)
            })),
            _ => None,
        }
    }

    fn unit<'a>(&self, _resolver: &'a Resolver, _path: &Path) -> ImportUnit<'a> {
        ImportUnit::Workspace
    }
}

/// PHP has no wildcards and no implicit receiver, so a name's spelling and the file's imports settle its path.
fn name(ctx: &mut ResolveContext, at: NameSite) -> Vec<Resolution> {
    let (facts, resolver) = (&at.source.facts, ctx.resolver);
    let (qualifier, is_absolute) = qualifier_of(at.source, at.id);
    let here = package(at.source, at.scope, at.span.start);
    if !is_absolute && qualifier.is_empty() {
        let mut defs = facts.lookup(&facts[at.id], at.name);
        if !has_sigil(at.source, at.span) {
            defs = facts.around(at.scope).flat_map(|scope| facts.bound_in(scope, at.name)).copied().collect();
        }
        defs.retain(|&def| has_sigil(at.source, facts[def].name) == has_sigil(at.source, at.span));
        let found = or_else(at.fitting(ctx.defs(at.source, &defs)), || {
            if has_sigil(at.source, at.span) {
                return Vec::new();
            }
            // Functions and constants fall back on the global namespace, and classes do not.
            let mut global = in_package(resolver, at, "");
            global.retain(|found| found.symbol().is_some_and(|symbol| !symbol.kind().is_type()));
            or_else(in_package(resolver, at, &here), || global)
        });
        return or_else(found, || Resolution::unknown(at.name, Doubt::Unbound));
    }
    let (head, rest) = qualifier.split_once('.').unwrap_or((&qualifier, ""));
    let package = match imported_as(at.source, at.scope, head) {
        _ if is_absolute => qualifier.clone(),
        Some(path) => joined(&joined(&qualifier_of(at.source, path).0, at.source.word(path)), rest),
        None if head == "namespace" => joined(&here, rest),
        None => joined(&here, &qualifier),
    };
    or_else(in_package(resolver, at, &package), || unresolved_import(resolver, at))
}

/// The namespace written before a name, with that of its import's group, and whether at starts from the root.
fn qualifier_of(source: &Source, id: TokenId) -> (String, bool) {
    let token = &source.facts[id];
    let before = &source.text.as_str()[..token.span.range().start];
    let last_path = |text: &str| text[text.trim_end_matches(is_in_path).len()..].replace('\\', ".");
    let statement = before.rsplit(';').next().filter(|_| token.role == Role::Import);
    let group = statement.and_then(|it| it.rsplit_once("\\{")).map(|(group, _)| last_path(group)).unwrap_or_default();
    let written = last_path(before);
    (joined(group.trim_matches('.'), written.trim_matches('.')), token.role == Role::Import || written.starts_with('.'))
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '\\')
}
