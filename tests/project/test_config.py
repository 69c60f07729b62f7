import pytest

from stipula import StipulaError
from stipula.project.config import find_project
from tests.scratch import write

CONTRACT = '[contracts.a]\nsource = "a.json"\n'


def test_pyproject_is_found_from_below_and_tables_pass_through(tmp_path):
    text = '[tool.stipula.contracts.my-api]\nsource = "a.json"\n[tool.stipula.acme]\nx = 1\n'
    write(tmp_path, {"pyproject.toml": text, "sub/pyproject.toml": "[tool.other]"})
    project = find_project(tmp_path / "sub")
    assert project.contracts["my-api"].source == tmp_path / "a.json"
    assert project.contracts["my-api"].package == "my_api"
    assert (project.table("acme"), project.table("perf")) == ({"x": 1}, {})
    assert project.place("acme", "x").line == 4


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CONTRACT + "input = []", 3, "did you mean 'inputs'"),
        ('model = "x"', 1, "did you mean 'models'"),
        ('[contract.a]\nsource = "a"', 1, "did you mean 'contracts'"),
        (CONTRACT + "version = 1.2", 3, "string"),
        (CONTRACT + "version = 2026-01-01x", 3, "invalid TOML"),
        (CONTRACT + 'version = "one"', 3, "not a version"),
        (CONTRACT + "credit = 2026-01-01", 3, "string"),
        (CONTRACT + 'server = { comand = ["x"] }', 3, "did you mean 'command'"),
        (CONTRACT + "server = {}", 3, "a command or a URL"),
        ("[contracts.a]", 1, "source"),
        ('[contracts."../a"]\nsource = "a"', 1, "does not match"),
        (CONTRACT + '[contracts.A]\nsource = "a"', 3, "packages clash"),
        ('models = "my-models"', 1, "cannot import"),
    ],
)
def test_faults_name_the_line_and_the_cause(tmp_path, text, line, cause):
    with pytest.raises(StipulaError, match=cause) as caught:
        find_project(write(tmp_path, {"stipula.toml": text}))
    assert caught.value.location.file.endswith("stipula.toml")
    assert caught.value.location.line == line


def test_a_misplaced_secret_is_not_repeated(tmp_path):
    text = CONTRACT + 'server = { url = "http://localhost", headers = "Bearer hunter2" }'
    with pytest.raises(StipulaError) as caught:
        find_project(write(tmp_path, {"stipula.toml": text}))
    assert "hunter2" not in str(caught.value)


def test_without_a_project_commands_say_what_to_run(run):
    assert "stipula init" in run("check", status=2)
