"""Spells out a `discriminator`: which tag selects which definition."""

from collections.abc import Callable, Mapping

from stipula.documents.json_types import JsonArray, JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import definition_name, reference_to
from stipula.schema.traversal import SchemaNode

Definitions = Mapping[str, SchemaNode]

# A tag's schema may have these and still admit any text that it lists.
_PLAIN_TAG_KEYWORDS = frozenset({"type", "enum", "$ref", "allOf"})


def link_discriminator(node: JsonObject, find_definition: Callable[[str], str | None]) -> None:
    """Give the discriminator one form, with the linked reference of each tag that it lists.

    One that is malformed is dropped.
    """
    written = node.pop("discriminator")
    if isinstance(written, str):  # as Swagger 2.0 has it
        written = {"propertyName": written}
    if not isinstance(written, dict) or not isinstance(written.get("propertyName"), str):
        return

    def link(target: object) -> str | None:
        if not isinstance(target, str):
            return None
        name = find_definition(target)
        return name and reference_to(name)

    mapping = {}
    if isinstance(written.get("mapping"), dict):
        for tag, target in written["mapping"].items():
            reference = link(target)
            if reference:
                mapping[tag] = reference
    node["discriminator"] = {"propertyName": written["propertyName"], "mapping": mapping}
    default = link(written.get("defaultMapping"))
    if default:
        node["discriminator"]["defaultMapping"] = default


def referring_branches(node: JsonObject) -> list[JsonObject]:
    """List the branches of a union that name a definition."""
    branches = node.get("oneOf") or node.get("anyOf") or []
    return [branch for branch in branches if isinstance(branch, dict) and "$ref" in branch]


def add_implicit_tags(
    discriminator: JsonObject, references: list[str], definitions: Definitions
) -> None:
    """Give a tag to each of these definitions that the mapping does not list.

    That is the one value which it allows for the tag, or else its own name.
    """
    mapping = discriminator["mapping"]
    listed = set(mapping.values())
    for reference in references:
        if reference in listed:
            continue
        tag = definition_name(reference)
        match _own_tags({"$ref": reference}, discriminator["propertyName"], definitions):
            case [str(only)]:
                tag = only
        mapping.setdefault(tag, reference)


def hold_to_tags(
    branches: list[JsonObject], discriminator: JsonObject, definitions: Definitions
) -> None:
    """Hold each branch that leaves its tag open to the tags that select it."""
    if "defaultMapping" in discriminator:
        return
    name = discriminator["propertyName"]
    tags_by_reference: dict[str, list[str]] = {}
    for tag, reference in discriminator["mapping"].items():
        tags_by_reference.setdefault(reference, []).append(tag)
    for branch in branches:
        tags = tags_by_reference.get(branch["$ref"])
        is_plain_reference = KEYWORDS.intersection(branch) == {"$ref"}
        if tags and is_plain_reference and _leaves_tag_open(branch, name, tags, definitions):
            branch.update(properties={name: {"enum": tags}}, required=[name])


def property_schemas(node: SchemaNode, name: str, definitions: Definitions) -> list[JsonObject]:
    """List all that `node` and its parts say about the property `name`."""
    schemas: list[JsonObject] = []
    for part in in_place_subschemas(node, definitions):
        if name in part.get("properties", ()):
            schemas += in_place_subschemas(part["properties"][name], definitions)
    return schemas


def _own_tags(branch: JsonObject, name: str, definitions: Definitions) -> JsonArray | None:
    """Find the shortest list of values that the branch gives for its tag."""
    lists = []
    for schema in property_schemas(branch, name, definitions):
        if "const" in schema:
            lists.append([schema["const"]])
        elif schema.get("enum"):
            lists.append(schema["enum"])
    return min(lists, key=len, default=None)


def _leaves_tag_open(
    branch: JsonObject, name: str, tags: list[str], definitions: Definitions
) -> bool:
    """Tell whether the branch admits these tags and others.

    Holding any other branch to them might leave it no value, and that would hide every edit.
    """
    for part in in_place_subschemas(branch, definitions):
        if "object" not in part.get("type", "object") or _may_forbid(part, name, definitions):
            return False
    for schema in property_schemas(branch, name, definitions):
        says_more = KEYWORDS.intersection(schema) - _PLAIN_TAG_KEYWORDS
        if says_more or "string" not in schema.get("type", "string"):
            return False
        if any(tag not in schema.get("enum", tags) for tag in tags):
            return False
    own_tags = _own_tags(branch, name, definitions)
    return own_tags is None or len(own_tags) > len(tags)


def _may_forbid(part: JsonObject, name: str, definitions: Definitions) -> bool:
    """Tell whether `part` constrains `name` as a property that it does not know."""
    if name in part.get("properties", ()):
        return False
    if "additionalProperties" in part:
        return part["additionalProperties"] not in (True, {})
    if part.get("unevaluatedProperties", True) in (True, {}):
        return False
    return not property_schemas(part, name, definitions)
