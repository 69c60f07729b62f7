"""Small pieces that every record needs: times, errors, and values that are safe to keep."""

import json
import time
from datetime import UTC, datetime

from pydantic import MISSING

from stipula.documents import limits
from stipula.documents.pointers import Json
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
# Leaves room for the run around the value, which has to be read again as a baseline.
_DEEPEST_KEPT = limits.MAX_NESTING - 16


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 3)


def new_error(category: ErrorCategory, code: str, message: str, details: Json = MISSING) -> Error:
    return Error(
        category=category,
        code=code,
        message=message,
        occurred_at=now(),
        retryable=category in _RETRYABLE,
        details=details,
    )


def interruption() -> Error:
    reason = "its process ended before it did; what it had done by then is unknown"
    return new_error("internal", "interrupted", reason)


def evidence_of(
    consent: ExecutionConfirmationRequest | MISSING, secrets: Secrets
) -> ExecutionConfirmationEvidence | MISSING:
    if consent is MISSING:
        return MISSING
    words = secrets.hide(consent.acknowledgement)
    return ExecutionConfirmationEvidence(
        acknowledged=True, acknowledgement=words, confirmed_at=now()
    )


def as_text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def keepable(value: Json, longest: float = LONGEST_KEPT) -> Json:
    """`value`, or the start of its JSON text if a stored run could not hold it."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return clip(as_text(value), LONGEST_KEPT)
    if len(text) > longest or is_too_deep(value):
        return clip(text, LONGEST_KEPT)
    return value


def is_too_deep(value: Json, levels: int = _DEEPEST_KEPT) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_too_deep(part, levels - 1) for part in parts)
