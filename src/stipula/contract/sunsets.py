"""The date from which a deprecated operation, parameter or property may be removed."""

import datetime

from stipula.documents.json_types import JsonObject

SUNSET = "x-sunset"


def read_sunset(fields: JsonObject) -> datetime.date | None:
    """Read the sunset that an object announces. Anything but a date or a time is none."""
    written = fields.get(SUNSET)
    if not isinstance(written, str):
        return None
    try:
        return datetime.datetime.fromisoformat(written).date()
    except ValueError:
        return None
