"""When a monitor stops, worked out exactly from the counts at which it decides."""

import math
from fractions import Fraction

import numpy as np
import pytest

import atmost as am
from atmost.bounds.anytime import log_rate_wealth

ROWS = 6000


def edges(limit, aim_below, aim_above):
    """After each number of rows: the most errors that pass, and the fewest that fail."""
    rows, found = np.arange(1.0, ROWS + 1), []
    for upper, aim in ((True, aim_below), (False, aim_above)):
        low, high = np.full(ROWS, -1.0), rows + 1
        while (open_ := high - low > 1).any():
            middle = np.clip((low + high) // 2, 0, rows)
            below = (log_rate_wealth(middle, rows, limit, aim, upper=upper) >= math.log(20)) == upper
            low, high = np.where(open_ & below, middle, low), np.where(open_ & ~below, middle, high)
        found.append((low if upper else high).astype(int))
    return found


@pytest.fixture(scope="module")
def boundary():
    evidence = am.Monitor("error<=2%", expect=0.01).certificate.claims[0].evidence
    return edges(0.02, evidence["aim_below"], evidence["aim_above"])


def chances(boundary, rate):
    """The probabilities of having passed, and of having failed, by each row."""
    alive, stops = np.ones(1), []
    for most, fewest in zip(*boundary, strict=True):
        alive = np.convolve(alive, [1 - rate, rate])
        stops.append((alive[: most + 1].sum(), alive[fewest:].sum()))
        alive[: most + 1] = 0
        alive = alive[: fewest + 1] * (np.arange(min(len(alive), fewest + 1)) < fewest)
    return np.cumsum(stops, axis=0).T


def test_the_monitor_stops_on_that_boundary(boundary):
    generator, verdicts = np.random.default_rng(0), set()
    for rate in np.repeat([0, 0.005, 0.01, 0.02, 0.03, 0.3], 8):
        wrong = generator.random(ROWS) < rate
        passed, failed = wrong.cumsum() <= boundary[0], wrong.cumsum() >= boundary[1]
        stop = min(np.flatnonzero(passed | failed), default=ROWS - 1)
        monitor = am.Monitor("error<=2%", expect=0.01)
        verdicts.add(monitor.update(correct=~wrong))
        expected = "pass" if passed[stop] else "fail" if failed[stop] else "undecided"
        assert (monitor.verdict, monitor.certificate.verdict, monitor.rows) == (expected, expected, stop + 1)
    assert verdicts == {"pass", "fail", "undecided"}


def test_the_median_stop(boundary):
    passed, _ = chances(boundary, 0.01)
    assert 1 + np.searchsorted(passed, 0.5) == 792


def test_a_model_on_the_limit_gets_each_verdict_in_at_most_delta_of_runs(boundary):
    passed, failed = chances(boundary, 0.02)
    assert 0.04 < passed[-1] <= 0.05
    assert 0.03 < failed[-1] <= 0.05


@pytest.mark.parametrize("rate", [0.02, 0.021, 0.3])
@pytest.mark.parametrize(("errors", "rows"), [(0, 0), (3, 500), (150, 10**4), (19_800, 10**6)])
def test_the_wealth_is_a_supermartingale_so_that_holds_for_unlimited_runs(rate, errors, rows):
    now, right, wrong = (
        log_rate_wealth(float(errors + k), float(rows + n), 0.02, 0.01, upper=True) for k, n in [(0, 0), (0, 1), (1, 1)]
    )
    assert (1 - rate) * math.exp(right - now) + rate * math.exp(wrong - now) <= 1 + 1e-9


@pytest.mark.parametrize(("every", "verdict"), [(53, "pass"), (47, "fail")])
def test_it_ends_although_the_expectation_was_wrong(every, verdict):
    monitor = am.Monitor("error<=2%", expect=0.001)
    assert monitor.update(correct=np.arange(1, 10**6) % every > 0) == verdict


def test_every_requirement_passes_at_the_full_delta_and_they_share_it_to_refute():
    certificate = am.Monitor(["recall>=90%", "fpr<=5%"]).certificate
    for outcome, claim in zip(certificate.requirements, certificate.claims, strict=True):
        assert (outcome.pass_delta, outcome.fail_delta, claim.delta) == tuple(Fraction(1, n) for n in (20, 40, 40))


def test_a_mean_on_the_limit_is_seldom_decided():
    """A sound test fails this on less than one choice of seeds in 100,000."""
    generator = np.random.default_rng(0)
    verdicts = [
        am.Monitor("mean>=3", value_range=(1, 5), delta=0.1).update(value=1 + 4 * generator.beta(0.5, 0.5, 600))
        for _ in range(120)
    ]
    assert 0 < verdicts.count("pass") <= 30 and 0 < verdicts.count("fail") <= 30
