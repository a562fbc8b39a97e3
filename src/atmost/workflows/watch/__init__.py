"""Stopping as soon as the answer is proved."""

from atmost.workflows.watch.monitor import Monitor
from atmost.workflows.watch.run import rerun

__all__ = ["Monitor", "rerun"]
