"""Compiled counting of the rows on which a test holds."""

from typing import Any

import numpy as np

from atmost._kernels.intrinsics import popcount
from atmost._kernels.linking import entry_point, inlined
from atmost._kernels.structs import Struct
from atmost._kernels.views import Ints, Ints2, Longs, Longs2, Words, Words2


class Bitsets(Struct):
    """The arrays of a `PackedSample`, which describes them, and room for one tally."""

    literals: Words2
    tests: Ints2
    weights: Longs
    split: int

    tally_rows: Words
    tally_tests: Ints2
    tally_counts: Longs2


@inlined
def load_test(literals: Words2, test: Ints) -> Words:
    """The rows on which all these literals hold. Unless there is just one, the next call overwrites them."""
    hit: Words = literals[test[0]]
    scratch = literals[len(literals) - 1]
    for place in range(1, len(test)):
        if test[place] < 0:
            break
        other = literals[test[place]]
        for word in range(len(scratch)):
            scratch[word] = hit[word] & other[word]
        hit = scratch
    return hit


@inlined
def count_both(first: Words, second: Words, weights: Longs, start: int, end: int) -> int:
    """How many rows, in the words from `start` to `end`, lie in both sets."""
    total = 0
    for word in range(start, end):
        total += popcount(first[word] & second[word]) * weights[word]
    return total


@entry_point
def count_hits(bitsets: Bitsets, n_tests: int) -> None:
    """Count the positive and the negative rows of the tally on which each of its first tests holds."""
    rows, weights, split, counts = bitsets.tally_rows, bitsets.weights, bitsets.split, bitsets.tally_counts
    zero: Any = np.int64(0)  # A plain 0 would compile `count_both` a second time.
    for test in range(n_tests):
        hit = load_test(bitsets.literals, bitsets.tally_tests[test])
        counts[test, 0] = count_both(hit, rows, weights, zero, split)
        counts[test, 1] = count_both(hit, rows, weights, split, len(weights))
