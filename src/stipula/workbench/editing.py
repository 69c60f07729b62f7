"""Names new records, and applies edits to those that people have made."""

import re
import secrets
from datetime import datetime, timedelta
from typing import TypeVar

from pydantic import MISSING, BaseModel

from stipula.adapters.workbench.records import now
from stipula.documents.json_types import JsonObject
from stipula.workbench.refusals import conflict, invalid
from stipula_models.workbench import Server, TestCase, TestSuite, Workspace

Editable = TypeVar("Editable", Workspace, Server, TestCase, TestSuite)

_LONGEST_STEM = 40


def new_id(name: str = "") -> str:
    """An id starts with its name's words, since suite files show ids."""
    words = re.findall("[a-z0-9]+", name.lower())
    stem = "-".join(words)[:_LONGEST_STEM].strip("-")
    if not stem:
        return secrets.token_hex(16)
    return f"{stem}-{secrets.token_hex(5)}"


def require_name(name: str | MISSING, field: str = "name") -> None:
    if name is not MISSING and not name.strip():
        raise invalid(field, "must not be only spaces")


def list_given_fields(request: BaseModel, *left_out: str) -> JsonObject:
    """Give the fields that the caller has sent, by their names in JSON."""
    return request.model_dump(mode="json", exclude_unset=True, exclude=set(left_out))


def require_unchanged(value: Editable, seen_at: str | MISSING, consequence: str) -> None:
    """Refuse a request about a record that no longer has the `updatedAt` that its sender saw."""
    if seen_at is not MISSING and seen_at != value.updated_at:
        detail = f"{value.name} was changed elsewhere after you opened it, so {consequence}."
        raise conflict("stale", detail, value.id)


def apply_edit(value: Editable, fields: JsonObject, seen_at: str | MISSING = MISSING) -> Editable:
    """Give the record with these fields. `seen_at` is the `updatedAt` that its editor has seen."""
    require_unchanged(value, seen_at, "nothing was saved")
    require_name(fields.get("name", MISSING))
    edited = value.model_dump(mode="json") | fields
    edited["updatedAt"] = _find_time_after(str(value.updated_at))
    return value.model_validate(edited)


def _find_time_after(last_edit: str) -> str:
    """Two edits never share a time, not even within a millisecond or on a clock that is behind."""
    earliest = datetime.fromisoformat(last_edit) + timedelta(milliseconds=1)
    return max(now(), earliest.isoformat(timespec="milliseconds").replace("+00:00", "Z"))
