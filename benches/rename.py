"""Whether a rename that has no blocker leaves a real project working, and how many have none.

  sample   symbols drawn from Flask, rxjs and bytes, each renamed, judged and undone
  flask    two known cases, and the time of a warm preview

Symbols come from each project's SCIP index, which symnav is not given. The judge is Flask's own
tests, tsc for rxjs, and `cargo check` for bytes.
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator

from harness.mcp import McpError
from harness.plans import DESCRIPTOR, PROJECTS, Bench, Project, bench_of
from harness.report import Report, table
from harness.scip import Index
from harness.source import Symbol

WARM_REPEATS = 7
MEMBER, OTHER = "members", "others"

HEADER = ["Project", "Symbols", "Drawn", "No blocker", "Blocked", "Refused", "Broke the project"]


def main() -> int:
    options = parse_options()
    report = Report()
    rows: list[list[str]] = []
    try:
        for name in options.projects:
            with bench_of(PROJECTS[name]) as bench:
                if "flask" in options.parts and name == "flask":
                    check_flask(report, bench)
                if "sample" in options.parts:
                    rows += measure_sample(report, bench, PROJECTS[name], options)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        report.failed = True
    print(table(HEADER, rows), f"Symbols drawn with seed {options.seed}.", report, sep="\n\n")
    return int(report.failed)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts, projects = ["sample", "flask"], ["flask", "rxjs", "bytes"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--projects", nargs="+", choices=projects, default=projects)
    parser.add_argument("--symbols", type=int, default=50, help="how many from each project")
    parser.add_argument("--kinds", nargs="+", choices=[OTHER, MEMBER], default=[OTHER, MEMBER])
    parser.add_argument("--seed", type=int, default=4, help="draws other symbols")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="skip the rest of those drawn")
    parser.add_argument("--verbose", action="store_true", help="tell of each symbol too")
    return parser.parse_args()


def measure_sample(
    report: Report, bench: Bench, project: Project, options: argparse.Namespace
) -> Iterator[list[str]]:
    name = bench.copy.name
    symbols = sorted(shared_symbols(Index(bench.copy, project.package)))
    random.Random(options.seed).shuffle(symbols)
    # Where a project has too few of the others, members make up the number.
    others = min(round(options.symbols * 2 / 3), sum(it.kind == OTHER for it in symbols))
    for kind, wanted in [(OTHER, others), (MEMBER, options.symbols - others)]:
        pool = [symbol for symbol in symbols if symbol.kind == kind]
        drawn = [it for it in pool[:wanted] if not options.only or it.name in options.only]
        if not drawn or kind not in options.kinds:
            continue
        verdicts: Counter[str] = Counter()
        breakages = []
        for symbol in drawn:
            outcome = bench.attempt("rename", str(symbol.place), new_name=fresh_name(symbol.name))
            verdicts[outcome.verdict] += 1
            line = f"{outcome.verdict}: `{symbol.name}` at {symbol.place}: {outcome.detail}"
            if outcome.verdict == "breaks":
                breakages.append(line)
            if options.verbose:
                print(f"{name}, {kind}, {line}", file=sys.stderr)

        clear = verdicts["works"] + verdicts["breaks"]
        counts = [clear, verdicts["blocked"], verdicts["refused"], verdicts["breaks"]]
        yield [name, kind, f"{len(drawn)} of {len(pool)}", *map(str, counts)]
        title = f"{name}, {kind}: plans"
        report.check(f"{title} that break it", len(breakages), 0, detail="\n".join(breakages))
        if kind == OTHER:
            report.measure(f"{title} with no blocker", [100 * clear / len(drawn)], "%", at_least=85)


def shared_symbols(index: Index) -> Iterator[Symbol]:
    """Yields what is defined under `src` and has uses that spell its name in two files or more."""
    for symbol, definitions in index.definitions.items():
        place, match = min(definitions), DESCRIPTOR.fullmatch(symbol)
        if not match or not place.path.startswith("src/") or index.word(place) != match[2]:
            continue
        if len({use.path for use in index.uses[symbol] if index.word(use) == match[2]}) > 1:
            yield Symbol(match[2], MEMBER if "#" in match[1] else OTHER, place)


def fresh_name(name: str) -> str:
    """Keeps the name's style and changes its length, so that columns move."""
    if name.isupper():
        return f"{name}_ANEW"
    return f"{name}_anew" if name.islower() else f"{name}Anew"


def check_flask(report: Report, bench: Bench) -> None:
    target, new_name = "get_debug_flag", "read_debug_flag"
    outcome = bench.attempt("rename", target, new_name=new_name)
    works = int(outcome.verdict == "works")
    report.check(f"Flask's tests pass with `{target}` renamed", works, 1, detail=outcome.detail)

    deletion = bench.ask("refactor", action="delete", target="Flask.test_cli_runner")
    report.check("Deleting `Flask.test_cli_runner` is refused", int("error" in deletion), 1)

    times, verified = [], 0
    for _ in range(1 + WARM_REPEATS):
        started = time.perf_counter()
        plan = bench.ask("rename", target=target, new_name=new_name)
        times.append((time.perf_counter() - started) * 1000)
        verified += plan.get("verification", {}).get("status") == "verified"
    report.check("Previews of that rename that are verified", verified, len(times))
    report.measure(f"A warm preview of renaming `{target}`", times[1:], "ms", at_most=1000)


if __name__ == "__main__":
    sys.exit(main())
