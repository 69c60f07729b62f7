"""Changes to the configuration file that keep its comments and layout."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.project.config import CONFIG_NAME, Project


def _parse(file: Path) -> tuple[tomlkit.TOMLDocument, Json]:
    """The whole file, and our table in it."""
    document: Json = tomlkit.parse(read_text(file) if file.exists() else "")
    return document, document if file.name == CONFIG_NAME else document["tool"]["stipula"]


def with_version(project: Project, name: str, version: str) -> str:
    document, table = _parse(project.file)
    table["contracts"][name]["version"] = version
    return document.as_string()


def with_contracts(
    file: Path, settings: Mapping[str, str], contracts: Mapping[str, Mapping[str, Json]]
) -> str:
    document, table = _parse(file)
    table.update(settings)
    if "contracts" not in table:
        table["contracts"] = tomlkit.table(is_super_table=True)
    for name, entry in contracts.items():
        table["contracts"][name] = {key: _inline(value) for key, value in entry.items()}
    return document.as_string()


def _inline(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(part) for key, part in value.items()})
    return table
