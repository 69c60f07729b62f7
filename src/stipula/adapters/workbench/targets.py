"""Turns an MCP server's configuration into something that the client can connect to."""

import base64
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import MISSING

from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.errors import StipulaError
from stipula.probing.importing import import_object, users_code
from stipula.secrets.known import Secrets
from stipula.secrets.masking import Masker, is_masked
from stipula.secrets.settings import VARIABLE
from stipula.secrets.texts import find_in_text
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
    match configuration:
        case StdioServerConfiguration():
            return _command_server(configuration, folder, context)
        case StreamableHttpServerConfiguration() | SseServerConfiguration():
            return _url_server(configuration, context)
        case InProcessServerConfiguration():
            if configuration.working_directory is not MISSING:
                folder = folder / configuration.working_directory
            return import_server(configuration.implementation, folder)
        case BuiltinServerConfiguration(name=name):
            if name != "stipula":
                raise StipulaError(f"the only built-in server is named stipula, not {name!r}")
            command = (sys.executable, "-P", "-m", "stipula", "serve")
            return Server(command=command, cwd=folder, context=context)
    return configuration


def _command_server(
    configuration: StdioServerConfiguration, folder: Path, context: HostContext
) -> Server:
    command = [configuration.command]
    if configuration.arguments is not MISSING:
        command += configuration.arguments
    if configuration.working_directory is not MISSING:
        folder = folder / configuration.working_directory
    env = plain_settings(configuration)
    credentials = {
        value: f"<{name}>" for name, value in env.items() if holds_credential(name, value)
    }
    for variable in secret_references(configuration):
        env[variable.name] = _template_of(variable.secret)
    return Server(
        command=tuple(command), cwd=folder, env=env, context=context, known_secrets=credentials
    )


def _url_server(
    configuration: StreamableHttpServerConfiguration | SseServerConfiguration, context: HostContext
) -> Server:
    headers = plain_settings(configuration)
    plain = {name for name, value in headers.items() if not holds_credential(name, value)}
    for header in secret_references(configuration):
        headers[header.name] = header_value(header, context)
        plain.discard(header.name)
    return Server(
        url=configuration.endpoint,
        headers=headers,
        plain_headers=frozenset(plain),
        transport=configuration.transport,
        context=context,
    )


def plain_settings(configuration: object) -> dict[str, str]:
    """Give the plain variables of a child's environment, or the plain headers of a URL."""
    for name in ("variables", "plain_headers"):
        settings = getattr(configuration, name, None)
        if isinstance(settings, dict):
            return dict(settings)
    return {}


def holds_credential(name: str, value: str) -> bool:
    """Tell whether a variable or a header that was given as plain spells out a secret."""
    if VARIABLE.search(value):
        return bool(find_in_text(VARIABLE.sub("", value)))
    return is_masked(Masker().mask({"name": name, "value": value})["value"])


def secrets_of(configurations: Iterable[object], context: HostContext) -> Secrets:
    """Gather the secrets of all servers, used or not, since any child inherits their variables."""
    placeholders = {}
    for configuration in configurations:
        for reference in secret_references(configuration):
            template = _template_of(reference.secret)
            with suppress(StipulaError):  # A variable that is not set has no value to hide.
                value = context.expand(template)
                placeholders[value] = template
                if isinstance(reference, HeaderSecretReference) and reference.scheme == "basic":
                    password = value.partition(":")[2]
                    placeholders.setdefault(password, template)
    return Secrets(placeholders)


def secret_references(configuration: object) -> list[Any]:
    """List the secrets of a child's environment, or those of a URL's headers."""
    for name in ("environment", "headers"):
        references = getattr(configuration, name, None)
        if isinstance(references, list):
            return references
    return []


def _template_of(secret: SecretReference) -> str:
    return f"${{{secret.environment_variable}}}"


def header_value(header: HeaderSecretReference, context: HostContext) -> str:
    """Write the header's value, with its secret still a variable wherever that can be done."""
    template = _template_of(header.secret)
    if header.scheme == "bearer":
        return f"Bearer {template}"
    if header.scheme != "basic":
        return template
    value = context.expand(template).strip()
    # Base64 has no colon, so a value without one is already encoded.
    if ":" in value:
        value = base64.b64encode(value.encode()).decode()
    return f"Basic {value}"


def import_server(implementation: str, folder: Path) -> "InProcessServer":
    """Import `module:attribute`, which is a server of the SDK or a function that returns one."""
    from mcp.server import Server as LowLevelServer  # The SDK is slow to load.
    from mcp.server.mcpserver import MCPServer

    found = import_object(implementation, folder)
    if callable(found) and not isinstance(found, LowLevelServer | MCPServer):
        with users_code(implementation):
            found = found()
    if not isinstance(found, LowLevelServer | MCPServer):
        raise StipulaError(
            f"{implementation} is not `module:attribute` of the MCP SDK's Server or MCPServer, or "
            "of a function that returns one"
        )
    return found
