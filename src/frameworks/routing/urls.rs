//! Tells what sort of URL a string is, of which parts may be unknown.

use crate::frameworks::strings::UNKNOWN;

/// Around a route's name, where that stands for its URL.
pub const NAMED: char = '\u{2}';

/// A URL below each of a client's bases, unless it is whole.
pub(super) fn under(bases: &[String], url: &str) -> Vec<String> {
    if bases.is_empty() || url.contains("://") || url.contains(NAMED) || url == UNKNOWN {
        return vec![url.to_owned()];
    }
    bases.iter().map(|base| format!("{}/{}", base.trim_end_matches('/'), url.trim_start_matches('/'))).collect()
}

/// Whether all that is known of a URL is a part of its origin.
pub(super) fn is_pathless(url: &str) -> bool {
    match url.split_once("://") {
        Some((_, rest)) => rest.ends_with(UNKNOWN) && !rest.contains(['/', NAMED]),
        None => {
            url.starts_with(UNKNOWN)
                && url.ends_with(UNKNOWN)
                && url.split(UNKNOWN).all(|known| matches!(known, "" | "/"))
        }
    }
}

pub(super) fn is_url(text: &str) -> bool {
    let text = text.trim_start_matches(UNKNOWN);
    (text.starts_with(['/', NAMED]) || text.starts_with("http://") || text.starts_with("https://"))
        && !text.contains('\n')
}

/// `users/7` as a URL below some base.
pub(super) fn relative(text: &str) -> Option<String> {
    let path = text.trim_start_matches(UNKNOWN).trim_start_matches("./");
    let has_scheme = path.split(['/', '?']).next()?.contains(':');
    (path.starts_with(char::is_alphanumeric) && !has_scheme && !path.contains(char::is_whitespace))
        .then(|| format!("{UNKNOWN}/{path}"))
}
