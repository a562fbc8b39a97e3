"""The basic inequalities. Tails, radii and sample sizes are rounded up, and `reverse_markov` down."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from atmost._support.numbers import Number, exact, proportion
from atmost.bounds import arguments as given
from atmost.bounds.information import kl, kl_lower, kl_upper
from atmost.bounds.rounding import chance_up, down, fraction_up, rows_up, up
from atmost.errors import InputError

_COIN_VARIANCE = Fraction(1, 4)


def _not_negative(value: Number, name: str) -> Fraction:
    given.real(value, name, least=0)
    return exact(value, name)


def _positive(value: Number, name: str) -> Fraction:
    given.real(value, name, above=0)
    return exact(value, name)


def _at_most_one(value: Fraction) -> float:
    return fraction_up(min(value, Fraction(1)))


def _read_list(values: Iterable[Number], name: str) -> list[Number]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list of numbers, not {values!r}")
    return list(values)


def union_tail(probabilities: Iterable[Number]) -> float:
    """The sum of the probabilities: a bound on the chance that any of the events happens, however they depend.

    Assumes nothing about the events. Rounded up.
    """
    listed = _read_list(probabilities, "probabilities")
    each = (proportion(p, "a probability", allow_zero=True, allow_one=True) for p in listed)
    return _at_most_one(sum(each, Fraction(0)))


def markov_tail(mean: Number, level: Number) -> float:
    """P(Z >= level) <= mean / level.

    Assumes that Z is never negative, and that level is positive. Rounded up.
    """
    return _at_most_one(_not_negative(mean, "mean") / _positive(level, "level"))


def markov_upper(mean: Number, delta: Number | None = None) -> float:
    """mean / δ: a level that Z >= 0 exceeds with probability at most δ.

    Assumes that Z is never negative. Rounded up.
    """
    level = _not_negative(mean, "mean") / given.exact_delta(delta)
    given.real(level, "mean / delta")
    return fraction_up(level)


def reverse_markov(mean: Number, level: Number) -> float:
    """P(Z > level) >= (mean - level) / (1 - level).

    Assumes that Z is at most 1, and that level is below 1. Rounded down.
    """
    average, threshold = exact(mean, "mean"), exact(level, "level")
    if average > 1 or threshold >= 1:
        raise InputError(f"the variable is at most 1, so mean must be too, and level below 1; not {mean} and {level}")
    return max(0.0, -fraction_up((threshold - max(average, threshold)) / (1 - threshold)))


def chebyshev_tail(rows: int, epsilon: Number, *, variance: Number = _COIN_VARIANCE) -> float:
    """P(|mean - μ| >= ε) <= variance / (rows ε²).

    One row gives Chebyshev's inequality, and more give the law of large numbers with a rate. The default variance, 1/4,
    is the most that a loss in [0, 1] can have.

    Assumes independent rows with a common mean μ, each of at most that variance. Rounded up.
    """
    spread = _not_negative(variance, "variance") / given.count(rows, "rows", least=1)
    return _at_most_one(spread / _positive(epsilon, "epsilon") ** 2)


def chebyshev_radius(rows: int, delta: Number | None = None, *, variance: Number = _COIN_VARIANCE) -> float:
    """sqrt(variance / (δ rows)): the ε at which `chebyshev_tail` is δ.

    It makes the assumptions of `chebyshev_tail`. Rounded up.
    """
    square = _not_negative(variance, "variance") / given.count(rows, "rows", least=1) / given.exact_delta(delta)
    given.real(square, "variance / (delta × rows)")
    return up(math.sqrt(fraction_up(square)))


def chebyshev_rows(epsilon: Number, delta: Number | None = None, *, variance: Number = _COIN_VARIANCE) -> int:
    """⌈variance / (δ ε²)⌉ rows bring `chebyshev_tail` down to δ.

    It makes the assumptions of `chebyshev_tail`. Rounded up, from an exact fraction.

    Examples:
        >>> chebyshev_rows(0.05, 0.1)
        1000
    """
    spread = _not_negative(variance, "variance") / given.exact_delta(delta)
    return max(1, math.ceil(spread / _positive(epsilon, "epsilon") ** 2))


def hoeffding_lemma(rate: Number, *, width: Number = 1) -> float:
    """E exp(λZ) <= exp(λ² width² / 8) at λ = `rate`.

    Assumes that Z has mean 0 and lies in an interval of that width. Rounded up.
    """
    scaled = given.real(rate, "rate") * given.real(width, "width", above=0)
    exponent = up(scaled * scaled / 8)
    return up(math.exp(exponent)) if exponent < 709 else math.inf


def _widths(epsilon: Number, width: Number) -> float:
    return given.real(epsilon, "epsilon", above=0) / given.real(width, "width", above=0)


def hoeffding_tail(rows: int, epsilon: Number, *, width: Number = 1, sides: int = 2) -> float:
    """sides × exp(-2 rows ε² / width²): the chance that a mean is ε or more from its expectation. Rounded up.

    With `sides=1` it bounds either tail alone. Assumes independent rows, each in an interval of that width which is
    known beforehand.
    """
    distance = _widths(epsilon, width)
    return chance_up(math.log(given.sides(sides)) - down(2 * given.count(rows, "rows", least=1) * distance * distance))


def hoeffding_radius(
    rows: int, delta: Number | None = None, *, width: Number = 1, sides: int = 2, log_delta: float | None = None
) -> float:
    """width × sqrt(ln(sides/δ) / (2 rows)): the ε at which `hoeffding_tail` is δ.

    It makes the assumptions of `hoeffding_tail`. Rounded up.
    """
    cost = math.log(given.sides(sides)) - given.log_delta_down(delta, log_delta)
    return up(given.real(width, "width", above=0) * math.sqrt(cost / (2 * given.count(rows, "rows", least=1))))


def hoeffding_rows(
    epsilon: Number, delta: Number | None = None, *, width: Number = 1, sides: int = 2, log_delta: float | None = None
) -> int:
    """⌈width² ln(sides/δ) / (2ε²)⌉ rows bring `hoeffding_tail` down to δ.

    It makes the assumptions of `hoeffding_tail`. Rounded up.

    Examples:
        >>> hoeffding_rows(0.05, 0.1)
        600
    """
    scale = given.real(width, "width", above=0) / given.real(epsilon, "epsilon", above=0)
    return rows_up((math.log(given.sides(sides)) - given.log_delta_down(delta, log_delta)) / 2 * scale * scale)


def _divergence(mean: Number, level: Number) -> float:
    """kl(level, mean), with each moved one step towards the other, since floats stand for decimals."""
    p, q = given.share(mean, "mean", closed=True), given.share(level, "level", closed=True)
    return kl(q if q in (0, 1) else math.nextafter(q, p), p if p in (0, 1) else math.nextafter(p, q))


def chernoff_tail(rows: int, mean: Number, level: Number) -> float:
    """exp(-rows kl(level, mean)): the chance that an average reaches `level`, on whichever side of `mean` that is.

    Assumes independent rows in [0, 1], with expectations that average `mean`. The relative entropy is in nats.
    Rounded up.
    """
    return chance_up(-given.count(rows, "rows", least=1) * _divergence(mean, level))


def chernoff_rows(mean: Number, level: Number, delta: Number | None = None, *, log_delta: float | None = None) -> int:
    """⌈ln(1/δ) / kl(level, mean)⌉ rows bring `chernoff_tail` down to δ.

    It makes the assumptions of `chernoff_tail`. Rounded up.
    """
    divergence = _divergence(mean, level)
    if not divergence:
        raise InputError(f"level must differ from mean, but they are {level} and {mean}")
    return rows_up(-given.log_delta_down(delta, log_delta) / divergence)


def chernoff_upper(mean: Number, rows: int, delta: Number | None = None, *, log_delta: float | None = None) -> float:
    """`kl_upper(mean, ln(1/δ) / rows)`: a ceiling on the expectation, from the mean.

    It holds with probability at least 1 - δ. Assumes independent rows in [0, 1]. Rounded up.
    """
    return kl_upper(mean, up(-given.log_delta_down(delta, log_delta) / given.count(rows, "rows", least=1)))


def chernoff_lower(mean: Number, rows: int, delta: Number | None = None, *, log_delta: float | None = None) -> float:
    """`kl_lower(mean, ln(1/δ) / rows)`: the floor that mirrors `chernoff_upper`.

    It holds with probability at least 1 - δ. Assumes independent rows in [0, 1]. Rounded down.
    """
    return kl_lower(mean, up(-given.log_delta_down(delta, log_delta) / given.count(rows, "rows", least=1)))


def _length(differences: Iterable[Number]) -> float:
    length = math.hypot(*(given.real(c, "a difference", least=0) for c in _read_list(differences, "differences")))
    if not length:
        raise InputError("differences must hold a positive number: the most that each input can move the function")
    return length


def mcdiarmid_tail(differences: Iterable[Number], epsilon: Number, *, sides: int = 2) -> float:
    """sides × exp(-2ε² / Σc²): the chance that a function of independent inputs is ε or more from its expectation.

    Assumes that changing input i alone moves the function by at most c = `differences[i]`. Rounded up.
    """
    return hoeffding_tail(1, epsilon, width=_length(differences), sides=sides)


def mcdiarmid_radius(
    differences: Iterable[Number], delta: Number | None = None, *, sides: int = 2, log_delta: float | None = None
) -> float:
    """sqrt(Σc² ln(sides/δ) / 2): the ε at which `mcdiarmid_tail` is δ. Rounded up.

    Where each of n inputs moves the function by width / n, the sample size is `hoeffding_rows`. It makes the
    assumptions of `mcdiarmid_tail`.
    """
    return hoeffding_radius(1, delta, width=_length(differences), sides=sides, log_delta=log_delta)
