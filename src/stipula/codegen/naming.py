"""Gives Python names to subjects, definitions and properties.

A subject's name has no underscore, and the name of anything inside it is `<Owner>_<Part>`. So each
name depends on its own subject alone, and a new subject takes none that is in use.
"""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache

from pydantic import BaseModel

from stipula.contract.http import Content, Operation
from stipula.contract.model import Side

# A module of types imports these names, so no type can have them.
_RESERVED_TYPES = frozenset(
    {*keyword.kwlist, "Annotated", "Any", "Literal", "Optional", "TYPE_CHECKING", "Union"}
    | {"MISSING", "Field", "TypeAliasType"}
)
# An attribute would hide these from pydantic, or from the annotations of its class.
_RESERVED_ATTRIBUTES = frozenset(
    {*keyword.kwlist, *dir(BaseModel), "mro", "register"}
    | {"bool", "dict", "float", "int", "list", "str", "tuple"}
)
# `imageURLs` is `image` and `URLs`, and `HTTPStatus` is `HTTP` and `Status`.
_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])")
_ASCII_CHUNK = re.compile("[A-Za-z0-9]+")
_SYMBOL_WORDS = {
    **{"<=": "lte", ">=": "gte", "!=": "ne", "<>": "ne", "==": "eq", "[]": "list"},
    **{"<": "lt", ">": "gt", "=": "eq", "!": "not", "~": "tilde", "^": "caret", "?": "question"},
    **{"+": "plus", "*": "star", "%": "percent", "&": "and", "|": "or"},
    **{"#": "hash", "$": "dollar", "@": "at"},
}
# Between two words these only separate them. At either end they say something.
_EDGE_WORDS = {"-": "minus", "_": "underscore", ".": "dot", "/": "slash", ",": "comma"}
_SYMBOL = re.compile("|".join(map(re.escape, _SYMBOL_WORDS)) + r"|\A[-_./,]|[-_./,]\Z")
_MOST_CACHED_NAMES = 16_384


@lru_cache(maxsize=_MOST_CACHED_NAMES)
def pascal(text: str) -> str:
    """Spell `order_item`, `order-item` and `ORDER_ITEM` as `OrderItem`, and keep `HTTPError`."""
    chunks = _split_chunks(text)
    if len(chunks) > 1 and text.isupper():
        chunks = [chunk.lower() for chunk in chunks]
    return normalise("".join(chunk[0].upper() + chunk[1:] for chunk in chunks))


def type_name(text: str) -> str:
    """Name a subject such as `Common.ByteSize`, `sub/order.schema` or `sub/order#Line`."""
    file, _, inner = text.partition("#")
    namespace, _, last = file.removesuffix(".schema").rpartition(".")
    prefix = pascal(namespace)
    name = pascal(last)
    repeats_namespace = name.startswith(prefix) and name.removeprefix(prefix)[:1].isupper()
    if not repeats_namespace:
        name = prefix + name
    # With a capital first, no attribute can hide the type inside a class.
    if not (name.isidentifier() and name[0].isupper()):
        name = f"Model{name}"
    if inner:
        return f"{name}_{pascal(inner)}"
    return name


def operation_name(operation: Operation) -> str:
    """Name an operation `CreatePet` for its id `create-pet`, or `PostPetsId` for its route."""
    words = operation.operation_id or f"{operation.method.lower()} {operation.path}"
    return type_name(re.sub("[.#]", " ", words))


def name_sides(operation: Operation) -> dict[Side, str]:
    """Give each side what follows the operation's name: `QueryLimit`, `Body`, `Response200Xml`."""
    names = {}
    for parameter in operation.parameters.values():
        names[parameter.side] = pascal(parameter.location) + pascal(parameter.name)
    for status, response in operation.responses.items():
        for header in response.headers.values():
            names[header.side] = f"Response{pascal(status)}Header{pascal(header.name)}"
    if operation.body:
        names |= _name_contents("Body", operation.body.content)
    for status, response in operation.responses.items():
        names |= _name_contents(f"Response{pascal(status)}", response.content)
    return names


def sort_by_owner(names: Iterable[str]) -> list[str]:
    """Sort names so that each `Owner_Part` comes straight after `Owner`, and before `OwnerOther`.

    What two branches add to different subjects then lies apart, and git can merge it.
    """
    return sorted(names, key=lambda name: name.split("_"))


class TypeNames:
    """Hands out each name of a type once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def claim(self, wanted: str) -> str:
        """Take the name that is wanted or, if that is in use, a numbered one."""
        if wanted in _RESERVED_TYPES:
            wanted += "_"
        name = find_unused(normalise(wanted), self._taken)
        self._taken.add(name)
        return name


def attribute_names(wire_names: Iterable[str]) -> dict[str, str]:
    """Name each property, by its wire name. None is spelled like another property on the wire."""
    wanted = {wire_name: _name_attribute(wire_name) for wire_name in wire_names}
    rivals = Counter(wanted.values())
    taken = set(wanted)
    names = {}
    for wire_name, name in wanted.items():
        if name != wire_name:
            # `DateSent<` beside `DateSent` is told apart by its symbol, rather than by a number.
            if rivals[name] > 1:
                name = _name_attribute(spell_symbols(wire_name))
            name = find_unused(name, taken)
        names[wire_name] = name
        taken.add(name)
    return names


def join_words(text: str) -> str:
    """Join the words of a text with underscores, whether case or punctuation parts them."""
    words = []
    for chunk in _split_chunks(text):
        words += _CASE_BOUNDARY.split(chunk)
    return "_".join(words)


def spell_symbols(text: str) -> str:
    """Replace the symbols of a text by words: `DateSent<` becomes `DateSent lt`."""
    words = _SYMBOL_WORDS | _EDGE_WORDS
    return _SYMBOL.sub(lambda symbol: f" {words[symbol[0]]} ", text)


def find_unused(wanted: str, taken: Container[str]) -> str:
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted.rstrip('_')}_{number}"
    return name


def normalise(name: str) -> str:
    """Spell a name as Python reads it in source code, where the ligature `ﬁ` is `fi`."""
    return unicodedata.normalize("NFKC", name)


def _split_chunks(text: str) -> list[str]:
    """Split a text into its runs of the letters and digits that a name may hold."""
    if text.isascii():
        return _ASCII_CHUNK.findall(text)
    letters = []
    for letter in normalise(text):
        if letter != "_" and f"a{letter}".isidentifier():
            letters.append(letter)
        else:
            letters.append(" ")
    return "".join(letters).split()


@lru_cache(maxsize=_MOST_CACHED_NAMES)
def _name_attribute(text: str) -> str:
    name = normalise(join_words(text).lower())
    if not name.isidentifier():
        name = f"field_{name}".rstrip("_")
    if name in _RESERVED_ATTRIBUTES:
        return f"{name}_"
    return name


def _name_contents(stem: str, contents: Mapping[str, Content]) -> dict[Side, str]:
    """The media type that is most like JSON takes the stem. Each other adds its subtype."""
    usual = min(contents, key=_rank_media_type, default="")
    names = {}
    for media_type, content in contents.items():
        names[content.side] = stem
        if media_type != usual:
            subtype = media_type.partition("/")[2]
            names[content.side] += pascal(subtype.replace("*", "any"))
    return names


def _rank_media_type(media_type: str) -> int:
    if media_type == "application/json":
        return 0
    if "json" in media_type:
        return 1
    return 2
