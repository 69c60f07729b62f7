"""All that the last `regen` read and wrote. While that stands, there is nothing to load or do."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from stipula.documents.files import DISK
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project.cache import Cache

_Answer = TypeVar("_Answer")
_SLOT = "receipt"


def _digest(answer: object) -> str:
    return hashlib.sha256(
        answer if isinstance(answer, bytes) else ascii(answer).encode()
    ).hexdigest()


def _circumstances(root: Path) -> Json:
    return [os.fspath(root), os.environ.get("STIPULA_ALLOW_REFS")]


class WatchedDisk:
    """The disk, noting every answer that it gives."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], str] = {}

    def read_bytes(self, path: Path) -> bytes:
        return self._ask(DISK.read_bytes, path)

    def is_file(self, path: Path) -> bool:
        return self._ask(DISK.is_file, path)

    def is_dir(self, path: Path) -> bool:
        return self._ask(DISK.is_dir, path)

    def walk(self, folder: Path) -> list[Path]:
        return self._ask(DISK.walk, folder)

    def real(self, path: Path) -> Path:
        return self._ask(DISK.real, path)

    def name(self, path: Path) -> str:
        return DISK.name(path)

    def keep_receipt(self, root: Path) -> None:
        answers = [[*question, answer] for question, answer in self._answers.items()]
        Cache(root, read_only=False).put(_SLOT, _circumstances(root), answers)

    def _ask(self, question: Callable[[Path], _Answer], path: Path) -> _Answer:
        answer = question(path)
        self._answers[question.__name__, os.fspath(path)] = _digest(answer)
        return answer


def is_unchanged(start: Path) -> bool:
    """Whether the project at or above `start` is as its last `regen` left it."""
    for root in (start, *start.parents):
        if (root / "stipula.toml").exists() or (root / "pyproject.toml").exists():
            answers = Cache(root, read_only=True).find(_SLOT, _circumstances(root))
            return answers is not None and all(_still_holds(*answer) for answer in answers)
    return False


def _still_holds(question: str, path: str, digest: str) -> bool:
    try:
        return _digest(getattr(DISK, question)(Path(path))) == digest
    except StipulaError:
        return False
