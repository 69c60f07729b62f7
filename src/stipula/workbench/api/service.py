"""The workbench's API, as the service that its contract generates."""

from stipula.workbench.api.evaluations import EvaluationMethods
from stipula.workbench.api.executions import ExecutionMethods
from stipula.workbench.api.servers import ServerMethods
from stipula.workbench.api.suites import SuiteMethods
from stipula.workbench.api.workspaces import WorkspaceMethods


class WorkbenchService(
    WorkspaceMethods, ServerMethods, ExecutionMethods, SuiteMethods, EvaluationMethods
):
    """Has a method for every operation. Each base class holds those of one part of the API."""
