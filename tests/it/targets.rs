//! The ways to name a symbol, and what happens when a name fits none or several.

use crate::harness::{PYTHON, Project, TYPESCRIPT};

const CART: &str = "\
class Cart:
    def total(self):
        return 0


class Invoice:
    def total(self):
        return Cart().total()
";

#[test]
fn every_form_of_target_names_the_same_symbol() {
    let project = Project::new(&[("shop/cart.py", CART)]);
    let absolute = format!("{}/shop/cart.py:Cart.total", project.root().display());
    let expected = project.ask(&["references", "Cart.total"]);
    assert_eq!(expected.symbol.id, "demo//shop/cart.py:Cart.total");
    assert_eq!(expected.symbol.place(), "shop/cart.py:2:9");
    assert_eq!(expected.sites(), ["shop/cart.py:8:23 confirmed"]);

    for target in [
        "Cart::total",
        "shop/cart.py:Cart.total",
        "./shop/cart.py:Cart.total",
        "shop/cart.py:2:9",
        "shop/cart.py:8:25",
        "demo//shop/cart.py:Cart.total",
        &absolute,
    ] {
        assert_eq!(project.ask(&["references", target]), expected, "{target}");
    }
}

#[test]
fn a_path_is_tried_against_the_folder_and_then_the_root() {
    let library = PYTHON.library;
    let project = Project::new(&[("lib.py", library), ("sub/lib.py", library), ("top.py", library)]);
    for (target, path) in [("lib.py:greet", "sub/lib.py"), ("top.py:greet", "top.py")] {
        assert_eq!(project.ask(&["references", target, "-C", "sub"]).symbol.path, path);
    }
}

#[test]
fn a_package_export_is_a_target() {
    let project = Project::new(&[
        ("core/package.json", r#"{"name": "@acme/core", "main": "index.ts"}"#),
        ("core/index.ts", "export { Cart as Basket } from './cart';\n"),
        ("core/cart.ts", "export class Cart {\n  total() {}\n}\n"),
    ]);
    let answer = project.ask(&["references", "@acme/core#Basket.total"]);
    assert_eq!(answer.symbol.id, "demo//core/cart.ts:Cart.total");
}

#[test]
fn an_ambiguous_member_lists_its_candidates() {
    let failure = Project::new(&[("cart.py", CART)]).expect_error("ambiguous", &["references", "total"]);
    assert_eq!(failure.candidates(), ["demo//cart.py:Cart.total", "demo//cart.py:Invoice.total"]);
}

#[test]
fn a_whole_name_wins_over_members_of_that_name() {
    let project = Project::new(&[("cart.py", CART), ("sums.py", "def total():\n    pass\n")]);
    assert_eq!(project.ask(&["references", "total"]).symbol.id, "demo//sums.py:total");
}

#[test]
fn one_name_in_two_languages_is_two_symbols() {
    let project = PYTHON.sample();
    project.write("lib.ts", TYPESCRIPT.library);
    project.write("app.ts", TYPESCRIPT.caller);

    let failure = project.expect_error("ambiguous", &["references", "greet"]);
    assert_eq!(failure.candidates(), ["demo//lib.py:greet", "demo//lib.ts:greet"]);
    for (id, language) in failure.candidates().into_iter().zip([PYTHON, TYPESCRIPT]) {
        assert_eq!(project.ask(&["references", id]).sites(), language.confirmed_in(&["app"]));
    }
}

#[test]
fn symbols_that_would_share_an_id_are_numbered() {
    let source = "\
export function run(fast: boolean) {
  if (fast) {
    const step = 2;
    return step;
  } else {
    const step = 1;
    return step;
  }
}
";
    let project = Project::new(&[("run.ts", source)]);
    let first = project.ask(&["references", "run.ts:3:11"]);
    let second = project.ask(&["references", "run.ts:6:11"]);
    assert_eq!(first.places(), ["run.ts:4:12"]);
    assert_eq!(second.places(), ["run.ts:7:12"]);
    assert!(second.symbol.id.starts_with("demo//run.ts:run.step~"), "{second:#?}");
    for answer in [first, second] {
        assert_eq!(project.ask(&["references", &answer.symbol.id]), answer);
    }
}

#[test]
fn every_id_in_an_answer_is_a_target() {
    let source = "\
import { greet } from './lib';

export const arrow = () => greet();
export const table = { entry() { greet(); } };
export default function () { greet(); }
export namespace outer {
  export class Inner {
    constructor() { greet(); }
    get size() { return greet(); }
    #secret() { greet(); }
  }
}
";
    let project = TYPESCRIPT.sample_named("my repo #1");
    project.write("app.ts", source);
    let answer = project.ask(&["callers", "greet"]);
    assert_eq!(answer.total, 6, "{answer:#?}");

    let ids: Vec<_> = answer.results.iter().filter_map(|site| site.enclosing.as_ref()).collect();
    assert!(ids.len() >= 5, "only the default export has no name: {answer:#?}");
    for id in ids {
        assert_eq!(&project.ask(&["references", id, "--sources", "syntax"]).symbol.id, id);
    }
}

#[test]
fn a_near_miss_is_an_error_with_a_suggestion() {
    let project = PYTHON.sample();
    for command in ["references", "callers", "definition"] {
        for target in ["greeet", "Greet", "lib.py:gret"] {
            let failure = project.expect_error("not_found", &[command, target]);
            assert_eq!(failure.candidates(), ["demo//lib.py:greet"], "{command} {target}");
        }
    }
}

#[test]
fn a_place_with_no_symbol_is_not_found() {
    let project = PYTHON.sample();
    project.write("notes.py", "# We greet here.\n");
    for (target, named) in [
        ("missing.py:greet", "missing.py"),
        ("app.py:2:1", "app.py"),
        ("app.py:900:1", "app.py"),
        ("app.py:3:900", "app.py"),
        ("notes.py:1:6", "notes.py"),
        ("elsewhere//lib.py:greet", "elsewhere"),
    ] {
        let failure = project.expect_error("not_found", &["references", target]);
        assert!(failure.message.contains(named), "{target}: {failure:#?}");
    }
}

#[test]
fn a_folder_of_repos_is_one_workspace_and_the_target_picks_the_repo() {
    let project = Project::new(&[]);
    for repo in ["one", "two"] {
        project.write(format!("../all/{repo}/lib.py"), PYTHON.library);
        project.write(format!("../all/{repo}/{repo}.py"), PYTHON.caller);
        project.git(&["init", &format!("../all/{repo}")]);
    }
    let failure = project.expect_error("ambiguous", &["-C", "../all", "references", "greet"]);
    assert_eq!(failure.candidates(), ["one//lib.py:greet", "two//lib.py:greet"]);

    let answer = project.ask(&["-C", "../all", "references", "two//lib.py:greet"]);
    assert_eq!(answer.sites(), PYTHON.confirmed_in(&["two"]));
    assert!(answer.results.iter().all(|site| site.repo == "two"), "{answer:#?}");
}
