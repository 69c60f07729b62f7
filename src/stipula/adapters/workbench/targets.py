"""From a server's configuration to something that the client can connect to."""

import base64
import logging
import pkgutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import MISSING

from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula_models.workbench import (
    BuiltinServerConfiguration,
    HeaderSecretReference,
    InProcessServerConfiguration,
    SecretReference,
    ServerConfiguration,
    SseServerConfiguration,
    StdioServerConfiguration,
    StreamableHttpServerConfiguration,
)

if TYPE_CHECKING:
    from stipula.connections.mcp.sdk import InProcessServer

ServerTarget: TypeAlias = "Server | InProcessServer"


def target_of(
    configuration: "ServerConfiguration | ServerTarget", folder: Path, context: HostContext
) -> ServerTarget:
    references = secret_references(configuration)
    match configuration:
        case StdioServerConfiguration(arguments=arguments, working_directory=directory):
            return Server(
                command=(configuration.command, *([] if arguments is MISSING else arguments)),
                cwd=folder if directory is MISSING else folder / directory,
                env={variable.name: _template(variable.secret) for variable in references},
                context=context,
            )
        case StreamableHttpServerConfiguration() | SseServerConfiguration():
            return Server(
                url=configuration.endpoint,
                headers={header.name: _header_value(header, context) for header in references},
                transport=configuration.transport,
                context=context,
            )
        case InProcessServerConfiguration():
            return import_server(configuration.implementation, folder)
        case BuiltinServerConfiguration(name="stipula"):
            command = (sys.executable, "-P", "-m", "stipula", "serve")
            return Server(command=command, cwd=folder, context=context)
        case BuiltinServerConfiguration(name=name):
            raise StipulaError(f"the only built-in server is named stipula, not {name!r}")
    return configuration


def secrets_of(configurations: Iterable[object], context: HostContext) -> Secrets:
    """Of servers that do not run, too: any child inherits their variables, and may echo them."""
    placeholders = {}
    for configuration in configurations:
        for reference in secret_references(configuration):
            template = _template(reference.secret)
            try:
                value = context.expand(template)
            except StipulaError:
                continue
            placeholders[value] = template
            if isinstance(reference, HeaderSecretReference) and reference.scheme == "basic":
                placeholders.setdefault(value.partition(":")[2], template)
    return Secrets(placeholders)


def secret_references(configuration: object) -> list[Any]:
    """The secrets of a child's environment, or of a URL's headers."""
    held = (getattr(configuration, field, MISSING) for field in ("environment", "headers"))
    return next((references for references in held if isinstance(references, list)), [])


def _template(secret: SecretReference) -> str:
    return f"${{{secret.environment_variable}}}"


def _header_value(header: HeaderSecretReference, context: HostContext) -> str:
    template = _template(header.secret)
    if header.scheme != "basic":
        return f"Bearer {template}" if header.scheme == "bearer" else template
    # Base64 has no colon, so a value without one is already encoded.
    value = context.expand(template).strip()
    return "Basic " + (base64.b64encode(value.encode()).decode() if ":" in value else value)


def import_server(implementation: str, folder: Path) -> "InProcessServer":
    """The folders stay on `sys.path`, since the server's tools may import more as they run."""
    from mcp.server import Server as LowLevelServer
    from mcp.server.mcpserver import MCPServer

    search_first = [str(folder), str(Path.cwd())]
    sys.path[:0] = [entry for entry in search_first if entry not in sys.path]
    # An MCPServer sets up logging for the whole process, which would print our own requests too.
    root = logging.getLogger()
    handlers, level = root.handlers.copy(), root.level
    try:
        found = pkgutil.resolve_name(implementation)
        if callable(found) and not isinstance(found, LowLevelServer | MCPServer):
            found = found()
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        raise StipulaError(f"cannot load {implementation}: {error!r}") from error
    finally:
        root.handlers = handlers
        root.setLevel(level)
    if not isinstance(found, LowLevelServer | MCPServer):
        raise StipulaError(
            f"{implementation} is not `module:attribute` of the MCP SDK's Server or MCPServer, or "
            "of a function that returns one"
        )
    return found
