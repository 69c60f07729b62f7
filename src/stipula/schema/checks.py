"""Whether a schema is well formed."""

from functools import cache
from typing import NamedTuple

import jsonschema_rs

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DRAFT_2020, Dialect
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS, Path
from stipula.stack import stack_safe

_LONGEST_MESSAGE = 200
# The type that each of these keywords has in an older draft, and no longer has.
_OLDER_SPELLINGS = {"items": list, "exclusiveMinimum": bool, "exclusiveMaximum": bool}
_HOLDS_UNNAMED_SCHEMAS = SCHEMA_KEYWORDS | LIST_KEYWORDS | {"additionalItems"}


class FormFault(NamedTuple):
    """Where and how a schema breaks its draft's metaschema."""

    path: Path
    message: str


@cache
def _metaschema(dialect: Dialect) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(dialect.metaschema, validate_formats=False, offline=True)


def find_form_fault(node: JsonValue, dialect: Dialect) -> FormFault | None:
    """Find the fault that best explains why `node` is no valid schema, if it is none."""
    if _metaschema(dialect).is_valid(node):
        return None
    return _explain(node, dialect)


def malformed_keywords(node: JsonObject, dialect: Dialect) -> list[str]:
    """List the keywords of `node` itself that are malformed, whatever its subschemas hold."""
    is_valid = _metaschema(dialect).is_valid
    return [key for key, value in node.items() if not is_valid({key: _blank(key, value)})]


def _blank(keyword: str, value: JsonValue) -> JsonValue:
    """Put an empty schema in place of each subschema that a keyword holds."""
    if keyword in MAP_KEYWORDS and isinstance(value, dict):
        return {name: {} for name in value}
    if keyword in _HOLDS_UNNAMED_SCHEMAS and isinstance(value, list):
        return [{} for _ in value]
    if keyword in _HOLDS_UNNAMED_SCHEMAS and isinstance(value, dict):
        return {}
    return value


@stack_safe
def _explain(node: JsonValue, dialect: Dialect) -> FormFault:
    import jsonschema  # slow, but the better at naming one cause

    summary = f"not a valid {dialect.name} schema"
    explainer = jsonschema.validators.validator_for(dialect.metaschema)(dialect.metaschema)
    try:
        error = jsonschema.exceptions.best_match(explainer.iter_errors(node))
    except RecursionError:  # nested too deeply for it
        error = None
    if error is None:
        return FormFault((), summary)
    # For a misspelt `type`, the list of names says more than "not valid under any".
    error = next((cause for cause in error.context if cause.validator == "enum"), error)
    path = tuple(error.absolute_path)
    message = error.message
    if len(message) > _LONGEST_MESSAGE:
        half = _LONGEST_MESSAGE // 2
        message = f"{message[:half]} … {message[-half:]}"
    if dialect is DRAFT_2020 and path and type(error.instance) is _OLDER_SPELLINGS.get(path[-1]):
        message += "; if the schema is written in an older draft, name that draft in $schema"
    return FormFault(path, f"{summary}: {message}")
