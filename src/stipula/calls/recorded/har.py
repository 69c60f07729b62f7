"""Reads HTTP Archives (HAR files), as browsers and proxies export them."""

import base64
import json
import re
from pathlib import Path
from urllib.parse import urlencode

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES, UNKNOWN_BODY
from stipula.calls.recorded.mcp_calls import McpCalls
from stipula.calls.recorded.traffic import RoundTrip
from stipula.documents.files import DISK
from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.text import read_text
from stipula.errors import InputError, Location
from stipula.wire.messages import Headers, HttpRequest, HttpResponse

# Playwright names a body's file by its digest. No other file may be read on a recording's word.
_ATTACHMENT = re.compile(r"(?:[\w-]+/)?[0-9a-f]{4,}(?:\.\w+)?")


class BadEntryError(Exception):
    """An entry has no request or response as HAR has them."""


def find_entries(path: Path) -> JsonArray | None:
    """Return the entries of a HAR file, or None if it is another sort of file."""
    is_named_har = path.suffix.lower() == ".har"
    try:
        # Our own parser is too strict: browsers export bodies that hold half a character.
        entries = json.loads(read_text(path))["log"]["entries"]
    except (InputError, ValueError, LookupError, TypeError, RecursionError):
        entries = None
    if isinstance(entries, list):
        return entries
    if is_named_har:
        parse_json(read_text(path), DISK.name(path))  # It says where the text is wrong.
        raise InputError(Location(DISK.name(path)), "is no HAR file: it has no array log.entries")
    return None


def read_entry(entry: JsonObject, folder: Path) -> list[Exchange]:
    """Return the calls in one entry of a HAR file that lies in `folder`."""
    calls: list[Exchange] = []
    mcp = McpCalls(on_call=calls.append, on_tools=lambda tools: None)
    try:
        if not entry["request"]["url"].lower().startswith(("http:", "https:", "/")):
            return []  # It is `data:`, `blob:` or a WebSocket.
        trip = RoundTrip(_read_request(entry["request"], folder), mcp, calls.append)
        _follow_response(entry.get("response") or {}, folder, trip)
        trip.end()
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise BadEntryError from error
    mcp.close()
    return calls


def _read_request(request: JsonObject, folder: Path) -> HttpRequest:
    posted = request.get("postData") or {}
    body = _read_body(posted, folder)
    if not body and posted.get("params"):
        body = _write_form(posted)
    elif not body and (request.get("bodySize") or 0) > 0:  # The exporter left it out.
        body = UNKNOWN_BODY
    headers = _read_headers(request, posted)
    if all(name.lower() != "cookie" for name, _ in headers):
        cookies = request.get("cookies") or ()
        headers += tuple(("cookie", f"{cookie['name']}={cookie['value']}") for cookie in cookies)
    return HttpRequest(request["method"].upper(), request["url"], headers, body)


def _write_form(posted: JsonObject) -> bytes:
    if "multipart" in posted.get("mimeType", ""):
        return UNKNOWN_BODY
    pairs = [(field["name"], field.get("value", UNKNOWN_BODY)) for field in posted["params"]]
    return urlencode(pairs).encode()


def _follow_response(response: JsonObject, folder: Path, trip: RoundTrip) -> None:
    status = int(response.get("status") or 0)
    if status <= 0:  # The request failed.
        return
    content = response.get("content") or {}
    trip.begin(HttpResponse(status, _read_headers(response, content), b""))
    body = _read_body(content, folder)
    is_left_out = not body and "text" not in content and (content.get("size") or 0) > 0
    if is_left_out or body == UNKNOWN_BODY:
        trip.lose_body()
    else:
        trip.add(body)


def _read_headers(message: JsonObject, content: JsonObject) -> Headers:
    listed = message.get("headers") or ()
    headers = [(str(header["name"]), str(header.get("value", ""))) for header in listed]
    if content.get("mimeType") and all(name.lower() != "content-type" for name, _ in headers):
        headers.append(("content-type", content["mimeType"]))
    return tuple(headers)


def _read_body(content: JsonObject, folder: Path) -> bytes:
    text: str = content.get("text") or ""
    if not text and content.get("_file"):
        return _read_attachment(content["_file"], folder)
    if content.get("encoding") == "base64":
        try:
            return base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            pass  # Firefox sometimes says Base64 of plain text.
    return text.encode(errors="replace")


def _read_attachment(name: str, folder: Path) -> bytes:
    if not _ATTACHMENT.fullmatch(name):
        return UNKNOWN_BODY
    path = (folder / name).resolve()
    is_beside = path.is_relative_to(folder.resolve()) and path.is_file()
    if not is_beside or path.stat().st_size > MAX_BODY_BYTES:
        return UNKNOWN_BODY
    return path.read_bytes()
