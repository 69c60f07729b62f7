"""Keeps the reading of a source inside its project, since a pull request may hold any path."""

import os
from pathlib import Path

from stipula.documents.files import DISK, Files, absolute
from stipula.documents.text import read_text
from stipula.errors import InputError, Location
from stipula.schema.resources import OutsideError

ALLOW_VARIABLE = "STIPULA_ALLOW_REFS"


def boundary_around(folder: Path) -> Path:
    """Find the project or else the repository that `folder` lies in, or else `folder` itself."""
    folder = absolute(folder)
    for parent in (folder, *folder.parents):
        if (parent / "stipula.toml").exists() or (parent / ".git").exists():
            return parent
        pyproject = parent / "pyproject.toml"
        if DISK.is_file(pyproject) and "[tool.stipula" in read_text(pyproject):
            return parent
    return folder


def confine(path: Path, files: Files, boundary: Path) -> None:
    """Raise `OutsideError` unless `path` really lies below `boundary` or an allowed folder."""
    allowed = [Path(part) for part in os.environ.get(ALLOW_VARIABLE, "").split(os.pathsep) if part]
    real = files.real(path)
    if not any(real.is_relative_to(files.real(folder)) for folder in (boundary, *allowed)):
        raise OutsideError(
            f"it lies outside {absolute(boundary)}; to allow that, "
            f"name its folder in the environment variable {ALLOW_VARIABLE}"
        )


def refuse_escaping_link(path: Path, files: Files, boundary: Path | None) -> None:
    """Refuse a file that seems to lie below `boundary`, but is a link to somewhere else."""
    if boundary is None or not absolute(path).is_relative_to(absolute(boundary)):
        return
    try:
        confine(path, files, boundary)
    except OutsideError as error:
        raise InputError(Location(files.name(path)), f"is a link, and {error}") from error
