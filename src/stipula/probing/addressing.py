"""Finds the path below which a service answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

from stipula.connections.endpoints import names_a_document
from stipula.contract.http import Operation
from stipula.probing.sending import Sender
from stipula.wire.messages import HttpRequest

_MOST_OPERATIONS_TRIED = 3


@dataclass(frozen=True)
class Root:
    """What stands before the paths of a contract."""

    prefix: str
    uses_base_paths: bool
    """Whether the path of the contract's `servers` follows the prefix."""

    def base_of(self, operation: Operation) -> str:
        if self.uses_base_paths:
            return self.prefix + operation.base_paths[0]
        return self.prefix


async def find_root(sender: Sender, operations: Sequence[Operation]) -> Root:
    """A URL may name an origin, a base path or a document, so ask the service which it is."""
    if not operations:
        return Root("", True)
    url = sender.server.expanded_url()
    path = urlsplit(url).path.rstrip("/")
    base = operations[0].base_paths[0]
    if names_a_document(url):
        folder = path.rpartition("/")[0]
        roots = [Root("", True), Root(folder, False), Root("", False)]
    elif base.startswith(path):
        roots = [Root("", True), Root(path, False)]
    elif base and path.endswith(base):
        roots = [Root(path, False), Root("", True)]
    else:
        roots = [Root(path, True), Root(path, False), Root("", True)]
    by_base = {root.base_of(operations[0]): root for root in reversed(roots)}
    candidates = [root for root in roots if root in by_base.values()]
    plain = [one for one in operations if one.method == "GET" and "{" not in one.path]
    plain.sort(key=lambda operation: operation.path == "/")  # Something may answer there anyway.
    if len(candidates) > 1:
        for operation in plain[:_MOST_OPERATIONS_TRIED]:
            for root in candidates:
                request = HttpRequest("GET", root.base_of(operation) + operation.path)
                if (await sender.send(request)).status != HTTPStatus.NOT_FOUND:
                    return root
    return candidates[0]


def served_elsewhere(operations: Sequence[Operation]) -> set[Operation]:
    """Find the operations that the contract places on another host than most of the others."""
    hosts = {operation: _hosts_of(operation) for operation in operations}
    usual = Counter(hosts.values()).most_common(1)[0][0]
    return {operation for operation, own in hosts.items() if own.isdisjoint(usual)}


def _hosts_of(operation: Operation) -> frozenset[str]:
    return frozenset(
        server.partition("//")[2].partition("/")[0] for server in operation.servers or [""]
    )
