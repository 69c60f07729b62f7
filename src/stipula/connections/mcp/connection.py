"""Requests to a connected server. Results come back as sent, unvalidated."""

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
from stipula.documents.pointers import Json


@dataclass(frozen=True, eq=False)
class Connection:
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
        seconds = self.timeout if timeout is None else timeout
        if self.channel.handshake_revision is None:
            params = {**params, "_meta": {**params.get("_meta", {}), **envelope()}}
        try:
            async with asyncio.timeout(seconds):
                return await self.channel.request(method, params)
        except TimeoutError:
            late = f"did not answer {method} within {seconds:g} s"
            raise self.channel.error(ServerTimeoutError, late) from None

    async def call_tool(self, name: str, arguments: Json, timeout: float | None = None) -> Message:
        return await self.request("tools/call", {"name": name, "arguments": arguments}, timeout)

    async def list_all(self, section: str, *, is_optional: bool = False) -> list[Json]:
        """Every page of one of `LISTINGS`. An optional list is empty if its method is unknown."""
        entries = [entry for page in await self._pages(section, is_optional) for entry in page]
        if section == "tools":
            self.channel.input_schemas = {
                str(tool.get("name")): tool.get("inputSchema")
                for tool in entries
                if isinstance(tool, dict)
            }
        return entries

    async def _pages(self, section: str, is_optional: bool) -> list[list[Json]]:
        method = LISTINGS[section].method
        pages: list[list[Json]] = []
        params: Message = {}
        cursors: set[str] = set()
        size = 0
        while True:
            try:
                result = await self.request(method, params)
            except RpcError as error:
                if is_optional and error.is_unknown_method and not pages:
                    return []
                raise
            page = self._page(section, result)
            if params == {"cursor": ""} and page == pages[0]:
                self.channel.warn(f"ends {method} with an empty cursor, where it should send none")
                return pages
            pages.append(page)
            if (cursor := result.get("nextCursor")) is None:
                return pages
            if not isinstance(cursor, str) or cursor in cursors:
                raise self.channel.error(
                    ProtocolError, f"sent a bad or repeated cursor in {method}"
                )
            if (size := size + len(json.dumps(result))) > MAX_REPLY_BYTES:
                raise self.channel.error(BadReplyError, f"{TOO_LARGE}, over the pages of {method}")
            cursors.add(cursor)
            params = {"cursor": cursor}

    def _page(self, section: str, result: Message) -> list[Json]:
        # Go writes an empty list as null.
        page = [] if result.get(section, False) is None else result.get(section)
        if not isinstance(page, list):
            method = LISTINGS[section].method
            raise self.channel.error(ProtocolError, f"answered {method} with no {section} array")
        return page
