import math
from fractions import Fraction

import mpmath
import pytest
from scipy import stats

from atmost.bounds import paired_difference_upper, paired_tail
from atmost.errors import InputError


@pytest.mark.parametrize(("first", "second"), [(0, 6), (0, 0), (6, 0), (3, 11), (400, 520), (0, 900)])
def test_the_paired_test_is_safe_and_tight(first, second):
    truth = Fraction(sum(math.comb(first + second, k) for k in range(first + 1)), 2 ** (first + second))
    assert truth <= Fraction(paired_tail(first, second)) <= truth * (1 + Fraction(1, 10**9))


def test_models_that_never_disagree_are_not_declared_equal():
    with mpmath.workdps(50):
        truth = 1 - mpmath.root(mpmath.mpf("0.025"), 20)
        assert truth <= paired_difference_upper(0, 0, 20) <= truth * (1 + 1e-9)


def test_the_difference_is_two_exact_bounds():
    expected = stats.beta.isf(0.005, 31, 970) - stats.beta.ppf(0.005, 70, 931)
    assert paired_difference_upper(30, 70, 1000, 0.01) == pytest.approx(expected, rel=1e-8)


def test_both_cover_exactly():
    rows = 25
    samples = [(b, c) for b in range(rows + 1) for c in range(rows + 1 - b)]
    uppers = {sample: paired_difference_upper(*sample, rows, 0.1) for sample in samples}
    for first, second in [(0.3, 0.3), (0.12, 0.0), (0.5, 0.5), (0.05, 0.4)]:
        law = stats.multinomial(rows, [first, second, 1 - first - second])
        chances = dict(zip(samples, law.pmf([[b, c, rows - b - c] for b, c in samples]), strict=True))
        assert sum(chances[sample] for sample in samples if uppers[sample] < first - second) <= 0.1
        if first >= second:
            assert sum(chances[sample] for sample in samples if paired_tail(*sample) <= 0.1) <= 0.1


def test_impossible_counts_are_refused():
    with pytest.raises(InputError, match="cannot disagree"):
        paired_difference_upper(6, 6, 10)
    with pytest.raises(InputError):
        paired_tail(-1, 3)
