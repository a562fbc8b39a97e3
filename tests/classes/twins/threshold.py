import operator

import atmost as am

CASES = [
    am.Thresholds(),
    am.Thresholds(midpoint=True),
    am.Thresholds(direction="above"),
    am.Thresholds(direction="below", midpoint=True),
]
INPUT = "numbers"


def labelings(cls, X):
    comparisons = {"above": [operator.ge], "below": [operator.le], "both": [operator.ge, operator.le]}[cls.direction]
    return {(0,) * len(X)} | {
        tuple(int(compare(value, cut)) for value in column)
        for column in X.T.tolist()
        for cut in column
        for compare in comparisons
    }
