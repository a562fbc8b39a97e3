"""A monitor's verdict, in words that the terminal and the page share."""

from atmost._support.numbers import exact_percent
from atmost._support.text import format_count, format_list
from atmost.report.certificate import claims_text, verdict_text
from atmost.report.text import assumptions_text, notes_text, paragraph, roughly
from atmost.workflows.watch import Monitor
from atmost.workflows.watch.ledger import Ledger
from atmost.workflows.watch.run import rows_to_decide


def watch_text(monitor: Monitor) -> str:
    certificate = monitor.certificate
    parts = [
        verdict_text(certificate),
        notes_text(monitor.notes),
        paragraph(progress_text(monitor)),
        claims_text(certificate),
    ]
    return "\n\n".join(filter(None, [*parts, assumptions_text(certificate.assumptions)]))


def progress_text(monitor: Monitor) -> str:
    seeds = sorted({stretch.seed for stretch in Ledger.of(monitor).stretches if stretch.seed is not None})
    taken = f"{format_count(monitor.rows, 'row')}, " + (
        f"shuffled with seed {format_list(seeds)}" if seeds else "as they came"
    )
    later = format_count(monitor._trial.later_rows, "later row")
    if monitor._changes() and monitor._trial.later_rows:
        return f"It had passed after {taken}, and was refuted within {later}."
    if monitor.verdict != "undecided":
        text = f"Stopped after {taken}. The confidence allows for a look after every row."
        if monitor._trial.later_rows:
            text += f" A test of {later}, at a further delta of {exact_percent(monitor._delta)}, has not refuted it."
        return text
    needed = rows_to_decide(monitor)
    outlook = ""
    if needed is not None:
        outlook = f" At the rate so far, a verdict takes about {format_count(roughly(needed), 'row')} in all."
    return (
        f"The input ended after {taken}.{outlook} With --state, a later run can go on from here."
        " A rerun without the state voids the verdict, since each fresh start is another chance of a false pass."
    )
