import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from stipula.adapters.serve import ToolError
from tests.adapters.plans import workers
from tests.adapters.plans.workers import WAIT_SECONDS, processes, refusal

RACERS = 8


@contextmanager
def started(count, job, *arguments):
    """Gives the processes, and a function that waits for the next result of any."""
    results = processes.Queue()
    group = [processes.Process(target=job, args=(*arguments, results)) for _ in range(count)]
    for process in group:
        process.start()
    try:
        yield group, lambda: results.get(timeout=WAIT_SECONDS)
    finally:
        for process in group:
            process.kill()
            process.join()


def test_eight_processes_racing_for_200_tokens_give_one_run_each(plans, url):
    issued = [plans.issue({"number": number}, arguments={}) for number in range(200)]
    tokens, barrier = [plan.token for plan in issued], processes.Barrier(RACERS)
    with started(RACERS, workers.race, url, tokens, barrier) as (_, result):
        seen = [result() for _ in range(RACERS)]
    for plan, attempts in zip(issued, zip(*seen, strict=True), strict=True):
        losers = [("PLAN_TOKEN_CONSUMED", plan.run_id)] * (RACERS - 1)
        assert sorted(attempts) == [*losers, ("won", plan.run_id)]
        assert plans.get_run(plan.run_id).status == "succeeded"


def test_a_rival_that_claims_during_the_check_wins(plans):
    plan = plans.issue({}, arguments={})
    error = refusal(plans.claim, plan.token, current=lambda body: plans.claim(plan.token).body)
    assert (error["code"], error["run_id"]) == ("PLAN_TOKEN_CONSUMED", plan.run_id)


def test_threads_share_a_store(plans):
    def wins(token):
        try:
            return bool(plans.claim(token))
        except ToolError:
            return False

    tokens = [plans.issue({}, arguments={}).token for _ in range(20)]
    with ThreadPoolExecutor(RACERS) as pool:
        assert sum(pool.map(wins, sorted(tokens * RACERS))) == len(tokens)


def test_processes_can_create_the_store_at_the_same_moment(plans, url):
    barrier = processes.Barrier(RACERS)
    with started(RACERS, workers.issue_first, url, barrier) as (_, result):
        tokens = [result() for _ in range(RACERS)]
    assert len({plans.claim(token).run_id for token in tokens}) == RACERS
    assert workers.sql(url, "SELECT version FROM stipula_schema") == [(1,)]


def test_a_run_whose_owner_was_killed_is_interrupted(plans, url):
    token = plans.issue({}, arguments={}).token
    with started(1, workers.claim_and_hang, url, token) as (_, result):
        run_id = result()
        assert plans.get_run(run_id).status == "running"
    # PostgreSQL takes a moment to end the dead owner's session.
    deadline = time.monotonic() + 30
    while plans.get_run(run_id).status == "running" and time.monotonic() < deadline:
        time.sleep(0.02)
    assert plans.get_run(run_id).status == "interrupted"
    assert refusal(plans.claim, token)["run_id"] == run_id
