import atmost as am

CASES = [am.Coordinates()]
INPUT = "numbers"


def labelings(cls, X):
    return {tuple(int(value > 0) for value in column) for column in X.T.tolist()}
