//! The values that a framework makes: the instances that it loads, and the queries that give them.

use super::Flow;
use super::calls::CallArguments;
use super::graph::{Key, NodeId};
use super::values::{Exactness, Opening, Value, ValueId};
use crate::base::text::is_among;
use crate::frameworks::{Gift, Rows};

impl Flow<'_> {
    pub(super) fn give(&mut self, node: NodeId, gift: Gift) {
        let value = match gift {
            Gift::Instance(class) => Value::Instance(class, Exactness::Below),
            Gift::Class(class) => Value::Class(class, Exactness::Exact),
            Gift::Rows(rows) => Value::Rows(rows),
        };
        self.add(node, value, true);
    }

    pub(super) fn read_rows(&mut self, node: NodeId, id: ValueId, rows: &Rows, key: &Key) {
        match key {
            Key::Member(name) => self.add(node, Value::Builtin(id, name.clone()), true),
            _ => self.give_row(node, rows),
        }
    }

    pub(super) fn call_rows(&mut self, rows: &Rows, method: &str, arguments: &CallArguments, result: NodeId) {
        self.leak_all(arguments, Opening::Foreign);
        if is_among(rows.methods.same_rows, method) {
            self.give(result, Gift::Rows(rows.clone()));
        } else if is_among(rows.methods.other_rows, method) {
            self.give(result, Gift::Rows(Rows { model: None, ..rows.clone() }));
        } else if is_among(rows.methods.instance, method) {
            self.give_row(result, rows);
        } else if is_among(rows.methods.pair, method) {
            let row = self.temporary();
            self.give_row(row, rows);
            self.make_tuple(result, &[row]);
        } else {
            self.open(result, Opening::Foreign);
        }
    }

    fn give_row(&mut self, node: NodeId, rows: &Rows) {
        match &rows.model {
            Some(model) => self.give(node, Gift::Instance(model.clone())),
            None => self.open(node, Opening::Foreign),
        }
    }
}
