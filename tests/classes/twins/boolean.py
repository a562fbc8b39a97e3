"""What the twins of the Boolean classes share. A set of rows is a tuple of zeros and ones."""

from itertools import combinations, product


def terms(X, least, most):
    """The rows that satisfy each conjunction of `least` to `most` literals on different variables."""
    rows = X.tolist()
    return {
        tuple(int(all(row[column] == value for column, value in zip(columns, values, strict=True))) for row in rows)
        for size in range(least, most + 1)
        for columns in combinations(range(X.shape[1]), size)
        for values in product((0, 1), repeat=size)
    }


def conjunctions(X):
    return terms(X, 0, X.shape[1]) | {(0,) * len(X)}
