"""Fetches the OpenAPI document that a running service publishes, and the files it refers to."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import httpx2

from stipula.connections.errors import (
    AuthenticationError,
    BadReplyError,
    ServerTimeoutError,
    TransportError,
    WrongEndpointError,
)
from stipula.connections.http_client import ServerClient
from stipula.connections.openapi.downloads import Download, download
from stipula.connections.openapi.referenced import fetch_referenced_files
from stipula.connections.server import Server
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError
from stipula.sources.openapi_versions import is_openapi
from stipula.sources.source_files import CARRIED_FILES

# Where FastAPI, springdoc, Swashbuckle, NestJS and drf-spectacular put it.
USUAL_PATHS = (
    *("openapi.json", "openapi.yaml", "v3/api-docs", "swagger.json"),
    *("swagger/v1/swagger.json", "api-json", "api/schema/"),
)

_SAYS_OPENAPI = re.compile(r"""["']?(openapi|swagger)["']?\s*:\s*["']?\d""")


class _Published(NamedTuple):
    document: JsonObject
    origin: Download


async def fetch_document(server: Server, *, stays_at_origin: bool = False) -> JsonObject:
    """Fetch the document from the server's URL, or else from one of the usual paths below it.

    The files that it refers to on the same origin are added to it, under `CARRIED_FILES`. With
    `stays_at_origin`, no redirect to another origin is followed.
    """
    hide = server.secrets().hide
    try:
        async with asyncio.timeout(server.timeout), ServerClient(server) as client:
            if stays_at_origin:
                client.event_hooks["request"].append(partial(_require_origin, server))
            document, origin = await _find_document(client, server)
            files = await fetch_referenced_files(client, document, origin.url)
    except TimeoutError:
        raise ServerTimeoutError(f"{server} did not answer within {server.timeout:g} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason = str(error) or repr(error)
        raise TransportError(hide(f"{server} could not be reached: {reason}")) from None
    except InputError as error:
        raise BadReplyError(hide(str(error))) from None
    if files:
        document[CARRIED_FILES] = files
    return document


async def _require_origin(server: Server, request: httpx2.Request) -> None:
    own = httpx2.URL(server.expanded_url())
    if (request.url.scheme, request.url.netloc) != (own.scheme, own.netloc):
        raise WrongEndpointError(f"{server} redirects to another origin")


async def _find_document(client: httpx2.AsyncClient, server: Server) -> _Published:
    url = httpx2.URL(server.expanded_url())
    name = str(server)

    async def fetch(url: httpx2.URL, name: str) -> _Published:
        # A redirect would take the headers, which are credentials, to any host.
        return _read(await download(client, url, name, follow_redirects=not server.headers))

    try:
        return await fetch(url, name)
    except (WrongEndpointError, AuthenticationError):
        if url.path.endswith((".json", ".yaml", ".yml")):
            raise
        for path in USUAL_PATHS:
            with suppress(WrongEndpointError):
                below = url.copy_with(path=f"{url.path.rstrip('/')}/{path}")
                return await fetch(below, f"{name.rstrip('/')}/{path}")
        raise


def _read(file: Download) -> _Published:
    if not httpx2.codes.is_success(file.status):
        raise WrongEndpointError(file.answer)
    if _SAYS_OPENAPI.search(file.text):
        data = file.parse()
        if isinstance(data, dict) and is_openapi(data):
            return _Published(data, file)
    raise WrongEndpointError(f"{file.name} answered, but with no OpenAPI document")
