//! A change reaches only the tests that can run it: by the classes that they make, and the packages that they use.

use super::answer::{NONE, edit, impact};
use crate::harness::Project;

const SHAPES: (&str, &str) = (
    "shapes.py",
    "class Circle:
    def area(self):
        return 3

class Square:
    def area(self):
        return 4

def total(shapes):
    return sum(shape.area() for shape in shapes)

def unit():
    return Circle()
",
);

#[test]
fn a_method_reaches_only_the_tests_that_can_make_its_class() {
    let tests = "import unittest, pytest
from shapes import Circle, Square, total, unit

class Disc(Circle): ...

@pytest.fixture
def given():
    return Circle()

def test_made(): total([Circle()])
def test_by_factory(): total([unit()])
def test_by_fixture(given): total([given])
def test_subclass(): total([Disc()])
def test_other_class(): total([Square()])
def test_never_called(): Circle()

class TestSetUp(unittest.TestCase):
    def setUp(self):
        self.shapes = [Circle()]

    def test_sum(self): total(self.shapes)

class TestSquares(unittest.TestCase):
    def test_sum(self): total([Square()])
";
    let answer = impact(&Project::new(&[SHAPES, ("test_shapes.py", tests)]), &["Circle.area"]);
    for name in ["test_made", "test_by_factory", "test_by_fixture", "test_subclass", "TestSetUp::test_sum"] {
        assert!(answer.tests().contains(&format!("test_shapes.py {name}")), "{name}: {:?}", answer.tests());
    }
    for name in ["test_other_class", "TestSquares::test_sum", "TestSquares", "*"] {
        assert!(!answer.tests().contains(&format!("test_shapes.py {name}")), "{name}: {:?}", answer.tests());
    }
}

#[test]
fn an_inherited_test_runs_what_its_subclass_makes() {
    let tests = "from shapes import Circle, Square, total

class Checks:
    def test_sum(self):
        total([self.make()])

class TestCircle(Checks):
    def make(self):
        return Circle()
";
    let answer = impact(&Project::new(&[SHAPES, ("test_shapes.py", tests)]), &["Circle.area"]);
    assert!(answer.tests().iter().any(|test| test.starts_with("test_shapes.py TestCircle")), "{:?}", answer.tests());
}

#[test]
fn a_class_that_config_names_can_be_made_in_any_test() {
    let project = Project::new(&[
        SHAPES,
        ("plugins.toml", "shape = \"shapes.Circle\"\n"),
        ("test_shapes.py", "import loader\nfrom shapes import total\n\ndef test_loaded():\n    total(loader.all())\n"),
    ]);
    assert_eq!(impact(&project, &["Circle.area"]).tests(), ["test_shapes.py test_loaded"]);
}

#[test]
fn an_override_is_run_only_where_its_class_is_made() {
    let source = "export abstract class Schema {
  constructor() { this.parse = this.parse.bind(this); }
  parse() { return this.check(); }
  abstract check(): boolean;
}
export class Text extends Schema { check() { return true; } }
export class Count extends Schema { check() { return false; } }
";
    let tests = "import { Count, Text } from './schema';
test('text', () => { new Text().parse(); });
test('count', () => { new Count().parse(); });
test('idle', () => { new Text(); });
";
    let project = Project::new(&[("schema.ts", source), ("schema.test.ts", tests)]);
    assert_eq!(impact(&project, &["Text.check"]).tests(), ["schema.test.ts text"]);
}

#[test]
fn a_changed_signature_reaches_its_callers_whatever_they_make() {
    let tests = "from shapes import Circle\n\ndef measure(shape: Circle):\n    shape.area()\n\ndef test_it():\n    measure(None)\n";
    let project = Project::new(&[SHAPES, ("test_shapes.py", tests)]);
    edit(&project, "shapes.py", "def area(self):", "def area(self, unit):");
    assert_eq!(impact(&project, &[]).tests(), ["test_shapes.py test_it"]);
}

#[test]
fn nothing_spreads_into_a_crate_that_cannot_meet_the_change() {
    let other = "pub struct Printer;\nimpl Printer { pub fn run_all(&self) {} }\n\
        macro_rules! go { ($p:expr) => { $p.run_all() }; }\n#[test]\nfn prints() { go!(Printer); }\n";
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\n"),
        ("a/Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\n"),
        ("b/Cargo.toml", "[package]\nname = \"b\"\nversion = \"0.1.0\"\n"),
        ("a/src/lib.rs", "pub struct Walk;\nimpl Walk { pub fn run_all(&self) {} }\n"),
        ("b/src/lib.rs", other),
    ]);
    let answer = impact(&project, &["Walk.run_all"]);
    assert_eq!(answer.tests(), NONE);
    assert_eq!(answer.results(), NONE);
}

