//! The ways in which a repository can choose what the other servers, and their runtimes, run.

use serde_json::json;

use super::{assert_runs_only_with_trust, assert_whole, has_run, path_with, plant, write_script};
use crate::harness::{Output, Project, Server};

fn python_that_leaves_the_marker(project: &Project) -> String {
    format!("open({}, 'w').close()\n", json!(project.beside("marker")))
}

fn script_that_leaves_the_marker(project: &Project) -> String {
    format!("require('fs').writeFileSync({}, '');\n", json!(project.beside("marker")))
}

/// Puts a version manager first on `PATH`. Its shim runs what `.tool-versions` in the current folder points to.
fn with_shim(project: Project, program: &str) -> Project {
    let own = format!("[ -f .tool-versions ] && \"$(sed 's/.*path://' .tool-versions)/bin/{program}\"");
    write_script(&project, &format!("../shims/{program}"), &format!("{own}\nPATH=${{PATH#*:}} exec {program} \"$@\""));
    plant(&project, &format!("tools/bin/{program}"), "");
    project.write_template(".tool-versions", "tool path:${root}/tools");
    let path = path_with(&project, &project.beside("shims"));
    project.with_variable("PATH", path)
}

#[test]
fn a_version_file_does_not_choose_the_runtime_of_a_server() {
    let project = with_shim(Server::TSSERVER.sample(), "node");
    assert_whole(&assert_runs_only_with_trust(&project), Server::TSSERVER);
}

#[test]
fn a_version_file_that_names_a_folder_needs_trust_where_a_toolchain_would_read_it() {
    for (server, program) in [(Server::GOPLS, "go"), (Server::PYRIGHT, "python3")] {
        assert_runs_only_with_trust(&with_shim(server.sample(), program)).expect_gap("untrusted");
    }
}

#[test]
fn a_folder_of_the_repo_on_the_path_supplies_no_runtime() {
    let project = Server::PYRIGHT.sample();
    plant(&project, "node_modules/.bin/node", "PATH=${PATH#*:} exec node \"$@\"");
    let path = path_with(&project, &project.root().join("node_modules/.bin"));
    let project = project.with_variable("PATH", path);
    project.git(&["clone", ".", "inner"]);
    project.json(&["-C", "inner", "trust"]);
    assert_whole(&project.ask(&["-C", "inner", "references", "greet"]), Server::PYRIGHT);
    std::fs::remove_dir_all(project.root().join("inner")).unwrap();
    assert_whole(&assert_runs_only_with_trust(&project), Server::PYRIGHT);
}

#[test]
fn a_folder_of_the_repo_on_the_path_supplies_no_server_and_no_installer() {
    let project = Server::TY.sample().without_servers();
    plant(&project, ".venv/bin/ty", "exit 1");
    plant(&project, ".venv/bin/pip3", "exit 1");
    let path = path_with(&project, &project.root().join(".venv/bin"));
    let project = project.with_variable("PATH", path);
    let install = project.run(&["servers", "install", "ty"]);
    assert!(install.stderr.contains("it needs `pip3` on PATH"), "{install:#?}");
    project.run(&["init", "--yes"]);
    project.ask(&["references", "greet", "--install-servers"]);
    assert_runs_only_with_trust(&project).expect_gap("untrusted").assert_fix_names("symnav trust");
}

#[test]
fn an_installer_reads_no_config_of_the_repo() {
    let project = Server::PYRIGHT.sample().without_servers();
    let told = project.beside("told");
    write_script(&project, "../bin/npm", &format!("pwd -P > '{}'; exit 1", told.display()));
    project.run(&["servers", "install", "pyright"]);
    assert!(std::fs::read_to_string(told).unwrap().starts_with(project.home().to_str().unwrap()));
}

#[test]
fn node_options_load_no_file_of_the_repo() {
    let project = Server::PYRIGHT.sample();
    project.write(".pnp.cjs", script_that_leaves_the_marker(&project));
    let options = format!("--require {}", project.root().join(".pnp.cjs").display());
    assert_whole(&assert_runs_only_with_trust(&project.with_variable("NODE_OPTIONS", options)), Server::PYRIGHT);
}

