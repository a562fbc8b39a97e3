"""Hashes of what cannot be recomputed. They show slips and edits, and are no signatures."""

import hashlib
import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from atmost._support.documents import Document, to_document
from atmost.certificate.claim import Claim
from atmost.certificate.verdict import Outcome

SEAL = "statement_sha256"
# The hash of any notes is part of the provenance, and so is sealed with it.
NOTES_SEAL = "notes_sha256"
_PLAIN = (str, int)


def statement_digest(
    delta: Fraction,
    claims: Sequence[Claim],
    requirements: Sequence[Outcome],
    assumptions: Sequence[str],
    provenance: Document,
) -> str:
    """Of all that a certificate's bounds and verdict are derived from, or are about.

    Counts alone cannot show that a failed requirement was deleted, or that a recall was renamed as a precision.
    Released files hold this hash, so what goes into it must never change.
    """
    return digest(
        [
            delta,
            [[c.quantity, c.scope, c.method, c.evidence, c.delta, c.side] for c in claims],
            [[r.text, r.scope, r.method, r.evidence, r.pass_delta, r.fail_delta] for r in requirements],
            assumptions,
            {key: fact for key, fact in provenance.items() if key not in (SEAL, "version")},
        ]
    )


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever its layout and the order of its keys."""
    return hashlib.sha256(json.dumps(_plain_numbers(to_document(value)), sort_keys=True).encode()).hexdigest()


def _plain_numbers(value: Any) -> Any:
    """Tools that pass JSON along may write 2.0 as 2."""
    if isinstance(value, dict):
        return {key: member if type(member) in _PLAIN else _plain_numbers(member) for key, member in value.items()}
    if isinstance(value, list):
        return [member if type(member) in _PLAIN else _plain_numbers(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
