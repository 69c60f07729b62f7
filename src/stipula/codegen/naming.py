"""Python names for subjects, definitions and properties.

A subject's name has no underscore, and the name of anything inside it is `<Owner>_<Part>`. So each
name depends on its own subject alone, and a new subject takes none that is in use.
"""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from pydantic import BaseModel

from stipula.contract.http import Operation
from stipula.contract.model import Side

IMPORTS = {
    "typing": ("Annotated", "Any", "Literal", "TYPE_CHECKING", "Union"),
    "pydantic": ("MISSING", "Field"),
    "typing_extensions": ("TypeAliasType",),
    "._schema": ("_PACKAGE", "_Model", "adapter", "tool_list", "unknown_parts"),
}
"""What a generated module may import, and so cannot define."""

NATIVE_IMPORTS = {
    **dict.fromkeys(["date", "datetime", "time", "timedelta"], "datetime"),
    "Decimal": "decimal",
    "DecimalNumber": "._schema",
    **dict.fromkeys(["Never", "TypeAlias"], "typing"),
    "StrEnum": "enum",
    "UUID": "uuid",
}
"""The module of each native type. Where a contract has the name, it gets an underscore in front."""

_RESERVED_TYPES = frozenset(chain(keyword.kwlist, ["Optional"], *IMPORTS.values()))
_RESERVED_ATTRIBUTES = frozenset(
    {*keyword.kwlist, *dir(BaseModel), "bool", "dict", "float", "int", "list", "str", "tuple"}
    | {"mro", "register"}
)
_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])")


def _chunks(text: str) -> list[str]:
    """The runs of letters and digits, as Python reads them in a name."""
    letters = unicodedata.normalize("NFKC", text)
    return "".join(x if x != "_" and f"a{x}".isidentifier() else " " for x in letters).split()


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


def pascal(text: str) -> str:
    """`order_item`, `order-item` and `ORDER_ITEM` as `OrderItem`; `HTTPError` as it is."""
    chunks = _chunks(text)
    if len(chunks) > 1 and text.isupper():
        chunks = [chunk.lower() for chunk in chunks]
    return _normal("".join(chunk[0].upper() + chunk[1:] for chunk in chunks))


def type_name(text: str) -> str:
    """The name of a subject: `Common.ByteSize`, `sub/order.schema`, `sub/order#Line`."""
    file, _, inner = text.partition("#")
    *namespace, last = file.removesuffix(".schema").split(".")
    prefix, name = pascal(" ".join(namespace)), pascal(last)
    repeats_namespace = name.startswith(prefix) and name[len(prefix) :][:1].isupper()
    name = name if repeats_namespace else prefix + name
    # A capital first, so that no attribute can hide a type inside a class.
    if not (name.isidentifier() and name[0].isupper()):
        name = f"Model{name}"
    return f"{name}_{pascal(inner)}" if inner else name


def operation_name(operation: Operation) -> str:
    """`CreatePet` for the `operationId` `create-pet`; without one, `PostPetsId` for its route."""
    words = operation.operation_id or f"{operation.method.lower()} {operation.path}"
    return type_name(re.sub("[.#]", " ", words))


def side_names(operation: Operation) -> dict[Side, str]:
    """What follows the operation's name: `QueryLimit`, `Body`, `Response200`, `Response200Xml`."""
    names = {x.side: pascal(x.location) + pascal(x.name) for x in operation.parameters.values()}
    bodies = {"Body": operation.body.content} if operation.body else {}
    for status, response in operation.responses.items():
        stem = f"Response{pascal(status)}"
        bodies[stem] = response.content
        names |= {x.side: f"{stem}Header{pascal(x.name)}" for x in response.headers.values()}
    for stem, contents in bodies.items():
        usual = min(contents, key=lambda x: (x != "application/json", "json" not in x), default="")
        for media_type, content in contents.items():
            subtype = media_type.partition("/")[2].replace("*", "any")
            names[content.side] = stem if media_type == usual else stem + pascal(subtype)
    return names


class TypeNames:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def claim(self, wanted: str) -> str:
        name = _normal(f"{wanted}_" if wanted in _RESERVED_TYPES else wanted)
        name = _unused(name, self._taken)
        self._taken.add(name)
        return name


def attribute_names(wire_names: Iterable[str]) -> dict[str, str]:
    """By wire name. No attribute is spelled like another property on the wire."""
    wanted = {wire_name: _snake(wire_name) for wire_name in wire_names}
    taken = set(wanted)
    names = {}
    for wire_name, name in wanted.items():
        names[wire_name] = name if name == wire_name else _unused(name, taken)
        taken.add(names[wire_name])
    return names


def member_names(values: list[str]) -> dict[str, str]:
    """By value: `IN_PROGRESS` for `in-progress`, `VALUE_2XX` for `2xx`, `MINUS_1` for `-1`."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for value in sorted(values, key=lambda value: not value.isidentifier()):
        signed = {"+": "plus ", "-": "minus "}.get(value[:1], "") + value
        name = _normal(_words(signed).upper())
        name = name if name.isidentifier() else f"VALUE_{name}".rstrip("_")
        names[value] = _unused(name, taken)
        taken.add(names[value])
    return {value: names[value] for value in values}


def _words(text: str) -> str:
    return "_".join(word for chunk in _chunks(text) for word in _CASE_BOUNDARY.split(chunk))


def _snake(text: str) -> str:
    name = _normal(_words(text).lower())
    if not name.isidentifier():
        name = f"field_{name}".rstrip("_")
    return f"{name}_" if name in _RESERVED_ATTRIBUTES else name


def _unused(wanted: str, taken: set[str]) -> str:
    numbered = (f"{wanted.rstrip('_')}_{number}" for number in count(2))
    return next(name for name in numbered if name not in taken) if wanted in taken else wanted
