import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from atmost.classes.cuts import at_least, at_most, check_cut, cut_between, cut_text
from atmost.errors import InputError

reals = st.floats(allow_nan=False, allow_infinity=False)
integers = st.integers(-(2**63), 2**63 - 1)


def nanoseconds(text):
    return int(np.datetime64(text, "ns").astype(np.int64))


@pytest.mark.parametrize(
    ("low", "high", "kind", "text"),
    [
        (2.4, 2.7, "real", "2.5"),
        (0.0, 1.0, "real", "0.5"),
        (-3.0, 4.0, "real", "0"),
        (87.3, 121.9, "real", "100"),
        (1.0, math.nextafter(1, 2), "real", "1"),
        (-1.7e308, 1.7e308, "real", "0"),
        (1e308, 1.62e308, "real", "1.3e+308"),
        (200.0, 203.0, "real", "201"),
        (200, 203, "integer", "201"),
        (3, 4, "integer", "3"),
        (31, 48, "integer", "40"),
        (-(2**63), 2**63 - 1, "integer", "0"),
        (nanoseconds("2024-02-29T20:10"), nanoseconds("2024-03-01T03:00"), "time", "2024-03-01"),
        (nanoseconds("2024-03-01T12:10"), nanoseconds("2024-03-01T13:40"), "time", "2024-03-01 13:00:00"),
        (-7, -3, "time", "1969-12-31 23:59:59.999999995"),
    ],
)
def test_cuts_are_short(low, high, kind, text):
    assert cut_text(cut_between(low, high, kind), kind) == text


@settings(max_examples=200)
@given(st.lists(reals, min_size=2, max_size=2, unique=True), st.integers(0, 3))
@example([0.0, 5e-324], 0)
def test_a_real_cut_parts_its_neighbours_and_prints_exactly(ends, doubles_apart):
    low, high = sorted(ends)
    high = min(high, math.nextafter(low, math.inf) + (doubles_apart - 1) * math.ulp(low)) if doubles_apart else high
    cut = cut_between(low, high, "real")
    assert low <= cut < high
    assert float(cut_text(cut, "real")) == cut


@given(st.integers(-(10**6), 10**6), st.integers(1, 10**5), st.integers(-30, 30))
def test_no_decimal_well_inside_the_middle_half_is_shorter(start, gap, power):
    low, high = float(f"{start}e{power}"), float(f"{start + gap}e{power}")
    cut = Decimal(repr(cut_between(low, high, "real"))).normalize()
    middle, reach = (Fraction(low) + Fraction(high)) / 2, (Fraction(high) - Fraction(low)) / 4
    assert abs(Fraction(cut) - middle) <= reach * 1.000001
    coarser = Fraction(10) ** (cut.as_tuple().exponent + 1)
    assert not cut or abs(round(middle / coarser) * coarser - middle) > reach * 0.999999


@given(st.lists(integers, min_size=2, max_size=2, unique=True), st.sampled_from(["integer", "time"]))
def test_a_whole_cut_lies_in_the_middle_half(ends, kind):
    low, high = sorted(ends)
    cut = cut_between(np.int64(low), np.int64(high), kind)
    assert type(cut) is int
    assert cut == low if high == low + 1 else 3 * low + high <= 4 * cut <= low + 3 * high


@given(st.lists(reals, min_size=1) | st.lists(integers, min_size=1), reals | integers)
@example([2**53 + 1, 2**63 - 1], float(2**53))
@example([2**63 - 1], float(2**63))
@example([float(2**53), float(2**53 + 4)], 2**53 + 3)
@example([float(2**53)], 2**53 + 1)
def test_comparisons_are_exact(values, cut):
    assert at_most(np.array(values), cut).tolist() == [Fraction(value) <= Fraction(cut) for value in values]
    assert at_least(np.array(values), cut).tolist() == [Fraction(value) >= Fraction(cut) for value in values]


@pytest.mark.parametrize(
    ("cut", "kind"),
    [(math.nan, "real"), (math.inf, "real"), (True, "integer"), (10**400, "real"), (0.5, "time"), (1, "category")],
)
def test_impossible_saved_cuts_are_refused(cut, kind):
    with pytest.raises(InputError, match="not a cut"):
        check_cut(cut, kind)
