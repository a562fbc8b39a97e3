"""Record the transcripts again: all of them, or those named."""

import sys
import tempfile
from pathlib import Path

from tests.recorded.transcripts import TRANSCRIPTS, replay

for verb in sys.argv[1:] or TRANSCRIPTS:
    with tempfile.TemporaryDirectory() as folder:
        TRANSCRIPTS[verb].write_text(replay(TRANSCRIPTS[verb], Path(folder)), encoding="utf-8")
