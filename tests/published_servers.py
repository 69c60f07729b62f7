"""Published MCP servers, installed once into the test cache."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(__file__).parent.parent / ".stipula" / "test-cache"

TIME_VERSIONS = {"oldest": "0.6.2", "newest": "2026.10.19"}
EVERYTHING_VERSION = "2026.8.31"
# The oldest release sets no upper bound on the SDK, and no longer starts on the current one.
_TIME_PINS = {"oldest": ["mcp==1.1.2"], "newest": []}
_EVERYTHING_MODES = {"streamable_http": ("streamableHttp", "mcp"), "sse": ("sse", "sse")}


def time_server(age="newest"):
    """The command that starts mcp-server-time over stdio."""
    version = TIME_VERSIONS[age]

    def install(folder):
        _run(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", _python_in(folder), "install", "--quiet"]
        _run(*pip, f"mcp-server-time=={version}", "tzdata", *_TIME_PINS[age])

    folder = _installed(f"mcp-server-time-{version}-{sys.implementation.cache_tag}", install)
    return [str(_python_in(folder)), "-m", "mcp_server_time", "--local-timezone", "UTC"]


def everything_server(transport="stdio"):
    """The command that starts server-everything."""
    package = "@modelcontextprotocol/server-everything"
    return [*node_program(package, EVERYTHING_VERSION, "dist/index.js"), transport]


def node_program(package, version, script):
    """The command that runs a script of an npm package."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        pytest.skip(f"{package} needs Node and npm")

    def install(folder):
        flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
        _run(npm, "install", *flags, f"{package}@{version}")

    folder = _installed(f"{package.rpartition('/')[2]}-{version}", install)
    return [node, str(folder / "node_modules" / package / script)]


def python_package(name, version):
    """The folder that holds one pure-Python package, without its dependencies."""

    def install(folder):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        _run(*pip, "--target", folder, f"{name}=={version}")

    return _installed(f"{name}-{version}", install)


@contextmanager
def everything_over_http(transport):
    """Runs server-everything over `streamable_http` or `sse`, and gives its URL."""
    argument, path = _EVERYTHING_MODES[transport]
    with listening(everything_server(argument)) as origin:
        yield f"{origin}/{path}"


@contextmanager
def listening(command):
    """Runs a server that takes its port from `PORT`, and gives its origin once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(command, env={**os.environ, "PORT": str(port)}, **quiet) as process:
        try:
            _wait_for_port(process, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _wait_for_port(process, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"{process.args} did not start listening")


def _installed(name, install):
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "complete").touch()
    return folder


def _python_in(environment):
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
