"""What the daemon and the team's server cost, and whether they stay right under load.

  command   a warm question on the command line, against the same one inside a process
  clients   the memory of one more MCP client of the daemon
  http      many HTTP clients, while their repos are pushed again and again
  soak      the daemon's memory and descriptors over many questions and edits

Each part has an empty `SYMNAV_HOME`, and stops what it starts. Memory is read from Linux's /proc.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from harness import shop
from harness.mcp import Client, Json, McpError
from harness.processes import megabytes
from harness.report import Report, percentile, table
from harness.source import Place
from harness.subject import MEGABYTE, corpus, empty_home, run_symnav, scratch_copy, symnav_binary
from harness.team import Publisher, Tally, connect, places, serving, uses

TARGET = "src/flask/helpers.py:url_for"
EXTRA_CLIENTS = 8
CONSUMERS = [f"consumer-{number}" for number in range(8)]
PUSH_PAUSE_SECONDS = 0.5
QUERIES_PER_EDIT = 10
SAMPLES = 10

# Far above the default, so that a slow machine gives a slow answer instead of a partial one.
TIMEOUT_SECONDS = 120


class Options(argparse.Namespace):
    parts: list[str]
    repeats: int
    clients: int
    seconds: float
    pause: float
    queries: int


class Home:
    """An empty `SYMNAV_HOME` that has the installed servers, and whose commands use a daemon."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        own = empty_home(scratch / "home") | {"SYMNAV_NO_DAEMON": "0", "SYMNAV_SERVER_PYTHON": "ty"}
        self.env = {name: it for name, it in os.environ.items() if "_TOKEN" not in name} | own

    def run(self, *arguments: str, folder: Path | None = None) -> Json:
        return run_symnav(arguments, folder or self.scratch, self.env)[0]

    def mcp(self, *options: str) -> Client:
        command = [symnav_binary(), "mcp", "--timeout", str(TIMEOUT_SECONDS), *options]
        return Client(command, self.env)

    def daemon(self) -> Json:
        status = self.run("daemon", "status")
        if not status["running"]:
            raise SystemExit("no daemon has started; SYMNAV_LOG=debug tells why")
        return status


@contextmanager
def new_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix="symnav-bench-") as scratch:
        home = Home(Path(scratch).resolve())
        try:
            yield home
        finally:
            home.run("daemon", "stop")


def main() -> int:
    parts = {"command": command, "clients": clients, "http": over_http, "soak": soak}
    options = parse_options(list(parts))
    report = Report()
    for part in options.parts:
        print(f"service: {part}", file=sys.stderr)
        try:
            with new_home() as home:
                parts[part](report, options, home)
        except McpError as error:
            print(f"the part `{part}` stopped early: {error}", file=sys.stderr)
            report.failed = True
    print(report)
    return int(report.failed)


def parse_options(parts: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=parts, default=parts)
    add("--repeats", type=int, default=100, help="pairs of questions in `command`")
    add("--clients", type=int, default=32, help="in `http`")
    add("--seconds", type=float, default=60, help="how long `http` lasts")
    add(
        "--pause", type=float, default=0, help="a client's mean seconds between questions in `http`"
    )
    add("--queries", type=int, default=10_000, help="in `soak`")
    add("--quick", action="store_true", help="use small sizes unless others are given")
    if parser.parse_args().quick:
        parser.set_defaults(repeats=5, clients=4, seconds=5, queries=200)
    options = parser.parse_args(namespace=Options())
    if min(options.repeats, options.clients, options.seconds) <= 0 or options.queries < SAMPLES:
        parser.error(f"sizes must be above 0, and --queries at least {SAMPLES}")
    return options


def command(report: Report, options: Options, home: Home) -> None:
    arguments = ["references", TARGET, "--json", "--limit=0", f"--timeout={TIMEOUT_SECONDS}"]
    outer, inner, equal = [], [], 0
    with scratch_copy(corpus("pallets") / "flask") as flask, home.mcp("--no-daemon") as engine:
        # Otherwise both would be indexing in the background meanwhile.
        home.run("index", folder=flask)
        # In turns, so that both feel the same load. The first pair starts the servers.
        for _ in range(options.repeats + 1):
            started = time.perf_counter()
            printed = subprocess.check_output(
                [symnav_binary(), *arguments], cwd=flask, env=home.env
            )
            between = time.perf_counter()
            replied = engine.call(
                "references", target=TARGET, dir=str(flask), format="json", limit=0
            )
            inner.append((time.perf_counter() - between) * 1000)
            outer.append((between - started) * 1000)
            answer = json.loads(printed)
            equal += answer == json.loads(replied) and answer["coverage"]["confirmed"] > 0
        # The one more is `index`.
        calls = home.daemon()["calls"] - 1
    report.measure("A warm question inside a process", inner[1:], "ms")
    report.measure("The same as a command, through the daemon", outer[1:], "ms")
    added = [whole - part for whole, part in zip(outer[1:], inner[1:], strict=True)]
    report.measure("What the command adds", added, "ms", at_most=15)
    report.check("Commands that the daemon answered", calls, len(outer))
    report.check("Commands whose answer is the process's, and confirmed", equal, len(outer))


