"""Spending a time limit so that a search which cannot finish still proves a lower bound."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from atmost._support.notices import progress
from atmost.classes.base import Budget
from atmost.classes.literals.bitsets import OutOfTimeError, PackedSample

Rule = TypeVar("Rule")


@dataclass(frozen=True)
class ScoredRule(Generic[Rule]):
    """A rule and its errors, the unavoidable ones aside."""

    rule: Rule
    errors: int


# Given a cap, a proved floor and a budget: the best rule seen with errors below the cap, and whether none was missed.
Attempt = Callable[[int, int, Budget], tuple[ScoredRule[Rule] | None, bool]]


def best_guess(guesses: Iterable[ScoredRule[Rule]], best: ScoredRule[Rule], lower: int) -> ScoredRule[Rule]:
    """The best of `best` and the guesses that arrive in time. It takes no more once `lower` is reached."""
    if best.errors > lower:
        with suppress(OutOfTimeError):
            for guess in guesses:
                best = guess if guess.errors < best.errors else best
                if best.errors <= lower:
                    break
    return best


def close_gap(
    attempt: Attempt[Rule], best: ScoredRule[Rule], lower: int, sample: PackedSample
) -> tuple[ScoredRule[Rule], int]:
    """The best rule found, and a proved lower bound on the errors of every rule.

    A finished attempt proves that no rule lies below its cap, or finds the best. Its cost grows steeply with the cap,
    so caps double, and the early ones are nearly free. Once one runs out of time, lower caps share what is left.
    """
    too_hard = None
    while lower < best.errors and sample.budget.seconds_left:
        progress(detail=f"best {best.errors + sample.unavoidable:,} errors, at least {lower + sample.unavoidable:,}")
        if too_hard is None:
            cap, share = 2 * lower + 1, 0.8
        else:
            cap, share = (lower + too_hard + 1) // 2, 0.5
        last = too_hard is not None and too_hard <= lower + 1
        # With no easier cap to try, what time is left may still turn up a better rule.
        cap = best.errors if last else min(cap, best.errors)
        found, finished = attempt(cap, lower, sample.budget if last else sample.budget.part(share))
        best = found or best
        if finished:
            lower = min(cap, best.errors)
        elif last:
            break
        else:
            too_hard = cap
    return best, lower
