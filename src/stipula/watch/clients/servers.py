"""The servers that a client would start from one of its files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from stipula.connections.endpoints import McpEndpoint
from stipula.documents.document import Place
from stipula.errors import StipulaError
from stipula.watch.clients.entries import EntryReader
from stipula.watch.clients.files import Client, ClientFile, ServerEntry
from stipula.watch.clients.settings import table_in
from stipula.watch.clients.switches.claude import ClaudeSwitches
from stipula.watch.clients.switches.editors import CursorSwitches, VsCodeSwitches
from stipula.watch.clients.switches.gemini import GeminiSwitches
from stipula.watch.clients.switches.layers import LayeredSwitches, is_switched_off


class Switches(Protocol):
    """What a client keeps, outside an entry, about which servers may start."""

    def forbid(self, entry: ServerEntry) -> bool: ...


_SWITCHES: dict[Client, Callable[[ClientFile], Switches]] = {
    Client.CLAUDE_CODE: ClaudeSwitches,
    Client.CODEX: LayeredSwitches,
    Client.CURSOR: CursorSwitches,
    Client.GEMINI: GeminiSwitches,
    Client.OPENCODE: LayeredSwitches,
    Client.VS_CODE: VsCodeSwitches,
    Client.ZED: LayeredSwitches,
}
_KEYS_THAT_LEAD_TO_SERVER = ("command", "url", "httpUrl", "serverUrl")
_CLIENTS_WITH_PARTIAL_ENTRIES = (Client.CODEX, Client.OPENCODE, Client.ZED)


@dataclass
class ClientServers:
    """The servers of one file, by the names that reports give them."""

    enabled: dict[str, McpEndpoint | StipulaError] = field(default_factory=dict)
    """An entry that is unusable has the reason in its place, and spoils no other."""
    switched_off: list[str] = field(default_factory=list)
    defined_elsewhere: list[str] = field(default_factory=list)
    """These entries only hold settings, for a server that an extension or another file starts."""


def read_client_file(path: Path) -> ClientServers:
    """Sort the entries of a client's file. Raises `InputError` if none of them is enabled."""
    file = ClientFile(path)
    switches = _SWITCHES[file.client](file) if file.client in _SWITCHES else None
    servers = ClientServers()
    for entry in file.entries():
        if is_switched_off(entry.fields) or (switches and switches.forbid(entry)):
            servers.switched_off.append(entry.title)
        elif file.client in _CLIENTS_WITH_PARTIAL_ENTRIES and _only_holds_settings(entry):
            servers.defined_elsewhere.append(entry.title)
        else:
            servers.enabled[entry.title] = _read_entry(file, entry)
    if not servers.enabled:
        reason = "lists no enabled server"
        if servers.switched_off:
            reason += f"; switched off: {', '.join(servers.switched_off)}"
        raise Place(file.document).error(reason)
    return servers


def _only_holds_settings(entry: ServerEntry) -> bool:
    fields = table_in(entry.fields)
    return bool(fields) and not any(fields.get(key) for key in _KEYS_THAT_LEAD_TO_SERVER)


def _read_entry(file: ClientFile, entry: ServerEntry) -> McpEndpoint | StipulaError:
    if entry.is_repeated:
        return entry.place.error(f"duplicate key {entry.name!r}: only one of them could be watched")
    try:
        return EntryReader(file, entry).read_endpoint()
    except StipulaError as error:
        return entry.place.error(str(error))
