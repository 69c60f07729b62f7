"""Seeded attempts to refute reports. Set STIPULA_FUZZ_ROUNDS for a longer run."""

import json
import os
import random

import pytest

import stipula
from stipula.schema.linker import link
from tests.compare.random_operations import mutated_api, random_api, respelled_api
from tests.compare.random_schemas import mutated, random_schema, respelled
from tests.compare.refuting import faults, operation_faults

ROUNDS = int(os.environ.get("STIPULA_FUZZ_ROUNDS", "100"))


@pytest.fixture
def real_schemas(shared_data):
    rows = (shared_data / "pairs" / "mcp-spec.jsonl").read_text("utf-8").splitlines()
    schemas = [json.loads(row)["new"] for row in rows if len(row) < 5000]
    for server in ("server-filesystem/2026.8.31", "mcp-server-git/2026.10.19", "flameox/0.1.15"):
        tools = json.loads((shared_data / "servers" / f"{server}.json").read_text("utf-8"))["tools"]
        schemas += [tool["inputSchema"] for tool in tools]
    return [schema for schema in schemas if len(json.dumps(schema)) < 3000]


def assert_irrefutable(rng, old):
    new = mutated(rng, old)
    if isinstance(new, dict) and new.keys() == {"$defs"}:
        new["not"] = False  # or it would be read as a bundle
    wrong = [fault for fault in faults(rng, old, new, samples=10) if fault[0] != "undecided"]
    assert wrong == [], (old, new)
    for strict in (True, False):
        same = respelled(rng, old)
        assert stipula.diff(old, same, strict=strict).verdict == "compatible", (old, same)


def test_generated_schemas():
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        assert_irrefutable(rng, random_schema(rng, 2 + seed % 2))


def test_real_schemas(real_schemas):
    for seed in range(ROUNDS // 2):
        rng = random.Random(seed)
        assert_irrefutable(rng, link(rng.choice(real_schemas)).standalone())


def test_the_refuter_catches_a_wrong_verdict(monkeypatch):
    monkeypatch.setattr(stipula, "diff", lambda *_, **__: stipula.Report((), ()))
    found = faults(random.Random(0), {"type": "number"}, {"type": "integer"}, samples=30)
    assert [fault[:2] for fault in found] == [("wrongly compatible", "input")] * 2


@pytest.mark.newest  # The oldest jsonschema brings an openapi-core that misreads some requests.
def test_generated_operations():
    for seed in range(ROUNDS // 2):
        rng = random.Random(seed)
        old = random_api(rng)
        new = mutated_api(rng, old)
        faults = operation_faults(rng, old, new, samples=10)
        assert [fault for fault in faults if fault[0] != "undecided"] == [], seed
        assert stipula.diff(old, respelled_api(rng, old)).findings == (), seed


def test_the_refuter_catches_a_wrong_verdict_on_an_operation(monkeypatch):
    monkeypatch.setattr(stipula, "diff", lambda *_, **__: stipula.Report((), ()))
    rng = random.Random(0)
    pairs = [(old, mutated_api(rng, old)) for old in map(random_api, [rng] * 12)]
    found = {fault[:2] for pair in pairs for fault in operation_faults(rng, *pair, samples=10)}
    assert found == {("wrongly compatible", "input"), ("wrongly compatible", "output")}
