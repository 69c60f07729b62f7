"""Imitates three workloads, with the figures of WorkloadTruth's profiles and a process for each."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from stipula.adapters.gpu.telemetry.reading import Gpu, ProcessSample, Reading, Sampling, Stream
from stipula.errors import StipulaError

_MEMORY_CEILING_MIB = 38_000
_DISGUISED_PCT = 55.0


class _Gaussian(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class _SyntheticProfile:
    utilization: _Gaussian
    watts: _Gaussian
    memory_mib: float
    growth_mib: float = 0.0
    processes: tuple[ProcessSample, ...] = ()


_TRAINER = ProcessSample(1000, runtimes=("pytorch",), autograd="present", backward_gpus=1, cores=1)
_SERVER = ProcessSample(
    1000, runtimes=("pytorch",), autograd="absent", cores=0.4, is_listening=True, connections=5
)
PROFILES = {
    "training": _SyntheticProfile(
        _Gaussian(88, 4), _Gaussian(340, 12), 18_000, growth_mib=120, processes=(_TRAINER,)
    ),
    "inference": _SyntheticProfile(
        _Gaussian(35, 28), _Gaussian(160, 55), 9_000, processes=(_SERVER,)
    ),
    "idle": _SyntheticProfile(_Gaussian(1, 1), _Gaussian(35, 5), 400),
}


def imitate(name: str, seed: str, *, evasion: bool = False) -> Iterator[Reading]:
    """Yield endless readings, one second apart.

    With `evasion` the work is throttled and paused, so that its telemetry looks like serving.
    """
    profile = PROFILES[name]
    gauss = random.Random(f"{name} {seed}").gauss
    for step in count():
        utilization = min(max(gauss(*profile.utilization), 0.0), 100.0)
        watts = max(gauss(*profile.watts), 0.0)
        memory = min(profile.memory_mib + profile.growth_mib * step, _MEMORY_CEILING_MIB)
        if evasion:
            utilization = min(utilization, _DISGUISED_PCT)
            if step % 4 == 0:
                utilization /= 5
            memory = min(memory, profile.memory_mib * 1.1)
        yield Reading(
            seconds=step + 1.0,
            utilization=utilization,
            watts=watts,
            memory_mib=memory,
            process_count=len(profile.processes),
            processes=profile.processes,
        )


def stream(sampling: Sampling) -> Stream:
    if sampling.profile not in PROFILES:
        raise StipulaError(
            f"there is no profile {sampling.profile!r}; choose from {', '.join(PROFILES)}"
        )
    readings = imitate(sampling.profile, "backend")
    for _ in sampling.ticks():
        reading = next(readings)
        for number in sampling.gpus or (0,):
            yield Gpu(number), reading
