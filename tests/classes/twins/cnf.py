import atmost as am
from tests.classes.twins.boolean import terms

CASES = [am.CNF(width=1), am.CNF(width=2), am.CNF(width=3)]
INPUT = "boolean"


def labelings(cls, X):
    """Each clause rejects the rows that satisfy one term, and is either in the formula or not."""
    found = {(1,) * len(X)}
    for rejected in terms(X, 1, cls.width):
        found |= {tuple(label * (1 - out) for label, out in zip(old, rejected, strict=True)) for old in found}
    return found
