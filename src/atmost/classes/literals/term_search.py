"""The best union of a few terms, where a term covers the rows on which none of its tests holds.

One term over single literals is a conjunction, one over wider tests is a CNF, and several terms are a DNF.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from atmost.classes.base import Budget
from atmost.classes.literals.bitsets import Bits, Integers, OutOfTimeError, PackedSample
from atmost.classes.literals.proving import ScoredRule, best_guess, close_gap
from atmost.classes.literals.term_kernel import FRAME_SIZE, TermSearch, search_terms
from atmost.classes.stopping import run_stoppable, stop_flag

Term = list[int]
# How good each test looks, from the positive and negative rows that it would remove and that the term covers now.
ScoreFunction = Callable[[Integers, Integers, int, int], Any]

_STACK_WORDS = 2**24


def best_terms(sample: PackedSample, most: int) -> tuple[list[Term], int]:
    """The best union of at most `most` terms that was found, and a proved lower bound on every union's errors."""
    # A term that covers no new positive row is useless.
    most = min(most, int(np.bitwise_count(sample.positives).sum()))
    nothing: list[Term] = []
    best, lower = best_guess([_score(sample, [[]])], _score(sample, nothing), 0), 0
    if best.errors:
        with suppress(OutOfTimeError):
            eliminated = _score(sample, [_eliminate(sample, sample.positives, sample.negatives)])
            best = best_guess([eliminated], best, 0)
            # Elimination finds a consistent term if there is one, unless the clock cuts it short.
            lower = int(most == 1 and eliminated.errors > 0 and sample.budget.seconds_left > 0)
    best = best_guess(_guesses(replace(sample, budget=sample.budget.part(0.5)), most), best, lower)
    best, lower = close_gap(partial(_attempt, sample, most), best, lower, sample)
    return [sorted(term) for term in _shorten(sample, best.rule)], lower + sample.unavoidable


def _uncovered_rows(sample: PackedSample, terms: list[Term]) -> Bits:
    rows = sample.rows
    for term in terms:
        rows = rows & ~sample.missed_by(term, rows)
    return rows


def _score(sample: PackedSample, terms: list[Term]) -> ScoredRule[list[Term]]:
    uncovered = _uncovered_rows(sample, terms)
    return ScoredRule(terms, sample.size(uncovered)[0] + sample.size(sample.rows & ~uncovered)[1])


def _eliminate(sample: PackedSample, keep: Bits, reject: Bits) -> Term:
    """A term that covers the positive rows `keep`, and as few of the negative rows `reject` as any such term does.

    Every test that holds on a kept row is eliminated. The rest could all be used; a greedy cover picks a few that
    reject the same rows.
    """
    lost, removed = sample.tally(keep | reject)
    tests = np.flatnonzero((lost == 0) & (removed > 0))
    removed, term = removed[tests], []
    with suppress(OutOfTimeError):
        while removed.any():
            # Counts only fall, so a test need not be recounted while its old count is below the leader's new one.
            leader = sample.tally(reject, tests[[removed.argmax()]])[1][0]
            rivals = np.flatnonzero(removed >= max(leader, 1))
            removed[rivals] = sample.tally(reject, tests[rivals])[1]
            if removed[winner := removed.argmax()]:
                term.append(int(tests[winner]))
                reject, removed[winner] = reject & ~sample.hit_by(term[-1]), 0
    return term


def _net_gain(price: int, lost: Integers, removed: Integers, positive: int, negative: int) -> Any:
    return removed - price * lost


def _purity_gain(lost: Integers, removed: Integers, positive: int, negative: int) -> Any:
    """The positive rows kept, times the rise in the logarithm of their share. Any test that helps at all scores."""
    kept = np.maximum(positive - lost, 1)
    rise = np.log(kept / (kept + negative - removed) * (positive + negative) / max(positive, 1))
    return np.where((removed > 0) & (lost < positive), 1 + kept * np.maximum(rise, 0), 0)


