"""Searching one candidate class, and making its claims."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import progress
from atmost.certificate import Claim
from atmost.certificate.quantities import ERROR, GROUP_ERROR, LOWEST
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget, SearchResult
from atmost.tables import class_key
from atmost.workflows.learn import ceiling, floor
from atmost.workflows.learn.examples import Examples
from atmost.workflows.learn.inputs import Data
from atmost.workflows.learn.plan import SearchPlan
from atmost.workflows.learn.record import RowSplit
from atmost.workflows.learn.split import one_row_per_group, split_rows

# Where a floor may have to come from other searches, the main one gets this share of its candidate's time.
_MAIN_SEARCH_TIME = 0.7


@dataclass(frozen=True)
class Samples:
    """The rows that each step may see. Floors need independent rows, so with groups they take one row of each."""

    training: Examples
    held_out: Examples | None
    held_out_groups: NDArray[np.int64] | None
    for_floor: Examples

    @classmethod
    def of(cls, data: Data, split: RowSplit) -> "Samples":
        examples, groups = data.examples, data.groups
        if split.method != "holdout":
            return cls(examples, data.test, None, examples)
        units = np.arange(len(examples)) if groups is None else groups
        parts = split_rows(units, split.held_out, split.draw, last=split.half == "last")
        training, held_out = examples.take(parts.training), examples.take(parts.held_out)
        if groups is None:
            return cls(training, held_out, None, training)
        return cls(training, held_out, groups[parts.held_out], examples.take(one_row_per_group(groups, split.draw)))


@dataclass(frozen=True, eq=False)
class SearchedCandidate:
    name: str
    rows: int
    fit: SearchResult
    cut_short: bool
    ceilings: list[Claim]
    floor: Claim | None


def run_trial(name: str, plan: SearchPlan, samples: Samples, budget: Budget) -> SearchedCandidate:
    progress(f"searching every {name}")
    hypothesis_class, training = plan.classes[name], samples.training
    if plan.costs is None:
        fit, cut_short, floor_claim = _search_with_floor(name, plan, samples, budget)
    else:
        costs = [plan.costs.get(class_key(label), 1) for label in training.labels.classes]
        fit = training.search(hypothesis_class, budget, costs)
        cut_short, floor_claim = not fit.is_cheapest, None
    if samples.held_out is None:
        ceilings = [ceiling.all_rows_claim(hypothesis_class, fit, training, plan.delta_each)]
    else:
        wrong, by_class = samples.held_out.wrong(fit.hypothesis), () if plan.costs is None else training.labels.classes
        ceilings = ceiling.held_out_claims(wrong, samples.held_out, samples.held_out_groups, by_class, plan.delta_each)
    return SearchedCandidate(name, len(training), fit, cut_short, ceilings, floor_claim)


def _search_with_floor(
    name: str, plan: SearchPlan, samples: Samples, budget: Budget
) -> tuple[SearchResult, bool, Claim | None]:
    hypothesis_class, rows = plan.classes[name], len(samples.for_floor)
    shares = floor.schedule(hypothesis_class, rows, samples.for_floor.n_features)
    same_rows = samples.for_floor is samples.training
    main = budget if same_rows and len(shares) == 1 else budget.part(_MAIN_SEARCH_TIME if same_rows else 0.5)
    fit = samples.training.search(hypothesis_class, main)
    cut_short = not fit.optimal and not main.seconds_left
    if not class_abilities(hypothesis_class).has_floor:
        return fit, cut_short, None
    minima = {rows: fit.errors_lower if same_rows else 0}
    if not (same_rows and fit.optimal):
        sizes = [size for size in shares if size < rows or not same_rows]
        minima |= floor.subsample_minima(hypothesis_class, samples.for_floor, sizes, plan.split.draw, budget)
    quantity = LOWEST[ERROR if same_rows else GROUP_ERROR].name
    return fit, cut_short, floor.highest_floor(quantity, minima, shares, plan.delta_each, {"candidate": name})
