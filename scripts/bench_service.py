"""Times a call through the workbench against the bare SDK client, and listing as calls pile up.

The service runs as users run it: a process of its own, with SQLite on the project's disk. A call
is timed from sending the request until the event stream has brought its result.
"""

import asyncio
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mcp import Client, StdioServerParameters

from scripts.bench_workbench import SDK_SERVER
from scripts.benchmark import judge_target, measure, print_ratio

CALLS = 500
MOST_ADDED_MS = 10
FEW = 1_000
MANY = 100_000


class SignedIn:
    """A signed-in user. It uses `http.client`, whose own cost hides little of the service's."""

    def __init__(self, url: str) -> None:
        self._address = urlsplit(url).netloc
        self._connection = HTTPConnection(self._address)
        self._connection.request("GET", f"/?{urlsplit(url).query}")
        with self._connection.getresponse() as entered:
            cookie = entered.headers["set-cookie"].partition(";")[0]
        self._headers = {"Cookie": cookie, "Content-Type": "application/json"}

    def send(self, path: str, body: object = None) -> Any:
        if body is None:
            self._connection.request("GET", path, headers=self._headers)
        else:
            self._connection.request("POST", path, json.dumps(body).encode(), self._headers)
        with self._connection.getresponse() as reply:
            assert reply.status < 300, reply.read()
            return json.load(reply)

    def stream(self, path: str) -> HTTPResponse:
        connection = HTTPConnection(self._address)
        connection.request("GET", path, headers=self._headers)
        return connection.getresponse()


@contextmanager
def run_service(folder: Path) -> Iterator[SignedIn]:
    command = [sys.executable, "-m", "stipula", "workbench", "--http", "0"]
    env = {**os.environ, "STIPULA_STORE": f"sqlite:///{folder}/store"}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout is not None
            yield SignedIn(child.stdout.readline().strip())
        finally:
            child.terminate()


def add_server(user: SignedIn) -> str:
    """Add the adding server to the user's workspace, and return its path."""
    workspace = user.send("/runner/session")["workspaceIds"][0]
    servers = f"/runner/workspaces/{workspace}/servers"
    configuration = {"transport": "stdio", "command": sys.executable, "arguments": ["server.py"]}
    server = user.send(servers, {"name": "adder", "configuration": configuration})
    return f"{servers}/{server['id']}"


async def compare_calls(folder: Path, user: SignedIn, server: str) -> None:
    ours = []
    bare = []
    parameters = StdioServerParameters(command=sys.executable, args=["server.py"], cwd=folder)
    async with Client(parameters) as client:
        await client.list_tools()
        user.send(f"{server}/discovery")
        with user.stream(f"{server}/executions/stream") as lines:
            updates = (json.loads(line[6:]) for line in lines if line.startswith(b"data: "))
            for number in range(CALLS):
                arguments = {"a": number, "b": 1}
                start = time.perf_counter()
                request = {"toolName": "add", "arguments": arguments, "timeoutMs": 30_000}
                user.send(f"{server}/executions", {**request, "idempotencyKey": uuid.uuid4().hex})
                ended = next(update for update in updates if "completedAt" in update)
                between = time.perf_counter()
                result = await client.call_tool("add", arguments)
                bare.append((time.perf_counter() - between) * 1000)
                ours.append((between - start) * 1000)
                assert ended["result"]["structuredContent"] == result.structured_content
    through = statistics.median(ours)
    alone = statistics.median(bare)
    print_ratio("a call through the service / bare SDK client, median", through, alone, unit="ms")
    verdict = judge_target(through - alone, MOST_ADDED_MS)
    slowest = statistics.quantiles(ours, n=20)[-1] - statistics.quantiles(bare, n=20)[-1]
    print(
        f"  it adds {through - alone:.1f} ms ({slowest:.1f} ms at the 95th percentile)"
        f"  target at most {MOST_ADDED_MS} ms: {verdict}"
    )


def pile_up(folder: Path, server: str, count: int) -> None:
    """Fill the store with copies of a real call's row. Only the oldest 100 have failed."""
    with closing(sqlite3.connect(folder / "store")) as store, store:
        body = store.execute("SELECT body FROM stipula_executions").fetchone()[0]
        find = "SELECT number FROM stipula_servers WHERE id = ?"
        parent = store.execute(find, [server.rpartition("/")[2]]).fetchone()[0]
        statuses = ["failed"] * 100 + ["succeeded"] * (count - 100)
        rows = (
            (parent, uuid.uuid4().hex, status, body.replace("succeeded", status))
            for status in statuses
        )
        store.executemany(
            "INSERT INTO stipula_executions (parent, id, status, body) VALUES (?, ?, ?, ?)", rows
        )


def compare_listing(user: SignedIn, few: str, many: str) -> None:
    def fetch_full_page(path: str) -> None:
        assert len(user.send(path)["executions"]) == 100

    def write_halfway_query(server: str, count: int) -> str:
        newest = user.send(f"{server}/executions")
        return f"?cursor={int(newest['nextCursor']) - count // 2}"

    queries: dict[str, Callable[[str, int], str]] = {
        "the newest 100": lambda server, count: "",
        "100 from halfway": write_halfway_query,
        "the 100 that failed": lambda server, count: "?status=failed",
    }
    for label, query in queries.items():
        list_many = partial(fetch_full_page, f"{many}/executions{query(many, MANY)}")
        list_few = partial(fetch_full_page, f"{few}/executions{query(few, FEW)}")
        large, small = measure(list_many, list_few, rounds=20)
        label = f"listing {label}, of {MANY:,} / of {FEW:,} executions"
        print_ratio(label, large * 1000, small * 1000, at_most=1.5, unit="ms")


def main() -> None:
    # Beside the project, where the real store lies: /tmp may be memory, with no sync to pay.
    with tempfile.TemporaryDirectory(dir=".", prefix=".bench-") as name:
        folder = Path(name).resolve()
        (folder / "server.py").write_text(SDK_SERVER, encoding="utf-8")
        with run_service(folder) as user:
            called, few, many = (add_server(user) for _ in range(3))
            asyncio.run(compare_calls(folder, user, called))
            pile_up(folder, few, FEW)
            pile_up(folder, many, MANY)
            compare_listing(user, few, many)


if __name__ == "__main__":
    main()
