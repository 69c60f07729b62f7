"""The schema dialects of OpenAPI.

Each takes every keyword of draft 2020-12, since whoever writes `const` in a 3.0 document means it.
Their metaschemas check only what bears on values: a malformed annotation is dropped instead.
"""

from dataclasses import replace
from functools import partial

from stipula.documents.json_types import JsonObject
from stipula.schema.dialects import DRAFT_2020
from stipula.schema.drafts import respell_bounds, respell_dependencies, respell_tuple
from stipula.schema.linked import IGNORED
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

BINARY = "application/octet-stream"

_TYPES = ["array", "boolean", "integer", "null", "number", "object", "string"]
_ANNOTATION_TYPES: dict[str, type] = {
    **dict.fromkeys(("title", "description", "format", "$comment"), str),
    **dict.fromkeys(("contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("deprecated", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("examples", "x-extensible-enum"), list),
}
_ANNOTATIONS = frozenset(_ANNOTATION_TYPES)
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_OLDER = frozenset({"exclusiveMinimum", "exclusiveMaximum", "additionalItems", "dependencies"})
# What a `$ref` hides beside the keywords. Prose stays, for documentation.
_BESIDE_REFERENCE = (
    *("nullable", "x-nullable", "readOnly", "writeOnly", "default", "discriminator"),
    "x-extensible-enum",
)

_SCHEMA = {"$ref": "#"}
_SCHEMAS = {"type": "array", "minItems": 1, "items": _SCHEMA}
_NAMES = {"type": "array", "items": {"type": "string"}}
_COUNTS = (
    *("minLength", "minItems", "minProperties", "minContains"),
    *("maxLength", "maxItems", "maxProperties", "maxContains"),
)


def _keyword_forms(types: list[str]) -> JsonObject:
    """Give the form of each keyword as 3.1 has it, for these values of a single `type`."""
    list_of_types = {"type": "array", "items": {"enum": _TYPES}, "minItems": 1, "uniqueItems": True}
    return {
        **dict.fromkeys(SCHEMA_KEYWORDS, _SCHEMA),
        **dict.fromkeys(LIST_KEYWORDS, _SCHEMAS),
        **{key: {"type": "object", "additionalProperties": _SCHEMA} for key in MAP_KEYWORDS},
        **{key: {"type": "integer", "minimum": 0} for key in _COUNTS},
        **{key: {"type": "string"} for key in ("$ref", "$dynamicRef", "pattern")},
        **{key: {"type": "number"} for key in ("minimum", "maximum")},
        **{key: {"type": "number"} for key in ("exclusiveMinimum", "exclusiveMaximum")},
        "type": {"anyOf": [{"enum": types}, list_of_types]},
        "enum": {"type": "array"},
        "multipleOf": {"type": "number", "exclusiveMinimum": 0},
        "uniqueItems": {"type": "boolean"},
        "required": _NAMES,
        "dependentRequired": {"type": "object", "additionalProperties": _NAMES},
        "dependencies": {"type": "object", "additionalProperties": {"anyOf": [_SCHEMA, _NAMES]}},
    }


_METASCHEMA_ROOT: JsonObject = {"$schema": DRAFT_2020.uri, "type": ["object", "boolean"]}
_METASCHEMA_31 = {**_METASCHEMA_ROOT, "properties": _keyword_forms(_TYPES)}
_METASCHEMA_30 = {
    **_METASCHEMA_ROOT,
    "if": {"required": ["$ref"]},
    "then": {"properties": {"$ref": {"type": "string"}}},
    "else": {
        "properties": {
            **_keyword_forms([*_TYPES, "file"]),
            "exclusiveMinimum": {"type": ["number", "boolean"]},
            "exclusiveMaximum": {"type": ["number", "boolean"]},
            "items": {"if": {"type": "array"}, "then": _SCHEMAS, "else": _SCHEMA},
            "additionalItems": _SCHEMA,
        }
    },
}


def _respell_common(node: JsonObject) -> None:
    for keyword in _ANNOTATIONS.intersection(node):
        if not isinstance(node[keyword], _ANNOTATION_TYPES[keyword]):
            del node[keyword]
    if "required" in node:
        node["required"] = list(dict.fromkeys(node["required"]))
    if node.get("type") == "file":
        node.update(type="string", format="binary")
    written_format = node.get("format")
    if written_format == "binary":
        del node["format"]
        node.setdefault("contentMediaType", BINARY)
    elif written_format == "byte":
        del node["format"]
        node.setdefault("contentEncoding", "base64")


def _respell_older(nullable_flag: str, node: JsonObject) -> None:
    if not _OLDER.isdisjoint(node) or isinstance(node.get("items"), list):
        respell_bounds(node)
        respell_tuple(node)
        respell_dependencies(node)
    if node.pop(nullable_flag, None) is True:
        _allow_null(node)


def _allow_null(node: JsonObject) -> None:
    if None not in node.get("enum", [None]):
        node[IGNORED] = {"nullable": True}
    if "type" in node:
        types = node["type"]
        if not isinstance(types, list):
            types = [types]
        node["type"] = list(dict.fromkeys([*types, "null"]))
    # By the letter, null must pass these too, and so would stay invalid. Nobody means that.
    combined = {key: node.pop(key) for key in _COMBINATORS if key in node}
    if not combined:
        return
    if "discriminator" in node and combined.keys() != {"allOf"}:
        combined["discriminator"] = node.pop("discriminator")
    if combined.keys() == {"anyOf"}:
        branches = combined["anyOf"]
    elif combined.keys() == {"allOf"} and len(combined["allOf"]) == 1:
        branches = combined["allOf"]
    else:
        branches = [combined]
    node["anyOf"] = [*branches, {"type": "null"}]


OPENAPI_31 = replace(
    DRAFT_2020,
    name="OpenAPI 3.1",
    respellings=(_respell_common,),
    own_metaschema=_METASCHEMA_31,
)
OPENAPI_30 = replace(
    DRAFT_2020,
    name="OpenAPI 3.0",
    keywords=DRAFT_2020.keywords - {"$dynamicRef"} | {"additionalItems"},
    respellings=(_respell_common, partial(_respell_older, "nullable")),
    id_keyword=None,
    is_legacy=True,
    also_hidden=_BESIDE_REFERENCE,
    nullable_flag="nullable",
    own_metaschema=_METASCHEMA_30,
)
SWAGGER_2 = replace(
    OPENAPI_30,
    name="Swagger 2.0",
    respellings=(_respell_common, partial(_respell_older, "x-nullable")),
    nullable_flag="x-nullable",
)
