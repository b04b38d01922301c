"""Writes small random programs in which values travel to calls of one much-used member name.

The pieces are templates in `data/oracle-LANGUAGE.txt`. Each opens with `== KIND NAME FLAG...`, and
has sections that `--` divides. The last is used in place. The others are declarations, each put in
a random file and imported in a random way.

  receiver   defines the member, and ends with an expression for a value that has it
  carrier    takes the value `$in` to `$out`
  sink       calls the member of `$in`

  $def, $log     the member's name in a definition, and the statement that reports a run of it
  $use, $site    its name at a site, and the site's number, which reaches `$log` as the argument
  $member        its name anywhere else
  $other         any of the program's receivers
  $Type          the class of one of them, which is the right one about half of the time
  $word          any other word becomes a name that no other program or template has
  $b <- $a       takes any value from `$a` to `$b`, through more carriers
  ...            where the journey goes on, if not at the end

  awaits    needs an async function
  sync      its `...` is in a function that is not async
  outer     is only for receivers, as it may give another value than it took
  module    its declarations get a file of their own, which is the value
  no-FLAG   keeps the templates that have FLAG out of the program
"""

import random
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.source import Place

LANGUAGES = ["python", "javascript"]

# A file imports only from those before it, so there are no cycles.
RECEIVER_FILES = ["shapes", "models"]
CARRIER_FILES = ["tools", "store", "jobs", "main"]

DECLARED = re.compile(r"(?m)^(?:(?:async )?(?:def|class|function\*?|const|let) )?\$(\w+)(?![\w.[])")
STANDARD_MODULE = re.compile(
    r"\b(abc|asyncio|collections|contextlib|contextvars|copy|dataclasses|functools|heapq|itertools"
    r"|operator|queue|threading|types|typing|weakref)\."
)
MARK = re.compile(r"<<(def|use) (\d+)>>")


class Template(NamedTuple):
    kind: str
    name: str
    flags: frozenset[str]
    declarations: list[str]
    body: str


@dataclass
class Program:
    """`families` has a number for each definition, which those that may override it share."""

    language: str
    seed: int
    entry: str = ""
    files: dict[str, str] = field(default_factory=dict)
    definitions: dict[int, Place] = field(default_factory=dict)
    families: list[int] = field(default_factory=list)
    sites: dict[int, Place] = field(default_factory=dict)
    templates: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return "\n".join(
            f"--- {path}\n"
            + "\n".join(f"{n:3} {line}" for n, line in enumerate(text.splitlines(), 1))
            for path, text in self.files.items()
            if text
        )


@dataclass
class File:
    name: str
    imports: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)


class Instance(NamedTuple):
    """A template whose declarations are written, in files up to `rank`."""

    template: Template
    names: dict[str, str]
    number: int
    rank: int


class Scope(NamedTuple):
    rank: int
    is_async: bool = False


# Writes what follows, given where it is and an expression for the value.
Rest = Callable[[Scope, str], str]


@cache
def templates(language: str) -> list[Template]:
    text = (Path(__file__).parents[1] / f"data/oracle-{language}.txt").read_text()
    found = []
    for entry in re.split(r"(?m)^== ", text)[1:]:
        head, _, rest = entry.partition("\n")
        kind, name, *flags = head.split()
        *declarations, body = rest.strip().split("\n--\n")
        found.append(Template(kind, name, frozenset(flags), declarations, body))
    return found


def generate(language: str, seed: int) -> Program:
    return (PythonWriter if language == "python" else JavaScriptWriter)(language, seed).write()


