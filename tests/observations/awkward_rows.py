"""Strategies for clean rows with one awkward thing done to them, each with what the reference must say about it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from tests.observations.roads import Rows

WORDS = [("cat", "dog"), ("spam", "ham"), ("süß", "sour, very")]
NUMBERS = [(1, 0), (2, 5)]
# Of the first class, and right. Enough rows for the checks that wait for 30, and the first class is the commoner.
_CORE = [(True, True)] * 20 + [(False, True)] * 8 + [(True, False), (False, False)] * 2


class Case(NamedTuple):
    """`refused` is a piece of the reference's refusal, and `noted` of a note. With neither, it is silent."""

    rows: st.SearchStrategy
    refused: str | None = None
    noted: str | None = None


@st.composite
def clean(draw, roles, names=WORDS + NUMBERS):
    first, second = draw(st.sampled_from(names))
    facts = draw(st.permutations(_CORE + draw(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=6))))
    columns = {
        "label": [first if is_first else second for is_first, _ in facts],
        "prediction": [first if is_first == is_right else second for is_first, is_right in facts],
        "correct": [int(is_right) for _, is_right in facts],
        "value": [0.25 * is_first + 0.75 * (not is_right) for is_first, is_right in facts],
    }
    return Rows(
        {role: columns[role] for role in roles},
        quantity="mean" if roles == ["value"] else "error",
        positive=first if roles == ["label"] else None,
        batch_size=draw(st.sampled_from([1, 2, 7])),
    )


pairs, labels = partial(clean, ["label", "prediction"]), partial(clean, ["label"])
marks, values = clean(["correct"]), clean(["value"])


@st.composite
def put(draw, source, **cells):
    """Two or three more rows, like the first but for these cells, anywhere but at the ends."""
    rows = draw(source)
    columns = {name: list(column) for name, column in rows.columns.items()}
    for place in draw(st.lists(st.integers(1, len(rows) - 1), min_size=2, max_size=3)):
        for name, column in columns.items():
            column.insert(place, cells.get(name, column[0]))
    return replace(rows, columns=columns)


def recode(source, role, change):
    return source.map(lambda rows: rows.with_columns(**{role: [change(cell) for cell in rows.columns[role]]}))


def beside(source, name, cell_at):
    return source.map(lambda rows: rows.with_columns(**{name: [cell_at(place) for place in range(len(rows))]}))


def ending(source, **cell_from):
    def with_last_row(rows):
        return rows.with_columns(**{name: [*cells, cell_from[name](cells)] for name, cells in rows.columns.items()})

    return source.map(with_last_row)


def reading(source, **options):
    return source.map(lambda rows: replace(rows, reading=options))


def rate(source, quantity, positive):
    return source.map(lambda rows: replace(rows, quantity=quantity, positive=positive))


_PETS, _BITS = [("cat", "dog")], [(1, 0)]
_LOOKALIKES = "differ only in case"
_capitals = recode(pairs(_PETS), "prediction", str.title)
_yes_and_1 = recode(pairs([("yes", "no")]), "prediction", {"yes": 1, "no": 0}.get)
_lost_zeros = recode(pairs([("007", "12")]), "prediction", int)
_near_misses = beside(beside(pairs(), "label", lambda n: 10 * n), "prediction", lambda n: 10 * (n + n % 3))
_with_minus_100 = put(pairs(_BITS), label=-100)
_blank_prediction = put(pairs(_PETS), prediction=None)
_blank_label = put(pairs(_PETS), label=None)

