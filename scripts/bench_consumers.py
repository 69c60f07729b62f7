"""Times the judging and the recording of calls, and the watching of many servers."""

import asyncio
import http.client
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import jsonschema_rs
from pydantic_core import from_json

from scripts.benchmark import measure, peak_mib, print_ratio, shared_data
from stipula.documents.json_types import JsonObject

_CALLS = 1_000_000
_SERVERS = 1_000
_REGISTRY = 20_000
_ROUND_TRIPS = 2_000
_SELF = [sys.executable, "-m", "scripts.bench_consumers"]
_STIPULA = [sys.executable, "-m", "stipula"]


def _tools() -> list[JsonObject]:
    capture = shared_data() / "servers/server-filesystem/2026.8.31.json"
    tools: list[JsonObject] = json.loads(capture.read_bytes())["tools"]
    return tools


def _narrow(tools: list[JsonObject]) -> list[JsonObject]:
    """Give every path a length and `head` a maximum, and drop one optional property."""
    new: list[JsonObject] = json.loads(json.dumps(tools))
    for tool in new:
        properties = tool["inputSchema"].get("properties", {})
        properties.get("path", {})["maxLength"] = 40
        properties.get("head", {})["maximum"] = 100
        properties.pop("dryRun", None)
    return new


def _write_calls(path: Path, count: int, broken_share: float) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            folder = "/srv/"
            if rng.random() < broken_share:
                folder += "deep/" * 8
            name = f"{folder}file-{number}.txt"
            edits = [{"oldText": f"line {number}", "newText": "changed"}]
            subject, sent = rng.choice(
                [
                    ("read_text_file", {"path": name, "head": number % 100}),
                    ("write_file", {"path": name, "content": "Some words. " * 5}),
                    ("edit_file", {"path": name, "edits": edits}),
                    (
                        "search_files",
                        {"path": name, "pattern": "*.py", "excludePatterns": [".git"]},
                    ),
                ]
            )
            line = {"format": 1, "time": "2026-12-01T00:00:00.000Z", "subject": subject}
            file.write(json.dumps(line | {"input": sent, "output": {"content": name}}) + "\n")


def _bench_impact(folder: Path) -> None:
    from stipula.calls.recorded.impact import with_impact
    from stipula.compare.entry import compare
    from stipula.compare.policy import Policy
    from stipula.sources.loading import load

    tools = _tools()
    calls = folder / "calls.jsonl"
    (folder / "old.json").write_text(json.dumps(tools), encoding="utf-8")
    (folder / "new.json").write_text(json.dumps(_narrow(tools)), encoding="utf-8")

    def judge() -> None:
        old = load(folder / "old.json")
        new = load(folder / "new.json")
        report = with_impact(compare(old, new, Policy()), old, new, Policy(), [calls])
        assert report.recording and not report.recording.invalid

    def parse_and_validate(parse: Callable[[bytes], Any]) -> None:
        schemas = {tool["name"]: tool["inputSchema"] for tool in tools}
        tests = {name: jsonschema_rs.validator_for(one).is_valid for name, one in schemas.items()}
        with calls.open("rb") as file:
            assert all(tests[call["subject"]](call["input"]) for call in map(parse, file))

    peaks = []
    for count, share, at_most in ((_CALLS // 10, 1.0, None), (_CALLS, 0.05, 2)):
        _write_calls(calls, count, share)
        ours, peer, plain = measure(
            judge,
            lambda: parse_and_validate(from_json),
            lambda: parse_and_validate(json.loads),
            rounds=2,
            clock=time.process_time,
        )
        label = f"judging {count:,} calls, {share:.0%} hit / parsing and validating"
        print_ratio(label, ours, peer, at_most=at_most)
        print_ratio("  the same / with the standard library's parser", ours, plain)
        versions = (folder / "old.json", folder / "new.json")
        peaks.append(peak_mib(*_STIPULA, "diff", *versions, "--calls", calls))
    print_ratio("peak memory of diff: ten times the calls", peaks[1], peaks[0], unit="MiB")


def _answer(request: JsonObject, tools: list[JsonObject]) -> bytes:
    """Answer at next to no cost, so that it is the clients that are timed."""
    info = {"name": "bench", "version": "1"}
    text = "Some words. " * 20
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": info,
        },
        "tools/list": {"tools": tools},
        "tools/call": {
            "content": [{"type": "text", "text": text}],
            "structuredContent": {"content": text},
        },
    }
    reply = {"jsonrpc": "2.0", "id": request.get("id"), "result": results.get(request["method"])}
    if "id" not in request:
        return b""
    return json.dumps(reply).encode()


def _serve_stdio() -> None:
    tools = _tools()
    for line in sys.stdin:
        print(_answer(json.loads(line), tools).decode(), flush=True)


