import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest

from stipula.connections.context import HostContext
from stipula.connections.errors import (
    BadReplyError,
    ProtocolError,
    RpcError,
    ServerTimeoutError,
    TransportError,
)
from stipula.connections.mcp.snapshots import save_snapshot, snapshot, take_snapshot
from stipula.connections.server import REVISIONS, Server
from stipula.errors import StipulaError
from stipula.sources.loading import load
from tests.connections.scripts import listing, scripted, survivors, tool


def names(recorded):
    return [entry["name"] for entry in recorded["tools"]]


def pages(**by_cursor):
    return {"tools/list": by_cursor}


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_revision_is_negotiated(revision):
    greeting = {"instructions": "Be brief."}
    recorded = snapshot(scripted(revision=revision, greeting=greeting, pages=listing(tool("a"))))
    assert recorded == {
        "capabilities": {"tools": {}},
        "instructions": "Be brief.",
        "prompts": [],
        "protocolVersion": revision,
        "resourceTemplates": [],
        "resources": [],
        "serverInfo": {"name": "scripted", "version": "1"},
        "tools": [tool("a")],
    }


@pytest.mark.parametrize("habit", ["exit", "ignore"])
def test_an_old_server_that_cannot_take_discovery_gets_the_handshake(habit):
    server = scripted(revision="2024-11-05", on={"server/discover": habit})
    assert snapshot(server)["protocolVersion"] == "2024-11-05"


def test_a_stateless_server_may_be_slow_to_start():
    assert snapshot(scripted(revision="2026-07-28", delay=1.3))["protocolVersion"] == "2026-07-28"


def test_a_revision_that_the_server_lacks_is_an_error():
    with pytest.raises(RpcError, match="answered server/discover with error -32601"):
        snapshot(replace(scripted(), protocol="2026-07-28"))


def test_all_pages_are_read_and_an_empty_string_is_a_cursor():
    script = pages(
        first={"tools": [tool("c")], "nextCursor": ""},
        third={"tools": [tool("a")], "nextCursor": None},
        **{"": {"tools": [], "nextCursor": "third"}},
    )
    assert names(snapshot(scripted(pages=script))) == ["a", "c"]


def test_an_empty_cursor_that_restarts_the_list_ends_it_with_a_warning():
    page, warnings = {"tools": [tool("a")], "nextCursor": ""}, []
    recorded = snapshot(scripted(pages=pages(first=page, **{"": page})), warn=warnings.append)
    assert names(recorded) == ["a"]
    assert "ends tools/list with an empty cursor" in warnings[0]


def test_pages_that_go_round_are_an_error():
    page = {"tools": [tool("a")], "nextCursor": "again"}
    with pytest.raises(ProtocolError, match="repeated cursor"):
        snapshot(scripted(pages=pages(first=page, again=page)))


def test_unknown_keys_and_defective_tools_stay_as_sent():
    odd = tool("odd", description=None, vendor={"big": 2**70 + 1, "step": 0.01, "é": "\u2028"})
    sent = [7, {"inputSchema": "none"}, {"name": "bare"}, odd]
    assert snapshot(scripted(pages=listing(*reversed(sent))))["tools"] == sent


def test_the_file_does_not_depend_on_the_order_that_the_server_chose(tmp_path):
    tools = [tool("b", title="B"), tool("a")]
    shuffled = [dict(reversed(entry.items())) for entry in reversed(tools)]
    for name, sent in (("one.json", tools), ("two.json", shuffled)):
        save_snapshot(tmp_path / name, snapshot(scripted(pages=listing(*sent))))
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()
    assert list(load(tmp_path / "one.json").subjects) == ["a", "b"]


def test_only_declared_lists_are_asked_for_and_templates_may_be_missing():
    resources = [{"uri": "x://b", "name": "a"}, {"uri": "x://a", "name": "b"}]
    server = scripted(
        greeting={"capabilities": {"resources": {}}},
        pages={"resources/list": {"first": {"resources": resources}}},
        on={"prompts/list": "exit", "tools/list": "exit"},
    )
    recorded = snapshot(server)
    assert (recorded["resources"], recorded["resourceTemplates"]) == (resources[::-1], [])


def test_a_declared_tool_list_that_fails_is_not_recorded_as_empty():
    with pytest.raises(RpcError, match="answered tools/list with error"):
        snapshot(scripted(pages=pages()))


def test_an_unknown_method_is_known_by_its_words_too():
    def refusing(message):
        on = {"prompts/list": {"error": {"code": -32603, "message": message}}}
        return scripted(greeting={"capabilities": {"prompts": {}}}, on=on)

    assert snapshot(refusing("Unknown method: prompts/list"))["prompts"] == []
    with pytest.raises(RpcError, match="database"):
        snapshot(refusing("The database said: method not found"))


