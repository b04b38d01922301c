"""How symnav, each peer and a bare language server are started, asked and understood.

Asking is kept apart from reading the reply, so that only asking is timed.
"""

import contextlib
import json
import os
import re
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from harness import lsp, processes
from harness.child import REPLY_SECONDS
from harness.mcp import Client, Json, McpError, ToolError
from harness.source import Place
from harness.spellings import Lines
from harness.subject import REPO, empty_home, run_symnav, serve_symnav
from harness.workloads import Target

Running = contextlib.AbstractContextManager[None]

INDEXING_SECONDS = 900

# Each server's program in its install folder, and how it is run with nothing in between.
SERVERS = {
    "ty": ("bin/ty", lsp.TY),
    "pyright": ("node_modules/.bin/pyright-langserver", lsp.PYRIGHT),
    "tsgo": ("node_modules/@typescript/typescript-*/lib/tsc", lsp.TSGO),
    "typescript-language-server": (
        "node_modules/.bin/typescript-language-server",
        lsp.TYPESCRIPT_LANGUAGE_SERVER,
    ),
}


@dataclass(frozen=True)
class Setting:
    """A copy of a project and an empty home folder, both of which a tool may write in."""

    root: Path
    home: Path
    language: str
    server: str

    @property
    def server_program(self) -> Path:
        folder = Path(os.environ["SYMNAV_HOME"], "servers", self.server).absolute()
        for program in folder.glob(SERVERS[self.server][0]):
            return program
        raise SystemExit(f"{self.server} is missing; run `symnav servers install {self.server}`")

    @property
    def env(self) -> dict[str, str]:
        kept = {name: it for name, it in os.environ.items() if not name.startswith("XDG_")}
        # Otherwise TypeScript's server may download type packages in the middle of a timing.
        return kept | {"HOME": str(self.home), "npm_config_offline": "true"}


class Contender(ABC):
    """Starts nothing until `running` is entered."""

    # Its name for scripts/peers, if it is a peer.
    package: ClassVar[str | None] = None
    has_index: ClassVar[bool] = False
    has_search: ClassVar[bool] = False
    # It tells the files that have a use, but not the lines.
    files_only: ClassVar[bool] = False
    lists_imports: ClassVar[bool] = True

    pid: int

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.root = setting.root
        self.program = installed(self.package) if self.package else ""

    @abstractmethod
    def running(self) -> Running: ...

    @abstractmethod
    def references(self, target: Target) -> Any: ...

    @abstractmethod
    def read_references(self, reply: Any) -> Lines: ...

    def index(self) -> None:
        raise NotImplementedError

    def search(self, name: str) -> str:
        raise NotImplementedError

    def read_search(self, reply: str) -> list[Target]:
        raise NotImplementedError


class OverMcp(Contender):
    client: Client

    @contextlib.contextmanager
    def connected(self, client: Client) -> Iterator[None]:
        with client:
            self.client, self.pid = client, client.pid
            client.request("tools/list", {})
            yield

    def serving(self, command: Sequence[str], env: dict[str, str]) -> Running:
        """The peers' logs are long, and would bury the figures."""
        return self.connected(Client(command, env, self.root, subprocess.DEVNULL))


class Symnav(OverMcp):
    has_index = has_search = True

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        choice = {f"SYMNAV_SERVER_{setting.language.upper()}": setting.server}
        self.env = setting.env | empty_home(setting.home / "symnav") | choice

    def running(self) -> Running:
        return self.connected(serve_symnav(self.root, self.env))

    def index(self) -> None:
        answer, _ = run_symnav(["index"], self.root, self.env)
        if answer["indexed"] < answer["files"]:
            raise SystemExit(f"symnav left files out of its index: {answer}")

    def references(self, target: Target) -> str:
        return self.client.call("references", target=f"{target.path}:{target.name}", limit=0)

    def read_references(self, reply: str) -> Lines:
        """An answer that is not complete, or has a site that is not confirmed, counts as empty."""
        found, path = Lines(), ""
        if not re.search(r"(?m)^complete: \d+ confirmed, 0 likely, 0 possible", reply):
            return found
        for line in reply.split("\n"):
            if site := re.match(r" +(\d+):\d+ ", line):
                found[path, int(site[1])] += 1
            elif not line.startswith(" "):
                path = line
        return found

    def search(self, name: str) -> str:
        return self.client.call("search", query=name, mode="symbol")

    def read_search(self, reply: str) -> list[Target]:
        return [Target(*hit) for hit in re.findall(r"(?m)^(\S+):(\w+) \(", reply)]


class Serena(OverMcp):
    package = "serena"
    has_search = True

    def running(self) -> Running:
        home = self.setting.home / "serena"
        home.mkdir()
        server = {"ls_path": str(self.setting.server_program)}
        config = {
            "web_dashboard": False,
            "agent_interface": "tools",
            "projects": [],
            "ls_specific_settings": {self.setting.language: server},
        }
        # JSON is YAML too.
        (home / "serena_config.yml").write_text(json.dumps(config))
        env = self.setting.env | {"SERENA_HOME": str(home), "SERENA_USAGE_REPORTING": "false"}
        command = [self.program, "start-mcp-server", "--transport", "stdio"]
        command += ["--project", str(self.root), "--context", "claude-code"]
        return self.serving([*command, "--enable-web-dashboard", "false"], env)

    def references(self, target: Target) -> str:
        return self.client.call(
            "find_referencing_symbols",
            name_path=target.name,
            relative_path=target.path,
            max_answer_chars=1_000_000,
        )

    def read_references(self, reply: str) -> Lines:
        """Each use comes with a few lines, numbered from 0, of which its own is marked."""
        return Lines(
            (path, int(line) + 1)
            for path, kinds in json.loads(reply).items()
            for uses in kinds.values()
            for use in uses
            for line in re.findall(r"(?m)^ *> *(\d+):", use["content_around_reference"])
        )

    def search(self, name: str) -> str:
        return self.client.call("find_symbol", name_path_pattern=name)

    def read_search(self, reply: str) -> list[Target]:
        return [Target(hit["relative_path"], hit["name_path"]) for hit in json.loads(reply)]


