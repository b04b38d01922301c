//! Reads what a `package.json` declares, and writes that and a `tsconfig.json` again with nothing else.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::text::pattern;
use crate::lang::packaging::{Redacted, pick};
use crate::lang::{Manifest, Supplier};

pub(super) const DEPENDENCY_KINDS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) fn parse_json(text: &str) -> Result<Value, String> {
    match jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()) {
        Ok(Value::Null) => Ok(serde_json::Map::new().into()),
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err("it is not an object".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

const PACKAGE_KEYS: [&str; 10] =
    ["name", "version", "source", "types", "typings", "module", "main", "browser", "exports", "imports"];

const COMPILER_OPTIONS: [&str; 6] = ["baseUrl", "paths", "rootDir", "rootDirs", "outDir", "declarationDir"];

static NPM_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:file|link|portal|workspace|npm|catalog):[\w\s@./^~<>=*|+-]*|[\w\s./^~<>=*|+-]*)$")
});

pub(super) fn parse(text: &str) -> Option<Manifest> {
    let json = parse_json(text).ok()?;
    let tables = DEPENDENCY_KINDS.iter().rev().filter_map(|kind| json[kind].as_object());
    let requires: Vec<_> =
        tables.flatten().filter_map(|(name, wanted)| Some((name.clone(), wanted.as_str()?.to_owned()))).collect();
    let supplied = |(name, wanted): &(String, String)| Some((name.clone(), supplier(wanted)?));
    Some(Manifest {
        name: json["name"].as_str().map(str::to_owned),
        version: json["version"].as_str().map(str::to_owned),
        suppliers: requires.iter().filter_map(supplied).collect(),
        is_private: json["private"] == true,
        requires,
    })
}

/// Where a requirement says that its package is, unless it only gives a range or the URL of an archive.
pub(super) fn supplier(requirement: &str) -> Option<Supplier> {
    let address = requirement.split('#').next()?;
    let is_path = |text: &str| text.starts_with("./") || text.starts_with("../") || text.starts_with('/');
    let (protocol, rest) = address.split_once(':').unwrap_or(("", address));
    let name = rest.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
    Some(match protocol {
        "file" | "link" | "portal" => Supplier::Folder(rest.to_owned()),
        "" | "workspace" if is_path(rest) => Supplier::Folder(rest.to_owned()),
        "workspace" => Supplier::Registry(name?.to_owned()),
        // Yarn also writes a plain range after `npm:`.
        "npm" if name.is_none() && rest.starts_with(|c: char| c.is_ascii_digit() || "^~<>=*".contains(c)) => {
            return None;
        }
        "npm" => Supplier::Registry(name.unwrap_or(rest).to_owned()),
        "" if rest.contains('/') && !rest.starts_with(['$', '~']) => Supplier::Git(rest.to_owned()),
        "github" | "gitlab" | "bitbucket" => Supplier::Git(rest.to_owned()),
        _ if protocol.starts_with("git") || rest.strip_suffix(".git").is_some() => Supplier::Git(address.to_owned()),
        _ => return None,
    })
}

pub(super) fn redact(name: &str, text: &str) -> Option<Redacted> {
    let write = if name == "package.json" { package_json } else { is_tsconfig(name).then_some(tsconfig)? };
    Some(Redacted::in_place(parse_json(text).ok().map(|json| write(&json))))
}

fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig") || name.starts_with("jsconfig"))
        && Path::new(name).extension() == Some("json".as_ref())
}

fn package_json(json: &Value) -> String {
    let mut kept = pick(json, &PACKAGE_KEYS);
    if json["private"] == true {
        kept["private"] = true.into();
    }
    // Of any other requirement, the resolver asks only whether it is from the registry.
    let requirement = |value: &Value| {
        let is_plain = |text: &&str| NPM_REQUIREMENT.is_match(text) && !text.contains("//");
        Value::from(value.as_str().filter(is_plain).unwrap_or("url:"))
    };
    for kind in DEPENDENCY_KINDS {
        if let Some(table) = json[kind].as_object() {
            kept[kind] = table.iter().map(|(name, value)| (name.clone(), requirement(value))).collect();
        }
    }
    format!("{kept:#}\n")
}

fn tsconfig(json: &Value) -> String {
    let mut kept = pick(json, &["extends", "references"]);
    kept["compilerOptions"] = pick(&json["compilerOptions"], &COMPILER_OPTIONS);
    format!("{kept:#}\n")
}
