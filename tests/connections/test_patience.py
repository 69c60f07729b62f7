"""Servers that ask something of their client: a pause, or input."""

import asyncio
import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stipula.connections.errors import RateLimitError
from stipula.connections.http_connection import connect_http
from stipula.connections.mcp.channel import Channel
from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import Server
from stipula.secrets.known import Secrets
from stipula.wire.messages import HttpRequest

GREETING = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}


class Busy(BaseHTTPRequestHandler):
    """Answers 429 as long as it has pauses to ask for."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.times.append(time.monotonic())
        offered = request.get("params", {}).get("capabilities", {})
        reply = {"result": GREETING | {"tools": []}}
        if "form" in offered.get("elicitation", {}) and self.path == "/strict":
            reply = {"error": {"code": -32603, "message": 'Unrecognized field "form"'}}
        elif request["method"] == "server/discover":
            reply = {"error": {"code": -32601, "message": "Unknown"}}
        self.send_response(429 if self.server.pauses else 200 if "id" in request else 202)
        if self.server.pauses:
            self.send_header("Retry-After", self.server.pauses.pop())
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def busy():
    with ThreadingHTTPServer(("127.0.0.1", 0), Busy) as server:
        server.pauses, server.times = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_429_is_waited_out(busy):
    busy.pauses = [formatdate(time.time() - 5, usegmt=True), "1"]
    assert snapshot(Server(url=busy.url))["tools"] == []
    assert busy.times[1] - busy.times[0] >= 1


@pytest.mark.parametrize(("pauses", "requests"), [(["3600"], 1), (["0"] * 20, 6)])
def test_a_server_that_stays_busy_is_given_up(busy, pauses, requests):
    busy.pauses = pauses
    with pytest.raises(RateLimitError, match="HTTP 429 Too Many Requests, and asks for a pause"):
        snapshot(Server(url=busy.url))
    assert len(busy.times) == requests


def test_an_http_service_is_waited_for_too(busy):
    async def send():
        async with connect_http(Server(url=f"{busy.url}/openapi.json")) as connection:
            return await connection.send(HttpRequest("POST", "/a", (), b'{"id":1,"method":""}'))

    busy.pauses = ["0"]
    assert (asyncio.run(send()).status, len(busy.times)) == (200, 2)


def test_a_server_that_refuses_newer_capabilities_gets_older_ones(busy):
    assert snapshot(Server(url=f"{busy.url}/strict"))["protocolVersion"] == "2025-06-18"


def test_what_is_declared_is_not_granted():
    passed = []
    channel = Channel("a", Secrets({}), lambda _, message: passed.append(message), None, True)
    for method in ("roots/list", "elicitation/create", "sampling/createMessage"):
        channel.receive({"id": 1, "method": method})
    roots, elicitation, sampling = passed[1::2]
    assert (roots["result"], elicitation["result"]) == ({"roots": []}, {"action": "decline"})
    assert "result" not in sampling and sampling["error"]["code"] == -1
