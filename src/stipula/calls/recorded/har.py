"""HTTP Archives, as browsers and proxies export them."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_calls import UNKNOWN_BODY
from stipula.calls.recorded.mcp_calls import McpCalls
from stipula.calls.recorded.traffic import RoundTrip
from stipula.documents.files import DISK
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.errors import InputError, Location
from stipula.wire.messages import HttpRequest, HttpResponse


def read_har(path: Path) -> Iterator[tuple[int, Exchange]] | None:
    """Each call with the number of its entry, from 1. None if the file is no HAR."""
    is_named = path.suffix.lower() == ".har"
    try:
        # Not our strict parser: browsers export bodies that hold half a character.
        entries = json.loads(read_text(path))["log"]["entries"]
    except InputError:
        if is_named:
            raise
        return None
    except (ValueError, LookupError, TypeError, RecursionError):
        entries = None
    if isinstance(entries, list):
        return _calls(entries, DISK.name(path))
    if is_named:
        parse_json(read_text(path), DISK.name(path))
        raise InputError(Location(DISK.name(path)), "is no HAR file: it has no array log.entries")
    return None


def _calls(entries: list[Json], file: str) -> Iterator[tuple[int, Exchange]]:
    found: list[Exchange] = []
    mcp = McpCalls(found.append, lambda tools: None)
    for index, entry in enumerate(entries):
        try:
            _follow(entry, mcp, found)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            place = Location(file, pointer=f"/log/entries/{index}")
            raise InputError(
                place, "this entry has no request or response as HAR has them"
            ) from error
        mcp.close()
        yield from ((index + 1, call) for call in found)
        found.clear()


def _follow(entry: Json, mcp: McpCalls, found: list[Exchange]) -> None:
    request, response = entry["request"], entry.get("response") or {}
    if not request["url"].lower().startswith(("http:", "https:", "/")):  # data:, blob:, ws:
        return
    posted, content = request.get("postData") or {}, response.get("content") or {}
    headers, body = _headers(request, posted), _body(posted)
    if not body and (fields := posted.get("params")):
        pairs = [(field["name"], field.get("value", UNKNOWN_BODY)) for field in fields]
        is_form = "multipart" not in posted.get("mimeType", "")
        body = urlencode(pairs).encode() if is_form else UNKNOWN_BODY
    elif not body and (request.get("bodySize") or 0) > 0:  # the exporter left it out
        body = UNKNOWN_BODY
    trip = RoundTrip(
        HttpRequest(request["method"].upper(), request["url"], headers, body), mcp, found.append
    )
    if (status := int(response.get("status") or 0)) > 0:  # a request that failed has 0
        trip.begin(HttpResponse(status, _headers(response, content), b""))
        trip.add(_body(content))
        if "text" not in content and (content.get("size") or 0) > 0:
            trip.lose_body()
    trip.end()


def _headers(message: Json, content: Json) -> tuple[tuple[str, str], ...]:
    headers = [(str(one["name"]), str(one["value"])) for one in message.get("headers") or ()]
    names = {name.lower() for name, _ in headers}
    if content.get("mimeType") and "content-type" not in names:
        headers.append(("content-type", content["mimeType"]))
    if "url" in message and "cookie" not in names:
        headers += (
            ("cookie", f"{one['name']}={one['value']}") for one in message.get("cookies") or ()
        )
    return tuple(headers)


def _body(content: Json) -> bytes:
    text: str = content.get("text") or ""
    return (
        base64.b64decode(text)
        if content.get("encoding") == "base64"
        else text.encode(errors="replace")
    )
