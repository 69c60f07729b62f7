"""The HTTP services of a suite, and the test cases that are sent to them."""

import asyncio
import random
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from stipula.adapters.workbench.calls import CallOutcome, SentCall, outcome_of_error
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.records import keepable, milliseconds_since, new_error, now
from stipula.adapters.workbench.targets import header_value
from stipula.connections.context import HostContext
from stipula.connections.errors import ServerError, WrongEndpointError
from stipula.connections.server import Server
from stipula.contract.http import Operation, operations_of
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.errors import StipulaError
from stipula.probing.importing import import_object
from stipula.probing.steps import SAFE_METHODS, UNIQUE, capture, request_of, view_of_response
from stipula.secrets.known import Secrets
from stipula.secrets.masking import Masker
from stipula.sources.loading import load
from stipula.validating.messages import Breach, MessageChecker, list_implied_statuses
from stipula.wire.messages import HttpRequest, HttpResponse
from stipula.wire.routing import Router
from stipula_models.workbench import (
    EvaluationTestCaseSnapshot,
    HeaderSecretReference,
)


@dataclass(frozen=True)
class SentRequest:
    """The last request of a test case, and what became of it."""

    call: SentCall
    captured: Mapping[str, JsonValue]
    breaches: list[Breach]
    """Where the response departs from the service's contract."""
    secrets: Secrets
    """Those of the run, and those that the service has sent."""


def unsafe_steps(case: EvaluationTestCaseSnapshot) -> list[JsonObject]:
    """List the requests of a test case whose method may change something."""
    steps = [*case.arguments.get("setup", ()), case.arguments["request"]]
    return [step for step in steps if step["method"] not in SAFE_METHODS]


def secrets_in(reply: JsonValue) -> Secrets:
    """Find the credentials that a service has sent, such as a token or a cookie."""
    masker = Masker()
    masker.mask(reply)
    return masker.echoes()


