//! Reads what a `package.json` declares, and writes that and a `tsconfig.json` again with nothing else.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::text::pattern;
use crate::lang::Manifest;
use crate::lang::packaging::{Redacted, pick};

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

const PACKAGE_KEYS: [&str; 9] =
    ["name", "version", "source", "types", "typings", "module", "main", "exports", "imports"];

const COMPILER_OPTIONS: [&str; 5] = ["baseUrl", "paths", "rootDir", "outDir", "declarationDir"];

static NPM_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:file|link|portal|workspace|npm|catalog):[\w\s@./^~<>=*|+-]*|[\w\s./^~<>=*|+-]*)$")
});

pub(super) fn parse(text: &str) -> Option<Manifest> {
    let json = parse_json(text).ok()?;
    let tables = DEPENDENCY_KINDS.iter().rev().filter_map(|kind| json[kind].as_object());
    let requires: Vec<_> =
        tables.flatten().filter_map(|(name, wanted)| Some((name.clone(), wanted.as_str()?.to_owned()))).collect();
    let path = |(name, wanted): &(String, String)| {
        Some((name.clone(), wanted.strip_prefix("file:").or_else(|| wanted.strip_prefix("link:"))?.to_owned()))
    };
    Some(Manifest {
        name: json["name"].as_str().map(str::to_owned),
        version: json["version"].as_str().map(str::to_owned),
        paths: requires.iter().filter_map(path).collect(),
        is_private: json["private"] == true,
        requires,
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
    let mut kept = pick(json, &["extends"]);
    kept["compilerOptions"] = pick(&json["compilerOptions"], &COMPILER_OPTIONS);
    format!("{kept:#}\n")
}
