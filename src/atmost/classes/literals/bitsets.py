"""A sample as bitsets, and the tests that a search chooses among. A test is a conjunction of a few literals."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from atmost.classes.base import Budget
from atmost.classes.literals.counting import Bitsets, count_hits
from atmost.classes.literals.rules import Booleans, Literal, Literals

Bits = NDArray[np.uint64]
Integers = NDArray[np.int64]

# Work is counted in word operations. The clock is read about every hundredth of a second.
_WORK_BETWEEN_CHECKS = 2**24
_WORK_PER_CALL = 2**14


class OutOfTimeError(Exception):
    """The deadline passed while tests were being counted."""


@dataclass
class PackedSample:
    """Rows as bits of 64-bit words: positive rows in the words before `split`, and negative rows after.

    A bit in word w stands for `weights[w]` equal rows. Equal rows with opposite labels cost any classifier one error
    for each pair, so they are left out and counted in `unavoidable`.

    Attributes:
        literals: The rows on which each literal holds, in opposite pairs. The last line is scratch space.
        names: What each of those literals says.
        tests: Each test's literals, padded with -1. Shorter tests come first.
        rows: All rows.
        bitsets: The same arrays, for kernels.
    """

    literals: Bits
    names: list[Literal]
    tests: NDArray[np.int32]
    weights: Integers
    split: int
    rows: Bits
    bitsets: Bitsets
    unavoidable: int
    budget: Budget
    work: int = 0

    @property
    def positives(self) -> Bits:
        return self.rows * (np.arange(len(self.rows)) < self.split)

    @property
    def negatives(self) -> Bits:
        return self.rows ^ self.positives

    def size(self, rows: Bits) -> tuple[int, int]:
        """How many of these rows are positive, and how many negative."""
        counts, weights, split = np.bitwise_count(rows), self.weights, self.split
        return int(counts[:split].dot(weights[:split])), int(counts[split:].dot(weights[split:]))

    def hit_by(self, test: int) -> Bits:
        """The rows on which a test holds."""
        first, *others = self.tests[test].tolist()
        hit: Bits = self.literals[first]
        for literal in others:
            hit = hit if literal < 0 else hit & self.literals[literal]
        return hit

    def missed_by(self, tests: Iterable[int], rows: Bits) -> Bits:
        """Those of these rows on which none of the tests holds."""
        for test in tests:
            rows = rows & ~self.hit_by(test)
        return rows

    def reaching(self, tests: Iterable[int], rows: Bits) -> list[Bits]:
        """Those of these rows that reach each test in turn, and last those that they all miss."""
        return list(itertools.accumulate(tests, lambda left, test: left & ~self.hit_by(test), initial=rows))

    def tally(self, rows: Bits, tests: Integers | None = None) -> tuple[Integers, Integers]:
        """How many of these rows each test holds on: the positive ones, and the negative ones.

        Raises `OutOfTimeError` past the deadline, but only after some work, so a small sample always gets a fair rule.
        """
        chosen = self.tests if tests is None else self.tests[tests]
        counts = np.empty((len(chosen), 2), dtype=np.int64)
        bitsets, cost = self.bitsets, _work_per_test(self.rows, self.tests)
        step = len(bitsets.tally_tests)
        bitsets.tally_rows[:] = rows
        for start in range(0, len(chosen), step):
            if self.work > _WORK_BETWEEN_CHECKS:
                if not self.budget.seconds_left:
                    raise OutOfTimeError
                self.work = 0
            size = min(step, len(chosen) - start)
            bitsets.tally_tests[:size] = chosen[start : start + size]
            count_hits(bitsets, size)
            counts[start : start + size] = bitsets.tally_counts[:size]
            self.work += size * cost + _WORK_PER_CALL
        return counts[:, 0], counts[:, 1]

    def spell(self, test: int) -> Literals:
        return tuple(self.names[literal] for literal in self.tests[test] if literal >= 0)

    def opposite(self, test: int) -> Literals:
        """The literals of the clause that holds wherever the test does not."""
        return tuple(self.names[literal ^ 1] for literal in self.tests[test] if literal >= 0)


def pack(truth: Booleans, target: Booleans, names: Sequence[str], width: int, budget: Budget) -> PackedSample:
    """Pack a table, given column by column, with every test of up to `width` literals."""
    keys = np.ascontiguousarray(np.packbits(truth, axis=0).T)
    _, first, group = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
    positive, negative = (np.bincount(group[side], minlength=len(first)) for side in (target, ~target))
    above, below = _blocks(first, positive - negative), _blocks(first, negative - positive)
    places = np.concatenate([block for _, block in above + below])
    rows = _words(places >= 0)
    distinct, spelled = _distinct_literals(_words(truth.take(places, axis=1)) & rows, rows, names)
    literals, tests = np.array([*distinct, rows]), _every_test(len(distinct) // 2, width)
    weights = np.concatenate([np.full(len(block) // 64, weight, np.int64) for weight, block in above + below])
    split = sum(len(block) for _, block in above) // 64
    step = max(1, min(len(tests), _WORK_BETWEEN_CHECKS // _work_per_test(rows, tests)))
    bitsets = Bitsets(
        literals=literals,
        tests=tests,
        weights=weights,
        split=split,
        tally_rows=rows.shape,
        tally_tests=(step, tests.shape[1]),
        tally_counts=(step, 2),
    )
    unavoidable = int(np.minimum(positive, negative).sum())
    return PackedSample(literals, spelled, tests, weights, split, rows, bitsets, unavoidable, budget)


def _work_per_test(rows: Bits, tests: NDArray[np.int32]) -> int:
    return int((len(rows) + 8) * tests.shape[1])


def _words(bits: Booleans) -> Bits:
    return np.ascontiguousarray(np.packbits(bits, axis=-1)).view(np.uint64)


def _blocks(rows: Integers, copies: Integers) -> list[tuple[int, Integers]]:
    """Lay out so many copies of each row, in blocks of whole words that each have one weight. -1 pads a block."""
    left, blocks = np.maximum(copies, 0), []
    for power in reversed(range(max(1, int(left.max()).bit_length()))):
        times = left >> power
        # A nearly empty word costs as much as a full one, so a few heavy rows are repeated in a lighter block.
        if power == 0 or times.sum() >= 32:
            block = np.repeat(rows, times)
            blocks.append((1 << power, np.concatenate([block, np.full(-len(block) % 64, -1)])))
            left = left - (times << power)
    return blocks


def _distinct_literals(columns: Bits, rows: Bits, names: Sequence[str]) -> tuple[list[Bits], list[Literal]]:
    """Literals in opposite pairs, without those that are constant on these rows or equal to an earlier one."""
    found: dict[bytes, tuple[Bits, Literal]] = {}
    for name, ones in zip(names, columns, strict=True):
        zeros = ones ^ rows
        if ones.any() and zeros.any():
            key = ones.tobytes()
            # A column that is 1 reads better than its opposite being 0.
            if key not in found or not found[key][1].value:
                found[key] = ones, Literal(name, True)
            found.setdefault(zeros.tobytes(), (zeros, Literal(name, False)))
    return [bits for bits, _ in found.values()], [literal for _, literal in found.values()]


def _every_test(n_variables: int, width: int) -> NDArray[np.int32]:
    width = max(1, min(width, n_variables))
    blocks = []
    for size in range(1, width + 1):
        chosen = itertools.chain.from_iterable(itertools.combinations(range(n_variables), size))
        subsets = np.fromiter(chosen, np.int32).reshape(-1, 1, size)
        signs = np.array(list(itertools.product((0, 1), repeat=size)), dtype=np.int32)
        block = np.full((len(subsets) << size, width), -1, dtype=np.int32)
        block[:, :size] = (2 * subsets + signs).reshape(-1, size)
        blocks.append(block)
    return np.concatenate(blocks)
