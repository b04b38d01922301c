"""How right `references` is with no language server, scored by position against SCIP indexes.

For each language, seeded samples are drawn from the functions and from the methods that the index
of a real package defines and finds a use of. Declarations are not scored, only uses. Constructors
are not sampled, because a Python index credits their calls to the class.

- A true use is a place where the index names the symbol, imports included. It is lost if it is
  ruled out or not listed. A lost call fails the run.
- Recall is the share of true uses that are `likely`.
- A `likely` site is right if it is a true use, or if it is marked as dispatch and the index names
  there something that implements or overrides the symbol, or that the symbol does. "By family"
  also accepts any other member of the override family, such as a sibling's override.
- A site is not judged if the index says nothing about it: a file or a doc test that is not covered,
  code that is not compiled, or a receiver whose type the indexer does not know either.
- An alias counts like any other spelling where the index resolves it. Where the index has only a
  local name that an import binds, or that nothing binds, the site is not judged.
- A true use that is only `possible` has its target first if `definition`, asked there, lists the
  symbol first among its results or candidates. An answer has a true use first if its first
  `possible` site is one; that is counted over the answers that have both true and false ones.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness.mcp import Client, Json, ToolError
from harness.report import table
from harness.scip import Index
from harness.source import Place
from harness.subject import corpus, start_symnav

PACKAGES = {"typescript": "rxjs", "python": "pallets/click", "rust": "bytes"}
PRECISION_TARGET = 0.99
RECALL_TARGETS = {"function": 0.95, "method": 0.50}
TIMEOUT_SECONDS = 120

CALLABLE = re.compile(r"([ /#\].])(\w+)\(\)\.$")
ARGUMENTS = re.compile(r"\s*(?:\?\.|!|::)?(?:<.*>)?\(")
METHOD_HEAD = re.compile(r"\w+\([^()]*\)(?::.*)? \{")
IMPORT = re.compile(r"\b(?:import|require|use|as)\b")

COLUMNS = [
    "Sample",
    "Symbols",
    "Calls lost",
    "Other uses lost",
    "Precision of `likely`",
    "By family",
    "Not judged",
    "Recall of `likely`",
    "`possible`: target first",
    "`possible`: true use first",
]


@dataclass
class Share:
    hits: int = 0
    total: int = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.total += 1

    def describe(self, target: float = 0) -> str:
        if not self.total:
            return "none"
        share = self.hits / self.total
        return f"{share:.1%} ({self.hits}/{self.total})" + (" **missed**" if share < target else "")


@dataclass
class Score:
    precision: Share = field(default_factory=Share)
    precision_by_family: Share = field(default_factory=Share)
    recall: Share = field(default_factory=Share)
    target_first: Share = field(default_factory=Share)
    true_use_first: Share = field(default_factory=Share)
    faults: Counter[str] = field(default_factory=Counter)


@dataclass
class Trial:
    """Scores the answers about one sample."""

    symnav: Client
    root: Path
    index: Index
    verbose: bool
    score: Score = field(default_factory=Score)

    def run(self, symbol: str) -> None:
        declaration = min(self.index.definitions[symbol])
        try:
            answer = self.ask("references", declaration, ruled_out=True)
        except ToolError as error:
            print(error, file=sys.stderr)
            answer = {"results": []}
        sites = {place_of(site): site for site in answer["results"] if site["role"] != "definition"}
        ruled_out = {place_of(site): site["reason"] for site in answer.get("ruled_out", [])}
        uses = true_uses(self.index, symbol)

        for place in sorted(uses):
            site = sites.get(place)
            self.score.recall.add(site is not None and site["certainty"] == "likely")
            if site is None:
                fault = "lost call" if is_call(self.index, place) else "lost use"
                self.record(fault, symbol, place, ruled_out.get(place, "not listed"))
            elif site["certainty"] == "possible":
                self.record("only possible", symbol, place, site["reason"])
                self.score.target_first.add(self.is_first_definition(symbol, place))

        possible = []
        for place, site in sites.items():
            right = self.judge(symbol, place, site["dispatch"])
            if site["certainty"] == "possible":
                possible += [] if right is None else [right]
            elif right is None:
                self.record("not judged", symbol, place, site["reason"])
            else:
                self.score.precision.add(right)
                is_kin = any(self.index.are_kin(symbol, it) for it in self.index.symbols[place])
                self.score.precision_by_family.add(is_kin)
                if not right:
                    named = ", ".join(sorted(map(descriptors, self.index.symbols[place])))
                    fault = "wrong, but family" if is_kin else "wrong"
                    self.record(fault, symbol, place, f"{site['reason']}; the index has {named}")
        if len(set(possible)) == 2:
            self.score.true_use_first.add(possible[0])

    def judge(self, symbol: str, place: Place, dispatch: bool) -> bool | None:
        """Says whether the site is right, or None if the index cannot tell."""
        index = self.index
        named = {other for other in index.symbols.get(place, ()) if is_resolved(index, other)}
        if not named:
            return None
        related = (o in index.ancestors(symbol) or symbol in index.ancestors(o) for o in named)
        return symbol in named or (dispatch and any(related))

    def is_first_definition(self, symbol: str, place: Place) -> bool:
        try:
            results = self.ask("definition", place)["results"]
        except ToolError as error:
            results = json.loads(error.reply)["error"].get("candidates", [])
        return bool(results) and place_of(results[0]) in self.index.definitions[symbol]

    def ask(self, tool: str, place: Place, **arguments: object) -> Json:
        reply = self.symnav.call(
            tool,
            target=str(place),
            dir=str(self.root),
            sources="syntax",
            format="json",
            limit=0,
            timeout=TIMEOUT_SECONDS,
            **arguments,
        )
        answer: Json = json.loads(reply)
        return answer

    def record(self, fault: str, symbol: str, place: Place, reason: str) -> None:
        self.score.faults[fault] += 1
        if self.verbose or fault == "lost call":
            text = self.index.line(place).strip() if place.path in self.index.lines else ""
            fields = [fault, f"{self.root.name}/{place}", descriptors(symbol), reason, text]
            print(*fields, sep="\t", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description="Scores the syntax fallback against SCIP indexes.")
    parser.add_argument("-v", "--verbose", action="store_true", help="print wrong and missed sites")
    parser.add_argument("--language", choices=PACKAGES, action="append", help="all by default")
    parser.add_argument("--size", type=int, default=60, help="symbols in each sample")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    rows, failed = [], False
    for language in options.language or PACKAGES:
        package = PACKAGES[language]
        corpus_set, _, folder = package.partition("/")
        root = corpus(corpus_set) / folder
        index = Index(root, package)
        with start_symnav() as symnav:
            for kind in RECALL_TARGETS:
                pool = sorted(s for s in list(index.definitions) if kind_of(index, s) == kind)
                sample = random.Random(options.seed).sample(pool, min(options.size, len(pool)))
                trial = Trial(symnav, root, index, options.verbose)
                for symbol in sample:
                    trial.run(symbol)
                name = f"{root.name} ({language}), {kind}s"
                rows.append([name, f"{len(sample)} of {len(pool)}", *cells(trial.score, kind)])
                failed |= not sample or trial.score.faults["lost call"] > 0
    print(table(COLUMNS, rows))
    return int(failed)


def cells(score: Score, kind: str) -> list[str]:
    return [
        str(score.faults["lost call"]),
        str(score.faults["lost use"]),
        score.precision.describe(PRECISION_TARGET),
        score.precision_by_family.describe(),
        str(score.faults["not judged"]),
        score.recall.describe(RECALL_TARGETS[kind]),
        score.target_first.describe(),
        score.true_use_first.describe(),
    ]


def kind_of(index: Index, symbol: str) -> str | None:
    """Returns "function" or "method" for a symbol that can be sampled."""
    match = CALLABLE.search(symbol)
    places = index.definitions[symbol]
    if not match or match[2] == "__init__" or not true_uses(index, symbol):
        return None
    # What a macro declares has no name of its own in the source to ask about.
    if any(index.word(place) != match[2] for place in places):
        return None
    # rust-analyzer gives one symbol to namesakes in different test programs or function bodies.
    if symbol.startswith("rust-analyzer ") and len(places) > 1:
        return None
    return "method" if match[1] in "#]" else "function"


def true_uses(index: Index, symbol: str) -> set[Place]:
    places = index.uses[symbol] - index.definitions[symbol]
    return {place for place in places if not is_declaration(index, place)}


def is_declaration(index: Index, place: Place) -> bool:
    """Indexes have a second `def` of a name, and a method of an object literal, as references."""
    line, start = index.line(place), place.column - 1
    if line[:start].strip():
        return line[:start].split()[-1] == "def"
    return METHOD_HEAD.fullmatch(line, start) is not None


def is_call(index: Index, place: Place) -> bool:
    line, start = index.line(place), place.column - 1
    is_decorator = re.fullmatch(r"\s*@[\w.]*", line[:start])
    return bool(is_decorator or ARGUMENTS.match(line, start + len(index.word(place))))


def is_resolved(index: Index, symbol: str) -> bool:
    """An indexer makes a local symbol of an import that it cannot follow."""
    if not symbol.startswith("local "):
        return True
    return any(not IMPORT.search(index.line(place)) for place in index.definitions[symbol])


def descriptors(symbol: str) -> str:
    """Drops the scheme, the package manager, the package and its version."""
    return symbol if symbol.startswith("local ") else symbol.split(" ", 4)[-1]


def place_of(site: Json) -> Place:
    return Place(site["path"], site["line"], site["column"])


if __name__ == "__main__":
    sys.exit(main())
