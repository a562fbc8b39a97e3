"""The closed table of what a claim can be about."""

from dataclasses import dataclass
from typing import Literal

from atmost.errors import InputError

Side = Literal["upper", "lower"]


@dataclass(frozen=True)
class Quantity:
    """
    Attributes:
        words: Its name in a sentence.
        side: The bound that is good news, and so the one that a requirement asks for. None if either may be.
        is_share: Whether it prints as a percentage.
        can_be_required: Whether the requirement grammar knows it by this name.
    """

    words: str
    side: Side | None
    is_share: bool = True
    can_be_required: bool = True


QUANTITIES = {
    "error": Quantity("true error", "upper"),
    "accuracy": Quantity("accuracy", "lower"),
    "precision": Quantity("precision", "lower"),
    "recall": Quantity("recall", "lower"),
    "fpr": Quantity("false positive rate", "upper"),
    "fnr": Quantity("false negative rate", "upper"),
    "specificity": Quantity("specificity", "lower"),
    "f1": Quantity("F1", "lower"),
    "balanced_accuracy": Quantity("balanced accuracy", "lower"),
    "group_error": Quantity("mean error within a group", "upper"),
    "kept_error": Quantity("error on the rows kept", "upper"),
    "mean": Quantity("mean", None, is_share=False),
    "group_mean": Quantity("mean within a group", None, is_share=False),
    "error_difference": Quantity("difference in error", None, can_be_required=False),
    "accuracy_difference": Quantity("difference in accuracy", None, can_be_required=False),
    "mean_difference": Quantity("difference in mean", None, is_share=False, can_be_required=False),
    "best_group_error": Quantity("lowest mean error within a group of any member", "lower", can_be_required=False),
    "best_error": Quantity("lowest true error of any member", "lower", can_be_required=False),
}


def quantity_named(name: str) -> Quantity:
    if name not in QUANTITIES:
        raise InputError(f"the quantity {name!r} is unknown to this release of atmost")
    return QUANTITIES[name]
