import json
import socket
import sys
import threading
from pathlib import Path

import anyio
import jsonschema
import pytest
import tomlkit

from stipula.adapters import inference
from stipula.adapters.plans import Store
from stipula.adapters.serve import ToolServer
from tests.adapters.inference.model_server import model_server

HERE = Path(__file__).parent


class Lab:
    """A project with one server and one scenario, and the tools that serve it."""

    def __init__(self, root, flameox_reply):
        self.root = root
        self.flameox_reply = flameox_reply
        self.tools = ToolServer("lab", inference.toolset(root))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.server = {"base_url": f"http://127.0.0.1:{self.port}", "model": "smol"}
        self.scenario = {"server": "local", "provider": "vllm_bench", "executable": "bin/vllm"}
        self.table = {"servers": {"local": self.server}, "scenarios": {"smoke": self.scenario}}
        self.client = root / "bin" / "vllm"
        self.client.parent.mkdir(parents=True)
        self.client.write_text(f"#!{sys.executable} -S\n{(HERE / 'load_client.py').read_text()}")
        self.client.chmod(0o755)
        self.behave("well")
        self.manage("smol")

    def save(self):
        (self.root / "stipula.toml").write_text(tomlkit.dumps({"inference": self.table}))

    def manage(self, model):
        script = str(HERE / "model_server.py")
        self.server["command"] = [sys.executable, "-S", script, str(self.port), model]
        self.save()

    def behave(self, behaviour):
        (self.root / "behaviour").write_text(behaviour)

    def pids(self):
        return [int(pid) for file in self.root.glob("*.pid") for pid in file.read_text().split()]

    async def until_hanging(self):
        with anyio.fail_after(60):
            while len(self.pids()) < 3:
                await anyio.sleep(0.02)

    async def call(self, tool, **arguments):
        result = await self.tools.call(tool, arguments)
        assert result.is_error is not result.structured_content["ok"]
        if tool == "run_inference_scenario":
            self.flameox_reply.validate(result.structured_content)
        return result.structured_content

    async def result(self, tool, **arguments):
        reply = await self.call(tool, **arguments)
        assert reply["error"] is None
        return reply["result"]

    async def plan(self, **arguments):
        return await self.result("plan_inference_scenario", scenario_name="smoke", **arguments)

    async def refusal_to_plan(self):
        return (await self.call("plan_inference_scenario", scenario_name="smoke"))["error"]

    async def run(self, plan=None, **arguments):
        token = (plan or await self.plan())["plan_token"]
        return await self.call("run_inference_scenario", plan_token=token, **arguments)


@pytest.fixture(scope="session")
def flameox_reply(repository):
    """flameox 0.1.15's output schema: test_contract.py shows that our release equals it."""
    release = json.loads((repository / "contracts/inference/releases/0.1.15.json").read_text())
    return jsonschema.Draft202012Validator(release["contract"]["tools"][0]["outputSchema"])


@pytest.fixture
def lab(tmp_path, flameox_reply):
    lab = Lab(tmp_path / "my projé", flameox_reply)
    yield lab
    Store.for_project(lab.root).close()


@pytest.fixture
def existing(lab):
    """A server that is already running, and that the project only points to."""
    with model_server(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        lab.port = server.server_port
        lab.server["base_url"] = f"http://127.0.0.1:{lab.port}"
        del lab.server["command"]
        lab.save()
        yield server
        server.shutdown()
