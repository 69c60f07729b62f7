"""Checks that an operation asks for credentials just where the contract says that it does."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from stipula.contract.http import Operation, SecurityScheme
from stipula.probing.calling import Caller
from stipula.probing.faults import Fault, FaultKind, FaultLog, judge_reply
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call
from stipula.probing.steps import query_separator
from stipula.validating.messages import CREDENTIALS_REFUSED, MessageChecker, takes_credentials
from stipula.wire.messages import HttpRequest

_WRONG = "not-a-credential"


def needs_credentials(operation: Operation) -> bool:
    """Tell whether each way in needs something in the message, which a request can leave out."""
    return all(any(scheme.location for scheme in requirement) for requirement in operation.security)


def credential_names(operations: Sequence[Operation]) -> set[str]:
    """Name, in lower case, the parameters in which the contract's schemes travel."""
    names: set[str] = set()
    for operation in operations:
        for requirement in operation.security:
            names.update(scheme.parameter.lower() for scheme in requirement)
    return names


class CredentialCheck:
    def __init__(self, caller: Caller, checker: MessageChecker, log: FaultLog) -> None:
        self._caller = caller
        self._checker = checker
        self._log = log
        self._contract_states_security = any(any(one.security) for one in caller.plans)

    async def run(self, plan: RequestPlan) -> None:
        operation = plan.operation
        with suppress(NotOursError):
            if needs_credentials(operation):
                if not await self._passes(plan, "without credentials"):
                    await self._passes(plan, "with made-up credentials", is_made_up=True)
            elif self._contract_states_security and self._caller.sender.has_credentials:
                await self._check_is_open(plan)

    async def _prepare_anonymous(self, plan: RequestPlan) -> Call:
        # New records, since a call that is refused for their state would show nothing.
        if not plan.is_safe:
            self._caller.habits[plan.operation].release_records()
        return replace(await self._caller.prepare(plan), is_anonymous=True, shown=[])

    async def _passes(self, plan: RequestPlan, manner: str, *, is_made_up: bool = False) -> bool:
        call = await self._prepare_anonymous(plan)
        if is_made_up:
            call.alter = partial(_add_made_up_credentials, plan.operation.security[0])
        await self._caller.send(call)
        for fault in judge_reply(self._checker, call):
            fault.cause = f"it is called {manner}"
            self._log.add(fault, "credentials")
        if call.status // 100 != 2:
            return False
        await self._undo(call)
        message = f"the call passed {manner}, with status {call.status}"
        self._log.add(Fault(FaultKind.CREDENTIALS_IGNORED, plan.operation, call, message))
        return True

    async def _undo(self, call: Call) -> None:
        """What a stranger has made may be that stranger's alone to delete."""
        if call.made is None:
            return
        deleter = call.made.collection.item_operation("DELETE")
        if deleter is not None:
            with suppress(NotOursError):
                deletion = await self._caller.prepare(self._caller.plans[deleter], record=call.made)
                await self._caller.send(replace(deletion, is_anonymous=True, alter=call.alter))

    async def _check_is_open(self, plan: RequestPlan) -> None:
        """Clients that follow the contract send no credentials to such an operation."""
        operation = plan.operation
        declares_refusal = any(str(status) in operation.responses for status in CREDENTIALS_REFUSED)
        if takes_credentials(operation) or declares_refusal:
            return
        call = await self._caller.send(await self._prepare_anonymous(plan))
        if call.status in CREDENTIALS_REFUSED:
            message = f"the contract asks for no credentials, but the service does ({call.status})"
            self._log.add(Fault(FaultKind.VALID_REFUSED, operation, call, message), "credentials")


def _add_made_up_credentials(
    schemes: Iterable[SecurityScheme], request: HttpRequest
) -> HttpRequest:
    for scheme in schemes:
        request = _add_made_up_credential(scheme, request)
    return request


def _add_made_up_credential(scheme: SecurityScheme, request: HttpRequest) -> HttpRequest:
    if scheme.location == "query":
        separator = query_separator(request.target)
        request = request._replace(target=f"{request.target}{separator}{scheme.parameter}={_WRONG}")
    elif scheme.location == "cookie":
        cookie = ("Cookie", f"{scheme.parameter}={_WRONG}")
        request = request._replace(headers=(*request.headers, cookie))
    elif scheme.location == "header":
        value = _WRONG
        if scheme.scheme == "basic":
            value = base64.b64encode(f"{_WRONG}:{_WRONG}".encode()).decode()
        header = (scheme.parameter, f"{scheme.scheme.title()} {value}".strip())
        request = request._replace(headers=(*request.headers, header))
    return request