def _grow(sample: PackedSample, term: Term, rows: Bits, score: ScoreFunction) -> Term:
    """The term with the best-scoring test added for as long as one scores, or time lasts."""
    term, covered = list(term), sample.missed_by(term, rows)
    with suppress(OutOfTimeError):
        while (scores := score(*sample.tally(covered), *sample.size(covered))).max(initial=0) > 0:
            term.append(int(scores.argmax()))
            covered = covered & ~sample.hit_by(term[-1])
    return term


def _prune(sample: PackedSample, term: Term, rows: Bits) -> Term:
    """The term without each test, last first, whose removal adds no error on these rows."""
    before = sample.reaching(term, rows)
    kept, after = [], rows
    for test, covered in zip(term[::-1], before[-2::-1], strict=True):
        lost, removed = sample.size(covered & after & sample.hit_by(test))
        if removed > lost:
            kept.append(test)
            after = after & ~sample.hit_by(test)
    return kept[::-1]


def _revise_terms(sample: PackedSample, terms: list[Term], revise: Callable[[Term, Bits], Term]) -> list[Term]:
    """Revise each term for the rows that the others leave uncovered, and drop it if it does no good there."""
    before = [sample.rows]
    for term in terms:
        before.append(before[-1] & ~sample.missed_by(term, before[-1]))
    kept, after = [], sample.rows
    for term, uncovered in zip(terms[::-1], before[-2::-1], strict=True):
        revised = revise(term, uncovered & after)
        positive, negative = sample.size(sample.missed_by(revised, uncovered & after))
        if positive > negative:
            kept.append(revised)
            after = after & ~sample.missed_by(revised, after)
    return kept[::-1]


def _shorten(sample: PackedSample, terms: list[Term]) -> list[Term]:
    """A union with no more errors, from which no single test or term can be dropped without adding one."""
    while (shorter := _revise_terms(sample, terms, partial(_prune, sample))) != terms:
        terms = shorter
    return terms


def _guesses(sample: PackedSample, most: int) -> Iterator[ScoredRule[list[Term]]]:
    """Good unions, found greedily and improved term by term. They prove nothing, but they let the search prune."""

    def regrow(term: Term, rows: Bits) -> Term:
        return _prune(sample, _grow(sample, term, rows, partial(_net_gain, 1)), rows)

    scores: list[ScoreFunction] = [partial(_net_gain, 3), partial(_net_gain, 1), partial(_net_gain, 10), _purity_gain]
    for score in scores if most == 1 else [_purity_gain, scores[1]]:
        terms: list[Term] = []
        rows = sample.rows
        while len(terms) < most and sample.size(rows)[0]:
            term = _grow(sample, [], rows, score)
            positive, negative = sample.size(covered := sample.missed_by(term, rows))
            if not positive or (terms and positive <= negative):
                break
            terms, rows = [*terms, term], rows & ~covered
        guess = _score(sample, terms)
        yield guess
        while (better := _score(sample, _revise_terms(sample, guess.rule, regrow))).errors < guess.errors:
            yield (guess := better)


def _attempt(
    sample: PackedSample, most: int, cap: int, floor: int, budget: Budget
) -> tuple[ScoredRule[list[Term]] | None, bool]:
    words, tests = len(sample.rows), len(sample.tests)
    # Each level adds a test that removes a positive row, or starts a term.
    deepest = most * (min(tests, 64 * sample.split) + 1) + 1
    levels = min(deepest, max(2, _STACK_WORDS // (words + FRAME_SIZE)))
    search = TermSearch(
        stop=stop_flag(),
        covered=(levels, words),
        stuck=(levels, words),
        frames=(levels, FRAME_SIZE),
        uncovered=(most, words),
        closed=(most, words),
        order=(most, tests),
        best=(most, words),
    )
    search.uncovered[0], search.order[:] = sample.rows, np.arange(tests)
    [finished] = run_stoppable([partial(search_terms, sample.bitsets, search, cap, floor)], search.stop, budget)
    if not search.n_terms:
        return None, finished
    best, errors = search.best[: search.n_terms], search.errors
    unhurried, positives, negatives = replace(sample, budget=Budget()), sample.positives, sample.negatives
    found = _score(sample, [_eliminate(unhurried, rows & positives, negatives & ~rows) for rows in best])
    if found.errors > errors:
        raise AssertionError(f"the search counted {errors} errors, but its rule makes {found.errors}")
    return found, finished
