import asyncio
import os
import signal
import subprocess
import sys
from dataclasses import replace

import anyio
import psutil
import pytest

from stipula.processes.command import Command, StartError, inherited
from stipula.processes.supervisor import run, supervise
from stipula.processes.tree import open_tree
from tests.processes.liveness import is_alive, wait_until_gone

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc and setsid"),
]

# A child, a grandchild, and a daemon that leaves the session and its parent. All ignore SIGTERM.
STUBBORN_FAMILY = """
trap '' TERM
sleep 300 & echo $! >> started
(setsid sh -c 'echo $$ >> started; exec sleep 300' &)
echo $$ >> started
until [ $(wc -l < started) = 3 ]; do sleep 0.01; done
mv started pids
"""


def shell(script, **options):
    return Command(["sh", "-c", script], env=inherited("PATH"), **options)


@pytest.fixture
def family(tmp_path):
    return shell(STUBBORN_FAMILY + "wait", cwd=tmp_path, grace_seconds=0.1)


async def appearance_of(path):
    with anyio.fail_after(60):
        while not path.exists():
            await anyio.sleep(0.01)


async def pids_of(family):
    await appearance_of(family.cwd / "pids")
    pids = [int(line) for line in (family.cwd / "pids").read_text().split()]
    assert len(pids) == 3
    return pids


async def test_gives_status_and_output():
    finished = await run(shell(r"printf 'caf\303\251\377'; echo why >&2; exit 3"))
    assert (finished.ending, finished.returncode, finished.succeeded) == ("exited", 3, False)
    assert (finished.stdout, finished.tail()) == ("café\ufffd", "why")


async def test_child_has_only_the_chosen_environment_and_no_input(monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    chosen = {**inherited("PATH", "NOT_SET_ANYWHERE"), "NAME": "a b"}
    finished = await run(Command(["env"], env=chosen))
    assert dict(line.split("=", 1) for line in finished.stdout.splitlines()) == chosen
    assert (await run(shell("cat"), timeout_seconds=60)).succeeded


async def test_child_leads_its_own_group():
    async with supervise(shell("sleep 300")) as child:
        assert child.running
        assert os.getpgid(child.pid) == child.pid
    assert not child.running


@pytest.mark.parametrize(
    ("argv", "cwd", "cause"),
    [
        (["no-such-program"], None, "No such file"),
        (["/"], None, "Permission denied"),
        (["/bin/sh"], "/no/such/folder", "/no/such/folder"),
        (["/bin/sh", "a\0b"], None, "null byte"),
    ],
)
async def test_failure_to_start_names_the_cause(argv, cwd, cause):
    with pytest.raises(StartError, match=cause):
        await run(Command(argv, cwd=cwd))


async def test_overflow_stops_the_child():
    finished = await run(shell("yes", max_output_bytes=1000))
    assert (finished.ending, len(finished.stdout)) == ("overflowed", 1000)


async def test_overflow_of_a_child_that_exits_at_once_is_still_reported():
    finished = await run(shell("printf 12345", max_output_bytes=4))
    assert (finished.ending, finished.succeeded) == ("overflowed", False)


async def test_a_server_may_overflow_and_keeps_its_tail():
    finished = await run(shell("seq 100000", max_output_bytes=7, stop_on_overflow=False))
    assert (finished.succeeded, finished.stdout) == (True, "100000\n")
    assert (finished.stdout_bytes, finished.stderr_bytes) == (588895, 0)


async def test_lines_are_streamed_without_counting_against_the_cap():
    lines = []
    finished = await run(shell("seq 100000", max_output_bytes=10, on_line=lines.append))
    assert finished.succeeded
    assert lines == [str(number) for number in range(1, 100001)]


async def test_an_error_in_a_line_reader_stops_the_child():
    with pytest.raises(ValueError, match="invalid literal"):
        await run(shell("yes", on_line=int))


async def test_the_stop_signal_comes_first_and_may_be_answered_at_length(tmp_path):
    script = "trap 'seq 100000; exit 7' INT; touch ready; while :; do sleep 0.01; done"
    command = shell(script, cwd=tmp_path, stop_signal=signal.SIGINT, grace_seconds=60)
    async with supervise(command) as child:
        await appearance_of(tmp_path / "ready")
        finished = await child.stop()
        assert await child.stop() == finished
    assert (finished.ending, finished.returncode) == ("stopped", 7)
    assert finished.stdout.endswith("100000\n")


async def test_nothing_is_left_after_a_timeout(family):
    async with supervise(family) as child:
        pids = await pids_of(family)
        finished = await child.wait(timeout_seconds=0.01)
        assert not any(map(is_alive, pids))
    assert (finished.ending, finished.returncode) == ("timed_out", -signal.SIGKILL)


async def test_nothing_is_left_after_the_child_exits(family):
    finished = await run(replace(family, argv=["sh", "-c", STUBBORN_FAMILY]))
    assert finished.succeeded
    assert not any(map(is_alive, await pids_of(family)))


async def test_nothing_is_left_after_a_cancelled_scope(family):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run, family)
        pids = await pids_of(family)
        tasks.cancel_scope.cancel()
    assert not any(map(is_alive, pids))


