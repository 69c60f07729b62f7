"""Keeps a model server ready for the length of a run, whether or not we start it."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import anyio
from filelock import FileLock, Timeout

from stipula.adapters.inference.probe import NotReadyError, fetch_models, is_listening
from stipula.adapters.inference.workspace import REPORT_SECONDS, Workspace
from stipula.adapters.serve import ToolError
from stipula.processes.supervisor import Child
from stipula_models.inference.definitions import InferenceServer

FIRST_POLL_SECONDS = 0.05


@asynccontextmanager
async def keep_ready(server: InferenceServer, workspace: Workspace) -> AsyncIterator[list[str]]:
    """Start the server if it has a command, and yield the models that it offers."""
    if server.command is None:
        yield await fetch_models(server)
        return
    with _reserve_port(server, workspace):
        if await is_listening(server):
            raise _explain_port_taken(server)
        async with workspace.start("server", server.command, {}, may_overflow=True) as child:
            yield await _await_health(server, child, workspace)
            if not child.running:
                raise await _explain_end(child, workspace, "during the benchmark")


async def _await_health(server: InferenceServer, child: Child, workspace: Workspace) -> list[str]:
    pause = FIRST_POLL_SECONDS
    last_probe = ""
    with anyio.move_on_after(workspace.remaining):
        while child.running:
            workspace.report("the server is starting")
            try:
                return await fetch_models(server)
            except NotReadyError as error:
                last_probe = error.message
            await anyio.sleep(pause)
            pause = min(1.25 * pause, REPORT_SECONDS)
    if not child.running:
        raise await _explain_end(child, workspace, "before it was healthy")
    failure = workspace.explain_timeout("the server was starting", "server", await child.stop())
    failure.details["last_probe"] = last_probe
    raise failure


async def _explain_end(child: Child, workspace: Workspace, when: str) -> ToolError:
    finished = await child.wait()
    message = f"The server ended with status {finished.returncode} {when}."
    return workspace.explain_failure("PROCESS_FAILED", message, "server", finished)


@contextmanager
def _reserve_port(server: InferenceServer, workspace: Workspace) -> Iterator[None]:
    """Hold a lock on the server's port for the length of a block.

    Without it, two runs that start together would both find the port free, and share one server.
    """
    port = urlsplit(server.base_url).port or 80
    path = workspace.folder.with_name(f"port-{port}.lock")
    try:
        held = FileLock(path, blocking=False).acquire()
    except Timeout as error:
        raise _explain_port_taken(server) from error
    with held:
        yield


def _explain_port_taken(server: InferenceServer) -> ToolError:
    return ToolError(
        "EXECUTION_REFUSED",
        f"The port of {server.base_url} is in use, so the server {server.name} cannot start.",
        remediation=["Free the port, or remove the server's command to benchmark what is there."],
    )