class AgentLsp(OverMcp):
    """Its symbol search names no file, so it cannot be checked and is left out."""

    package = "agent-lsp"

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        language = self.setting.language
        command = [self.program, f"{language}:{self.setting.server_program},--stdio"]
        try:
            with self.serving(command, self.setting.env):
                self.client.call("start_lsp", root_dir=str(self.root), language_id=language)
                yield
        finally:
            # Its daemon outlives it. The home is new, so any daemon recorded there is this one's.
            for record in list(self.setting.home.rglob("daemon.pid")):
                processes.end(int(record.read_text()))

    def references(self, target: Target) -> str:
        path, line, column = target.place(self.root)
        deadline = time.monotonic() + REPLY_SECONDS
        while True:
            try:
                return self.client.call(
                    "find_references", file_path=str(self.root / path), line=line, column=column
                )
            except ToolError as error:
                if "still being indexed" not in error.reply or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def read_references(self, reply: str) -> Lines:
        rows = re.findall(rf"(?m)\|{re.escape(str(self.root))}/([^|]+)\|\d+\|(\d+)$", reply)
        return Lines((path, int(line)) for path, line in rows)


class Codegraph(OverMcp):
    package = "codegraph"
    has_index = has_search = files_only = True

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.env = setting.env | {
            "DO_NOT_TRACK": "1",
            "CODEGRAPH_TELEMETRY": "0",
            "CODEGRAPH_NO_UPDATE_CHECK": "1",
            "CODEGRAPH_NO_DAEMON": "1",
            "CODEGRAPH_NO_DOWNLOAD": "1",
            "CODEGRAPH_NO_INSTALL_REFRESH": "1",
            "CODEGRAPH_MCP_TOOLS": "callers,impact,search",
        }

    def running(self) -> Running:
        self.index()
        return self.serving([self.program, "serve", "--mcp"], self.env)

    def index(self) -> None:
        command = [self.program, "init", str(self.root)]
        subprocess.check_output(command, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL)

    def references(self, target: Target) -> str:
        """It has no references, only callers and importers, and gives at most 100."""
        return self.client.call("codegraph_callers", symbol=target.name, limit=100)

    def read_references(self, reply: str) -> Lines:
        callers = re.findall(r"(?m)^- .* - (\S+):(\d+)", reply)
        return Lines((path, int(line)) for path, line in callers)

    def search(self, name: str) -> str:
        return self.client.call("codegraph_search", query=name)

    def read_search(self, reply: str) -> list[Target]:
        hits = re.findall(r"(?m)^\*\*(\w+)\*\* \(\w+\)\n(\S+):\d+", reply)
        return [Target(path, name) for name, path in hits]


class Bifrost(OverMcp):
    """It uses no language server, and takes an import for no use."""

    package = "bifrost"
    lists_imports = False

    def running(self) -> Running:
        env = self.setting.env | {
            "BIFROST_OPEN_PACKS_DISABLE": "1",
            "BIFROST_LAUNCHER_AUTO_INSTALL": "0",
            "BIFROST_CACHE_DIR": str(self.setting.home / "bifrost"),
        }
        return self.serving([self.program, "--root", str(self.root), "--mcp", "symbol"], env)

    def references(self, target: Target) -> str:
        """A call fails for as long as it is indexing."""
        path, line, _ = target.place(self.root)
        deadline = time.monotonic() + INDEXING_SECONDS
        while True:
            try:
                return self.client.call(
                    "scan_usages_by_location",
                    targets=[{"path": path, "line": line}],
                    include_tests=True,
                    include_same_owner=True,
                )
            except McpError:
                if time.monotonic() > deadline or not processes.is_alive(self.pid):
                    raise
                time.sleep(0.05)

    def read_references(self, reply: str) -> Lines:
        found, path = Lines(), ""
        for line in reply.split("\n"):
            if site := re.match(r"  line (\d+)", line):
                found[path, int(site[1])] += 1
            elif not line.startswith(" "):
                path = line
        return found


class BareServer(Contender):
    """The floor. It is asked over LSP, and nothing looks for changes on disk."""

    client: lsp.Client

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        server = SERVERS[self.setting.server][1]
        server = replace(server, command=[str(self.setting.server_program), *server.command[1:]])
        with lsp.Client(server, self.root, self.setting.env) as self.client:
            self.pid = self.client.pid
            yield

    def references(self, target: Target) -> tuple[Place, list[Json]]:
        """Asks for declarations too, because ty counts imports among them."""
        definition = target.place(self.root)
        return definition, self.client.locations(definition)

    def read_references(self, reply: tuple[Place, list[Json]]) -> Lines:
        definition, locations = reply
        return Lines((it.path, it.line) for it in self.client.places(locations) - {definition})


@cache
def installed(package: str) -> str:
    return subprocess.check_output([REPO / "scripts/peers", package], text=True).rstrip("\n")
