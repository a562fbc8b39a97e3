"""Methods that certify a hypothesis on the very rows it was chosen on, by paying for the choice."""

from fractions import Fraction
from typing import Annotated, Any

import msgspec

from atmost import bounds
from atmost._support.numbers import log_down
from atmost.certificate.methods.base import Count, Method
from atmost.certificate.methods.counts import Mistakes, describe_mistakes
from atmost.certificate.quantities import ERROR, Quantity, Side

Logarithm = Annotated[float, msgspec.Meta(ge=0, le=1e300)]


class _OnTrainingRows(Mistakes, frozen=True):
    def estimate(self, quantity: Quantity) -> None:
        """The training error flatters."""


class Description(_OnTrainingRows, frozen=True):
    """The hypothesis follows from a message of prior weight exp(-`log_choices`), and `slots` pointers to rows."""

    log_choices: Logarithm
    slots: Count


class PatternCount(_OnTrainingRows, frozen=True):
    """The class makes at most exp(`log_growth`) patterns of mistakes on any `rows` + `ghost` rows."""

    ghost: Count
    log_growth: Logarithm


def _by_description(quantity: Quantity, evidence: Description, side: Side, delta: Fraction) -> float:
    """All mistakes are charged to the rows that no slot points at, and each slot removes a row. Both are safe."""
    if side == "lower":
        return 0.0
    if evidence.errors + evidence.slots >= evidence.rows:
        return 1.0
    return bounds.pointer_compression_upper(
        evidence.errors,
        evidence.rows,
        slots=evidence.slots,
        log_skeletons=evidence.log_choices,
        log_delta=log_down(delta),
    )


def _by_growth(quantity: Quantity, evidence: PatternCount, side: Side, delta: Fraction) -> float:
    if side == "lower":
        return 0.0
    return bounds.hypergeometric_upper(
        evidence.errors,
        evidence.rows,
        log_growth=lambda _: evidence.log_growth,
        ghost=evidence.ghost,
        log_delta=log_down(delta),
    )


def _is_error(quantity: Quantity) -> bool:
    return quantity is ERROR


METHODS: dict[str, Method[Any]] = {
    "occam": Method(Description, _is_error, _by_description, describe_mistakes),
    "compression": Method(Description, _is_error, _by_description, describe_mistakes),
    "hypergeometric": Method(PatternCount, _is_error, _by_growth, describe_mistakes),
}
