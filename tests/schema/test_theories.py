"""Each theory of the prover, asked directly and checked against a validator."""

import itertools
import random

import jsonschema_rs
import pytest

from stipula.schema.linker import link
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Pool

ITSELF = {"$ref": "#"}


def solve(schema, **options):
    compiler = Compiler(Pool(), CompileOptions(**options))
    return Solver(compiler).solve(compiler.term(compiler.pool.add(link(schema)).node))


def no(**keywords):
    return {"not": keywords}


NUMBERS = [
    ({"exclusiveMinimum": 0, "exclusiveMaximum": 1}, 0.5),
    ({"minimum": 0.1, "maximum": 0.1}, 0.1),
    ({"exclusiveMinimum": 0.1, "maximum": 0.1}, None),
    ({"multipleOf": 1, "minimum": 0.1, "maximum": 0.9}, None),
    ({"multipleOf": 6, "allOf": [{"multipleOf": 4}], "minimum": 13}, 24),
    ({"multipleOf": 0.3} | no(multipleOf=0.1), None),
    ({"multipleOf": 0.1, "minimum": 0.2, "maximum": 0.3} | no(multipleOf=0.2), 0.3),
    ({"multipleOf": 1, "minimum": 1, "maximum": 3} | no(enum=[1, 2.0]), 3),
    ({"multipleOf": 1, "minimum": 1, "maximum": 2} | no(enum=[1, 2.0]), None),
]
STRINGS = [
    ({"minLength": 3, "maxLength": 2}, None),
    ({"maxLength": 0}, ""),
    ({"pattern": "^(ab)+$", "minLength": 3}, "abab"),
    ({"pattern": "^(ab)+$", "minLength": 3, "maxLength": 3}, None),
    ({"pattern": r"^\d+$"} | no(pattern="^[0-9]*$"), None),
    ({"pattern": "^[ab]$"} | no(const="a"), "b"),
    ({"pattern": "^[ab]$"} | no(enum=["a", "b"]), None),
    ({"pattern": "^(?!a)[ab]$"}, "b"),
]
ARRAYS = [
    ({"items": False, "minItems": 1}, None),
    ({"prefixItems": [{"const": 1}], "items": {"const": 2}, "minItems": 2}, [1, 2]),
    ({"items": {"type": "boolean"}, "uniqueItems": True, "minItems": 3}, None),
    ({"items": {"enum": [1, 1.0]}, "uniqueItems": True, "minItems": 2}, None),
    (
        {"prefixItems": [{"enum": [1, 2]}, {"const": 1}], "uniqueItems": True, "minItems": 2},
        [2, 1],
    ),
    ({"items": {"const": 7}} | no(uniqueItems=True), [7, 7]),
    ({"contains": {"const": 7}, "minContains": 2}, [7, 7]),
    ({"items": {"const": 7}, "contains": {"const": 7}, "maxContains": 1, "minItems": 2}, None),
    ({"allOf": [{"prefixItems": [True]}], "unevaluatedItems": False, "minItems": 2}, None),
]
OBJECTS = [
    ({"required": ["a"], "properties": {"a": {"const": 1}}}, {"a": 1}),
    ({"required": ["a"], "additionalProperties": False}, None),
    ({"required": ["a", "b"], "maxProperties": 1}, None),
    ({"propertyNames": {"enum": ["a", "b"]}, "minProperties": 3}, None),
    ({"required": ["ab"], "patternProperties": {"^a": {"const": 1}, "b$": {"const": 2}}}, None),
    (
        {"propertyNames": {"const": "k"}, "additionalProperties": {"enum": [1, 2]}}
        | no(additionalProperties={"const": 1}),
        {"k": 2},
    ),
    ({"required": ["a"], "dependentRequired": {"a": ["b"]}, "properties": {"b": False}}, None),
    (
        {"required": ["a"], "anyOf": [{"properties": {"b": {}}}], "unevaluatedProperties": False},
        None,
    ),
    ({"required": ["next"], "properties": {"next": ITSELF}}, None),
]
CASES = {"number": NUMBERS, "string": STRINGS, "array": ARRAYS, "object": OBJECTS}


@pytest.mark.parametrize(
    ("kind", "schema", "value"), [(kind, *case) for kind in CASES for case in CASES[kind]]
)
def test_a_theory_finds_the_plainest_value_or_proves_that_there_is_none(kind, schema, value):
    assert solve({"type": kind} | schema) == (None if value is None else (value,), None)


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"type": "number", "exclusiveMinimum": 1, "exclusiveMaximum": 1 + 2**-52}, "more digits"),
        ({"type": "string", "pattern": r"^(a)\1$"} | no(const="aa"), "backreference"),
        ({"type": "string", "minLength": 2**31}, "too large"),
        ({"type": "array", "minItems": 2**31}, "too large"),
    ],
)
def test_what_a_theory_cannot_decide_is_no_proof(schema, reason):
    answer = solve(schema)
    assert not answer.is_empty
    assert reason in answer.unknown_reason


