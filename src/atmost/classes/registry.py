"""The closed table of hypothesis classes, by the name that files and `--class` use."""

import dataclasses
from importlib import import_module
from typing import Any

from atmost._support.documents import Document, convert
from atmost._support.text import format_list
from atmost.classes.base import BuiltinClass, Hypothesis
from atmost.errors import InputError

# Modules load on demand, so that a command pays for one class only.
CLASSES = {
    "constant": "constants.Constants",
    "coordinate": "coordinates.Coordinates",
    "threshold": "thresholds.Thresholds",
    "interval": "intervals.Intervals",
    "box": "boxes.Boxes",
    "halfspace": "halfspaces.Halfspaces",
    "conjunction": "conjunctions.Conjunctions",
    "cnf": "cnf.CNF",
    "dnf": "dnf.DNF",
    "list": "decision_lists.DecisionLists",
    "tree": "trees.Trees",
}


def class_type(name: object) -> type[BuiltinClass]:
    if not isinstance(name, str) or name not in CLASSES:
        raise InputError(
            f"there is no hypothesis class {name!r}; the classes are {format_list(CLASSES, most=len(CLASSES))}"
        )
    module, _, attribute = CLASSES[name].partition(".")
    found: type[BuiltinClass] = getattr(import_module(f"atmost.classes.{module}"), attribute)
    return found


def class_options(name: object) -> list[str]:
    kind: Any = class_type(name)
    return [field.name for field in dataclasses.fields(kind)]


def class_from_document(document: Document) -> BuiltinClass:
    """The class that {"name": "tree", "depth": 3} describes."""
    name, options = document.get("name"), {key: value for key, value in document.items() if key != "name"}
    known = class_options(name)
    if unknown := [key for key in options if key not in known]:
        raise InputError(
            f"the class {name} has no option {format_list(unknown)}; it takes {format_list(known) or 'none'}"
        )
    return class_type(name)(**options)


def class_to_document(hypothesis_class: BuiltinClass) -> Document:
    name = hypothesis_class._name
    return {"name": name} | {option: getattr(hypothesis_class, option) for option in class_options(name)}


def hypothesis_from_document(document: Document) -> Hypothesis:
    """A saved hypothesis. Its "kind" is the name of its class."""
    return convert(document, class_type(document.get("kind"))._hypothesis, "the hypothesis")


def is_ours(hypothesis_class: object) -> bool:
    """Whether this is a built-in class, as opposed to a user's or a user's subclass of one."""
    return isinstance(hypothesis_class, BuiltinClass) and type(hypothesis_class).__module__.startswith("atmost.")
