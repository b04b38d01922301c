//! A recorded run confirms the tests that ran a change and leaves out others, and hides none as it grows old.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::answer::{edit, impact};
use crate::harness::{Output, Project, in_repository};

const SHOP: &str = "LIMIT = 10


def is_on_sale():
    return False


def rebate(price):
    return price - 1


def surcharge(price):
    return price + 1


def total(price):
    if price > LIMIT or is_on_sale():
        return rebate(price)
    if price < 0:
        price = 0
        return surcharge(price)
    return price
";

const TESTS: &str = "import pytest
from shop import total


@pytest.mark.parametrize('price', [11, 12])
def test_dear(price):
    assert total(price) == price - 1


class TestCheap:
    def test_small(self):
        assert total(1)

    def test_negative(self):
        assert total(-1)
";

const DEAR: &str = "test_shop.py test_dear";
const NEGATIVE: &str = "test_shop.py TestCheap::test_negative";
const SMALL: &str = "test_shop.py TestCheap::test_small";

fn shop() -> Project {
    Project::new(&[("shop.py", SHOP), ("test_shop.py", TESTS), (".gitignore", "__pycache__\n.pytest_cache\n")])
}

#[track_caller]
fn python(project: &Project, args: &[&str]) {
    let mut python = project.isolated("python3");
    let output = Output::of(python.arg("-m").args(args).env("PYTHONPATH", in_repository(".tools/pytest")));
    assert_eq!(output.code, Some(0), "{output:#?}");
}

#[track_caller]
fn record(project: &Project) {
    python(project, &["pytest", "--cov=.", "--cov-context=test"]);
    project.json(&["coverage", "import", ".coverage"]);
}

#[test]
fn the_tests_that_ran_a_function_are_confirmed_and_the_others_counted() {
    let project = shop();
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, SMALL, DEAR]);
    record(&project);
    let answer = impact(&project, &["rebate"]);
    assert_eq!(answer.tests(), [DEAR]);
    assert_eq!(answer.0["tests"][0]["certainty"], "confirmed");
    assert_eq!(answer.0["recorded"], json!({"ran": 1, "left_out": 2, "changed_files": 0}));

    project.json(&["coverage", "clear"]);
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, SMALL, DEAR]);
}

#[test]
fn branches_and_coverages_own_contexts_are_read() {
    let project = shop();
    project.write("../coveragerc", "[run]\nbranch = true\ndynamic_context = test_function\nsource = .\n");
    python(&project, &["coverage", "run", "--rcfile=../coveragerc", "-m", "pytest"]);
    assert_eq!(project.json(&["coverage", "import", ".coverage"])["tests"], 3);
    assert_eq!(impact(&project, &["surcharge"]).tests(), [NEGATIVE]);
}

#[test]
fn an_edit_since_the_recording_brings_back_the_tests_that_got_to_it() {
    let project = shop();
    record(&project);
    edit(&project, "shop.py", "        price = 0\n", "        price = rebate(1)\n");
    assert!(impact(&project, &["rebate"]).tests().contains(&NEGATIVE.to_owned()));

    // It calls nothing new, but sends its callers another way.
    project.write("shop.py", SHOP.replace("return False", "return True"));
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, SMALL, DEAR]);
    project.write("shop.py", SHOP.replace("LIMIT = 10", "LIMIT = 0"));
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, SMALL, DEAR]);

    project.write("shop.py", format!("# Prices.\n\n{}", SHOP.replace("price + 1", "price + 2")));
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, DEAR]);
    assert_eq!(impact(&project, &[]).tests(), [NEGATIVE]);
}

#[test]
fn new_and_edited_tests_are_answered_from_source() {
    let project = shop();
    record(&project);
    edit(&project, "test_shop.py", "total(1)", "total(20)");
    project.write("test_new.py", "from shop import total\n\n\ndef test_new():\n    total(30)\n");
    assert_eq!(impact(&project, &["rebate"]).tests(), ["test_new.py test_new", SMALL, DEAR]);
}

#[test]
fn a_file_that_changed_before_the_import_rules_nothing_out() {
    let project = shop();
    python(&project, &["pytest", "--cov=.", "--cov-context=test"]);
    project.write("shop.py", SHOP.replace("return False", "return True"));
    let later = SystemTime::now() + Duration::from_secs(1);
    File::options().write(true).open(project.root().join("shop.py")).unwrap().set_modified(later).unwrap();
    assert_eq!(project.json(&["coverage", "import", ".coverage"])["changed_files"], json!(["shop.py"]));
    assert_eq!(impact(&project, &["rebate"]).tests(), [NEGATIVE, SMALL, DEAR]);
}

