"""Offers the three tools as handlers for a server, and as plain functions that block."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import MISSING, ValidationError

from stipula.adapters.gpu import audit
from stipula.adapters.gpu.benchmark import score_profiles
from stipula.adapters.gpu.fitted.parameters import load_configured
from stipula.adapters.gpu.observation import observe
from stipula.adapters.gpu.settings import GpuSettings
from stipula.adapters.gpu.telemetry.reading import Sampling
from stipula.adapters.serve import Call, Toolset
from stipula.documents.files import native_path, path_text
from stipula.errors import StipulaError
from stipula_models import gpu as models


def toolset(folder: Path) -> Toolset:
    """Return the tools for a server. Relative paths and the audit log start from `folder`."""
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
    """The handlers, for the project in which `folder` lies."""

    folder: Path
    is_confined: bool
    """Whether paths come from a client, and not from the program that runs the tools."""

    def classify(
        self, arguments: models.ClassifyWorkloadInput, call: Call
    ) -> models.ClassifyWorkloadOutput:
        fitted = load_configured(self.folder)
        # A log that may not be written is refused before the readings are waited for.
        log = None
        if arguments.write_to_audit_log:
            log = self._find_audit_log()
        observation = observe(self._make_sampling(arguments, call), fitted, call.progress)[0]
        if log is not None:
            observation = observation.append_to(log)
        return observation.to_result()

    def benchmark(
        self, arguments: models.RunBenchmarkInput, call: Call
    ) -> models.RunBenchmarkOutput:
        fitted = load_configured(self.folder)
        return score_profiles(arguments.trials, arguments.window, fitted, call)

    def verify(
        self, arguments: models.VerifyAuditLogInput, call: Call
    ) -> models.VerifyAuditLogOutput:
        # If a misspelt argument were ignored, a truncated log would pass without its hash.
        if arguments.model_extra:
            name = next(iter(arguments.model_extra))
            raise StipulaError(
                f"there is no argument {name!r}, only log_file and expected_head_hash"
            )
        expected = None
        if arguments.expected_head_hash is not MISSING:
            expected = arguments.expected_head_hash
        found = audit.verify(self._resolve(arguments.log_file), expected)
        known = {name: value for name, value in asdict(found).items() if value is not None}
        return models.VerifyAuditLogOutput.model_validate(known)

    def _resolve(self, name: str) -> Path:
        if self.is_confined:
            return GpuSettings.read(self.folder).confine(self.folder, name)
        return self.folder / native_path(name)

    def _find_audit_log(self) -> Path:
        path = self._resolve(audit.DEFAULT_NAME)
        if path.suffix != ".jsonl":  # Any empty file would pass for a new log.
            raise StipulaError(f"{audit.DEFAULT_NAME} is a link to a file that is no .jsonl log")
        return path

    def _make_sampling(self, arguments: models.ClassifyWorkloadInput, call: Call) -> Sampling:
        gpus: tuple[int, ...] = (arguments.gpu_index,)
        samples: int | None = arguments.samples
        # A log is read whole, and for its first GPU, unless the caller says otherwise.
        if arguments.backend == "csv":
            if "gpu_index" not in arguments.model_fields_set:
                gpus = ()
            if "samples" not in arguments.model_fields_set:
                samples = None
        path = None
        if arguments.path is not MISSING:
            path = self._resolve(arguments.path)
        return Sampling(
            backend=arguments.backend,
            gpus=gpus,
            samples=samples,
            interval=arguments.interval_seconds,
            profile=arguments.profile,
            path=path,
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
    """Tell whether a GPU is training, serving or idle.

    By default this takes 10 samples of GPU 0, or all that a log has of its first GPU.
    """
    return _make_local_tools().classify(_validate("classify_workload", locals()), Call())


def run_benchmark(trials: int = 50, window: int = 30) -> models.RunBenchmarkOutput:
    """Score the classifier on synthetic telemetry."""
    return _make_local_tools().benchmark(_validate("run_benchmark", locals()), Call())


def verify_audit_log(
    log_file: str | os.PathLike[str] = audit.DEFAULT_NAME, expected_head_hash: str | None = None
) -> models.VerifyAuditLogOutput:
    """Tell whether an audit log's chain is whole, and still holds the expected entry."""
    return _make_local_tools().verify(_validate("verify_audit_log", locals()), Call())


def _make_local_tools() -> _GpuTools:
    return _GpuTools(Path.cwd(), is_confined=False)


def _validate(tool: str, arguments: Mapping[str, object]) -> Any:
    """Turn a function's arguments into the tool's input. None stands for one that is left out."""
    values = {}
    for name, value in arguments.items():
        if isinstance(value, os.PathLike):
            value = path_text(Path(value))
        if value is not None:
            values[name] = value
    try:
        return models.adapter(tool, "input").validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise StipulaError(": ".join([tool, *map(str, first["loc"]), first["msg"]])) from error
