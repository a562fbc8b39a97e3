"""The best of several models, with a bound that is valid although it was picked as the best."""

from atmost.workflows.select.result import Selection
from atmost.workflows.select.run import rerun, select

__all__ = ["Selection", "rerun", "select"]
