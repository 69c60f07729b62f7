"""Pairs that make naive comparers, provers and validators take forever."""

import itertools

import pytest

import stipula
from tests.compare.building import INTEGER, STRING, findings, record, ref, variant

NUMBER = {"type": "number"}


def chain(link, leaf, length=60):
    definitions = {f"d{index}": link(ref(f"d{index + 1}")) for index in range(length)}
    return ref("d0") | {"$defs": definitions | {f"d{length}": leaf}}


LINKS = {
    "properties": lambda inner: record(a=inner, b=inner),
    "allOf": lambda inner: {"allOf": [inner, inner | {"minLength": 0}]},
    "anyOf": lambda inner: {"anyOf": [inner, inner | {"minimum": 0}]},
    "nested allOf": lambda inner: {"allOf": [record(a=inner), record(a=inner | {"minimum": 0})]},
    "tuples": lambda inner: {"type": "array", "prefixItems": [inner, inner]},
}


@pytest.mark.newest
@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_chains_that_double_at_each_step(link):
    wide, narrow = chain(link, NUMBER), chain(link, INTEGER)
    assert {finding.verdict for finding in findings(wide, narrow)} == {"breaking"}
    assert stipula.diff(narrow, wide, direction="input").verdict == "compatible"


def test_a_witness_that_doubles_at_each_step_is_not_built():
    wide, narrow = (chain(lambda i: record("a", "b", a=i, b=i), leaf) for leaf in (NUMBER, INTEGER))
    (finding,) = findings(wide, narrow)
    assert (finding.verdict, "too large" in finding.message) == ("undecided", True)
    assert stipula.diff(narrow, wide, direction="input").verdict == "compatible"


def test_the_longest_chain_of_references():
    wide, narrow = (chain(lambda i: record("a", a=i), leaf, 250) for leaf in (NUMBER, INTEGER))
    assert [finding.location for finding in findings(wide, narrow)] == ["/a" * 250]


def test_definitions_that_all_use_each_other():
    def web(leaf):
        links = {f"p{index}": ref(f"d{index}") for index in range(25)}
        definitions = {f"d{index}": record(**links) for index in range(1, 25)}
        return ref("d1") | {"$defs": definitions | {"d0": record(size=leaf, **links)}}

    assert [finding.location for finding in findings(web(NUMBER), web(INTEGER))] == ["/p0/size"]
    assert stipula.diff(web(INTEGER), web(NUMBER), direction="input").verdict == "compatible"


@pytest.mark.parametrize("root", [{}, ref("Node")], ids=["bundle", "single"])
def test_a_large_union_whose_variants_all_hold_it(root):
    def tree(leaf):
        kinds = {
            f"K{n}": variant(f"k{n}", size=STRING if n % 60 else leaf, next=ref("Node"))
            for n in range(120)
        }
        return root | {"$defs": {"Node": {"oneOf": list(map(ref, kinds))}, **kinds}}

    found = findings(tree(NUMBER), tree(INTEGER))
    assert [(finding.location, finding.witness["value"]["kind"]) for finding in found] == [
        ("/size", "k0"),
        ("/size", "k60"),
    ]
    assert stipula.diff(tree(INTEGER), tree(NUMBER), direction="input").verdict == "compatible"


def test_a_large_union():
    def union(leaf):
        return {"oneOf": [variant(f"k{n}", size=leaf if n == 7 else STRING) for n in range(300)]}

    assert [finding.verdict for finding in findings(union(NUMBER), union(INTEGER))] == ["breaking"]
    assert stipula.diff(union(INTEGER), union(NUMBER), direction="input").verdict == "compatible"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({"pattern": "^(a+)+$"}, {"pattern": "^(a|aa)+$", "maxLength": 500}, "breaking"),
        ({"pattern": "^[a-z]+$", "maxLength": 70_000}, {"maxLength": 65_536}, "breaking"),
        ({"items": INTEGER, "uniqueItems": True}, {"maxItems": 1000}, "breaking"),
        ({"additionalProperties": STRING}, {"maxProperties": 1000}, "breaking"),
        (STRING, {"maxLength": 2**31}, "undecided"),
        ({"pattern": "^[ab]*a[ab]{40}$"}, {"pattern": "^(a|b)*a(a|b){40}$"}, "undecided"),
    ],
)
def test_large_counts_and_hard_patterns(old, new, verdict):
    assert stipula.diff(old, new, direction="input").verdict == verdict


def test_a_formula_that_no_search_can_refute_soon():
    birds, holes = range(12), range(11)
    housed = [{"anyOf": [{"required": [f"{b}/{h}"]} for h in holes]} for b in birds]
    pairs = itertools.product(itertools.combinations(birds, 2), holes)
    alone = [{"not": {"required": [f"{a}/{h}", f"{b}/{h}"]}} for (a, b), h in pairs]
    impossible = {"type": "object", "allOf": housed + alone}
    report = stipula.diff(impossible, False, direction="input", strict=True)
    assert report.verdict == "undecided"


def test_a_proof_that_needs_no_assumption_about_senders_is_not_lost_to_it(monkeypatch):
    monkeypatch.setattr("stipula.schema.logic.solver.STEPS", 10_000)
    itself = {"$ref": "#"}

    def tree(leaf):
        branches = [
            record(b=leaf) | {"patternProperties": {"a$": {"maximum": 1}}},
            record(xa=record(xa=itself, c=itself), c=itself) | {"unevaluatedProperties": record()},
            {"type": "object", "additionalProperties": itself},
        ]
        return {"anyOf": branches, "properties": {"a": True}, "$defs": {"Zero": {"const": 0}}}

    assert findings(tree({"const": 0}), tree(ref("Zero"))) == ()


def test_a_root_that_many_of_its_own_properties_refer_to():
    def settings(limit):
        nested = {f"n{index}": {"$ref": "#", "default": {"n": index}} for index in range(130)}
        plain = {f"p{index}": INTEGER | {"default": limit} for index in range(20)}
        return record(**nested, **plain)

    found = findings(settings(1), settings(2))
    assert {finding.verdict for finding in found} == {"review"}
    assert sorted(finding.location for finding in found) == sorted(f"/p{n}" for n in range(20))
