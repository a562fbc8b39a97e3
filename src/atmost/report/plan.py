"""Plans and sample complexities, in words that the terminal and the page share."""

from typing import Any

from atmost._support.numbers import decimal_text, exact_percent, percent
from atmost._support.text import format_count, printable
from atmost.certificate import FIXED_MODEL, INDEPENDENT_ROWS
from atmost.report.text import assumptions_text, paragraph, text_table
from atmost.workflows.plan import Plan, ProvableError, SampleComplexity
from atmost.workflows.plan.results import Figures

PLAN_ASSUMPTIONS = (INDEPENDENT_ROWS, FIXED_MODEL)
_THEOREMS = {
    "finite": "the textbook's bound for a finite class",
    "occam": "a finite class, by the binomial tail",
    "vc": "VC dimension, in closed form",
    "growth": "the growth function",
    "hypergeometric": "hypergeometric tail inversion",
    "closure": "smallest region around the positives",
    "closure-exact": "that region, by the binomial tail",
}
_SETTINGS = (
    "realizable: some member is perfect, and the true error of an ERM (a best fit to the rows) is at most ε.",
    "agnostic: any noise, and the true error of an ERM is within ε of the best member's.",
    "uniform: every member's training error is within ε of its true error.",
)
_CLOSURE = "The closure figures hold for that one learner, which this class uses; the others for any exact learner."


def plan_text(plan: Plan) -> str:
    return "\n".join([*map(paragraph, plan_lines(plan)), "", assumptions_text(PLAN_ASSUMPTIONS)])


def plan_lines(plan: Plan) -> list[str]:
    lines = str(plan).split("\n")
    if plan.first_rows is not None and plan.first_errors_allowed is not None and plan.power is not None:
        lines[-1] += f" It is {exact_percent(plan.power)} or more at every larger size too."
        if plan.first_rows < plan.rows:
            lines.append(
                f"The first size with that power is {plan.first_rows:,}, allowing"
                f" {format_count(plan.first_errors_allowed, 'error')}; some sizes between the two fall short."
            )
    if plan.counted != "rows":
        lines.append(f"Only {printable(plan.counted)} count: divide by their share of your data to get all the rows.")
    if "each class" in plan.counted and plan.chance is not None:
        lines.append("The chance is for one class. For all to pass together, ask for more power.")
    return lines


def _cell(value: Any, *, is_lower: bool = False) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return percent(value, "down" if is_lower else "up")
    return f"{value:,}" if value < 10**16 else decimal_text(value, "down" if is_lower else "up")


def class_heading(answer: SampleComplexity | ProvableError) -> str:
    low, high = _cell(answer.vc_lower, is_lower=True), _cell(answer.vc_upper)
    dimension = (
        high if answer.vc_lower == answer.vc_upper else f"{low} to {high}" if answer.vc_lower else f"at most {high}"
    )
    size = "" if answer.log_size is None else f"; ln of its size at most {decimal_text(answer.log_size, 'up')}"
    capacity, described = f"VC dimension {dimension}{size}", printable(answer.description)
    return f"For {described}:" if described.endswith(capacity) else f"For {described} ({capacity}):"


def complexity_text(answer: SampleComplexity | ProvableError) -> str:
    notes = (paragraph(line, indent="  ") for line in complexity_notes(answer))
    table = text_table(*complexity_table(answer), left=2)
    return "\n".join([paragraph(class_heading(answer)), paragraph(str(answer)), "", table, "", *notes])


def complexity_table(answer: SampleComplexity | ProvableError) -> tuple[list[str], list[list[str]]]:
    settings: list[Figures[Any]] = list(answer.settings.values())
    rows = [
        [name, words, *(_cell(figures.by_theorem.get(name)) for figures in settings)]
        for name, words in _THEOREMS.items()
        if any(name in figures.by_theorem for figures in settings)
    ]
    if any(figures.lower is not None for figures in settings):
        rows.append(
            ["lower bound", "below this, no learner succeeds", *(_cell(f.lower, is_lower=True) for f in settings)]
        )
    heading = "rows that suffice, by" if isinstance(answer, SampleComplexity) else "ε guaranteed, by"
    return ["theorem", heading, *answer.settings], rows


def complexity_notes(answer: SampleComplexity | ProvableError) -> list[str]:
    return [
        *_SETTINGS,
        *([_CLOSURE] if "closure-exact" in answer.settings["realizable"].by_theorem else []),
        "These are for two labels, independent rows and the worst distribution. Most data needs fewer rows.",
    ]
