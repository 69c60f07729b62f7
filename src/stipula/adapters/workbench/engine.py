"""Runs suites, each at most once for its idempotency key."""

import asyncio
import os
import re
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Self

from pydantic import MISSING, ValidationError

from stipula.adapters.workbench.comparison import FAILING
from stipula.adapters.workbench.reach import is_reach
from stipula.adapters.workbench.runner import SuiteRunner
from stipula.adapters.workbench.servers import PrivateServers
from stipula.adapters.workbench.suite import Suite
from stipula.errors import StipulaError
from stipula.secrets.masking import MASK
from stipula.store.folder import STATE_FOLDER
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ExecutionConfirmationRequest,
    ProtocolEvent,
    SuiteRunRequest,
)

_UNFINISHED_FATES = {"running": "has not ended", "failed": "was interrupted"}


class Workbench:
    """Runs suites. It remembers idempotency keys in the folder `store`, or else in memory."""

    def __init__(self, store: str | os.PathLike[str] | None = None) -> None:
        self._folder = None if store is None else Path(store)
        self._runs: dict[str, EvaluationRun] = {}

    @classmethod
    def beside(cls, suite: Suite) -> Self:
        """Make one that shares its keys with `stipula test`."""
        return cls(suite.folder / STATE_FOLDER / "keys")

    async def run(
        self,
        suite: Suite,
        request: SuiteRunRequest | None = None,
        *,
        baseline: EvaluationRun | None = None,
        on_result: Callable[[EvaluationTestResult], None] | None = None,
        on_event: Callable[[ProtocolEvent], None] | None = None,
        cancel: asyncio.Event | None = None,
    ) -> EvaluationRun:
        """Run the suite, or give back the run that the request's key already has.

        Setting `cancel` ends the run early, and keeps the results so far. `fail_fast` passes over
        the test cases that failed in `baseline`.
        """
        request = request or new_request()
        if request.selected_test_case_ids is not MISSING:
            suite = suite.select(cases=request.selected_test_case_ids)
        key = request.idempotency_key
        async with AsyncExitStack() as stack:
            servers = PrivateServers(suite, on_event)
            stack.push_async_callback(servers.close)
            servers.open()
            runner = SuiteRunner(suite, request, servers, _failing_ids(baseline), servers.services)

            store = None
            if self._folder is None:
                earlier = self._runs.setdefault(key, runner.started)
            else:
                from stipula.adapters.workbench.idempotency import IdempotencyStore  # It is slow.

                store = stack.enter_context(closing(IdempotencyStore(self._folder)))
                earlier = store.claim(key, runner.started) or runner.started
            if earlier is not runner.started:
                _require_repeatable(earlier, runner.started)
                return earlier

            run = await runner.run(cancel or asyncio.Event(), on_result)
            self._runs[key] = run
            if store is not None:
                store.record(key, run)
            return run


def _failing_ids(baseline: EvaluationRun | None) -> set[str]:
    if baseline is None:
        return set()
    return {result.test_case.id for result in baseline.results if result.status in FAILING}


def _require_repeatable(earlier: EvaluationRun, wanted: EvaluationRun) -> None:
    """Raise unless the run that has the key can stand for the wanted one."""
    cases = [case for case in earlier.test_cases if not is_reach(case)]
    if len(cases) != len(wanted.test_cases) or not all(map(_may_be_same, cases, wanted.test_cases)):
        raise StipulaError(
            f"this idempotency key was used for other test cases, in {earlier.id}: choose a new one"
        )
    if earlier.status in _UNFINISHED_FATES:
        raise StipulaError(
            f"{earlier.id} took this idempotency key at {earlier.created_at} and "
            f"{_UNFINISHED_FATES[earlier.status]}. "
            "It may have made its calls, so they are not made again"
        )


def _may_be_same(stored: EvaluationTestCaseSnapshot, wanted: EvaluationTestCaseSnapshot) -> bool:
    """A stored test case has masks in place of its credentials, and each stands for any text."""
    pieces = stored.model_dump_json().split(MASK)
    pattern = ".*?".join(map(re.escape, pieces))
    return stored == wanted or re.fullmatch(pattern, wanted.model_dump_json()) is not None


def new_request(
    key: str | None = None,
    acknowledgement: str | None = None,
    concurrency: int = 1,
    fail_fast: bool = False,
) -> SuiteRunRequest:
    """Make the settings of a run. Without a key, it gets one that was never used."""
    try:
        consent: ExecutionConfirmationRequest | MISSING = MISSING
        if acknowledgement is not None:
            consent = ExecutionConfirmationRequest(
                acknowledged=True, acknowledgement=acknowledgement
            )
        return SuiteRunRequest(
            idempotency_key=uuid.uuid4().hex if key is None else key,
            confirmation=consent,
            concurrency=concurrency,
            fail_fast=fail_fast,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise StipulaError(f"{first['loc'][0]}: {first['msg']}") from None
