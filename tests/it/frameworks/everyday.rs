//! Idioms that most applications have, each with the neighbour that must stay free.

use super::conventions::{assert_spares, assert_tells};
use super::unnamed::assert_minds;

const LOAD: (&str, &str) = ("src/routes/+page.ts", "export const load = () => ({ title: 'a' })\n");

#[test]
fn a_key_that_all_pages_declare_is_one_key() {
    let files = [
        ("src/app.d.ts", "declare global { namespace App { interface PageData { title?: string } } }\nexport {}\n"),
        LOAD,
        ("src/routes/b/+page.server.ts", "export const load = () => ({ title: 'b' })\n"),
        ("src/lib/Head.svelte", "<script>import { page } from '$app/state'</script>{page.data.title}"),
    ];
    for target in ["PageData.title", "src/routes/+page.ts:1:30"] {
        for expected in ["heading: 'a'", "heading: 'b'", "heading?: string", "page.data.heading"] {
            assert_minds(&files, &format!("rename {target} heading"), expected);
        }
    }
}

#[test]
fn a_key_of_load_is_in_the_tests_of_its_page_and_is_no_prop() {
    let head = ("src/lib/Head.svelte", "<script>let { title } = $props()</script>{title}");
    let page =
        |tag: &str| format!("<script>import Head from '../lib/Head.svelte'\nlet {{ data }} = $props()</script>{tag}");
    let (plain, spread) = (page("<Head title={data.title} />"), page("<Head {...data} />"));
    let rename = "rename src/routes/+page.ts:1:30 heading";
    assert_minds(&[LOAD, head, ("src/routes/+page.svelte", &plain)], rename, "title={data.heading}");
    assert_spares(&[LOAD, head, ("src/routes/+page.svelte", &plain)], rename, "possible use");
    assert_minds(&[LOAD, head, ("src/routes/+page.svelte", &spread)], rename, "Head.svelte:1");
    let test = "import Page from './+page.svelte'\nrender(Page, { props: { data: { title: 'c' } } })\n";
    assert_minds(&[LOAD, ("src/routes/+page.svelte", ""), ("src/routes/page.test.ts", test)], rename, "page.test.ts:2");
}

