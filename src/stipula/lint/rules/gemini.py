"""Holds tools to the subset of JSON Schema that a Gemini function's `parameters` takes."""

import re
from collections.abc import Iterator

from stipula.documents.document import Place
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, PlacedSchema
from stipula.lint.rule import PARAMETER, Example, rule
from stipula.lint.target import LintTarget
from stipula.schema.traversal import IN_PLACE_KEYWORDS

_KNOWN_KEYWORDS = frozenset(
    {
        *("type", "format", "title", "description", "nullable", "default", "example", "enum"),
        *("anyOf", "items", "minItems", "maxItems", "minLength", "maxLength", "pattern"),
        *("properties", "required", "minProperties", "maxProperties", "propertyOrdering"),
        *("minimum", "maximum"),
    }
)
_PARAMETER_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]{0,63}")
_WITH_OWN_RULE = frozenset({"$ref", "$defs", "definitions"})


@rule(
    "gemini-unknown-keyword",
    "warning",
    Client.GEMINI,
    summary="A keyword is outside Gemini's subset. Requests fail if the client passes it on.",
    fix="Leave the keyword out and check it in the server. Write const as enum, oneOf as anyOf.",
    example=Example(
        PARAMETER, {"type": "string", "const": "eu"}, {"type": "string", "enum": ["eu"]}
    ),
    source="https://github.com/rikkahub/rikkahub/issues/1935",
    date="2026-12-25",
)
def unknown_keyword(target: LintTarget) -> Iterator[Hit]:
    first_uses: dict[str, Place] = {}
    for node in target.inputs:
        for keyword in node.keywords:
            if keyword not in _KNOWN_KEYWORDS and keyword not in _WITH_OWN_RULE:
                first_uses.setdefault(keyword, node.place.child(keyword))
    if first_uses:
        keywords = tuple(sorted(first_uses))
        place = next(iter(first_uses.values()))
        yield Hit(place, f"inputSchema uses {', '.join(keywords)}", facts=keywords)


@rule(
    "required-undeclared",
    "warning",
    Client.GEMINI,
    summary="required names a property that the object does not declare.",
    fix="Declare it under properties, or take it out of required.",
    example=Example("/inputSchema/required", ["x", "y"], ["x"]),
    source="https://github.com/probelabs/probe/issues/569",
    date="2026-12-25",
)
def required_undeclared(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        for name in node.listed("required"):
            if isinstance(name, str) and not _declares(node, name):
                yield node.hit(f"names {name!r}, which is not under properties", "required")


def _declares(node: PlacedSchema, name: str) -> bool:
    """Tell whether a schema declares a property, or a schema that it is a branch of does."""
    for schema in node.ancestry():
        if name in schema.properties:
            return True
        if not schema.step or schema.step[0] not in IN_PLACE_KEYWORDS:
            break
    return False


@rule(
    "type-list",
    "warning",
    Client.GEMINI,
    summary="type is a list, where one name is expected.",
    fix="Name one type and make the property optional in place of null, or use anyOf.",
    example=Example(PARAMETER, {"type": ["integer", "null"]}, {"type": "integer"}),
    source="https://github.com/nanbingxyz/5ire/issues/218",
    date="2026-12-25",
)
def type_list(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        if isinstance(node.get("type"), list):
            yield node.hit("is a list", "type")


@rule(
    "enum-non-string",
    "warning",
    Client.GEMINI,
    summary="An enum holds something other than strings.",
    fix="Use strings, or minimum and maximum for a range of numbers.",
    example=Example(
        PARAMETER, {"type": "integer", "enum": [8, 16]}, {"type": "string", "enum": ["8", "16"]}
    ),
    source="https://github.com/anomalyco/opencode/issues/4512",
    date="2026-12-25",
)
def enum_non_string(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        if not all(isinstance(member, str) for member in node.listed("enum")):
            yield node.hit("holds a value that is not a string", "enum")


@rule(
    "enum-empty-string",
    "warning",
    Client.GEMINI,
    summary="An enum holds the empty string.",
    fix="Give that choice a name, or make the property optional.",
    example=Example(
        PARAMETER, {"type": "string", "enum": ["", "eu"]}, {"type": "string", "enum": ["any", "eu"]}
    ),
    source="https://github.com/sbroenne/mcp-server-excel/issues/607",
    date="2026-12-25",
)
def enum_empty_string(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        if "" in node.listed("enum"):
            yield node.hit("holds the empty string", "enum")


@rule(
    "gemini-name",
    "warning",
    Client.GEMINI,
    summary="A tool's name starts with a digit or a dash, or a parameter's is no identifier.",
    fix="Start each name with a letter or _. Name parameters with ASCII letters, digits and _.",
    example=Example("/name", "3d_print", "print_3d"),
    source="https://cloud.google.com/vertex-ai/generative-ai/docs/reference/java/latest/"
    "com.google.cloud.vertexai.api.FunctionDeclarationOrBuilder",
    date="2026-12-29",
)
def gemini_name(target: LintTarget) -> Iterator[Hit]:
    name = target.metadata.get("name")
    if isinstance(name, str) and re.match(r"[-\d]", name):
        yield target.hit(f"the name starts with {name[0]!r}", "name")
    for root in target.inputs[:1]:
        for name in root.properties:
            if not _PARAMETER_NAME.fullmatch(name):
                yield root.hit("has a name that is no identifier", "properties", name)
