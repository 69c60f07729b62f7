"""Reads the GPUs of this host, and the processes on them, round after round."""

from contextlib import closing
from dataclasses import replace
from types import ModuleType
from typing import TypeAlias

from stipula.adapters.gpu.telemetry.host.watcher import ProcessWatcher
from stipula.adapters.gpu.telemetry.nvml.device import Device
from stipula.adapters.gpu.telemetry.nvml.library import explain_failure, open_library
from stipula.adapters.gpu.telemetry.programs import find_telling_words
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.errors import StipulaError

# The ranks of a distributed job often leave an empty context on each other's GPUs.
_LEAST_MEMORY_SHARE = 0.25

_Holdings: TypeAlias = dict[int, dict[int, int]]
"""For each GPU's index, the bytes that each process holds on it, by the process's id."""


def stream(sampling: Sampling) -> Stream:
    with open_library() as nvml, closing(_Host(nvml)) as host:
        numbers = host.choose(sampling.gpus)
        for seconds in sampling.ticks():
            yield from host.read_round(numbers, seconds)


class _Host:
    """All GPUs of this host. Those that were not asked for still tell where a process works."""

    def __init__(self, nvml: ModuleType) -> None:
        with explain_failure(nvml, "the GPUs cannot be counted"):
            self._count: int = nvml.nvmlDeviceGetCount()
        self._devices: dict[int, Device] = {}
        self._faults: dict[int, str] = {}
        self._watchers: dict[int, dict[int, ProcessWatcher]] = {}
        for number in range(self._count):
            try:
                self._devices[number] = Device(nvml, number)
            except StipulaError as error:
                self._faults[number] = str(error)

    def close(self) -> None:
        for device in self._devices.values():
            device.close()

    def choose(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        """Return the GPUs to read. It is an error only if not one of them can be read."""
        if self._count == 0:
            raise StipulaError("the NVIDIA driver finds no GPU on this host")
        for number in wanted:
            if number >= self._count:
                raise StipulaError(
                    f"there is no GPU with index {number}: "
                    f"this host has {self._count}, counted from 0"
                )
        numbers = wanted or tuple(range(self._count))
        if all(number in self._faults for number in numbers):
            raise StipulaError("; ".join(self._faults[number] for number in numbers))
        return numbers

    def read_round(self, numbers: tuple[int, ...], seconds: float) -> Stream:
        holdings: _Holdings = {}
        for number, device in self._devices.items():
            bytes_by_pid = device.list_processes()
            if bytes_by_pid is not None:
                holdings[number] = bytes_by_pid

        for number in numbers:
            if number in self._faults:
                yield Gpu(number), Reading(seconds, fault=self._faults[number])
                continue
            device = self._devices[number]
            reading = device.read(seconds)
            if number in holdings:
                reading = self._add_processes(reading, number, holdings)
            yield device.gpu, reading

    def _add_processes(self, reading: Reading, number: int, holdings: _Holdings) -> Reading:
        known = self._watchers.get(number, {})
        watchers = {pid: known.get(pid) or ProcessWatcher(pid) for pid in holdings[number]}
        self._watchers[number] = watchers  # Processes that have left the GPU are forgotten.
        samples = []
        for pid, watcher in watchers.items():
            sample = watcher.sample()
            if sample.autograd == "present":
                sample = replace(sample, working_gpus=self._count_working_gpus(pid, holdings))
            samples.append(sample)
        commands = [watcher.read_command() for watcher in watchers.values()]
        return reading._replace(
            process_count=len(samples),
            processes=tuple(samples),
            programs=find_telling_words(commands),
        )

    def _count_working_gpus(self, pid: int, holdings: _Holdings) -> int:
        held = {number: pids[pid] for number, pids in holdings.items() if pid in pids}
        least = _LEAST_MEMORY_SHARE * max(held.values())
        used = [number for number in held if held[number] >= least]
        if len(used) == 1:
            return 1
        return max(1, sum(self._devices[number].is_at_work() for number in used))
