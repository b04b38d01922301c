//! Hono's typed client, whose members spell a path, as in `client.books[":id"].$get()`.

use super::DIALECT;
use crate::frameworks::routing::{HttpRequest, method};
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::values::MAX_STEPS;
use crate::frameworks::{Code, Frameworks};
use crate::syntax::{Expr, Selector};

const SENDERS: &str = "$get $post $put $patch $delete $options $head $all";

pub(super) fn requests(cx: &Frameworks) -> Vec<HttpRequest> {
    let mut requests = Vec::new();
    if !cx.is_imported(DIALECT.family, "hono") {
        return requests;
    }
    for source in cx.holding(DIALECT.family, SENDERS.split(' ')) {
        for call in Code::calls_of(&source, SENDERS) {
            let Some((path, span)) = call.receiver().zip(call.callee().span()) else { continue };
            let url = match url_of(cx, &path, MAX_STEPS) {
                Some(root) if root.is_empty() || root == UNKNOWN => format!("{root}/"),
                url => url.unwrap_or_else(|| UNKNOWN.to_owned()),
            };
            requests.push(HttpRequest::new(&source, span, method(&call.name()[1..]), url));
        }
    }
    requests
}

/// Nothing, if the call that makes the client is out of sight.
fn url_of(cx: &Frameworks, code: &Code, steps: usize) -> Option<String> {
    let steps = steps.checked_sub(1)?;
    let (whole, segment) = match code.expr {
        Expr::Call(_) if code.is("testClient") => return Some(String::new()),
        Expr::Call(_) if code.is("hc") => {
            return Some(cx.strings(&code.item(0)?).pop()?.trim_end_matches('/').to_owned());
        }
        _ if let Some(url) = cx.values(code).first().and_then(|value| url_of(cx, value, steps / 2)) => {
            return Some(url);
        }
        Expr::Token(_) => (code.receiver()?, code.name().to_owned()),
        Expr::Projection(id) if let Selector::Index(key) = code.source.facts[id].selector => {
            (code.whole()?, cx.strings(&code.part(key)).pop()?)
        }
        _ => return None,
    };
    let start = url_of(cx, &whole, steps)?;
    Some(match segment.as_str() {
        "index" => start,
        parameter if parameter.starts_with(':') => format!("{start}/{UNKNOWN}"),
        _ => format!("{start}/{segment}"),
    })
}
