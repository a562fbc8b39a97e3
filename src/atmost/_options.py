"""Options in messages. A message carries an option's name, and each front end spells it in its own way.

    raise InputError(f"{option('segments')} needs {option('by', 'COLUMN')}")

The command shows "--segments needs --by COLUMN", and Python "`segments=` needs by=COLUMN".
"""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any

Spelling = Callable[[str, Any, bool], str]

# Unicode keeps these two code points for a program's own use. `printable` escapes the first in users' text.
MARK_START = "\ufdd0"
_MARK = re.compile(r'\ufdd0(\["\w+", [ -~]*\])\ufdd1')
_FLAGS = {"value_range": "range", "hypothesis_class": "class"}
_PLACEHOLDERS = {"CLASS", "COLUMN", "FILE", "HIGH", "LOW", "NAME", "NEW", "OLD", "WORD"}
READING_OPTIONS = (
    *("sheet", "encoding", "delimiter", "quotes", "decimal", "dates", "header", "skip", "skip_footer"),
    *("map", "missing", "na", "type", "as_is"),
)


def option(name: str, value: Any = None, *, quoted: bool = False) -> str:
    """The mark for an option, by its keyword in Python, and for a value that the user might give it.

    A shell gets the value in quotes if it needs them, or if it is to be `quoted` as the user's own text.
    """
    return f"\ufdd0{json.dumps([name, value, quoted])}\ufdd1"


def options_in(message: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(json.loads(mark)[0] for mark in _MARK.findall(message)))


def spell(message: str, spelling: Spelling) -> str:
    return _MARK.sub(lambda mark: spelling(*json.loads(mark[1])), message)


def as_flag(name: str, value: Any = None, quoted: bool = False) -> str:
    """What to type in a shell. A list repeats the flag, except for the two ends of a range."""
    flag = _FLAGS.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    if name == "value_range":
        return "--range {} {}".format(*value)
    if isinstance(value, dict):
        value = [f"{old}={new}" for old, new in value.items()]
    words = [_shell_word(str(each), quoted) for each in (value if isinstance(value, list) else [value])]
    return " ".join(f"--{flag}{'=' if word.startswith('-') else ' '}{word}" for word in words)


def _shell_word(text: str, quoted: bool) -> str:
    word = shlex.quote("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text))
    return f"'{word}'" if quoted and not word.startswith("'") else word


def as_argument(name: str, value: Any = None, quoted: bool = False) -> str:
    """What to write in a call."""
    if name == "hypothesis_class" and value is not None:
        return f"{name}=atmost.{value.title()}s()"
    if name in READING_OPTIONS:
        return f"reading=ReadOptions({name}={'...' if value is None else _literal(value)})"
    if name == "value_range" and value is not None:
        return "value_range=({}, {})".format(*value)
    return f"`{name}=`" if value is None else f"{name}={_literal(value)}"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(old)}: {_literal(new)}" for old, new in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return value if value in _PLACEHOLDERS else repr(value)
