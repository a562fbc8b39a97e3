"""Certificates with no hold-out, which pay for the class's capacity instead.

The theorem, and whether `method="auto"` uses it, depend only on the class and the numbers of rows and columns. Taking
the best of several theorems after the fit would cost a split of δ.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from atmost._support.documents import Document
from atmost.bounds.vc import GHOSTS_PER_ROW
from atmost.certificate import Claim
from atmost.certificate.claim import derive_claim
from atmost.certificate.quantities import ERROR
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Predictor, rule_abilities
from atmost.classes.compression import Compression
from atmost.classes.counting import WIDE_ROUND_UP
from atmost.classes.facts import log_growth_bound, stated_log_size
from atmost.classes.two_labels import require_numbers, two_labels
from atmost.tables import Label, class_key
from atmost.workflows.learn.examples import Examples

# The labels are read off the sample, so they are part of what was chosen. These weights sum to 1.
_USUAL_LABELS = (({"0", "1"}, 0.9), ({"-1", "1"}, 0.05))
_OTHER_LABELS_WEIGHT = 0.05

# Theorems are compared at this training error and δ, never at the ones observed or asked for.
_NOMINAL_ERROR, _NOMINAL_DELTA = 0.1, Fraction(1, 20)
# A rule fitted to all the rows errs less, which makes up for a margin this much wider. See benchmarks/methods.py.
_WIDER_BY_AT_MOST = 1.5


def theorems(hypothesis_class: Any, n_features: int) -> list[str]:
    """The methods that hold for this class."""
    abilities = class_abilities(hypothesis_class)
    found = ["hypergeometric"] if abilities.members is None else []
    if abilities.compression is not None:
        found.append("compression")
    # A stated size counts members for two labels and numbers only.
    if abilities.log_growth_on_any_columns is None and stated_log_size(hypothesis_class, n_features) is not None:
        found.append("occam")
    return found


def evidence(
    theorem: str,
    hypothesis_class: Any,
    rows: int,
    n_features: int,
    errors: int,
    labels: Sequence[Label] | None,
    slots: int = 0,
) -> Document:
    """What `theorem` needs to know of a fit. `slots` are the rule's own pointers, under compression."""
    log_weight, label_slots = _label_charge(hypothesis_class, labels)
    counts = {"rows": rows, "errors": errors}
    if theorem == "hypergeometric":
        ghost = GHOSTS_PER_ROW * rows
        # A label that is read off the sample is one of the pooled rows' labels, or one that is always wrong.
        log_growth = log_patterns(hypothesis_class, rows + ghost, n_features) + label_slots * math.log(rows + ghost + 1)
        return counts | {"ghost": ghost, "log_growth": (log_growth + log_weight) * WIDE_ROUND_UP}
    if theorem == "compression":
        log_choices = _compression(hypothesis_class).log_messages(n_features, slots)
    else:
        log_choices, slots = stated_log_size(hypothesis_class, n_features) or 0.0, 0
    return counts | {"log_choices": (log_choices + log_weight) * WIDE_ROUND_UP, "slots": slots + label_slots}


def evidence_of_fit(
    theorem: str, hypothesis_class: Any, hypothesis: Predictor, errors: int, rows: int, n_features: int
) -> Document:
    slots = _compression(hypothesis_class).slots_used(hypothesis) if theorem == "compression" else 0
    return evidence(theorem, hypothesis_class, rows, n_features, errors, rule_abilities(hypothesis).labels, slots)


def _compression(hypothesis_class: Any) -> Compression:
    compression = class_abilities(hypothesis_class).compression
    assert compression is not None
    return compression


def check_covered(theorem: str, hypothesis_class: Any, hypothesis: Predictor, examples: Examples) -> None:
    """Check what can be checked of the theorem's conditions."""
    abilities = class_abilities(hypothesis_class)
    if abilities.contains is not None:
        if not abilities.contains(hypothesis):
            raise AssertionError(f"{hypothesis_class!r} returned a hypothesis outside itself")
        if theorem == "compression":
            _compression(hypothesis_class).check_rebuilds(hypothesis, examples.columns)
    elif abilities.members is None:
        who = f"all-rows, with the facts that {type(hypothesis_class).__name__} states,"
        two_labels(examples.labels, who, symmetric=True)
        require_numbers(examples.columns, who)


def log_patterns(hypothesis_class: Any, n: int, n_features: int) -> float:
    if log_growth := class_abilities(hypothesis_class).log_growth_on_any_columns:
        return log_growth(n, n_features)
    return log_growth_bound(hypothesis_class, n, n_features)


def _label_charge(hypothesis_class: Any, labels: Sequence[Label] | None) -> tuple[float, int]:
    """ln(1 / weight) of these labels, and how many rows must be pointed at to name them. None is any two."""
    if not class_abilities(hypothesis_class).pays_for_labels:
        return 0.0, 0
    for usual, weight in _USUAL_LABELS:
        if labels is not None and set(map(class_key, labels)) <= usual:
            return -math.log(weight), 0
    return -math.log(_OTHER_LABELS_WEIGHT), 2


def _nominal_claim(theorem: str, hypothesis_class: Any, rows: int, n_features: int) -> Claim:
    slots = _compression(hypothesis_class).most_slots(rows, n_features) if theorem == "compression" else 0
    facts = evidence(theorem, hypothesis_class, rows, n_features, round(_NOMINAL_ERROR * rows), (0, 1), slots)
    return derive_claim(ERROR, theorem, facts, _NOMINAL_DELTA)


def theorem_for(hypothesis_class: Any, rows: int, n_features: int) -> str:
    """The one theorem to certify with."""
    options = theorems(hypothesis_class, n_features)
    if len(options) == 1:
        return options[0]
    return min(reversed(options), key=lambda theorem: _nominal_claim(theorem, hypothesis_class, rows, n_features).upper)


def beats_holdout(hypothesis_class: Any, rows: int, n_features: int) -> bool:
    """Whether to expect a ceiling from all the rows that is about as low as a hold-out's, or lower."""
    by_all = _nominal_claim(theorem_for(hypothesis_class, rows, n_features), hypothesis_class, rows, n_features)
    held_out = {"rows": (held := max(1, rows // 2)), "errors": round(_NOMINAL_ERROR * held)}
    by_holdout = derive_claim(ERROR, "binomial", held_out, _NOMINAL_DELTA)
    return by_all.upper < 1 and _margin(by_all) <= _WIDER_BY_AT_MOST * _margin(by_holdout)


def _margin(claim: Claim) -> float:
    return float(claim.upper - claim.evidence["errors"] / claim.evidence["rows"])
