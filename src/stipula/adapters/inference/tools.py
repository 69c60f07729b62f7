"""Answers the four inference tools. Each call reads the configuration anew."""

from dataclasses import dataclass
from pathlib import Path

import anyio
import anyio.from_thread
import anyio.to_thread

import stipula_models.inference as models
from stipula.adapters.inference.benchmark import Benchmark
from stipula.adapters.inference.blueprint import Blueprint
from stipula.adapters.inference.probe import fetch_models
from stipula.adapters.inference.settings import Settings
from stipula.adapters.plans import Plans, Run, Store
from stipula.adapters.serve import Call, ToolError, Toolset
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError
from stipula.project.config import find_project
from stipula_models.inference.definitions import (
    ConfigurationsReply,
    InferenceConfigurations,
    InferencePlan,
    InferenceRun,
    PlanReply,
    RunReply,
    SuccessPayloadInferenceScenarioResult,
)

_NO_FINDINGS: JsonObject = {
    "metrics": None,
    "oracle_status": None,
    "output_path": None,
    "limitations": [],
}


def toolset(folder: Path) -> Toolset:
    """Return the inference tools, for the project that `folder` lies in."""
    tools = _Tools(folder)
    return Toolset(
        models,
        {
            "list_inference_configurations": tools.list_configurations,
            "plan_inference_scenario": tools.plan,
            "run_inference_scenario": tools.run,
            "get_run": tools.get_run,
        },
    )


@dataclass(frozen=True)
class _Tools:
    """The handlers, for the project in which `folder` lies."""

    folder: Path

    def list_configurations(
        self, arguments: models.ListInferenceConfigurationsInput, call: Call
    ) -> ConfigurationsReply:
        found = InferenceConfigurations(servers=[], scenarios=[])
        project = find_project(self.folder)
        if project is not None:
            settings = Settings(project)
            found.servers = [settings.read_server(name) for name in settings.server_names]
            found.scenarios = [settings.read_scenario(name) for name in settings.scenario_names]
        return ConfigurationsReply(ok=True, result=found, error=None)

    def plan(self, arguments: models.PlanInferenceScenarioInput, call: Call) -> PlanReply:
        plans = _open_plans(self._find_root())
        settings = self._read_settings()
        blueprint = Blueprint.draw(settings, arguments.scenario_name, arguments.timeout_seconds)
        if not blueprint.server.managed:
            # A server that we do not start must be ready now, or the plan could only fail.
            anyio.from_thread.run(fetch_models, blueprint.server)
        plan = plans.issue(
            blueprint.to_body(),
            arguments=arguments.model_dump(mode="json", exclude_unset=True),
            ttl_seconds=settings.token_ttl_seconds,
        )
        shown = InferencePlan(
            plan_id=plan.plan_id,
            plan_token=plan.token,
            expires_at=plan.expires_at.isoformat(),
            command=blueprint.build_command(plan.run_id),
            working_directory=str(settings.root),
            timeout_seconds=blueprint.timeout_seconds,
            scenario=blueprint.scenario,
            server=blueprint.server,
        )
        return PlanReply(ok=True, result=shown, error=None)

    async def run(
        self, arguments: models.RunInferenceScenarioInput, call: Call
    ) -> SuccessPayloadInferenceScenarioResult:
        root = await anyio.to_thread.run_sync(self._find_root)
        run = await anyio.to_thread.run_sync(self._claim, root, arguments)
        async with run:
            benchmark = Benchmark(Blueprint.from_body(root, run.body), run, call)
            try:
                result = await benchmark.execute()
            finally:
                run.outcome = benchmark.report_findings()
        return SuccessPayloadInferenceScenarioResult(ok=True, result=result, error=None)

    def get_run(self, arguments: models.GetRunInput, call: Call) -> RunReply:
        record = _open_plans(self._find_root()).get_run(arguments.run_id)
        scenario = record.body["scenario"]
        finished_at = None
        if record.finished_at is not None:
            finished_at = record.finished_at.isoformat()
        report = InferenceRun(
            run_id=record.run_id,
            plan_id=record.plan_id,
            status=record.status,
            scenario_name=scenario["name"],
            server_name=scenario["server"],
            provider=scenario["provider"],
            started_at=record.started_at.isoformat(),
            finished_at=finished_at,
            error=record.error,
            **(record.outcome or _NO_FINDINGS),
        )
        return RunReply(ok=True, result=report, error=None)

    def _claim(self, root: Path, arguments: models.RunInferenceScenarioInput) -> Run:
        return _open_plans(root).claim(
            arguments.plan_token, arguments.expected_plan_id, self._redraw
        )

    def _redraw(self, body: JsonObject) -> JsonObject:
        """Return the body that planning the same scenario would give now."""
        settings = self._read_settings()
        try:
            blueprint = Blueprint.draw(settings, body["scenario"]["name"], body["timeout_seconds"])
        except ToolError as error:
            raise _explain_conflict(error.message) from error
        except InputError as error:
            raise _explain_conflict(str(error)) from error
        return blueprint.to_body()

    def _read_settings(self) -> Settings:
        project = find_project(self.folder)
        if project is not None:
            return Settings(project)
        raise ToolError(
            "WORKSPACE_NOT_FOUND",
            f"There is no stipula.toml in {self.folder} or above it.",
            remediation=["Create one, with a server and a scenario under [inference]."],
        )

    def _find_root(self) -> Path:
        project = find_project(self.folder)
        if project is None:
            return self.folder
        return project.root


def _explain_conflict(cause: str) -> ToolError:
    return ToolError("REVISION_CONFLICT", f"The plan no longer holds. {cause}")


def _open_plans(root: Path) -> Plans:
    return Plans(
        Store.for_project(root),
        "inference",
        plan_tool="plan_inference_scenario",
        list_tool="list_inference_configurations",
        run_tool="get_run",
    )
