"""Plans for a process, gives its PID to another, executes, and prints what happened.

It is run as the first process of a PID namespace, where it alone decides which PID comes next.
Usage: python -m tests.adapters.perf.pid_reuse FOLDER COMMAND...
"""

import json
import sys
from pathlib import Path

import psutil

from tests.adapters.perf.harness import Tools, started


def innermost(process):
    return [process, *psutil.Process(process.pid).children(recursive=True)][-1]


def give_next(pid):
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))


tools, command = Tools(Path(sys.argv[1])), sys.argv[2:]
give_next(1000)
with started(*command) as first:
    target = innermost(first)
    give_next(2000)
    plan = tools.plan(target.pid)
    target.kill()
    first.wait()
give_next(1000)
with started(*command) as second:
    give_next(3000)
    successor = tools.plan(innermost(second).pid)
    print(json.dumps({"plan": plan, "successor": successor, "reply": tools.execute(plan)}))
