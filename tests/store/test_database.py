from contextlib import closing

import pytest
from sqlalchemy import text

from stipula.errors import InputError
from stipula.store import keys
from stipula.store.database import Database, StoreError
from stipula.store.migrations import Migrations

NOTES = text("SELECT * FROM notes")


def notes(*statements):
    steps = [lambda connection, sql=sql: connection.execute(text(sql)) for sql in statements]
    return Migrations("notes_schema", steps)


CREATE = "CREATE TABLE notes (body TEXT)"
WIDEN = "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3"


def test_migrations_keep_the_rows_and_a_failed_one_changes_nothing(url):
    with closing(Database(url, notes(CREATE))) as first:
        first.execute(text("INSERT INTO notes VALUES ('kept')"))
    with closing(Database(url, notes(CREATE, WIDEN, "nonsense"))) as bad, pytest.raises(StoreError):
        bad.execute(NOTES)
    with closing(Database(url, notes(CREATE))) as unchanged:
        assert unchanged.execute(NOTES) == [("kept",)]
    for _ in range(2):
        with closing(Database(url, notes(CREATE, WIDEN))) as second:
            assert second.execute(NOTES) == [("kept", 3)]
    with closing(Database(url, notes(CREATE))) as old, pytest.raises(InputError, match="format 2"):
        old.execute(NOTES)


def test_a_transaction_is_stored_whole_or_not_at_all(url):
    with closing(Database(url, notes(CREATE))) as ours, closing(Database(url)) as theirs:
        with pytest.raises(KeyError), ours.transaction():
            ours.execute(text("INSERT INTO notes VALUES ('lost')"))
            raise KeyError
        assert theirs.execute(NOTES) == []
        with ours.transaction():
            ours.execute(text("INSERT INTO notes VALUES ('kept')"))
            assert theirs.execute(NOTES) == []
        assert theirs.execute(NOTES) == [("kept",)]


def test_a_transaction_is_not_carried_on_over_a_new_connection(postgres):
    url = postgres.new_database()
    with closing(Database(url, notes(CREATE))) as ours, closing(Database(url)) as theirs:
        with pytest.raises(StoreError), ours.transaction():
            [(session,)] = ours.execute(text("SELECT pg_backend_pid()"))
            theirs.execute(text(f"SELECT pg_terminate_backend({session}, 60000)"))
            ours.execute(text("INSERT INTO notes VALUES ('half')"))
        assert ours.execute(NOTES) == []


def test_a_key_is_claimed_once_in_its_scope_and_names_its_owner(url):
    ours, theirs = Database(url, keys.MIGRATIONS), Database(url, keys.MIGRATIONS)
    with closing(theirs):
        with closing(ours):
            assert keys.claim(ours, "a", "key\0", "started") is None
            assert keys.claim(theirs, "b", "key\0", "other") is None
            keys.record(ours, "a", "key\0", "done")
            assert keys.claim(theirs, "a", "key\0", "again") == (ours.owner, "done")
            assert theirs.is_alive(ours.owner)
        assert keys.find(theirs, "b", "key\0").value == "other"
