"""Where test data lives."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
OWN_DATA = ROOT / "tests" / "data"
OUTSIDE_DATA = Path(os.environ.get("ATMOST_DATA", ROOT.parent / "shared" / "data"))


def outside_data(name):
    """A public data set that is not part of this repository. The test skips without it."""
    path = OUTSIDE_DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not in {OUTSIDE_DATA}; set ATMOST_DATA to the folder of public data sets")
    return path
