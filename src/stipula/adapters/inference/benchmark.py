"""Carries out a plan that has been claimed."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

import anyio
import anyio.to_thread

from stipula.adapters.inference import oracle, servers
from stipula.adapters.inference.blueprint import Blueprint
from stipula.adapters.inference.workspace import Workspace
from stipula.adapters.plans import Run
from stipula.adapters.serve import Call
from stipula.documents.json_types import JsonObject
from stipula.documents.text import read_text
from stipula.errors import InputError
from stipula.processes.command import Finished
from stipula.store.folder import make_folder
from stipula_models.inference.definitions import (
    ExitedProcessTermination,
    InferenceMetrics,
    OracleStatus,
    SuccessPayloadInferenceScenarioResult_Result,
)

EXPLORATORY_REASON = (
    "One run of synthetic prompts, with no repetition and no control of the machine's other load."
)
_MALFORMED = (InputError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class _Fault(NamedTuple):
    """The reason why a benchmark does not count."""

    code: str
    message: str


class Benchmark:
    """One run. It gathers what it learns as it goes, so that a failure keeps that too."""

    def __init__(self, blueprint: Blueprint, run: Run, call: Call) -> None:
        self._blueprint = blueprint
        self._run = run
        self._result_file = blueprint.root / blueprint.locate_result(run.run_id)
        folder = self._result_file.parent
        self._workspace = Workspace(blueprint.root, folder, blueprint.timeout_seconds, call)
        self._metrics: InferenceMetrics | None = None
        self._oracle_status: OracleStatus | None = None
        self._limitations: list[str] = []

    async def execute(self) -> SuccessPayloadInferenceScenarioResult_Result:
        """Get the server ready, run the benchmark and then the oracle, and return the result."""
        scenario = self._blueprint.scenario
        server = self._blueprint.server
        make_folder(self._workspace.folder)
        async with servers.keep_ready(server, self._workspace) as models:
            # Starting a server can take minutes, in which the provider may have been replaced.
            await anyio.to_thread.run_sync(self._run.revalidate)
            started = time.monotonic_ns()
            finished = await self._measure()
            wall_time_ns = time.monotonic_ns() - started
            if scenario.oracle:
                opinion = await oracle.consult(scenario.oracle, server, self._workspace)
                self._oracle_status = opinion.status
                self._limitations += opinion.limitations
        return SuccessPayloadInferenceScenarioResult_Result(
            run_id=self._run.run_id,
            scenario_name=scenario.name,
            server_name=server.name,
            provider=scenario.provider,
            termination=ExitedProcessTermination(exit_code=finished.returncode),
            output_path=str(self._result_file),
            output_path_retained=True,
            wall_time_ns=wall_time_ns,
            stdout_bytes=finished.stdout_bytes,
            stderr_bytes=finished.stderr_bytes,
            containment="process_group",
            health_ready=True,
            probed_model_ids=models,
            exploratory_reason=EXPLORATORY_REASON,
            limitations=self._limitations,
            server_cleanup_complete=True if server.managed else None,
            oracle_status=self._oracle_status,
            completed_at=datetime.now(UTC).isoformat(),
            timed_out=False,
        )

    def report_findings(self) -> JsonObject:
        """Return the fields of a run's report that come from the run itself."""
        metrics = None
        if self._metrics is not None:
            metrics = self._metrics.model_dump(mode="json")
        output_path = None
        if self._result_file.is_file():
            output_path = str(self._result_file)
        return {
            "metrics": metrics,
            "oracle_status": self._oracle_status,
            "output_path": output_path,
            "limitations": self._limitations,
        }

    async def _measure(self) -> Finished:
        command = self._blueprint.build_command(self._run.run_id)
        finished = await self._workspace.run("benchmark", command, self._blueprint.provider.env)
        fault = await anyio.to_thread.run_sync(self._read_result, finished)
        if fault is not None:
            raise self._workspace.explain_failure(fault.code, fault.message, "benchmark", finished)
        return finished

    def _read_result(self, finished: Finished) -> _Fault | None:
        """Keep the metrics of the result file, and return a fault if the run does not count."""
        file = self._result_file
        if not finished.succeeded:
            message = f"The benchmark ended with status {finished.returncode}."
            return _Fault("PROCESS_FAILED", message)
        if not file.is_file():
            return _Fault("ARTIFACT_NOT_FOUND", f"The benchmark did not write {file}.")
        requests = self._blueprint.scenario.requests
        try:
            self._metrics = self._blueprint.provider.read_metrics(read_text(file), requests)
        except _MALFORMED as error:
            return _Fault("ARTIFACT_PARSE_FAILED", f"{file} is no usable result: {error!r}")

        failed = self._metrics.failed_requests
        completed = self._metrics.completed_requests
        if not completed:
            return _Fault("PROCESS_FAILED", f"Every request failed, all {failed} of them.")
        if failed:
            self._limitations.append(
                f"{failed} of {failed + completed} requests failed; the figures cover the rest."
            )
        return None
