"""Rows of NA on both sides must not pass for right answers, however they arrive."""

import pytest

import atmost as am

pytestmark = pytest.mark.filterwarnings("ignore::atmost.errors.AtmostWarning")

OUTAGE, SOUND = [("NA", "NA")] * 300, [(0, 0), (1, 1)] * 10
STREAMS = {"first": OUTAGE + SOUND, "alone": OUTAGE, "after many classes": [(n, n) for n in range(250)] + OUTAGE}


def as_csv(rows):
    return "".join(f"{label},{prediction}\n" for label, prediction in [("label", "prediction"), *rows])


@pytest.mark.parametrize("rows", STREAMS.values(), ids=STREAMS)
@pytest.mark.parametrize(("options", "status"), [((), 2), (("--missing", "error"), 1)])
def test_a_pipe_and_a_file_agree(cli, cli_process, tmp_path, rows, options, status):
    (path := tmp_path / "rows.csv").write_text(as_csv(rows))
    gate = ("--require", "error<=1%", *options)
    assert cli("certify", path, *gate).returncode == status
    assert cli_process("watch", "-", *gate, input=as_csv(rows)).returncode == status


@pytest.mark.parametrize("rows", STREAMS.values(), ids=STREAMS)
def test_single_rows_are_counted_as_wrong_or_refused(rows):
    monitor = am.Monitor("error<=1%", reading=am.ReadOptions(missing="error"))
    assert [monitor.update(*row) for row in rows][-1] == "fail"
    monitor = am.Monitor("error<=1%")
    with pytest.raises(am.errors.InputError, match="missing value or a class"):
        list(map(monitor.update, *zip(*rows, strict=True)))


def test_a_few_such_rows_do_not_pass_a_loose_limit():
    monitor = am.Monitor("error<=50%")
    with pytest.raises(am.errors.InputError, match="missing value or a class"):
        list(map(monitor.update, ["NA"] * 20, ["NA"] * 20))
    assert monitor.verdict == "undecided"


def test_a_resumed_monitor_counts_them_as_wrong(tmp_path):
    monitor = am.Monitor("error<=5%", reading=am.ReadOptions(missing="error"))
    monitor.update(*zip(*SOUND, strict=True))
    monitor.save(tmp_path / "state.json")
    assert am.load(tmp_path / "state.json").update(*zip(*OUTAGE, strict=True)) == "fail"


def test_such_a_word_may_be_the_first_of_several_classes():
    monitor = am.Monitor("error<=5%")
    assert [monitor.update(name, name) for name in ["none", "none", "mild"] * 40][-1] == "pass"


def test_classes_that_are_numbered_apart_are_refused_once_the_rows_are_many():
    monitor = am.Monitor("error<=90%")
    with pytest.raises(am.errors.InputError, match="number the classes differently"):
        list(map(monitor.update, [0, 1, 2] * 20, [1, 2, 3] * 20))
