"""Puts one tool through a workload, timing and scoring each answer."""

import contextlib
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from harness import processes
from harness.contenders import BareServer, Contender, Setting
from harness.replicas import git
from harness.spellings import Lines
from harness.subject import MEGABYTE
from harness.timing import PAUSE_SECONDS, milliseconds_since, rounds, timed
from harness.workloads import Target, Workload

PARTS = ["index", "start", "references", "search", "edit"]

# How long a tool is asked again after a short or stale answer.
PATIENCE_SECONDS = 15

# An import or a re-export, in Python or in TypeScript.
IMPORT = re.compile(r"(?m)^ *(?:from \S+ import (?:\([^)]*\)|.*)|(?:import|export) \{[^}]*\})")


class Work(Enum):
    """What is measured. Each value is a label and a unit."""

    START = "Start to first complete references, nothing indexed", "ms"
    FEW_FIRST = "References, {few} uses, a symbol's first query", "ms"
    FEW_AGAIN = "References, {few} uses, repeated", "ms"
    FEW_PAUSED = "References, {few} uses, repeated after a pause", "ms"
    MANY_FIRST = "References, {many} uses, a symbol's first query", "ms"
    MANY_AGAIN = "References, {many} uses, repeated", "ms"
    SEARCH_OPENING = "Symbol search, the first of the process", "ms"
    SEARCH_FIRST = "Symbol search, a name's first query", "ms"
    SEARCH_AGAIN = "Symbol search, repeated", "ms"
    INDEX = "Full index", "ms"
    EDIT = "Edit, then current references", "ms"
    MEMORY = "Own memory when serving", "MB"
    SERVER_MEMORY = "Memory of its language server", "MB"
    SIZE = "Reply size per reference", "bytes"


class Score(NamedTuple):
    found: int
    missed: int
    extra: int

    @property
    def faults(self) -> int:
        return self.missed + self.extra


