"""What a log says of its own scores: which way is better, how epochs are reduced, and clusters."""

import json
import shutil

import pytest

import atmost as am
from atmost.errors import InputError
from atmost.observations.logs import LogOptions, is_log, read_log
from atmost.workflows.rerun import SavedData
from atmost.workflows.verify import verify
from tests.logs.samples import TIME, harness_row, inspect_sample, write_harness, write_inspect
from tests.paths import OWN_DATA

HARNESS, INSPECT = OWN_DATA / "faults" / "harness", OWN_DATA / "faults" / "inspect"
RECOUNTED = "The data gives the recorded counts."
GRADES = ["CCCC", "CCCI", "ICCI", "IIIC", "IIII"]


def harness_run(folder, scores, metric="score", higher=False, **results):
    write_harness(folder, [harness_row(at, **{metric: score}) for at, score in enumerate(scores)])
    content = {"results": {"quiz": {}}, "higher_is_better": {"quiz": {metric: higher}}, **results}
    (folder / f"results_{TIME}.json").write_text(json.dumps(content))
    return folder


def epochs_log(path, reducers, grades=GRADES, **header):
    samples = [
        inspect_sample(at, None if grade == "-" else grade, epoch)
        for at, each in enumerate(grades)
        for epoch, grade in enumerate(each, start=1)
    ]
    config = {"epochs": len(grades[0]), "epochs_reducer": reducers}
    return write_inspect(path / "log.json", samples, eval={"task": "quiz", "config": config}, **header)


def recorded(reducer, values):
    samples = [{"sample_id": at, "value": value} for at, value in enumerate(values)]
    return [{"scorer": "match", "reducer": reducer, "samples": samples}]


def test_select_takes_the_direction_from_the_logs():
    logs = [HARNESS / "safe", HARNESS / "toxic"]
    result = am.select(logs, require="mean<=0.2")
    assert (result.tied, result.lower_is_better, result.verdict, result.notes) == (["safe"], True, "pass", ())
    with pytest.raises(InputError, match="lower is better"):
        am.select(logs, require="mean>=0.2")


def test_one_log_that_says_is_enough_and_two_must_agree(tmp_path):
    silent = write_harness(tmp_path / "silent", [harness_row(at, score=None) for at in range(9)]).parent
    said = harness_run(tmp_path / "said", [0.5] * 9)
    assert am.select([silent, said]).best == "said"
    with pytest.raises(InputError, match="disagree"):
        am.select([said, harness_run(tmp_path / "other", [0.5] * 9, higher=True)])


def test_a_score_that_should_be_low_is_never_taken_for_right(tmp_path):
    run = harness_run(tmp_path, [1] * 99 + [None], "acc")
    log = read_log(run)
    assert (log.right_or_wrong, log.values.tolist()) == (False, [1] * 100)
    for wrongly in ({"require": "error<=10%"}, {"correct": "acc"}):
        with pytest.raises(InputError, match="1 does not mean right"):
            am.certify(run, **wrongly)
    assert am.certify(run, require="mean<=0.5").verdict == "fail"


def test_asking_against_the_log_is_noted_or_with_unscored_samples_refused(tmp_path):
    assert am.certify(HARNESS / "toxic", require="mean>=0.1").notes == (
        "The log says that a lower 'score' is better, but a high one was asked for.",
    )
    runs = [harness_run(tmp_path / name, [0.5, 1], higher=True) for name in "ab"]
    assert "a low one was asked for" in am.select(runs, lower_is_better=True).notes[0]
    with pytest.raises(InputError, match="no score is the worst"):
        am.certify(harness_run(tmp_path / "c", [0, None]), require="mean>=0.1")


def test_the_reducers_of_real_logs():
    strict = am.certify(INSPECT / "at_least.eval", require="accuracy>=50%")
    assert (strict.verdict, strict.claims[0].evidence["errors"]) == ("fail", 20)
    assert any("at_least_4" in sentence for sentence in strict.assumptions)
    assert read_log(INSPECT / "pass_at.eval").values.tolist() == [1] * 12


