"""`learn`: plan, search each candidate, choose one, and certify it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np

from atmost._support.documents import Document
from atmost._support.notices import notes_taken, progress, taking_notes
from atmost._support.numbers import Number, exact, exact_percent, proportion, resolve_delta
from atmost.certificate import INDEPENDENT_GROUPS, INDEPENDENT_ROWS, Certificate, Test, issue, parse_requirement
from atmost.classes.abilities import class_abilities
from atmost.classes.base import Budget, rule_abilities
from atmost.observations.missing import assumed_of_missing
from atmost.tables import ReadOptions
from atmost.workflows.learn import explain
from atmost.workflows.learn.fingerprint import RowHashes
from atmost.workflows.learn.inputs import Data, DataRequest, read_data
from atmost.workflows.learn.model import Model
from atmost.workflows.learn.plan import SearchPlan, candidate_classes, choose_split, read_costs
from atmost.workflows.learn.record import (
    Baseline,
    Candidate,
    FitCounts,
    ModelRecord,
    RowOrigin,
    facts_document,
    model_digest,
)
from atmost.workflows.learn.suspicions import note_continuous_label, note_copies, note_rule, note_suspicions
from atmost.workflows.learn.trial import Samples, SearchedCandidate, run_trial
from atmost.workflows.recorded_reading import reading_facts

NEAR_BY_SIZE = "1%"
_CHOSEN_BEFOREHAND = (
    "The columns, the class and the seed were chosen without looking at results on these rows, and no step that was"
    " fitted on them (scaling, feature selection, an outer search) came before."
)


@taking_notes
def learn(
    X: Any,
    y: Any = None,
    hypothesis_class: Any = None,
    *,
    confidence: Number | None = None,
    delta: Number | None = None,
    seed: int = 0,
    method: str = "auto",
    holdout: Number | None = None,
    test: Any = None,
    group: Any = None,
    positive: Any = None,
    epsilon: Number | None = None,
    cost: Mapping[Any, int] | None = None,
    by_size: bool = False,
    near: Number | None = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    reading: ReadOptions | None = None,
    time_limit: float | None = 60,
    threads: int | None = None,
) -> Model:
    """Find the member of a class with the fewest training errors, and certify it.

    Args:
        X: The features: an array, nested lists or a frame. Or a frame or file that holds the label too.
        y: Each row's class, or the name of the label column. The default is the column `label` or `y_true`.
        hypothesis_class: Such as `Trees(depth=3)`, or a list to choose among, at the price of splitting δ. The default
            is trees of depths 1 to 4.
        confidence: Of the ceiling, and separately of the floor. The default is 0.95.
        delta: 1 - confidence, instead of `confidence`.
        seed: With a hash of the rows, it fixes the split. Trying seeds until the ceiling looks good voids it.
        method: "holdout" certifies on rows that the search never saw, and "all-rows" by the class's capacity. "auto"
            picks by the class and the numbers of rows and columns alone.
        holdout: The share of rows to hold out.
        test: Fresh rows to certify on instead: a pair `(X, y)`, or a frame or file with the same columns.
        group: Each row's independent unit, such as a patient, or the name of that column. The split is then by group,
            and the bounds are on the mean error within a group.
        positive: The positive label, for classes that have a positive region. The default is 1 or true.
        epsilon: Also test whether the true error is at most this. See `certificate.verdict` and `rows_needed`.
        cost: For trees, the whole-number cost of a mistake on a row of each class; the default is 1. The certificate
            then bounds each class's error too, and there is no floor.
        by_size: For one class of trees, try each number of leaves as a candidate.
        near: Pick the smallest candidate whose ceiling is within this of the lowest. The default is 0, or 1% by size.
        features: Use only these columns.
        drop: Leave these columns out.
        reading: How to read an ambiguous table.
        time_limit: Seconds for the searches, or None. Reading and a first run's compilation do not count. A search that
            is cut short still gives a valid ceiling and floor.
        threads: The default is every core.
    """
    Budget.starting_now(time_limit, threads)  # A slip in either should show before a large file is read.
    level = resolve_delta(confidence, delta)
    target = None if epsilon is None else proportion(epsilon, "epsilon")
    slack = proportion((NEAR_BY_SIZE if by_size else 0) if near is None else near, "near", allow_zero=True)
    classes = candidate_classes(hypothesis_class, by_size)
    ours = [class_abilities(each).takes_table for each in classes.values()]
    request = DataRequest(
        group=group,
        positive=positive,
        features=features,
        drop=drop,
        reading=reading,
        for_ours=any(ours),
        for_theirs=not all(ours),
    )
    data = read_data(X, y, test, request)
    split = choose_split(classes, data, method, holdout, seed, has_costs=cost is not None)
    plan = SearchPlan(classes, split, level, read_costs(cost, classes, data.examples.labels))
    origin = _inspect(data)
    _prepare(plan, data)
    plan, trials = _best_way(plan, data, Budget.starting_now(time_limit, threads))
    return _assemble(plan, data, origin, trials, _choose(trials, plan, slack), target, reading)


def _inspect(data: Data) -> RowOrigin:
    """Notice what would mislead, refuse test rows that are not fresh, and remember the rows."""
    table, labels = data.examples.table, data.examples.labels
    note_continuous_label(labels)
    if table is None:
        if data.groups is None:
            note_copies(data.examples.given, labels)
        return data.origin
    hashes = RowHashes(table, labels)
    note_suspicions(table, labels, len(hashes.distinct), is_grouped=data.groups is not None)
    origin = msgspec.structs.replace(data.origin, training=hashes.fingerprint())
    if data.test is None:
        return origin
    test_hashes = RowHashes(data.test.columns, data.test.labels)
    test_hashes.refuse_if_seen(hashes.fingerprint(size=None), "the test rows")
    return msgspec.structs.replace(origin, test=test_hashes.fingerprint())


def _prepare(plan: SearchPlan, data: Data) -> None:
    for each in plan.classes.values():
        if prepare := class_abilities(each).prepare:
            # All the rows, so that a refusal names the user's own row, whichever side of the split it is on.
            prepare(data.examples.columns, data.examples.labels)


def _best_way(plan: SearchPlan, data: Data, budget: Budget) -> tuple[SearchPlan, list[SearchedCandidate]]:
    """The split that gives the lowest ceiling. Each has its own shares of δ, so all their claims hold together."""
    ways = plan.each_way
    results = [(way, _run_trials(way, data, budget.part(1 / (len(ways) - done)))) for done, way in enumerate(ways)]
    # A search that ran out of time on one half only would leave the user without the proof that the other has.
    return min(results, key=lambda result: min((trial.cut_short, trial.ceilings[0].upper) for trial in result[1]))


def _run_trials(plan: SearchPlan, data: Data, budget: Budget) -> list[SearchedCandidate]:
    samples = Samples.of(data, plan.split)
    trials: list[SearchedCandidate] = []
    for name in plan.classes:
        progress(done=len(trials) / len(plan.classes) if len(plan.classes) > 1 else None)
        # Earlier candidates are usually quick, so each may take twice an even share; what it leaves is passed on.
        trials.append(run_trial(name, plan, samples, budget.part(2 / (len(plan.classes) - len(trials) + 1))))
    return trials


def _choose(trials: list[SearchedCandidate], plan: SearchPlan, slack: Fraction) -> SearchedCandidate:
    """Any rule will do, since all the candidates' ceilings hold together."""
    scores = [
        exact(trial.ceilings[0].upper) if plan.costs is None else _mean_cost(trial, plan.costs) for trial in trials
    ]
    near_best = [trial for trial, score in zip(trials, scores, strict=True) if score <= min(scores) + slack]
    leaves: list[Any] = [rule_abilities(trial.fit.hypothesis).leaves for trial in near_best]
    return near_best[0 if None in leaves else leaves.index(min(leaves))]


