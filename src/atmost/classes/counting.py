"""Counting labelings, for the facts that classes state about their capacity."""

import math


def log_count(count: int) -> float:
    """ln of a count of at least 1, rounded up."""
    return math.log(count) * (1 + 2**-50)
