//! `outline` lists what a file declares, without its imports, parameters and locals.

use serde::Deserialize;
use serde_json::json;

use crate::harness::{PYTHON, Project};

#[derive(Debug, Deserialize)]
struct Entry {
    id: String,
    name: String,
    kind: String,
    repo: String,
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    depth: usize,
    signature: String,
}

/// The outline of a project of one file. Each entry must point at its name and be a valid target.
#[track_caller]
fn outline(path: &str, lines: &[&str]) -> Vec<Entry> {
    let project = Project::new(&[(path, &(lines.join("\n") + "\n"))]);
    let answer = project.json(&["outline", path]);
    let entries = Vec::<Entry>::deserialize(&answer["results"]).unwrap_or_else(|error| panic!("{error} in {answer:#}"));
    for entry in &entries {
        assert_eq!((&*entry.repo, &*entry.path), ("demo", path));
        let rest: String = lines[entry.line - 1].chars().skip(entry.column - 1).collect();
        assert!(rest.starts_with(&entry.name) && entry.signature.contains(&entry.name), "{entry:#?}");
        let found = project.json(&["definition", &entry.id, "--sources", "syntax"]);
        assert_eq!(found["symbol"]["id"], *entry.id);
    }
    entries
}

/// Each entry as `KIND NAME LINE-END`, indented by its depth.
fn rows(entries: &[Entry]) -> Vec<String> {
    let row = |it: &Entry| format!("{}{} {} {}-{}", "  ".repeat(it.depth), it.kind, it.name, it.line, it.end_line);
    entries.iter().map(row).collect()
}

/// Asserts that the last entry's signature holds this text, and nothing of the body.
#[track_caller]
fn assert_last_signature(entries: &[Entry], expected: &str) {
    let signature = &entries.last().unwrap().signature;
    assert!(signature.contains(expected) && !signature.contains("local"), "{signature}");
}

#[test]
fn python_has_classes_methods_and_variables() {
    let source = [
        "import json",
        "LIMIT = 10",
        "class Cart:",
        "    size: int = 0",
        "    def __init__(self): ...",
        "    def clear(self): ...",
        "def add(price: int) -> int:",
        "    local = price",
        "    return local",
    ];
    let entries = outline("lib.py", &source);
    let expected = [
        "variable LIMIT 2-2",
        "class Cart 3-6",
        "  field size 4-4",
        "  constructor __init__ 5-5",
        "  method clear 6-6",
        "function add 7-9",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "add(price: int) -> int");
}

#[test]
fn typescript_has_interfaces_types_and_namespaces() {
    let source = [
        "import { other } from './other';",
        "export type Step = 1 | 2;",
        "export enum Mode {}",
        "export interface Sink {",
        "  emit(line: string): void;",
        "}",
        "export class Cart {",
        "  size = 0;",
        "  constructor() {}",
        "}",
        "namespace Shop {",
        "  export const limit = 10;",
        "}",
        "export function add(price: number): number {",
        "  const local = price;",
        "  return local;",
        "}",
    ];
    let entries = outline("lib.ts", &source);
    let expected = [
        "type Step 2-2",
        "enum Mode 3-3",
        "interface Sink 4-6",
        "  method emit 5-5",
        "class Cart 7-10",
        "  field size 8-8",
        "  constructor constructor 9-9",
        "module Shop 11-13",
        "  variable limit 12-12",
        "function add 14-17",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "add(price: number): number");
}

#[test]
fn javascript_leaves_out_what_it_requires() {
    let source = [
        "const { other } = require('./other');",
        "class Cart {",
        "  clear() {}",
        "}",
        "function add(price) {",
        "  const local = price;",
        "}",
    ];
    let entries = outline("lib.js", &source);
    assert_eq!(rows(&entries), ["class Cart 2-4", "  method clear 3-3", "function add 5-7"]);
    assert_last_signature(&entries, "add(price)");
}

#[test]
fn rust_has_traits_modules_and_macros() {
    let source = [
        "use std::fmt::Debug;",
        "pub type Step = u32;",
        "pub enum Never {}",
        "pub trait Sink {",
        "    fn emit(&self, line: &str);",
        "}",
        "pub struct Cart {",
        "    size: u32,",
        "}",
        "impl Cart {",
        "    fn clear(&self) {}",
        "}",
        "mod shop {",
        "    const LIMIT: u32 = 10;",
        "}",
        "macro_rules! nothing { () => {}; }",
        "pub fn add(price: u32) -> u32 {",
        "    let local = price;",
        "    local",
        "}",
    ];
    let entries = outline("src/lib.rs", &source);
    let expected = [
        "type Step 2-2",
        "enum Never 3-3",
        "interface Sink 4-6",
        "  method emit 5-5",
        "class Cart 7-9",
        "  field size 8-8",
        "  method clear 11-11",
        "module shop 13-15",
        "  variable LIMIT 14-14",
        "macro nothing 16-16",
        "function add 17-20",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "add(price: u32) -> u32");
}

