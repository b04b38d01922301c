//! Reads what a Python project declares, and writes that again with nothing else.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::base::text::pattern;
use crate::lang::packaging::{Redacted, first, lines, toml_requirement, toml_supplier};
use crate::lang::{Manifest, Supplier};

pub(super) fn parse(name: &str, text: &str) -> Option<Manifest> {
    let mut manifest = match name {
        "pyproject.toml" => from_pyproject(&text.parse().ok()?),
        "Pipfile" => {
            let table: toml::Table = text.parse().ok()?;
            let tables = ["packages", "dev-packages"].into_iter().filter_map(|kind| table.get(kind)?.as_table());
            Manifest { requires: tables.flatten().map(toml_requirement).collect(), ..Manifest::default() }
        }
        "setup.py" | "setup.cfg" => from_setup(text),
        _ => Manifest { requires: text.lines().filter_map(requirement).collect(), ..Manifest::default() },
    };
    let from_git = manifest.requires.iter().filter_map(|(name, wanted)| Some((name.clone(), git_supplier(wanted)?)));
    manifest.suppliers.splice(..0, Vec::from_iter(from_git));
    Some(manifest)
}

/// Reads `@ git+https://host/owner/name.git@v1`, in which the last `@` starts a revision if it is in the path.
fn git_supplier(wanted: &str) -> Option<Supplier> {
    let (scheme, rest) = wanted.strip_prefix('@')?.trim().strip_prefix("git+")?.split_once("://")?;
    let (host, path) = rest.split_once('/')?;
    Some(Supplier::Git(format!("{scheme}://{host}/{}", path.split('@').next()?)))
}

pub(super) fn redact(name: &str, text: &str) -> Option<Redacted> {
    let declared = || parse(name, text).map(Manifest::without_addresses);
    Some(match name {
        "pyproject.toml" => Redacted::in_place(declared().and_then(|manifest| pyproject(&manifest))),
        "setup.cfg" | "setup.py" => {
            Redacted { name: Some("setup.cfg"), text: declared().map(|manifest| setup_cfg(&manifest)) }
        }
        "requirements.txt" => Redacted::in_place(declared().map(|manifest| lines(manifest.requirements()))),
        _ => return None,
    })
}

fn from_pyproject(table: &toml::Table) -> Manifest {
    let (project, poetry) = (table.get("project"), table.get("tool").and_then(|tool| tool.get("poetry")));
    let own = |key: &str| project.into_iter().chain(poetry).find_map(|head| head.get(key)?.as_str()).map(str::to_owned);
    let poetry_groups =
        poetry.and_then(|poetry| poetry.get("group")?.as_table()).into_iter().flat_map(toml::Table::values);
    let tables = poetry_groups
        .chain(poetry)
        .flat_map(|holder| ["dev-dependencies", "dependencies"].map(|kind| holder.get(kind)?.as_table()));
    let keyed: Vec<_> = tables.flatten().flatten().collect();
    let groups = [table.get("dependency-groups"), project.and_then(|project| project.get("optional-dependencies"))];
    let groups = groups.into_iter().filter_map(|groups| groups?.as_table()).flat_map(toml::Table::values);
    let lists = groups.chain(project.and_then(|project| project.get("dependencies"))).filter_map(toml::Value::as_array);
    let listed = lists.flatten().filter_map(|line| requirement(line.as_str()?));
    let sources = table.get("tool").and_then(|tool| tool.get("uv")?.get("sources")?.as_table());
    Manifest {
        name: own("name"),
        version: own("version"),
        suppliers: keyed.iter().copied().chain(sources.into_iter().flatten()).filter_map(toml_supplier).collect(),
        requires: keyed.into_iter().map(toml_requirement).chain(listed).collect(),
        is_private: false,
    }
}

/// A `setup.py` is code, so a string in it is a requirement only if it has a range or is in the list of those.
fn from_setup(text: &str) -> Manifest {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)(?:^name\s*=\s*|\bname\s*=\s*["'])([\w.-]+)"#));
    static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bversion\s*=\s*["']?(\d[\w.+-]*)"#));
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"install_requires\s*=\s*(\[(?:"[^"]*"|'[^']*'|[^\]])*|(?:\r?\n[ \t]+\S.*)+)"#));
    let requirements = |text: &str| Vec::from_iter(text.split(['"', '\'', '\n']).filter_map(requirement));
    let bare = requirements(&first(&LIST, text).unwrap_or_default()).into_iter().filter(|(_, range)| range.is_empty());
    let pinned = requirements(text)
        .into_iter()
        .filter(|(_, range)| range.starts_with(['>', '<', '~']) || range.starts_with("=="));
    Manifest {
        name: first(&NAME, text),
        version: first(&VERSION, text),
        requires: bare.chain(pinned).collect(),
        ..Manifest::default()
    }
}

/// Splits a Python requirement such as `acme-sdk[async] >=2.0 ; python_version < "4"`.
fn requirement(line: &str) -> Option<(String, String)> {
    // Options such as `--hash` follow the range, on the same line or after a backslash.
    let line = line.split([';', '#']).next()?.trim().trim_end_matches('\\');
    let line = &line[..[" --", "\t--"].iter().filter_map(|option| line.find(option)).min().unwrap_or(line.len())];
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).unwrap_or(line.len()));
    let version = rest.rsplit(']').next()?.trim();
    name.starts_with(char::is_alphanumeric).then(|| (name.to_owned(), version.to_owned()))
}

fn pyproject(manifest: &Manifest) -> Option<String> {
    let mut project = json!({"dependencies": Vec::from_iter(manifest.requirements())});
    for (key, value) in [("name", &manifest.name), ("version", &manifest.version)] {
        if let Some(value) = value {
            project[key] = value.as_str().into();
        }
    }
    toml::to_string(&json!({"project": project})).ok()
}

fn setup_cfg(manifest: &Manifest) -> String {
    let name = manifest.name.iter().map(|name| format!("name = {name}"));
    let version = manifest.version.iter().map(|version| format!("version = {version}"));
    lines(name.chain(version).chain(manifest.requirements()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_ends_before_the_options_of_its_line() {
        let text = "a==1.0 \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\nb>=2,<3 --hash=sha256:22\nc[x]==3\\\n";
        let requires = parse("requirements.txt", text).unwrap().requires;
        let ranges: Vec<_> = requires.iter().map(|(name, range)| format!("{name} {range}")).collect();
        assert_eq!(ranges, ["a ==1.0", "b >=2,<3", "c ==3"]);
    }
}
