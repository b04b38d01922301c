//! Signs in a text, read with no grammar, that it builds a name at run time. They tell which files are worth parsing.

use std::ops::Range;

use memchr::memmem;

use super::stable_hash;

/// The cue of a text that may load modules by a pattern, or give a module another's name.
pub const LOADS_MODULES: &str = "(load)";
/// The cue of a text that may look a computed name up in a module which it gave a name of its own.
pub const READS_MODULE: &str = "(read)";

const QUOTES: &[u8] = b"\"'`";
/// How far back a line is read, so that a minified file costs no more than another.
const MAX_LINE: usize = 200;

/// The words at which a text can have one of the two cues above.
pub(super) const ANCHORS: [&str; 6] = ["import", "require", "import_module", "__import__", "alias", "as"];

pub(super) fn cues(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let runs = text.chunk_by(|a, b| is_word(*a) == is_word(*b)).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    });
    runs.filter(|run| is_word(text[run.start])).flat_map(|word| cues_at(text, word))
}

/// A word is its own cue if it may be a part of a computed name, or if such a name is looked up on it.
pub(super) fn cues_at(text: &[u8], word: Range<usize>) -> impl Iterator<Item = &[u8]> {
    let (before, word, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    let is_receiver = |module: &[u8]| {
        let mut sides = memmem::find_iter(text, module).map(|at| (&text[..at], &text[at + module.len()..]));
        sides.any(|(before, after)| is_reflected_on(before, after) || is_subscripted(before, after))
    };
    let is_own = precedes_hole(after) || follows_hole(before) || is_reflected_on(before, after);
    let loads = loads_modules(before, word, after).then_some(LOADS_MODULES.as_bytes());
    let reads = module_named(before, word, after).is_some_and(is_receiver).then_some(READS_MODULE.as_bytes());
    is_own.then_some(word).into_iter().chain(loads).chain(reads)
}

/// What stands for a cue in a [`WordFilter`](super::WordFilter), apart from the key of the plain word.
pub(super) fn cue_key(cue: &[u8]) -> u64 {
    !stable_hash(cue)
}

/// The cues of which a text has one if it builds `name` from a constant part and a variable one. A part starts and
/// ends at an underscore, a capital or a digit.
pub fn parts_of(name: &str) -> Vec<String> {
    let is_cut = |&at: &usize| {
        let (before, after) = (name[..at].chars().next_back(), name[at..].chars().next());
        before.zip(after).is_none_or(|(before, after)| before == '_' || !after.is_lowercase())
    };
    let cuts: Vec<_> = (0..=name.len()).filter(|&at| name.is_char_boundary(at)).filter(is_cut).collect();
    let mut parts = Vec::new();
    for (index, &start) in cuts.iter().enumerate() {
        for part in cuts[index + 1..].iter().map(|&end| &name[start..end]).filter(|part| part.len() > 1) {
            parts.push(part.to_owned());
            // The letter of a `%s` runs into what follows it.
            parts.extend((start > 0).then(|| format!("s{part}")));
        }
    }
    parts
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// As `run_` does in `"run_" + kind`, `f"run_{kind}"`, `"run_%s"`, `run_ ## kind` and `[<run_ $kind>]`.
fn precedes_hole(after: &[u8]) -> bool {
    match after {
        [b'{' | b'%' | b'$', ..] | [b'#', b'{', ..] => true,
        [quote, rest @ ..] if QUOTES.contains(quote) => matches!(rest.trim_ascii_start(), [b'+' | b'.', ..]),
        _ => matches!(after.trim_ascii_start(), [b'#', b'#', ..] | [b'>', b']', ..] | [b'$', ..]),
    }
}

fn follows_hole(before: &[u8]) -> bool {
    match before {
        [.., b'}' | b'%' | b')'] => true,
        [rest @ .., quote] if QUOTES.contains(quote) => matches!(rest.trim_ascii_end(), [.., b'+' | b'.']),
        _ => matches!(before.trim_ascii_end(), [.., b'#', b'#'] | [.., b'[', b'<']),
    }
}

fn loads_modules(before: &[u8], word: &[u8], after: &[u8]) -> bool {
    match word {
        b"import" | b"require" | b"import_module" | b"__import__" => match after.strip_prefix(b"(") {
            Some(arguments) => !is_one_plain_string(arguments),
            None => after.starts_with(b".meta.glob") || after.starts_with(b".context"),
        },
        b"alias" => before.ends_with(b"resolve.") || after.starts_with(b": {") || after.starts_with(b": ["),
        _ => false,
    }
}

fn is_one_plain_string(arguments: &[u8]) -> bool {
    let [quote, rest @ ..] = arguments.trim_ascii_start() else { return false };
    let end = rest.iter().position(|byte| byte == quote || b"{\n".contains(byte));
    QUOTES.contains(quote) && end.is_some_and(|end| rest[end] == *quote && rest[end + 1..].starts_with(b")"))
}

/// As `tasks` is in `getattr(app.tasks, name)`, `tasks.__dict__`, `Object.values(tasks)`, `for (name in tasks)` and
/// `{ ...tasks }`.
fn is_reflected_on(before: &[u8], after: &[u8]) -> bool {
    const OPENINGS: [&str; 9] =
        ["attr(", "vars(", "dir(", "getmembers(", ".values(", ".entries(", ".keys(", ".ownKeys(", "PropertyNames("];
    let is_first_argument = || {
        let path = before.iter().rev().take_while(|&&byte| is_word(byte) || byte == b'.').count();
        let call = before[..before.len() - path].trim_ascii_end();
        OPENINGS.iter().any(|opening| call.ends_with(opening.as_bytes()))
            || (call.ends_with(b" in") && after[0] == b')')
    };
    after.starts_with(b".__dict__")
        || before.ends_with(b"...")
        || ((matches!(after, [b',' | b')', ..]) || after.starts_with(b" as ")) && is_first_argument())
}

/// As `tasks` is in `tasks[name]` and `(tasks as any)[name]`.
fn is_subscripted(before: &[u8], after: &[u8]) -> bool {
    match after.strip_prefix(b"?.").unwrap_or(after) {
        [b'[', first, ..] => !first.is_ascii_digit() && *first != b']',
        _ => before.ends_with(b"(") && after.starts_with(b" as "),
    }
}

/// The name that an import gives a module, as in `* as tasks`, `import a.b as tasks` and `tasks = require(…)`.
fn module_named<'a>(before: &'a [u8], word: &[u8], after: &'a [u8]) -> Option<&'a [u8]> {
    let line = || {
        let near = &before[before.len().saturating_sub(MAX_LINE)..];
        near.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii()
    };
    let name = match word {
        b"as" => {
            let is_import = before.ends_with(b"* ")
                || [&b"import "[..], b"from "].iter().any(|keyword| line().starts_with(keyword))
                || line().iter().all(|&byte| is_word(byte));
            after.trim_ascii_start().split(|&byte| !is_word(byte)).next().filter(|_| is_import)
        }
        b"import" | b"require" | b"import_module" if after.starts_with(b"(") => {
            let equals = line().iter().rposition(|&byte| byte == b'=')?;
            line()[..equals].trim_ascii_end().rsplit(|&byte| !is_word(byte)).next()
        }
        _ => None,
    };
    name.filter(|name| !name.is_empty())
}
