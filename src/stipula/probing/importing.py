"""Imports the user's code into this process."""

import logging
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stipula.errors import StipulaError


def import_object(target: str, folder: Path) -> Any:
    """Import `module:attribute`, looking in `folder`, its `src` and the current folder first.

    The folders stay on `sys.path`, since the user's code may import more as it runs.
    """
    first = [str(folder), str(Path.cwd())]
    sys.path[:0] = [entry for entry in dict.fromkeys(first) if entry not in sys.path]
    if (folder / "src").is_dir() and str(folder / "src") not in sys.path:
        sys.path.append(str(folder / "src"))
    with users_code(target):
        return pkgutil.resolve_name(target)


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Run code that may raise anything, and that may set up logging for the whole process."""
    root = logging.getLogger()
    handlers = root.handlers.copy()
    level = root.level
    try:
        yield
    except (Exception, SystemExit) as error:
        raise StipulaError(f"cannot load {name}: {error!r}") from error
    finally:
        root.handlers = handlers
        root.setLevel(level)


@contextmanager
def environment_with(variables: dict[str, str]) -> Iterator[None]:
    """Set these variables for the length of a block."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
