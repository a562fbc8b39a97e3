import atmost as am

CASES = [am.Constants()]
INPUT = "numbers"


def labelings(cls, X):
    return {(0,) * len(X), (1,) * len(X)}
