import hashlib
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atmost._support.numbers import (
    exact,
    float_down,
    float_up,
    log_down,
    percent,
    proportion,
    resolve_delta,
    whole,
)
from atmost._support.shuffle import Seed, permutation
from atmost._support.text import format_list, printable
from atmost.errors import InputError

shares = st.floats(0, 1)


@pytest.mark.parametrize("written", [0.02, "0.02", "2%", " 2 %", "1/50", "2e-2", Fraction(1, 50)])
def test_every_spelling_of_a_share_is_the_same_fraction(written):
    assert exact(written) == Fraction(1, 50)


@pytest.mark.parametrize("written", ["", "nan", float("nan"), float("inf"), "1/0", "1e99999", "2,5", None, True, [1]])
def test_what_is_no_number_is_refused(written):
    with pytest.raises(InputError, match="must be a number"):
        exact(written)


def test_a_percentage_without_its_sign_gets_a_hint():
    with pytest.raises(InputError, match="write 95%"):
        proportion(95, "confidence")


@pytest.mark.parametrize("value", [3.5, float("nan"), float("inf"), True, -1, "3"])
def test_counts_are_whole(value):
    with pytest.raises(InputError, match="rows must be a whole number"):
        whole(value, "rows")


def test_confidence_and_delta_are_one_option():
    assert resolve_delta(0.99, None) == resolve_delta(None, "1%") == Fraction(1, 100)
    with pytest.raises(InputError, match="not both"):
        resolve_delta(0.95, 0.05)
    with pytest.raises(InputError, match="too weak"):
        resolve_delta(0.05, None)


@given(shares)
def test_printed_bounds_round_outwards_and_stay_close(share):
    down, up = exact(percent(share, "down")), exact(percent(share, "up"))
    assert down <= exact(share) <= up
    assert up - down <= exact(share) / 100


def test_a_share_near_one_never_prints_as_certainty():
    assert (percent(0.99996, "down"), percent(0.18201, "up")) == ("99.996%", "18.3%")


@given(st.fractions(0, 1))
def test_floats_round_the_stated_way(value):
    assert exact(float_down(value)) <= value <= exact(float_up(value))


@pytest.mark.parametrize("share", [Fraction(1, 20), Fraction(499, 1000), Fraction(1, 10**500)])
def test_the_logarithm_of_delta_rounds_down(share):
    with mpmath.workdps(50):
        true = mpmath.log(mpmath.mpf(share.numerator) / share.denominator)
        assert true * (1 + mpmath.mpf("1e-15")) <= log_down(share) <= true


def test_seeded_orders_never_change():
    # Saved models record only their seed, so another order here would break `verify --data` on all of them.
    assert permutation(10, Seed(0, None), "holdout").tolist() == [5, 4, 1, 6, 3, 2, 9, 7, 0, 8]
    keys = hashlib.shake_256(b"atmost:holdout:0:abc").digest(80)
    assert (permutation(10, Seed(0, "abc"), "holdout") == np.frombuffer(keys, "<u8").argsort()).all()


@given(st.text())
def test_printable_text_cannot_steer_a_terminal(text):
    assert not set(printable(text + "\x1b[2J\r\n\x9b\u202e")) & set("\x1b\r\n\x9b\u202e")


def test_long_lists_are_cut():
    assert format_list("abcde", most=2) == "a, b and 3 more"
