"""Which run each idempotency key has had."""

import hashlib
from pathlib import Path

from stipula.adapters.workbench.stored import load_run, save_run
from stipula.documents.writing import locked
from stipula.errors import StipulaError
from stipula.store.folder import make_folder
from stipula_models.workbench import EvaluationRun


class Ledger:
    """In a folder, which processes may share, or else in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._runs: dict[str, EvaluationRun] = {}

    def claim(self, key: str, run: EvaluationRun) -> EvaluationRun | None:
        """Take the key for `run` before anything is called, or give the run that has it."""
        if self._folder:
            make_folder(self._folder)
        with locked([self._folder] if self._folder else []):
            earlier = self._find(key)
            if earlier is None:
                self.record(key, run)
                return None
        if earlier.test_cases != run.test_cases:
            raise StipulaError(
                f"this idempotency key was used for other test cases, in {earlier.id}: "
                "choose a new one"
            )
        if earlier.status == "running":
            raise StipulaError(
                f"{earlier.id} took this idempotency key at {earlier.created_at} and has not "
                "ended. It may have made its calls, so they are not made again"
            )
        return earlier

    def record(self, key: str, run: EvaluationRun) -> None:
        if self._folder:
            save_run(_file(self._folder, key), run)
        else:
            self._runs[key] = run

    def _find(self, key: str) -> EvaluationRun | None:
        if self._folder and (path := _file(self._folder, key)).exists():
            return load_run(path)
        return self._runs.get(key)


def _file(folder: Path, key: str) -> Path:
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
