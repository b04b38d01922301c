//! The parts that an identifier is made of.

/// `parseHTTPHeader_v2` has the parts `parse`, `HTTP`, `Header` and `v2`.
pub fn parts(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || take_part(&mut word))
}

/// Takes the first part off `word`.
pub fn take_part<'a>(word: &mut &'a str) -> Option<&'a str> {
    let rest = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut chars = rest.char_indices();
    let (_, mut previous) = chars.next()?;
    let end = chars.find(|&(at, c)| {
        let is_before_lower = || rest[at + c.len_utf8()..].starts_with(char::is_lowercase);
        let follows_upper = std::mem::replace(&mut previous, c).is_uppercase();
        !c.is_alphanumeric() || (c.is_uppercase() && (!follows_upper || is_before_lower()))
    });
    let part;
    (part, *word) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
    Some(part)
}

/// Writes `term` in lower case, without a plural's `s`.
pub fn normalise(term: &str, into: &mut String) {
    into.clear();
    if term.is_ascii() {
        into.push_str(term);
        into.make_ascii_lowercase();
    } else {
        into.extend(term.chars().flat_map(char::to_lowercase));
    }
    if into.len() > 3 && into.ends_with('s') && !into.ends_with("ss") {
        into.pop();
    }
}
