"""Picking the most useful cut among those that provably meet the requirements."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

import numpy as np

from atmost._options import option
from atmost._support.documents import Document
from atmost._support.notices import note, notes_taken
from atmost._support.numbers import float_down, float_up, whole
from atmost._support.shuffle import Seed
from atmost.bounds.arguments import Floats
from atmost.bounds.search import least
from atmost.certificate import FIXED_MODEL, INDEPENDENT_ROWS, Requirement, Test, issue, parse_requirements
from atmost.certificate.claim import derive_claim
from atmost.certificate.methods import cuts
from atmost.certificate.methods.cuts import Comparison, Counted
from atmost.certificate.quantities import Rate
from atmost.errors import InputError
from atmost.observations.hashing import words_sha256
from atmost.observations.notes import note_unlabelled, rows_by_class
from atmost.tables import Labels, class_key, positive_class
from atmost.workflows.threshold import shortfall
from atmost.workflows.threshold.pilot import Flags, run_top_test
from atmost.workflows.threshold.result import (
    FINDINGS_SEAL,
    Cut,
    count_names,
    estimates_from,
    findings_digest,
    rows_and_errors,
    selected,
)


@dataclass(frozen=True)
class Task:
    """All that is fixed before the rows are seen. `requirements` has at most one of each role."""

    requirements: dict[str, Requirement]
    positive: Any
    delta: Fraction
    seed: int
    by_first_release: bool = False

    @classmethod
    def of(cls, require: str | Iterable[str] | None, positive: Any, delta: Fraction, seed: int) -> "Task":
        requirements = parse_requirements(require)
        if not requirements or any(cuts.rows_at_stake(each.quantity) is None for each in requirements):
            raise InputError(
                f"a threshold needs {option('require')} with precision>=, fpr<=, recall>= or kept_error<=, such as"
                " 'precision>=90%'. For other quantities, fix a cut and use certify"
            )
        by_role = {str(cuts.rows_at_stake(each.quantity)): each for each in requirements}
        task = cls(by_role, _named_class(requirements, positive), delta, whole(seed, "seed"))
        abstains = any(each.quantity.needs == "cut" for each in requirements)
        if abstains and (len(requirements) > 1 or task.positive is not None):
            raise InputError("kept_error stands alone: it takes no other requirement and no positive class")
        if len(by_role) < len(requirements):
            raise InputError("two requirements limit the same rate; keep the stricter one")
        return task

    @property
    def abstains(self) -> bool:
        return any(each.quantity.needs == "cut" for each in self.requirements.values())

    def negatives(self, labels: Labels) -> tuple[Flags, str]:
        """Which rows are not of the positive class, and the name of that class."""
        key = class_key(positive_class(labels.classes, self.positive))
        note_unlabelled(rows_by_class(labels), [key], "counted as negative")
        return np.array([class_key(value) != key for value in labels.classes], bool)[labels.codes], key

    def run(self, scores: Floats, bad: Flags, facts: Document, assumptions: Sequence[str] = ()) -> Cut:
        """`bad` marks the rows that would be mistakes if they were above the cut."""
        _note_if_reversed(scores, bad, self.abstains)
        search = _Search(self, scores, bad)
        comparison, cut = search.best_rule()
        counts = {} if cut is None else _counts(selected(scores, comparison, cut), bad, self.abstains)
        if counts.get("flagged") == 0:
            note("The cut meets the target, but flags none of these rows")
        claims, tests = [], []
        for role, requirement in self.requirements.items():
            method, evidence = search.proof(role, comparison, cut, counts)
            scope = {} if requirement.target is None else {"class": requirement.target}
            claims.append(derive_claim(requirement.quantity, method, evidence, search.delta, scope=scope))
            tests.append(Test(requirement, method, evidence, scope, pass_delta=search.delta))
        digest = hashlib.sha256(np.ascontiguousarray(scores + 0.0, "<f8").data)
        digest.update(np.packbits(bad).data)
        reachable, rows_needed = search.shortfall() if cut is None else ({}, None)
        facts = {**facts, FINDINGS_SEAL: findings_digest(counts, reachable, rows_needed)}
        certificate = issue(
            claims,
            self.delta,
            tests=tests,
            assumptions=[INDEPENDENT_ROWS, FIXED_MODEL, *assumptions],
            notes=notes_taken(),
            provenance={"data_sha256": digest.hexdigest(), "rows": len(scores), "seed": self.seed, **facts},
        )
        return Cut(cut, comparison, counts, estimates_from(counts), reachable, rows_needed, certificate)


def _named_class(requirements: Sequence[Requirement], positive: Any) -> Any:
    named = [name for name in (positive, *(each.target for each in requirements)) if name is not None]
    if len(set(map(class_key, named))) > 1 or any(each.target == "*" for each in requirements):
        raise InputError("one score and one cut serve one positive class; name only that one")
    return named[0] if named else None


def _counts(above: Flags, bad: Flags, abstains: bool) -> dict[str, int]:
    names = count_names(abstains=abstains)
    totals = (int(np.count_nonzero(flags)) for flags in (bad, above, above & bad))
    return {"rows": len(bad), **dict(zip(names, totals, strict=True))}


def _note_if_reversed(scores: Floats, bad: Flags, abstains: bool) -> None:
    step = 1 + len(scores) // 20_000
    good, poor = scores[::step][~bad[::step]], np.sort(scores[::step][bad[::step]])
    if min(len(good), len(poor)) >= 20:
        beaten = (np.searchsorted(poor, good, "left") + np.searchsorted(poor, good, "right")).mean() / (2 * len(poor))
        if beaten < 0.3:
            rows = "right answers" if abstains else "positive rows"
            note(f"The {rows} mostly have the lower scores, but a cut takes the higher ones: negate the scores")


def _draw_sha256(scores: Floats, bad: Flags) -> str:
    """Of the scores' ranks, since nothing here may depend on their scale."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return words_sha256([(2 * ranks + bad).astype(np.uint64)])


