"""The floor under a whole class, even where the search over all training rows does not finish.

Any rows drawn without regard to their contents give a floor. So a class whose search may be cut short has a schedule:
all the rows, and nested subsamples. Each entry has a share of δ that is fixed before any search, and so the floors of
all entries hold together and the highest may be reported. The shares of entries that never ran are lost: giving the
whole δ to whichever size finished would be invalid, since running time depends on the rows.
"""

import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from atmost._support.notices import progress
from atmost._support.shuffle import Seed, permutation
from atmost.certificate import Claim
from atmost.certificate.claim import Scope, derive_claim
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget
from atmost.workflows.learn.examples import Examples

FULL_SEARCH_SHARE = Fraction(4, 5)
SMALLEST_SUBSAMPLE = 100


def schedule(hypothesis_class: Any, rows: int, n_features: int) -> dict[int, Fraction]:
    """Each sample size, rising to `rows`, with its share of the class's δ."""
    may_be_slow = class_abilities(hypothesis_class).may_be_slow(rows, n_features)
    sizes = [rows >> halvings for halvings in range(rows.bit_length(), 0, -1) if rows >> halvings >= SMALLEST_SUBSAMPLE]
    if not (may_be_slow and sizes):
        return {rows: Fraction(1)}
    return {size: (1 - FULL_SEARCH_SHARE) / len(sizes) for size in sizes} | {rows: FULL_SEARCH_SHARE}


def subsample(examples: Examples, size: int, seed: Seed) -> Examples:
    return examples if size == len(examples) else examples.take(permutation(len(examples), seed, "floor")[:size])


def subsample_minima(
    hypothesis_class: Any, examples: Examples, sizes: list[int], seed: Seed, budget: Budget
) -> Iterator[tuple[int, int]]:
    """(rows, proved least errors) for rising sizes, while time lasts."""
    for size in sizes:
        progress(f"floor from {size:,} rows")
        started = time.monotonic()
        fit = subsample(examples, size, seed).search(hypothesis_class, budget)
        yield size, fit.errors_lower
        # Twice the rows take at least twice as long, so the next search would only keep the user waiting.
        if not fit.optimal or 2 * (time.monotonic() - started) > budget.seconds_left:
            return


def highest_floor(
    quantity: str, minima: dict[int, int], shares: dict[int, Fraction], delta: Fraction, scope: Scope
) -> Claim:
    claims = [
        derive_claim(quantity, "class-floor", {"rows": rows, "errors": errors}, delta * shares[rows], scope=scope)
        for rows, errors in minima.items()
    ]
    return max(claims, key=lambda claim: (claim.lower, claim.evidence["rows"]))
