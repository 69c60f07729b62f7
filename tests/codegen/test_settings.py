"""Where `types` is set: by the command line, and by `init` for a new project."""

import json

import pytest
from click.testing import CliRunner

from stipula.cli import cli
from stipula.codegen.generation import generate
from stipula.errors import StipulaError
from tests.codegen.packages import obj

SCHEMA = obj(["day"], day={"type": "string", "format": "date"})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "visit.json").write_text(json.dumps(SCHEMA))
    return lambda *arguments: CliRunner().invoke(cli, arguments).exit_code


def test_the_flag_of_generate_and_validate(run, tmp_path):
    assert run("generate", "visit.json", "-o", "plain") == 0
    assert run("generate", "visit.json", "-o", "native", "--types", "native") == 0
    assert "day: str\n" in (tmp_path / "plain" / "__init__.py").read_text()
    assert "day: date\n" in (tmp_path / "native" / "__init__.py").read_text()
    (tmp_path / "data.json").write_text('{"day": "soon"}')
    assert run("validate", "visit.json", "data.json") == 0
    assert run("validate", "visit.json", "data.json", "--types", "native") == 1


def test_init_writes_native_and_regen_follows_the_setting(run, tmp_path):
    assert run("init", "visit.json") == 0
    (module,) = tmp_path.glob("generated/*/visit/__init__.py")
    assert "day: date\n" in module.read_text()
    settings = tmp_path / "stipula.toml"
    settings.write_text(settings.read_text().replace('types = "native"\n', ""))
    assert run("regen") == 0
    assert "day: str\n" in module.read_text()


def test_an_unknown_mode_is_refused(tmp_path):
    with pytest.raises(StipulaError, match="'json' or 'native'"):
        generate(SCHEMA, tmp_path, types="python")
