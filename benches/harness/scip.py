"""What a real SCIP index says each identifier of a package means."""

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness.mcp import Json
from harness.source import Place
from harness.subject import REPO

IDENTIFIER = re.compile(r"(?:[^\W\d]|\$)[\w$]*")
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

# rust-analyzer records no relationships, but names a method `impl#[Type][Trait]method().`.
RUST_IMPL_METHOD = re.compile(r"impl#\[(?:`[^`]*`|\w+)\]\[`?(\w+)[^#]*\](\w+)\(\)\.$")
RUST_TRAIT_METHOD = re.compile(r"[ /](\w+)#(\w+)\(\)\.$")


class Index:
    """Holds the occurrences that start with an identifier; an operator or a module has none."""

    def __init__(self, root: Path, package: str) -> None:
        self.lines: dict[str, list[str]] = {}
        self.symbols: dict[Place, set[str]] = defaultdict(set)
        self.definitions: dict[str, set[Place]] = defaultdict(set)
        self.uses: dict[str, set[Place]] = defaultdict(set)
        self._parents: dict[str, set[str]] = defaultdict(set)
        for document in documents(package):
            self._add(root, document)
        self._link_rust_traits()

    def word(self, place: Place) -> str:
        match = IDENTIFIER.match(self.line(place), place.column - 1)
        return match[0] if match else ""

    def line(self, place: Place) -> str:
        return self.lines[place.path][place.line - 1]

    def ancestors(self, symbol: str) -> set[str]:
        """Returns what the symbol implements or overrides, directly or not."""
        found: set[str] = set()
        pending = [symbol]
        while pending:
            fresh = self._parents[pending.pop()] - found
            found |= fresh
            pending += fresh
        return found

    def are_kin(self, one: str, other: str) -> bool:
        return not {one, *self.ancestors(one)}.isdisjoint({other, *self.ancestors(other)})

    def _add(self, root: Path, document: Json) -> None:
        path = document["path"]
        lines = self.lines[path] = (root / path).read_bytes().decode().split("\n")
        codec, width = UNITS[document["encoding"]]
        for occurrence in document["occurrences"]:
            line, start, end_line, end = occurrence["range"]
            if line != end_line or start == end:
                continue
            before = lines[line].encode(codec)[: start * width].decode(codec)
            place = Place(path, line + 1, len(before) + 1)
            if not self.word(place):
                continue
            symbol = occurrence["symbol"]
            if symbol.startswith("local "):
                symbol += f" in {path}"
            self.symbols[place].add(symbol)
            (self.definitions if occurrence["definition"] else self.uses)[symbol].add(place)
        for symbol, parent in document["implementations"]:
            self._parents[symbol].add(parent)

    def _link_rust_traits(self) -> None:
        symbols = {*self.definitions, *self.uses}
        declared = defaultdict(set)
        for symbol in symbols:
            if match := RUST_TRAIT_METHOD.search(symbol):
                declared[match.groups()].add(symbol)
        for symbol in symbols:
            if match := RUST_IMPL_METHOD.search(symbol):
                self._parents[symbol] |= declared[match.groups()]


def documents(package: str) -> Iterator[Json]:
    """Reads the index of a package of the corpus, which is made if it is not there yet."""
    dump = os.environ.get("SCIP_DUMP_BIN")
    if not dump:
        raise SystemExit("run this through scripts/bench, or set SCIP_DUMP_BIN to a scip_dump")
    index = subprocess.check_output([REPO / "scripts/scip-indexes", package], text=True)
    _indexer, *lines = subprocess.check_output([dump, index.rstrip("\n")]).splitlines()
    return map(json.loads, lines)
