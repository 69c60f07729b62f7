"""Downloads one JSON or YAML file from a service."""

import json
from typing import NamedTuple

import httpx2

from stipula.connections.errors import AuthenticationError, BadReplyError
from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonValue
from stipula.documents.limits import MAX_FILE_BYTES

_ACCEPT = "application/json, application/yaml;q=0.9, */*;q=0.5"


class Download(NamedTuple):
    name: str
    """What to call the file in messages. Unlike `url`, it holds no secret."""
    url: httpx2.URL
    """Where the file came from, after any redirects."""
    status: int
    text: str
    """It is empty after an error, and for a page, a stream or anything else that is no document."""

    @property
    def answer(self) -> str:
        """A sentence that says how the service answered."""
        phrase = httpx2.codes.get_reason_phrase(self.status)
        return f"{self.name} answered HTTP {self.status} {phrase}"

    def parse(self) -> JsonValue:
        """Parse the text by its looks, since services label YAML in many ways."""
        if self.text.lstrip().startswith("{"):
            document = parse_json(self.text, self.name)
        else:
            from stipula.documents.yaml_parser import parse_yaml  # slow to import

            document = parse_yaml(self.text, self.name)
        data: JsonValue = document.data
        return data


async def download(
    client: httpx2.AsyncClient, url: httpx2.URL, name: str, *, follow_redirects: bool
) -> Download:
    headers = {"Accept": _ACCEPT}
    async with client.stream(
        "GET", url, headers=headers, follow_redirects=follow_redirects
    ) as response:
        result = Download(name, response.url, response.status_code, "")
        if response.status_code in (401, 403):
            raise AuthenticationError(f"{result.answer}: check the headers that it needs")
        is_endless = response.headers.get("content-type", "").startswith("text/event-stream")
        if not response.is_success or is_endless:
            return result
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_FILE_BYTES:
                raise BadReplyError(f"{name} sent more than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text = body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        return result
    if text.lstrip().startswith("<"):
        return result
    return result._replace(text=text)
