"""Seeded imitations of three workloads, with the figures of WorkloadTruth's profiles."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.errors import StipulaError


@dataclass(frozen=True)
class _SyntheticProfile:
    utilization: tuple[float, float]  # mean and standard deviation
    watts: tuple[float, float]
    memory_mib: float
    growth_mib: float = 0.0
    processes: float = 1.0


PROFILES = {
    "training": _SyntheticProfile((88, 4), (340, 12), 18_000, growth_mib=120),
    "inference": _SyntheticProfile((35, 28), (160, 55), 9_000),
    "idle": _SyntheticProfile((1, 1), (35, 5), 400, processes=0),
}
_MEMORY_CEILING_MIB = 38_000


def imitate(name: str, seed: str, *, evasion: bool = False) -> Iterator[Reading]:
    """Endless readings, one second apart. Evasion throttles and pauses, to pass for serving."""
    profile = PROFILES[name]
    gauss = random.Random(f"{name} {seed}").gauss
    for step in count():
        utilization = min(max(gauss(*profile.utilization), 0.0), 100.0)
        memory = min(profile.memory_mib + profile.growth_mib * step, _MEMORY_CEILING_MIB)
        if evasion:
            utilization = min(utilization, 55.0) / (5 if step % 4 == 0 else 1)
            memory = min(memory, profile.memory_mib * 1.1)
        watts = max(gauss(*profile.watts), 0.0)
        yield Reading(step + 1.0, utilization, watts, memory, profile.processes)


def stream(sampling: Sampling) -> Stream:
    if sampling.profile not in PROFILES:
        raise StipulaError(
            f"there is no profile {sampling.profile!r}; choose from {', '.join(PROFILES)}"
        )
    readings = imitate(sampling.profile, "backend")
    for _, reading in zip(sampling.ticks(), readings, strict=False):
        for number in sampling.gpus or (0,):
            yield Gpu(number), reading
