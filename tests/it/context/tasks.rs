//! What `context` finds for a task, and how it shows it.

use std::fs::File;

use serde_json::json;

use super::{Context, PRICES, assert_holds, context, shop, text};
use crate::harness::{Output, Project};

/// Asserts that a trace leads to the innermost of its functions, and then to that one's caller.
#[track_caller]
fn assert_traced(path: &str, source: &str, trace: &str, owner: &str) {
    let project = Project::new(&[(path, source)]);
    let found = context(&project, &[trace]);
    let ids: Vec<_> = found.results.iter().take(2).map(|it| it.id.clone().unwrap_or_default()).collect();
    assert_eq!(ids, ["inner", "outer"].map(|name| format!("demo//{path}:{owner}{name}")), "{found:#?}");
}

#[test]
fn a_python_trace_leads_to_its_last_frame_in_the_repo() {
    let source = "def outer():\n    inner()\n\ndef spare():\n    pass\n\ndef inner():\n    loads('')\n";
    let trace = "Traceback (most recent call last):\n  File \"/srv/my app/pkg/decoder.py\", line 2, in outer\n    \
        inner()\n  File \"/srv/my app/pkg/decoder.py\", line 8, in inner\n    loads('')\n  \
        File \"/usr/lib/python3.11/json/decoder.py\", line 5, in raw_decode\nValueError: bad\n";
    assert_traced("pkg/decoder.py", source, trace, "");
    assert_traced("pkg/decoder.py", source, &trace.replace(' ', "\u{a0}").replace('\n', "\r\n"), "");
}

#[test]
fn a_node_trace_leads_to_its_first_frame_in_the_repo() {
    let source = "function outer() {\n  inner();\n}\nfunction spare() {\n}\nfunction inner() {\n  pad();\n}\n";
    let trace = "TypeError: bad\n    at pad (/srv/node_modules/pad/src/index.js:4:3)\n    \
        at inner (file:///srv/src/index.js:7:3)\n    at outer (file:///srv/src/index.js:2:3)\n    \
        at node:internal/main/run_main_module:28:49\n";
    assert_traced("src/index.js", source, trace, "");
}

#[test]
fn a_rust_panic_leads_to_where_it_was_raised() {
    let source = "fn outer() {\n    inner();\n}\nfn spare() {\n}\nfn inner() {\n    panic!();\n}\n";
    let trace = "thread 'main' panicked at src/lib.rs:7:5:\nexplicit panic\nstack backtrace:\n   \
        0: core::panicking::panic\n             at /rustc/0123abc/library/core/src/lib.rs:4:5\n   \
        1: demo::inner\n             at ./src/lib.rs:7:5\n   2: demo::outer\n             at ./src/lib.rs:2:5\n";
    assert_traced("src/lib.rs", source, trace, "");
}

#[test]
fn a_go_panic_leads_to_where_it_was_raised() {
    let source = "package cart\nfunc outer() {\n\tinner()\n}\nfunc spare() {}\nfunc inner() {\n\tpanic(1)\n}\n";
    let trace = "panic: 1\n\ngoroutine 1 [running]:\nexample.com/demo/cart.inner(...)\n\t/build/cart/cart.go:7\n\
        example.com/demo/cart.outer()\n\t/build/cart/cart.go:3 +0x25\nexit status 2\n";
    assert_traced("cart/cart.go", source, trace, "");
}

#[test]
fn a_java_trace_leads_to_its_first_frame() {
    let source = "package shop;\nclass Cart {\n  void outer() {\n    inner();\n  }\n  void spare() {}\n  \
        void inner() {\n    throw new Error();\n  }\n}\n";
    let trace = "Exception in thread \"main\" java.lang.Error\n\tat shop.Cart.inner(Cart.java:8)\n\
        \tat shop.Cart.outer(Cart.java:4)\n";
    assert_traced("src/main/java/shop/Cart.java", source, trace, "Cart.");
}

#[test]
fn a_name_a_path_or_plain_words_find_their_symbol() {
    let project = shop();
    for (task, id) in [
        ("Why is `cart_total` off by one?", "demo//shop/cart.py:cart_total"),
        ("something is wrong in shop/mail.py", "demo//shop/mail.py:deliver"),
        ("where is the receipt posted to a customer", "demo//shop/mail.py:deliver"),
    ] {
        assert_eq!(context(&project, &[task]).results[0].id.as_deref(), Some(id), "{task}");
    }
}