@dataclass
class Outcome:
    samples: defaultdict[Work, list[float]] = field(default_factory=lambda: defaultdict(list))
    # For each kind of answer, the score of every answer to each of its questions.
    scores: defaultdict[str, defaultdict[str, list[Score]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    wrong_replies: list[str] = field(default_factory=list)


@dataclass
class Trial:
    workload: Workload
    kind: type[Contender]
    server: str
    outcome: Outcome

    def run(self, parts: Collection[str], sessions: int) -> None:
        with tempfile.TemporaryDirectory(prefix="symnav-bench-") as scratch:
            root = Path(scratch).resolve() / self.workload.corpus
            git("clone", "--quiet", "--shared", self.workload.root, root)
            if "index" in parts and self.kind.has_index:
                for _ in rounds(3, seconds=10):
                    self.record(Work.INDEX, timed(self.fresh(root).index)[1])
            if {"references", "search", "edit"} & set(parts):
                for _ in range(sessions):
                    with self.started(root) as tool:
                        self.session(tool, parts)
            # A start that takes seconds varies little, and the sessions have measured it.
            if "start" in parts and sum(self.outcome.samples[Work.START]) < 5000:
                for _ in rounds(6, seconds=5):
                    with self.started(root):
                        pass

    def fresh(self, root: Path) -> Contender:
        """Takes back the edits, and removes whatever the tool has stored."""
        git("-C", root, "checkout", "--quiet", ".")
        git("-C", root, "clean", "--quiet", "-fdx")
        home = Path(tempfile.mkdtemp(dir=root.parent))
        return self.kind(Setting(root, home, self.workload.language, self.server))

    @contextlib.contextmanager
    def started(self, root: Path) -> Iterator[Contender]:
        tool, opener = self.fresh(root), self.workload.opener
        expected = self.workload.uses[opener]
        started = time.perf_counter()
        with tool.running():
            first = self.ask_until(
                Work.START, tool, started, lambda it: not compare(tool, it, expected).missed
            )
            self.judge("The first references after a start", opener.name, tool, first, expected)
            yield tool

    def session(self, tool: Contender, parts: Collection[str]) -> None:
        steps = {"references": self.references}
        if tool.has_search:
            steps["search"] = self.search
        if not isinstance(tool, BareServer):
            steps["edit"] = self.edit
        processes.wait_until_idle(tool.pid)
        memory = []
        for part, step in steps.items():
            if part in parts:
                step(tool)
            memory.append(processes.resident_bytes(tool.pid, tool.setting.server_program))
        for work, sizes in zip(
            [Work.MEMORY, Work.SERVER_MEMORY], zip(*memory, strict=True), strict=True
        ):
            if max(sizes):
                self.record(work, max(sizes) / MEGABYTE)

    def references(self, tool: Contender) -> None:
        few, many = self.workload.rarely_used, self.workload.widely_used
        for target in few:
            self.ask(Work.FEW_FIRST, tool, target)
        self.ask(Work.MANY_FIRST, tool, many)
        for _ in rounds(10, seconds=3):
            for target in few:
                self.ask(Work.FEW_AGAIN, tool, target)
        for _ in rounds(20, seconds=4):
            self.ask(Work.MANY_AGAIN, tool, many)
        for target in few[:2]:
            time.sleep(PAUSE_SECONDS)
            self.ask(Work.FEW_PAUSED, tool, target)

    def ask(self, work: Work, tool: Contender, target: Target) -> None:
        reply, milliseconds = timed(tool.references, target)
        self.record(work, milliseconds)
        wide = target == self.workload.widely_used
        answer = "References, {many} uses" if wide else "References, {few} uses"
        self.judge(answer, target.name, tool, reply, self.workload.uses[target])
        if wide and isinstance(reply, str) and (listed := tool.read_references(reply).total()):
            self.record(Work.SIZE, len(reply.encode()) / listed)

    def search(self, tool: Contender) -> None:
        def look_for(work: Work, target: Target) -> None:
            reply, milliseconds = timed(tool.search, target.name)
            self.record(work, milliseconds)
            found = target in tool.read_search(reply)
            self.score("Symbol search", target.name, Score(int(found), int(not found), 0), reply)

        look_for(Work.SEARCH_OPENING, self.workload.opener)
        for target in self.workload.searched:
            look_for(Work.SEARCH_FIRST, target)
        for _ in rounds(10, seconds=2):
            for target in self.workload.searched:
                look_for(Work.SEARCH_AGAIN, target)

    def edit(self, tool: Contender) -> None:
        for number in rounds(len(self.workload.edited), seconds=5):
            self.add_use(tool, self.workload.edited[number])

    def add_use(self, tool: Contender, path: str) -> None:
        with (tool.root / path).open("a") as file:
            file.write(self.workload.addition)
        written = time.perf_counter()
        first = self.ask_until(
            Work.EDIT, tool, written, lambda lines: any(it == path for it, _ in lines)
        )
        expected = self.workload.find_uses(tool.root, self.workload.opener.name)
        self.judge("The next references after an edit", path, tool, first, expected)

    def ask_until(
        self, work: Work, tool: Contender, since: float, is_good: Callable[[Lines], bool]
    ) -> object:
        """Records when the opener gets a good answer, if it does. Returns the very first reply."""
        first = reply = tool.references(self.workload.opener)
        waited = milliseconds_since(since)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_good(tool.read_references(reply)):
            if time.monotonic() > deadline:
                return first
            time.sleep(0.02)
            reply = tool.references(self.workload.opener)
            waited = milliseconds_since(since)
        self.record(work, waited)
        return first

    def judge(
        self, answer: str, question: str, tool: Contender, reply: object, expected: Lines
    ) -> None:
        self.score(answer, question, compare(tool, tool.read_references(reply), expected), reply)

    def score(self, answer: str, question: str, score: Score, reply: object) -> None:
        self.outcome.scores[answer][question].append(score)
        if score.faults:
            self.outcome.wrong_replies.append(f"{question}, {score}:\n{str(reply)[:600]}")

    def record(self, work: Work, sample: float) -> None:
        self.outcome.samples[work].append(sample)


def compare(tool: Contender, listed: Lines, expected: Lines) -> Score:
    if not tool.lists_imports:
        listed, expected = (without_imports(tool.root, it) for it in (listed, expected))
    if tool.files_only:
        listed, expected = (Lines({(path, 0) for path, _ in it}) for it in (listed, expected))
    return Score(*(it.total() for it in (listed & expected, expected - listed, listed - expected)))


def without_imports(root: Path, lines: Lines) -> Lines:
    def is_import(path: str, line: int) -> bool:
        text = (root / path).read_text()
        spans = (statement.span() for statement in IMPORT.finditer(text))
        return any(text.count("\n", 0, a) < line <= text.count("\n", 0, b) + 1 for a, b in spans)

    return Lines({place: count for place, count in lines.items() if not is_import(*place)})
