"""Compiled branch-and-bound for the best union of terms. One term is a conjunction or a CNF; several are a DNF.

A term covers the rows on which none of its tests holds. The search adds tests to the current term, or closes it and
starts the next on the rows still uncovered. It misses no optimum, for these reasons:

- A test that removes no positive row can only help, so it is added at once. One that removes no negative row cannot.
- The other tests are sorted by the positive rows that they remove. A branch adds one, and may then use only those
  before it. So every set is reached once, and a negative row that survives all of them is an error in the whole branch.
- Terms may come in any order, so the current one may be taken to cover the most positive rows of those to come.
  With `left` terms to go, at most `left` times its count of them can still be covered.
"""

from typing import Any

import numpy as np

from atmost.classes.compiled import kernel, stop_requested
from atmost.classes.literals.counting import NO_ALLOCATION, SAMPLE_TYPES, count_both, load_test

# A frame holds the term being built, its candidates, the next to try, and its covered rows of each label. It also
# holds the negative rows that earlier terms cover, and the positive rows that they do not.
_TERM, _CANDIDATES, _NEXT, _POSITIVE, _NEGATIVE, _PAID, _WANTED = range(7)
FRAME_SIZE = 7
# A candidate is one integer that sorts well: the positive rows it removes, and below them the test's number.
_TEST_BITS = 26
_TEST_MASK = (1 << _TEST_BITS) - 1


@kernel(no_cpython_wrapper=True, **NO_ALLOCATION)
def _shell_sort(order: Any, term: int, count: int) -> None:
    gap = 1
    while 3 * gap + 1 < count:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            key, place = order[term, end], end
            while place >= gap and order[term, place - gap] > key:
                order[term, place] = order[term, place - gap]
                place -= gap
            order[term, place] = key
        gap //= 3


@kernel(no_cpython_wrapper=True, forceinline=True, **NO_ALLOCATION)
def _meets(first: Any, line: int, second: Any, other_line: int, start: int, end: int) -> bool:
    word = start
    while word < end and not first[line, word] & second[other_line, word]:
        word += 1
    return word < end


@kernel(
    f"UniTuple(int64, 3)({SAMPLE_TYPES}, {'uint64[:, ::1], ' * 5}{'int64[:, ::1], ' * 2}int64, int64, int64[::1])",
    **NO_ALLOCATION,
)
def search_terms(
    literals: Any,
    tests: Any,
    weights: Any,
    split: int,
    covered: Any,
    stuck: Any,
    uncovered: Any,
    closed: Any,
    best: Any,
    order: Any,
    frames: Any,
    cap: int,
    floor: int,
    stop: Any,
) -> tuple[int, int, int]:
    """Look for the best union of at most `len(order)` terms among those with fewer than `cap` errors.

    `covered`, `stuck` and `frames` have a line for each level, and the other arrays one for each term. `uncovered[0]`
    holds all rows, and each line of `order` every test's number. No union has fewer than `floor` errors.

    Returns:
        The errors of the best union found, or else `cap`; its number of terms, whose rows are in `best`; and whether
        the search finished.
    """
    words = len(weights)
    zero: Any = np.int64(0)
    level, found, finished, entering = zero, 0, 1, True
    for word in range(words):
        covered[0, word] = uncovered[0, word]
    frames[0, _TERM] = frames[0, _PAID] = 0
    frames[0, _CANDIDATES] = len(tests)
    frames[0, _POSITIVE] = frames[0, _WANTED] = count_both(covered, level, covered, level, weights, zero, split)

    while level >= 0 and cap > floor:
        term, positive = frames[level, _TERM], frames[level, _POSITIVE]
        paid, wanted, left = frames[level, _PAID], frames[level, _WANTED], len(order) - term
        if entering:
            entering, count = False, zero
            for place in range(frames[level, _CANDIDATES]):
                if stop_requested(stop):
                    return cap, found, 0
                test = order[term, place] & _TEST_MASK
                line = load_test(literals, tests, test)
                if not _meets(literals, line, covered, level, split, words):
                    continue
                lost = count_both(literals, line, covered, level, weights, zero, split)
                if lost == 0:
                    for word in range(split, words):
                        covered[level, word] &= ~literals[line, word]
                elif lost < positive and paid + wanted - left * (positive - lost) < cap:
                    order[term, place] = order[term, count]
                    order[term, count] = lost << _TEST_BITS | test
                    count += 1
            _shell_sort(order, term, count)
            negative = count_both(covered, level, covered, level, weights, split, words)
            frames[level, _CANDIDATES], frames[level, _NEXT], frames[level, _NEGATIVE] = count, -1, negative
            for word in range(words):
                stuck[level, word] = closed[term, word] = covered[level, word]
            if paid + negative + wanted - positive < cap:
                cap, found = paid + negative + wanted - positive, term + 1
                for earlier in range(found):
                    for word in range(words):
                        best[earlier, word] = closed[earlier, word]

        place = frames[level, _NEXT]
        frames[level, _NEXT] += 1
        if place == frames[level, _CANDIDATES]:
            level -= 1
            continue
        if level + 1 == len(frames):  # The memory set aside is used up, so this branch stays unproved.
            level, finished = level - 1, 0
            continue
        if place < 0:  # Close this term as it is.
            paid += frames[level, _NEGATIVE]
            if left == 1 or wanted == positive or paid + max(0, wanted - left * positive) >= cap:
                continue
            for word in range(words):
                uncovered[term + 1, word] = covered[level + 1, word] = uncovered[term, word] & ~covered[level, word]
            wanted -= positive
            term, positive, place = term + 1, wanted, len(tests)
        else:
            positive -= order[term, place] >> _TEST_BITS
            bound = paid + max(0, wanted - left * positive)
            if bound >= cap:  # Later candidates remove at least as many.
                level -= 1
                continue
            line = load_test(literals, tests, order[term, place] & _TEST_MASK)
            for word in range(words):
                stuck[level, word] &= ~literals[line, word]
                covered[level + 1, word] = covered[level, word] & ~literals[line, word]
            if bound + count_both(stuck, level, stuck, level, weights, split, words) >= cap:
                continue
        level, entering = level + 1, True
        frames[level, _TERM], frames[level, _CANDIDATES], frames[level, _POSITIVE] = term, place, positive
        frames[level, _PAID], frames[level, _WANTED] = paid, wanted
    return cap, found, finished
