"""What the tests' other processes do, and helpers that the tests share with them."""

import multiprocessing
import time

import pytest
from sqlalchemy import NullPool, create_engine, text

from stipula.adapters.plans import Plans, Store
from stipula.adapters.serve import ToolError

WAIT_SECONDS = 120

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([__name__, "stipula.adapters.plans.tables", "psycopg"])


def plans_in(store):
    return Plans(store, "drop", plan_tool="plan_drop", list_tool="list_tables", run_tool="get_run")


def refusal(action, *arguments, **options):
    with pytest.raises(ToolError) as caught:
        action(*arguments, **options)
    return caught.value.payload()["error"]


def sql(url, statement):
    url = url.replace("postgresql://", "postgresql+psycopg://")
    engine = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with engine.connect() as connection:
        result = connection.execute(text(statement))
        return result.all() if result.returns_rows else None


def race(url, tokens, barrier, results):
    plans, seen = plans_in(Store(url)), []
    for token in tokens:
        barrier.wait(WAIT_SECONDS)
        try:
            with plans.claim(token) as run:
                seen.append(("won", run.run_id))
        except ToolError as error:
            seen.append((error.code, error.run_id))
    results.put(seen)


def issue_first(url, barrier, results):
    barrier.wait(WAIT_SECONDS)
    try:
        results.put(plans_in(Store(url)).issue({}, arguments={}).token)
    except Exception as error:
        results.put(repr(error))


def claim_and_hang(url, token, results):
    with plans_in(Store(url)).claim(token) as run:
        results.put(run.run_id)
        time.sleep(WAIT_SECONDS)
