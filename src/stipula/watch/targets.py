"""What is watched: the servers of a client's file, or those of a project's contracts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stipula.compare.policy import Policy
from stipula.connections.endpoints import Endpoint, McpEndpoint
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.project.comparison import CompareOptions, policy_of
from stipula.project.config import Project
from stipula.project.live import identified
from stipula.watch.client_files import read_client_file


@dataclass(frozen=True)
class WatchedServer:
    name: str
    server: Endpoint | StipulaError
    """Or why its configuration is unusable, which must not stop the others."""
    ignore: tuple[str, ...] = ()
    calls: tuple[Path, ...] = ()
    policy: Policy = Policy()  # noqa: RUF009 - it is frozen
    committed: Callable[[], Contract] | None = None
    """A project's own account of the server, which counts as accepted."""
    timeout: float | None = None
    """In place of the server's own."""

    def adjusted(
        self, ignore: tuple[str, ...], calls: tuple[Path, ...], timeout: float | None
    ) -> "WatchedServer":
        """With what the command line adds."""
        return replace(self, ignore=self.ignore + ignore, calls=self.calls + calls, timeout=timeout)


def selected(servers: list[WatchedServer], names: Collection[str]) -> list[WatchedServer]:
    """All, if none is named."""
    known = [server.name for server in servers]
    for name in sorted(set(names).difference(known)):
        raise StipulaError(f"there is no server {name!r}; there are {', '.join(known)}")
    return [server for server in servers if not names or server.name in names]


def servers_in_file(path: Path) -> list[WatchedServer]:
    return [
        WatchedServer(name, server if isinstance(server, StipulaError) else McpEndpoint(server))
        for name, server in read_client_file(path).items()
    ]


def servers_in_project(project: Project) -> list[WatchedServer]:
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
    return servers
