"""The best stump on both sides of sixteen cuts, in one sweep of each chain.

Each cut has a vector lane. A row adds its weight to the inside sums of the lanes that it is inside, and to the outside
sums of the others, so no branch depends on the data.
"""

from typing import Any

from atmost.classes.compiled import stop_requested
from atmost.classes.trees.lanes import larger, load, only, smaller, splat, store
from atmost.classes.trees.state import INSIDE, OUTSIDE, UNBOUNDED, Job, Node, Worker
from atmost.classes.trees.structs import routine

_LANE_BITS, _WEIGHT = 0, 1


@routine
def sweep(worker: Worker, node: Node, job: Job) -> None:
    """Fill in the job's costs of leaves, of stumps by chain, and of the best subtree that each side may have."""
    if node.narrow:
        _sweep(worker, node, job, worker.narrow_rows, worker.narrow_sums)
    else:
        _sweep(worker, node, job, worker.wide_rows, worker.wide_sums)
    for lane in range(job.n_lanes):
        if job.inside_leaves[lane] == 1:
            job.costs[INSIDE, lane] = job.leaf_costs[INSIDE, lane]
        if node.stage_leaves - job.inside_leaves[lane] == 1:
            job.costs[OUTSIDE, lane] = job.leaf_costs[OUTSIDE, lane]


@routine
def _sweep(worker: Worker, node: Node, job: Job, rows: Any, sums: Any) -> None:
    _mark_lanes(node, job, rows)
    n_classes, zero = len(node.class_weights), splat(rows, 0)
    # `sums` starts with each class's weight, by (2 * class + side, lane).
    inside_weight = outside_weight = inside_most = outside_most = zero
    for label in range(n_classes):
        inside = zero
        for row in node.rows[node.class_starts[label] : node.class_starts[label + 1]]:
            inside += only(rows[row, _LANE_BITS], splat(rows, rows[row, _WEIGHT]))
        if n_classes == 2 and label == 0:
            inside = zero - inside
        outside = splat(rows, node.class_weights[label]) - inside
        store(sums, 2 * label + INSIDE, inside)
        store(sums, 2 * label + OUTSIDE, outside)
        inside_weight, inside_most = inside_weight + inside, larger(inside_most, inside)
        outside_weight, outside_most = outside_weight + outside, larger(outside_most, outside)
    best_inside, best_outside = inside_weight - inside_most, outside_weight - outside_most
    store(job.leaf_costs, INSIDE, best_inside)
    store(job.leaf_costs, OUTSIDE, best_outside)

    for chain in range(len(job.needed)):
        if not job.needed[chain] or stop_requested(worker.stop):
            store(job.stump_costs, 2 * chain + INSIDE, splat(job.costs, UNBOUNDED))
            store(job.stump_costs, 2 * chain + OUTSIDE, splat(job.costs, UNBOUNDED))
            continue
        entries = node.entries[node.starts[chain] : node.starts[chain + 1]]
        if n_classes == 2:
            inside, outside = _two_class_costs(entries, rows, sums)
        else:
            inside, outside = _most_correct(entries, worker.labels, n_classes, rows, sums)
            inside, outside = inside_weight - inside, outside_weight - outside
        store(job.stump_costs, 2 * chain + INSIDE, inside)
        store(job.stump_costs, 2 * chain + OUTSIDE, outside)
        best_inside, best_outside = smaller(best_inside, inside), smaller(best_outside, outside)
    store(job.costs, INSIDE, best_inside)
    store(job.costs, OUTSIDE, best_outside)


@routine
def _mark_lanes(node: Node, job: Job, rows: Any) -> None:
    """Give each row one bit for each lane that it is inside. Rising cuts of one chain share a walk along it."""
    for row in node.rows[: node.class_starts[-1]]:
        rows[row, _LANE_BITS] = 0
    done = end = 0
    for lane in range(job.n_lanes):
        if lane == end:
            done, end = 0, lane + 1
            while end < job.n_lanes and job.chains[end] == job.chains[lane] and job.sizes[end] >= job.sizes[end - 1]:
                end += 1
        start, bits = node.starts[job.chains[lane]], (1 << end) - (1 << lane)
        for entry in node.entries[start + done : start + job.sizes[lane]]:
            rows[entry >> 1, _LANE_BITS] |= bits
        done = job.sizes[lane]


