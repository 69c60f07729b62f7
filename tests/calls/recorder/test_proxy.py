import asyncio
import gzip
import json
import socket
import subprocess
import sys
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client

from stipula.calls.mock.replay import open_replay
from stipula.calls.mock.serving import running_mock
from stipula.calls.recorder.decoding import BodyDecoder
from stipula.calls.recorder.proxy import serve_proxy
from stipula.project.recording import open_call_log
from stipula.runtime.addresses import listen, origin_of
from tests.calls.recorded.shop import STRING, hits, impact, pets, read_calls, record, run, tools
from tests.published_servers import everything_over_http


@contextmanager
def recording(url, path, warn=pytest.fail):
    log, loop = open_call_log(path, (), (), warn), asyncio.new_event_loop()
    with listen("127.0.0.1", 0) as listener:
        own, task = origin_of(listener), loop.create_task(serve_proxy(listener, url, log))

        def serve():
            with suppress(asyncio.CancelledError), asyncio.Runner(loop_factory=lambda: loop):
                loop.run_until_complete(task)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield own + urlsplit(url).path
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            log.close()


TEXT = b'{"words": "some, and then some more"}'
PACKED = {
    "/members": ("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:]) + bytes(3)),
    "/raw": ("deflate", zlib.compress(TEXT, wbits=-15)),
    "/zlib": ("Deflate", zlib.compress(TEXT)),
    "/twice": ("deflate, gzip", gzip.compress(zlib.compress(TEXT))),
    "/cut": ("gzip", gzip.compress(TEXT)[:-12]),
    "/unknown": ("br", TEXT),
}


class Mirror(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    go_on = threading.Event()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = {"target": self.path, "headers": dict(self.headers), "body": body.decode("latin-1")}
        self.answer(200, gzip.compress(json.dumps(seen).encode()), {"Content-Encoding": "gzip"})

    def do_GET(self):
        if self.path == "/moved":
            return self.answer(307, b"", {"Location": f"http://{self.headers['Host']}/there"})
        if self.path in PACKED:
            return self.answer(
                200, PACKED[self.path][1], {"Content-Encoding": PACKED[self.path][0]}
            )
        if self.path.startswith("/sse?"):
            url = self.path[5:].replace("HOST", self.headers["Host"])
            stream = f": hello\r\n\r\nevent: endpoint\r\ndata: {url}\r\n\r\ndata: {url}\n\n"
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n")
            self.wfile.write(f"Content-Length: {len(stream)}\r\n\r\n".encode())
            return [self.wfile.write(letter.encode()) for letter in stream]
        if self.path == "/socket":
            self.wfile.write(b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n")
            return self.wfile.write(self.rfile.readline().upper())
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n")
        self.go_on.wait(60)
        self.close_connection = True
        return self.wfile.write(b"data: 2\n\n")

    def answer(self, status, body, headers):
        self.send_response(status)
        for pair in {
            **headers,
            "Content-Type": "application/json",
            "Content-Length": len(body),
        }.items():
            self.send_header(*pair)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "calls.jsonl"


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["streamable_http", "sse"])
def test_the_official_client_works_through_it_with_a_published_server(path, transport):
    async def use(url):
        async with Client(sse_client(url) if transport == "sse" else url, mode="legacy") as client:
            await client.list_tools()
            sums = [client.call_tool("get-sum", {"a": n, "b": 1}) for n in range(5)]
            return [result.content[0].text for result in await asyncio.gather(*sums)]

    with everything_over_http(transport) as url, recording(url, path) as own:
        texts = asyncio.run(use(own))
    calls = sorted(read_calls(path), key=lambda call: call["input"]["a"])
    assert [(c["subject"], c["output"][0]["text"]) for c in calls] == [
        ("get-sum", t) for t in texts
    ]


def test_stateless_clients_may_use_the_same_ids(path):
    async def use(url, name):
        async with Client(url) as client:
            return await client.call_tool(name, {"pin": "hunter2"})

    async def both(url):
        await asyncio.gather(use(url, "a"), use(url, "b"))

    schema = record(pin={**STRING, "writeOnly": True})
    with running_mock(open_replay(tools(a=schema, b=schema))) as url, recording(url, path) as own:
        asyncio.run(both(own))
    assert sorted((c["subject"], c["output"][0]["text"]) for c in read_calls(path)) == [
        ("a", "The result of a."),
        ("b", "The result of b."),
    ]


def test_the_server_gets_what_the_client_sent_and_the_file_gets_no_credential(mirror, path):
    def seen_by_server(origin):
        headers = {
            "Authorization": "Bearer hunter2hunter2",
            "x-MiXed": "a",
            "Accept-Encoding": "gzip",
        }
        with httpx2.Client(headers=headers) as client:
            replies = [client.post(f"{origin}/a%2Fb?q=1&q=%20", content=b"\xff\x00") for _ in "12"]
        return [(reply.json(), reply.headers["content-encoding"]) for reply in replies]

    with recording(mirror, path) as own:
        assert seen_by_server(own) == seen_by_server(mirror)
        call, _ = read_calls(path)
    assert (call["subject"], call["input"]["query"]) == ("POST /a%2Fb", {"q": ["1", " "]})
    assert (call["input"]["body"], call["input"]["base64"]) == ("/wA=", True)
    assert (
        call["output"]["body"]["target"] == "/a%2Fb?q=1&q=%20" and "hunter" not in path.read_text()
    )


def test_a_stream_is_passed_on_as_it_comes(mirror, path):
    with recording(mirror, path) as own, httpx2.stream("GET", f"{own}/events") as reply:
        chunks = reply.iter_bytes()
        assert next(chunks) == b"data: 1\n\n"
        Mirror.go_on.set()
        assert b"".join(chunks) == b"data: 2\n\n"
    assert read_calls(path)[0]["output"]["body"] == "data: 1\n\ndata: 2\n\n"


def test_redirects_upgrades_and_foreign_names(mirror, path):
    with recording(mirror, path) as own:
        assert httpx2.get(f"{own}/moved").headers["location"] == f"{own}/there"
        assert httpx2.get(f"{own}/moved", headers={"Host": "rebound.example"}).status_code == 421
        with socket.create_connection(("127.0.0.1", urlsplit(own).port), 60) as line:
            line.sendall(
                b"GET /socket HTTP/1.1\r\nHost: localhost\r\n"
                b"Connection: upgrade\r\nUpgrade: echo\r\n\r\n"
            )
            replies = line.makefile("rb")
            assert replies.readline().startswith(b"HTTP/1.1 101")
            line.sendall(b"hello\n")
            assert [replies.readline() for _ in range(4)][-1] == b"HELLO\n"


@pytest.mark.parametrize("name", PACKED)
def test_a_compressed_body_is_recorded_whole_or_not_at_all(mirror, path, name):
    coding, packed = PACKED[name]
    with recording(mirror, path) as own, httpx2.stream("GET", own + name) as reply:
        assert b"".join(reply.iter_raw()) == packed
    if name in ("/cut", "/unknown"):
        assert read_calls(path)[0]["output"]["body"] == "<masked>"
    else:
        assert read_calls(path)[0]["output"]["body"] == json.loads(TEXT)
        decoder = BodyDecoder(coding)
        assert b"".join(decoder.decode(bytes([byte])) for byte in packed) == TEXT


@pytest.mark.parametrize(
    ("named", "told"),
    [
        ("http://HOST/message?s=1", "OWN/message?s=1"),
        ("https://HOST/message", "OWN/message"),
        ("/message", "/message"),
        ("http://other.example/message", "http://other.example/message"),
    ],
)
def test_an_absolute_endpoint_leads_back_to_the_recorder(mirror, path, named, told):
    with recording(mirror, path) as own:
        lines = httpx2.get(f"{own}/sse?{named}").text.splitlines()
    later = named.replace("HOST", urlsplit(mirror).netloc)
    first = ["event: endpoint", f"data: {told.replace('OWN', own)}"]
    assert lines == [": hello", "", *first, "", f"data: {later}", ""]


def test_requests_may_be_pipelined_or_wait_for_leave_to_continue(mirror, path):
    head = b"POST /a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n"
    with recording(mirror, path) as own:
        with socket.create_connection(("127.0.0.1", urlsplit(own).port), 60) as line:
            replies = line.makefile("rb")
            line.sendall(head + b"Expect: 100-continue\r\n\r\n")
            assert replies.readline().startswith(b"HTTP/1.1 100")
            line.sendall(b"1" + head + b"\r\n2" + head + b"Connection: close\r\n\r\n3")
            assert replies.read().count(b"HTTP/1.1 200") == 3
        assert [call["input"]["body"] for call in read_calls(path)] == ["1", "2", "3"]


def test_a_server_that_is_down_gives_a_502(path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with recording(f"http://127.0.0.1:{reserved.getsockname()[1]}", path) as own:
            reply = httpx2.get(own)
    assert reply.status_code == 502 and "could not be reached" in reply.text


def test_an_api_is_recorded_from_the_command_line_and_judged(path):
    (path.parent / "api.json").write_text(json.dumps(pets()))
    with running_mock(open_replay(pets())) as url:
        words = ["record", "-o", path, "--url", f"{url}/v1?key=hunter2", "--contract", "api.json"]
        command = [sys.executable, "-m", "stipula", *words]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                own = process.stderr.readline().split()[-1]
                pet = {"name": "Longer name", "chip": "123456"}
                assert httpx2.post(f"{own}/pets", json=pet, headers={"X-Pets": "hunter"}).is_success
            finally:
                process.terminate()
            assert "hunter" not in own + process.stderr.read() and process.wait() == 0
    assert "hunter" not in path.read_text() and "123456" not in path.read_text()
    new = pets()
    new["components"]["schemas"]["Pet"]["properties"]["name"]["maxLength"] = 5
    assert list(hits(impact(pets(), new, path)).values()) == [1]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([], "name one server"),
        (["--url", "localhost:1"], "starts with http"),
        (["--url", "http://a:port/?hunter2"], "a port that is a number"),
        (["--", "no-such-server"], "cannot start no-such-server"),
    ],
)
def test_what_cannot_start_is_explained(path, words, reason):
    done = run("record", "-o", path, *words)
    assert done.exit_code == 2 and reason in done.stderr and "hunter" not in done.stderr
