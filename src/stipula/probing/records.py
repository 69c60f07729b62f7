"""The calls of a probe, and the records that it learns of from their replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import TypeGuard
from urllib.parse import unquote, urlsplit

from stipula.connections.errors import ServerError
from stipula.contract.http import Operation
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.plans import BODY, RequestPlan
from stipula.probing.resources import LOCATION_KEY, Collection, key_of
from stipula.probing.steps import LOCATION_POINTER, view_of_response
from stipula.schema.traversal import Path
from stipula.schema.values.options import Option
from stipula.secrets.names import is_secret_field
from stipula.stack import cached_property
from stipula.wire.choosing import response_for
from stipula.wire.messages import HttpRequest, HttpResponse

# Under any other name, an object may be another record, whose id we must not take for ours.
_ENVELOPES = frozenset(
    {"answer", "body", "created", "data", "entity", "item", "object", "output", "payload"}
    | {"record", "resource", "response", "result", "value"}
)
_DEEPEST_ENVELOPE = 2
_MOST_RECORDS_KEPT = 500
_LONGEST_ID = 2000


@dataclass(frozen=True)
class Field:
    """A text or an integer of a record."""

    value: str | int
    pointer: str | None = None
    """Where the reply that made the record holds it. None if the request gave it."""


@dataclass(frozen=True)
class Reference:
    """A part of a request that names a record."""

    record: "Record"
    field: Field


@dataclass(eq=False)
class Call:
    """One request, and what came of it."""

    plan: RequestPlan
    values: JsonObject
    references: dict[Path, Reference]
    request: HttpRequest
    new_names: list[Path] = field(default_factory=list)
    """The parts that hold a text which was made so that no record has it yet."""
    options: Sequence[Option] = ()
    """With these, the same call can be made for other records."""
    version: "tuple[Path, Call] | None" = None
    """The place of its `If-Match`, and the read whose `ETag` that is."""
    shown: list["Record"] = field(default_factory=list)
    """For a list, the records of ours without which it would be empty."""
    is_anonymous: bool = False
    """Whether the user's credentials were left out."""
    alter: Callable[[HttpRequest], HttpRequest] = lambda request: request
    """Is applied just before sending, for what no values can express, such as broken JSON."""
    number: int = 0
    """Its place among all the requests of the probe."""
    response: HttpResponse | None = None
    error: ServerError | None = None
    """Why there is no response."""
    milliseconds: float = 0.0
    made: "Record | None" = None

    @property
    def operation(self) -> Operation:
        return self.plan.operation

    @property
    def status(self) -> int:
        """The status of the response, or 0 without one."""
        if self.response is None:
            return 0
        return self.response.status

    @property
    def has_succeeded(self) -> bool:
        """A redirect counts only where the contract declares it."""
        if self.status // 100 == 3:
            listed = response_for(self.operation, self.status)
            return listed is not None and listed.status != "default"
        return self.status // 100 == 2

    @cached_property
    def reply(self) -> JsonObject:
        """The response as `status`, `headers` and `body`."""
        if self.response is None:
            return {}
        return view_of_response(self.response)

    @property
    def records(self) -> list["Record"]:
        """The records that the request names, with the one at the end of its path last."""
        return list(dict.fromkeys(reference.record for reference in self.references.values()))[::-1]

    @property
    def subject(self) -> "Record | None":
        """The record that the call is about, which is the one at the end of its path, if any."""
        for path, reference in self.references.items():
            if self.plan.location_of(path) == "path":
                return reference.record
        return next(iter(self.records), None)

    def copy_request(self) -> "Call":
        """Give the same call, as yet unsent."""
        return replace(self, response=None, error=None, made=None)


