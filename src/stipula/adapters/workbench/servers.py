"""Where the calls of a run go."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from stipula.adapters.workbench.calls import SentCall, make_call
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.adapters.workbench.services import HttpService
from stipula.adapters.workbench.suite import Suite
from stipula.adapters.workbench.targets import secrets_of, target_of
from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.contract.model import Subject
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula_models.workbench import EvaluationTestCaseSnapshot, ProtocolEvent


class SuiteServers(Protocol):
    """The MCP servers of a suite. `find_tool` raises `ServerError` if one cannot be reached."""

    secrets: Secrets

    async def find_tool(self, case: EvaluationTestCaseSnapshot) -> Subject | None: ...

    async def call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> SentCall: ...


class PrivateServers:
    """Connections for one run alone. Call `close` whether or not `open` succeeds."""

    def __init__(self, suite: Suite, on_event: Callable[[ProtocolEvent], None] | None) -> None:
        self._suite = suite
        self._on_event = on_event
        self._context = HostContext.of_process()
        self.secrets = secrets_of(suite.servers.values(), self._context)
        self.services: dict[str, HttpService] = {}
        self._clients: dict[str, ReconnectingClient] = {}

    def open(self) -> None:
        """Get ready for the servers that the test cases use, or raise `StipulaError`."""
        for name in dict.fromkeys(case.server_id for case in self._suite.test_cases):
            try:
                if name in self._suite.services:
                    self._open_service(name)
                else:
                    self._open_client(name)
            except StipulaError as error:
                raise StipulaError(self.secrets.hide(f"server {name}: {error}")) from None

    def _open_service(self, name: str) -> None:
        settings = self._suite.services[name]
        recorder = self._make_recorder(name)
        self.services[name] = HttpService(settings, self._suite.folder, recorder)
        self.secrets.include(self.services[name].secrets)

    def _open_client(self, name: str) -> None:
        target = target_of(self._suite.servers[name], self._suite.folder, self._context)
        if isinstance(target, Server):
            self.secrets.include(target.secrets())
        tools = {case.tool_name for case in self._suite.test_cases if case.server_id == name}
        self._clients[name] = ReconnectingClient(
            target, self._make_recorder(name), secrets=self.secrets, needed_tools=tools
        )

    def _make_recorder(self, name: str) -> ProtocolRecorder | None:
        if self._on_event is None:
            return None
        return ProtocolRecorder(name, self.secrets, self._on_event)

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
        closing = [client.close() for client in self._clients.values()]
        closing += [service.close() for service in self.services.values()]
        await asyncio.gather(*closing)
