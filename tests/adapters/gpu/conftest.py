import itertools
from types import SimpleNamespace

import pynvml
import pytest

from stipula.adapters.gpu.classifier.parameters import SHIPPED, read_parameters
from stipula.adapters.gpu.telemetry import reading
from tests.adapters.gpu.fake_driver import Driver


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shipped():
    return read_parameters(SHIPPED)


@pytest.fixture
def install_driver(monkeypatch):
    """Fits fake cards, and a clock on which each round of readings takes two seconds."""

    def install(*cards, **options):
        driver = Driver(cards, **options)
        monkeypatch.setattr(pynvml, "nvmlLib", driver)
        monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
        clock = SimpleNamespace(time=lambda: 1.8e9, monotonic=itertools.count().__next__)
        monkeypatch.setattr(reading, "time", clock)
        return driver

    return install
