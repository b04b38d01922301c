//! The servers that are installed only on request, and a sample project for each of their languages.

use std::fs;

use super::sample::{Language, PYTHON, Server, TYPESCRIPT};
use super::{Project, in_repository};

const PHP: Language = Language {
    variable: "SYMNAV_SERVER_PHP",
    extension: "php",
    folder: "",
    describe: |_, _| {},
    library_file: "lib.php",
    library: "<?php\nfunction greet() {}\n",
    caller: "<?php\n\ngreet();\n",
    import_column: None,
};

const LUA: Language = Language {
    variable: "SYMNAV_SERVER_LUA",
    extension: "lua",
    library_file: "lib.lua",
    library: "function greet() end\n",
    caller: "require('lib')\n\ngreet()\n",
    ..PHP
};

const BASH: Language = Language {
    variable: "SYMNAV_SERVER_BASH",
    extension: "sh",
    library_file: "lib.sh",
    library: "greet() { echo hello; }\n",
    caller: "source ./lib.sh\n\ngreet\n",
    ..PHP
};

const SVELTE: Language = Language {
    variable: "SYMNAV_SERVER_SVELTE",
    extension: "svelte",
    caller: "<script>import { greet } from './lib';</script>\n<p>{\ngreet()}</p>\n",
    import_column: Some(18),
    ..TYPESCRIPT
};

const VUE: Language = Language {
    variable: "SYMNAV_SERVER_VUE",
    extension: "vue",
    describe: |project, _| project.write("tsconfig.json", r#"{"compilerOptions": {"moduleResolution": "bundler"}}"#),
    caller: "<script setup lang=\"ts\">import { greet } from './lib';</script>\n<template>{{\ngreet() }}</template>\n",
    import_column: Some(34),
    ..TYPESCRIPT
};

const JAVA: Language = Language {
    variable: "SYMNAV_SERVER_JAVA",
    extension: "java",
    folder: "src/main/java/",
    describe: |project, _| project.write("pom.xml", POM),
    library_file: "src/main/java/Lib.java",
    library: "class Lib {\n    static void greet() {}\n}\n",
    caller: "class app extends Lib {\n    void run() {\ngreet();\n    }\n}\n",
    import_column: None,
};

const DART: Language = Language {
    variable: "SYMNAV_SERVER_DART",
    extension: "dart",
    folder: "lib/",
    describe: |project, _| project.write("pubspec.yaml", "name: demo\nenvironment:\n  sdk: ^3.0.0\n"),
    library_file: "lib/lib.dart",
    library: "void greet() {}\n",
    caller: "import 'lib.dart';\nvoid main() {\ngreet();\n}\n",
    import_column: None,
};

const KOTLIN: Language = Language {
    variable: "SYMNAV_SERVER_KOTLIN",
    extension: "kt",
    library_file: "lib.kt",
    library: "fun greet() {}\n",
    caller: "class app {\n    fun run() {\ngreet()\n    }\n}\n",
    ..PHP
};

const POM: &str = "<project><modelVersion>4.0.0</modelVersion>\
    <groupId>acme</groupId><artifactId>demo</artifactId><version>1</version></project>\n";

impl Server {
    pub(crate) const INTELEPHENSE: Self = Self::new("intelephense", &PHP);
    pub(crate) const LUA: Self = Self::new("lua-language-server", &LUA);
    pub(crate) const BASH: Self = Self::new("bash-language-server", &BASH);
    pub(crate) const SVELTE: Self = Self::new("svelte-language-server", &SVELTE);
    pub(crate) const VUE: Self = Self { prepare: provide_vue, ..Self::new("vue", &VUE) };
    pub(crate) const BASEDPYRIGHT: Self = Self { prepare: use_slow_servers, ..Self::new("basedpyright", &PYTHON) };
    pub(crate) const JDTLS: Self = Self { prepare: provide_maven, ..Self::new("jdtls", &JAVA) };
    pub(crate) const DART: Self = Self { prepare: provide_dart, ..Self::new("dart", &DART) };
    pub(crate) const KOTLIN: Self = Self { prepare: provide_kotlin, ..Self::new("kotlin-language-server", &KOTLIN) };
}

fn provide_vue(project: &Project) {
    project.link("../node_modules", in_repository(".tools/vue/node_modules"));
    project.json(&["trust"]);
}

fn provide_dart(project: &Project) {
    let (program, home) = (in_repository(".tools/dart/bin/dart"), project.beside("dart-home"));
    fs::create_dir(&home).unwrap();
    // With `CI`, it sends no analytics.
    let keys = format!("command = '{}'\nenv.HOME = '{}'\nenv.CI = 'true'\n", program.display(), home.display());
    project.configure_server("dart", &keys);
    project.json(&["trust"]);
}

fn provide_kotlin(project: &Project) {
    let installed = in_repository(".tools/kotlin");
    let keys =
        format!("command = '{0}/bin/kotlin-language-server'\nenv.JAVA_HOME = '{0}/lib/jvm'\n", installed.display());
    project.configure_server("kotlin-language-server", &keys);
    project.json(&["trust"]);
}

fn use_slow_servers(project: &Project) {
    let link = project.home().join("servers");
    fs::remove_file(&link).unwrap();
    project.link(link.to_str().unwrap(), in_repository(".tools/slow-home/servers"));
}

fn provide_maven(project: &Project) {
    use_slow_servers(project);
    let (plugins, settings) = (in_repository(".tools/slow-home/maven"), project.beside("settings.xml"));
    project.write(&settings, format!("<settings><localRepository>{}</localRepository></settings>", plugins.display()));
    let keys =
        format!("import.maven.offline.enabled = true\nconfiguration.maven.userSettings = '{}'", settings.display());
    // It would look up Gradle's releases as it starts, so it is left with no names to resolve.
    project.write("../hosts", "127.0.0.1 localhost\n");
    let offline = format!("env.JDK_JAVA_OPTIONS = '-Djdk.net.hosts.file={}'", project.beside("hosts").display());
    project.configure_server("jdtls", &format!("{offline}\n[initialization_options.settings.java]\n{keys}\n"));
    project.json(&["trust"]);
}
