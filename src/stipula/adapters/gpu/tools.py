"""The three tools: as handlers for a server, and as plain functions that block."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import MISSING, ValidationError

from stipula.adapters.gpu import audit
from stipula.adapters.gpu.benchmark import score_profiles
from stipula.adapters.gpu.classifier.parameters import configured_parameters
from stipula.adapters.gpu.observation import observe
from stipula.adapters.gpu.settings import GpuSettings
from stipula.adapters.gpu.telemetry.reading import Sampling
from stipula.adapters.serve import Call, Toolset
from stipula.documents.files import native_path, path_text
from stipula.errors import StipulaError
from stipula_models import gpu as models


def toolset(folder: Path) -> Toolset:
    """The tools, for a server. Relative paths, the audit log and the project are in `folder`."""
    tools = _GpuTools(folder, is_confined=True)
    return Toolset(
        models,
        {
            "classify_workload": tools.classify,
            "run_benchmark": tools.benchmark,
            "verify_audit_log": tools.verify,
        },
    )


@dataclass(frozen=True)
class _GpuTools:
    folder: Path
    is_confined: bool
    """Whether paths come from a client, and not from the program that runs the tools."""

    def classify(
        self, arguments: models.ClassifyWorkloadInput, call: Call
    ) -> models.ClassifyWorkloadOutput:
        parameters = configured_parameters(self.folder)
        log = self._audit_log() if arguments.write_to_audit_log else None
        observation, *_ = observe(self._sampling(arguments, call), parameters, call.progress)
        return (observation.logged(log) if log else observation).to_result()

    def benchmark(
        self, arguments: models.RunBenchmarkInput, call: Call
    ) -> models.RunBenchmarkOutput:
        parameters = configured_parameters(self.folder)
        return score_profiles(arguments.trials, arguments.window, parameters, call)

    def verify(
        self, arguments: models.VerifyAuditLogInput, call: Call
    ) -> models.VerifyAuditLogOutput:
        for name in arguments.model_extra or ():  # a misspelt hash would pass a truncated log
            raise StipulaError(
                f"there is no argument {name!r}, only log_file and expected_head_hash"
            )
        expected = arguments.expected_head_hash
        found = audit.verify(
            self._path(arguments.log_file), None if expected is MISSING else expected
        )
        known: dict[str, Any] = {k: v for k, v in asdict(found).items() if v is not None}
        return models.VerifyAuditLogOutput(**known)

    def _path(self, name: str) -> Path:
        if self.is_confined:
            return GpuSettings.around(self.folder).confine(self.folder, name)
        return self.folder / native_path(name)

    def _audit_log(self) -> Path:
        path = self._path(audit.DEFAULT_NAME)
        if path.suffix != ".jsonl":  # any empty file would pass for a new log
            raise StipulaError(f"{audit.DEFAULT_NAME} is a link to a file that is no .jsonl log")
        return path

    def _sampling(self, arguments: models.ClassifyWorkloadInput, call: Call) -> Sampling:
        # A log is read whole, and for its first GPU, unless the caller says otherwise.
        unsaid = {"samples", "gpu_index"} - arguments.model_fields_set
        ignored = unsaid if arguments.backend == "csv" else set()
        return Sampling(
            backend=arguments.backend,
            gpus=() if "gpu_index" in ignored else (arguments.gpu_index,),
            samples=None if "samples" in ignored else arguments.samples,
            interval=arguments.interval_seconds,
            profile=arguments.profile,
            path=None if arguments.path is MISSING else self._path(arguments.path),
            sleep=call.sleep,
        )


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
    log_file: str | os.PathLike[str] = audit.DEFAULT_NAME, expected_head_hash: str | None = None
) -> models.VerifyAuditLogOutput:
    """Whether an audit log's chain is whole, and still holds the expected entry."""
    return _tools().verify(_checked("verify_audit_log", locals()), Call())


def _tools() -> _GpuTools:
    return _GpuTools(Path.cwd(), is_confined=False)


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
