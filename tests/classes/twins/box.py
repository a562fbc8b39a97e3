import atmost as am
from tests.classes.twins.interval import stretches

CASES = [am.Boxes()]
INPUT = "numbers"


def labelings(cls, X):
    found = {(1,) * len(X)}
    for column in X.T.tolist():
        found = {tuple(map(min, box, side)) for side in stretches(column) for box in found}
    return found
