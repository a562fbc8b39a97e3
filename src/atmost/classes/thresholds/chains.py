"""The capacity of stumps.

The positive sets of one column and one direction form a chain: the prefixes of an order of the points. A chain holds
at most one set of each size. The subsets of n points can be partitioned into C(n, ⌊n/2⌋) chains that are symmetric
about the middle size, and the longest c of those attain the count below.
"""

import math
import random
from itertools import combinations

Subset = frozenset[int]


def most_sets(n: int, chains: int) -> int:
    """The most subsets of `n` points that so many chains can hold: the sum over k of min(chains, C(n, k))."""
    total, size = (n + 1) * chains, 0
    while 2 * size <= n and (sets := math.comb(n, size)) < chains:
        total -= (chains - sets) * (1 if 2 * size == n else 2)
        size += 1
    return total


def dimension(chains: int) -> int:
    """The most points whose subsets so many chains can all hold."""
    points = 1
    while math.comb(points + 1, (points + 1) // 2) <= chains:
        points += 1
    return points


def covering_orders(n: int, *, both_ends: bool) -> list[list[int]]:
    """The fewest orders of `n` points that have every subset as a prefix or, with `both_ends`, as a suffix.

    With both ends, each order starts with one set of ⌊n/2⌋ points and ends with another, each arranged along its chain.
    That gives every smaller set, and the larger ones are their complements.
    """
    half, points = n // 2, frozenset(range(n))
    middle = [frozenset(subset) for subset in combinations(range(n), half)]
    if not both_ends:
        return [_chain_through(subset, n) for subset in middle]
    pairs = _disjoint_pairs(middle, points)
    orders = [
        [*_chain_through(first, n)[:half], *(points - first - last), *reversed(_chain_through(last, n)[:half])]
        for first, last in pairs
    ]
    paired = {subset for pair in pairs for subset in pair}
    return orders + [_chain_through(subset, n) for subset in middle if subset not in paired]


def _chain_through(subset: Subset, n: int) -> list[int]:
    """An order whose prefixes include the symmetric chain through `subset`.

    Read each point outside the subset as "(" and each member as ")". Matched points keep their side all along the
    chain, and the others join from left to right.
    """
    always, never, unmatched_members, open_points = [], [], [], list[int]()
    for point in range(n):
        if point not in subset:
            open_points.append(point)
        elif open_points:
            always.append(point)
            never.append(open_points.pop())
        else:
            unmatched_members.append(point)
    return always + unmatched_members + open_points + never


def _disjoint_pairs(subsets: list[Subset], points: Subset) -> list[tuple[Subset, Subset]]:
    """Pair off all the subsets, or all but one, so that the two of a pair are disjoint.

    For an even number of points each has its complement. For an odd number, disjointness makes a connected
    vertex-transitive graph, which always has such a matching; a random walk that steals partners finds it.
    """
    draw = random.Random(0)
    partner: dict[Subset, Subset] = {}
    single = dict.fromkeys(subsets)
    while len(single) > 1:
        subset = next(iter(single))
        other = frozenset(draw.sample(sorted(points - subset), len(subset)))
        del single[subset]
        if other in partner:
            single[partner[other]] = None
            del partner[partner[other]]
        else:
            del single[other]
        partner[subset], partner[other] = other, subset
    return [(subset, other) for subset, other in partner.items() if min(subset) < min(other)]
