import ast
from pathlib import Path

import atmost as am
from tests.paths import OWN_DATA
from tests.public_surface import surface


def test_all_that_was_public_still_is_and_nothing_became_public_by_accident():
    pinned, current = set((OWN_DATA / "public_surface.txt").read_text().splitlines()), set(surface())
    assert pinned - current == set(), "programs may rely on these"
    assert current - pinned == set(), "make these private, or pin them as tests/public_surface.py says"


def test_type_checkers_see_every_lazy_name():
    tree = ast.parse(Path(am.__file__).read_text())
    assert {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None} == {*am.__all__} - {
        "__version__"
    }
