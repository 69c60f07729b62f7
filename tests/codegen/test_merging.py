"""Two branches that change different schemas merge in git, to what a fresh run would write."""

import copy
import subprocess
from itertools import chain, product

import pytest

from stipula.codegen import modules
from stipula.codegen.generation import contract_files
from stipula.sources.loading import load
from tests.codegen.packages import obj

TEXT = {"type": "string"}
# Each is a neighbour of the next in some order, and the last is also the last of its file.
NAMES = ["Order", "OrderLine", "Zone"]
FIELDS = [
    {"enum": ["a", "b"], "description": "A choice."},
    {"type": "string", "format": "date"},
    obj(id={"type": "string", "format": "uuid"}, anything={}),
    {"type": "array", "items": {"oneOf": [obj(["a"], a=TEXT), obj(["b"], b=TEXT)]}},
    {"$ref": "Zone"},
]


def as_bundle(schemas):
    return {"$defs": schemas}, "#/$defs/"


def as_tools(schemas):
    tools = [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]
    for tool in tools:
        tool["inputSchema"]["$defs"] = {"Zone": obj(size=TEXT)}
    return tools, "#/$defs/"


def as_openapi(schemas):
    paths = {}
    for name in schemas:
        schema = {"$ref": f"#/components/schemas/{name}"}
        post = {
            "requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": schema}}},
            "responses": {"200": {"content": {"application/json": {"schema": schema}}}},
        }
        paths[f"/{name}"] = {"post": post}
    document = {"openapi": "3.1.0", "info": {}, "paths": paths, "components": {"schemas": schemas}}
    return document, "#/components/schemas/"


def generate_with(as_source, *additions):
    schemas = {name: obj(name=TEXT) for name in NAMES}
    source, prefix = as_source(schemas)
    for name, field in copy.deepcopy(additions):
        if "$ref" in field:
            field = {"$ref": prefix + field["$ref"]}
        schemas[name]["properties"]["newField"] = field
    has_calls = as_source is not as_bundle
    return contract_files(load(source), types="native", client=has_calls, service=has_calls)


def merge(folder, ours, base, theirs):
    if ours == base or theirs == base:
        return theirs if ours == base else ours
    for name, text in {"ours": ours, "base": base, "theirs": theirs}.items():
        (folder / name).write_text(text, encoding="utf-8")
    command = ["git", "merge-file", "--stdout", "ours", "base", "theirs"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize(
    ("as_source", "is_large"),
    [
        (as_bundle, False),
        (as_bundle, True),
        pytest.param(as_tools, False, marks=pytest.mark.slow),
        pytest.param(as_openapi, False, marks=pytest.mark.slow),
    ],
)
def test_fields_that_are_added_to_two_schemas(tmp_path, monkeypatch, as_source, is_large):
    if is_large:
        monkeypatch.setattr(modules, "_MOST_ATTRIBUTES_AT_IMPORT", 0)
    base = generate_with(as_source)
    for pair in (NAMES[:2], NAMES[1:]):
        choices = [[(name, field) for field in FIELDS] for name in pair]
        branches = {repr(each): generate_with(as_source, each) for each in chain(*choices)}
        for one, other in product(*choices):
            ours, theirs = branches[repr(one)], branches[repr(other)]
            for path, fresh in generate_with(as_source, one, other).items():
                merged = merge(tmp_path, ours[path], base[path], theirs[path])
                assert merged == fresh, (path, one, other)
