import difflib

import pytest

from tests.recorded.transcripts import TRANSCRIPTS, replay


@pytest.mark.parametrize("verb", TRANSCRIPTS)
def test_the_output_is_as_recorded(verb, tmp_path):
    recorded = TRANSCRIPTS[verb].read_text(encoding="utf-8").split("\n")
    actual = replay(TRANSCRIPTS[verb], tmp_path).split("\n")
    if actual != recorded:
        pytest.fail("\n".join(_diff(recorded, actual, TRANSCRIPTS[verb].name)), pytrace=False)


def _diff(recorded, actual, name):
    """A unified diff, in which each hunk names the command that it belongs to."""
    for line in difflib.unified_diff(recorded, actual, name, "now", n=2, lineterm=""):
        if line.startswith("@@"):
            start = int(line.split()[1].lstrip("-").split(",")[0])
            commands = [above for above in recorded[: start + 2] if above.startswith(("$ ", ">>> "))]
            line = " ".join([line, *commands[-1:]])
        yield line
