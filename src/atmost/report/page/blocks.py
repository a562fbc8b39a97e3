"""What a page is made of. Text is plain, and a place on an axis is a percentage of its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atmost.certificate import Verdict
from atmost.report.text import Finding

SIGNS = {"pass": "✓", "fail": "✕", "undecided": "?"}


class Mark(NamedTuple):
    place: float
    text: str


@dataclass(frozen=True)
class Sentences:
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Terms:
    meanings: dict[str, str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    """The first `left` columns hold words, and the others numbers."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1


@dataclass(frozen=True)
class Axis:
    """A model's ceiling and floor on one scale of error. `between` says what lies between them."""

    between: str
    ticks: Sequence[Mark]
    ceiling: Mark
    floor: Mark | None
    baseline: Mark
    limit: Mark | None


class Check(NamedTuple):
    """A requirement beside the bound that it is about. `refuted` is the part of the axis that its test ruled out."""

    limit: Mark
    status: Verdict
    outcome: str
    refuted: tuple[float, float] | None


class Bound(NamedTuple):
    """One line of a chart. `span` is what the claim allows, and None where a requirement was tested with no claim."""

    name: str
    note: str
    bound: str
    span: tuple[float, float] | None
    observed: Mark | None
    evidence: str
    checks: Sequence[Check]


@dataclass(frozen=True)
class Bounds:
    """One quantity in each class, segment or model."""

    quantity: str
    ticks: Sequence[Mark]
    rows: Sequence[Bound]


class Node(NamedTuple):
    """A question with its `branches`, "yes" and then "no", or else a class."""

    text: str
    counts: str
    leaves: int
    branches: Sequence["Node"] = ()


@dataclass(frozen=True)
class Drawing:
    """A tree. `text` is the same tree, for a format with no pictures."""

    root: Node
    text: str


Block = Sentences | Bullets | Terms | Code | Table | Axis | Bounds | Drawing


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    kind: str
    headline: Finding
    lead: Sequence[str] = ()
    sections: Sequence[Section] = ()
    verdict: Verdict | None = None
    notes: Sequence[str] = ()


def sentences(*lines: str) -> Sentences:
    return Sentences([Finding(line.strip()) for line in lines if line])
