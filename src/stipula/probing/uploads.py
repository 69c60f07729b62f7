"""The names and media types under which a file is sent, where a service takes only some."""

import re
from typing import NamedTuple

from stipula.wire.messages import HttpRequest

_UNLABELLED = re.compile(rb'; filename="[^"]*"\r\nContent-Type: application/octet-stream')


class FileLabel(NamedTuple):
    name: str
    media_type: str


FILE_LABELS = (
    FileLabel("notes.txt", "text/plain"),
    FileLabel("photo.png", "image/png"),
    FileLabel("photo.jpg", "image/jpeg"),
    FileLabel("report.csv", "text/csv"),
    FileLabel("report.pdf", "application/pdf"),
    FileLabel("data.json", "application/json"),
)


def has_unlabelled_files(request: HttpRequest) -> bool:
    """Tell whether it has a file whose media type the contract leaves open."""
    return _UNLABELLED.search(request.body) is not None


def label_files(request: HttpRequest, label: FileLabel) -> HttpRequest:
    head = f'; filename="{label.name}"\r\nContent-Type: {label.media_type}'
    return request._replace(body=_UNLABELLED.sub(head.encode(), request.body))