@dataclass(eq=False)
class Record:
    """Something that the service keeps, such as one order."""

    collection: Collection
    fields: dict[str, Field]
    """By `key_of` their names, or by the expression of a link."""
    parents: list["Record"]
    """The records that were named in making or listing it."""
    origin: Call | None = None
    """The call that made it. Only such a record is ours to change."""
    changes: list[Call] = field(default_factory=list)
    """The later calls that changed it, deleted it, or made a record which refers to it."""
    preparation: Sequence[Call] = ()
    """The changes that brought it into the state which some operation needs."""
    is_deleted: bool = False

    @classmethod
    def under_key(cls, collection: Collection, key: str | int, parents: list["Record"]) -> "Record":
        """Make a stand-in for whatever lies under this key, so that a call can name it."""
        return cls(collection, dict.fromkeys(collection.keys[:2], Field(key)), parents)

    @property
    def is_own(self) -> bool:
        return self.origin is not None

    @property
    def is_alive(self) -> bool:
        return not any(record.is_deleted for record in self.with_ancestors())

    @property
    def identity(self) -> str | None:
        found = self.find(self.collection.keys)
        if not found:
            return None
        return str(found[0].value)

    @property
    def history(self) -> list[Call]:
        """Its changes, without those that concern other records which are gone again."""
        calls = []
        for call in self.changes:
            others = [one for one in [*call.records, call.made] if one not in (None, self)]
            if not any(one is not None and one.is_deleted for one in others):
                calls.append(call)
        return calls

    def find(self, keys: tuple[str, ...]) -> list[Field]:
        return [self.fields[key] for key in keys if key in self.fields]

    def with_ancestors(self) -> list["Record"]:
        records = [self]
        for record in records:
            records += [parent for parent in record.parents if parent not in records]
        return records


class RecordBook:
    """Keeps the records of each collection, and tells ours from those that were there before."""

    def __init__(self) -> None:
        self.own: list[Record] = []
        """In the order of their making."""
        self._foreign: dict[Collection, dict[object, Record]] = {}

    def foreign(self, collection: Collection) -> list[Record]:
        return list(self._foreign.get(collection, {}).values())

    def living(self, collection: Collection) -> list[Record]:
        """List our own records of a collection."""
        return [one for one in self.own if one.collection is collection and one.is_alive]

    def count_foreign(self) -> int:
        return sum(map(len, self._foreign.values()))

    def values_named(self, key: str, *, own_only: bool) -> Iterator[str | int]:
        """Yield what the records hold under this name."""
        records = [record for record in self.own if record.is_alive]
        if not own_only:
            for collection in self._foreign:
                records = self.foreign(collection) + records
        for record in records:
            if key in record.fields:
                yield record.fields[key].value

    def note_listed(self, collection: Collection, call: Call) -> None:
        known = self._foreign.setdefault(collection, {})
        own = {record.identity for record in self.own if record.collection is collection}
        for record in records_listed_in(collection, call):
            if record.identity not in own and len(known) < _MOST_RECORDS_KEPT:
                known.setdefault(record.identity or len(known), record)

    def index_again(self, collection: Collection) -> None:
        """Keep the collection's records by another field, which has turned out to be their id."""
        known: dict[object, Record] = {}
        for record in self.foreign(collection):
            known.setdefault(record.identity or len(known), record)
        self._foreign[collection] = known

    def note_created(self, collection: Collection, call: Call) -> Record | None:
        """Take note of what a successful call has made, if it has made anything."""
        sent = fields_of(call.values.get(BODY), None, collection.noun)
        fields = {key: sent[key] for key in collection.keys[:2] if key in sent}
        fields |= fields_of(call.reply.get("body"), "/body", collection.noun)
        fields |= _location_field(collection, call) | _linked_fields(collection, call)
        record = Record(collection, fields, call.records, origin=call)
        if self._was_there_before(record):
            return None  # The service has answered with a record that it had already.
        seems_new = collection.is_made_by_creator and record.identity is not None
        if call.status == HTTPStatus.CREATED or seems_new:
            return self.adopt(record)
        return None

    def _was_there_before(self, record: Record) -> bool:
        known = self._foreign.get(record.collection, {}).get(record.identity)
        if known is None:
            return False
        # Below a parent of ours, the ids of children may start again from 1.
        is_below_own = "{}" in record.collection.path and any(one.is_own for one in record.parents)
        return not is_below_own

    def adopt(self, record: Record) -> Record:
        for earlier in self.living(record.collection):
            has_same_id = record.identity is not None and earlier.identity == record.identity
            if has_same_id and earlier.parents == record.parents:
                return earlier
        self.own.append(record)
        return record


