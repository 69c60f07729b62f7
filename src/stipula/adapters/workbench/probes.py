"""Probes any running thing: an MCP server, an HTTP service, or an application in this process."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import MISSING

from stipula.adapters.workbench.comparison import finish_run
from stipula.adapters.workbench.engine import Workbench, new_request
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.probe_targets import (
    OpenMcpServer,
    OpenService,
    ProbeTarget,
    open_target,
)
from stipula.adapters.workbench.reach import PROBE_TAG
from stipula.adapters.workbench.records import evidence_of
from stipula.adapters.workbench.service_results import ProbedService, list_results
from stipula.adapters.workbench.stored import start_run
from stipula.adapters.workbench.suite import LONGEST_ID
from stipula.adapters.workbench.tool_probes import probe_suite
from stipula.connections.errors import WrongEndpointError
from stipula.errors import StipulaError
from stipula.probing.selection import Selection, names_in
from stipula.probing.service import ProbeSettings, ServiceProbe
from stipula.render.wording import clip
from stipula.secrets.known import Secrets
from stipula.sources.loading import load
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationSuiteSnapshot,
    EvaluationTestResult,
    ProtocolEvent,
    SuiteRunRequest,
)

_USUAL_APPLICATION_ORIGIN = "http://127.0.0.1:8000"

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Job:
    """What all the targets of one run share."""

    request: SuiteRunRequest
    seed: int
    selection: Selection
    cancel: asyncio.Event
    on_progress: Callable[[int, int], None]
    on_event: Callable[[ProtocolEvent], None] | None
    warn: Callable[[str], None]
    workbench: Workbench | None
    """Remembers idempotency keys, if the user has given one."""
    baseline: EvaluationRun | None


async def run_probe(
    targets: ProbeTarget | Sequence[ProbeTarget],
    request: SuiteRunRequest | None = None,
    *,
    seed: int = 0,
    cases: Collection[str] = (),
    tags: Collection[str] = (),
    exclude: Collection[str] = (),
    cancel: asyncio.Event | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    on_event: Callable[[ProtocolEvent], None] | None = None,
    warn: Callable[[str], None] = lambda text: None,
    workbench: Workbench | None = None,
    baseline: EvaluationRun | None = None,
) -> EvaluationRun:
    """Probe each target, and give one run with the results of all.

    Only with the `confirmation` of `request` does an HTTP service get unsafe methods. `cases` and
    `tags` choose operations, or the test cases of an MCP probe. `exclude` names operations or
    tools that are never called. Setting `cancel` ends the run, once what it has made is deleted.
    """
    job = _Job(
        request=request or new_request(),
        seed=seed,
        selection=Selection(frozenset(cases), frozenset(tags), frozenset(exclude)),
        cancel=cancel or asyncio.Event(),
        on_progress=on_progress,
        on_event=on_event,
        warn=warn,
        workbench=workbench,
        baseline=baseline,
    )
    if isinstance(targets, ProbeTarget):
        return await _probe(targets, job)
    if len(targets) == 1:
        return await _probe(targets[0], job)
    return await _probe_several(targets, job)


async def _probe_several(targets: Sequence[ProbeTarget], job: _Job) -> EvaluationRun:
    """Probe them in turn. Each is given those of the chosen names that its contract has."""
    _refuse_key(job)
    names_by_target = []
    for target in targets:
        names: set[str] = set()
        if target.contract is not None:
            names = names_in(load(target.contract))
        names_by_target.append(names)
    job.selection.require_known(set().union(*names_by_target))
    started = _start(f"Probe of {', '.join(target.name for target in targets)}", job)
    results = []
    for target, names in zip(targets, names_by_target, strict=True):
        selection = job.selection.narrow_to(names)
        if selection is not None and not job.cancel.is_set():
            run = await _probe(target, replace(job, selection=selection))
            results += [_rename(result, target.name) for result in run.results]
    return _finish(started, results, job)


def _refuse_key(job: _Job) -> None:
    if job.workbench is not None:
        raise StipulaError("an idempotency key goes with a suite, or a probe of one MCP server")


def _rename(result: EvaluationTestResult, server_id: str) -> EvaluationTestResult:
    """Keep the ids of several servers' test cases apart."""
    room = LONGEST_ID - len(result.test_case.id) - 1
    case_id = f"{clip(server_id, max(room, 1))}.{result.test_case.id}"[:LONGEST_ID]
    case = result.test_case.model_copy(update={"id": case_id, "server_id": server_id})
    return result.model_copy(update={"test_case": case})


