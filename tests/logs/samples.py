"""Small logs, laid out as the two tools write them."""

import json
import sys

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

TIME = "2025-01-02T03-04-05.678901"


def harness_row(doc_id, filter="none", **metrics):
    return {
        "doc_id": doc_id,
        "doc": {"question": f"q{doc_id}", "level": doc_id % 2},
        "resps": [["a"]],
        "filter": filter,
        "metrics": list(metrics),
        "doc_hash": f"hash{doc_id}",
        **metrics,
    }


def write_harness(folder, rows, task="quiz", time=TIME):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"samples_{task}_{time}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def inspect_sample(id, value="C", epoch=1, scorer="match", **more):
    return {"id": id, "epoch": epoch, "input": f"q{id}", "target": "a", "scores": {scorer: {"value": value}}, **more}


def inspect_header(epochs=1, **more):
    return {"version": 2, "status": "success", "eval": {"task": "quiz", "config": {"epochs": epochs}}, **more}


def write_inspect(path, samples, compression=zipfile.ZIP_ZSTANDARD, **header):
    if path.suffix == ".json":
        path.write_text(json.dumps({**inspect_header(**header), "samples": samples}))
        return path
    with zipfile.ZipFile(path, "w", compression) as archive:
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        archive.writestr("header.json", json.dumps(inspect_header(**header)))
    return path
