"""Remembers slow results in `.stipula/cache`, so that a `regen` with nothing to do is quick."""

import hashlib
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from stipula.documents import DISK, Json, locked, replace_files
from stipula.errors import StipulaError


@cache
def _installation() -> list[object]:
    """Changes whenever our code does, or a package is installed or removed."""
    package = Path(__file__).parents[1]
    own = [path for path in DISK.walk(package) if path.suffix != ".pyc"]
    libraries = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    stamps = [
        (os.fspath(path), path.stat().st_mtime_ns) for path in own + libraries if path.exists()
    ]
    return [sys.version, stamps]


class Cache:
    def __init__(self, root: Path, *, read_only: bool) -> None:
        self._folder = DISK.real(root) / ".stipula" / "cache"
        self._read_only = read_only

    def get(self, slot: str, inputs: Json, compute: Callable[[], Json]) -> Json:
        """What `compute` gives, which must be JSON and depend on `inputs` alone."""
        path = self._folder / f"{slot}.json"
        key = hashlib.sha256(json.dumps([_installation(), inputs]).encode()).hexdigest()
        with suppress(OSError, ValueError):
            stored_key, _, stored = path.read_bytes().partition(b"\n")
            if stored_key == key.encode():
                return json.loads(stored)
        value = compute()
        self._store({self._folder / ".gitignore": "*\n", path: f"{key}\n{json.dumps(value)}"})
        return value

    def _store(self, texts: dict[Path, str]) -> None:
        # A link in a checkout could lead these writes anywhere.
        if not self._read_only and DISK.real(self._folder) == self._folder:
            with suppress(StipulaError), locked([self._folder]):
                replace_files(texts)
