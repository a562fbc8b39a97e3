"""Decision lists: the exact search for a given length, and the greedy learner for any length.

Here a list is its tests alone. Each rule, and the default, takes the commoner label of the rows that reach it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from atmost.classes.base import Budget
from atmost.classes.literals.bitsets import OutOfTimeError, PackedSample
from atmost.classes.literals.list_kernel import FRAME_SIZE, ListSearch, search_lists
from atmost.classes.literals.proving import ScoredRule, best_guess, close_gap
from atmost.classes.stopping import run_stoppable, stop_flag

Tests = list[int]

_MEMORY_WORDS = 2**23


def best_list(sample: PackedSample, length: int) -> tuple[Tests, int]:
    """The best list of at most `length` rules that was found, and a proved lower bound on every list's errors."""
    # A rule that captures no row is useless.
    length = min(length, len(sample.tests), int(np.bitwise_count(sample.rows).sum()))
    guesses = _guesses(replace(sample, budget=sample.budget.part(0.5)), length)
    best = best_guess(guesses, _score(sample, []), 0)
    best, lower = close_gap(partial(_attempt, sample, length), best, 0, sample)
    return shorten(sample, best.rule), lower + sample.unavoidable


def greedy_list(sample: PackedSample, length: int | None = None, *, pure_first: bool = True) -> Tests:
    """Add the rule that looks best until one label is left, the list is full or time runs out.

    With `pure_first`, the largest rule that makes no error wins whenever there is one. That finds a consistent list if
    any exists: the first rule of that list to capture one of the remaining rows is always free of errors on them.
    """
    tests: Tests = []
    rows = sample.rows
    with suppress(OutOfTimeError):
        while min(left := sample.size(rows)) and len(tests) != length:
            positive, negative = sample.tally(rows)
            captured, wrong = positive + negative, np.minimum(positive, negative)
            # The share that is right, shrunk towards a half so that large rules beat small ones.
            scores = np.where((captured > 0) & (captured < sum(left)), (captured - wrong + 2) / (captured + 4), 0)
            if pure_first:
                scores += captured * (wrong == 0)
            if not scores.any():
                break
            tests.append(int(scores.argmax()))
            rows = rows & ~sample.hit_by(tests[-1])
    return tests


def label_rules(sample: PackedSample, tests: Tests) -> list[bool]:
    """Whether each rule says positive, and then whether the default does."""
    return [positive > negative for positive, negative in _count_captured(sample, tests)]


def shorten(sample: PackedSample, tests: Tests) -> Tests:
    """A list with no more errors, without the rules whose rows those after them would label as well."""
    while True:
        labels, reaching = label_rules(sample, tests), sample.reaching(tests, sample.rows)
        wrong_if = (sample.positives, sample.negatives)
        kept, wrong = [], wrong_if[labels[-1]]
        for test, label, rows in zip(tests[::-1], labels[-2::-1], reaching[-2::-1], strict=True):
            hit = sample.hit_by(test)
            if sum(sample.size(rows & hit & wrong_if[label])) < sum(sample.size(rows & hit & wrong)):
                kept.append(test)
                wrong = (hit & wrong_if[label]) | (~hit & wrong)
        if len(kept) == len(tests):
            return tests
        tests = kept[::-1]


def _count_captured(sample: PackedSample, tests: Tests) -> Iterator[tuple[int, int]]:
    rows = sample.rows
    for test in tests:
        yield sample.size(rows & sample.hit_by(test))
        rows = rows & ~sample.hit_by(test)
    yield sample.size(rows)


def _score(sample: PackedSample, tests: Tests) -> ScoredRule[Tests]:
    return ScoredRule(tests, sum(map(min, _count_captured(sample, tests))))


def _with_one_more(sample: PackedSample, tests: Tests) -> ScoredRule[Tests]:
    """The list with the one rule put in, anywhere, that saves the most errors."""
    labels, wrong_if = label_rules(sample, tests), (sample.positives, sample.negatives)
    best, wrong = _score(sample, tests), wrong_if[labels[-1]]
    for place in reversed(range(len(tests) + 1)):
        if place < len(tests):
            hit = sample.hit_by(tests[place])
            wrong = (hit & wrong_if[labels[place]]) | (~hit & wrong)
        rows = sample.missed_by(tests[:place], sample.rows)
        saved = sum(sample.tally(rows & wrong)) - np.minimum(*sample.tally(rows))
        longer = _score(sample, [*tests[:place], int(np.argmax(saved)), *tests[place:]])
        best = longer if longer.errors < best.errors else best
    return best


def _guesses(sample: PackedSample, length: int) -> Iterator[ScoredRule[Tests]]:
    """Good lists, found greedily and improved rule by rule. They prove nothing, but they let the search prune."""
    starts = [_score(sample, [])]
    for pure_first in (True, False):
        starts.append(_score(sample, shorten(sample, greedy_list(sample, length, pure_first=pure_first))))
        yield starts[-1]
    for guess in starts if length else ():
        while True:
            tests = guess.rule
            bases = [tests] * (len(tests) < length) + [tests[:out] + tests[out + 1 :] for out in range(len(tests))]
            changes = (_with_one_more(sample, base) for base in bases)
            better = next((change for change in changes if change.errors < guess.errors), None)
            if better is None:
                break
            yield (guess := better)


def _attempt(
    sample: PackedSample, length: int, cap: int, floor: int, budget: Budget
) -> tuple[ScoredRule[Tests] | None, bool]:
    if not length:
        return None, True
    words = len(sample.rows)
    prefixes = min(len(sample.tests) ** min(length - 1, 24), 2 ** min(24, int(np.bitwise_count(sample.rows).sum())))
    seen = np.zeros((min(2 * prefixes, 1 + _MEMORY_WORDS // (words + 2)), words + 2), dtype=np.uint64)
    search = ListSearch(stop=stop_flag(), seen=seen, left=(length, words), frames=(length, FRAME_SIZE), best=(length,))
    search.left[0] = sample.rows
    [finished] = run_stoppable([partial(search_lists, sample.bitsets, search, cap, floor)], search.stop, budget)
    return ScoredRule(search.best[: search.length].tolist(), search.errors) if search.length else None, finished
