"""How `routes`, and the requests in `references`, compare with real applications as they run.

Each package's suite is run once. The framework's own list of routes, and the handler and the stack
of each request, are kept in the corpus folder, under `.truth`. A test is *linked* to a handler if
a line on the stack of one of its requests is listed as a request of that handler.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from harness.mcp import Client, Json, McpError
from harness.recordings import HARNESS, run_suite
from harness.report import table
from harness.source import read_line
from harness.subject import corpus, scratch_copy, serve_symnav
from harness.suites import python_with_dependencies
from harness.verdicts import ABOVE_POSSIBLE


class Package(NamedTuple):
    """Without a release, the name is a folder of Flask's source distribution."""

    release: str | None
    tests: list[str]
    variables: dict[str, str]
    pins: str = ""


DJANGO = "django==5.1.4 pytest==8.4.2 pytest-django==4.14.0"
PACKAGES = {
    # The tests that are left out need sockets of their own, or other settings than the demo's.
    "django-helpdesk": Package(
        "1.5.0",
        ["helpdesk", "--ignore-glob=*_get_email.py", "-k", "not (webhooks or public_view_ticket)"],
        {"DJANGO_SETTINGS_MODULE": "demodesk.config.settings", "HELPDESK_TEAMS_MODE_ENABLED": "no"},
        f"""{DJANGO} djangorestframework==3.15.2 django-bootstrap4-form==4.0.2 markdown==3.11.5
        email-reply-parser==0.5.12 beautifulsoup4==4.15.0 lxml==6.2.1 pytz==2026.6 oauthlib==4.0.1
        requests-oauthlib==2.0.0 django-model-utils==5.0.0 freezegun==1.5.5 pillow==13.0.0
        numpy==2.4.6 factory-boy==3.3.3""",
    ),
    "django-registration": Package(
        "5.2.1",
        ["tests"],
        {"DJANGO_SETTINGS_MODULE": "tests.test_settings"},
        f"{DJANGO} confusable-homoglyphs==3.3.1",
    ),
    "examples/tutorial": Package(None, ["tests"], {}),
}

