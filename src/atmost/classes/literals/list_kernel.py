"""Compiled branch-and-bound for the best decision list of a given length.

Each rule takes the commoner label of the rows that it captures, and its errors stay whatever follows. What can follow
depends only on the rows left, so a prefix is dropped if one no longer and no worse has left the very same rows.
"""

from typing import Any

import numpy as np

from atmost.classes.compiled import kernel, stop_requested
from atmost.classes.literals.counting import NO_ALLOCATION, SAMPLE_TYPES, count_both, load_test

# A frame holds the next test to try, the errors so far, and the rows of each label that are left.
_NEXT, _PAID, _POSITIVE, _NEGATIVE = range(4)
FRAME_SIZE = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel(no_cpython_wrapper=True, **NO_ALLOCATION)
def _seen_before(left: Any, level: int, paid: int, seen: Any) -> bool:
    """Whether a prefix as good has left these rows; if not, note this one. A line holds rows, length and errors."""
    words, code = left.shape[1], np.uint64(0)
    for word in range(words):
        code = (code ^ left[level, word]) * _MIXER
        code ^= code >> np.uint64(32)
    slot = code % np.uint64(len(seen))
    same = 0 < np.int64(seen[slot, words]) <= level and np.int64(seen[slot, words + 1]) <= paid
    for word in range(words):
        same &= seen[slot, word] == left[level, word]
        seen[slot, word] = left[level, word]
    if not same:
        seen[slot, words], seen[slot, words + 1] = level, paid
    return bool(same)


@kernel(
    f"UniTuple(int64, 3)({SAMPLE_TYPES}, {'uint64[:, ::1], ' * 2}int64[:, ::1], int64[::1], int64, int64, int64[::1])",
    **NO_ALLOCATION,
)
def search_lists(
    literals: Any,
    tests: Any,
    weights: Any,
    split: int,
    left: Any,
    seen: Any,
    frames: Any,
    best: Any,
    cap: int,
    floor: int,
    stop: Any,
) -> tuple[int, int, int]:
    """Look for the best list of 1 to `len(frames)` rules among those with fewer than `cap` errors.

    `left` has a line for each rule, and the first holds all rows. `seen` starts as zeros. No list has fewer than
    `floor` errors.

    Returns:
        The errors of the best list found, or else `cap`; its length, with its tests in `best`; and whether the search
        finished.
    """
    words = len(weights)
    zero: Any = np.int64(0)
    level, found = zero, 0
    frames[0, _NEXT] = frames[0, _PAID] = 0
    frames[0, _POSITIVE] = count_both(left, level, left, level, weights, zero, split)
    frames[0, _NEGATIVE] = count_both(left, level, left, level, weights, split, words)

    while level >= 0 and cap > floor:
        before, positive, negative = frames[level, _PAID], frames[level, _POSITIVE], frames[level, _NEGATIVE]
        step = -1
        for test in range(frames[level, _NEXT], len(tests)):
            if stop_requested(stop):
                return cap, found, 0
            line = load_test(literals, tests, test)
            ones = count_both(literals, line, left, level, weights, zero, split)
            zeros = count_both(literals, line, left, level, weights, split, words)
            paid = before + min(ones, zeros)
            if paid >= cap or ones + zeros == 0:
                continue
            frames[level, _NEXT] = test + 1
            errors = paid + min(positive - ones, negative - zeros)
            if errors < cap:
                cap, found = errors, level + 1
                for rule in range(found):
                    best[rule] = frames[rule, _NEXT] - 1
            if level + 1 == len(frames) or paid >= cap:
                continue
            for word in range(words):
                left[level + 1, word] = left[level, word] & ~literals[line, word]
            if not _seen_before(left, level + 1, paid, seen):
                frames[level + 1, _NEXT], frames[level + 1, _PAID] = 0, paid
                frames[level + 1, _POSITIVE], frames[level + 1, _NEGATIVE] = positive - ones, negative - zeros
                step = 1
                break
        level += step
    return cap, found, 1
