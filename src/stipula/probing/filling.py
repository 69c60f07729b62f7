"""Puts the ids of real records, and names that are not yet taken, into a request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from stipula.contract.http import TEMPLATE_VARIABLE
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.probing.plans import BODY, RequestPlan
from stipula.probing.records import Call, Record, Reference
from stipula.probing.resources import ResourceMap, Source, key_of
from stipula.probing.unique import UNLIKELY_ID
from stipula.schema.traversal import Path
from stipula.schema.values.options import Option, Strain
from stipula.schema.values.paths import Leaf, leaves_of, name_at, with_part
from stipula.schema.values.vocabulary import is_id, words_of

_UNIQUE_NAMES = frozenset(
    {"code", "email", "emailaddress", "handle", "isbn", "key", "label", "login", "name"}
    | {"reference", "sku", "slug", "title", "username", "idempotencykey", "xidempotencykey"}
)
_ENDS = frozenset(
    {"from", "to", "source", "target", "destination", "sender", "recipient", "receiver"}
    | {"src", "dst", "payer", "payee", "origin"}
)


class Role(Enum):
    """What a text or an integer in a request is for."""

    REFERENCE = "It names a record of a known collection."
    ID = "It names something, but the contract does not say what."
    NAME = "Two records may well be forbidden to share it."
    OTHER = "Any value would do."


@dataclass(frozen=True)
class Slot:
    """A part of a request that may be given another value."""

    path: Path
    value: JsonValue
    role: Role
    sources: Sequence[Source]
    is_in_path: bool
    is_chosen: bool
    """Whether its value is what the call is meant to try."""

    @property
    def key(self) -> str:
        return key_of(name_at(self.path))

    @property
    def names_something(self) -> bool:
        return self.role in (Role.REFERENCE, Role.ID)


class Draft:
    """A request while its slots are being filled. It takes only values that fit the contract."""

    def __init__(self, plan: RequestPlan, resources: ResourceMap, options: Sequence[Option]):
        self.plan = plan
        self.values: JsonObject = plan.build(options)
        self.options = options
        self.references: dict[Path, Reference] = {}
        self.new_names: list[Path] = []
        self._resources = resources
        self._chosen = [
            option.part.path
            for option in [*plan.base, *options]
            if option.strain is not Strain.ORDINARY and not isinstance(option.value, dict)
        ]

    def slots(self) -> list[Slot]:
        """List the slots. The path's last variable comes first: its record knows its parents."""
        slots = []
        for leaf in leaves_of(self.values):
            is_text_or_integer = isinstance(leaf.value, str) or type(leaf.value) is int
            # The one invalid part of a near miss must stay as it is.
            if is_text_or_integer and self.plan.space.fits_at(leaf.path, leaf.value):
                slots.append(self._slot_at(leaf))
        variables = TEMPLATE_VARIABLE.findall(self.plan.operation.path)
        in_path = [slot for slot in slots if slot.is_in_path]
        in_path.sort(key=lambda slot: -variables.index(self._parameter_name(slot.path)))
        return in_path + [slot for slot in slots if not slot.is_in_path]

    def _parameter_name(self, path: Path) -> str:
        return self.plan.parameters[str(path[0])].name

    def _slot_at(self, leaf: Leaf) -> Slot:
        sources = sources_at(self.plan, self._resources, leaf.path, leaf.value)
        own = self._resources.beside(self.plan.operation)
        bare_key = key_of(leaf.name)
        if own is not None:
            bare_key = bare_key.removeprefix(own.noun)
        if sources:
            role = Role.REFERENCE
        elif may_be_id(self.plan, leaf.path, leaf.value):
            role = Role.ID
        elif (bare_key in _UNIQUE_NAMES and isinstance(leaf.value, str)) or self._is_new_key(leaf):
            role = Role.NAME
        else:
            role = Role.OTHER
        is_in_path = self.plan.location_of(leaf.path) == "path"
        is_chosen = any(leaf.path[: len(path)] == path for path in self._chosen)
        return Slot(leaf.path, leaf.value, role, sources, is_in_path, is_chosen)

    def _is_new_key(self, leaf: Leaf) -> bool:
        """Tell whether paths will name the new record by this part, as a book by its `isbn`."""
        made = self._resources.made_by(self.plan.operation)
        if made is None or not made.is_named_in_paths or len(leaf.path) != 2:
            return False
        return key_of(leaf.name) in made.keys[:2]

    def put(self, slot: Slot, candidates: Iterable[JsonValue]) -> bool:
        """Give the slot the first candidate that fits it, if there is one."""
        for candidate in candidates:
            for value in _spellings(candidate, slot.value):
                if self.plan.space.fits_at(slot.path, value):
                    self.values = with_part(self.values, slot.path, value)
                    return True
        return False

    def could_refer(self, slot: Slot, source: Source, record: Record) -> bool:
        """Tell whether one of the record's fields fits the slot."""
        for field in record.find(source.keys):
            for value in _spellings(field.value, slot.value):
                if self.plan.space.fits_at(slot.path, value):
                    return True
        return False

    def refer(self, slot: Slot, source: Source, record: Record) -> bool:
        """Make the slot name the record, if one of the record's fields fits it."""
        # Two members that name the same sort of record, such as two accounts, should differ.
        for path, reference in self.references.items():
            if reference.record is record and _are_siblings(path, slot.path):
                return False
        for field in record.find(source.keys):
            if self.put(slot, [field.value]):
                self.references[slot.path] = Reference(record, field)
                return True
        return False

    def finish(self) -> Call:
        request = self.plan.write(self.values)
        return Call(self.plan, self.values, self.references, request, self.new_names, self.options)

    def related_records(self) -> list[Record]:
        """List the records that are named so far, and those that they belong to."""
        records = []
        for reference in self.references.values():
            records += reference.record.with_ancestors()
        return list(dict.fromkeys(records))


