"""A service of the tests' own, and a client for it."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx2

from stipula.workbench.app import WorkbenchServer
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.replica import Replica
from tests.adapters.workbench.suites import FAULTY

CONSENT = {"acknowledged": True, "acknowledgement": "yes, really"}
SUCCEEDS = [{"id": "ok", "kind": "status", "expected": ["succeeded"]}]
PATIENCE = 120


class RunningService:
    def __init__(self, sign_in_url):
        self.sign_in_url = sign_in_url
        self.origin = sign_in_url.partition("/?")[0]
        self.token = parse_qs(urlsplit(sign_in_url).query)["token"][0]

    def anonymous(self, **options):
        plain = {"trust_env": False, "verify": False}  # Loading certificates takes 20 ms.
        return httpx2.Client(base_url=self.origin, timeout=PATIENCE, **plain, **options)


@contextmanager
def in_thread(store, folder, secrets=(), servers=(), hosts=(), token=None):
    replica = Replica(store, token, ServerPolicy(folder, secrets, servers))
    server = WorkbenchServer(replica, "0", hosts)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield RunningService(server.sign_in_url)
    finally:
        server.should_exit = True
        thread.join(PATIENCE)
        assert not thread.is_alive()


@contextmanager
def as_process(folder, *arguments, **environment):
    command = [sys.executable, "-m", "stipula", "workbench", "--http", "0", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env={**os.environ, **environment}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            service = RunningService(process.stdout.readline().strip())
            service.process = process
            yield service
        finally:
            process.kill()


def eventually(look, is_right=bool):
    deadline = time.monotonic() + PATIENCE
    while not is_right(seen := look()):
        assert time.monotonic() < deadline, seen
        time.sleep(0.01)
    return seen


def key():
    return uuid.uuid4().hex


class User:
    """A signed-in session with a new workspace, at which a path with no leading slash starts."""

    def __init__(self, service, same_as=None, on_reply=lambda reply: None):
        self.http = service.anonymous(cookies=same_as and same_as.http.cookies)
        self.on_reply = on_reply
        bearer = {} if same_as else {"Authorization": f"Bearer {service.token}"}
        self.session = self.send("POST", "/runner/session", headers=bearer)
        if same_as:
            self.workspace_id = same_as.workspace_id
        else:
            self.workspace_id = self.post("/runner/workspaces", {"name": "Scratch"})["id"]
        self.workspace = f"/runner/workspaces/{self.workspace_id}"

    def close(self):
        """Ends its servers, which a shared service would keep running."""
        for server in self.http.get(self.url("servers")).json().get("servers", []):
            self.http.post(self.url(f"servers/{server['id']}/disconnect"))
        self.http.close()

    def url(self, path):
        return path if path.startswith("/") else f"{self.workspace}/{path}"

    def send(self, method, path, body=None, status=(200, 202, 204), **options):
        reply = self.http.request(method, self.url(path), json=body, **options)
        self.on_reply(reply)
        assert reply.status_code in ([status] if isinstance(status, int) else status), reply.text
        return reply.json() if reply.content else None

    def get(self, path, status=200, **params):
        return self.send("GET", path, status=status, params=params or None)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def add_server(self, configuration=FAULTY, **fields):
        """Its path."""
        created = self.post("servers", {"name": "Faulty", "configuration": configuration, **fields})
        return f"servers/{created['id']}"

    def start(self, server, tool, status=202, headers=None, **fields):
        request = {"toolName": tool, "timeoutMs": 600_000, "idempotencyKey": key(), **fields}
        reply = self.post(f"{server}/executions", request, status=status, headers=headers)
        return reply.get("execution", reply)

    def ended(self, server, execution):
        path = f"{server}/executions/{execution['id']}"
        return eventually(lambda: self.get(path), lambda record: "completedAt" in record)

    def call(self, server, tool, **fields):
        return self.ended(server, self.start(server, tool, **fields))

    def add_case(self, server, tool, status=200, **fields):
        known = {"name": tool, "toolName": tool, "timeoutMs": 600_000, "assertions": SUCCEEDS}
        request = {"serverId": server.partition("/")[2], **known, **fields}
        return self.post("test-cases", request, status=status)

    def add_suite(self, *cases):
        suite = self.post("suites", {"name": "All", "testCaseIds": [x["id"] for x in cases]})
        return f"suites/{suite['id']}"

    def run(self, subject, **fields):
        started = self.post(f"{subject}/run", {"idempotencyKey": key(), **fields})["run"]
        path = f"evaluation-runs/{started['id']}"
        return eventually(lambda: self.get(path), lambda run: run["status"] != "running")

    @contextmanager
    def stream(self, path, last=None, **params):
        """Gives the id and the data of each event."""

        def events(lines):
            for line in lines:
                if line.startswith("id: "):
                    assert next(lines) == "event: message"
                    yield line[4:], json.loads(next(lines).removeprefix("data: "))

        headers = {"Last-Event-ID": last} if last else {}
        with self.http.stream("GET", self.url(path), headers=headers, params=params) as reply:
            assert reply.headers["content-type"].startswith("text/event-stream")
            self.on_reply(reply)
            yield events(_lines(reply))


def _lines(reply):
    rest = b""
    for chunk in reply.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode() for line in lines)
