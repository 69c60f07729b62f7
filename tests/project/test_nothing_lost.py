"""Kills and full disks in the middle of a write, and two runs at once."""

import itertools
import os
import signal
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.project.orders import configure, order
from tests.scratch import contents, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and resource limits")

KILL_AT_RENAME = """
import os, signal, sys
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    if event == "os.rename" and ".stipula" not in str(arguments[1]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""
# Past this limit a write fails part-way, as on a full disk.
SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
COMMANDS = [("regen",), ("release", "orders")]


def stipula_with(prelude, *arguments):
    program = f"{prelude}\nfrom stipula.cli import main\nmain()"
    command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def edited(tmp_path, run):
    configure(write(tmp_path, {"order.json": order()}), top='models = "m"\nchangelog = "docs"')
    run("release", "orders")
    return contents(write(tmp_path, {"order.json": order(50)}))


def restore(root, files):
    for name in contents(root).keys() - files.keys():
        (root / name).unlink()
    write(root, {name: data.decode() for name, data in files.items()})


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_any_step_leaves_whole_files_and_the_next_run_recovers(
    tmp_path, run, edited, command
):
    run(*command)
    finished = contents(tmp_path)
    for step in itertools.count():
        restore(tmp_path, edited)
        if stipula_with(KILL_AT_RENAME, step, *command).returncode != -signal.SIGKILL:
            break
        now = contents(tmp_path)
        assert edited.keys() <= now.keys()
        assert all(data in (edited.get(name), finished[name]) for name, data in now.items())
        run(*command)
        assert contents(tmp_path) == finished
        assert not list(tmp_path.rglob("*.stipula-tmp"))
    assert step >= 2


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_changes_nothing(tmp_path, run, edited, command):
    result = stipula_with(SMALL_DISK, *command)
    assert result.returncode == 2
    assert "cannot be written" in result.stderr
    assert contents(tmp_path) == edited
    run(*command)
    run("regen", "--check")


def test_a_full_disk_keeps_the_old_snapshot(tmp_path, repository, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"tools.json": "old"}))
    server = (sys.executable, "-B", repository / "examples/shop_server.py")
    result = stipula_with(SMALL_DISK, "snapshot", "-o", "tools.json", "--", *server)
    assert "tools.json: cannot be written" in result.stderr
    killed = stipula_with(KILL_AT_RENAME, 0, "snapshot", "-o", "tools.json", "--", *server)
    assert killed.returncode == -signal.SIGKILL
    assert contents(tmp_path) == {"tools.json": b"old"}


def test_runs_at_once_agree(run, edited):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: stipula_with("", "regen"), range(3)))
    assert [result.returncode for result in results] == [0, 0, 0]
    run("regen", "--check")


def test_two_inits_at_once_keep_both_contracts(tmp_path):
    names = ["orders", "invoices"]
    for name in names:
        (tmp_path / f"{name}.json").write_text('{"type": "object", "properties": {"id": {}}}')
    commands = [[sys.executable, "-m", "stipula", "init", f"{name}.json"] for name in names]
    children = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    assert [child.wait() for child in children] == [0, 0]
    configuration = tomllib.loads((tmp_path / "stipula.toml").read_text())
    assert configuration["contracts"].keys() == set(names)
    assert all((tmp_path / f"docs/changelog/{name}.md").exists() for name in names)
