"""Times the claim of a plan against a bare SQLite UPDATE at the same durability."""

import secrets
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from scripts.benchmark import measure, print_ratio
from stipula.adapters.plans import Plans, Store

BODY = {"command": ["x" * 100] * 10}
CLAIMS_PER_ROUND = 20
USUAL_PLANS = 300


def bare_table(path: Path, keys: list[str]) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("CREATE TABLE plans (key TEXT PRIMARY KEY, body TEXT, used_at REAL)")
    connection.executemany("INSERT INTO plans VALUES (?, ?, NULL)", [(k, str(BODY)) for k in keys])
    return connection


def compare(folder: Path, size: int) -> None:
    with closing(Store(folder / "ours.sqlite3")) as store:
        plans = Plans(store, "bench", plan_tool="plan")
        issued = [plans.issue(BODY, arguments={}) for _ in range(size)]
        keys = [secrets.token_hex(32) for _ in range(size)]
        with closing(bare_table(folder / "bare.sqlite3", keys)) as bare:

            def claim() -> None:
                for _ in range(CLAIMS_PER_ROUND):
                    plan = issued.pop()
                    plans.claim(plan.token, plan.plan_id, current=lambda body: BODY)

            def update() -> None:
                for _ in range(CLAIMS_PER_ROUND):
                    sql = "UPDATE plans SET used_at = ? WHERE key = ? AND used_at IS NULL"
                    bare.execute(sql, (time.time(), keys.pop()))

            best = measure(claim, update, rounds=size // CLAIMS_PER_ROUND)
    ours, peer = (seconds * 1e6 / CLAIMS_PER_ROUND for seconds in best)
    print_ratio(f"claim / bare SQLite UPDATE, {size} plans", ours, peer, at_most=3, unit="us")


def main() -> None:
    for size in (USUAL_PLANS, 10 * USUAL_PLANS):
        # Beside the project, where the real store lies: /tmp may be memory, with no sync to pay.
        with tempfile.TemporaryDirectory(dir=".", prefix=".bench-") as folder:
            compare(Path(folder), size)


if __name__ == "__main__":
    main()
