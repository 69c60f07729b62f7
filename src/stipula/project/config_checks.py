"""Holds the configuration to its own schema."""

import difflib
import json
from functools import cache
from importlib.resources import files

import jsonschema_rs

from stipula.documents.document import Place
from stipula.documents.pointers import Json


@cache
def _schema() -> Json:
    return json.loads(files("stipula").joinpath("schemas/config.json").read_bytes())


def check_table(table: Json, place: Place) -> None:
    # Through JSON, since TOML also has dates and infinities.
    plain = json.loads(
        json.dumps(table, default=lambda moment: {"date": str(moment)}), parse_constant=str
    )
    _refuse_misspelt_tables(plain, place)
    for error in jsonschema_rs.validator_for(_schema(), offline=True).iter_errors(plain):
        at = place.child(*error.instance_path)
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
            owner = "Server" if len(error.instance_path) > 2 else "Contract"
            key = error.kind.unexpected[0]
            raise at.child(key).error(_unknown(key, _schema()["$defs"][owner]["properties"]))
        if "server" in error.instance_path[2:3]:  # the value may be a secret
            raise at.error(f"this setting does not fit the schema's `{error.schema_path[-1]}`")
        raise at.error(error.message)


def _refuse_misspelt_tables(table: Json, place: Place) -> None:
    """Any table may be an adapter's, so the schema cannot catch these."""
    known = _schema()["properties"]
    for key, value in table.items() if isinstance(table, dict) else ():
        is_near = key in ("tool", "stipula") or difflib.get_close_matches(key, known, cutoff=0.85)
        if key not in known and (is_near or not isinstance(value, dict)):
            raise place.child(key).error(_unknown(key, known))


def _unknown(key: str, known: Json) -> str:
    close = difflib.get_close_matches(key.lower(), known, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"the settings are {', '.join(known)}"
    return f"there is no setting {key!r}; {advice}"
