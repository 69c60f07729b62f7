"""Names a schema's type in a few words, such as `array of Line | null`."""

from collections.abc import Iterable
from typing import NamedTuple

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.site.facts import forbids_all
from stipula.schema.linked import OPEN_COPY, definition_name
from stipula.stack import stack_safe

_TYPES_OF_VALUES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
}


class Word(NamedTuple):
    text: str
    is_definition: bool = False


TypeName = tuple[Word, ...]

_OBJECT = (Word("object"),)
_ANY = (Word("any"),)
_NEVER = (Word("never"),)
_OR = Word(" | ")
_AND = Word(" & ")


@stack_safe
def name_type(node: JsonValue) -> TypeName:
    if forbids_all(node):
        return _NEVER
    if not isinstance(node, dict):
        return _ANY

    names = _name_applied_schemas(node)
    own = _join([_name_one_type(name, node) for name in list_own_types(node)], _OR)
    # Beside the name of a definition, a bare `object` says nothing.
    is_bare_object = own == _OBJECT and "properties" not in node
    if own and not (names and is_bare_object):
        names.append(own)

    names = list(dict.fromkeys(names))
    if not names:
        return _ANY
    if len(names) == 1:
        return names[0]
    return _join(map(_group, names), _AND)


def list_own_types(node: JsonObject) -> list[str]:
    """List the JSON types that a node states or implies, without those of its subschemas."""
    stated = node.get("type")
    if isinstance(stated, str):
        return [stated]
    if stated is not None:
        return list(stated)
    if "const" in node:
        return [_TYPES_OF_VALUES.get(type(node["const"]), "object")]
    if "enum" in node:
        return [_TYPES_OF_VALUES.get(type(value), "object") for value in node["enum"]]
    if "properties" in node:
        return ["object"]
    return []


def _name_applied_schemas(node: JsonObject) -> list[TypeName]:
    names: list[TypeName] = []
    if "$ref" in node:
        definition = definition_name(node["$ref"]).removesuffix(OPEN_COPY)
        names.append((Word(definition, is_definition=True),))
    names += map(name_type, node.get("allOf", ()))
    for keyword in ("anyOf", "oneOf"):
        if keyword in node:
            alternatives = [name_type(branch) for branch in node[keyword]]
            if _ANY not in alternatives:
                names.append(_join(alternatives, _OR))
    return [name for name in names if name and name != _ANY]


def _name_one_type(name: str, node: JsonObject) -> TypeName:
    if name == "array" and "items" in node and "prefixItems" not in node:
        return (Word("array of "), *_group(name_type(node["items"])))
    is_map = "properties" not in node and "patternProperties" not in node
    if name == "object" and is_map and isinstance(node.get("additionalProperties"), dict):
        return (Word("map of "), *_group(name_type(node["additionalProperties"])))
    return (Word(name),)


def _group(name: TypeName) -> TypeName:
    if _OR in name or _AND in name:
        return (Word("("), *name, Word(")"))
    return name


def _join(names: Iterable[TypeName], separator: Word) -> TypeName:
    words: list[Word] = []
    for name in dict.fromkeys(names):
        if words:
            words.append(separator)
        words += name
    return tuple(words)
