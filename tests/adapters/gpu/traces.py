"""Made-up readings with the shapes of real workloads."""

import random

from stipula.adapters.gpu.telemetry.logs.process_cells import TITLE, format_processes
from stipula.adapters.gpu.telemetry.reading import ProcessSample, Reading

TRAINER = ProcessSample(7, runtimes=("pytorch",), autograd="present", backward_gpus=1, cores=1.0)
SERVER = ProcessSample(7, runtimes=("pytorch",), autograd="absent", cores=0.5)
STOPPED_TRAINER = ProcessSample(7, runtimes=("pytorch",), autograd="present", cores=0.5)


def trace(utilization, watts, seconds=30, step=1.0, seed=0):
    """Each signal is a function of the time and a random generator."""
    rng = random.Random(seed)
    times = [number * step for number in range(round(seconds / step))]
    return [Reading(t, utilization(t, rng), round(watts(t, rng), 2)) for t in times]


def training(**options):
    return trace(lambda t, r: r.randint(86, 94), lambda t, r: r.gauss(300, 9), **options)


def decoding(**options):
    return trace(lambda t, r: 100, lambda t, r: r.gauss(350, 0.08), **options)


def bursts(**options):
    return trace(
        lambda t, r: r.randint(80, 100) if t % 10 < 3 else 0,
        lambda t, r: r.gauss(280, 15) if t % 10 < 3 else r.gauss(90, 0.3),
        **options,
    )


def idle(watts=100, **options):
    return trace(lambda t, r: 0, lambda t, r: r.gauss(watts, 0.2), **options)


def having(readings, **fields):
    return [reading._replace(**fields) for reading in readings]


def run_by(readings, *processes):
    return having(readings, processes=processes)


def in_turn(*traces):
    readings = [reading for readings in traces for reading in readings]
    return [reading._replace(seconds=float(second)) for second, reading in enumerate(readings)]


def save(path, *gpus):
    rows = [
        f"{reading.seconds},{index},{reading.utilization},{reading.watts},"
        f"{reading.memory_mib},{format_processes(reading.processes)}\n"
        for readings in zip(*gpus, strict=True)
        for index, reading in enumerate(readings)
    ]
    path.write_text(f"t_s,index,util_pct,power_w,mem_used_mib,{TITLE}\n" + "".join(rows))
    return path
