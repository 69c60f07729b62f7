"""Live readings, through NVIDIA's management library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.errors import MissingExtraError, StipulaError

_CAUSES = {
    "NVMLError_LibraryNotFound": "no NVIDIA driver is installed, or this container was started "
    "without its GPUs. The csv and synthetic backends need no GPU",
    "NVMLError_DriverNotLoaded": "the NVIDIA driver is not loaded",
    "NVMLError_LibRmVersionMismatch": "the NVIDIA driver and its library differ in version, "
    "as after an upgrade; a reboot usually mends that",
    "NVMLError_GpuIsLost": "the GPU is lost: it has fallen off the bus or stopped answering",
    "NVMLError_NoPermission": "this user has no permission to open it",
}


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
        memory = self._ask(nvml.nvmlDeviceGetMemoryInfo, version=nvml.nvmlMemory_v2)
        memory = memory or self._ask(nvml.nvmlDeviceGetMemoryInfo)
        processes = self._ask(nvml.nvmlDeviceGetComputeRunningProcesses)
        return Reading(
            seconds,
            utilization=None if rates is None else rates.gpu,
            watts=None if milliwatts is None else milliwatts / 1000,
            memory_mib=None if memory is None else memory.used / 2**20,
            processes=None if processes is None else len(processes),
        )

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
