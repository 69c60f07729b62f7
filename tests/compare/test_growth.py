"""Work that once grew with the square of a union's width, counted in steps and not in seconds."""

import random

import pytest

import stipula
from stipula.compare import context
from stipula.compare.kinds.openapi import lifecycle
from stipula.compare.walk import objects, route_finder
from stipula.compare.walk.branches import UnionBranch
from stipula.compare.walk.walker import Walker
from stipula.schema.budget import Budget
from stipula.schema.logic.summaries import Summaries
from tests.compare.apis import api, component, takes
from tests.compare.building import INTEGER, NULL, STRING, record, ref, variant


def tree(width, leaf):
    optional = {"anyOf": [ref("Node"), NULL], "default": None}
    kinds = {
        f"K{n}": variant(
            f"k{n}", size=leaf if n == 7 else STRING, next=optional | {"title": f"{n}"}
        )
        for n in range(width)
    }
    return ref("Node") | {"$defs": {"Node": {"oneOf": list(map(ref, kinds))}, **kinds}}


@pytest.mark.parametrize(
    ("owner", "name"), [(Budget, "spend"), (objects, "_is_untouched"), (UnionBranch, "extend")]
)
def test_an_optional_recursive_union_costs_in_proportion_to_its_width(monkeypatch, owner, name):
    real, work = getattr(owner, name), []

    def counting(*arguments):
        work[-1] += arguments[-1] if isinstance(arguments[-1], int) else 1
        return real(*arguments)

    monkeypatch.setattr(owner, name, counting)
    for width in (30, 120):
        work.append(0)
        report = stipula.diff(tree(width, {"type": "number"}), tree(width, INTEGER))
        assert [(one.verdict, one.location) for one in report.findings] == [("breaking", "/size")]
    assert work[1] < 5 * work[0]


def cross_linked(size, leaf):
    """Schemas with three random links each, of which one is edited, and an operation for many."""
    rng = random.Random(1)
    schemas = {
        f"S{n}": record(n=INTEGER, **{key: component(f"S{rng.randrange(size)}") for key in "abc"})
        for n in range(size)
    }
    schemas["S0"]["properties"]["n"] = leaf
    paths = {f"/{n}": {"post": takes(component(f"S{n}"))} for n in range(1, size // 10)}
    return api(paths=paths, schemas=schemas)


def test_an_edit_among_cross_linked_schemas_is_not_searched_for_from_each_operation(monkeypatch):
    real, visits = Walker.differences_of, []
    monkeypatch.setattr(Walker, "differences_of", lambda *both: visits.append(1) or real(*both))
    monkeypatch.setattr(route_finder, "_FEW_PAIRS", 20)
    [finding] = stipula.diff(cross_linked(300, INTEGER), cross_linked(300, STRING)).findings
    assert (finding.subject, finding.verdict, len(finding.affects)) == ("S0", "breaking", 29)
    assert len(visits) < 10 * 300


def test_one_untagged_variant_does_not_set_all_others_against_each_other(monkeypatch):
    real, pairs = Summaries.are_apart, []
    monkeypatch.setattr(Summaries, "are_apart", lambda *both: pairs.append(1) or real(*both))

    def union(*others):
        return {"oneOf": [*(variant(f"k{n}") for n in range(100)), *others]}

    untagged = {"type": "object", "required": ["id"]}
    report = stipula.diff(union(NULL), union(NULL, untagged), direction="input", strict=True)
    assert report.verdict == "breaking"  # a tagged value with an id now fits two variants
    assert len(pairs) < 1000


def test_a_new_operation_is_set_only_against_the_templates_that_it_fits(monkeypatch):
    real, pairs = lifecycle._shadows, []
    monkeypatch.setattr(lifecycle, "_shadows", lambda *both: pairs.append(1) or real(*both))
    templates = [f"/shelf{n}/{{book}}" for n in range(50)] + ["/{shelf}/{book}", "/{shelf}/first"]
    added = [f"/crate{n}/a/b" for n in range(50)] + ["/shelf7/latest"]

    def serving(paths):
        return api(paths={path: {"post": takes(STRING)} for path in paths})

    report = stipula.diff(serving(templates), serving(templates + added))
    [shadowing] = [one for one in report.findings if one.rule == "path-shadowed"]
    assert shadowing.affects == ("POST /shelf7/{book}", "POST /{shelf}/{book}")
    assert len(pairs) == 2


def test_the_fields_of_a_form_share_its_validators(monkeypatch):
    real, made = context.Validator, []
    monkeypatch.setattr(context, "Validator", lambda one, **how: made.append(1) or real(one, **how))

    def form(field):
        schema = {"type": "object", "properties": {f"f{n}": field for n in range(20)}}
        body = {"content": {"application/x-www-form-urlencoded": {"schema": schema}}}
        return api(paths={"/a": {"post": {"requestBody": body, "responses": {}}}})

    report = stipula.diff(form(STRING), form(INTEGER))
    assert [one.verdict for one in report.findings] == ["breaking"] * 20
    assert len(made) == 2
