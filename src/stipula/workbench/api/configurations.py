"""Helps to configure a server: from a command line, with secrets, or from a client's file."""

import asyncio
from collections.abc import Sequence
from functools import partial

from pydantic import MISSING

from stipula.workbench.api.base import ApiMethods
from stipula.workbench.client_files import ClientServer, find_client_files, list_client_servers
from stipula.workbench.command_lines import split_command
from stipula.workbench.editing import apply_edit, new_id
from stipula.workbench.policy import list_secret_names
from stipula.workbench.refusals import invalid
from stipula.workbench.servers import new_server, save_server
from stipula.workbench.storage import Stored
from stipula.workbench.tables import SERVERS
from stipula_models.workbench import (
    ClientFileEntry,
    ClientFileListing,
    ClientFilePaths,
    ClientFileRequest,
    CommandLine,
    HeldSecret,
    Server,
    SplitCommand,
    Workspace,
)


class ConfigurationMethods(ApiMethods):
    async def configurations_split_command(self, *, body: CommandLine) -> SplitCommand:
        return split_command(body.text, self.replica.policy.context)

    async def configurations_hold_secret(self, *, body: HeldSecret) -> None:
        await self._hold_secret(body.name, body.value)

    async def _hold_secret(self, name: str, value: str) -> None:
        """A server that has been given another value is disconnected, lest it keep using that."""
        policy = self.replica.policy
        earlier = policy.context.variables.get(name, value)
        policy.hold_secret(name, value)
        if earlier == value:
            return
        for server in await self.read(self.storage.select, SERVERS):
            if name in list_secret_names(server.value.configuration):
                await self.end_connections(server, stay_off=server.row.is_switched_off)

    async def configurations_find_client_files(self) -> ClientFilePaths:
        paths = await asyncio.to_thread(find_client_files, self.replica.policy)
        return ClientFilePaths(paths=paths)

    async def configurations_read_client_file(
        self, *, workspace_id: str, body: ClientFileRequest
    ) -> ClientFileListing:
        workspace = await self.read(self.find_workspace, workspace_id)
        servers = await asyncio.to_thread(list_client_servers, body.path, self.replica.policy)
        present = await self.read(partial(self.storage.select, SERVERS, parent=workspace.number))
        entries = [_mark_replacement(each.entry, present) for each in servers]
        if body.add is MISSING:
            return ClientFileListing(entries=entries)

        chosen = _choose_servers(servers, body.add)
        for server in chosen:
            for name, value in server.secrets.items():
                await self._hold_secret(name, value)
        await self.storage.write(workspace.number, partial(self._add_servers, workspace, chosen))
        return ClientFileListing(entries=entries)

    def _add_servers(self, workspace: Stored[Workspace], servers: list[ClientServer]) -> None:
        """A server of the same name is updated, and so keeps its calls and its test cases."""
        for server in servers:
            name = server.entry.name
            configuration = server.entry.configuration
            assert configuration is not MISSING
            self.replica.policy.find_target(configuration)
            present = self.storage.select(SERVERS, parent=workspace.number)
            stored = _find_namesake(name, present)
            if stored is None:
                added = new_server(workspace.row.id, new_id(name), name, configuration)
                stored = self.storage.insert(SERVERS, added, parent=workspace.number)
            elif stored.value.configuration != configuration:
                fields = {"configuration": configuration.model_dump(mode="json")}
                save_server(self.storage, stored, apply_edit(stored.value, fields))
            if server.secrets:
                self.storage.set_columns(stored, client_file=str(server.file))


def _choose_servers(servers: list[ClientServer], names: list[str]) -> list[ClientServer]:
    usable = {each.entry.name: each for each in servers if each.entry.configuration is not MISSING}
    for name in names:
        if name not in usable:
            raise invalid("add", f"the file has no usable server named {name}")
    return [usable[name] for name in names]


def _mark_replacement(entry: ClientFileEntry, present: Sequence[Stored[Server]]) -> ClientFileEntry:
    there = _find_namesake(entry.name, present)
    if there is None or entry.configuration in (MISSING, there.value.configuration):
        return entry
    return entry.model_copy(update={"is_replacement": True})


def _find_namesake(name: str, present: Sequence[Stored[Server]]) -> Stored[Server] | None:
    for server in present:
        if server.value.name == name:
            return server
    return None
