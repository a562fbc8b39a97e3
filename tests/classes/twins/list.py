import atmost as am
from tests.classes.twins.boolean import terms

CASES = [am.DecisionLists(length=1), am.DecisionLists(length=3), am.DecisionLists(length=2, width=2)]
GREEDY = [am.DecisionLists(length=None), am.DecisionLists(length=None, width=2)]
CASES += GREEDY
INPUT = "boolean"


def labelings(cls, X):
    """Start from the two constants, and put one more rule in front each time."""
    tests = terms(X, 1, cls.width)
    found = newest = {(0,) * len(X), (1,) * len(X)}
    for _ in range(cls.length or len(tests)):
        longer = {
            tuple(label if hit else otherwise for hit, otherwise in zip(test, rest, strict=True))
            for rest in newest
            for test in tests
            for label in (0, 1)
        }
        found, newest = found | longer, longer - found
    return found
