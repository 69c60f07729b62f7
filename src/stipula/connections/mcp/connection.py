"""Sends requests to a connected server. Results come back as they were sent, unvalidated."""

import asyncio
import json
from dataclasses import dataclass

from stipula.connections.errors import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    BadReplyError,
    ProtocolError,
    RpcError,
    ServerTimeoutError,
)
from stipula.connections.mcp.channel import Channel, Message
from stipula.connections.mcp.handshake import envelope
from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonArray, JsonValue


@dataclass(frozen=True, eq=False)
class Connection:
    """A server that has agreed on a protocol revision, and takes requests."""

    channel: Channel
    greeting: Message
    """`protocolVersion` and `capabilities`, with `serverInfo` and `instructions` if it has any."""
    timeout: float
    deadline: float
    """When `timeout` has passed since connecting began, on the event loop's clock."""

    @property
    def protocol_version(self) -> str:
        return str(self.greeting["protocolVersion"])

    @property
    def alive(self) -> bool:
        return self.channel.failure is None

    async def request(self, method: str, params: Message, timeout: float | None = None) -> Message:
        if timeout is None:
            timeout = self.timeout
        if self.channel.handshake_revision is None:
            meta = {**params.get("_meta", {}), **envelope(self.channel)}
            params = {**params, "_meta": meta}
        try:
            async with asyncio.timeout(timeout):
                return await self.channel.request(method, params)
        except TimeoutError:
            late = f"did not answer {method} within {timeout:g} s"
            raise self.channel.error(ServerTimeoutError, late) from None

    async def call_tool(
        self, name: str, arguments: JsonValue, timeout: float | None = None
    ) -> Message:
        return await self.request("tools/call", {"name": name, "arguments": arguments}, timeout)

    async def list_all(self, section: str, *, is_optional: bool = False) -> JsonArray:
        """Read every page of one of `LISTINGS`. An optional list may have an unknown method."""
        try:
            first_page = await self.request(LISTINGS[section].method, {})
        except RpcError as error:
            if is_optional and error.is_unknown_method:
                return []
            raise
        entries = await self._follow_cursors(section, first_page)
        if section == "tools":
            tools = [tool for tool in entries if isinstance(tool, dict)]
            schemas = {str(tool.get("name")): tool.get("inputSchema") for tool in tools}
            self.channel.input_schemas = schemas
        return entries

    async def _follow_cursors(self, section: str, page: Message) -> JsonArray:
        method = LISTINGS[section].method
        first_entries = self._read_entries(section, page)
        entries = list(first_entries)
        cursors: set[str] = set()
        size = 0
        while page.get("nextCursor") is not None:
            cursor = page["nextCursor"]
            if not isinstance(cursor, str) or cursor in cursors:
                fault = f"sent a bad or repeated cursor in {method}"
                raise self.channel.error(ProtocolError, fault)
            cursors.add(cursor)
            size += len(json.dumps(page))
            if size > MAX_REPLY_BYTES:
                raise self.channel.error(BadReplyError, f"{TOO_LARGE}, over the pages of {method}")
            page = await self.request(method, {"cursor": cursor})
            more = self._read_entries(section, page)
            # An empty string is a cursor by the protocol, but some servers mean "none" by it.
            if cursor == "" and more == first_entries:
                self.channel.warn(f"ends {method} with an empty cursor, where it should send none")
                break
            entries += more
        return entries

    def _read_entries(self, section: str, page: Message) -> JsonArray:
        if section in page and page[section] is None:  # Go writes an empty list as null.
            return []
        entries = page.get(section)
        if not isinstance(entries, list):
            method = LISTINGS[section].method
            raise self.channel.error(ProtocolError, f"answered {method} with no {section} array")
        return entries