class _Search:
    """The cuts that each requirement allows. Each is proved for all its cuts at once, so any common one will do."""

    def __init__(self, task: Task, scores: Floats, bad: Flags) -> None:
        self.requirements, self.scores, self.bad = task.requirements, scores, bad
        self.rates = {role: cast(Rate, each.quantity) for role, each in task.requirements.items()}
        self.delta = task.delta / len(task.requirements)
        # A limit that no float holds, such as 1/3, moves to its strict side.
        self.targets = {
            role: (float_down if each.side == "upper" else float_up)(each.limit)
            for role, each in self.requirements.items()
        }
        self.members = {"negatives": int(np.count_nonzero(bad)), "positives": int(np.count_nonzero(~bad))}
        self.extremes = {role: self._order_statistic(role) for role in self.members if role in self.requirements}
        if top := self.rates.get("top"):
            has_floor = "negatives" in self.requirements
            seed = Seed(task.seed, None if task.by_first_release else _draw_sha256(scores, bad))
            self.top = run_top_test(scores, bad, top, self.targets["top"], self.delta, seed, every_cut=has_floor)

    def _rate(self, role: str) -> Fraction:
        return cuts.allowed_rate(self.rates[role], self.targets[role])

    def _order_statistic(self, role: str) -> float | None:
        """The highest negative that must stay unflagged, or the lowest positive that must be flagged."""
        rows, rate = self.members[role], self._rate(role)
        allowed = least(lambda errors: not cuts.few_enough(errors, rows, rate, self.delta), -1, rows) - 1
        if allowed < 0:
            return None
        members = self.scores[self.bad if role == "negatives" else ~self.bad]
        place = rows - 1 - allowed if role == "negatives" else allowed
        return float(np.partition(members, place)[place])

    def best_rule(self) -> tuple[Comparison, float | None]:
        floor, ceiling = self.extremes.get("negatives", -math.inf), self.extremes.get("positives", math.inf)
        strict = "negatives" in self.requirements and "top" not in self.requirements
        comparison: Comparison = ">" if strict else ">="
        if floor is None or ceiling is None:
            return comparison, None
        if "top" in self.requirements:
            common = self.top.certified[(self.top.certified > floor) & (self.top.certified <= ceiling)]
            return comparison, float(common.min()) if len(common) else None
        return comparison, None if floor >= ceiling else floor if strict else ceiling

    def proof(
        self, role: str, comparison: Comparison, cut: float | None, counts: dict[str, int]
    ) -> tuple[str, cuts.AtCut]:
        if role == "top":
            return self.top.method, self.top.evidence(cut)
        errors = rows_and_errors(self.rates[role], counts)[1] if counts else 0
        return "order-statistic", Counted(self.targets[role], cut, comparison, self.members[role], errors)

    def shortfall(self) -> tuple[dict[str, float], int | None]:
        reachable, sizes = {}, []
        for role, requirement in self.requirements.items():
            if role == "top" and not len(self.top.certified):
                rate, rows = shortfall.of_top_rows(self.scores, self.bad, self._rate(role), self.delta)
            elif role != "top" and self.extremes[role] is None:
                rate, rows = shortfall.of_one_class(self.members[role], len(self.bad), self._rate(role), self.delta)
            else:
                continue
            sizes.append(rows)
            if rate is not None:
                reachable[requirement.quantity.name] = rate if requirement.side == "upper" else 1 - rate
        return reachable, None if None in sizes else max(filter(None, sizes), default=None)
