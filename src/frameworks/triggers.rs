//! What has a framework run or read some code, where that is no use of its name.

use std::sync::Arc;

use super::{Frameworks, of};
use crate::base::model::Span;
use crate::resolve::{Decl, Source};

pub enum Trigger {
    /// Any use of this symbol.
    Use(Decl),
    At(Arc<Source>, Span),
    /// Any request.
    Request,
    /// The start of the application, and so of each of its tests.
    Start,
}

impl Frameworks<'_> {
    /// `is_changed` tells that its own text differs, and not only something that it uses.
    pub fn triggers(&self, symbol: &Decl, is_changed: bool) -> Vec<Trigger> {
        of(&symbol.source).flat_map(|framework| framework.triggers(self, symbol, is_changed)).collect()
    }

    pub fn file_triggers(&self, source: &Arc<Source>, is_changed: bool) -> Vec<Trigger> {
        of(source).flat_map(|framework| framework.file_triggers(self, source, is_changed)).collect()
    }

    /// Whether a framework makes or checks values by the type that is written at `name`.
    pub fn evaluate(&self, source: &Arc<Source>, name: Span) -> bool {
        of(source).any(|framework| framework.evaluates(self, source, name))
    }
}
