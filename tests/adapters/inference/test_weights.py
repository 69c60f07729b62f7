import os
import subprocess
import sys

import anyio
import pytest

from stipula.adapters.inference.programs import LARGE_FILE_BYTES, digest_file
from tests.scratch import write

pytestmark = pytest.mark.anyio

FILES = {
    "smol.gguf": "weights",
    "big-00001-of-00002.gguf": "first",
    "big-00002-of-00002.gguf": "second",
    "blobs/sha256-1f": "weights",
    "model/model.safetensors": "weights",
    "model/config.json": "{}",
    "hub/models--acme--smol/snapshots/1f/model.safetensors": "weights",
    "volume/deep/weights": "weights",
    "words/tokenizer.json": "{}",
    "serve.sh": 'exec llama-server -m "smol.gguf"',
    "serve.yaml": "model: model",
    "server.log": "",
}


async def conflict(lab, changed):
    lab.save()
    plan = await lab.plan()
    (lab.root / changed).write_text("another")
    assert (await lab.plan())["plan_id"] != plan["plan_id"]
    error = (await lab.run(plan))["error"]
    assert error["code"] == "REVISION_CONFLICT"
    return error["details"]["changed"]


@pytest.fixture(autouse=True)
def files(lab, monkeypatch):
    write(lab.root, FILES)
    monkeypatch.setenv("HF_HUB_CACHE", str(lab.root / "hub"))


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        (["-m", "smol.gguf"], "smol.gguf"),
        (["--model=smol.gguf"], "smol.gguf"),
        (["-m", "big-00001-of-00002.gguf"], "big-00002-of-00002.gguf"),
        (["--model", "blobs/sha256-1f"], "blobs/sha256-1f"),
        (["serve", "model"], "model/model.safetensors"),
        (["serve", "model"], "model/config.json"),
        (["serve", "model"], "model/added.safetensors"),
        (["serve", "acme/smol"], "hub/models--acme--smol/snapshots/1f/model.safetensors"),
        (["-c", "cd . && llama-server -m 'smol.gguf'"], "smol.gguf"),
        (["serve.sh"], "smol.gguf"),
        (["--config", "serve.yaml"], "model/model.safetensors"),
    ],
)
async def test_other_weights_are_a_conflict(lab, words, changed):
    lab.server["command"] += words
    assert await conflict(lab, changed) == ["weights"]
    assert not lab.pids()


async def test_listed_weights_count_and_must_exist(lab):
    lab.server["weights"] = ["volume"]
    assert await conflict(lab, "volume/deep/weights") == ["weights"]
    lab.server["weights"] = ["gone"]
    lab.save()
    assert "gone does not exist" in (await lab.refusal_to_plan())["message"]


async def test_a_tokenizers_folder_counts(lab):
    lab.scenario["tokenizer"] = "words"
    assert await conflict(lab, "words/tokenizer.json") == ["tokenizer"]


async def test_the_weights_of_a_running_server_are_found_by_its_port(lab):
    command = [*lab.server.pop("command"), "-m", "smol.gguf"]
    lab.save()
    with subprocess.Popen(command, cwd=lab.root) as server:
        try:
            with anyio.fail_after(60):
                while await lab.refusal_to_plan():
                    await anyio.sleep(0.02)
            assert await conflict(lab, "smol.gguf") == ["weights"]
        finally:
            server.kill()


async def test_other_files_and_words_of_the_command_do_not_count(lab):
    lab.server["command"] += ["-m", "smol.gguf", "--log-file", "server.log", "x" * 5000, sys.prefix]
    lab.save()
    plan = await lab.plan()
    write(lab.root, {"server.log": "started", "big-00001-of-00002.gguf": "another"})
    os.utime(lab.root / "smol.gguf", (0, 0))
    assert (await lab.run(plan))["error"] is None


def test_a_large_file_is_read_again_even_with_its_size_and_date_put_back(tmp_path):
    with (path := tmp_path / "large.gguf").open("wb", buffering=0) as file:
        file.truncate(LARGE_FILE_BYTES)
        os.utime(path, (0, 0))
        before = digest_file(path)
        file.write(b"x")
    os.utime(path, (0, 0))
    assert digest_file(path) != before
