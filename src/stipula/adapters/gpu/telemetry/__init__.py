"""Readings of GPUs: live, imitated, or from a saved log."""

from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.csv_log import read_log
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.adapters.gpu.telemetry.synthetic import PROFILES, imitate

__all__ = ["PROFILES", "Gpu", "Reading", "Sampling", "Stream", "imitate", "open_stream", "read_log"]
