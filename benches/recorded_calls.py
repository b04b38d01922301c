"""How `references` judges the calls that real test suites make, with the default server.

Each package's suite is run once, and what each call of the form `receiver.name(...)` ran is kept in
the corpus folder, under `.truth`. Methods are drawn from those that such a call ran, without
Python's special methods and those of the tests. A site is *unrelated* to a method if it spells the
name, and ran only code outside the method's override family.

The packages behind `--held-out` are for checking a finished change. Do not tune on them.
"""

import argparse
import json
import os
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.mcp import McpError
from harness.recordings import Recording, recording
from harness.report import table
from harness.source import Place, read_line
from harness.subject import corpus, serve_symnav
from harness.verdicts import ABOVE_POSSIBLE, LOST, MISSING, Verdict, fraction, verdicts


class Package(NamedTuple):
    corpus_set: str
    typed: bool
    tests: list[str]
    tools: tuple[str, ...] = ()
    held_out: bool = False


# The tests that are left out need trio, PyYAML, an older Pygments or a process of their own.
PACKAGES = {
    "flask": Package("pallets", True, ["tests"]),
    "jinja2": Package("suites", True, ["tests", "--ignore-glob=*/test_async*.py"]),
    "mako": Package("suites", False, ["test", "--ignore=test/test_exceptions.py"]),
    "sqlparse": Package("suites", False, ["tests"]),
    "find-my-way": Package(
        "suites",
        False,
        ["test/**/*.test.js", "!test/for-in-loop.test.js"],
        ("proxyquire@2.1.3", "rfdc@1.4.1"),
    ),
    "ldapjs-messages": Package("suites", False, ["lib/**/*.test.js"], ("tap@16.3.10",)),
    "tomlkit": Package("suites", True, ["tests", "--ignore-glob=*_spec_tests.py"], held_out=True),
    "pyasn1": Package("suites", False, ["tests"], held_out=True),
}

TEST_FILE = re.compile(r"^tests?/|\.test\.js$")

ABOVE_OVERALL, ABOVE_UNTYPED, DECIDED, WRONG = 0.9, 0.75, 0.75, 0.01
HEADER = ["Package", "Methods", "Executed calls", "Lost", "Above possible"]
HEADER += ["Answers with no possible site", "Unrelated sites", "Wrongly above possible"]


@dataclass
class Score:
    """How many sites have each verdict, and how many answers are `decided` or `open`."""

    executed: Counter[str] = field(default_factory=Counter)
    unrelated: Counter[str] = field(default_factory=Counter)
    answers: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.executed + other.executed,
            self.unrelated + other.unrelated,
            self.answers + other.answers,
        )

    def lost(self) -> int:
        return sum(self.executed[kind] for kind in LOST)


def main() -> int:
    options = parse_options()
    scores: dict[str, Score] = {}
    try:
        for name in options.packages:
            package = PACKAGES[name]
            root = corpus(package.corpus_set) / name
            recorded = recording(root, package.tests, package.tools)
            scores[name] = measure(root, recorded, options)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1

    for held_out, title in [(False, "All"), (True, "All held out")]:
        group = {name: s for name, s in scores.items() if PACKAGES[name].held_out == held_out}
        if group:
            rows = [
                row(name, score, None)
                if PACKAGES[name].typed
                else row(f"{name} (untyped)", score, ABOVE_UNTYPED)
                for name, score in group.items()
            ]
            rows.append(row(title, sum(group.values(), Score()), ABOVE_OVERALL))
            print(table(HEADER, rows), end="\n\n")
    print(f"Methods drawn with seed {options.seed}.")
    return int(any(score.lost() for score in scores.values()))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--packages", nargs="+", choices=PACKAGES)
    parser.add_argument("--held-out", action="store_true", help="run the packages set aside too")
    parser.add_argument("--methods", type=int, default=40, help="how many from each package")
    parser.add_argument("--seed", type=int, default=1, help="draws other methods")
    parser.add_argument("--verbose", action="store_true", help="print the sites that fall short")
    options = parser.parse_args()
    allowed = [name for name in PACKAGES if options.held_out or not PACKAGES[name].held_out]
    options.packages = options.packages or allowed
    if refused := sorted(set(options.packages).difference(allowed)):
        parser.error(f"--held-out is needed for {', '.join(refused)}")
    return options


def draw(recorded: Recording, seed: int, count: int) -> list[Place]:
    methods = [
        method
        for method in recorded.executed_methods()
        if not TEST_FILE.search(method.path) and not re.fullmatch("__.+__", recorded.name(method))
    ]
    random.Random(seed).shuffle(methods)
    return methods[:count]


def measure(root: Path, recorded: Recording, options: argparse.Namespace) -> Score:
    score = Score()
    with serve_symnav(root, os.environ) as symnav:
        for method in draw(recorded, options.seed, options.methods):
            reply = symnav.call(
                "references", target=str(method), format="json", limit=0, ruled_out=True
            )
            answer = verdicts(json.loads(reply))
            executed = {site: answer.get(site, MISSING) for site in recorded.callers(method)}
            unrelated = {site: answer.get(site, MISSING) for site in recorded.unrelated(method)}
            score.executed.update(verdict.kind for verdict in executed.values())
            score.unrelated.update(verdict.kind for verdict in unrelated.values())
            is_open = any(verdict.kind == "possible" for verdict in answer.values())
            score.answers["open" if is_open else "decided"] += 1

            for site, verdict in sorted((answer | executed).items()):
                label = fault(verdict, site in executed, site in unrelated)
                if label == "LOST" or (label and options.verbose):
                    source = read_line(root, site.path, site.line).strip()
                    where = f"{root.name} {recorded.name(method)} at {method}"
                    print(f"{label}: {where}: {site} is {verdict}: {source}", file=sys.stderr)
    return score


def fault(verdict: Verdict, executed: bool, unrelated: bool) -> str | None:
    if executed and verdict.kind in LOST:
        return "LOST"
    if unrelated and verdict.kind in ABOVE_POSSIBLE:
        return "WRONG"
    if verdict.kind == "possible":
        return f"POSSIBLE, {'executed' if executed else 'unrelated' if unrelated else 'not seen'}"
    return None


def row(name: str, score: Score, above_target: float | None) -> list[str]:
    above = fraction(score.executed, ABOVE_POSSIBLE)
    decided = fraction(score.answers, ["decided"])
    wrong = fraction(score.unrelated, ABOVE_POSSIBLE)
    return [
        name,
        str(score.answers.total()),
        str(score.executed.total()),
        f"{score.lost()} **wrong**" if score.lost() else "0",
        judged(above, above >= (above_target or 0)),
        judged(decided, decided >= DECIDED),
        str(score.unrelated.total()),
        judged(wrong, wrong < WRONG),
    ]


def judged(value: float, met: bool) -> str:
    return f"{value:.1%}" if met else f"{value:.1%} **missed**"


if __name__ == "__main__":
    sys.exit(main())
