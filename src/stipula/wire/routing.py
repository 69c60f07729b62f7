"""Finds the operation of a contract that a method and a URL call."""

import re

from stipula.contract.http import UNKNOWN_METHOD, Operation, operations_of
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract
from stipula.wire.reading.paths import PathRouter

_ORIGIN = re.compile(r"^[a-zA-Z][\w+.-]*://[^/?#]*")


class Router:
    """Routes by a URL's path, as `PathRouter` describes. The host is not looked at."""

    def __init__(self, contract: Contract) -> None:
        self._paths = PathRouter[Operation]()
        for operation in operations_of(contract):
            if operation.kind is OPERATION and operation.method != UNKNOWN_METHOD:
                self._paths.add(operation.method, operation.path, operation.base_paths, operation)

    def find(self, method: str, url: str) -> tuple[Operation, dict[str, str]] | None:
        """Return the operation, and the text of each path variable, which is not yet decoded."""
        path = _path_of(url)
        found = self._paths.find(method, path) or self._paths.find(method.upper(), path)
        return next(iter(found), None)

    def methods(self, url: str) -> list[str]:
        return self._paths.list_methods(_path_of(url))


def _path_of(url: str) -> str:
    target = _ORIGIN.sub("", url)
    return target.partition("#")[0].partition("?")[0] or "/"
