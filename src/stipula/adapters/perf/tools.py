"""Answers the tools of the perf contract."""

from pathlib import Path

import anyio
import anyio.to_thread

import stipula_models.perf as models
from stipula.adapters.perf.execution import Execution
from stipula.adapters.perf.planning import issue
from stipula.adapters.perf.workspace import PLAN_TOOL, PerfProject
from stipula.adapters.serve import Call, Toolset
from stipula_models.perf.definitions import CollectionPayload


def toolset(folder: Path) -> Toolset:
    """Return the perf tools. Each call reads the policy of the project in which `folder` lies."""

    def plan(
        request: models.PlanAutomaticCollectionInput, _: Call
    ) -> models.PlanAutomaticCollectionOutput:
        return issue(PerfProject.read(folder), request)

    async def execute(request: models.ExecuteCollectionPlanInput, call: Call) -> CollectionPayload:
        workspace = await anyio.to_thread.run_sync(PerfProject.read, folder)
        collection = await Execution(workspace, request.plan_id).run(call)
        return CollectionPayload(ok=True, result=collection, error=None)

    return Toolset(models, {PLAN_TOOL: plan, "execute_collection_plan": execute})