def test_a_sender_uses_only_declared_names_in_an_open_object():
    schema = {"type": "object", "properties": {"a": {"const": 1}}} | no(maxProperties=1)
    assert len(solve(schema).found[0]) == 2
    assert solve(schema, open_objects=True).is_empty


def products(parts, longest):
    return [one for size in range(longest + 1) for one in itertools.product(parts, repeat=size)]


ONE, LOW = {"const": 1}, {"maximum": 1}
# For each theory: atoms, and the values among which a proof of "none" is put to the test.
UNIVERSES = {
    "number": (
        [
            *({key: n} for key in ("minimum", "exclusiveMaximum") for n in (-1, 0.5, 2)),
            *({"multipleOf": n} for n in (0.5, 1, 2, 3)),
            {"enum": [0, 1]},
        ],
        [n / 4 for n in range(-28, 29)],
    ),
    "string": (
        [
            *({"pattern": p} for p in ("^a", "b$", "ab", "^[ab]*$", "^(a|bb)+$", "a(?!b)")),
            *({"minLength": 2}, {"maxLength": 2}, {"enum": ["", "a", "ab"]}),
        ],
        ["".join(letters) for letters in products("abc", 4)],
    ),
    "array": (
        [
            *({"items": LOW}, {"items": {"enum": [1, 2]}}, {"prefixItems": [ONE, LOW]}),
            *({"contains": ONE}, {"contains": LOW, "minContains": 2, "maxContains": 2}),
            *({"uniqueItems": True}, {"minItems": 2}, {"maxItems": 2}, {"const": [1]}),
        ],
        list(map(list, products([0, 1, 2], 4))),
    ),
    "object": (
        [
            *({"required": ["a"]}, {"properties": {"a": ONE}}, {"patternProperties": {"^a": LOW}}),
            {"properties": {"b": LOW}, "additionalProperties": ONE},
            *({"propertyNames": {"maxLength": 1}}, {"dependentRequired": {"a": ["b"]}}),
            *({"minProperties": 2}, {"maxProperties": 2}, {"const": {"a": 1}}),
        ],
        [
            {name: n for name, n in zip(("a", "ab", "b", "c"), row, strict=True) if n is not None}
            for row in itertools.product([None, 0, 1, 2], repeat=4)
        ],
    ),
}


@pytest.mark.parametrize("kind", UNIVERSES)
def test_a_theory_agrees_with_a_validator_on_conjunctions_of_its_atoms(kind):
    atoms, values = UNIVERSES[kind]
    chance, proofs = random.Random(kind), 0
    for _ in range(150):
        parts = [chance.choice([atom, no(**atom)]) for atom in chance.sample(atoms, 5)]
        schema = {"type": kind, "allOf": parts}
        is_valid, answer = jsonschema_rs.Draft202012Validator(schema).is_valid, solve(schema)
        if answer.found:
            assert is_valid(answer.found[0]), schema
        else:
            assert answer.is_empty and not any(map(is_valid, values)), schema
            proofs += 1
    assert 10 < proofs < 140


def test_wide_unions_are_searched_by_their_tags_to_the_same_end(monkeypatch):
    monkeypatch.setattr("stipula.schema.logic.solver._WIDE", 1)
    chance, proofs = random.Random(0), 0
    rows = itertools.product([None, 1, 2, 3, True], [None, 0, 1, 2])
    values = [{k: v for k, v in zip("ka", row, strict=True) if v is not None} for row in rows]

    def variant():
        tag = {"enum": chance.sample([1, 2, 3, True], chance.choice([1, 1, 2]))}
        properties = {"k": chance.choice([tag, tag, tag, {}]), "a": chance.choice([ONE, LOW, {}])}
        return {"properties": properties, "required": chance.choice([["k"], ["k"], [], ["k", "a"]])}

    for _ in range(200):
        old, new = ([variant() for _ in range(size)] for size in (3, 6))
        schema = {"type": "object", "anyOf": old} | no(anyOf=new)
        is_valid, answer = jsonschema_rs.Draft202012Validator(schema).is_valid, solve(schema)
        if answer.found:
            assert is_valid(answer.found[0]), schema
        else:
            assert answer.is_empty and not any(map(is_valid, values)), schema
            proofs += 1
    assert 10 < proofs < 190
