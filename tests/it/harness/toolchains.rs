//! The environment in which servers and indexers are found, and find their toolchains.

use std::env;
use std::process::Command;

use super::in_repository;

/// Puts the pinned tools first, keeps them offline, and lets them work under another `HOME`.
pub(super) fn provide(command: &mut Command) {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let pinned = [".tools/bin", ".tools/scip-indexers/node_modules/.bin"].map(in_repository);
    let folders = pinned.into_iter().chain(env::split_paths(&inherited));
    command.env("PATH", env::join_paths(folders).unwrap());

    let standard_library = in_repository(".tools/rust-src");
    if standard_library.is_dir() {
        command.env("RUST_SRC_PATH", standard_library);
    }
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        if let (None, Some(home)) = (env::var_os(name), env::home_dir()) {
            command.env(name, home.join(folder));
        }
    }
    // These would change what a project builds, or hide build output that lands in it.
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "RUSTFLAGS", "GOFLAGS", "GOWORK", "GOOS", "GOROOT"] {
        command.env_remove(name);
    }
    // Cargo passes its own on to the tests, where it would outrank a project's toolchain file.
    command.env_remove("RUSTUP_TOOLCHAIN");
    command.env("GOCACHE", in_repository(".tools/cache/go-build"));
    command.envs([("CARGO_NET_OFFLINE", "true"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local")]);
}
