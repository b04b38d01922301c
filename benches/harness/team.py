"""Runs a team's server, pushes to it, and judges its answers about the repos of `shop`."""

import http.client
import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse

from harness import shop
from harness.child import REPLY_SECONDS
from harness.mcp import PROTOCOL_VERSION, Json
from harness.source import Place
from harness.subject import run_symnav, symnav_binary

HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": PROTOCOL_VERSION,
}

uses = cache(shop.uses)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


@contextmanager
def serving(folder: Path, env: dict[str, str], *options: str) -> Iterator[Server]:
    arguments = [symnav_binary(), "serve", "--listen", "127.0.0.1:0", "--json", *options]
    with subprocess.Popen(arguments, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Server(json.loads(process.stdout.readline())["url"], process)
        finally:
            process.terminate()


def connect(url: str) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(urlparse(url).netloc, timeout=REPLY_SECONDS)


class Publisher(NamedTuple):
    """Does what a CI job would, with a home that no server knows of."""

    scratch: Path
    env: dict[str, str]
    destination: str

    def push(self, name: str, files: dict[str, str], index: bytes) -> None:
        checkout, file = self.scratch / "ci" / name, self.scratch / f"{name}.scip"
        shop.commit(checkout, files)
        file.write_bytes(index)
        env = self.env | {"SYMNAV_HOME": str(self.scratch / "ci-homes" / name)}
        run_symnav(["scip", "push", self.destination, str(file)], checkout, env)

    def push_consumer(self, name: str, generation: int) -> None:
        self.push(name, shop.consumer(generation), shop.index(uses(generation)))


@dataclass
class Tally:
    """What the HTTP clients have seen. Appending to a list is safe from any thread."""

    milliseconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    mixed: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.milliseconds += other.milliseconds
        self.errors += other.errors
        self.mixed += other.mixed
        self.stale += other.stale

    def ask(
        self, link: http.client.HTTPConnection, export: str, acknowledged: dict[str, int]
    ) -> None:
        """`acknowledged` has the generation that each consumer must at least be at."""
        question = {"target": f"sdk#{export}", "format": "json", "limit": 0}
        call = {"name": "references", "arguments": question}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        started = time.perf_counter()
        try:
            link.request("POST", "/mcp", body.encode(), HEADERS)
            reply = link.getresponse().read()
        except (OSError, http.client.HTTPException) as error:
            reply = repr(error).encode()
            link.close()
        self.milliseconds.append((time.perf_counter() - started) * 1000)
        try:
            answer = json.loads(json.loads(reply)["result"]["content"][0]["text"])
            sites, gaps = answer["results"], answer["coverage"]["gaps"]
        except (ValueError, KeyError):
            self.errors.append(reply[:300].decode(errors="replace"))
        else:
            mixed, stale = judge(export, sites, acknowledged)
            self.mixed.extend(f"{it}, with the gaps {gaps}" for it in mixed[:1])
            self.stale.extend(stale[:1])


def judge(
    export: str, sites: Sequence[Json], acknowledged: dict[str, int]
) -> tuple[list[str], list[str]]:
    """Each consumer's sites must be all those of one generation, with that generation's text."""
    mixed, stale = [], []
    for repo, least in acknowledged.items():
        own = [it for it in sites if it["repo"] == repo and it["certainty"] == "confirmed"]
        marks = {site["text"].rpartition(" ")[2] for site in own}
        mark = min(marks, default="")
        if len(marks) != 1 or not mark.isdigit() or places(own) != uses(int(mark))[export]:
            mixed.append(f"{repo} has {len(own)} confirmed of `{export}`, marked {sorted(marks)}")
        elif int(mark) < least:
            stale.append(f"{repo} is at {mark} after {least}")
    return mixed, stale


def places(sites: Sequence[Json]) -> set[Place]:
    return {Place(site["path"], site["line"], site["column"]) for site in sites}
