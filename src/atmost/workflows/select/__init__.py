"""The best of several models, with a bound that is valid although it was picked as the best."""

from atmost.workflows.select.result import Selection
from atmost.workflows.select.run import recount, select

__all__ = ["Selection", "recount", "select"]
