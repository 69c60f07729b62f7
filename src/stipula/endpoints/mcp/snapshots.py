"""Recording what a live server offers."""

import asyncio
from dataclasses import replace
from pathlib import Path

from stipula.documents.pointers import Json
from stipula.documents.reading import adopt_value
from stipula.documents.writing import dump_json, write_atomic
from stipula.endpoints.errors import METHOD_NOT_FOUND, RpcError, ServerTimeoutError
from stipula.endpoints.mcp.channel import Warn
from stipula.endpoints.mcp.connecting import connect, run_blocking
from stipula.endpoints.mcp.connection import Connection
from stipula.endpoints.mcp.listings import LISTINGS, in_order
from stipula.endpoints.mcp.server import Server


def snapshot(
    server: Server, *, timeout: float | None = None, warn: Warn | None = None
) -> dict[str, Json]:
    """Everything that the server lists, as it sent it, in a stable order.

    `timeout` covers it all, and replaces the server's own.
    """
    if timeout is not None:
        server = replace(server, timeout=timeout)
    warned: set[str] = set()

    def warn_once(text: str) -> None:  # a server may be started twice
        if warn and text not in warned:
            warned.add(text)
            warn(text)

    recorded = adopt_value(run_blocking(_record(server, warn_once)), f"the reply of {server}").data
    hidden = server.secrets().distinctive().hide_in(recorded)
    if hidden != recorded:
        warn_once("the server repeats a secret in what it lists; the snapshot has a placeholder")
    return in_order(hidden)


def save_snapshot(path: Path, snapshot: Json) -> None:
    write_atomic(path, dump_json(snapshot))


async def _record(server: Server, warn: Warn) -> dict[str, Json]:
    async with connect(server, warn=warn) as connection:
        try:
            async with asyncio.timeout_at(connection.deadline):
                recorded = dict(connection.greeting)
                for section in LISTINGS:
                    recorded[section] = await _entries(connection, section)
                return recorded
        except TimeoutError:
            late = f"did not finish {LISTINGS[section].method} within {server.timeout:g} s"
            raise connection.channel.error(ServerTimeoutError, late) from None


async def _entries(connection: Connection, section: str) -> list[Json]:
    """Only lists that the server declares are asked for, since others can crash it."""
    capabilities = connection.greeting["capabilities"]
    declared = {
        listing.capability
        for listing in LISTINGS.values()
        if isinstance(capabilities, dict) and capabilities.get(listing.capability) is not None
    }
    if LISTINGS[section].capability not in (declared or {"tools"}):
        return []
    try:
        return await connection.list_all(section)
    except RpcError as error:
        # Many servers declare resources and have no templates.
        if error.code != METHOD_NOT_FOUND or (section == "tools" and declared):
            raise
        return []
