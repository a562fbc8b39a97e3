"""Where a rule that compares single columns with cuts can change its answer."""

from collections.abc import Iterator
from typing import Any

from atmost.classes.base import Hypothesis
from atmost.errors import InputError

# Classes whose members are all of that kind, and stay members when a cut moves.
CUT_CLASSES = ("constant", "threshold", "interval", "box", "tree")


def cuts_of(rule: Any) -> list[list[float]]:
    """For each column, values between which the rule's answer does not change."""
    hypothesis = getattr(rule, "hypothesis", rule)
    kind = hypothesis.__struct_config__.tag if isinstance(hypothesis, Hypothesis) else None
    if kind not in (*CUT_CLASSES, "coordinate"):
        raise InputError(
            f"on Uniform inputs, a true error is exact only for Inside, constants, coordinates, thresholds, intervals,"
            f" boxes and trees, not for a {type(hypothesis).__name__}. Use Points.grid(), which takes any rule"
        )
    cuts: dict[str, list[float]] = {column.name: [] for column in hypothesis.columns}
    for name, cut in _named_cuts(kind, hypothesis):
        cuts[name].append(cut)
    return list(cuts.values())


def _named_cuts(kind: object, rule: Any) -> Iterator[tuple[str, float]]:
    """Constants have none, and a coordinate's is 0, where the inputs end."""
    if kind == "threshold" and rule.column is not None:
        yield rule.column, rule.cut
    elif kind == "interval":
        yield from ((rule.column, end) for ends in rule.intervals for end in ends)
    elif kind == "box":
        yield from ((column.name, end) for column, ends in zip(rule.columns, rule.ranges, strict=False) for end in ends)
    elif kind == "tree":
        yield from ((node.column, node.at_most) for node in rule.nodes if getattr(node, "at_most", None) is not None)
