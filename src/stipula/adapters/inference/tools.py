"""The four inference tools. Each call reads the configuration anew, so edits count at once."""

from dataclasses import dataclass
from pathlib import Path

import anyio

import stipula_models.inference as models
from stipula.adapters.inference.benchmark import Benchmark
from stipula.adapters.inference.blueprint import Blueprint
from stipula.adapters.inference.probe import offered_models
from stipula.adapters.inference.settings import Settings
from stipula.adapters.plans import Plans, Run, Store
from stipula.adapters.serve import Call, ToolError, Toolset
from stipula.documents.pointers import Json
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

_NO_FINDINGS: dict[str, Json] = {
    "metrics": None,
    "oracle_status": None,
    "output_path": None,
    "limitations": [],
}


def toolset(folder: Path) -> Toolset:
    """The inference tools, for the project that `folder` lies in."""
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
    folder: Path

    def list_configurations(
        self, arguments: models.ListInferenceConfigurationsInput, call: Call
    ) -> ConfigurationsReply:
        found = InferenceConfigurations(servers=[], scenarios=[])
        if project := find_project(self.folder):
            settings = Settings(project)
            found.servers = [settings.server(name) for name in settings.server_names]
            found.scenarios = [settings.scenario(name) for name in settings.scenario_names]
        return ConfigurationsReply(ok=True, result=found, error=None)

    def plan(self, arguments: models.PlanInferenceScenarioInput, call: Call) -> PlanReply:
        plans, settings = _plans(self._root()), self._settings()
        blueprint = Blueprint.draw(settings, arguments.scenario_name, arguments.timeout_seconds)
        if not blueprint.server.managed:
            anyio.from_thread.run(offered_models, blueprint.server)
        plan = plans.issue(
            blueprint.body(),
            arguments=arguments.model_dump(mode="json", exclude_unset=True),
            ttl_seconds=settings.token_ttl_seconds,
        )
        shown = InferencePlan(
            plan_id=plan.plan_id,
            plan_token=plan.token,
            expires_at=plan.expires_at.isoformat(),
            command=blueprint.command(plan.run_id),
            working_directory=str(settings.root),
            timeout_seconds=blueprint.timeout_seconds,
            scenario=blueprint.scenario,
            server=blueprint.server,
        )
        return PlanReply(ok=True, result=shown, error=None)

    async def run(
        self, arguments: models.RunInferenceScenarioInput, call: Call
    ) -> SuccessPayloadInferenceScenarioResult:
        root, run = await anyio.to_thread.run_sync(self._claim, arguments)
        async with run:
            benchmark = Benchmark(Blueprint.from_body(root, run.body), run, call)
            try:
                result = await benchmark.execute()
            finally:
                run.outcome = benchmark.findings()
        return SuccessPayloadInferenceScenarioResult(ok=True, result=result, error=None)

    def get_run(self, arguments: models.GetRunInput, call: Call) -> RunReply:
        record = _plans(self._root()).get_run(arguments.run_id)
        scenario = record.body["scenario"]
        report = InferenceRun(
            run_id=record.run_id,
            plan_id=record.plan_id,
            status=record.status,
            scenario_name=scenario["name"],
            server_name=scenario["server"],
            provider=scenario["provider"],
            started_at=record.started_at.isoformat(),
            finished_at=record.finished_at.isoformat() if record.finished_at else None,
            error=record.error,
            **(record.outcome or _NO_FINDINGS),
        )
        return RunReply(ok=True, result=report, error=None)

    def _claim(self, arguments: models.RunInferenceScenarioInput) -> tuple[Path, Run]:
        root = self._root()
        token, expected = arguments.plan_token, arguments.expected_plan_id
        return root, _plans(root).claim(token, expected, self._current)

    def _current(self, body: dict[str, Json]) -> dict[str, Json]:
        settings = self._settings()
        try:
            blueprint = Blueprint.draw(settings, body["scenario"]["name"], body["timeout_seconds"])
        except (ToolError, InputError) as error:
            cause = error.message if isinstance(error, ToolError) else error
            raise ToolError("REVISION_CONFLICT", f"The plan no longer holds. {cause}") from error
        return blueprint.body()

    def _settings(self) -> Settings:
        if project := find_project(self.folder):
            return Settings(project)
        raise ToolError(
            "WORKSPACE_NOT_FOUND",
            f"There is no stipula.toml in {self.folder} or above it.",
            remediation=["Create one, with a server and a scenario under [inference]."],
        )

    def _root(self) -> Path:
        project = find_project(self.folder)
        return project.root if project else self.folder


def _plans(root: Path) -> Plans:
    return Plans(
        Store.for_project(root),
        "inference",
        plan_tool="plan_inference_scenario",
        list_tool="list_inference_configurations",
        run_tool="get_run",
    )
