"""Describes benchmark clients. Each name in the contract's enum is a module with a `PROVIDER`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from stipula_models.inference.definitions import (
    InferenceMetrics,
    InferenceScenario,
    InferenceServer,
)


@dataclass(frozen=True)
class Provider:
    """How to run one benchmark client, and how to read its result."""

    program: str
    """The name that is looked for on PATH when a scenario names no executable."""
    distribution: str
    """The Python package behind the program, whose version a plan depends on."""
    arguments: Callable[[InferenceScenario, InferenceServer, Path], list[object]]
    """This builds the program's arguments, given the path that its result file should have."""
    result_file: str
    read_metrics: Callable[[str, int], InferenceMetrics]
    """This reads the result file's text, given the number of requests that were planned."""
    timeout_seconds: float = 600
    env: Mapping[str, str] = field(default_factory=dict)


def load_provider(name: str) -> Provider:
    provider: Provider = import_module(f"{__name__}.{name}").PROVIDER
    return provider
