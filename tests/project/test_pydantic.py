"""`init --pydantic`, for teams whose schemas are still models."""

import json

import pytest

from tests.scratch import write

HEADER = """\
from decimal import Decimal
from pydantic import BaseModel, Field, computed_field
class Address(BaseModel):
    city: str
class Order(BaseModel):
    address: Address
"""
TOTAL = """\
    @computed_field
    def total(self) -> int:
        return 1
"""


def save(root, fields):
    write(root, {"acme/__init__.py": "", "acme/events/orders.py": HEADER + fields})
    write(root, {"acme/events/__init__.py": "", "acme/events/__main__.py": "raise SystemExit(7)"})


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    """Python would trust it for an edit of the same size within the same second."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def test_the_models_of_a_package_are_gated_like_an_application(tmp_path, run, check):
    save(tmp_path, "    qty: int\n")
    assert "models 0.1.0: 2 subjects" in run("init", "--pydantic", "acme.events")
    assert 'pydantic = "acme.events"' in (tmp_path / "stipula.toml").read_text()
    check()

    save(tmp_path, "    qty: int = Field(le=5)\n")
    report = check(status=1)
    assert [problem["rule"] for problem in report["problems"]] == ["live-drift"]
    [finding] = [one for one in report["findings"] if one["verdict"] == "breaking"]
    assert (finding["subject"], finding["location"]) == ("Order", "/qty")
    assert finding["witness"]["value"]["qty"] > 5

    assert check("--update", status=1)["problems"] == []
    run("accept", finding["id"], "--reason", "Nobody orders more.")
    check()


@pytest.mark.parametrize(
    ("old", "new", "directions"),
    [
        (TOTAL, "", {"output"}),
        ("    qty: int\n", '    qty: int = Field(serialization_alias="n")\n', {"output"}),
        ("    qty: int\n", '    qty: int = Field(validation_alias="n")\n', {"input"}),
        ("    price: Decimal\n", "    price: str\n", {"input"}),
        ("", TOTAL, set()),
    ],
    ids=[
        "computed field removed",
        "written alias",
        "read alias",
        "decimal",
        "computed field added",
    ],
)
def test_what_models_read_and_what_they_write_are_judged_apart(tmp_path, run, old, new, directions):
    save(tmp_path, old)
    run("init", "--pydantic", "acme.events.orders")
    save(tmp_path, new)
    report = json.loads(run("check", "--update", "--format", "json", "--fail-on", "never"))
    broken = {one["direction"] for one in report["findings"] if one["verdict"] == "breaking"}
    assert broken >= directions
    assert bool(broken) == bool(directions)
    if "alias" in new:
        assert broken == directions


@pytest.mark.parametrize(
    ("module", "cause"),
    [("acme", "no pydantic model"), ("absent", "No module named 'absent'"), ("a:b", "a module")],
)
def test_a_module_without_models_is_refused(tmp_path, run, module, cause):
    write(tmp_path, {"acme.py": "from pydantic import BaseModel"})
    assert cause in run("init", "--pydantic", module, status=2)
    assert not (tmp_path / "stipula.toml").exists()
