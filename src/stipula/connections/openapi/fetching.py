"""The OpenAPI document that a running service publishes."""

import asyncio
import json
import re
from contextlib import suppress

import httpx2

from stipula.connections.errors import (
    AuthenticationError,
    BadReplyError,
    ServerTimeoutError,
    TransportError,
    WrongEndpointError,
)
from stipula.connections.server import Server
from stipula.documents.json_parser import parse_json
from stipula.documents.limits import MAX_FILE_BYTES
from stipula.documents.pointers import Json
from stipula.documents.yaml_parser import parse_yaml
from stipula.errors import InputError
from stipula.sources.openapi_versions import is_openapi

# Where FastAPI, springdoc, Swashbuckle, NestJS and others put it.
USUAL_PATHS = (
    *("openapi.json", "openapi.yaml", "v3/api-docs", "swagger.json"),
    *("swagger/v1/swagger.json", "api-json"),
)

_SAYS_OPENAPI = re.compile(r"""["']?(openapi|swagger)["']?\s*:\s*["']?\d""")


async def fetch_document(server: Server) -> dict[str, Json]:
    """From the server's URL itself, or else from one of the usual paths below it."""
    expand, hide = server.context.expand, server.secrets().hide
    headers = {name: expand(text).strip() for name, text in server.headers.items()}
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise TransportError(f"{server} cannot be sent a header that is not printable ASCII")
    try:
        async with (
            asyncio.timeout(server.timeout),
            # A redirect would take the headers, which are credentials, to any host.
            httpx2.AsyncClient(
                headers=headers, timeout=None, follow_redirects=not headers
            ) as client,
        ):
            return await _first_document(client, httpx2.URL(expand(server.url or "")), str(server))
    except TimeoutError:
        raise ServerTimeoutError(f"{server} did not answer within {server.timeout:g} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise TransportError(
            hide(f"{server} could not be reached: {str(error) or repr(error)}")
        ) from None
    except InputError as error:
        raise BadReplyError(hide(str(error))) from None


async def _first_document(
    client: httpx2.AsyncClient, url: httpx2.URL, name: str
) -> dict[str, Json]:
    try:
        return await _document_at(client, url, name)
    except (WrongEndpointError, AuthenticationError):
        is_file = url.path.endswith((".json", ".yaml", ".yml"))
        for path in () if is_file else USUAL_PATHS:
            with suppress(WrongEndpointError):
                below = url.copy_with(path=f"{url.path.rstrip('/')}/{path}")
                return await _document_at(client, below, f"{name.rstrip('/')}/{path}")
        raise


async def _document_at(client: httpx2.AsyncClient, url: httpx2.URL, name: str) -> dict[str, Json]:
    accept = "application/json, application/yaml;q=0.9, */*;q=0.5"
    async with client.stream("GET", url, headers={"Accept": accept}) as response:
        answer = f"{name} answered HTTP {response.status_code} {response.reason_phrase}"
        if response.status_code in (401, 403):
            raise AuthenticationError(f"{answer}: check the headers that it needs")
        if not response.is_success:
            raise WrongEndpointError(answer)
        body, media_type = bytearray(), response.headers.get("content-type", "")
        if not media_type.startswith("text/event-stream"):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_FILE_BYTES:
                    raise BadReplyError(f"{name} sent more than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text = body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        text = ""
    if _SAYS_OPENAPI.search(text) and not text.lstrip().startswith("<"):
        data = (parse_json if text.lstrip().startswith("{") else parse_yaml)(text, name).data
        if is_openapi(data):
            return dict(data)
    raise WrongEndpointError(f"{name} answered, but with no OpenAPI document")
