"""Takes a snapshot of what a live MCP server offers."""

import asyncio
from dataclasses import replace
from functools import cache
from pathlib import Path

from stipula.connections.errors import ServerTimeoutError, Warn
from stipula.connections.mcp.connecting import connect, run_blocking
from stipula.connections.mcp.connection import Connection
from stipula.connections.mcp.listing_drift import in_order
from stipula.connections.server import Server
from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.reading import adopt_value
from stipula.documents.writing import dump_json, write_atomic

_MOST_READINGS = 3


def snapshot(
    server: Server, *, timeout: float | None = None, warn: Warn | None = None
) -> JsonObject:
    """Do `take_snapshot` from code that is not async. `timeout` replaces the server's own."""
    server = replace(server, timeout=timeout or server.timeout)
    return run_blocking(take_snapshot(server, warn))


async def take_snapshot(server: Server, warn: Warn | None = None) -> JsonObject:
    """Return all that the server lists, as it was sent, but sorted and with no secret."""
    warn_once = cache(warn or (lambda _: None))  # A server may be started twice.
    async with connect(server, warn=warn_once) as connection:
        described = await describe(connection, connection.deadline)
    recorded = adopt_value(described, f"the reply of {server}").data
    hidden = connection.channel.secrets.distinctive().hide_in(recorded)
    if hidden != recorded:
        warn_once("the server repeats a secret in what it lists; the snapshot has a placeholder")
    return in_order(hidden)


def save_snapshot(path: Path, snapshot: JsonValue) -> None:
    write_atomic(path, dump_json(snapshot))


async def describe(connection: Connection, deadline: float | None = None) -> JsonObject:
    """Return the greeting and the lists."""
    # A server may add tools once it has heard what its client can do, or has had its answer.
    for _ in range(_MOST_READINGS):
        changes_before = connection.channel.list_changes
        lists = await _read_lists(connection, deadline)
        if connection.channel.list_changes == changes_before:
            break
    return connection.greeting | lists


async def _read_lists(connection: Connection, deadline: float | None) -> JsonObject:
    """Ask only for the lists that the server declares, since others can crash it."""
    lists: JsonObject = {section: [] for section in LISTINGS}
    declared = _list_declared_sections(connection.greeting["capabilities"])
    for section in declared or ["tools"]:
        # Clients do without any list but the tools that a server has promised.
        is_optional = section != "tools" or not declared
        try:
            async with asyncio.timeout_at(deadline):
                lists[section] = await connection.list_all(section, is_optional=is_optional)
        except TimeoutError:
            late = f"did not finish {LISTINGS[section].method} within {connection.timeout:g} s"
            raise connection.channel.error(ServerTimeoutError, late) from None
    return lists


def _list_declared_sections(capabilities: JsonValue) -> list[str]:
    if not isinstance(capabilities, dict):
        return []
    return [
        section
        for section, listing in LISTINGS.items()
        if capabilities.get(listing.capability) is not None
    ]
