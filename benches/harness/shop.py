"""Generates an SDK and its consumers, each with an index, in generations that can be told apart."""

from collections.abc import Iterator
from pathlib import Path

from harness.packages import DOCUMENT, METADATA, OCCURRENCE, PATH, RANGE, ROLES, SYMBOL
from harness.protobuf import sized_field, varint
from harness.replicas import git
from harness.source import Place

EXPORTS = [f"action_{number:02}" for number in range(20)]
LIBRARY = "sdk/__init__.py"

# Field numbers in SCIP's messages Metadata and ToolInfo.
TOOL, PROJECT_ROOT, TOOL_NAME = 2, 3, 1

# The start of a line, and the export that follows it.
Line = tuple[str, str]


def library(package: str = "sdk") -> dict[str, str]:
    return {f"{package}/__init__.py": "".join(f"def {name}(): ...\n" for name in EXPORTS)}


def consumer(generation: int) -> dict[str, str]:
    """Each line that uses an export ends in the generation's number."""

    def text(start: str, name: str) -> str:
        call = "" if "import" in start else "()"
        return f"{start}{name}{call}  # generation {generation}\n" if name else f"{start}\n"

    return {path: "".join(text(*it) for it in lines) for path, lines in modules(generation)}


def uses(generation: int) -> dict[str, set[Place]]:
    """Where a consumer of this generation names each export."""
    found: dict[str, set[Place]] = {name: set() for name in EXPORTS}
    for path, lines in modules(generation):
        for number, (start, name) in enumerate(lines, 1):
            if name:
                found[name].add(Place(path, number, len(start) + 1))
    return found


def modules(generation: int) -> Iterator[tuple[str, list[Line]]]:
    """Two modules use each export, and every use moves from one generation to the next."""
    for number, name in enumerate(EXPORTS):
        names = [EXPORTS[number - 1], name]
        lines = [("", "")] * (generation % 7)
        lines += [("from sdk import ", it) for it in names]
        lines += [(f"def run_{number}():", ""), *(("    ", it) for it in names)]
        yield f"app/module_{number}.py", lines


def commit(root: Path, files: dict[str, str]) -> None:
    """Writes and commits these files, in a repo that is made if need be."""
    if not root.exists():
        git("init", "--quiet", "--template=", "--initial-branch=main", root)
        needs = (
            ""
            if f"{root.name}/__init__.py" in files or LIBRARY in files
            else "dependencies = ['sdk']\n"
        )
        manifest = f"[project]\nname = '{root.name}'\nversion = '1'\n{needs}"
        (root / "pyproject.toml").write_text(manifest)
    for path, text in files.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    git("-C", root, "add", "--all")
    git("-C", root, "-c", "user.name=symnav", "-c", "user.email=", "commit", "-qm", "Generate")


def library_index(package: str = "sdk") -> bytes:
    path = f"{package}/__init__.py"
    places = {name: {Place(path, line, len("def ") + 1)} for line, name in enumerate(EXPORTS, 1)}
    return index(places, package, is_definition=True)


def index(
    places: dict[str, set[Place]], package: str = "sdk", is_definition: bool = False
) -> bytes:
    """An index in scip-python's manner that has these occurrences of the exports."""
    documents: dict[str, bytes] = {}
    for place, name in sorted((at, export) for export in places for at in places[export]):
        span = [place.line - 1, place.column - 1, place.column - 1 + len(name)]
        occurrence = sized_field(RANGE, b"".join(map(varint, span)))
        symbol = f"scip-python python {package} 1 {package}/{name}()."
        occurrence += sized_field(SYMBOL, symbol.encode())
        occurrence += varint(ROLES << 3) + varint(int(is_definition))
        documents.setdefault(place.path, sized_field(PATH, place.path.encode()))
        documents[place.path] += sized_field(OCCURRENCE, occurrence)
    metadata = sized_field(TOOL, sized_field(TOOL_NAME, b"scip-python"))
    metadata += sized_field(PROJECT_ROOT, b"file:///build")
    parts = (sized_field(DOCUMENT, document) for document in documents.values())
    return sized_field(METADATA, metadata) + b"".join(parts)
