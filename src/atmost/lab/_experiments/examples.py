"""The classic worked answers, each computed by the bound or the learner that it is about."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from atmost import bounds
from atmost._support.numbers import exact_percent
from atmost.certificate.summary import confidence_words
from atmost.classes.constants import Constants
from atmost.classes.coordinates import Coordinates
from atmost.lab._charts import Chart
from atmost.lab._distribution import Distribution
from atmost.lab._evidence import may_be_at_most, verdict_of
from atmost.lab._inputs import Inside, Uniform
from atmost.lab._learners import Learner
from atmost.lab._measurements import ROWS, Measure, Measurements, format_ceiling, format_whole
from atmost.lab._runner import Random, Runner
from atmost.lab.result import Result

_EPSILON, _DELTA = Fraction(1, 100), Fraction(1, 20)
_MARGINS = (("5%", "90%"), ("5%", "99%"), ("0.5%", "90%"))
_COORDINATES, _WEIGHTS, _PROGRAM_BYTES = 100, 100, 10_000
_QUESTION = Measure("question", "", str)


def run(runner: Runner, *, trials: int = 1000) -> Result:
    learning, agreements = _learning(runner, trials)
    tables = {"tails": _tails(), "test_sizes": _test_sizes(), "learning": learning, "large_classes": _large_classes()}
    return Result(
        description="Worked answers, computed by the bounds and learners of atmost.",
        settings={"trials": trials},
        tables=tables,
        findings=[
            "Can half of all salaries exceed twice the mean? No. At most half can reach it, and only if they earn"
            " exactly that while the others earn nothing.",
            "Two sigmas mean about 5% for a normal distribution only. Chebyshev holds for any.",
            "Rows grow with the logarithm of the size of a class, so even all programs of 10 KB can be learned. It is"
            " the search that is out of reach.",
        ],
        verdict=verdict_of(agreements),
        _charts=[_chart(tables["test_sizes"], tables["large_classes"])],
    )


def _tails() -> Measurements:
    results, chances = np.array([-1, 0, 1]), np.array([0.1, 0.8, 0.1])
    variance, level = float(chances @ results**2), 0.9
    truth, by_normal_rule = float(chances[np.abs(results) >= level].sum()), round(math.erfc(math.sqrt(2)), 2)
    answers = {
        "Salaries of twice the mean or more: Markov allows": bounds.markov_tail(1, 2),
        "A result of -1, 0 or 1, with chances 0.1, 0.8 and 0.1, is 0.9 from its mean: the truth": truth,
        f"  two sigmas are {2 * math.sqrt(variance):.3f}, so the normal rule says about": by_normal_rule,
        "  Chebyshev allows": bounds.chebyshev_tail(1, level, variance=variance),
    }
    rows = [{"question": question, "chance": chance} for question, chance in answers.items()]
    return Measurements("Tails", (_QUESTION, Measure("chance", "chance")), rows)


def _test_sizes() -> Measurements:
    rows = []
    for margin, confidence in _MARGINS:
        delta = 1 - Fraction(confidence.rstrip("%")) / 100
        sizes = {"chebyshev": bounds.chebyshev_rows(margin, delta), "hoeffding": bounds.hoeffding_rows(margin, delta)}
        rows.append({"question": f"within {margin}, at {confidence} confidence", **sizes})
    columns = (
        _QUESTION,
        Measure("chebyshev", "Chebyshev", format_whole),
        Measure("hoeffding", "Hoeffding", format_whole),
    )
    return Measurements("Test rows that measure an error", columns, rows)


def _learning(runner: Runner, trials: int) -> tuple[Measurements, list[bool]]:
    size = bounds.coordinate_rows(_COORDINATES, _DELTA)
    cases = (
        ("a constant label", _constant_missed, 1, Fraction(0)),
        (f"which of {_COORDINATES} coordinates has the label as its sign", _coordinate_missed, size, _DELTA),
    )
    rows, agreements = [], []
    for question, trial, n, promised in cases:
        missed = sum(runner.repeat(f"learning {question}", trial, [n], trials)[0])
        rows.append({"question": question, "rows": n, "failures": missed / trials, "promised": float(promised)})
        agreements.append(may_be_at_most(missed, trials, promised))
    columns = (_QUESTION, ROWS, Measure("failures", "missed"), Measure("promised", "bound", format_ceiling))
    return Measurements(f"Learning the target exactly, in {trials:,} trials", columns, rows), agreements


def _constant_missed(rows: int, random: Random) -> bool:
    target = Inside((0, 1) if random.integers(2) else (2, 3))
    return Learner(Constants()).true_error(Distribution(target, Uniform()), rows, random) > 0


def _coordinate_missed(rows: int, random: Random) -> bool:
    X, target = random.uniform(-1, 1, (rows, _COORDINATES)), random.integers(_COORDINATES)
    found: Any = Coordinates().erm(X, (X[:, target] > 0).astype(np.int64)).hypothesis
    return bool(found.column != found.columns[target].name)


def _large_classes() -> Measurements:
    log_sizes = {
        "one 32-bit weight": bounds.log_weight_count(1, 32),
        f"{_WEIGHTS} weights of 32 bits": bounds.log_weight_count(_WEIGHTS, 32),
        f"all programs of 10 KB ({8 * _PROGRAM_BYTES:,} bits)": bounds.log_weight_count(_PROGRAM_BYTES, 8),
    }
    rows = [
        {
            "question": question,
            "log_size": log_size,
            "realizable": bounds.finite_realizable_rows(_EPSILON, _DELTA, log_size=log_size),
            "agnostic": bounds.finite_agnostic_rows(_EPSILON, _DELTA, log_size=log_size),
        }
        for question, log_size in log_sizes.items()
    ]
    columns = (
        _QUESTION,
        Measure("log_size", "ln |H|", "{:,.2f}".format),
        Measure("realizable", "if a member\nis perfect", format_whole),
        Measure("agnostic", "with any\nnoise", format_whole),
    )
    goal = f"{exact_percent(_EPSILON)} at {confidence_words(1 - _DELTA)}"
    return Measurements(f"Rows that suffice to learn a finite class to within {goal}", columns, rows)


def _chart(testing: Measurements, learning: Measurements) -> Chart:
    series = [
        testing.series("testing, by Hoeffding", "hoeffding"),
        testing.series("testing, by Chebyshev", "chebyshev"),
        learning.series("learning, if a member is perfect", "realizable"),
        learning.series("learning, with any noise", "agnostic"),
    ]
    return Chart("Rows that suffice", "", "rows", series, y_scale="log")
