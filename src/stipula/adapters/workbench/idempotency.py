"""Remembers which run each idempotency key has had, in a folder that processes may share."""

from pathlib import Path

from stipula.adapters.workbench.records import interruption
from stipula.adapters.workbench.stored import load_run, run_in
from stipula.documents.json_parser import parse_json
from stipula.store import keys
from stipula.store.database import Database
from stipula.store.digests import sha256_of
from stipula_models.workbench import EvaluationRun

_SCOPE = "test"


class IdempotencyStore:
    """While one is open, the runs that it has claimed count as alive."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._database = Database(folder / "keys.sqlite3", keys.MIGRATIONS)
        self.close = self._database.close

    def claim(self, key: str, run: EvaluationRun) -> EvaluationRun | None:
        """Take the key for `run` before anything is called, or give the run that has it."""
        file = self._folder / f"{sha256_of(key)}.json"  # Release 0.1 kept each key in a file.
        if file.exists():
            return load_run(file)
        earlier = keys.claim(self._database, _SCOPE, key, run.model_dump_json())
        if earlier is None:
            return None
        is_gone = not self._database.is_alive(earlier.owner)
        if is_gone:
            # Read again, since the owner may have finished before it left.
            earlier = keys.find(self._database, _SCOPE, key) or earlier
        stored = run_in(parse_json(earlier.value, str(self._folder)))
        if is_gone and stored.status == "running":
            return stored.model_copy(update={"status": "failed", "error": interruption()})
        return stored

    def record(self, key: str, run: EvaluationRun) -> None:
        keys.record(self._database, _SCOPE, key, run.model_dump_json())
