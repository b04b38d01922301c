"""How fast, how compact and how right `references` is on real packages, asked over MCP.

Timings are taken on Django with ty. Each sample is a new symnav process with a new language
server, though the operating system has the files cached. Sizes are the UTF-8 bytes of the text
replies that an agent would read, over every page at the default page size.

Answers are checked against known numbers of uses in Flask, Django and rxjs, and against calls
that really happened. `data/django-call-sites.json` maps four Django methods with common names to
the `[path, line]` of calls that reached them. A `sys.setprofile` hook logged those calls during a
run of seven of Django's own test apps: basic, custom_managers, lookup, many_to_one,
model_formsets, select_related and update. A call that a manager forwards, as in
`Model.objects.filter()`, is credited to the `QuerySet` method. Code that those tests never ran is
absent, so the file can show that a use was missed but not that a listed one is false.
"""

import ast
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness.mcp import Client, Json, McpError
from harness.report import Report
from harness.subject import corpus, start_symnav
from harness.timing import milliseconds_since

PROCESSES = 7
WARM_REPEATS = 5

# Far above the default, so that a slow machine gives a slow answer instead of a partial one.
TIMEOUT_SECONDS = 120

RARELY_USED = "url_has_allowed_host_and_scheme"
WIDELY_USED = "django/core/exceptions.py:ImproperlyConfigured"
CALL_SITES = Path(__file__).parent / "data/django-call-sites.json"

NEXT_PAGE = re.compile(r"^more: .*\bcursor=(\S+)\s*\Z", re.MULTILINE)


def main() -> int:
    django, flask, rxjs = corpus("django"), corpus("pallets") / "flask", corpus("rxjs")
    report = Report()
    try:
        measure_latency(report, django)
        with start_symnav(python="ty") as symnav:
            measure_size(report, symnav, django)
            check_recorded_calls(report, symnav, django)
            check_builtin_filter(report, symnav, django)
        for server in ["ty", "pyright"]:
            check_flask(report, flask, server)
        check_rxjs(report, rxjs)
    except McpError as error:
        print(f"the benchmark stopped early: {error}", file=sys.stderr)
        report.failed = True
    print(report)
    return int(report.failed)


def measure_latency(report: Report, django: Path) -> None:
    listed, cold, warm, answers = [], [], [], []
    for _ in range(PROCESSES):
        started = time.perf_counter()
        with start_symnav(python="ty") as symnav:
            symnav.request("tools/list", {})
            listed.append(milliseconds_since(started))
            answers.append(references(symnav, django, RARELY_USED))
            cold.append(milliseconds_since(started))
            for _ in range(WARM_REPEATS):
                asked = time.perf_counter()
                answers.append(references(symnav, django, RARELY_USED))
                warm.append(milliseconds_since(asked))

    report.measure("Start to `tools/list`", listed, "ms", at_most=50)
    report.measure(f"Start to first answer, `{RARELY_USED}`", cold, "ms", at_most=1500)
    report.measure("The same question again", warm, "ms")

    # A quick answer counts for nothing if it is short.
    short = [a for a in answers if not a["coverage"]["complete"] or len(confirmed(a)) != 16]
    report.check(
        "Django, ty: timed answers that are complete, with 16 uses confirmed",
        len(answers) - len(short),
        len(answers),
        detail=json.dumps(short[0]["coverage"]) if short else "",
    )


def measure_size(report: Report, symnav: Client, django: Path) -> None:
    answer = references(symnav, django, WIDELY_USED)
    check_confirmed(report, "Django, ty", answer, 375)
    size = sum(len(page.encode()) for page in text_pages(symnav, django, WIDELY_USED))
    each = size / max(answer["total"], 1)
    report.measure("Text per reference, `ImproperlyConfigured`", [each], "bytes", at_most=110)


