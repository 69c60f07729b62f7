import os
import sys
from datetime import UTC, datetime

import anyio
import pytest

pytestmark = pytest.mark.anyio

DRIFTS = {
    "scenario": lambda lab: lab.scenario.update(requests=9),
    "scenario gone": lambda lab: lab.table["scenarios"].clear(),
    "server": lambda lab: lab.server["command"].append("--fast"),
    "server gone": lambda lab: lab.table["servers"].clear(),
    "executable": lambda lab: lab.client.write_text(lab.client.read_text().replace("done", "DONE")),
    "executable gone": lambda lab: lab.client.unlink(),
    "oracle's script": lambda lab: (lab.root / "check.py").write_text("print()"),
    "provider's version": lambda lab: install_vllm(lab.root, "0.36.0"),
}


def install_vllm(prefix, version):
    folder = prefix / "lib" / "python3.11" / "site-packages" / f"vllm-{version}.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text(f"Name: vllm\nVersion: {version}\n")


async def test_the_list_shows_what_is_configured_with_its_defaults(lab):
    listed = await lab.result("list_inference_configurations")
    assert listed["servers"] == [{"name": "local", "managed": True, **lab.server}]
    defaults = {"requests": 8, "concurrency": 1, "input_tokens": 32, "output_tokens": 16, "seed": 0}
    assert listed["scenarios"] == [
        {"name": "smoke", "tokenizer": "smol", "oracle": None, **defaults, **lab.scenario}
    ]


async def test_planning_starts_nothing_and_equal_plans_share_an_id(lab):
    first, second, longer = await lab.plan(), await lab.plan(), await lab.plan(timeout_seconds=900)
    assert first["plan_id"] == second["plan_id"] != longer["plan_id"]
    assert first["plan_token"] != second["plan_token"]
    assert not lab.pids()
    assert not (lab.root / ".stipula" / "runs").exists()


async def test_the_tokens_lifetime_is_not_the_runs_timeout(lab):
    lab.table["token_ttl_seconds"] = 5000
    lab.save()
    plan = await lab.plan(timeout_seconds=1)
    lifetime = datetime.fromisoformat(plan["expires_at"]) - datetime.now(UTC)
    assert plan["timeout_seconds"] == 1
    assert 4900 < lifetime.total_seconds() <= 5000


async def test_an_expired_plan_carries_the_call_that_plans_again(lab):
    lab.table["token_ttl_seconds"] = 0.001
    lab.save()
    plan = await lab.plan(timeout_seconds=30)
    await anyio.sleep(0.01)
    error = (await lab.run(plan))["error"]
    recovery = error["recovery"]
    assert error["code"] == "PLAN_TOKEN_EXPIRED"
    assert recovery["arguments"] == {"scenario_name": "smoke", "timeout_seconds": 30}
    again = await lab.result(recovery["tool_name"], **recovery["arguments"])
    assert again["plan_id"] == plan["plan_id"]


@pytest.mark.parametrize("drift", DRIFTS)
async def test_a_change_to_what_the_plan_depends_on_is_a_conflict(lab, drift):
    (lab.root / "check.py").write_text("")
    lab.scenario["oracle"] = [sys.executable, "check.py"]
    lab.save()
    plan = await lab.plan()
    DRIFTS[drift](lab)
    lab.save()
    error = (await lab.run(plan))["error"]
    assert error["code"] == "REVISION_CONFLICT"
    assert error["recovery"]["tool_name"] == "plan_inference_scenario"
    assert error["recovery"]["arguments"] == {"scenario_name": "smoke"}
    assert not lab.pids()


async def test_an_unrelated_edit_is_none(lab):
    plan = await lab.plan()
    lab.table["token_ttl_seconds"] = 1
    lab.table["scenarios"]["half written"] = {"server": "nowhere"}
    lab.scenario["requests"] = 8
    lab.save()
    os.utime(lab.client, (0, 0))
    assert (await lab.run(plan))["ok"]


async def test_wrong_tokens_and_ids_get_replies_that_flameoxs_clients_accept(lab):
    unknown = (await lab.run({"plan_token": "0" * 64}))["error"]
    assert unknown["code"] == "PLAN_TOKEN_UNKNOWN"
    assert unknown["recovery"]["tool_name"] == "list_inference_configurations"
    assert (await lab.run({"plan_token": "short"}))["error"]["code"] == "INVALID_ARGUMENTS"
    plan = await lab.plan()
    mismatch = await lab.run(plan, expected_plan_id="sha256:" + "0" * 64)
    assert mismatch["error"]["code"] == "PLAN_ID_MISMATCH"
    assert (await lab.run(plan, expected_plan_id=plan["plan_id"]))["ok"]


@pytest.mark.parametrize(
    ("table", "key", "value", "words"),
    [
        ("server", "base_url", "http://192.0.2.1:8080", "loopback"),
        ("server", "base_url", "http://127.0.0.1.invalid", "loopback"),
        ("server", "base_url", "http://127.0.0.1@elsewhere.invalid", "loopback"),
        ("server", "base_url", "http://0.0.0.0:8080", "loopback"),
        ("server", "base_url", "https://127.0.0.1", "plain HTTP"),
        ("server", "base_url", "http://127.0.0.1:99999", "Port out of range"),
        ("server", "command", "llama-server -m x", "list"),
        ("server", "model", "--trust-remote-code", "option"),
        ("scenario", "provider", "wrk", "vllm_bench"),
        ("scenario", "requests", 0, "greater than or equal to 1"),
        ("scenario", "requests", True, "integer"),
        ("scenario", "request", 8, "unknown key"),
        ("scenario", "server", "other", "[inference.servers.other]"),
        ("table", "token_ttl_seconds", float("nan"), "token_ttl_seconds"),
    ],
)
async def test_a_fault_in_the_configuration_is_named_with_its_line(lab, table, key, value, words):
    getattr(lab, table)[key] = value
    lab.save()
    lines = (lab.root / "stipula.toml").read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, 1) if text.startswith(f"{key} =")]
    error = (await lab.call("list_inference_configurations"))["error"]
    assert error["code"] == "WORKSPACE_INVALID"
    assert f"stipula.toml:{line}" in error["message"]
    assert words in error["message"]


async def test_what_is_missing_is_named(lab):
    error = (await lab.call("plan_inference_scenario", scenario_name="fire"))["error"]
    assert error["details"] == {"scenarios": ["smoke"]}
    lab.client.chmod(0o644)
    assert "bin/vllm is not an executable file" in (await lab.refusal_to_plan())["message"]
    (lab.root / "stipula.toml").unlink()
    assert (await lab.refusal_to_plan())["code"] == "WORKSPACE_NOT_FOUND"


async def test_a_program_comes_from_path_and_its_link_is_kept(lab, monkeypatch):
    (lab.root / "bin" / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(lab.root / "bin"))
    del lab.scenario["executable"]
    lab.scenario["provider"] = "sglang_bench"
    lab.save()
    assert (await lab.plan())["command"][0] == str(lab.root / "bin" / "python3")


async def test_an_oracle_may_be_one_text(lab):
    lab.scenario["oracle"] = "sh -c 'exit 0'"
    lab.save()
    listed = await lab.result("list_inference_configurations")
    assert listed["scenarios"][0]["oracle"] == ["sh", "-c", "exit 0"]
