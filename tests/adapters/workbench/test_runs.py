import asyncio
import json
import logging
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from stipula.adapters.workbench import (
    Workbench,
    has_failed,
    load_run,
    load_suite,
    render_run,
    save_run,
)
from stipula.adapters.workbench.assertions import KINDS
from stipula.adapters.workbench.reports import FORMATS
from stipula.errors import StipulaError
from stipula_models.workbench import SuiteRunRequest
from tests.adapters.workbench.suites import (
    COMMAND,
    FAULTY,
    case,
    outcomes,
    run,
    secret,
    status,
    suite,
)
from tests.published_servers import listening

ONCE = SuiteRunRequest(idempotency_key="only-once")


@pytest.fixture(scope="module")
def over_http():
    with listening(COMMAND) as origin:
        yield {"transport": "streamable_http", "endpoint": origin}


def test_a_faulty_server_trips_every_category_that_it_can_cause(over_http, calls):
    content = suite(
        case("echo", serverId="locked"),
        case("die"),
        case("echo", serverId="absent"),
        case("reject"),
        case("verbatim", status("failed"), arguments={"content": "no array"}),
        case("unlisted", status("failed")),
        case("garble"),
        case("verbatim", arguments={"content": []}),
        case("refuse"),
        case("sleep", arguments={"seconds": 60}, timeoutMs=20),
        case("echo"),
    )
    content["servers"] |= {"locked": over_http, "absent": {**FAULTY, "command": "./absent"}}
    finished = run(content)
    assert outcomes(finished) == [
        "error authentication",
        *["error transport"] * 2,
        *["error protocol"] * 3,
        "error serialization",
        "failed schema_validation",
        "failed tool_error",
        "error timeout",
        "passed",
    ]
    assert finished.summary.success_rate == 1 / 11
    assert finished.summary.reliability == 3 / 11
    assert not calls.survivors()


def test_a_fault_of_ours_costs_one_test_case(monkeypatch):
    monkeypatch.setitem(KINDS, "latency", replace(KINDS["latency"], objection=None))
    finished = run(suite(case("echo", {"kind": "latency", "maxDurationMs": 1}), case("echo")))
    assert outcomes(finished) == ["error internal", "passed"]


def test_a_death_fails_only_the_calls_in_flight_and_repeats_none(calls):
    slow = case("sleep", arguments={"seconds": 60})
    finished = run(suite(slow, case("die"), *[case("echo")] * 4), concurrency=2)
    assert outcomes(finished) == ["error transport"] * 2 + ["passed"] * 4
    assert [calls.tools().count(tool) for tool in ("die", "echo")] == [1, 4]
    assert calls.tools().count("sleep") <= 1
    assert not calls.survivors()


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_server_that_hangs_is_replaced(calls, concurrency):
    stuck = [case("freeze", timeoutMs=50), case("echo", timeoutMs=500)][:concurrency]
    finished = run(suite(*stuck, case("echo"), case("echo")), concurrency=concurrency)
    assert outcomes(finished) == ["error timeout"] * concurrency + ["passed"] * 2
    assert not calls.survivors()


def test_concurrency_is_reached_and_not_exceeded():
    events = []
    run(suite(*[case("sleep", arguments={"seconds": 0.05})] * 12), events.append, concurrency=5)
    kinds = [event.kind for event in events if event.method == "tools/call"]
    in_flight = [2 * kinds[:end].count("request") - end for end in range(len(kinds) + 1)]
    assert (max(in_flight), in_flight[-1]) == (5, 0)


def test_fail_fast_starts_nothing_more(calls):
    finished = run(suite(case("echo"), case("refuse"), case("echo")), fail_fast=True)
    assert outcomes(finished) == ["passed", "failed tool_error", "skipped cancelled"]
    assert (finished.status, calls.tools()) == ("completed", ["echo", "refuse"])


@pytest.mark.parametrize(
    ("allowed", "confirmed", "called"),
    [
        (False, False, []),
        (["write"], False, ["write"]),
        (True, False, ["write", "unmarked"]),
        (False, True, ["write", "unmarked"]),
    ],
)
def test_effects_need_consent(calls, allowed, confirmed, called):
    consent = (
        {"confirmation": {"acknowledged": True, "acknowledgement": "yes"}} if confirmed else {}
    )
    content = suite(case("write"), case("unmarked"), allowEffects={"server": allowed})
    finished = run(content, **consent)
    assert calls.tools() == called
    assert has_failed(finished) == (not called)
    assert render_run(finished).count("is not annotated read-only") == 2 - len(called)


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_key_never_runs_twice(calls, tmp_path, is_stored):
    first = Workbench(tmp_path / "runs" if is_stored else None)
    second = Workbench(tmp_path / "runs") if is_stored else first
    tests = load_suite(suite(case("echo")))

    async def at_once():
        runs = (bench.run(tests, ONCE) for bench in (first, second))
        return await asyncio.gather(*runs, return_exceptions=True)

    finished, refusal = asyncio.run(at_once())
    assert "has not ended" in str(refusal)
    assert asyncio.run(second.run(tests, ONCE)) == finished
    with pytest.raises(StipulaError, match="other test cases"):
        asyncio.run(second.run(load_suite(suite(case("refuse"))), ONCE))
    assert calls.tools() == ["echo"]


