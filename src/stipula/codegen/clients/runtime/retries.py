"""Decides whether a request is sent again, and after how long."""

import random
import time
from email.utils import parsedate_to_datetime

import httpx2

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 8
_LONGEST_ASKED_PAUSE_SECONDS = 60

_IDEMPOTENT_METHODS = {"GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "PUT", "DELETE"}
_TOO_MANY_REQUESTS = 429
_PASSING_STATUSES = {408, 500, 502, 503, 504}
_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_INTERRUPTED = (httpx2.TimeoutException, httpx2.NetworkError, httpx2.RemoteProtocolError)


class Retries:
    """The retries that one call has left. A pause of None means that the call is over.

    A request is repeated only if the server cannot have acted on it, or if acting twice is the same
    as acting once.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._used = 0

    def pause_after_error(self, request: httpx2.Request, error: Exception) -> float | None:
        if isinstance(error, _UNSENT):
            return self._take_retry()
        if isinstance(error, _INTERRUPTED) and _is_idempotent(request):
            return self._take_retry()
        return None

    def pause_after_response(
        self, request: httpx2.Request, response: httpx2.Response
    ) -> float | None:
        # A rate limit turns a request away before anything acts on it.
        is_turned_away = response.status_code == _TOO_MANY_REQUESTS
        may_pass = response.status_code in _PASSING_STATUSES and _is_idempotent(request)
        if not (is_turned_away or may_pass):
            return None

        pause = self._take_retry()
        asked = _read_retry_after(response)
        if pause is None or asked is None:
            return pause
        if asked > _LONGEST_ASKED_PAUSE_SECONDS:
            # Coming back early would be rude, and blocking that long is the caller's decision.
            return None
        return max(asked, 0)

    def _take_retry(self) -> float | None:
        if self._used >= self._limit:
            return None
        pause = min(_FIRST_PAUSE_SECONDS * 2.0**self._used, _LONGEST_PAUSE_SECONDS)
        self._used += 1
        # Clients that failed together should not all come back together.
        return pause * random.uniform(0.75, 1)


def _is_idempotent(request: httpx2.Request) -> bool:
    return request.method in _IDEMPOTENT_METHODS or "idempotency-key" in request.headers


def _read_retry_after(response: httpx2.Response) -> float | None:
    """The header holds either a number of seconds or a date."""
    text: str = response.headers.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    try:
        return parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
