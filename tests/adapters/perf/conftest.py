import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.adapters.perf.harness import Tools, require_event, started


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the test program needs Linux and a C compiler")
    built = tmp_path_factory.mktemp("program") / "workload"
    source = Path(__file__).with_name("workload.c")
    subprocess.run(["cc", "-O0", "-g", "-pthread", source, "-o", built], check=True)
    return built


@pytest.fixture
def start(program):
    """Starts the test program, and kills it after the test."""
    with ExitStack() as stack:
        yield lambda *arguments, under=(): stack.enter_context(started(*under, program, *arguments))


@pytest.fixture
def tools(tmp_path):
    tools = Tools(tmp_path)
    tools.configure(enabled=True, allowed_modes=["record", "stat", "sched", "lock", "off_cpu"])
    return tools


@pytest.fixture
def real_perf():
    require_event("task-clock")
