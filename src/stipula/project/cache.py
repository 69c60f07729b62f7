"""Remembers slow results in `.stipula/cache`, so that only what was edited is done again."""

import hashlib
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.documents.writing import locked, replace_files
from stipula.errors import StipulaError

_PACKAGE = Path(__file__).parents[1]


@cache
def _describe_installation() -> str:
    """Return a text that changes whenever our code does, or a package is installed or removed."""
    paths = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    for folder, _, names in os.walk(_PACKAGE):
        paths += [Path(folder, name) for name in names if not name.endswith(".pyc")]
    times = sorted(path.stat().st_mtime_ns for path in paths if path.exists())
    return f"{sys.version} {times}"


class Cache:
    """Keeps one value in each slot, under a hash of all that the value was computed from."""

    def __init__(self, root: Path, *, read_only: bool) -> None:
        self._folder = DISK.real(root) / ".stipula" / "cache"
        self._read_only = read_only

    def get(self, slot: str, inputs: object, compute: Callable[[], JsonObject]) -> JsonObject:
        """Return what `compute` gives, which must depend on the JSON value `inputs` alone."""
        file = self._folder / f"{slot}.json"
        key = hashlib.sha256(json.dumps([_describe_installation(), inputs]).encode()).hexdigest()
        with suppress(OSError, ValueError, StipulaError):
            stored_key, _, stored = DISK.read_bytes(file).partition(b"\n")
            if stored_key == key.encode():
                remembered: JsonObject = json.loads(stored)
                return remembered

        value = compute()
        # A link in a checkout could lead these writes anywhere.
        if not self._read_only and DISK.real(self._folder) == self._folder:
            text = f"{key}\n{json.dumps(value)}"
            with suppress(StipulaError), locked([self._folder]):
                replace_files({self._folder / ".gitignore": "*\n", file: text})
        return value
