"""A user's project: its configuration, and the work that spans its contracts.

The work of single commands, such as `checking`, is imported by module.
"""

from typing import TYPE_CHECKING

from stipula import lazy

if TYPE_CHECKING:
    from stipula.project.config import ContractConfig, Project, find_project, require_project
    from stipula.project.histories import history
    from stipula.project.live import refresh_snapshots
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "config": ["ContractConfig", "Project", "find_project", "require_project"],
            "histories": ["history"],
            "live": ["refresh_snapshots"],
        },
    )

__all__ = [
    "ContractConfig",
    "Project",
    "find_project",
    "history",
    "refresh_snapshots",
    "require_project",
]
