//! Writes a manifest again with only what the resolver reads: names, versions and paths.
//!
//! Scripts, registries and URLs can hold credentials in any form, so nothing is searched for. What is not asked for
//! here is left out.

use crate::lang::Language;
use crate::scip::is_source;

/// No parser reads this either, so answers still tell of the broken manifest.
const BROKEN: &str = "withheld, since it cannot be read\n";

/// The path and text of what stands in for the file, if it is a manifest. One that is code gets an outline in its own
/// place, so what it declares is added to the manifest beside it.
pub(super) fn reduce(path: &str, text: &str) -> Option<(String, String)> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let redacted = match Language::families().find_map(|family| family.packaging.redact(name, text)) {
        Some(redacted) => redacted,
        None if is_source(path.as_ref()) => return None,
        // It marks a project by being there.
        None => return Some((path.to_owned(), String::new())),
    };
    let stand_in = format!("{}{}", path.strip_suffix(name)?, redacted.name.unwrap_or(name));
    Some((stand_in, redacted.text.unwrap_or_else(|| BROKEN.to_owned())))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts what the resolver reads from the stand-in, as `NAME VERSION: REQUIREMENT...`.
    #[track_caller]
    fn check(name: &str, text: &str, expected: &str) {
        let (path, reduced) = reduce(name, text).unwrap();
        assert!(!reduced.contains("SECRET"), "{reduced}");
        let read = crate::lang::family_of_manifest(&path).unwrap().packaging.parse(&path, &reduced).unwrap();
        let required: Vec<_> =
            read.requires.iter().map(|(name, range)| format!("{name} {range}").trim().to_owned()).collect();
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
        check("Cargo.toml", cargo, "a 1.0.0: f; b 1; d v2; e");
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
        assert_eq!(reduce("package.json", "{SECRET").unwrap().1, BROKEN);
        assert_eq!(
            reduce("a/compile_commands.json", "-DSECRET"),
            Some(("a/compile_commands.json".into(), String::new()))
        );
    }
}
