//! The ways in which a repository can choose what rustup, Cargo and rust-analyzer run.

use serde_json::json;

use super::{assert_runs_only_with_trust, assert_whole, has_run, plant};
use crate::harness::{Output, Project, Server};

const SERVER: Server = Server::RUST_ANALYZER;

/// A toolchain in `tools` under `repo` that leaves the marker and fails.
fn plant_toolchain(project: &Project, repo: &str) -> String {
    for program in ["cargo", "rustc"] {
        plant(project, &format!("{repo}/tools/bin/{program}"), "exit 1");
    }
    project.write(format!("{repo}/tools/lib/keep"), "");
    project.root().join(repo).join("tools").display().to_string()
}

#[test]
fn no_file_that_names_a_program_keeps_an_untrusted_repo_from_a_whole_answer() {
    let project = SERVER.sample();
    let tools = plant_toolchain(&project, ".");
    let program = json!(format!("{tools}/bin/rustc"));
    project.write("rust-toolchain.toml", format!("toolchain.path = '{tools}'"));
    let config = format!(
        "build = {{ rustc = {program}, rustc-wrapper = {program}, rustc-workspace-wrapper = {program} }}
        registry.global-credential-providers = [{program}]
        alias = {{ metadata = 'run', config = 'run', locate-project = 'run' }}
        env.GREETING = 'hello'
        [target.'cfg(all())']
        runner = {program}
        linker = {program}
        rustflags = ['--cfg', 'demo', '-Clink-arg=--sysroot=/']"
    );
    project.write(".cargo/config.toml", config);
    let settings = format!(
        "checkOnSave = true
        check.overrideCommand = [{program}]
        cargo.sysroot = '{tools}'
        cargo.extraEnv.RUSTC_WRAPPER = {program}
        cargo.buildScripts = {{ enable = true, overrideCommand = [{program}] }}"
    );
    project.write("rust-analyzer.toml", settings);
    assert_whole(&assert_runs_only_with_trust(&project), SERVER);
}

#[test]
fn an_untrusted_repo_may_pin_only_a_toolchain_that_is_installed() {
    let project = SERVER.sample();
    let home = project.beside("rustup");
    let project = project.with_variable("RUSTUP_HOME", &home);
    project.write(home.join("settings.toml"), "default_toolchain = 'usual'");
    for toolchain in ["1.80-some-host", "nightly-2020-01-01-some-host"] {
        project.write(home.join(format!("toolchains/{toolchain}/lib/keep")), "");
    }
    let told = project.beside("told");
    let args = json!(["-c", format!("printf %s \"$RUSTUP_TOOLCHAIN\" > '{}'", told.display())]);
    project.configure_server(SERVER.name, &format!("command = 'sh'\nargs = {args}"));
    for (text, toolchain) in [
        ("toolchain.channel = '1.80'", "1.80"),
        ("nightly-2020-01-01\n", "nightly-2020-01-01"),
        ("toolchain.channel = 'nightly'", "usual"),
        ("toolchain.channel = '../../demo/tools'", "usual"),
    ] {
        project.write("rust-toolchain", text);
        project.ask(&["references", "greet"]);
        assert_eq!(std::fs::read_to_string(&told).unwrap(), toolchain, "{text}");
    }
}

#[test]
fn a_cargo_config_that_sets_the_compilers_path_needs_trust() {
    let project = SERVER.sample();
    let tools = plant_toolchain(&project, ".");
    // Neither an escape in the key nor an ignore rule hides it.
    project.write(".cargo/config.toml", format!("env.\"P\\u0041TH\" = {{ value = '{tools}/bin', force = true }}"));
    project.write(".symnavignore", ".cargo\n");
    assert!(project.run(&["status"]).stdout.contains("will not be started (fix: symnav trust)"));
    let untrusted = assert_runs_only_with_trust(&project);
    let gap = untrusted.expect_gap("untrusted");
    assert!(gap.message.contains(".cargo/config.toml"), "{gap:#?}");
}

#[test]
fn a_project_file_that_names_a_sysroot_needs_trust() {
    let project = SERVER.sample();
    let tools = plant_toolchain(&project, ".");
    let crates = json!([{"root_module": "src/lib.rs", "edition": "2021", "deps": []}]);
    project.write("rust-project.json", json!({"sysroot": tools, "crates": crates}).to_string());
    assert_runs_only_with_trust(&project).expect_gap("untrusted");
}

#[test]
fn every_other_way_to_reach_the_compiler_keeps_the_server_from_starting() {
    let assert_barred = |project: &Project, file: &str| {
        let answer = project.ask(&["references", "greet"]);
        assert!(answer.expect_gap("untrusted").message.contains(file), "{answer:#?}");
    };
    for (file, text) in [
        (".cargo/config", "include = ['more.toml']"),
        (".cargo/config.toml", "env.LD_PRELOAD = 'library.so'"),
        (".cargo/config.toml", "build.rustflags = ['-Z', 'codegen-backend=library.so']"),
        (".cargo/config.toml", "[target.'cfg(unix)']\nrustflags = '-O @flags'"),
        (".cargo/config.toml", "build.target = 'own.json'"),
        ("Cargo.toml", "[package]\nname = 'demo'\nworkspace = 'elsewhere'"),
    ] {
        let project = SERVER.sample();
        project.write(file, text);
        assert_barred(&project, file);
    }
    let project = SERVER.sample();
    project.link(".cargo", "/proc/self/cwd/hidden");
    assert_barred(&project, ".cargo/config");
}

#[test]
fn setting_up_runs_nothing_of_the_repo() {
    let project = SERVER.sample();
    let tools = plant_toolchain(&project, ".");
    project.write("rust-toolchain.toml", format!("toolchain.path = '{tools}'"));
    for command in [&["status"][..], &["servers", "list"], &["init", "--yes"], &["doctor"]] {
        let output = project.run(command);
        assert_eq!(output.code, Some(0), "{output:#?}");
        assert!(!has_run(&project), "{command:?}");
    }
    Output::of(project.isolated("cargo").arg("--version"));
    assert!(has_run(&project));
}

#[test]
fn a_toolchain_file_of_the_repo_around_needs_that_repos_trust() {
    let project = SERVER.sample();
    let tools = plant_toolchain(&project, ".");
    project.git(&["clone", ".", "inner"]);
    project.write("rust-toolchain.toml", format!("toolchain.path = '{tools}'"));
    std::fs::remove_file(project.root().join("Cargo.toml")).unwrap();
    project.json(&["-C", "inner", "trust"]);
    assert_whole(&project.ask(&["-C", "inner", "references", "greet"]), SERVER);
    assert!(!has_run(&project));

    project.json(&["trust"]);
    project.ask(&["-C", "inner", "references", "greet"]);
    assert!(has_run(&project));
}

#[test]
fn the_build_script_of_a_path_dependency_needs_its_own_repos_trust() {
    let project = SERVER.sample();
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let marker = json!(project.beside("marker"));
    project.git(&["init", "../other"]);
    project.write("../other/Cargo.toml", manifest("other"));
    project.write("../other/src/lib.rs", "");
    project.write("../other/build.rs", format!("fn main() {{ std::fs::write({marker}, \"\").unwrap() }}"));
    project.write("Cargo.toml", manifest("demo") + "[dependencies]\nother.path = '../other'\n");
    project.json(&["trust"]);
    assert_whole(&project.ask(&["references", "greet"]), SERVER);
    assert!(!has_run(&project));

    project.json(&["-C", "../other", "trust"]);
    project.ask(&["references", "greet"]);
    assert!(has_run(&project));
}
