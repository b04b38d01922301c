//! Whatever a server does, the answer is either right or says what went wrong.
//!
//! Each fault is a class in `tests/support/faulty_server.py`.

use serde_json::json;

use crate::harness::{Answer, PYTHON, Scripted};

#[track_caller]
fn assert_is_right(answer: &Answer) {
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["app"]), "{answer:#?}");
    assert!(answer.coverage.complete, "{answer:#?}");
}

#[track_caller]
fn assert_is_labelled(answer: &Answer, gap: &str) {
    assert_eq!(answer.places(), PYTHON.places_in(&["app"]), "{answer:#?}");
    answer.expect_gap(gap);
}

/// Asserts that a fault leaves the answer right, after this many launches of the server.
#[track_caller]
fn assert_survives(fault: &str, launches: usize) {
    let (project, server) = Scripted::sample(fault);
    assert_is_right(&project.ask(&["references", "greet"]));
    assert_eq!(server.launches(), launches);
}

#[test]
fn a_server_that_the_user_adds_is_used() {
    assert_survives("Healthy", 1);
}

#[test]
fn a_short_list_is_completed_by_probes() {
    assert_survives("ShortList", 1);
}

#[test]
fn content_modified_is_retried() {
    assert_survives("ContentModified", 1);
}

#[test]
fn hits_that_the_text_does_not_bear_out_are_dropped() {
    let (project, _server) = Scripted::sample("StaleHits");
    assert_eq!(project.ask(&["references", "greet"]).sites(), PYTHON.confirmed_in(&["app"]));
}

#[test]
fn a_banner_on_standard_output_is_skipped() {
    assert_survives("Banner", 1);
}

#[test]
fn unknown_and_malformed_messages_are_ignored() {
    assert_survives("Chatty", 1);
}

#[test]
fn every_request_of_the_server_is_answered() {
    assert_survives("AsksFirst", 1);
}

#[test]
fn a_flood_on_both_pipes_is_drained() {
    assert_survives("Floods", 1);
}

#[test]
fn a_server_that_dies_mid_reply_is_restarted_within_the_query() {
    assert_survives("DiesOnce", 2);
}

#[test]
fn a_server_that_answers_only_empty_lists_is_restarted_within_the_query() {
    assert_survives("LosesChild", 2);
}

#[test]
fn a_readiness_rule_holds_questions_back_until_the_server_is_warm() {
    let (project, server) = Scripted::sample("WarmsUp");
    project.configure_server("scripted", &format!("{}[ready]\nlog = 'Indexed all'\n", server.config()));
    assert_is_right(&project.ask(&["references", "greet"]));
}

#[test]
fn a_cold_server_with_no_readiness_rule_loses_no_use() {
    let (project, _server) = Scripted::sample("WarmsUp");
    assert_eq!(project.ask(&["references", "greet"]).places(), PYTHON.places_in(&["app"]));
}

#[test]
fn a_server_that_keeps_dying_is_given_up_on() {
    let (project, server) = Scripted::sample("AlwaysDies");
    let answer = project.ask(&["references", "greet"]);
    assert_is_labelled(&answer, "server_failed");
    assert_eq!(answer.coverage.confirmed, 0);
    assert!((2..10).contains(&server.launches()), "{} launches", server.launches());
}

#[test]
fn a_server_that_only_returns_errors_is_a_gap() {
    let (project, _server) = Scripted::sample("AlwaysErrs");
    assert_is_labelled(&project.ask(&["references", "greet"]), "server_failed");
}

#[test]
fn an_error_about_what_a_server_claims_to_know_is_a_gap() {
    let (project, _server) = Scripted::sample("ErrsAboutCalls");
    project.ask(&["callees", "greet"]).expect_gap("server_failed");
}

#[test]
fn a_request_that_is_never_answered_ends_in_a_labelled_fallback() {
    let (project, _server) = Scripted::sample("Holds");
    assert_is_labelled(&project.ask(&["references", "greet", "--timeout", "3"]), "timeout");
}

#[test]
fn a_server_that_outlasts_the_timeout_keeps_starting_for_the_next_query() {
    let (project, server) = Scripted::sample("HoldsInitialize");
    let mut client = project.mcp();
    let answer = client.call("references", &json!({"target": "greet", "format": "json", "timeout": 2})).answer();
    assert_is_labelled(&answer, "timeout");
    assert_eq!(answer.coverage.confirmed, 0);

    server.wait_for_held_request();
    server.release();
    assert_is_right(&client.references("greet"));
    assert_eq!(server.launches(), 1);
}

#[test]
fn an_edit_in_the_middle_of_a_query_is_either_included_or_admitted() {
    let (project, server) = Scripted::sample("Holds");
    let mut client = project.mcp();
    let call = client.start_references("greet");
    server.wait_for_held_request();
    project.write("later.py", PYTHON.caller);
    server.release();

    let answer = client.reply(call).answer();
    if answer.sites() != PYTHON.confirmed_in(&["app", "later"]) {
        assert_is_labelled(&answer, "changed");
    }
}
