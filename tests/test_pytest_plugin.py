import os
import subprocess
import sys

from tests.connections.scripts import command, listing, tool


def run_test(folder, *tools, options=(), ignore=()):
    server = list(command(pages=listing(*tools)))
    (folder / "test_server.py").write_text(
        "def test_contract(assert_server_matches):\n"
        f"    assert_server_matches('tools.json', command={server!r}, ignore={ignore!r})\n"
    )
    return subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-p", "stipula.pytest_plugin", *options],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
    )


def test_the_fixture_from_no_snapshot_to_a_break(tmp_path):
    missing = run_test(tmp_path, tool("a"), tool("b"))
    assert missing.returncode == 1 and "Run pytest --stipula-update" in missing.stdout
    assert run_test(tmp_path, tool("a"), tool("b"), options=["--stipula-update"]).returncode == 0
    committed = (tmp_path / "tools.json").read_text()

    assert run_test(tmp_path, tool("a"), tool("b", title="B"), ignore=["/tools/b"]).returncode == 0
    broken = run_test(tmp_path, tool("a"))
    assert broken.returncode == 1
    assert "They differ at:\n  /tools/b\n" in broken.stdout and "breaking" in broken.stdout.lower()
    assert (tmp_path / "tools.json").read_text() == committed


def test_the_plugin_loads_nothing_else():
    code = "import sys, stipula.pytest_plugin; print(*(m for m in sys.modules if 'stipula.' in m))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert set(loaded.split()) <= {"stipula.errors", "stipula.lazy", "stipula.pytest_plugin"}
