//! Matches paths against the globs that bundlers and config files use.

use glob::{MatchOptions, Pattern};

/// A `*` stays within one part of a path.
pub const BY_SEGMENT: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: false };

/// Each `{a,b}` multiplies the work, so a glob with more than these matches nothing.
const MAX_CHOICES: usize = 6;

pub fn matches(glob: &str, path: &str) -> bool {
    let choice = glob.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
    match choice {
        Some(_) if glob.matches('{').count() > MAX_CHOICES => false,
        Some(((before, choices), after)) => choices.split(',').any(|it| matches(&format!("{before}{it}{after}"), path)),
        None => Pattern::new(glob).is_ok_and(|pattern| pattern.matches_with(path, BY_SEGMENT)),
    }
}
