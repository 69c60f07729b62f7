"""A server whose headers are printed by a command, as Claude Code and Codex allow."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from stipula.connections.endpoints import McpEndpoint
from stipula.connections.errors import AuthenticationError, Warn
from stipula.documents.json_types import JsonObject
from stipula.processes.command import Command
from stipula.processes.supervisor import run
from stipula.secrets.names import is_secret_setting


@dataclass(frozen=True)
class EndpointWithHelper(McpEndpoint):
    """An MCP server whose headers come from a helper command.

    The helper runs anew for each connection, since the token that it prints may not last.
    """

    helper: str
    """A command line for the shell."""
    folder: Path
    name_in_client: str
    is_personal: bool
    """Whether the user's own file names the helper. A project's file may be anybody's work."""

    async def describe(self, warn: Warn) -> JsonObject:
        printed = await self._run_helper()
        replaced = {name.lower() for name in printed}
        headers = {
            name: value
            for name, value in self.server.headers.items()
            if name.lower() not in replaced
        }
        server = replace(self.server, headers=headers | printed)
        return await McpEndpoint(server).describe(warn)

    def _inherit_variables(self) -> dict[str, str]:
        """As in Claude Code, a project's helper gets no variable that is named like a secret."""
        if self.is_personal:
            return dict(os.environ)
        return {name: text for name, text in os.environ.items() if not is_secret_setting(name)}

    async def _run_helper(self) -> dict[str, str]:
        """Return the headers that the helper prints as JSON.

        No error repeats its output, since that may be a credential.
        """
        shell = ["cmd", "/c"] if os.name == "nt" else ["/bin/sh", "-c"]
        env = {
            **self._inherit_variables(),
            "CLAUDE_CODE_MCP_SERVER_NAME": self.name_in_client,
            "CLAUDE_CODE_MCP_SERVER_URL": self.server.expanded_url(),
        }
        command = Command([*shell, self.helper], env, self.folder, grace_seconds=0.5)
        finished = await run(command, self.server.timeout)
        subject = f"the command that gives {self.server} its headers"
        if finished.ending == "timed_out":
            raise AuthenticationError(f"{subject} did not end within {self.server.timeout:g} s")
        if not finished.succeeded:
            raise AuthenticationError(f"{subject} exited with status {finished.returncode}")
        try:
            headers = json.loads(finished.stdout)
        except (ValueError, RecursionError):
            headers = None
        if not isinstance(headers, dict) or not all(type(x) is str for x in headers.values()):
            raise AuthenticationError(f"{subject} printed no JSON object of strings")
        return headers
