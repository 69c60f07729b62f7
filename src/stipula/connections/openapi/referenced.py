"""Fetches the files that a service's document refers to, from that service alone."""

from typing import NamedTuple
from urllib.parse import urljoin

import httpx2

from stipula.connections.errors import BadReplyError
from stipula.connections.openapi.downloads import download
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.limits import MAX_FILE_BYTES, MAX_SERVED_FILES
from stipula.schema.resources import is_web_address, path_from
from stipula.sources.referenced import outward_addresses
from stipula.sources.source_files import THE_DOCUMENT_ITSELF


class _ServedFile(NamedTuple):
    name: str
    """What loading will ask for: a path from the document, or a URL."""
    url: httpx2.URL
    data: JsonValue


async def fetch_referenced_files(
    client: httpx2.AsyncClient, document: JsonObject, url: httpx2.URL
) -> JsonObject:
    """Fetch what the document at `url` refers to, directly or not, and return each by its name.

    Other origins are never asked, since a document may name any address and the client holds
    credentials. A reference to one, or to a file that the service lacks, stays a defect.
    """
    files: JsonObject = {}
    asked: set[str] = set()
    characters = 0
    referrers = [_ServedFile("", url, document)]
    for referrer in referrers:
        for address in outward_addresses(referrer.data):
            target = _resolve_on_same_origin(referrer.url, address)
            if target is None:
                continue
            name = _name_of(referrer.name, address)
            if name in asked:
                continue
            asked.add(name)
            if target.path == url.path and target.query in (b"", url.query):
                files[name] = THE_DOCUMENT_ITSELF
                continue
            file = await download(client, target, name, follow_redirects=False)
            if httpx2.codes.is_server_error(file.status):
                raise BadReplyError(file.answer)  # a snapshot without it would show a false change
            characters += len(file.text)
            _check_limits(len(asked), characters)
            if file.text.strip():
                files[name] = file.parse()
                referrers.append(_ServedFile(name, target, files[name]))
    return dict(sorted(files.items()))


def _resolve_on_same_origin(referrer: httpx2.URL, address: str) -> httpx2.URL | None:
    try:
        url = referrer.join(address)
    except (httpx2.InvalidURL, ValueError):
        return None
    if (url.scheme, url.host, url.port) != (referrer.scheme, referrer.host, referrer.port):
        return None
    return url


def _name_of(referrer: str, address: str) -> str:
    if is_web_address(address) or is_web_address(referrer):
        return urljoin(referrer, address)
    return path_from(referrer, address)


def _check_limits(count: int, characters: int) -> None:
    if count > MAX_SERVED_FILES or characters > MAX_FILE_BYTES:
        raise BadReplyError(
            f"the document refers to more than the limit of {MAX_SERVED_FILES:,} files "
            f"or {MAX_FILE_BYTES // 2**20} MiB"
        )
