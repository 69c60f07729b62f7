"""Keeps a short command from spending most of its time on imports."""

import sys
from importlib import import_module

# DeepDiff imports each of these if it is installed, so that it can compare their types too.
_OPTIONAL_FOR_DEEPDIFF = ("numpy", "pandas", "polars", "pydantic", "pydantic.main")


def import_deepdiff_for_json() -> None:
    """Import DeepDiff without the libraries whose values no JSON document holds.

    They take longer to import than a usual document takes to compare. Only a command may do
    this, because DeepDiff then stays without them for the rest of the process.
    """
    hidden = [name for name in _OPTIONAL_FOR_DEEPDIFF if name not in sys.modules]
    modules: dict[str, object] = sys.modules  # type: ignore[assignment]
    modules.update(dict.fromkeys(hidden))  # None makes the import fail, as if it were absent
    try:
        import_module("deepdiff")
    finally:
        for name in hidden:
            del modules[name]
