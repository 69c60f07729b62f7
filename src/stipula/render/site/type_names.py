"""A schema's type in a few words: `array of Line | null`."""

from collections.abc import Iterable
from typing import NamedTuple

from stipula.documents.pointers import Json
from stipula.schema.linked import definition_name
from stipula.stack import stack_safe

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


class Word(NamedTuple):
    text: str
    is_definition: bool = False


TypeName = tuple[Word, ...]

_OBJECT = (Word("object"),)
_ANY = (Word("any"),)
_OR, _AND = Word(" | "), Word(" & ")


@stack_safe
def type_name(node: Json) -> TypeName:
    if not isinstance(node, dict):
        return _ANY if node else (Word("never"),)
    names: list[TypeName] = [(Word(definition_name(node["$ref"]), True),)] if "$ref" in node else []
    names += map(type_name, node.get("allOf", ()))
    for keyword in ("anyOf", "oneOf"):
        alternatives = [type_name(branch) for branch in node.get(keyword, ())]
        if _ANY not in alternatives:
            names.append(_join(alternatives, _OR))
    names = [name for name in names if name and name != _ANY]
    own = _join((_of_type(name, node) for name in _own_types(node)), _OR)
    if own and not (names and own == _OBJECT and "properties" not in node):
        names.append(own)
    names = list(dict.fromkeys(names))
    return _join(map(_grouped, names) if len(names) > 1 else names, _AND) or _ANY


def union_branches(node: dict[str, Json]) -> list[list[Json]]:
    """The branches of each union, without the one that only allows null."""
    return [
        [branch for branch in node[keyword] if branch != {"type": "null"}]
        for keyword in ("anyOf", "oneOf")
        if keyword in node
    ]


def _own_types(node: dict[str, Json]) -> list[str]:
    if "type" in node:
        return [node["type"]] if isinstance(node["type"], str) else list(node["type"])
    values = [node["const"]] if "const" in node else node.get("enum", ())
    types = ["null" if value is None else _TYPES.get(type(value), "object") for value in values]
    return types or (["object"] if "properties" in node else [])


def _of_type(name: str, node: dict[str, Json]) -> TypeName:
    if name == "array" and "items" in node and "prefixItems" not in node:
        return (Word("array of "), *_grouped(type_name(node["items"])))
    is_map = not {"properties", "patternProperties"} & node.keys()
    if name == "object" and is_map and isinstance(node.get("additionalProperties"), dict):
        return (Word("map of "), *_grouped(type_name(node["additionalProperties"])))
    return (Word(name),)


def _grouped(name: TypeName) -> TypeName:
    return (Word("("), *name, Word(")")) if _OR in name or _AND in name else name


def _join(names: Iterable[TypeName], separator: Word) -> TypeName:
    return tuple(word for name in dict.fromkeys(names) for word in (separator, *name))[1:]
