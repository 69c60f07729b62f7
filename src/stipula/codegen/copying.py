"""Stipula's own modules that generated packages need when they run.

Generated code never imports Stipula, so those modules are copied into the folder `_runtime`. Each
keeps its path below `stipula/` and imports the others relatively, so that its text never changes.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

RUNTIME_FOLDER = "_runtime"

_STIPULA = Path(__file__).parents[1]
# Each project has its own rules on line length, on imports and on catching every exception.
_NOQA = "# ruff: noqa: BLE001, E501, I001, RUF100, TID252\n"


class PackagePart(NamedTuple):
    """What the models, the client or the service add to a generated package."""

    files: dict[str, str]
    """The generated files, by their paths in the package."""
    copied: Sequence[str]
    """The modules and folders of Stipula that they import, such as `serialising/styles.py`."""
    requirements: Sequence[str]
    """The lines that they add to `requirements.txt`."""


def copy_runtime(copied: Iterable[str]) -> dict[str, str]:
    """Return the text of each copy, by its path in the folder that holds `_runtime`."""
    files: dict[str, str] = {}
    for name in copied:
        files |= _read_modules(name)
    return files


@cache
def _read_modules(name: str) -> dict[str, str]:
    source = _STIPULA / name
    paths = [source]
    if source.is_dir():
        paths = sorted(source.rglob("*.py"))
    files = {}
    for path in paths:
        copy = PurePosixPath(RUNTIME_FOLDER, path.relative_to(_STIPULA).as_posix())
        files[str(copy)] = _NOQA + path.read_text("utf-8")
        # An `__init__.py` is left empty, because ours may import modules that are not copied.
        for folder in copy.parents[:-1]:
            files[f"{folder}/__init__.py"] = ""
    return files
