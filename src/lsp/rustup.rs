//! What is peculiar to a server that comes from rustup.

use std::fs;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::launch::first_match;
use crate::base::model::Environment;
use crate::base::process;

/// Finds `command` on `PATH`, where rustup keeps a shim for each component that it knows of, installed or not.
/// A shim with nothing behind it is passed over.
pub(super) fn find(command: &str, env: &Environment) -> Option<PathBuf> {
    let found = process::find(command, env)?;
    if !is_shim(&found) || is_in_a_toolchain(command, env) {
        return Some(found);
    }
    let (key, path) = ["PATH", "Path"].into_iter().find_map(|key| Some((key, env.get(key)?)))?;
    let later = std::env::split_paths(path).skip_while(|dir| Some(dir.as_path()) != found.parent()).skip(1);
    let mut rest = env.clone();
    rest.0.insert(key.to_owned(), std::env::join_paths(later).ok()?.into_string().ok()?);
    find(command, &rest)
}

/// A command that downloads the crates on which the standard library depends. `rust-src` lacks them, and
/// rust-analyzer, which runs offline, cannot link `std` to `core` without them.
pub(super) async fn fetch_for_std(folder: &Path, env: &Environment) -> Option<Command> {
    let mut rustc = process::command(&process::find("rustc", env)?, env);
    let sysroot = String::from_utf8(rustc.args(["--print", "sysroot"]).current_dir(folder).output().await.ok()?.stdout);
    let manifest = Path::new(sysroot.ok()?.trim_end()).join("lib/rustlib/src/rust/library/Cargo.toml");
    let mut cargo = process::command(&process::find("cargo", env)?, env);
    // The manifest uses unstable features.
    cargo.env("RUSTC_BOOTSTRAP", "1").args(["fetch", "--locked", "--manifest-path"]).arg(manifest);
    Some(cargo)
}

/// The toolchain that rustup would use in `folder`, as long as the user has installed it, and otherwise their default.
/// A toolchain file can also name any folder as the toolchain, or make rustup download one.
pub(super) fn installed_toolchain(folder: &Path, env: &Environment) -> String {
    if let Some(chosen) = env.get("RUSTUP_TOOLCHAIN") {
        return chosen.to_owned();
    }
    let read = |file: PathBuf| file.is_file().then(|| fs::read_to_string(file).ok())?;
    let setting =
        |table: &toml::Table, outer: &str, inner: &str| Some(table.get(outer)?.get(inner)?.as_str()?.to_owned());
    let home = home(env);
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

/// A shim is a link, hard or symbolic, to the `rustup` beside it.
fn is_shim(program: &Path) -> bool {
    let stamp = |path: &Path| path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    let rustup = program.with_file_name("rustup").with_extension(std::env::consts::EXE_EXTENSION);
    stamp(&rustup).is_some_and(|rustup| Some(rustup) == stamp(program))
}

/// Asking rustup would cost every question a process, and could make it download the project's toolchain.
fn is_in_a_toolchain(command: &str, env: &Environment) -> bool {
    home(env).is_some_and(|home| first_match(&home, &format!("toolchains/*/bin/{command}*")).is_some())
}

fn home(env: &Environment) -> Option<PathBuf> {
    env.get("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(env.user_home()?.join(".rustup")))
}
