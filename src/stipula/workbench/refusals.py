"""Words the refusals of requests, which reach the caller as the contract's problem models."""

import logging
import secrets
from http import HTTPStatus

from pydantic import MISSING
from starlette.responses import Response

from stipula.adapters.workbench.records import as_text, is_too_deep, now
from stipula.documents.json_types import JsonValue
from stipula.store.database import StoreBusyError, StoreError
from stipula_models.workbench import adapter
from stipula_models.workbench.service import ApiError, Refusal

MAX_BODY_BYTES = 8 * 2**20
MAX_BODY_NESTING = 64
NOT_SIGNED_IN = "Sign in with the URL that `stipula workbench` printed."

_MODELS = {
    400: "ValidationError",
    401: "UnauthorizedError",
    403: "ForbiddenError",
    404: "NotFoundError",
    409: "ConflictError",
    500: "InternalServerError",
    502: "BadGatewayError",
    503: "ServiceUnavailableError",
}
_logger = logging.getLogger(__name__)


class RequestRefused(ApiError):
    """`cause` becomes the problem's `type`, and `facts` are the further fields of its model."""

    def __init__(self, status: int, detail: str, cause: str = "", **facts: object) -> None:
        problem = {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": detail,
            "timestamp": now(),
            **{name: fact for name, fact in facts.items() if fact is not MISSING},
        }
        if cause:
            problem["type"] = f"urn:stipula:{cause}"
        if status == 400:
            problem["title"] = "Validation Failed"
        headers = {}
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        super().__init__(problem, status=status, headers=headers, message=detail)

    def as_response(self) -> Response:
        """Write the refusal for a request that is no operation of the contract."""
        model = adapter(_MODELS.get(self.status, "ProblemDetails"))
        body = model.dump_json(model.validate_python(self.body))
        return Response(body, self.status, self.headers, "application/problem+json")


def word_refusal(refusal: Refusal) -> RequestRefused:
    """Word what the generated application refuses, or could not answer, as our own refusal."""
    failure = refusal.__cause__
    if isinstance(failure, StoreError):
        _logger.warning("%s", failure)
        reason = "dependency_failure"
        if isinstance(failure, StoreBusyError):
            reason = "overloaded"
        return RequestRefused(503, "The store cannot be used. The log says why.", reason=reason)
    if refusal.status == 500:
        code = secrets.token_hex(4)
        _logger.error("Request %s failed with %r", code, failure)
        return RequestRefused(500, "A fault in Stipula itself. The log has it.", error_code=code)
    if refusal.status == 401:
        return RequestRefused(401, NOT_SIGNED_IN)
    if refusal.status == 404:
        return RequestRefused(404, "There is nothing at this path.")
    if refusal.status == 413:
        return invalid("body", f"is larger than {MAX_BODY_BYTES // 2**20} MiB", "too_large")
    if refusal.status == 415:
        return invalid("Content-Type", "must be application/json")

    errors = [
        {"field": each.field, "message": each.message, "code": each.code}
        for each in refusal.violations
    ]
    detail = "; ".join(f"{each.field}: {each.message}" for each in refusal.violations)
    return RequestRefused(400, detail, errors=errors)


def require_storable(data: JsonValue) -> None:
    """Refuse a value that could not be stored inside a record, or read back from it."""
    if is_too_deep(data, MAX_BODY_NESTING):
        raise invalid("body", f"is nested more than {MAX_BODY_NESTING} levels deep", "too_deep")
    try:
        as_text(data).encode()
    except UnicodeEncodeError:
        raise invalid("body", "holds half of a surrogate pair") from None


def invalid(field: str, message: str, code: str = "invalid") -> RequestRefused:
    error = {"field": field, "message": message, "code": code}
    return RequestRefused(400, f"{field}: {message}", errors=[error])


def absent(noun: str, its_id: str | MISSING = MISSING) -> RequestRefused:
    return RequestRefused(404, f"There is no such {noun}.", resource_type=noun, resource_id=its_id)


def conflict(cause: str, detail: str, other_id: str) -> RequestRefused:
    return RequestRefused(409, detail, cause, conflicting_resource=other_id)


def forbidden(detail: str, option: str | MISSING = MISSING) -> RequestRefused:
    """`option` is the one with which the operator could allow it."""
    return RequestRefused(403, detail, required_permission=option)
