import json
import os
import pty
import signal
import subprocess
import sys

import jsonschema
import pytest
from click.testing import CliRunner

from stipula.adapters.workbench import load_run
from stipula.cli import cli
from tests.adapters.workbench.faulty_server import FUSSY
from tests.adapters.workbench.suites import COMMAND, FAULTY, case, outcomes, run, saved, suite
from tests.processes.liveness import wait_until_gone


@pytest.fixture
def stipula_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(cli, ["test", *map(str, arguments)])


def test_exit_status_follows_the_selection_and_the_baseline(stipula_test, tmp_path):
    path = saved(
        tmp_path, suite(case("echo", tags=["quick"]), case("refuse"), case("write"), case("echo"))
    )
    assert stipula_test(path, "--save", "base.json").exit_code == 1
    assert stipula_test(path, "--tag", "quick").exit_code == 0
    assert stipula_test(path, "--case", "case-2", "--confirm").exit_code == 0
    nothing = stipula_test(path, "--case", "case-2")
    assert (nothing.exit_code, "Nothing ran." in nothing.stdout) == (1, True)
    untagged = stipula_test(path, "--tag", "quik")
    assert (untagged.exit_code, "Nothing ran." in untagged.stdout) == (1, True)
    assert "no test case has the tag 'quik'; there are ['quick']" in untagged.stderr
    known = stipula_test(path, "--baseline", "base.json", "--fail-fast", "--format", "json")
    assert known.exit_code == 0
    assert [test["status"] for test in json.loads(known.stdout)["tests"]] == ["unchanged"] * 4


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--probe"],
        ["suite.json", "--save", "./suite.json"],
        ["suite.json", "--concurrency", "51"],
        ["suite.json", "--case", "absent"],
        ["suite.json", "--baseline", "suite.json"],
        ["suite.json", "--idempotency-key", "short"],
        ["suite.json", "--", *COMMAND],
        ["--probe", "--confirm", "--", *COMMAND],
        ["--probe", "--", "./absent"],
    ],
)
def test_what_cannot_run_exits_2_and_calls_nothing(stipula_test, tmp_path, calls, arguments):
    saved(tmp_path, suite(case("echo")))
    assert (stipula_test(*arguments).exit_code, calls.tools()) == (2, [])


def test_a_server_that_exits_this_process_does_not_pass(stipula_cli, tmp_path):
    (tmp_path / "leaving.py").write_text(
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('leaving')\n"
        "@server.tool()\n"
        "async def leave():\n"
        "    print('bye')\n"
        "    raise SystemExit(0)\n"
    )
    server = {"transport": "inproc", "implementation": "leaving:server"}
    done = stipula_cli("test", saved(tmp_path, suite(case("leave"), server=server)), "--confirm")
    assert (done.returncode, done.stdout) == (2, "")
    assert "called SystemExit(0)" in done.stderr


def test_a_case_is_selected_by_any_id_in_the_c_locale(stipula_cli, tmp_path):
    path = saved(tmp_path, suite(case("echo", id="größe"), case("refuse")))
    done = stipula_cli("test", path, "--case", "größe", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert (done.returncode, "passed  größe" in done.stdout) == (0, True)


def test_a_key_holds_between_commands(stipula_test, tmp_path, calls):
    arguments = (
        saved(tmp_path, suite(case("echo"))),
        "--idempotency-key",
        "deploy-42",
        "--format",
        "json",
    )
    assert stipula_test(*arguments).stdout == stipula_test(*arguments).stdout
    assert calls.tools() == ["echo"]
    assert (tmp_path / ".stipula/.gitignore").read_text() == "*\n"


def test_a_key_tells_a_killed_run_from_a_live_one(stipula_test, tmp_path, calls):
    path = saved(tmp_path, suite(case("freeze"), timeoutMs=600_000))
    arguments = (path, "--idempotency-key", "deploy-42")
    with subprocess.Popen([sys.executable, "-m", "stipula", "test", *arguments]) as process:
        calls.wait_for("freeze")
        live = stipula_test(*arguments)
        process.kill()
    dead = stipula_test(*arguments)
    assert (live.exit_code, "has not ended" in live.stderr) == (2, True)
    assert (dead.exit_code, "was interrupted" in dead.stderr) == (2, True)
    assert calls.tools() == ["freeze"]
    assert wait_until_gone(*calls.pids())


def test_trace_takes_a_file_or_none(stipula_test, tmp_path):
    path = saved(tmp_path, suite(case("echo")))
    stipula_test(path, "--trace", "named.json")
    stipula_test("--trace", path)
    for trace in (tmp_path / "named.json", next(tmp_path.glob(".stipula/traces/*.json"))):
        events = json.loads(trace.read_text())["protocolEvents"]
        assert [each.get("method") for each in events[-2:]] == ["tools/call"] * 2
    assert (tmp_path / ".stipula/.gitignore").read_text() == "*\n"


def test_a_probe_reports_faults_as_cases_that_can_be_pasted(stipula_test, tmp_path, calls):
    tools = ["sound", "lax", "liar", "brittle", "write", "unmarked"]
    probed = stipula_test("--probe", "--save", "run.json", "--", *COMMAND, *tools)
    faults = [r for r in load_run(tmp_path / "run.json").results if r.status in ("failed", "error")]
    assert probed.exit_code == 1
    assert {(r.test_case.tool_name, r.test_case.tags[1], r.status) for r in faults} == {
        ("sound", "reach", "failed"),
        ("lax", "invalid", "failed"),
        ("liar", "valid", "failed"),
        ("brittle", "invalid", "error"),
    }
    assert set(calls.tools()) == set(tools[:4])
    pasted = probed.stdout[probed.stdout.index("testCases:") :].split("\n\n")[0]
    (tmp_path / "pasted.yaml").write_text(f"servers: {json.dumps({'server': FAULTY})}\n{pasted}")
    again = run(tmp_path / "pasted.yaml").results
    assert {r.status for r in again} == {"failed", "error"}
    assert [r.test_case.tool_name for r in again].count("liar") == 1, "each fault is given once"
    assert {r.test_case.tool_name for r in again} == set(tools[:4])


def test_a_probe_tries_the_valid_values_that_tools_forget(stipula_test, tmp_path):
    assert stipula_test("--probe", "--save", "run.json", "--", *COMMAND, "fussy").exit_code == 1
    results = load_run(tmp_path / "run.json").results
    sent = [each.test_case.arguments for each in results if "valid" in each.test_case.tags]
    assert all(map(jsonschema.Draft202012Validator(FUSSY).is_valid, sent))
    assert {each.assertions[-1].actual["count"] for each in results if each.status == "failed"} == {
        "zero",
        "negative",
        "empty",
        "not ASCII",
        "last choice",
    }


def test_ctrl_c_keeps_finished_results_and_a_terminal_sees_progress(tmp_path, calls):
    path = saved(tmp_path, suite(case("echo"), case("freeze"), case("echo"), timeoutMs=600_000))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "stipula", "test", path, "--format", "json"]
    environment = {**os.environ, "TERM": "xterm"}
    with (
        (tmp_path / "run.json").open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=terminal, env=environment) as process,
    ):
        os.close(terminal)
        shown = b""
        while b"1/3" not in shown:
            shown += os.read(screen, 4096)
        calls.wait_for("freeze")
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 1
    os.close(screen)
    finished = load_run(tmp_path / "run.json")
    assert finished.status == "cancelled"
    assert outcomes(finished) == ["passed", "error cancelled", "skipped cancelled"]
    assert not calls.survivors()
