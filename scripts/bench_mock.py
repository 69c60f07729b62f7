"""Times the mock against Prism, and the first request to each operation of Stripe's document."""

import gc
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import psutil

from scripts.bench_sdk import PET_SHOP
from scripts.benchmark import print_ratio
from scripts.npm_peers import installed
from scripts.vendor_documents import VENDORS
from stipula.calls.mock.http import HttpMock
from stipula.calls.mock.replay import Replay
from stipula.contract.http import Operation, operations_of
from stipula.schema.values import PlausibleValues
from stipula.sources.loading import load
from stipula.wire.messages import HttpRequest, write_request

_HOST = "127.0.0.1"
_CREDENTIALS = {"Authorization": "Basic dXNlcjprZXk="}
_ROUNDS = 3


class _Case(NamedTuple):
    label: str
    document: Path
    target: str
    requests: int


class _Figures(NamedTuple):
    """Both are CPU seconds of the server, which other work on the machine does not change."""

    start: float
    request: float


def _write_our_command(document: Path, port: int) -> list[str]:
    return [sys.executable, "-m", "stipula", "mock", str(document), "--http", str(port)]


def _write_prism_command(document: Path, port: int) -> list[str]:
    """Prism runs in one process, and logs nothing, which is its fastest."""
    program = installed("@stoplight/prism-cli@5.16.0") / "dist" / "index.js"
    options = [
        "--host",
        _HOST,
        "--port",
        str(port),
        "--multiprocess=false",
        "--verboseLevel=silent",
    ]
    return ["node", str(program), "mock", str(document), *options]


def _find_free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
    return port


@contextmanager
def _running(command: list[str], port: int) -> Iterator[tuple[psutil.Popen, HTTPConnection]]:
    """Start a server, and wait until it has answered for a path that it does not know."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    connection = HTTPConnection(_HOST, port, timeout=300)
    try:
        while True:
            if process.poll() is not None:
                raise RuntimeError(f"{command[:3]} has ended")
            with suppress(ConnectionError):
                connection.connect()
                break
            time.sleep(0.02)
        _get(connection, "/nowhere")
        yield process, connection
    finally:
        connection.close()
        process.kill()
        process.wait()


def _get(connection: HTTPConnection, target: str) -> int:
    connection.request("GET", target, headers=_CREDENTIALS)
    response = connection.getresponse()
    response.read()
    return response.status


def _read_cpu_seconds(process: psutil.Popen) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _measure_server(command: list[str], port: int, case: _Case) -> _Figures:
    with _running(command, port) as (process, connection):
        start = _read_cpu_seconds(process)
        # The first requests let Node compile its hot code.
        for _ in range(case.requests // 2):
            assert _get(connection, case.target) == 200
        before = _read_cpu_seconds(process)
        for _ in range(case.requests):
            _get(connection, case.target)
        return _Figures(start, (_read_cpu_seconds(process) - before) / case.requests)


def _bench_against_prism(case: _Case) -> None:
    ours = []
    peers = []
    for _ in range(_ROUNDS):
        port = _find_free_port()
        ours.append(_measure_server(_write_our_command(case.document, port), port, case))
        port = _find_free_port()
        peers.append(_measure_server(_write_prism_command(case.document, port), port, case))
    print_ratio(
        f"mock's start, {case.label} / Prism",
        min(each.start for each in ours),
        min(each.start for each in peers),
        at_most=0.5,
    )
    print_ratio(
        f"mock's time for a request, {case.label} / Prism",
        min(each.request for each in ours) * 1000,
        min(each.request for each in peers) * 1000,
        at_most=0.5,
        unit="ms",
    )


def _write_valid_request(operation: Operation, values: PlausibleValues) -> HttpRequest:
    sides = [each.side for each in operation.parameters.values() if each.required]
    if operation.body and operation.body.required:
        sides.append(next(iter(operation.body.content.values())).side)
    sent = {side.name: values.build(side.readable_schema, optional=False) for side in sides}
    request = write_request(operation, sent)
    return request._replace(headers=(*request.headers, *_CREDENTIALS.items()))


def _bench_first_requests(document: Path) -> None:
    contract = load(document)
    values = PlausibleValues()
    requests = {each.name: _write_valid_request(each, values) for each in operations_of(contract)}
    mock = HttpMock(Replay(contract, []))
    gc.freeze()  # The command does the same once it has started.
    seconds = {}
    for name, request in requests.items():
        start = time.process_time()
        response = mock.respond(request)
        if response.status == 200:
            seconds[name] = time.process_time() - start
    slowest = max(seconds, key=lambda name: seconds[name])
    label = f"first request, of {len(seconds)} in Stripe's document"
    print_ratio(f"{label}: median / 0.3 s", statistics.median(seconds.values()), 0.3, at_most=1)
    print_ratio(f"{label}: slowest / 0.3 s", seconds[slowest], 0.3, at_most=1)
    print(f"  the slowest is {slowest}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "pets.json")
        small.write_text(json.dumps(PET_SHOP), encoding="utf-8")
        _bench_against_prism(_Case("3 operations", small, "/pets/Rex", 1000))
    # Prism does not start on Stripe's document within minutes.
    target = "/2010-04-01/Accounts.json"
    _bench_against_prism(_Case("Twilio's document", VENDORS["twilio"](), target, 300))
    _bench_first_requests(VENDORS["stripe"]())


if __name__ == "__main__":
    main()
