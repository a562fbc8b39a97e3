"""Finding what is fitted already inside a scikit-learn estimator, without importing scikit-learn."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_MOST_OBJECTS = 20_000


def fitted_parts(estimator: Any) -> Iterator[str]:
    """The names of the fitted estimators that this one is or holds: as steps, as parameters or inside functions."""
    waiting, seen = [estimator], dict[int, Any]()
    while waiting and len(seen) < _MOST_OBJECTS:
        if id(part := waiting.pop()) in seen or isinstance(part, type | ModuleType):
            continue
        seen[id(part)] = part
        if _is_fitted(part):
            yield type(part).__name__
        else:
            waiting += _members(part)


def _is_fitted(part: Any) -> bool:
    attributes = getattr(part, "__dict__", {})
    if not callable(getattr(type(part), "fit", None)):
        return False
    if any(name.endswith("_") and not name.startswith("__") for name in attributes):
        return True
    # A wrapper answers for its last step, which may need no fitting, so its members are asked instead.
    is_wrapper = attributes.keys() & {"steps", "transformer_list", "estimator"}
    with suppress(AttributeError):
        return not is_wrapper and part.__sklearn_tags__().requires_fit and bool(part.__sklearn_is_fitted__())
    return False


def _members(part: Any) -> Iterable[Any]:
    if isinstance(part, Mapping):
        return part.values()
    if isinstance(part, list | tuple | set):
        return (each for each in part if not isinstance(each, int | float | str))
    if isinstance(part, MethodType):
        return [part.__self__]
    if isinstance(part, functools.partial):
        return [part.func, part.args, part.keywords]
    if isinstance(part, FunctionType):
        return [part.__defaults__, *_captured(part)]
    return getattr(part, "__dict__", {}).values()


def _captured(function: FunctionType) -> Iterator[Any]:
    """What a function takes from around it, but for the functions of other modules."""
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents
    for each in map(function.__globals__.get, _names(function.__code__)):
        if not isinstance(each, FunctionType) or each.__globals__ is function.__globals__:
            yield each


def _names(code: CodeType) -> Iterator[str]:
    """Comprehensions and inner functions have code of their own."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
