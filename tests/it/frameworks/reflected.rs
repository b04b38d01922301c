//! The names that a program reads off its own code, and the strings that can only mean one thing.

use super::conventions::{assert_spares, assert_tells};
use super::unnamed::assert_minds;

const DJANGO: (&str, &str) = ("manage.py", "import django\n");
const MODELS: (&str, &str) = (
    "shop/models.py",
    "from django.db import models\nclass Stocked(models.QuerySet):\n    def cheap(self): return self
class Shelf(models.Model):\n    width = models.IntegerField()\nclass Item(models.Model):
    stock = models.IntegerField()\n    shelf = models.ForeignKey(Shelf)\n    objects = Stocked.as_manager()
class Crate(models.Model):\n    width = models.IntegerField()\n    stock = models.IntegerField()\n",
);

#[test]
fn a_class_whose_name_is_read() {
    let python = |code: &str| format!("class Gone(Exception): ...\ndef answer(error, other):\n    {code}\n");
    for code in ["return {'error': type(error).__name__}", "return Gone.__name__.lower()"] {
        assert_minds(&[("a.py", &python(code))], "rename Gone Lost", "a.py:3 reads its name");
    }
    for code in ["print(type(error).__name__)", "return f'no {Gone.__name__}'", "return type(other).__name__"] {
        assert_spares(&[("a.py", &python(code))], "rename Gone Lost", "reads its name");
    }
    for code in ["name = Gone.name", "constructor() { super(); this.name = this.constructor.name }"] {
        let class = format!("export class Gone extends Error {{\n  {code}\n}}\n");
        assert_minds(&[("a.ts", &class)], "rename Gone Lost", "a.ts:2 reads its name");
    }
    let test = "import { fail } from './a'\nexpect(fail).toThrowErrorMatchingInlineSnapshot(`[Gone: no]`)\n";
    assert_minds(
        &[("a.ts", "export class Gone extends Error {}\n"), ("a.test.ts", test)],
        "rename Gone Lost",
        "a.test.ts:2",
    );
}

#[test]
fn a_type_whose_fields_are_listed() {
    let python = |code: &str| format!("from dataclasses import fields\nclass Line(Base):\n    qty: int\n{code}\n");
    for code in ["head = Line._fields", "head = [field.name for field in fields(Line)]"] {
        assert_minds(&[("a.py", &python(code))], "rename Line.qty count", "a.py:4 reads the names");
    }
    let script = |code: &str| {
        format!(
            "interface Row {{ qty: number }}\nexport function f(row: Row, rows: Row[], byId: Record<string, Row>) {{\n  return {code}\n}}\n"
        )
    };
    for code in ["Object.keys(row)", "Object.entries(rows[0])", "Object.keys(byId[first])"] {
        assert_minds(&[("a.ts", &script(code))], "rename Row.qty count", "a.ts:3 reads the names");
    }
    for code in ["Object.keys(byId)", "Object.keys(row).length", "Object.values(row)"] {
        assert_spares(&[("a.ts", &script(code))], "rename Row.qty count", "reads the names");
    }
}

#[test]
fn a_string_that_picks_a_field() {
    let item = ("item.ts", "export interface Item { id: number; stock: number }\n");
    for tag in
        ["<Table columns={['id', 'stock']} />", "<Table sortKey=\"stock\" />", "<Table of={[{ key: 'stock' }]} />"]
    {
        assert_minds(&[item, ("Page.svelte", tag)], "rename Item.stock left", "Page.svelte:1");
    }
    for tag in ["<Tabs names={['news', 'stock']} />", "<Icon name=\"stock\" />"] {
        assert_spares(&[item, ("Page.svelte", tag)], "rename Item.stock left", "Page.svelte:1");
    }
    let view = "def rows(all, by: Literal['id', 'total']):\n    return sorted(all, key=lambda it: getattr(it, by))\n";
    let order = ("order.py", "class Order:\n    id: int\n    total: int\n");
    assert_minds(&[order, ("view.py", view)], "rename Order.total sum", "view.py:1");
}

