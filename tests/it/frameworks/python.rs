//! Django, Flask, FastAPI and pytest.

use super::app::App;
use crate::harness::Server;

const LIST: &[&str] = &["python3", "list_routes.py"];

fn django() -> App {
    App::new("django", Server::TY, &["python3", "manage.py", "test", "--verbosity=0"])
}

#[test]
fn django_routes_and_their_requests() {
    let app = django();
    app.assert_lists_the_same_routes(LIST);
    app.assert_links_each_request(7);
    assert_eq!(
        app.impact("pause"),
        (vec!["ANY /jobs/{job_key}/pause".to_owned()], vec!["Requests::test_pause".to_owned()])
    );
    assert_eq!(app.impact("jobs/templates/jobs/base.html").1, ["Requests::test_index", "Requests::test_none"]);
    assert_eq!(
        app.references("route:POST /jobs/<id>/pause"),
        ["jobs/templates/jobs/index.html:2 likely", "jobs/tests.py:26 likely", "jobs/urls.py:9 likely"]
    );
}

#[test]
fn a_default_router_adds_its_root_and_the_suffixes_of_formats() {
    let app = django();
    app.replace("site_/urls.py", "SimpleRouter", "DefaultRouter");
    // A suffix has an optional slash, which Django's admin docs write as a slash. The root's is in its converter.
    let spelled = r"str(entry.pattern).replace('/?', '/').replace(r'\.', '.').replace('<drf_format_suffix:format>', '.{format}/')";
    app.replace("list_routes.py", "str(entry.pattern)", spelled);
    app.assert_lists_the_same_routes(LIST);
}

#[test]
fn django_renames_follow_the_strings() {
    let app = django();
    let field = app.assert_renames("Job.due_at");
    assert!(field["notes"].to_string().contains("RenameField"), "{field:#}");
    assert!(app.assert_renames("Job.paused")["diff"].as_str().unwrap().contains("{\"paused\": self.Fresh}"));
    for target in ["Run.job", "shout", "late", "pause.job_key", "route:jobs:pause"] {
        app.assert_renames(target);
    }
    app.assert_holds(&["rename", "PAGE_LIMIT", "PAGE_SIZE"], ["PAGE_LIMIT", "PAGE_SIZE"]);
    for (from, to) in
        [("templatetags/extras.py", "templatetags/more.py"), ("templates/jobs/base.html", "templates/frame.html")]
    {
        app.assert_holds(&["refactor", "move", &format!("jobs/{from}"), &format!("jobs/{to}")], [from, to]);
    }
}

#[test]
fn django_keeps_the_names_that_others_rely_on() {
    let app = django();
    app.assert_blocks(&["rename", "INSTALLED_APPS", "APPS"], "Django may read");
    app.assert_blocks(&["rename", "PAGE_LIMIT", "limit"], "in capitals");
    app.assert_blocks(&["rename", "Year.get", "fetch"], "without being named");
    let refusal = app.project.expect_error("refused", &["refactor", "delete", "Backend.get_user"]).message;
    assert!(refusal.contains("site_/settings.py:7 names Backend"), "{refusal}");
}

#[test]
fn django_leaves_the_namesakes_that_are_other_keys() {
    let app = django();
    app.replace("jobs/urls.py", "name=\"pause\"", "name=\"views.pause\"");
    app.replace("jobs/templates/jobs/index.html", "jobs:pause", "jobs:views.pause");
    app.replace(
        "site_/settings.py",
        "PAGE_LIMIT = 10",
        "import os\nPAGE_LIMIT = int(os.getenv(\n    \"PAGE_LIMIT\", 10))",
    );
    app.project.write("jobs/admin.py", "from django.contrib import admin\nfrom .models import Job\nclass Site(admin.AdminSite): ...\nsite = Site()\nsite.register(Job)\n");
    let migration = "from django.db import migrations\ndef fill(apps, _):\n    for job in apps.get_model('jobs', 'Job').objects.filter(paused=True):\n        job.paused = False\nclass Migration(migrations.Migration): ...\n";
    app.project.write("jobs/migrations/0002_fill.py", migration);
    app.assert_renames("jobs/views.py:pause");
    app.assert_holds(&["rename", "route:jobs:views.pause", "views.halt"], ["views.pause", "views.halt"]);
    let setting = app.assert_holds(&["rename", "PAGE_LIMIT", "PAGE_SIZE"], ["PAGE_LIMIT", "PAGE_SIZE"]);
    assert!(!setting["diff"].as_str().unwrap().contains("\"PAGE_SIZE\""), "{}", setting["diff"]);
    assert!(!app.assert_renames("Job.paused")["diff"].as_str().unwrap().contains("0002_fill"));
}

