"""Counting labelings, for the facts that classes state about their capacity."""

import math

# Covers the roundings of a logarithm and a few sums.
ROUND_UP = 1 + 2**-50
# Covers longer formulas, and a user's fact such as math.log(8), which can lie just below the true logarithm.
WIDE_ROUND_UP = 1 + 2**-48
BELOW_LN2 = 0.693147180559


def log_count_up(count: int) -> float:
    """ln of a count of at least 1, rounded up."""
    return math.log(count) * ROUND_UP
