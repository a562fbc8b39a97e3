"""Bounds and a verdict for a model that is already trained.

`request` checks what is asked, `inputs` makes a sample of the rows, and `budget` shares out δ.
"""

from atmost.certificate import Certificate
from atmost.workflows.certify.run import certify, rerun

__all__ = ["Certificate", "certify", "rerun"]
