"""symnav beside its peers: the same questions over MCP, one tool at a time.

  symnav, server              symnav with its default language server, and that server alone
  symnav-alike, server-alike  the same with the peers' server: pyright or typescript-language-server
  serena, agent-lsp, codegraph, bifrost

Each gets its own clone of the project and an empty home folder, and has its telemetry off. Every
answer is scored against the places where the source spells the name. Only a wrong answer from
symnav fails the run. It needs Linux, for /proc.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.contenders import AgentLsp, BareServer, Bifrost, Codegraph, Contender, Serena, Symnav
from harness.lsp import LspError
from harness.mcp import McpError
from harness.report import describe_machine, table
from harness.subject import parse_alone
from harness.timing import rounds, timed
from harness.trial import PARTS, Outcome, Trial, Work
from harness.workloads import DJANGO, RXJS, Workload


class Entry(NamedTuple):
    title: str
    kind: type[Contender]
    has_peers_server: bool = True


ENTRIES = {
    "symnav": Entry("symnav, {default}", Symnav, has_peers_server=False),
    "server": Entry("{default} alone", BareServer, has_peers_server=False),
    "symnav-alike": Entry("symnav, {peers}", Symnav),
    "server-alike": Entry("{peers} alone", BareServer),
    "serena": Entry("Serena", Serena),
    "agent-lsp": Entry("agent-lsp", AgentLsp),
    "codegraph": Entry("codegraph", Codegraph),
    "bifrost": Entry("Bifrost", Bifrost),
}
PARSER = "parser"
TITLES = {name: entry.title for name, entry in ENTRIES.items()} | {PARSER: "Parsing alone"}
WORKLOADS = {workload.corpus: workload for workload in [DJANGO, RXJS]}


class Goal(NamedTuple):
    """Our figure is to be at most the rival's times `factor`, plus `allowance`."""

    work: Work
    rival: str | None
    factor: float = 1
    allowance: float = 0
    ours: str = "symnav"


WARM = [Work.FEW_FIRST, Work.FEW_AGAIN, Work.FEW_PAUSED, Work.MANY_FIRST, Work.MANY_AGAIN]
GOALS = [
    Goal(Work.START, "serena", 1 / 10),
    *(Goal(work, "agent-lsp", 1 / 10) for work in WARM),
    *(Goal(work, "server", 2, allowance=5) for work in WARM),
    *(Goal(work, it, ours="symnav-alike") for it in ["serena", "agent-lsp"] for work in WARM),
    Goal(Work.SEARCH_FIRST, "codegraph"),
    Goal(Work.SEARCH_AGAIN, "codegraph"),
    Goal(Work.INDEX, "codegraph", 1 / 10),
    Goal(Work.INDEX, PARSER, 3),
    Goal(Work.EDIT, None, allowance=100),
    Goal(Work.MEMORY, None, allowance=100),
    Goal(Work.SIZE, "serena", 1 / 3),
]

Outcomes = Mapping[str, Outcome]


class Options(argparse.Namespace):
    only: list[str]
    sessions: int

    def chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name in self.only] or list(names)


def main() -> int:
    options, machine, failed = parse_options(), describe_machine(), False
    for project in options.chosen(list(WORKLOADS)):
        workload = WORKLOADS[project]
        outcomes, problems = {}, []
        for name in options.chosen(list(ENTRIES)):
            print(f"peers: {name} on {project}", file=sys.stderr)
            outcome = outcomes[name] = Outcome()
            is_ours = ENTRIES[name].kind is Symnav
            try:
                run(workload, name, options, outcome)
            except (McpError, LspError, subprocess.CalledProcessError, ValueError) as error:
                problems.append(f"`{name}` stopped early: {error}")
                failed |= is_ours
            if is_ours and (wrong := outcome.wrong_replies):
                problems.append(f"`{name}` was **wrong** {len(wrong)} times, first on {wrong[0]}")
                failed = True
        if "index" in options.chosen(PARTS):
            outcomes[PARSER] = Outcome()
            times = [timed(parse_alone, workload.root)[1] for _ in rounds(3, seconds=10)]
            outcomes[PARSER].samples[Work.INDEX] = times

        tables = "\n\n".join([figures(outcomes), answers(outcomes), goals(outcomes)])
        print(f"### {project}", tables.format(**wording(workload)), *problems, sep="\n\n")
        print(flush=True)
    print(machine)
    return int(failed)


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    groups = {"tools": list(ENTRIES), "projects": list(WORKLOADS), "parts": PARTS}
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        choices=[name for names in groups.values() for name in names],
        metavar="NAME",
        help="; ".join(f"{group}: {', '.join(names)}" for group, names in groups.items())
        + ". A group of which none is named is run whole.",
    )
    parser.add_argument(
        "--sessions", type=int, default=1, help="processes of each tool that get the warm questions"
    )
    options = parser.parse_args(namespace=Options())
    if options.sessions < 1:
        parser.error("--sessions must be at least 1")
    return options


