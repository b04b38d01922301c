//! What a dependency is given blocks a plan only if its installed source may have a way to the member.

use super::plan::Plan;
use super::sample::Sample;
use crate::harness::Server;

const PROJECT: &str = "
-- .gitignore --
.venv
-- .venv/pyvenv.cfg --
home = /usr/bin
version = 3.11.0
-- .venv/lib/python3.11/site-packages/plain/__init__.py --
def send(sender, kind):
    sender.spelled()
    return 'on_' + kind

class Base:
    def start(self): ...

class Form:
    def __init__(self, title): ...

class Model:
    def __init__(self, **data): ...
-- .venv/lib/python3.11/site-packages/jinja2/__init__.py --
class Environment:
    def __init__(self):
        self.globals = {}

    def find(self, key, member):
        return getattr(self.globals[key], member)
-- .venv/lib/python3.11/site-packages/outer/__init__.py --
import shell

def launch(tool):
    shell.run(tool)
-- .venv/lib/python3.11/site-packages/shell/__init__.py --
from typing import Callable

def run(tool, command='help'):
    return getattr(tool, command)()

def serve(port: int, application: Callable):
    application()

class Maker:
    @classmethod
    def make(cls, **options):
        return cls(**options)

class Console:
    def handle(self, command):
        return getattr(self, command)()
-- app.py --
import json

import jinja2
import outer
import plain
import shell

class Sent:
    def quiet(self): ...
    def spelled(self): ...
    def on_save(self): ...

class Run:
    def add(self): ...

class Launched:
    def add(self): ...

class Served:
    def add(self): ...

class Spread:
    def add(self): ...

class Shown:
    def add(self): ...

class Kept:
    def add(self): ...

class Keeper(shell.Maker):
    def __init__(self, kept): ...

class Heir(plain.Base):
    def add(self): ...

class Prompt(shell.Console):
    def add(self): ...

class Rendered:
    def add(self): ...

class Page(plain.Form):
    size: int = 0

class Row(plain.Model):
    width: int = 0

Page(**json.loads(input()))
Row(**json.loads(input()))
jinja2.Environment().globals.update(rendered=Rendered())
plain.send(Sent(), 'save')
shell.run(Run())
outer.launch(Launched())
Keeper.make(kept=Kept())
shell.serve(80, Shown)
shell.serve(80, Served())
shell.serve(*(80, Spread()))
";

#[test]
fn a_dependency_that_has_no_way_to_a_member_does_not_block_its_rename() {
    let project = Sample::served_by(Server::TY, PROJECT).project;
    for (target, blocks) in [
        ("Sent.quiet", false),
        ("Sent.spelled", true),
        ("Sent.on_save", true),
        ("Run.add", true),
        ("Launched.add", true),
        ("Served.add", false),
        ("Spread.add", false),
        ("Kept.add", false),
        ("Shown.add", true),
        ("Heir.add", false),
        ("Prompt.add", true),
        ("Rendered.add", false),
        ("Page.size", false),
        ("Row.width", true),
    ] {
        let plan = Plan::of(&project, &["rename", target, "fresh"]);
        assert_eq!(!plan.blockers.is_empty(), blocks, "{target}: {plan:#?}");
    }
}

#[test]
fn an_example_in_the_docs_blocks_only_where_a_tool_may_run_it() {
    let files = "\n-- shop.py --\ndef total(): ...\n-- README.md --\n>>> shop.total()\n";
    for (config, blocks) in [("", false), ("-- pytest.ini --\n[pytest]\naddopts = --doctest-glob=*.md\n", true)] {
        let project = Sample::served_by(Server::TY, &format!("{files}{config}")).project;
        let plan = Plan::of(&project, &["refactor", "signature", "total", "--add", "rate", "--value", "1"]);
        assert_eq!(!plan.blockers.is_empty(), blocks, "{plan:#?}");
        assert!(
            project.run(&["refactor", "signature", "total", "--add=rate", "--value=1"]).stdout.contains("README.md")
        );
    }
}
