"""Asks a compiler where a symbol is used, by renaming its declaration and reading the errors."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.source import Place, Symbol, read_line


class Error(NamedTuple):
    place: Place
    # False where the symbol is declared again, as in a method that implements a trait's.
    is_use: bool = True


Compiler = Callable[[Path, Symbol], Iterator[Error]]

LOCATED = r"^(?:\./)?([^\s:]+):(\d+):(\d+): "


def find_uses(root: Path, symbol: Symbol, compiler: Compiler) -> list[Place]:
    """Returns the places that spell the symbol's name and do not compile once it is renamed.

    One error hides others: tests are not compiled until their library is, and C reports an unknown
    name once per function. So each place found is renamed too, until no new one turns up. The
    files under `root` are changed meanwhile, and restored.
    """
    # The same length keeps every column, and the same initial keeps Go's visibility.
    fresh = symbol.name[:-1] + ("Z" if symbol.name.endswith("Q") else "Q")
    spelled = re.compile(rf"\b{symbol.name}\b")
    originals: dict[Path, bytes] = {}
    uses: set[Place] = set()
    pending = {symbol.place, *symbol.prototypes}
    try:
        while pending:
            for place in pending:
                file = root / place.path
                originals.setdefault(file, file.read_bytes())
                overwrite(file, place, fresh)
            errors = [
                error
                for error in compiler(root, symbol)
                if spelled.match(read_line(root, *error.place[:2]), error.place.column - 1)
            ]
            uses |= {error.place for error in errors if error.is_use}
            pending = {error.place for error in errors}
    finally:
        for file, content in originals.items():
            file.write_bytes(content)
    return sorted(uses)


def overwrite(file: Path, place: Place, text: str) -> None:
    lines = file.read_bytes().decode().split("\n")
    line, start = lines[place.line - 1], place.column - 1
    lines[place.line - 1] = line[:start] + text + line[start + len(text) :]
    file.write_bytes("\n".join(lines).encode())


def rustc(root: Path, symbol: Symbol) -> Iterator[Error]:
    command = ["cargo", "check", "--all-targets", "--keep-going", "--message-format", "json"]
    output = run(command, root, RUSTFLAGS="--cap-lints allow", CARGO_TARGET_DIR="target").stdout
    for record in output.splitlines():
        message = json.loads(record).get("message")
        if not message or message["level"] != "error":
            continue
        code = message["code"]["code"] if message["code"] else ""
        # Renaming the field in a pattern such as `Point { x }` also renames a variable.
        if symbol.kind == "field" and code in ("E0423", "E0425"):
            continue
        for span in message["spans"]:
            path, line, column = span["file_name"], span["line_start"], span["column_start"]
            if not span["is_primary"] or not is_inside(root, path):
                continue
            rest = read_line(root, path, line)[column - 1 :]
            # Two errors begin before the name: an unresolved import, and a method not in its trait.
            lead = {"E0432": rf"(?:\w+::)*?(?={symbol.name}\b)", "E0407": r".*?\bfn "}.get(code, "")
            if match := re.match(lead, rest):
                yield Error(Place(path, line, column + match.end()), is_use=code != "E0407")


def go(root: Path, _: Symbol) -> Iterator[Error]:
    # This compiles the packages and their tests without linking; -e lifts the limit of ten errors.
    command = ["go", "list", "-export", "-test", "-gcflags=-e -N -l", "./..."]
    for place in places_in(root, run(command, root, GOWORK="off").stderr, LOCATED):
        yield Error(place)


def cc(root: Path, _: Symbol) -> Iterator[Error]:
    flags = ["-fsyntax-only", "-Werror=implicit-function-declaration", "-ftabstop=1"]
    for entry in json.loads((root / "compile_commands.json").read_text()):
        output = run([*entry["arguments"], *flags], root, LC_ALL="C").stderr
        for path, line, column in places_in(root, output, LOCATED + "error: "):
            # GCC reports a missing member at the operator before it.
            operator = re.match(r"(?:\.|->)\s*", read_line(root, path, line)[column - 1 :])
            yield Error(Place(path, line, column + (operator.end() if operator else 0)))


def places_in(root: Path, output: str, pattern: str) -> Iterator[Place]:
    """Reads the positions in a compiler's output, whose columns count bytes."""
    for path, line, column in re.findall(pattern, output, re.MULTILINE):
        if is_inside(root, path):
            before = read_line(root, path, int(line)).encode()[: int(column) - 1]
            yield Place(path, int(line), len(before.decode(errors="ignore")) + 1)


def is_inside(root: Path, path: str) -> bool:
    file = (root / path).resolve()
    return file.is_relative_to(root) and file.is_file()


def run(command: list[str], root: Path, **env: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True, text=True)