async def _serve_http(count: int) -> None:
    """Run `count` servers, each on its own port. Under /narrowed, they list the changed tools."""
    versions = {False: _tools(), True: _narrow(_tools())}

    async def on_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while start := await reader.readline():
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = head.partition(b"content-length:")[2].split()[:1]
            body = b""
            status = 405
            if length:
                sent = await reader.readexactly(int(length[0]))
                body = _answer(json.loads(sent), versions[b"narrowed" in start])
                status = 200 if body else 202
            fields = f"Content-Type: application/json\r\nContent-Length: {len(body)}"
            writer.write(f"HTTP/1.1 {status} -\r\n{fields}\r\n\r\n".encode() + body)
        writer.close()

    servers = [await asyncio.start_server(on_client, "127.0.0.1", 0) for _ in range(count)]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)
    await asyncio.Event().wait()


@contextmanager
def _running(*command: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=-1) as process:
        try:
            yield process
        finally:
            process.terminate()


def _request(method: str, number: int) -> bytes:
    params = {"name": "read_text_file", "arguments": {"path": f"/srv/file-{number}.txt"}}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()


def _over_stdio(process: "subprocess.Popen[bytes]") -> Callable[[bytes], bytes]:
    def ask(request: bytes) -> bytes:
        assert process.stdin and process.stdout
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        return process.stdout.readline()

    return ask


def _over_http(port: int) -> Callable[[bytes], bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.connect()
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    headers = {"Content-Type": "application/json", "Authorization": "Bearer 0123456789abcdef"}

    def ask(request: bytes) -> bytes:
        connection.request("POST", "/mcp", request, headers)
        return connection.getresponse().read()

    return ask


def _print_added(label: str, *ways: Callable[[bytes], bytes]) -> None:
    times: list[list[float]] = [[] for _ in ways]
    for number in range(_ROUND_TRIPS + 1):
        request = _request("tools/call" if number else "tools/list", number)
        for ask, taken in zip(ways, times, strict=True):
            start = time.perf_counter()
            assert b'"result"' in ask(request)
            taken.append(1000 * (time.perf_counter() - start))
    recorded, direct = map(statistics.median, times)
    print_ratio(
        f"time that recording adds over {label} / 1 ms", recorded - direct, 1, at_most=1, unit="ms"
    )
    print_ratio("  the call recorded / direct", recorded, direct, unit="ms")


def _bench_recording(folder: Path) -> None:
    output = folder / "recorded.jsonl"
    with ExitStack() as stack:

        def start(*command: str | Path) -> "subprocess.Popen[bytes]":
            return stack.enter_context(_running(*command))

        recorder = [*_STIPULA, "record", "-o", str(output), "--contract", str(folder / "old.json")]
        wrapped = start(*recorder, "--", *_SELF, "stdio")
        direct = start(*_SELF, "stdio")
        _print_added("stdio", _over_stdio(wrapped), _over_stdio(direct))
        server = start(*_SELF, "1")
        assert server.stdout
        port = int(server.stdout.readline())
        proxy = start(*recorder, "--url", f"http://127.0.0.1:{port}")
        assert proxy.stderr
        own = int(proxy.stderr.readline().rpartition(b":")[2])
        _print_added("HTTP", _over_http(own), _over_http(port))
    assert len(output.read_bytes().splitlines()) == 2 * _ROUND_TRIPS


async def _list_with_sdk(urls: list[str]) -> None:
    from mcp import Client

    slots = asyncio.Semaphore(32)

    async def one(url: str) -> None:
        async with slots, Client(url, mode="legacy") as client:
            await client.list_tools()

    await asyncio.gather(*map(one, urls))


def _bench_watch(folder: Path) -> None:
    def time_pass(urls: list[str], status: int) -> float:
        servers = {f"server-{index}": {"url": url} for index, url in enumerate(urls)}
        (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
        start = time.perf_counter()
        done = subprocess.run(
            [*_STIPULA, "watch", "mcp.json", "--format", "json"], cwd=folder, capture_output=True
        )
        seconds = time.perf_counter() - start
        states = [server["state"] for server in json.loads(done.stdout)["servers"]]
        assert done.returncode == status and len(states) == len(urls) and "failed" not in states
        return seconds

    with _running(*_SELF, str(_SERVERS)) as process:
        assert process.stdout
        urls = [f"http://127.0.0.1:{int(port)}/mcp" for port in process.stdout.readline().split()]
        some = urls[: _SERVERS // 10]
        (peer,) = measure(lambda: asyncio.run(_list_with_sdk(some)), rounds=1)
        first = time_pass(urls, 0)
        later = time_pass([f"{url}/narrowed" for url in some] + urls[len(some) :], 1)
    for label, seconds in (("first seen", first), ("a tenth changed", later)):
        ours = 1000 * seconds / _SERVERS
        label = f"watching {_SERVERS:,} servers, {label} / the SDK's list"
        print_ratio(label, ours, 1000 * peer / len(some), unit="ms each")
    whole = max(first, later) * _REGISTRY / _SERVERS
    print_ratio(f"a registry of {_REGISTRY:,} at that rate / an hour", whole, 3600, at_most=1)


def main() -> None:
    shared_data()
    with tempfile.TemporaryDirectory() as name:
        for bench in (_bench_impact, _bench_recording, _bench_watch):
            bench(Path(name))


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            main()
        case ["stdio"]:
            _serve_stdio()
        case [count]:
            asyncio.run(_serve_http(int(count)))
