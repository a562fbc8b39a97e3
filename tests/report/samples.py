"""Results that strain a page."""

import numpy as np

import atmost as am

SCRIPT = "<script>alert(1)</script>"
NAMES = [SCRIPT, "<img src=x onerror=alert(1)>", "a|b *c* [d](e) `f` _g_ ~~h~~ &amp; \\", "</style>```", "W" * 300]


def many_segments():
    rng, segments = np.random.default_rng(0), [*NAMES, *(f"shop {at}" for at in range(195))]
    truth = rng.integers(2, size=20_000)
    wrong = rng.random(20_000) < np.tile([0.04] * 198 + [0.16, 0.6], 100)
    return am.certify(truth, truth ^ wrong, by=segments * 100, require="error<=20%")


def awkward_selection():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    return am.select(truth, {name: truth ^ (rng.random(1000) < 0.1 + at / 50) for at, name in enumerate(NAMES)})


def awkward_tree(depth):
    """It has awkward names everywhere, and needs all of its depth."""
    values = np.arange(3000) % (2**depth if depth < 5 else depth + 1)
    columns = {f"{NAMES[at % 5]} {at}": (values >> at) % 2 if depth < 5 else values == at for at in range(depth)}
    return am.learn(
        columns, [NAMES[value % 5] for value in values], [am.Trees(depth=1), am.Trees(depth=depth)], epsilon=0.05
    )
