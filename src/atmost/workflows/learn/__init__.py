"""Learn the best member of a class, with a ceiling on its true error and a floor under the whole class."""

from atmost.workflows.learn.model import Model
from atmost.workflows.learn.recheck import rerun
from atmost.workflows.learn.run import learn

__all__ = ["Model", "learn", "rerun"]
