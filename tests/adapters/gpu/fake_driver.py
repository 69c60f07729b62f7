"""Stands in for libnvidia-ml, so that the real nvidia-ml-py runs above it."""

import ctypes
import itertools
from dataclasses import dataclass, field

import pynvml


@dataclass
class Card:
    uuid: str = "GPU-0000aaaa"
    utilization: tuple = (0,)
    milliwatts: tuple = (95_500,)
    used: int = 4096 * 2**20
    reserved: int = 512 * 2**20
    pids: tuple = (2**31 - 1, 2**31 - 2)
    """By default, two processes that this host does not show."""
    process_bytes: int = 2**30
    activity: dict | None = None
    """The value of each GPM metric by its id, on a card that has GPM."""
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


def address(pointer):
    return ctypes.cast(pointer, ctypes.c_void_p).value


class Driver:
    """Each method is the C function of that name: it fills its pointers and returns a code."""

    def __init__(self, cards, init=pynvml.NVML_SUCCESS):
        self.cards, self.init, self.sessions = cards, init, 0
        self.samples, self.sample_numbers = {}, itertools.count(1)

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

    def nvmlGpmQueryDeviceSupport(self, handle, support):
        support._obj.isSupportedDevice = self.cards[address(handle) - 1].activity is not None
        return pynvml.NVML_SUCCESS

    def nvmlGpmSampleAlloc(self, sample):
        number = next(self.sample_numbers)
        ctypes.cast(sample, ctypes.POINTER(ctypes.c_void_p))[0] = number
        self.samples[number] = None
        return pynvml.NVML_SUCCESS

    def nvmlGpmSampleFree(self, sample):
        del self.samples[address(sample)]
        return pynvml.NVML_SUCCESS

    def nvmlGpmSampleGet(self, handle, sample):
        card = self.cards[address(handle) - 1]
        self.samples[address(sample)] = (card, card.reads)
        return pynvml.NVML_SUCCESS

    def nvmlGpmMetricsGet(self, pointer):
        request = pointer._obj
        assert request.version == pynvml.NVML_GPM_METRICS_GET_VERSION
        card, earlier = self.samples[address(request.sample1)]
        assert earlier < self.samples[address(request.sample2)][1]
        for metric in request.metrics[: request.numMetrics]:
            metric.value = card.activity.get(metric.metricId, 55)
            if metric.metricId not in card.activity:
                metric.nvmlReturn = pynvml.NVML_ERROR_NOT_SUPPORTED
        return pynvml.NVML_SUCCESS

    def __getattr__(self, name):
        fill = getattr(type(self), name.replace("nvmlDeviceGet", "_"))

        def function(handle, *arguments):
            card = self.cards[address(handle) - 1]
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
        count._obj.value = len(card.pids)
        if processes is None:
            return pynvml.NVML_ERROR_INSUFFICIENT_SIZE if card.pids else None
        for process, pid in zip(processes, card.pids, strict=False):
            process.pid, process.usedGpuMemory = pid, card.process_bytes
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
