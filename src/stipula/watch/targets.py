"""Lists the servers to watch: those of a client's file, or those of a project's contracts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stipula.compare.policy import Policy
from stipula.connections.endpoints import Endpoint
from stipula.connections.errors import Warn
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.project.comparison import CompareOptions, policy_of
from stipula.project.config import Project
from stipula.project.live import identified
from stipula.watch.clients.servers import read_client_file


@dataclass(frozen=True)
class WatchedServer:
    """A server, and how its changes are judged."""

    name: str
    endpoint: Endpoint | StipulaError
    """An error says why its configuration is unusable, which must not stop the others."""
    ignore: tuple[str, ...] = ()
    calls: tuple[Path, ...] = ()
    policy: Policy = field(default_factory=Policy)
    load_committed: Callable[[], Contract] | None = None
    """Gives a project's own contract for the server, which counts as accepted."""

    def with_options(
        self, ignore: tuple[str, ...], calls: tuple[Path, ...], timeout: float | None
    ) -> "WatchedServer":
        """Return a copy with what the command line adds."""
        endpoint = self.endpoint
        if isinstance(endpoint, Endpoint):
            endpoint = endpoint.with_timeout(timeout)
        return replace(
            self, endpoint=endpoint, ignore=self.ignore + ignore, calls=self.calls + calls
        )


def list_servers_in_file(path: Path, names: Collection[str], warn: Warn) -> list[WatchedServer]:
    """List the named servers of a client's file, or all that are enabled if none is named."""
    found = read_client_file(path)
    for name in found.switched_off:
        if name in names:
            raise StipulaError(f"the server {name!r} is switched off in its client")
    if found.defined_elsewhere and not names:
        unwatched = ", ".join(found.defined_elsewhere)
        warn(f"not watched, since the file has no command or URL for them: {unwatched}")
    servers = [WatchedServer(name, endpoint) for name, endpoint in found.enabled.items()]
    return _select(servers, names)


def list_servers_in_project(project: Project, names: Collection[str]) -> list[WatchedServer]:
    """List the servers of the named contracts, or of all if none is named."""
    servers = [
        WatchedServer(
            name,
            identified(config.server, project, name),
            config.ignore,
            config.calls,
            policy_of(project, config, CompareOptions()),
            partial(project.load, name),
        )
        for name, config in project.contracts.items()
        if config.server
    ]
    if not servers:
        raise StipulaError("no contract has a `server`; name a client's file, such as .mcp.json")
    return _select(servers, names)


def _select(servers: list[WatchedServer], names: Collection[str]) -> list[WatchedServer]:
    known = [server.name for server in servers]
    for name in names:
        if name not in known:
            raise StipulaError(f"there is no server {name!r}; there are {', '.join(known)}")
    return [server for server in servers if not names or server.name in names]
