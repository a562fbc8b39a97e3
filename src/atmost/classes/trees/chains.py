"""A table as the search sees it: distinct weighted rows, and every test as a prefix of a chain.

A chain lists rows in groups, so that the first few groups are exactly the rows on one side of a test. That side is
the test's inside. The last group of a column is left out, since no test puts every row inside.

- Numbers give one chain in ascending order. If one value is very common, a chain runs towards it from either end.
- Numbers with missing values give an ascending and a descending chain, both without the missing rows. Between them
  they hold each cut with the missing rows on either side, and present against missing.
- Each category gives a chain: its rows, and then the missing rows. The missing rows alone give one more.

So the kernels know nothing of types, and compare no values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from atmost._support.notices import notice
from atmost._support.text import printable
from atmost.classes.trees.structs import entry_point
from atmost.errors import InputError
from atmost.tables import Column, Labels, Rows, Table

# An entry is `row << 1 | starts_a_group`. A test is `chain << 32 | row`: the prefix that ends with that row's group.
ROW_BITS = 32
MOST_WEIGHT = 2**29
_MOST_ENTRIES = 2**31 - 2**20
_MOST_REPEATED_MISSING = 2**24
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Order(Enum):
    ASCENDING = auto()
    DESCENDING = auto()
    CATEGORY = auto()


class Chain(NamedTuple):
    column: int
    order: Order
    entries: NDArray[np.uint32]


@dataclass(frozen=True)
class Chains:
    """The distinct rows, sorted by class, and their chains.

    Attributes:
        table: The distinct rows.
        labels: Each one's class.
        copies: How often it occurs.
        weights: What getting all its copies wrong costs.
        unavoidable: The cost that no classifier escapes, since equal rows have different classes.
        sources: Each chain's column and order.
        entries: All the chains, end to end.
        starts: Where each chain starts, and where the last one ends.
        complete: Whether the chains hold every test.
    """

    table: Table
    n_classes: int
    labels: NDArray[np.int32]
    copies: NDArray[np.int64]
    weights: NDArray[np.int32]
    unavoidable: int
    sources: list[tuple[int, Order]]
    entries: NDArray[np.uint32]
    starts: NDArray[np.uint32]
    complete: bool

    @property
    def rows(self) -> Rows:
        return np.arange(len(self.labels))

    def column_of(self, test: int) -> int:
        return self.sources[test >> ROW_BITS][0]

    def inside(self, test: int, rows: Rows) -> NDArray[np.bool_]:
        """Which of these rows are inside a test."""
        chain, last = divmod(test, 1 << ROW_BITS)
        position, order = self.sources[chain]
        column = self.table.columns[position]
        values = column.values[rows]
        inside: NDArray[np.bool_]
        if order is Order.CATEGORY:
            first = self.entries[self.starts[chain]] >> 1
            inside = values == column.values[first]
            if column.missing is not None:
                inside &= not column.missing[first]
                inside[column.missing[rows]] = column.missing[last]
            return inside
        inside = values <= column.values[last] if order is Order.ASCENDING else values >= column.values[last]
        return inside if column.missing is None else inside & ~column.missing[rows]


def chains_of(table: Table, labels: Labels, costs: Sequence[int]) -> Chains:
    rows, copies, twin = _distinct_rows(table, labels)
    table, codes = table.take(rows), labels.codes[rows]
    if max(costs) >= MOST_WEIGHT or (weights := copies * np.array(costs)[codes]).sum() >= MOST_WEIGHT:
        raise InputError(f"the costs of all rows must add up to less than {MOST_WEIGHT:,}; use smaller costs")
    heaviest = np.zeros(len(twin) and twin.max() + 1, np.int64)
    np.maximum.at(heaviest, twin, weights)

    chains: list[Chain] = []
    single_tests, complete = set(), True
    for position, column in enumerate(table.columns):
        if column.kind == "category":
            found, whole = _category_chains(position, column)
            complete &= whole
        else:
            found = list(_number_chains(position, column))
        for chain in found:
            if len(chain.entries) and not np.count_nonzero(chain.entries[1:] & 1):
                if (rows_inside := chain.entries.tobytes()) in single_tests:
                    continue
                single_tests.add(rows_inside)
            if len(chain.entries):
                chains.append(chain)
    starts = np.cumsum([0, *(len(chain.entries) for chain in chains)])
    if starts[-1] + 2 * len(chains) > _MOST_ENTRIES:
        raise InputError(f"the table is too large for a tree search: it takes up to {_MOST_ENTRIES:,} values")
    return Chains(
        table=table,
        n_classes=len(costs),
        labels=codes.astype(np.int32),
        copies=copies,
        weights=weights.astype(np.int32),
        unavoidable=int(weights.sum() - heaviest.sum()),
        sources=[(chain.column, chain.order) for chain in chains],
        entries=np.concatenate([np.empty(0, np.uint32), *(chain.entries for chain in chains)]),
        starts=starts.astype(np.uint32),
        complete=complete,
    )


def _entries(rows: Rows, starts_group: NDArray[np.bool_] | None = None) -> NDArray[np.uint32]:
    entries = rows.astype(np.uint32)
    entries += entries
    if starts_group is not None:
        entries[1:] += starts_group
    entries[:1] += 1
    return entries


def _number_chains(position: int, column: Column) -> Iterator[Chain]:
    values = column.values
    if column.missing is not None:
        order = np.flatnonzero(~column.missing)
        order = order[np.argsort(values[order])]
        ascending_end, descending_end = len(order), 0
    elif len(sample := set(values[:32].tolist())) <= 2 and (few := _minority(values, min(sample))) is not None:
        yield Chain(position, few[0], _entries(few[1]))
        return
    else:
        order = np.argsort(values)
    ranked = values[order]
    rises = ranked[1:] != ranked[:-1]
    if column.missing is None:
        # A value that fills a quarter of the column lies at one of these places.
        probes = ranked[[(len(order) - 1) * quarter // 4 for quarter in (4, 3, 2, 1, 0)]]
        firsts, ends = ranked.searchsorted(probes), ranked.searchsorted(probes, "right")
        common = int((ends - firsts).argmax())
        omitted = common if 4 * (ends[common] - firsts[common]) > len(order) else 0
        ascending_end, descending_end = firsts[omitted], ends[omitted]
    if ascending_end:
        yield Chain(position, Order.ASCENDING, _entries(order[:ascending_end], rises[: ascending_end - 1]))
    if descending_end < len(order):
        yield Chain(position, Order.DESCENDING, _entries(order[descending_end:][::-1], rises[descending_end:][::-1]))


def _minority(values: NDArray[Any], one: Any) -> tuple[Order, Rows] | None:
    """The rows of the rarer value, if there are just two. It saves a sort."""
    is_one = values == one
    other = values[is_one.argmin()]
    n_one = np.count_nonzero(is_one)
    if n_one + np.count_nonzero(is_other := values == other) != len(values):
        return None
    take_one = 2 * n_one < len(values) or (2 * n_one == len(values) and is_one[0])
    order = Order.ASCENDING if (one < other) == take_one else Order.DESCENDING
    return order, (is_one if take_one else is_other).nonzero()[0]


def _category_chains(position: int, column: Column) -> tuple[list[Chain], bool]:
    """A column's chains, and whether they hold all its tests."""
    values = column.values if column.missing is None else np.where(column.missing, -1, column.values)
    order = np.argsort(values, kind="stable")
    ranked = values[order]
    rises = ranked[1:] != ranked[:-1]
    groups = np.split(_entries(order, rises), np.flatnonzero(rises) + 1)
    if len(groups) <= 2:
        groups = [min(groups, key=len)] if len(groups) == 2 else []
    elif column.missing is not None:
        missing, *groups = groups
        groups.sort(key=len, reverse=True)
        joined = _MOST_REPEATED_MISSING // len(missing) + 1
        groups = [missing, *(np.concatenate([group, missing]) for group in groups[:joined]), *groups[joined:]]
        if joined < len(groups) - 1:
            notice(
                f"the column {printable(column.name)} has too many categories and missing values to search in full,"
                " so no tree can be proved best; drop it, or fill in its missing values"
            )
            return [Chain(position, Order.CATEGORY, group) for group in groups], False
    return [Chain(position, Order.CATEGORY, group) for group in groups], True


