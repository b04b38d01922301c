"""Whether `impact` lists the tests that really execute a function, and how few others.

  selection   functions drawn from eight packages, against runs of their own suites
  recorded    the same for the Python packages, with their coverage
  edited      the same with coverage that was recorded 20 edits earlier
  outdated    the same with the coverage of their previous release
  django      where three known test files rank, and the time and size of the answer

The runs are kept in the corpus folder, under `.truth`.
"""

import argparse
import ast
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from harness import suites
from harness.mcp import Client, Json, McpError
from harness.report import Report, table
from harness.source import Place, read_line
from harness.subject import corpus, run_symnav, scratch_copy, start_symnav
from harness.suites import Run, Test

# Part of the cache's key: raise it after changing how the suites are run or recorded.
RULES_VERSION = 1

# Far above the default, so that a slow machine gives a slow answer instead of a partial one.
TIMEOUT_SECONDS = 240

DJANGO_TARGET = "url_has_allowed_host_and_scheme"
DJANGO_TESTS = [
    "tests/auth_tests/test_views.py",
    "tests/view_tests/tests/test_i18n.py",
    "tests/utils_tests/test_http.py",
]
WARM_REPEATS = 10
EDITS = 20


class Project(NamedTuple):
    corpus_set: str
    run: Callable[[Path, Path], Run]
    held_out: bool = False


PROJECTS = {
    "flask": Project("pallets", suites.run_pytest),
    "werkzeug": Project("pallets", suites.run_pytest),
    "click": Project("pallets", suites.run_pytest),
    "tomlkit": Project("suites", suites.run_pytest),
    "zod": Project("zod", suites.run_vitest),
    "http": Project("hyper", suites.run_cargo_test),
    "sqlparse": Project("suites", suites.run_pytest, held_out=True),
    "cobra": Project("cobra", suites.run_go_test, held_out=True),
}


class Score(NamedTuple):
    none_missed: bool
    first_ten: bool
    selected: float
    ideal: float


class Targets(NamedTuple):
    none_missed: float
    first_ten: float
    above_ideal: float


FROM_SOURCE = Targets(none_missed=0.97, first_ten=0.92, above_ideal=0.25)
WITH_RECORDING = Targets(none_missed=1, first_ten=0.92, above_ideal=0.05)
HEADER = ["Project", "Functions", "Tests", "None missed", "First ten", "Share of suite", "Ideal"]


