"""A user's project: its configuration, and the work that spans its contracts.

The commands that only some runs need, such as `checking`, are imported by module.
"""

from stipula.project.config import ContractConfig, Project, find_project, require_project
from stipula.project.histories import history
from stipula.project.live import refresh_snapshots

__all__ = [
    "ContractConfig",
    "Project",
    "find_project",
    "history",
    "refresh_snapshots",
    "require_project",
]
