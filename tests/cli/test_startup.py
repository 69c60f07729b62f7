import subprocess
import sys

import pytest
from click.testing import CliRunner

from stipula.cli import cli
from tests.scratch import write

HEAVY = {
    *("datamodel_code_generator", "deepdiff", "jinja2", "jsonschema", "jsonschema_rs", "mcp"),
    *("pydantic", "rich", "ruamel", "sqlalchemy", "sklearn", "stipula_models"),
}
NOT_ON_WINDOWS = ("fcntl", "grp", "pty", "pwd", "resource", "termios")
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def modules_loaded(*arguments, cwd):
    program = (
        "import atexit, sys\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "from stipula.cli import main\nmain()"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=cwd, capture_output=True, text=True
    )
    assert result.stdout
    return {name.partition(".")[0] for name in result.stderr.split()}


def test_help_loads_nothing_heavy(repository):
    assert modules_loaded("--help", cwd=repository) & HEAVY == set()


def test_diff_loads_neither_the_generator_nor_the_sdk(repository):
    loaded = modules_loaded("diff", "old.json", "new.json", cwd=repository / "examples/orders")
    assert "jsonschema_rs" in loaded
    assert not loaded & {"datamodel_code_generator", "mcp", "stipula_models"}


@pytest.mark.parametrize("module", NOT_ON_WINDOWS)
def test_the_core_imports_nothing_that_windows_lacks(repository, module):
    sources = (repository / "src/stipula").rglob("*.py")
    lines = [
        f"{path.name}: {line}"
        for path in sources
        if "adapters" not in path.parts
        for line in path.read_text(encoding="utf-8").split("\n")
        if line.split()[:2] in (["import", module], ["from", module])
    ]
    assert lines == []


def test_non_ascii_text_and_paths_under_the_c_locale(tmp_path, stipula_cli):
    (tmp_path / "größe 1.json").write_text('{"enum": ["寸法", "x"]}', encoding="utf-16")
    (tmp_path / "größe 2.json").write_text('{"enum": ["x"]}', encoding="utf-8-sig")
    result = stipula_cli("diff", "größe 1.json", "größe 2.json", env=C_LOCALE)
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout == stipula_cli("diff", "größe 1.json", "größe 2.json").stdout
    assert "寸法" in result.stdout


def test_what_cannot_run_exits_2_with_one_line(stipula_cli):
    result = stipula_cli("diff", "gone.json", "gone.json")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == "Error: gone.json: cannot be read: No such file or directory\n"


def test_a_project_of_non_ascii_files_under_the_c_locale(tmp_path, stipula_cli):
    files = {"größen/maß.json": {"type": "integer"}, "größen/ä.json": {"$ref": "maß.json"}}
    assert stipula_cli("init", cwd=write(tmp_path, files), env=C_LOCALE).stderr == ""
    assert stipula_cli("check").returncode == 0


def test_our_own_fault_is_not_mistaken_for_a_failed_check(monkeypatch):
    monkeypatch.delenv("STIPULA_DEBUG")
    monkeypatch.setattr("stipula.sources.loading.load", None)
    result = CliRunner().invoke(cli, ["diff", "a", "b"])
    assert (result.exit_code, "STIPULA_DEBUG" in result.stderr) == (2, True)


def test_generating_a_service_does_not_load_the_sdk_that_will_serve_it(tmp_path):
    write(
        tmp_path, {"tools.json": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}}
    )
    loaded = modules_loaded("generate", "tools.json", "-o", "api", "--service", cwd=tmp_path)
    assert (tmp_path / "api/service.py").is_file()
    assert "mcp" not in loaded