def main() -> int:
    options = parse_options()
    report = Report()
    try:
        if "selection" in options.parts:
            print(measure(options.projects, from_source, FROM_SOURCE, options), end="\n\n")
        names = [name for name in options.projects if PROJECTS[name].run is suites.run_pytest]
        recordings: dict[str, Callable[[Path], AbstractContextManager[Path]]] = {
            "recorded": with_recording,
            "edited": with_edited_recording,
            "outdated": with_old_recording,
        }
        for part, workspace_of in recordings.items():
            if part in options.parts:
                print(measure(names, workspace_of, WITH_RECORDING, options), end="\n\n")
        if "django" in options.parts:
            measure_django(report, corpus("django"))
            print(report)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1
    return int(report.failed)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = ["selection", "recorded", "edited", "outdated", "django"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--functions", type=int, default=60, help="how many from each project")
    parser.add_argument("--seed", type=int, default=2, help="draws other functions")
    parser.add_argument("--verbose", action="store_true", help="score each function too")
    return parser.parse_args()


def measure(
    names: Sequence[str],
    workspace_of: Callable[[Path], AbstractContextManager[Path]],
    targets: Targets,
    options: argparse.Namespace,
) -> str:
    rows: list[list[str]] = []
    every_score: list[Score] = []
    for name in names:
        project = PROJECTS[name]
        root = corpus(project.corpus_set)
        root = root if root.name == name else root / name
        run = cached_run(project, root)
        functions = sorted(run.executed)
        random.Random(options.seed).shuffle(functions)
        del functions[options.functions :]

        scores = []
        with workspace_of(root) as workspace, start_symnav(python="ty") as symnav:
            for function in functions:
                listed = expand(impact(symnav, workspace, str(function))["tests"], run.tests)
                scores.append(score(listed, function, run))
                if options.verbose:
                    print(describe(root, function, listed, run), file=sys.stderr)

        label = f"{name} (held out)" if project.held_out else name
        sizes = [f"{len(functions)} of {len(run.executed)}", str(len(run.tests))]
        rows.append([label, *sizes, *judged(scores, targets)])
        every_score += scores
    rows.append(["All", str(len(every_score)), "", *judged(every_score, targets)])
    return f"{table(HEADER, rows)}\n\nFunctions drawn with seed {options.seed}."


def from_source(root: Path) -> AbstractContextManager[Path]:
    return nullcontext(root)


@contextmanager
def with_recording(root: Path) -> Iterator[Path]:
    with scratch_copy(root) as copy:
        with scratch_copy(copy) as recorded:
            database = suites.record_coverage(recorded, truth_folder())
            run_symnav(["coverage", "import", str(database)], copy, os.environ)
        yield copy


@contextmanager
def with_old_recording(root: Path) -> Iterator[Path]:
    """Imports the coverage of the previous release, and then upgrades the files in place."""
    with with_recording(corpus("earlier") / root.name) as copy:
        replace_files(copy, root)
        yield copy


@contextmanager
def with_edited_recording(root: Path) -> Iterator[Path]:
    """Imports the coverage of a copy whose functions have further statements, and drops those."""
    with scratch_copy(root) as earlier:
        add_statements(suites.python_sources(earlier))
        with with_recording(earlier) as copy:
            replace_files(copy, root)
            yield copy


def add_statements(package: Path) -> None:
    """Puts one that does nothing before a statement of each of some functions."""
    draw = random.Random(EDITS)
    functions = [
        (path, node)
        for path in sorted(package.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef) and simple_statements(node)
    ]
    drawn = draw.sample(functions, EDITS)
    chosen = [(path, draw.choice(simple_statements(node))) for path, node in drawn]
    for path, statement in sorted(chosen, key=lambda edit: -edit[1].lineno):
        lines = path.read_text().splitlines(keepends=True)
        lines.insert(statement.lineno - 1, " " * statement.col_offset + "_unused = None\n")
        path.write_text("".join(lines))


def simple_statements(function: ast.FunctionDef) -> list[ast.stmt]:
    kinds = (ast.Assign, ast.AugAssign, ast.Raise, ast.Return)
    return [node for node in ast.walk(function) if isinstance(node, kinds)]


def replace_files(copy: Path, root: Path) -> None:
    shutil.rmtree(copy)
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".git"))


def truth_folder() -> Path:
    return corpus("pallets").parent / ".truth"


def truth_file(root: Path, label: str) -> Path:
    tree = subprocess.check_output(["git", "rev-parse", "HEAD^{tree}"], cwd=root, text=True)[:12]
    return truth_folder() / f"{root.name}-{tree}-{label}.json"


def cached_run(project: Project, root: Path) -> Run:
    cache = truth_file(root, f"suite-v{RULES_VERSION}")
    if not cache.exists():
        print(f"running the tests of {root.name}, once", file=sys.stderr)
        cache.parent.mkdir(exist_ok=True)
        with scratch_copy(root) as copy:
            run = project.run(copy, cache.parent)
        if not run.executed:
            raise SystemExit(f"the tests of {root} executed none of its functions")
        numbers = {test: number for number, test in enumerate(run.tests)}
        executed = [(at, sorted(numbers[test] for test in by)) for at, by in run.executed.items()]
        partial = cache.with_suffix(".partial")
        partial.write_text(json.dumps({"tests": run.tests, "executed": executed}))
        partial.replace(cache)
    kept = json.loads(cache.read_text())
    tests = [Test(*test) for test in kept["tests"]]
    return Run(tests, {Place(*at): {tests[number] for number in by} for at, by in kept["executed"]})


