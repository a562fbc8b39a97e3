"""Dates and times as people write them, as nanoseconds since 1970. A time with no zone is taken as UTC."""

import re
from datetime import date

ORDERS = ("dmy", "mdy", "ymd")
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_PART = r"([0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_MOMENT = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}([-/. ]|\. ){_PART}(?:\2|,? ){_PART}"
    r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9])(?:[.,](?P<part>[0-9]{1,9}))?)?"
    r"\s?(?P<half>[ap]m)?\s?(?:z|utc|gmt|(?P<sign>[+-])(?P<zone_hour>[0-9]{2})(?::?(?P<zone_minute>[0-9]{2}))?)?)?"
)
_MONTH = re.compile(r"(?:19|20)[0-9]{2}-[01][0-9]")
_EPOCH = date(1970, 1, 1).toordinal()


def read_moment(text: str) -> dict[str, int]:
    """The text's value under each order of day, month and year that it allows. Empty if it is no date."""
    match = _MOMENT.fullmatch(f"{text}-01" if _MONTH.fullmatch(text) else text.lower())
    if match is None or (clock := _clock(match)) is None:
        return {}
    parts = match.group(1, 3, 4)
    if match[2] == "." and not all(len(part) >= 2 for part in parts) and not any(len(part) == 4 for part in parts):
        return {}  # 1.2.10 is a version number.
    days = {order: day for order in ORDERS if (day := _day(dict(zip(order, parts, strict=True)))) is not None}
    if len(parts[0]) == 4 or not all(part.isdigit() for part in parts):
        # A leading year or a month's name settles the order, whatever the rest of the column does.
        days = dict.fromkeys(ORDERS, next(iter(days.values()))) if days else {}
    return {order: day * 86_400 * 10**9 + clock for order, day in days.items()}


def _day(parts: dict[str, str]) -> int | None:
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2:
        return None
    try:
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year < 69 else 1900
        return date(year, _MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"])).toordinal() - _EPOCH
    except ValueError:
        return None


def _clock(match: re.Match[str]) -> int | None:
    hour = int(match["hour"] or 0)
    if hour > (12 if match["half"] else 23):
        return None
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    offset = (int(match["zone_hour"] or 0) * 60 + int(match["zone_minute"] or 0)) * (-1 if match["sign"] == "-" else 1)
    seconds = (hour * 60 + int(match["minute"] or 0) - offset) * 60 + int(match["second"] or 0)
    return seconds * 10**9 + int((match["part"] or "").ljust(9, "0"))
