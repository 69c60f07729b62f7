"""The one reader of users' structured files."""

import json
from collections.abc import Iterator
from pathlib import Path

from stipula.documents.document import Document
from stipula.documents.files import DISK, Files
from stipula.documents.json_parser import TOO_DEEP, parse_json
from stipula.documents.text import read_lines, read_text
from stipula.errors import InputError, Location

YAML_SUFFIXES = (".yaml", ".yml")


def read_document(path: Path, files: Files = DISK) -> Document:
    """Read a file as YAML 1.2 or as TOML if its name says so, and otherwise as JSON."""
    # The other parsers are slow to import, and often not needed.
    suffix = path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        from stipula.documents.yaml_parser import parse_yaml

        return parse_yaml(read_text(path, files), files.name(path))
    if suffix == ".toml":
        from stipula.documents.toml_parser import read_toml_as_json

        return read_toml_as_json(path, files)
    return parse_json(read_text(path, files), files.name(path))


def read_json_lines(path: Path) -> Iterator[Document]:
    """Yield one document for each line that is not blank."""
    name = DISK.name(path)
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            yield parse_json(line.rstrip("\n"), name, number)


def adopt_value(value: object, name: str) -> Document:
    """Make a private copy of a parsed value, which is held to the same rules as a file."""
    try:
        return Document(name, parse_json(json.dumps(value), name).data)
    except InputError as error:
        raise InputError(Location(name), error.reason) from error
    except RecursionError as error:
        raise InputError(Location(name), TOO_DEEP) from error
    except (TypeError, ValueError) as error:
        raise InputError(Location(name), f"is not JSON: {error}") from error
