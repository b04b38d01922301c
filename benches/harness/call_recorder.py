"""A pytest plugin that records what each call of the form `receiver.name(...)` ran.

It is loaded by the suite's own interpreter, so it imports nothing from the harness. It writes
`calls.json` into the current folder, as `recordings.py` describes. A generator's body starts after
the call that made it, so such a call is seen only under `await` or `yield from`.
"""

import ast
import inspect
import itertools
import json
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

ROOT = Path.cwd()
UNKNOWN = "?"

# By the file and the end of the call: the place of the name, and the name.
sites: dict[tuple[str, int | None, int | None], tuple[str, str]] = {}
# By the file and the first line of the code: the same.
methods: dict[tuple[str, int], tuple[str, str]] = {}
files: set[str] = set()

calls: set[tuple[str, str, str]] = set()
# The values keep alive the objects whose ids are in the keys, and the classes that tests define.
seen: dict[tuple[object, ...], object] = {}


def pytest_sessionstart() -> None:
    for file in ROOT.rglob("*.py"):
        try:
            read(file)
        except (SyntaxError, UnicodeError):
            continue
    threading.setprofile(record)
    sys.setprofile(record)


def read(file: Path) -> None:
    text = file.read_text()
    tree, lines = ast.parse(text), text.split("\n")
    path = file.relative_to(ROOT).as_posix()
    files.add(str(file))
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(attr=name, end_lineno=int(line)) as callee):
                end = len(lines[line - 1].encode()[: callee.end_col_offset].decode())
                place = f"{path}:{line}:{end - len(name) + 1}"
                sites[str(file), node.end_lineno, node.end_col_offset] = place, name
            case ast.ClassDef():
                for member in node.body:
                    if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
                        first = min(part.lineno for part in [member, *member.decorator_list])
                        head = lines[member.lineno - 1]
                        column = head.index(member.name, head.index("def ") + len("def ")) + 1
                        methods[str(file), first] = f"{path}:{member.lineno}:{column}", member.name


def record(frame: FrameType, event: str, callee: Any) -> None:
    if event == "call" and frame.f_back:
        record_python(frame, frame.f_back)
    elif event == "c_call" and frame.f_code.co_filename in files:
        owner = callee.__self__
        kind = owner if issubclass(type(owner), type) else type(owner)
        key = id(frame.f_code), frame.f_lasti, id(kind), callee.__name__
        if key not in seen:
            seen[key] = frame.f_code, kind
            if (site := site_of(frame)) and site[1] == callee.__name__:
                owners = members(kind, site[1]) if kind is not ModuleType else []
                calls.add((*site, next(iter(owners), "built in")))


def record_python(frame: FrameType, caller: FrameType) -> None:
    code = frame.f_code
    note(caller, frame, direct=True)
    # A decorator's wrapper is a closure that stands between the site and the method.
    if code.co_filename in files and caller.f_code.co_freevars and caller.f_back:
        is_wrapper = caller.f_code.co_flags & inspect.CO_VARARGS
        if is_wrapper and caller.f_code.co_name != code.co_name:
            note(caller.f_back, frame, direct=False)


def note(caller: FrameType, frame: FrameType, *, direct: bool) -> None:
    code = frame.f_code
    key = id(caller.f_code), caller.f_lasti, id(code), direct
    if caller.f_code.co_filename not in files or key in seen:
        return
    seen[key] = caller.f_code, code, type(frame.f_locals.get("self"))
    if site := site_of(caller):
        if site[1] == code.co_name:
            calls.add((*site, name_of(code)))
        elif direct:
            calls.add((*site, UNKNOWN))


def site_of(frame: FrameType) -> tuple[str, str] | None:
    code = frame.f_code
    _, line, _, column = next(itertools.islice(code.co_positions(), frame.f_lasti // 2, None))
    return sites.get((code.co_filename, line, column))


def name_of(code: CodeType) -> str:
    method = methods.get((code.co_filename, code.co_firstlineno))
    return method[0] if method else f"{Path(code.co_filename).name} {code.co_qualname}"


def members(kind: type, name: str) -> Iterator[str]:
    """Yields names for a class's member and for all that it overrides."""
    for base in kind.__mro__:
        if name in vars(base):
            yield f"{base.__module__}.{base.__qualname__}.{name}"
            member = vars(base)[name]
            # Anything else may run code when it is asked for an attribute.
            while inspect.isfunction(member) or type(member) in (staticmethod, classmethod):
                if inspect.isfunction(member) and member.__code__.co_name == name:
                    yield name_of(member.__code__)
                member = getattr(member, "__wrapped__", None)


def pytest_sessionfinish() -> None:
    sys.setprofile(None)
    threading.setprofile(None)
    names = {name for _, name, _ in calls}
    classes: dict[int, type] = {}
    waiting: list[type] = [object]
    while waiting:
        if id(kind := waiting.pop()) not in classes:
            classes[id(kind)] = kind
            waiting += type.__subclasses__(kind)
    related = {
        tuple(members(kind, name))
        for kind in classes.values()
        for name in names.intersection(itertools.chain(*map(vars, kind.__mro__)))
    }
    recording = {
        "calls": sorted(calls),
        "methods": dict(methods.values()),
        "related": sorted(group for group in related if len(group) > 1),
    }
    (ROOT / "calls.json").write_text(json.dumps(recording))
