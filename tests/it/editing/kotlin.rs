//! Kotlin's names and moves. The names of facade classes are those that its compiler gives.

use super::plan::{BY_SYNTAX, Plan, assert_refused};
use super::sample::Sample;

const GREET: &str = "-- src/main/kotlin/a/Foo.kt --\npackage a\nfun greet() {}\n";

fn renaming(to: &str) -> [&str; 4] {
    ["refactor", "move", "src/main/kotlin/a/Foo.kt", to]
}

const TO_BAR: [&str; 4] = ["refactor", "move", "src/main/kotlin/a/Foo.kt", "src/main/kotlin/a/Bar.kt"];

/// The move must wait for a decision, and then give the sample's other side.
#[track_caller]
fn check_doubtful(text: &str) -> Plan {
    let sample = Sample::new(text);
    let plan = Plan::of(&sample.project, &TO_BAR);
    plan.assert_blocked_by(&sample.project, "possible use");
    sample.check_by_syntax(&TO_BAR);
    plan
}

#[test]
fn a_hard_keyword_of_kotlin_or_java_is_no_name() {
    let project = Sample::new(GREET).project;
    for name in ["fun", "val", "when", "object", "in", "typealias", "typeof", "static", "int"] {
        assert_refused(&project, &[&["rename", "greet", name][..], &BY_SYNTAX].concat(), &["keyword"]);
    }
    assert_refused(&project, &[&["rename", "greet", "a$b"][..], &BY_SYNTAX].concat(), &["not a valid name"]);
}

#[test]
fn a_soft_keyword_is_a_name() {
    Sample::new("-- a.kt --\nfun «greet→field»() {}\n").check_by_syntax(&["rename", "greet", "field"]);
}

#[test]
fn a_new_folder_changes_no_code() {
    let text = "
-- src/main/kotlin/«a→b»/Foo.kt --
package a
fun greet() {}
-- src/main/kotlin/c/Use.kt --
package c
import a.greet
-- src/main/java/c/Call.java --
package c;
class Call { void run() { a.FooKt.greet(); } }
";
    Sample::new(text).check(&renaming("src/main/kotlin/b/"));
    Sample::new(text).check(&["refactor", "move", "src/main/kotlin/a", "src/main/kotlin/b"]);
}

#[test]
fn java_callers_follow_the_facade() {
    let text = r#"
-- src/main/kotlin/a/«Foo→my-utils».kt --
// @file:JvmName("Unused")
package a
fun greet() {}
-- src/main/kotlin/z/Foo.kt --
package z
fun greet() {}
-- src/main/java/a/Near.java --
package a;
class Near { void run() { «FooKt→My_utilsKt».greet(); z.FooKt.greet(); } }
-- src/main/java/a/Other.java --
package a;
import z.FooKt;
class Other { void run() { FooKt.greet(); a.«FooKt→My_utilsKt».greet(); } }
-- src/main/java/c/Far.java --
package c;
import a.«FooKt→My_utilsKt»;
import static a.«FooKt→My_utilsKt».greet;
class Far { Runnable run = «FooKt→My_utilsKt»::greet; }
-- src/main/java/c/Star.java --
package c;
import a.*;
class Star { Object type = «FooKt→My_utilsKt».class; }
-- src/main/java/z/Own.java --
package z;
class Own { void run() { FooKt.greet(); } }
"#;
    Sample::new(text).check(&renaming("src/main/kotlin/a/my-utils.kt"));
}

#[test]
fn a_jvm_name_keeps_the_facade() {
    for annotation in [r#"@file:JvmName("FooKt")"#, r#"@file:[Suppress("x") JvmName("FooKt")]"#] {
        let caller = "-- src/main/java/Call.java --\nclass Call { void run() { a.FooKt.greet(); } }\n";
        let text = format!("-- src/main/kotlin/a/«Foo→Bar».kt --\n{annotation}\npackage a\nfun greet() {{}}\n{caller}");
        Sample::new(&text).check(&TO_BAR);
    }
}

#[test]
fn a_string_that_names_the_facade_is_a_possible_use() {
    let text = r#"
-- src/main/kotlin/a/«Foo→Bar».kt --
package a
fun main() {}
-- build.gradle.kts --
application { mainClass = "a.«FooKt→BarKt»" }
val entry = "$group.«FooKt→BarKt»"
val other = "z.FooKt"
-- pom.xml --
<project><mainClass>a.«FooKt→BarKt»</mainClass></project>
"#;
    let expected = ["build.gradle.kts:1 possible", "build.gradle.kts:2 possible", "pom.xml:1 possible"];
    assert_eq!(check_doubtful(text).leftovers(), expected);
}

#[test]
fn a_facade_that_cannot_be_renamed_is_kept() {
    let moved = r#"
-- src/main/kotlin/a/«Foo→Bar».kt --
«→@file:JvmName("FooKt")
»package a
fun greet() {}
-- src/main/java/Call.java --
class Call { void run() { a.FooKt.greet(); } }
"#;
    for obstacle in [
        "-- src/main/kotlin/b/bar.kt --\npackage a\nfun wave() {}\n",
        "-- src/main/kotlin/a/Baz.kt --\n@file:JvmName(\"BarKt\")\npackage a\nfun wave() {}\n",
        "-- tool/src/main/kotlin/a/Foo.kt --\npackage a\nfun wave() {}\n",
        "-- pom.xml --\n<project><mainClass>${project.groupId}.FooKt</mainClass></project>\n",
    ] {
        check_doubtful(&format!("{moved}{obstacle}"));
    }
}

#[test]
fn two_parts_of_a_multifile_class_cannot_share_a_name() {
    let header = "@file:JvmName(\"All\")\n@file:JvmMultifileClass\npackage a\n";
    let part = |path: &str, name: &str| format!("-- src/main/kotlin/{path} --\n{header}fun {name}() {{}}\n");
    let project = Sample::new(&(part("a/Foo.kt", "greet") + &part("b/Bar.kt", "wave"))).project;
    Plan::by_syntax(&project, &TO_BAR).assert_blocked_by(&project, "cannot write the edit");
}

#[test]
fn what_the_build_may_not_follow_is_refused() {
    let others = "-- build.gradle.kts --\n-- tools/run.main.kts --\nprintln()\n-- loose/A.kt --\nclass A\n";
    let project = Sample::new(&format!("{GREET}{others}")).project;
    for to in ["src/test/kotlin/a/", "lib/src/main/kotlin/a/", "src/main/resources/", "Foo.kt"] {
        assert_refused(&project, &renaming(to), &["source set or module"]);
    }
    assert_refused(&project, &renaming("src/main/kotlin/a/Foo.kts"), &["another extension"]);
    for (from, to, why) in [
        ("build.gradle.kts", "other.gradle.kts", "Gradle finds its scripts"),
        ("tools", "scripts", "script is run by its path"),
        ("loose/A.kt", "other/A.kt", "renamed in its folder"),
        ("src/main/kotlin", "src/main/code", "renamed in its folder"),
    ] {
        assert_refused(&project, &["refactor", "move", from, to], &[why]);
    }
}
