"""What an answer of `references` says about each site."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from harness.mcp import Json
from harness.source import Place

ABOVE_POSSIBLE = ("confirmed", "likely")
LOST = ("ruled out", "missing")


class Verdict(NamedTuple):
    kind: str
    reason: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} ({self.reason})" if self.reason else self.kind


MISSING = Verdict("missing")


def verdicts(answer: Json) -> dict[Place, Verdict]:
    return {
        Place(site["path"], site["line"], site["column"]): Verdict(
            site.get("certainty", "ruled out"), site.get("reason")
        )
        for site in [*answer.get("ruled_out", []), *answer["results"]]
    }


def fraction(counts: Counter[str], kinds: Iterable[str]) -> float:
    return sum(counts[kind] for kind in kinds) / max(counts.total(), 1)


def share(counts: Counter[str], kinds: Iterable[str]) -> str:
    return f"{fraction(counts, kinds):.1%}"
