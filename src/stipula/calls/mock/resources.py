"""Finds the collections in an API's paths, such as `/pets` with `/pets/{id}`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stipula.calls.mock.members import find_cursor
from stipula.calls.mock.things import find_envelope
from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Side
from stipula.schema.cursor import SchemaCursor
from stipula.stack import cached_property
from stipula.wire.paging import find_list, simplify_name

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
            return bool(self.on_thing) or self._lists_what_is_posted()
        return "PUT" in self.on_thing and "GET" in self.on_thing

    @property
    def variable(self) -> str:
        """The name of the path variable that holds a thing's id."""
        for operation in self.on_thing.values():
            return find_variable(operation) or "id"
        return "id"

    @cached_property
    def shape(self) -> SchemaCursor:
        """The fullest description of a thing, which is that of reading one, as a rule."""
        for operation in (self.on_thing.get("GET"), self.on_collection.get("POST")):
            for side in list_results(operation):
                cursor = SchemaCursor.of(side.readable_schema)
                if cursor.names:
                    return find_cursor(cursor, find_envelope(cursor, self.noun))
        return _find_listed(self.on_collection.get("GET")) or SchemaCursor.of(None)

    def _lists_what_is_posted(self) -> bool:
        """Tell whether GET lists things like those that POST takes.

        Otherwise a path with only these two methods may as well be one thing, such as `/settings`.
        """
        item = _find_listed(self.on_collection.get("GET"))
        if item is None:
            return False
        post = self.on_collection["POST"]
        posted = list_results(post)
        if post.body:
            posted += [each.side for each in post.body.content.values()]
        listed_names = {simplify_name(name) for name in item.names}
        for side in posted:
            names = SchemaCursor.of(side.schema).names
            shared = [name for name in names if simplify_name(name) in listed_names]
            if names and 2 * len(shared) >= len(names):
                return True
        return False


def list_results(operation: Operation | None) -> list[Side]:
    """List the bodies of an operation's successes."""
    if operation is None:
        return []
    sides = []
    for status, response in operation.responses.items():
        if status.startswith("2"):
            sides += [each.side for each in response.content.values()]
    return sides


def _find_listed(operation: Operation | None) -> SchemaCursor | None:
    """Find the description of an item, if the operation answers with a list."""
    for side in list_results(operation):
        path = find_list(side.readable_schema)
        if path is not None:
            return find_cursor(SchemaCursor.of(side.readable_schema), path).child(0)
    return None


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
    keeping = {resource for resource in resources.values() if resource.can_keep}
    return {operation: each for operation, each in found.items() if each in keeping}


def find_variable(operation: Operation) -> str | None:
    """Give the variable that ends the path of an operation on one thing."""
    of_thing = _ITEM_PATH.fullmatch(_trim_path(operation))
    if of_thing is None:
        return None
    return of_thing[2]


def _trim_path(operation: Operation) -> str:
    return _ENDING.sub("", operation.bare_path)
