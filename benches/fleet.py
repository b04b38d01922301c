"""Stateless servers on one real S3 store: what a cold one costs, and whether several stay right.

  growth  a cold server's first answer, disk and memory, as the store gains repos
  fleet   three servers under questions and pushes, of which one is killed

Eight repos use the SDK that is asked about, and the others have nothing to do with it. It needs
Linux, for /proc.
"""

import argparse
import itertools
import os
import random
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from harness import seaweed, shop
from harness.processes import megabytes
from harness.report import Report, percentile, table
from harness.subject import MEGABYTE, disk_bytes, empty_home
from harness.team import Publisher, Server, Tally, connect, serving

CONSUMERS = [f"consumer-{number}" for number in range(8)]
SERVERS, CLIENTS_EACH = 3, 2
POLL_SECONDS = 5
PUSH_PAUSE_SECONDS = 2
CATCH_UP_SECONDS = 120


class Options(argparse.Namespace):
    repos: list[int]
    seconds: float


def main() -> int:
    options, report = parse_options(), Report()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        is_foreign = ("AWS_", "SYMNAV_TOKEN", "SYMNAV_READ_TOKEN", "SYMNAV_UPLOAD_TOKEN")
        env = {name: it for name, it in os.environ.items() if not name.startswith(is_foreign)}
        env |= stack.enter_context(seaweed.running(scratch / "s3"))
        ci = Publisher(scratch, env, seaweed.STORE)
        ci.push("sdk", shop.library(), shop.library_index())
        for name in CONSUMERS:
            ci.push_consumer(name, 0)
        print(growth(report, options, ci), end="\n\n", flush=True)
        fleet(report, options, ci)
    print(report)
    return int(report.failed)


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--repos", type=int, nargs="+", default=[10, 100, 1000], help="ascending")
    parser.add_argument("--seconds", type=float, default=60, help="how long `fleet` lasts")
    options = parser.parse_args(namespace=Options())
    if options.repos != sorted(options.repos) or options.repos[0] <= len(CONSUMERS):
        parser.error(f"--repos must ascend from more than {len(CONSUMERS)}")
    return options


@contextmanager
def cold_server(ci: Publisher, name: str) -> Iterator[Server]:
    env = ci.env | empty_home(ci.scratch / name)
    options = ["--store", ci.destination, "--poll", str(POLL_SECONDS)]
    with serving(ci.scratch / name, env, *options) as server:
        yield server


def growth(report: Report, options: Options, ci: Publisher) -> str:
    rows, tally, current = [], Tally(), dict.fromkeys(CONSUMERS, 0)
    for start, end in itertools.pairwise([1 + len(CONSUMERS), *options.repos]):
        print(f"fleet: pushing up to {end} repos", file=sys.stderr)
        for number in range(start, end):
            name = f"other{number}"
            ci.push(name, shop.library(name), shop.library_index(name))
        started = time.perf_counter()
        with cold_server(ci, f"cold-{end}") as server, closing(connect(server.url)) as link:
            tally.ask(link, shop.EXPORTS[0], current)
            first = time.perf_counter() - started
            for export in shop.EXPORTS:
                tally.ask(link, export, current)
            warm = percentile(tally.milliseconds[-len(shop.EXPORTS) :], 50)
            disk = disk_bytes(ci.scratch / f"cold-{end}") / MEGABYTE
            figures = [first, warm, disk, megabytes(server.process.pid, "Rss")]
        rows.append([f"{end:,}", *(f"{figure:,.1f}" for figure in figures)])
    faults = tally.errors + tally.mixed
    report.check("Wrong answers of a cold server", len(faults), 0, detail="; ".join(faults[:3]))
    return table(["Repos", "Start to first answer, s", "Warm, ms", "Disk, MB", "Memory, MB"], rows)


def fleet(report: Report, options: Options, ci: Publisher) -> None:
    published, done = dict.fromkeys(CONSUMERS, 0), threading.Event()
    with ExitStack() as stack:
        servers = [stack.enter_context(cold_server(ci, f"server-{n}")) for n in range(SERVERS)]
        (victim, *survivors), lost, tally = servers, Tally(), Tally()
        threads = stack.enter_context(ThreadPoolExecutor(SERVERS * CLIENTS_EACH))
        stack.callback(done.set)
        askers = [
            threads.submit(keep_asking, server, survivors[0], done, lost, tally)
            for server in servers * CLIENTS_EACH
        ]
        started, names = time.monotonic(), itertools.cycle(CONSUMERS)
        while (elapsed := time.monotonic() - started) < options.seconds:
            if elapsed > options.seconds / 2:
                victim.process.kill()
            name = next(names)
            published[name] += 1
            ci.push_consumer(name, published[name])
            time.sleep(PUSH_PAUSE_SECONDS)
        done.set()
        for asker in askers:
            asker.result()
        late = [server.url for server in survivors if not catches_up(server, published)]

    label = f"{SERVERS} servers of {options.repos[-1]:,} repos"
    for rank in [50, 95]:
        report.measure(f"{label}: p{rank}", [percentile(tally.milliseconds, rank)], "ms")
    report.check("Pushes meanwhile", sum(published.values()), 2, or_more=True)
    report.check("Clients that the killed server sent elsewhere", len(lost.errors), CLIENTS_EACH)
    for name, faults in [
        (f"Errors in {len(tally.milliseconds):,} other requests", tally.errors),
        ("Answers that mix generations or lack a site", tally.mixed + lost.mixed),
        ("Servers that never showed the last pushes", late),
    ]:
        report.check(name, len(faults), 0, detail="; ".join(faults[:3]))


def keep_asking(
    own: Server, spare: Server, done: threading.Event, lost: Tally, tally: Tally
) -> None:
    """Goes to the spare server once its own has died, as a load balancer would have it do."""
    chance, link = random.Random(own.url), connect(own.url)
    while not done.is_set():
        one = Tally()
        # A server follows the store at intervals, so any generation will do here.
        one.ask(link, chance.choice(shop.EXPORTS), dict.fromkeys(CONSUMERS, 0))
        if one.errors:
            # Its connections close a moment before it is seen to have ended.
            time.sleep(1)
        has_died = bool(one.errors) and own.process.poll() is not None
        (lost if has_died else tally).add(one)
        if has_died:
            own, link = spare, connect(spare.url)
    link.close()


def catches_up(server: Server, published: dict[str, int]) -> bool:
    deadline = time.monotonic() + CATCH_UP_SECONDS
    with closing(connect(server.url)) as link:
        while time.monotonic() < deadline:
            tally = Tally()
            tally.ask(link, shop.EXPORTS[0], published)
            if not (tally.errors or tally.mixed or tally.stale):
                return True
            time.sleep(1)
    return False


if __name__ == "__main__":
    sys.exit(main())
