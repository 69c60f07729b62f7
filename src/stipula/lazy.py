"""Package exports that load on first use, so that a command pays only for what it runs."""

import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module


def exports(package: str, modules: Mapping[str, Iterable[str]]) -> Callable[[str], object]:
    """Make a `__getattr__` for `package` that imports each name from the module that lists it."""
    homes = {name: module for module, names in modules.items() for name in names}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find
