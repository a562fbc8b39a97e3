"""How often each kind of claim, and each verdict, is wrong. Exact sums where the samples can be listed."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import atmost as am
from tests.certify.samples import columns

AS_IS = am.ReadOptions(as_is=True)


def every_sample(rows, chances):
    for picks in itertools.combinations_with_replacement(range(len(chances)), rows):
        counts = np.bincount(picks, minlength=len(chances))
        yield counts, stats.multinomial.pmf(counts, rows, chances)


def true_value(law, quantity, scope):
    """`law` gives the chance of each (label, prediction, segment)."""
    c = scope.get("class", "1")

    def chance(event):
        return sum(p for (y, f, s), p in law.items() if scope.get("segment", s) == s and event(y, f))

    if quantity == "error":
        return chance(lambda y, f: y != f) / chance(lambda y, f: True)
    if quantity == "balanced_accuracy":
        return np.mean([true_value(law, "recall", {"class": name}) for name in {key[0] for key in law}])
    hits, labelled, flagged = chance(lambda y, f: y == f == c), chance(lambda y, f: y == c), chance(lambda y, f: f == c)
    if quantity == "fpr":
        return (flagged - hits) / chance(lambda y, f: y != c)
    return hits / {"recall": labelled, "precision": flagged, "f1": (labelled + flagged) / 2}[quantity]


def misses(law, claim):
    return not claim.lower <= true_value(law, claim.quantity, claim.scope) <= claim.upper


@pytest.mark.parametrize("quantity", ["error", "recall", "precision", "fpr", "f1", "balanced_accuracy"])
def test_each_rate_covers_exactly(quantity):
    law = {("1", "1", ""): 0.2, ("1", "0", ""): 0.3, ("0", "1", ""): 0.3, ("0", "0", ""): 0.2}
    missed = 0
    for counts, chance in every_sample(6, list(law.values())):
        labels, predictions, _ = columns(dict(zip(law, counts, strict=True)))
        certificate = am.certify(labels, predictions, claim=quantity, classes=[0, 1], delta=0.4)
        missed += chance * misses(law, certificate.claims[0])
    assert 0.001 < missed <= 0.4


def test_segments_that_come_and_go_cover_together_exactly():
    law = {("1", "1", "common"): 0.55, ("1", "0", "common"): 0.3, ("1", "1", "rare"): 0.02, ("1", "0", "rare"): 0.13}
    missed = 0
    for counts, chance in every_sample(8, list(law.values())):
        labels, predictions, segments = columns(dict(zip(law, counts, strict=True)))
        certificate = am.certify(labels, predictions, by=segments, delta=0.4)
        missed += chance * any(misses(law, claim) for claim in certificate.claims)
    assert 0.05 < missed <= 0.4


@pytest.mark.parametrize("quantity", ["recall[*]", "precision[*]", "fpr[*]", "f1[*]"])
def test_classes_that_come_and_go_cover_together(quantity):
    """A valid method trips this with a chance below 1e-4."""
    weights, runs = {"a": 0.35, "b": 0.3, "c": 0.2, "d": 0.13, "e": 0.02}, 80
    law = {(y, f, ""): weights[y] * (0.5 * (y == f) + 0.5 * weights[f]) for y in weights for f in weights}
    missed = 0
    for counts in np.random.default_rng(0).multinomial(80, list(law.values()), runs):
        labels, predictions, _ = columns(dict(zip(law, counts, strict=True)))
        certificate = am.certify(labels, predictions, claim=quantity, delta=0.3, reading=AS_IS)
        missed += any(misses(law, claim) for claim in certificate.claims)
    assert 0 < missed <= stats.binom.isf(1e-4, runs, 0.3)


def test_a_model_on_the_limit_rarely_passes_and_rarely_fails():
    verdicts = Counter()
    for errors in range(61):
        verdicts[am.certify(errors=errors, rows=60, require="error<=20%").verdict] += stats.binom.pmf(errors, 60, 0.2)
    assert 0.01 < verdicts["pass"] <= 0.05
    assert 0.01 < verdicts["fail"] <= 0.05


def test_two_classes_on_the_limit_rarely_fail():
    failed = 0
    for wrong in itertools.product(range(9), repeat=2):
        cells = {(c, c): 8 - k for c, k in enumerate(wrong)} | {(c, 1 - c): k for c, k in enumerate(wrong)}
        verdict = am.certify(*columns(cells), require="recall[*]>=50%", delta=0.2).verdict
        failed += stats.binom.pmf(wrong, 8, 0.5).prod() * (verdict == "fail")
    assert 0.05 < failed <= 0.2


def test_an_audit_covers_every_batch_exactly():
    ends = [am.certify(errors=k, rows=20, population=50, two_sided=True, delta=0.2) for k in range(21)]
    missed = [
        sum(stats.hypergeom.pmf(k, 50, bad, 20) for k, end in enumerate(ends) if not end.lower <= bad / 50 <= end.upper)
        for bad in range(51)
    ]
    assert 0.15 < max(missed) <= 0.2


# Three kinds of group. Nearly all the mistakes are in the rare large one.
GROUPS, CHANCES = [[1], [1, 0], [0] * 6], [0.75, 0.15, 0.1]


@pytest.mark.parametrize(
    ("role", "options", "truth"),
    [
        ("correct", {}, 0.15 / 2 + 0.1),
        ("correct", {"max_group_size": 6}, (0.15 + 0.6) / (0.75 + 0.3 + 0.6)),
        ("value", {"value_range": (0, 1), "require": "group_mean>=0.5"}, 0.75 + 0.15 / 2),
    ],
)
def test_groups_cover_exactly(role, options, truth):
    missed = 0
    for counts, chance in every_sample(14, CHANCES):
        drawn = [marks for marks, count in zip(GROUPS, counts, strict=True) for _ in range(count)]
        groups = np.repeat(np.arange(14), [len(marks) for marks in drawn])
        certificate = am.certify(**{role: np.concatenate(drawn)}, group=groups, delta=0.4, **options)
        missed += chance * (not certificate.lower <= truth <= certificate.upper)
    assert missed <= 0.4
    assert missed > 0 or "max_group_size" in options


def test_a_mean_covers_exactly():
    values, chances = [-2, 0.7, 3], [0.25, 0.15, 0.6]
    missed = 0
    for counts, chance in every_sample(12, chances):
        certificate = am.certify(value=np.repeat(values, counts), value_range=(-2, 3), delta=0.4)
        missed += chance * (not certificate.lower <= np.dot(values, chances) <= certificate.upper)
    assert 0 < missed <= 0.4
