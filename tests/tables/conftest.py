import itertools

import pytest

from atmost.tables import opening
from atmost.tables.csv_reader import CsvReader


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a new file. Its name says nothing of its format."""
    numbers = itertools.count()

    def save(content, name=None):
        path = tmp_path / (name or f"table{next(numbers)}")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Run a test twice: as for a small text file, and as for a large one, which DuckDB counts."""
    if request.param == "large":
        monkeypatch.setattr(opening, "LARGE_BYTES", 0)


@pytest.fixture
def engine_only(monkeypatch):
    """Take every text file for large, and fail if the slow reader is asked to count all of it."""
    monkeypatch.setattr(opening, "LARGE_BYTES", 0)
    count = CsvReader.count

    def quickly(self, columns, first=None):
        tally = self._engine.count(columns) if first is None else count(self, columns, first)
        assert self.large and tally is not None
        return tally

    monkeypatch.setattr(CsvReader, "count", quickly)