@pytest.mark.parametrize(
    ("reducer", "values"),
    [
        ("mean", [1, 0.75, 0.5, 0.25, 0]),
        ("max", [1, 1, 1, 1, 0]),
        ("min", [1, 0, 0, 0, 0]),
        ("median", [1, 1, 0.5, 0, 0]),
        ("mode", [1, 1, 0, 0, 0]),
        ("majority", [1, 1, 0, 0, 0]),
        ("at_least_2", [1, 1, 1, 0, 0]),
        ("pass_at_2", [1, 1, 5 / 6, 0.5, 0]),
        ("pass_k_2", [1, 0.5, 1 / 6, 0, 0]),
    ],
)
def test_each_built_in_reducer(tmp_path, reducer, values):
    assert read_log(epochs_log(tmp_path, [reducer]), value_range=(0, 1)).values.tolist() == pytest.approx(values)


def test_a_question_with_no_majority_is_noted(tmp_path):
    assert am.certify(epochs_log(tmp_path, ["majority"])).notes == (
        "The reducer majority gives no score to 1 question, which counted as the worst.",
    )


def test_a_fraction_is_drawn_as_right_or_wrong_with_its_own_chance(tmp_path):
    values = read_log(epochs_log(tmp_path, ["pass_k_2"], ["CCII"] * 1800)).values
    # Five standard deviations.
    assert set(values) == {0, 1} and abs(values.sum() - 300) < 80


def test_an_unscored_epoch_counts_as_wrong_before_reducing(tmp_path):
    log = epochs_log(tmp_path, ["pass_k_2"], ["CC-", "CCC"], reductions=recorded("pass_k_2", [1, 1]))
    assert read_log(log, value_range=(0, 1)).values.tolist() == pytest.approx([1 / 3, 1])


@pytest.mark.parametrize("reducer", ["my/own", "at_least_2"])
def test_what_inspect_recorded_stands_where_the_name_does_not_tell(tmp_path, reducer):
    log = epochs_log(tmp_path, [reducer], ["PP", "PI", "P-"], reductions=recorded(reducer, [1, 0, 1]))
    assert read_log(log, value_range=(0, 1)).values.tolist() == [1, 0, 0]


@pytest.mark.parametrize(("reducers", "message"), [(["mine"], "reducer mine"), (["max", "min"], "max and min")])
def test_a_reducer_in_doubt_is_refused_until_one_is_chosen(tmp_path, reducers, message):
    log = epochs_log(tmp_path, reducers)
    with pytest.raises(InputError, match=message):
        am.certify(log)
    result = am.certify(log, metric="match/min")
    assert result.claims[0].evidence["errors"] == 4
    result.save(tmp_path / "saved.json")
    assert RECOUNTED in verify(tmp_path / "saved.json", SavedData([log])).checked


def test_models_must_share_a_reducer(tmp_path):
    for name in ("max", "min"):
        epochs_log(tmp_path, [name]).rename(tmp_path / f"{name}.json")
    with pytest.raises(InputError, match="reduces its epochs by max"):
        am.select([tmp_path / "max.json", tmp_path / "min.json"])


def test_the_drawn_epoch_depends_on_all_the_scores(tmp_path):
    def drawn(last, **how):
        return read_log(epochs_log(tmp_path, None, ["CI"] * 99 + [last]), **how).values[:99].tolist()

    assert drawn("CC") == drawn("CC") != drawn("II")
    assert drawn("CC", first_release=True) == drawn("II", first_release=True)


def test_declared_clusters_must_be_kept_whole(tmp_path):
    log = INSPECT / "cluster.eval"
    copy = shutil.copy(log, tmp_path / "copy.eval")
    for call in (lambda: am.certify(log), lambda: am.select([log, copy]), lambda: read_log(log)):
        with pytest.raises(InputError, match=r"4 clusters .* group='passage'"):
            call()
    assert "40 rows of 4 groups" in str(am.certify(log, group="passage"))