#[test]
fn values_go_from_hooks_through_load_to_the_page() {
    let files = [
        ("src/app.d.ts", "declare global { namespace App { interface Locals { user: unknown } } }\nexport {}\n"),
        ("src/lib/user.js", "export class User { bio = '' }\nexport class Band { bio = '' }\n"),
        (
            "src/hooks.server.js",
            "import { User } from './lib/user'\nexport const handle = ({ event }) => { event.locals.user = new User() }\n",
        ),
        ("src/routes/+layout.server.js", "export const load = ({ locals: { user } }) => ({ me: user })\n"),
        ("src/routes/a/+page.svelte", "<script>let { data } = $props()\nlet me = $derived(data.me)</script>{me.bio}"),
    ];
    assert_tells(&files, "references User.bio", r#""likely":1,"possible":0"#);
    assert_tells(&files, "references Band.bio", r#""likely":0,"possible":0"#);
    assert_minds(&files, "rename Locals.user member", "{ locals: { member: user } }) => ({ me: user })");
    assert_spares(&files, "rename Locals.user member", "possible use");
}

#[test]
fn a_form_is_found_past_any_code_and_in_a_shared_component() {
    let actions = ("src/routes/a/+page.server.js", "export const actions = { save() {} }\n");
    let form = "<form method=\"POST\" use:enhance={() => { return ({ result }) => { if (result) { a = {} } } }} action=\"?/save\">";
    for path in ["src/routes/a/+page.svelte", "src/lib/Form.svelte"] {
        assert_tells(&[actions, (path, form)], "references actions.save", r#""likely":1"#);
    }
}

#[test]
fn a_tag_with_dashes_follows_its_component() {
    let app =
        "<script setup>import CartTotal from './CartTotal.vue'</script><template><cart-total></cart-total></template>";
    let files = [("CartTotal.vue", "<template></template>"), ("App.vue", app)];
    assert_minds(&files, "rename CartTotal.vue CartSum", "<cart-sum></cart-sum>");
    assert_minds(&files, "rename CartTotal.vue Table", "<Table></Table>");
}

#[test]
fn a_router_from_a_factory_or_a_parameter_has_its_prefix() {
    let factory = ("make.ts", "import { Hono } from 'hono'\nexport function make() { return new Hono() }\n");
    let tasks = ("tasks.ts", "import { make } from './make'\nexport const tasks = make().get('/:id', (c) => c)\n");
    let app =
        ("app.ts", "import { make } from './make'\nimport { tasks } from './tasks'\nmake().route('/tasks', tasks)\n");
    assert_tells(&[factory, tasks, app], "routes", r#""route":"/tasks/{id}""#);
    let shared =
        ("make.ts", "import { Hono } from 'hono'\nexport function make() { const app = new Hono(); return app }\n");
    assert_tells(&[shared, tasks, app], "routes", "could not be read");

    let main = "package main\nimport \"net/http\"\nfunc list() {}\nfunc add(mux *http.ServeMux) { mux.HandleFunc(\"GET /users\", list) }
func main() {\n\tv1 := http.NewServeMux()\n\tadd(v1)\n\thttp.Handle(\"/v1/\", http.StripPrefix(\"/v1\", v1))\n}\n";
    assert_tells(&[("go.mod", "module a\n"), ("main.go", main)], "routes", r#""route":"/v1/users""#);
}

#[test]
fn impact_goes_through_a_template_of_go() {
    let test = ("a_test.go", "package a\nimport \"testing\"\nfunc TestView(t *testing.T) { view() }\n");
    for call in ["render(\"view.tmpl\")", "template.ParseGlob(\"ui/*.tmpl\")"] {
        let code = format!("package a\ntype Note struct{{}}\nfunc (Note) Teaser() {{}}\nfunc view() {{ {call} }}\n");
        let files = [("go.mod", "module a\n"), ("a.go", &code), ("ui/view.tmpl", "{{.Teaser}}"), test];
        assert_tells(&files, "impact Note.Teaser", "TestView");
    }
}

#[test]
fn a_fake_has_the_members_of_what_it_replaces() {
    let mailer = ("mail.py", "class Mailer:\n    def deliver(self): ...\n");
    let test = |name: &str, more: &str| format!("class {name}:\n    def deliver(self): ...\n{more}\n");
    for test in [test("FakeMailer", ""), test("Outbox", "app.dependency_overrides[get] = Outbox")] {
        assert_minds(&[mailer, ("test_a.py", &test)], "rename Mailer.deliver send", "test_a.py:2");
    }
    assert_spares(&[mailer, ("test_a.py", &test("Van", ""))], "rename Mailer.deliver send", "test_a.py");
}

#[test]
fn the_rows_that_become_defaults_and_the_name_of_a_path() {
    let models =
        ("shop/models.py", "from django.db import models\nclass Event(models.Model):\n    name = models.TextField()\n");
    let seed =
        "from .models import Event\nfor row in [{'name': 'a'}]: Event.objects.update_or_create(id=1, defaults=row)\n";
    assert_minds(&[models, ("shop/seed.py", seed)], "rename Event.name title", "seed.py:2");
    let urls = "from django.urls import path\nurlpatterns = [path('', view, name='all')]\n";
    assert_spares(&[models, ("shop/urls.py", urls)], "rename Event.name title", "urls.py");
}

#[test]
fn a_plugin_gives_its_fixtures_to_all_tests() {
    let files = [
        ("conftest.py", "pytest_plugins = ['given.bank']\n"),
        ("given/bank.py", "import pytest\n@pytest.fixture\ndef account(): ...\n"),
        ("test_a.py", "def test_a(account): ...\n"),
    ];
    assert_minds(&files, "rename given/bank.py:account fresh", "+def test_a(fresh)");
    assert_minds(&files, "refactor move given/bank.py given/money.py", "'given.money'");
}

#[test]
fn the_user_of_a_request_and_a_column_of_the_admin() {
    let models = "from django.db import models\nclass Member(models.Model):\n    nick = models.TextField()
class Pet(models.Model):\n    nick = models.TextField()\n";
    let code = "from django.contrib import admin\nfrom .models import Member\nMember.objects.create_user('a', nick='b')
class Members(admin.ModelAdmin):\n    list_display = ['shout']\n    @admin.display()
    def shout(self, request): return request.user.nick\n";
    let files = [
        ("settings.py", "AUTH_USER_MODEL = 'club.Member'\n"),
        ("club/models.py", models),
        ("club/admin.py", code),
        ("club/templates/a.html", "{{ user.nick }}"),
    ];
    for expected in ["alias='b'", "request.user.alias", "{{ user.alias }}"] {
        assert_minds(&files, "rename Member.nick alias", expected);
    }
    assert_minds(&files, "rename Members.shout loud", "list_display = ['loud']");
    assert_spares(&files, "rename Members.shout loud", "without being named");
}

#[test]
fn a_router_that_is_exported_with_no_name_has_its_prefix() {
    let tasks = ("tasks.ts", "import { Hono } from 'hono'\nexport default new Hono().get('/:id', (c) => c)\n");
    let app =
        ("app.ts", "import { Hono } from 'hono'\nimport tasks from './tasks'\nnew Hono().route('/tasks', tasks)\n");
    assert_tells(&[tasks, app], "routes", r#""route":"/tasks/{id}""#);
    let books = (
        "books.js",
        "const router = require('express').Router()\nrouter.get('/:id', (a, b) => b)\nmodule.exports = router\n",
    );
    let app = (
        "app.js",
        "const express = require('express')\nconst app = express()\napp.use('/books', require('./books'))\n",
    );
    assert_tells(&[books, app], "routes", r#""route":"/books/{id}""#);
}

#[test]
fn a_template_goes_back_along_a_relation_to_one() {
    let models = "from django.db import models\nclass Post(models.Model): ...\nclass Seo(models.Model):
    post = models.OneToOneField(Post)\n";
    for (page, expected) in [("{{ post.seo.id }}", "{{ post.meta.id }}"), ("{{ row.seo.id }}", "a.html:1")] {
        assert_minds(&[("blog/models.py", models), ("templates/a.html", page)], "rename Seo Meta", expected);
    }
}

#[test]
fn the_keys_that_are_stored_shared_translated_or_expected() {
    let stored = "interface Link { to: string }\nexport const read = (raw: string): Link | null => { return raw ? JSON.parse(raw) : null }\n";
    assert_minds(&[("a.ts", stored)], "rename Link.to url", "also a key of the JSON");
    let shared = "import { setContext } from 'svelte'\nconst theme = { accent: 1 }\nsetContext('theme', theme)\n";
    assert_minds(&[("a.ts", shared)], "rename theme.accent main", "a.ts:3 gives");
    let cart = (
        "cart.ts",
        "import { setContext } from 'svelte'\nexport class Cart { get total() { return 1 } }\nsetContext('cart', new Cart())\n",
    );
    assert_spares(&[cart], "rename Cart.total sum", "gives Cart");
    let test = ("cart.test.ts", "import { Cart } from './cart'\nexpect(new Cart()).toHaveProperty('total')\n");
    assert_minds(&[cart, test], "rename Cart.total sum", "cart.test.ts:2");
    assert_minds(
        &[("locales/en.js", "export default { hello: 'Hi' }\n")],
        "rename locales/en.js:1:18 hi",
        "a translation",
    );
}

#[test]
fn a_guard_goes_by_the_group_in_the_id_of_a_route() {
    let page = ("src/routes/(app)/todos/+page.svelte", "");
    let guard = ("src/hooks.server.js", "export const handle = ({ event }) => event.route.id?.startsWith('/(app)')\n");
    let plan = "refactor move src/routes/(app) src/routes/(safe)";
    assert_minds(&[page, guard], plan, "goes by the place");
    assert_spares(&[page], plan, "goes by the place");
}

#[test]
fn the_name_of_a_route_may_be_data_too_or_known_to_django() {
    let urls = "from django.urls import path\nfrom views import old\napp_name = 'a'\nurlpatterns = [path('', old, name='old')]\n";
    let root = (
        "root.py",
        "from django.urls import *\nurlpatterns = [path('', include('urls')), path('b', b, name='password_change_done')]\n",
    );
    let files = |code| [("urls.py", urls), root, ("views.py", "def old(request): ...\n"), ("use.py", code)];
    for code in ["tags.append('a:old')\n", "is_old = 'a:old' in tags\n"] {
        assert_minds(&files(code), "rename route:a:old past", "use.py:1");
    }
    for code in ["index = 'a:old'\n", "is_old = match.view_name == 'a:old'\n"] {
        assert_minds(&files(code), "rename route:a:old past", "'a:past'");
    }
    assert_minds(&files(""), "rename route:password_change_done changed", "a dependency may make a URL");
}

#[test]
fn a_lookup_on_an_unknown_model_is_sure_only_if_nothing_else_goes_by_the_name() {
    let models = "from django.db import models\nclass Post(models.Model):\n    by = models.ForeignKey('auth.User')
class Note(models.Model):\n    post = models.ForeignKey(Post)\n    email = models.TextField()\n    slug = models.TextField()\n";
    for (query, field, expected) in [
        ("rows.filter(post__in=[])", "post", "a.py:3"),
        ("rows.filter(email='')", "email", "a.py:3"),
        ("Tag.objects.filter(slug='')", "slug", "a.py:3"),
        ("Post.objects.filter(by__slug='')", "slug", "a.py:3"),
        ("rows.filter(slug='')", "slug", "filter(fresh='')"),
    ] {
        let code = format!("from taggit.models import Tag\nfrom .models import Post\n{query}\n");
        let (files, plan) = ([("blog/models.py", models), ("blog/a.py", &code)], format!("rename Note.{field} fresh"));
        assert_minds(&files, &plan, expected);
        if expected == "a.py:3" {
            assert_spares(&files, &plan, "b/blog/a.py");
        }
    }
}
