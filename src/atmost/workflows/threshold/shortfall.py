"""When no cut is certified: what these rows could support, and how many more would do. These are only estimates."""

import math
from fractions import Fraction

import numpy as np

from atmost.bounds import binomial_upper
from atmost.bounds.arguments import Floats
from atmost.bounds.power import rows_needed
from atmost.workflows.threshold.pilot import PILOT_SHARE, Flags, counts_from_top

Shortfall = tuple[float | None, int | None]


def of_one_class(members: int, rows: int, rate: Fraction, delta: Fraction) -> Shortfall:
    """The least rate of mistakes that so many rows of a class can prove, and the rows in all that `rate` needs."""
    needed = rows_needed(0, rate, delta, counted=members, of=rows) if members and rate > 1e-12 else None
    return (binomial_upper(0, members, delta) if members else None), needed


def of_top_rows(scores: Floats, bad: Flags, rate: Fraction, delta: Fraction) -> Shortfall:
    """The same for a rate among the rows above a cut, judged at the sample's most favourable cut."""
    ranks = np.unique(np.geomspace(1, len(scores), 60).round().astype(int))
    rows, errors = counts_from_top(scores, bad, np.sort(scores)[-ranks])
    tested = float(1 - PILOT_SHARE)
    # A tenth of δ allows for the luck in the most favourable cut, which the pilot may not find.
    least = float(binomial_upper(np.round(errors * tested), np.round(rows * tested), delta / 10).min())
    reachable = least if rate < least < 1 else None
    observed = (errors + 0.5) / (rows + 1)
    # A long run of rows with no mistake says only that the rate is low, so it is taken to be well inside the target.
    spotless = (errors == 0) & (rows >= min(20, len(scores) / 4))
    observed[spotless] = np.minimum(observed[spotless], float(rate) / 3)
    best = int(((float(rate) - observed) * np.sqrt(rows)).argmax())
    if observed[best] >= rate or rate <= 1e-12:
        return reachable, None
    needed = rows_needed(float(observed[best]), rate, delta, counted=float(rows[best] * tested), of=len(scores))
    return reachable, needed and max(needed, math.ceil(1.5 * len(scores)))
