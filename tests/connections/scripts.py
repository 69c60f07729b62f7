"""Starting the scripted server."""

import json
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from stipula.connections.server import Server
from tests.published_servers import listening

_PROGRAM = str(Path(__file__).with_name("scripted_server.py"))


def command(**script):
    return (sys.executable, "-I", "-S", _PROGRAM, json.dumps(script))


def scripted(**script):
    return Server(command(**script))


@contextmanager
def scripted_over_http(**script):
    with listening(command(http=True, **script)) as origin:
        yield f"{origin}/mcp"


def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object", "properties": {}}, **fields}


def listing(*tools):
    return {"tools/list": {"first": {"tools": list(tools)}}}


def survivors(pid_file):
    """Those of the processes in the file that still run, after a moment for signals to land."""
    pids = [int(pid) for pid in pid_file.read_text().split()]
    assert pids
    deadline = time.monotonic() + 10
    while (running := list(filter(_runs, pids))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
