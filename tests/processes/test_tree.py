import sys

import anyio
import pytest

from stipula.processes import tree
from stipula.processes.command import Command, StartError, inherited
from tests.processes.liveness import wait_until_gone

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["under a reaper", "as on Windows"])
def open_tree(request, monkeypatch):
    if request.param == "as on Windows":
        monkeypatch.setattr(tree, "_start_under_reaper", tree._start_directly)
    return tree.open_tree


async def test_a_child_can_be_talked_to_and_sees_its_input_end(open_tree):
    async with open_tree(Command(["cat"], inherited("PATH")), stdin=True) as child:
        await child.stdin.send(b"hello")
        assert await child.stdout.receive() == b"hello"
        await child.stdin.aclose()
        assert [await child.wait(), await child.wait(), child.returncode] == [0, 0, 0]


async def test_a_closed_output_ends_while_the_child_lives(open_tree):
    script = "import os, time; os.close(1); time.sleep(300)"
    async with open_tree(Command([sys.executable, "-Sc", script])) as child:
        with anyio.fail_after(60), pytest.raises(anyio.EndOfStream):
            await child.stdout.receive()
    assert wait_until_gone(child.pid)


async def test_descendants_end_with_the_block(open_tree):
    command = Command(["sh", "-c", "setsid sleep 300 & echo $!; wait"], inherited("PATH"))
    async with open_tree(command) as child:
        grandchild = int(await child.stdout.receive())
    assert wait_until_gone(grandchild)


async def test_an_absent_program_is_named(open_tree):
    with pytest.raises(StartError, match="cannot start no-such-program"):
        async with open_tree(Command(["no-such-program"])):
            pass
