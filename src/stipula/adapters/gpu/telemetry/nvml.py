"""Live readings, through NVIDIA's management library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import psutil

from stipula.adapters.gpu.telemetry.programs import telling_words
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.errors import MissingExtraError, StipulaError

_CAUSES = {
    "NVMLError_LibraryNotFound": "no NVIDIA driver is installed, or this container was started "
    "without its GPUs. The csv and synthetic backends need no GPU",
    "NVMLError_DriverNotLoaded": "the NVIDIA driver is not loaded",
    "NVMLError_LibRmVersionMismatch": "the NVIDIA driver and its library differ in version, "
    "as after an upgrade; a reboot usually mends that",
    "NVMLError_GpuIsLost": "the GPU is lost: it has fallen off the bus or stopped answering",
    "NVMLError_GpuNotFound": "the GPU is no longer there",
    "NVMLError_ResetRequired": "the GPU needs a reset",
    "NVMLError_NoPermission": "this user has no permission to open it",
}
_ALL_LINKS = 2**32 - 1  # as a scope; without one, NVML counts link 0 alone
_PCIE_SECONDS = 0.9  # each query blocks for 20 ms, so a fast logger asks once a second


def stream(sampling: Sampling) -> Stream:
    with _library() as nvml:
        devices = [_Device(nvml, number) for number in _chosen(nvml, sampling.gpus)]
        for seconds in sampling.ticks():
            for device in devices:
                yield device.gpu, device.read(seconds)


@contextmanager
def _library() -> Iterator[ModuleType]:
    try:
        import pynvml
    except ImportError as error:
        raise MissingExtraError("The nvml backend", "gpu") from error
    with _explained(pynvml, "NVML cannot start"):
        pynvml.nvmlInit()
    try:
        yield pynvml
    finally:
        with suppress(pynvml.NVMLError):  # must not hide the failure that brought us here
            pynvml.nvmlShutdown()


@contextmanager
def _explained(nvml: ModuleType, what: str) -> Iterator[None]:
    try:
        yield
    except nvml.NVMLError as error:
        cause = _CAUSES.get(type(error).__name__, f"NVML reports {error}")
        raise StipulaError(f"{what}: {cause}") from error


def _chosen(nvml: ModuleType, wanted: tuple[int, ...]) -> tuple[int, ...]:
    with _explained(nvml, "the GPUs cannot be counted"):
        present = tuple(range(nvml.nvmlDeviceGetCount()))
    if not present:
        raise StipulaError("the NVIDIA driver finds no GPU on this host")
    for number in wanted:
        if number not in present:
            raise StipulaError(
                f"there is no GPU with index {number}: this host has {len(present)}, counted from 0"
            )
    return wanted or present


class _Device:
    def __init__(self, nvml: ModuleType, number: int) -> None:
        self._nvml = nvml
        self._failure = f"GPU {number} cannot be read"
        self._pcie_due = 0.0
        self._nvlink_before: tuple[float, int] | None = None
        with _explained(nvml, self._failure):
            self._handle = nvml.nvmlDeviceGetHandleByIndex(number)
        self.gpu = Gpu(number, self._ask(nvml.nvmlDeviceGetUUID))
        modes = self._ask(nvml.nvmlDeviceGetMigMode)  # the current one, then the pending one
        if modes and modes[0] == nvml.NVML_DEVICE_MIG_ENABLE:
            raise StipulaError(
                f"{self._failure}: it is in MIG mode, in which NVML reports no utilisation"
            )

    def read(self, seconds: float) -> Reading:
        nvml = self._nvml
        rates = self._ask(nvml.nvmlDeviceGetUtilizationRates)
        milliwatts = self._ask(nvml.nvmlDeviceGetPowerUsage)
        # Version 2 leaves out what the driver reserves; older drivers have only version 1.
        memory = self._try(nvml.nvmlDeviceGetMemoryInfo, version=nvml.nvmlMemory_v2)
        memory = memory or self._ask(nvml.nvmlDeviceGetMemoryInfo)
        processes = self._try(nvml.nvmlDeviceGetComputeRunningProcesses)
        pcie_rx, pcie_tx = self._pcie(seconds)
        return Reading(
            seconds,
            utilization=None if rates is None else rates.gpu,
            watts=None if milliwatts is None else milliwatts / 1000,
            memory_mib=None if memory is None else memory.used / 2**20,
            processes=None if processes is None else len(processes),
            memory_utilization=None if rates is None else rates.memory,
            pcie_rx=pcie_rx,
            pcie_tx=pcie_tx,
            nvlink_tx=self._nvlink(seconds),
            programs=telling_words(_command(process.pid) for process in processes or ()),
        )

    def _pcie(self, seconds: float) -> list[float | None]:
        if seconds < self._pcie_due:
            return [None, None]
        self._pcie_due, nvml = seconds + _PCIE_SECONDS, self._nvml
        kilobytes = (
            self._try(nvml.nvmlDeviceGetPcieThroughput, counter=counter)
            for counter in (nvml.NVML_PCIE_UTIL_RX_BYTES, nvml.NVML_PCIE_UTIL_TX_BYTES)
        )
        return [None if rate is None else rate / 1000 for rate in kilobytes]

    def _nvlink(self, seconds: float) -> float | None:
        """NVML gives a running total in KiB, so the first reading has no rate."""
        nvml, before = self._nvml, self._nvlink_before
        wanted = [(nvml.NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, _ALL_LINKS)]
        fields = self._try(nvml.nvmlDeviceGetFieldValues, fieldIds=wanted)
        # The call succeeds even where the field fails, and its value is then undefined.
        if fields is None or fields[0].nvmlReturn != nvml.NVML_SUCCESS:
            return None
        total: int = fields[0].value.ullVal
        self._nvlink_before = seconds, total
        if before is None or seconds <= before[0] or total < before[1]:
            return None
        return (total - before[1]) * 1024 / 1e6 / (seconds - before[0])

    def _try(self, query: Callable[..., Any], **options: object) -> Any:
        """A further signal, or None on any failure. A lost GPU shows in the main queries."""
        with suppress(self._nvml.NVMLError):
            return query(self._handle, **options)
        return None

    def _ask(self, query: Callable[..., Any], **options: object) -> Any:
        """The answer, or None where this device, driver or user cannot have one."""
        nvml = self._nvml
        lacking = (
            nvml.NVMLError_NotSupported,
            nvml.NVMLError_FunctionNotFound,
            nvml.NVMLError_NoPermission,
        )
        with _explained(nvml, self._failure), suppress(*lacking):
            return query(self._handle, **options)
        return None


def _command(pid: int) -> str:
    """Empty for a process that has ended, is hidden from us, or lies outside our container."""
    with suppress(psutil.Error):
        return " ".join(psutil.Process(pid).cmdline())
    return ""
