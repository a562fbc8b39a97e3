"""Sauer's lemma: beyond the VC dimension, the labelings of n points grow as a polynomial and not as 2^n."""

import math
from functools import partial
from typing import Any

import numpy as np

from atmost import bounds
from atmost._support.numbers import whole
from atmost._support.text import format_count
from atmost.capacity import growth, growth_function
from atmost.classes.facts import vc_bounds
from atmost.classes.halfspaces import Halfspaces
from atmost.errors import SearchCutShortError
from atmost.lab._charts import Chart
from atmost.lab._evidence import verdict_of
from atmost.lab._learners import Learner
from atmost.lab._measurements import Measure, Measurements, format_whole
from atmost.lab._problems import read_n_features, shattered_points, spread_points
from atmost.lab._runner import Random, Runner
from atmost.lab.result import Result

_USUAL_CLASS = Halfspaces()
_COLUMNS = (
    Measure("points", "points", format_whole),
    Measure("counted", "counted", format_whole),
    Measure("stated", "the class's\nown bound", format_whole),
    Measure("sauer", "Sauer's\nsum", format_whole),
    Measure("power", "(en/d)^d", format_whole),
    Measure("all", "2^n", format_whole),
)


def run(
    runner: Runner, *, learner: Any = _USUAL_CLASS, n_features: int | None = None, points: int = 10, trials: int = 2
) -> Result:
    student = Learner.of_class(learner, "growth")
    width, most = read_n_features(student, n_features), whole(points, "points", least=1, most=200)
    sizes, dimension = range(1, most + 1), vc_bounds(student.given, width)[1]
    # The first set of each size starts from points that the class shatters.
    cases = [(n, trial == 0) for n in sizes for trial in range(trials)]
    counts = np.reshape(runner.repeat("counting labelings", partial(_count, student, width), cases), (most, trials))
    rows: list[dict[str, Any]] = [
        {
            "points": n,
            "counted": found,
            "stated": float(growth_function(student.given, n, width).value or 2**n),
            "sauer": None if dimension is None else float(bounds.sauer_sum(n, dimension)),
            "power": math.exp(bounds.log_sauer_power(n, dimension)) if dimension and n >= dimension else None,
            "all": float(2**n),
        }
        for n, found in zip(sizes, counts.max(axis=1).tolist(), strict=True)
    ]
    table = Measurements("Labelings of n points", _COLUMNS, rows)
    shattered = max((row["points"] for row in rows if row["counted"] == row["all"]), default=0)
    return Result(
        description=f"The labelings that {student.name} gives points with {format_count(width, 'column')}, counted"
        f" by its own search. Each count is the most on {format_count(trials, 'set')} of points, so the growth function"
        " is at least that.",
        settings={"learner": student.name, "n_features": width, "points": most, "trials": trials},
        tables={"labelings": table},
        findings=[
            f"All 2^n labelings were found on up to {format_count(shattered, 'point')}.",
            "Nothing bounds the VC dimension of this class, so Sauer's lemma does not apply."
            if dimension is None
            else f"The VC dimension d is at most {dimension:,}, so Sauer's sum, a polynomial of degree d, bounds every"
            " count. The simpler (en/d)^d holds from d points on.",
        ],
        verdict=verdict_of(row["counted"] <= row["stated"] for row in rows),
        _charts=[_chart(table, dimension, growth_function(student.given, most, width).exact)],
    )


def _count(student: Learner, n_features: int, case: tuple[int, bool], random: Random) -> int:
    size, from_shattered = case
    first = shattered_points(student, n_features, size if from_shattered else 0)
    others = spread_points(student, size, n_features, random)
    try:
        return growth(student.given, np.vstack([first, others])[:size])
    except SearchCutShortError as reason:
        # An experiment has no time limit to raise.
        cause = "time ran out; use fewer points" if "time_limit" in reason.options else reason
        raise SearchCutShortError(f"on {size:,} points, {cause}") from None


def _chart(table: Measurements, dimension: int | None, is_exact: bool) -> Chart:
    name = "the growth function" if is_exact else "the class's own bound"
    series = [table.series("counted", "counted"), table.series(name, "stated", "exact" if is_exact else "theory")]
    limits = {"sauer": "Sauer's sum", "power": "(en/d)ᵈ", "all": "2ⁿ"}
    series += [table.series(name, key, "theory") for key, name in limits.items() if any(table.values(key))]
    marks = {f"d = {dimension}": dimension} if dimension and dimension <= len(table.rows) else {}
    return Chart("From exponential to polynomial", "points, n", "labelings", series, y_scale="log", x_marks=marks)