def _distinct_rows(table: Table, labels: Labels) -> tuple[Rows, NDArray[np.int64], Rows]:
    """One row for each distinct (features, class), how often it occurs, and the first row with its features."""
    twin = _first_twins(table)
    everyone = np.arange(len(table))
    if np.array_equal(twin, everyone):
        rows, copies = everyone, np.ones(len(table), np.int64)
    else:
        counts = np.bincount(_first_equal((twin * len(labels.classes) + labels.codes).view(np.uint64) * _MIXER))
        rows = counts.nonzero()[0]
        copies = counts[rows]
    # Runs of one class and one weight let the pair counts pack many rows into a word.
    keys = labels.codes[rows] * 256 + np.minimum(copies, 255)
    order = np.argsort(keys.astype(np.min_scalar_type(256 * len(labels.classes))), kind="stable")
    return rows[order], copies[order], twin[rows[order]]


def _first_twins(table: Table) -> Rows:
    """For each row, the first row with the same features. Hashes propose, and the values decide."""
    hashes = np.zeros(len(table), np.uint64)
    for part in _parts(table):
        _mix(hashes, part)
    twin = _first_equal(hashes)
    later = (twin != np.arange(len(table))).nonzero()[0]
    first = twin[later]
    if len(later) and not all(np.array_equal(part[later], part[first]) for part in _parts(table)):
        _, first, inverse = np.unique(np.column_stack(list(_parts(table))), True, True, axis=0)
        twin = first[inverse.ravel()]
    return twin


def _parts(table: Table) -> Iterator[NDArray[np.uint64]]:
    """Words that are all equal in two rows exactly when no test can part the rows."""
    for column in table.columns:
        if column.missing is None:
            yield (column.values + 0).view(np.uint64)  # Adding 0 turns -0.0 into 0.0.
        else:
            yield (np.where(column.missing, 0, column.values) + 0).view(np.uint64)
            yield column.missing.astype(np.uint64)


def _first_equal(hashes: NDArray[np.uint64]) -> Rows:
    first = np.empty(len(hashes), np.intp)
    bits = (len(hashes) + len(hashes) // 2).bit_length()
    _probe(hashes, np.full(1 << bits, -1, np.int32), np.uint64(64 - bits), first)
    return first


@entry_point
def _mix(hashes: NDArray[np.uint64], words: NDArray[np.uint64]) -> None:
    for row in range(len(hashes)):
        mixed = (hashes[row] ^ words[row]) * _MIXER
        hashes[row] = (mixed ^ (mixed >> np.uint64(32))) * _MIXER


@entry_point
def _probe(hashes: NDArray[np.uint64], slots: NDArray[np.int32], shift: np.uint64, first: Rows) -> None:
    for row in range(len(hashes)):
        slot = np.int64(hashes[row] >> shift)
        while slots[slot] >= 0 and hashes[slots[slot]] != hashes[row]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = row
        first[row] = slots[slot]
