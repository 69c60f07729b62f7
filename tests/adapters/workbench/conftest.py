import json

import jsonschema
import pytest

from tests.adapters.workbench.suites import CallLog


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The calls that reached the faulty server."""
    monkeypatch.setenv("CALL_LOG", str(tmp_path / "calls.log"))
    return CallLog(tmp_path / "calls.log")


@pytest.fixture(scope="session")
def qyl(shared_data):
    return json.loads((shared_data / "bundles/qyl-0.6.0.json").read_text(encoding="utf-8"))["$defs"]


@pytest.fixture
def check_with_qyl(qyl):
    def check(name, value):
        schema = {"$ref": f"#/$defs/Runner.Mcp.RunnerMcp{name}", "$defs": qyl}
        jsonschema.Draft202012Validator(schema).validate(value)

    return check