def test_a_group_may_join_clusters_but_not_split_them(tmp_path):
    def log(cluster):
        samples = [inspect_sample(at, metadata={"own": at, "page": at // 2, "book": at // 4}) for at in range(8)]
        metrics = [{"key": [{"name": "ci", "options": {"cluster": cluster}}]}]
        return write_inspect(tmp_path / "log.json", samples, eval={"scorers": [{"metrics": metrics}]})

    assert len(read_log(log("own"))) == len(read_log(log("page"), fields=["book"], group="book")) == 8
    with pytest.raises(InputError, match="group='book'"):
        am.certify(log("book"), group="page")


def test_results_named_by_output_path():
    (results,) = (HARNESS / "named").glob("out_*")
    for path in (results, results.parent):
        log = read_log(path)
        assert (is_log(path), len(log), log.values.sum(), log.higher_is_better) == (True, 200, 180, True)


def test_harness_0_4_2(tmp_path):
    assert am.certify(HARNESS / "v042").claims[0].evidence == {"rows": 20, "errors": 2}
    for model in ("gpt2", "other"):
        shutil.copy(next((HARNESS / "v042").iterdir()), tmp_path / f"pretrained__{model}_arc_easy.jsonl")
    configs = {"arc_easy": {"metric_list": [{"metric": "acc", "higher_is_better": False}]}}
    results = {"results": {"arc_easy": {}}, "configs": configs, "config": {"model_args": "pretrained=gpt2"}}
    (tmp_path / "mine.json").write_text(json.dumps(results))
    log = read_log(tmp_path / "mine.json", LogOptions(task="arc_easy"))
    assert (len(log), log.higher_is_better) == (20, False)
    with pytest.raises(InputError, match="several runs"):
        read_log(tmp_path, LogOptions(task="*"))


def test_an_inspect_folder_with_its_manifest(tmp_path):
    shutil.copy(INSPECT / "pass_at.eval", tmp_path)
    (tmp_path / "logs.json").write_text(json.dumps({"pass_at.eval": {"status": "success", "eval": {"task": "t"}}}))
    assert len(read_log(tmp_path)) == len(read_log(tmp_path / "logs.json")) == 12


def test_tables_are_not_taken_for_logs(tmp_path):
    parts = OWN_DATA / "faults" / "parts.parquet"
    shutil.copytree(parts, tmp_path / "hive" / "day=1")
    (tmp_path / "rows.json").write_text(json.dumps([{"doc_id": 1, "doc": "text", "label": 1, "prediction": 1}]))
    assert not any(map(is_log, [parts, tmp_path / "hive", tmp_path / "rows.json"]))


def test_warnings_are_notes_that_name_no_file(tmp_path):
    counts = {"n-samples": {"quiz": {"original": 50, "effective": 4}}}
    notes = am.certify(harness_run(tmp_path, [1, 1, None], "acc", True, **counts)).notes
    starts = ("In the log, 1 sample ended", "The log holds only 3 of the 4", "The run was limited")
    assert all(sentence.startswith(start) for sentence, start in zip(notes, starts, strict=True))
    logs = [write_harness(tmp_path / name, [harness_row(0, name, acc=1)]) for name in "ab"]
    assert am.select(logs).notes == ("The logs used different filters (a and b), which is part of what is compared.",)


@pytest.mark.parametrize(("shuffle", "notes"), [(None, 1), (False, 1), (0, 0), (True, 0)])
def test_a_limit_is_noted_unless_the_samples_were_shuffled(tmp_path, shuffle, notes):
    about = {"config": {"limit": 1, "sample_shuffle": shuffle}, "dataset": {"samples": 9, "sample_ids": [1]}}
    assert len(am.certify(write_inspect(tmp_path / "log.json", [inspect_sample(1)], eval=about)).notes) == notes


@pytest.mark.parametrize(
    ("saved", "data"),
    [
        ("log_at_least", [INSPECT / "at_least.eval"]),
        ("log_cluster", [INSPECT / "cluster.eval"]),
        ("log_toxic", [HARNESS / "toxic"]),
        ("select_toxic", [HARNESS / "safe", HARNESS / "toxic"]),
        ("select_weight", [OWN_DATA / "released" / "select_weight.csv"]),
    ],
)
def test_files_of_the_first_release_still_verify(saved, data):
    assert RECOUNTED in verify(OWN_DATA / "released" / f"{saved}.json", SavedData(data)).checked
