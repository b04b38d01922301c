"""Places in source files, and the declarations that simple textual rules can find there.

The rules rely on conventional formatting, and owe nothing to symnav's parsers. They may overlook
a declaration, or take one that is not compiled: the compiler then finds no use, and it is skipped.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    """Lines and columns count from 1, and columns count characters."""

    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class Symbol(NamedTuple):
    name: str
    kind: str
    place: Place
    prototypes: tuple[Place, ...] = ()


NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\[^'\n]+|\\'|[^'\\\n])'""", re.DOTALL
)


class Code:
    """A file with its comments and strings blanked out."""

    def __init__(self, root: Path, file: Path) -> None:
        self.path = file.relative_to(root).as_posix()
        self.text = NOT_CODE.sub(blank, file.read_text())

    def find(self, kind: str, pattern: str, inside: str = r"(?s)\A(.*)") -> Iterator[Symbol]:
        """Yields the pattern's group, wherever it is within the group of `inside`."""
        for block in re.finditer(inside, self.text, re.MULTILINE):
            for match in re.compile(pattern, re.MULTILINE).finditer(self.text, *block.span(1)):
                start = match.start(1)
                line = self.text.count("\n", 0, start) + 1
                column = start - self.text.rfind("\n", 0, start)
                yield Symbol(match[1], kind, Place(self.path, line, column))


def blank(match: re.Match[str]) -> str:
    return re.sub(r".", " ", match[0])


def read_line(root: Path, path: str, line: int) -> str:
    return (root / path).read_bytes().split(b"\n")[line - 1].decode()


# From an opening brace that ends its line to the next closing brace at the margin.
BODY = r"\{ *\n((?s:.*?))^\}"


def rust_declarations(root: Path) -> Iterator[Symbol]:
    public = r"(?:pub(?:\(\w+\))? )?"
    function = rf"{public}(?:const )?(?:unsafe )?fn (\w+)"
    # A method in `impl Trait for Type` is left out, because its callers name the trait's.
    owner = rf"^{public}(?:unsafe )?(?:trait|impl(?![^{{]* for ))[^{{]*{BODY}"
    for file in sorted(root.glob("src/**/*.rs")):
        code = Code(root, file)
        yield from code.find("function", rf"^{function}")
        yield from code.find("method", rf"^    {function}", owner)
        yield from code.find("type", rf"^{public}(?:unsafe )?(?:struct|enum|trait|type) (\w+)")
        yield from code.find("constant", rf"^ *{public}(?:const|static) (\w+):")
        yield from code.find("field", rf"^    {public}(\w+):", rf"^{public}struct [^{{;]*{BODY}")


def go_declarations(root: Path) -> Iterator[Symbol]:
    for file in sorted(root.rglob("*.go")):
        if file.name.endswith("_test.go"):
            continue
        code = Code(root, file)
        yield from code.find("function", r"^func (\w+)")
        yield from code.find("method", r"^func \([^)]*\) (\w+)")
        yield from code.find("type", r"^type (\w+)")
        yield from code.find("constant", r"^const (\w+)")
        yield from code.find("constant", r"^\t(\w+)", r"^const \(\n((?s:.*?))^\)")
        yield from code.find("field", r"^\t(\w+) +\S", rf"^type \w+ struct {BODY}")


def c_declarations(root: Path) -> Iterator[Symbol]:
    """Leaves out a name with several definitions, as there is no telling which one is compiled."""
    head = r"^ *(?!return\b|else\b)(?:\w+[ *]+)+(\w+) *\([^;{}]*\)\s*"
    found: list[Symbol] = []
    prototypes: list[Symbol] = []
    for file in sorted(root.rglob("*.[ch]")):
        code = Code(root, file)
        found += code.find("constant", r"^# *define +(\w+) +\S")
        code.text = re.sub(r"(?m)^ *#(?:.*\\\n)*.*", blank, code.text)
        found += code.find("function", head + r"\{")
        prototypes += code.find("function", head + ";")
        found += code.find("type", r"^typedef [^;{}()]*\b(\w+);")
        found += code.find("type", r"^\} *(?:\w+ +)?(\w+);")
        found += code.find("constant", r"^ +(\w+)", rf"^(?:typedef )?enum [\w ]*{BODY}")
        struct = rf"^(?:typedef )?struct [\w ]*{BODY}"
        found += code.find("field", r"^ +\w[\w *]*[ *](\w+)(?:\[.*\])?;", struct)

    definitions = Counter((symbol.name, symbol.kind) for symbol in found)
    for symbol in found:
        if symbol.kind == "function":
            places = tuple(other.place for other in prototypes if other.name == symbol.name)
            symbol = symbol._replace(prototypes=places)
        if symbol.kind == "field" or definitions[symbol.name, symbol.kind] == 1:
            yield symbol
