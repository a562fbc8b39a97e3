import atmost as am
from tests.classes.twins.boolean import conjunctions

CASES = [am.DNF(terms=1), am.DNF(terms=2), am.DNF(terms=3)]
INPUT = "boolean"


def labelings(cls, X):
    found = terms = conjunctions(X)
    for _ in range(cls.terms - 1):
        found = {tuple(map(max, old, term)) for old in found for term in terms}
    return found
