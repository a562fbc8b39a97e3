"""A monitor's verdict, for the terminal."""

from atmost._support.numbers import exact_percent
from atmost._support.text import counted
from atmost.report.text import assumptions_text, paragraph
from atmost.report.threshold import about
from atmost.workflows.watch import Monitor
from atmost.workflows.watch.ledger import Ledger
from atmost.workflows.watch.run import rows_to_decide

_STATUS = {"pass": "is proved", "fail": "is refuted", "undecided": "is neither proved nor refuted"}


def watch_text(monitor: Monitor) -> str:
    certificate, rows = monitor.certificate, counted(monitor.rows, "row")
    confidence = f"{exact_percent(certificate.confidence)} confidence"
    lines = [f"{monitor.verdict.upper()} after {rows}   ({confidence}, wherever the reading stops)"]
    lines += [f"  {outcome.text} {_STATUS[outcome.status]}" for outcome in certificate.requirements]
    lines += ["", f"With {confidence}:", *(f"  {claim}" for claim in certificate.claims), ""]
    if len(certificate.claims) > 1:
        lines.append(paragraph("These bounds share δ so as to hold together, so one may miss a limit that passed."))
    if monitor.verdict == "undecided":
        needed = rows_to_decide(monitor)
        outlook = "" if needed is None else f" At the rate so far, a verdict takes about {about(needed)} in all."
        lines.append(paragraph(f"The input ended first.{outlook} With --state, a later run goes on from here."))
    if seeds := {stretch.seed for stretch in Ledger.of(monitor).stretches if stretch.seed is not None}:
        lines.append(f"The rows were shuffled, with seed {', '.join(map(str, sorted(seeds)))}.")
    return "\n".join([*lines, assumptions_text(certificate.assumptions)])
