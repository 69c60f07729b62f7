"""Reads the signals of one GPU."""

from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from stipula.adapters.gpu.telemetry.nvml.library import explain_failure
from stipula.adapters.gpu.telemetry.nvml.profiling import Profiler
from stipula.adapters.gpu.telemetry.reading import RESTING_PCT, Gpu, Reading
from stipula.errors import StipulaError

_ALL_LINKS = 2**32 - 1  # Without this scope, NVML counts link 0 alone.
# A PCIe query blocks for 20 ms, and GPM needs over 100 ms between its samples.
_SLOW_QUERY_SECONDS = 0.9


class _LinkTotal(NamedTuple):
    seconds: float
    kib: int


class Device:
    """One GPU. Creating it raises StipulaError if the GPU is forbidden, lost or in MIG mode."""

    def __init__(self, nvml: ModuleType, number: int) -> None:
        self._nvml = nvml
        self._failure = f"GPU {number} cannot be read"
        self._slow_queries_due = 0.0
        self._link_total: _LinkTotal | None = None
        self._profiler: Profiler | None = None
        with explain_failure(nvml, self._failure):
            self._handle = nvml.nvmlDeviceGetHandleByIndex(number)
        self.gpu = Gpu(number, self._ask(nvml.nvmlDeviceGetUUID))
        modes = self._ask(nvml.nvmlDeviceGetMigMode)  # the current one, then the pending one
        if modes and modes[0] == nvml.NVML_DEVICE_MIG_ENABLE:
            raise StipulaError(
                f"{self._failure}: it is in MIG mode, in which NVML reports no utilisation"
            )

    def close(self) -> None:
        if self._profiler is not None:
            self._profiler.close()

    def read(self, seconds: float) -> Reading:
        """Read every signal but the processes. Raise StipulaError if the GPU is lost."""
        nvml = self._nvml
        reading = Reading(seconds)
        rates = self._ask(nvml.nvmlDeviceGetUtilizationRates)
        if rates is not None:
            reading = reading._replace(utilization=rates.gpu, memory_utilization=rates.memory)
        milliwatts = self._ask(nvml.nvmlDeviceGetPowerUsage)
        if milliwatts is not None:
            reading = reading._replace(watts=milliwatts / 1000)
        reading = reading._replace(
            memory_mib=self._read_memory(), nvlink_tx=self._read_nvlink(seconds)
        )
        if seconds < self._slow_queries_due:
            return reading

        self._slow_queries_due = seconds + _SLOW_QUERY_SECONDS
        if self._profiler is None:
            self._profiler = Profiler(nvml, self._handle)
        activity = self._profiler.read()
        return reading._replace(
            pcie_rx=self._read_pcie(nvml.NVML_PCIE_UTIL_RX_BYTES),
            pcie_tx=self._read_pcie(nvml.NVML_PCIE_UTIL_TX_BYTES),
            sm_active=activity.sm,
            tensor_active=activity.tensor,
            dram_active=activity.dram,
        )

    def list_processes(self) -> dict[int, int] | None:
        """Return the bytes that each compute process holds, by its id, or None if NVML will not."""
        processes = self._try(self._nvml.nvmlDeviceGetComputeRunningProcesses)
        if processes is None:
            return None
        # Under MPS the list above may hold only the server, which works for these clients.
        clients = self._try(self._nvml.nvmlDeviceGetMPSComputeRunningProcesses) or []
        return {process.pid: process.usedGpuMemory or 0 for process in [*processes, *clients]}

    def is_at_work(self) -> bool:
        rates = self._try(self._nvml.nvmlDeviceGetUtilizationRates)
        return rates is None or bool(rates.gpu > RESTING_PCT)

    def _read_memory(self) -> float | None:
        nvml = self._nvml
        # Version 2 leaves out what the driver reserves. Older drivers have only version 1.
        memory = self._try(nvml.nvmlDeviceGetMemoryInfo, version=nvml.nvmlMemory_v2)
        if memory is None:
            memory = self._ask(nvml.nvmlDeviceGetMemoryInfo)
        if memory is None:
            return None
        return float(memory.used / 2**20)

    def _read_pcie(self, counter: int) -> float | None:
        kilobytes = self._try(self._nvml.nvmlDeviceGetPcieThroughput, counter=counter)
        if kilobytes is None:
            return None
        return float(kilobytes / 1000)

    def _read_nvlink(self, seconds: float) -> float | None:
        """NVML gives a running total, so the first reading has no rate."""
        nvml = self._nvml
        wanted = [(nvml.NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, _ALL_LINKS)]
        fields = self._try(nvml.nvmlDeviceGetFieldValues, fieldIds=wanted)
        # The call succeeds even where the field fails, and its value is then undefined.
        if fields is None or fields[0].nvmlReturn != nvml.NVML_SUCCESS:
            return None
        before = self._link_total
        now = _LinkTotal(seconds, fields[0].value.ullVal)
        self._link_total = now
        if before is None or now.seconds <= before.seconds or now.kib < before.kib:
            return None
        megabytes = (now.kib - before.kib) * 1024 / 1e6
        return megabytes / (now.seconds - before.seconds)

    def _try(self, query: Callable[..., Any], **options: object) -> Any:
        """Return a further signal, or None on any failure. A lost GPU shows in the main queries."""
        # The second is no NVMLError. It means that the driver is too old for a list of processes.
        with suppress(self._nvml.NVMLError, self._nvml.NVMLLibraryMismatchError):
            return query(self._handle, **options)
        return None

    def _ask(self, query: Callable[..., Any], **options: object) -> Any:
        """Return the answer, or None where this device, driver or user cannot have one."""
        nvml = self._nvml
        lacking = (
            nvml.NVMLError_NotSupported,
            nvml.NVMLError_FunctionNotFound,
            nvml.NVMLError_NoPermission,
        )
        with explain_failure(nvml, self._failure), suppress(*lacking):
            return query(self._handle, **options)
        return None
