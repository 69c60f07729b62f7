"""Refusals, which reach the caller as the contract's problem models."""

from http import HTTPStatus

from pydantic import MISSING
from starlette.responses import Response

from stipula.adapters.workbench.records import now
from stipula.documents.pointers import Json
from stipula_models.workbench import adapter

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


class RequestRefused(Exception):
    """`cause` becomes the problem's `type`, and `facts` are the further fields of its model."""

    def __init__(self, status: int, detail: str, cause: str = "", **facts: Json) -> None:
        super().__init__(detail)
        self.status = status
        self._problem = {
            "type": f"urn:stipula:{cause}" if cause else "about:blank",
            "title": "Validation Failed" if status == 400 else HTTPStatus(status).phrase,
            "status": status,
            "detail": detail,
            "timestamp": now(),
            **{name: fact for name, fact in facts.items() if fact is not MISSING},
        }

    def response(self) -> Response:
        model = adapter(_MODELS.get(self.status, "ProblemDetails"))
        body = model.dump_json(model.validate_python(self._problem))
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        return Response(body, self.status, headers, "application/problem+json")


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
