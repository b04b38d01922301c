//! Places a request at the calls of the function that makes it, where those give it its path.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::requests::{CallReader, HttpRequest, Sending};
use crate::base::memo::Memo;
use crate::base::model::Role;
use crate::frameworks::Code;
use crate::lang::Traits;
use crate::resolve::Decl;
use crate::syntax::{Expr, Flags, Form};

/// How many wrappers around one another are followed.
const MAX_DEPTH: usize = 3;
/// How many uses of a wrapper's name are looked at.
const MAX_USES: usize = 2000;

struct Wrappers<'a> {
    reader: &'a CallReader<'a>,

    callers: Memo<Decl, Arc<Callers>>,
}

struct Callers {
    calls: Vec<Code>,
    /// No other use of the function's name can lead to a call of it.
    are_all: bool,
}

#[derive(Default)]
struct Placed {
    requests: Vec<HttpRequest>,
    /// The calls of wrappers that they were followed to.
    calls: Vec<Code>,
}

pub(super) fn follow(reader: &CallReader, sendings: Vec<Sending>) -> Vec<HttpRequest> {
    let wrappers = Wrappers { reader, callers: Memo::default() };
    let follow = |sending: Sending| (sending.call.clone(), wrappers.follow(sending, MAX_DEPTH));
    let placed: Vec<_> = sendings.into_par_iter().map(follow).collect();
    // A wrapper may be named like a client's method. Its call then means what the wrapper makes of it.
    let wrapped: FxHashSet<_> = placed.iter().flat_map(|(_, placed)| placed.calls.clone()).collect();
    placed.into_iter().filter(|(call, _)| !wrapped.contains(call)).flat_map(|(_, placed)| placed.requests).collect()
}

impl Wrappers<'_> {
    fn follow(&self, Sending { call, open_url, requests }: Sending, depth: usize) -> Placed {
        let wrapper = open_url.filter(|_| depth > 0).and_then(|url| self.reader.cx.open_function(&url));
        let Some(wrapper) = wrapper.filter(|wrapper| !wrapper.name().is_empty()) else {
            return Placed { requests, calls: Vec::new() };
        };
        let (callers, mut outer) = (self.callers(&wrapper), Placed::default());
        let others = callers.calls.iter().filter(|&caller| caller.expr != call.expr || caller.source != call.source);
        for caller in others {
            let Some(sending) = self.reader.read(&call.called_by(&wrapper, caller)) else { continue };
            let Placed { requests, calls } = self.follow(sending, depth - 1);
            outer.requests.extend(requests);
            outer.calls.extend(calls.into_iter().chain([caller.clone()]));
        }
        // A function that is given only an id makes the request itself.
        let slashes = |all: &[HttpRequest]| all.iter().map(|request| request.url.matches('/').count()).max();
        let is_given_path =
            requests.iter().all(HttpRequest::is_computed) || slashes(&outer.requests) > slashes(&requests);
        if !is_given_path || outer.requests.is_empty() {
            return Placed { requests, calls: Vec::new() };
        }
        let is_read_at_callers = self.reader.reads(wrapper.name());
        let own = requests.into_iter().filter(|_| !callers.are_all);
        outer.requests.extend(own.map(|request| HttpRequest { is_read_at_callers, ..request }));
        outer
    }

    fn callers(&self, function: &Decl) -> Arc<Callers> {
        self.callers.get_or(function.clone(), || Arc::new(self.find_callers(function)))
    }

    fn find_callers(&self, function: &Decl) -> Callers {
        let (cx, family) = (self.reader.cx, function.language().family().name());

        let sources = if function.is_local() {
            vec![Arc::clone(&function.source)]
        } else {
            cx.holding(family, [function.name()])
        };
        let tokens =
            sources.iter().flat_map(|source| source.tokens_named(function.name()).iter().map(move |&id| (source, id)));
        let mut uses = tokens.filter(|&(source, id)| source.facts[id].role != Role::Definition);
        let mut callers = Callers { calls: Vec::new(), are_all: !function.def().is(Flags::DEFAULT) };
        let is_exported = function.source.has(Traits::EXPORTS_EVERYTHING)
            || function.source.facts.exports.contains_key(function.name());
        let may_be_member = function.owner().is_some() || is_exported;
        for (source, id) in uses.by_ref().take(MAX_USES) {
            let named = cx.symbols(&Code::token(source, id));
            let call = || Code::calls(source).find(|call| call.callee().expr == Expr::Token(id));
            match source.facts[id].role {
                _ if !named.is_empty() && !named.contains(function) => {}
                _ if named.is_empty() && !may_be_member && matches!(source.facts[id].form, Form::Member(_)) => {}
                Role::Import | Role::Export if !source.is_renamed(id) => {}
                _ if let Some(call) = named.first().and_then(|_| call()) => callers.calls.push(call),
                _ => callers.are_all = false,
            }
        }
        callers.are_all &= uses.next().is_none();
        callers
    }
}
