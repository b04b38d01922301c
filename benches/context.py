"""Whether `context` ranks first the function that a task is about, and how fast.

  traces      failures of tests of Flask, Werkzeug and http, with one function broken for each
  sentences   first sentences of their doc comments, asked of a copy that lacks those comments
  django      the time of `context` and of the map, warm

The baseline is `search --mode text`. The traces are kept in the corpus folder, under `.truth`.
"""

import argparse
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import tasks
from harness.mcp import Client, McpError
from harness.report import Report, table
from harness.subject import corpus, scratch_copy, symnav_binary
from harness.suites import Run
from harness.tasks import DEPTH, RAISE, SENTENCE, WRONG_VALUE, Task, reciprocal_rank
from impact import PROJECTS, TIMEOUT_SECONDS, WARM_REPEATS, cached_run, truth_file

# Part of the cache's key: raise it after changing how functions are drawn or broken.
RULES_VERSION = 1

# It has room for `DEPTH` results.
BUDGET = 10_000
# `search` takes 4,096 bytes. The baseline is scored with each cut of a trace, and the best counts.
CUTS: dict[str, Callable[[bytes], bytes]] = {
    "BM25, first 4,000 bytes": lambda text: text[:4000],
    "BM25, last 4,000 bytes": lambda text: text[-4000:],
    "BM25, 300 bytes of each end": lambda text: text[:300] + b" " + text[300:][-300:],
}
FULL = "Full pipeline"
STAGES = ["frames", "names", "words", "neighbours", "rerank"]
GROUPS = {
    "Traces": [RAISE, WRONG_VALUE],
    "Raises": [RAISE],
    "Wrong values": [WRONG_VALUE],
    "Sentences": [SENTENCE],
}

DJANGO_TASKS = {
    "a question": "how is the redirect after a login checked for a safe host",
    "a trace": """Traceback (most recent call last):
  File "/srv/django/core/handlers/base.py", line 197, in _get_response
  File "/srv/django/db/models/manager.py", line 87, in manager_method
  File "/srv/django/db/models/query.py", line 633, in get
shop.models.Order.DoesNotExist: Order matching query does not exist.""",
}


class Makers(NamedTuple):
    traces: Callable[[Path, Path, Run, int], Iterator[Task]]
    sentences: Callable[[Path, int, int], list[Task]]
    trace_count: int


MAKERS = {
    "flask": Makers(tasks.python_traces, tasks.python_sentences, 48),
    "werkzeug": Makers(tasks.python_traces, tasks.python_sentences, 48),
    # These are all panics, which are the easy kind.
    "http": Makers(tasks.rust_traces, tasks.rust_sentences, 16),
}
SENTENCE_COUNT = 50

# For each configuration, each task's kind and 1 / rank.
Scores = dict[str, list[tuple[str, float]]]


