"""Writing files so that a kill or a full disk loses nothing."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from stipula.documents.files import DISK
from stipula.errors import InputError, Location

if TYPE_CHECKING:
    from filelock import BaseFileLock

STAGING_SUFFIX = ".stipula-tmp"

_FLUSHING_THREADS = 16


def dump_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


@cache
def _lock_for(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # imports asyncio, which readers should not pay for

    # Kept out of the user's tree, and apart for each user.
    key = hashlib.sha256(os.fsencode(Path.home()) + b"\0" + os.fsencode(path)).hexdigest()
    return FileLock(Path(tempfile.gettempdir(), f"stipula-{key[:32]}.lock"))


@contextmanager
def locked(paths: Iterable[Path]) -> Iterator[None]:
    """Keep other Stipula processes from writing these files or folders. It may be nested."""
    with ExitStack() as stack:
        for path in sorted(set(map(DISK.real, paths))):
            stack.enter_context(_lock_for(path))
        yield


def write_atomic(path: Path, text: str) -> None:
    if path.exists() and not path.is_file() and not path.is_dir():
        path.write_text(text, encoding="utf-8")  # a pipe or a device, such as /dev/stdout
        return
    with locked([path]):
        replace_files({DISK.real(path): text})


def replace_files(texts: Mapping[Path, str]) -> None:
    """Write all files aside, and move them into place only when every one is whole.

    The caller holds a lock on them, so the next run simply reuses what a killed one left aside.
    """
    staged = {path: path.with_name(f".{path.name}{STAGING_SUFFIX}") for path in texts}
    started: list[Path] = []
    folders: set[Path] = set()
    try:
        for path, text in texts.items():
            if path.parent not in folders:
                path.parent.mkdir(parents=True, exist_ok=True)
                folders.add(path.parent)
            started.append(staged[path])
            _write_new(staged[path], text)
        # The disk takes many flushes at once in about the time of one.
        with ThreadPoolExecutor(_FLUSHING_THREADS) as pool:
            flushes = {path: pool.submit(_flush, staged[path]) for path in texts}
            for path, flush in flushes.items():
                flush.result()
                if path.exists():
                    shutil.copymode(path, staged[path])
        for path in texts:
            staged[path].replace(path)
        started.clear()
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise InputError(Location(DISK.name(path)), reason) from error
    finally:
        for leftover in started:
            if os.path.lexists(leftover):
                leftover.unlink()


def _write_new(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)  # never write through a link that lies in the way
    with path.open("xb") as file:
        # In an ASCII locale, Python leaves the UTF-8 of an argument undecoded.
        file.write(text.encode(errors="surrogateescape"))


def _flush(path: Path) -> None:
    with path.open("rb+", buffering=0) as file:
        os.fsync(file.fileno())
