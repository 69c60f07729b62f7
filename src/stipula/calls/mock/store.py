"""Keeps in memory the things that clients of a stateful mock have created."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from stipula.calls.mock.calls import MockCall
from stipula.calls.mock.ids import find_id_name, vary_id
from stipula.calls.mock.members import find_cursor, get_member
from stipula.calls.mock.patches import apply_json_patch, apply_merge_patch
from stipula.calls.mock.resources import Resource, find_resources, find_variable
from stipula.calls.mock.samples import Samples
from stipula.calls.mock.things import find_envelope, rename_members
from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.runtime.serving.refusals import Refusal
from stipula.schema.cursor import SchemaCursor
from stipula.serialising.styles import escape, plain_text
from stipula.wire.paging import simplify_name

Things = dict[str, JsonObject]
"""The things of one collection, oldest first, by the text of their ids."""


class Outcome(NamedTuple):
    """What a call has found or done, before it is fitted to a response."""

    noun: str
    found: JsonObject | list[JsonObject]
    is_new: bool = False
    location: str = ""


class Store:
    """Keeps the things of each collection. `/users/1/pets` and `/users/2/pets` are two."""

    def __init__(self, operations: Iterable[Operation], samples: Samples) -> None:
        self._samples = samples
        self._resources = find_resources(operations)
        self._collections: dict[tuple[Resource, tuple[str, ...]], Things] = defaultdict(dict)
        self._created: Counter[Resource] = Counter()

    def apply(self, call: MockCall) -> Outcome | None:
        """Do what a call says, or raise `Refusal`. Give None if it is no call on a collection."""
        resource = self._resources.get(call.operation)
        if resource is None:
            return None
        sent = call.list_parameters("path")
        path_values = [sent.get(name) for name in TEMPLATE_VARIABLE.findall(call.operation.path)]
        is_on_thing = find_variable(call.operation) is not None
        thing_id = None
        if is_on_thing:
            thing_id = path_values.pop()
        things = self._collections[resource, tuple(map(plain_text, path_values))]
        collection = _Collection(self._samples, resource, things, call)

        method = call.operation.method
        if is_on_thing:
            return collection.apply_to_thing(thing_id)
        if method == "GET":
            return Outcome(resource.noun, collection.list_matching())
        if method == "POST" and not isinstance(call.body, list):
            self._created[resource] += 1
            return collection.create(self._created[resource])
        if method in ("PUT", "PATCH") and collection.read_sent_id() is not None:
            # Some APIs take the id from the body, as in `PUT /pet`.
            return collection.apply_to_thing(collection.read_sent_id())
        return None


class _Collection:
    """Carries out one call on the things of one collection."""

    def __init__(
        self, samples: Samples, resource: Resource, things: Things, call: MockCall
    ) -> None:
        self._samples = samples
        self._resource = resource
        self._things = things
        self._call = call
        self._shape = resource.shape
        self._id_name = find_id_name(resource.variable, self._shape.names) or resource.variable

    def list_matching(self) -> list[JsonObject]:
        """List the things, filtered by each query parameter that is named like a member."""
        things = list(self._things.values())
        wanted = rename_members(self._call.list_parameters("query"), self._shape)
        for name, value in wanted.items():
            is_paging = simplify_name(name) in ("page", "size", "count", "limit", "offset")
            if name in self._shape.names and not is_paging:
                things = [thing for thing in things if _overlap(thing.get(name), value)]
        return things

    def create(self, number: int) -> Outcome:
        thing_id = self.read_sent_id()
        if thing_id in (None, "", 0):
            thing_id = self._make_id(number)
        elif plain_text(thing_id) in self._things:
            raise Refusal(409, f"There is one with the {self._id_name} {thing_id} already.")
        return self._keep(thing_id, self._make_own_members() | self._read_sent(), is_new=True)

    def apply_to_thing(self, thing_id: JsonValue) -> Outcome | None:
        method = self._call.operation.method
        stored = self._things.get(plain_text(thing_id))
        if stored is None:
            if method == "PUT" and self._can_create_by_put():
                thing = self._make_own_members() | self._read_sent()
                return self._keep(thing_id, thing, is_new=True)
            raise Refusal(404, f"There is none with the {self._id_name} {plain_text(thing_id)}.")

        # The path may hold as text what the thing holds as a number.
        thing_id = stored[self._id_name]
        if method == "DELETE":
            del self._things[plain_text(thing_id)]
        elif method == "PUT":
            return self._keep(thing_id, self._drop_settable(stored) | self._read_sent())
        elif method in ("PATCH", "POST"):
            return self._keep(thing_id, self._patch(stored))
        return Outcome(self._resource.noun, stored)

    def read_sent_id(self) -> JsonValue:
        return self._read_sent().get(self._id_name)

    def _can_create_by_put(self) -> bool:
        return "201" in self._call.operation.responses or "POST" not in self._resource.on_collection

    def _keep(self, thing_id: JsonValue, thing: JsonObject, *, is_new: bool = False) -> Outcome:
        """Store a thing under its id, and work out the path at which it can be read."""
        thing = thing | {self._id_name: thing_id}
        self._things[plain_text(thing_id)] = thing
        location = self._call.request.target.partition("?")[0]
        if find_variable(self._call.operation) is None:
            stem = location.removesuffix(".json").rstrip("/")
            location = f"{stem}/{escape(plain_text(thing_id))}{location[len(stem) :]}"
        return Outcome(self._resource.noun, thing, is_new, location)

    def _patch(self, stored: JsonObject) -> JsonObject:
        body = self._call.body
        content = self._call.content
        if isinstance(body, list):
            return apply_json_patch(stored, body)
        if content and "merge-patch" in content.media_type:
            return apply_merge_patch(stored, self._read_sent())
        return stored | self._read_sent()

    def _read_sent(self) -> JsonObject:
        """Give the members in the body, without those that only the server may set."""
        sent = get_member(self._call.body, find_envelope(self._sent_whole, self._resource.noun))
        if not isinstance(sent, dict):
            return {}
        renamed = rename_members(sent, self._shape)
        return {name: member for name, member in renamed.items() if not self._is_read_only(name)}

    def _is_read_only(self, name: str) -> bool:
        return any(node.get("readOnly") is True for node in self._shape.child(name).nodes)

    @property
    def _sent_whole(self) -> SchemaCursor:
        content = self._call.content
        if content is None:
            return SchemaCursor.of(None)
        return self._samples.cursor(content.side)

    def _drop_settable(self, thing: JsonObject) -> JsonObject:
        """Keep the members that the request's schema does not let a client set."""
        settable = {simplify_name(name) for name in self._unwrap(self._sent_whole).names}
        return {name: x for name, x in thing.items() if simplify_name(name) not in settable}

    def _make_own_members(self) -> JsonObject:
        """Make up what a server would add to a new thing, and fill in the defaults."""
        members: JsonObject = {}
        sample = self._samples.build(self._shape.schema, "")
        is_union = len(self._samples.list_variants(self._shape)) > 1
        # The sample of a union may be of another variant than the one that was sent.
        if sample and isinstance(sample.value, dict) and not is_union:
            members = self._drop_settable(sample.value)
        settable = self._unwrap(self._sent_whole)
        for name in settable.names:
            for node in settable.child(name).nodes:
                if "default" in node:
                    members.setdefault(name, node["default"])
        return rename_members(members, self._shape)

    def _make_id(self, number: int) -> JsonValue:
        """Make an id that fits both the thing's schema and the paths that will hold it."""
        schemas = [self._shape.child(self._id_name).schema]
        for operation in self._resource.on_thing.values():
            side = operation.sides.get(f"path {find_variable(operation)}")
            if side:
                schemas.append(side.readable_schema)
        samples = [self._samples.build(schema, self._id_name) for schema in schemas]
        models = [each.value for each in samples if each and isinstance(each.value, int | str)]

        while True:
            candidates = [vary_id(model, number) for model in models]
            if not models or isinstance(models[0], int):
                candidates.insert(0, number)
            # Where the schemas disagree on the type, the thing's own decides.
            best = max(candidates, key=lambda x: [self._samples.fits(each, x) for each in schemas])
            if plain_text(best) not in self._things:
                return best
            number += 1

    def _unwrap(self, cursor: SchemaCursor) -> SchemaCursor:
        return find_cursor(cursor, find_envelope(cursor, self._resource.noun))


def _overlap(member: JsonValue, wanted: JsonValue) -> bool:
    """Tell whether a member has a wanted value. Either may be a list of values."""
    return not _spell_all(member).isdisjoint(_spell_all(wanted))


def _spell_all(value: JsonValue) -> set[str]:
    if not isinstance(value, list):
        value = [value]
    return {plain_text(each) for each in value}
