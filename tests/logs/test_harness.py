import gzip
import json

import pytest

from atmost.errors import AtmostWarning, InputError
from atmost.observations.logs import LogOptions, check_same_questions, is_log, read_log
from atmost.observations.logs.harness import _fingerprint
from tests.logs.samples import TIME, harness_row, write_harness
from tests.paths import outside_data


def test_filters_are_listed_and_never_counted_as_rows(tmp_path):
    rows = [harness_row(i, name, exact_match=value) for name, value in (("strict", 0), ("loose", 1)) for i in range(10)]
    path = write_harness(tmp_path, rows)
    with pytest.raises(InputError, match=r"several filters: strict and loose.*filter="):
        read_log(path)
    log = read_log(path, LogOptions(filter="loose"))
    assert (log.values.tolist(), log.right_or_wrong) == ([1] * 10, True)
    with pytest.raises(InputError, match="no filter 'lose', only strict and loose"):
        read_log(path, LogOptions(filter="lose"))


def test_old_logs_number_their_unnamed_filters(tmp_path):
    rows = [{"doc_id": i, "doc": {"q": i}, "resps": [], "acc": value} for value in (0, 1) for i in range(4)]
    path = write_harness(tmp_path, rows)
    with pytest.raises(InputError, match="several filters: 1 and 2"):
        read_log(path)
    assert read_log(path, LogOptions(filter="2")).values.tolist() == [1] * 4


def test_the_name_of_the_metric_decides_the_bound_and_its_values_do_not(tmp_path):
    path = write_harness(tmp_path, [harness_row(i, acc=1, rating=1.0) for i in range(3)])
    with pytest.raises(InputError, match=r"several metrics: acc and rating.*metric="):
        read_log(path)
    assert read_log(path, LogOptions("acc")).right_or_wrong
    assert not read_log(path, LogOptions("rating")).right_or_wrong
    assert read_log(path, LogOptions("rating"), right_or_wrong=True).right_or_wrong


def test_partial_credit_under_a_right_or_wrong_name_must_be_declared(tmp_path):
    rows = [harness_row(0, acc=1), harness_row(1, acc=0.4)]
    path = write_harness(tmp_path, rows)
    with pytest.raises(InputError, match=r"line 2 .* acc = 0.4.*value_range=\(0, 1\)"):
        read_log(path)
    assert read_log(path, value_range=(0, 1)).values.tolist() == [1, 0.4]
    assert not read_log(write_harness(tmp_path, rows, "truthfulqa_mc2")).right_or_wrong


@pytest.mark.parametrize(
    ("value", "cause"),
    [([1, 0], "not one number"), ("1", "not one number"), (37.5, "outside 0 to 1"), (float("inf"), "outside")],
)
def test_unusable_scores_are_refused_with_their_line(tmp_path, value, cause):
    with pytest.raises(InputError, match=f"line 1 .*{cause}"):
        read_log(write_harness(tmp_path, [harness_row(0, bleu=value)]))


def test_two_runs_joined_in_one_file_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3 .* repeats the question of line 1"):
        read_log(write_harness(tmp_path, [harness_row(i % 2, acc=1) for i in range(4)]))


def test_tasks_are_chosen_or_pooled_by_question(tmp_path):
    write_harness(tmp_path / "model", [harness_row(i, acc=1) for i in range(2)], "mmlu_art")
    write_harness(tmp_path / "model", [harness_row(i, acc=0) for i in range(3)], "mmlu_law")
    assert is_log(tmp_path)
    with pytest.raises(InputError, match="several tasks: mmlu_art and mmlu_law"):
        read_log(tmp_path)
    assert len(read_log(tmp_path, LogOptions(task="mmlu_law"))) == 3
    pooled = read_log(tmp_path, LogOptions(task="mmlu_*"), fields=["task", "level"])
    assert pooled.values.tolist() == [1, 1, 0, 0, 0]
    assert pooled.fields == {"task": ("mmlu_art",) * 2 + ("mmlu_law",) * 3, "level": ("0", "1", "0", "1", "0")}
    assert any("weighs as much as it has questions" in sentence for sentence in pooled.assumptions)


def test_of_two_runs_in_a_folder_neither_is_picked(tmp_path):
    write_harness(tmp_path, [harness_row(0, acc=1)])
    write_harness(tmp_path, [harness_row(0, acc=0)], time="2026-01-01T00-00-00.1")
    with pytest.raises(InputError, match="several runs"):
        read_log(tmp_path)
    results = tmp_path / f"results_{TIME}.json"
    results.write_text(json.dumps({"results": {}, "n-samples": {"quiz": {"effective": 50}}}))
    with pytest.warns(AtmostWarning, match="only 1 of the 50 questions"):
        assert read_log(results).values.tolist() == [1]


def test_results_without_samples_say_how_to_get_them(tmp_path):
    (tmp_path / f"results_{TIME}.json").write_text('{"results": {}}')
    with pytest.raises(InputError, match="--log_samples"):
        read_log(tmp_path)


@pytest.mark.parametrize(
    "resave",
    [
        gzip.compress,
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: b"\n".join(reversed(data.splitlines())),
    ],
)
def test_a_resaved_file_reads_the_same(tmp_path, resave):
    path = write_harness(tmp_path, [harness_row(i, acc=i % 3 == 0) for i in range(12)])
    path.write_bytes(resave(path.read_bytes()))
    log = read_log(path)
    assert log.ids == tuple(map(str, range(12)))
    assert log.values.tolist() == [1, 0, 0] * 4


def test_tables_are_not_taken_for_logs(tmp_path):
    for name, text in {
        "rows.jsonl": '{"doc_id": 1, "label": 1, "prediction": 0}\n',
        "rows.json": '[{"eval": {"status": 1}}]',
        "rows.csv": "doc_id,resps\n",
    }.items():
        (tmp_path / name).write_text(text)
        assert not is_log(tmp_path / name)
    assert not any(map(is_log, [tmp_path, tmp_path / "absent.eval", "-", "a\0b", [1, 2]]))


def test_a_long_first_line_is_still_recognised(tmp_path):
    assert is_log(write_harness(tmp_path, [{**harness_row(0, acc=1), "doc": "x" * 200_000}]))


def test_pairing_needs_the_same_ids_and_the_same_text(tmp_path):
    def log(name, rows):
        return read_log(write_harness(tmp_path / name, rows))

    rows = [harness_row(i, acc=1) for i in range(3)]
    check_same_questions({"a": log("a", rows), "b": log("b", rows[::-1])})
    with pytest.raises(InputError, match="only a has 2"):
        check_same_questions({"a": log("a", rows), "b": log("b", rows[:2])})
    with pytest.raises(InputError, match=r"different questions under the same ids \(2\)"):
        check_same_questions({"a": log("a", rows), "b": log("b", [*rows[:2], {**rows[2], "doc_hash": "other"}])})


def test_real_runs_pair_and_old_logs_would_hash_alike():
    logs = {name: read_log(outside_data(f"eval-logs/lm-eval/{name}")) for name in ("gemma3_base", "gemma3_tuned")}
    check_same_questions(logs)
    assert logs["gemma3_base"].ids == ("16", "17", "18")
    path = next(outside_data("eval-logs/lm-eval/gemma3_base").glob("samples*"))
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert logs["gemma3_base"].values.tolist() == [row["exact_match"] for row in rows]
    assert _fingerprint({"doc": rows[0]["doc"]}) == rows[0]["doc_hash"]
