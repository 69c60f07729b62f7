"""Whatever a file holds, loading gives a contract or one of our own errors."""

import json
import os
import random

import jsonschema_rs
import pytest

from stipula import StipulaError, load
from stipula.documents.toml_parser import read_toml
from stipula.schema.dialects import DIALECTS, KEYWORDS

ROUNDS = int(os.environ.get("STIPULA_FUZZ_ROUNDS", "600"))
KEYS = [
    *sorted(KEYWORDS),
    *("$id", "id", "$schema", "$defs", "definitions", "$anchor", "$dynamicAnchor", "a", "$ref"),
    *("$recursiveAnchor", "tools", "result", "name", "inputSchema", "outputSchema", "prompts"),
    *("openapi", "components", "schemas", "paths", "version", "contract", "stipulaFiles", "source"),
]
LEAVES = [
    *(None, True, False, 0, 1, -1, 1.5, "", "a", "string", "3.1.0", "(", "\0", "%", "http://["),
    *("#", "#a", "#/a", "#/$defs/a", "#/allOf/0", "a.json", "..", "/", "urn:a", "x" * 300),
    *(dialect.uri for dialect in DIALECTS),
]
TEXTS = {
    "a.json": '{"tools": [{"name": "é\\u00e9", "inputSchema": {"enum": [1.5e3, null]}}]}',
    "a.yaml": "%YAML 1.2\n---\n$defs:\n  A: &a {type: !!str string}\n"
    '  B:\n    <<: *a\n    title: >\n      "\\U0001F600"\n    enum: ["\\x41"]\n',
    "a.toml": 'a = "b"\n[c."d"]\ne = { f = [1, 2026-01-01] }\n',
}


def value(rng, depth):
    roll = rng.random()
    if depth == 0 or roll < 0.35:
        return rng.choice(LEAVES)
    if roll < 0.5:
        return [value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {rng.choice(KEYS): value(rng, depth - 1) for _ in range(rng.randrange(4))}


def load_or_refuse(source):
    """Gives whether it loaded. What loads must also compile, and place its defects."""
    try:
        contract = load(source)
    except StipulaError:
        return False
    assert all(defect.place.location().file for defect in contract.defects)
    for subject in contract.subjects.values():
        for schema in subject.schemas.values():
            jsonschema_rs.Draft202012Validator(schema.standalone(), offline=True)
    return True


@pytest.mark.parametrize(
    "frame",
    [
        lambda part: part,
        lambda part: {"$defs": {"a": part}},
        lambda part: [{"name": "a", "inputSchema": part}],
        lambda part: {"openapi": "3.1.0", "components": {"schemas": {"a": {}}}, "paths": part},
        lambda part: {"source": "a", "stipulaFiles": {"a": part}},
    ],
)
def test_any_value(tmp_path, frame):
    rng, path, outcomes = random.Random(1), tmp_path / "a.json", set()
    for _ in range(ROUNDS):
        path.write_text(json.dumps(frame(value(rng, 4))))
        outcomes |= {load_or_refuse(path), load_or_refuse(tmp_path)}
    assert True in outcomes


@pytest.mark.parametrize("name", TEXTS)
def test_any_damage(tmp_path, name):
    rng, path, refused = random.Random(2), tmp_path / name, 0
    for _ in range(ROUNDS):
        data = bytearray(TEXTS[name].encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choices(b'"\\{}[],:&*!%<-?|9U \n\t\0\xff', k=1)
        path.write_bytes(data)
        try:
            (read_toml if name == "a.toml" else load)(path)
        except StipulaError as error:
            refused += 1
            assert name in str(error)
    assert 0 < refused < ROUNDS
