"""One GPU's verdict over some readings, as a result and as an audit entry."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from stipula.adapters.gpu import audit
from stipula.adapters.gpu.classifier.decision import Verdict, classify
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling
from stipula.errors import StipulaError
from stipula_models.gpu import ClassifyWorkloadOutput

MAX_LIVE_SAMPLES = 100_000


@dataclass(frozen=True)
class Observation:
    gpu: Gpu
    verdict: Verdict
    seconds: float
    samples: int
    head_hash: str | None = None
    """Of its entry in an audit log."""

    @classmethod
    def of(cls, gpu: Gpu, readings: Sequence[Reading], parameters: Parameters) -> Self:
        seconds = round(readings[-1].seconds - readings[0].seconds, 3)
        return cls(gpu, classify(readings, parameters), seconds, len(readings))

    def to_result(self) -> ClassifyWorkloadOutput:
        extent = {"window_seconds": self.seconds, "sample_count": self.samples}
        head = {"head_hash": self.head_hash} if self.head_hash else {}
        grounds = {
            "evidence": list(map(asdict, self.verdict.evidence)),
            **({"would_help": list(self.verdict.would_help)} if self.verdict.would_help else {}),
        }
        return ClassifyWorkloadOutput.model_validate(self._fields() | extent | grounds | head)

    def logged(self, path: Path) -> Self:
        """Appends this to an audit log."""
        entry = {**self._fields(), "timestamp": time.time()}
        return replace(self, head_hash=audit.append(path, entry))

    def describe(self) -> str:
        name = f"GPU {self.gpu.number}" + (f" ({self.gpu.uuid})" if self.gpu.uuid else "")
        head = (
            f"{name}: {self.verdict.workload}, confidence {self.verdict.confidence:.2f}, "
            f"from {self.samples} readings over {self.seconds:.0f} s"
        )
        trail = [f"audit head {self.head_hash}"] if self.head_hash else []
        return "\n  ".join([head, *self.verdict.reasons, *trail])

    def _fields(self) -> dict[str, object]:
        return {
            "workload_type": self.verdict.workload,
            "confidence": self.verdict.confidence,
            "gpu_index": self.gpu.number,
            "reasons": self.verdict.reasons,
            "features": dict(self.verdict.features),
            **({"gpu_uuid": self.gpu.uuid} if self.gpu.uuid else {}),
        }


def observe(
    sampling: Sampling,
    parameters: Parameters,
    progress: Callable[[float, float | None], None] | None = None,
) -> list[Observation]:
    """Takes the readings, and classifies each GPU over all of its own."""
    is_live = sampling.path is None
    if is_live and (sampling.samples or 0) > MAX_LIVE_SAMPLES:
        raise StipulaError(f"samples must be at most {MAX_LIVE_SAMPLES}, not {sampling.samples}")
    traces: dict[Gpu, list[Reading]] = defaultdict(list)
    with open_stream(sampling) as stream:
        for gpu, reading in stream:
            traces[gpu].append(reading)
            if progress and is_live:
                progress(len(traces[gpu]), sampling.samples)
    gpus = sorted(traces, key=lambda gpu: gpu.number)
    return [Observation.of(gpu, traces[gpu], parameters) for gpu in gpus]
