"""Whether `references` keeps every call that really happens, in programs written at random.

In each program unrelated classes, objects and modules define one member name, and their values
reach its calls through a random chain of the carriers in `data/oracle-*.txt`. Each call passes its
own number, and each definition prints that beside its own, so a run tells which definition each
site ran. No such pair may be ruled out or missing. A pair *never reaches* if the site ran, but no
definition of that family.

Programs have consecutive seeds and take the languages in turn. The smallest that fail are printed.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.mcp import Client, McpError
from harness.programs import LANGUAGES, Program, generate
from harness.report import table
from harness.subject import serve_symnav
from harness.verdicts import ABOVE_POSSIBLE, LOST, MISSING, share, verdicts

SOURCES = {"default": {}, "syntax": {"sources": "syntax"}}

# The definitions that each site ran, by their numbers.
Trace = dict[int, set[int]]


class Loss(NamedTuple):
    program: Program
    description: str


@dataclass
class Tally:
    programs: int = 0
    executed: Counter[str] = field(default_factory=Counter)
    unreached: Counter[str] = field(default_factory=Counter)
    losses: list[Loss] = field(default_factory=list)


def main() -> int:
    options = parse_options()
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    uses: Counter[tuple[str, str]] = Counter()
    try:
        for number, language in enumerate(options.languages):
            seeds = range(options.seed, options.seed + options.programs)
            seeds = seeds[number :: len(options.languages)]
            for start in range(0, len(seeds), options.batch):
                batch = [generate(language, seed) for seed in seeds[start : start + options.batch]]
                uses.update((language, name) for program in batch for name in program.templates)
                judge_batch(batch, options, tallies)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1

    losses = [loss for tally in tallies.values() for loss in tally.losses]
    if losses:
        print_losses(losses, uses, options.show)
    print(summary(tallies))
    return int(bool(losses))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1, help="the first program's")
    parser.add_argument("--programs", type=int, default=400, help="how many in all")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--batch", type=int, default=100, help="programs in one workspace")
    parser.add_argument("--show", type=int, default=3, help="how many failing programs to print")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the workspaces here")
    return parser.parse_args()


def judge_batch(
    batch: list[Program], options: argparse.Namespace, tallies: dict[tuple[str, str], Tally]
) -> None:
    with workspace(batch, options.keep) as root:
        traces = run(batch, root)
        with serve_symnav(root, os.environ) as symnav:
            for sources in options.sources:
                for program in batch:
                    trace = traces[Path(program.entry).parent.name]
                    judge(symnav, sources, program, trace, tallies[program.language, sources])


@contextlib.contextmanager
def workspace(batch: list[Program], keep: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="symnav-oracle-") as scratch:
        root = (keep or Path(scratch)).resolve() / f"{batch[0].language}-{batch[0].seed}"
        files = {path: text for program in batch for path, text in program.files.items()}
        files["symnav.toml"] = ""
        if batch[0].language == "python":
            files["pyproject.toml"] = '[project]\nname = "oracle"\nrequires-python = ">=3.11"\n'
        else:
            files["package.json"] = '{"name": "oracle", "private": true}\n'
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        yield root


def run(batch: list[Program], root: Path) -> dict[str, Trace]:
    """Runs all the programs in one process, and returns their traces by folder."""
    if batch[0].language == "python":
        command = [sys.executable, "-B", "-"]
        script = [f"import {p.entry.removesuffix('.py').replace('/', '.')}" for p in batch]
    else:
        command = ["node", "--input-type=module"]
        script = [f'import "./{p.entry}";' for p in batch]
    done = subprocess.run(
        command, input="\n".join(script), cwd=root, text=True, capture_output=True
    )
    if done.returncode:
        raise SystemExit(f"the generator wrote a program that fails:\n{done.stderr}")
    traces: dict[str, Trace] = defaultdict(lambda: defaultdict(set))
    for folder, definition, site in map(str.split, done.stdout.splitlines()):
        traces[folder][int(site)].add(int(definition))
    if len(traces) < len(batch):
        raise SystemExit("the generator wrote a program that makes no call")
    return traces


def judge(symnav: Client, sources: str, program: Program, trace: Trace, tally: Tally) -> None:
    tally.programs += 1
    for definition, place in program.definitions.items():
        question = {"format": "json", "limit": 0, "ruled_out": True, **SOURCES[sources]}
        answer = verdicts(json.loads(symnav.call("references", target=str(place), **question)))
        for site, ran in trace.items():
            verdict = answer.get(program.sites[site], MISSING)
            if definition in ran:
                tally.executed[verdict.kind] += 1
                if verdict.kind in LOST:
                    text = f"{sources}: {program.sites[site]} ran {place}, but is {verdict}"
                    tally.losses.append(Loss(program, text))
            elif all(program.families[other] != program.families[definition] for other in ran):
                tally.unreached[verdict.kind] += 1


def print_losses(losses: list[Loss], uses: Counter[tuple[str, str]], show: int) -> None:
    by_program: dict[int, list[Loss]] = defaultdict(list)
    for loss in losses:
        by_program[loss.program.seed].append(loss)
    failed = sorted((found[0].program for found in by_program.values()), key=lambda p: len(str(p)))
    for program in failed[:show]:
        print(f"FAILED: --languages {program.language} --seed {program.seed} --programs 1")
        print(*(loss.description for loss in by_program[program.seed]), program, "", sep="\n")

    blamed = Counter((program.language, name) for program in failed for name in program.templates)
    worst = sorted(blamed, key=lambda key: (-blamed[key] / (uses[key] + 2), key))[:12]
    print(f"{len(failed)} programs failed. The smallest:", *(p.seed for p in failed[:30]))
    print("The templates whose programs fail most often:")
    print(*(f"  {' '.join(key)}: {blamed[key]} of {uses[key]}" for key in worst), "", sep="\n")


def summary(tallies: dict[tuple[str, str], Tally]) -> str:
    header = ["Language", "Sources", "Programs", "Executed calls", "Lost", "Above possible"]
    header += ["Never reaching", "Ruled out", "Wrongly above possible"]
    rows = [
        [
            *key,
            str(tally.programs),
            str(tally.executed.total()),
            str(len(tally.losses)),
            share(tally.executed, ABOVE_POSSIBLE),
            str(tally.unreached.total()),
            share(tally.unreached, LOST),
            share(tally.unreached, ABOVE_POSSIBLE),
        ]
        for key, tally in tallies.items()
    ]
    return table(header, rows)


if __name__ == "__main__":
    sys.exit(main())
