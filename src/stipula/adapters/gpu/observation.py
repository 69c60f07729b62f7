"""Gives one GPU's verdict as a tool's result, as text and as an audit entry."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from stipula.adapters.gpu import audit
from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.evidence.verdict import Clue, Verdict
from stipula.adapters.gpu.fitted.parameters import Parameters
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula_models.gpu import ClassifyWorkloadOutput

MAX_LIVE_SAMPLES = 100_000


@dataclass(frozen=True)
class Observation:
    """A verdict, with the GPU and the readings that it is for."""

    gpu: Gpu
    verdict: Verdict
    seconds: float
    samples: int
    head_hash: str | None = None
    """The hash of its entry in an audit log, once it has one."""

    @classmethod
    def make(cls, gpu: Gpu, readings: Sequence[Reading], fitted: Parameters | None) -> Self:
        seconds = round(readings[-1].seconds - readings[0].seconds, 3)
        return cls(gpu, classify(readings, fitted), seconds, len(readings))

    def add_evidence(self, clues: Iterable[Clue]) -> Self:
        return replace(self, verdict=self.verdict.add_evidence(clues))

    def append_to(self, log: Path) -> Self:
        """Append this to an audit log, and return it with the hash of its entry."""
        entry = self._list_common_fields()
        entry["timestamp"] = time.time()
        return replace(self, head_hash=audit.append(log, entry))

    def to_result(self) -> ClassifyWorkloadOutput:
        result = self._list_common_fields()
        result["window_seconds"] = self.seconds
        result["sample_count"] = self.samples
        result["evidence"] = [asdict(clue) for clue in self.verdict.evidence]
        if self.verdict.would_help:
            result["would_help"] = list(self.verdict.would_help)
        if self.head_hash:
            result["head_hash"] = self.head_hash
        return ClassifyWorkloadOutput.model_validate(result)

    def describe(self) -> str:
        name = f"GPU {self.gpu.number}"
        if self.gpu.uuid:
            name += f" ({self.gpu.uuid})"
        headline = (
            f"{name}: {self.verdict.workload}, confidence {self.verdict.confidence:.2f}, "
            f"from {self.samples} readings over {self.seconds:.0f} s"
        )
        lines = [headline, *self.verdict.reasons]
        if self.head_hash:
            lines.append(f"audit head {self.head_hash}")
        return "\n  ".join(lines)

    def _list_common_fields(self) -> JsonObject:
        """Return what a result and an audit entry both hold."""
        fields: JsonObject = {
            "workload_type": self.verdict.workload,
            "confidence": self.verdict.confidence,
            "gpu_index": self.gpu.number,
            "reasons": self.verdict.reasons,
            "features": dict(self.verdict.features),
        }
        if self.gpu.uuid:
            fields["gpu_uuid"] = self.gpu.uuid
        return fields


def observe(
    sampling: Sampling,
    fitted: Parameters | None,
    progress: Callable[[float, float | None], None] | None = None,
) -> list[Observation]:
    """Take the readings, and classify each GPU over all of its own."""
    is_live = sampling.path is None
    if is_live and (sampling.samples or 0) > MAX_LIVE_SAMPLES:
        raise StipulaError(f"samples must be at most {MAX_LIVE_SAMPLES}, not {sampling.samples}")
    warnings: list[str] = []
    traces: dict[Gpu, list[Reading]] = defaultdict(list)
    with open_stream(replace(sampling, warn=warnings.append)) as stream:
        for gpu, reading in stream:
            traces[gpu].append(reading)
            if progress and is_live:
                progress(len(traces[gpu]), sampling.samples)

    notes = [Clue("skipped", "UNKNOWN", warning) for warning in warnings]
    observations = []
    for gpu in sorted(traces, key=lambda gpu: gpu.number):
        observations.append(Observation.make(gpu, traces[gpu], fitted).add_evidence(notes))
    return observations