#[test]
fn a_test_that_calls_a_test_is_reached() {
    let project = Project::new(&[
        ("lib.py", "def connect():\n    return 1\n"),
        ("test_a.py", "from lib import connect\n\ndef test_a():\n    connect()\n\ndef test_b():\n    test_a()\n"),
        ("test_c.py", "import test_a\n\ndef test_c():\n    test_a.test_b()\n\ndef test_d():\n    pass\n"),
    ]);
    assert_eq!(impact(&project, &["connect"]).tests(), ["test_a.py test_a", "test_a.py test_b", "test_c.py test_c"]);
}

#[test]
fn a_lookup_by_a_computed_name_is_a_use() {
    let project = Project::new(&[
        ("package.json", "{\"type\": \"module\"}"),
        ("rules.js", "export const noEmpty = (text) => text !== '';\n"),
        (
            "check.js",
            "import * as rules from './rules.js';\nexport const valid = (text) => Object.values(rules).every((rule) => rule(text));\n",
        ),
        (
            "check.test.js",
            "import test from 'node:test';\nimport { valid } from './check.js';\ntest('empty', () => valid(''));\n",
        ),
    ]);
    assert_eq!(impact(&project, &["noEmpty"]).tests(), ["check.test.js empty"]);
}

#[test]
fn code_that_runs_only_as_a_script_does_not_reach_its_importers() {
    let project = Project::new(&[
        ("tool.py", "def main():\n    pass\n\ndef other():\n    pass\n\nif __name__ == '__main__':\n    main()\n"),
        ("test_other.py", "from tool import other\n\ndef test_other():\n    other()\n"),
        ("test_script.py", "import runpy\n\ndef test_script():\n    runpy.run_module('tool', run_name='__main__')\n"),
        ("test_shell.py", "import os\n\ndef test_shell():\n    os.system('python tool.py --all')\n"),
    ]);
    assert_eq!(impact(&project, &["main"]).tests(), ["test_script.py test_script", "test_shell.py test_shell"]);
    project.write("jobs/__main__.py", "from tool import other\n\nother()\n");
    project
        .write("test_jobs.py", "import subprocess\n\ndef test_jobs():\n    subprocess.run(['python', '-m', 'jobs'])\n");
    assert_eq!(impact(&project, &["jobs/__main__.py"]).tests(), ["test_jobs.py test_jobs"]);
}

#[test]
fn what_runs_at_import_reaches_only_those_who_load_it() {
    let tool = "import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import heavy

WORD = re.compile('a')

def load():
    import heavy

def run():
    pass

run.options.append('debug')

def __getattr__(name):
    if name == 'legacy':
        return run()
";
    let tests = "import tool

def test_load(): tool.load()
def test_legacy(): tool.legacy
def test_idle(): pass
";
    let project = Project::new(&[
        ("tool.py", tool),
        ("heavy.py", "def prepare():\n    pass\n\nprepare()\n"),
        (
            "rules.py",
            "class Rule:\n    def compile(self):\n        pass\n\n    def bind(self):\n        self.compile()\n",
        ),
        (
            "test_rules.py",
            "import tool\nfrom rules import Rule\n\ndef test_rule(): Rule().bind()\ndef test_made(): Rule()\n",
        ),
        ("test_tool.py", tests),
    ]);
    assert_eq!(impact(&project, &["prepare"]).tests(), ["test_tool.py test_load"]);
    assert_eq!(impact(&project, &["tool.py:run"]).tests(), ["test_tool.py test_legacy"]);
    assert!(impact(&project, &["Rule.compile"]).tests().iter().all(|test| test.starts_with("test_rules.py test_")));
}

#[test]
fn a_class_that_is_passed_on_is_made_only_by_way_of_that() {
    let tests = "from shapes import Circle, Square, total

def make(kind): return kind()
def test_passed(): total([make(Circle)])
def test_other(): total([Square()])
";
    let answer = impact(&Project::new(&[SHAPES, ("test_shapes.py", tests)]), &["Circle.area"]);
    assert_eq!(answer.tests(), ["test_shapes.py test_passed"]);
}

