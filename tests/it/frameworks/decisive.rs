//! Namesakes on a framework's own objects, which block no plan, each with the neighbour that must.

use super::conventions::{assert_spares, assert_tells};
use super::unnamed::assert_minds;
use crate::harness::{Project, Server};

const DOUBT: &str = "check that";

#[test]
fn a_setting_is_also_of_the_package_that_reads_it() {
    let rename = |name: &str| format!("rename site_/settings.py:{name} FRESH");
    let settings =
        "INSTALLED_APPS = [\n    'django.contrib.auth',\n    'taggit',\n    'robots',\n]\nHOSTS = ['shop.test']
TAGGIT_STRIP = 1\nCRAWL_DELAY = 2\nSHOP_SIZE = 3\n";
    let files = [
        ("site_/settings.py", settings),
        (
            "site_/views.py",
            "from django.conf import settings\nsettings.TAGGIT_STRIP, settings.CRAWL_DELAY, settings.SHOP_SIZE\n",
        ),
        (".gitignore", ".venv\n"),
        (".venv/pyvenv.cfg", "home = /usr/bin\n"),
        (
            ".venv/lib/python3.12/site-packages/robots/__init__.py",
            "DELAY = getattr(settings, 'CRAWL_DELAY', 1)\nSHOP_SIZE = own_settings.SHOP_SIZE\n",
        ),
    ];
    assert_minds(&files, &rename("TAGGIT_STRIP"), "taggit may read");
    assert_minds(&files, &rename("CRAWL_DELAY"), "robots may read");
    assert_spares(&files, &rename("SHOP_SIZE"), DOUBT);
}

#[test]
fn a_class_that_flask_loads_has_only_keys() {
    let files = [
        (
            "notes/__init__.py",
            "import flask, flask_babel\napp = flask.Flask(__name__)\napp.config.from_object('notes.config.Config')
print(app.config['TITLE'], app.config['BABEL_DOMAIN'])\n",
        ),
        ("notes/config.py", "class Config:\n    TITLE = 'a'\n    BABEL_DOMAIN = 'b'\n"),
    ];
    assert_spares(&files, "rename Config.TITLE HEADING", DOUBT);
    assert_minds(&files, "rename Config.TITLE HEADING", "app.config['HEADING']");
    assert_minds(&files, "rename Config.BABEL_DOMAIN DOMAIN", "a package may read");
}

#[test]
fn a_request_is_no_row_unless_a_model_is_called_so() {
    let models = |name: &str| {
        format!("from django.db import models\nclass {name}(models.Model):\n    user = models.IntegerField()\n")
    };
    let view = ("app/views.py", "def home(request): return request.user\n");
    let page = ("app/templates/a.html", "{{ request.user }}");
    assert_spares(&[("app/models.py", &models("Profile")), view, page], "rename Profile.user owner", "possible use");
    assert_minds(&[("app/models.py", &models("LeaveRequest")), view], "rename LeaveRequest.user owner", "views.py:1");
}

