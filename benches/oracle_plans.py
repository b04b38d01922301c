"""Whether the random programs of `oracle` print the same after any plan that has no blocker.

Each program is a workspace of its own, and gets plans of every kind for symbols that its seed
draws. One with no blocker is applied, run and undone.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.mcp import Client, McpError
from harness.plans import Bench
from harness.programs import LANGUAGES, Program, generate
from harness.report import table
from harness.subject import serve_symnav
from oracle import workspace

TOP_LEVEL = re.compile(r"^(?:export )?(?:async )?(def|function\*?|class|const) (\w+)")
NESTED = re.compile(r"^ +(?:async )?(?:def )?(\w+\d_[pj]\d+)\(.*[:{]")
VERDICTS = ["works", "blocked", "refused", "breaks"]


class Request(NamedTuple):
    kind: str
    tool: str
    target: str
    arguments: dict[str, object]


def main() -> int:
    options = parse_options()
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    try:
        with serve_symnav(Path.cwd(), os.environ) as symnav:
            for seed in range(options.seed, options.seed + options.programs):
                language = options.languages[seed % len(options.languages)]
                for kind, verdict in judge(symnav, generate(language, seed), options):
                    tallies[language, kind][verdict] += 1
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1
    rows = [[*key, *(str(tally[it]) for it in VERDICTS)] for key, tally in sorted(tallies.items())]
    print(table(["Language", "Plan", "Works", "Blocked", "Refused", "Breaks"], rows))
    total = sum(tallies.values(), Counter[str]())
    return int(total["breaks"] > 0 or total["works"] == 0)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1, help="the first program's")
    parser.add_argument("--programs", type=int, default=100, help="how many in all")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the workspaces here")
    parser.add_argument("--verbose", action="store_true", help="tell of each plan")
    return parser.parse_args()


def judge(
    symnav: Client, program: Program, options: argparse.Namespace
) -> Iterator[tuple[str, str]]:
    with workspace([program], options.keep) as root:
        expected = output(program, root)

        def complaints(folder: Path) -> list[str]:
            printed = output(program, folder)
            return [] if printed == expected else [f"it prints {printed[-300:]}"]

        bench = Bench(symnav, root, complaints)
        for kind, tool, target, arguments in requests(program):
            verdict, detail = bench.attempt(tool, target, **arguments)
            if verdict == "breaks" or options.verbose:
                name = f"--languages {program.language} --seed {program.seed} --programs 1"
                print(f"{verdict}: {name}: {kind} {target} {arguments}: {detail}", flush=True)
            yield kind, verdict


def output(program: Program, root: Path) -> str:
    """The lines are sorted, since a set of objects has another order in each run."""
    module = program.entry.removesuffix(".py").replace("/", ".")
    is_python = program.language == "python"
    command = [sys.executable, "-B", "-m", module] if is_python else ["node", program.entry]
    done = subprocess.run(command, cwd=root, text=True, capture_output=True)
    lines = sorted(done.stdout.splitlines(keepends=True))
    return "".join(lines) + (done.stderr if done.returncode else "")


def requests(program: Program) -> Iterator[Request]:
    draw = random.Random(program.seed).choice
    top_level, functions, nested = [], [], []
    for path, text in program.files.items():
        for number, line in enumerate(text.splitlines(), 1):
            if "require(" not in line and (found := TOP_LEVEL.match(line)):
                top_level.append(f"{path}:{number}:{found.start(2) + 1}")
                functions += top_level[-1:] if found[1].startswith(("def", "function")) else []
            elif found := NESTED.match(line):
                nested.append(f"{path}:{number}:{found.start(1) + 1}")
    members = [str(place) for place in program.definitions.values()]
    entry = Path(program.entry)
    modules = [Path(path) for path, text in program.files.items() if text and Path(path) != entry]
    fresh = entry.with_stem("fresh")

    for kind, pool in [("rename a member", members), ("rename", top_level + nested)]:
        if pool:
            yield Request(kind, "rename", draw(pool), {"new_name": "fresh"})
    change: dict[str, object] = {"action": "signature", "add": "extra", "at": 1, "value": "77"}
    for pool in filter(None, [members, functions]):
        yield Request("signature", "refactor", draw(pool), change)
    if top_level:
        symbol = draw(top_level)
        others = [path for path in [*modules, entry] if not symbol.startswith(f"{path}:")]
        for moved, to in [(draw(top_level), fresh), (symbol, draw(others or [fresh]))]:
            move: dict[str, object] = {"action": "move", "to": str(to)}
            yield Request("move a symbol", "refactor", moved, move)
        yield Request(
            "delete", "refactor", draw(top_level + nested + members), {"action": "delete"}
        )
    if modules:
        module = draw(modules)
        to = draw([fresh, entry.parent / "inner" / module.name])
        yield Request("move a file", "refactor", str(module), {"action": "move", "to": str(to)})


if __name__ == "__main__":
    sys.exit(main())
