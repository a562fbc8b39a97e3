"""JSON Lines, and JSON documents that hold a table. A nested object's members become columns such as meta.region."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from atmost._support.notices import notice
from atmost._support.text import quote
from atmost.errors import InputError
from atmost.tables import limits
from atmost.tables.columns import default_names, fold
from atmost.tables.layout import Record
from atmost.tables.options import ReadOptions
from atmost.tables.reader import RecordReader
from atmost.tables.streams import too_long

Numbered = tuple[int, dict[str, Any]]
_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\[\]])')
_COMMENT = re.compile(r"\s*(?://|/\*|#|```)")
_SPACE = re.compile(r"\s*")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def refuse_commented_json(lines: Sequence[str], name: str) -> None:
    """Comments above JSON would otherwise be taken for the title of a CSV file."""
    filled = [(number, line) for number, line in enumerate(lines[:100], 1) if line.strip()]
    rest = "".join(line for _, line in filled if not _COMMENT.match(line))
    if filled and _COMMENT.match(filled[0][1]) and looks_like_json(rest):
        raise _comment(*filled[0], name)


def _comment(line: int, text: str, name: str) -> InputError:
    what = "a Markdown fence" if text.lstrip().startswith("```") else "a comment"
    return InputError(f"line {line:,} of {name} is {what}, which JSON does not allow; delete it")


def is_json_lines(lines: Sequence[str]) -> bool:
    """Whether the first line is a whole row, and not a whole table or the start of a document."""
    filled = [line for line in lines[:100] if line.strip()][:2]
    try:
        first = json.loads(filled[0])
    except (ValueError, RecursionError):
        return len(filled) > 1 and all(line.startswith("{") for line in filled) and filled[0].strip() != "{"
    return isinstance(first, dict) and (len(filled) > 1 or _rows_in(first) is None)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"has an object with the key {quote(key)} twice; keep one")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_members)


def _refusal(error: Exception, place: str) -> InputError:
    if isinstance(error, InputError):
        return InputError(f"{place} {error}")
    if isinstance(error, RecursionError):
        return InputError(f"{place} is nested more than {limits.MAX_JSON_DEPTH} levels deep, which is the limit")
    return InputError(f"{place} is not valid JSON: {getattr(error, 'msg', error)}. Is it cut short?")


def _flat(row: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    if depth > limits.MAX_JSON_DEPTH:
        raise RecursionError
    if not prefix and dict not in map(type, row.values()):
        return row
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flat(value, f"{prefix}{key}.", depth + 1) if type(value) is dict else {prefix + key: value}
    return flat


def json_lines(lines: Iterable[str], name: str) -> Iterator[Numbered]:
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if len(line) > limits.MAX_LINE_BYTES:
            raise too_long(number, name)
        try:
            try:
                row = decode(line)
            except msgspec.MsgspecError:
                row = None
            # The slower parser sees repeated keys and takes Python's NaN. Joined files have marks inside.
            if type(row) is not dict or line.count(":") > len(row):
                row = _DECODER.decode(line.lstrip("\ufeff"))
            row = _flat(row) if type(row) is dict else None
        except (ValueError, RecursionError) as error:
            if _COMMENT.match(line):
                raise _comment(number, line, name) from None
            raise _refusal(error, f"line {number:,} of {name}") from None
        if row is None:
            raise InputError(f'line {number:,} of {name} is not a JSON object such as {{"label": 1, "prediction": 0}}')
        yield number, row


def json_document(blocks: Iterable[bytes], name: str) -> list[Numbered]:
    """The rows of an array of objects, of an object of columns, or of objects written one after another."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limits.MAX_JSON_ARRAY_BYTES:
            raise InputError(
                f"{name} is larger than {limits.MAX_JSON_ARRAY_BYTES // 2**20} MB, the limit for one JSON document."
                " Save it as JSON Lines, which has none"
            )
    text, values, at = data.decode().rstrip(), [], 0
    try:
        while at < len(text):
            value, at = _DECODER.raw_decode(text, _SPACE.match(text, at).end())  # type: ignore[union-attr]
            values.append(value)
        rows = _rows_in(values[0]) if len(values) == 1 else None
        rows = values if rows is None else rows
        if not (odd := next((number for number, row in enumerate(rows, 1) if type(row) is not dict), 0)):
            return list(enumerate(map(_flat, rows), 1))
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and _COMMENT.match(text, error.pos):
            raise _comment(error.lineno, text[error.pos :], name) from None
        place = f"line {error.lineno:,} of {name}" if isinstance(error, json.JSONDecodeError) else name
        raise _refusal(error, place) from None
    raise InputError(f'row {odd:,} of {name} is not a JSON object such as {{"label": 1, "prediction": 0}}')


def _rows_in(document: Any) -> list[Any] | None:
    """The rows of the shapes that pandas and web services write, or None for a single row."""
    if type(document) is list:
        if document and all(type(row) is list and len(row) == len(document[0]) for row in document):
            named = all(type(cell) is str for cell in document[0]) and len(set(document[0])) == len(document[0])
            named = named and any(fold(cell) in ("label", "ytrue") for cell in document[0])
            names = document[0] if named else default_names(len(document[0]))
            return [dict(zip(names, row, strict=True)) for row in document[named:]]
        return document
    members = list(document.values()) if type(document) is dict else []
    if not members:
        return None
    names, data = document.get("columns"), document.get("data")
    if type(names) is list and type(data) is list and len(set(map(str, names))) == len(names):
        fits = [type(row) is list and len(row) == len(names) for row in data]
        return [
            dict(zip(map(str, names), row, strict=True)) if fit else row for row, fit in zip(data, fits, strict=True)
        ]
    if len(tables := [rows for rows in members if type(rows) is list and rows and type(rows[0]) is dict]) == 1:
        return tables[0]
    if all(type(column) is list and len(column) == len(members[0]) for column in members):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if all(type(column) is dict and column.keys() == members[0].keys() for column in members):
        if all(key.isdigit() for key in document) or any(fold(key) in ("label", "ytrue") for key in members[0]):
            return members
        return [{name: column[key] for name, column in document.items()} for key in members[0]]
    return None


class JsonReader(RecordReader):
    """The columns are the keys in `sample`. A row that lacks one has a missing value there."""

    def __init__(
        self, rows: Callable[[], Iterable[Numbered]], sample: Iterable[Numbered], name: str, options: ReadOptions
    ) -> None:
        self._rows, self.name, self.options = rows, name, options
        self._keys = dict.fromkeys(key for _, row in sample for key in row)
        if not self._keys:
            raise InputError(f"{name} has no data rows")
        self._set_names(self._keys, "keys")

    def records(self) -> Iterator[Record]:
        known, warned = self._keys.keys(), False
        for line, row in self._rows():
            if not warned and not row.keys() <= known:
                late, warned = min(row.keys() - known), True
                notice(
                    f"{self.name}: keys that first appear on line {line:,} or later, like {quote(late)}, are not read"
                )
            yield line, list(map(row.get, known))