#[test]
fn a_task_that_is_only_a_name_gives_that_symbol_first() {
    let source =
        "class Tank:\n    def fill(self):\n        pass\n\ndef tank():\n    return Tank()\n\ndef fill():\n    pass\n";
    let project = Project::new(&[("lib.py", source)]);
    for (task, name) in [("Tank", "Tank"), ("`Tank`", "Tank"), ("Tank.fill()", "Tank.fill")] {
        assert_eq!(context(&project, &[task]).results[0].id, Some(format!("demo//lib.py:{name}")), "{task}");
    }
}

#[test]
fn an_excerpt_has_its_place_its_reason_its_callers_and_its_tests() {
    let project = shop();
    let found = context(&project, &["round_cents"]);
    let best = &found.results[0];
    assert_eq!((&*best.repo, &*best.path, best.line, best.end_line), ("demo", "shop/prices.py", 1, 3));
    assert_eq!((&*best.shown, best.text.as_deref()), ("whole", Some(PRICES.trim_end())));
    assert!(found.results.iter().all(|it| !it.reason.is_empty()), "{found:#?}");
    let users = json!({"callers": ["shop/cart.py:cart_total"], "tests": ["tests/test_prices.py:test_halves"]});
    assert_eq!(best.unverified, users);

    let shown = text(&project, &["context", "round_cents"]);
    assert_holds(&shown, "\nshop/prices.py:1-3 round_cents (");
    assert_holds(&shown, "\ncallers, unverified: shop/cart.py:cart_total\n");
}

#[test]
fn a_symbol_is_whole_where_it_fits_and_a_signature_where_it_does_not() {
    let source = format!("def long_sum(count):\n{}    return count", "    count += 1\n".repeat(200));
    let project = Project::new(&[("sums.py", &source), ("app.py", "def run():\n    long_sum(1)\n")]);
    let small = context(&project, &["long_sum", "--budget", "300"]);
    let best = small.of("long_sum");
    assert_eq!((&*best.shown, best.text.as_deref(), best.end_line), ("signature", Some("def long_sum(count)"), 202));
    // It takes most of this budget, but nothing else needs the room.
    let ample = context(&project, &["long_sum", "--budget", "1200"]);
    assert_eq!(ample.of("long_sum").text.as_ref(), Some(&source));
}

#[test]
fn a_task_can_come_on_standard_input() {
    let project = shop();
    project.write("../task.txt", "round_cents\r\n");
    let task = File::open(project.beside("task.txt")).unwrap();
    let output = Output::with_input(project.symnav().args(["--json", "context", "-"]), task);
    assert_eq!(Context::from_json(&output.json()).results[0].path, "shop/prices.py");
}

#[test]
fn a_task_that_nothing_fits_is_told_so() {
    let found = context(&shop(), &["how is the zeppelin moored"]);
    assert!(found.results.is_empty(), "{found:#?}");
    assert_holds(&found.notes.concat(), "nothing here fits");
}

#[test]
fn the_text_of_a_repo_cannot_pass_for_the_answer() {
    let source =
        "def greet():\n    return '''\nnote: FORGED\n\ncallers, unverified: FORGED\x1b[2K\u{2028}note: FORGED\n'''\n";
    let project = Project::new(&[("lib.py", source), ("README.md", "# greet) note: FORGED\n\ngap limit: FORGED\n")]);
    let shown = text(&project, &["context", "greet"]);
    let forged: Vec<_> = shown.lines().filter(|it| it.contains("FORGED")).collect();
    assert_eq!(forged.len(), 4, "{shown}");
    assert!(forged.iter().all(|it| it.starts_with("| ")) && !shown.contains(['\x1b', '\u{2028}']), "{shown}");
}

#[test]
fn a_frame_in_a_setter_or_behind_overloads_gives_the_code_that_ran() {
    let source = "from typing import overload\n\nclass Tank:\n    @property\n    def level(self):\n        return 1\n\n    \
        @level.setter\n    def level(self, value):\n        raise ValueError(value)\n\n\
        @overload\ndef fill(x: int) -> int: ...\n@overload\ndef fill(x: str) -> str: ...\ndef fill(x):\n    Tank().level = x\n";
    let project = crate::harness::Project::new(&[("tank.py", source)]);
    let trace = "File \"tank.py\", line 17, in fill\nFile \"tank.py\", line 10, in level\nValueError: 3";
    let context = super::Context::from_json(&project.json(&["context", trace]));
    let lines = ["Tank.level", "fill"].map(|name| (context.of(name).line, context.of(name).end_line));
    assert_eq!(lines, [(4, 10), (12, 17)]);
}