def clients(report: Report, _: Options, home: Home) -> None:
    def shared_megabytes() -> float:
        status = home.daemon()
        return float(sum(it["memory_bytes"] for it in [status, *status["servers"]])) / MEGABYTE

    with scratch_copy(corpus("pallets") / "flask") as flask, ExitStack() as stack:

        def join() -> Client:
            client = stack.enter_context(home.mcp())
            client.request("tools/list", {})
            for _ in range(3):
                client.call("references", target=TARGET, dir=str(flask))
            return client

        home.run("index", folder=flask)
        join()
        before = shared_megabytes()
        extra = [join() for _ in range(EXTRA_CLIENTS)]
        share = max(0, shared_megabytes() - before) / len(extra)
        # The pages of the executable are in memory once, however many processes have them.
        costs = [megabytes(it.pid, "Private_Clean", "Private_Dirty") + share for it in extra]
        report.measure("The daemon and its server, with one MCP client", [before], "MB")
        report.measure("What one more MCP client costs", costs, "MB", at_most=15)
        resident = [megabytes(it.pid, "Rss") for it in extra]
        report.measure("Its resident size, shared pages included", resident, "MB")
        report.check(f"Servers for {len(extra) + 1} clients", len(home.daemon()["servers"]), 1)


def over_http(report: Report, options: Options, home: Home) -> None:
    tally, published = Tally(), dict.fromkeys(CONSUMERS, 0)
    with serving(home.scratch, home.env) as server, ThreadPoolExecutor(options.clients) as threads:
        url, ci = server.url, Publisher(home.scratch, home.env, server.url)
        ci.push("sdk", shop.library(), shop.library_index())
        for name in CONSUMERS:
            ci.push_consumer(name, 0)

        started = time.monotonic()
        end = started + options.seconds
        askers = [
            threads.submit(keep_asking, url, random.Random(seed), options, end, published, tally)
            for seed in range(options.clients)
        ]
        names = itertools.cycle(CONSUMERS)
        while time.monotonic() < end:
            name = next(names)
            generation = published[name] + 1
            ci.push_consumer(name, generation)
            published[name] = generation
            time.sleep(PUSH_PAUSE_SECONDS)
        for asker in askers:
            asker.result()

    label = f"{options.clients} HTTP clients for {options.seconds:g} s"
    times = tally.milliseconds
    report.measure(f"{label}: answers", [len(times) / options.seconds], "a second")
    report.measure(f"{label}: p50", [percentile(times, 50)], "ms")
    report.measure(f"{label}: p95", [percentile(times, 95)], "ms", at_most=50)
    report.check("Pushes meanwhile", sum(published.values()), 1, or_more=True)
    for name, faults in [
        (f"Errors in {len(times):,} requests", tally.errors),
        ("Answers that mix generations or lack a site", tally.mixed),
        ("Answers older than an acknowledged push", tally.stale),
    ]:
        report.check(name, len(faults), 0, detail="; ".join(faults[:3]))


def keep_asking(
    url: str,
    chance: random.Random,
    options: Options,
    end: float,
    published: dict[str, int],
    tally: Tally,
) -> None:
    with closing(connect(url)) as link:
        while time.monotonic() < end:
            tally.ask(link, chance.choice(shop.EXPORTS), published.copy())
            time.sleep(chance.uniform(0, 2 * options.pause))


def soak(report: Report, options: Options, home: Home) -> None:
    root = home.scratch / "shop"
    shop.commit(root, shop.library() | shop.consumer(0))
    rows, memory, descriptors, wrong, daemons = [], [], [], [], set()
    with home.mcp() as client:
        for number in range(options.queries):
            edit, step = divmod(number, QUERIES_PER_EDIT)
            if step == 0:
                expected = make_edit(root, edit)
            export = shop.EXPORTS[(edit + step) % len(shop.EXPORTS)]
            tool, question = [
                ("references", {"target": f"sdk#{export}"}),
                ("callers", {"target": f"sdk#{export}"}),
                ("definition", {"target": f"sdk#{export}"}),
                ("search", {"query": export}),
                ("outline", {"path": shop.LIBRARY}),
            ][step % 5]
            answer = json.loads(client.call(tool, **question, dir=str(root), format="json"))
            if tool == "references":
                confirmed = [it for it in answer["results"] if it["certainty"] == "confirmed"]
                if places(confirmed) != expected[export]:
                    wrong.append(f"`{export}` after edit {edit}")
            if (number + 1) % (options.queries // SAMPLES) == 0:
                status = home.daemon()
                daemons.add(status["pid"])
                memory.append(status["memory_bytes"] / MEGABYTE)
                descriptors.append(len(list(Path(f"/proc/{status['pid']}/fd").iterdir())))
                servers = sum(it["memory_bytes"] for it in status["servers"]) / MEGABYTE
                sizes = [
                    f"{it:.1f} MB" for it in [memory[-1], servers, megabytes(client.pid, "Rss")]
                ]
                rows.append([f"{number + 1:,}", str(descriptors[-1]), *sizes])
    print(table(["Questions", "Descriptors", "Daemon", "Server", "Client"], rows), end="\n\n")
    # By the second sample every file has been read and every cache has been opened.
    span = f"from question {rows[1][0]} to {rows[-1][0]}"
    report.measure(f"Growth of the daemon {span}", [memory[-1] - memory[1]], "MB", at_most=5)
    opened = descriptors[-1] - descriptors[1]
    report.measure(f"Growth of its descriptors {span}", [opened], "open", at_most=4)
    report.check("Daemons that it took", len(daemons), 1)
    report.check("Answers that are wrong after an edit", len(wrong), 0, detail=", ".join(wrong[:3]))


def make_edit(root: Path, number: int) -> dict[str, set[Place]]:
    """Writes a new text, every tenth time under a new name, and returns each export's uses."""
    if number % 10 == 0:
        (root / f"app/edited_{number // 10 - 1}.py").unlink(missing_ok=True)
    path, export = f"app/edited_{number // 10}.py", shop.EXPORTS[number % len(shop.EXPORTS)]
    (root / path).write_text(f"from sdk import {export}\ndef edit_{number}():\n    {export}()\n")
    added = {Place(path, 1, len("from sdk import ") + 1), Place(path, 3, 5)}
    return uses(0) | {export: uses(0)[export] | added}


if __name__ == "__main__":
    sys.exit(main())