#[test]
fn a_url_is_followed_through_formats_loops_and_parameters() {
    let app = django();
    let tests = r#"import pytest
def test_redirect(self, answer): self.assertRedirects(answer, "/jobs/late")
def test_format(client): client.get("%s/late?at=%d" % ("/jobs", 1))
def test_loop(client):
    for url in ["/jobs/", "/jobs/late"]: client.get(url)
@pytest.mark.parametrize("code, url", [(200, "/jobs/late")])
def test_case(client, code, url): client.get(url)
"#;
    app.project.write("jobs/test_more.py", tests);
    let mut requests = app.references("late");
    requests.retain(|site| site.contains("test_more"));
    assert_eq!(requests, [2, 3, 5, 7].map(|line| format!("jobs/test_more.py:{line} likely")));
}

#[test]
fn django_queries_give_their_models() {
    assert_eq!(django().references("Job.summary"), ["jobs/views.py:35 likely"]);
}

#[test]
fn a_url_table_that_cannot_be_read_is_a_gap() {
    let app = django();
    app.project.write("jobs/urls.py", "import plugins\nurlpatterns = plugins.collect()\n");
    let gaps = app.project.json(&["routes"])["coverage"]["gaps"].to_string();
    assert!(gaps.contains("jobs/urls.py:2 could not be read"), "{gaps}");
}

#[test]
fn flask() {
    let app = App::new("flask", Server::TY, &["python3", "requests_.py"]);
    app.assert_lists_the_same_routes(LIST);
    app.assert_links_each_request(3);
    for target in ["views.py:detail", "detail.number", "euros"] {
        app.assert_renames(&target.replace("views.py", "shop/orders/views.py"));
    }
    assert_eq!(app.references("order.html"), ["shop/orders/views.py:8 likely"]);
}

#[test]
fn fastapi() {
    let app = App::new("fastapi", Server::TY, &["python3", "test_users.py"]);
    app.assert_lists_the_same_routes(LIST);
    app.assert_links_each_request(3);
    app.assert_renames("read_user.user_id");
    app.assert_blocks(&["rename", "read_user.verbose", "full"], "clients send");
    app.assert_blocks(&["rename", "Profile.nickname", "alias"], "JSON");
    assert_eq!(app.impact("current_user").0, ["GET /api/v1/users/me"]);
    app.assert_renames("update_user.profile");
    // With a second part, the body has a key for each.
    app.replace("service/users.py", "profile: Profile", "profile: Profile, extra: dict");
    app.assert_blocks(&["rename", "update_user.profile", "given"], "clients send");
}

#[test]
fn pytest() {
    let app = App::new("pytest", Server::TY, &["python3", "-m", "pytest", "-q", "-p", "no:cacheprovider"]);
    for target in ["conftest.py:basket", "conftest.py:seeded", "test_double.want"] {
        app.assert_renames(target);
    }
    app.assert_blocks(&["rename", "test_one.tmp_path", "folder"], "fixture");
    app.assert_blocks(&["rename", "clock.py:now", "time"], "test_a.py:25");
    assert_eq!(app.impact("conftest.py:seeded").1, ["test_two"]);
    app.project.write("pytest.ini", "[pytest]\nusefixtures = seeded\n");
    assert!(app.project.run(&["impact", "conftest.py:seeded"]).stdout.contains("pytest test_a.py\n"));
}

#[test]
fn what_an_unknown_framework_is_handed_may_be_used() {
    let app = django();
    app.project.write("requirements.txt", "gizmo\n");
    let declared = "import gizmo\nclass Plugin{}:\n    def start(self): ...\n    class Options:\n        retries = 1\n";
    for (base, user, target, is_handed) in [
        ("", "gizmo.register(Plugin)", "Plugin.start", true),
        ("", "gizmo.run(hooks=[Plugin()])", "Plugin.start", true),
        ("(gizmo.Base)", "", "Options.retries", true),
        ("", "PLUGINS = ['jobs.plugin.Plugin']", "Options.retries", true),
        ("", "gizmo.run(len([Plugin()]))", "Plugin.start", false),
        ("", "str.format('{}', Plugin())", "Plugin.start", false),
    ] {
        app.project.write("jobs/plugin.py", declared.replace("{}", base) + user);
        let gaps = app.project.json(&["references", target])["coverage"]["gaps"].to_string();
        assert_eq!(gaps.contains("implicit"), is_handed, "{base}{user}: {gaps}");
    }
    app.project.write("jobs/plugin.py", "from gizmo import config\nTIMEOUT = 1\nprint(config.TIMEOUT)\n");
    assert_eq!(app.references("TIMEOUT"), ["jobs/plugin.py:3 possible"]);
}
