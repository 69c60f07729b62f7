"""Helps to configure a server: from a command line, with secrets, or from a client's file."""

import asyncio
from functools import partial

from pydantic import MISSING

from stipula.workbench.api.base import ApiMethods
from stipula.workbench.client_files import ClientServer, list_client_servers
from stipula.workbench.command_lines import split_command
from stipula.workbench.editing import new_id
from stipula.workbench.refusals import invalid
from stipula.workbench.servers import new_server
from stipula.workbench.storage import Stored
from stipula.workbench.tables import SERVERS
from stipula_models.workbench import (
    ClientFileListing,
    ClientFileRequest,
    CommandLine,
    HeldSecret,
    SplitCommand,
    Workspace,
)


class ConfigurationMethods(ApiMethods):
    async def configurations_split_command(self, *, body: CommandLine) -> SplitCommand:
        return split_command(body.text, self.replica.policy.context)

    async def configurations_hold_secret(self, *, body: HeldSecret) -> None:
        self.replica.policy.hold_secret(body.name, body.value)

    async def configurations_read_client_file(
        self, *, workspace_id: str, body: ClientFileRequest
    ) -> ClientFileListing:
        workspace = await self.read(self.find_workspace, workspace_id)
        servers = await asyncio.to_thread(list_client_servers, body.path, self.replica.policy)
        if body.add is not MISSING:
            by_name = {server.entry.name: server for server in servers}
            for name in body.add:
                if name not in by_name or by_name[name].entry.configuration is MISSING:
                    raise invalid("add", f"the file has no usable server named {name}")
            chosen = [by_name[name] for name in body.add]
            await self.storage.write(
                workspace.number, partial(self._add_servers, workspace, chosen)
            )
        return ClientFileListing(entries=[server.entry for server in servers])

    def _add_servers(self, workspace: Stored[Workspace], servers: list[ClientServer]) -> None:
        """A server that was imported before gets its secrets again, and is not added twice."""
        policy = self.replica.policy
        stored = self.storage.select(SERVERS, parent=workspace.number)
        known = [server.value.configuration for server in stored]
        for server in servers:
            for name, value in server.secrets.items():
                policy.hold_secret(name, value)
            configuration = server.entry.configuration
            assert configuration is not MISSING
            policy.find_target(configuration)
            if configuration not in known:
                name = server.entry.name
                added = new_server(workspace.row.id, new_id(name), name, configuration)
                self.storage.insert(SERVERS, added, parent=workspace.number)
