"""Compiled branch-and-bound for the best decision list of a given length.

Each rule takes the commoner label of the rows that it captures, and its errors stay whatever follows. What can follow
depends only on the rows left, so a prefix is dropped if one no longer and no worse has left the very same rows.
"""

from typing import Any

import numpy as np

from atmost._kernels.intrinsics import is_set
from atmost._kernels.linking import entry_point, routine
from atmost._kernels.structs import Struct
from atmost._kernels.views import Longs, Longs2, Words, Words2
from atmost.classes.literals.counting import Bitsets, count_both, load_test

# A frame holds the next test to try, the errors so far, and the rows of each label that are left.
_NEXT, _PAID, _POSITIVE, _NEGATIVE = range(4)
FRAME_SIZE = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class ListSearch(Struct):
    """The memory of one search, and its answer."""

    stop: Longs
    seen: Words2  # A hash table of prefixes, which starts as zeros. A line holds the rows left, length and errors.

    # A line for each rule. At first `left[0]` holds all rows.
    left: Words2
    frames: Longs2

    # The best list found: its tests, how many it has, and its errors.
    best: Longs
    length: int
    errors: int


@routine
def _seen_before(left: Words, length: int, paid: int, seen: Words2) -> bool:
    """Whether a prefix as good has left these rows; if not, note this one."""
    words, code = len(left), np.uint64(0)
    for word in left:
        code = (code ^ np.uint64(word)) * _MIXER
        code ^= code >> np.uint64(32)
    slot = seen[code % np.uint64(len(seen))]
    same = 0 < slot[words] <= length and slot[words + 1] <= paid
    for place in range(words):
        same &= slot[place] == left[place]
        slot[place] = left[place]
    if not same:
        slot[words], slot[words + 1] = length, paid
    return bool(same)


@entry_point
def search_lists(bitsets: Bitsets, search: ListSearch, cap: int, floor: int) -> bool:
    """Look for the best list of one rule or more with fewer than `cap` errors, and say whether the search finished.

    No list has fewer than `floor` errors.
    """
    literals, tests, weights, split = bitsets.literals, bitsets.tests, bitsets.weights, bitsets.split
    left, frames, words, level = search.left, search.frames, len(weights), 0
    zero: Any = np.int64(0)  # A plain 0 would compile `count_both` a second time.
    frames[0, _NEXT] = frames[0, _PAID] = 0
    frames[0, _POSITIVE] = count_both(left[0], left[0], weights, zero, split)
    frames[0, _NEGATIVE] = count_both(left[0], left[0], weights, split, words)

    while level >= 0 and cap > floor:
        before, positive, negative = frames[level, _PAID], frames[level, _POSITIVE], frames[level, _NEGATIVE]
        step = -1
        for test in range(frames[level, _NEXT], len(tests)):
            if is_set(search.stop):
                return False
            hit = load_test(literals, tests[test])
            ones = count_both(hit, left[level], weights, zero, split)
            zeros = count_both(hit, left[level], weights, split, words)
            paid = before + min(ones, zeros)
            if paid >= cap or ones + zeros == 0:
                continue
            frames[level, _NEXT] = test + 1
            errors = paid + min(positive - ones, negative - zeros)
            if errors < cap:
                search.errors = cap = errors
                search.length = level + 1
                for rule in range(level + 1):
                    search.best[rule] = frames[rule, _NEXT] - 1
            if level + 1 == len(frames) or paid >= cap:
                continue
            for word in range(words):
                left[level + 1, word] = left[level, word] & ~hit[word]
            if not _seen_before(left[level + 1], level + 1, paid, search.seen):
                frames[level + 1, _NEXT], frames[level + 1, _PAID] = 0, paid
                frames[level + 1, _POSITIVE], frames[level + 1, _NEGATIVE] = positive - ones, negative - zeros
                step = 1
                break
        level += step
    return True