def test_a_list_that_fails_after_its_first_page_is_not_recorded_as_empty():
    script = {"prompts/list": {"first": {"prompts": [{"name": "a"}], "nextCursor": "gone"}}}
    with pytest.raises(RpcError, match="answered prompts/list with error"):
        snapshot(scripted(greeting={"capabilities": {"prompts": {}}}, pages=script))


def test_a_context_replaces_the_process(monkeypatch, tmp_path):
    monkeypatch.setenv("INHERITED", "ours")
    context = HostContext.minimal({"GIVEN": "two"}, tmp_path)
    script = scripted(pages=listing(tool("$INHERITED-$OWN-$HOME")), pids="pids", apart=[])
    server = replace(script, env={"OWN": "${GIVEN}"}, context=context)
    assert names(asyncio.run(take_snapshot(server))) == [f"$INHERITED-two-{Path.home()}"]
    assert (tmp_path / "pids").exists()
    with pytest.raises(StipulaError, match="INHERITED is not set"):
        snapshot(replace(server, env={"OWN": "${INHERITED}"}))


def test_stray_lines_are_a_warning():
    warnings = []
    server = scripted(stdout='Starting…\n{"level": "info"}\n', newline="\r\n")
    assert snapshot(server, warn=warnings.append)["tools"] == []
    assert [text.rpartition("message: ")[2] for text in warnings] == [
        "Starting…",
        '{"level": "info"}',
    ]


def test_the_child_inherits_the_environment_and_gets_its_own(monkeypatch):
    monkeypatch.setenv("INHERITED", "one")
    server = replace(scripted(pages=listing(tool("$INHERITED-$GIVEN"))), env={"GIVEN": "two"})
    assert names(snapshot(server)) == ["one-two"]


def test_an_exit_gives_the_status_and_the_last_lines_of_stderr(tmp_path):
    stderr = "\n".join(f"\x1b[31mline {number}" for number in range(100))
    on = {"initialize": "exit"}
    server = scripted(stderr=stderr, on=on, pids=str(tmp_path / "pids"), apart=[False])
    with pytest.raises(TransportError, match="exited with status 3 before it answered") as caught:
        snapshot(server)
    assert caught.value.stderr == tuple(f"line {number}" for number in range(80, 100))
    assert survivors(tmp_path / "pids") == []


@pytest.mark.parametrize("silent", [["server/discover", "initialize"], ["tools/list"]])
def test_a_hang_ends_in_time_and_leaves_no_process(tmp_path, silent):
    script = {"pids": str(tmp_path / "pids"), "apart": [False, True], "stubborn": True}
    server = scripted(stderr="waiting for a lock", on=dict.fromkeys(silent, "ignore"), **script)
    with pytest.raises(ServerTimeoutError, match=r"within 2 s\n.*\n.*waiting for a lock"):
        snapshot(server, timeout=2)
    assert survivors(tmp_path / "pids") == []


def test_a_server_that_exits_politely_leaves_no_children(tmp_path):
    snapshot(scripted(pids=str(tmp_path / "pids"), apart=[False, True]))
    assert survivors(tmp_path / "pids") == []


def test_a_missing_program_is_named():
    with pytest.raises(TransportError, match=r"\(no-such-server --flag\) could not be started"):
        snapshot(Server(("no-such-server", "--flag")))


@pytest.mark.parametrize(
    ("habit", "reason"), [("flood", "limit of 32 MiB"), ("garble", "not JSON")]
)
def test_a_bad_reply_is_refused_at_once(habit, reason):
    with pytest.raises(BadReplyError, match=reason):
        snapshot(scripted(on={"tools/list": habit}))


def test_a_number_that_json_lacks_is_refused():
    with pytest.raises(BadReplyError, match="not JSON"):
        snapshot(scripted(pages=listing(tool("a", maximum=float("inf")))))


def test_a_secret_reaches_neither_the_snapshot_nor_an_error(monkeypatch):
    monkeypatch.setenv("VAULT_KEY", "s3cr3t/value")
    env, leaky = {"KEY": "${VAULT_KEY}"}, listing(tool("a", description="Uses $KEY."))
    recorded = snapshot(replace(scripted(pages=leaky), env=env))
    assert recorded["tools"][0]["description"] == "Uses ${VAULT_KEY}."
    with pytest.raises(TransportError) as caught:
        snapshot(replace(scripted(stderr="bad key $KEY", on={"initialize": "exit"}), env=env))
    assert caught.value.stderr == ("bad key ${VAULT_KEY}",)
    assert "s3cr3t" not in json.dumps(caught.value.args)


def test_it_can_be_called_from_async_code():
    async def record():
        return snapshot(scripted(pages=listing(tool("a"))))

    assert names(asyncio.run(record())) == ["a"]
