"""Taking a private part away from Numba, as a later version might."""

import inspect
import sys
from pkgutil import resolve_name
from types import ModuleType


def hide(hook):
    """From now on only Numba itself, which may need it, can get the attribute with this name."""
    name = hook.replace(":", ".").rpartition(".")[2]
    owner = resolve_name(hook[: -len(name) - 1])

    def check(attribute):
        if attribute == name and not sys._getframe(2).f_globals["__name__"].startswith(("numba.", "inspect")):
            raise AttributeError(name)

    if isinstance(owner, ModuleType):

        class Module(type(owner)):
            def __getattribute__(self, attribute):
                check(attribute)
                return super().__getattribute__(attribute)

        owner.__class__ = Module
        return
    owner = owner if isinstance(owner, type) else type(owner)
    if owner.__name__ == "CPUTargetOptions" and name != "no_cpython_wrapper":
        # Numba can do without these, and then refuses them.
        delattr(next(base for base in owner.__mro__ if name in vars(base)), name)
        return
    original = inspect.getattr_static(owner, name, None)

    class Attribute:
        def __get__(self, instance, cls):
            check(name)
            if original is None:
                return vars(instance)[name]
            return original.__get__(instance, cls) if hasattr(original, "__get__") else original

        def __set__(self, instance, value):
            check(name)
            vars(instance)[name] = value

    setattr(owner, name, Attribute())
