import math
from fractions import Fraction

import atmost as am

CASES = [am.Halfspaces(), am.Halfspaces(intercept=False)]
INPUT = "numbers"


def lowest_terms(row):
    divisor = math.gcd(*row) or 1
    return tuple(value // divisor for value in row)


def solvable(inequalities):
    """Fourier-Motzkin elimination. Each inequality is (row, strict), for row·w > 0 or row·w >= 0."""
    while inequalities and len(next(iter(inequalities))[0]):
        kept = {(row[1:], strict) for row, strict in inequalities if row[0] == 0}
        inequalities = kept | {
            (lowest_terms([a * -down[0] + b * up[0] for a, b in zip(up[1:], down[1:], strict=True)]), first or second)
            for up, first in inequalities
            if up[0] > 0
            for down, second in inequalities
            if down[0] < 0
        }
    return not any(strict for _, strict in inequalities)


def labelings(cls, X):
    """Give the rows their labels one at a time, for as long as some halfspace agrees."""
    found = {(): frozenset()}
    for values in X.tolist():
        row = [Fraction(value) for value in values] + [Fraction(1)] * cls.intercept
        row = [int(value * math.lcm(*(other.denominator for other in row))) for value in row]
        sides = {0: (tuple(-value for value in row), False), 1: (tuple(row), True)}
        longer = {(*old, label): system | {sides[label]} for old, system in found.items() for label in sides}
        found = {labeling: system for labeling, system in longer.items() if solvable(system)}
    return set(found)
