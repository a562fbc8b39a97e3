"""Classes as users write them: plain arrays in, and as little of the protocol as will do."""

import itertools
from types import SimpleNamespace

import numpy as np

import atmost as am


class Enumerated:
    """Duck-typed, with no facts and no options. It tries every rule that `rules(X)` lists."""

    def erm(self, X, y):
        assert type(X) is type(y) is np.ndarray and X.ndim == 2 and set(y.tolist()) <= {0, 1}
        best = min(self.rules(X), key=lambda rule: (rule(X) != y).sum())
        errors = int((best(X) != y).sum())
        return SimpleNamespace(hypothesis=SimpleNamespace(predict=best), errors=errors, errors_lower=errors)


class Rays(Enumerated):
    def rules(self, X):
        return [lambda X, cut=cut: X[:, 0] >= cut for cut in [*X[:, 0], np.inf]]


class Rectangles(Enumerated):
    def rules(self, X):
        sides = itertools.product(*[[*column, np.inf] for column in X.T], *X.T)
        return [lambda X, s=s: ((s[:2] <= X) & (s[2:] >= X)).all(axis=1) for s in sides]


class Parities(Enumerated):
    def rules(self, X):
        if not np.isin(X, (0, 1)).all():
            raise ValueError("bits only")
        return [lambda X, mask=mask: X @ mask % 2 for mask in itertools.product((0, 1), repeat=X.shape[1])]


class Unproved(Rays):
    """It finds the best rule, and proves a bound that is `slack` lower."""

    def __init__(self, slack):
        self.slack = slack

    def erm(self, X, y):
        fit = super().erm(X, y)
        return am.Fit(fit.hypothesis, fit.errors, max(0, fit.errors - self.slack))


class Wrapped(am.HypothesisClass):
    """One of our classes with its facts and its witness hidden."""

    def __init__(self, inner):
        self.inner = inner

    def erm(self, X, y, *, time_limit=None, threads=None):
        return self.inner.erm(X, y, time_limit=time_limit, threads=threads)


def stating(hypothesis_class, **facts):
    for name, value in facts.items():
        setattr(hypothesis_class, name, value if callable(value) else lambda *_, value=value: value)
    return hypothesis_class
