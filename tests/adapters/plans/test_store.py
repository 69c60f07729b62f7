import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from stipula.adapters.plans import Store
from stipula.errors import MissingExtraError, StipulaError
from stipula.store import sqlite
from tests.adapters.plans.workers import plans_in, refusal, sql


def issue(store):
    return plans_in(store).issue({}, arguments={})


def test_the_default_is_a_private_file_made_on_first_use(tmp_path):
    root = tmp_path / "é ?#%41"
    with closing(Store.for_project(root)) as store:
        assert not root.exists()
        issue(store)
        files = list(root.glob(".stipula/plans.sqlite3*"))
        assert {stat.S_IMODE(file.stat().st_mode) for file in files if file.is_file()} == {0o600}
    assert (root / ".stipula" / ".gitignore").read_text() == "*\n"


def test_replicas_share_the_store_that_the_environment_names(url, tmp_path, monkeypatch):
    monkeypatch.setenv("STIPULA_STORE", url.replace("postgresql:", "postgres:"))
    with closing(Store.for_project(tmp_path / "a")) as here, closing(Store(url)) as there:
        plan = issue(here)
        plans_in(there).claim(plan.token)
        assert plans_in(here).get_run(plan.run_id).status == "running"
    assert not (tmp_path / "a").exists()


def test_a_newer_schema_is_refused_and_left_alone(plans, url):
    issue(plans.store)
    plans.store.close()
    sql(url, "UPDATE stipula_schema SET version = 2")
    for _ in range(2):
        with pytest.raises(StipulaError, match="has format 2"):
            issue(plans.store)
    assert sql(url, "SELECT version FROM stipula_schema") == [(2,)]
    assert sql(url, "SELECT count(*) FROM stipula_plans") == [(1,)]


def test_a_locked_file_asks_for_a_retry(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.01)
    with (
        closing(Store(tmp_path / "db")) as store,
        closing(sqlite3.connect(tmp_path / "db")) as other,
    ):
        token = issue(store).token
        other.execute("BEGIN IMMEDIATE")
        error = refusal(plans_in(store).claim, token)
        assert (error["code"], error["retryable"]) == ("WRITE_LOCK_TIMEOUT", True)
        other.rollback()
        plans_in(store).claim(token)


def test_a_foreign_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("Not a database. " * 20)
    with closing(Store(tmp_path / "notes")) as store:
        assert "notes cannot be used: file is not a database" in refusal(issue, store)["message"]
    assert (tmp_path / "notes").read_text() == "Not a database. " * 20


def test_postgres_may_go_away_and_come_back(postgres):
    url = postgres.new_database().replace("tester@", "tester:hunter2@")
    with closing(Store(url)) as store, closing(Store(url)) as other:
        token = issue(store).token
        postgres.stop()
        try:
            error = refusal(plans_in(store).claim, token)
        finally:
            postgres.start()
        assert error["code"] == "CAPABILITY_UNAVAILABLE"
        assert "hunter2" not in str(error)
        assert plans_in(other).get_run(plans_in(store).claim(token).run_id).status == "running"


@pytest.mark.parametrize("url", ["mysql://u:hunter2@/x", "hunter2", "sqlite://", "postgres://h:x/"])
def test_other_urls_are_refused_without_being_repeated(url):
    with pytest.raises(StipulaError, match="must be postgresql://") as caught:
        issue(Store(url))
    assert "hunter2" not in str(caught.value)


def test_a_missing_driver_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(MissingExtraError, match=r"\.\[postgres\]"):
        issue(Store(f"postgresql:///x?host={tmp_path}"))
