import itertools
from types import SimpleNamespace

import pynvml
import pytest

from stipula.adapters.gpu.telemetry import reading
from tests.adapters.gpu.fake_driver import Driver


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def install_driver(monkeypatch):
    """Fits fake cards, and a clock on which each round of readings takes two seconds."""

    def install(*cards, real_clock=False, **options):
        driver = Driver(cards, **options)
        monkeypatch.setattr(pynvml, "nvmlLib", driver)
        monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
        if real_clock:
            return driver
        clock = SimpleNamespace(time=lambda: 1.8e9, monotonic=itertools.count().__next__)
        monkeypatch.setattr(reading, "time", clock)
        return driver

    return install