def records_listed_in(collection: Collection, call: Call) -> list[Record]:
    linked = _linked_fields(collection, call)
    if linked:
        return [Record(collection, linked, call.records)]
    records = []
    for item in items_of(call.reply.get("body")):
        fields = fields_of(item, None, collection.noun)
        if fields:
            records.append(Record(collection, fields, call.records))
    return records


def items_of(body: JsonValue) -> list[JsonValue]:
    """Find the list in a reply, which may lie one or two levels down in an envelope."""
    levels = [body]
    for _ in range(3):
        lists = [value for value in levels if isinstance(value, list) and value]
        if lists:
            return next((one for one in lists if isinstance(one[0], dict)), lists[0])
        envelopes = [value for value in levels if isinstance(value, dict)]
        levels = []
        for envelope in envelopes:
            levels += envelope.values()
    return []


def fields_of(value: JsonValue, pointer: str | None, noun: str) -> dict[str, Field]:
    """Read a record's fields. A bare text or integer is its id."""
    if _can_be_id(value):
        return {"id": Field(value, pointer)}
    if not isinstance(value, dict):
        return {}
    holders: list[tuple[Path, Mapping[str, JsonValue]]] = [((), value)]
    for path, holder in holders:
        if len(path) < _DEEPEST_ENVELOPE and (not path or "id" not in holder):
            holders += [((*path, name), member) for name, member in _open_envelope(holder, noun)]
    fields = {}
    for path, holder in holders:
        for name, member in holder.items():
            # A credential in a reply must not find its way into a request that is printed.
            if _can_be_id(member) and not is_secret_field(name):
                where = pointer and pointer + to_pointer([*path, name])
                if path and key_of(name) in fields and "id" in value:
                    continue  # The outer object is the record, and this only a part of it.
                fields[key_of(name)] = Field(member, where)
    return fields


def _open_envelope(holder: Mapping[str, JsonValue], noun: str) -> Iterator[tuple[str, JsonObject]]:
    """Yield the members in which the record itself may lie."""
    names = {*_ENVELOPES, noun, f"new{noun}", f"created{noun}"}
    for name, member in holder.items():
        if isinstance(member, dict) and key_of(name) in names:
            yield name, member


def _can_be_id(value: JsonValue) -> TypeGuard[str | int]:
    if isinstance(value, str):
        return 0 < len(value) <= _LONGEST_ID
    return isinstance(value, int) and not isinstance(value, bool)


def _location_field(collection: Collection, call: Call) -> dict[str, Field]:
    """Read the id from a `Location` that ends in the collection's own name and one more step."""
    location = call.reply["headers"].get("location", "")
    with suppress(ValueError):
        *_, name, last = urlsplit(location).path.rstrip("/").split("/")
        if collection.path.endswith(f"/{name}"):
            return {LOCATION_KEY: Field(unquote(last), LOCATION_POINTER)}
    return {}


def _linked_fields(collection: Collection, call: Call) -> dict[str, Field]:
    fields = {}
    for expression in collection.expressions:
        with suppress(LookupError, ValueError):
            value, pointer = _evaluate(expression, call)
            if isinstance(value, str | int):
                fields[expression] = Field(value, pointer)
    return fields


def _evaluate(expression: str, call: Call) -> tuple[JsonValue, str | None]:
    """Evaluate a runtime expression of OpenAPI. Give its value, and its place in the reply."""
    source, _, pointer = expression.partition("#")
    if source == "$response.body":
        return value_at(call.reply, f"/body{pointer}"), f"/body{pointer}"
    if source.startswith("$response.header."):
        name = source.removeprefix("$response.header.").lower()
        return call.reply["headers"][name], to_pointer(["headers", name])
    if source == "$request.body":
        return value_at(call.values[BODY], pointer), None
    return call.values[source.split(".", 2)[-1]], None
