"""Spells out a `discriminator`: which tag selects which definition."""

from collections.abc import Callable, Mapping

from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import definition_name, reference_to


def explicit_tags(node: dict[str, Json], name_of: Callable[[str], str | None]) -> None:
    """Give the discriminator one form, with the linked reference of each tag that it lists."""
    written = node.pop("discriminator")
    match {"propertyName": written} if isinstance(written, str) else written:
        case {"propertyName": str(name), **rest}:
            listed: Json = rest["mapping"] if isinstance(rest.get("mapping"), dict) else {}
            targets = {tag: name_of(x) for tag, x in listed.items() if isinstance(x, str)}
            mapping = {tag: reference_to(target) for tag, target in targets.items() if target}
            node["discriminator"] = {"propertyName": name, "mapping": mapping}
            if isinstance(other := rest.get("defaultMapping"), str) and (target := name_of(other)):
                node["discriminator"]["defaultMapping"] = reference_to(target)


def add_implicit_tags(
    node: dict[str, Json], children: list[str], definitions: Mapping[str, Json]
) -> None:
    """A branch or a child that the mapping does not list is selected by its own name.

    A branch that leaves its tag open is then held to it, since that is how it is chosen.
    """
    discriminator = node["discriminator"]
    name, mapping = discriminator["propertyName"], discriminator["mapping"]
    listed = node.get("oneOf") or node.get("anyOf") or []
    branches = [branch for branch in listed if isinstance(branch, dict) and "$ref" in branch]
    for reference in [branch["$ref"] for branch in branches] or map(reference_to, children):
        if reference not in mapping.values():
            own = _own_tags({"$ref": reference}, name, definitions)
            is_fixed = own and len(own) == 1 and isinstance(own[0], str)
            mapping.setdefault(
                own[0] if own and is_fixed else definition_name(reference), reference
            )
    for branch in () if "defaultMapping" in discriminator else branches:
        tags = [tag for tag, reference in mapping.items() if reference == branch["$ref"]]
        if (
            tags
            and KEYWORDS.intersection(branch) == {"$ref"}
            and _is_open(branch, name, tags, definitions)
        ):
            branch.update(properties={name: {"enum": tags}}, required=[name])


def _tag_schemas(branch: Json, name: str, definitions: Mapping[str, Json]) -> list[Json]:
    parts = in_place_subschemas(branch, definitions)
    declared = (part["properties"][name] for part in parts if name in part.get("properties", ()))
    return [part for schema in declared for part in in_place_subschemas(schema, definitions)]


def _own_tags(branch: Json, name: str, definitions: Mapping[str, Json]) -> list[Json] | None:
    """The shortest list of values that the branch gives for its tag."""
    schemas = _tag_schemas(branch, name, definitions)
    lists = [[one["const"]] if "const" in one else one.get("enum") for one in schemas]
    return min(filter(None, lists), key=len, default=None)


def _is_open(branch: Json, name: str, tags: list[str], definitions: Mapping[str, Json]) -> bool:
    """Whether the branch admits these tags and others. A contradiction would hide every edit."""
    for part in in_place_subschemas(branch, definitions):
        rest = part.get("additionalProperties", part.get("unevaluatedProperties", True))
        if rest not in (True, {}) and name not in part.get("properties", ()):
            return False
        if "object" not in part.get("type", "object"):
            return False
    for schema in _tag_schemas(branch, name, definitions):
        says_more = KEYWORDS.intersection(schema) - {"type", "enum", "$ref", "allOf"}
        if says_more or "string" not in schema.get("type", "string"):
            return False
        if any(tag not in schema.get("enum", tags) for tag in tags):
            return False
    own = _own_tags(branch, name, definitions)
    return own is None or len(own) > len(tags)
