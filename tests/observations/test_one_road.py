"""The same rows and options give the same counts, refusals and notes under every verb, in every form."""

import json

import pandas as pd
import pytest
from hypothesis import Phase, find, given, seed, settings

import atmost as am
from tests.observations.awkward_rows import CASES
from tests.observations.roads import ROADS, read, reference, roads_for

# Each case has a seed of its own, so a few examples of each add up to many. They are small enough not to be shrunk.
FEW = settings(max_examples=2, phases=[Phase.generate])


class RefusalsDiffer(AssertionError):
    pass


class CountsDiffer(AssertionError):
    pass


class NotesDiffer(AssertionError):
    pass


class AssumptionsDiffer(AssertionError):
    pass


ASPECTS = {"refusal": RefusalsDiffer, "counts": CountsDiffer, "notes": NotesDiffer, "assumptions": AssumptionsDiffer}

_MONITORS = ["monitor", "batches"]
_ARRIVING = ["pipe", *_MONITORS]
_BLANKS = ["blank label", "blank prediction", "both blank"]
_NA_WORDS = ["NA among numbers", "NA as a prediction"]


def _under(policies, names):
    return [f"{name}, missing={policy}" for name in names for policy in policies.split()]


# Where the roads still part: the reason, the first aspect that differs, the verbs, and the cases.
DISAGREEMENTS = [
    (
        "checks on all the counts are not made on rows that arrive",
        RefusalsDiffer,
        _ARRIVING,
        ["007 against 7", "ids as labels", "a repeated header", "a row of sums"],
    ),
    (
        "a Monitor judges each batch alone",
        RefusalsDiffer,
        ["batches"],
        ["no shared class", "-1 against 0", "whole scores as predictions"],
    ),
    ("a Monitor takes NA for a class", RefusalsDiffer, _MONITORS, _NA_WORDS),
    ("a pipe refuses NA even on both sides", RefusalsDiffer, ["pipe"], ["NA on both sides"]),
    ("a Monitor does not know yes and no", RefusalsDiffer, _MONITORS, ["correct: yes and no"]),
    (
        "watch counts a row with no label against a class, which certify refuses",
        RefusalsDiffer,
        ["watch", "pipe"],
        _under("error", ["precision, blank label", "recall, blank label"]),
    ),
    (
        "only a file's layout is searched for a row named Total",
        RefusalsDiffer,
        ["certify", "select", "threshold", *_MONITORS],
        ["a row named Total"],
    ),
    (
        "learn applies no policy to an array of labels",
        RefusalsDiffer,
        ["learn arrays"],
        ["labels: a stray Cat", "labels: NA among numbers"],
    ),
    (
        "learn takes no reading options beside arrays",
        RefusalsDiffer,
        ["learn arrays"],
        ["labels: Cat mapped", *_under("error drop class", ["labels: blank", "labels: NA among numbers"])],
    ),
    ("a Monitor makes its checks in another order", RefusalsDiffer, ["monitor"], ["cat against Cat"]),
    (
        "a Monitor has refusals of its own",
        RefusalsDiffer,
        _MONITORS,
        [*_BLANKS, "correct: blank", "correct: partial credit", "value: blank", "value: NA"],
    ),
    ("learn has a refusal of its own for an array", RefusalsDiffer, ["learn arrays"], ["labels: blank"]),
    (
        "watch has a refusal of its own for the range",
        RefusalsDiffer,
        ["watch", *_MONITORS],
        ["value: too high", "value: too low"],
    ),
    (
        "infinity is refused in one way as text and in another as a float",
        RefusalsDiffer,
        ["certify", "select", *_MONITORS],
        ["value: infinite"],
    ),
    (
        "notes on all the counts are not made on rows that arrive",
        NotesDiffer,
        _ARRIVING,
        ["-100", "never a label", "a word among numbers", "regression", "Cat as is", *_under("class", _NA_WORDS)],
    ),
    ("a Monitor does not note NA as a class", NotesDiffer, _MONITORS, ["NA on both sides"]),
    (
        "only certify and select note one predicted class",
        NotesDiffer,
        ["threshold", "watch", *_ARRIVING],
        ["one predicted class"],
    ),
    (
        "a pipe is not searched for repeated ids",
        NotesDiffer,
        ["pipe"],
        ["repeated ids", "correct: repeated ids", "value: repeated ids"],
    ),
    (
        "a pipe does not count the rows that it notes",
        NotesDiffer,
        ["pipe"],
        [
            "-100 dropped",
            *_under("error drop class", _BLANKS),
            *_under("error drop", [*_NA_WORDS, "correct: blank", "value: blank", "value: NA"]),
            *_under("error", ["precision, blank prediction", "recall, blank prediction"]),
        ],
    ),
    ("learn notes no stray word in an array", NotesDiffer, ["learn arrays"], ["labels: a word among numbers"]),
]
_MARKS = {
    (case, verb): pytest.mark.xfail(strict=True, raises=aspect, reason=reason)
    for reason, aspect, verbs, cases in DISAGREEMENTS
    for verb in verbs
    for case in cases
}


