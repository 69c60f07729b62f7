"""Finds what the OpenAPI specification forbids, and what it quietly ignores."""

from collections.abc import Iterator

from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.kinds import CALLBACK, DEFINITION, OPERATION, TOOL, WEBHOOK
from stipula.contract.sunsets import SUNSET, read_sunset
from stipula.documents.json_types import JsonObject
from stipula.lint.nodes import Hit
from stipula.lint.rule import Example, rule
from stipula.lint.rules.defects import report_defects
from stipula.lint.target import LintTarget
from stipula.schema.dialects import KEYWORDS
from stipula.sources.openapi.objects import INVALID_OPERATION

_SPECIFICATION = "https://spec.openapis.org/oas/v3.1.1.html"
_OLDER = "https://spec.openapis.org/oas/v3.0.4.html"
_OPERATIONS = (OPERATION, WEBHOOK, CALLBACK)
_DATE = "2026-12-29"

# Where the examples go in a document of version 3.0.
_GET = "/paths/~1crates~1{id}/get"
_SCHEMA = "/components/schemas/Crate"
_ID: JsonObject = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
_WEIGHT = {"$ref": "#/components/schemas/Weight"}


def _operation(target: LintTarget) -> Operation:
    assert isinstance(target.subject, Operation)
    return target.subject


@rule(
    INVALID_OPERATION,
    "error",
    summary="A parameter, body, response or security requirement is malformed, and cannot be read.",
    fix="Mend it. Until then, any edit to it is undecided.",
    example=Example(f"{_GET}/parameters", [_ID, {"name": "lane"}], [_ID]),
    source=f"{_SPECIFICATION}#operation-object",
    date=_DATE,
    kinds=_OPERATIONS,
)
def invalid_operation(target: LintTarget) -> Iterator[Hit]:
    return report_defects(target, INVALID_OPERATION)


@rule(
    "path-parameter-mismatch",
    "error",
    summary="A variable of the path has no parameter, or a path parameter is not in the path.",
    fix="Give the variable and the parameter the same name.",
    example=Example(f"{_GET}/parameters", [_ID | {"name": "crate"}], [_ID]),
    source=f"{_SPECIFICATION}#path-templating",
    date=_DATE,
    kinds=(OPERATION,),
)
def path_parameter_mismatch(target: LintTarget) -> Iterator[Hit]:
    operation = _operation(target)
    variables = TEMPLATE_VARIABLE.findall(operation.path)
    is_readable = all(side.schema for side in operation.sides.values())
    for parameter in operation.parameters.values():
        if parameter.location == "path" and parameter.name not in variables:
            yield Hit(parameter.place, f"the path has no variable {{{parameter.name}}}")
        elif parameter.is_implied and is_readable:
            yield target.hit(f"no parameter describes the variable {{{parameter.name}}}")


@rule(
    "undefined-security-scheme",
    "error",
    summary="A security requirement names a scheme that the document does not define.",
    fix="Define the scheme under components/securitySchemes, or mend its name.",
    example=Example(f"{_GET}/security", [{"login": []}], []),
    source=f"{_SPECIFICATION}#security-requirement-object",
    date=_DATE,
    kinds=_OPERATIONS,
)
def undefined_security_scheme(target: LintTarget) -> Iterator[Hit]:
    for requirement in _operation(target).security:
        for scheme in requirement:
            if scheme.type == "undefined" and target.is_first_with(("scheme", scheme.name)):
                yield Hit(scheme.place, f"no security scheme is named {scheme.name!r}")


@rule(
    "duplicate-operation-id",
    "error",
    summary="Two operations have one operationId, so generated names clash.",
    fix="Rename one of them.",
    example=Example("/paths/~1bays", {"get": {"operationId": "getCrate"}}, {"get": {}}),
    source=f"{_SPECIFICATION}#operation-object",
    date=_DATE,
    kinds=(OPERATION, WEBHOOK),
)
def duplicate_operation_id(target: LintTarget) -> Iterator[Hit]:
    name = _operation(target).operation_id
    if name is not None and not target.is_first_with(("operationId", name)):
        yield target.hit(f"an earlier operation is named {name!r} too", "operationId")


@rule(
    "ambiguous-path",
    "warning",
    summary="Two paths differ only in the names of their variables, so a request fits both.",
    fix="Merge them into one path.",
    example=Example("/paths/~1crates~1{serial}", {"get": {}}, {}),
    source=f"{_SPECIFICATION}#path-templating-matching",
    date=_DATE,
    kinds=(OPERATION,),
)
def ambiguous_path(target: LintTarget) -> Iterator[Hit]:
    operation = _operation(target)
    if not target.is_first_with(("route", operation.key, operation.servers)):
        yield target.hit(f"an earlier operation is {operation.key} too")


