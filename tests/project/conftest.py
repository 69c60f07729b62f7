import json

import pytest
from click.testing import CliRunner

from stipula.cli import cli


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in `tmp_path`, in this process, and asserts its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status == 2 else result.stdout

    return invoke


@pytest.fixture
def check(run):
    def report(*arguments, status=0):
        return json.loads(run("check", "--format", "json", *arguments, status=status))

    return report
