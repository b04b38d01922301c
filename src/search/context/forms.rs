//! Guesses the other forms of an English word, since a task says "signed" where the code says `sign` or `signing`.
//!
//! A guess that is no word costs only a look-up.

/// The shortest stem that still means something.
const MIN_STEM: usize = 3;

/// What the forms of `word`, which is [normalised](crate::search::identifiers::normalise), have in common.
pub(super) fn stem(word: &str) -> &str {
    if !word.bytes().all(|it| it.is_ascii_lowercase()) {
        return word;
    }
    let cut = |ending: &&str| word.strip_suffix(ending).filter(|it| it.len() >= MIN_STEM);
    let stem = ["ing", "ied", "ion", "ed", "er", "or", "ie", "e", "y"].iter().find_map(cut).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// Leaves out `word` itself.
pub(super) fn others(word: &str) -> Vec<String> {
    let root = stem(word);
    if root.len() < MIN_STEM || !root.bytes().all(|it| it.is_ascii_lowercase()) {
        return Vec::new();
    }
    let doubled = format!("{root}{}", &root[root.len() - 1..]);
    let plain = ["", "e", "ed", "ing", "er", "or", "ion", "y", "ie", "ied"].map(|ending| format!("{root}{ending}"));
    let long = ["", "ed", "ing", "er"].map(|ending| format!("{doubled}{ending}"));
    plain.into_iter().chain(long).filter(|it| it != word && stem(it) == root).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_leads_to_its_other_forms() {
        let pairs =
            [("signed", "signing"), ("saved", "save"), ("wrapped", "wrap"), ("call", "called"), ("copied", "copy")];
        for (word, other) in pairs {
            assert!(others(word).contains(&other.to_owned()), "{word} does not lead to {other}");
            assert!(others(other).contains(&word.to_owned()), "{other} does not lead to {word}");
        }
    }

    #[test]
    fn code_and_other_languages_have_no_forms() {
        assert!(["tax_rate", "größe", "v2", "id"].iter().all(|it| others(it).is_empty()));
    }
}
