//! The requests that are not written where they go, and the routes that cannot be read.

use super::app::{App, labels};
use crate::harness::Project;

/// The places in one file that request a handler.
fn requests(app: &App, handler: &str, file: &str) -> Vec<String> {
    app.references(handler).iter().filter_map(|site| Some(site.strip_prefix(file)?[1..].to_owned())).collect()
}

fn gaps(project: &Project, arguments: &[&str]) -> String {
    project.json(arguments)["coverage"]["gaps"].to_string()
}

#[test]
fn a_request_that_follows_redirects_may_reach_where_they_lead() {
    let app = App::new("redirects", None, &["python3", "check.py"]);
    assert_eq!(app.run(app.check), "home\n302\nsign_in\nqueue\n");
    for handler in ["start", "middle", "home"] {
        assert_eq!(requests(&app, handler, "check.py"), ["17 possible"], "{handler}");
    }
    assert!(requests(&app, "sign_in", "check.py").contains(&"19 possible".to_owned()));
    assert_eq!(requests(&app, "queue", "check.py"), ["20 likely"]);

    let steps = (1..6).map(|step| format!("def go{step}(request): return go{}(request)\n", step + 1));
    let far = steps.collect::<String>() + "def go6(request): return leave(request, reverse('middle'))\n";
    app.replace(
        "views.py",
        "def start(request):\n    return leave(request, reverse(\"middle\"))\n",
        &format!("{far}def start(request): return go1(request)\n"),
    );
    assert_eq!(app.run(app.check), "home\n302\nsign_in\nqueue\n");
    assert_eq!(requests(&app, "middle", "check.py"), ["17 possible"], "a redirect is found however far down it is");

    assert!(!gaps(&app.project, &["references", "queue"]).contains("check.py:19"));
    app.replace("check.py", "\"/private/\"", "\"/back/?next=/staff/queue/\"");
    assert_eq!(app.run(app.check), "home\n302\nqueue\nqueue\n");
    assert!(gaps(&app.project, &["references", "queue"]).contains("check.py:19"));
}

#[test]
fn a_wrapper_requests_where_it_is_given_the_path() {
    let app = App::new("node", None, &["node", "calls.js"]).with_node_modules();
    let wrapper = "import { app } from './server.js';
export const server = app.listen(0, '127.0.0.1');
await new Promise((ready) => server.on('listening', ready));
async function send({ method, path }) {
  const options = { method };
  return (await fetch(`http://127.0.0.1:${server.address().port}/api/${path}`, options)).text();
}
export const get = (path) => send({ method: 'GET', path });
export const remove = (path) => send({ method: 'DELETE', path });
";
    let calls = "import * as api from './api.js';
async function one() { console.log('one', await api.get('orders/1')); }
async function cancel(id) { console.log('cancel', await api.remove(`orders/${id}`)); }
async function list() { console.log('list', await api.get('orders')); }
await one(), await cancel(1), await list();
api.server.closeAllConnections();
api.server.close();
";
    app.project.write("api.js", wrapper);
    app.project.write("calls.js", calls);
    app.project.write("requests.js", "");
    app.assert_links_each_request(3);
    assert!(!gaps(&app.project, &["references", "showOrder"]).contains("api.js"));
}

#[test]
fn a_url_is_followed_through_a_base_a_class_and_a_held_method() {
    let app = App::new("fastapi", None, &["python3", "-m", "pytest", "-qs", "-p", "no:cacheprovider", "test_users.py"]);
    let tests = r#"import pytest
from fastapi.testclient import TestClient
from service.main import app

browser = TestClient(app, base_url="http://testserver/api/v1")
def plural(noun): return f"{noun}s"
class Paths:
    base = ""
    @classmethod
    def item(cls, key): return f"{cls.base}/{key}"
class Users(Paths):
    base = plural("user")
class User:
    key: str = ""

@pytest.mark.parametrize("paths", [Users])
def test_class(paths: Paths): print("test_class", browser.get(paths.item(1)).json())
def test_base(): print("test_base", browser.get("users/me").json())
def test_held():
    user = User()
    send = browser.put
    vars(user).update(key="1")
    print("test_held", send(f"/users/{user.key}", json={"nickname": "a"}).json())
"#;
    app.project.write("test_users.py", tests);
    app.project.write("conftest.py", "def pytest_report_teststatus(): return '', '', ''\n");
    app.assert_links_each_request(3);
}

#[test]
fn a_url_below_an_unknown_base_is_possible() {
    let app = App::new("node", None, &[]);
    app.project.write(
        "use.js",
        "export function load(client, cache) {\n  client.get('orders/7');\n  cache.get('orders/7');\n}\n",
    );
    assert_eq!(requests(&app, "showOrder", "use.js"), ["2 possible"]);
    let made = "import axios from 'axios';\naxios.defaults.baseURL = '/api';\naxios.get('/orders/7');
const api = axios.create({ baseURL: '/api/orders' });\napi('7');\n";
    app.project.write("use.js", made);
    assert_eq!(requests(&app, "showOrder", "use.js"), ["5 likely", "3 possible"]);
}

#[test]
fn middleware_that_calls_no_next_serves_all_below_its_prefix() {
    let app = App::new("node", None, &["node", "requests.js"]).with_node_modules();
    let legacy =
        "function legacy(request, response) { response.send('legacy'); }\napp.use('/old', legacy);\napp.use(PREFIX";
    app.replace("server.js", "app.use(PREFIX", legacy);
    app.replace("requests.js", "/api/orders`", "/old/a/b`");
    app.assert_links_each_request(4);
}

