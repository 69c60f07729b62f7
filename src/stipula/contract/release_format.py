"""The stored form of a release."""

import datetime

from packaging.version import InvalidVersion, Version

from stipula.documents.document import Document, Place
from stipula.documents.format_numbers import check_format
from stipula.documents.json_types import JsonValue

RELEASE_FORMAT = 1


def parse_version(text: JsonValue) -> Version | None:
    if not isinstance(text, str) or text != text.strip():
        return None
    try:
        return Version(text)
    except InvalidVersion:
        return None


def check_release(document: Document) -> None:
    """Raise an `InputError` unless the document is a release in a format that can be read."""
    data = document.data
    root = Place(document)
    if not isinstance(data, dict) or not {"format", "version", "contract"} <= data.keys():
        raise root.error("is not a release: it needs format, version and contract")
    check_format(data["format"], RELEASE_FORMAT, root.child("format"))
    if parse_version(data["version"]) is None:
        raise root.child("version").error("a release's version must be text such as 1.2.0")
    try:
        datetime.date.fromisoformat(data.get("date", ""))
    except (TypeError, ValueError):
        raise root.child("date").error("a release's date must be written YYYY-MM-DD") from None
    if not isinstance(data.get("credit"), str | None):
        raise root.child("credit").error("a release's credit must be text")
