"""Logs of lm-evaluation-harness and Inspect, read to one value for each question."""

from atmost.tables.logs.finding import LogOptions
from atmost.tables.logs.pairing import check_same_questions
from atmost.tables.logs.questions import Questions, read_log
from atmost.tables.logs.recognise import is_log, refuse_log_as_table

__all__ = ["LogOptions", "Questions", "check_same_questions", "is_log", "read_log", "refuse_log_as_table"]
