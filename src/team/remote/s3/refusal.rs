//! Puts the error that S3 answers with into one line.

use std::sync::LazyLock;

use regex::Regex;

/// The client keeps the type that has the status and the body to itself, so only its text can tell them.
static ANSWER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^Server returned (?:non-2xx status code: (\d{3}[^:]*)|error response):(.*)").expect("it is tested")
});
const ENTITIES: [(&str, &str); 7] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#34;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&amp;", "&")];

/// The status, with the service's code and message. The rest of a body can repeat the request and its token. An
/// error that is no answer stays as it is.
pub(in crate::team::remote) fn in_plain_words(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = Vec::from_iter(std::iter::successors(Some(error), |it| it.source()).map(ToString::to_string));
    let Some(answer) = causes.iter().find_map(|cause| ANSWER.captures(cause)) else { return error.to_string() };
    let body = answer[2].trim();
    let element = |name: &str| Some(body.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0);
    let status = answer.get(1).map_or("an error", |status| status.as_str().trim_end_matches(" <unknown status code>"));
    let code = element("Code").map(|code| format!(" ({code})")).unwrap_or_default();
    let message = element("Message").or((!body.contains('<')).then_some(body)).filter(|message| !message.is_empty());
    let message = message.map(|message| format!(": {message}")).unwrap_or_default();
    let line = format!("it answered {status}{code}{message}");
    let line = ENTITIES.iter().fold(line, |line, (entity, plain)| line.replace(entity, plain));
    Vec::from_iter(line.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())).join(" ")
}