#[test]
fn go_has_methods_under_their_receivers() {
    let source = [
        "package demo",
        "import \"strings\"",
        "const Limit = 10",
        "type Step = int",
        "type Sink interface {",
        "\tEmit(line string)",
        "}",
        "type Cart struct {",
        "\tnames strings.Builder",
        "}",
        "func (c *Cart) Clear() {}",
        "func Add(price int) int {",
        "\tlocal := price",
        "\treturn local",
        "}",
    ];
    let entries = outline("lib.go", &source);
    let expected = [
        "variable Limit 3-3",
        "type Step 4-4",
        "interface Sink 5-7",
        "  method Emit 6-6",
        "class Cart 8-10",
        "  field names 9-9",
        "  method Clear 11-11",
        "function Add 12-15",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "Add(price int) int");
}

#[test]
fn c_has_macros_structs_and_unions() {
    let source = [
        "#include <stdio.h>",
        "#define LIMIT 10",
        "typedef int step_t;",
        "struct cart {",
        "    int size;",
        "};",
        "union number { int whole; };",
        "static int retries = 3;",
        "int add(int price) {",
        "    int local = price;",
        "    return local;",
        "}",
    ];
    let entries = outline("lib.c", &source);
    let expected = [
        "macro LIMIT 2-2",
        "type step_t 3-3",
        "class cart 4-6",
        "  field size 5-5",
        "class number 7-7",
        "  field whole 7-7",
        "variable retries 8-8",
        "function add 9-12",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "int add(int price)");
}

#[test]
fn cpp_has_namespaces_and_constructors() {
    let source = [
        "#include <string>",
        "using std::string;",
        "namespace shop {",
        "enum class Mode {};",
        "class Cart {",
        "    int size;",
        "    Cart() {}",
        "    void clear();",
        "};",
        "}",
        "template <typename T> T add(T price) {",
        "    T local = price;",
        "    return local;",
        "}",
    ];
    let entries = outline("lib.cpp", &source);
    let expected = [
        "module shop 3-10",
        "  enum Mode 4-4",
        "  class Cart 5-9",
        "    field size 6-6",
        "    constructor Cart 7-7",
        "    method clear 8-8",
        "function add 11-14",
    ];
    assert_eq!(rows(&entries), expected);
    assert_last_signature(&entries, "T add(T price)");
}

#[test]
fn the_tool_takes_a_path_and_answers_like_the_command() {
    let project = PYTHON.sample();
    let answer = project.mcp().call("outline", &json!({"path": "lib.py", "format": "json"})).json();
    assert_eq!(answer["results"][0]["id"], "demo//lib.py:greet");
    assert_eq!(answer, project.json(&["outline", "lib.py"]));
}

#[test]
fn a_missing_file_is_named() {
    let failure = PYTHON.sample().expect_error("not_found", &["outline", "nowhere.py"]);
    assert!(failure.message.contains("nowhere.py"), "{failure:#?}");
}

#[test]
fn java_keeps_a_field_apart_from_its_method() {
    let lines = [
        "package shop;",
        "import java.util.List;",
        "class Cart<T> {",
        "  int size;",
        "  Cart() {}",
        "  enum State { OPEN }",
        "  int size(int extra) { int local = 1; return local; }",
        "}",
    ];
    let expected = [
        "class Cart 3-8",
        "  field size 4-4",
        "  constructor Cart 5-5",
        "  enum State 6-6",
        "    field OPEN 6-6",
        "  method size 7-7",
    ];
    assert_eq!(rows(&outline("Cart.java", &lines)), expected);
}

#[test]
fn kotlin_lists_a_companion_with_its_class() {
    let lines = [
        "package shop",
        "interface Priced",
        "class Cart(val size: Int) {",
        "  companion object {",
        "    fun empty() = Cart(0)",
        "  }",
        "}",
        "fun Cart.total(extra: Int) { val local = 1 }",
    ];
    let expected =
        ["interface Priced 2-2", "class Cart 3-7", "  field size 3-3", "  method empty 5-5", "function total 8-8"];
    assert_eq!(rows(&outline("Cart.kt", &lines)), expected);
}

#[test]
fn scala_lists_traits_classes_and_objects() {
    let lines = [
        "package shop",
        "trait Priced { def price: Int }",
        "case class Cart(size: Int)",
        "object Till {",
        "  def total(extra: Int) = { val local = 1; local }",
        "}",
    ];
    let expected = [
        "interface Priced 2-2",
        "  method price 2-2",
        "class Cart 3-3",
        "  field size 3-3",
        "class Till 4-6",
        "  method total 5-5",
    ];
    assert_eq!(rows(&outline("Cart.scala", &lines)), expected);
}

#[test]
fn csharp_lists_the_types_of_a_namespace() {
    let lines = [
        "namespace Shop.Sales {",
        "  class Cart {",
        "    public int Size { get; set; }",
        "    Cart() {}",
        "    int Total(int extra) { var local = 1; return local; }",
        "  }",
        "}",
    ];
    let expected = ["class Cart 2-6", "  field Size 3-3", "  constructor Cart 4-4", "  method Total 5-5"];
    assert_eq!(rows(&outline("Cart.cs", &lines)), expected);
}

#[test]
fn php_lists_promoted_properties() {
    let lines = [
        "<?php",
        "namespace Shop;",
        "class Cart {",
        "  function __construct(private int $size) {}",
        "}",
        "function total($extra) { $local = 1; }",
    ];
    let expected = ["class Cart 3-5", "  constructor __construct 4-4", "  field size 4-4", "function total 6-6"];
    assert_eq!(rows(&outline("Cart.php", &lines)), expected);
}
