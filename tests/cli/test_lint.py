import json

import pytest

from tests.lint.tools import taking, tool

BARE_ARRAY = taking({"type": "array", "description": "Tags."})


@pytest.fixture(autouse=True)
def source(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps([BARE_ARRAY, BARE_ARRAY | {"name": "other"}]))


def test_warnings_are_grouped_by_rule_and_pass(stipula_cli):
    done = stipula_cli("lint", "tools.json")
    assert done.returncode == 0
    assert done.stdout.count("array-without-items") == done.stdout.count("OpenAI") == 1
    assert done.stdout.count("is an array with no items") == 2


def test_a_named_client_and_a_baseline(stipula_cli, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps([BARE_ARRAY, tool(name="other")]))
    options = ["--client", "openai", "--baseline", "old.json", "--format", "json"]
    done = stipula_cli("lint", "tools.json", *options)
    found = [(p["subject"], p["severity"]) for p in json.loads(done.stdout)["problems"]]
    assert (done.returncode, found) == (1, [("other", "error")])


def test_with_no_source_it_lints_the_project_for_its_clients(stipula_cli, tmp_path):
    table = '[contracts.shop]\nsource = "tools.json"\nclients = ["openai"]\n'
    (tmp_path / "stipula.toml").write_text(table)
    done = stipula_cli("lint", "--format", "json")
    found = {(p["contract"], p["severity"]) for p in json.loads(done.stdout)["problems"]}
    assert (done.returncode, found) == (1, {("shop", "error")})


def test_a_missing_source_exits_2(stipula_cli):
    done = stipula_cli("lint", "absent.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.json" in done.stderr
