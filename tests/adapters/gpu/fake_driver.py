"""Stands in for libnvidia-ml, so that the real nvidia-ml-py runs above it."""

import ctypes
from dataclasses import dataclass, field

import pynvml


@dataclass
class Card:
    uuid: str = "GPU-0000aaaa"
    utilization: tuple = (0,)
    milliwatts: tuple = (95_500,)
    used: int = 4096 * 2**20
    reserved: int = 512 * 2**20
    processes: int = 2
    pid: int = 2**31 - 1
    memory_busy: int = 0
    pcie_kb: tuple = (3000, 40_000)
    """Sent, then received: in the order of NVML's counters."""
    link_kib: tuple = ()
    """What each NVLink sends from one reading to the next."""
    mig: tuple | None = None
    lost_after: int | None = None
    failures: dict = field(default_factory=dict)
    """An NVML return code for each C function that fails."""
    reads: int = 0


class Driver:
    """Each method is the C function of that name: it fills its pointers and returns a code."""

    def __init__(self, cards, init=pynvml.NVML_SUCCESS):
        self.cards, self.init, self.sessions = cards, init, 0

    def nvmlInitWithFlags(self, flags):
        self.sessions += self.init == pynvml.NVML_SUCCESS
        return self.init

    def nvmlShutdown(self):
        self.sessions -= 1
        return pynvml.NVML_SUCCESS

    def nvmlDeviceGetCount_v2(self, count):
        count._obj.value = len(self.cards)
        return pynvml.NVML_SUCCESS

    def nvmlDeviceGetHandleByIndex_v2(self, index, handle):
        ctypes.cast(handle, ctypes.POINTER(ctypes.c_void_p))[0] = index.value + 1
        return self.cards[index.value].failures.get("handle", pynvml.NVML_SUCCESS)

    def __getattr__(self, name):
        fill = getattr(type(self), name.replace("nvmlDeviceGet", "_"))

        def function(handle, *arguments):
            card = self.cards[ctypes.cast(handle, ctypes.c_void_p).value - 1]
            if card.lost_after is not None and card.reads > card.lost_after:
                return pynvml.NVML_ERROR_GPU_IS_LOST
            return card.failures.get(name) or fill(card, *arguments) or pynvml.NVML_SUCCESS

        return function

    @staticmethod
    def _UUID(card, buffer, size):
        buffer.value = card.uuid.encode()

    @staticmethod
    def _MigMode(card, current, pending):
        if card.mig is None:
            return pynvml.NVML_ERROR_NOT_SUPPORTED
        current._obj.value, pending._obj.value = card.mig
        return None

    @staticmethod
    def _UtilizationRates(card, rates):
        rates._obj.gpu = card.utilization[card.reads % len(card.utilization)]
        rates._obj.memory = card.memory_busy
        card.reads += 1

    @staticmethod
    def _PowerUsage(card, milliwatts):
        milliwatts._obj.value = card.milliwatts[(card.reads - 1) % len(card.milliwatts)]

    @staticmethod
    def _MemoryInfo_v2(card, memory):
        assert memory._obj.version == pynvml.nvmlMemory_v2
        memory._obj.used, memory._obj.reserved = card.used, card.reserved

    @staticmethod
    def _MemoryInfo(card, memory):
        memory._obj.used = card.used + card.reserved

    @staticmethod
    def _ComputeRunningProcesses_v3(card, count, processes):
        count._obj.value = card.processes
        if processes is None:
            return pynvml.NVML_ERROR_INSUFFICIENT_SIZE if card.processes else None
        for process in processes[: card.processes]:
            process.pid = card.pid
        return None

    @staticmethod
    def _PcieThroughput(card, counter, kilobytes):
        kilobytes._obj.value = card.pcie_kb[counter.value]

    @staticmethod
    def _FieldValues(card, count, fields):
        (field,) = fields._obj
        assert field.fieldId == pynvml.NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX
        links = card.link_kib if field.scopeId == 2**32 - 1 else card.link_kib[:1]
        field.value.ullVal = 2**40 + card.reads * sum(links)
        field.nvmlReturn = pynvml.NVML_SUCCESS if links else pynvml.NVML_ERROR_NOT_SUPPORTED
