"""How many signature changes and moves have no blocker, and whether those leave a project working.

  signature   parameters added, removed and reordered, in functions and methods
  move        top-level symbols moved to a new file or to an existing one

Symbols that have uses are drawn from Flask, rxjs, bytes and cobra. Each plan with no blocker is
applied, judged by Flask's tests, tsc, `cargo check` or `go vet`, and undone.
"""

import argparse
import itertools
import json
import re
import sys
from collections import Counter
from random import Random

from harness import draws
from harness.mcp import McpError
from harness.plans import PROJECTS, Bench, Outcome, bench_of
from harness.report import Report, table

DRAWS = {"signature": draws.signature_changes, "move": draws.moves}

HEADER = ["Project", "Change", "Drawn", "No blocker", "Blocked", "Refused", "Broke the project"]

# What differs between two messages with one cause: names, places, ids and counts.
PARTICULAR = re.compile(r"(?:(?:`[^`]*`|\S*(?:/|\.\w)\S*|\b\d+\b)(?: -> |,? )?)+")


def main() -> int:
    options = parse_options()
    report = Report()
    rows: list[list[str]] = []
    causes: Counter[tuple[str, str, str]] = Counter()
    try:
        for name in options.projects:
            with bench_of(PROJECTS[name]) as bench:
                symbols = draws.used_symbols(bench.copy, PROJECTS[name].package)
                for action in options.parts:
                    drawn = DRAWS[action](bench.copy, symbols, Random(options.seed))
                    changes = list(itertools.islice(drawn, options.count))
                    if outcomes := attempt(bench, action, changes, options):
                        rows.append([name, action, *tally(report, f"{name}, {action}", outcomes)])
                    stopped = (it for it in outcomes if it.verdict in ("blocked", "refused"))
                    causes.update((name, action, cause_of(it)) for it in stopped)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        report.failed = True
    by_cause = [[*cause, str(count)] for cause, count in sorted(causes.items())]
    print(
        table(HEADER, rows),
        table(["Project", "Change", "First cause", "Plans"], by_cause),
        f"Changes drawn with seed {options.seed}.",
        report,
        sep="\n\n",
    )
    return int(report.failed)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=DRAWS, default=list(DRAWS))
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--count", type=int, default=30, help="how many of each part and project")
    parser.add_argument("--seed", type=int, default=4, help="draws other changes")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="skip the rest of those drawn")
    parser.add_argument("--verbose", action="store_true", help="tell of each change too")
    return parser.parse_args()


def attempt(
    bench: Bench, action: str, changes: list[draws.Change], options: argparse.Namespace
) -> list[Outcome]:
    outcomes = []
    for symbol, arguments in changes:
        if options.only and symbol.name not in options.only:
            continue
        outcome = bench.attempt("refactor", str(symbol.place), action=action, **arguments)
        line = f"`{symbol.name}` at {symbol.place} {json.dumps(arguments)}: {outcome.detail}"
        outcomes.append(outcome._replace(detail=line) if outcome.verdict == "breaks" else outcome)
        if options.verbose:
            print(f"{bench.copy.name}, {action}, {outcome.verdict}: {line}", file=sys.stderr)
    return outcomes


def tally(report: Report, title: str, outcomes: list[Outcome]) -> list[str]:
    verdicts = Counter(it.verdict for it in outcomes)
    clear = verdicts["works"] + verdicts["breaks"]
    breakages = [it.detail for it in outcomes if it.verdict == "breaks"]
    report.check(f"{title}: plans that break it", len(breakages), 0, detail="\n".join(breakages))
    share = 100 * clear / len(outcomes)
    report.measure(f"{title}: plans with no blocker", [share], "%", at_least=80)
    counts = [len(outcomes), clear, verdicts["blocked"], verdicts["refused"], len(breakages)]
    return [str(count) for count in counts]


def cause_of(outcome: Outcome) -> str:
    first = re.split(r"; |\n|, at ", outcome.detail)[0]
    return f"{outcome.verdict}: {PARTICULAR.sub('… ', first)[:100].rstrip()}"


if __name__ == "__main__":
    sys.exit(main())