def main() -> int:
    options = parse_options()
    try:
        if {"traces", "sentences"} & set(options.parts):
            print(measure_ranking(options), end="\n\n")
        if "django" in options.parts:
            print(measure_django(corpus("django")))
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1
    return 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = ["traces", "sentences", "django"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--projects", nargs="+", choices=MAKERS, default=list(MAKERS))
    parser.add_argument("--seed", type=int, default=2, help="draws other functions")
    return parser.parse_args()


def measure_ranking(options: argparse.Namespace) -> str:
    scores: Scores = defaultdict(list)
    for name in options.projects:
        root = corpus(PROJECTS[name].corpus_set) / name
        if "traces" in options.parts:
            with scratch_copy(root) as copy:
                score(copy, cached_traces(root, options.seed), scores)
        if "sentences" in options.parts:
            with scratch_copy(root) as copy:
                score(copy, MAKERS[name].sentences(copy, options.seed, SENTENCE_COUNT), scores)
    return f"{summary(scores)}\n\nFunctions drawn with seed {options.seed}."


def cached_traces(root: Path, seed: int) -> list[Task]:
    makers = MAKERS[root.name]
    cache = truth_file(root, f"traces-{makers.trace_count}-seed{seed}-v{RULES_VERSION}")
    if not cache.exists():
        run = cached_run(PROJECTS[root.name], root)
        print(f"breaking functions of {root.name}, once", file=sys.stderr)
        with scratch_copy(root) as copy:
            made = makers.traces(copy, cache.parent, run, seed)
            traces = list(itertools.islice(made, makers.trace_count))
        if len(traces) < makers.trace_count:
            raise SystemExit(f"only {len(traces)} broken functions of {root} failed a test")
        partial = cache.with_suffix(".partial")
        partial.write_text(json.dumps(traces))
        partial.replace(cache)
    return [Task(*task) for task in json.loads(cache.read_text())]


def connect(home: str, without: str = "") -> Client:
    env = os.environ | {"SYMNAV_HOME": home, "SYMNAV_CONTEXT_WITHOUT": without}
    return Client([symnav_binary(), "mcp"], env)


def score(root: Path, asked: Sequence[Task], scores: Scores) -> None:
    common = {"dir": str(root), "format": "json", "timeout": TIMEOUT_SECONDS}
    # The copy's index is of no use afterwards.
    with tempfile.TemporaryDirectory(prefix="symnav-bench-") as home:
        with connect(home) as symnav:
            for (label, cut), task in itertools.product(CUTS.items(), asked):
                text = cut(task.text.encode()).decode(errors="ignore")
                reply = symnav.call("search", query=text, mode="text", limit=DEPTH, **common)
                scores[label].append((task.kind, reciprocal_rank(root, task, reply)))
        for stage in ["", *STAGES]:
            with connect(home, without=stage) as symnav:
                for task in asked:
                    text = task.text[-60_000:]
                    reply = symnav.call("context", task=text, budget=BUDGET, repeat=True, **common)
                    label = f"Without {stage}" if stage else FULL
                    scores[label].append((task.kind, reciprocal_rank(root, task, reply)))


def summary(scores: Scores) -> str:
    def of(label: str, group: str) -> list[float]:
        return [figure for kind, figure in scores[label] if kind in GROUPS[group]]

    def cell(figures: Sequence[float]) -> str:
        recall = statistics.fmean(figure >= 1 / 5 for figure in figures)
        return f"{recall:.2f} / {statistics.fmean(figures):.3f}"

    groups = [group for group in GROUPS if of(FULL, group)]
    header = ["Recall at 5 / MRR", *(f"{group} ({len(of(FULL, group))})" for group in groups)]
    rows = [[label, *(cell(of(label, group)) for group in groups)] for label in scores]
    lines = [table(header, rows), ""]
    for group, target in [("Traces", 0.15), ("Sentences", 0)]:
        if group in groups:
            baseline = max(statistics.fmean(of(label, group)) for label in CUTS)
            gain = statistics.fmean(of(FULL, group)) - baseline
            verdict = "met" if gain >= target else "**missed**"
            lines.append(f"{group}: {gain:+.3f} MRR over BM25; target {target:+.2f}, {verdict}.")
    return "\n".join(lines)


def measure_django(django: Path) -> str:
    report = Report()
    with tempfile.TemporaryDirectory(prefix="symnav-bench-") as home, connect(home) as symnav:

        def times(tool: str, **arguments: object) -> list[float]:
            samples = []
            for _ in range(1 + WARM_REPEATS):
                started = time.perf_counter()
                symnav.call(tool, dir=str(django), **arguments)
                samples.append((time.perf_counter() - started) * 1000)
            return samples[1:]

        for name, task in DJANGO_TASKS.items():
            samples = times("context", task=task, repeat=True, timeout=TIMEOUT_SECONDS)
            report.measure(f"`context` of {name}, warm", samples, "ms", at_most=100)
        report.measure("The map, warm", times("outline"), "ms", at_most=200)
        samples = times("outline", focus=["QuerySet"])
        report.measure("The map with a focus, warm", samples, "ms", at_most=200)
    return str(report)


if __name__ == "__main__":
    sys.exit(main())
