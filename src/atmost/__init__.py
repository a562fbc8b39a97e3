"""How wrong can a classifier be? Exact learners and certified error.

Only the names listed here are public. They load on first use, so certifying a file never pays for Numba.
"""

from importlib import import_module
from typing import Any

from atmost._support.version import __version__

_SUBPACKAGES = ("bounds", "capacity", "errors", "lab")
_HOMES = {
    "AtmostError": "errors",
    "AtmostWarning": "errors",
    "Certificate": "certificate",
    "Claim": "certificate",
    "ReadOptions": "tables",
    "Fit": "classes.base",
    "Hypothesis": "classes.base",
    "HypothesisClass": "classes.base",
    "Boxes": "classes.boxes",
    "CNF": "classes.cnf",
    "Conjunctions": "classes.conjunctions",
    "Constants": "classes.constants",
    "Coordinates": "classes.coordinates",
    "DNF": "classes.dnf",
    "DecisionLists": "classes.decision_lists",
    "Finite": "classes.finite",
    "Halfspaces": "classes.halfspaces",
    "Intervals": "classes.intervals",
    "Thresholds": "classes.thresholds",
    "Trees": "classes.trees",
    "Model": "workflows.learn",
    "Monitor": "workflows.watch",
    "certify": "workflows.certify",
    "learn": "workflows.learn",
    "load": "workflows.saved",
    "plan": "workflows.plan",
    "sample_complexity": "workflows.plan",
    "select": "workflows.select",
    "threshold": "workflows.threshold",
    "CertifiedClassifier": "estimator",
}
__all__ = ["__version__", *_SUBPACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"atmost.{name}")
    if name in _HOMES:
        return getattr(import_module(f"atmost.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'atmost' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
