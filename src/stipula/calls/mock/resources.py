"""Finds the collections in an API's paths, such as `/pets` with `/pets/{id}`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.kinds import OPERATION

# A closing slash or an extension, as in `/Calls.json` and `/Calls/{Sid}.json`, changes nothing.
_ENDING = re.compile(r"/$|\.json$")
_ITEM_PATH = re.compile(r"(.*)/\{([^{}]*)\}")


@dataclass(eq=False)
class Resource:
    """The operations on a collection and on its things, each by its method."""

    noun: str
    """The last segment of the collection's path."""
    on_collection: dict[str, Operation] = field(default_factory=dict)
    on_thing: dict[str, Operation] = field(default_factory=dict)

    @property
    def can_keep(self) -> bool:
        """Whether a client can both make a thing and get at it again."""
        if "POST" in self.on_collection:
            return bool(self.on_thing) or "GET" in self.on_collection
        return "PUT" in self.on_thing and "GET" in self.on_thing

    @property
    def variable(self) -> str:
        """The name of the path variable that holds a thing's id."""
        for operation in self.on_thing.values():
            return find_variable(operation) or "id"
        return "id"


def find_resources(operations: Iterable[Operation]) -> dict[Operation, Resource]:
    """Give the resource of each operation that has one."""
    resources: dict[str, Resource] = {}
    found = {}
    for operation in operations:
        if operation.kind is not OPERATION:
            continue
        path = _trim_path(operation)
        of_thing = _ITEM_PATH.fullmatch(path)
        if of_thing:
            path = of_thing[1]
        shape = TEMPLATE_VARIABLE.sub("{}", path)
        resource = resources.setdefault(shape, Resource(shape.rpartition("/")[2]))
        if of_thing:
            resource.on_thing[operation.method] = operation
        else:
            resource.on_collection[operation.method] = operation
        found[operation] = resource
    return {operation: each for operation, each in found.items() if each.can_keep}


def find_variable(operation: Operation) -> str | None:
    """Give the variable that ends the path of an operation on one thing."""
    of_thing = _ITEM_PATH.fullmatch(_trim_path(operation))
    if of_thing is None:
        return None
    return of_thing[2]


def _trim_path(operation: Operation) -> str:
    return _ENDING.sub("", re.split("[?#]", operation.path)[0])
