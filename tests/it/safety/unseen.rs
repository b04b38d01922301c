//! A use that does not spell the name is listed, or is a gap in just the answers that it can affect.

use super::{apply, assert_holds, blockers, read};
use crate::harness::{Answer, Project};

const BY_SYNTAX: &str = "--sources=syntax";

fn references(project: &Project, target: &str) -> Answer {
    project.ask(&["references", target, BY_SYNTAX])
}

/// Each target has the gap `implicit` for the place that is given with it. With no place, it has no such gap.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[(&str, &str)]) {
    let project = Project::new(files);
    let wrong = expected.iter().filter_map(|(target, place)| {
        let gaps = references(&project, target).coverage.gaps;
        let message = gaps.iter().find(|gap| gap.kind == "implicit").map(|gap| &gap.message);
        let is_right = message.map_or(place.is_empty(), |message| !place.is_empty() && message.contains(place));
        (!is_right).then(|| format!("{target} has {message:?}, not {place:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

#[track_caller]
fn move_blockers(project: &Project, from: &str, to: &str) -> String {
    blockers(project, &["refactor", "move", from, to, BY_SYNTAX])
}

#[test]
fn a_computed_name_blocks_the_edits_that_would_break_it_and_no_others() {
    let project = Project::new(&[
        ("jobs.py", "class Job:\n    def run_fast(self): ...\n\n    def stop(self): ...\n"),
        ("main.py", "def start(job, kind, name):\n    getattr(job, 'run_' + kind)()\n    getattr(job, name)\n"),
    ]);
    for question in ["references", "callers"] {
        assert_holds(&project.ask(&[question, "Job.run_fast"]).expect_gap("implicit").message, "main.py:2");
        assert!(project.ask(&[question, "Job.stop"]).coverage.complete);
    }
    assert_holds(&blockers(&project, &["rename", "Job.run_fast", "hurry"]), "main.py:2");
    assert_holds(&project.expect_error("refused", &["refactor", "delete", "Job.run_fast"]).message, "main.py:2");
    assert_eq!(blockers(&project, &["rename", "Job.stop", "halt"]), "[]");
}

#[test]
fn python_builds_names_in_many_ways() {
    let jobs = "class Job:\n    def a_plus(self): ...\n    def b_format(self): ...\n    def c_percent(self): ...\n    \
        def d_braces(self): ...\n    def e_variable(self): ...\n    def when_done(self): ...\n    \
        def get_size_label(self): ...\n    def f_caller(self): ...\n    def g_other(self): ...\n    \
        def get_size(self): ...\n    def O_flag(self): ...\n";
    let main = "import os
from operator import methodcaller
def start(job, k):
    getattr(job, 'a_' + k.replace('-', '_'))
    hasattr(job, f'b_{k}')
    getattr(job, 'c_%s' % k, None)
    getattr(job, 'd_{}'.format(k))
    name = 'e_' + k
    getattr(job, name)
    getattr(job, '%s_done' % k)
    getattr(job, f'get_{k}_label')
    methodcaller('f_' + k)
    getattr(os, 'O_' + k)
    print('g_' + k)
class Other:
    def go(self, k):
        getattr(self, 'g_' + k)
";
    check(
        &[("jobs.py", jobs), ("main.py", main)],
        &[
            ("a_plus", "main.py:4"),
            ("b_format", "main.py:5"),
            ("c_percent", "main.py:6"),
            ("d_braces", "main.py:7"),
            ("e_variable", "main.py:9"),
            ("when_done", "main.py:10"),
            ("get_size_label", "main.py:11"),
            ("f_caller", "main.py:12"),
            ("O_flag", ""),
            ("g_other", ""),
            ("get_size", ""),
        ],
    );
}

#[test]
fn a_name_with_no_constant_part_counts_where_its_receiver_is_known() {
    let record = "class Record:\n    size = 0\n    def save(self): ...\n    def fill(self, key):\n        setattr(self, key, 1)\n";
    check(
        &[
            ("base.py", "class Base:\n    def call(self, name):\n        getattr(self, name)()\n"),
            (
                "child.py",
                "from base import Base\nclass Child(Base):\n    def jump(self): ...\n    def __hide(self): ...\n",
            ),
            ("record.py", record),
            ("verbs.py", "from plain import helper\ndef walk(): ...\nglobals()[input()]()\n"),
            ("tasks.py", "def send(): ...\n"),
            ("chores.py", "def sweep(): ...\n"),
            ("plain.py", "def helper(): ...\n"),
            ("main.py", "import tasks, plain\ngetattr(tasks, input())\n"),
            ("other.py", "import chores as c\ngetattr(c, input())\n"),
        ],
        &[
            ("Child.jump", "base.py:3"),
            ("Child.__hide", ""),
            ("Record.size", "record.py:5"),
            ("Record.save", ""),
            ("walk", "verbs.py:3"),
            ("send", "main.py:2"),
            ("sweep", "other.py:2"),
            ("helper", ""),
        ],
    );
}

#[test]
fn scripts_compute_names_in_brackets() {
    let view = "export class View {\n  onClick() {}\n  afterSave() {}\n  draw() { return this[Symbol.iterator]; }\n}\n\
        export class Shell {\n  list() {}\n  run(name: string) { (this as any)[name](); }\n}\n";
    let main = "import * as all from './barrel';\nexport function fire(it: any, k: string) {\n  it['on' + k]();\n  \
        it[`after${k}`]();\n  it[k]();\n  all[k]();\n}\nconst table = { add() {} };\ntable[String(1)]();\n";
    check(
        &[
            ("view.ts", view),
            ("main.ts", main),
            ("barrel.ts", "export * from './verbs';\n"),
            ("verbs.ts", "export function walk() {}\nfunction onHidden() {}\n"),
        ],
        &[
            ("onClick", "main.ts:3"),
            ("afterSave", "main.ts:4"),
            ("Shell.list", "view.ts:8"),
            ("walk", "main.ts:6"),
            ("table.add", "main.ts:9"),
            ("View.draw", ""),
            ("onHidden", ""),
            ("fire", ""),
        ],
    );
}

#[test]
fn other_languages_reflect_on_computed_names() {
    check(
        &[
            (
                "job.rb",
                "class Job\n  def run_fast; end\n  def rest; end\n  def go(k)\n    send(\"run_#{k}\")\n  end\nend\n",
            ),
            (
                "job.php",
                "<?php\nclass P {\nfunction doIt() {}\nfunction idle() {}\nfunction go($k) { $this->{'do' . $k}(); }\n}\n",
            ),
            (
                "J.java",
                "class J {\nvoid getSize() {}\nvoid sleep() {}\nvoid go(String k) { J.class.getMethod(\"get\" + k); }\n}\n",
            ),
            (
                "S.cs",
                "class S {\nvoid OnTick() {}\nvoid Nap() {}\nvoid Go(string k) { GetType().GetMethod($\"On{k}\"); }\n}\n",
            ),
            ("go.mod", "module demo\n"),
            (
                "g.go",
                "package g\ntype G struct{}\nfunc (G) CmdUp() {}\nfunc (G) Wait() {}\nfunc f(v V, k string) { v.MethodByName(\"Cmd\" + k) }\n",
            ),
        ],
        &[
            ("run_fast", "job.rb:5"),
            ("rest", ""),
            ("doIt", "job.php:5"),
            ("idle", ""),
            ("getSize", "J.java:4"),
            ("sleep", ""),
            ("OnTick", "S.cs:4"),
            ("Nap", ""),
            ("CmdUp", "g.go:5"),
            ("Wait", ""),
        ],
    );
}

#[test]
fn a_name_is_followed_from_where_it_is_built_to_where_it_is_looked_up() {
    let jobs = "class Job:\n    def run_fast(self): ...\n    def on_stop(self): ...\n    def can_fly(self): ...\n    \
        def log_all(self): ...\n";
    let tools = "def call(it, name):\n    return invoke(it, name)\ndef invoke(it, name):\n    getattr(it, name)()\n\
        def hook(kind):\n    return f'on_{kind}'\n";
    let main = "from tools import call, hook\ndef go(job, k, state):\n    call(job, 'run_' + k)\n    getattr(job, hook(k))\n    \
        state.check = 'can_%s' % k\n    print('log_' + k)\ndef ask(job, state):\n    getattr(job, state.check)\n";
    check(
        &[
            ("jobs.py", jobs),
            ("tools.py", tools),
            ("main.py", main),
            (
                "view.js",
                "export class View { onClick() {} logAll() {} }\nexport const fire = (it, name) => it[name]();\n",
            ),
            (
                "app.js",
                "import { fire } from './view.js';\nexport function go(it, k) { fire(it, `on${k}`); console.log('log' + k); }\n",
            ),
            (
                "task.rb",
                "class Task\n  def do_it; end\n  def is_new; end\nend\ndef relay(it, name)\n  it.send(name)\nend\n",
            ),
            ("go.rb", "def go(it, k)\n  relay(it, \"do_#{k}\")\nend\n"),
        ],
        &[
            ("run_fast", "tools.py:4"),
            ("on_stop", "main.py:4"),
            ("can_fly", "main.py:8"),
            ("log_all", ""),
            ("onClick", "view.js:2"),
            ("logAll", ""),
            ("do_it", "task.rb:6"),
            ("is_new", ""),
        ],
    );
}

#[test]
fn compiled_languages_reflect_on_a_class_that_they_name() {
    check(
        &[
            ("Job.kt", "class Job {\n    fun rest() {}\n}\nclass Task {\n    fun runFast() {}\n    fun nap() {}\n}\n"),
            ("All.kt", "fun all(job: Job) = Job::class.memberFunctions.map { it.call(job) }\n"),
            ("One.kt", "fun one(task: Any, k: String) = task.javaClass.getMethod(\"run${k}\")\n"),
            ("J.java", "class J { void sleep() {} }\nclass L { void idle() {} }\n"),
            ("K.java", "class K { void go(String k) { J.class.getMethod(k); } }\n"),
            ("S.cs", "class S { void Doze() {} }\nclass T { void Go(string k) { typeof(S).GetMethod(k); } }\n"),
            ("args.py", "import argparse\nclass Args(argparse.Namespace):\n    dry_run: bool\n"),
        ],
        &[
            ("rest", "All.kt:1"),
            ("runFast", "One.kt:1"),
            ("nap", ""),
            ("sleep", "K.java:1"),
            ("idle", ""),
            ("Doze", "S.cs:2"),
            ("dry_run", "argparse"),
        ],
    );
}

#[test]
fn a_mangled_name_is_a_use_of_its_member_and_of_its_class() {
    let files = [
        ("cache.py", "class Cache:\n    def __evict(self): ...\n\n    def __fill(self): ...\n"),
        ("main.py", "def drop(it):\n    it._Cache__evict()\n    it._Other__fill()\n"),
    ];
    let project = Project::new(&files);
    assert_eq!(project.ask(&["references", "Cache.__evict"]).sites(), ["main.py:2:8 possible"]);
    assert!(project.ask(&["references", "Cache.__fill"]).coverage.complete);
    for (target, name, call) in [
        ("Cache.__evict", "__purge", "it._Cache__purge()"),
        ("Cache.__evict", "purge", "it.purge()"),
        ("Cache", "Store", "it._Store__evict()"),
    ] {
        let project = Project::new(&files);
        assert_holds(&blockers(&project, &["rename", target, name]), "main.py:2");
        apply(&project, &["rename", target, name, "--possible=include"]);
        assert_holds(&read(&project, "main.py"), call);
    }
}

const LOADERS: &[(&str, &str)] = &[
    (
        "src/main.ts",
        "import.meta.glob('./screens/*.{ts,tsx}');\nexport const open = (n: string) => import(`./dialogs/${n}.js`);\n",
    ),
    ("src/old.js", "require('./steps/' + process.argv[2]);\nrequire.context('./icons', true, /\\.icon\\.js$/);\n"),
    ("src/screens/home.ts", "export function home() {}\nfunction inner() {}\n"),
    ("src/screens/parts/bar.ts", "export function bar() {}\n"),
    ("src/dialogs/ask.ts", "export default function ask() {}\n"),
    ("src/steps/first.js", "exports.first = function () {};\n"),
    ("src/icons/star.icon.js", "export function star() {}\n"),
    ("src/icons/sizes.js", "export function sizes() {}\n"),
    ("src/free.ts", "export function free() {}\n"),
    (
        "pkg/__init__.py",
        "import importlib\ndef load(n):\n    importlib.import_module(f'pkg.plugins.{n}')\n    importlib.import_module(n)\n",
    ),
    ("pkg/plugins/__init__.py", "def shared(): ...\n"),
    ("pkg/plugins/mail.py", "def register(): ...\n"),
    ("pkg/drivers/__init__.py", "from importlib import import_module\nimport_module('.' + input(), __package__)\n"),
    ("pkg/drivers/disk.py", "def mount(): ...\n"),
    ("pkg/core.py", "def core(): ...\n"),
];

#[test]
fn the_exports_of_a_file_that_a_pattern_loads_have_a_gap() {
    check(
        LOADERS,
        &[
            ("home", "src/main.ts:1"),
            ("ask", "src/main.ts:2"),
            ("first", "src/old.js:1"),
            ("star", "src/old.js:2"),
            ("register", "pkg/__init__.py:3"),
            ("mount", "pkg/drivers/__init__.py:2"),
            ("inner", ""),
            ("bar", ""),
            ("sizes", ""),
            ("free", ""),
            ("shared", ""),
            ("pkg/core.py:core", ""),
        ],
    );
}

#[test]
fn a_move_out_of_or_into_a_pattern_is_in_doubt() {
    let project = Project::new(LOADERS);
    assert_holds(&move_blockers(&project, "src/screens/home.ts", "src/home.ts"), "src/main.ts:1");
    assert_holds(&move_blockers(&project, "src/free.ts", "src/screens/free.ts"), "src/main.ts:1");
    assert_holds(&move_blockers(&project, "src/main.ts", "main.ts"), "src/main.ts:1");
    assert_holds(&move_blockers(&project, "pkg/plugins/mail.py", "pkg/mail.py"), "pkg/__init__.py:3");
    assert_eq!(move_blockers(&project, "src/free.ts", "src/loose.ts"), "[]");
    assert_eq!(move_blockers(&project, "src/main.ts", "src/start.ts"), "[]");
}

#[test]
fn an_alias_that_shadows_a_package_is_a_gap() {
    let config = "export default { resolve: { alias: {\n  lodash: path.resolve(__dirname, 'src/shim.ts'),\n  \
        '@': path.resolve(__dirname, 'src'),\n} } };\n";
    check(
        &[
            ("package.json", r#"{"dependencies": {"lodash": "4"}}"#),
            ("vite.config.ts", config),
            ("src/shim.ts", "export function debounce() {}\n"),
            ("src/main.ts", "import { debounce } from 'lodash';\nexport function start() { debounce(); }\n"),
        ],
        &[("src/shim.ts:debounce", "vite.config.ts:2"), ("start", "")],
    );
}

#[test]
fn macros_and_linkers_use_what_they_do_not_name() {
    let c = "#define RUN(kind) handle_##kind()\nvoid handle_get(void) {}\nvoid idle(void) {}\n\
        __attribute__((constructor)) static void boot(void) {}\nvoid halt(void) __attribute__((destructor));\n\
        void halt(void) {}\n__attribute__((unused)) static void spare(int used) {}\n\
        #define AT_START __attribute__((constructor))\nAT_START void warm(void) {}\n";
    let rust = "macro_rules! run { ($k:ident) => { paste::paste! { [<on_ $k>]() } } }\nfn on_put() {}\nfn rest() {}\n\
        #[used]\nstatic KEPT: u8 = 0;\nstatic LOOSE: u8 = 0;\n";
    check(
        &[
            ("a.c", c),
            ("lib.rs", rust),
            ("go.mod", "module demo\n"),
            ("clock/clock.go", "package clock\nfunc tick() {}\nfunc tock() {}\n"),
            ("main.go", "package main\n//go:linkname now demo/clock.tick\nfunc now()\n"),
        ],
        &[
            ("handle_get", "a.c:1"),
            ("boot", "`constructor`"),
            ("halt", "`destructor`"),
            ("idle", ""),
            ("spare", ""),
            ("warm", "`constructor`"),
            ("on_put", "lib.rs:1"),
            ("KEPT", "#[used]"),
            ("rest", ""),
            ("LOOSE", ""),
            ("tick", "main.go:2"),
            ("now", "main.go:2"),
            ("tock", ""),
        ],
    );
}

#[test]
fn a_go_literal_with_no_keys_sets_every_field() {
    let types = "package g\ntype Point struct {\n\tX int\n\tY int\n}\ntype Size struct {\n\tW int\n}\n";
    let uses =
        "package g\nvar a = Point{1, 2}\nvar b = []*Point{{3, 4}}\nvar c = []Size{{}, Size{}}\nvar d = []Point{a}\n";
    let project = Project::new(&[("go.mod", "module demo\n"), ("types.go", types), ("uses.go", uses)]);
    assert_eq!(references(&project, "Point.Y").sites(), ["uses.go:2:14 likely", "uses.go:3:18 likely"]);
    assert_holds(&project.expect_error("refused", &["refactor", "delete", "Point.Y", BY_SYNTAX]).message, "uses.go:2");
    assert_eq!(references(&project, "Size.W").sites(), [""; 0]);
    apply(&project, &["rename", "Point.Y", "Down", BY_SYNTAX]);
    assert_eq!(read(&project, "uses.go"), uses);
}

#[test]
fn rust_doc_tests_run_in_block_comments_and_in_included_pages() {
    let lib = "#![doc = include_str!(\"../guide.md\")]\n/**\n * Calls greet.\n * ```\n * demo::greet();\n * ```\n */\npub fn greet() {}\n";
    let page = "Call greet:\n```\ndemo::greet();\n```\n```text\ngreet\n```\n";
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\n";
    let project =
        Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", lib), ("guide.md", page), ("other.md", page)]);
    assert_eq!(references(&project, "greet").places(), ["guide.md:3:7", "src/lib.rs:5:10"]);
    assert_holds(&project.ask(&["callees", "greet", BY_SYNTAX]).notes.join("\n"), "operators");
}

#[test]
fn a_move_must_not_hide_another_module() {
    let project = Project::new(&[
        ("codec.py", ""),
        ("pkg/__init__.py", ""),
        ("pkg/store/__init__.py", ""),
        ("web/menu/index.ts", "export {};\n"),
        ("web/bar.ts", "export {};\n"),
    ]);
    assert_holds(&move_blockers(&project, "codec.py", "json.py"), "standard module `json`");
    assert_holds(&move_blockers(&project, "codec.py", "pkg/store.py"), "pkg/store/__init__.py");
    assert_holds(&move_blockers(&project, "web/bar.ts", "web/menu.ts"), "web/menu/index.ts");
    assert_eq!(move_blockers(&project, "codec.py", "pkg/json.py"), "[]");
    assert_eq!(move_blockers(&project, "web/menu/index.ts", "web/menu.ts"), "[]");
    assert_eq!(move_blockers(&project, "web/bar.ts", "web/bar/index.ts"), "[]");
}

#[test]
fn a_move_must_stay_within_the_patterns_of_config() {
    let project = Project::new(&[
        ("tsconfig.json", "{\n\"include\": [\"src\", \"lib/**/*.ts\"],\n\"exclude\": [\"**/*.old.ts\"]\n}\n"),
        ("package.json", "{\"files\": [\"bin/*.js\"]}\n"),
        ("src/package.json", "{\"dependencies\": {\"lodash\": \"*\"}}\n"),
        ("src/a.ts", "export {};\n"),
        ("bin/run.js", ""),
    ]);
    assert_holds(&move_blockers(&project, "src/a.ts", "tools/a.ts"), "`include` at tsconfig.json:2");
    assert_holds(&move_blockers(&project, "src/a.ts", "src/a.old.ts"), "`exclude` at tsconfig.json:3");
    assert_holds(&move_blockers(&project, "bin/run.js", "bin/cli/run.js"), "`files` at package.json:1");
    assert_eq!(move_blockers(&project, "src/a.ts", "lib/deep/a.ts"), "[]");
    assert_eq!(move_blockers(&project, "bin/run.js", "bin/go.js"), "[]");
}

#[test]
fn a_docstring_that_the_program_reads_is_a_change() {
    let files = [
        ("cli.py", "@app.command()\ndef sync():\n    \"\"\"Old.\"\"\"\n@cache\ndef quiet():\n    \"\"\"Old.\"\"\"\n"),
        ("lib.py", "def shown():\n    \"\"\"Old.\"\"\"\ndef plain():\n    \"\"\"Old.\"\"\"\n"),
        ("main.py", "import lib\nprint(lib.shown.__doc__)\n"),
        ("usage.py", "\"\"\"Old.\"\"\"\nprint(__doc__)\ndef other():\n    \"\"\"Old.\"\"\"\n"),
    ];
    let project = Project::new(&files);
    for (path, text) in files {
        project.write(path, text.replace("Old", "New"));
    }
    let answer = project.json(&["impact", BY_SYNTAX]);
    let changed = answer["changed"].as_array().unwrap().iter().filter(|it| it["change"] == "body");
    let ids: Vec<_> = changed.map(|it| it["id"].as_str().unwrap()).collect();
    assert_eq!(ids, ["demo//cli.py:sync", "demo//lib.py:shown", "demo//usage.py"]);
}
