"""Reads what a contract says about itself as a whole: its name, version, servers and tags."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from stipula.contract.model import Contract
from stipula.contract.protocols import HTTP
from stipula.documents.document import Document, Place
from stipula.documents.files import path_text
from stipula.documents.json_types import JsonObject, JsonValue


@dataclass(frozen=True)
class Written:
    """An object as its author wrote it. A member that has the wrong type counts as absent."""

    value: JsonValue

    @property
    def members(self) -> JsonObject:
        if isinstance(self.value, dict):
            return self.value
        return {}

    def child(self, key: str) -> "Written":
        return Written(self.members.get(key))

    def children(self, key: str) -> list["Written"]:
        listed = self.members.get(key)
        if isinstance(listed, list):
            return [Written(item) for item in listed]
        return []

    def follow(self, document: Document) -> "Written":
        """Give what a reference into the same document leads to."""
        reference = self.text("$ref")
        if reference.startswith("#/"):
            return written_at(Place(document, unquote(reference[1:])))
        return self

    def text(self, key: str) -> str:
        text = self.members.get(key)
        if isinstance(text, str):
            return text
        return ""


def written_at(place: Place) -> Written:
    try:
        return Written(place.value)
    except LookupError:
        return Written(None)


def read_info(contract: Contract) -> Written:
    """Read an OpenAPI document's `info`, or an MCP server's `serverInfo`.

    Neither binds a client, so only the contract's document has them.
    """
    document = Written(contract.place.document.data)
    if contract.protocol is HTTP:
        return document.child("info")
    return document.child("serverInfo")


def name_version(source: Path, contract: Contract) -> str:
    """Name one side of a comparison by its source, and by the version that it states."""
    version = read_info(contract).text("version")
    if version:
        return f"{path_text(source)} (version {version})"
    return path_text(source)
