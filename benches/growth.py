"""How a question's CPU time grows with ten times the input, for shapes that strain a parser."""

import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness.report import Report
from harness.subject import empty_home, run_symnav

Files = dict[str, str]
LIBRARY = {"lib.py": "def settle(x):\n    return x\n"}
IMPORT = "from lib import settle\n"
REFERENCES = ["references", "settle"]
RUNS = 3


def comments(size: int) -> Files:
    return LIBRARY | {"use.py": IMPORT + "settle(1)\n" + "# pad\n" * size}


def nested_calls(size: int) -> Files:
    return LIBRARY | {"use.py": IMPORT + "settle([" * size + "1" + "])" * size + "\n"}


def calls(size: int) -> Files:
    return LIBRARY | {"use.py": IMPORT + "settle(1)\n" * size}


def imports(size: int) -> Files:
    return LIBRARY | {"use.py": (IMPORT + "settle(1)\n") * size}


def modules(size: int) -> Files:
    package = {f"pkg/m{n}.py": f"from pkg.m{n // 2} import v\n" for n in range(size)}
    users = {f"u{n}.py": f"from pkg.m{n} import v\n" for n in range(size)}
    return {"pkg/__init__.py": ""} | package | users


SHAPES: list[tuple[str, Callable[[int], Files], int, list[str]]] = [
    ("Comment lines in a run", comments, 50_000, REFERENCES),
    ("Nested calls", nested_calls, 3_000, REFERENCES),
    ("Imports of one name", imports, 1_000, REFERENCES),
    ("Edits in one file", calls, 4_000, ["rename", "settle", "pay"]),
    ("Files in a move", modules, 200, ["refactor", "move", "pkg", "core"]),
]


def main() -> int:
    report = Report()
    for name, make, size, question in SHAPES:
        ratios = []
        for _ in range(RUNS):
            small, large = (cpu_seconds(make(it), question) for it in (size, 10 * size))
            ratios.append(large[0] / small[0])
        report.measure(f"{name}, {10 * size:,} against {size:,}", ratios, "times", at_most=12)
        report.check(f"{name}: gaps for lack of time", large[1], 0)
    print(report)
    return int(report.failed)


def cpu_seconds(files: Files, question: list[str]) -> tuple[float, int]:
    """With the number of gaps that show the answer to be cut short."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "project"
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        options = ["--sources", "syntax", "--timeout", "300"]
        before = spent()
        env = {**os.environ, **empty_home(Path(folder) / "home")}
        answer, _ = run_symnav([*question, *options], root, env)
        kinds = [gap["kind"] for gap in answer["coverage"]["gaps"]]
        return spent() - before, kinds.count("timeout") + kinds.count("skipped_file")


def spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    sys.exit(main())
