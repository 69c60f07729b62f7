import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A crash must never pass for an orderly exit 2.
os.environ["STIPULA_DEBUG"] = "1"

ROOT = Path(__file__).parent.parent

runpy.run_path(str(ROOT / "tests/startup/sitecustomize.py"))
os.environ["PYTHONPATH"] = str(ROOT / "tests/startup")

ABSENT_DATA = "the outside data in ../shared is absent"
ABSENT_GPU = "there is no GPU"


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="Fail what skips, unless it lacks only a GPU or the outside data.",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return refuse_skip((yield), collector.config)


def refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else "expected to fail"
        if reason.removeprefix("Skipped: ") not in (ABSENT_DATA, ABSENT_GPU):
            vars(report).pop("wasxfail", None)  # pytest would not count the failure.
            report.outcome, report.longrepr = "failed", f"--no-skips forbids this: {reason}"
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a child or a timeout."""
    return os.cpu_count() + 1


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    """The outside data beside the checkout."""
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip(ABSENT_DATA)
    return data


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open, no other event loop can run in this thread."""
    from playwright.sync_api import expect, sync_playwright

    programs = ("chromium-headless-shell", "chromium", "google-chrome")  # The first is lightest.
    program = next(filter(None, map(shutil.which, programs)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def stipula_cli(tmp_path):
    """Runs the real command line in a new process, by default in `tmp_path`."""

    def run(*arguments, cwd=tmp_path, env=None, input=None):
        return subprocess.run(
            [sys.executable, "-m", "stipula", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )

    return run


@pytest.fixture(scope="session")
def postgres():
    from tests.store.postgres import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    """An empty store."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.sqlite3"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _no_outside_store(monkeypatch):
    """A developer's own store and token are none of the tests' business."""
    monkeypatch.delenv("STIPULA_STORE", raising=False)
    monkeypatch.delenv("STIPULA_TOKEN", raising=False)
