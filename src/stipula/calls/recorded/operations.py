"""Reads recorded HTTP calls as a contract understands them."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_messages import list_field_texts, request_in, split_request
from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.secrets.masking import MASK
from stipula.wire.choosing import content_for
from stipula.wire.messages import read_request
from stipula.wire.routing import Router

_STEP_OF_PREFIX = re.compile(r"/[A-Za-z][A-Za-z_-]*\d?(?=/)")
_ENDS_IN_VERSION = re.compile(r"/v\d$")
_LONGEST_PREFIX = 3


class CalledOperation(NamedTuple):
    operation: Operation
    path_values: Mapping[str, str]
    """The text of each path parameter, not yet decoded."""
    prefix: str = ""
    """What the call's path has in front of the operation's, as behind a gateway."""


class OperationFinder:
    """Finds the operation of one contract that a recorded call is for."""

    def __init__(self, contract: Contract) -> None:
        self._subjects = contract.subjects
        self._router = Router(contract)

    def find(self, exchange: Exchange) -> CalledOperation | None:
        named = self._subjects.get(exchange["subject"])
        if isinstance(named, Operation):
            return CalledOperation(named, _read_path_values(exchange))
        method, _, path = exchange["subject"].partition(" ")
        found = self._router.find(method, path)
        if found is None:
            return None
        return CalledOperation(*found)

    def find_behind_prefix(self, exchange: Exchange) -> CalledOperation | None:
        """Find an operation whose path the call has after a few words, such as `/api`."""
        method, _, path = exchange["subject"].partition(" ")
        prefix = ""
        for _ in range(_LONGEST_PREFIX):
            step = _STEP_OF_PREFIX.match(path, len(prefix))
            if step is None:
                return None
            prefix += step[0]
            found = self._router.find(method, path.removeprefix(prefix))
            if found and _may_be_behind(found[0], prefix):
                return CalledOperation(*found, prefix)
        return None


def read_values(exchange: Exchange, called: CalledOperation) -> JsonObject:
    """Return what a call sends to each side of the operation. May raise `WireError`."""
    operation = called.operation
    request = request_in(exchange)
    if operation.body and split_request(exchange).get("body") == MASK:
        content = content_for(operation.body.content, request.header("content-type") or "")
        if content:
            values = read_request(operation, request._replace(body=b""), called.path_values)
            return {**values, content.side.name: MASK}
    return read_request(operation, request, called.path_values)


def _read_path_values(exchange: Exchange) -> dict[str, str]:
    """Read the path values of a call that is named by its template. A missing one is masked."""
    texts: dict[str, list[str]] = {
        name: [] for name in TEMPLATE_VARIABLE.findall(exchange["subject"])
    }
    for name, text in list_field_texts(split_request(exchange).get("path")):
        texts.setdefault(name, []).append(quote(text, safe=",;="))
    return {name: ",".join(items) or quote(MASK) for name, items in texts.items()}


def _may_be_behind(operation: Operation, prefix: str) -> bool:
    if operation.path.startswith("/{") or operation.path == "/":  # Any path would fit it.
        return False
    is_versioned = any(_ENDS_IN_VERSION.search(base) for base in operation.base_paths)
    return not (is_versioned and _ENDS_IN_VERSION.search(prefix))  # That is another version.