def sources_at(
    plan: RequestPlan, resources: ResourceMap, path: Path, value: JsonValue
) -> list[Source]:
    """List the collections whose records the part at `path` may name. `value` is a usual one."""
    operation = plan.operation
    name = name_at(path)
    if not path or plan.space.is_listed_at(path):
        return []
    if path[0] != BODY:
        stated = resources.sources_of_parameter(operation, plan.parameters[str(path[0])].name)
        if stated:
            return stated
    own = resources.beside(operation)
    is_member_of_body = len(path) == 2 and path[0] == BODY
    is_update = own is not None and operation in own.item_operations and is_member_of_body
    # An update that gave its record another key would put it out of our reach.
    if own is not None and is_update and key_of(name) in own.keys[:2]:
        return [Source(own, (key_of(name), *own.keys))]
    learnt = resources.learnt_for(operation).get(key_of(name))
    if learnt is not None and learnt.collection.creator is not operation:
        return [learnt]
    holder = name_at(path[:-1])
    if key_of(name) == "id" and len(path) > 2 and key_of(holder) not in ("data", BODY):
        name = f"{holder}_id"  # In `{"category": {"id": 1}}`, the id is that of a category.
    source = resources.source_by_name(operation, name)
    if source is None:
        return []
    is_bare_noun = source.keys == source.collection.keys and not is_id(name)
    # Paths name some records by a text of their own, as they do a coupon by its code.
    is_named_by_id = source.keys[0].endswith(("id", "pk"))
    if is_bare_noun and is_named_by_id and isinstance(value, str) and value.count("-") != 4:
        return []  # A text named `category` is more often a label than the id of a category.
    return [source]


def may_be_id(plan: RequestPlan, path: Path, usual: JsonValue) -> bool:
    """Tell whether a part may name a record. A transfer's `{"from": 1, "to": 2}` names two."""
    name = name_at(path)
    if is_id(name):
        return True
    is_bare_end = key_of(name) in _ENDS and type(usual) is int
    return is_bare_end and not plan.is_safe and plan.space.fits_at(path, UNLIKELY_ID)


def is_end(name: str) -> bool:
    """Tell whether the name is that of one of two parties, as `from_account` and `payee` are."""
    return not _ENDS.isdisjoint(words_of(name))


def _are_siblings(one: Path, other: Path) -> bool:
    """Tell whether these are two members of one object in a body, and both name a whole record."""
    if len(one) < 2 or one[:-1] != other[:-1] or isinstance(one[-1], int):
        return False
    if is_end(str(one[-1])) and is_end(str(other[-1])):
        return True
    # `from_account_id` and `to_account_id` are. `id` and `slug` are two fields of one record.
    return words_of(str(one[-1]))[-1:] == words_of(str(other[-1]))[-1:]


def _spellings(value: JsonValue, usual: JsonValue) -> list[JsonValue]:
    """An id may be a number in a reply and a text in a request, or the other way round."""
    if isinstance(usual, str) and isinstance(value, int):
        return [str(value), value]
    if isinstance(usual, int) and isinstance(value, str) and value.isascii() and value.isdigit():
        return [int(value), value]
    return [value]
