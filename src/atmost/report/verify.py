"""What `atmost verify` prints."""

from pathlib import Path

from atmost.report.text import bullets, notes_text
from atmost.workflows.verify import Verification


def verification_text(file: Path, result: Verification) -> str:

    if result.mismatches:
        return bullets(f"{file} does not verify. Do not rely on it:", result.mismatches)
    blocks = [
        bullets(f"{file} is consistent:", result.checked),
        result.unfinished and f"Undecided: {result.unfinished}.",
        notes_text(result.notes),
        bullets("Taken on trust:", result.trusted),
    ]
    return "\n\n".join(filter(None, blocks))