class HttpService:
    """One service for the length of a run. Making it raises `StipulaError` for bad settings."""

    def __init__(
        self,
        settings: JsonObject,
        folder: Path,
        recorder: ProtocolRecorder | None,
    ) -> None:
        from stipula.probing.sending import Sender  # It loads an HTTP client.

        self._settings = settings
        self._stack = ExitStack()
        self._lock = asyncio.Lock()
        self._checker = MessageChecker(formats=True)
        self._contract: Contract | None = None
        self._router: Router | None = None
        self._has_looked_for_contract = False
        if "contract" in settings:
            self._contract = load(folder / settings["contract"])
        context = HostContext.of_process()
        headers = _read_headers(settings.get("headers", {}), context)
        self._server = Server(url=settings.get("endpoint", "http://app"), headers=headers)
        self.secrets = self._server.secrets()
        if "implementation" in settings:
            self._serve(settings["implementation"], folder)
        on_exchange = recorder.record_exchange if recorder else None
        self._sender = Sender(self._server, on_exchange=on_exchange)
        self._prefix = urlsplit(self._server.expanded_url()).path.rstrip("/")

    def _serve(self, implementation: str, folder: Path) -> None:
        from stipula.probing.application import serve_application  # It loads a web server.

        app = import_object(implementation, folder)
        served = self._stack.enter_context(serve_application(app, implementation))
        self._server = replace(self._server, url=served.url, name=implementation)
        if self._contract is None and served.document is not None:
            self._contract = load(served.document)

    async def close(self) -> None:
        await self._sender.close()
        self._stack.close()

    async def send(
        self, case: EvaluationTestCaseSnapshot, execution_id: str, secrets: Secrets
    ) -> SentRequest:
        """Send the case's setup and then its request, each once."""
        await self._find_contract()
        captured: dict[str, JsonValue] = {UNIQUE: random.randrange(100_000, 1_000_000)}
        breaches: list[Breach] = []
        started_at = now()
        start = time.perf_counter()
        try:
            for number, step in enumerate(case.arguments.get("setup", ()), 1):
                _, response = await self._send_step(step, captured, case)
                secrets |= secrets_in(view_of_response(response))
                _capture_from(response, step, number, captured)
            start = time.perf_counter()
            request, response = await self._send_step(case.arguments["request"], captured, case)
            duration = milliseconds_since(start)
            reply = view_of_response(response)
            secrets |= secrets_in(reply)
            outcome = _outcome_of(reply, duration, secrets)
            breaches = self._check(request, response, case)
        except (ServerError, asyncio.CancelledError) as error:
            outcome = outcome_of_error(error, milliseconds_since(start), secrets)
        return SentRequest(SentCall(execution_id, started_at, outcome), captured, breaches, secrets)

    async def _send_step(
        self, step: JsonObject, captured: Mapping[str, JsonValue], case: EvaluationTestCaseSnapshot
    ) -> tuple[HttpRequest, HttpResponse]:
        request = request_of(step, captured)
        request = request._replace(target=self._prefix + request.target)
        is_anonymous = step.get("anonymous", False)
        seconds = case.timeout_ms / 1000
        return request, await self._sender.send(request, is_anonymous=is_anonymous, timeout=seconds)

    async def _find_contract(self) -> None:
        """Without a contract of its own, a service is held to the document that it publishes."""
        from stipula.connections.openapi.fetching import fetch_document

        fetch = partial(fetch_document, stays_at_origin=True)
        async with self._lock:
            if self._contract is None and "document" in self._settings:
                url = urljoin(self._server.expanded_url(), self._settings["document"])
                self._contract = load(await fetch(replace(self._server, url=url)))
            elif self._contract is None and not self._has_looked_for_contract:
                self._has_looked_for_contract = True
                with suppress(StipulaError):
                    self._contract = load(await fetch(self._server))
            if self._contract is not None and self._router is None:
                self._router = Router(self._contract)
                implied = list_implied_statuses(operations_of(self._contract))
                self._checker = MessageChecker(formats=True, implied_statuses=implied)

    def _check(
        self, request: HttpRequest, response: HttpResponse, case: EvaluationTestCaseSnapshot
    ) -> list[Breach]:
        operation = self._find_operation(request)
        if operation is not None:
            return self._checker.check_response(operation, response)
        if case.arguments.get("needsContract"):
            reason = "names no `contract`, and publishes no OpenAPI document"
            if self._contract is not None:
                reason = f"has no operation for {case.tool_name} in its contract"
            raise WrongEndpointError(f"the test case needs a contract, but the service {reason}")
        return []

    def _find_operation(self, request: HttpRequest) -> Operation | None:
        if self._router is None:
            return None
        for target in (request.target, request.target.removeprefix(self._prefix)):
            found = self._router.find(request.method, target)
            if found is not None:
                return found[0]
        return None


def _read_headers(written: JsonValue, context: HostContext) -> dict[str, str]:
    """Read headers that are templates by name, or a list of references to secrets."""
    if isinstance(written, dict):
        return written
    assert isinstance(written, list)
    references = [HeaderSecretReference.model_validate(entry) for entry in written]
    return {reference.name: header_value(reference, context) for reference in references}


def _capture_from(
    response: HttpResponse, step: JsonObject, number: int, captured: dict[str, JsonValue]
) -> None:
    if response.status >= 400:
        raise StipulaError(f"setup step {number} was answered with status {response.status}")
    for name, pointer in step.get("capture", {}).items():
        try:
            captured[name] = capture(view_of_response(response), pointer)
        except LookupError:
            raise StipulaError(f"the reply to setup step {number} has no {pointer}") from None


def _outcome_of(reply: JsonObject, duration: float, secrets: Secrets) -> CallOutcome:
    status = reply["status"]
    if status < 400:
        return CallOutcome("succeeded", duration, reply, outcome_member="status")
    is_crash = status >= 500
    code = "server_error" if is_crash else "request_refused"
    details = {"response": keepable(secrets.hide_in(reply))}
    error = new_error("tool_error", code, f"the service answered with status {status}", details)
    return CallOutcome("failed", duration, reply, error, outcome_member="status", is_crash=is_crash)
