"""The schema dialects of OpenAPI.

Each takes every keyword of draft 2020-12, since whoever writes `const` in a 3.0 document means it.
Their metaschemas check only what bears on values: a malformed annotation is dropped instead.
"""

from dataclasses import replace
from functools import partial

from stipula.documents.pointers import Json
from stipula.schema.dialects import DRAFT_2020
from stipula.schema.drafts import respell_bounds, respell_dependencies, respell_tuple
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

BINARY = "application/octet-stream"

_TYPES = ["array", "boolean", "integer", "null", "number", "object", "string"]
_ANNOTATIONS: dict[str, type] = {
    **dict.fromkeys(("title", "description", "format", "$comment"), str),
    **dict.fromkeys(("contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("deprecated", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("examples", "x-extensible-enum"), list),
}
_ANNOTATED = frozenset(_ANNOTATIONS)
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_OLDER = frozenset({"exclusiveMinimum", "exclusiveMaximum", "additionalItems", "dependencies"})
# What a `$ref` hides beside the keywords. Prose stays, for documentation.
_BESIDE_REFERENCE = (
    *("nullable", "x-nullable", "readOnly", "writeOnly", "default", "discriminator"),
    "x-extensible-enum",
)


def _metaschema(types: list[str], *, is_legacy: bool) -> Json:
    schema, names = {"$ref": "#"}, {"type": "array", "items": {"type": "string"}}
    schemas = {"type": "array", "minItems": 1, "items": schema}
    counts = ("Length", "Items", "Properties", "Contains")
    bound = {"type": ["number", "boolean"] if is_legacy else "number"}
    keywords = {
        **dict.fromkeys(SCHEMA_KEYWORDS, schema),
        **dict.fromkeys(LIST_KEYWORDS, schemas),
        **{key: {"type": "object", "additionalProperties": schema} for key in MAP_KEYWORDS},
        **{
            end + what: {"type": "integer", "minimum": 0}
            for end in ("min", "max")
            for what in counts
        },
        **{key: {"type": "string"} for key in ("$ref", "$dynamicRef", "pattern")},
        **{key: {"type": "number"} for key in ("minimum", "maximum")},
        **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), bound),
        "type": {
            "anyOf": [
                {"enum": types},
                {"type": "array", "items": {"enum": _TYPES}, "minItems": 1, "uniqueItems": True},
            ]
        },
        "enum": {"type": "array"},
        "multipleOf": {"type": "number", "exclusiveMinimum": 0},
        "uniqueItems": {"type": "boolean"},
        "required": names,
        "dependentRequired": {"type": "object", "additionalProperties": names},
        "dependencies": {"type": "object", "additionalProperties": {"anyOf": [schema, names]}},
    }
    root: Json = {"$schema": DRAFT_2020.uri, "type": ["object", "boolean"]}
    if not is_legacy:
        return root | {"properties": keywords}
    keywords |= {"items": {"if": {"type": "array"}, "then": schemas, "else": schema}}
    return root | {
        "if": {"required": ["$ref"]},
        "then": {"properties": {"$ref": {"type": "string"}}},
        "else": {"properties": keywords | {"additionalItems": schema}},
    }


def _respell_common(node: dict[str, Json]) -> None:
    for keyword in _ANNOTATED.intersection(node):
        if not isinstance(node[keyword], _ANNOTATIONS[keyword]):
            del node[keyword]
    if "required" in node:
        node["required"] = list(dict.fromkeys(node["required"]))
    if node.get("type") == "file":
        node.update(type="string", format="binary")
    if (spelling := node.get("format")) == "binary":
        del node["format"]
        node.setdefault("contentMediaType", BINARY)
    elif spelling == "byte":
        del node["format"]
        node.setdefault("contentEncoding", "base64")


def _respell_older(flag: str, node: dict[str, Json]) -> None:
    if not _OLDER.isdisjoint(node) or isinstance(node.get("items"), list):
        for respell in (respell_bounds, respell_tuple, respell_dependencies):
            respell(node)
    if node.pop(flag, None) is not True:
        return
    if "type" in node:
        types = node["type"] if isinstance(node["type"], list) else [node["type"]]
        node["type"] = list(dict.fromkeys([*types, "null"]))
    # By the letter, null must pass these too, and so would stay invalid. Nobody means that.
    if combined := {key: node.pop(key) for key in _COMBINATORS if key in node}:
        if "discriminator" in node and combined.keys() != {"allOf"}:
            combined["discriminator"] = node.pop("discriminator")
        match combined:
            case {"anyOf": branches} | {"allOf": [_] as branches} if len(combined) == 1:
                node["anyOf"] = [*branches, {"type": "null"}]
            case _:
                node["anyOf"] = [combined, {"type": "null"}]


OPENAPI_31 = replace(
    DRAFT_2020,
    name="OpenAPI 3.1",
    respellings=(_respell_common,),
    own_metaschema=_metaschema(_TYPES, is_legacy=False),
)
OPENAPI_30 = replace(
    DRAFT_2020,
    name="OpenAPI 3.0",
    keywords=DRAFT_2020.keywords - {"$dynamicRef"} | {"additionalItems"},
    respellings=(_respell_common, partial(_respell_older, "nullable")),
    id_keyword=None,
    is_legacy=True,
    also_hidden=_BESIDE_REFERENCE,
    own_metaschema=_metaschema([*_TYPES, "file"], is_legacy=True),
)
SWAGGER_2 = replace(
    OPENAPI_30,
    name="Swagger 2.0",
    respellings=(_respell_common, partial(_respell_older, "x-nullable")),
)
