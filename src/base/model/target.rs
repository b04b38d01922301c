//! The ways in which a user can name a symbol.

use std::fmt;

use super::{ErrorKind, Result};
use crate::lang::Language;

const MAX_TARGET_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// `name`, `Type.method`, `path:Type.method` or the id `repo//path:Type.method~2`.
    Name { path: Option<String>, name: QualifiedName },
    /// `path:LINE:COLUMN`, or `path:LINE` for the one definition on that line.
    Place { path: String, line: u32, column: Option<u32> },
    /// `package#export.member`.
    Export { package: String, name: QualifiedName },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QualifiedName {
    /// Never empty, outermost first.
    pub parts: Vec<String>,
    /// Tells apart the symbols of one file that share all their parts. It starts at 1.
    pub ordinal: Option<usize>,
}

impl Target {
    pub fn path(&self) -> Option<&str> {
        match self {
            Target::Place { path, .. } | Target::Name { path: Some(path), .. } => Some(path),
            Target::Name { path: None, .. } | Target::Export { .. } => None,
        }
    }

    pub fn parse(input: &str) -> Result<Target> {
        if input.len() > MAX_TARGET_BYTES {
            return Err(ErrorKind::Usage.because(format!("a target is at most {MAX_TARGET_BYTES} bytes long")));
        }
        let input = input.trim();
        scip_symbol(input).or_else(|| plain(input)).ok_or_else(|| {
            ErrorKind::Usage.because(format!(
                "`{input}` is not a target; write name, Type.method, path:Type.method, path:LINE:COLUMN or package#export"
            ))
        })
    }
}

fn plain(input: &str) -> Option<Target> {
    if let Some((path, rest)) = split_path(input) {
        let Ok(last) = rest.parse() else {
            return Some(Target::Name { path: Some(path.to_owned()), name: QualifiedName::parse(rest)? });
        };
        let with_line = split_path(path).and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line, column) = with_line.map_or((path, last, None), |(path, line)| (path, line, Some(last)));
        return (line > 0 && column != Some(0)).then(|| Target::Place { path: path.to_owned(), line, column });
    }
    match input.split_once('#') {
        // A `#` after a dot starts a private name, as in `Cache.#entries`.
        Some((package, name)) if !package.is_empty() && !package.ends_with(['.', ':']) => {
            Some(Target::Export { package: package.to_owned(), name: QualifiedName::parse(name)? })
        }
        _ => Some(Target::Name { path: None, name: QualifiedName::parse(input)? }),
    }
}

/// Splits at the last colon that is not half of a `::`.
fn split_path(input: &str) -> Option<(&str, &str)> {
    let alone = |&at: &usize| !input[..at].ends_with(':') && !input[at + 1..].starts_with(':');
    let at = input.rmatch_indices(':').map(|(at, _)| at).find(alone)?;
    (at > 0).then(|| (&input[..at], &input[at + 1..]))
}

/// Reads `scheme manager package version descriptors`. The namespaces before a symbol's own names
/// spell a file or a module, and become qualifiers, which match folders and file stems.
fn scip_symbol(input: &str) -> Option<Target> {
    let [scheme, _, _, _, descriptors] = input.splitn(5, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    if scheme.contains(['/', ':', '.']) || !descriptors.ends_with(['.', '#', ')']) {
        return None;
    }
    let (module, names) = descriptors.rsplit_once('/').unwrap_or(("", descriptors));
    let module = module.replace('`', "");
    let names = names.replace("`<constructor>`", "constructor").replace("<get>", "").replace("<set>", "");
    let names = names.split(['.', '#', '(', ')', '`']).filter(|name| !name.is_empty() && !name.starts_with('+'));
    if Language::from_path(module.as_ref()).is_some() {
        let name = QualifiedName::from_parts(names, None)?;
        return Some(Target::Name { path: Some(module), name });
    }
    let folders = module.split(['/', '.']).filter(|part| !part.is_empty());
    Some(Target::Name { path: None, name: QualifiedName::from_parts(folders.chain(names), None)? })
}

impl QualifiedName {
    fn parse(input: &str) -> Option<QualifiedName> {
        let numbered = input.rsplit_once('~').and_then(|(name, ordinal)| Some((name, Some(ordinal.parse().ok()?))));
        let (name, ordinal) = numbered.unwrap_or((input, None));
        QualifiedName::from_parts(name.strip_suffix("()").unwrap_or(name).replace("::", ".").split('.'), ordinal)
    }

    fn from_parts<'a>(parts: impl Iterator<Item = &'a str>, ordinal: Option<usize>) -> Option<QualifiedName> {
        let mut parts: Vec<String> = parts.map(str::to_owned).collect();
        // A destructor goes by `~` alone.
        parts.iter_mut().filter(|part| part.starts_with('~')).for_each(|part| part.truncate(1));
        let valid = !parts.is_empty() && parts.iter().all(|part| !part.is_empty() && !part.contains(['/', '\\']));
        valid.then_some(QualifiedName { parts, ordinal })
    }

    pub fn last(&self) -> &str {
        &self.parts[self.parts.len() - 1]
    }
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts.join("."))?;
        self.ordinal.map_or(Ok(()), |ordinal| write!(f, "~{ordinal}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(input: &str, expected: &str) {
        let actual = match Target::parse(input) {
            Ok(Target::Name { path, name }) => format!("{name} in {}", path.as_deref().unwrap_or("any file")),
            Ok(Target::Place { path, line, column }) => format!("{path} at {line}, {column:?}"),
            Ok(Target::Export { package, name }) => format!("{name} of {package}"),
            Err(_) => "refused".to_owned(),
        };
        assert_eq!(actual, expected);
    }

    #[test]
    fn every_form_is_recognised() {
        check("send", "send in any file");
        check("Client::send()", "Client.send in any file");
        check("Cache.#entries", "Cache.#entries in any file");
        check("src/a b#%.ts:Client::send", "Client.send in src/a b#%.ts");
        check("sdk//src/[...slug].ts:load~2", "load~2 in sdk//src/[...slug].ts");
        check(r"C:\repo\a.py:3:7", r"C:\repo\a.py at 3, Some(7)");
        check("a.py:3", "a.py at 3, None");
        check("@acme/core#Client.send", "Client.send of @acme/core");
        check("scip-typescript npm core 1.0.0 src/`client.ts`/Client#send().", "Client.send in src/client.ts");
        check("scip-python python app 1 `app.views`/index().", "app.views.index in any file");
    }

    #[test]
    fn malformed_targets_are_refused() {
        for input in ["", "a..b", "a.py:", "a.py:0:1", "a.py:1:0", "src/a.py", "core#"] {
            check(input, "refused");
        }
    }
}
