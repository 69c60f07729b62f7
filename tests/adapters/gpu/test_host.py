"""What Linux shows of real processes."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.host.watcher import ProcessWatcher
from stipula.adapters.gpu.telemetry.reading import Sampling
from tests.adapters.gpu.fake_driver import Card

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")

LOADER = "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]"
NAME_THREAD = "print('pt_autograd_0', end='', file=open('/proc/self/comm', 'w'), flush=True)"
SERVER = """
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
while True:
    with server.accept()[0] as client:
        client.sendall(b"!")
        client.recv(1)
"""


@contextmanager
def running(code, *arguments):
    """Yield the first line that the code prints, and a watcher of its process."""
    command = [sys.executable, "-S", "-c", f"{code}\nprint(flush=True); input()", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline(), ProcessWatcher(process.pid)
        finally:
            process.kill()


def library(name):
    """Any shared library will do under this name, since only names are looked at."""
    path = Path("site packages", name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    maps = Path("/proc/self/maps").read_text().split()
    shutil.copy(next(word for word in maps if re.search(r"/libm[.-]", word)), path)
    return path


@pytest.mark.parametrize(
    ("name", "runtime"),
    [
        ("jaxlib/libjax_common.so", "jax"),
        ("tensorflow/libtensorflow_framework.so.2", "tensorflow"),
        ("lib/libllama.so.0.0.1", "llama.cpp"),
        ("lib/libtritonserver.so", "triton"),
        ("vllm/_C.abi3.so", "vllm"),
    ],
)
def test_a_runtime_is_known_by_its_library(name, runtime):
    with running(LOADER, library(name)) as (_, watcher):
        assert watcher.sample().runtimes == (runtime,)


def test_neither_a_command_line_nor_mapped_data_makes_a_runtime():
    code = "import mmap, sys; file = open(sys.argv[1], 'r+b'); data = mmap.mmap(file.fileno(), 0)"
    with running(code, library("libllama.so"), "vllm", "serve") as (_, watcher):
        assert watcher.sample().runtimes == ()


@pytest.mark.parametrize(
    ("metadata", "autograd"),
    [
        ("torch-2.3.0+cu121.dist-info", "absent"),
        ("torch-2.10.0a0-py3.12.egg-info", "absent"),
        ("torch-2.2.2.dist-info", "unknown"),
        ("torch-geometric-2.6.0.dist-info", "unknown"),
    ],
)
def test_silence_counts_only_in_a_release_that_names_its_threads(metadata, autograd):
    paths = [library("torch/lib/libtorch_cpu.so"), library("torch/_C.cpython-311.so")]
    Path("site packages", metadata).mkdir()
    with running(LOADER, *paths) as (_, watcher):
        sample = watcher.sample()
    assert (sample.runtimes, sample.autograd) == (("pytorch",), autograd)


def test_connections_that_closed_between_two_readings_are_counted():
    with running(SERVER) as (port, watcher):
        assert watcher.sample().is_listening
        with socket.create_connection(("127.0.0.1", int(port))) as client:
            client.recv(1)
        assert watcher.sample().connections > 0
        assert watcher.sample().connections == 0


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ({"utilization": (90,)}, 2),
        ({"utilization": (0,)}, 1),
        ({"utilization": (90,), "process_bytes": 2**20}, 1),
    ],
    ids=["busy", "at rest", "only a context"],
)
def test_the_gpus_on_which_a_trainer_works_are_counted(install_driver, other, count):
    with running(NAME_THREAD) as (_, watcher):
        pids = (watcher.sample().pid,)
        install_driver(Card(utilization=(90,), pids=pids), Card(pids=pids, **other))
        with open_stream(Sampling("nvml", gpus=(0,))) as stream:
            _, reading = next(stream)
    assert reading.processes[0].working_gpus == count


def test_a_process_that_has_ended_is_hidden():
    with running("") as (_, watcher):
        assert watcher.sample().access == "full"
    assert watcher.sample().access == "none"


def test_of_a_process_that_is_closed_to_this_user_only_the_threads_show():
    undumpable = "import ctypes; ctypes.CDLL(None).prctl(4, 0)"
    with running(undumpable) as (_, watcher):
        is_root = os.geteuid() == 0
        if is_root:
            os.seteuid(65534)
        try:
            assert watcher.sample().access == "threads"
        finally:
            if is_root:
                os.seteuid(0)
