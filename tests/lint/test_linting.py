import json

import pytest

from stipula.errors import StipulaError
from stipula.lint.clients import look_up_clients
from stipula.lint.linting import lint
from stipula.lint.rules import RULES
from stipula.project.config import find_project
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.sources.loading import load, read_contract
from tests.lint.tools import faults, messages, problems, taking, tool

BARE_ARRAY = taking({"type": "array", "description": "Tags."})


def emptied(**fields):
    return tool("/inputSchema/properties", {}, **fields)


def test_a_problem_names_its_place_its_clients_and_the_fix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = json.dumps({"tools": [BARE_ARRAY]}, indent=2)
    (tmp_path / "tools.json").write_text(text)
    (problem,) = lint(load("tools.json"))
    assert problem.to_dict() == {
        "rule": "array-without-items",
        "severity": "warning",
        "subject": "count_stock",
        "message": "inputSchema/properties/x is an array with no items",
        "file": "tools.json",
        "line": text[: text.index('"x"')].count("\n") + 1,
        "clients": ["VS Code Copilot", "OpenAI"],
        "fix": "Add items, with the type of the elements.",
    }


def test_a_problem_in_a_shared_file_is_placed_there_and_is_not_new_since_its_release(tmp_path):
    (tmp_path / "types.yaml").write_text("$defs:\n  Tags:\n    type: array\n    default: 1\n")
    (tmp_path / "tools.json").write_text(json.dumps([taking({"$ref": "types.yaml#/$defs/Tags"})]))
    contract = load(tmp_path / "tools.json")
    places = {p.rule: (p.file.endswith("types.yaml"), p.line) for p in lint(contract)}
    assert (places["array-without-items"], places["invalid-default"]) == ((True, 2), (True, 4))
    assert lint(contract, baseline=load(contract.frozen)) == ()


@pytest.mark.parametrize(
    ("client", "severity"),
    [("openai", "error"), ("VS Code Copilot", "error"), ("gemini", "warning")],
)
def test_naming_a_client_makes_its_warnings_errors(client, severity):
    assert faults(BARE_ARRAY, clients=[client]) == [("array-without-items", severity)]


def test_an_unknown_client_is_refused():
    with pytest.raises(StipulaError, match="unknown client 'chatgpt'; choose from anthropic-api"):
        problems(tool(), clients=["chatgpt"])


def test_a_repeated_name_is_an_error(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps([tool(), tool()]))
    found = lint(read_contract(tmp_path / "tools.json"))
    assert [(p.rule, p.severity) for p in found] == [("duplicate-name", "error")]


def test_only_new_problems_show_against_a_baseline():
    invalid, added = taking({"type": "int"}, name="old"), BARE_ARRAY | {"name": "new"}
    found = problems(added, invalid, BARE_ARRAY, baseline=[BARE_ARRAY, invalid])
    assert [(p.rule, p.subject) for p in found] == [("array-without-items", "new")]


def test_a_summary_is_new_only_if_it_gained_a_part():
    one = taking({"type": "integer", "multipleOf": 2})
    two = taking({"type": "integer", "multipleOf": 2, "const": 4})
    assert messages("gemini-unknown-keyword", one, baseline=[two]) == []
    assert messages("gemini-unknown-keyword", two, baseline=[one]) == [
        "inputSchema uses const, multipleOf"
    ]


def test_inputs_emptied_all_at_once_are_errors_that_show_only_against_a_baseline():
    old, new = [tool(name="a"), tool(name="b")], [emptied(name="a"), emptied(name="b")]
    assert faults(*new) == []
    assert faults(*new, baseline=old) == [("empty-input-schema", "error")] * 2


@pytest.mark.parametrize(
    ("description", "severity"), [("Counts.", "warning"), ("Reads the `x` argument.", "error")]
)
def test_one_tool_may_drop_its_last_parameter_on_purpose(description, severity):
    found = faults(emptied(description=description), baseline=[tool()])
    assert found == [("empty-input-schema", severity)]


def test_every_reported_rejection_is_found_and_its_mended_tool_passes(shared_data):
    rows = list(map(json.loads, (shared_data / "lint.jsonl").read_text("utf-8").splitlines()))
    assert len(rows) == 26
    for row in rows:
        found = [p for p in problems(row["bad"]) if p.rule == row["id"] and p.clients]
        named = [look_up_clients(p.clients) for p in found]
        assert named == [look_up_clients(row["clients"])], row["id"]
        assert RULES[row["id"]].source == row["url"]
        assert (row["id"], "error") in faults(row["bad"], clients=row["clients"][:1])
        assert faults(row["good"]) == [], row["id"]


def test_the_zod_4_capture_fails_against_the_release_that_it_came_from(shared_data):
    old = load(shared_data / "servers/server-filesystem/2025.8.21.json")
    new = load(shared_data / "servers/server-filesystem-zod4/2025.8.21.json")
    errors = [p.rule for p in lint(new, baseline=old) if p.severity == "error"]
    assert errors == ["empty-input-schema"] * 13 + ["input-root-not-object"] * 13


@pytest.mark.slow
def test_working_published_servers_have_no_errors(shared_data):
    paths = [path for path in shared_data.glob("servers/*/*.json") if "zod4" not in str(path)]
    assert len(paths) == 26
    assert [p for path in paths for p in lint(load(path)) if p.severity == "error"] == []


def test_our_own_contracts_have_no_errors_or_hints(repository):
    project = find_project(repository)
    found = [
        problem
        for name, config in project.contracts.items()
        for problem in lint(project.read(name), clients=config.clients)
    ]
    assert [problem for problem in found if problem.severity != "warning"] == []


def test_only_a_wrong_example_has_its_linked_schemas_compiled_again(monkeypatch):
    real, validators = CompiledSchemas.__init__, []

    def counting(*arguments, **keywords):
        validators.append(1)
        real(*arguments, **keywords)

    monkeypatch.setattr(CompiledSchemas, "__init__", counting)
    ring = {
        f"S{n}": {
            "properties": {
                "size": {"type": "integer"},
                "next": {"$ref": f"#/$defs/S{(n + 1) % 30}"},
            },
            "examples": [{"next": {"size": 1}}],
        }
        for n in range(30)
    }
    ring["S7"]["examples"].append({"next": {"size": "large"}})
    [problem] = [one for one in lint(load({"$defs": ring})) if one.rule == "invalid-example"]
    assert problem.message.endswith("breaks type at /next/size")
    assert len(validators) == 1
