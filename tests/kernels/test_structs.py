import numpy as np
import pytest

from atmost._kernels.structs import Struct
from atmost._kernels.views import Longs
from tests.kernels.processes import finish, start

MODULE = """
from atmost._kernels.linking import entry_point
from atmost._kernels.structs import Struct

class Node(Struct):
    {fields}

@entry_point
def subtract(node: Node) -> int:
    return node.first - node.second
"""

BOTH = """
import one, other
from atmost._kernels.linking import link_kernels

link_kernels()
for module in (one, other):
    node = module.Node(first=10, second=3)
    print(module.subtract(node), node.first, node.second)
"""

SLICED = """
from numba import TypingError
from atmost._kernels.linking import entry_point, link_kernels
from atmost._kernels.structs import Struct
from atmost._kernels.views import Longs2

class Grid(Struct):
    cells: Longs2

@entry_point
def measure(grid: Grid) -> int:
    return len({expression})

try:
    link_kernels()
except TypingError:
    print("refused")
"""


def test_two_structs_with_one_short_name_keep_their_own_layouts(tmp_path):
    (tmp_path / "one.py").write_text(MODULE.format(fields="first: int; second: int"))
    (tmp_path / "other.py").write_text(MODULE.format(fields="second: int; spare: int; first: int"))
    assert [finish(start(BOTH, tmp_path)) for _ in range(2)] == [
        ("7 10 3\n7 10 3", compiled) for compiled in (True, False)
    ]


class Column(Struct):
    values: Longs


@pytest.mark.parametrize("values", [np.zeros(4, np.int32), np.zeros((2, 2), np.int64), np.zeros(4, np.int64)[::2]])
def test_an_array_that_a_kernel_would_misread_is_refused(values):
    with pytest.raises(TypeError):
        Column(values=values)


@pytest.mark.parametrize("expression", ["grid.cells[0][::2]", "grid.cells[1:]"])
def test_a_slice_that_a_kernel_would_misread_does_not_compile(expression, tmp_path):
    (tmp_path / "sliced.py").write_text(SLICED.format(expression=expression))
    assert finish(start("import sliced", tmp_path))[0] == "refused"
