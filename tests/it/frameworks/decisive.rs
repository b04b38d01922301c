//! Namesakes on a framework's own objects, which block no plan, each with the neighbour that must.

use super::conventions::{assert_spares, assert_tells};
use super::unnamed::assert_minds;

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
