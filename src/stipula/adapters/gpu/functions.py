"""The tools as plain functions. They block, and the contract checks their arguments."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stipula.adapters.gpu.audit import DEFAULT_NAME
from stipula.adapters.gpu.tools import GpuTools
from stipula.adapters.serve import Call
from stipula.documents.files import path_text
from stipula.errors import StipulaError
from stipula_models import gpu as models


def classify_workload(
    backend: str = "nvml",
    profile: str = "training",
    gpu_index: int | None = None,
    samples: int | None = None,
    interval_seconds: float = 1.0,
    write_to_audit_log: bool = False,
    path: str | os.PathLike[str] | None = None,
) -> models.ClassifyWorkloadOutput:
    """Whether a GPU is training, serving or idle.

    By default this takes 10 samples of GPU 0, or all that a log has of its first GPU.
    """
    return _tools().classify(_checked("classify_workload", locals()), Call())


def run_benchmark(trials: int = 50, window: int = 30) -> models.RunBenchmarkOutput:
    """The classifier's scores on synthetic telemetry."""
    return _tools().benchmark(_checked("run_benchmark", locals()), Call())


def verify_audit_log(
    log_file: str | os.PathLike[str] = DEFAULT_NAME, expected_head_hash: str | None = None
) -> models.VerifyAuditLogOutput:
    """Whether an audit log's chain is whole, and still holds the expected entry."""
    return _tools().verify(_checked("verify_audit_log", locals()), Call())


def _tools() -> GpuTools:
    return GpuTools(Path.cwd(), is_confined=False)


def _checked(tool: str, arguments: Mapping[str, object]) -> Any:
    values = {
        name: path_text(Path(value)) if isinstance(value, os.PathLike) else value
        for name, value in arguments.items()
        if value is not None
    }
    try:
        return models.adapter(tool, "input").validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise StipulaError(": ".join([tool, *map(str, first["loc"]), first["msg"]])) from error
