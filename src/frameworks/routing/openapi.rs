//! Takes each call of a generated client's function for a request of the operation that it is named after.

use super::{HttpRequest, method};
use crate::base::model::{Role, Span};
use crate::frameworks::code::{capitalised, separated, uncapitalised};
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::{Code, Frameworks};
use crate::syntax::{api_operations, is_api_description};

pub(super) fn requests(cx: &Frameworks) -> Vec<HttpRequest> {
    let mut files = cx.files_holding(["operationId"]);
    files.retain(|file| file.language.is_none());
    let mut requests = Vec::new();
    for description in cx.load(&files).iter().filter(|source| is_api_description(source.text.as_str())) {
        for operation in api_operations(description.text.as_str()) {
            let Some(id) = operation.id else { continue };
            // The server's own path may come first.
            let (method, url) = (method(operation.method), format!("{UNKNOWN}{}", operation.path));
            requests.push(HttpRequest { is_link: true, ..HttpRequest::new(description, id, method, url.clone()) });
            let pascal: String = description.text.slice(id).split(['_', '-', '.', '/']).map(capitalised).collect();
            let names = [uncapitalised(&pascal), separated(&pascal, '_'), pascal];
            let is_handler = |symbol: &_| cx.table().routes.iter().any(|route| route.runs(symbol));
            for source in cx.load(cx.files_holding(&names).iter().filter(|file| file.language.is_some())) {
                // A function of that name which is not the handler itself is the client's.
                let functions = names
                    .iter()
                    .flat_map(|name| source.symbols_named(name))
                    .filter(|symbol| symbol.kind().is_callable() && !is_handler(symbol));
                let declared =
                    functions.filter_map(|function| function.def().body).map(|body| Span { start: body, end: body });
                let calls = names.iter().flat_map(|name| source.tokens_named(name)).filter(|&&token| {
                    source.facts[token].role == Role::Call && cx.symbols(&Code::token(&source, token)).is_empty()
                });
                let spans: Vec<_> = declared.chain(calls.map(|&token| source.facts[token].span)).collect();
                requests.extend(spans.into_iter().map(|span| HttpRequest::new(&source, span, method, url.clone())));
            }
        }
    }
    requests
}
