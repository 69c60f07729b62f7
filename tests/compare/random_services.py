"""Seeded descriptions of a small service, and the edits that its authors might make."""

import datetime
import ipaddress
import uuid
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import UUID4, AnyUrl, BaseModel, Field


class Card(BaseModel):
    kind: Literal["card"]
    number: str


class Transfer(BaseModel):
    kind: Literal["transfer"]
    iban: str


SCALARS = {
    "str": str,
    "short": Annotated[str, Field(max_length=4)],
    "lower": Annotated[str, Field(pattern="^[a-z]+$")],
    "colours": Literal["red", "blue"],
    "red": Literal["red"],
    "int": int,
    "small": Annotated[int, Field(ge=0, le=9)],
    "float": float,
    "bool": bool,
    "uuid": uuid.UUID,
    "uuid4": UUID4,
    "date": datetime.date,
    "datetime": datetime.datetime,
    "url": AnyUrl,
    "ipv4": ipaddress.IPv4Address,
}
LISTS = {"strs": list[str], "ints": list[int], "uuids": list[uuid.UUID]}
ONLY_IN_JSON = {
    "maybe str": str | None,
    "maybe date": datetime.date | None,
    "id or date": uuid.UUID | datetime.date,
    "int or str": int | str,
    "counts": dict[str, int],
    "counts by id": dict[uuid.UUID, int],
    "card": Card,
    "payment": Annotated[Card | Transfer, Field(discriminator="kind")],
}
TYPES = SCALARS | LISTS | ONLY_IN_JSON

_ID = "6fa459ea-ee8a-4ca4-894e-db77e160355e"
_OLD_ID = "6fa459ea-ee8a-1ca4-894e-db77e160355e"
# For any two of the types, one of these fits only the wider.
VALUES = [
    *("red", "blue", "green", "Ab", "Two words", "19.5", _ID, _OLD_ID, "192.0.2.1"),
    *("2025-01-31", "2025-01-31T12:30:00Z", "https://example.com/a"),
    *(7, -300, 2.5, True, False, None),
    *([_ID], [_ID, _OLD_ID], ["red", "Two words"], [7, -300]),
    *({"red": 7}, {_ID: 7}, {"kind": "card", "number": "1"}, {"kind": "transfer", "iban": "1"}),
]

HTTP_PLACES = ("body", "query", "header", "cookie", "reply", "reply")
FORM_PLACES = ("form", "form", "query", "reply")
TOOL_PLACES = ("body", "argument", "reply")


@dataclass(frozen=True)
class Member:
    name: str
    place: str
    type: str
    is_required: bool


@dataclass(frozen=True)
class Service:
    places: tuple[str, ...]
    members: tuple[Member, ...]
    body_extras: str = "ignore"
    reply_extras: str = "ignore"
    model_prefix: str = ""
    description: str = "Places an order."
    status: int = 200

    def at(self, *places):
        return [member for member in self.members if member.place in places]


def random_service(rng, places):
    members = [_random_member(rng, f"f{n}", place) for n, place in enumerate(places)]
    members += [_random_member(rng, f"g{n}", rng.choice(places)) for n in range(2)]
    if places is not TOOL_PLACES:
        members += [_random_member(rng, name, "path") for name in ("shop", "till")]
    extras = [rng.choice(["ignore", "ignore", "allow", "forbid"]) for _ in range(2)]
    return Service(places, tuple(members), *extras)


def _random_member(rng, name, place):
    return Member(name, place, _random_type(rng, place), place == "path" or rng.random() < 0.5)


def _random_type(rng, place):
    if place == "path":
        return rng.choice(sorted(SCALARS.keys() - {"url"}))
    if place in ("header", "cookie"):
        return rng.choice(sorted(SCALARS))
    if place in ("query", "form"):
        return rng.choice(sorted(SCALARS | LISTS))
    return rng.choice(sorted(TYPES))


def _changing(rng, service, change, *, in_path=False):
    """Replace one member with those that `change` makes of it."""
    chosen = rng.choice([one for one in service.members if in_path or one.place != "path"])
    members = []
    for member in service.members:
        members += change(member) if member is chosen else [member]
    return replace(service, members=tuple(members))


def retype(rng, service):
    def change(member):
        return [replace(member, type=_random_type(rng, member.place))]

    return _changing(rng, service, change, in_path=True)


def widen_or_narrow(rng, service):
    """Two types drawn at random nearly always break, and near relatives often do not."""
    relatives = [
        ("str", "short", "lower", "colours", "uuid", "date", "datetime", "ipv4"),
        ("colours", "red"),
        ("uuid", "uuid4"),
        ("date", "datetime"),
        ("float", "int", "small"),
        ("strs", "uuids"),
        ("maybe str", "maybe date"),
        ("counts", "counts by id"),
        ("card", "payment"),
    ]

    def change(member):
        families = [family for family in relatives if member.type in family] or [[member.type]]
        return [replace(member, type=rng.choice(rng.choice(families)))]

    return _changing(rng, service, change, in_path=True)


def toggle_required(rng, service):
    return _changing(rng, service, lambda one: [replace(one, is_required=not one.is_required)])


def remove(rng, service):
    # A body that loses its last member would lose its model too.
    return _changing(rng, service, lambda one: [one] if len(service.at(one.place)) < 2 else [])


def rename(rng, service):
    return _changing(rng, service, lambda one: [replace(one, name=f"{one.name}new")])


def add(rng, service):
    added = _random_member(rng, "added", rng.choice(service.places))
    return replace(service, members=(*service.members, added))


def change_extras(rng, service):
    field = rng.choice(["body_extras", "reply_extras"])
    return replace(service, **{field: rng.choice(["ignore", "allow", "forbid"])})


def reword(rng, service):
    return replace(service, description="Orders goods.", model_prefix="Shop")


def ask_for_authorization(rng, service):
    header = Member("authorization", "header", "str", rng.random() < 0.7)
    return replace(service, members=(*service.members, header))


def swap_path(rng, service):
    *others, first, second = service.members
    return replace(service, members=(*others, second, first))


def change_status(rng, service):
    return replace(service, status=201)


TOOL_EDITS = [
    *(retype, widen_or_narrow, widen_or_narrow, widen_or_narrow, toggle_required),
    *(remove, rename, add, change_extras, reword),
]
HTTP_EDITS = [*TOOL_EDITS, ask_for_authorization, swap_path, change_status]
