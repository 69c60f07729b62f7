"""Recording what a live server offers."""

import asyncio
from dataclasses import replace
from functools import cache
from pathlib import Path

from stipula.connections.errors import ServerTimeoutError, Warn
from stipula.connections.mcp.connecting import connect, run_blocking
from stipula.connections.mcp.connection import Connection
from stipula.connections.mcp.matching import in_order
from stipula.connections.server import Server
from stipula.contract.kinds import LISTINGS
from stipula.documents.pointers import Json
from stipula.documents.reading import adopt_value
from stipula.documents.writing import dump_json, write_atomic


def snapshot(
    server: Server, *, timeout: float | None = None, warn: Warn | None = None
) -> dict[str, Json]:
    """`take_snapshot`, for code that is not async. `timeout` replaces the server's own."""
    return run_blocking(take_snapshot(replace(server, timeout=timeout or server.timeout), warn))


async def take_snapshot(server: Server, warn: Warn | None = None) -> dict[str, Json]:
    """All that the server lists within its timeout, as sent, in a stable order, with no secret."""
    warn_once = cache(warn or (lambda _: None))  # a server may be started twice
    async with connect(server, warn=warn_once) as connection:
        described = await describe(connection, connection.deadline)
    recorded = adopt_value(described, f"the reply of {server}").data
    hidden = server.secrets().distinctive().hide_in(recorded)
    if hidden != recorded:
        warn_once("the server repeats a secret in what it lists; the snapshot has a placeholder")
    return in_order(hidden)


def save_snapshot(path: Path, snapshot: Json) -> None:
    write_atomic(path, dump_json(snapshot))


async def describe(connection: Connection, deadline: float | None = None) -> dict[str, Json]:
    """The greeting and the lists. Only declared ones are asked for: others can crash a server."""
    described: dict[str, Json] = connection.greeting | {section: [] for section in LISTINGS}
    offered = described["capabilities"] if isinstance(described["capabilities"], dict) else {}
    declared = [key for key, each in LISTINGS.items() if offered.get(each.capability) is not None]
    try:
        async with asyncio.timeout_at(deadline):
            for section in declared or ["tools"]:
                # Clients do without any list but the tools that a server has promised.
                is_optional = section != "tools" or not declared
                described[section] = await connection.list_all(section, is_optional=is_optional)
    except TimeoutError:
        late = f"did not finish {LISTINGS[section].method} within {connection.timeout:g} s"
        raise connection.channel.error(ServerTimeoutError, late) from None
    return described