#[test]
fn a_standard_base_calls_only_the_members_that_it_has() {
    let config = "from collections.abc import Mapping

class Config(Mapping):
    def read_all(self): ...
    def items(self): ...
";
    let tests = "from config import Config\n\ndef test_read(): Config().read_all()\ndef test_same(): Config() == {}\n";
    let project = Project::new(&[("config.py", config), ("test_config.py", tests)]);
    assert_eq!(impact(&project, &["read_all"]).tests(), ["test_config.py test_read"]);
    assert!(impact(&project, &["Config.items"]).tests().contains(&"test_config.py test_same".to_owned()));
}

#[test]
fn a_link_to_a_changed_page_changes_no_other_page() {
    let app = "from flask import Flask, url_for
app = Flask(__name__)

def news():
    return 'news'

@app.route('/')
def home():
    return news()

@app.route('/about')
def about():
    return url_for('home')
";
    let answer = impact(&Project::new(&[("app.py", app)]), &["news"]);
    assert_eq!(Vec::from_iter(answer.list("endpoints").iter().map(|endpoint| &endpoint["route"])), ["/"]);
}

#[test]
fn a_method_that_is_passed_or_that_a_dependency_calls_reaches_its_tests() {
    let code = "package m\n\nimport \"sort\"\n\ntype byName []string\n\nfunc (s byName) Len() int { return len(s) }\n\
        func (s byName) Swap(i, j int) {}\nfunc (s byName) Less(i, j int) bool { return false }\n\n\
        func Order(names []string) { sort.Sort(byName(names)) }\n\nfunc Other() {}\n";
    let tests = "package m\n\nimport \"testing\"\n\nfunc TestOrder(t *testing.T) { Order(nil) }\n\n\
        type row struct{}\n\nfunc (r *row) test(t *testing.T) { Other() }\n\nfunc TestDirect(t *testing.T) { Other() }\n\n\
        func TestRows(t *testing.T) {\n\trows := map[string]row{\"a\": {}}\n\tfor name, r := range rows {\n\t\tt.Run(name, r.test)\n\t}\n}\n";
    let project = Project::new(&[("go.mod", "module example.com/m\n"), ("m.go", code), ("m_test.go", tests)]);
    assert_eq!(impact(&project, &["byName.Len"]).tests(), ["m_test.go TestOrder"]);
    assert_eq!(impact(&project, &["Other"]).tests(), ["m_test.go TestDirect", "m_test.go TestRows"]);
}

#[test]
fn a_conversion_runs_only_where_both_its_types_are_in_use() {
    let library = r#"pub struct Host(u8);
pub struct Port(u8);
pub struct Address(u8);

pub trait Parse {
    fn parse_from(text: &str) -> Self;
}

impl Parse for Host {
    fn parse_from(_: &str) -> Self { Host(1) }
}

impl Parse for Port {
    fn parse_from(_: &str) -> Self { Port(2) }
}

impl From<Port> for Address {
    fn from(port: Port) -> Self { Address(port.0) }
}

pub fn read<T: Parse>() -> T { T::parse_from("") }

#[test]
fn host() { read::<Host>(); }

#[test]
fn port() { read::<Port>(); }

#[test]
fn address() { let _ = Address(3); }

#[test]
fn converted() { let _: Address = Port(4).into(); }
"#;
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", library)]);
    assert_eq!(impact(&project, &["src/lib.rs:10:8"]).tests(), ["src/lib.rs host"]);
    assert_eq!(impact(&project, &["src/lib.rs:18:8"]).tests(), ["src/lib.rs converted"]);
}

#[test]
fn a_variant_that_is_imported_makes_its_enum_without_naming_it() {
    let library = r"pub enum Level { Low }
use Level::*;

pub trait Rank {
    fn rank_of(&self) -> u8;
}

impl Rank for Level {
    fn rank_of(&self) -> u8 { 1 }
}

pub fn rank(value: impl Rank) -> u8 { value.rank_of() }

#[test]
fn low() { rank(Low); }
";
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", library)]);
    assert_eq!(impact(&project, &["src/lib.rs:9:8"]).tests(), ["src/lib.rs low"]);
}

#[test]
fn a_block_for_a_built_in_type_runs_for_the_users_of_its_trait() {
    let library = r"pub fn checked(name: &str) -> usize { name.len() }

pub trait Key {
    fn slot(self) -> usize;
}

impl Key for &'static str {
    fn slot(self) -> usize { checked(self) }
}

pub fn insert(key: impl Key) -> usize { key.slot() }
";
    let tests = "#[test]\nfn inserts() { demo::insert(\"a\"); }\n\n#[test]\nfn idles() {}\n";
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", library), ("tests/map.rs", tests)]);
    assert_eq!(impact(&project, &["checked"]).tests(), ["tests/map.rs inserts"]);
}