#[test]
fn the_loader_of_a_parameter_runs_for_the_requests_that_have_it() {
    let app = App::new("node", None, &["node", "requests.js"]).with_node_modules();
    let loader = "function load(request, response, next) { console.log('loaded'); next(); }\nrouter.param('id', load);\nrouter.get(";
    app.replace("orders.js", "router.get(", loader);
    assert!(app.run(app.check).contains("loaded\none showOrder"));
    assert!(requests(&app, "load", "requests.js").contains(&"13 likely".to_owned()));
    assert!(!requests(&app, "load", "requests.js").contains(&"10 likely".to_owned()));
}

#[test]
fn a_route_of_another_router_is_a_gap() {
    let go = |router: &str, parameter: &str, adds: &str| {
        format!(
            "package web\nimport \"github.com/{router}\"\nfunc list() {{}}\nfunc other() {{}}\nfunc add(r {parameter}) {{ {adds} }}\n"
        )
    };
    let java = |rest: &str| format!("class Web {{\n\n  void other() {{}}\n\n  {rest}\n}}\n");
    for (path, text) in [
        ("web.go", go("go-chi/chi/v5", "chi.Router", "r.Get(\"/users\", list)")),
        ("web.go", go("gin-gonic/gin", "*gin.RouterGroup", "r.GET(\"\", list)")),
        ("web.go", go("labstack/echo/v4", "*echo.Echo", "r.Group(\"/a\").POST(\"/users\", list)")),
        ("web.go", go("gorilla/mux", "*mux.Router", "r.Path(\"/users\").HandlerFunc(list)")),
        (
            "web.go",
            go(
                "gorilla/mux\"; import \"net/http",
                "http.Handler, router *mux.Router",
                "router.Handle(\"/users\", list)",
            ),
        ),
        (
            "web.js",
            "function list() {}\nfunction other() {}\n\n\nserver.route({ url: '/users', handler: list });\n".to_owned(),
        ),
        ("Web.java", java("@GET @Path(\"users\") void list() {}")),
        ("Web.java", java("void list() {} void add(Javalin app) { app.get(\"/users\", this::list); }")),
        (
            "web.js",
            "function list() {}\nfunction other() {}\n\n\nexport const add = (koa) => koa.get('/users', list);\n"
                .to_owned(),
        ),
        ("web.py", "def other(): ...\n\n\n\n@routes.get('/users')\ndef list(): ...\n".to_owned()),
    ] {
        let (project, gap) = (Project::new(&[(path, &text)]), format!("{path}:5 could not be read"));
        for question in [&["routes"][..], &["references", "list"], &["callers", "list"], &["impact", "list"]] {
            assert!(gaps(&project, question).contains(&gap), "{question:?} in {text}");
        }
        assert!(!gaps(&project, &["references", "other"]).contains(&gap), "{text}");
    }
}

#[test]
fn a_wrapped_function_goes_by_its_variable() {
    let app = App::new("node", None, &["node", "requests.js"]).with_node_modules();
    let views = "const wrap = (view) => (request, response) => view(request, response);
export const wrapped = wrap((request, response) => response.send('wrapped'));
export const listed = [(request, response, next) => next(), (request, response) => response.send('listed')];
class Orders { bound(request, response) { response.send('bound'); } }
export const orders = new Orders();\n";
    app.project.write("views.js", views);
    app.replace("orders.js", "export const router", "import * as views from './views.js';\nexport const router");
    app.replace("orders.js", "\"/\", listOrders", "\"/\", views.wrapped");
    app.replace("orders.js", "get(showOrder)", "get(views.listed)");
    app.replace("orders.js", "delete(cancelOrder)", "delete(views.orders.bound.bind(views.orders))");
    app.assert_links_each_request(3);
}

#[test]
fn honos_client_requests_the_path_that_its_members_spell() {
    let app = App::new("node", None, &["node", "typed.js"]).with_node_modules();
    let typed = "import { testClient } from 'hono/testing';\nimport { worker } from './worker.js';
const notes = testClient(worker).v2.notes;
async function one() { console.log('one', await (await notes[':id'].$get({ param: { id: '1' } })).text()); }
await one();\n";
    app.project.write("typed.js", typed);
    app.project.write("requests.js", "");
    app.assert_links_each_request(1);
    app.project.write("typed.js", "export const load = (client) => client.v2.notes.$get();\n");
    assert!(gaps(&app.project, &["references", "showNote"]).contains("typed.js:1"));
}

#[test]
fn each_router_of_a_loop_is_mounted() {
    let code = "from fastapi import APIRouter, FastAPI\napp = FastAPI()
items = APIRouter()\nusers = APIRouter()\nlost = APIRouter()
@items.get('/items')\ndef item(): ...\n@users.get('/users')\ndef user(): ...\n@lost.get('/lost')\ndef stray(): ...
for each in (items, users):\n    app.include_router(each, prefix='/v1')\n";
    let project = Project::new(&[("main.py", code)]);
    assert_eq!(labels(&project.json(&["routes"])["results"]), ["GET /lost", "GET /v1/items", "GET /v1/users"]);
    assert!(gaps(&project, &["references", "stray"]).contains("the whole path of GET /lost"));
}