def _cases_and_verbs():
    for name, case in CASES.items():
        simplest = find(case.rows, lambda _: True, settings=FEW)
        for verb in ROADS:
            if roads_for(verb, simplest):
                yield pytest.param(name, verb, id=f"{verb}-{name}", marks=_MARKS.get((name, verb), ()))


_readings = {}


def _read_once(road, rows):
    key = (road, repr(rows))
    if key not in _readings:
        _readings[key] = read(road, rows)
    return _readings[key]


def _for_some_rows(name, check):
    seed(name)(FEW(given(CASES[name].rows)(check)))()


@pytest.mark.parametrize("name", CASES)
def test_the_reference_says_what_is_awkward(name):
    """Otherwise the verbs could agree by all missing it."""
    case = CASES[name]

    def check(rows):
        reading = _read_once(reference(rows), rows)
        if case.refused:
            assert case.refused in (reading.refusal or "")
        else:
            assert reading.refusal is None
            assert any(case.noted in note for note in reading.notes) if case.noted else not reading.notes

    _for_some_rows(name, check)


@pytest.mark.parametrize(("name", "verb"), list(_cases_and_verbs()))
def test_every_road_reads_the_rows_as_the_reference_does(name, verb):
    def check(rows):
        expected = _read_once(reference(rows), rows)
        readings = {form: _read_once(road, rows) for form, road in roads_for(verb, rows).items()}
        for aspect, difference in ASPECTS.items():
            for form, reading in readings.items():
                if getattr(reading, aspect) != getattr(expected, aspect):
                    raise difference(f"{verb} on {form} gives\n  {reading}\nbut the reference gives\n  {expected}")

    _for_some_rows(name, check)


# Differences that are right


def test_a_monitor_cannot_know_from_two_rows_that_no_class_is_shared_and_so_warns():
    with pytest.raises(am.errors.InputError, match="share no class"):
        am.certify(["yes", "no"], [1, 0])
    monitor = am.Monitor("error<=1%")
    monitor.update("yes", 1)
    assert monitor.update("no", 0) == "fail"
    assert any("name the classes in the same way" in note for note in monitor.notes)


def test_a_monitor_knows_from_one_row_that_two_spellings_look_alike():
    with pytest.raises(am.errors.InputError, match="differ only in case"):
        am.Monitor("error<=1%").update("cat", "Cat")


def test_a_monitor_counts_negatives_only_once_the_named_class_has_occurred():
    labels = ["dog", "dog", "cat", "dog"]
    monitor = am.Monitor("fpr<=10%", positive="cat")
    monitor.update(labels, labels)
    assert monitor.certificate.claims[0].evidence["rows"] == 1
    assert am.certify(labels, labels, claim="fpr", positive="cat").claims[0].evidence["rows"] == 3


def test_an_empty_line_is_no_row_of_a_file_but_nulls_are_a_row_of_a_frame(cli, tmp_path):
    (path := tmp_path / "rows.csv").write_text("label,prediction\n1,1\n\n0,0\n1,0\n")
    saved = json.loads(cli("certify", path, "--json").stdout)
    assert saved["claims"][0]["evidence"] == {"rows": 3, "errors": 1}
    assert any("blank row" in note for note in saved["notes"])
    with pytest.raises(am.errors.InputError, match="missing"):
        am.certify(pd.read_csv(path, skip_blank_lines=False))
