//! The tests of code that nothing calls by its name: what frameworks run, what is loaded by a pattern, and data.

use super::answer::{Impact, NONE, edit, impact, text};
use crate::harness::Project;

/// A file, a text of it, what replaces that, and the tests to pick. A whole file goes by its path.
type Case = (&'static str, &'static str, &'static str, &'static str);

#[track_caller]
fn check(files: &[(&str, &str)], cases: &[Case]) {
    let (project, mut wrong) = (Project::new(files), Vec::new());
    for (path, from, to, expected) in cases {
        edit(&project, path, from, to);
        let answer = impact(&project, &[]);
        let tests = answer.list("tests").iter();
        let mut names = Vec::from_iter(tests.map(|test| test["name"].as_str().unwrap_or_else(|| text(&test["path"]))));
        names.sort_unstable();
        if names.join(" ") != *expected {
            wrong.push(format!("{from:?} to {to:?} picks {names:?}, not `{expected}`, by {:?}", answer.results()));
        }
        project.git(&["checkout", "."]);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn fastapi_runs_the_types_of_a_handler_and_an_old_path_keeps_its_requests() {
    let schemas = r#"from pydantic import BaseModel, ConfigDict, field_validator

class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")

class Address(Strict):
    code: str

    @field_validator("code")
    @classmethod
    def has_five(cls, value):
        assert len(value) == 5
        return value

class Person(Strict):
    address: "Address | None" = None

class Page:
    def __init__(self, size: int = 10):
        self.size = size
"#;
    let app = r#"from fastapi import APIRouter, Depends, FastAPI
from schemas import Page, Person

users = APIRouter(prefix="/users")

@users.get("/{number}")
def one(number: int):
    return number

@users.post("/new")
def create(person: Person):
    return person.address

app = FastAPI()

@app.get("/list")
def listing(page: Page = Depends()):
    return page.size
"#;
    let tests = r#"def test_one(client): client.get("/users/1")
def test_create(client): client.post("/users/new")
def test_list(client): client.get("/list")
def test_schema(client): client.get("/openapi.json")
"#;
    let app = format!("{app}\napp.include_router(users)\n");
    check(
        &[("schemas.py", schemas), ("app.py", &app), ("test_app.py", tests)],
        &[
            ("app.py", "/{number}", "/one/{number}", "test_one test_schema"),
            ("app.py", "\"/users\"", "\"/people\"", "test_create test_one test_schema"),
            ("schemas.py", "= 10", "= 20", "test_list test_schema"),
            ("schemas.py", "forbid", "ignore", "test_create test_schema"),
            ("schemas.py", "== 5", "== 6", "test_create test_schema"),
            ("schemas.py", "= None", "= ...", "test_create test_schema"),
        ],
    );
}

#[test]
fn flask_follows_a_redirect_within_a_blueprint_and_runs_a_processor_for_any_page() {
    let app = r#"from flask import Blueprint, Flask, redirect, render_template, url_for

wiki = Blueprint("wiki", __name__)

@wiki.app_context_processor
def names():
    return {"site": "Wiki"}

@wiki.get("/page")
def page():
    return "page"

@wiki.get("/")
def home():
    return redirect(url_for(".page"))

def mail():
    return render_template("mail.txt")

app = Flask(__name__)
app.register_blueprint(wiki)
"#;
    let tests = r#"from app import mail
def test_page(client): client.get("/page")
def test_home(client): client.get("/", follow_redirects=True)
def test_lost(client): client.get("/nowhere")
def test_mail(): mail()
def test_idle(): pass
"#;
    check(
        &[("app.py", app), ("test_app.py", tests)],
        &[
            ("app.py", "return \"page\"", "return \"leaf\"", "test_home test_page"),
            ("app.py", "\"Wiki\"", "\"Book\"", "test_home test_lost test_mail test_page"),
        ],
    );
}

#[test]
fn django_runs_its_settings_applications_signals_and_commands() {
    let settings = "INSTALLED_APPS = ['crm']\nROOT_URLCONF = 'crm.urls'\n\
        REST_FRAMEWORK = {'DEFAULT_PAGINATION_CLASS': 'crm.pages.Small'}\n";
    let models = "from django.db import models

class Lead(models.Model):
    score = models.IntegerField(default=0)

class Note(models.Model):
    subject = models.ForeignKey(Lead, on_delete=models.CASCADE)
";
    let config = "from django.apps import AppConfig\n\nclass Crm(AppConfig):\n    def ready(self):\n        from . import signals\n";
    let signals = "from django.db.models.signals import pre_save\nfrom django.dispatch import receiver\n\n\
        @receiver(pre_save, sender='crm.Lead')\ndef rate(instance, **more):\n    instance.score = 5\n";
    let urls =
        "from django.urls import path\nfrom . import views\n\nurlpatterns = [path('lead/', views.lead, name='lead')]\n";
    let command = "from django.core.management import BaseCommand\n\n\
        class Command(BaseCommand):\n    def handle(self, **options):\n        print('gone')\n";
    let tests = "from django.core.management import call_command
from django.urls import reverse
from crm.models import Lead

def test_page(client): client.get('/lead/')
def test_url(): reverse('lead')
def test_lead(): Lead.objects.create().delete()
def test_purge(): call_command('purge')
def test_loaded(): call_command('loaddata', 'leads')
";
    let files = [
        ("settings.py", settings),
        ("crm/__init__.py", ""),
        ("crm/models.py", models),
        ("crm/apps.py", config),
        ("crm/signals.py", signals),
        ("crm/urls.py", urls),
        ("crm/views.py", "def lead(request):\n    pass\n"),
        ("crm/pages.py", "class Small:\n    page_size = 1\n"),
        ("crm/fixtures/leads.json", "[1]\n"),
        ("crm/management/commands/purge.py", command),
        ("test_crm.py", tests),
    ];
    check(
        &files,
        &[
            ("crm/urls.py", "lead/", "person/", "test_page test_url"),
            ("crm/apps.py", "from . import signals", "pass", "test_crm.py"),
            ("crm/pages.py", "1", "5", "test_crm.py"),
            ("crm/signals.py", "= 5", "= 6", "test_lead"),
            ("crm/models.py", "CASCADE", "PROTECT", "test_lead"),
            ("crm/management/commands/purge.py", "gone", "done", "test_purge"),
            ("crm/fixtures/leads.json", "1", "2", "test_loaded"),
        ],
    );
}

#[test]
fn go_runs_an_init_for_all_that_link_it_and_reads_tags_and_embedded_files() {
    let model = "package model\n\nvar Drivers = map[string]func() int{}\n\ntype Row struct {\n\tLevel int `json:\"level\"`\n}\n";
    let driver = "package mem\n\nimport \"example.com/m/model\"\n\nfunc init() { model.Drivers[\"mem\"] = open }\n\n\
        func open() int { return 1 }\n";
    let web = "package web\n\nimport (\n\t\"embed\"\n\t_ \"example.com/m/mem\"\n)\n\n//go:embed *.sql\nvar queries embed.FS\n\n\
        func Query() { queries.Open(\"\") }\n";
    let of_web = "package web\n\nimport \"testing\"\n\nfunc TestQuery(t *testing.T) { Query() }\n\nfunc TestIdle(t *testing.T) {}\n";
    let of_model = "package model\n\nimport \"testing\"\n\nfunc TestRow(t *testing.T) { t.Log(Row{}) }\n";
    let files = [
        ("go.mod", "module example.com/m\n"),
        ("model/model.go", model),
        ("model/model_test.go", of_model),
        ("mem/mem.go", driver),
        ("web/web.go", web),
        ("web/all.sql", "select 1\n"),
        ("web/web_test.go", of_web),
    ];
    check(
        &files,
        &[
            ("mem/mem.go", "return 1", "return 2", "web/web_test.go"),
            ("model/model.go", "\"level\"", "\"rank\"", "TestRow"),
            ("web/all.sql", "1", "2", "TestQuery"),
        ],
    );
}

#[test]
fn a_script_that_is_loaded_by_a_pattern_or_read_as_data_reaches_its_tests() {
    let index = "export const step = (name) => require('./steps/' + name);
export const plug = (name) => import(`./plugins/${name}.js`);
export const texts = () => import.meta.glob('./locales/*.json');
";
    let tests = "import { plug, step, texts } from './index.js';
import * as server from './routes/+server.js';
test('step', () => step('trim'));
test('plug', () => plug('a'));
test('texts', () => texts());
test('verbs', () => verbs.forEach((verb) => server[verb]()));
";
    let files = [
        ("package.json", r#"{"devDependencies": {"@sveltejs/kit": "2", "vitest": "3"}}"#),
        ("svelte.config.js", "export default {};\n"),
        ("src/index.js", index),
        ("src/steps/trim.js", "module.exports = { run: (text) => text.trim() };\n"),
        ("src/plugins/a.js", "export default function () { return 1; }\n"),
        ("src/locales/en.json", "{\"hi\": \"Hello\"}\n"),
        ("src/routes/+server.js", "export const GET = () => new Response('one');\n"),
        ("src/__snapshots__/all.test.js.snap", "exports[`step 1`] = `1`;\n"),
        ("src/all.test.js", tests),
    ];
    check(
        &files,
        &[
            ("src/steps/trim.js", "trim()", "trimEnd()", "step"),
            ("src/plugins/a.js", "1", "2", "plug"),
            ("src/locales/en.json", "Hello", "Hi", "texts"),
            ("src/routes/+server.js", "one", "two", "verbs"),
            ("src/__snapshots__/all.test.js.snap", "`1`", "`2`", "src/all.test.js"),
        ],
    );
}

#[test]
fn a_class_that_its_base_registers_reaches_the_users_of_the_base() {
    let base = "class Gateway:
    kinds = {}

    def __init_subclass__(cls, key):
        Gateway.kinds[key] = cls

def gateway(key):
    return Gateway.kinds[key]()
";
    let tests = "from pay import gateway\n\ndef test_card(): gateway('card')\ndef test_idle(): pass\n";
    let card = "from pay import Gateway\n\nclass Card(Gateway, key='card'): ...\n";
    check(
        &[("pay.py", base), ("card.py", card), ("test_pay.py", tests)],
        &[("card.py", "'card'", "'debit'", "test_card")],
    );
}

#[test]
fn an_entry_point_that_leads_to_no_test_is_a_gap() {
    let jobs = "from queues import task\n\ndef total():\n    return 1\n\n@task\ndef nightly():\n    total()\n";
    let answer = impact(&Project::new(&[("jobs.py", jobs), ("test_jobs.py", "def test_all(): pass\n")]), &["total"]);
    assert_eq!(answer.tests(), NONE);
    assert!(answer.gap("implicit").contains("jobs.py:nightly"));
}

#[test]
fn a_request_whose_url_is_not_known_may_run_any_handler_that_takes_its_method() {
    let server = r#"package shop

import "net/http"

func New() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /items", create)
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(alive()) })
	return mux
}

func alive() int { return 204 }

func create(w http.ResponseWriter, r *http.Request) { w.WriteHeader(201) }
"#;
    let tests = r#"package shop

import (
	"net/http/httptest"
	"testing"
)

func TestTable(t *testing.T) {
	for _, tc := range rows(t) {
		New().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(tc.method, tc.path, nil))
	}
}

