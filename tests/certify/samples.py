"""Rows from their counts, and a few ways to look at a certificate."""

import pytest

import atmost as am
from atmost.errors import InputError
from tests.options import with_flags

# (label, prediction): rows
BINARY = {(1, 1): 80, (1, 0): 20, (0, 1): 10, (0, 0): 290}
ANIMALS = {
    ("cat", "cat", "north"): 190,
    ("cat", "dog", "north"): 10,
    ("dog", "dog", "north"): 97,
    ("dog", "fox", "north"): 3,
    ("fox", "fox", "north"): 40,
    ("cat", "cat", "south"): 150,
    ("cat", "fox", "south"): 50,
    ("dog", "dog", "south"): 100,
}


def columns(cells):
    """One list for each part of the keys, with each key as often as it is counted."""
    return [list(column) for column in zip(*(key for key, rows in cells.items() for _ in range(rows)), strict=True)]


def table(cells, names=("label", "prediction", "region")):
    return dict(zip(names, columns(cells), strict=False))


def statuses(certificate):
    return {tuple(each.scope.values()): each.status for each in certificate.requirements}


def refusal(*data, **options):
    with pytest.raises(InputError) as caught:
        am.certify(*data, **options)
    return with_flags(caught.value)
