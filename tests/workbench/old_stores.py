"""Stores that release 0.1.0 wrote, in which each cookie had workspaces of its own."""

import sqlite3
from contextlib import closing

import psycopg


def restore(repository, url):
    """Fill the store, and give the one cookie that has not been lost."""
    dumps = repository / "tests/fixtures/workbench-format-1"
    if url.startswith("sqlite"):
        script = (dumps / "sqlite.sql").read_text(encoding="utf-8")
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as store:
            store.executescript(script)
    else:
        script = (dumps / "postgres.sql").read_text(encoding="utf-8")
        with psycopg.connect(url) as store:
            store.execute(script)
    return script.splitlines()[0].rpartition(" ")[2]