def check_recorded_calls(report: Report, symnav: Client, django: Path) -> None:
    listed = proved = decided = 0
    missed = []
    for target, sites in json.loads(CALL_SITES.read_text()).items():
        answer = references(symnav, django, target)
        recorded = {(path, line) for path, line in sites}
        found = lines(answer["results"])
        listed += len(recorded & found)
        proved += len(recorded & lines(confirmed(answer)))
        decided += len(
            recorded & lines([use for use in answer["results"] if use["certainty"] != "possible"])
        )
        missed += [f"{path}:{line}" for path, line in sorted(recorded - found)]
    report.check(
        "Django, ty: recorded calls listed", listed, 452, detail=f"missed {', '.join(missed)}"
    )
    report.check("Django, ty: recorded calls confirmed", proved, 56, or_more=True)
    report.measure("Recorded calls above possible", [decided], "calls", at_least=400)


def check_builtin_filter(report: Report, symnav: Client, django: Path) -> None:
    answer = references(symnav, django, "django/db/models/query.py:QuerySet.filter")
    listed = {(use["path"], use["line"], use["column"]) for use in answer["results"]}
    builtin = set(bare_calls(django, "filter"))
    wrong = [f"{path}:{line}" for path, line, _ in sorted(listed & builtin)]
    report.check(
        f"Django, ty: of {len(builtin)} plain `filter()` calls, listed under `QuerySet.filter`",
        len(wrong),
        0,
        detail=", ".join(wrong),
    )


def check_flask(report: Report, flask: Path, server: str) -> None:
    with start_symnav(python=server) as symnav:
        url_for = references(symnav, flask, "src/flask/helpers.py:url_for")
        runner = references(symnav, flask, "Flask.test_cli_runner")
    check_confirmed(report, f"Flask, {server}", url_for, 57)
    report.check(
        f"Flask, {server}: uses of `test_cli_runner` listed",
        len(runner["results"]),
        7,
        detail=json.dumps(runner["coverage"]),
    )


def check_rxjs(report: Report, rxjs: Path) -> None:
    with start_symnav(typescript="tsgo") as symnav:
        operate = references(symnav, rxjs, "src/internal/util/lift.ts:operate")
    check_confirmed(report, "rxjs, tsgo", operate, 138)


def check_confirmed(report: Report, setting: str, answer: Json, expected: int) -> None:
    report.check(
        f"{setting}: uses of `{answer['symbol']['name']}` confirmed",
        len(confirmed(answer)),
        expected,
        detail=json.dumps(answer["coverage"]),
    )


def references(symnav: Client, root: Path, target: str) -> Json:
    """Returns the whole answer, unpaged."""
    reply = symnav.call(
        "references", target=target, dir=str(root), format="json", limit=0, timeout=TIMEOUT_SECONDS
    )
    answer: Json = json.loads(reply)
    return answer


def text_pages(symnav: Client, root: Path, target: str) -> Iterator[str]:
    """Yields the replies that an agent gets by following each page's cursor."""
    question = {"target": target, "dir": str(root), "timeout": TIMEOUT_SECONDS}
    followed = set()
    yield (page := symnav.call("references", **question))
    while more := NEXT_PAGE.search(page):
        cursor = more[1]
        if cursor in followed:
            raise McpError(f"the pages of {target} loop at cursor {cursor}")
        followed.add(cursor)
        yield (page := symnav.call("references", **question, cursor=cursor))


def bare_calls(root: Path, name: str) -> Iterator[tuple[str, int, int]]:
    """Yields the path, line and column of each `name(...)` with no receiver, by Python's parser."""
    worth_parsing = re.compile(rf"(?<![.\w]){name}\(".encode())
    for file in root.rglob("*.py"):
        source = file.read_bytes()
        if not worth_parsing.search(source):
            continue
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(func=ast.Name() as callee) if callee.id == name:
                    # The parser counts bytes from 0, and symnav counts characters from 1.
                    before = source.splitlines()[callee.lineno - 1][: callee.col_offset].decode()
                    yield file.relative_to(root).as_posix(), callee.lineno, len(before) + 1


def confirmed(answer: Json) -> list[Json]:
    return [use for use in answer["results"] if use["certainty"] == "confirmed"]


def lines(uses: list[Json]) -> set[tuple[str, int]]:
    return {(use["path"], use["line"]) for use in uses}


if __name__ == "__main__":
    sys.exit(main())
