"""What a method is: a typed record of facts, and the theorem that turns them into a bound."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from atmost.certificate.quantities import Side

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Evidence(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Recorded facts. Field types and `__post_init__` (raising ValueError) refuse what cannot have been counted."""


E = TypeVar("E", bound=Evidence)


def _unit_interval(quantity: str, evidence: Any) -> tuple[float, float]:
    return 0.0, 1.0


@dataclass(frozen=True)
class Method(Generic[E]):
    """One line of the closed table. Once released, a method's name never changes its meaning.

    Attributes:
        evidence: The type of its facts.
        quantities: What it can bound.
        bound: (quantity, evidence, side, δ) gives a one-sided bound that is false with probability at most δ.
            For a side that the method cannot bound, it gives that end of `span`. It raises InputError where the
            evidence contradicts itself.
        basis: The evidence in a few words, such as "706 errors in 10,000 rows".
        span: The values that the quantity can take at all.
    """

    evidence: type[E]
    quantities: frozenset[str]
    bound: Callable[[str, E, Side, Fraction], float]
    basis: Callable[[E], str]
    span: Callable[[str, E], tuple[float, float]] = _unit_interval
