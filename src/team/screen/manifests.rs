//! Writes a manifest again with only what the linker reads: names, versions and paths.
//!
//! Scripts, registries and URLs can hold credentials in any form, so nothing is searched for. What is not asked for
//! here is left out.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::resolve::{DEPENDENCY_KINDS, Manifest, parse_json, parse_manifest};
use crate::scip::is_source;

/// No parser reads this either, so answers still tell of the broken manifest.
const BROKEN: &str = "withheld, since it cannot be read\n";

const PACKAGE_KEYS: [&str; 9] =
    ["name", "version", "source", "types", "typings", "module", "main", "exports", "imports"];
const COMPILER_OPTIONS: [&str; 5] = ["baseUrl", "paths", "rootDir", "outDir", "declarationDir"];

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w][\w.~/-]*(:[\w.-]+)?$"));
static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[\s,|()\[\]^~<>=!*]|v?\d[\w.*+-]*|- )*"));
static NPM_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:file|link|portal|workspace|npm|catalog):[\w\s@./^~<>=*|+-]*|[\w\s./^~<>=*|+-]*)$")
});
static GRADLE_DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:implementation|api|compile\w*|runtime\w*|classpath|processor|kapt|ksp|platform)[\s(]+["'][^"']*["']"#,
    )
});

/// The path and text of what stands in for the file, if it is a manifest. One that is code gets an outline in its own
/// place, so what it declares is added to the manifest beside it.
pub(super) fn reduce(path: &str, text: &str) -> Option<(String, String)> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let declared = |text: &str| parse_manifest(name, text).map(without_addresses);
    let (stand_in, reduced) = match name {
        "package.json" => (name, parse_json(text).ok().map(|json| package_json(&json))),
        "Cargo.toml" => (name, cargo_toml(text)),
        "pyproject.toml" => (name, declared(text).and_then(|it| pyproject(&it))),
        "setup.cfg" | "setup.py" => ("setup.cfg", declared(text).map(|it| setup_cfg(&it))),
        "requirements.txt" => (name, declared(text).map(|it| lines(requirements(&it)))),
        "go.mod" => (name, declared(text).map(|it| go_mod(&it))),
        "pom.xml" => (name, declared(text).map(|it| pom(&it))),
        "build.gradle" | "build.gradle.kts" => {
            let dependencies = lines(GRADLE_DEPENDENCY.find_iter(text).map(|found| found.as_str().to_owned()));
            ("build.gradle", declared(&dependencies).map(|it| gradle(&it)))
        }
        _ if is_source(path.as_ref()) => return None,
        _ if is_tsconfig(name) => (name, parse_json(text).ok().map(|json| tsconfig(&json))),
        // It marks a project by being there.
        _ => (name, Some(String::new())),
    };
    Some((format!("{}{stand_in}", path.strip_suffix(name)?), reduced.unwrap_or_else(|| BROKEN.to_owned())))
}

fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig") || name.starts_with("jsconfig"))
        && Path::new(name).extension() == Some("json".as_ref())
}

