"""Telling an id, by its name or by its first values, so that its repeats can be noted."""

import re
from collections import Counter

from atmost.tables.columns import ROW_INDEX, fold, looks_like_id
from atmost.tables.layout import is_quantity

_THING = "row|sample|example|test|item|doc|question|data|image|record|case|instance|problem|task"
_ROW_NAME = re.compile(rf"(?:{_THING})?(?:idx|ix|index|no|nr|num|number|key|hash)|row|unnamed:0|guid")
_COUNTER_NAME = re.compile(rf"{_THING}|[#ijkn]?|line|obs|observation|step|seq|serial|counter|trial|run|rank|entry")
_PERSON_NAME = re.compile(
    r"(?:patient|participant|user|customer|account|speaker|session)(?:no|nr|num|number|name)?|mrn|email"
)
_KIND_ID = re.compile(r"(?:(?:true|gold|pred|predicted)?(?:label|class)|pred|prediction|target|model|fold)id")
# These name a unit where they have many values, and a segment or a setting where they have few.
_UNIT_NAME = re.compile(r"subject|(?:image|img|file)(?:name|path)?|path|url|question|prompt|query|input|userinput")
_TIME_NAME = re.compile(r"time|date|epoch|^ts$|^(?:day|week|month|quarter|period)")
_WHOLE = re.compile(r"[0-9]{1,18}")
_CODE = re.compile(r"\S*[0-9]\S*")
_FEWEST_PEOPLE, _FEWEST_VALUES = 5, 15
_MOST_ROWS_TO_A_UNIT, _MOST_COPIES = 20, 10


def is_id_by_name(name: str) -> bool:
    if _KIND_ID.fullmatch(fold(name)):
        return False
    return name == ROW_INDEX or looks_like_id(name) or bool(_ROW_NAME.fullmatch(fold(name)))


def may_number_rows(name: str) -> bool:
    """Whether a column of this name could well hold a different whole number in each row."""
    kinds = (_COUNTER_NAME, _PERSON_NAME, _UNIT_NAME, _TIME_NAME)
    return is_id_by_name(name := name.rstrip(".")) or any(kind.fullmatch(fold(name)) for kind in kinds)


def fewest_units(name: str, rows: Counter[str]) -> int | None:
    """How many values the whole column needs to be an id, if its name allows. Sorted rows show few of them at first."""
    if _names_people(name, rows):
        return _FEWEST_PEOPLE
    return max(_FEWEST_VALUES, rows.total() // _MOST_ROWS_TO_A_UNIT) if _UNIT_NAME.fullmatch(fold(name)) else None


def counts_from_start(name: str, rows: Counter[str]) -> bool:
    """Whether these values only number the rows from 0 or 1, as each of several files may do afresh."""
    if _names_people(name, rows) or not all(map(_WHOLE.fullmatch, rows)):
        return False
    return len(rows) == rows.total() and max(map(int, rows)) <= len(rows)


def _names_people(name: str, rows: Counter[str]) -> bool:
    return bool(_PERSON_NAME.fullmatch(fold(name))) or (fold(name) == "subject" and all(map(_CODE.fullmatch, rows)))


def is_id_by_contents(name: str, rows: Counter[str]) -> bool:
    """Whether these values, each with its number of rows, name things. Measurements repeat only by chance."""
    if len(rows) >= _FEWEST_PEOPLE and _names_people(name, rows):
        return True
    if _TIME_NAME.search(fold(name)) or len(rows) < _FEWEST_VALUES or len(rows) * _MOST_ROWS_TO_A_UNIT < rows.total():
        return False
    if _UNIT_NAME.fullmatch(fold(name)):
        return True
    fewest, most = min(rows.values()), max(rows.values())
    evenly_repeated = most - fewest <= 1 and fewest <= _MOST_COPIES
    if all(map(_WHOLE.fullmatch, rows)):
        numbers = [int(text) for text in rows]
        is_run = max(numbers) - min(numbers) + 1 == len(numbers)
        is_serial = len({*map(len, rows)}) == 1 and min(numbers) >= 10**6 and len({n % 10 for n in numbers}) >= 8
        counts_rows = is_run and (evenly_repeated or len(rows) >= 0.7 * rows.total())
        return counts_rows or is_serial
    if any(map(is_quantity, list(rows)[:_FEWEST_VALUES])):
        return False
    # One answer may well equal another, so free text must repeat in step, or not at all so far.
    in_step = evenly_repeated and (most == 1 or 20 * len(rows) <= 19 * rows.total())
    return in_step or (all(map(_CODE.fullmatch, rows)) and not any(":" in text for text in rows))
