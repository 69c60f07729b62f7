"""Tells what a JSON or YAML file in a repository is, for `init` to go by."""

import re
from pathlib import Path
from typing import Literal

from stipula.documents.document import Document
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonValue
from stipula.documents.reading import read_document
from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.sources.folders import has_shape, is_member
from stipula.sources.openapi_versions import require_known_version
from stipula.sources.readers import OPENAPI, recognise
from stipula.sources.recognition import foreign_keys, has_properties, lists_tools, names_a_draft

# A harmless file may lie in a folder of schemas. An unusable one would stop that from loading.
FileKind = Literal["api", "tools", "schema", "harmless", "unusable"]

_SAYS_SCHEMA = re.compile(r"""["']?\$schema["']?\s*:\s*["']?https?://json-schema\.org/""")
_SAYS_PROPERTIES = re.compile(r'"properties"\s*:')
_SAYS_API = re.compile(
    r"""^[{\s]*["']?(openapi|swagger|asyncapi)["']?\s*:\s*["']?\d""", re.MULTILINE
)
_API_CONTENT = {"paths", "webhooks", "components", "definitions"}


def classify_file(path: Path) -> FileKind:
    """Tell what a file holds. A file that cannot be read is no error here."""
    try:
        document = read_document(path)
    except StipulaError:
        # A broken schema is taken along, so that loading it names the fault.
        return "schema" if _is_broken_schema(path) else "unusable"
    try:
        return _classify_document(document)
    except StipulaError:
        return "unusable" if isinstance(document.data, dict) else "harmless"


def _classify_document(document: Document) -> FileKind:
    if recognise(document) is OPENAPI:
        require_known_version(document)
        if _API_CONTENT.isdisjoint(document.data):
            return "unusable"
        return "api"
    if lists_tools(document.data):
        return "tools"
    if is_member(document) and _is_surely_a_schema(document.data):
        return "schema"
    return "harmless"


def claims_to_be_an_api(path: Path) -> bool:
    """Tell this by the text alone, for a file that cannot be read as a contract."""
    return bool(_SAYS_API.search(DISK.read_bytes(path).decode(errors="replace")))


def _is_broken_schema(path: Path) -> bool:
    try:
        text = read_text(path)
    except StipulaError:
        return False
    if _SAYS_SCHEMA.search(text):
        return True
    is_api = "openapi" in text or "swagger" in text
    return bool(_SAYS_PROPERTIES.search(text)) and not is_api


def _is_surely_a_schema(data: JsonValue) -> bool:
    """Tell whether a value is clearly a schema, and so makes its folder a source.

    `{}` is not, and neither is a file of settings that happens to have a key `enum`.
    """
    if not isinstance(data, dict):
        return False
    if "$schema" in data:
        return names_a_draft(data)
    if data.get("type") == "object" and has_properties(data):
        return True
    return has_shape(data) and set(foreign_keys(data)) <= {"id", "version"}