class Writer:
    """What the languages share. A subclass spells assignments, functions, imports and exports."""

    extension: str

    def __init__(self, language: str, seed: int) -> None:
        self.program = Program(language, seed)
        self.random = random.Random(f"{language} {seed}")
        self.folder = f"{language[0]}{seed}"
        self.member = f"act_{self.folder}"
        self.templates = templates(language)
        self.files: list[File] = []
        self.homes: dict[str, File] = {}
        self.receivers: list[Instance] = []
        self.shared: list[Instance] = []
        self.origin: Instance | None = None
        self.count = self.sites = 0

    def write(self) -> Program:
        size = self.random.randint(1, 4)
        self.declare_receivers(self.random.randint(2, max(2, size)))
        first = len(self.files)
        self.files += map(File, CARRIER_FILES)
        last = len(self.files) - 1
        for _ in range(size):
            self.write_journey(self.random.randint(first, last), self.random.randint(1, size))
        self.finish()
        return self.program

    def declare_receivers(self, count: int) -> None:
        chosen = self.random.choices([t for t in self.templates if t.kind == "receiver"], k=count)
        banned = {flag[3:] for t in chosen for flag in t.flags if flag.startswith("no-")}
        self.templates = [t for t in self.templates if not t.flags & banned]
        self.files += map(File, RECEIVER_FILES)
        for template in chosen:
            if "module" in template.flags:
                self.files.append(file := File(self.fresh("plugin")))
                rank = len(self.files) - 1
                instance = self.declare(template, rank, rank)
                instance.names["module"] = file.name
                self.homes[file.name] = file
                file.exports.append(self.member)
            else:
                instance = self.declare(template, 0, len(RECEIVER_FILES) - 1)
            self.receivers.append(instance)

    def write_journey(self, rank: int, length: int) -> None:
        """Takes one receiver through `length` carriers, in a function or at the top of `main`."""
        self.origin = self.random.choice(self.receivers)
        main = len(self.files) - 1
        at_top = self.random.random() < 0.15
        scope = Scope(main) if at_top else Scope(rank, self.random.random() < 0.4)
        value, lines = self.make(self.origin, scope), []
        if self.random.random() < 0.6:
            lines.append(self.assign(name := self.fresh("start"), value))
            value = name
        code = "\n".join([*lines, self.travel(length, scope, value)])
        if not at_top:
            name = self.fresh("journey")
            self.files[rank].blocks.append(self.function(name, code, scope.is_async))
            self.export(name, rank)
            code = self.start(self.spell(name, main), scope.is_async)
        self.files[main].blocks.append(code)

    def travel(self, length: int, scope: Scope, value: str) -> str:
        if not length:
            return self.sink(scope, value)

        def rest(inner: Scope, out: str) -> str:
            early = [self.sink(inner, out)] if length > 1 and self.random.random() < 0.3 else []
            return "\n".join([*early, self.travel(length - 1, inner, out)])

        # Journeys that share a helper are what makes one site run several definitions.
        known = [i for i in self.shared if i.rank <= scope.rank and self.fits(i.template, scope)]
        if known and self.random.random() < 0.25:
            return self.use(self.random.choice(known), scope, value, rest)
        template = self.pick("carrier", scope)
        instance = self.declare(template, self.lowest_rank(), scope.rank, rest)
        code = self.use(instance, scope, value, rest)
        if template.declarations:
            self.shared.append(instance)
        return code

    def carry(self, scope: Scope, source: str, target: str, depth: int) -> str:
        """Moves a value of any type, and keeps its identity."""
        if self.random.random() < 0.45 + 0.2 * depth:
            return self.assign(target, source)
        template = self.pick("carrier", scope, exact=True)
        instance = self.declare(template, self.lowest_rank(), scope.rank, depth=depth + 1)
        names = instance.names | {"in": source, "out": target}
        return self.fill(template.body, instance._replace(names=names), scope, depth=depth + 1)

    def sink(self, scope: Scope, value: str) -> str:
        instance = self.declare(self.pick("sink", scope), self.lowest_rank(), scope.rank)
        instance.names["in"] = value
        return self.fill(instance.template.body, instance, scope)

    def use(self, instance: Instance, scope: Scope, value: str, rest: Rest) -> str:
        template = instance.template
        body, out = template.body, self.fresh("value")
        instance = instance._replace(names=instance.names | {"in": value, "out": out})
        if any(map(has_hole, template.declarations)):
            return self.fill(body, instance, scope)
        if has_hole(body):
            return self.fill(body, instance, scope, rest)
        # A one-line carrier can stay an expression, so that calls and subscripts form chains.
        chain = re.fullmatch(r"(?:const )?\$out = ([\w$.]+[(\[].*[)\]]);?", body)
        if chain and not re.search(r" (if|or|and|\?+) ", body) and self.random.random() < 0.5:
            return rest(scope, self.fill(chain[1], instance, scope))
        return self.fill(f"{body}\n...", instance, scope, rest)

    def pick(self, kind: str, scope: Scope, *, exact: bool = False) -> Template:
        def allowed(t: Template) -> bool:
            return not exact or not (
                "outer" in t.flags or any(map(has_hole, [*t.declarations, t.body]))
            )

        options = [t for t in self.templates if t.kind == kind and self.fits(t, scope)]
        # The first sink is the plain call.
        if kind == "sink" and self.random.random() < 0.7:
            return options[0]
        while not allowed(template := self.random.choice(options)):
            pass
        return template

    def fits(self, template: Template, scope: Scope) -> bool:
        return scope.is_async or "awaits" not in template.flags

    def lowest_rank(self) -> int:
        return len(self.files) - len(CARRIER_FILES)

    def declare(
        self, template: Template, low: int, high: int, rest: Rest | None = None, depth: int = 0
    ) -> Instance:
        self.program.templates.add(template.name)
        self.count += 1
        ranks = sorted(self.random.randint(low, high) for _ in template.declarations)
        instance = Instance(template, {}, self.count, max(ranks, default=low))
        for text, rank in zip(template.declarations, ranks, strict=True):
            code = self.fill(text, instance, Scope(rank), rest, depth)
            self.files[rank].blocks.append(code)
            for word in DECLARED.findall(text):
                if word in instance.names:
                    self.export(instance.names[word], rank)
        return instance

    def fill(
        self, text: str, instance: Instance, scope: Scope, rest: Rest | None = None, depth: int = 0
    ) -> str:
        site = definition = 0

        def word(match: re.Match[str]) -> str:
            nonlocal site, definition
            match match[1]:
                case "def":
                    definition = len(self.program.families)
                    self.program.families.append(instance.number)
                    return f"<<def {definition}>>{self.member}"
                case "log":
                    return self.log(f'"{self.folder}", {definition}, site')
                case "use":
                    site = self.sites = self.sites + 1
                    return f"<<use {site}>>{self.member}"
                case "site":
                    return str(site)
                case "member":
                    return self.member
                case "other":
                    return self.make(self.random.choice(self.receivers), scope)
                case "Type":
                    return self.some_class(scope)
                case name:
                    if name not in instance.names:
                        instance.names[name] = self.fresh(name)
                    return self.spell(instance.names[name], scope.rank)

        lines = []
        for line in text.split("\n"):
            code = re.sub(r"\$(\w+)", word, line.lstrip())
            if code == "...":
                assert rest
                inner = Scope(scope.rank) if "sync" in instance.template.flags else scope
                code = rest(inner, instance.names["out"])
            elif move := re.fullmatch(r"(\w+) <- (.*)", code):
                code = self.carry(scope, move[2], move[1], depth)
            lines.append(textwrap.indent(code, line.removesuffix(line.lstrip())))
        return "\n".join(lines)

    def make(self, receiver: Instance, scope: Scope) -> str:
        return self.fill(receiver.template.body, receiver, scope)

    def some_class(self, scope: Scope) -> str:
        classes = [r for r in self.receivers if "Class" in r.names]
        if self.origin in classes and self.random.random() < 0.3:
            classes = [self.origin]
        if not classes:
            return "object"
        return self.spell(self.random.choice(classes).names["Class"], scope.rank)

    def fresh(self, word: str) -> str:
        self.count += 1
        return f"{word}{self.count}_{self.folder}"

    def export(self, name: str, rank: int) -> None:
        if name not in self.homes:
            self.homes[name] = self.files[rank]
            self.files[rank].exports.append(name)

    def spell(self, name: str, rank: int) -> str:
        """Returns how a file refers to a name, which it imports if need be."""
        file, home = self.files[rank], self.homes.get(name)
        if home is None or home is file:
            return name
        if name not in file.spellings:
            statement, file.spellings[name] = self.random.choice(self.imports(home, name))
            if statement not in file.imports:
                file.imports.append(statement)
        return file.spellings[name]

    def finish(self) -> None:
        for file in self.files:
            if not file.blocks:
                continue
            path = f"{self.folder}/{file.name}{self.extension}"
            lines = self.source(file).split("\n")
            for number, line in enumerate(lines):
                while mark := MARK.search(line):
                    places = self.program.definitions if mark[1] == "def" else self.program.sites
                    places[int(mark[2])] = Place(path, number + 1, mark.start() + 1)
                    lines[number] = line = MARK.sub("", line, count=1)
            self.program.files[path] = "\n".join(lines) + "\n"
            self.program.entry = path

    def assign(self, name: str, value: str) -> str:
        raise NotImplementedError

    def function(self, name: str, body: str, is_async: bool) -> str:
        raise NotImplementedError

    def start(self, function: str, is_async: bool) -> str:
        raise NotImplementedError

    def log(self, arguments: str) -> str:
        raise NotImplementedError

    def imports(self, home: File, name: str) -> list[tuple[str, str]]:
        """Returns the statements that can import a name or a file, each with its spelling then."""
        raise NotImplementedError

    def source(self, file: File) -> str:
        raise NotImplementedError


