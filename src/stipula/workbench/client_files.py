"""Turns the servers in an MCP client's configuration file into configurations of the workbench.

No credential of the file is stored. Each becomes a secret that the replica holds in memory.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from stipula.adapters.workbench.targets import holds_credential
from stipula.connections.endpoints import McpEndpoint
from stipula.connections.server import Server
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.secrets.known import DISTINCTIVE_LENGTH
from stipula.store.digests import sha256_of
from stipula.watch.clients.headers_helper import EndpointWithHelper
from stipula.watch.clients.servers import read_client_file
from stipula.workbench.policy import IMPORTED_PREFIX, ServerPolicy
from stipula.workbench.refusals import invalid
from stipula_models.workbench import ClientFileEntry, adapter

_FOUND_IN_FILE = "<secret>"
"""The placeholder that the file's reader gives to a credential that is written into the file."""

_IN_PROJECT = (
    ".mcp.json",
    ".codex/config.toml",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".vscode/mcp.json",
    "opencode.json",
)
_IN_HOME = (
    ".claude.json",
    ".codex/config.toml",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".codeium/windsurf/mcp_config.json",
    ".config/opencode/opencode.json",
    ".config/zed/settings.json",
)
_APPLICATION_FOLDERS = ("Library/Application Support", ".config", "AppData/Roaming")
_IN_APPLICATION_FOLDER = ("Claude/claude_desktop_config.json", "Code/User/mcp.json")


@dataclass(frozen=True)
class ClientServer:
    """One server of a client's file, with the values of the secrets that its entry names."""

    entry: ClientFileEntry
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    file: Path | None = None


def find_client_files(policy: ServerPolicy) -> list[str]:
    """List the usual files that exist, as a person would type their paths."""
    policy.require_unconfined()
    paths = [*_IN_PROJECT, *(f"~/{name}" for name in _IN_HOME)]
    for folder in _APPLICATION_FOLDERS:
        paths += [f"~/{folder}/{name}" for name in _IN_APPLICATION_FOLDER]
    # Unlike a Path, these raise nothing for a folder that cannot be read, or an unknown home.
    return [path for path in paths if os.path.isfile(policy.folder / os.path.expanduser(path))]  # noqa: PTH111, PTH113


def list_client_servers(path: str, policy: ServerPolicy) -> list[ClientServer]:
    """Read the file. A relative path starts from the workbench's folder."""
    policy.require_unconfined()
    try:
        file = policy.folder / Path(path.strip()).expanduser()
        listed = read_client_file(file)
    except (StipulaError, RuntimeError, ValueError) as error:
        raise invalid("path", str(error)) from None
    servers = [_convert(name, endpoint, file, policy) for name, endpoint in listed.enabled.items()]
    servers += [_refuse(name, "It is switched off in its client.") for name in listed.switched_off]
    servers += [_refuse(name, "Another file defines it.") for name in listed.defined_elsewhere]
    return servers


def _refuse(name: str, obstacle: str) -> ClientServer:
    return ClientServer(ClientFileEntry(name=name, obstacle=obstacle))


def _convert(
    name: str, endpoint: McpEndpoint | StipulaError, file: Path, policy: ServerPolicy
) -> ClientServer:
    if isinstance(endpoint, StipulaError):
        return _refuse(name, str(endpoint))
    if isinstance(endpoint, EndpointWithHelper):
        return _refuse(name, "Its headers come from a program, which the workbench does not run.")
    try:
        prefix = _name_secrets(name, endpoint.server, file, policy)
        remover = _CredentialRemover(endpoint.server, prefix, policy)
        written = remover.write_configuration()
        configuration = adapter("ServerConfiguration").validate_python(written)
    except StipulaError as error:
        return _refuse(name, str(error))
    except ValueError:  # Its text would repeat the entry's values.
        return _refuse(name, "Its command or URL is not valid.")
    entry = ClientFileEntry(name=name, configuration=configuration)
    return ClientServer(entry, remover.secrets, file)


def _name_secrets(name: str, server: Server, file: Path, policy: ServerPolicy) -> str:
    """The names change with the entry, so that no credential goes to an address of the past."""
    bare = _CredentialRemover(server, IMPORTED_PREFIX, policy).write_configuration()
    digest = sha256_of(json.dumps([str(file), name, bare]))
    words = re.sub("[^A-Z0-9]+", "_", name.upper())[:40]
    return f"{IMPORTED_PREFIX}{words}_{digest[:8].upper()}"


class _CredentialRemover:
    """Writes a server's configuration, with `${NAME}` in place of each credential."""

    def __init__(self, server: Server, prefix: str, policy: ServerPolicy) -> None:
        self._server = server
        self._prefix = prefix
        self._policy = policy
        self.secrets: dict[str, str] = {}

    def write_configuration(self) -> JsonObject:
        server = self._server
        if server.url:
            written: JsonObject = {
                "transport": server.transport or "streamable_http",
                "endpoint": self._clean(server.url),
                "plainHeaders": {
                    name: self._clean_setting(name, value) for name, value in server.headers.items()
                },
            }
        else:
            written = {
                "transport": "stdio",
                "command": server.command[0],
                "arguments": [self._clean(word) for word in server.command[1:]],
                "workingDirectory": str(server.cwd),
                "variables": {
                    name: self._clean_setting(name, value) for name, value in server.env.items()
                },
            }
        return {key: value for key, value in written.items() if value}

    def _clean_setting(self, name: str, value: str) -> str:
        cleaned = self._clean(value)
        if holds_credential(name, cleaned):
            return self._hold(value)
        return cleaned

    def _clean(self, text: str) -> str:
        known = self._server.known_secrets
        values = sorted(filter(None, known), key=len, reverse=True)
        # A short value may also stand inside an ordinary word, or a port's number.
        patterns = []
        for value in values:
            if len(value) >= DISTINCTIVE_LENGTH:
                patterns.append(re.escape(value))
            else:
                patterns.append(rf"(?<![\w.]){re.escape(value)}(?![\w.])")
        if not patterns:
            return text
        return re.sub("|".join(patterns), lambda found: self._replace(found[0]), text)

    def _replace(self, value: str) -> str:
        reference = self._server.known_secrets[value]
        if reference == _FOUND_IN_FILE:
            return self._hold(value)
        # The file refers to something outside itself, and it may be anybody's work.
        for name in re.findall(r"\w+", reference):
            if os.environ.get(name) != value:
                continue
            if name in self._policy.context.inherited:
                return value
            if name in self._policy.context.variables:
                return f"${{{name}}}"
            raise StipulaError(f"It needs the workbench to be started with --allow-secret {name}.")
        raise StipulaError(f"It reads {reference}. Add it by hand, with that as a secret.")

    def _hold(self, value: str) -> str:
        name = f"{self._prefix}_{len(self.secrets) + 1}"
        self.secrets[name] = value
        return f"${{{name}}}"
