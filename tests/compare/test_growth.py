"""Work that once grew with the square of a union's width, counted in steps and not in seconds."""

import pytest

import stipula
from stipula.compare.walk import objects
from stipula.schema.budget import Budget
from tests.compare.building import INTEGER, NULL, STRING, ref, variant


def tree(width, leaf):
    optional = {"anyOf": [ref("Node"), NULL], "default": None}
    kinds = {
        f"K{n}": variant(
            f"k{n}", size=leaf if n == 7 else STRING, next=optional | {"title": f"{n}"}
        )
        for n in range(width)
    }
    return ref("Node") | {"$defs": {"Node": {"oneOf": list(map(ref, kinds))}, **kinds}}


@pytest.mark.parametrize(("owner", "name"), [(Budget, "spend"), (objects, "_is_untouched")])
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
