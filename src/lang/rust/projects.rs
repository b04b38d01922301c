//! Cargo's projects, and the toolchain that builds them.

use std::fs;
use std::path::{Path, PathBuf};

use super::{RUST, Rust};
use crate::base::model::Environment;
use crate::lang::{ProjectLayout, Projects, ServerRoot, Toolchain};
use crate::workspace::{Project, Snapshot};

static LAYOUT: ProjectLayout = ProjectLayout {
    manifests: &["Cargo.toml"],
    inputs: &["Cargo.lock", "rust-toolchain*"],
    server_root: ServerRoot::Workspace { file: "Cargo.toml", marker: "[workspace", takes_in },
    programs: &["cargo"],
    variables: &["RUSTUP_", "RUSTC", "RUSTFLAGS", "RUST_SRC_PATH", "CARGO_HOME", "CARGO_BUILD_"],
    ..ProjectLayout::NONE
};

impl Projects for Rust {
    fn layout(&self) -> &'static ProjectLayout {
        &LAYOUT
    }

    fn toolchain(&self, _snapshot: &Snapshot, project: &Project, env: &Environment) -> Toolchain {
        let root = &project.server_root;
        let manifest = root.ancestors().map(|folder| folder.join("Cargo.toml")).find(|manifest| manifest.is_file());
        let toolchain = (project.family == RUST).then(|| installed_toolchain(root, env).into());
        let placeholders = vec![
            ("cargo_manifest", vec![manifest.unwrap_or_else(|| root.join("Cargo.toml"))]),
            ("rust_toolchain", Vec::from_iter(toolchain)),
        ];
        Toolchain { placeholders, ..Toolchain::default() }
    }

    fn is_vendored(&self, dir: &Path) -> bool {
        dir.join(".cargo-checksum.json").exists()
    }
}

/// A workspace takes in all that it does not exclude.
fn takes_in(manifest: &str, member: &Path) -> bool {
    let Ok(table) = manifest.parse::<toml::Table>() else { return member == Path::new("") };
    let excluded = table.get("workspace").and_then(|workspace| workspace.get("exclude")?.as_array());
    !excluded.into_iter().flatten().filter_map(toml::Value::as_str).any(|folder| member.starts_with(folder))
}

/// The toolchain that rustup would use in `folder`, as long as the user has installed it, and otherwise their default.
/// A toolchain file can also name any folder as the toolchain, or make rustup download one.
fn installed_toolchain(folder: &Path, env: &Environment) -> String {
    if let Some(chosen) = env.get("RUSTUP_TOOLCHAIN") {
        return chosen.to_owned();
    }
    let read = |file: PathBuf| file.is_file().then(|| fs::read_to_string(file).ok())?;
    let setting =
        |table: &toml::Table, outer: &str, inner: &str| Some(table.get(outer)?.get(inner)?.as_str()?.to_owned());
    let home = env.rustup_home();
    let settings: toml::Table =
        home.as_ref().and_then(|home| read(home.join("settings.toml"))?.parse().ok()).unwrap_or_default();
    let is_installed = |channel: &String| {
        let toolchains = home.iter().filter_map(|home| fs::read_dir(home.join("toolchains")).ok()).flatten().flatten();
        toolchains.map(|entry| entry.file_name()).any(|name| {
            // What follows a channel is the host, unless it is the date of another channel.
            let rest = name.to_str().and_then(|name| name.strip_prefix(channel.as_str()));
            let is_host = |rest: &str| rest.strip_prefix('-').is_some_and(|host| host.starts_with(char::is_alphabetic));
            rest.is_some_and(|rest| rest.is_empty() || is_host(rest))
        })
    };
    let pinned = folder.ancestors().find_map(|folder| {
        if let Some(own) = setting(&settings, "overrides", &folder.to_string_lossy()) {
            return Some(Some(own));
        }
        let text = ["rust-toolchain", "rust-toolchain.toml"].into_iter().find_map(|name| read(folder.join(name)))?;
        let channel = text.parse().map_or(Some(text.trim().to_owned()), |it| setting(&it, "toolchain", "channel"));
        Some(channel.filter(is_installed))
    });
    let default = || Some(settings.get("default_toolchain")?.as_str()?.to_owned());
    pinned.flatten().or_else(default).unwrap_or_else(|| "stable".to_owned())
}
