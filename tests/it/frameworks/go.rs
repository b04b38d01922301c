//! Go's standard library.

use super::app::App;
use crate::harness::Server;

#[test]
fn routes_templates_encodings_and_examples() {
    let app = App::new("go", Server::GOPLS, &["go", "test", "-count=1"]);
    app.assert_links_each_request(2);
    for target in ["Config.Address", "Config.Host"] {
        app.assert_renames(target);
    }
    app.assert_holds(&["rename", "Page.Title", "Name"], ["Title", "Name"]);
    app.assert_blocks(&["rename", "Config.Host", "host"], "not exported");
    app.assert_blocks(&["rename", "Config.Port", "Number"], "the key that an encoding gives it");
    app.assert_blocks(&["refactor", "move", "page.tmpl", "home.tmpl"], "goes by the place");
}

#[test]
fn a_mux_is_mounted_through_its_wrappers() {
    let app = App::new("go", None, &["go", "test", "-count=1"]);
    app.replace("shop.go", "admin))", "logged(admin)))");
    app.replace("shop.go", "func Routes", "func logged(next http.Handler) http.Handler { return next }\n\nfunc Routes");
    app.assert_links_each_request(2);
    app.project.write("get.go", "package shop\n\nimport \"net/http\"\n\nfunc get(url string) { http.Get(url) }\n");
    assert!(app.project.json(&["references", "showConfig"])["coverage"]["gaps"].to_string().contains("get.go:5"));

    app.replace("shop.go", "mux.Handle(", "struct{ inner *http.ServeMux }{mux}.inner.Handle(");
    assert!(app.run(app.check).contains("TestConfig showConfig"));
    assert!(app.references("showConfig").contains(&"shop_test.go:21 possible".to_owned()));
}
