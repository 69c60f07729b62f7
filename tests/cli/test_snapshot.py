import json
import signal
import subprocess
import sys
import time

import pytest

from tests.connections.scripts import command, listing, scripted_over_http, survivors, tool


def test_it_prints_the_snapshot_and_warns_on_stderr(stipula_cli):
    done = stipula_cli("snapshot", "--", *command(pages=listing(tool("a")), stdout="Ready\n"))
    assert (done.returncode, json.loads(done.stdout)["tools"]) == (0, [tool("a")])
    assert done.stderr.startswith("warning: ") and done.stderr.endswith("message: Ready\n")


def test_a_failure_exits_2_and_keeps_the_old_file(stipula_cli, tmp_path):
    (tmp_path / "tools.json").write_text("before")
    server = command(stderr="no database", on={"tools/list": "exit"})
    done = stipula_cli("snapshot", "-o", "tools.json", "--", *server)
    assert done.returncode == 2
    assert done.stderr.endswith("Its last lines on stderr:\n  | no database\n")
    assert (tmp_path / "tools.json").read_text() == "before"


def test_a_header_comes_from_the_environment(stipula_cli, tmp_path):
    header, env = "Authorization: Bearer ${TOKEN}", {"TOKEN": "t0ps3cret"}
    with scripted_over_http(authorization="Bearer t0ps3cret", pages=listing(tool("a"))) as url:
        done = stipula_cli(
            "snapshot", "-o", "new/t.json", "--url", url, "--header", header, env=env
        )
    assert (done.stdout, done.stderr) == ("Saved 1 tool to new/t.json\n", "")
    assert json.loads((tmp_path / "new/t.json").read_text())["tools"] == [tool("a")]


@pytest.mark.parametrize("header", ["Authorization: Bearer t0ps3cret", "t0ps3cret"])
def test_a_literal_header_is_refused_and_not_repeated(stipula_cli, header):
    done = stipula_cli("snapshot", "--url", "${NO_SUCH_URL}", "--header", header)
    assert done.returncode == 2
    assert "${TOKEN}" in done.stderr and "t0ps3cret" not in done.stderr


def test_with_no_target_it_refreshes_the_project(stipula_cli, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps({"tools": [tool("old")], "capabilities": {}}))
    server = json.dumps(command(pages=listing(tool("new"))))
    table = f'[contracts.tools]\nsource = "tools.json"\nserver = {{ command = {server} }}\n'
    (tmp_path / "stipula.toml").write_text(table)
    assert stipula_cli("snapshot").stdout == "Saved tools.json\n"
    assert json.loads((tmp_path / "tools.json").read_text())["tools"] == [tool("new")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_snapshot_leaves_no_process(tmp_path, number):
    pids = tmp_path / "pids"
    server = command(pids=str(pids), apart=[True], stubborn=True, delay=600)
    arguments = [sys.executable, "-m", "stipula", "snapshot", "--timeout", "120", "--", *server]

    def accept_interrupts():  # a shell's background jobs ignore them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, preexec_fn=accept_interrupts
    ) as process:
        while process.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.05)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert survivors(pids) == []


def test_a_command_without_the_dashes_is_explained(stipula_cli):
    done = stipula_cli("snapshot", "python", "-m", "acme.server")
    assert done.returncode == 2 and "goes after --" in done.stderr