def has_hole(text: str) -> bool:
    return bool(re.search(r"(?m)^ *\.\.\.$", text))


class PythonWriter(Writer):
    extension = ".py"

    def finish(self) -> None:
        self.program.files[f"{self.folder}/__init__.py"] = ""
        super().finish()

    def assign(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def function(self, name: str, body: str, is_async: bool) -> str:
        return f"{'async ' * is_async}def {name}():\n{textwrap.indent(body, '    ')}"

    def start(self, function: str, is_async: bool) -> str:
        return f"asyncio.run({function}())" if is_async else f"{function}()"

    def log(self, arguments: str) -> str:
        return f"print({arguments})"

    def imports(self, home: File, name: str) -> list[tuple[str, str]]:
        module = f"{self.folder}.{home.name}"
        whole = [(f"from . import {home.name}", home.name), (f"import {module}", module)]
        if name == home.name:
            return whole
        return [
            (f"from {module} import {name}", name),
            (f"from .{home.name} import {name}", name),
            (f"from .{home.name} import {name} as my_{name}", f"my_{name}"),
            (f"from .{home.name} import *", name),
            *((statement, f"{spelling}.{name}") for statement, spelling in whole),
        ]

    def source(self, file: File) -> str:
        code = "\n".join(file.blocks)
        standard = [f"import {name}" for name in sorted(set(STANDARD_MODULE.findall(code)))]
        return "\n".join([*standard, *file.imports, code])


class JavaScriptWriter(Writer):
    def __init__(self, language: str, seed: int) -> None:
        super().__init__(language, seed)
        self.extension = self.random.choice([".mjs", ".mjs", ".js", ".cjs"])

    def assign(self, name: str, value: str) -> str:
        return f"const {name} = {value};"

    def function(self, name: str, body: str, is_async: bool) -> str:
        return f"{'async ' * is_async}function {name}() {{\n{textwrap.indent(body, '  ')}\n}}"

    def start(self, function: str, is_async: bool) -> str:
        return f"{function}();"

    def log(self, arguments: str) -> str:
        return f'console.log([{arguments}].join(" "));'

    def imports(self, home: File, name: str) -> list[tuple[str, str]]:
        path = f'"./{home.name}{self.extension}"'
        if self.extension == ".mjs":
            whole = f"import * as {home.name} from {path};"
            plain = f"import {{ {name} }} from {path};"
            renamed = f"import {{ {name} as my_{name} }} from {path};"
        else:
            whole = f"const {home.name} = require({path});"
            plain = f"const {{ {name} }} = require({path});"
            renamed = f"const my_{name} = require({path}).{name};"
        if name == home.name:
            return [(whole, name)]
        return [(plain, name), (renamed, f"my_{name}"), (whole, f"{home.name}.{name}")]

    def source(self, file: File) -> str:
        code, names = "\n".join([*file.imports, *file.blocks]), ", ".join(file.exports)
        if not names:
            return code
        inline = self.random.random() < 0.5
        if self.extension == ".mjs" and inline:
            head = r"(?m)^(?=(?:async )?(?:function\*?|class|const|let) (?:<<def \d+>>)?(\w+))"
            return re.sub(head, lambda match: "export " * (match[1] in file.exports), code)
        if self.extension == ".mjs":
            return f"{code}\nexport {{ {names} }};"
        if inline:
            return "\n".join([code, *(f"exports.{name} = {name};" for name in file.exports)])
        return f"{code}\nmodule.exports = {{ {names} }};"
