"""Whether a schema is well formed."""

from functools import cache

import jsonschema_rs

from stipula.documents.pointers import Json
from stipula.schema.dialects import DRAFT_2020, Dialect
from stipula.schema.traversal import Path
from stipula.stack import stack_safe

_LONGEST_MESSAGE = 200
_OLDER_SPELLINGS = {"items": list, "exclusiveMinimum": bool, "exclusiveMaximum": bool}


@cache
def _metaschema(dialect: Dialect) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(dialect.metaschema, validate_formats=False, offline=True)


@stack_safe
def form_fault(node: Json, dialect: Dialect) -> tuple[Path, str] | None:
    """Where and how `node` breaks its draft's metaschema, if it does."""
    if _metaschema(dialect).is_valid(node):
        return None
    import jsonschema  # slow, but the better at naming one cause

    explainer = jsonschema.validators.validator_for(dialect.metaschema)(dialect.metaschema)
    try:
        error = jsonschema.exceptions.best_match(explainer.iter_errors(node))
    except RecursionError:  # nested too deeply for it
        error = None
    if error is None:
        return (), f"not a valid {dialect.name} schema"
    # For a misspelt `type`, the list of names says more than "not valid under any".
    error = next((cause for cause in error.context if cause.validator == "enum"), error)
    path, message = tuple(error.absolute_path), error.message
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]} … {message[-_LONGEST_MESSAGE // 2 :]}"
    older = _OLDER_SPELLINGS.get(str(path[-1])) if path else None
    if dialect is DRAFT_2020 and older and isinstance(error.instance, older):
        message += "; if the schema is written in an older draft, name that draft in $schema"
    return path, f"not a valid {dialect.name} schema: {message}"
