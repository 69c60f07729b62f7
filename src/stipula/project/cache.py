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
from stipula.documents.pointers import Json
from stipula.documents.writing import locked, replace_files
from stipula.errors import StipulaError

_PACKAGE = Path(__file__).parents[1]


@cache
def _installation() -> Json:
    """Changes whenever our code does, or a package is installed or removed."""
    own = [f"{folder}/{name}" for folder, _, names in os.walk(_PACKAGE) for name in names]
    libraries = [entry for entry in sys.path if entry.endswith("-packages")]
    paths = [Path(name) for name in own + libraries if not name.endswith(".pyc")]
    return [sys.version, sorted(path.stat().st_mtime_ns for path in paths if path.exists())]


def _key(inputs: Json) -> str:
    return hashlib.sha256(json.dumps([_installation(), inputs]).encode()).hexdigest()


class Cache:
    def __init__(self, root: Path, *, read_only: bool) -> None:
        self._folder = DISK.real(root) / ".stipula" / "cache"
        self._read_only = read_only

    def get(self, slot: str, inputs: Json, compute: Callable[[], Json]) -> Json:
        """What `compute` gives, which must be JSON and depend on `inputs` alone."""
        file, key = self._folder / f"{slot}.json", _key(inputs)
        with suppress(OSError, ValueError, StipulaError):
            stored_key, _, stored = DISK.read_bytes(file).partition(b"\n")
            if stored_key == key.encode():
                return json.loads(stored)
        value = compute()
        # A link in a checkout could lead these writes anywhere.
        if not self._read_only and DISK.real(self._folder) == self._folder:
            text = f"{key}\n{json.dumps(value)}"
            with suppress(StipulaError), locked([self._folder]):
                replace_files({self._folder / ".gitignore": "*\n", file: text})
        return value
