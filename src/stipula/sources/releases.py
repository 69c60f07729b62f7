"""A contract's frozen versions."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from packaging.version import Version

from stipula.contract.model import Contract
from stipula.contract.release_format import RELEASE_FORMAT, check_release
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, locked, write_atomic
from stipula.errors import InputError, Location
from stipula.sources.loading import contract_in
from stipula.sources.source_files import SourceFiles
from stipula.stack import cached_property


@dataclass(frozen=True, eq=False)
class Release:
    version: str
    date: str
    credit: str | None
    document: Document = field(repr=False)

    @cached_property
    def contract(self) -> Contract:
        return contract_in(SourceFiles(self.document))


def read_releases(folder: Path, files: Files = DISK) -> list[Release]:
    """Oldest first, by version."""
    releases = [_read(path, files) for path in files.walk(folder) if path.suffix == ".json"]
    releases.sort(key=lambda release: Version(release.version))
    for earlier, later in pairwise(releases):
        if Version(earlier.version) == Version(later.version):
            message = f"{earlier.document.name} holds the same version"
            raise Place(later.document, "/version").error(message)
    return releases


def _read(path: Path, files: Files) -> Release:
    document = read_document(path, files)
    check_release(document)
    data = document.data
    return Release(data["version"], data["date"], data.get("credit"), document)


def write_release(
    folder: Path, contract: Contract, version: str, date: str, credit: str | None
) -> Path:
    path = folder / f"{version}.json"
    stored = {
        "format": RELEASE_FORMAT,
        "version": version,
        "date": date,
        "credit": credit,
        "contract": contract.frozen,
    }
    with locked([path]):
        if os.path.lexists(path):
            raise InputError(Location(DISK.name(path)), "exists, and a release is never rewritten")
        write_atomic(path, dump_json(stored))
    return path