@rule(
    "invalid-sunset",
    "warning",
    summary="x-sunset is no date, so the removal that it announces will break whenever it is done.",
    fix="Write it as YYYY-MM-DD.",
    example=Example(f"{_GET}/x-sunset", "31/01/2030", "2030-01-31"),
    source="https://www.rfc-editor.org/rfc/rfc3339#section-5.6",
    date=_DATE,
    kinds=(*_OPERATIONS, DEFINITION, TOOL),
)
def invalid_sunset(target: LintTarget) -> Iterator[Hit]:
    holders = [(node.keywords, node.place) for node in target.written_nodes]
    if isinstance(target.subject, Operation):
        holders.append((dict(target.metadata), target.subject.place))
        for parameter in target.subject.parameters.values():
            if not parameter.is_implied and target.is_first_with(parameter.side.place):
                holders.append((parameter.place.value, parameter.place))
    for fields, place in holders:
        if SUNSET in fields and read_sunset(fields) is None:
            yield Hit(place.child(SUNSET), f"{fields[SUNSET]!r} is no date")


@rule(
    "ignored-beside-ref",
    "warning",
    summary="Before OpenAPI 3.1, a constraint or nullable beside $ref means nothing to validators.",
    fix="Put the $ref into an allOf.",
    example=Example(_SCHEMA, _WEIGHT | {"maximum": 9}, {"allOf": [_WEIGHT], "maximum": 9}),
    source=f"{_OLDER}#reference-object",
    date=_DATE,
    kinds=(*_OPERATIONS, DEFINITION),
)
def ignored_beside_ref(target: LintTarget) -> Iterator[Hit]:
    dialect = target.openapi_dialect
    if dialect is None or not dialect.is_legacy:
        return
    hidden = KEYWORDS.union(dialect.also_hidden) - {"$ref", "type"}
    for node in target.written_nodes:
        ignored = sorted(hidden.intersection(node.keywords))
        if "$ref" in node.keywords and ignored:
            yield node.hit(f"has {', '.join(ignored)} beside $ref, which is ignored")


@rule(
    "ineffective-nullable",
    "warning",
    summary="nullable allows no null: an enum lacks null, or the document is OpenAPI 3.1 or newer.",
    fix="Add null to the enum. From 3.1 on, add null to the types instead.",
    example=Example(
        _SCHEMA,
        {"type": "string", "nullable": True, "enum": ["sea"]},
        {"type": "string", "nullable": True, "enum": ["sea", None]},
    ),
    source=f"{_OLDER}#schema-nullable",
    date=_DATE,
    kinds=(*_OPERATIONS, DEFINITION),
)
def ineffective_nullable(target: LintTarget) -> Iterator[Hit]:
    dialect = target.openapi_dialect
    if dialect is None:
        return
    for node in target.written_nodes:
        if node.get("nullable") is not True or "null" in node.types:
            continue
        if not dialect.is_legacy:
            yield node.hit(f"means nothing in {dialect.name}", "nullable")
        elif "enum" in node.keywords and None not in node.listed("enum"):
            yield node.hit("is nullable, but its enum lacks null")


@rule(
    "dangling-mapping",
    "warning",
    summary="A discriminator maps a tag to a component that does not exist.",
    fix="Mend the name, or remove the tag.",
    example=Example(
        _SCHEMA,
        {"oneOf": [_WEIGHT], "discriminator": {"propertyName": "kind", "mapping": {"kg": "Mass"}}},
        {"oneOf": [_WEIGHT]},
    ),
    source=f"{_SPECIFICATION}#discriminator-object",
    date=_DATE,
    kinds=(*_OPERATIONS, DEFINITION),
)
def dangling_mapping(target: LintTarget) -> Iterator[Hit]:
    if target.openapi_dialect is None:
        return
    for node in target.written_nodes:
        mapping = node.members("discriminator").get("mapping")
        if not isinstance(mapping, dict):
            continue
        for tag, written in mapping.items():
            name = str(written).removeprefix("#/components/schemas/")
            is_reference = any(mark in name for mark in "#/.")
            if not is_reference and name not in target.contract.subjects:
                yield node.hit(f"names no schema: {name}", "discriminator", "mapping", tag)
