"""One pass over the watched servers: ask them all, keep what is new, and report on it."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from stipula.connections.errors import Warn
from stipula.connections.live import comparable, drift
from stipula.connections.mcp.connecting import run_blocking
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.documents.writing import locked
from stipula.errors import StipulaError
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
    if isinstance(watched.server, StipulaError):
        raise watched.server
    live = await watched.server.with_timeout(watched.timeout).describe(warn)
    await asyncio.to_thread(_keep, archive, live, committed, watched.ignore)
    if archive.has_changed:
        return PollResult(watched, "changed", archive)
    state = "new" if is_new else "accepted" if was_changed and accept else "unchanged"
    return PollResult(watched, state, archive)


def _keep(
    archive: ServerArchive, live: Json, committed: Contract | None, ignore: Sequence[str]
) -> None:
    is_committed = committed is not None and not drift(committed, live, ignore)
    if committed and not is_committed and not archive.versions:
        archive.add(digest_of(comparable(committed, ignore)), committed.frozen)
    archive.add(digest_of(comparable(live, ignore)), live)
    if is_committed or not archive.has_changed:
        archive.accept_latest()