fn package_json(json: &Value) -> String {
    let mut kept = pick(json, &PACKAGE_KEYS);
    // Of any other requirement, the linker asks only whether it is from the registry.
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

fn cargo_toml(text: &str) -> Option<String> {
    let dependencies = |holder: &Value| -> Value {
        let reduce = |(name, value): (&String, &Value)| {
            let kept =
                if value.is_string() { local(value)? } else { pick(value, &["package", "version", "tag", "path"]) };
            Some((name.clone(), kept))
        };
        let table = |kind| Some((kind, holder[kind].as_object()?.iter().filter_map(reduce).collect::<Value>()));
        ["dependencies", "dev-dependencies", "build-dependencies"].into_iter().filter_map(table).collect()
    };
    let manifest: Value = toml::from_str(text).ok()?;
    let mut kept = dependencies(&manifest);
    for (table, keys) in [("package", ["name", "version"]), ("lib", ["name", "path"])] {
        if manifest[table].is_object() {
            kept[table] = pick(&manifest[table], &keys);
        }
    }
    if manifest["workspace"].is_object() {
        kept["workspace"] = dependencies(&manifest["workspace"]);
    }
    if let Some(targets) = manifest["target"].as_object() {
        kept["target"] = targets.iter().map(|(target, holder)| (target.clone(), dependencies(holder))).collect();
    }
    toml::to_string(&kept).ok()
}

fn pick(table: &Value, keys: &[&str]) -> Value {
    keys.iter().filter_map(|key| Some((*key, local(table.get(key)?)?))).collect()
}

/// The value without the URLs in it, none of which leads to a file of a repo.
fn local(value: &Value) -> Option<Value> {
    let is_local = |text: &str| !text.contains("//") && !text.contains('?');
    match value {
        Value::String(text) => is_local(text).then(|| value.clone()),
        Value::Array(items) => Some(items.iter().filter_map(local).collect()),
        Value::Object(table) => {
            let entries = table.iter().filter(|(key, _)| is_local(key));
            Some(entries.filter_map(|(key, value)| Some((key.clone(), local(value)?))).collect::<Map<_, _>>().into())
        }
        _ => Some(value.clone()),
    }
}

/// Keeps of each requirement its range of versions. The linker's reading is loose, so whatever it took for a
/// requirement must also look like one.
fn without_addresses(manifest: Manifest) -> Manifest {
    let range = |text: &str| RANGE.find(text).map_or("", |found| found.as_str().trim()).to_owned();
    let requirement = |(name, wanted): (String, String)| {
        let range = range(&wanted);
        let is_sound = range.contains(|c: char| c.is_ascii_digit() || c == '*')
            || wanted.is_empty()
            || wanted.starts_with(['$', '\\'])
            || (wanted.starts_with('@') && wanted.contains(':'));
        (is_sound && NAME.is_match(&name)).then_some((name, range))
    };
    Manifest {
        name: manifest.name.filter(|name| NAME.is_match(name)),
        version: manifest.version.as_deref().map(range).filter(|version| !version.is_empty()),
        requires: manifest.requires.into_iter().filter_map(requirement).collect(),
        ..Manifest::default()
    }
}

fn requirements(manifest: &Manifest) -> impl Iterator<Item = String> {
    manifest.requires.iter().map(|(name, range)| format!("{name} {range}"))
}

fn pyproject(manifest: &Manifest) -> Option<String> {
    let mut project = json!({"dependencies": Vec::from_iter(requirements(manifest))});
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
    lines(name.chain(version).chain(requirements(manifest)))
}

fn go_mod(manifest: &Manifest) -> String {
    let module = manifest.name.iter().map(|name| format!("module {name}"));
    lines(module.chain(requirements(manifest).map(|requirement| format!("require {requirement}"))))
}

fn pom(manifest: &Manifest) -> String {
    let coordinates = |name: &str, version: &str| {
        let (group, artifact) = name.split_once(':').unwrap_or(("", name));
        let version = Some(version).filter(|it| !it.is_empty()).map(|it| format!("<version>{it}</version>"));
        format!("<groupId>{group}</groupId><artifactId>{artifact}</artifactId>{}", version.unwrap_or_default())
    };
    let own = manifest.name.as_ref().map(|name| coordinates(name, manifest.version.as_deref().unwrap_or_default()));
    let required =
        manifest.requires.iter().map(|(name, it)| format!("<dependency>{}</dependency>", coordinates(name, it)));
    format!("<project>\n{}<dependencies>\n{}</dependencies>\n</project>\n", lines(own), lines(required))
}

fn gradle(manifest: &Manifest) -> String {
    let or_any = |range: &str| if range.is_empty() { "+".to_owned() } else { range.to_owned() };
    lines(manifest.requires.iter().map(|(name, range)| format!("implementation '{name}:{}'", or_any(range))))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts what the linker reads from the stand-in, as `NAME VERSION: REQUIREMENT...`.
    #[track_caller]
    fn check(name: &str, text: &str, expected: &str) {
        let (path, reduced) = reduce(name, text).unwrap();
        assert!(!reduced.contains("SECRET"), "{reduced}");
        let read = parse_manifest(&path, &reduced).unwrap();
        let required: Vec<_> = requirements(&read).map(|it| it.trim().to_owned()).collect();
        let (name, version) = (read.name.unwrap_or_default(), read.version.unwrap_or_default());
        assert_eq!(format!("{name} {version}: {}", required.join("; ")).trim(), expected, "{reduced}");
    }

    #[test]
    fn npm_and_cargo_keep_their_names_and_ranges() {
        let npm = r#"{"name": "@a/b", "version": "1.0.0", "scripts": {"x": "SECRET"}, "imports": {"a": "https://h/SECRET"},
            "dependencies": {"c": "^1 || 2", "d": "npm:@e/f@1", "g": "https://h/SECRET/g.tgz", "i": "u:SECRET@h:i"}}"#;
        check("package.json", npm, "@a/b 1.0.0: c ^1 || 2; d npm:@e/f@1; g url:; i url:");
        let cargo = "[package]\nname = 'a'\nversion = '1.0.0'\nmetadata.key = 'SECRET'\n\
            [dependencies]\nb = '1'\nc = { package = 'd', git = 'https://SECRET@h/d', tag = 'v2' }\ne.workspace = true\n\
            [target.wasm32-wasip1.dependencies]\nf = { git = 'https://h/f?SECRET' }";
        check("Cargo.toml", cargo, "a 1.0.0: b 1; d v2; e");
    }

    #[test]
    fn python_keeps_its_names_and_ranges() {
        let pyproject = "[project]\nname = 'a'\nversion = '1.0'\n\
            dependencies = ['b[x]>=1,<2', 'c @ git+https://SECRET@h/c']\n[[tool.uv.index]]\nurl = 'https://SECRET@h'";
        check("pyproject.toml", pyproject, "a 1.0: b >=1,<2; c");
        let requirements =
            "-i https://u:SECRET@h\nb==1.0 --hash=SECRET\nc\ngit+https://SECRET@h/d\nSECRET:x@h/e\n# SECRET";
        check("requirements.txt", requirements, ": b ==1.0; c");
        check("setup.py", "KEY = 'SECRET=='\nsetup(name='a', version='1.0', requires=['b>=2'])", "a 1.0: b >=2");
        check("setup.cfg", "[metadata]\nname = a\n[upload]\npassword = SECRET\n[options]\nx =\n  b>=2", "a : b >=2");
    }

    #[test]
    fn go_and_java_keep_their_names_and_versions() {
        check("go.mod", "module h.io/a\n// v1SECRET\nrequire h.io/b v1.2.0 // SECRET\n", "h.io/a : h.io/b v1.2.0");
        let pom = "<project><groupId>g</groupId><artifactId>a</artifactId><version>1.0</version><key>SECRET</key>\
            <dependencies><dependency><groupId>g</groupId><artifactId>b</artifactId><version>${b}</version>\
            </dependency></dependencies></project>";
        check("pom.xml", pom, "g:a 1.0: g:b");
        check("build.gradle.kts", "val login = \"u:SECRET:1\"\ndependencies { api(\"g:b:2.0\") }", ": g:b 2.0");
    }

    #[test]
    fn a_broken_manifest_stays_broken_and_any_other_is_emptied() {
        assert!(parse_json(&reduce("package.json", "{SECRET").unwrap().1).is_err());
        assert_eq!(
            reduce("a/compile_commands.json", "-DSECRET"),
            Some(("a/compile_commands.json".into(), String::new()))
        );
    }
}
