//! What a framework relies on though no code names it: a plan edits that or is blocked, and an answer has a gap.

use super::app::labels;
use crate::harness::Project;

const MODELS: (&str, &str) = (
    "shop/models.py",
    "from django.db import models\nclass Item(models.Model):\n    stock = models.IntegerField()\n    slug = models.SlugField()\n",
);
const PAGE: (&str, &str) = ("src/routes/+page.svelte", "<p></p>\n");

/// `expected` is a part of a blocker, or of the diff.
#[track_caller]
fn assert_minds(files: &[(&str, &str)], command: &str, expected: &str) {
    let arguments = Vec::from_iter(command.split(' ').chain(["--sources=syntax"]));
    let plan = Project::new(files).json(&arguments);
    let told = format!("{}{}", plan["blockers"], plan["diff"].as_str().unwrap_or_default());
    assert!(told.contains(expected), "{command}: no `{expected}` in {told}");
}

#[test]
fn the_strings_and_methods_that_name_a_field() {
    for (code, expected) in [
        ("[row['stock'] for row in Item.objects.values('stock')]", "shop/use.py:2:7"),
        ("key = '-stock'\nItem.objects.order_by(key)", "+key = '-left'"),
        ("Item().get_next_by_stock()", "get_next_by_left"),
        ("count = Field(source='stock')", "shop/use.py:2:23"),
        ("def saved(update_fields): return 'stock' in update_fields", "shop/use.py:2:35"),
    ] {
        let code = format!("from .models import Item\n{code}\n");
        assert_minds(&[MODELS, ("shop/use.py", &code)], "rename Item.stock left", expected);
    }
    let page = ("shop/templates/a.html", "{{ items|dictsort:\"stock\" }}");
    assert_minds(&[MODELS, page], "rename Item.stock left", "a.html:1");
}

#[test]
fn the_names_that_django_makes_of_a_model() {
    let views = ("shop/views.py", "from django.views.generic import DetailView\nURL = 'item-detail'\n");
    assert_minds(&[MODELS, views], "rename Item.slug key", "a generic view may look up");
    assert_minds(&[MODELS, views], "rename Item Thing", "`item-detail`");
    assert_minds(&[MODELS, ("shop/templates/shop/item_list.html", "")], "rename Item Thing", "`item_list.html`");
}

#[test]
fn parameters_that_are_given_by_name() {
    let page = ("templates/a.html", "{% price cents=1 %}{{ cost(cents=1) }}");
    for (code, target, expected) in [
        (
            "from django.dispatch import receiver\n@receiver(0)\ndef saved(created, **kw): ...",
            "saved.created",
            "Django gives",
        ),
        (
            "from django.db import signals\ndef saved(created): ...\nsignals.done.connect(saved)",
            "saved.created",
            "Django gives",
        ),
        ("def lost(request, exception): ...\nhandler404 = lost", "lost.exception", "Django gives"),
        ("@register.simple_tag\ndef price(cents): ...", "price.cents", "price fresh=1"),
        ("@app.template_global()\ndef cost(cents): ...", "cost.cents", "cost(fresh=1)"),
        ("@app.route('/', defaults={'page': 1})\ndef index(page): ...", "index.page", "{'fresh': 1}"),
        ("def pytest_generate_tests(metafunc): ...", "pytest_generate_tests.metafunc", "gives a hook"),
        (
            "from fastapi import Depends\ndef paging(limit=5): ...\nPaging = Depends(paging)",
            "paging.limit",
            "clients send",
        ),
    ] {
        assert_minds(&[("app.py", code), page], &format!("rename {target} fresh"), expected);
    }
}

