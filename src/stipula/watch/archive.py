"""The versions that watched servers have had, as files that can be committed.

Each server has a folder. It holds one snapshot for each distinct version, named by its digest, and
`versions.json`, which says when each was seen and which one is accepted.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from stipula.documents.document import Document, Place
from stipula.documents.format_numbers import check_format
from stipula.documents.json_types import JsonValue
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, replace_files
from stipula.project.config import find_project

FORMAT = 1

_INDEX = "versions.json"
_DIGEST_LENGTH = 32
_DIGEST = re.compile(f"[0-9a-f]{{{_DIGEST_LENGTH}}}")
_PORTABLE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,59}")


def find_default_archive() -> Path:
    """Return the folder of the history. It is not below `.stipula/`, since git ignores that."""
    project = find_project()
    root = project.root if project else Path.cwd()
    return root / ".stipula-watch"


def digest_of(value: JsonValue) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


@dataclass(frozen=True)
class Sighting:
    """Says when a server was first seen with a version, or was seen to return to it."""

    digest: str
    time: str


@dataclass
class ServerArchive:
    """The versions that one server has had, oldest first.

    A version's number is its position, counted from 1. Each change is saved at once, and replaces
    the files atomically.
    """

    folder: Path
    name: str
    versions: list[Sighting] = field(default_factory=list)
    accepted: int = 1

    @classmethod
    def of(cls, archive: Path, name: str) -> Self:
        """Open the versions of a server, of which there may be none yet."""
        folder = archive / _name_folder(name)
        if (folder / _INDEX).exists():
            return cls.read(folder)
        return cls(folder, name)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the versions in a server's folder. Raises `InputError` if its index is damaged."""
        document = read_document(folder / _INDEX)
        index = document.data if isinstance(document.data, dict) else {}
        check_format(index.get("format"), FORMAT, Place(document))
        try:
            versions = [Sighting(str(one["digest"]), str(one["time"])) for one in index["versions"]]
            is_sound = all(_DIGEST.fullmatch(version.digest) for version in versions)
            if is_sound and index["accepted"] in range(1, len(versions) + 1):
                return cls(folder, str(index["server"]), versions, int(index["accepted"]))
        except (KeyError, TypeError):
            pass
        raise Place(document).error("is damaged: restore it, or delete its folder to start anew")

    @property
    def has_changed(self) -> bool:
        """Whether the latest version differs from the accepted one."""
        return self.versions[-1].digest != self.versions[self.accepted - 1].digest

    def snapshot(self, number: int) -> Document:
        return read_document(self.folder / f"{self.versions[number - 1].digest}.json")

    def add(self, digest: str, snapshot: JsonValue) -> None:
        """Keep this version, unless it is the latest."""
        if self.versions and self.versions[-1].digest == digest:
            return
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.versions.append(Sighting(digest, now))
        path = self.folder / f"{digest}.json"
        if path.exists():  # The server has had this version before.
            self._save({})
        else:
            self._save({path: dump_json(snapshot)})

    def accept_latest(self) -> None:
        if self.accepted != len(self.versions):
            self.accepted = len(self.versions)
            self._save({})

    def _save(self, snapshots: dict[Path, str]) -> None:
        index = {
            "format": FORMAT,
            "server": self.name,
            "accepted": self.accepted,
            "versions": [asdict(version) for version in self.versions],
        }
        replace_files({**snapshots, self.folder / _INDEX: dump_json(index)})


def list_archived_servers(archive: Path) -> list[ServerArchive]:
    return [ServerArchive.read(index.parent) for index in sorted(archive.glob(f"*/{_INDEX}"))]


def _name_folder(name: str) -> str:
    """Choose a folder's name that is valid on every system, and is this server's alone.

    A hash keeps apart the names that differ only in case, or in characters that a file system
    refuses.
    """
    if _PORTABLE_NAME.fullmatch(name):
        return name
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "server"
    return f"{stem}-.{digest_of(name)[:12]}"
