//! The gate is decided by each consumer's own lines: by their shapes, and where those cannot tell by its type checker.

use protobuf::Message;
use scip_schema::types::{Document, Index, Occurrence};

use super::answer::{Impact, edit, text};
use crate::harness::{Output, Project, Server};

/// A text of the SDK's file, what replaces it, and the verdict followed by the lines of the consumer that break.
type Case = (&'static str, &'static str, &'static str);

const BY_SHAPE: [&str; 2] = ["--sources", "syntax"];

/// Two repos, `sdk` and `app`.
fn repos(files: &[(&str, &str)]) -> Project {
    let project = Project::folder("acme").without_daemon();
    for (path, text) in files {
        project.write(path, text);
    }
    for repo in ["sdk", "app"] {
        project.git(&["init", "--initial-branch=main", repo]);
        project.commit_in(repo);
    }
    project
}

fn ask(project: &Project, args: &[&str]) -> Impact {
    Impact(project.json(&[&["impact", "--limit", "0", "--depth", "1", "--timeout", "80"], args].concat()))
}

fn verdict(answer: &Impact) -> String {
    let abroad = answer.list("breaks").iter().filter(|it| it["is_own"] == false);
    abroad.fold(text(&answer.0["breaking"]).to_owned(), |verdict, it| format!("{verdict} {}", it["line"]))
}

#[track_caller]
fn check(project: &Project, path: &str, args: &[&str], cases: &[Case]) {
    let mut wrong = Vec::new();
    for (from, to, expected) in cases {
        edit(project, path, from, to);
        let answer = ask(project, args);
        if verdict(&answer) != *expected {
            let (found, breaks, undecided) = (verdict(&answer), &answer.0["breaks"], &answer.0["undecided"]);
            wrong.push(format!("{from:?} to {to:?} is `{found}`, not `{expected}`: {breaks} {undecided}"));
        }
        project.git(&["-C", "sdk", "checkout", "."]);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

const INDEX: &str = "sdk/src/index.ts";

fn typescript() -> Project {
    let sdk = r#"import type { Id } from "@/id";
export interface Options { message?: string; mode?: Mode }
export type Mode = "fast" | "slow";
export const fail = (o: Options) => o;
interface GetCookie { (key: string): string }
export const getCookie: GetCookie = (key: string) => key;
export function find(id: Id, limit?: number): number { return id.length; }
export function total() { return { sum: 1 }; }
export abstract class Store {
  abstract load(key: string): string;
  private tidy() {}
  size(): number { return 0; }
}
"#;
    let app = r#"import { fail, find, getCookie, Store, total } from "sdk";
fail({ message: "x", mode: "slow" });
getCookie("a");
const ids = ["a"];
export const count = find(ids[0]).toFixed();
export const sum = total().sum;
class Memory extends Store {
  load(key: string) { return key; }
}
new Memory().size();
"#;
    repos(&[
        ("sdk/package.json", r#"{"name": "sdk", "type": "module", "exports": {".": "./dist/index.js"}}"#),
        ("sdk/tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#),
        ("sdk/src/id.ts", "export type Id = string;\n"),
        (INDEX, sdk),
        ("app/package.json", r#"{"name": "app", "type": "module", "dependencies": {"sdk": "^1.0.0"}}"#),
        ("app/tsconfig.json", r#"{"compilerOptions": {"strict": true, "module": "nodenext", "lib": ["es5"]}}"#),
        ("app/main.ts", app),
    ])
}

#[test]
fn shapes_decide_for_typescript() {
    let cases = [
        ("message?: string;", "message?: string; code: number;", "yes 2"),
        ("message?: string;", "message?: string; code?: number;", "no"),
        ("message?: string;", "message?: number;", "yes 2"),
        ("{ (key: string): string }", "{ (key: string, must: number): string }", "yes 3"),
        ("{ (key: string): string }", "{ (key: string, may?: number): string }", "no"),
        ("limit?: number", "limit: number", "yes 5"),
        (", limit?: number", "", "no"),
        ("limit?: number): number", "limit?: number): string", "yes 5"),
        ("size(): number", "size(): string", "no"),
        ("size()", "count()", "yes 10"),
        ("private tidy", "abstract save(): void;\n  private tidy", "yes 7"),
        ("  private tidy() {}\n", "", "no"),
        ("id: Id", "id: Id[]", "unknown"),
        ("{ sum: 1 }", "{ all: 1 }", "yes 6"),
        ("{ sum: 1 }", "{ sum: 2, all: 1 }", "no"),
        ("size()", "static size()", "yes 10"),
    ];
    check(&typescript(), INDEX, &BY_SHAPE, &cases);
}

/// The package is neither built nor installed, and one of its types comes through an alias of its own config.
#[test]
fn the_type_checker_decides_what_shapes_cannot() {
    let project = typescript().served_by(Server::TSGO);
    let cases = [
        ("id: Id", "id: Id[]", "yes 5"),
        ("id: Id", "id: ArrayLike<string>", "no"),
        ("{ sum: 1 }", "{ sum: [1].length, all: 1 }", "no"),
        ("{ sum: 1 }", "[1]", "yes 6"),
        (r#""fast" | "slow""#, r#""fast""#, "yes 2"),
    ];
    check(&project, INDEX, &[], &cases);
    check(&project, "sdk/src/id.ts", &[], &[("string", "number[]", "yes 5")]);
    assert_eq!(project.git(&["-C", "app", "status", "--porcelain", "--ignored"]), "");
}

#[test]
fn what_a_package_lets_in_counts_as_well_as_what_it_declares() {
    let manifest = r#"{"name": "sdk", "type": "module", "exports": {".": "./index.ts", "./retry": "./retry.ts"}}"#;
    let project = repos(&[
        ("sdk/package.json", manifest),
        ("sdk/index.ts", "export { Client, Options } from './client.js';\n"),
        ("sdk/client.ts", "export class Client { wait = 1; }\nexport interface Options {}\n"),
        ("sdk/retry.ts", "export const LIMIT = 3;\n"),
        ("app/package.json", r#"{"name": "app", "type": "module", "dependencies": {"sdk": "1"}}"#),
        ("app/tsconfig.json", r#"{"compilerOptions": {"strict": true, "module": "nodenext", "lib": ["es5"]}}"#),
        (
            "app/main.ts",
            "import { Client } from 'sdk';\nimport { LIMIT } from 'sdk/retry';\nnew Client().wait = LIMIT;\n",
        ),
    ])
    .served_by(Server::TSGO);
    check(
        &project,
        "sdk/package.json",
        &[],
        &[("./retry\":", "./again\":", "yes 2"), ("{\".", "{\"./a\": \"./client.ts\", \".", "no")],
    );
    check(&project, "sdk/index.ts", &[], &[("export {", "export type {", "yes 3")]);
    check(&project, "sdk/index.ts", &BY_SHAPE, &[("Options", "type Options", "no")]);
    check(&project, "sdk/client.ts", &BY_SHAPE, &[("wait", "readonly wait", "yes 3")]);
}

#[test]
fn a_function_is_followed_to_its_other_name_and_an_inferred_type_to_the_checker() {
    let sdk = "function make(size?: number) { return { get(key: string) {} }; }
export const create = make;
export interface Api { read(): number }
";
    let project = repos(&[
        ("sdk/package.json", r#"{"name": "sdk", "main": "src/index.ts"}"#),
        (INDEX, sdk),
        ("app/package.json", r#"{"name": "app", "dependencies": {"sdk": "1"}}"#),
        ("app/tsconfig.json", r#"{"compilerOptions": {"strict": true, "lib": ["es5"]}}"#),
        ("app/main.ts", "import { type Api, create } from 'sdk';\ncreate(1).get('a');\n(api: Api) => api.read();\n"),
    ])
    .served_by(Server::TSGO);
    check(&project, INDEX, &BY_SHAPE, &[("size?: number", "", "yes 2"), ("read()", "read?()", "unknown")]);
    check(&project, INDEX, &[], &[("key: string", "key: number", "yes 2")]);
}

#[test]
fn an_installed_copy_is_neither_believed_nor_touched() {
    let project = typescript().served_by(Server::TSGO);
    let installed = "../packages/sdk/index.d.ts";
    project.write(installed, "export const fail: any, find: any, getCookie: any, Store: any, total: any;\n");
    project.write("app/.git/info/exclude", "node_modules\n");
    project.link("app/node_modules", project.beside("packages"));
    check(&project, INDEX, &[], &[("id: Id", "id: Id[]", "yes 5")]);
    assert!(project.root().join(installed).is_file());
}

#[test]
fn the_answer_and_the_comment_name_each_line_and_why() {
    let project = typescript();
    edit(&project, INDEX, "message?: string;", "message?: string; code: number;");
    edit(&project, INDEX, "{ (key: string): string }", "{ (key: string, must: number): string }");
    let run = |args: &[&str]| project.run(&[&["impact", "--fail-on", "breaking"], &BY_SHAPE[..], args].concat());
    let output = run(&[]);
    let lead = Vec::from_iter(output.stdout.lines().skip(2).take(3));
    let expected = [
        "BREAKING: 2 lines in app",
        " app//main.ts:2 sdk#Options: `Options` now requires `code`, which this lacks",
        " app//main.ts:3 sdk#GetCookie: `getCookie` now requires `must`, which this does not pass",
    ];
    assert_eq!((output.code, &lead[..]), (Some(3), &expected[..]));
    let row = "| ` app//main.ts:2 ` | ` sdk#Options ` | `` `Options` now requires `code`, which this lacks `` |";
    let comment = run(&["--format", "markdown"]).stdout;
    assert!(comment.contains(row), "{comment}");
    let first = &ask(&project, &BY_SHAPE).0["breaks"][0];
    assert_eq!([&first["repo"], &first["path"], &first["by"]], ["app", "main.ts", "shape"]);
}

const CORE: &str = "sdk/acme/core.py";

fn python() -> Project {
    let sdk = "from dataclasses import dataclass


class Key: ...


class Name: ...


@dataclass
class Job:
    name: str
    tries: int = 1


def send(to, body, retries=0):
    return to


def look(key: Key | Name) -> str:
    return ''


class Client:
    def __init__(self):
        self.host = 'a'

    def run(self):
        self.hook(1)

    def hook(self, event): ...
";
    let app = "from acme.core import Client, Job, Key, look, send

send('a', 'b', retries=2)
Job('a', 2)
look(Key()).upper()
print(Client().host)


class Mine(Client):
    def hook(self, event): ...
";
    repos(&[
        ("sdk/pyproject.toml", "[project]\nname = 'acme'\nversion = '1'\n"),
        ("sdk/acme/__init__.py", ""),
        (CORE, sdk),
        ("sdk/acme/tasks.py", "from acme.core import send\n\nsend('a', 'b')\n"),
        ("app/pyproject.toml", "[project]\nname = 'app'\nversion = '1'\ndependencies = ['acme']\n"),
        ("app/main.py", app),
    ])
}

#[test]
fn shapes_decide_for_python() {
    let cases = [
        ("retries=0", "attempts=0", "yes 3"),
        ("body,", "text,", "no"),
        ("to, body,", "body, to,", "yes 3"),
        ("to, body,", "to, *, body,", "yes 3"),
        ("retries=0", "timeout=1, retries=5", "no"),
        ("def send", "async def send", "yes 3"),
        ("    tries: int = 1", "    queue: str\n    tries: int = 1", "yes 4"),
        ("    tries: int = 1", "    tries: int = 1\n    queue: str = ''", "no"),
        ("-> str", "-> int", "yes 5"),
        ("return ''", "yield ''", "unknown"),
        ("return to", "yield to", "yes 3"),
        ("self.host", "self.address", "yes 6"),
        ("__init__(self)", "__init__(self, port)", "yes 6"),
        ("hook(1)\n\n    def hook(self, event)", "hook(1, 2)\n\n    def hook(self, event, more=0)", "yes 10"),
        ("hook(self, event)", "hook(self, event, more=0)", "no"),
    ];
    check(&python(), CORE, &BY_SHAPE, &cases);
}

#[test]
fn what_python_uses_without_a_name_does_not_pass() {
    let sdk = "from enum import Enum
from typing import NamedTuple
class Error(Exception): ...
class Timeout(Error): ...
class Pair(NamedTuple):
    key: str
    value: int
class Client:
    def __len__(self): return 0
    def __repr__(self): return ''
    @classmethod
    def local(cls): return cls()
def first() -> Pair: return Pair('a', 1)
def stats(): return {'count': 1, 'mean': 2}
def fail(): raise Timeout
class Mode(Enum):
    FAST = 1
class Level(Enum):
    LOW = 1
    HIGH = 2
";
    let app = "import acme
len(acme.Client.local())
key, value = acme.first()
acme.stats()['count']
try: acme.fail()
except acme.Error: pass
names: dict[acme.Level, str] = {acme.Mode.FAST: 'fast', acme.Level.LOW: 'low'}
";
    let project = repos(&[
        ("sdk/pyproject.toml", "[project]\nname = 'acme'\nversion = '1'\n"),
        ("sdk/acme/__init__.py", "from .core import *\n"),
        (CORE, sdk),
        ("app/main.py", app),
    ]);
    let cases = [
        ("__len__", "size", "unknown"),
        ("__repr__", "describe", "no"),
        ("    @classmethod\n", "", "yes 2"),
        ("value: int", "value: int\n    age: int = 0", "yes 3"),
        ("'count'", "'total'", "yes 4"),
        ("'mean'", "'average'", "no"),
        ("return {'count': 1, 'mean': 2}", "yield 1", "yes 4"),
        ("FAST = 1", "FAST = 1\n    SLOW = 2", "unknown"),
        ("HIGH = 2", "HIGH = 2\n    TOP = 3", "no"),
        ("Timeout(Error)", "Timeout(Exception)", "unknown"),
        ("class Error", "__all__ = ['Client', 'first', 'stats', 'fail', 'Mode', 'Level']\nclass Error", "yes 6"),
    ];
    check(&project, CORE, &BY_SHAPE, &cases);
}

#[test]
fn python_is_checked_against_the_new_source() {
    let project = python().served_by(Server::TY);
    check(&project, CORE, &[], &[("Key | Name", "Name", "yes 5"), ("Key | Name", "Key", "no")]);
    project.write("app/loose.py", "from acme.core import look\n\n\ndef find(key):\n    look(key)\n");
    project.commit_in("app");
    check(&project, CORE, &[], &[("Key | Name", "Key", "unknown")]);
}

#[test]
fn a_break_in_the_own_repo_is_listed_and_is_not_breaking() {
    let project = python();
    edit(&project, CORE, "retries=0", "retries");
    let answer = ask(&project, &BY_SHAPE);
    let [own] = answer.list("breaks") else { panic!("{:#}", answer.0) };
    assert_eq!((text(&own["path"]), &own["line"], &own["is_own"]), ("acme/tasks.py", &3.into(), &true.into()));
    assert_eq!(verdict(&answer), "no");
}

const LIB: &str = "sdk/src/lib.rs";

fn rust() -> Project {
    let sdk = "#[derive(Clone, Debug)]
pub struct Point { pub x: u32 }
pub struct Pool { size: u32 }
impl Pool {
    pub fn new() -> Pool { Pool { size: 0 } }
    pub fn get(&self, index: u32) -> u32 { index }
}
pub enum Mode { Fast, Slow }
pub trait Sink { fn put(&self, value: u32); }
pub mod extra { pub fn help() {} }
";
    let app = "use sdk::{Mode, Point, Pool, Sink};
pub fn run(mode: Mode, index: u32) -> Point {
    let point = Point { x: Pool::new().get(index) };
    match mode {
        Mode::Fast => sdk::extra::help(),
        Mode::Slow => {}
    }
    point.clone()
}
impl Sink for Null {
    fn put(&self, _: u32) {}
}
pub struct Null;
";
    let package = |name: &str| format!("[package]\nname = '{name}'\nversion = '2.0.0'\nedition = '2021'\n");
    repos(&[
        ("sdk/Cargo.toml", &package("sdk")),
        (LIB, sdk),
        ("app/Cargo.toml", &(package("app") + "[dependencies]\nsdk = '1'\n")),
        ("app/src/lib.rs", app),
    ])
}

#[test]
fn shapes_decide_for_rust() {
    let cases = [
        ("pub x: u32", "pub x: u32, pub y: u32", "yes 3"),
        ("{ size: u32 }", "{}", "no"),
        ("{ size: u32 }", "{ size: u32, used: u32 }", "no"),
        ("Fast, Slow", "Fast, Slow, Safe", "yes 4"),
        ("pub enum", "#[non_exhaustive]\npub enum", "yes 4"),
        ("value: u32); }", "value: u32); fn end(&self); }", "yes 10"),
        ("value: u32); }", "value: u32); fn end(&self) {} }", "no"),
        ("value: u32", "value: u32, last: bool", "yes 11"),
        ("pub fn get", "pub(crate) fn get", "yes 3"),
        ("pub mod", "mod", "yes 5"),
        ("Clone, Debug", "Clone, Debug, Default", "no"),
        ("Clone, Debug", "Debug", "unknown"),
    ];
    check(&rust(), LIB, &BY_SHAPE, &cases);
}

#[test]
fn a_call_of_what_implements_a_trait_is_a_use_of_its_method() {
    let project = rust();
    project
        .write(LIB, "pub trait Sink { fn put(&self); }\npub struct Null;\nimpl Sink for Null { fn put(&self) {} }\n");
    project.write("app/src/lib.rs", "use sdk::{Null, Sink};\npub fn run(null: Null) {\n    null.put();\n}\n");
    project.commit_in("sdk");
    project.commit_in("app");
    edit(&project, LIB, "put", "add");
    check(&project, LIB, &BY_SHAPE, &[("put", "add", "yes 3")]);
}

/// The SDK, with its consumer known only from a store. The index has the file, and none of its uses.
fn with_bundle(options: &[&str]) -> Project {
    let (project, mut index) = (rust(), Index::new());
    index.metadata.mut_or_insert_default().tool_info.mut_or_insert_default().name = "rust-analyzer".into();
    let symbol = "rust-analyzer cargo app 2.0.0 run().".into();
    let occurrences = vec![Occurrence { range: vec![1, 7, 10], symbol, symbol_roles: 1, ..Occurrence::default() }];
    index.documents.push(Document { relative_path: "src/lib.rs".into(), occurrences, ..Document::default() });
    project.write("../index.scip", index.write_to_bytes().unwrap());
    let [store, file] = ["store", "index.scip"].map(|name| project.beside(name).to_str().unwrap().to_owned());
    let mut push = project.symnav();
    push.env("SYMNAV_HOME", project.beside("ci")).args(["-C", "app", "scip", "push", &store, &file]).args(options);
    let pushed = Output::of(&mut push);
    assert_eq!(pushed.code, Some(0), "{pushed:#?}");
    std::fs::remove_dir_all(project.root().join("app")).unwrap();
    project.json(&["-C", "sdk", "scip", "pull", &store]);
    project
}

#[test]
fn a_bundle_is_judged_by_its_source_and_one_without_passes_no_break() {
    let changes = [("pub x: u32", "pub x: u32, pub y: u32"), ("Slow", "Slow, Safe"), ("help", "aid"), ("size", "len")];
    let bundles =
        [(&[][..], ["yes 3", "yes 4", "yes 5", "no"]), (&["--no-source"], ["unknown", "unknown", "yes 5", "no"])];
    for (options, verdicts) in bundles {
        let cases = Vec::from_iter(changes.into_iter().zip(verdicts).map(|((from, to), verdict)| (from, to, verdict)));
        check(&with_bundle(options), LIB, &["-C", "sdk", "--sources", "syntax,scip"], &cases);
    }
}

/// The consumer asks a registry for an older version.
#[test]
fn cargo_checks_a_consumer_only_if_both_repos_are_trusted() {
    let project = rust();
    project.configure_server("rust-analyzer", "command = 'absent'\n");
    let ran = project.beside("ran");
    project.write(
        "sdk/build.rs",
        format!("fn main() {{ std::fs::write({:?}, \"\").unwrap(); }}\n", ran.to_str().unwrap()),
    );
    project.commit_in("sdk");
    project.json(&["-C", "app", "trust"]);
    edit(&project, LIB, "Clone, Debug", "Debug");
    let answer = ask(&project, &[]);
    assert_eq!(verdict(&answer), "unknown");
    assert!(text(&answer.0["undecided"][0]["why"]).contains("sdk trust") && !ran.exists(), "{:#}", answer.0);

    project.git(&["-C", "sdk", "checkout", "."]);
    project.json(&["-C", "sdk", "trust"]);
    check(&project, LIB, &[], &[("Clone, Debug", "Debug", "yes 8"), ("Clone, Debug", "Clone", "no")]);
    assert_eq!(project.git(&["-C", "app", "status", "--porcelain", "--ignored"]), "");
}

#[test]
fn go_is_decided_by_shapes_and_by_its_server() {
    let sdk = "package sdk

type Point struct{ X int }

type Sink interface{ Put(value int) }

func Drain(sink Sink, tries int) int { return tries }

func (Point) Area() int { return 0 }
";
    let app = r#"package app

import "example.com/sdk"

type null struct{}

func (null) Put(int) {}

var origin = sdk.Point{1}
var count = sdk.Drain(null{}, 2)
var shape interface{ Area() int } = origin
"#;
    let project = repos(&[
        ("sdk/go.mod", "module example.com/sdk\n\ngo 1.21\n"),
        ("sdk/sdk.go", sdk),
        ("app/go.mod", "module example.com/app\n\ngo 1.21\n\nrequire example.com/sdk v1.0.0\n"),
        ("app/app.go", app),
    ]);
    let cases = [
        ("X int", "X, Y int", "yes 9"),
        ("tries int", "tries int, more ...int", "no"),
        ("tries int", "tries string", "yes 10"),
        ("func Drain", "func drain", "yes 10"),
        ("value int", "amount int", "no"),
    ];
    check(&project, "sdk/sdk.go", &BY_SHAPE, &cases);
    check(
        &project.served_by(Server::GOPLS),
        "sdk/sdk.go",
        &[],
        &[("(value int) }", "(value int); End() }", "yes 10"), ("Area", "Size", "yes 11")],
    );
}

#[test]
fn java_is_decided_by_shapes_and_by_its_compiler() {
    let sdk = "package acme;
public abstract class Client {
  public static int open(String host) { return 0; }
}
";
    let app = r#"package app;
import acme.Client;
class Main extends Client {
  int port = Client.open("a");
}
"#;
    let path = "sdk/src/main/java/acme/Client.java";
    let cases = [
        ("String host", "String host, int port", "yes 4"),
        ("String host", "int host", "yes 4"),
        ("0; }", "0; }\n  public static int open(String host, int port) { return 0; }", "no"),
        ("0; }", "0; }\n  public static int open(Host host) { return 0; }", "unknown"),
        ("0; }", "0; }\n  public abstract void close();", "yes 3"),
    ];
    let project = repos(&[(path, sdk), ("app/src/main/java/app/Main.java", app)]);
    check(&project, path, &BY_SHAPE, &cases);
    project.json(&["trust"]);
    check(&project, path, &[], &[("int open", "long open", "yes 4"), ("int open", "short open", "no")]);
}

#[test]
fn a_change_is_judged_whichever_side_is_on_disk() {
    let project = python();
    edit(&project, CORE, "retries=0", "attempts=0");
    edit(&project, CORE, "self.host", "self.address");
    project.commit_in("sdk");
    project.git(&["-C", "sdk", "checkout", "HEAD~1"]);
    project.json(&["repo", "add", "app"]);
    assert_eq!(verdict(&ask(&project, &["-C", "sdk", "--diff", "HEAD..main"])), "yes 3 6");
}

#[test]
fn a_module_that_is_no_longer_its_class_does_not_pass() {
    let project = repos(&[
        ("sdk/package.json", r#"{"name": "sdk", "main": "index.js"}"#),
        ("sdk/index.js", "exports.Queue = require('./queue');\n"),
        ("sdk/queue.js", "class Queue {}\nmodule.exports = Queue;\n"),
        ("app/package.json", r#"{"name": "app", "dependencies": {"sdk": "1"}}"#),
        ("app/main.js", "const { Queue } = require('sdk');\nnew Queue();\n"),
    ]);
    check(&project, "sdk/queue.js", &BY_SHAPE, &[("= Queue", "= { Queue }", "unknown")]);
}

#[test]
fn what_only_a_checker_can_tell_of_typescript_is_unknown_without_one() {
    let sdk = "export enum Mode { Fast, Slow }
const measure = (text: string) => text.length;
export const size = (text: string) => measure(text);
export function double(value: number): number { return value * 2; }
export function log(text: string) { return text.trim(); }
";
    let app = "import { double, log, Mode, size } from 'sdk';
const names = { [Mode.Fast]: 'fast', [Mode.Slow]: 'slow' };
size('a').toFixed();
[1].map(double);
log('a');
";
    let project = repos(&[
        ("sdk/package.json", r#"{"name": "sdk", "main": "src/index.ts"}"#),
        (INDEX, sdk),
        ("app/package.json", r#"{"name": "app", "dependencies": {"sdk": "1"}}"#),
        ("app/main.ts", app),
    ]);
    let cases = [
        ("Fast, Slow", "Fast, Slow, Safe", "unknown"),
        ("=> measure(text)", "=> String(measure(text))", "unknown"),
        ("text.length", "text.trim()", "unknown"),
        ("value: number", "value: number, unit?: string", "unknown"),
        ("value * 2", "value + value", "no"),
        ("return text.trim()", "return text.length", "no"),
    ];
    check(&project, INDEX, &BY_SHAPE, &cases);
    project.write("app/main.ts", app.replace(", [Mode.Slow]: 'slow'", ""));
    project.commit_in("app");
    check(&project, INDEX, &BY_SHAPE, &[("Fast, Slow", "Fast, Slow, Safe", "no")]);
}

#[test]
fn a_future_that_may_no_longer_be_sent_is_unknown_without_a_compiler() {
    let project = rust();
    project.write(LIB, "async fn wait() { let _held = 1; }\npub async fn load() { wait().await; }\npub fn idle() {}\n");
    project.write("app/src/lib.rs", "pub async fn run() {\n    sdk::idle();\n    sdk::load().await;\n}\n");
    project.commit_in("sdk");
    project.commit_in("app");
    let cases = [("= 1;", "= std::rc::Rc::new(1); async {}.await;", "unknown"), ("idle() {}", "idle() { () }", "no")];
    check(&project, LIB, &BY_SHAPE, &cases);
}

#[test]
fn a_constant_and_the_name_of_a_go_package_are_relied_on() {
    let project = repos(&[
        ("sdk/go.mod", "module example.com/sdk\n"),
        ("sdk/sdk.go", "package sdk\n\nconst Max = 3\n"),
        ("app/go.mod", "module example.com/app\n\nrequire example.com/sdk v1.0.0\n"),
        ("app/app.go", "package app\n\nimport \"example.com/sdk\"\n\nvar all [sdk.Max]int\n"),
    ]);
    let cases = [("const", "var", "unknown"), ("3", "4", "no"), ("package sdk", "package client", "yes 5")];
    check(&project, "sdk/sdk.go", &BY_SHAPE, &cases);
}
