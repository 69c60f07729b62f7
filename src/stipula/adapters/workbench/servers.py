"""Where the calls of a run go."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from stipula.adapters.workbench.calls import SentCall, make_call
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.adapters.workbench.suite import Suite
from stipula.adapters.workbench.targets import ServerTarget, secrets_of, target_of
from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.contract.model import Subject
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula_models.workbench import EvaluationTestCaseSnapshot, ProtocolEvent


class SuiteServers(Protocol):
    """The servers of a suite. `find_tool` raises `ServerError` if one cannot be reached."""

    secrets: Secrets

    async def find_tool(self, case: EvaluationTestCaseSnapshot) -> Subject | None: ...

    async def call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> SentCall: ...


class PrivateServers:
    """Connections for one run alone. Making them raises `StipulaError` for a bad configuration."""

    def __init__(self, suite: Suite, on_event: Callable[[ProtocolEvent], None] | None) -> None:
        self._suite = suite
        self._context = HostContext.of_process()
        self.secrets = secrets_of(suite.servers.values(), self._context)
        used = dict.fromkeys(case.server_id for case in suite.test_cases)
        targets = {name: self._target(name) for name in used}
        self._clients = {
            name: ReconnectingClient(
                target, ProtocolRecorder(name, self.secrets, on_event) if on_event else None
            )
            for name, target in targets.items()
        }

    def _target(self, name: str) -> ServerTarget:
        try:
            target = target_of(self._suite.servers[name], self._suite.folder, self._context)
            if isinstance(target, Server):
                self.secrets |= target.secrets()
        except StipulaError as error:
            raise StipulaError(self.secrets.hide(f"server {name}: {error}")) from None
        return target

    async def find_tool(self, case: EvaluationTestCaseSnapshot) -> Subject | None:
        listed = await self._clients[case.server_id].find_tool(case.tool_name)
        promised = self._suite.promised_tools.get(case.tool_name)
        if listed and promised:
            return replace(promised, is_read_only=listed.is_read_only)
        return listed

    async def call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> SentCall:
        return await make_call(self._clients[case.server_id], case, execution_id, self.secrets)

    async def close(self) -> None:
        await asyncio.gather(*(client.close() for client in self._clients.values()))
