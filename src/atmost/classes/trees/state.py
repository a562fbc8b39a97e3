"""The memory that the exact search works in. It is all allocated here, once."""

from typing import Annotated, Any, Self

import numpy as np
from numba import from_dtype
from numpy.typing import NDArray

from atmost.classes.compiled import stop_flag
from atmost.classes.trees.chains import ROW_BITS, Chains
from atmost.classes.trees.lanes import LANES
from atmost.classes.trees.structs import Bytes, Indices, Ints, Ints2, Ints3, Longs, Longs2, Shorts2, Struct, entry_point

# A tree is a preorder list of tests, the inside first, and of these two marks.
LEAF = -1
STUMP = -2  # Whichever tree of depth at most 1 is best for the rows that arrive.

INSIDE, OUTSIDE = 0, 1
UNBOUNDED = 2**29  # Above any cost, and small enough to add in 32 bits.
NARROW_WEIGHT = 2**15  # Sums below this fit 16-bit lanes.
HEAP_RESERVE = 4096
DEEPEST = 29  # Leaves are counted in 32 bits.

_HEAP_ROOM = 2**14
_MEMO_BYTES = 2**24
_MOST_MEMOS = 2**12
_MOST_PAIR_CELLS = 2**21
_MOST_TESTS_PER_CHAIN = 24

# The unexplored cuts of one chain that lie between two explored ones, `first` and `last`. At those two we know lower
# bounds on the cost of each side, and a memo may hold them chain by chain.
SPAN = np.dtype(
    [
        (name, np.int32)
        for name in (
            *("priority", "bound", "chain", "inside_leaves"),
            *("first", "inside_first", "outside_first", "memo_first"),
            *("last", "inside_last", "outside_last", "memo_last"),
            *("live_first", "live_count", "lanes"),
        )
    ]
)
Spans = Annotated[NDArray[Any], from_dtype(SPAN)[::1]]


class Job(Struct):
    """Some cuts of a node to evaluate, one in each lane, with room for the answers."""

    spans: Spans
    n_spans: int
    n_lanes: int
    chains: Ints
    cuts: Ints
    sizes: Ints  # Entries inside.
    inside_leaves: Ints
    best: int  # The node's, when the job was planned.
    slack: int  # How far above `best` a cost is still worth knowing.
    needed: Bytes  # By chain: whether it can give a useful stump.
    costs: Ints2  # By (side, lane): lower bounds, which are exact where their sum is below `best`.
    leaf_costs: Ints2
    stump_costs: Ints2  # By (2 * chain + side, lane).
    known: Ints2  # By (side, chain), for the two subtrees of a single cut.
    trees: Longs2
    tree_sizes: Ints


class Node(Struct):
    """One set of rows, and the search for its best tree. Each level of the recursion reuses one of these."""

    rows: Indices
    class_starts: Indices  # Rows are sorted by class.
    class_weights: Ints
    entries: Indices
    starts: Indices
    weight: int
    narrow: int  # Whether 16-bit lanes will do.

    # The question: the least cost of a tree of this depth and size, if it is below the cap.
    depth: int
    leaves: int
    cap: int
    known: Ints  # By chain, a lower bound on the cost of the trees whose root test is in that chain.

    # The answer so far. Stage s searches the trees of depth s.
    stage: int
    stage_leaves: int
    best: int
    tree: Longs
    tree_size: int
    proved: Ints  # Like `known`, for the cuts that this stage has settled.
    previous: Ints  # The previous stage's `proved`.
    lower: int  # The least cost if that is below the cap, and otherwise a lower bound that is not.

    # Chain c's cuts are listed from `starts[c] + 2c` on: how many entries, and how much weight, lie inside.
    n_cuts: Ints
    cut_sizes: Indices
    cut_weights: Ints

    heap: Spans
    n_spans: int
    n_offered: int
    memos: Ints3  # A ring of `known` vectors by (memo, side, chain). Memo 0 stays all zero.
    n_memos: int

    narrow_pairs: Shorts2
    wide_pairs: Ints2
    job: Job
    child: Self


class Worker(Struct):
    """The data, and one thread's scratch space."""

    stop: Longs
    labels: Ints
    weights: Ints
    kept: Bytes
    # For each row, the lanes that it is inside and its weight, which is negative for the first of two classes.
    narrow_rows: Shorts2
    wide_rows: Ints2
    narrow_sums: Shorts2
    wide_sums: Ints2

    # For pair counts. Without them `tests` is empty. Test 0 holds every row.
    tests: Longs
    row_tests: Shorts2  # One bit for each test.
    n_pair_vectors: int
    listed: Indices
    live_tests: Indices
    side_costs: Ints2
    narrow_pairs: Shorts2
    wide_pairs: Ints2


