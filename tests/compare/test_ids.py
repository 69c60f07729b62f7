"""Users store finding ids in `accepted.toml`, so the ids that a release gave may never drift."""

import json
from pathlib import Path

import pytest

from stipula.compare.ids import accepting_ids, qualified_id
from tests.compare.building import findings

_LINES = Path(__file__).with_name("released_ids.jsonl").read_text("utf-8").splitlines()
RELEASED = {row["case"]: row for row in map(json.loads, _LINES)}


# `diff` gave these an id that depended on its options, which `check` takes from the project.
NOW_FREE_OF_OPTIONS = ("default of an output", "asserted format of a new property")


def found_in(row):
    return findings(row["old"], row["new"], **{"direction": None} | row["options"])


@pytest.mark.parametrize("case", RELEASED)
def test_a_released_acceptance_still_covers_its_edit(case):
    accepting = [set(accepting_ids("orders", one)) for one in found_in(RELEASED[case])]
    for pin in RELEASED[case]["findings"]:
        assert any(pin["check"] in ids for ids in accepting)
        assert case in NOW_FREE_OF_OPTIONS or any(pin["diff"] in ids for ids in accepting)


@pytest.mark.parametrize("case", [one for one in RELEASED if one != "format-changed"])
def test_released_ids(case):
    found, pins = found_in(RELEASED[case]), RELEASED[case]["findings"]
    assert [(f.rule, qualified_id("orders", f)) for f in found] == [
        (pin["rule"], pin["check"]) for pin in pins
    ]
    if case not in NOW_FREE_OF_OPTIONS:
        assert [f.id for f in found] == [pin["diff"] for pin in pins]


@pytest.mark.parametrize("policy", [{"inputs": ("*",)}, {"outputs": ("*",)}, {"formats": "assert"}])
def test_a_project_gives_the_ids_of_a_plain_diff(policy):
    for row in RELEASED.values():
        plain = {(f.id, f.message) for f in found_in(row | {"options": {}})}
        for finding in found_in(row | {"options": policy}):
            if finding.message in {message for _, message in plain}:
                assert (finding.id, finding.message) in plain
