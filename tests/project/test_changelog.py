"""A project's changelog: what it tells consumers, and how it fares in git."""

import json
from itertools import pairwise

import pytest

from stipula.sources import releases
from tests.project.orders import configure, order
from tests.render.reports import on_github
from tests.scratch import git, write

TOP = 'changelog = "docs"'


def release_with_maximum(root, run, maximum):
    write(root, {"order.json": order(maximum)})
    run("release", "orders")


@pytest.fixture
def released(tmp_path, run):
    configure(tmp_path, top=TOP)
    release_with_maximum(tmp_path, run, 100)
    return tmp_path / "docs/orders.md"


def test_consumers_get_the_reason_and_no_advice_for_the_author(tmp_path, released, run, check):
    write(tmp_path, {"order.json": order(50)})
    run("regen")
    [finding] = check(status=1)["findings"]
    run("accept", finding["id"], "--reason", "The warehouse packs 50 at most.")
    assert "Every break is acknowledged." in run("check")
    assert "Reason: The warehouse packs 50 at most." in released.read_text()

    run("release", "orders")
    text = on_github(released.read_text()).text
    assert "Unreleased" not in text
    assert "Breaking. 1 change can break clients." in text
    assert "Reason: The warehouse packs 50 at most." in text
    assert "Clients must" in text
    for words in ("To avoid", "Otherwise", "Version bump", finding["rule"]):
        assert words not in text

    # The same break in a later release is another decision, with no reason given.
    release_with_maximum(tmp_path, run, 10)
    assert released.read_text().count("The warehouse") == 1


def test_a_contract_without_a_release_says_so(tmp_path, run):
    configure(tmp_path, top=TOP)
    write(tmp_path, {"order.json": order()})
    run("regen")
    assert "Nothing has been released yet." in (tmp_path / "docs/orders.md").read_text()
    assert "| [orders](orders.md) | none |  | 0 |" in (tmp_path / "docs/index.md").read_text()


def test_a_check_in_a_fresh_clone_parses_the_latest_release_alone(
    tmp_path, released, run, monkeypatch
):
    for maximum in (200, 300, 400):
        release_with_maximum(tmp_path, run, maximum)
    for cached in (tmp_path / ".stipula/cache").iterdir():
        cached.unlink()
    parsed = []
    read_document = releases.read_document

    def spy(path, files):
        parsed.append(path.name)
        return read_document(path, files)

    monkeypatch.setattr(releases, "read_document", spy)
    run("check")
    assert parsed == ["1.3.0.json"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("docs/orders.md", "First release.", "Rewritten history."),
        ("contracts/orders/releases/1.0.0.json", "100", "300"),
        ("stipula.toml", "inputs", "outputs"),
    ],
)
def test_the_seal_hides_no_edit(tmp_path, released, run, check, file, old, new):
    release_with_maximum(tmp_path, run, 200)
    check()
    path = tmp_path / file
    path.write_text(path.read_text().replace(old, new))
    [problem] = check(status=1)["problems"]
    assert (problem["rule"], problem["file"]) == ("stale-file", "docs/orders.md")


def test_a_release_that_an_editor_laid_out_anew_is_the_same(tmp_path, released, run, check):
    release_with_maximum(tmp_path, run, 200)
    path = tmp_path / "contracts/orders/releases/1.0.0.json"
    text = json.dumps(json.loads(path.read_text()), indent="\t").replace("\n", "\r\n")
    path.write_text(text, encoding="utf-8-sig")
    check()


def schemas_of(names):
    """Each uses the next, so that a change to one shows in the values of the others."""
    schemas = {name: {"type": "object", "properties": {"id": {"type": "string"}}} for name in names}
    for name, following in pairwise(names):
        schemas[name]["properties"]["next"] = {"$ref": f"#/$defs/{following}"}
        schemas[name]["required"] = ["next"]
    return schemas


def add_field(schemas, name):
    schemas[name]["properties"][f"{name.lower()}_note"] = {"type": "string"}


def require_field(schemas, name):
    add_field(schemas, name)
    schemas[name].setdefault("required", []).append(f"{name.lower()}_note")


def add_schema(schemas, name):
    """Behind the one that it is named after, so that the sources themselves can merge."""
    entries = list(schemas.items())
    entries.insert(list(schemas).index(name) + 1, (f"New{name}", {"type": "integer"}))
    schemas.clear()
    schemas.update(entries)


@pytest.mark.parametrize(
    ("first", "second", "others"),
    [
        (add_field, add_field, 0),
        (require_field, require_field, 0),
        (add_schema, add_schema, 0),
        (require_field, add_field, 400),
    ],
)
def test_edits_to_different_subjects_merge(tmp_path, run, check, first, second, others):
    def save(schemas):
        (tmp_path / "order.json").write_text(json.dumps({"$defs": schemas}, indent=2))

    def base():
        return schemas_of("ABC") | {f"Other{n}": {"type": "string"} for n in range(others)}

    configure(tmp_path, top=TOP)
    save(base())
    run("release", "orders")
    git(tmp_path, "init", "--initial-branch", "main")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-m", "base")
    for name, edit in (("A", first), ("B", second)):
        git(tmp_path, "switch", "-c", name, "main")
        schemas = base()
        edit(schemas, name)
        save(schemas)
        run("regen")
        findings = check("--fail-on", "never")["findings"]
        for finding in findings:
            if finding["verdict"] != "compatible":
                run("accept", finding["id"], "--reason", "The same words on both branches.")
        check()
        git(tmp_path, "add", "-A")
        git(tmp_path, "commit", "-m", name)

    git(tmp_path, "merge", "A", "--no-edit")
    check()
    run("regen", "--check")
    pages = "".join(page.read_text() for page in (tmp_path / "docs").rglob("*.md"))
    for name in "AB":
        assert f"{name.lower()}_note" in pages or f"New{name}" in pages