#[test]
fn files_that_are_found_by_their_place() {
    let flask = ("web/app.py", "from flask import Flask\napp = Flask(__name__)\n");
    for (file, beside, to) in [
        (("shop/admin.py", ""), MODELS, "shop/staff.py"),
        (("shop/management/commands/load.py", ""), MODELS, "shop/management/commands/fill.py"),
        (("shop/templates/404.html", ""), MODELS, "shop/templates/lost.html"),
        (("shop/templates/a/b.html", "{% extends './base.html' %}"), MODELS, "shop/templates/b.html"),
        (("tests/conftest.py", ""), MODELS, "conftest.py"),
        (flask, ("web/templates/a.html", ""), "app.py"),
        (("src/hooks.server.ts", ""), PAGE, "src/lib/hooks.server.ts"),
        (("src/params/int.ts", ""), PAGE, "src/params/number.ts"),
        (("src/routes/+layout.server.ts", ""), PAGE, "src/routes/a/+layout.server.ts"),
        (("src/geo.ts", ""), ("src/__mocks__/geo.ts", ""), "src/map.ts"),
        (("app/layout.tsx", ""), ("package.json", r#"{"dependencies": {"next": "15"}}"#), "app/frame.tsx"),
    ] {
        assert_minds(&[file, beside], &format!("refactor move {} {to}", file.0), "goes by the place");
    }
    let whole = Project::new(&[MODELS, ("shop/admin.py", "")]).json(&["refactor", "move", "shop", "store"]);
    assert!(!whole["blockers"].to_string().contains("goes by the place"), "{whole:#}");
}

#[test]
fn what_stands_in_for_a_fixture_or_an_export() {
    let fixture = ("conftest.py", "import pytest\n@pytest.fixture\ndef size(): ...\n");
    for (other, expected) in [
        (("pytest.ini", "[pytest]\nusefixtures = size\n"), "pytest.ini:2"),
        (("test_a.py", "import pytest\n@pytest.fixture\ndef size(size): ...\n"), "extends another"),
        (("test_a.py", "import pytest\n@pytest.mark.parametrize('size', [1])\ndef test(box): ...\n"), "test_a.py:2"),
    ] {
        assert_minds(&[fixture, other], "rename conftest.py:size fresh", expected);
    }
    let mock =
        ("a.test.js", "import { vi } from 'vitest';\nvi.mock('./mail', () => ({ Mailer: class { send() {} } }));\n");
    assert_minds(
        &[("mail.js", "export class Mailer { send() {} }\n"), mock],
        "rename mail.js:Mailer.send post",
        "a.test.js:2",
    );
    let worker = [("worker.js", "export class Counter {}\n"), ("wrangler.toml", "class_name = \"Counter\"\n")];
    assert_minds(&worker, "rename Counter Tally", "wrangler.toml gives");
}

#[test]
fn a_blueprint_goes_by_the_name_that_it_is_registered_under() {
    let app = "from flask import Blueprint, Flask\napi = Blueprint('api', __name__)\n@api.get('/a')\ndef show(): ...
app = Flask(__name__)\napp.register_blueprint(api, name='old')\n";
    assert_eq!(Project::new(&[("app.py", app)]).json(&["routes"])["results"][0]["name"], "old.show");
}

#[test]
fn what_cannot_be_read_of_routes_and_requests_is_a_gap() {
    let app = "import { Hono } from 'hono';\nconst app = new Hono();\nfunction one() {}\nfunction me() {}
app.get('/users/:id', one).post(one);\napp.get('/users/me', me);\nexport const add = (on) => on.get('/more', one);\n";
    let client = "export const get = (base, path) => fetch(base + path);\nfetch('/users/me');\n";
    let project = Project::new(&[("app.js", app), ("client.js", client)]);
    let routes = project.json(&["routes"]);
    assert_eq!(labels(&routes["results"]), ["GET /users/me", "GET /users/{id}", "POST /users/{id}"]);
    assert!(routes["coverage"]["gaps"].to_string().contains("app.js:7 could not be read"), "{routes:#}");
    let uses = project.json(&["references", "route:GET /users/{id}"]);
    assert!(uses["coverage"]["gaps"].to_string().contains("client.js:1"), "{uses:#}");
    assert_eq!((&uses["results"][0]["line"], &uses["results"][0]["certainty"]), (&2.into(), &"possible".into()));
}