#[test]
fn a_key_that_a_computed_import_may_override() {
    let index = "module.exports = { ...require('./default'), ...require(`./${process.env.STAGE}`) }\n";
    let files = [
        ("config/default.js", "module.exports = { size: 1 }\n"),
        ("config/live.js", "module.exports = { size: 2 }\n"),
        ("config/index.js", index),
        ("a.js", "const config = require('./config')\nuse(config.size)\n"),
    ];
    assert_minds(&files, "rename config/default.js:1:20 length", "config/index.js:1 loads");
}

#[test]
fn what_takes_the_place_of_a_patched_function() {
    let client = ("client.py", "def fetch(city, units): ...\ndef line(): return fetch('a', units='f')\n");
    for code in [
        "def test_a(monkeypatch): monkeypatch.setattr('client.fetch', lambda city, units: 1)",
        "with patch('client.fetch') as fetch: fetch.call_args.kwargs['units']",
    ] {
        let test = format!("from unittest.mock import patch\n{code}\n");
        assert_minds(&[client, ("test_a.py", &test)], "rename fetch.units scale", "test_a.py:2");
    }
}

#[test]
fn what_a_dependency_gives_a_handler_to_return() {
    let app = "from fastapi import Depends, FastAPI\napp = FastAPI()\nclass Account:
    def __init__(self): self.login = 'a'\ndef current(): return Account()
@app.get('/me')\ndef me(user=Depends(current)): return user\n";
    assert_minds(&[("app.py", app)], "rename Account.login name", "also a key of the JSON");
}

#[test]
fn the_json_of_logs_and_published_variables() {
    for code in [
        "slog.New(slog.NewJSONHandler(nil, nil)).Info(\"a\", \"b\", Stats{})",
        "expvar.Func(func() any { return Stats{} })",
    ] {
        let main = format!(
            "package main\nimport (\"expvar\"; \"log/slog\")\ntype Stats struct {{\n\tHits int\n}}\nfunc main() {{ {code} }}\n"
        );
        assert_minds(
            &[("go.mod", "module a\n"), ("main.go", &main)],
            "rename Stats.Hits Seen",
            "Seen int `json:\"Hits\"`",
        );
    }
}

#[test]
fn a_dotted_path_that_a_framework_imports_follows() {
    let code = [DJANGO, ("shop/__init__.py", ""), ("shop/hooks.py", "def guard(request): ...\ndef other(): ...\n")];
    for (path, text, is_patch) in [
        ("settings.py", "MIDDLEWARE = ['shop.hooks.guard']\n", false),
        ("urls.py", "urlpatterns = []\nhandler404 = 'shop.hooks.guard'\n", false),
        ("test_a.py", "from unittest import mock\nmock.patch('shop.hooks.guard')\n", true),
    ] {
        let files = [code[0], code[1], code[2], (path, text)];
        assert_minds(&files, "rename guard check", "'shop.hooks.check'");
        assert_minds(&files, "refactor move shop/hooks.py shop/gates.py", "'shop.gates.guard'");
        let expected = if is_patch { "test_a.py:2" } else { "'shop.gates.guard'" };
        assert_minds(&files, "refactor move shop/hooks.py:guard shop/gates.py", expected);
    }
    let other = ("settings.py", "DATABASE = 'shop.hooks.db'\n");
    assert_spares(&[code[0], code[1], code[2], other], "refactor move shop/hooks.py shop/gates.py", "gates.db");
}

#[test]
fn an_application_keeps_the_name_that_its_tables_have() {
    let migration = ("shop/migrations/0001_initial.py", "from django.db import migrations\nclass Migration: ...\n");
    let files = [
        DJANGO,
        MODELS,
        migration,
        ("shop/__init__.py", ""),
        ("settings.py", "INSTALLED_APPS = ['shop.models.Item']\n"),
    ];
    assert_minds(&files, "refactor move shop store", "goes by the place of shop/migrations");
}

