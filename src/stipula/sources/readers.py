"""The formats that a contract can be written in. Each is a row of `READERS`."""

from collections.abc import Callable
from typing import NamedTuple

from stipula.contract.model import Contract
from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonValue
from stipula.sources import json_schema, tool_list
from stipula.sources.openapi.reader import read_openapi
from stipula.sources.openapi_versions import is_openapi
from stipula.sources.source_files import FROZEN_FILES, SourceFiles
from stipula.sources.two_way_bundles import is_two_way_bundle, read_two_way_bundle


class Reader(NamedTuple):
    """One format: how to tell that a document has it, and how to make a contract of that."""

    noun: str
    recognises: Callable[[JsonValue], bool]
    read: Callable[[SourceFiles], Contract]


OPENAPI = Reader("an OpenAPI document", is_openapi, read_openapi)
TOOL_LIST = Reader("a tool list", tool_list.is_tool_list, tool_list.read_tool_list)
TWO_WAY_BUNDLE = Reader("a bundle", is_two_way_bundle, read_two_way_bundle)
BUNDLE = Reader("a bundle", json_schema.is_bundle, json_schema.read_bundle)
SCHEMA = Reader("a schema", lambda data: isinstance(data, dict | bool), json_schema.read_schema)
READERS = (OPENAPI, TOOL_LIST, TWO_WAY_BUNDLE, BUNDLE, SCHEMA)


def recognise(document: Document) -> Reader:
    """Find the first reader that knows the document. What all would misread is refused."""
    if isinstance(document.data, dict) and "asyncapi" in document.data:
        raise Place(document, "/asyncapi").error("Stipula does not read AsyncAPI")
    for reader in READERS:
        if reader.recognises(document.data):
            return reader
    raise Place(document).error("holds neither a schema nor a tool list, but a single plain value")


def is_release(document: Document) -> bool:
    data = document.data
    return isinstance(data, dict) and {"format", "version", "contract"} <= data.keys()


def is_frozen(document: Document) -> bool:
    return isinstance(document.data, dict) and FROZEN_FILES in document.data
