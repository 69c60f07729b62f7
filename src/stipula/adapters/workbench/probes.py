"""Probes any running thing: an MCP server, an HTTP service, or an application in this process."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import MISSING

from stipula.adapters.workbench.comparison import finish_run
from stipula.adapters.workbench.engine import Workbench, new_request
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.reach import PROBE_TAG
from stipula.adapters.workbench.records import evidence_of
from stipula.adapters.workbench.stored import start_run
from stipula.adapters.workbench.suite import LONGEST_ID
from stipula.adapters.workbench.tool_probes import SERVER_ID, probe_suite
from stipula.connections.endpoints import (
    ApplicationEndpoint,
    Endpoint,
    HttpEndpoint,
    McpEndpoint,
    UnidentifiedEndpoint,
    names_a_document,
)
from stipula.connections.errors import AuthenticationError, WrongEndpointError
from stipula.connections.server import DEFAULT_TIMEOUT, Server
from stipula.contract.http import Operation, operations_of
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.probing.importing import environment_with, import_object
from stipula.render.wording import clip
from stipula.secrets.known import Secrets
from stipula.secrets.settings import VARIABLE
from stipula.sources.loading import Source, load
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationSuiteSnapshot,
    EvaluationTestResult,
    ProtocolEvent,
    SuiteRunRequest,
)

_USUAL_APPLICATION_ORIGIN = "http://127.0.0.1:8000"
_USUAL_MCP_PATHS = ("/mcp", "/sse")


@dataclass(frozen=True)
class ProbeTarget:
    """Something to probe, and the contract to hold it to."""

    server: Endpoint | str | Callable[..., object]
    """An endpoint, a URL, or an ASGI application."""
    contract: Source | None = None
    """By default, the server is held to the document or the tool list that it publishes."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Headers for each request, in which `${NAME}` stands for an environment variable."""
    timeout: float | None = None
    name: str = SERVER_ID
    """Its `serverId` in the run."""
    contract_file: str = ""
    """Where the contract lies, for the test cases that a report suggests."""


@dataclass(frozen=True)
class _Job:
    """What all the targets of one run share."""

    request: SuiteRunRequest
    seed: int
    cases: Collection[str]
    tags: Collection[str]
    excluded: Collection[str]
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
    `tags` choose operations, or an MCP probe's test cases. `exclude` names operations or tools that
    are never called. Setting `cancel` ends the run early, once what it has created is
    deleted again.
    """
    if isinstance(targets, ProbeTarget):
        targets = [targets]
    job = _Job(
        request or new_request(),
        seed,
        cases,
        tags,
        exclude,
        cancel or asyncio.Event(),
        on_progress,
        on_event,
        warn,
        workbench,
        baseline,
    )
    if len(targets) == 1:
        return await _probe(targets[0], job)
    _refuse_key(job)
    names = ", ".join(target.name for target in targets)
    started = _start(f"Probe of {names}", job)
    results = []
    for target in targets:
        if not job.cancel.is_set():
            run = await _probe(target, job)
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
    contract = None if target.contract is None else load(target.contract)
    endpoint = target.server
    if isinstance(endpoint, str):
        endpoint = UnidentifiedEndpoint(Server(url=endpoint))
    if isinstance(endpoint, ApplicationEndpoint) or not isinstance(endpoint, Endpoint):
        return await _probe_application(target, contract, job)

    server = endpoint.with_timeout(target.timeout).server
    endpoint = replace(
        endpoint, server=replace(server, headers={**server.headers, **target.headers})
    )
    if contract is not None:
        endpoint = endpoint.serving(is_openapi=bool(operations_of(contract)))
    elif not isinstance(endpoint, McpEndpoint):
        contract = await _fetch_contract(endpoint, job)
        endpoint = endpoint.serving(is_openapi=contract is not None)
    if isinstance(endpoint, McpEndpoint):
        return await _probe_tools(endpoint.server, contract, job)
    if not isinstance(endpoint, HttpEndpoint) or contract is None:
        raise StipulaError(f"{endpoint} is nothing that can be called")
    settings = _describe_url(endpoint.server, target)
    return await _probe_service(target, endpoint.server, contract, settings, job)


async def _fetch_contract(endpoint: Endpoint, job: _Job) -> Contract | None:
    """Fetch a service's own document. Give None where the URL may be that of an MCP server."""
    as_service = HttpEndpoint(endpoint.server)
    if isinstance(endpoint, HttpEndpoint) or names_a_document(endpoint.server.url):
        return load(await as_service.describe(job.warn))
    if not isinstance(endpoint, UnidentifiedEndpoint):
        raise StipulaError(f"{endpoint} is nothing that can be called")
    if not str(endpoint).rstrip("/").endswith(_USUAL_MCP_PATHS):
        # The document is asked for first, since MCP's greeting is a POST.
        with suppress(WrongEndpointError, AuthenticationError):
            return load(await as_service.describe(job.warn))
    return None


