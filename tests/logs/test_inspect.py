import numpy as np
import pytest

from atmost.errors import AtmostWarning, InputError
from atmost.observations.logs import LogOptions, check_same_questions, is_log, read_log
from tests.logs.samples import inspect_sample, write_inspect, zipfile
from tests.paths import outside_data


@pytest.fixture(params=["log.json", "log.eval"])
def path(request, tmp_path):
    return tmp_path / request.param


def test_epochs_are_not_rows(path):
    write_inspect(path, [inspect_sample(i, epoch=epoch) for i in range(10) for epoch in range(1, 6)], epochs=5)
    assert is_log(path)
    log = read_log(path)
    assert (log.values.tolist(), log.right_or_wrong) == ([1] * 10, True)


def test_the_drawn_epoch_is_seeded_even_and_blind_to_order(tmp_path):
    samples = [inspect_sample(i, "C" if epoch == 2 else "I", epoch) for i in range(900) for epoch in (1, 2, 3)]
    path = write_inspect(tmp_path / "a.json", samples, epochs=3)
    drawn = read_log(path).values
    # Five standard deviations: a false alarm less than once in a million.
    assert abs(drawn.sum() - 300) < 71
    assert np.array_equal(drawn, read_log(write_inspect(tmp_path / "b.json", samples[::-1], epochs=3)).values)
    assert not np.array_equal(drawn, read_log(path, seed=1).values)


def test_other_scorers_give_the_mean_of_the_epochs(path):
    grades = [["C", "P"], ["N", "yes"], ["0.25", False]]
    samples = [inspect_sample(i, grades[i][epoch - 1], epoch, "judge") for i in range(3) for epoch in (1, 2)]
    log = read_log(write_inspect(path, samples, epochs=2))
    assert (log.values.tolist(), log.right_or_wrong) == ([0.75, 0.5, 0.125], False)


def test_errors_and_missing_scores_count_as_wrong(path):
    samples = [
        inspect_sample(1),
        inspect_sample(2, error={"message": "timed out"}),
        inspect_sample(3, float("nan")),
        inspect_sample(4, scores=None),
    ]
    with pytest.warns(AtmostWarning, match="3 samples ended in an error or without a score, and counted as wrong"):
        assert read_log(write_inspect(path, samples)).values.tolist() == [1, 0, 0, 0]


def test_a_missing_epoch_takes_the_least_score(path):
    write_inspect(path, [inspect_sample(1, 5, scorer="judge")], epochs=2)
    assert read_log(path, value_range=(1, 5)).values.tolist() == [3]


def test_scorers_and_their_parts_are_listed(path):
    scores = {"match1": {"value": "C"}, "rubric": {"value": {"tone": 0.5, "facts": "C"}}}
    write_inspect(path, [inspect_sample(1, scores=scores)])
    with pytest.raises(InputError, match=r"several scorers: match1, rubric\.facts and rubric\.tone"):
        read_log(path)
    assert read_log(path, LogOptions("rubric.tone")).values.tolist() == [0.5]
    assert read_log(path, LogOptions("match1")).right_or_wrong


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ({"status": "cancelled"}, "was cancelled"),
        ({"status": "started"}, "has not finished"),
        ({"status": "error"}, "stopped with an error"),
        ({"results": {"logged_samples": 1}}, "drained"),
        ({"results": {"early_stopping": {"early_stops": [{"id": 2}]}}}, "early stopping"),
        ({"invalidated": True}, "invalidated"),
        ({"version": 3}, "newer"),
    ],
)
def test_an_incomplete_run_is_refused_with_the_reason(path, header, reason):
    with pytest.raises(InputError, match=reason):
        read_log(write_inspect(path, [inspect_sample(1)], **header))


def test_no_samples_and_unknown_grades_are_refused(path):
    with pytest.raises(InputError, match="has no samples"):
        read_log(write_inspect(path, []))
    with pytest.raises(InputError, match=r"sample 1, epoch 1.*'maybe'"):
        read_log(write_inspect(path, [inspect_sample(1, "maybe")]))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_sample_that_was_run_again_counts_once(tmp_path):
    path = write_inspect(tmp_path / "a.eval", [inspect_sample(1, "I"), inspect_sample(1, "C")], zipfile.ZIP_DEFLATED)
    assert read_log(path).values.tolist() == [1]


def test_message_ids_and_the_order_of_choices_do_not_make_another_question(tmp_path):
    def log(name, text, choices, target):
        messages = [{"id": name, "role": "user", "content": [{"type": "text", "text": text}]}]
        sample = inspect_sample(1, input=messages, choices=choices, target=target)
        return read_log(write_inspect(tmp_path / f"{name}.json", [sample]))

    first = log("a", "2+2?", ["4", "5"], "A")
    check_same_questions({"a": first, "b": log("b", "2+2?", ["5", "4"], "B")})
    with pytest.raises(InputError, match="different questions"):
        check_same_questions({"a": first, "c": log("c", "1+3?", ["4", "5"], "A")})


def test_real_logs_agree_in_both_formats():
    logs = {
        name: read_log(outside_data(f"eval-logs/inspect/{name}"), fields=["topic"])
        for name in ("epochs.json", "epochs_zstd.eval")
    }
    check_same_questions(logs)
    for log in logs.values():
        assert len(log) == 10
        assert log.values.mean() == pytest.approx(0.8667, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "questions"),
    [("arc_qwen.json", 3), ("arc_sonnet.json", 5), ("mmlu_choices.eval", 1), ("popularity_b.eval", 10)],
)
def test_real_right_or_wrong_logs(name, questions):
    log = read_log(outside_data(f"eval-logs/inspect/{name}"))
    assert (len(log), log.right_or_wrong) == (questions, True)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("no_samples.json", "cancelled"), ("popularity.json", "cancelled"), ("popularity_a.eval", "no sample .* score")],
)
def test_real_unusable_logs(name, reason):
    with pytest.raises(InputError, match=reason):
        read_log(outside_data(f"eval-logs/inspect/{name}"))
