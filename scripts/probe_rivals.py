"""Runs `stipula test --probe` and Schemathesis, each against a fresh copy of one service."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import httpx2

from scripts.python_peers import programs_of
from stipula.runtime.addresses import DEFAULT_HOST, listen, origin_of
from stipula.sources.loading import load
from stipula.wire.routing import Router

SCHEMATHESIS = "schemathesis==4.32.5"
COUNT_PATH = "/_requests"
"""Each service under test answers here with the number of other requests that it has had."""

_KINDS_BY_TITLE = {
    "Server error": "server-error",
    "Server error on undeclared request Content-Type": "server-error",
    "Undocumented status code": "undeclared-status",
    "Undocumented Content-Type": "undeclared-media-type",
    "Missing Content-Type header": "undeclared-media-type",
    "Response violates schema": "invalid-body",
    "JSON deserialization error": "invalid-body",
    "Response header does not conform to the schema": "invalid-header",
    "Missing required response headers": "invalid-header",
    "Schema-valid request rejected": "valid-refused",
    "Schema-violating request accepted": "invalid-accepted",
    "Missing required header accepted": "credentials-ignored",
    "API accepts invalid authentication": "credentials-ignored",
    "API accepts requests without authentication": "credentials-ignored",
    "Deleted resource still available": "deleted-remains",
}
_FAILURE = re.compile(r"^\d+\. Test Case ID", re.MULTILINE)
_TITLE = re.compile(r"^- ST\d+ (.+)$", re.MULTILINE)
_CURL = re.compile(r"curl -X (\w+) .*?'?(http://127\.0\.0\.1:\d+\S*?)'?$", re.MULTILINE)


class Finding(NamedTuple):
    operation: str
    kind: str


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str | Path]
    """It is given the number of a listening socket as its last argument."""
    document: str
    """The path of its OpenAPI document."""
    headers: Mapping[str, str] = field(default_factory=dict)
    excluded: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    findings: set[Finding]
    requests: int
    seconds: float
    report: str
    """What the tool has printed."""


@contextmanager
def _serving(service: Service) -> Iterator[str]:
    with listen(DEFAULT_HOST, 0) as listener:
        command = [*service.command, str(listener.fileno())]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, pass_fds=[listener.fileno()], **quiet) as process:  # type: ignore[call-overload]
            try:
                _count_requests(origin_of(listener))  # This waits until it has started.
                yield origin_of(listener)
            finally:
                process.kill()


def _count_requests(origin: str) -> int:
    return int(httpx2.get(origin + COUNT_PATH, timeout=120).text)


def _time(command: Sequence[str | Path], variables: Mapping[str, str]) -> tuple[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | dict(variables), capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    if done.returncode not in (0, 1):
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout, seconds


def run_stipula(service: Service) -> Outcome:
    with _serving(service) as origin:
        command = [sys.executable, "-m", "stipula", "test", "--probe", "--confirm"]
        command += ["--url", origin + service.document, "--format", "json"]
        variables = {}
        for number, (name, value) in enumerate(service.headers.items()):
            variables[f"HEADER_{number}"] = value
            command += ["--header", f"{name}: ${{HEADER_{number}}}"]
        for name in service.excluded:
            command += ["--exclude", name]
        output, seconds = _time(command, variables)
        requests = _count_requests(origin)
    findings = set()
    for result in json.loads(output)["results"]:
        if "fault" in result["testCase"]["tags"]:
            findings.add(Finding(result["testCase"]["toolName"], result["error"]["code"]))
    return Outcome(findings, requests, seconds, output)


def run_schemathesis(service: Service) -> Outcome:
    """Use its defaults, but let it go on after an operation has failed, to find the rest."""
    program = programs_of(SCHEMATHESIS) / "st"
    with _serving(service) as origin:
        command: list[str | Path] = [program, "run", origin + service.document, "--origin", origin]
        command += ["--seed", "1", "--continue-on-failure", "--max-redirects", "0", "--no-color"]
        for name, value in service.headers.items():
            command += ["--header", f"{name}: {value}"]
        for name in service.excluded:
            command += ["--exclude-name", name]
        output, seconds = _time(command, {"COLUMNS": "100000"})
        requests = _count_requests(origin)
        document = httpx2.get(origin + service.document, headers=service.headers).json()
    findings = set(_read_failures(output, Router(load(document))))
    return Outcome(findings, requests, seconds, output)


def _read_failures(output: str, router: Router) -> Iterator[Finding]:
    """Read the text report, since the others do not name the operation of a stateful failure."""
    for failure in _FAILURE.split(output)[1:]:
        titles = _TITLE.findall(failure)
        requests = _CURL.findall(failure)
        kinds = {_KINDS_BY_TITLE[title] for title in titles if title in _KINDS_BY_TITLE}
        if "server-error" in kinds:
            kinds = {"server-error"}  # That its status is undeclared too is no second fault.
        for kind in kinds:
            method, url = requests[-1]
            if kind == "deleted-remains":
                method, url = next(one for one in reversed(requests) if one[0] == "DELETE")
            found = router.find(method, url)
            if found is not None:
                yield Finding(found[0].name, kind)
