"""Users store finding ids in `accepted.toml`, so the ids that a release gave may never drift."""

import json
from pathlib import Path

import pytest

from tests.compare.building import findings

_LINES = Path(__file__).with_name("released_ids.jsonl").read_text("utf-8").splitlines()
RELEASED = {row["case"]: row for row in map(json.loads, _LINES)}


def found_in(row, **policy):
    return findings(row["old"], row["new"], **{"direction": None} | row["options"] | policy)


@pytest.mark.parametrize("row", RELEASED.values(), ids=RELEASED)
def test_released_ids(row):
    for command, contract in (("diff", ""), ("check", "orders")):
        expected = [(one["rule"], one[command]) for one in row["findings"]]
        assert [(f.rule, f.id) for f in found_in(row, contract=contract)] == expected
