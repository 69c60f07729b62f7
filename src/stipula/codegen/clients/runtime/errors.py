"""The errors of a call over HTTP."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import httpx2  # type: ignore[import-not-found, unused-ignore]  # A service alone lacks it.

_SHOWN_CHARACTERS = 300
_Body = TypeVar("_Body")


class ApiError(Exception):
    """A response that is no result. A status that the contract lists has a subclass of its own.

    The message names the operation and never the URL, which may hold a key.
    """

    body: Any = None
    """The response's body, which has a type in each subclass."""
    status: int = 0
    response: "httpx2.Response"
    """A client sets this on each error that it raises."""

    def __init__(
        self,
        body: Any = None,
        *,
        status: int | None = None,
        headers: Mapping[str, Any] | None = None,
        message: str = "",
    ) -> None:
        super().__init__(message)
        self.body = body
        self.headers = headers or {}
        self.message = message
        if status is not None:
            self.status = status

    def __str__(self) -> str:
        return self.message


class ListedError(ApiError, Generic[_Body]):
    """The base of the class of each listed status. A client raises it, and so does a service."""

    body: _Body

    def __init__(
        self,
        body: _Body | None = None,
        *,
        status: int | None = None,
        headers: Mapping[str, Any] | None = None,
        message: str = "",
    ) -> None:
        super().__init__(body, status=status, headers=headers, message=message)


class UnexpectedResponseError(ApiError):
    """The contract does not list this status, or the body breaks what it lists."""


class TokenError(ApiError):
    """An OAuth server gave no token. `body` is its answer, if that is JSON."""


class MissingCredentialsError(ValueError):
    """The client was given none of the credentials that an operation asks for."""


def make_error(
    kind: type[ApiError], subject: str, response: "httpx2.Response", detail: str, body: Any = None
) -> ApiError:
    """Make the error that says what `subject` answered."""
    message = f"{subject} answered {response.status_code} {detail}".rstrip()
    error = kind(body, status=response.status_code, headers=response.headers, message=message)
    error.response = response
    return error


def quote_body(response: "httpx2.Response") -> str:
    """Show the start of a body that has been read."""
    if not response.content:
        return ""
    return repr(response.text[:_SHOWN_CHARACTERS])