#[test]
fn the_options_that_name_a_route() {
    let urls = "from django.urls import path\nfrom views import door\nurlpatterns = [path('in', door, name='signin'),
    path('old', RedirectView.as_view(pattern_name='signin'))]\n";
    let files =
        [("urls.py", urls), ("views.py", "def door(request): ...\n"), ("settings.py", "LOGIN_URL = 'signin'\n")];
    for expected in ["pattern_name='enter'", "LOGIN_URL = 'enter'"] {
        assert_minds(&files, "rename route:signin enter", expected);
    }
}

#[test]
fn what_a_generic_view_gives_its_default_template() {
    let views = "from django.views.generic import ListView\nfrom .models import Item
class Items(ListView):\n    queryset = Item.objects.all()\n    def heading(self): ...\n";
    for (page, target, expected) in [
        ("{% for a in object_list|dictsort:'id' %}{{ a.stock }}{% endfor %}", "Item.stock", "{{ a.fresh }}"),
        ("{% regroup page_obj by stock as groups %}", "Item.stock", "by fresh as"),
        ("{{ view.heading }}", "Items.heading", "{{ view.fresh }}"),
    ] {
        let files = [MODELS, ("shop/views.py", views), ("shop/templates/shop/item_list.html", page)];
        assert_minds(&files, &format!("rename {target} fresh"), expected);
    }
}

#[test]
fn what_managers_and_serializers_lead_to() {
    let api = "from rest_framework import serializers\nfrom .models import Item\nItem.objects.filter(id=1).cheap()
class Out(serializers.ModelSerializer):\n    room = serializers.Field(source='shelf.width')
    more = serializers.SerializerMethodField()\n    def get_more(self, row): return row.stock + 1
    class Meta:\n        model = Item\n        fields = ['room', 'more']\n";
    for (target, expected) in
        [("Stocked.cheap", ".fresh()"), ("Shelf.width", "'shelf.fresh'"), ("Item.stock", "row.fresh + 1")]
    {
        assert_minds(&[MODELS, ("shop/api.py", api)], &format!("rename {target} fresh"), expected);
    }
    assert_spares(&[MODELS, ("shop/api.py", api)], "rename Crate.width fresh", "shelf.fresh");
}

#[test]
fn a_dependency_hands_no_keyword_to_a_view() {
    let app = |code: &str| {
        format!(
            "from flask import Flask, url_for\nfrom flask_babel import _\nfrom flask_login import login_required
app = Flask(__name__)\n@app.route('/<name>')\n@login_required\ndef user(name): ...\ndef other(to): {code}\n"
        )
    };
    for code in ["_('hello', name=1)", "url_for('other', name=1)"] {
        assert_spares(&[("app.py", &app(code))], "rename user.name login", "check that");
        assert_spares(&[("app.py", &app(code))], "rename user.name login", "app.py:8");
    }
    for code in ["url_for(to, name=1)", "to(name=1)"] {
        assert_minds(&[("app.py", &app(code))], "rename user.name login", "app.py:8");
    }
}

#[test]
fn a_template_of_go_reads_the_only_member_of_a_name() {
    let files = |more: &'static str| {
        let main = ("main.go", "package main\ntype Item struct{ Price, Year int }\n");
        [("go.mod", "module a\n"), main, ("more.go", more), ("row.tmpl", "{{.Price}} {{.Year}}")]
    };
    assert_minds(&files("package main\n"), "rename Item.Price Cost", "+{{.Cost}}");
    assert_minds(&files("package main\n"), "rename Item.Year Made", "row.tmpl:1");
    for rival in
        ["package main\ntype Fee struct{ Price int }\n", "package main\nvar data = map[string]int{\"Price\": 1}\n"]
    {
        assert_spares(&files(rival), "rename Item.Price Cost", "+{{.Cost}}");
    }
}

#[test]
fn a_manifest_follows_its_entries() {
    let package = r#"{ "exports": { "./src/index.ts": "./src/index.ts" }, "scripts": { "dev": "tsx src/index.ts" } }"#;
    let files = [
        ("src/index.ts", "export default {}\n"),
        ("wrangler.toml", "main = \"src/index.ts\"\n"),
        ("package.json", package),
    ];
    for expected in ["+main = \"src/worker.ts\"", r#""./src/index.ts": "./src/worker.ts""#, "tsx src/worker.ts"] {
        assert_minds(&files, "refactor move src/index.ts src/worker.ts", expected);
    }
}