class Memory:
    """Allocates nodes, jobs and workers for one table and one class of trees."""

    def __init__(self, chains: Chains, depth: int, leaves: int) -> None:
        self.chains = chains
        self._n_rows, self._n_chains = len(chains.labels), len(chains.sources)
        self._tree_room = 2 * min(leaves, self._n_rows) + 8
        self._heap_room = self._n_chains * (leaves if leaves < 2**depth else 1) + _HEAP_ROOM + HEAP_RESERVE
        self._tests, self._row_tests = _listed_tests(chains)
        self._pair_rows = chains.n_classes * len(self._tests) * self._row_tests.shape[1]

    @property
    def uses_pairs(self) -> bool:
        return len(self._tests) > 0

    def root(self) -> Node:
        """A node that holds every row."""
        chains, node = self.chains, self.node()
        node.rows = np.arange(self._n_rows, dtype=np.uint32)
        node.class_starts = chains.labels.searchsorted(np.arange(chains.n_classes + 1)).astype(np.uint32)
        node.entries, node.starts = chains.entries, chains.starts
        return node

    def nodes(self, levels: int) -> Node:
        """A node, with children for so many levels in all."""
        node = self.node()
        if levels > 1:
            node.child = self.nodes(levels - 1)
        return node

    def node(self) -> Node:
        n_chains, n_entries, n_classes = self._n_chains, len(self.chains.entries), self.chains.n_classes
        narrow_pairs, wide_pairs = _vectors(self._pair_rows)
        memos = np.empty((min(_MOST_MEMOS, 2 * LANES + _MEMO_BYTES // (8 * n_chains + 1)), 2, n_chains), np.int32)
        memos[0] = 0
        return Node(
            job=self.job(),
            rows=np.empty(self._n_rows + 1, np.uint32),
            class_starts=np.empty(n_classes + 1, np.uint32),
            class_weights=np.empty(n_classes, np.int32),
            entries=np.empty(n_entries + 1, np.uint32),
            starts=np.empty(n_chains + 1, np.uint32),
            known=np.zeros(n_chains, np.int32),
            tree=np.empty(self._tree_room, np.int64),
            proved=np.empty(n_chains, np.int32),
            previous=np.empty(n_chains, np.int32),
            n_cuts=np.empty(n_chains, np.int32),
            cut_sizes=np.empty(n_entries + 2 * n_chains, np.uint32),
            cut_weights=np.empty(n_entries + 2 * n_chains, np.int32),
            heap=np.empty(self._heap_room, SPAN),
            memos=memos,
            narrow_pairs=narrow_pairs,
            wide_pairs=wide_pairs,
        )

    def job(self) -> Job:
        by_lane = np.zeros((8, LANES), np.int32)
        return Job(
            spans=np.empty(LANES + 1, SPAN),
            chains=by_lane[0],
            cuts=by_lane[1],
            sizes=by_lane[2],
            inside_leaves=by_lane[3],
            costs=by_lane[4:6],
            leaf_costs=by_lane[6:8],
            needed=np.empty(self._n_chains, np.uint8),
            stump_costs=np.empty((2 * self._n_chains, LANES), np.int32),
            known=np.empty((2, self._n_chains), np.int32),
            trees=np.empty((2, self._tree_room), np.int64),
            tree_sizes=np.empty(2, np.int32),
        )

    def worker(self) -> Worker:
        chains = self.chains
        wide_rows = np.zeros((self._n_rows, 2), np.int32)
        wide_rows[:, 1] = chains.weights * (2 * chains.labels - 1) if chains.n_classes == 2 else chains.weights
        narrow_sums, wide_sums = _vectors(6 * chains.n_classes + self._row_tests.shape[1])
        narrow_pairs, wide_pairs = _vectors(self._pair_rows)
        return Worker(
            stop=stop_flag(),
            labels=chains.labels,
            weights=chains.weights,
            kept=np.empty(self._n_rows, np.uint8),
            narrow_rows=wide_rows.astype(np.int16),
            wide_rows=wide_rows,
            narrow_sums=narrow_sums,
            wide_sums=wide_sums,
            tests=self._tests,
            row_tests=self._row_tests,
            n_pair_vectors=self._pair_rows,
            listed=np.empty(self._n_rows + 1, np.uint32),
            side_costs=np.empty((4, LANES), np.int32),
            live_tests=np.empty(len(self._tests) + 1, np.uint32),
            narrow_pairs=narrow_pairs,
            wide_pairs=wide_pairs,
        )


def _vectors(count: int) -> tuple[NDArray[np.int16], NDArray[np.int32]]:
    """Room for so many vectors of either width, starting on a cache line."""
    room = np.empty((count + 1) * LANES, np.int32)
    wide = room[-room.ctypes.data % 64 // 4 :][: count * LANES]
    return wide.view(np.int16).reshape(-1, LANES), wide.reshape(-1, LANES)


def _listed_tests(chains: Chains) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """Every test, and the tests that each row is inside, if there are few enough for pair counts."""
    n_tests = 1 + np.count_nonzero(chains.entries & 1)
    if n_tests > 1 + _MOST_TESTS_PER_CHAIN * len(chains.sources) or chains.n_classes * n_tests**2 > _MOST_PAIR_CELLS:
        return np.empty(0, np.int64), np.empty((0, 0), np.int16)
    tests, row_tests = np.zeros(n_tests, np.int64), np.zeros((len(chains.labels), -(-n_tests // LANES)), np.int16)
    row_tests[:, 0] = 1
    _list_tests(chains.entries, chains.starts, tests, row_tests)
    return tests, row_tests


@entry_point
def _list_tests(entries: Indices, starts: Indices, tests: Longs, row_tests: Shorts2) -> None:
    test = 0
    for chain in range(len(starts) - 1):
        for end in range(starts[chain], starts[chain + 1]):
            if end + 1 == starts[chain + 1] or entries[end + 1] & 1:
                test += 1
                tests[test] = chain << ROW_BITS | entries[end] >> 1
                for position in range(starts[chain], end + 1):
                    row_tests[entries[position] >> 1, test // LANES] |= 1 << test % LANES
