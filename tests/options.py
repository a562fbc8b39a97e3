"""Reading a refusal as the command would print it."""

import re

from atmost._options import as_flag, spell


def with_flags(error):
    """Its message with options spelled as flags. Python's own message must have none."""
    assert not re.search(r"(?<![\w'-])--(?!log_samples|no-log-samples)[a-z]", str(error))
    return spell(error.template, as_flag)
