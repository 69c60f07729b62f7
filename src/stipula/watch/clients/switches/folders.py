"""Where clients keep what they know about a user and a project."""

import os
from collections.abc import Mapping
from pathlib import Path

from stipula.documents.json_types import JsonValue


def find_folder(variable: str, default: Path) -> Path:
    """Return the folder that an environment variable names, or else the usual one."""
    return Path(os.environ.get(variable) or default)


def list_project_folders(start: Path) -> list[Path]:
    """List the folders whose settings apply in `start`, from its repository's root down to it."""
    folders: list[Path] = []
    for folder in (start, *start.parents):
        folders.insert(0, folder)
        if (folder / ".git").exists():
            return folders
    return [start]


def find_nearest_entry(by_folder: Mapping[str, JsonValue], start: Path) -> JsonValue:
    """Return what a table keeps for `start`, or else for the nearest folder above it."""
    resolved = {Path(os.path.realpath(folder)): value for folder, value in by_folder.items()}
    start = start.resolve()
    for folder in (start, *start.parents):
        if folder in resolved:
            return resolved[folder]
    return None
