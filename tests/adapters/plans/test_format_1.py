"""A store that release 0.1.0 wrote. Each token is named for what became of its plan."""

from pathlib import Path

import pytest

from stipula.adapters.plans import Plans
from tests.adapters.plans.workers import refusal, sql

BODY = {"table": "größe", "rows": [1, 2.5, None]}
PLAN_ID = "sha256:8d736e23d3106ef425c14e7d42fe2c19aeae9cc0b9adc629583c9244ed1f2e95"
EVERYTHING = "SELECT * FROM stipula_plans ORDER BY token_hash"


@pytest.fixture(autouse=True)
def _stored(url):
    dump = Path(__file__).with_name("store-v1.sql").read_text()
    for statement in dump.replace(" DOUBLE", " DOUBLE PRECISION").split(";\n")[1:-2]:
        sql(url, statement.replace(":", r"\:"))


def test_every_run_is_there_and_its_token_stays_spent(plans, url):
    before = sql(url, EVERYTHING)
    records = {}
    for token in ("succeeded", "failed", "cancelled", "interrupted"):
        error = refusal(plans.claim, token)
        assert error["code"] == "PLAN_TOKEN_CONSUMED"
        record = records[token] = plans.get_run(error["run_id"])
        assert (record.status, record.plan_id, record.body) == (token, PLAN_ID, BODY)
        assert (record.finished_at is None) == (token == "interrupted")
    assert records["succeeded"].outcome == {"rows": 3}
    assert records["succeeded"].started_at.isoformat().startswith("2026-12-29T15:21:15.72")
    assert records["failed"].outcome == {"rows": 1}
    assert records["failed"].error["details"] == {"by": "backup"}
    assert (len(before), sql(url, EVERYTHING)) == (7, before)


def test_its_tokens_behave_as_they_did(plans):
    expired = refusal(plans.claim, "expired")
    assert expired["code"] == "PLAN_TOKEN_EXPIRED"
    assert expired["recovery"]["arguments"] == {"table": "größe"}
    assert refusal(plans.claim, "of-another-kind")["code"] == "PLAN_TOKEN_UNKNOWN"
    assert Plans(plans.store, "rename", plan_tool="plan").claim("of-another-kind").body == BODY
    assert refusal(plans.claim, "unused", current=lambda _: {})["code"] == "REVISION_CONFLICT"
    with plans.claim("unused", PLAN_ID, current=lambda _: BODY) as run:
        assert plans.get_run(run.run_id).status == "running"
    assert refusal(plans.claim, "unused")["run_id"] == run.run_id
    assert plans.issue(BODY, arguments={}).plan_id == PLAN_ID
