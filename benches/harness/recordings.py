"""Runs a package's own tests in a scratch copy, and records what each call by name ran.

Both recorders write a JSON object. A *callee* is the place of a method's name, `?` for a function
of another name than the site's, or any other text for code that is no method of the package.

  calls     `[site, name, callee]` for each call of the form `receiver.name(...)`
  methods   the name of the method at each place
  related   lists of callees that some class has under one name, so that one overrides another
"""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from harness.source import Place
from harness.subject import scratch_copy
from harness.suites import python_with_dependencies

# Part of the cache's key: raise it after changing how the suites are run or recorded.
RULES_VERSION = 1

UNKNOWN = "?"
HARNESS = Path(__file__).parent


class Recording:
    def __init__(self, file: Path) -> None:
        recorded = json.loads(file.read_text())
        self._names: dict[str, str] = recorded["methods"]
        self._ran: dict[str, dict[Place, set[str]]] = defaultdict(lambda: defaultdict(set))
        for site, name, callee in recorded["calls"]:
            self._ran[name][parse_place(site)].add(callee)
        self._related: dict[str, set[str]] = defaultdict(set)
        for group in recorded["related"]:
            for callee in group:
                self._related[callee].update(group)

    def executed_methods(self) -> list[Place]:
        ran = {c for sites in self._ran.values() for callees in sites.values() for c in callees}
        return sorted(map(parse_place, ran.intersection(self._names)))

    def name(self, method: Place) -> str:
        return self._names[str(method)]

    def callers(self, method: Place) -> list[Place]:
        sites = self._ran[self.name(method)]
        return sorted(site for site, ran in sites.items() if str(method) in ran)

    def unrelated(self, method: Place) -> list[Place]:
        """Returns the sites that spell the method's name, and ran nothing of its family."""
        family, waiting = {UNKNOWN}, [str(method)]
        while waiting:
            if (callee := waiting.pop()) not in family:
                family.add(callee)
                waiting += self._related[callee]
        return sorted(
            site for site, ran in self._ran[self.name(method)].items() if not ran & family
        )


def parse_place(text: str) -> Place:
    path, line, column = text.rsplit(":", 2)
    return Place(path, int(line), int(column))


def recording(root: Path, tests: Sequence[str], tools: Sequence[str]) -> Recording:
    """`tests` are pytest's arguments, or a glob and its `!` exceptions that need npm's `tools`."""
    tree = subprocess.check_output(["git", "rev-parse", "HEAD^{tree}"], cwd=root, text=True)[:12]
    cache = root.parents[1] / ".truth" / f"{root.name}-{tree}-calls-v{RULES_VERSION}.json"
    if not cache.exists():
        print(f"running the tests of {root.name}, once", file=sys.stderr)
        cache.parent.mkdir(exist_ok=True)
        with scratch_copy(root) as copy:
            if (copy / "package.json").exists():
                run_node(copy, tests, tools)
            else:
                run_pytest(copy, tests, cache.parent)
            partial = cache.with_suffix(".partial")
            shutil.copy(copy / "calls.json", partial)
            partial.rename(cache)
    return Recording(cache)


def run_pytest(copy: Path, arguments: Sequence[str], cache: Path) -> None:
    plugins = copy.parent / "plugins"
    plugins.mkdir()
    shutil.copy(HARNESS / "call_recorder.py", plugins)
    # Rewritten assertions lose the positions of their calls.
    options = ["-q", "-p", "call_recorder", "--assert=plain", *arguments]
    path = os.pathsep.join(map(str, [copy / "src", copy, plugins]))
    python = python_with_dependencies(cache / "venv")
    run_suite([python, "-m", "pytest", *options], copy, PYTHONPATH=path)


def run_node(copy: Path, globs: Sequence[str], tools: Sequence[str]) -> None:
    options = ["--loglevel=error", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"]
    run_suite(["npm", "install", *options, "acorn@8.15.0", *tools], copy)
    wanted, *unwanted = (set(copy.glob(pattern.removeprefix("!"))) for pattern in globs)
    tests = sorted(wanted.difference(*unwanted))
    run_suite(["node", HARNESS / "call_recorder.mjs", *tests], copy)


def run_suite(command: Sequence[str | Path], copy: Path, **variables: str) -> None:
    done = subprocess.run(
        command, cwd=copy, env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        output = f"{done.stdout[-3000:]}{done.stderr[-3000:]}"
        raise SystemExit(f"{output}\nthe tests of {copy.name} failed")
