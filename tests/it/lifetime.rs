//! Queries share one server, and no server outlives symnav.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::harness::{Output, PATIENCE, PYTHON, Scripted, Server, with_each_server};

with_each_server! {
    a_real_server_and_its_children_end_when_symnav_is_killed,
}

#[test]
fn concurrent_and_later_queries_share_one_server() {
    let (project, server) = Scripted::sample("HoldsInitialize");
    let mut client = project.mcp();
    let targets = ["greet", "lib.py:greet", "lib.py:1:5", "app.py:3:1", "demo//lib.py:greet"];
    let calls = targets.map(|target| client.start_references(target));
    server.wait_for_held_request();
    server.release();

    for call in calls {
        assert_eq!(client.reply(call).answer().sites(), PYTHON.confirmed_in(&["app"]));
    }
    project.write("later.py", PYTHON.caller);
    assert_eq!(client.references("greet").sites(), PYTHON.confirmed_in(&["app", "later"]));
    assert_eq!(server.launches(), 1);
}

#[test]
fn a_stubborn_server_ends_with_the_command() {
    let (project, server) = Scripted::sample("Lingers");
    assert_eq!(project.ask(&["references", "greet"]).coverage.confirmed, 2);
    server.wait_for_exit();
}

#[test]
fn a_stubborn_server_ends_when_the_client_hangs_up() {
    let (project, server) = Scripted::sample("Lingers");
    let mut client = project.mcp();
    assert_eq!(client.references("greet").coverage.confirmed, 2);
    assert!(client.hang_up().success());
    server.wait_for_exit();
}

#[test]
fn a_stubborn_server_ends_when_symnav_is_killed() {
    let (project, server) = Scripted::sample("Lingers");
    let mut client = project.mcp();
    assert_eq!(client.references("greet").coverage.confirmed, 2);
    client.kill();
    server.wait_for_exit();
}

#[test]
fn hanging_up_in_the_middle_of_a_query_ends_symnav_and_the_server() {
    let (project, server) = Scripted::sample("Holds");
    let mut client = project.mcp();
    client.start_references("greet");
    server.wait_for_held_request();
    assert!(client.hang_up().success());
    server.wait_for_exit();
}

fn a_real_server_and_its_children_end_when_symnav_is_killed(server: Server) {
    let project = server.sample();
    let mut client = project.mcp();
    assert_eq!(client.references("greet").coverage.confirmed, 2);
    let started = descendants(&living_processes(), client.process_id());
    assert!(!started.is_empty(), "symnav has no child");
    client.kill();

    // Nothing portable signals the end of a process that is not our own child, so this polls.
    let deadline = Instant::now() + PATIENCE;
    while let Some(survivor) = living_processes().iter().find(|process| started.contains(&process.id)) {
        assert!(Instant::now() < deadline, "process {} outlived symnav", survivor.id);
        thread::sleep(Duration::from_millis(20));
    }
}

struct Process {
    id: u32,
    parent: u32,
}

fn living_processes() -> Vec<Process> {
    let table = Output::of(Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "state="])).stdout;
    let parse = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, state] if state.starts_with('Z') => None,
        [id, parent, _] => Some(Process { id: id.parse().unwrap(), parent: parent.parse().unwrap() }),
        _ => panic!("ps printed `{row}`"),
    };
    table.lines().filter_map(parse).collect()
}

fn descendants(processes: &[Process], ancestor: u32) -> Vec<u32> {
    let children = processes.iter().filter(|process| process.parent == ancestor);
    children.flat_map(|child| descendants(processes, child.id).into_iter().chain([child.id])).collect()
}