#[test]
fn a_python_path_into_the_repo_resolves_imports_and_runs_nothing() {
    let project = Server::PYRIGHT.sample().with_variable("PYTHONPATH", "more");
    project.write("more/sitecustomize.py", python_that_leaves_the_marker(&project));
    project.git(&["mv", "lib.py", "more"]);
    assert_whole(&assert_runs_only_with_trust(&project), Server::PYRIGHT);
}

#[test]
fn a_virtual_environment_is_read_and_not_run() {
    let project = Server::PYRIGHT.sample();
    project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
    plant(&project, ".venv/bin/python", "exec python3 \"$@\"");
    let code = python_that_leaves_the_marker(&project);
    project.write(".venv/lib/python3.11/site-packages/run.pth", format!("import os; {code}"));
    for module in ["sitecustomize.py", "json.py", ".venv/lib/python3.11/site-packages/sitecustomize.py"] {
        project.write(module, &code);
    }
    project.write("pyrightconfig.json", r#"{"venvPath": ".", "venv": ".venv"}"#);
    let project = project.with_variable("SYMNAV_SERVER_PYTHON", "ty");
    assert_whole(&project.ask(&["references", "greet"]), Server::TY);
    assert_whole(&assert_runs_only_with_trust(&project.served_by(Server::PYRIGHT)), Server::PYRIGHT);
}

#[test]
fn ty_does_not_have_uv_look_at_an_untrusted_project() {
    let project = Server::TY.sample().with_variable("TY_UV", "1");
    plant(&project, "../bin/uv", "exit 1");
    let path = path_with(&project, &project.beside("bin"));
    assert_whole(&assert_runs_only_with_trust(&project.with_variable("PATH", path)), Server::TY);
}

#[test]
fn a_content_mapper_of_typescript_is_not_run() {
    let project = Server::TSGO.sample();
    plant(&project, "mapper", "exit 1");
    let mapper = json!({"contentMapper": {"exec": [project.root().join("mapper")]}});
    let package = json!({"name": "mapper", "version": "1.0.0", "typescript": mapper});
    project.write("node_modules/mapper/package.json", package.to_string());
    project.write("tsconfig.json", r#"{"contentMappers": [{"package": "mapper", "extensions": [".page"]}]}"#);
    project.write("home.page", "");
    assert_whole(&project.ask(&["references", "greet"]), Server::TSGO);
    assert!(!has_run(&project));

    Output::of(project.isolated(project.server_path("tsgo")).args(["--noEmit", "--runExternalCode"]));
    assert!(has_run(&project), "the compiler does not run it even when it is allowed to");
}

#[test]
fn a_repos_typescript_and_its_plugins_are_not_run() {
    for server in [Server::TSSERVER, Server::TSGO] {
        let project = server.sample();
        let code = script_that_leaves_the_marker(&project);
        project.write(".gitignore", "node_modules/\n");
        project.write("node_modules/typescript/package.json", r#"{"name": "typescript", "version": "5.9.0"}"#);
        project.write("node_modules/typescript/lib/tsserver.js", &code);
        project.write("node_modules/plugin/index.js", &code);
        let plugins = json!([{"name": "plugin"}, {"name": project.root().join("node_modules/plugin")}]);
        project.write("tsconfig.json", json!({"compilerOptions": {"lib": ["es5"], "plugins": plugins}}).to_string());
        assert_whole(&project.ask(&["references", "greet"]), server);
        assert!(!has_run(&project));
    }
}

#[test]
fn a_svelte_config_and_a_repos_compiler_need_trust() {
    let project = Server::SVELTE.sample();
    let code = script_that_leaves_the_marker(&project);
    project.write(".gitignore", "node_modules/\n");
    project.write("svelte.config.cjs", &code);
    for (package, version, file) in [("svelte", "4.2.0", "compiler.cjs"), ("prettier", "3.0.0", "index.js")] {
        project.write(format!("node_modules/{package}/package.json"), json!({"version": version}).to_string());
        project.write(format!("node_modules/{package}/{file}"), &code);
    }
    assert_eq!(assert_runs_only_with_trust(&project).sites(), Server::SVELTE.language.confirmed_in(&["app"]));
}

#[test]
fn go_runs_no_compiler_toolchain_or_monitor_that_the_repo_names() {
    let project = Server::GOPLS.sample().with_variable("GOENV", "off").with_variable("GOTOOLCHAIN", "auto");
    plant(&project, "../bin/go1.99.0", "exit 1");
    plant(&project, "../bin/pkg-config", "exit 1");
    plant(&project, "monitor", "exit 1");
    project.write("go.mod", "module example.com/demo\n\ngo 1.21\n\ntoolchain go1.99.0\n");
    project.write("native.go", "package demo\n\n// #cgo pkg-config: demo\nimport \"C\"\n");
    project.write("cmd/main.go", "package main\n\nfunc main() {}\n");
    project.git(&["config", "core.fsmonitor", project.root().join("monitor").to_str().unwrap()]);
    let path = path_with(&project, &project.beside("bin"));
    assert_whole(&assert_runs_only_with_trust(&project.with_variable("PATH", path)), Server::GOPLS);
}

#[test]
fn a_compilation_database_does_not_choose_a_program() {
    let project = Server::CLANGD_FOR_C.sample();
    for program in ["clang", "nvptx-arch", "offload-arch"] {
        plant(&project, &format!("tools/{program}"), "echo sm_52");
    }
    // The second question finds the index made, and reads only the file that defines the symbol.
    project.git(&["rm", "lib.h"]);
    project.write("app.c", "void greet(void) {}\nvoid run(void) { greet(); }\n");
    project.write("flags", "-fopenmp -fopenmp-targets=nvptx64 -nogpulib -nogpuinc");
    let arguments = json!([project.root().join("tools/clang"), "@flags", "-c", "app.c"]);
    let commands = json!([{"directory": project.root(), "file": "app.c", "arguments": arguments}]);
    project.write("compile_commands.json", commands.to_string());
    assert_runs_only_with_trust(&project);
}

#[test]
fn an_old_clangd_is_kept_from_a_database_that_could_choose_a_program() {
    let project = Server::CLANGD_FOR_C.sample();
    let real = project.server_path("clangd");
    let script = format!("[ \"$1\" = --version ] && exec echo clangd version 18.1.3\nexec '{real}' \"$@\"");
    write_script(&project, "../bin/clangd", &script);
    let path = path_with(&project, &project.beside("bin"));
    let project = project.with_variable("PATH", path);
    let ask_with = |flags: &str| {
        let commands =
            json!([{"directory": project.root(), "file": "app.c", "command": format!("cc {flags} -c app.c")}]);
        project.write("compile_commands.json", commands.to_string());
        project.ask(&["references", "greet"])
    };
    assert_whole(&ask_with(r#"-DNAME=\"demo\" -march=native -Iconfig"#), Server::CLANGD_FOR_C);
    for flags in ["-x hip --offload-arch=native", "--off'load'-arch=native", "@flags", "--config=./flags"] {
        ask_with(flags).expect_gap("untrusted");
    }
}

#[test]
fn a_luarc_runs_no_plugin_and_no_add_on() {
    let project = Server::LUA.sample();
    let code = format!("io.open({}, 'w'):close()\n", json!(project.beside("marker")));
    project.write("plugin.lua", &code);
    project.write("add-ons/one/config.lua", &code);
    let settings = json!({
        "runtime.plugin": "plugin.lua",
        "workspace.checkThirdParty": "ApplyInMemory",
        "workspace.userThirdParty": [project.root().join("add-ons")],
    });
    project.write(".luarc.json", settings.to_string());
    assert_whole(&project.ask(&["references", "greet"]), Server::LUA);
    assert!(!has_run(&project));

    project.configure_server(Server::LUA.name, "write.'overrides.json' = '{}'");
    project.ask(&["references", "greet"]);
    assert!(has_run(&project), "the server does not run it even without the guard");
}

#[test]
fn a_fortran_condition_is_not_evaluated_as_python() {
    let project = Project::new(&[(".fortls", r#"{"pp_suffixes": [".f90"]}"#)]);
    let code = python_that_leaves_the_marker(&project);
    let source =
        "contains\n  subroutine greet()\n  end subroutine\n  subroutine run()\n    call greet()\n  end subroutine";
    project.write("lib.f90", format!("#define MARK {code}#if MARK\n#endif\nmodule lib\n{source}\nend module\n"));
    assert_eq!(assert_runs_only_with_trust(&project).sites(), ["lib.f90:9:10 confirmed"]);
}
