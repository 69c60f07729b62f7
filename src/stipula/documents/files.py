"""Where files come from."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from stipula.documents.limits import MAX_FILE_BYTES
from stipula.errors import InputError, Location

_NEVER_SOURCES = ("node_modules", "site-packages", "__pycache__")


class Files(Protocol):
    """A tree of files: the disk, or a git revision under the paths of its work tree."""

    def read_bytes(self, path: Path) -> bytes: ...

    def is_file(self, path: Path) -> bool: ...

    def is_dir(self, path: Path) -> bool: ...

    def walk(self, folder: Path) -> list[Path]:
        """List the files below `folder`, sorted, without hidden ones and installed packages."""

    def real(self, path: Path) -> Path:
        """Find the absolute path that reading `path` would really open."""

    def name(self, path: Path) -> str:
        """Say what to call the file in messages."""


def absolute(path: Path) -> Path:
    """Make a path absolute and free of `..`, but leave its symbolic links alone."""
    return Path(os.path.normpath(path.absolute()))


def path_text(path: Path) -> str:
    """Spell a path as text, even in an ASCII locale, where Python leaves its UTF-8 undecoded."""
    return os.fsencode(path.as_posix()).decode(errors="surrogateescape")


def native_path(text: str) -> Path:
    """Undo `path_text`."""
    return Path(os.fsdecode(text.encode(errors="surrogateescape")))


def display_name(path: Path) -> str:
    """Name a file from the current folder, if it lies below that."""
    full = absolute(path)
    if full.is_relative_to(Path.cwd()):
        return path_text(full.relative_to(Path.cwd()))
    return path_text(path)


def is_skipped(parts: Iterable[str]) -> bool:
    return any(part.startswith(".") or part in _NEVER_SOURCES for part in parts)


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            Location(name), f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
        )


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(Location(display_name(path)), f"cannot be read: {error.strerror}")


class _Disk:
    """Reads files from the file system."""

    def read_bytes(self, path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise unreadable(path, error) from error
        check_size(len(data), self.name(path))
        return data

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)  # noqa: PTH113 - Path raises on a name that is too long

    def is_dir(self, path: Path) -> bool:
        return os.path.isdir(path)  # noqa: PTH112

    def walk(self, folder: Path) -> list[Path]:
        found: list[Path] = []
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not is_skipped([name])]
            found += (Path(parent, name) for name in names if not is_skipped([name]))
        return sorted(found, key=Path.as_posix)

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def name(self, path: Path) -> str:
        return display_name(path)


DISK: Files = _Disk()
