"""Every public bound refuses nonsense by name, and never answers an extreme argument with NaN or a crash."""

import inspect
import math
from fractions import Fraction

import numpy as np
import pytest

from atmost import bounds
from atmost.errors import InputError
from tests.bounds.calls import CALLS

pytestmark = pytest.mark.filterwarnings("error")

NONSENSE = [math.nan, math.inf, -math.inf, "many", True, 1j, [[1], [1, 2]], {"a": 1}, b"1"]
EXTREMES = [0, 1, 5e-324, 1e-300, 1 - 2**-53, 2**53 - 1, 1e300, 1.7e308, 10**350, Fraction(1, 10**400), None]
MAY_BE_NEGATIVE = {("hoeffding_lemma", "rate"), ("reverse_markov", "mean"), ("reverse_markov", "level")}


def takes(name, parameter):
    return parameter in inspect.signature(getattr(bounds, name)).parameters


def call(name, **changes):
    return getattr(bounds, name)(**CALLS[name] | changes)


def arguments(name):
    return [*CALLS[name], *(level for level in ("delta", "log_delta") if takes(name, level))]


@pytest.mark.parametrize("name", bounds.__all__)
def test_nonsense_is_refused(name):
    assert np.isfinite(np.array(call(name), float)).all()
    for argument in arguments(name):
        bad = [*NONSENSE, *{"delta": [0, 1, -0.1, 5], "log_delta": [0, 0.05]}.get(argument, [])]
        if argument != "log_delta" and (name, argument) not in MAY_BE_NEGATIVE:
            bad.append(-2)
        if argument in ("errors", "rows", "vc", "kept", "points", "faces", "sides", "variables", "population"):
            bad.append(1.5)
        for value in bad:
            with pytest.raises(InputError):
                pytest.fail(f"{argument}={value!r} gave {call(name, **{argument: value})}")


@pytest.mark.parametrize("name", bounds.__all__)
def test_extremes_give_a_number_or_a_refusal(name):
    for argument in arguments(name):
        for value in EXTREMES:
            given = -value if argument == "log_delta" and value else value
            try:
                found = call(name, **{argument: given})
            except InputError:
                continue
            assert isinstance(found, int | None) or not math.isnan(found), argument


@pytest.mark.parametrize("name", [name for name in bounds.__all__ if takes(name, "log_delta")])
def test_log_delta_stands_for_delta(name):
    assert call(name, log_delta=math.log(0.01)) == pytest.approx(call(name, delta=0.01), rel=1e-9)
    assert call(name) == call(name, delta="5%")
    with pytest.raises(InputError, match="not both"):
        call(name, delta=0.05, log_delta=-3)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("agnostic_lower_rows", {"delta": 0.25}, "below 1/4"),
        ("bayes_error", {"joint": [0.5, 0.5]}, "a row per input"),
        ("binomial_rows", {"epsilon": 1e-17}, "takes more than"),
        ("chernoff_rows", {"level": 0.1}, "must differ"),
        ("compression_upper", {"kept": 98}, "rows not kept"),
        ("coordinate_rows", {"features": 1}, "at least 2"),
        ("cross_entropy", {"q": [0.5, 0.25, 0.25]}, "2 outcomes but q has 3"),
        ("entropy", {"p": [3, 1]}, "divide counts by their total"),
        ("entropy", {"p": [1.5, -0.5]}, "not -0.5 at position 1"),
        ("entropy", {"unit": "bytes"}, "nats"),
        ("finite_population_upper", {"population": 99}, "without replacement"),
        ("finite_realizable_rows", {"exact": "no"}, "True or False"),
        ("hoeffding_radius", {"sides": 3}, "from 1 to 2"),
        ("hypergeometric_upper", {"log_growth": math.log}, "either vc"),
        ("hypergeometric_upper", {"vc": None, "log_growth": 12.0}, "as a function"),
        ("hypergeometric_upper", {"vc": None, "log_growth": lambda n: math.nan}, r"log_growth\(400\)"),
        ("log_tree_count", {"depth": 2000}, "beyond 1e308"),
        ("mcdiarmid_tail", {"differences": [0, 0]}, "positive number"),
        ("occam_upper", {"log_size": 3}, "either log_size or bits"),
        ("occam_upper", {"bits": None}, "either log_size or bits"),
        ("occam_upper", {"bits": None, "log_size": 3, "prefix_free": False}, "goes with bits"),
        ("occam_upper", {"prefix_free": "no"}, "True or False"),
        ("pointer_compression_upper", {"kept": 3}, "cannot point at"),
        ("rademacher_upper", {"complexity": 1.5}, "between -1 and 1"),
        ("realizable_lower_rows", {"epsilon": 0.126}, "up to 1/8"),
        ("realizable_lower_rows", {"vc": 1}, "at least 2"),
        ("reverse_markov", {"level": 1}, "below 1"),
        ("sauer_sum", {"points": 10**9, "vc": 10**6}, "log_sauer_sum"),
    ],
)
def test_a_theorem_is_not_used_outside_its_conditions(name, changes, message):
    with pytest.raises(InputError, match=message):
        call(name, **changes)
