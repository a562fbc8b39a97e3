"""A cut on a score that provably meets a target."""

from atmost.workflows.threshold.inputs import recount, threshold
from atmost.workflows.threshold.result import Cut

__all__ = ["Cut", "recount", "threshold"]
