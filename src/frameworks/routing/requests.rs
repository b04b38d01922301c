//! Finds the calls that make an HTTP request.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::urls::{NAMED, is_pathless, is_url, relative, under};
use super::{RouteTable, method, method_names, unread, wrappers};
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::frameworks::strings::UNKNOWN;
use crate::frameworks::{self, ALL, Code, Framework, Frameworks};
use crate::resolve::Source;
use crate::syntax::{Among, Expr, Form, Lookup};

/// The functions that request, and are not named after a method.
const SENDERS: &str =
    "fetch $fetch useFetch request Request NewRequest NewRequestWithContext axios ky api inject websocket_connect";
/// The usual names of what has a function for each method, besides those that end in `client`.
const CLIENTS: &str = "api http $http axios ky requests httpx request";
const BASE_OPTIONS: &str = "baseURL baseUrl base_url prefixUrl";
const FOLLOW_OPTIONS: &str = "follow follow_redirects allow_redirects followRedirects";
pub(super) const NAVIGATORS: &str =
    "goto redirect Redirect sendRedirect RedirectResponse HttpResponseRedirect HttpResponsePermanentRedirect";
const REVERSERS: &str = "reverse reverse_lazy url_for";

#[derive(Clone)]
pub struct HttpRequest {
    pub source: Arc<Source>,
    pub span: Span,
    /// Absent if it is not known.
    pub method: Option<&'static str>,
    pub url: String,
    /// It only leads a browser there.
    pub is_link: bool,
    pub base: UrlBase,
    pub follows_redirects: bool,
    /// It is in a wrapper, each of whose calls has been read as a request of its own.
    pub is_read_at_callers: bool,
}

/// What a request's URL is relative to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UrlBase {
    /// It is in the URL, if there is one.
    Known,
    /// Its client may have been given one out of sight.
    Perhaps,
    /// It needs one, and none is in sight. It may not be a URL at all.
    Unknown,
}

impl HttpRequest {
    pub fn new(source: &Arc<Source>, span: Span, method: Option<&'static str>, url: String) -> HttpRequest {
        let source = Arc::clone(source);
        HttpRequest {
            source,
            span,
            method,
            url,
            is_link: false,
            base: UrlBase::Known,
            follows_redirects: false,
            is_read_at_callers: false,
        }
    }

    /// Whether nothing is known of its URL.
    pub(super) fn is_computed(&self) -> bool {
        self.url.trim_matches(NAMED) == UNKNOWN
    }
}

/// A call that may make a request.
pub(super) struct Sending {
    pub call: Code,
    /// The argument that gives the URL, if that is open at its end and the call is a client's.
    pub open_url: Option<Code>,
    /// One for each URL that it can have.
    pub requests: Vec<HttpRequest>,
}

pub(super) struct CallReader<'a> {
    pub cx: &'a Frameworks<'a>,
    /// Those of all the functions that may request, which spares most calls a closer look.
    names: FxHashSet<String>,
    /// The test clients of Django and Flask stop at a redirect, unless they are told otherwise.
    clients_stop: bool,
    /// Some file may give a client a base URL.
    has_bases: bool,
}

pub(super) fn find(cx: &Frameworks, table: &RouteTable) -> Vec<HttpRequest> {
    let getters = ALL.iter().flat_map(|framework| framework.getters()).map(|(name, _)| *name);
    let names = [SENDERS, NAVIGATORS, REVERSERS].into_iter().flat_map(str::split_whitespace).chain(getters);
    let mut names: FxHashSet<_> = names.map(str::to_owned).chain(method_names()).collect();
    let files = cx.files_holding(names.iter().map(String::as_str).chain(["getattr"]));
    // Too many files hold this word to load them for it.
    names.insert("open".to_owned());

    let clients_stop = cx.is_imported("python", "django flask quart");
    let reader =
        CallReader { cx, names, clients_stop, has_bases: !cx.files_holding(BASE_OPTIONS.split(' ')).is_empty() };
    let declarations: FxHashSet<_> = table.routes.iter().map(|route| (route.source.file.id, route.span)).collect();
    let in_file = |source: &Arc<Source>| {
        let decorators = source.facts.defs().flat_map(|(_, def)| &def.decorators);
        let decorators: FxHashSet<_> = decorators.map(|decorator| decorator.value).collect();
        let calls = Code::calls(source)
            .filter(|call| !decorators.contains(&call.expr))
            .filter(|call| !declarations.contains(&(source.file.id, call.span().unwrap_or_default())));
        Vec::from_iter(calls.filter_map(|call| reader.read(&call)))
    };
    let sources = cx.load(files.iter().filter(|file| file.language.is_some()));
    let mut all = wrappers::follow(&reader, sources.par_iter().flat_map_iter(in_file).collect());
    all.extend(super::openapi::requests(cx));
    all.extend(ALL.iter().flat_map(|framework| framework.requests(cx)));
    all
}