@routine
def _two_class_costs(entries: Any, rows: Any, sums: Any) -> tuple[Any, Any]:
    """The least cost of a stump from this chain, inside and outside each lane's cut.

    Let s be a prefix's weight of class 1 minus its weight of class 0. Calling the prefix 1 and the rest 0 costs class
    1's weight minus s, and the reverse costs class 0's weight plus s. So only the extremes of s matter.
    """
    total = inside = inside_high = inside_low = outside_high = outside_low = splat(rows, 0)
    for entry in entries:
        # Within a group there is no cut, and 0, the empty prefix's sum, stands in.
        at_cut = splat(rows, -(entry & 1))
        now_inside, now_outside = inside & at_cut, (total - inside) & at_cut
        inside_high, inside_low = larger(inside_high, now_inside), smaller(inside_low, now_inside)
        outside_high, outside_low = larger(outside_high, now_outside), smaller(outside_low, now_outside)
        weight = splat(rows, rows[entry >> 1, _WEIGHT])
        total += weight
        inside += only(rows[entry >> 1, _LANE_BITS], weight)
    outside = total - inside
    return (
        smaller(load(sums, 2 + INSIDE) - larger(inside_high, inside), load(sums, INSIDE) + smaller(inside_low, inside)),
        smaller(
            load(sums, 2 + OUTSIDE) - larger(outside_high, outside), load(sums, OUTSIDE) + smaller(outside_low, outside)
        ),
    )


@routine
def _most_correct(entries: Any, labels: Any, n_classes: int, rows: Any, sums: Any) -> tuple[Any, Any]:
    """The most weight that a stump from this chain gets right, inside and outside each lane's cut.

    The work for a row does not grow with the classes. `seen[c]` is class c's weight so far, and `head` the largest of
    these at the latest cut. `right[c]` is the most that a stump whose tail says c has got right so far. A row of class
    c adds to it, either as it was or after moving the cut up to the latest one.
    """
    zero, first = splat(rows, 0), 2 * n_classes
    for place in range(first, 3 * first):
        store(sums, place, zero)
    most_inside = most_outside = head_inside = head_outside = zero
    for entry in entries:
        at_cut = splat(rows, -(entry & 1))
        head_inside, head_outside = (
            larger(head_inside, most_inside & at_cut),
            larger(head_outside, most_outside & at_cut),
        )
        weight = splat(rows, rows[entry >> 1, _WEIGHT])
        inside = only(rows[entry >> 1, _LANE_BITS], weight)
        outside = weight - inside
        seen = first + 4 * labels[entry >> 1]
        right = seen + 2
        seen_inside, seen_outside = load(sums, seen + INSIDE) + inside, load(sums, seen + OUTSIDE) + outside
        most_inside, most_outside = larger(most_inside, seen_inside), larger(most_outside, seen_outside)
        store(sums, seen + INSIDE, seen_inside)
        store(sums, seen + OUTSIDE, seen_outside)
        store(sums, right + INSIDE, larger(load(sums, right + INSIDE), head_inside) + inside)
        store(sums, right + OUTSIDE, larger(load(sums, right + OUTSIDE), head_outside) + outside)
    # The rows that the chain leaves out are in every tail.
    inside = outside = zero
    for label in range(n_classes):
        seen = first + 4 * label
        right = seen + 2
        left_out = load(sums, 2 * label + INSIDE) - load(sums, seen + INSIDE)
        inside = larger(inside, larger(load(sums, right + INSIDE), most_inside) + left_out)
        left_out = load(sums, 2 * label + OUTSIDE) - load(sums, seen + OUTSIDE)
        outside = larger(outside, larger(load(sums, right + OUTSIDE), most_outside) + left_out)
    return inside, outside
