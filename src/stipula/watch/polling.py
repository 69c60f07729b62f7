"""One pass over the watched servers: ask them all, keep what is new, and report on it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from stipula.connections.live import comparable, drift, snapshot_of
from stipula.connections.mcp.channel import Warn
from stipula.connections.mcp.connecting import run_blocking
from stipula.connections.mcp.snapshots import take_snapshot
from stipula.connections.openapi.matching import entry_document
from stipula.connections.server import Server
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.documents.writing import locked
from stipula.errors import StipulaError
from stipula.sources.openapi_versions import is_openapi
from stipula.watch.archive import ServerArchive, digest_of
from stipula.watch.reporting import PollResult, watch_report
from stipula.watch.targets import WatchedServer


def watch(
    servers: Sequence[WatchedServer],
    folder: Path,
    *,
    accept: bool = False,
    fail_on: str = "undecided",
    jobs: int,
    warn: Warn,
    accept_command: Callable[[str], str],
) -> dict[str, Json]:
    """What has changed since each server's accepted version, as a report.

    `accept` takes the version that was last reported, before the server is asked again: so a server
    cannot slip in another between the reading and the accepting.
    """

    async def observe_all() -> list[PollResult]:
        slots = asyncio.Semaphore(jobs)

        async def observe(watched: WatchedServer) -> PollResult:
            async with slots:
                try:
                    return await _observe(watched, folder, accept, warn)
                except StipulaError as error:
                    return PollResult(watched, "failed", failure=error)

        return await asyncio.gather(*map(observe, servers))

    with locked([folder]):
        # Judging waits until all have answered, or its work would count against their timeouts.
        return watch_report(run_blocking(observe_all()), fail_on, accept_command)


async def _observe(watched: WatchedServer, folder: Path, accept: bool, warn: Warn) -> PollResult:
    archive = ServerArchive.of(folder, watched.name)
    is_new = not archive.versions
    was_changed = not is_new and archive.has_changed
    if accept and not is_new:
        archive.accept_latest()
    committed = watched.committed and watched.committed()
    live = await _snapshot(watched, committed, warn)
    await asyncio.to_thread(_keep, archive, live, committed, watched.ignore)
    if archive.has_changed:
        return PollResult(watched, "changed", archive)
    state = "new" if is_new else "accepted" if was_changed and accept else "unchanged"
    return PollResult(watched, state, archive)


async def _snapshot(watched: WatchedServer, committed: Contract | None, warn: Warn) -> Json:
    server, timeout = watched.server, watched.timeout
    if isinstance(server, StipulaError):
        raise server
    is_http_api = committed is not None and is_openapi(entry_document(committed.frozen))
    if isinstance(server, Server) and not is_http_api:
        return await take_snapshot(replace(server, timeout=timeout or server.timeout), warn)
    return await asyncio.to_thread(
        snapshot_of, server, is_http_api=True, timeout=timeout, warn=warn
    )


def _keep(
    archive: ServerArchive, live: Json, committed: Contract | None, ignore: Sequence[str]
) -> None:
    is_committed = committed is not None and not drift(committed, live, ignore)
    if committed and not is_committed and not archive.versions:
        archive.add(digest_of(comparable(committed, ignore)), committed.frozen)
    archive.add(digest_of(comparable(live, ignore)), live)
    if is_committed or not archive.has_changed:
        archive.accept_latest()
