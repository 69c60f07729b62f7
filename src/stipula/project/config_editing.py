"""Edits the configuration file, and keeps its comments and layout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from stipula.documents.json_types import JsonObject
from stipula.documents.text import read_text
from stipula.project.config import CONFIG_NAME, Project


def with_version(project: Project, name: str, version: str) -> str:
    """Return the text of the configuration with another version for one contract."""
    document = _parse(project.file)
    _find_table(document, project.file)["contracts"][name]["version"] = version
    return document.as_string()


def with_contracts(
    file: Path, settings: Mapping[str, str], contracts: Mapping[str, JsonObject]
) -> str:
    """Return the text of the configuration with more settings and contracts."""
    document = _parse(file)
    table = _find_table(document, file)
    table.update(settings)
    if "contracts" not in table:
        table["contracts"] = tomlkit.table(is_super_table=True)
    for name, entry in contracts.items():
        table["contracts"][name] = {key: _make_inline(value) for key, value in entry.items()}
    return document.as_string()


def _parse(file: Path) -> tomlkit.TOMLDocument:
    if file.exists():
        return tomlkit.parse(read_text(file))
    return tomlkit.document()


def _find_table(document: Any, file: Path) -> Any:
    if file.name == CONFIG_NAME:
        return document
    return document["tool"]["stipula"]


def _make_inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _make_inline(part) for key, part in value.items()})
    return table
