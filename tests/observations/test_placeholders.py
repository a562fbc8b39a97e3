"""A dash or the word "missing" may be a class, but rows of nothing else must not pass in silence."""

import pytest

import atmost as am

pytestmark = pytest.mark.filterwarnings("ignore::atmost.errors.AtmostWarning")


@pytest.mark.parametrize("word", ["-", "missing", "."])
@pytest.mark.parametrize(("others", "is_noted"), [([], True), (["+"], False)])
def test_a_placeholder_with_no_other_label_is_noted(word, others, is_noted):
    rows = [word] * 40 + others
    monitor = am.Monitor("error<=1%")
    list(map(monitor.update, rows, rows))
    for certificate in (am.certify(rows, rows), monitor.certificate):
        assert any("may stand for a missing value" in each for each in certificate.notes) == is_noted
