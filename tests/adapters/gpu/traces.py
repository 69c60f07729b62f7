"""Made-up readings with the shapes of real workloads."""

import random

from stipula.adapters.gpu.telemetry.reading import Reading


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


def in_turn(*traces):
    readings = [reading for readings in traces for reading in readings]
    return [reading._replace(seconds=float(second)) for second, reading in enumerate(readings)]


def save(path, *gpus):
    rows = [
        f"{reading.seconds},{index},{reading.utilization},{reading.watts}\n"
        for readings in zip(*gpus, strict=True)
        for index, reading in enumerate(readings)
    ]
    path.write_text("t_s,index,util_pct,power_w\n" + "".join(rows))
    return path
