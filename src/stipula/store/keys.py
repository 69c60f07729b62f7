"""Keeps run-once keys. Of all who offer the same key, in any process, one gets to do the work."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, MetaData, Table, Text, bindparam, select, text

from stipula.store.database import Database
from stipula.store.digests import sha256_of
from stipula.store.migrations import Migrations

_keys = Table(
    "stipula_keys",
    MetaData(),
    Column("scope", Text, primary_key=True),
    Column("key_hash", Text, primary_key=True),
    Column("owner", BigInteger, nullable=False),
    Column("value", Text, nullable=False),
)
MIGRATIONS = Migrations("stipula_keys_schema", [_keys.create])

_CLAIM = text(
    "INSERT INTO stipula_keys VALUES (:within, :key, :owner, :value) "
    "ON CONFLICT DO NOTHING RETURNING owner"
)
_is_key = (_keys.c.scope == bindparam("within")) & (_keys.c.key_hash == bindparam("key"))
_FIND = select(_keys.c.owner, _keys.c.value).where(_is_key)
_RECORD = _keys.update().where(_is_key)


class Claim(NamedTuple):
    """Who took a key, and what they have noted under it."""

    owner: int
    value: str


def claim(database: Database, scope: str, key: str, value: str) -> Claim | None:
    """Take the key and note `value` under it. If it was taken before, return that claim."""
    row = {"within": scope, "key": sha256_of(key), "owner": database.owner, "value": value}
    if database.execute(_CLAIM, row):
        return None
    return find(database, scope, key)


def find(database: Database, scope: str, key: str) -> Claim | None:
    rows = database.execute(_FIND, {"within": scope, "key": sha256_of(key)})
    if not rows:
        return None
    return Claim(rows[0].owner, rows[0].value)


def forget(database: Database, scope: str) -> None:
    """Delete all keys of a scope."""
    database.execute(_keys.delete().where(_keys.c.scope == scope))


def record(database: Database, scope: str, key: str, value: str) -> None:
    """Replace what is noted under a key that we have claimed."""
    database.execute(_RECORD, {"within": scope, "key": sha256_of(key), "value": value})