def _start(title: str, job: _Job) -> EvaluationRun:
    snapshot = EvaluationSuiteSnapshot(id=PROBE_TAG, name=title, test_case_ids=[], tags=[PROBE_TAG])
    return start_run(snapshot, [], evidence_of(job.request.confirmation, Secrets({})))


def _finish(
    started: EvaluationRun, results: list[EvaluationTestResult], job: _Job
) -> EvaluationRun:
    assert started.suite is not MISSING
    ids = [result.test_case.id for result in results]
    suite = started.suite.model_copy(update={"test_case_ids": ids})
    named = started.model_copy(update={"suite": suite})
    return finish_run(named, results, was_cancelled=job.cancel.is_set())


async def _probe(target: ProbeTarget, job: _Job) -> EvaluationRun:
    async with AsyncExitStack() as stack:
        opened = await _unless_cancelled(stack.enter_async_context(open_target(target)), job)
        if isinstance(opened, OpenService):
            return await _probe_service(opened, target.name, job)
        if isinstance(opened, OpenMcpServer):
            return await _probe_tools(opened, job)
    return _finish(_start(f"Probe of {target.name}", job), [], job)


async def _probe_tools(opened: OpenMcpServer, job: _Job) -> EvaluationRun:
    selection = job.selection
    deriving = probe_suite(
        opened.server, contract=opened.contract, seed=job.seed, exclude=selection.excluded
    )
    try:
        suite = await _unless_cancelled(deriving, job)
    except WrongEndpointError as error:
        hint = "If it is an HTTP service, give its document's URL, or --contract SOURCE"
        raise StipulaError(f"{error}\n{hint}") from None
    if suite is None:
        return _finish(_start(f"Probe of {opened.server}", job), [], job)
    for warning in suite.unknown_tags(selection.tags):
        job.warn(warning)
    # A tool's name stands for all its test cases.
    cases = set(selection.cases) - {case.tool_name for case in suite.test_cases}
    cases.update(case.id for case in suite.test_cases if case.tool_name in selection.cases)
    suite = suite.select(cases=cases, tags=selection.tags)
    total = len(suite.test_cases)
    finished: list[EvaluationTestResult] = []

    def count(result: EvaluationTestResult) -> None:
        finished.append(result)
        job.on_progress(len(finished), total)

    # Consent covers the records that a probe creates. What a tool would change is not known.
    if job.request.confirmation is not MISSING:
        job.warn(f"{opened.server} is an MCP server, so only its read-only tools are probed")
    request = job.request.model_copy(update={"confirmation": MISSING})
    workbench = job.workbench or Workbench()
    return await workbench.run(
        suite,
        request,
        baseline=job.baseline,
        on_result=count,
        on_event=job.on_event,
        cancel=job.cancel,
    )


async def _probe_service(opened: OpenService, server_id: str, job: _Job) -> EvaluationRun:
    _refuse_key(job)
    job.selection.require_known(names_in(opened.contract))
    started = _start(f"Probe of {opened.server}", job)
    settings = ProbeSettings(
        confirm=job.request.confirmation is not MISSING,
        seed=job.seed,
        fail_fast=job.request.fail_fast,
        selection=job.selection,
    )
    on_exchange = None
    if job.on_event is not None:
        recorder = ProtocolRecorder(server_id, opened.server.secrets(), job.on_event)
        on_exchange = recorder.record_exchange
    probe = ServiceProbe(
        opened.contract,
        opened.server,
        settings,
        on_exchange=on_exchange,
        on_progress=job.on_progress,
    )
    await _unless_cancelled(probe.run(), job)
    origin = opened.settings.get("endpoint", _USUAL_APPLICATION_ORIGIN)
    service = ProbedService(server_id, origin, opened.settings, probe.sender)
    return _finish(started, list_results(service, probe.findings), job)


async def _unless_cancelled(work: Coroutine[Any, Any, _Result], job: _Job) -> _Result | None:
    """Give the work's result. If the job is cancelled first, let it clean up, and give None."""
    task = asyncio.create_task(work)
    cancelled = asyncio.create_task(job.cancel.wait())
    try:
        await asyncio.wait([task, cancelled], return_when=asyncio.FIRST_COMPLETED)
    finally:
        cancelled.cancel()
        task.cancel()
        await asyncio.wait([task, cancelled])
    if task.cancelled():
        return None
    return task.result()
