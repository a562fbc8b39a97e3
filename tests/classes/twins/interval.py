import atmost as am

CASES = [am.Intervals(), am.Intervals(count=2), am.Intervals(count=3), am.Intervals(count=None)]
INPUT = "numbers"


def stretches(column):
    """Which rows each closed interval holds, the empty one included."""
    return {(0,) * len(column)} | {tuple(int(low <= x <= high) for x in column) for low in column for high in column}


def labelings(cls, X):
    found = set()
    for column in X.T.tolist():
        unions = single = stretches(column)
        for _ in range((cls.count or len(X)) - 1):
            unions = {tuple(map(max, union, one)) for union in unions for one in single}
        found |= unions
    return found