#[test]
fn the_rows_of_a_way_back_and_of_an_action() {
    let models = "from django.db import models
class Ticket(models.Model):\n    owner = models.ForeignKey('auth.User')\n    subject = models.TextField()
class Letter(models.Model):\n    subject = models.TextField()\n";
    let admin = "from django.contrib import admin\nfrom .models import Ticket
def clear(modeladmin, request, queryset): queryset.update(subject='')
@admin.register(Ticket)\nclass TicketAdmin(admin.ModelAdmin):\n    actions = [clear]
def open_for(person): person.ticket_set.create(subject='a')\n";
    let files = [("app/models.py", models), ("app/admin.py", admin)];
    assert_tells(&files, "references Ticket.subject", r#""likely":2,"possible":0"#);
    assert_tells(&files, "references Letter.subject", r#""likely":0,"possible":0"#);
}

#[test]
fn a_key_of_load_is_not_in_the_event() {
    let load = "export const load = ({ locals }) => ({ user: locals.user })\n";
    let layout = ("src/routes/+layout.server.js", load);
    let nav = ("src/lib/Nav.svelte", "<script>import { page } from '$app/state'</script>{page.data.user}");
    let endpoint = ("src/routes/[user]/+server.js", "export const GET = (event) => event.params.user\n");
    let page = ("src/routes/b/+page.svelte", "<script>export let data\n$: ({ user } = data)</script>{user}");
    let rename = "rename src/routes/+layout.server.js:1:40 me";
    assert_spares(&[layout, nav, endpoint, page], rename, "possible use");
    for expected in ["{page.data.me}", "me: locals.user", "({ me: user } = data)"] {
        assert_minds(&[layout, nav, endpoint, page], rename, expected);
    }
    assert_minds(&[layout, nav, ("src/routes/a/+page.server.js", load)], rename, "Nav.svelte:1");
}

#[test]
fn a_page_gets_values_from_its_parent() {
    let files = [
        ("src/lib/org.js", "export class Org { seats = 1 }\nexport class Bus { seats = 2 }\n"),
        ("src/routes/+layout.js", "import { Org } from '../lib/org'\nexport const load = () => ({ org: new Org() })\n"),
        (
            "src/routes/a/+page.js",
            "export async function load({ parent }) { const { org } = await parent(); return { n: org.seats } }\n",
        ),
    ];
    assert_tells(&files, "references Org.seats", r#""likely":1,"possible":0"#);
}

#[test]
fn a_key_of_a_form_is_no_member() {
    let code = |given: &str| {
        format!("export class Errors {{ email = '' }}\nexport const check = (form: {given}) => form.get('email')\n")
    };
    assert_spares(&[("a.ts", &code("FormData"))], "rename Errors.email address", "possible use");
    assert_minds(&[("a.ts", &code("Model"))], "rename Errors.email address", "possible use");
}

#[test]
fn a_descriptor_ties_its_name_to_where_it_keeps_its_value() {
    let code = "class Checked:\n    def __set_name__(self, owner, name): self.name = '_' + name
class Box:\n    size = Checked()\n    weight = Checked()\n    def __init__(self): self._size = 4\n";
    for field in ["size", "_size"] {
        assert_minds(&[("a.py", code)], &format!("rename Box.{field} fresh"), "the descriptor `size`");
    }
    assert_spares(&[("a.py", code)], "rename Box.weight fresh", DOUBT);
}

#[test]
fn a_block_of_a_component_binds_what_its_subject_has() {
    let lib = (
        "lib.js",
        "export class Org { seats = 1 }\nexport class Bus { seats = 2 }
export const orgs = [new Org()]\nexport const first = async () => orgs[0]\n",
    );
    for block in ["{#each orgs as org, i (i)}{org.seats}{/each}", "{#await first() then { seats }}{/await}"] {
        let page = format!("<script>import {{ orgs, first }} from './lib.js'</script>{block}");
        assert_tells(&[lib, ("A.svelte", &page)], "references Org.seats", r#""likely":1,"possible":0"#);
        assert_tells(&[lib, ("A.svelte", &page)], "references Bus.seats", r#""likely":0,"possible":0"#);
    }
}

#[test]
fn a_store_of_ones_own_holds_more_than_it_shows() {
    let store = "import { writable } from 'svelte/store'\nexport class Toast { level = 1 }
const { subscribe } = writable([new Toast()])\nexport const toasts = { subscribe }\n";
    let page = "<script>import { toasts } from './lib.js'</script>{#each $toasts as toast}{toast.level}{/each}";
    assert_minds(&[("lib.js", store), ("A.svelte", page)], "rename Toast.level kind", "A.svelte:1");
}

#[test]
fn a_spread_makes_a_prop_of_a_field() {
    let types = ("types.ts", "export interface Toast { level: string; id: number }\n");
    let alert = ("Alert.svelte", "<script>export let level = 'error'</script>{level}");
    let page = |spread: &str| format!("<script>import Alert from './Alert.svelte'</script><Alert {{...{spread}}} />");
    let (of_data, of_props) = (page("toast"), page("$$restProps"));
    assert_minds(&[types, alert, ("A.svelte", &of_data)], "rename Toast.level kind", "A.svelte:1 spreads");
    assert_spares(&[types, alert, ("A.svelte", &of_data)], "rename Toast.id key", "spreads");
    assert_spares(&[types, alert, ("A.svelte", &of_props)], "rename Toast.level kind", "spreads");
}

#[test]
fn a_table_in_a_table_is_looked_into() {
    let code = "const messages = { en: { welcome: 'a' } }\nconst sizes = { small: { width: 1 } }
export const say = (lang, key) => messages[lang][key] + sizes[lang].width\n";
    assert_minds(&[("a.js", code)], "rename messages.en.welcome greeting", "a.js:3 looks up");
    assert_spares(&[("a.js", code)], "rename sizes.small.width breadth", "looks up");
}

#[test]
fn a_worker_is_called_by_the_names_of_its_handlers() {
    let code = (
        "src/index.js",
        "export class Room { alarm() {} }\nexport class Clock { alarm() {} }
export default { queue() {}, tidy() {} }\n",
    );
    let files = [code, ("wrangler.toml", "main = \"src/index.js\"\nnew_classes = [\"Room\"]\n")];
    for target in ["src/index.js:3:18", "Room.alarm"] {
        assert_minds(&files, &format!("rename {target} fresh"), "Workers calls it");
    }
    for target in ["src/index.js:3:30", "Clock.alarm"] {
        assert_spares(&files, &format!("rename {target} fresh"), "Workers calls it");
    }
}

#[test]
fn a_prop_of_vue_is_one_with_its_default() {
    let code = "<script setup lang=\"ts\">\nwithDefaults(defineProps<{ sign?: string }>(), { sign: '$' })\n</script>
<template>{{ sign }}</template>";
    for expected in ["{ mark: '$' }", "{{ mark }}"] {
        assert_minds(&[("A.vue", code)], "rename A.vue:2:28 mark", expected);
    }
}

#[test]
fn a_function_in_the_tables_of_jinja_is_called_by_its_key() {
    for adds in ["env.filters['pct'] = percent", "app.jinja_env.filters.update(pct=percent)"] {
        let code = format!("def percent(share): ...\n{adds}\n");
        let files = [("app.py", code.as_str()), ("templates/a.html", "{{ share | pct }}")];
        assert_tells(&files, "callers percent", "templates/a.html");
    }
}

#[test]
fn the_groups_of_a_template_and_the_keys_of_a_context() {
    let models = "from django.db import models\nclass Author(models.Model):\n    name = models.TextField()
class Book(models.Model):\n    name = models.TextField()\n    author = models.ForeignKey(Author)\n";
    let views = "from django.shortcuts import render\nfrom .models import Book
def index(request, author): return render(request, 'a.html', dict(author=author, books=Book.objects.all()))
def other(request): return render(request, 'b.html', {'books': Book.objects.all()})\n";
    let page = "{% regroup books by author as groups %}{% for group in groups %}{{ group.grouper.name }}
{% for row in group.list %}{{ row.name }}{% endfor %}{% endfor %}";
    let files = [("app/models.py", models), ("app/views.py", views), ("app/templates/b.html", page)];
    for field in ["Author.name", "Book.name"] {
        assert_tells(&files, &format!("references {field}"), r#""likely":1,"possible":0"#);
    }
    assert_spares(&files, "rename Book.author writer", "views.py");
}

#[test]
fn a_patch_names_what_its_module_has() {
    let test = "import rates\ndef test_a(monkeypatch): monkeypatch.setattr(rates, 'tax', 1)\n";
    let files = [("rates.py", "def tax(): ...\n"), ("test_a.py", test)];
    assert_spares(&files, "rename tax levy", "possible use");
    assert_minds(&files, "rename tax levy", "setattr(rates, 'levy', 1)");
}

#[test]
fn a_factory_of_flask_takes_its_config() {
    let code = "import flask\nclass Config:\n    TITLE = 'a'\n    SECRET_KEY = 'b'
def create_app(config=Config):\n    app = flask.Flask(__name__)\n    app.config.from_object(config)\n    app.config['TITLE']\n";
    assert_spares(&[("app.py", code)], "rename Config.TITLE HEADING", DOUBT);
    assert_minds(&[("app.py", code)], "rename Config.SECRET_KEY KEY", "a package may read");
}

#[test]
fn a_key_that_one_page_alone_gives_is_that_anywhere() {
    let page = ("src/routes/a/+page.js", "export const load = () => ({ seo: 1 })\n");
    let layout = ("src/routes/+layout.svelte", "<script>import { page } from '$app/state'</script>{page.data.seo}");
    let open = ("src/routes/b/+page.js", "export const load = ({ fetch }) => fetch('/b').then((it) => it.json())\n");
    assert_spares(&[page, layout], "rename src/routes/a/+page.js:1:30 meta", "possible use");
    let home = ("src/routes/+page.js", page.1);
    assert_minds(&[home, page, layout], "rename src/routes/+page.js:1:30 meta", "+layout.svelte:1");
    assert_minds(&[page, layout, open], "rename src/routes/a/+page.js:1:30 meta", "+layout.svelte:1");
}

#[test]
fn the_copy_that_a_page_is_typed_by_stands_for_its_original() {
    let load =
        "type Shift = { takenBy?: string }\nconst shifts: Shift[] = []\nexport const load = () => ({ shifts })\n";
    let reader = "import { load } from '../.svelte-kit/types/src/routes/proxy+page'\nload().shifts[0].takenBy\n";
    let project = Project::new(&[
        (".gitignore", ".svelte-kit\n"),
        ("tsconfig.json", "{}\n"),
        ("src/routes/+page.ts", load),
        (".svelte-kit/types/src/routes/proxy+page.ts", load),
        ("src/reader.ts", reader),
    ]);
    let answer = project.served_by(Server::TSGO).json(&["references", "Shift.takenBy"]);
    assert_eq!(answer["results"][0]["path"], "src/reader.ts", "{answer}");
    assert_eq!(answer["results"][0]["certainty"], "confirmed");
}
