import pytest

from stipula import load
from stipula.contract.kinds import OPERATION
from stipula.lint.linting import lint
from stipula.lint.rules import RULES
from tests.lint.tools import edited
from tests.openapi_documents import NUMBER, TEXT, content, document, ref

GET = {
    "operationId": "getCrate",
    "parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}],
    "responses": {"200": content(ref("Crate"))},
}
SOUND = document({"/crates/{id}": {"get": GET}}, "3.0.3", schemas={"Crate": TEXT, "Weight": NUMBER})


def found(source, baseline=None):
    problems = lint(load(source), baseline=baseline and load(baseline))
    return [(problem.rule, problem.subject) for problem in problems]


@pytest.mark.parametrize(
    "rule", [rule for rule in RULES.values() if OPERATION in (rule.kinds or ())], ids=lambda r: r.id
)
def test_each_example_shows_its_rule_and_its_fix(rule):
    pointer, before, after = rule.example
    assert rule.id in dict(found(edited(SOUND, pointer, before)))
    assert found(edited(SOUND, pointer, after)) == []


def test_a_bad_component_is_named_once():
    for schema, rule in [
        ({"pattern": "("}, "invalid-schema"),
        (TEXT | {"default": 1}, "invalid-default"),
    ]:
        assert found(edited(SOUND, "/components/schemas/Crate", schema)) == [(rule, "Crate")]


def test_nullable_means_nothing_in_3_1():
    source = edited(SOUND, "/components/schemas/Crate", TEXT | {"nullable": True})
    assert found(source) == []
    assert found(source | {"openapi": "3.1.0"}) == [("ineffective-nullable", "Crate")]


def test_a_shared_fault_is_not_new_when_another_operation_uses_it_first():
    def using(*paths):
        get = {"get": {"parameters": [ref("lane", "parameters")]}}
        lane = {"name": "lane", "in": "query", "schema": {"type": "text"}}
        return document(dict.fromkeys(paths, get), parameters={"lane": lane})

    assert found(using("/a", "/b")) == [("invalid-schema", "GET /a")]
    assert found(using("/a", "/b"), baseline=using("/b")) == []


def test_a_sunset_that_is_no_date_on_a_parameter_or_a_property():
    soon = {"deprecated": True, "x-sunset": "soon"}
    body = {"content": {"application/json": {"schema": {"properties": {"fax": soon}}}}}
    operation = {"parameters": [{"name": "tag", "in": "query", **soon}], "requestBody": body}
    contract = load({"openapi": "3.1.0", "paths": {"/a/{id}": {"post": operation}}})
    tool = load([{"name": "t", "inputSchema": {"type": "object", "properties": {"fax": soon}}}])
    for linted in (contract, tool):
        assert "invalid-sunset" in [problem.rule for problem in lint(linted)]
