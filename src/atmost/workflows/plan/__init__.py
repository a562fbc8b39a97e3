"""Questions to ask before there is data: how many rows to test on, and how many to learn from."""

from atmost.workflows.plan.complexity import sample_complexity
from atmost.workflows.plan.results import Plan, ProvableError, SampleComplexity
from atmost.workflows.plan.testing import plan

__all__ = ["Plan", "ProvableError", "SampleComplexity", "plan", "sample_complexity"]