impl CallReader<'_> {
    /// Its requests are placed at the outermost call that leads to it.
    pub fn read(&self, call: &Code) -> Option<Sending> {
        let (cx, site, verbs) = (self.cx, call.outermost(), verbs_of(call));
        let picked_from = client_of_picked_verb(call);
        if verbs.is_empty() && picked_from.is_none() && !self.reads(call.name()) {
            return None;
        }
        let span = site.callee().span().or_else(|| site.span()).unwrap_or_default();
        let request = |method, url| HttpRequest::new(&site.source, span, method, url);
        if call.is(REVERSERS) {
            // A name that is written out is a tie of its own.
            let names = cx.strings(call).into_iter().filter(|name| name.contains(NAMED) && name.contains(UNKNOWN));
            let requests = names.map(|name| HttpRequest { is_link: true, ..request(None, name) }).collect();
            return Some(Sending { call: call.clone(), open_url: None, requests });
        }
        let (is_link, client) = (call.is(NAVIGATORS), self.client(call, &verbs, picked_from.as_ref())?);
        let mut getters = frameworks::of(&call.source).flat_map(Framework::getters);
        let getter = getters.find(|(name, _)| *name == call.name()).map(|&(_, position)| position);
        let is_client = client.is_likely || getter.is_some();

        let is_method = |item: Code| !item.is_call() && (item.is("method verb") || written_method(&item).is_some());
        let given = call.items().take(2).position(is_method).filter(|_| verbs.is_empty());
        let first = given.map_or(getter.unwrap_or(0), |at| at + 1);
        let positional = call.items().skip(first).find(|item| !is_link || item.expr != Expr::Literal);
        let written = CallOptions::of(call, call.items());
        let url = written.get("url").or_else(|| written.get("path")).or(positional)?;
        let urls = cx.strings(&url);
        let is_open = is_client && urls.iter().any(|url| url.trim_end_matches(NAMED).ends_with(UNKNOWN));
        let urls: Vec<_> = urls.iter().flat_map(|url| client.completed(url)).collect();

        let later = call.items().skip(first + 1).filter(|_| !urls.is_empty() && call.is(SENDERS));
        let options = CallOptions::of(call, call.items().chain(later.flat_map(|item| cx.ends(&item))));
        let methods = match given.and_then(|at| call.item(at)).or_else(|| options.get("method")) {
            _ if !verbs.is_empty() => verbs.iter().map(|verb| method(verb.name())).collect(),
            _ if picked_from.is_some() => vec![None],
            Some(given) => cx.ends(&given).iter().map(written_method).collect(),
            None => vec![Some("GET").filter(|_| is_link || getter.is_some() || self.are_all_written(call, first + 1))],
        };
        let follows_redirects = !is_link && getter.is_none() && options.follow_redirects().unwrap_or(!client.stops);
        let requests = urls.iter().flat_map(|(url, base)| {
            let model = HttpRequest { is_link, base: *base, follows_redirects, ..request(None, url.clone()) };
            methods.iter().map(move |&method| HttpRequest { method, ..model.clone() })
        });
        Some(Sending { call: call.clone(), requests: requests.collect(), open_url: is_open.then_some(url) })
    }

    /// Whether a call of this name is read, whatever it resolves to.
    pub fn reads(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Nothing, if the call is known to be no request.
    fn client(&self, call: &Code, verbs: &[Code], picked_from: Option<&Code>) -> Option<HttpClient> {
        let receiver = picked_from.cloned().or_else(|| verbs.first().unwrap_or(call).receiver());
        let name = receiver.as_ref().map(|receiver| receiver.name().to_lowercase()).unwrap_or_default();
        let is_named_so = name.ends_with("client") && (!verbs.is_empty() || picked_from.is_some() || call.is("open"));
        if (call.is("open") && !is_named_so) || unread::adds_route(self.cx, call) {
            return None;
        }
        let is_standard = receiver.as_ref().is_some_and(|package| name == "http" && package.is_from("net"));
        let bases = if self.has_bases { self.bases(&receiver.unwrap_or_else(|| call.callee())) } else { Vec::new() };
        let is_evident = is_named_so
            || (is_standard && !verbs.is_empty())
            || !bases.is_empty()
            || (call.is("fetch") && name.is_empty())
            || call.is("NewRequest NewRequestWithContext");
        let is_likely = is_evident || call.is(SENDERS) || is_among(CLIENTS, &name);
        let may_have_base = self.has_bases && is_likely && bases.is_empty() && !call.is("fetch");
        let base = if may_have_base { UrlBase::Perhaps } else { UrlBase::Known };
        Some(HttpClient { bases, base, is_evident, is_likely, stops: is_named_so && self.clients_stop })
    }

    /// The base URLs that a client is made with.
    fn bases(&self, client: &Code) -> Vec<String> {
        let base = |made: &Code| {
            let options = Some(CallOptions::of(made, made.items())).filter(|_| made.is_call())?;
            BASE_OPTIONS.split(' ').find_map(|name| options.get(name))
        };
        self.cx.trace(client, base).map(|base| self.cx.strings(&base)).unwrap_or_default()
    }

    /// Whether the options at `position` cannot set a method out of sight.
    fn are_all_written(&self, call: &Code, position: usize) -> bool {
        let Some(options) = call.item(position).filter(|it| matches!(it.expr, Expr::Token(_) | Expr::Call(_))) else {
            return true;
        };
        self.cx.ends(&options).iter().all(|given| given.expr == Expr::Null)
    }
}

