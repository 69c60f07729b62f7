"""Makes one pass over the watched servers: it asks them all, keeps what is new, and reports."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from stipula.connections.errors import Warn
from stipula.connections.live import comparable, drift
from stipula.connections.mcp.connecting import run_blocking
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.documents.writing import locked
from stipula.errors import StipulaError
from stipula.watch.archive import ServerArchive, digest_of
from stipula.watch.reporting import PollResult, write_watch_report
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
) -> JsonObject:
    """Return a report of what has changed since each server's accepted version.

    `accept` takes the version that was last reported, before the server is asked again. So a server
    cannot slip in another between the reading and the accepting.
    """

    async def poll_all() -> list[PollResult]:
        slots = asyncio.Semaphore(jobs)

        async def poll_one(watched: WatchedServer) -> PollResult:
            async with slots:
                try:
                    return await _poll(watched, folder, accept, warn)
                except StipulaError as error:
                    return PollResult(watched, "failed", failure=error)

        return await asyncio.gather(*map(poll_one, servers))

    with locked([folder]):
        # Judging waits until all have answered, or its work would count against their timeouts.
        results = run_blocking(poll_all())
        return write_watch_report(results, fail_on, accept_command)


async def _poll(watched: WatchedServer, folder: Path, accept: bool, warn: Warn) -> PollResult:
    """Ask one server what it offers, and add that to its archive."""
    archive = ServerArchive.of(folder, watched.name)
    is_new = not archive.versions
    is_accepted_now = accept and not is_new and archive.has_changed
    if accept and not is_new:
        archive.accept_latest()
    if isinstance(watched.endpoint, StipulaError):
        raise watched.endpoint
    committed = None
    if watched.load_committed:
        committed = watched.load_committed()
    live = await watched.endpoint.describe(warn)
    await asyncio.to_thread(_keep, archive, live, committed, watched.ignore)
    if archive.has_changed:
        return PollResult(watched, "changed", archive)
    if is_new:
        return PollResult(watched, "new", archive)
    if is_accepted_now:
        return PollResult(watched, "accepted", archive)
    return PollResult(watched, "unchanged", archive)


def _keep(
    archive: ServerArchive, live: JsonObject, committed: Contract | None, ignore: Sequence[str]
) -> None:
    """Add a snapshot to the archive.

    It is accepted at once if it matches the project's own contract, or if the server has returned
    to its accepted version.
    """
    is_as_committed = committed is not None and not drift(committed, live, ignore)
    if committed and not is_as_committed and not archive.versions:
        # The project has accepted its contract, so that is the version to compare with.
        archive.add(digest_of(comparable(committed, ignore)), committed.frozen)
    archive.add(digest_of(comparable(live, ignore)), live)
    if is_as_committed or not archive.has_changed:
        archive.accept_latest()