func TestPages(t *testing.T) {
	for _, tc := range rows(t) {
		New().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", tc.path, nil))
	}
}

func TestIdle(t *testing.T) {}
"#;
    check(
        &[("go.mod", "module example.com/shop\n"), ("shop.go", server), ("shop_test.go", tests)],
        &[("shop.go", "201", "200", "TestTable"), ("shop.go", "204", "200", "TestPages TestTable")],
    );
}

#[test]
fn a_request_whose_method_is_picked_at_run_time_runs_the_handlers_of_its_path() {
    let app = "from flask import Flask
app = Flask(__name__)

@app.delete('/items')
def clear():
    return 'gone'

@app.get('/about')
def about():
    return 'us'
";
    let tests = "def test_each(client, method): getattr(client, method)('/items')\n";
    check(
        &[("app.py", app), ("test_app.py", tests)],
        &[("app.py", "gone", "none", "test_each"), ("app.py", "'us'", "'we'", "")],
    );
}

#[test]
fn a_test_that_starts_a_compiled_program_runs_its_main() {
    let tests = "#[test]\nfn starts() {\n    std::process::Command::new(env!(\"CARGO_BIN_EXE_tool\"));\n}\n\n\
        #[test]\nfn idles() {}\n";
    let files = [
        ("Cargo.toml", "[package]\nname = \"tool\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/main.rs", "fn code() -> i32 {\n    1\n}\n\nfn main() {\n    std::process::exit(code());\n}\n"),
        ("tests/cli.rs", tests),
    ];
    check(&files, &[("src/main.rs", "1", "2", "starts")]);

    let tests = "package e2e\n\nimport (\n\t\"os/exec\"\n\t\"testing\"\n)\n\n\
        func TestRun(t *testing.T) { exec.Command(\"go\", \"run\", \"..\").Run() }\n\nfunc TestIdle(t *testing.T) {}\n";
    let main = "package main\n\nfunc main() { println(1) }\n";
    check(
        &[("go.mod", "module example.com/tool\n"), ("main.go", main), ("e2e/run_test.go", tests)],
        &[("main.go", "1", "2", "TestRun")],
    );
}

