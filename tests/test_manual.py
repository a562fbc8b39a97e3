"""Runs every example in the manual, in a folder that holds the public data sets under their plain names.

A `python` block runs as it stands. In a `console` block, each `$` line runs, must exit as its `# exit N` says, and must
print the lines below it, where `...` stands for anything.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import ROOT, outside_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_command(line, cli):
    if line.startswith("atmost ") and not {"|", "<", ">", "&&", "||"} & set(words := shlex.split(line, comments=True)):
        return cli(*words[1:])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, env=environment)


def check_transcript(transcript, cli):
    for step in re.split(r"^\$ ", transcript.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, *shown = step.splitlines()
        result = run_command(line, cli)
        printed = " ".join(f"{result.stderr} {result.stdout}".split())
        status = re.search(r"# exit (\d+)", line)
        assert result.returncode == (int(status[1]) if status else 0), f"{line}\n{result.stderr}"
        pieces = [" ".join(piece.split()) for text in shown for piece in text.split("...")]
        assert [piece for piece in pieces if piece not in printed] == [], f"{line}\n{result.stderr}{result.stdout}"


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_every_example_runs_as_shown(page, cli, tmp_path, monkeypatch):
    for folder in ("tables", "predictions", "eval-logs"):
        for path in outside_data(folder).rglob("*"):
            if not (tmp_path / path.name).exists():
                (tmp_path / path.name).symlink_to(path.resolve())
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            check_transcript(code, cli)


def test_a_stale_example_is_caught(cli):
    with pytest.raises(AssertionError):
        check_transcript("$ atmost --version\natmost 0.0.0\n", cli)
