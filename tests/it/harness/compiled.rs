//! The sample projects of the compiled languages, whose servers need to be told about the build.

use serde_json::{Value, json};

use super::Project;
use super::sample::Language;

pub(super) const RUST: Language = Language {
    variable: "SYMNAV_SERVER_RUST",
    extension: "rs",
    folder: "src/",
    describe: describe_crate,
    library_file: "src/words.rs",
    library: "pub fn greet() {}\n",
    caller: "use crate::words::greet;\npub fn run() {\ngreet();\n}\n",
    import_column: Some(19),
};

pub(super) const GO: Language = Language {
    variable: "SYMNAV_SERVER_GO",
    extension: "go",
    folder: "",
    describe: |project, _| project.write("go.mod", "module example.com/demo\n\ngo 1.21\n"),
    library_file: "lib.go",
    library: "package demo\n\nfunc greet() {}\n",
    caller: "package demo\nfunc init() {\ngreet()\n}\n",
    import_column: None,
};

pub(super) const C: Language = Language {
    variable: "SYMNAV_SERVER_C",
    extension: "c",
    folder: "",
    describe: |project, stems| describe_commands(project, "cc", "c", stems),
    library_file: "lib.h",
    library: "static inline void greet(void) {}\n",
    caller: "#include \"lib.h\"\nvoid run(void) {\ngreet();\n}\n",
    import_column: None,
};

pub(super) const CPP: Language = Language {
    variable: "SYMNAV_SERVER_CPP",
    extension: "cpp",
    folder: "",
    describe: |project, stems| describe_commands(project, "c++", "cpp", stems),
    library_file: "lib.hpp",
    library: "inline void greet() {}\n",
    caller: "#include \"lib.hpp\"\nvoid run() {\ngreet();\n}\n",
    import_column: None,
};

fn describe_crate(project: &Project, stems: &[&str]) {
    project.write("Cargo.toml", "[package]\nname = 'demo'\nversion = '0.1.0'\nedition = '2021'\n");
    let modules: Vec<_> = ["words"].iter().chain(stems).map(|stem| format!("pub mod {stem};\n")).collect();
    project.write("src/lib.rs", modules.concat());
}

/// Every command also searches `../include`, where a test may install a library.
fn describe_commands(project: &Project, compiler: &str, extension: &str, stems: &[&str]) {
    let commands = stems.iter().map(|stem| {
        let file = format!("{stem}.{extension}");
        let arguments = json!([compiler, "-isystem", project.beside("include"), "-c", file]);
        json!({"directory": project.root(), "file": file, "arguments": arguments})
    });
    project.write("compile_commands.json", commands.collect::<Value>().to_string());
}

/// Turns each `fn(Server)` into one test per compiled language whose server starts quickly.
macro_rules! with_each_quick_build {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::Server;

            #[test]
            fn go() {
                super::$test(Server::GOPLS);
            }

            #[test]
            fn c() {
                super::$test(Server::CLANGD_FOR_C);
            }

            #[test]
            fn cpp() {
                super::$test(Server::CLANGD_FOR_CPP);
            }
        }
    )+};
}
pub(crate) use with_each_quick_build;
