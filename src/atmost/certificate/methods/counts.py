"""Methods that rest on one count of mistakes among independent rows."""

from fractions import Fraction

from atmost import bounds
from atmost._support.numbers import exact, float_outwards, log_down
from atmost._support.text import format_count
from atmost.certificate.methods.base import Count, Evidence, Method
from atmost.certificate.quantities import Side

MISTAKE_RATES = frozenset({"error", "fpr", "fnr", "kept_error", "group_error"})
SUCCESS_RATES = frozenset({"accuracy", "precision", "recall", "specificity"})
_LOWEST = frozenset({"best_error", "best_group_error"})


class Mistakes(Evidence, frozen=True):
    """`errors` mistakes among the `rows` that the quantity is about: the flagged rows, say, for precision."""

    rows: Count
    errors: Count

    def __post_init__(self) -> None:
        if self.errors > self.rows:
            raise ValueError("there are more errors than rows")


def describe_mistakes(evidence: Mistakes) -> str:
    return f"{format_count(evidence.errors, 'error')} in {format_count(evidence.rows, 'row')}"


def mistake_rate(quantity: str, value: Fraction) -> Fraction:
    """The share of its rows that are mistakes, when the quantity has this value."""
    if quantity in MISTAKE_RATES:
        return value
    return 1 - (value / (2 - value) if quantity == "f1" else value)


def rate_bound(count: int, rows: int, side: Side, delta: Fraction) -> float:
    invert = bounds.binomial_upper if side == "upper" else bounds.binomial_lower
    return float(invert(count, rows, log_delta=log_down(delta)))


def _binomial(quantity: str, evidence: Mistakes, side: Side, delta: Fraction) -> float:
    """Given how many rows fall in a fixed set, the mistakes among them are binomial.

    For F1 the set is the rows that are positive or flagged. The share J of them that are right gives
    F1 = 2J / (1 + J), which increases with J.
    """
    if quantity in MISTAKE_RATES:
        return rate_bound(evidence.errors, evidence.rows, side, delta)
    right = rate_bound(evidence.rows - evidence.errors, evidence.rows, side, delta)
    if quantity != "f1":
        return right
    return float_outwards(2 * exact(right) / (1 + exact(right)), side)


def _class_floor(quantity: str, evidence: Mistakes, side: Side, delta: Fraction) -> float:
    """`errors` is proved to be at most the mistakes of every member on these rows.

    The truly best member is fixed beforehand and makes at least that many, so the class's size costs nothing.
    """
    return rate_bound(evidence.errors, evidence.rows, side, delta) if side == "lower" else 1.0


METHODS = {
    "binomial": Method(Mistakes, MISTAKE_RATES | SUCCESS_RATES | {"f1"}, _binomial, describe_mistakes),
    "class-floor": Method(Mistakes, _LOWEST, _class_floor, lambda evidence: f"at least {describe_mistakes(evidence)}"),
}
