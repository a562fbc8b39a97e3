"""How every page of a certified result ends: what it assumes, how to read it, and how to check it."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from atmost._support.numbers import exact_percent
from atmost.certificate import Certificate
from atmost.certificate.quantities import quantity_named
from atmost.report.page.blocks import Bullets, Code, Section, Terms, sentences
from atmost.report.text import capitalised
from atmost.workflows.learn import Model

_VERDICTS = {
    "pass": "Every requirement is proved, at this confidence.",
    "fail": "At least one requirement is proved not to be met, at this confidence.",
    "undecided": "These rows do not settle it either way. That is not a pass.",
}


def assumptions_section(assumptions: Iterable[str]) -> Section:
    warning = "The data cannot show that these are true. If one is false, there is no guarantee."
    return Section("What this assumes", [sentences(warning), Bullets(list(assumptions))])


def terms_section(result: object, certificate: Certificate) -> Section:
    is_batch = any(claim.method == "finite-population" for claim in certificate.claims)
    quantities = dict.fromkeys(claim.quantity for claim in certificate.claims)
    terms = {capitalised(each.words): each.meaning for each in map(quantity_named, quantities) if each.meaning}
    if is_batch and "True error" in terms:
        terms["True error"] = "The share of wrong answers in the whole batch that these rows were drawn from."
    terms[f"{exact_percent(certificate.confidence)} confidence"] = (
        "The rows are a sample, and a sample can be unlucky. A statement made this way is false for at most"
        f" {exact_percent(certificate.delta)} of samples."
    )
    if isinstance(result, Model):
        terms["Ceiling"] = "This model's error is no higher."
        if result.floor is not None:
            terms["Floor"] = "No model of this kind, on these columns, has a lower error, however it is trained."
    if certificate.verdict is not None:
        terms[certificate.verdict.capitalize()] = _VERDICTS[certificate.verdict]
    return Section("How to read this", [Terms(terms)])


def checking_section(result: object, certificate: Certificate, file: Path) -> Section:
    command = f"atmost verify {shlex.quote(('./' if file.name.startswith('-') else '') + file.name)}"
    commands = [command, f"{command} --data DATA" + " --search" * (isinstance(result, Model) and bool(result.floor))]
    guide = (
        f"Every bound here was recomputed from the counts in {file.name} when this page was made. The counts themselves"
        " were taken on trust. Anyone with that file can recompute the bounds with the first command, and anyone with"
        " the data can count again with the second."
    )
    facts = {"Issued by atmost": "version", "Data fingerprint": "data_sha256"}
    known = {name: str(value) for name, key in facts.items() if (value := certificate.provenance.get(key))}
    return Section("How to check this", [sentences(guide), Code("\n".join(commands)), Terms(known)])
