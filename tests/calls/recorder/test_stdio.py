import asyncio
import json
import signal
import subprocess
import sys
from importlib.resources import files

import jsonschema_rs
import pytest
from mcp import Client, StdioServerParameters

from tests.calls.recorded.shop import STRING, read_calls, record
from tests.connections.scripts import command, listing, survivors, tool
from tests.published_servers import everything_server, time_server

PYTHON = [sys.executable, "-I", "-S", "-c"]


def recorder(path, *server):
    return [sys.executable, "-m", "stipula", "record", "-o", str(path), "--", *server]


def request(number, method="tools/call", **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


def test_the_official_client_works_through_it_with_a_published_server(tmp_path):
    path, progress = tmp_path / "calls.jsonl", []
    program, *arguments = recorder(path, *everything_server())

    async def note(*report):
        progress.append(report)

    async def use():
        async with Client(StdioServerParameters(command=program, args=arguments)) as client:
            weather = await client.call_tool("get-structured-content", {"location": "Chicago"})
            slow = {"duration": 0.1, "steps": 2}
            await client.call_tool("trigger-long-running-operation", slow, progress_callback=note)
            await client.get_prompt("args-prompt", {"city": "Oslo"})
            await client.read_resource("demo://resource/dynamic/text/1")
            await client.call_tool("echo", {})
            return weather.structured_content

    weather = asyncio.run(use())
    first, slow, prompt, resource, failed = read_calls(path)
    assert first == {
        "subject": "get-structured-content",
        "input": {"location": "Chicago"},
        "output": weather,
    }
    assert progress and slow["structured"] is False and slow["output"][0]["type"] == "text"
    assert (prompt["subject"], prompt["input"]) == ("prompt:args-prompt", {"city": "Oslo"})
    assert resource["output"]["contents"] and failed["isError"]
    schema = json.loads(files("stipula").joinpath("schemas/calls.json").read_bytes())
    for line in path.read_text(encoding="utf-8").splitlines():
        jsonschema_rs.validate(schema, json.loads(line), validate_formats=True)
    assert path.stat().st_mode & 0o077 == 0


def test_calls_of_an_old_release_show_what_a_new_one_breaks(tmp_path, stipula_cli, shared_data):
    program, *arguments = recorder(tmp_path / "calls.jsonl", *time_server("oldest"))

    async def use():
        parameters = StdioServerParameters(command=program, args=arguments)
        async with Client(parameters, mode="legacy") as client:
            await client.call_tool("get_current_time", {"timezone": "UTC"})

    asyncio.run(use())
    old = shared_data / "servers/mcp-server-time/0.6.2.json"
    for dropped, status in (("convert_time", 0), ("get_current_time", 1)):
        kept = [one for one in json.loads(old.read_bytes())["tools"] if one["name"] != dropped]
        (tmp_path / "new.json").write_text(json.dumps(kept))
        done = stipula_cli("diff", old, "new.json", "--calls", "calls.jsonl", "--fail-on", "used")
        assert done.returncode == status


def test_bytes_stderr_and_the_status_pass_untouched_in_both_directions_at_once(tmp_path):
    echo = "import os\nwhile data := os.read(0, 999): os.write(1, data)\n"
    echo += "os.write(2, b'bye'); os._exit(7)"
    call = request(1, name="t", arguments={"a": 1.50}).encode()
    sent = (
        b"\xff\x00not json\r\n"
        + call
        + b"x" * 2**20
        + b'\n{"jsonrpc": "2.0", "id": [], "params": 1}'
    )
    done = subprocess.run(recorder(tmp_path / "c", *PYTHON, echo), input=sent, capture_output=True)
    assert (done.stdout == sent, done.stderr, done.returncode) == (True, b"bye", 7)
    assert read_calls(tmp_path / "c") == [{"subject": "t", "input": {"a": 1.5}}]


def test_secrets_are_masked_even_if_the_tools_are_listed_after_the_call(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "hunter3-from-the-environment")
    login = tool("login", inputSchema=record(user=STRING, word={"writeOnly": True}))
    server = command(pages=listing(login, login, 7))
    arguments = {"user": "$SHOP_API_KEY", "word": "hunter2"}
    sent = request(1, name="login", arguments=arguments) + request(2, "tools/list")
    done = subprocess.run(
        recorder(tmp_path / "c", *server), input=sent.encode(), capture_output=True
    )
    assert b"hunter2" in done.stdout and b"hunter3" in done.stdout
    (call,) = read_calls(tmp_path / "c")
    assert call["input"] == {"user": "$SHOP_API_KEY", "word": "<masked>"}
    assert call["output"] == {"user": "<masked>", "word": "<masked>"}


def test_several_recorders_append_to_one_file(tmp_path):
    path = tmp_path / "calls.jsonl"
    path.write_text('{"subject": "before", "input": {}}')
    processes = []
    for name in "ab":
        lines = (request(n, name=name, arguments={"n": n, "pad": "x" * 9000}) for n in range(100))
        (tmp_path / name).write_text(request("l", "tools/list") + "".join(lines))
        with (tmp_path / name).open() as sent:
            server = command(pages=listing(tool(name)))
            processes.append(
                subprocess.Popen(recorder(path, *server), stdin=sent, stdout=subprocess.DEVNULL)
            )
    assert [process.wait() for process in processes] == [0, 0]
    calls = read_calls(path)[1:]
    for name in "ab":
        assert [call["output"]["n"] for call in calls if call["subject"] == name] == list(
            range(100)
        )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_server_as_it_would_without_the_recorder(tmp_path, number):
    server = command(
        pids=str(tmp_path / "pids"), apart=[], on={"slow": "ignore"}, stubborn=number == 9
    )
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(recorder(tmp_path / "c", *server), **pipes, text=True) as process:
        process.stdin.write(request(1, name="slow") + request(2, "tools/list"))
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait() == -number
    assert survivors(tmp_path / "pids") == []
    assert len(read_calls(tmp_path / "c")) == (number == signal.SIGTERM)


def test_a_full_disk_does_not_disturb_the_traffic():
    sent = request(1, name="t", arguments={}).encode()
    done = subprocess.run(recorder("/dev/full", *command()), input=sent, capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["id"]) == (0, 1)
    assert b"could not be added to" in done.stderr
