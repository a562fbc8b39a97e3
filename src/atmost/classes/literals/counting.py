"""Compiled counting of the rows on which a test holds. `bitsets.Sample` describes the arrays."""

from typing import Any

import numpy as np

from atmost.classes.compiled import kernel, popcount

SAMPLE_TYPES = "uint64[:, ::1], int32[:, ::1], int64[::1], int64"
# These kernels allocate nothing, and counting references to arrays would cost more than their loops.
NO_ALLOCATION = {"_nrt": False}


@kernel(no_cpython_wrapper=True, forceinline=True, **NO_ALLOCATION)
def load_test(literals: Any, tests: Any, test: int) -> Any:
    """The line of `literals` that holds the test's rows: the scratch line, unless the test is a single literal."""
    line: Any = np.int64(tests[test, 0])
    scratch = len(literals) - 1
    for place in range(1, tests.shape[1]):
        literal = tests[test, place]
        if literal < 0:
            break
        for word in range(literals.shape[1]):
            literals[scratch, word] = literals[line, word] & literals[literal, word]
        line = scratch
    return line


@kernel(no_cpython_wrapper=True, forceinline=True, **NO_ALLOCATION)
def count_both(first: Any, line: int, second: Any, other_line: int, weights: Any, start: int, end: int) -> int:
    """How many rows, in the words from `start` to `end`, lie in both `first[line]` and `second[other_line]`."""
    total = 0
    # Unsigned positions spare the check for negative ones, so the loop can use vector instructions.
    for word in range(np.uint64(start), np.uint64(end)):
        total += popcount(first[line, word] & second[other_line, word]) * weights[word]
    return total


@kernel(f"void({SAMPLE_TYPES}, uint64[:, ::1], int64[:, ::1])", **NO_ALLOCATION)
def count_hits(literals: Any, tests: Any, weights: Any, split: int, rows: Any, counts: Any) -> None:
    """Count the positive and the negative rows of `rows[0]` on which each test holds."""
    zero: Any = np.int64(0)  # A plain 0 would compile the kernels it calls a second time.
    for test in range(len(tests)):
        line = load_test(literals, tests, test)
        counts[test, 0] = count_both(literals, line, rows, zero, weights, zero, split)
        counts[test, 1] = count_both(literals, line, rows, zero, weights, split, len(weights))
