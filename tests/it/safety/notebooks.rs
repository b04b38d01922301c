//! The code cells of a notebook are code, and the rest of it is not.

use serde_json::{Value, json};

use super::{apply, assert_holds, read};
use crate::harness::{PYTHON, Project};

fn notebook(cells: &[(&str, Value)]) -> Value {
    let cell = |(kind, source): &(&str, Value)| json!({"cell_type": kind, "metadata": {}, "outputs": [{"text": "greet()"}], "source": source});
    json!({"cells": Vec::from_iter(cells.iter().map(cell)), "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
}

fn sample() -> Value {
    notebook(&[
        ("markdown", json!(["Call greet() first"])),
        ("code", json!("%matplotlib inline\nfrom lib import greet as hello, greet\ngreet()")),
        ("code", json!(["if \"a\":\n", "\tgreet()\n", "    # greet\n", "print(f\"{hello()}\", \"greet me\")"])),
        ("code", json!(["def other(greet):\n", "    return greet()"])),
    ])
}

/// The few characters at each site, as the file has them.
fn words(project: &Project) -> Vec<String> {
    let (text, answer) = (read(project, "a.ipynb"), project.ask(&["references", "lib.py:greet"]));
    let word = |site: &crate::harness::Site| {
        let rest = &text.lines().nth(site.line - 1).unwrap()[site.column - 1..];
        format!("{} {}", &rest[..7], site.certainty)
    };
    answer.results.iter().map(word).collect()
}

#[test]
fn uses_in_cells_are_listed_at_their_places_in_the_file() {
    for text in [format!("{:#}", sample()), sample().to_string()] {
        let project = Project::new(&[("lib.py", PYTHON.library), ("a.ipynb", &text)]);
        let expected =
            ["greet a", "hello, ", r"greet\n", "greet()", "greet()", "hello()"].map(|it| format!("{it} likely"));
        assert_eq!(words(&project), expected);
        assert_holds(&project.expect_error("refused", &["refactor", "delete", "lib.py:greet"]).message, "a.ipynb");
    }
}

#[test]
fn a_rename_changes_the_cells_and_nothing_else() {
    let project = Project::new(&[("lib.py", PYTHON.library), ("a.ipynb", &format!("{:#}", sample()))]);
    apply(&project, &["rename", "lib.py:greet", "hail", "--possible=likely"]);
    let mut expected = sample();
    expected["cells"][1]["source"] = json!("%matplotlib inline\nfrom lib import hail as hello, hail\nhail()");
    expected["cells"][2]["source"][1] = json!("\thail()\n");
    assert_eq!(read(&project, "a.ipynb"), format!("{expected:#}"));
}

#[test]
fn a_move_updates_the_imports_of_cells() {
    let project = Project::new(&[("lib.py", PYTHON.library), ("a.ipynb", &sample().to_string())]);
    apply(&project, &["refactor", "move", "lib.py", "words.py"]);
    assert_eq!(read(&project, "a.ipynb"), sample().to_string().replace("from lib", "from words"));
}

#[test]
fn a_name_in_a_magic_or_in_a_broken_notebook_is_possible() {
    let magic = notebook(&[("code", json!(["%timeit greet()"]))]).to_string();
    for text in [magic.as_str(), "<<<<<<< HEAD\n{\"cells\": [{\"source\": \"x\\ngreet()\""] {
        let project = Project::new(&[("lib.py", PYTHON.library), ("a.ipynb", text)]);
        assert_eq!(words(&project), ["greet() possible"]);
    }
}

#[test]
fn a_symbol_of_a_notebook_is_not_cut_out_of_its_json() {
    let cells = notebook(&[("code", json!(["def lonely():\n", "    pass\n"]))]);
    let project = Project::new(&[("a.ipynb", &format!("{cells:#}"))]);
    project.expect_error("refused", &["refactor", "replace", "lonely", "def lonely():\n    return 1"]);
}

#[test]
fn a_cell_of_another_kernel_is_matched_by_word() {
    let mut cells = notebook(&[("markdown", json!("greet")), ("code", json!(["x <- py$greet()"]))]);
    cells["metadata"] = json!({"kernelspec": {"language": "R"}});
    let project = Project::new(&[("lib.py", PYTHON.library), ("a.ipynb", &cells.to_string())]);
    assert_eq!(words(&project), ["greet() possible"]);
}