#[test]
fn a_test_that_starts_a_script_runs_its_top_level() {
    let tests = "import { it } from 'node:test'
import { execFileSync, execSync } from 'node:child_process'
import { mask } from '../lib/mask.js'
it('file', () => execFileSync(process.execPath, ['bin/logs.js']))
it('line', () => execSync('node ./bin/logs --all'))
it('other', () => execSync('node tools/logs.js'))
it('masks', () => mask('1'))
";
    let files = [
        ("package.json", r#"{"type": "module", "scripts": {"test": "node --test"}}"#),
        ("lib/mask.js", "export function mask(text) {\n  return text.replace('1', '*')\n}\n"),
        ("bin/logs.js", "import { mask } from '../lib/mask.js'\nconsole.log(mask('12'))\n"),
        ("tools/logs.js", "console.log('none')\n"),
        ("test/logs.test.js", tests),
    ];
    check(&files, &[("bin/logs.js", "12", "21", "file line"), ("lib/mask.js", "*", "?", "file line masks")]);

    let tests = "import subprocess\n\ndef test_runs(): subprocess.run(['python', 'report.py'], check=True)\n\n\
        def test_idles(): pass\n";
    check(&[("report.py", "print(1)\n"), ("test_report.py", tests)], &[("report.py", "1", "2", "test_runs")]);
}

#[test]
fn a_key_that_is_assigned_to_an_unknown_object_may_run_a_setter() {
    let tests = "const Dial = require('mapped/dial')
it('assigns', () => { Object.assign(new Dial(), { target: 40 }) })
it('copies', () => { Object.assign({}, { target: 40 }) })
";
    let dial = "class Dial {\n  set target(to) { this.at = Math.min(to, 25) }\n}\nmodule.exports = Dial\n";
    let files = [("package.json", r#"{"scripts": {"test": "jest"}}"#), ("dial.js", dial), ("dial.test.js", tests)];
    check(&files, &[("dial.js", "min", "max", "assigns")]);
}

#[test]
fn a_template_in_a_string_runs_what_it_includes_and_its_filters() {
    let tags = "from django import template
register = template.Library()

def mark():
    return '!'

@register.filter
def shout(text):
    return text + mark()
";
    let tests = r#"from django.template import Template

def test_included(): Template("{% include 'shop/row.html' %}").render({})
def test_filter(): Template("{% load loud %}{{ name|shout }}").render({})
def test_idle(): pass
"#;
    let files = [
        ("shop/templatetags/loud.py", tags),
        ("shop/templates/shop/row.html", "<li>{{ name }}</li>\n"),
        (
            "shop/views.py",
            "from django.shortcuts import render\n\ndef row(request): render(request, 'shop/row.html')\n",
        ),
        ("test_shop.py", tests),
    ];
    check(
        &files,
        &[
            ("shop/templates/shop/row.html", "<li>", "<li >", "test_included"),
            ("shop/templatetags/loud.py", "'!'", "'?'", "test_filter"),
        ],
    );
}

#[test]
fn top_level_code_reaches_a_test_that_imports_it_by_an_alias_which_is_not_read() {
    let files = [
        ("package.json", r#"{"jest": {"moduleNameMapper": {"^@/(.*)$": "<rootDir>/src/$1"}}}"#),
        ("src/queue.js", "const jobs = [];\njobs.push(1);\nmodule.exports = { jobs };\n"),
        ("queue.test.js", "const { jobs } = require('@/queue');\ntest('jobs', () => jobs.length);\n"),
        ("other.test.js", "const other = require('@/other');\ntest('other', () => other);\n"),
    ];
    check(&files, &[("src/queue.js", "push(1)", "push(2)", "queue.test.js")]);
}

#[test]
fn a_lookup_in_a_dependency_leads_only_to_the_users_of_our_class() {
    let base = "class Schema:\n    def dump_field(self, name):\n        return getattr(self, 'get_' + name)()\n";
    let app = "from schemas import Schema

class Card(Schema):
    def get_title(self):
        return 1
";
    let tests = "from app import Card
from schemas import Schema

def test_card(): str(Card())
def test_plain(): Schema().dump_field('size')
";
    let files = [
        (".gitignore", ".venv\n"),
        (".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.7\n"),
        (".venv/lib/python3.11/site-packages/schemas.py", base),
        ("app.py", app),
        ("test_app.py", tests),
    ];
    // It takes a server to find the base.
    let answer = Impact(Project::new(&files).json(&["impact", "Card.get_title"]));
    assert_eq!(answer.tests(), ["test_app.py test_card"]);
    assert!(answer.results().iter().all(|result| !result.contains("schemas.py")));
}
