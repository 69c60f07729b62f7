"""Reads and writes releases, which are the frozen versions of a contract."""

import codecs
import os
import re
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from packaging.version import Version

from stipula.contract.model import Contract
from stipula.contract.release_format import RELEASE_FORMAT, check_release, parse_version
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, locked, write_atomic
from stipula.errors import InputError, Location
from stipula.sources.loading import contract_in
from stipula.sources.source_files import SourceFiles
from stipula.stack import cached_property

# How `write_release` starts a file. Most commands need no more than this of an old release.
_HEADER = re.compile(
    rf'\{{\s*"format": {RELEASE_FORMAT},'
    r'\s*"version": "(?P<version>[\w.+-]+)",'
    r'\s*"date": "(?P<date>\d{4}-\d\d-\d\d)",'.encode()
)
_LAYOUT = b" \t\r\n" + codecs.BOM_UTF8


@dataclass(frozen=True, eq=False)
class Release:
    """One stored version of a contract.

    Listing releases is cheap, because a file is parsed only when its content is asked for.
    """

    version: str
    date: str
    digest: str
    """A hash of the file, which stays the same when git or an editor lays it out anew."""
    path: Path
    files: Files = field(repr=False)

    @cached_property
    def document(self) -> Document:
        return _read_whole(self.path, self.files)

    @property
    def credit(self) -> str | None:
        credit: str | None = self.document.data.get("credit")
        return credit

    @cached_property
    def contract(self) -> Contract:
        return contract_in(SourceFiles(self.document))


def read_releases(folder: Path, files: Files = DISK) -> list[Release]:
    """List the releases in `folder`, from the lowest version to the highest."""
    paths = [path for path in files.walk(folder) if path.suffix == ".json"]
    releases = [_read_header(path, files) for path in paths]
    releases.sort(key=lambda release: Version(release.version))
    for earlier, later in pairwise(releases):
        if Version(earlier.version) == Version(later.version):
            message = f"{earlier.document.name} holds the same version"
            raise Place(later.document, "/version").error(message)
    return releases


def _read_header(path: Path, files: Files) -> Release:
    content = files.read_bytes(path)
    digest = sha256(content.translate(None, _LAYOUT)).hexdigest()
    header = _HEADER.match(content)
    if header and parse_version(header["version"].decode()):
        return Release(header["version"].decode(), header["date"].decode(), digest, path, files)
    # A formatter has rearranged the file, or it is damaged.
    stored = _read_whole(path, files).data
    return Release(stored["version"], stored["date"], digest, path, files)


def _read_whole(path: Path, files: Files) -> Document:
    document = read_document(path, files)
    check_release(document)
    return document


def write_release(
    folder: Path, contract: Contract, version: str, date: str, credit: str | None
) -> Path:
    """Freeze `contract` as a new file in `folder`, and return that file."""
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