LINKED, TRUE = 0.95, 0.98
HEADER = ["Package", "Equal routes", "Missing", "Extra", "Gaps"]
HEADER += ["Pairs of test and handler", "Linked", "Without redirects", "Links that ran", "True"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--packages", nargs="+", choices=PACKAGES, default=list(PACKAGES))
    parser.add_argument("--verbose", action="store_true", help="print what falls short")
    options = parser.parse_args()
    flask = corpus("pallets") / "flask"
    cache = flask.parents[1] / ".truth"
    cache.mkdir(exist_ok=True)
    rows = []
    try:
        for name in options.packages:
            package = PACKAGES[name]
            root = unpacked(name, package.release, cache) if package.release else flask / name
            truth = recording(root, package, cache)
            faults: list[str] = []
            with scratch_copy(root) as copy, serve_symnav(copy, os.environ) as symnav:
                answer = json.loads(symnav.call("routes", format="json", limit=0))
                cells = compare_routes(answer, truth, faults)
                cells += compare_requests(root, find_links(symnav, answer, truth), truth, faults)
            rows.append([name if package.release else f"flask, {name}", *cells])
            if options.verbose:
                sys.stderr.writelines(f"{name}: {fault}\n" for fault in faults)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        return 1
    print(table(HEADER, rows))
    return 0


def pip(cache: Path, *arguments: str | Path) -> None:
    python = python_with_dependencies(cache / "venv")
    options = ["--quiet", "--disable-pip-version-check"]
    subprocess.run([python, "-m", "pip", *options, *arguments], stdout=sys.stderr, check=True)


def unpacked(name: str, release: str, cache: Path) -> Path:
    """Takes the source distribution, because a wheel has no tests."""
    root = cache / f"{name}-{release}"
    if not root.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            options = ["--no-deps", "--no-binary", name, "--dest", scratch]
            pip(cache, "download", *options, f"{name}=={release}")
            shutil.unpack_archive(next(Path(scratch).glob("*.tar.gz")), scratch, filter="data")
            next(Path(scratch).glob("*/PKG-INFO")).parent.rename(root)
    return root


def recording(root: Path, package: Package, cache: Path) -> Json:
    recorder = HARNESS / "route_recorder.py"
    key = hashlib.sha256(f"{package}{recorder.read_text()}".encode()).hexdigest()[:12]
    file = cache / f"{root.name}-{key}-routes.json"
    if not file.exists():
        print(f"running the tests of {root.name}, once", file=sys.stderr)
        with scratch_copy(root) as copy:
            (plugins := copy.parent / "plugins").mkdir()
            shutil.copy(recorder, plugins)
            if package.pins:
                pip(cache, "install", "--no-compile", "--target", plugins, *package.pins.split())
            path = os.pathsep.join(map(str, [copy / "src", copy / "demo", copy, plugins]))
            pytest = ["-m", "pytest", "-q", "-p", "route_recorder", *package.tests]
            python = python_with_dependencies(cache / "venv")
            run_suite([python, *pytest], copy, PYTHONPATH=path, **package.variables)
            Path(shutil.copy(copy / "routes.json", file.with_suffix(".partial"))).rename(file)
    truth: Json = json.loads(file.read_text())
    return truth


def own_routes(answer: Json) -> list[tuple[str, str, str]]:
    """A handler in the package is an id, which starts with its repo."""
    return [
        (route["method"], route["route"], route["handler"].partition("//")[2])
        for route in answer["results"]
        if "//" in route["handler"]
    ]


def compare_routes(answer: Json, truth: Json, faults: list[str]) -> list[str]:
    listed, true = (
        {f"{verb} {re.sub(r'<.*?>|{.*?}', '{}', path)} {handler}" for verb, path, handler in routes}
        for routes in (own_routes(answer), truth["routes"])
    )
    faults += [f"MISSING {route}" for route in sorted(true - listed)]
    faults += [f"EXTRA {route}" for route in sorted(listed - true)]
    gaps = ", ".join(sorted({gap["kind"] for gap in answer["coverage"]["gaps"]}))
    return [*(str(len(s)) for s in (listed & true, true - listed, listed - true)), gaps or "none"]


def find_links(symnav: Client, answer: Json, truth: Json) -> dict[tuple[str, str], str]:
    """Returns the verdict on each pair of a request's `path:line` and a handler."""
    links = {}
    for handler in sorted({route[2] for route in [*own_routes(answer), *truth["routes"]]}):
        reply = symnav.call("references", target=handler, format="json", limit=0, sources="syntax")
        for site in json.loads(reply)["results"]:
            # Only a request is a call whose reason has a route's path.
            if site["role"] == "call" and " /" in (site["reason"] or ""):
                links[f"{site['path']}:{site['line']}", handler] = site["certainty"]
    return links


def compare_requests(
    root: Path, links: dict[tuple[str, str], str], truth: Json, faults: list[str]
) -> list[str]:
    pairs: dict[tuple[str, str], list[str]] = defaultdict(list)
    reached: dict[str, set[str]] = defaultdict(set)
    direct = set()
    for test, handler, stack, redirected in truth["requests"]:
        if handler:
            pairs[test, handler] += stack
            if not redirected:
                direct.add((test, handler))
        for site in stack:
            reached[site].add(handler or "no handler of the package")

    missed = {
        pair: f"{'UNLINKED' if pair in direct else 'REDIRECT'} {pair[1]}: {quote(root, sites[0])}"
        for pair, sites in pairs.items()
        if not any((site, pair[1]) in links for site in sites)
    }
    ran = [link for link, kind in links.items() if kind in ABOVE_POSSIBLE and link[0] in reached]
    # A request that reaches a method is a true use of its class too.
    wrong = [
        f"WRONG {handler} from {quote(root, site)}, which reached {sorted(reached[site])}"
        for site, handler in ran
        if not any(f"{other}.".startswith(f"{handler}.") for other in reached[site])
    ]
    faults += [
        f"{fault} ({count}×)" for fault, count in Counter([*missed.values(), *wrong]).items()
    ]
    return [
        str(len(pairs)),
        judged(len(pairs), len(missed), LINKED),
        judged(len(direct), len(direct.intersection(missed)), LINKED),
        str(len(ran)),
        judged(len(ran), len(wrong), TRUE),
    ]


def quote(root: Path, site: str) -> str:
    path, _, line = site.rpartition(":")
    return f"{site} `{read_line(root, path, int(line)).strip()}`"


def judged(total: int, short: int, target: float) -> str:
    if not total:
        return "none"
    share = (total - short) / total
    return f"{share:.1%}" if share >= target else f"{share:.1%} **missed**"


if __name__ == "__main__":
    sys.exit(main())
