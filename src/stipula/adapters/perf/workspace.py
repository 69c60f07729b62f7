"""Gathers what a call needs from its project: the policy, the program and the plan store."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.adapters.perf.policy import CollectionPolicy, read_policy
from stipula.adapters.perf.program import Perf
from stipula.adapters.plans import Plans, Store
from stipula.project.config import find_project

PLAN_TOOL = "plan_automatic_collection"


@dataclass(frozen=True)
class PerfProject:
    """What a call needs of its project. `perf` is None if the program was not found."""

    root: Path
    policy: CollectionPolicy
    perf: Perf | None
    plans: Plans

    @classmethod
    def read(cls, folder: Path) -> Self:
        project = find_project(folder)
        root = folder
        if project is not None:
            root = project.root
        policy = read_policy(project)
        plans = Plans(Store.for_project(root), "perf", plan_tool=PLAN_TOOL)
        return cls(root, policy, Perf.find(policy.executable, root), plans)
