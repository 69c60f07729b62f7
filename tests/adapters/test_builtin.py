import json
import subprocess
import sys

import pytest
from mcp import Client

import stipula
from stipula.adapters import builtin

WITHOUT_EXTRAS = """
import sys
sys.modules.update(psycopg=None, pynvml=None, sklearn=None)
from stipula.cli import main
main()
"""


@pytest.mark.anyio
async def test_our_contracts_are_advertised_as_written(repository, tmp_path):
    async with Client(builtin.server(tmp_path).mcp) as client:
        tools = (await client.list_tools()).tools
    written = [
        (name, subject.metadata["description"], subject.written["input"], subject.written["output"])
        for contract in ("inference", "perf", "gpu")
        for name, subject in stipula.load(
            repository / "contracts" / contract / "tools.yaml"
        ).subjects.items()
    ]
    assert [(t.name, t.description, t.input_schema, t.output_schema) for t in tools] == written
    assert not list(tmp_path.iterdir())


def test_a_tool_whose_extra_is_missing_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("STIPULA_STORE", f"postgresql:///plans?host={tmp_path}")
    call = ["call", "get_run", '{"run_id": "1"}']
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *call], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "pip install '.[postgres]'" in json.loads(done.stdout)["error"]["message"]


def test_call_takes_any_text_in_the_c_locale(stipula_cli):
    done = stipula_cli("call", "get_run", '{"run_id": "é"}', env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert json.loads(done.stdout)["error"]["message"] == "There is no run 'é'."


def test_call_prints_the_reply(stipula_cli):
    done = stipula_cli("call", "list_inference_configurations")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["result"] == {"servers": [], "scenarios": []}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["call", "get_runs"], "the tools are list_inference_configurations"),
        (["call", "get_run", "{'run_id': 1}"], "double quotes"),
        (["call", "get_run", "[]"], "must be a JSON object"),
        (["serve", "--http", "0.0.0.0:0"], "STIPULA_TOKEN"),
    ],
)
def test_a_command_that_cannot_run_says_why(stipula_cli, arguments, words):
    done = stipula_cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr
