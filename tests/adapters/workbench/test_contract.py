"""The workbench contract against the definitions of qyl that it follows."""

import json

import jsonschema_rs
import pytest
from pydantic import ValidationError

from stipula.schema.traversal import map_subschemas
from stipula.schema.values.space import ValueSpace
from stipula.sources.loading import load
from stipula_models.workbench import adapter

PREFIX = "Runner.Mcp.RunnerMcp"
NEVER_SENT = {"Common.Errors.ApiError", "Common.Errors.RateLimitError"}
# We have added these optional fields to qyl's types.
OUR_FIELDS = {
    "EvaluationRunRequest": ["onlyEffects", "planDigest"],
    "ExecutionRequest": ["meta", "asTask"],
    "InProcessServerConfiguration": ["workingDirectory"],
    "Server": ["roots", "protocolRevision"],
    "ServerCreateRequest": ["roots", "protocolRevision", "idempotencyKey"],
    "ServerUpdateRequest": ["roots", "protocolRevision"],
    "SseServerConfiguration": ["plainHeaders"],
    "StdioServerConfiguration": ["variables"],
    "StreamableHttpServerConfiguration": ["plainHeaders"],
    "TestCaseCreateRequest": ["suiteId", "newSuiteName", "idempotencyKey"],
    "TestSuiteCreateRequest": ["idempotencyKey"],
    "TestSuiteUpdateRequest": ["allowEffects"],
    "WorkspaceCreateRequest": ["idempotencyKey"],
}
OPEN_OBJECTS = {"Trace", "LogRecord", "MetricPoint"}


def our_name(name):
    return name.removeprefix(PREFIX).rpartition(".")[2]


@pytest.fixture(scope="module")
def ours(repository):
    subjects = load(repository / "contracts/workbench/main.tsp").subjects
    return {name: subject for name, subject in subjects.items() if "value" in subject.sides}


@pytest.fixture(scope="module")
def theirs(qyl):
    opened = {name: {"type": "object"} for name in qyl if name.startswith("OTel.")}
    subjects = load({"$defs": qyl | opened}).subjects
    names = [name for name in qyl if name.startswith((PREFIX, "Common.Errors."))]
    schemas = {name: subjects[name].schemas["value"] for name in names if name not in NEVER_SENT}
    assert len(schemas) == 113
    return schemas


def facts(node):
    """A schema without its prose, and with references by our names."""
    if not isinstance(node, dict):
        return node
    kept = {
        key: sorted(value) if key == "required" else value
        for key, value in map_subschemas(node, facts).items()
        if key not in ("description", "examples") and not key.startswith("x-")
    }
    if "$ref" in kept:
        kept["$ref"] = our_name(kept["$ref"].rpartition("/")[2])
    return kept["allOf"][0] if list(kept) == ["allOf"] else kept


def test_every_definition_states_the_same_facts(ours, theirs, qyl):
    used = {our_name(name): qyl[name] for schema in theirs.values() for name in schema.reachable()}
    assert set(ours) >= set(used)
    for name in used.keys() - OPEN_OBJECTS:
        stated = facts(ours[name].written["value"])
        for field in OUR_FIELDS.get(name, ()):
            del stated["properties"][field]
        assert stated == facts(used[name]), name


def accepts(name, value):
    try:
        adapter(name).validate_python(value)
    except ValidationError:
        return False
    return True


def validator_of(schema):
    return jsonschema_rs.Draft202012Validator(schema.standalone(), validate_formats=False)


def list_added_fields(schema):
    return [field for name in schema.reachable() for field in OUR_FIELDS.get(our_name(name), ())]


def test_the_models_accept_and_reject_the_same_generated_values(ours, theirs):
    for name, schema in theirs.items():
        our_schema = ours[our_name(name)].schemas["value"]
        their_judge, our_judge = validator_of(schema), validator_of(our_schema)
        added = list_added_fields(schema)
        values = []
        for source in (schema, our_schema):
            space = ValueSpace(source)
            values += [space.build([x]) for x in [*space.options()][:10] + space.misses[:20]]
        verdicts = []
        for value in values:
            has_our_field = any(f'"{field}":' in json.dumps(value) for field in added)
            judge = our_judge if has_our_field else their_judge
            verdicts.append(judge.is_valid(value))
        assert set(verdicts) == {True, False}, name
        assert [accepts(our_name(name), value) for value in values] == verdicts, name


def test_every_type_and_field_is_described(ours):
    for name, subject in ours.items():
        schema = subject.written["value"]
        assert all(
            "description" in each for each in [schema, *schema.get("properties", {}).values()]
        ), name
