"""Real benchmark clients against a real llama-server, from plan to metrics: `make test-live`."""

import json
import socket

import anyio
import pytest
import tomlkit

from scripts.live.parts import AIPERF, LLAMA, MODEL, OTHER_CLIENTS
from tests.adapters.serve.clients import connect

pytestmark = pytest.mark.live

REQUESTS = 8
CLIENTS = {
    "aiperf": (AIPERF, "aiperf"),
    "vllm_bench": (OTHER_CLIENTS, "vllm"),
    "sglang_bench": (OTHER_CLIENTS, "python"),
}


def configuration(provider, executable, port):
    command = [
        str(LLAMA.folder / "bin" / "llama-server"),
        *("--model", str(MODEL.folder / "model.gguf"), "--alias", "smol"),
        *("--host", "127.0.0.1", "--port", str(port)),
        *("--ctx-size", "2048", "--parallel", "2", "--threads", "1", "--offline", "--no-ui"),
    ]
    server = {"base_url": f"http://127.0.0.1:{port}", "model": "smol", "command": command}
    scenario = {
        "server": "local",
        "provider": provider,
        "executable": str(executable),
        "tokenizer": str(MODEL.folder),
        "requests": REQUESTS,
        "concurrency": 2,
        "input_tokens": 32,
        "output_tokens": 16,
    }
    return {"inference": {"servers": {"local": server}, "scenarios": {"smoke": scenario}}}


async def benchmark(folder):
    async with connect("stdio", folder) as client:

        async def call(tool, **arguments):
            reply = await client.call_tool(tool, arguments)
            assert not reply.is_error, reply.content
            return reply.structured_content["result"]

        plan = await call("plan_inference_scenario", scenario_name="smoke")
        run = await call(
            "run_inference_scenario",
            plan_token=plan["plan_token"],
            expected_plan_id=plan["plan_id"],
        )
        return await call("get_run", run_id=run["run_id"])


@pytest.mark.parametrize("provider", CLIENTS)
def test_from_plan_to_metrics(provider, tmp_path, free_tcp_port):
    part, program = CLIENTS[provider]
    if part is OTHER_CLIENTS and not part.installed:
        pytest.skip("`make test-live LIVE_FLAGS=--all` installs the vLLM and SGLang clients")
    settings = configuration(provider, part.folder / "bin" / program, free_tcp_port)
    (tmp_path / "stipula.toml").write_text(tomlkit.dumps(settings), "utf-8")

    run = anyio.run(benchmark, tmp_path)

    metrics = run["metrics"]
    print(f"\n{provider}: {json.dumps(metrics)}")
    assert run["status"] == "succeeded"
    assert (metrics["completed_requests"], metrics["failed_requests"]) == (REQUESTS, 0)
    assert 0 < metrics["request_throughput"] < metrics["output_token_throughput"]
    first_token, whole = metrics["time_to_first_token_ms"], metrics["request_latency_ms"]
    assert 0 < first_token["p50"] <= first_token["p99"]
    assert first_token["p50"] < whole["p50"] <= whole["p99"]
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", free_tcp_port)), "llama-server was left running"
