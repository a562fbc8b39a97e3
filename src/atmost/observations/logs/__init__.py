"""Logs of lm-evaluation-harness and Inspect, read to one value for each question."""

from atmost.observations.logs.finding import LogOptions
from atmost.observations.logs.pairing import check_same_questions
from atmost.observations.logs.questions import Questions, read_log
from atmost.observations.logs.recognise import is_log, refuse_log_as_table

__all__ = ["LogOptions", "Questions", "check_same_questions", "is_log", "read_log", "refuse_log_as_table"]