CASES = {
    "clean": Case(pairs()),
    "1, 1.0 and True": Case(put(put(pairs(_BITS), label=1.0, prediction=True), label="TRUE", prediction="+1")),
    "floats against booleans": Case(recode(recode(pairs(_BITS), "label", float), "prediction", bool)),
    "spaces around a name": Case(put(pairs(_PETS), label=" cat", prediction="cat ")),
    "cat against Cat": Case(_capitals, refused=_LOOKALIKES),
    "a stray Cat": Case(put(pairs(_PETS), prediction="Cat"), refused=_LOOKALIKES),
    "Cat mapped": Case(reading(_capitals, map={"Cat": "cat", "Dog": "dog"})),
    "Cat as is": Case(reading(put(pairs(_PETS), prediction="Cat"), as_is=True), noted="never a label"),
    "007 against 7": Case(_lost_zeros, refused="'7' is never a label"),
    "7 mapped": Case(reading(_lost_zeros, map={"7": "007"})),
    "scores as predictions": Case(recode(pairs(_BITS), "prediction", {1: 0.75, 0: 0.25}.get), refused="are scores"),
    "whole scores as predictions": Case(beside(pairs(_BITS), "prediction", lambda n: n), refused="are scores"),
    "no shared class": Case(_yes_and_1, refused="share no class"),
    "yes mapped": Case(reading(_yes_and_1, map={"yes": 1, "no": 0})),
    "-1 against 0": Case(recode(pairs(_BITS), "label", {1: 1, 0: -1}.get), refused="number the classes differently"),
    "-100": Case(_with_minus_100, noted="often marks a row with no label"),
    "-100 dropped": Case(reading(_with_minus_100, na=("-100",), missing="drop"), noted="left out"),
    "one predicted class": Case(recode(pairs(_PETS), "prediction", lambda _: "cat"), noted="predicts only"),
    "never a label": Case(put(pairs(_PETS), prediction="fox"), noted="never a label"),
    "a word among numbers": Case(put(pairs(_BITS), label="maybe"), noted="holds numbers, but also"),
    "NA on both sides": Case(put(pairs(_PETS), label="NA", prediction="NA"), noted="read as classes"),
    "a control character": Case(put(pairs(_PETS), label="c\x07t"), refused="control character"),
    "ids as labels": Case(beside(pairs(_PETS), "label", lambda n: f"n{n}" if n else "cat"), refused="looks like an id"),
    "regression": Case(_near_misses, noted="looks continuous"),
    "a repeated header": Case(put(pairs(_PETS), label="label", prediction="prediction"), refused="repeats the header"),
    "a row of sums": Case(ending(pairs(_BITS), label=sum, prediction=sum), refused="row of totals"),
    "a row named Total": Case(ending(pairs(_BITS), label=lambda _: "Total", prediction=sum), refused="row of totals"),
    "recall": Case(rate(pairs(_PETS), "recall", "dog")),
    "precision of true": Case(rate(recode(pairs(_BITS), "prediction", bool), "precision", None)),
    "fpr": Case(rate(pairs(_BITS), "fpr", None)),
    "recall with no positive class": Case(rate(pairs(_PETS), "recall", None), refused="positive"),
    "labels: clean": Case(labels()),
    "labels: 1, 1.0 and True": Case(put(put(labels(_BITS), label=1.0), label=True)),
    "labels: a stray Cat": Case(put(labels(_PETS), label="Cat"), refused=_LOOKALIKES),
    "labels: Cat mapped": Case(reading(put(labels(_PETS), label="Cat"), map={"Cat": "cat"})),
    "labels: 007 and 7": Case(put(labels([("007", "12")]), label="7")),
    "labels: -100": Case(put(labels(_BITS), label=-100), noted="often marks a row with no label"),
    "labels: a word among numbers": Case(put(labels(_BITS), label="maybe"), noted="holds numbers, but also"),
    "correct: clean": Case(marks),
    "correct: 1, 1.0 and True": Case(put(put(marks, correct=1.0), correct=True)),
    "correct: yes and no": Case(recode(marks, "correct", {1: "yes", 0: "no"}.get)),
    "correct: partial credit": Case(put(marks, correct=0.5), refused="must be 1 for right"),
    "value: clean": Case(values),
    "value: as text": Case(recode(values, "value", lambda value: f"{value:.0%}")),
    "value: too high": Case(put(values, value=1.25), refused="1.25"),
    "value: too low": Case(put(values, value=-0.25), refused="-0.25"),
    "value: infinite": Case(put(values, value=float("inf")), refused="inf"),
    "value: a word": Case(put(values, value="high"), refused="'high'"),
}

for _prefix, _rows in {"": pairs(), "labels: ": labels(), "correct: ": marks, "value: ": values}.items():
    CASES[f"{_prefix}weights"] = Case(beside(_rows, "sample_weight", lambda n: 1 + n % 3), noted="looks like weights")
    CASES[f"{_prefix}repeated ids"] = Case(beside(_rows, "id", lambda n: f"p{n // 2}"), noted="'id' repeats")

for _quantity in ("precision", "recall"):
    for _role, _rows in {"label": _blank_label, "prediction": _blank_prediction}.items():
        _said = {"refused": "some rows have no label"} if _role == "label" else {"noted": "counted as wrong"}
        _counted = reading(rate(_rows, _quantity, "cat"), missing="error")
        CASES[f"{_quantity}, blank {_role}, missing=error"] = Case(_counted, **_said)

# For each way to be missing, what is noted under error, drop and class. None is a refusal, as it is with no policy.
_WRONG, _LEFT_OUT, _NAMED = "counted as wrong", "left out", "named (missing)"
_MISSING = {
    "blank label": (put(pairs(), label=None), _WRONG, _LEFT_OUT, _NAMED),
    "blank prediction": (put(pairs(), prediction=None), _WRONG, _LEFT_OUT, _NAMED),
    "both blank": (put(pairs(), label=None, prediction=None), _WRONG, _LEFT_OUT, _NAMED),
    "NA among numbers": (put(pairs(_BITS), label="NA"), _WRONG, _LEFT_OUT, "holds numbers, but also"),
    "NA as a prediction": (put(pairs(_PETS), prediction="NA"), _WRONG, _LEFT_OUT, "never a label"),
    "labels: blank": (put(labels(), label=None), None, _LEFT_OUT, _NAMED),
    "labels: NA among numbers": (put(labels(_BITS), label="NA"), None, _LEFT_OUT, "holds numbers, but also"),
    "correct: blank": (put(marks, correct=None), _WRONG, _LEFT_OUT, None),
    "value: blank": (put(values, value=None), "worst", _LEFT_OUT, None),
    "value: NA": (put(values, value="NA"), "worst", _LEFT_OUT, None),
}
for _name, (_rows, *_notes) in _MISSING.items():
    CASES[_name] = Case(_rows, refused="missing")
    for _policy, _note in zip(("error", "drop", "class"), _notes, strict=True):
        _refusal = None if _note else "missing"
        CASES[f"{_name}, missing={_policy}"] = Case(reading(_rows, missing=_policy), _refusal, _note)
