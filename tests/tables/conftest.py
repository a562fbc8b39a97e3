import itertools

import pytest

from atmost.tables.csv_reader import CsvReader
from atmost.tables.reader import RecordReader
from tests.tables.samples import SIZES, read_as


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a new file. Its name says nothing of its format."""
    numbers = itertools.count()

    def save(content, name=None):
        path = tmp_path / (name or f"table{next(numbers)}")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=SIZES)
def either_size(request):
    """Run a test as for a text file of each size, since each has its own way of being read."""
    with read_as(request.param):
        yield


@pytest.fixture
def engine_only(monkeypatch):
    """Take every text file for large, and fail if more than its first rows are read one at a time."""

    def first_only(self, records, columns):
        assert isinstance(records, itertools.islice)
        return RecordReader.batches_of(self, records, columns)

    monkeypatch.setattr(CsvReader, "batches_of", first_only)
    with read_as("large"):
        yield
