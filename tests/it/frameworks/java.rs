//! Spring and Lombok.

use super::app::App;

fn spring() -> App {
    App::new("spring", None, &["sh", "run.sh"]).with("jars", "spring")
}

#[test]
fn spring_routes_and_their_requests() {
    let app = spring();
    app.assert_lists_the_same_routes(&["sh", "run.sh", "list"]);
    app.assert_links_each_request(3);
    app.assert_blocks(&["rename", "create.count", "number"], "a request fills it");
    let named = app.project.json(&["rename", "create.buyer", "client"])["blockers"].to_string();
    assert!(!named.contains("a request fills it"), "{named}");
}

#[test]
fn a_rename_follows_beans_and_generated_accessors() {
    let app = spring();
    app.assert_renames("Order.paid");
    app.assert_holds(&["rename", "Order.customer", "buyer", "--possible=include"], ["customer", "buyer"]);
    app.assert_holds(&["rename", "Prices.retail", "listed", "--possible=skip"], ["retail", "listed"]);
}
