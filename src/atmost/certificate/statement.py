"""What the modules that `Certificate` itself uses may know of it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from atmost._support.documents import Document
from atmost.certificate.claim import Claim
from atmost.certificate.verdict import Outcome, Verdict


@dataclass(frozen=True, match_args=False)
class Statement(Protocol):
    confidence: float
    delta: Fraction
    verdict: Verdict | None
    claims: tuple[Claim, ...]
    requirements: tuple[Outcome, ...]
    assumptions: tuple[str, ...]
    provenance: Document
    notes: tuple[str, ...]