/// What a call may send its request with.
struct HttpClient {
    bases: Vec<String>,
    /// That of a URL which starts with a slash.
    base: UrlBase,
    /// It requests whatever it is given.
    is_evident: bool,
    /// Its name is a client's, so what it is given may be a URL though that has no slash at its start.
    is_likely: bool,
    /// It does not follow a redirect by itself.
    stops: bool,
}

impl HttpClient {
    /// The URLs that it makes of a string.
    fn completed(&self, given: &str) -> Vec<(String, UrlBase)> {
        let read = |url: String| match () {
            () if is_pathless(&url) => self.is_evident.then(|| (UNKNOWN.to_owned(), self.base)),
            () if is_url(&url) => Some((url, self.base)),
            () => relative(&url).filter(|_| self.is_likely).map(|url| (url, UrlBase::Unknown)),
        };
        under(&self.bases, given).into_iter().filter_map(read).collect()
    }
}

/// The keywords of a call, and the keys of the objects that it is given.
struct CallOptions(Vec<Code>);

impl CallOptions {
    fn of(call: &Code, arguments: impl Iterator<Item = Code>) -> CallOptions {
        CallOptions(arguments.filter(|argument| matches!(argument.expr, Expr::Body(_))).chain([call.clone()]).collect())
    }

    fn get(&self, name: &str) -> Option<Code> {
        self.0.iter().find_map(|options| options.entry(name))
    }

    fn follow_redirects(&self) -> Option<bool> {
        let is_on = |name| Some(self.0.iter().find(|options| options.entry(name).is_some())?.flag(name) != Some(false));
        FOLLOW_OPTIONS.split(' ').find_map(is_on).or_else(|| Some(self.get("redirect")?.string()? == "follow"))
    }
}

/// The callee if it is named after a method, or those that a variable is set to, as after `send = client.put`.
fn verbs_of(call: &Code) -> Vec<Code> {
    let (callee, source) = (call.callee(), &call.source);
    let is_verb = |name: &Code| !name.is_call() && method(name.name()).is_some();
    match callee.expr.token().map(|token| &source.facts[token]) {
        _ if is_verb(&callee) => vec![callee],
        Some(token) if token.form == Form::Name => {
            let values = source.facts.lookup(token, callee.name()).into_iter().map(|def| source.facts[def].value);
            let values = values.flat_map(|value| source.alternatives(value)).map(|value| call.part(value));
            values.filter(|value| is_verb(value) && value.receiver().is_some()).collect()
        }
        _ => Vec::new(),
    }
}

/// The client whose function a call picks at run time, as in `getattr(client, method)(url)` and `client[method](url)`.
fn client_of_picked_verb(call: &Code) -> Option<Code> {
    let (source, whole) = (&call.source, call.span().filter(|_| call.callee().expr.token().is_none())?);
    let is_callee = |lookup: &&Lookup| {
        let rest = || source.text.slice(Span { start: lookup.span.end, ..whole }).trim_start_matches([')', ']']);
        lookup.among == Among::Member && whole.covers(lookup.span) && rest().starts_with('(')
    };
    let client = call.part(source.facts.lookups.iter().find(is_callee)?.receiver);
    (client.name().to_lowercase().ends_with("client") || client.is(CLIENTS)).then_some(client)
}

/// As in `"post"`, `Method.POST` and `http.MethodPost`, but not a variable `options`.
fn written_method(code: &Code) -> Option<&'static str> {
    let constant =
        || Some(code.name().trim_start_matches("Method")).filter(|name| name.starts_with(char::is_uppercase));
    method(code.string().or_else(constant)?)
}