async def test_nothing_is_left_after_a_cancelled_task(family):
    task = asyncio.create_task(run(family))
    pids = await pids_of(family)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not any(map(is_alive, pids))


async def test_nothing_is_left_after_a_task_is_cancelled_while_it_cleans_up(family):
    pids, leaving = [], asyncio.Event()

    async def visit():
        async with open_tree(family):
            pids.extend(await pids_of(family))
            leaving.set()

    task = asyncio.create_task(visit())
    await leaving.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not any(map(is_alive, pids))


def test_a_shielded_stop_ends_when_the_loop_shuts_down(family):
    pids = []

    async def serve():
        async with supervise(family) as child:
            try:
                await anyio.sleep_forever()
            finally:
                with anyio.fail_after(30, shield=True):
                    await child.stop()
                pids.extend(map(int, (family.cwd / "pids").read_text().split()))

    async def leave_it_running():
        task = asyncio.create_task(serve())
        await pids_of(family)
        return task

    assert asyncio.run(leave_it_running()).cancelled()
    assert pids
    assert not any(map(is_alive, pids))


@pytest.mark.parametrize("seconds", [0, 0.001, 0.01, 0.03, 0.1])
async def test_nothing_is_left_after_a_cancellation_during_the_start(seconds):
    before = set(psutil.Process().children(recursive=True))
    with anyio.move_on_after(seconds) as scope:
        await run(shell("sleep 300", grace_seconds=0.1))
    assert scope.cancelled_caught
    assert set(psutil.Process().children(recursive=True)) <= before


async def test_an_error_in_the_block_comes_out_as_it_is(family):
    with pytest.raises(KeyError):
        async with supervise(family):
            pids = await pids_of(family)
            raise KeyError
    assert not any(map(is_alive, pids))


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
async def test_nothing_is_left_after_our_own_sigkill(family, kill):
    script = (
        "import anyio, sys; from stipula.processes.command import Command, inherited\n"
        "from stipula.processes.supervisor import run\n"
        "anyio.run(run, Command(sys.argv[1:], inherited('PATH'), grace_seconds=0.1))"
    )
    argv = [sys.executable, "-c", script, *family.argv]
    with subprocess.Popen(argv, cwd=family.cwd, start_new_session=True) as owner:
        await pids_of(family)
        everyone = [each.pid for each in psutil.Process(owner.pid).children(recursive=True)]
        kill(owner.pid, signal.SIGKILL)
    assert len(everyone) >= 4
    assert all(map(wait_until_gone, everyone))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
async def test_the_group_ends_when_its_reaper_is_killed(tmp_path, number):
    command = shell("sleep 300 & echo $! > new; mv new pid; wait", cwd=tmp_path)
    async with supervise(command) as child:
        await appearance_of(tmp_path / "pid")
        psutil.Process(child.pid).parent().send_signal(number)
        assert (await child.wait()).returncode == -number
    assert wait_until_gone(child.pid)
    assert wait_until_gone(int((tmp_path / "pid").read_text()))


async def test_a_passed_descriptor_is_held_by_the_child_alone():
    reader, writer = os.pipe()
    script = f"import os, time; os.write({writer}, b'hi'); os.close({writer}); time.sleep(300)"
    async with supervise(Command([sys.executable, "-Sc", script], pass_fds=[writer])):
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            assert pipe.read() == b"hi"


async def test_no_descriptor_leaks():
    await run(shell("true"))
    before = psutil.Process().num_fds()
    await run(shell("true"))
    with pytest.raises(StartError):
        await run(Command(["no-such-program"]))
    await anyio.sleep(0.05)
    assert psutil.Process().num_fds() <= before
