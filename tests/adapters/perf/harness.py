"""Drives the perf tools, and probes what this machine allows."""

import functools
import json
import subprocess
from contextlib import contextmanager

import anyio
import pytest

from stipula.adapters.perf import toolset
from stipula.adapters.serve import ToolServer

PLAN, EXECUTE = "plan_automatic_collection", "execute_collection_plan"
NAMESPACE = ["unshare", "--pid", "--fork", "--mount", "--mount-proc", "--cgroup", "--kill-child"]


class Tools:
    """The tools of a project in `folder`, called in this process."""

    def __init__(self, folder):
        self.folder = folder
        self.server = ToolServer("test", toolset(folder))

    def configure(self, **settings):
        rows = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        (self.folder / "stipula.toml").write_text("\n".join(["[perf]", *rows, ""]))

    def call(self, tool, **arguments):
        return anyio.run(self.server.call, tool, arguments)

    def plan(self, pid, **arguments):
        reply = self.call(PLAN, pid=pid, **{"duration_seconds": 0.3, **arguments})
        assert not reply.is_error, reply.content
        return reply.structured_content

    def refusal_to_plan(self, pid, **arguments):
        reply = self.call(PLAN, pid=pid, **arguments)
        assert reply.is_error
        return reply.content[0].text

    def execute(self, plan):
        return self.call(EXECUTE, plan_id=plan["plan_id"]).structured_content

    def collect(self, pid, **arguments):
        reply = self.execute(self.plan(pid, **arguments))
        assert reply["ok"], reply["error"]
        return reply["result"]

    def error(self, plan):
        reply = self.execute(plan)
        assert (reply["ok"], reply["result"]) == (False, None)
        return reply["error"]

    def files(self):
        return list(self.folder.glob(".stipula/perf/*"))

    def wrap_perf(self, script):
        """Put shell lines in front of the real perf, and give the setting that uses them."""
        wrapper = self.folder / "wrapped perf"
        wrapper.write_text(f'#!/bin/bash\n{script}\nexec perf "$@"\n')
        wrapper.chmod(0o755)
        return {"executable": "./wrapped perf"}


@contextmanager
def started(*argv):
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.kill()


@functools.cache
def works(*argv):
    try:
        return subprocess.run(argv, capture_output=True).returncode == 0
    except OSError:
        return False


def require(*argv):
    if not works(*argv):
        pytest.skip(f"`{' '.join(argv)}` does not work here")


def require_event(event):
    require("perf", "stat", "--event", event, "true")


@functools.cache
def has_hardware_counters():
    argv = ["perf", "stat", "-x;", "--event", "cycles", "true"]
    count = subprocess.run(argv, capture_output=True, text=True).stderr.partition(";")[0]
    return count.isdigit() and int(count) > 0
