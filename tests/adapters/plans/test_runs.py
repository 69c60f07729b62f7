import anyio
import pytest

from stipula.adapters.serve import Recovery, ToolError
from tests.adapters.plans.workers import refusal, sql


def claimed(plans):
    return plans.claim(plans.issue({"table": "a"}, arguments={"table": "a"}).token)


def fail_in(run, error):
    with run:
        run.outcome = "half"
        raise error


def test_a_run_is_remembered(plans):
    with claimed(plans) as run:
        running = plans.get_run(run.run_id)
        run.outcome = {"rows": 3, "note": "\0é"}
    done = plans.get_run(run.run_id)
    assert (running.status, running.finished_at, running.outcome) == ("running", None, None)
    assert (done.status, done.outcome, done.error) == ("succeeded", run.outcome, None)
    assert done.body == {"table": "a"}
    assert done.started_at <= done.finished_at


def test_a_plan_that_never_ran_is_no_run(plans):
    for run_id in (plans.issue({}, arguments={}).run_id, "", "a\0"):
        assert refusal(plans.get_run, run_id)["code"] == "RUN_NOT_FOUND"


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ToolError("PROCESS_FAILED", "No.", recovery=Recovery.retry(5)), "PROCESS_FAILED"),
        (OSError("The disk is full."), "EXECUTION_REFUSED"),
        (ZeroDivisionError(), "INTERNAL_ERROR"),
    ],
)
def test_a_failure_names_its_run_and_never_advises_the_spent_call(plans, error, code):
    run = claimed(plans)
    told = refusal(fail_in, run, error)
    assert (told["code"], told["run_id"], told["retryable"]) == (code, run.run_id, False)
    assert told["recovery"]["tool_name"] == "plan_drop"
    record = plans.get_run(run.run_id)
    assert (record.status, record.outcome, record.error) == ("failed", "half", told)


@pytest.mark.anyio
async def test_a_cancelled_run_is_stored_as_such(plans):
    with anyio.CancelScope() as scope:
        async with claimed(plans) as run:
            scope.cancel()
            await anyio.sleep_forever()
    assert plans.get_run(run.run_id).status == "cancelled"


def test_an_end_that_cannot_be_stored_says_that_the_plan_ran(plans, url):
    def lose_the_table():
        with claimed(plans):
            sql(url, "DROP TABLE stipula_plans")

    error = refusal(lose_the_table)
    assert error["run_id"]
    assert "The plan has run" in error["recovery"]["instruction"]
