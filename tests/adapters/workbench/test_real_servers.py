import asyncio
from contextlib import nullcontext

import pytest

from stipula.adapters.workbench import Workbench, has_failed, probe_suite, render_run
from tests.adapters.workbench.suites import case, outcomes, run, status, suite
from tests.published_servers import everything_over_http, everything_server, time_server


def stdio(command):
    return {"transport": "stdio", "command": command[0], "arguments": command[1:]}


def text_has(pattern):
    return {"kind": "pattern", "path": "/content/0/text", "pattern": pattern}


@pytest.mark.parametrize("age", ["oldest", "newest"])
def test_mcp_server_time(age):
    content = suite(
        case("get_current_time", text_has("UTC"), arguments={"timezone": "UTC"}),
        case("get_current_time", status("failed"), arguments={"timezone": "Nowhere"}),
        server=stdio(time_server(age)),
        allowEffects={"server": age == "oldest"},  # it is older than annotations
    )
    finished = run(content)
    assert outcomes(finished) == ["passed"] * 2, render_run(finished)


@pytest.mark.parametrize("transport", ["stdio", "streamable_http", "sse"])
def test_server_everything(transport):
    weather = {"kind": "schema", "path": "/structuredContent", "schema": {"required": ["humidity"]}}
    cases = [
        case("echo", text_has("grüß"), arguments={"message": "grüß"}),
        case("get-sum", text_has(r"\b5\b"), arguments={"a": 2, "b": 3}),
        case("get-sum", status("failed"), arguments={"a": "two"}),
        case("get-structured-content", weather, arguments={"location": "Chicago"}),
    ]
    with nullcontext() if transport == "stdio" else everything_over_http(transport) as url:
        server = {"transport": transport, "endpoint": url} if url else stdio(everything_server())
        finished = run(suite(*cases, server=server), concurrency=4)
    assert outcomes(finished) == ["passed"] * 4, render_run(finished)


def test_our_own_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = {
        "kind": "partial",
        "path": "/structuredContent/error",
        "expected": {"code": "INVALID_ARGUMENTS"},
    }
    content = suite(
        case("run_benchmark"),
        case("get_run", status("failed"), refused),
        case("run_inference_scenario"),
        server={"transport": "builtin", "name": "stipula"},
    )
    finished = run(content)
    assert outcomes(finished) == ["passed", "passed", "skipped cancelled"], render_run(finished)


def test_a_probe_finds_no_fault_in_a_sound_published_server():
    async def probe():
        return await Workbench().run(await probe_suite(time_server()))

    finished = asyncio.run(probe())
    assert not has_failed(finished), render_run(finished)
    assert {tag for each in finished.test_cases for tag in each.tags} == {
        "probe",
        "valid",
        "invalid",
        "reach",
    }


@pytest.mark.slow
def test_a_published_tool_that_needs_a_task():
    research = case("simulate-research-query", text_has("owls"), arguments={"topic": "owls"})
    finished = run(
        suite(research, server=stdio(everything_server()), allowEffects={"server": True})
    )
    assert outcomes(finished) == ["passed"], render_run(finished)