async def _probe_tools(server: Server, contract: Contract | None, job: _Job) -> EvaluationRun:
    try:
        suite = await probe_suite(server, contract=contract, seed=job.seed, exclude=job.excluded)
    except WrongEndpointError as error:
        hint = "If it is an HTTP service, give its document's URL, or --contract SOURCE"
        raise StipulaError(f"{error}\n{hint}") from None
    for warning in suite.unknown_tags(job.tags):
        job.warn(warning)
    suite = suite.select(cases=job.cases, tags=job.tags)
    finished: list[EvaluationTestResult] = []

    def count(result: EvaluationTestResult) -> None:
        finished.append(result)
        job.on_progress(len(finished), len(suite.test_cases))

    # Consent covers the records that a probe creates. What a tool would change is not known.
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


async def _probe_application(
    target: ProbeTarget, contract: Contract | None, job: _Job
) -> EvaluationRun:
    from stipula.probing.application import serve_application  # It loads a web server.

    with _imported(target) as (app, name, timeout), serve_application(app, name) as served:
        server = Server(url=served.url, headers=target.headers, timeout=timeout, name=name)
        if contract is None:
            document = served.document or await HttpEndpoint(server).describe(job.warn)
            contract = load(document)
        settings = {"transport": "asgi", "implementation": name, **_describe_rest(server, target)}
        return await _probe_service(target, server, contract, settings, job)


@contextmanager
def _imported(target: ProbeTarget) -> Iterator[tuple[object, str, float]]:
    """Give the application, its name and its timeout, within its own folder and environment."""
    endpoint = target.server
    if not isinstance(endpoint, ApplicationEndpoint):
        yield endpoint, "MODULE:NAME", target.timeout or DEFAULT_TIMEOUT
        return
    server = endpoint.with_timeout(target.timeout).server
    folder = server.cwd or Path.cwd()
    variables = {name: server.context.expand(text) for name, text in server.env.items()}
    with ExitStack() as stack:
        stack.enter_context(environment_with(variables))
        stack.enter_context(chdir(folder))
        yield import_object(endpoint.target, folder), endpoint.target, server.timeout


def _describe_url(server: Server, target: ProbeTarget) -> JsonObject:
    """Describe the service as a suite would, without the credentials in its URL."""
    url = urlsplit(server.expanded_url())
    origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
    settings: JsonObject = {"transport": "http", "endpoint": origin}
    if target.contract is None and url.path.strip("/"):
        settings["document"] = server.secrets().hide(url.path)
    return settings | _describe_rest(server, target)


def _describe_rest(server: Server, target: ProbeTarget) -> JsonObject:
    settings: JsonObject = {}
    if target.contract_file:
        settings["contract"] = target.contract_file
    if server.headers:
        secrets = server.secrets()
        settings["headers"] = {
            name: text if VARIABLE.search(text) else secrets.hide(text)
            for name, text in server.headers.items()
        }
    return settings


async def _probe_service(
    target: ProbeTarget, server: Server, contract: Contract, described: JsonObject, job: _Job
) -> EvaluationRun:
    from stipula.adapters.workbench.service_results import ProbedService, list_results
    from stipula.probing.service import ProbeSettings, ServiceProbe

    _refuse_key(job)
    started = _start(f"Probe of {server}", job)
    settings = ProbeSettings(
        confirm=job.request.confirmation is not MISSING,
        seed=job.seed,
        fail_fast=job.request.fail_fast,
        selects=_select_operations(contract, job),
        excludes=lambda operation: not _names_of(operation).isdisjoint(job.excluded),
    )
    on_exchange = None
    if job.on_event is not None:
        on_exchange = ProtocolRecorder(target.name, server.secrets(), job.on_event).record_exchange
    probe = ServiceProbe(
        contract, server, settings, on_exchange=on_exchange, on_progress=job.on_progress
    )
    await _run_until_cancelled(asyncio.create_task(probe.run()), job.cancel)
    origin = described.get("endpoint", _USUAL_APPLICATION_ORIGIN)
    service = ProbedService(target.name, origin, described, probe.sender)
    return _finish(started, list_results(service, probe.findings), job)


def _names_of(operation: Operation) -> set[str]:
    """Give its name, such as `GET /pets`, its `operationId`, and its tags in the document."""
    names = {operation.name, operation.operation_id or operation.name}
    tags = operation.metadata.get("tags")
    if isinstance(tags, list):
        names.update(map(str, tags))
    return names


def _select_operations(contract: Contract, job: _Job) -> Callable[[Operation], bool]:
    known: set[str] = set()
    for operation in operations_of(contract):
        known |= _names_of(operation)
    wanted = {*job.cases, *job.tags}
    # A misspelt exclusion would let the very call through that it was meant to prevent.
    unknown = {*wanted, *job.excluded} - known
    if unknown:
        raise StipulaError(f"the contract has no operation or tag {min(unknown)!r}")
    return lambda operation: not wanted or not _names_of(operation).isdisjoint(wanted)


async def _run_until_cancelled(work: "asyncio.Task[None]", cancel: asyncio.Event) -> None:
    cancelled = asyncio.create_task(cancel.wait())
    try:
        await asyncio.wait([work, cancelled], return_when=asyncio.FIRST_COMPLETED)
    finally:
        cancelled.cancel()
        work.cancel()
        await asyncio.wait([work, cancelled])  # The probe still deletes what it has created.
    if not work.cancelled():
        work.result()