def expand(entries: Sequence[Json], suite: Sequence[Test]) -> list[Test]:
    """Replaces a file or a class by its tests, and drops those that were not run, as unknown."""
    listed = (
        test
        for entry in entries
        for test in suite
        if test.path == entry["path"]
        and (entry["name"] is None or is_within(test.name, entry["name"]))
    )
    return list(dict.fromkeys(listed))


def is_within(test: str, group: str) -> bool:
    return test == group or test.startswith((f"{group}::", f"{group} > "))


def score(listed: Sequence[Test], function: Place, run: Run) -> Score:
    truth = run.executed[function]
    return Score(
        none_missed=truth.issubset(listed),
        first_ten=not truth.isdisjoint(listed[:10]),
        selected=len(listed) / len(run.tests),
        ideal=len(truth) / len(run.tests),
    )


def judged(scores: Sequence[Score], targets: Targets) -> list[str]:
    figures = [statistics.fmean(column) for column in zip(*scores, strict=True)]
    none_missed, first_ten, selected, ideal = figures
    verdicts = [
        none_missed >= targets.none_missed,
        first_ten >= targets.first_ten,
        selected <= ideal + targets.above_ideal,
        True,
    ]
    return [
        percent(figure) + ("" if met else " **missed**")
        for figure, met in zip(figures, verdicts, strict=True)
    ]


def percent(share: float) -> str:
    # Rounded down, so that 100% means all.
    return f"{int(share * 1000 + 1e-6) / 10:.1f}%"


def describe(root: Path, function: Place, listed: Sequence[Test], run: Run) -> str:
    truth = run.executed[function]
    missed = sorted(truth.difference(listed))
    first = next((rank for rank, test in enumerate(listed, 1) if test in truth), None)
    name = read_line(root, *function[:2])[function.column - 1 :].partition("(")[0]
    line = (
        f"{function} {name}: {len(truth) - len(missed)} of {len(truth)} among {len(listed)}, "
        f"first at {first}"
    )
    return line + (f", missed {'::'.join(missed[0])}" if missed else "")


def measure_django(report: Report, django: Path) -> None:
    question = {"target": DJANGO_TARGET, "dir": str(django), "timeout": TIMEOUT_SECONDS}
    with start_symnav(python="ty") as symnav:
        tests = impact(symnav, django, DJANGO_TARGET)["tests"]
        size = len(symnav.call("impact", **question).encode())
        symnav.call("impact", **question, depth=3)
        times = []
        for _ in range(WARM_REPEATS):
            started = time.perf_counter()
            symnav.call("impact", **question, depth=3)
            times.append((time.perf_counter() - started) * 1000)

    report.measure(f"`{DJANGO_TARGET}` to depth 3, warm", times, "ms", at_most=300)
    report.measure("Its default reply", [size / 1000], "KB", at_most=10)
    files = list(dict.fromkeys(test["path"] for test in tests))
    for path in DJANGO_TESTS:
        if path in files:
            report.measure(f"Rank of `{path}`", [files.index(path) + 1], "files", at_most=30)
    absent = [path for path in DJANGO_TESTS if path not in files]
    report.check(
        f"Django: known test files among the {len(files)} listed",
        len(DJANGO_TESTS) - len(absent),
        len(DJANGO_TESTS),
        detail=f"missed {', '.join(absent)}",
    )


def impact(symnav: Client, root: Path, target: str) -> Json:
    """Returns the whole answer, unpaged."""
    reply = symnav.call(
        "impact", target=target, dir=str(root), format="json", limit=0, timeout=TIMEOUT_SECONDS
    )
    answer: Json = json.loads(reply)
    return answer


if __name__ == "__main__":
    sys.exit(main())
