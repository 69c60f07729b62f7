"""Finds out what a probe's target is, which contract it is held to, and how to reach it."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, chdir, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from stipula.connections.endpoints import (
    ApplicationEndpoint,
    Endpoint,
    HttpEndpoint,
    McpEndpoint,
    UnidentifiedEndpoint,
    names_a_document,
)
from stipula.connections.errors import AuthenticationError, WrongEndpointError
from stipula.connections.server import DEFAULT_TIMEOUT, Server
from stipula.contract.model import Contract
from stipula.contract.protocols import HTTP
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.probing.importing import environment_with, import_object
from stipula.secrets.settings import VARIABLE
from stipula.sources.loading import Source, load

SERVER_ID = "server"

_USUAL_MCP_PATHS = ("/mcp", "/sse")


@dataclass(frozen=True)
class ProbeTarget:
    """Something to probe, and the contract to hold it to."""

    server: Endpoint | str | Callable[..., object]
    """An endpoint, a URL, or an ASGI application."""
    contract: Source | None = None
    """By default, the server is held to the document or the tool list that it publishes."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Headers for each request, in which `${NAME}` stands for an environment variable."""
    timeout: float | None = None
    name: str = SERVER_ID
    """Its `serverId` in the run."""
    contract_file: str = ""
    """Where the contract lies, for the test cases that a report suggests."""


@dataclass(frozen=True)
class OpenMcpServer:
    server: Server
    contract: Contract | None
    """Without one, it is held to the tools that it lists."""


@dataclass(frozen=True)
class OpenService:
    server: Server
    contract: Contract
    settings: JsonObject
    """The service as a suite would describe it, without any secret."""


@dataclass(frozen=True)
class _Application:
    app: object
    name: str
    timeout: float


@asynccontextmanager
async def open_target(target: ProbeTarget) -> AsyncIterator[OpenMcpServer | OpenService]:
    """Make the target ready to be called. An application is served for the length of the block."""
    contract = None
    if target.contract is not None:
        contract = load(target.contract)
    endpoint = target.server
    if isinstance(endpoint, str):
        endpoint = UnidentifiedEndpoint(Server(url=endpoint))
    if isinstance(endpoint, Endpoint) and not isinstance(endpoint, ApplicationEndpoint):
        yield await _identify(endpoint, contract, target)
        return

    from stipula.probing.application import serve_application  # It loads a web server.

    with _import(target) as imported, serve_application(imported.app, imported.name) as served:
        server = Server(
            url=served.url, headers=target.headers, timeout=imported.timeout, name=imported.name
        )
        if contract is None and served.document is not None:
            contract = load(served.document)
        settings = {"transport": "asgi", "implementation": imported.name}
        settings |= _describe_options(server, target)
        yield OpenService(server, contract or await _fetch_contract(server), settings)


async def _identify(
    endpoint: Endpoint, contract: Contract | None, target: ProbeTarget
) -> OpenMcpServer | OpenService:
    server = endpoint.with_timeout(target.timeout).server
    server = replace(server, headers={**server.headers, **target.headers})
    if contract is not None:
        endpoint = endpoint.serving(is_openapi=contract.protocol is HTTP)
    if isinstance(endpoint, McpEndpoint):
        return OpenMcpServer(server, contract)
    if isinstance(endpoint, HttpEndpoint) or names_a_document(server.url):
        contract = contract or await _fetch_contract(server)
        return OpenService(server, contract, _describe_service(server, target))
    if not isinstance(endpoint, UnidentifiedEndpoint):
        raise StipulaError(f"{endpoint} is nothing that can be called")
    if not str(server).rstrip("/").endswith(_USUAL_MCP_PATHS):
        # A document is asked for first, since MCP's greeting is a POST.
        with suppress(WrongEndpointError, AuthenticationError):
            contract = await _fetch_contract(server)
            return OpenService(server, contract, _describe_service(server, target))
    return OpenMcpServer(server, None)


async def _fetch_contract(server: Server) -> Contract:
    from stipula.connections.openapi.fetching import fetch_document  # It loads an HTTP client.

    document = await fetch_document(server, stays_at_origin=True)
    return load(server.secrets().distinctive().hide_in(document))


@contextmanager
def _import(target: ProbeTarget) -> Iterator[_Application]:
    """Give the application, within its own folder and environment."""
    endpoint = target.server
    if not isinstance(endpoint, ApplicationEndpoint):
        yield _Application(endpoint, "MODULE:NAME", target.timeout or DEFAULT_TIMEOUT)
        return
    server = endpoint.with_timeout(target.timeout).server
    folder = server.cwd or Path.cwd()
    variables = {name: server.context.expand(text) for name, text in server.env.items()}
    with environment_with(variables), chdir(folder):
        app = import_object(endpoint.target, folder)
        yield _Application(app, endpoint.target, server.timeout)


def _describe_service(server: Server, target: ProbeTarget) -> JsonObject:
    url = urlsplit(server.expanded_url())
    host = url.netloc.rpartition("@")[2]
    settings: JsonObject = {"transport": "http", "endpoint": f"{url.scheme}://{host}"}
    if target.contract is None and url.path.strip("/"):
        settings["document"] = server.secrets().hide(url.path)
    return settings | _describe_options(server, target)


def _describe_options(server: Server, target: ProbeTarget) -> JsonObject:
    settings: JsonObject = {}
    if target.contract_file:
        settings["contract"] = target.contract_file
    if server.headers:
        settings["headers"] = {}
    for name, text in server.headers.items():
        if not VARIABLE.search(text):
            text = server.secrets().hide(text)
        settings["headers"][name] = text
    return settings