def test_keys_that_release_0_1_stored_are_honoured(calls, tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1") / "keys", tmp_path / "keys")

    def repeat(key, tool):
        request = SuiteRunRequest(idempotency_key=key)
        return asyncio.run(Workbench(tmp_path / "keys").run(load_suite(suite(case(tool))), request))

    assert repeat("finished-run", "echo").id == "run-v1-22974ec20f0542ecaa61a9debcfabbe3"
    with pytest.raises(StipulaError, match="other test cases"):
        repeat("finished-run", "refuse")
    with pytest.raises(StipulaError, match="has not ended"):
        repeat("unended-run", "freeze")
    assert calls.tools() == []


def test_cancelling_the_task_leaves_no_process(calls):
    async def cancel_midway():
        tests = load_suite(suite(case("freeze"), case("echo")))
        task = asyncio.create_task(Workbench().run(tests))
        await asyncio.to_thread(calls.wait_for, "freeze")
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_midway())
    assert (calls.tools(), calls.survivors()) == (["freeze"], [])


def everything_written(folder, finished, events):
    save_run(folder / "trace.json", finished, events)
    reports = [render_run(finished, each) for each in FORMATS]
    return "".join([*reports, (folder / "trace.json").read_text(encoding="utf-8")])


def test_an_echoed_secret_shows_nowhere(tmp_path, monkeypatch):
    value = 'hunter2/"größe"\\<Zq81>'
    monkeypatch.setenv("ACME_KEY", value)
    server = {**FAULTY, "environment": [{"name": "API_KEY", "secret": secret("ACME_KEY")}]}
    arrived = {"kind": "exact", "path": "/structuredContent/count", "expected": value}
    others = [{"kind": "exact", "expected": {}}, {"kind": "schema", "schema": {"type": "null"}}]
    content = suite(
        case("leak", arrived, *others),
        case("leak", arguments={"as": "error"}),
        case("leak", arguments={"as": "rpc"}),
        case("echo", arguments={"text": value}),
        case("die"),
        server=server,
    )
    events = []
    finished = run(content, events.append)
    written = everything_written(tmp_path, finished, events)
    assert [each.status for each in finished.results[0].assertions] == ["passed"] + ["failed"] * 3
    assert "dying with ${ACME_KEY}" in written
    assert not [part for part in ("hunter2", "Zq81", "aHVudGVy") if part in written]


@pytest.mark.parametrize(
    ("scheme", "value", "sent"),
    [
        ({"scheme": "bearer"}, "hunter2-token", "Bearer hunter2-token"),
        ({"scheme": "basic"}, "hunter2:hunter2", "Basic aHVudGVyMjpodW50ZXIy"),
        ({"scheme": "basic"}, "aHVudGVyMjpodW50ZXIy", "Basic aHVudGVyMjpodW50ZXIy"),
        ({}, "Key hunter2-token", "Key hunter2-token"),
    ],
)
def test_headers_arrive_and_stay_secret(over_http, tmp_path, monkeypatch, scheme, value, sent):
    monkeypatch.setenv("ACME_KEY", value)
    server = over_http | {
        "headers": [{"name": "Authorization", "secret": secret("ACME_KEY"), **scheme}]
    }
    arrived = {"kind": "exact", "path": "/structuredContent/authorization", "expected": sent}
    events = []
    finished = run(suite(case("headers", arrived), server=server), events.append)
    assert outcomes(finished) == ["passed"]
    written = everything_written(tmp_path, finished, events)
    assert "hunter2" not in written
    assert "aHVudGVy" not in written


def test_a_short_secret_leaves_the_run_well_formed(monkeypatch):
    monkeypatch.setenv("ACME_KEY", "succeeded")
    server = {**FAULTY, "environment": [{"name": "API_KEY", "secret": secret("ACME_KEY")}]}
    assert outcomes(run(suite(case("echo"), server=server))) == ["passed"]


def test_an_unset_secret_stops_the_run_before_any_call(calls):
    server = {**FAULTY, "environment": [{"name": "API_KEY", "secret": secret("NEVER_SET")}]}
    with pytest.raises(StipulaError, match=r"server server: .* NEVER_SET is not set"):
        run(suite(case("echo"), server=server))
    assert not calls.tools()


def test_a_run_with_huge_and_deep_values_can_be_read_again(tmp_path):
    deep = json.loads("[" * 118 + "]" * 118)
    wrong = {"kind": "exact", "expected": 0}
    content = suite(*(case("echo", wrong, arguments={"v": v}) for v in (deep, "x" * 10**6)))
    events = []
    finished = run(content, events.append)
    save_run(tmp_path / "run.json", finished, events)
    assert load_run(tmp_path / "run.json") == finished
    assert len(finished.results[1].assertions[0].actual) < 10**5


def test_a_server_in_this_process_is_found_beside_the_suite(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(logging.root, "handlers", [])
    (tmp_path / "adding_server.py").write_text(
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('adding')\n"
        "@server.tool()\n"
        "def add(a: int, b: int) -> int:\n"
        "    return a + b\n"
    )
    three = {"kind": "exact", "path": "/structuredContent/result", "expected": 3}
    for attribute in ("server", "absent"):
        content = suite(
            case("add", three, arguments={"a": 1, "b": 2}),
            server={"transport": "inproc", "implementation": f"adding_server:{attribute}"},
            allowEffects={"server": True},
        )
        (tmp_path / f"{attribute}.json").write_text(json.dumps(content))
    assert outcomes(run(tmp_path / "server.json")) == ["passed"]
    assert (logging.root.handlers, logging.root.level) == ([], logging.WARNING)
    with pytest.raises(StipulaError, match="cannot load adding_server:absent"):
        run(tmp_path / "absent.json")
