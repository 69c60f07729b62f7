"""Saves runs as files, and reads them again.

An `EvaluationRun` admits no field of ours, so the version of the format stands in the run's id.
"""

import os
import re
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import MISSING, TypeAdapter, ValidationError

from stipula.adapters.workbench.records import WORKSPACE, now
from stipula.documents.document import Document, Place
from stipula.documents.format_numbers import check_format
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import value_at
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic
from stipula.errors import InputError
from stipula.store.folder import STATE_FOLDER, make_folder
from stipula_models.workbench import (
    EvaluationJsonExportPayload,
    EvaluationRun,
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    ExecutionConfirmationEvidence,
    ProtocolEvent,
    adapter,
)

FORMAT = 1

_VERSIONED_ID = re.compile(r"run-v([0-9]{1,9})-")


def start_run(
    suite: EvaluationSuiteSnapshot,
    cases: list[EvaluationTestCaseSnapshot],
    consent: ExecutionConfirmationEvidence | MISSING,
) -> EvaluationRun:
    """Make the record of a run that has no results yet."""
    moment = now()
    return EvaluationRun(
        id=f"run-v{FORMAT}-{uuid.uuid4().hex}",
        workspace_id=WORKSPACE,
        suite=suite,
        test_cases=cases,
        status="running",
        created_at=moment,
        started_at=moment,
        results=[],
        confirmation=consent,
    )


def load_run(path: str | os.PathLike[str]) -> EvaluationRun:
    """Read a run that was saved, with its protocol events or without."""
    return run_in(read_document(Path(path)))


def run_in(document: Document) -> EvaluationRun:
    place = _find_run(document)
    data = value_at(document.data, place.pointer)
    if isinstance(data, dict) and "baselineRunId" in data:
        raise place.error("is a comparison of two runs; --save writes the run itself")
    run: EvaluationRun = validated(adapter("EvaluationRun"), data, place)
    return run


def _find_run(document: Document) -> Place:
    """Find the run in a saved run or a trace. Raise if a newer release has written it."""
    place = Place(document)
    data = document.data
    if isinstance(data, dict) and data.get("format") == "json" and "run" in data:
        place = place.child("run")
        data = data["run"]
    if isinstance(data, dict):
        version = _VERSIONED_ID.match(str(data.get("id")))
        if version:
            check_format(max(int(version[1]), 1), FORMAT, place.child("id"))
    return place


def save_run(
    path: str | os.PathLike[str], run: EvaluationRun, events: Sequence[ProtocolEvent] | None = None
) -> None:
    """Write the run atomically; with `events`, as an `EvaluationJsonExportPayload`."""
    _refuse_to_replace_newer(Path(path))
    content: EvaluationRun | EvaluationJsonExportPayload = run
    if events is not None:
        content = EvaluationJsonExportPayload(
            format="json", run=run, protocol_events=list(events), telemetry=[], exported_at=now()
        )
    write_atomic(Path(path), dump_json(content.model_dump(mode="json")))


def save_trace(run: EvaluationRun, events: Sequence[ProtocolEvent], path: str = "") -> Path:
    """Save the run with its events, by default among the traces of the current folder."""
    target = Path(path or STATE_FOLDER / "traces" / f"{run.id}.json")
    make_folder(target.parent)
    save_run(target, run, events)
    return target


def _refuse_to_replace_newer(path: Path) -> None:
    if not path.is_file():
        return
    try:
        document = read_document(path)
    except InputError:
        return  # It is no run of any version.
    _find_run(document)


def validated(model: TypeAdapter[Any], data: JsonValue, place: Place) -> Any:
    """Give the data as a model, or raise an error that names the line of its first fault."""
    try:
        return model.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise place.child(*first["loc"]).error(first["msg"]) from None