def _mean_cost(trial: SearchedCandidate, costs: dict[str, int]) -> Fraction:
    overall, *by_class = trial.ceilings
    total = sum(costs.get(claim.scope["class"], 1) * claim.evidence["errors"] for claim in by_class)
    return Fraction(total, overall.evidence["rows"])


def _assemble(
    plan: SearchPlan,
    data: Data,
    origin: RowOrigin,
    trials: list[SearchedCandidate],
    chosen: SearchedCandidate,
    epsilon: Fraction | None,
    reading: ReadOptions | None,
) -> Model:
    examples, ceiling, hypothesis_class = data.examples, chosen.ceilings[0], plan.classes[chosen.name]
    rows_needed, tests = None, []
    if epsilon is not None:
        requirement = parse_requirement(f"{ceiling.quantity}<={exact_percent(epsilon)}")
        tests = [Test(requirement, ceiling.method, ceiling.evidence, {}, ceiling.delta, ceiling.delta)]
        if exact(ceiling.upper) > epsilon:
            rows_needed = explain.rows_for_epsilon(
                ceiling, epsilon, hypothesis_class, chosen.fit, plan.split, examples.n_features
            )
    candidates = tuple(_candidate(trial, plan, trial is chosen) for trial in trials)
    counts = np.bincount(examples.labels.codes)
    categories = note_rule(chosen.fit.hypothesis, examples, data.test)
    record = ModelRecord(
        columns=() if examples.table is None else examples.table.types,
        split=plan.split,
        fit=candidates[trials.index(chosen)].fit,
        candidates=candidates,
        baseline=Baseline(examples.labels.classes[counts.argmax()], len(examples), int(counts.sum() - counts.max())),
        cost=plan.costs,
        rows_needed=rows_needed,
        data=origin,
        categories=categories,
        notes=notes_taken(),
    )
    provenance: Document = {"data_sha256": origin.training and origin.training.sha256, **reading_facts(reading)}
    if (facts := facts_document(chosen.fit.hypothesis, hypothesis_class, record)) is not None:
        provenance["model_sha256"] = model_digest(facts)
    others = [trial for trial in trials if trial is not chosen]
    claims = chosen.ceilings + [
        msgspec.structs.replace(claim, scope={"candidate": trial.name, **claim.scope})
        for trial in others
        for claim in trial.ceilings
    ]
    assumptions = _assumptions(plan, reading)
    certificate = issue(
        claims, plan.delta, tests=tests, assumptions=assumptions, notes=record.notes, provenance=provenance
    )
    floor: Certificate | None = None
    if chosen.floor is not None:
        floors = [trial.floor for trial in (chosen, *others) if trial.floor is not None]
        floor = issue(floors, plan.delta, assumptions=assumptions, notes=record.notes, provenance=provenance)
    takes_array = examples.given is None and not class_abilities(hypothesis_class).takes_table
    return Model(chosen.fit.hypothesis, hypothesis_class, certificate, floor, record, _takes_array=takes_array)


def _candidate(trial: SearchedCandidate, plan: SearchPlan, chosen: bool) -> Candidate:
    hypothesis_class, fit = plan.classes[trial.name], trial.fit
    return Candidate(
        trial.name,
        class_abilities(hypothesis_class).document,
        chosen,
        FitCounts(trial.rows, fit.errors, fit.errors_lower, fit.optimal),
        trial.cut_short,
        trial.ceilings[0].upper,
        None if trial.floor is None else trial.floor.lower,
    )


def _assumptions(plan: SearchPlan, reading: ReadOptions | None) -> list[str]:
    assumptions = [INDEPENDENT_ROWS if plan.split.groups is None else INDEPENDENT_GROUPS, _CHOSEN_BEFOREHAND]
    for each in plan.classes.values():
        assumptions += class_abilities(each).assumptions
    assumptions += assumed_of_missing(reading, of_mistakes=False)
    return list(dict.fromkeys(assumptions))
