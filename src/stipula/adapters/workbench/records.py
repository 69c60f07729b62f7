"""Small pieces that every record needs: times, errors, and values that are safe to keep."""

import json
import time
from datetime import UTC, datetime
from typing import Any

from pydantic import MISSING

from stipula.documents import limits
from stipula.documents.json_types import JsonValue
from stipula.render.wording import clip
from stipula.secrets.known import Secrets
from stipula_models.workbench import (
    Error,
    ErrorCategory,
    ExecutionConfirmationEvidence,
    ExecutionConfirmationRequest,
)

WORKSPACE = "local"
LONGEST_KEPT = 64 * 1024

_RETRYABLE = ("transport", "timeout", "cancelled")
# This leaves room for the run around the value, which has to be read again as a baseline.
_DEEPEST_KEPT = limits.MAX_NESTING - 16


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 3)


def new_error(
    category: ErrorCategory, code: str, message: str, details: JsonValue | MISSING = MISSING
) -> Error:
    return Error(
        category=category,
        code=code,
        message=message,
        occurred_at=now(),
        retryable=category in _RETRYABLE,
        details=details,
    )


def interruption() -> Error:
    """Make the error of a run or a call whose process has died."""
    reason = "its process ended before it did; what it had done by then is unknown"
    return new_error("internal", "interrupted", reason)


def evidence_of(
    consent: ExecutionConfirmationRequest | MISSING, secrets: Secrets
) -> ExecutionConfirmationEvidence | MISSING:
    """Record the user's consent to effects, with the time at which it was given."""
    if consent is MISSING:
        return MISSING
    words = secrets.hide(consent.acknowledgement)
    return ExecutionConfirmationEvidence(
        acknowledged=True, acknowledgement=words, confirmed_at=now()
    )


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def keepable(value: JsonValue, longest: float = LONGEST_KEPT) -> Any:
    """Give the value, or the start of its JSON text if a stored run could not hold it."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return clip(as_text(value), LONGEST_KEPT)
    if len(text) > longest or is_too_deep(value):
        return clip(text, LONGEST_KEPT)
    return value


def is_too_deep(value: JsonValue, levels: int = _DEEPEST_KEPT) -> bool:
    """Tell whether the value has more than this many levels of arrays and objects."""
    level = [value]
    for _ in range(levels):
        below: list[JsonValue] = []
        for part in level:
            if isinstance(part, dict):
                below += part.values()
            elif isinstance(part, list):
                below += part
        if not below:
            return False
        level = below
    return any(isinstance(part, dict | list) for part in level)
