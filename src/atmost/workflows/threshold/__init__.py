"""A cut on a score that provably meets a target."""

from atmost.workflows.threshold.result import Cut
from atmost.workflows.threshold.run import rerun, threshold

__all__ = ["Cut", "rerun", "threshold"]
