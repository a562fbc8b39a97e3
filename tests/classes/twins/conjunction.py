import atmost as am
from tests.classes.twins.boolean import conjunctions

CASES = [am.Conjunctions()]
INPUT = "boolean"


def labelings(cls, X):
    return conjunctions(X)
