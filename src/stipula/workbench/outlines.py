"""Derives the columns by which large records are listed, so that no list reads them whole."""

import json

from pydantic import MISSING

from stipula.adapters.workbench.reach import PROBE_TAG
from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonObject
from stipula.store.digests import sha256_of
from stipula_models.workbench import (
    CallOutline,
    DiscoverySnapshot,
    EvaluationRun,
    ExecutionRecord,
    RunOutline,
)


def describe_call(call: ExecutionRecord) -> dict[str, object]:
    outline = CallOutline(
        id=call.id, tool_name=call.request.tool_name, status=call.status, created_at=call.created_at
    )
    return {
        "status": call.status,
        "created_at": call.created_at,
        "outline": outline.model_dump_json(),
    }


def describe_run(run: EvaluationRun) -> dict[str, object]:
    """Runs with the same `subject` are those that are worth comparing."""
    if run.suite is MISSING:
        name = run.test_cases[0].name
        subject = f"test case {run.test_cases[0].id}"
    elif PROBE_TAG in run.suite.tags:
        name = run.suite.name
        subject = f"probe {run.test_cases[0].server_id}"
    else:
        name = run.suite.name
        subject = f"suite {run.suite.id}"
    outline = RunOutline(
        id=run.id, name=name, status=run.status, created_at=run.created_at, summary=run.summary
    )
    return {
        "status": run.status,
        "created_at": run.created_at,
        "outline": outline.model_dump_json(),
        "subject": subject,
    }


def describe_listing(listing: DiscoverySnapshot) -> dict[str, object]:
    """Listings with the same entries have the same `digest`, in whatever order they came."""
    texts = []
    for section, entries in entries_of(listing).items():
        texts += [json.dumps([section, entry], sort_keys=True) for entry in entries]
    return {"digest": sha256_of("\n".join(sorted(texts)))}


def entries_of(listing: DiscoverySnapshot) -> JsonObject:
    """Give the server's lists in the form of a snapshot, which loads as a contract."""
    written = listing.model_dump(mode="json")
    return {section: written[section]["items"] for section in LISTINGS}
