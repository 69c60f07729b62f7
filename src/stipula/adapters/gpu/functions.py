"""The tools as plain functions. They take the contract's arguments by name, and block."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stipula.adapters.gpu.tools import GpuTools
from stipula.adapters.serve import Call
from stipula.documents import path_text
from stipula.errors import StipulaError
from stipula_models import gpu as models


def classify_workload(**arguments: object) -> models.ClassifyWorkloadOutput:
    """Whether a GPU is training, serving or idle."""
    return GpuTools(Path.cwd()).classify(_checked("classify_workload", arguments), Call())


def run_benchmark(**arguments: object) -> models.RunBenchmarkOutput:
    """The classifier's scores on synthetic telemetry."""
    return GpuTools(Path.cwd()).benchmark(_checked("run_benchmark", arguments), Call())


def verify_audit_log(**arguments: object) -> models.VerifyAuditLogOutput:
    """Whether an audit log's chain is whole."""
    return GpuTools(Path.cwd()).verify(_checked("verify_audit_log", arguments), Call())


def _checked(tool: str, arguments: Mapping[str, object]) -> Any:
    values = {
        name: path_text(value) if isinstance(value, Path) else value
        for name, value in arguments.items()
    }
    try:
        checked = models.adapter(tool, "input").validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise StipulaError(": ".join([tool, *map(str, first["loc"]), first["msg"]])) from error
    for name in checked.model_extra or ():
        raise StipulaError(f"{tool} has no argument {name!r}")
    return checked
