"""Our contract against qyl's."""

import json

import pytest

import stipula

OUR_PARAMETERS = ("lastEventId", "ifUpdatedAt")


def operations_in(document):
    paths = document["paths"].items()
    return {(method.upper(), path): x for path, item in paths for method, x in item.items()}


def type_name(content):
    [media] = content.values()
    events = media.get("itemSchema", {}).get("oneOf")
    schema = events[0]["properties"]["data"]["contentSchema"] if events else media["schema"]
    return short_name(schema["$ref"])


def short_name(reference):
    return reference.rpartition("/")[2].rpartition(".")[2].removeprefix("RunnerMcp")


@pytest.fixture(scope="module")
def ours(repository):
    return stipula.load(repository / "contracts/workbench/main.tsp").frozen


def facts(path, operation):
    """Without the parameters that we have added."""
    is_protocol = path.endswith("/protocol/stream")

    def schema_of(parameter):
        schema = parameter["schema"]
        return short_name(schema["$ref"]) if "$ref" in schema else schema

    body, replies = operation.get("requestBody"), operation["responses"].items()
    return {
        "parameters": {
            (each["in"], each["name"]): (each["required"], schema_of(each))
            for each in operation.get("parameters", [])
            if each["name"] not in OUR_PARAMETERS
            and (each["name"] != "executionId" or not is_protocol)
        },
        "body": body and type_name(body["content"]),
        "replies": {
            status: (list(reply["content"]), type_name(reply["content"])) if status != "204" else ()
            for status, reply in replies
        },
    }


def test_our_operations_state_the_same_facts_as_the_45_of_qyl(ours, shared_data):
    qyl = json.loads((shared_data / "openapi/qyl-0.6.0.json").read_text(encoding="utf-8"))
    theirs = {
        key: facts(key[1], operation)
        for key, operation in operations_in(qyl).items()
        if key[1].startswith(("/runner/session", "/runner/workspaces"))
    }
    assert len(theirs) == 45
    declared = operations_in(ours).items()
    assert {key: facts(key[1], x) for key, x in declared if key in theirs} == theirs
