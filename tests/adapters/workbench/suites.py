"""Writing and running suites for the faulty server."""

import asyncio
import json
import sys
import time
from pathlib import Path

import psutil

from stipula.adapters.workbench import Workbench, load_suite
from stipula_models.workbench import SuiteRunRequest

COMMAND = [sys.executable, "-S", str(Path(__file__).with_name("faulty_server.py"))]
FAULTY = {"transport": "stdio", "command": COMMAND[0], "arguments": COMMAND[1:]}


def secret(variable):
    return {"source": "environment", "environmentVariable": variable}


def status(*expected):
    return {"kind": "status", "expected": list(expected)}


def case(tool, *assertions, **fields):
    written = {"assertions": list(assertions)} if assertions else {}
    return {"serverId": "server", "toolName": tool, **written, **fields}


def suite(*cases, server=FAULTY, **fields):
    numbered = [{"id": f"case-{number}", **each} for number, each in enumerate(cases)]
    return {"servers": {"server": server}, "testCases": numbered, **fields}


def run(content, on_event=None, **settings):
    request = SuiteRunRequest(idempotency_key="only-once", **settings)
    return asyncio.run(Workbench().run(load_suite(content), request, on_event=on_event))


def saved(folder, content):
    (folder / "suite.json").write_text(json.dumps(content), encoding="utf-8")
    return folder / "suite.json"


def outcomes(finished):
    """Each result's status, with its error's category if it has one."""
    results = finished.model_dump(mode="json")["results"]
    return [f"{r['status']} {r.get('error', {}).get('category', '')}".strip() for r in results]


class CallLog:
    def __init__(self, path):
        self.path = path
        path.touch()

    def _entries(self):
        return [line.split() for line in self.path.read_text().splitlines()]

    def tools(self):
        return [name for name, _ in self._entries() if name != "child"]

    def wait_for(self, tool):
        deadline = time.monotonic() + 120
        while tool not in self.tools():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def pids(self):
        return {int(pid) for _, pid in self._entries()}

    def survivors(self):
        pids = self.pids()
        alive = (each for each in psutil.process_iter(["status"]) if each.pid in pids)
        return [each for each in alive if each.info["status"] != psutil.STATUS_ZOMBIE]
