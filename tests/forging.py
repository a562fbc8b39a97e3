"""Editing a saved result as a careful forger would, to reach the checks behind its seal."""

import json

from atmost import Certificate
from atmost.certificate.seal import SEAL, statement_digest


def reseal(document):
    saved = Certificate.from_json(json.dumps(document))
    parts = saved.delta, saved.claims, saved.requirements, saved.assumptions, saved.provenance
    document["provenance"][SEAL] = statement_digest(*parts)
