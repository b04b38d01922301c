//! Express, Hono, Vitest and SvelteKit, and the folders of Next.js.

use super::app::{App, labels};
use crate::harness::{Project, Server};

const LIST: &[&str] = &["node", "list_routes.js"];

fn node(check: &'static [&'static str]) -> App {
    App::new("node", Server::TSGO, check).with_node_modules()
}

#[test]
fn express_and_hono() {
    let app = node(&["node", "requests.js"]);
    let listed = app.run(LIST).replace("/\n", "\n");
    let ours = labels(&app.project.json(&["routes"])["results"]);
    let (mut theirs, mut ours) =
        (Vec::from_iter(listed.lines()), Vec::from_iter(ours.iter().map(|it| it.trim_end_matches('/'))));
    theirs.sort_unstable();
    ours.sort_unstable();
    assert_eq!(ours, theirs);
    assert!(labels(&app.project.json(&["routes"])["results"]).contains(&"POST /v2/notes".to_owned()));
    app.assert_links_each_request(4);
    assert_eq!(app.impact("count").0, ["GET /v2/health"]);
    assert_eq!(app.references("route:GET /v2/health"), ["requests.js:22 likely"]);
    assert_eq!(app.references("env:NOTES"), ["worker.js:9 likely", "wrangler.toml:2 likely"]);
}

#[test]
fn vitest() {
    let app = node(&["node", "node_modules/vitest/vitest.mjs", "run", "--no-cache", "--reporter=dot"]);
    app.assert_renames("mail.js:deliver");
    app.assert_holds(&["refactor", "move", "mail.js", "letters.js"], ["mail.js", "letters.js"]);
}

#[test]
fn sveltekit() {
    let app = App::new("sveltekit", Server::TSGO, &[]).with_node_modules();
    let findings = app.project.run(&["doctor", "--sources=syntax"]).stdout;
    assert!(findings.contains("svelte-kit sync"), "{findings}");
    app.assert_lists_the_same_routes(LIST);
    assert_eq!(app.references("route:POST /api/{version?}/files/{*path}"), ["src/lib/client.js:3 likely"]);
    assert_eq!(app.references("route:GET /notes/{id}"), ["src/routes/+page.svelte:1 likely"]);
    assert_eq!(app.references("archive"), ["src/routes/(app)/notes/[id]/+page.svelte:5 likely"]);
    assert_eq!(app.references("load.title"), ["src/routes/(app)/notes/[id]/+page.svelte:4 likely"]);
    assert_eq!(
        app.references("env:PUBLIC_BASE"),
        [".env:1 likely", "src/lib/client.js:1 likely", "src/lib/client.js:3 likely"]
    );
    assert_eq!(app.impact("handle").0.len(), 4);
    app.assert_blocks(&["refactor", "move", "src/routes/api", "src/routes/v2"], "src/lib/client.js:3");
}

#[test]
fn next_builds_the_routes_that_are_listed() {
    App::new("next", None, &[]).with("node_modules", "next/node_modules").assert_lists_the_same_routes(LIST);
}

#[test]
fn a_set_up_file_runs_for_every_test_of_its_config() {
    let app =
        App::new("node", None, &["node", "node_modules/vitest/vitest.mjs", "run", "--no-cache"]).with_node_modules();
    app.project.write("vitest.config.js", "export default { test: { setupFiles: ['./tools/prepare'] } };\n");
    app.project.write("tools/prepare.js", "console.log('prepared');\n");
    assert!(app.run(app.check).contains("prepared"));
    assert!(app.project.run(&["impact", "tools/prepare.js"]).stdout.contains("mail.test.js"));
    app.assert_blocks(&["refactor", "move", "tools/prepare.js", "tools/first.js"], "goes by the place");
}

#[test]
fn next_has_a_route_for_each_page_and_handler() {
    let page = "export default function Page() {}\n";
    let project = Project::new(&[
        ("package.json", r#"{"dependencies": {"next": "15"}}"#),
        ("app/(shop)/items/[id]/page.tsx", page),
        ("app/_drafts/page.tsx", page),
        ("app/api/items/route.ts", "export function GET() {}\nexport const POST = () => {};\n"),
        ("pages/docs/[[...slug]].tsx", page),
        ("pages/api/ping/index.ts", page),
        ("pages/_app.tsx", page),
    ]);
    let routes = labels(&project.json(&["routes"])["results"]);
    assert_eq!(routes, ["GET /api/items", "POST /api/items", "ANY /api/ping", "GET /docs/{*slug}", "GET /items/{id}"]);
    assert!(project.run(&["outline"]).stdout.contains("routes: "));
}

#[test]
fn an_operation_joins_a_generated_client_to_its_handler() {
    let app = node(&[]);
    app.project
        .write("openapi.yaml", "openapi: 3.1.0\npaths:\n  /v2/notes/{id}:\n    get:\n      operationId: get_note\n");
    app.project.write("use.js", "import { client } from 'notes-sdk';\nclient.getNote(1);\n");
    assert_eq!(
        app.references("route:GET /v2/notes/{id}"),
        ["openapi.yaml:5 likely", "requests.js:19 likely", "use.js:2 likely"]
    );
}

#[test]
fn a_request_with_a_method_that_its_path_does_not_take_is_possible() {
    let app = App::new("sveltekit", Server::TSGO, &[]);
    app.project.write("src/routes/api/ping/+server.js", "export function POST() {}\n");
    app.project.write("src/lib/ping.js", "export const ping = (base) => fetch(`${base}/api/ping`);\n");
    assert_eq!(app.references("route:POST /api/ping"), ["src/lib/ping.js:1 possible"]);
}
