"""Runs as files.

An `EvaluationRun` admits no field of ours, so the version of the format stands in the run's id.
"""

import os
import re
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from stipula.adapters.workbench.records import now
from stipula.documents.document import Document, Place
from stipula.documents.format_numbers import check_format
from stipula.documents.pointers import Json
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic
from stipula.errors import InputError
from stipula.store.folder import STATE_FOLDER, make_folder
from stipula_models.workbench import (
    EvaluationJsonExportPayload,
    EvaluationRun,
    ProtocolEvent,
    adapter,
)

FORMAT = 1

_VERSIONED_ID = re.compile(r"run-v([0-9]{1,9})-")


def new_run_id() -> str:
    return f"run-v{FORMAT}-{uuid.uuid4().hex}"


def load_run(path: str | os.PathLike[str]) -> EvaluationRun:
    """A run that was saved, with its protocol events or without."""
    return run_in(read_document(Path(path)))


def run_in(document: Document) -> EvaluationRun:
    place, data = _stored_run(document)
    if isinstance(data, dict) and "baselineRunId" in data:
        raise place.error("is a comparison of two runs; --save writes the run itself")
    run: EvaluationRun = validated(adapter("EvaluationRun"), data, place)
    return run


def _stored_run(document: Document) -> tuple[Place, Json]:
    place, data = Place(document), document.data
    match data:
        case {"format": "json", "run": data}:
            place = place.child("run")
    if isinstance(data, dict) and (version := _VERSIONED_ID.match(str(data.get("id")))):
        check_format(max(int(version[1]), 1), FORMAT, place.child("id"))
    return place, data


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
    try:
        document = read_document(path) if path.is_file() else None
    except InputError:
        return
    if document:
        _stored_run(document)


def validated(model: TypeAdapter[Any], data: Json, place: Place) -> Any:
    try:
        return model.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise place.child(*first["loc"]).error(first["msg"]) from None
