"""Reads SM, tensor and DRAM activity through NVML's GPM interface, on Hopper and later GPUs."""

from collections import deque
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple


class Activity(NamedTuple):
    """The percentage of time in which each unit of the GPU was active."""

    sm: float | None = None
    tensor: float | None = None
    dram: float | None = None


class Profiler:
    """Keeps the two samples between which NVML works out the activity of one GPU."""

    def __init__(self, nvml: ModuleType, handle: Any) -> None:
        self._nvml = nvml
        self._handle = handle
        self._samples: deque[Any] = deque()
        self._has_earlier_sample = False
        with suppress(nvml.NVMLError):
            if nvml.nvmlGpmQueryDeviceSupport(handle).isSupportedDevice:
                self._samples.append(nvml.nvmlGpmSampleAlloc())
                self._samples.append(nvml.nvmlGpmSampleAlloc())

    def read(self) -> Activity:
        """Return the activity since the last call. It is empty at first, and without GPM."""
        if len(self._samples) < 2:
            return Activity()
        # The newer sample becomes the older one, and the other is written over.
        self._samples.rotate()
        can_compare = self._has_earlier_sample
        self._has_earlier_sample = False
        with suppress(self._nvml.NVMLError):
            self._nvml.nvmlGpmSampleGet(self._handle, self._samples[1])
            self._has_earlier_sample = True
            if can_compare:
                return self._compare_samples()
        return Activity()

    def close(self) -> None:
        for sample in self._samples:
            with suppress(self._nvml.NVMLError):
                self._nvml.nvmlGpmSampleFree(sample)

    def _compare_samples(self) -> Activity:
        nvml = self._nvml
        wanted = [
            nvml.NVML_GPM_METRIC_SM_UTIL,
            nvml.NVML_GPM_METRIC_ANY_TENSOR_UTIL,
            nvml.NVML_GPM_METRIC_DRAM_BW_UTIL,
        ]
        request = nvml.c_nvmlGpmMetricsGet_t()
        request.version = nvml.NVML_GPM_METRICS_GET_VERSION
        request.numMetrics = len(wanted)
        request.sample1 = self._samples[0]
        request.sample2 = self._samples[1]
        for place, metric_id in enumerate(wanted):
            request.metrics[place].metricId = metric_id
        nvml.nvmlGpmMetricsGet(request)
        return Activity(*map(self._get_value, request.metrics[: len(wanted)]))

    def _get_value(self, metric: Any) -> float | None:
        # The call succeeds even where one metric fails, and that value is then undefined.
        if metric.nvmlReturn == self._nvml.NVML_SUCCESS and 0 <= metric.value <= 100:
            return float(metric.value)
        return None
