//! Works out the names that a lookup can go by, where they all come from lists in the source.

use std::sync::Arc;

use crate::base::model::{Role, SymbolKind};
use crate::query::Query;
use crate::resolve::Source;
use crate::syntax::{ContainerId, Def, Expr, Flags, Form, Selector, Slot, TokenId, TokenMarks};

/// How many variables deep a name is followed, which also ends a cycle.
const MAX_DEPTH: usize = 4;

/// Whether the string that `value` gives is always one that the source spells, and never `name`.
pub(super) fn is_never(query: &Query, source: &Arc<Source>, value: Expr, name: &str) -> bool {
    ListedNames { query, name }.is_other(source, value, MAX_DEPTH)
}

struct ListedNames<'a> {
    query: &'a Query<'a>,
    name: &'a str,
}

impl ListedNames<'_> {
    fn is_other(&self, source: &Arc<Source>, string: Expr, depth: usize) -> bool {
        let facts = &source.facts;
        match string {
            Expr::String(text) => source.text.slice(text) != self.name,
            Expr::Projection(id) if facts[id].selector == Selector::Element => {
                self.holds_others(source, facts[id].value, depth)
            }
            Expr::Token(id) if facts[id].form == Form::Name && depth > 0 => {
                self.each_value(source, id, &|home, value| self.is_other(home, value, depth - 1))
            }
            _ => false,
        }
    }

    fn holds_others(&self, source: &Arc<Source>, list: Expr, depth: usize) -> bool {
        let facts = &source.facts;
        match list {
            Expr::Container(id) => facts[facts[id].items]
                .iter()
                .all(|item| item.slot == Slot::Next && self.is_other(source, item.value, depth)),
            Expr::Token(id) if depth > 0 => self.each_value(source, id, &|home, value| {
                // A list that can grow may do so under any name.
                let is_fixed = |id: ContainerId| !home.text.slice(home.facts[id].span).starts_with(['[', '{']);
                matches!(value, Expr::Container(id) if is_fixed(id)) && self.holds_others(home, value, depth - 1)
            }),
            _ => false,
        }
    }

    /// Whether all that a name is ever set to `is_fine`. Any but a local stands for all of its name in the workspace.
    fn each_value(&self, source: &Arc<Source>, id: TokenId, is_fine: &dyn Fn(&Arc<Source>, Expr) -> bool) -> bool {
        let (facts, word) = (&source.facts, source.word(id));
        let is_set_well = |home: &Arc<Source>, id: TokenId| {
            // A field with a type may be set by its constructor.
            let is_plain =
                |def: &Def| def.kind != SymbolKind::Parameter && !(def.is(Flags::MEMBER) && def.annotation.is_some());
            let token = &home.facts[id];
            match token.def.map(|def| &home.facts[def]) {
                Some(def) => def.kind == SymbolKind::Import || (is_plain(def) && is_fine(home, def.value)),
                None => {
                    token.role != Role::Write
                        && !matches!(token.form, Form::Keyword(_))
                        && !token.marks.contains(TokenMarks::IS_QUOTED)
                }
            }
        };
        let defs = if facts[id].form == Form::Name { facts.lookup(&facts[id], word) } else { Vec::new() };
        if let Some(&local) = defs.first().filter(|&&def| facts.is_local(def)) {
            let mut tokens = source.tokens_named(word).iter().copied();
            return tokens.all(|id| !facts[facts[local].scope].span.covers(facts[id].span) || is_set_well(source, id));
        }
        let meanings = self.query.resolver.resolve(source, id);
        let Some(family) = source.family() else { return false };
        let homes = self.query.files.load(&self.query.files.of_family_holding(&[word.to_owned()].into(), family), true);
        !meanings.is_empty()
            && meanings.iter().all(|meaning| meaning.symbol().is_some_and(|symbol| !symbol.source.is_foreign()))
            && homes.iter().all(|home| home.tokens_named(word).iter().all(|&id| is_set_well(home, id)))
    }
}
