"""Claims, requirements, the δ budget, JSON and verification.

A certificate records facts, and everything else in it is derived from them through the closed table of methods:

    claim = derive_claim("error", "binomial", {"rows": 1000, "errors": 12}, delta)
    test = Test(parse_requirement("error<=2%"), "binomial", {"rows": 1000, "errors": 12})
    certificate = issue([claim], delta, tests=[test], assumptions=[INDEPENDENT_ROWS], provenance={...})
"""

from atmost.certificate.certificate import (
    FIXED_MODEL,
    INDEPENDENT_GROUPS,
    INDEPENDENT_ROWS,
    Certificate,
    is_of_first_release,
    issue,
)
from atmost.certificate.certified import Certified
from atmost.certificate.claim import Claim, Sides, derive_claim
from atmost.certificate.quantities import QUANTITIES
from atmost.certificate.requirements import Requirement, parse_requirement, parse_requirements
from atmost.certificate.result import SavedResult
from atmost.certificate.verdict import Outcome, Test, Verdict

__all__ = [
    "FIXED_MODEL",
    "INDEPENDENT_GROUPS",
    "INDEPENDENT_ROWS",
    "QUANTITIES",
    "Certificate",
    "Certified",
    "Claim",
    "Outcome",
    "Requirement",
    "SavedResult",
    "Sides",
    "Test",
    "Verdict",
    "derive_claim",
    "is_of_first_release",
    "issue",
    "parse_requirement",
    "parse_requirements",
]
