"""Holds the configuration to its own schema."""

import difflib
import json
from collections.abc import Collection
from functools import cache
from importlib.resources import files

import jsonschema_rs

from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject, JsonValue

# A table whose name is this like one of our settings is taken for a slip.
_CLOSE_SPELLING = 0.85


@cache
def _load_schema() -> JsonObject:
    schema: JsonObject = json.loads(files("stipula").joinpath("schemas/config.json").read_bytes())
    return schema


def check_table(table: JsonValue, place: Place) -> None:
    """Raise an error, which names the line, for the first setting that is wrong."""
    # TOML also has dates and infinities, which a validator would not take.
    text = json.dumps(table, default=lambda moment: {"date": str(moment)})
    plain = json.loads(text, parse_constant=str)
    if isinstance(plain, dict):
        _refuse_misspelt_tables(plain, place)

    for error in jsonschema_rs.validator_for(_load_schema(), offline=True).iter_errors(plain):
        at = place.child(*error.instance_path)
        # The path starts with `contracts` and a contract's name.
        is_in_server = error.instance_path[2:3] == ["server"]
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
            owner = _load_schema()["$defs"]["Server" if is_in_server else "Contract"]
            key = error.kind.unexpected[0]
            raise at.child(key).error(_explain_unknown(key, owner["properties"]))
        if is_in_server:
            # The validator's message shows the value, which may be a secret.
            raise at.error(f"this setting does not fit the schema's `{error.schema_path[-1]}`")
        raise at.error(error.message)


def _refuse_misspelt_tables(table: JsonObject, place: Place) -> None:
    """Refuse a top-level key that looks like a slip for one of our settings.

    The schema cannot do that, because it must let in any table that an adapter may read.
    """
    known = _load_schema()["properties"]
    for key, value in table.items():
        if key in known:
            continue
        is_prefix = key in ("tool", "stipula")  # These belong in pyproject.toml only.
        is_near = difflib.get_close_matches(key, known, cutoff=_CLOSE_SPELLING)
        if is_prefix or is_near or not isinstance(value, dict):
            raise place.child(key).error(_explain_unknown(key, known))


def _explain_unknown(key: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(key.lower(), known, n=1)
    if close:
        return f"there is no setting {key!r}; did you mean {close[0]!r}?"
    return f"there is no setting {key!r}; the settings are {', '.join(known)}"