#[test]
fn a_name_in_a_pattern_keeps_its_key() {
    let files = [(
        "lib/a.js",
        "export function list({ limit = 9 }) { return limit }\nconst { theme } = cookies()\nuse(theme)\n",
    )];
    assert_minds(&files, "rename a.js:list.limit most", "list({ limit: most = 9 }) { return most }");
    assert_minds(&files, "rename lib/a.js:2:9 mode", "+const { theme: mode } = cookies()\n+use(mode)");
    assert_tells(&[files[0], ("old/a.js", "")], "rename a.js:list all", "did you mean");
}

#[test]
fn a_variable_holds_what_any_context_has_under_its_key() {
    let views = |more: &str| {
        format!(
            "class Page:\n    def __init__(self): self.stock = 0\nclass First(Page): ...\nclass Last(Page): ...
def show(request, context): return render(request, 'a.html', context)
def first(request): return show(request, {{'page': First()}})
def last(request): return show(request, {{'page': Last(), 'url': link(query={{'page': 2}})}})\n{more}\n"
        )
    };
    let page = ("templates/a.html", "{{ page.stock }}");
    assert_spares(&[MODELS, ("shop/views.py", &views("")), page], "rename Item.stock left", "a.html");
    assert_minds(&[MODELS, ("shop/views.py", &views("")), page], "rename Page.stock left", "{{ page.left }}");
    for more in [
        "def other(request, row): return show(request, {'page': row})",
        "def other(request, page): return show(request, locals())",
    ] {
        assert_minds(&[MODELS, ("shop/views.py", &views(more)), page], "rename Item.stock left", "a.html:1");
    }
    let binder = ("templates/b.html", "{% for page in rows %}{% include 'a.html' %}{% endfor %}");
    assert_minds(&[MODELS, ("shop/views.py", &views("")), page, binder], "rename Item.stock left", "a.html:1");
}

#[test]
fn the_model_of_a_condition_an_action_and_a_stand_in() {
    for (code, expected) in [
        ("def few():\n    wanted = Q(stock=1)\n    return Item.objects.filter(wanted)", "Q(left=1)"),
        (
            "@admin.register(Item)\nclass Items:\n    def clear(self, request, queryset): queryset.update(stock=0)",
            "update(left=0)",
        ),
        ("type('Item', (), {'stock': 1})", "{'left': 1}"),
    ] {
        let code = format!("from .models import Item\n{code}\n");
        assert_minds(&[MODELS, ("shop/test_a.py", &code)], "rename Item.stock left", expected);
    }
    let response = ("shop/a.py", "from django.http import HttpResponse\nHttpResponse(stock=1)\n");
    assert_spares(&[MODELS, response], "rename Item.stock left", "a.py");
}

#[test]
fn a_package_may_read_a_setting_that_the_application_reads_too() {
    let view = ("a.py", "from django.conf import settings\nprint(settings.AWS_REGION)\n");
    let settings = |apps: &str| format!("INSTALLED_APPS = [{apps}]\nAWS_REGION = 'a'\n");
    assert_minds(&[view, ("settings.py", &settings("'storages'"))], "rename AWS_REGION ZONE", "storages may read");
    assert_spares(&[view, ("settings.py", &settings(""))], "rename AWS_REGION ZONE", "may read");

    let settings = ("settings.py", "MY_A = MY_B = MY_HOST = MY_IDLE = ITS_HOST = 1\nHOSTS = [MY_HOST, ITS_HOST]\n");
    let files = [settings, ("a.py", "from django.conf import settings\nprint(settings.MY_A, settings.MY_B)\n")];
    assert_spares(&files, "rename MY_HOST FRESH", "a package may");
    for name in ["MY_IDLE", "ITS_HOST"] {
        assert_minds(&files, &format!("rename {name} FRESH"), "a package may");
    }
}
