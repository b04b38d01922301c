//! The statements that give a symbol a member after its declaration, as `Shape.prototype.area = …` does.

use crate::base::model::{Role, Span};
use crate::refactor::draft::Draft;
use crate::refactor::extents::with_trailing_comment;
use crate::refactor::initialisers::{is_inert, root_of};
use crate::resolve::Decl;
use crate::syntax::{self, Form, ScopeId, ScopeKind, Token, TokenId};

/// Those that can move along with `symbols`, each with its comments. Any other blocks the plan.
pub(super) fn completions_of(draft: &mut Draft, symbols: &[Decl]) -> Vec<Span> {
    let (source, facts, language) = (&symbols[0].source, &symbols[0].source.facts, symbols[0].language());
    let is_run = |token: &Token| {
        let is_deferred = |scope: ScopeId| matches!(facts[scope].kind, ScopeKind::Function | ScopeKind::Example);
        !facts.around(token.scope).any(is_deferred)
            && !symbols.iter().any(|symbol| symbol.def().whole.covers(token.span))
            && !language.entry_points.is_some_and(|rules| rules.runs_only_as_script(source, token.span.start))
    };
    let completed_by = |(id, token): (TokenId, &Token)| {
        let is_set = matches!(token.form, Form::Member(_)) && matches!(token.role, Role::Write | Role::Definition);
        let root = root_of(source, id).filter(|_| is_set && is_run(token))?;
        let meant = facts.lookup(&facts[root], source.word(root));
        let symbol = symbols.iter().find(|symbol| meant.iter().any(|&def| facts[def].symbol == symbol.id))?;
        Some((symbol, facts[root].span))
    };
    let mut moving: Vec<Span> = Vec::new();
    for (symbol, root) in facts.tokens().filter_map(completed_by) {
        if moving.iter().any(|statement| statement.covers(root)) {
            continue;
        }
        // What runs in between would see the member too early.
        let sees_it = |&id: &TokenId| {
            let token = &facts[id];
            (symbol.def().whole.end..root.start).contains(&token.span.start)
                && is_run(token)
                && !moving.iter().any(|statement| statement.covers(token.span))
                && token.role != Role::Export
        };
        let statement = syntax::statement_at(language, &source.text, root.start).filter(|&(statement, _)| {
            statement.start == root.start
                && is_inert(draft.query.resolver, source, statement, symbols)
                && !source.tokens_named(symbol.name()).iter().any(sees_it)
        });
        if let Some((statement, comments)) = statement {
            moving.push(with_trailing_comment(source, Span { start: comments, ..statement }));
        } else {
            let (name, place) = (symbol.name(), draft.place(source, root.start));
            draft.doubt(&format!("{place} gives `{name}` a member and would stay, where its new users do not load it"));
        }
    }
    moving
}
