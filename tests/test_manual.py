"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stipula
from tests.scratch import commit, git

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SHOWN = re.compile(r"<!-- output -->\n```text\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def script_of(page):
    """`sh` blocks share one shell, and each `python` block continues those before it."""
    steps, program = [], ""
    for language, code in BLOCK.findall(text_of(page)):
        if language == "sh":
            steps.append(code)
        elif language == "python":
            program += code
            steps.append(f"python - <<'END_OF_PROGRAM'\n{program}END_OF_PROGRAM\n")
    return "".join(steps)


@pytest.mark.parametrize("page", sorted(filter(script_of, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_commands_run_and_print_what_the_page_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commit(tmp_path)
    for key, value in {"user.name": "A", "user.email": "a@a.test", "commit.gpgsign": "no"}.items():
        git(tmp_path, "config", key, value)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script_of(page)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    for shown in SHOWN.findall(text_of(page)):
        assert shown in result.stdout


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text_of(page)))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_public_name_is_in_the_manual():
    adapters = (ROOT / "src/stipula/adapters").glob("*/__init__.py")
    modules = [stipula] + [
        __import__(f"stipula.adapters.{path.parent.name}", fromlist=["_"]) for path in adapters
    ]
    manual = "".join(map(text_of, PAGES))
    names = [
        (module.__name__, name) for module in modules for name in getattr(module, "__all__", ())
    ]
    assert [(module, name) for module, name in names if not re.search(rf"\b{name}\b", manual)] == []
    assert all(hasattr(sys.modules[module], name) for module, name in names)
