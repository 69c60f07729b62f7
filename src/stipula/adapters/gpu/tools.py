"""The handlers of the three tools."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import MISSING

from stipula.adapters.gpu import audit
from stipula.adapters.gpu.benchmark import score_profiles
from stipula.adapters.gpu.classifier.parameters import configured_parameters
from stipula.adapters.gpu.observation import observe
from stipula.adapters.gpu.settings import GpuSettings
from stipula.adapters.gpu.telemetry.reading import Sampling
from stipula.adapters.serve import Call, Toolset
from stipula.documents.files import native_path
from stipula.errors import StipulaError
from stipula_models import gpu as models


def toolset(folder: Path) -> Toolset:
    """The tools, for a server. Relative paths, the audit log and the project are in `folder`."""
    tools = GpuTools(folder, is_confined=True)
    return Toolset(
        models,
        {
            "classify_workload": tools.classify,
            "run_benchmark": tools.benchmark,
            "verify_audit_log": tools.verify,
        },
    )


@dataclass(frozen=True)
class GpuTools:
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
