"""Joins the parts of the workbench's API into the service that its contract generates."""

from stipula.workbench.api.configurations import ConfigurationMethods
from stipula.workbench.api.executions import ExecutionMethods
from stipula.workbench.api.exports import ExportMethods
from stipula.workbench.api.history import HistoryMethods
from stipula.workbench.api.inspection import InspectionMethods
from stipula.workbench.api.runs import RunMethods
from stipula.workbench.api.servers import ServerMethods
from stipula.workbench.api.sign_ins import SignInMethods
from stipula.workbench.api.suites import SuiteMethods
from stipula.workbench.api.workspaces import WorkspaceMethods


class WorkbenchService(
    WorkspaceMethods,
    ServerMethods,
    ConfigurationMethods,
    SignInMethods,
    InspectionMethods,
    ExecutionMethods,
    SuiteMethods,
    RunMethods,
    ExportMethods,
    HistoryMethods,
):
    """Has a method for every operation. Each base class holds those of one part of the API."""