#[test]
fn what_ran_once_for_the_first_test_reaches_the_later_ones() {
    let library = "KEPT = {}\n\n\ndef connect():\n    return 1\n\n\ndef load():\n    return 2\n\n\ndef settings():\n    \
        if not KEPT:\n        KEPT['all'] = load()\n    return KEPT\n\n\ndef idle():\n    return 3\n";
    let tests = "import pytest\nfrom lib import connect, idle, settings\n\n\n@pytest.fixture(scope='session')\n\
        def db():\n    return connect()\n\n\ndef test_a(db):\n    settings()\n\n\ndef test_b(db):\n    settings()\n\n\n\
        def test_c():\n    idle()\n";
    let project = Project::new(&[("lib.py", library), ("test_lib.py", tests)]);
    record(&project);
    for target in ["connect", "load"] {
        assert_eq!(impact(&project, &[target]).tests(), ["test_lib.py test_a", "test_lib.py test_b"], "{target}");
    }
}

#[test]
fn a_run_at_import_reaches_only_the_readers_of_what_it_made() {
    let library = "import functools\n\n\ndef parse(text):\n    return int(text)\n\n\nLIMIT = parse('1')\n\n\n\
        def limit():\n    return LIMIT\n\n\nclass Form:\n    @functools.wraps(len)\n    def fill(self, text):\n        \
        self.value = parse(text) if text else 0\n";
    let tests = "from lib import Form, limit\n\n\ndef test_limit():\n    limit()\n\n\n\
        def test_filled():\n    Form().fill('2')\n\n\ndef test_empty():\n    Form().fill('')\n";
    let project = Project::new(&[("lib.py", library), ("test_lib.py", tests)]);
    record(&project);
    assert_eq!(impact(&project, &["parse"]).tests(), ["test_lib.py test_filled", "test_lib.py test_limit"]);
}

const GO: &[(&str, &str)] = &[
    ("go.mod", "module example.com/m\n"),
    (
        "m.go",
        "package m\n\nfunc Half(n int) int {\n\treturn n / 2\n}\n\nfunc Step(n int) int {\n\tif n%2 == 0 {\n\t\treturn Half(n)\n\t}\n\treturn n\n}\n",
    ),
    (
        "m_test.go",
        "package m\n\nimport \"testing\"\n\nfunc TestEven(t *testing.T) { Step(2) }\n\nfunc TestOdd(t *testing.T) { Step(1) }\n",
    ),
];

const LCOV: &str = "TN:TestEven/small\nSF:/ci/m/m.go\nFN:3,Half\nDA:3,1\nDA:4,1\nDA:8,1\nDA:9,1\nDA:11,0\nend_of_record\n\
    TN:TestOdd\nSF:/ci/m/m.go\nDA:3,0\nDA:4,0\nDA:8,1\nDA:9,0\nDA:11,1\nend_of_record\n";

#[test]
fn lcov_from_another_machine_is_read_however_it_was_saved() {
    let project = Project::new(GO);
    for text in [LCOV.to_owned(), format!("\u{feff}{}", LCOV.replace('\n', "\r\n").replace("/ci/m/", "C:\\ci\\m\\"))] {
        project.write("../lcov.info", text);
        assert_eq!(project.json(&["coverage", "import", "../lcov.info"])["tests"], 2);
        assert_eq!(impact(&project, &["Half"]).tests(), ["m_test.go TestEven"]);
    }
}

#[test]
fn a_bad_recording_is_refused_with_the_cause_and_the_earlier_one_stays() {
    let project = shop();
    record(&project);
    let database = fs::read(project.root().join(".coverage")).unwrap();
    python(&project, &["pytest", "--cov=."]);
    let nameless = fs::read(project.root().join(".coverage")).unwrap();
    for (content, cause) in [
        (&database[..database.len() / 3], "damaged"),
        (&nameless[..], "no test names"),
        (&b""[..], "empty"),
        (b"<coverage/>", "neither"),
        (b"TN:test_dear\nSF:shop.py\nDA:9,1\n", "cut short"),
        (b"TN:test_dear\nSF:shop.py\nDA:nine,1\nend_of_record\n", "line 3"),
        (b"TN:\nSF:shop.py\nDA:9,1\nend_of_record\n", "no test names"),
        (LCOV.as_bytes(), "another project"),
        (b"TN:test_elsewhere\nSF:shop.py\nDA:9,1\nend_of_record\n", "another project"),
    ] {
        project.write("../recording", content);
        let failure = project.expect_error("refused", &["coverage", "import", "../recording"]);
        assert!(failure.message.contains(cause), "{cause}: {}", failure.message);
    }
    project.expect_error("not_found", &["coverage", "import", "absent"]);
    assert_eq!(impact(&project, &["rebate"]).tests(), [DEAR]);
}
