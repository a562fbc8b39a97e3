"""A saved cut or monitor with any one value replaced is refused or accepted, and never crashes."""

import json
import random
from contextlib import suppress

import pytest

from atmost.errors import AtmostError
from atmost.workflows.rerun import SavedData
from atmost.workflows.verify import verify

ODD_VALUES = [None, True, -1, 0, 1, 2**53, 10**30, 0.5, 1e308, "", "x", "1/0", "mean>=0.5", "binomial", [], [1], {}]


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node[:2]):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.mark.parametrize(
    "arguments",
    [
        ("threshold", "--require", "precision>=30%", "--require", "recall[1]>=50%"),
        ("threshold", "--require", "kept_error<=20%"),
        ("watch", "--require", "error<=20%", "--expect", "10%"),
        ("watch", "--require", "mean>=50", "--value", "score", "--range", 0, 200),
    ],
)
def test_only_our_own_errors_escape(arguments, cli, tmp_path):
    trials = 60
    data, generator = tmp_path / "rows.csv", random.Random(0)
    data.write_text("label,prediction,score\n" + "".join(f"{n > 50},{n > 55},{n}\n" for n in range(200)))
    run, refused = cli(*arguments, data, "--json"), 0
    assert run.returncode == 0
    for _ in range(trials):
        document = json.loads(run.stdout)
        node, key = generator.choice(list(places(document)))
        node[key] = generator.choice(ODD_VALUES)
        (tmp_path / "saved.json").write_text(json.dumps(document))
        refused += 1
        with suppress(AtmostError):
            refused -= not verify(tmp_path / "saved.json", SavedData([data])).mismatches
    assert refused > trials / 2
