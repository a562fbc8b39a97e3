"""Where a rule that compares single columns with cuts can change its answer."""

from typing import Any

from atmost.classes.base import rule_abilities
from atmost.errors import InputError


def cuts_of(rule: Any) -> list[list[float]]:
    """For each column, values between which the rule's answer does not change."""
    hypothesis = getattr(rule, "hypothesis", rule)
    abilities = rule_abilities(hypothesis)
    if abilities.cuts is None:
        raise InputError(
            f"on Uniform inputs, a true error is exact only for Inside, constants, coordinates, thresholds, intervals,"
            f" boxes and trees, not for a {type(hypothesis).__name__}. Use Points.grid(), which takes any rule"
        )
    cuts: dict[str, list[float]] = {column.name: [] for column in hypothesis.columns}
    for name, cut in abilities.cuts:
        cuts[name].append(cut)
    return list(cuts.values())