def run(workload: Workload, name: str, options: Options, outcome: Outcome) -> None:
    entry, parts = ENTRIES[name], options.chosen(PARTS)
    if name == "symnav-alike":
        # No server takes part in these.
        parts = [part for part in parts if part not in ("index", "search")]
    server = workload.peers_server if entry.has_peers_server else workload.default_server
    Trial(workload, entry.kind, server, outcome).run(parts, options.sessions)


def wording(workload: Workload) -> dict[str, object]:
    """Fills the blanks in titles and labels."""
    few = sorted({workload.uses[target].total() for target in workload.rarely_used})
    return {
        "default": workload.default_server,
        "peers": workload.peers_server,
        "few": f"{few[0]} to {few[-1]}" if len(few) > 1 else few[0],
        "many": workload.uses[workload.widely_used].total(),
    }


def figures(outcomes: Outcomes) -> str:
    def cell(outcome: Outcome, work: Work) -> str:
        samples = outcome.samples[work]
        return f"{amount(statistics.median(samples), work)} ({len(samples)})" if samples else ""

    rows = [[work.value[0], *(cell(it, work) for it in outcomes.values())] for work in Work]
    header = ["Median (samples)", *(TITLES[name] for name in outcomes)]
    return table(header, [row for row in rows if any(row[1:])])


def answers(outcomes: Outcomes) -> str:
    def cell(outcome: Outcome, answer: str) -> str:
        """Adds up the questions, each by the worst answer that it got."""
        worst = [max(it, key=lambda score: score.faults) for it in outcome.scores[answer].values()]
        return " / ".join(str(sum(counts)) for counts in zip(*worst, strict=True))

    scored = {name: outcome for name, outcome in outcomes.items() if outcome.scores}
    kinds = dict.fromkeys(answer for outcome in scored.values() for answer in outcome.scores)
    rows = [[answer, *(cell(it, answer) for it in scored.values())] for answer in kinds]
    titles = [TITLES[name] + ", in files" * ENTRIES[name].kind.files_only for name in scored]
    return table(["Found / missed / extra", *titles], rows)


def goals(outcomes: Outcomes) -> str:
    header = ["Work", "Of", "Figure", "Against", "Figure", "Ratio", "Target", ""]
    return table(header, list(goal_rows(outcomes)))


def goal_rows(outcomes: Outcomes) -> Iterator[list[str]]:
    """Leaves out a goal that has a side which was not measured."""
    for work, rival, factor, allowance, name in GOALS:
        sides = [outcomes.get(it, Outcome()).samples[work] for it in [name, rival] if it]
        if not all(sides):
            continue
        ours, unit = statistics.median(sides[0]), work.value[1]
        limit, against, target = allowance, ["", "", ""], f"{allowance:g} {unit}"
        if rival:
            theirs = statistics.median(sides[1])
            limit += theirs * factor
            if factor > 1:
                ratio, target = f"{ours / theirs:.2f}× as long", f"at most {factor:g}×"
            else:
                better = "faster" if unit == "ms" else "smaller"
                ratio, target = f"{theirs / ours:.2f}× {better}", f"at least {1 / factor:g}×"
            target += f" plus {allowance:g} {unit}" if allowance else ""
            against = [TITLES[rival], amount(theirs, work), ratio]
        verdict = "met" if ours <= limit else "**missed**"
        yield [work.value[0], TITLES[name], amount(ours, work), *against, target, verdict]


def amount(value: float, work: Work) -> str:
    return f"{value:,.{1 if value < 100 else 0}f} {work.value[1]}"


if __name__ == "__main__":
    sys.exit(main())
