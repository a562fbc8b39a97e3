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

from atmost._kernels.intrinsics import is_set
from atmost._kernels.linking import entry_point, inlined, routine
from atmost._kernels.structs import Struct
from atmost._kernels.views import Longs, Longs2, Words, Words2
from atmost.classes.literals.counting import Bitsets, count_both, load_test

# A frame holds the term being built, its candidates, the next to try, and its covered rows of each label. It also
# holds the negative rows that earlier terms cover, and the positive rows that they do not.
_TERM, _CANDIDATES, _NEXT, _POSITIVE, _NEGATIVE, _PAID, _WANTED = range(7)
FRAME_SIZE = 7
# A candidate is one integer that sorts well: the positive rows it removes, and below them the test's number.
_TEST_BITS = 26
_TEST_MASK = (1 << _TEST_BITS) - 1


class TermSearch(Struct):
    """The memory of one search, and its answer."""

    stop: Longs

    # A line for each level.
    covered: Words2
    stuck: Words2
    frames: Longs2

    # A line for each term. At first `uncovered[0]` holds all rows, and each line of `order` every test's number.
    uncovered: Words2
    closed: Words2
    order: Longs2

    # The best union found: the rows of each of its terms, how many it has, and its errors.
    best: Words2
    n_terms: int
    errors: int


@routine
def _shell_sort(order: Longs) -> None:
    gap = 1
    while 3 * gap + 1 < len(order):
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(order)):
            key, place = order[end], end
            while place >= gap and order[place - gap] > key:
                order[place] = order[place - gap]
                place -= gap
            order[place] = key
        gap //= 3


@inlined
def _meets(first: Words, second: Words, start: int, end: int) -> bool:
    word = start
    while word < end and not first[word] & second[word]:
        word += 1
    return word < end


@entry_point
def search_terms(bitsets: Bitsets, search: TermSearch, cap: int, floor: int) -> bool:
    """Look for the best union among those with fewer than `cap` errors, and say whether the search finished.

    No union has fewer than `floor` errors.
    """
    literals, tests, weights, split = bitsets.literals, bitsets.tests, bitsets.weights, bitsets.split
    covered, stuck, frames = search.covered, search.stuck, search.frames
    uncovered, closed, order = search.uncovered, search.closed, search.order
    words = len(weights)
    zero: Any = np.int64(0)  # A plain 0 would compile `count_both` a second time.
    level, finished, entering = 0, True, True
    for word in range(words):
        covered[0, word] = uncovered[0, word]
    frames[0, _TERM] = frames[0, _PAID] = 0
    frames[0, _CANDIDATES] = len(tests)
    frames[0, _POSITIVE] = frames[0, _WANTED] = count_both(covered[level], covered[level], weights, zero, split)

    while level >= 0 and cap > floor:
        term, positive = frames[level, _TERM], frames[level, _POSITIVE]
        paid, wanted, left = frames[level, _PAID], frames[level, _WANTED], len(order) - term
        if entering:
            entering, count = False, 0
            for place in range(frames[level, _CANDIDATES]):
                if is_set(search.stop):
                    return False
                test = order[term, place] & _TEST_MASK
                hit = load_test(literals, tests[test])
                if not _meets(hit, covered[level], split, words):
                    continue
                lost = count_both(hit, covered[level], weights, zero, split)
                if lost == 0:
                    for word in range(split, words):
                        covered[level, word] &= ~hit[word]
                elif lost < positive and paid + wanted - left * (positive - lost) < cap:
                    order[term, place] = order[term, count]
                    order[term, count] = lost << _TEST_BITS | test
                    count += 1
            _shell_sort(order[term][:count])
            negative = count_both(covered[level], covered[level], weights, split, words)
            frames[level, _CANDIDATES], frames[level, _NEXT], frames[level, _NEGATIVE] = count, -1, negative
            for word in range(words):
                stuck[level, word] = closed[term, word] = covered[level, word]
            if paid + negative + wanted - positive < cap:
                search.errors = cap = paid + negative + wanted - positive
                search.n_terms = term + 1
                for earlier in range(term + 1):
                    for word in range(words):
                        search.best[earlier, word] = closed[earlier, word]

        place = frames[level, _NEXT]
        frames[level, _NEXT] += 1
        if place == frames[level, _CANDIDATES]:
            level -= 1
            continue
        if level + 1 == len(frames):  # The memory set aside is used up, so this branch stays unproved.
            level, finished = level - 1, False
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
            hit = load_test(literals, tests[order[term, place] & _TEST_MASK])
            for word in range(words):
                stuck[level, word] &= ~hit[word]
                covered[level + 1, word] = covered[level, word] & ~hit[word]
            if bound + count_both(stuck[level], stuck[level], weights, split, words) >= cap:
                continue
        level, entering = level + 1, True
        frames[level, _TERM], frames[level, _CANDIDATES], frames[level, _POSITIVE] = term, place, positive
        frames[level, _PAID], frames[level, _WANTED] = paid, wanted
    return finished
