"""The default gate against real servers. Set STIPULA_FUZZ_ROUNDS for a longer run."""

import asyncio
import os
import random
from collections import Counter

import pytest

import stipula
from tests.compare.random_services import (
    FORM_PLACES,
    HTTP_EDITS,
    HTTP_PLACES,
    TOOL_EDITS,
    TOOL_PLACES,
    random_service,
)
from tests.compare.real_servers import (
    FastApiServer,
    McpServer,
    find_break_on_paper,
    find_visible_break,
)

ROUNDS = int(os.environ.get("STIPULA_FUZZ_ROUNDS", "100"))
SETUPS = {
    "fastapi": (FastApiServer, HTTP_PLACES, HTTP_EDITS),
    "fastapi forms": (FastApiServer, FORM_PLACES, HTTP_EDITS),
    "mcp": (McpServer, TOOL_PLACES, TOOL_EDITS),
}


async def try_edit(setup, seed):
    """Return whether the edit breaks, and what is wrong with the gate's verdict on it."""
    server, places, edits = SETUPS[setup]
    rng = random.Random(seed)
    service = random_service(rng, places)
    edited = edits[seed % len(edits)](rng, service)
    async with server(service).running() as old, server(edited).running() as new:
        harm = await find_visible_break(old, new) or find_break_on_paper(old, new)
    report = stipula.diff(old.document, new.document)
    fails = report.verdict in ("breaking", "undecided")
    if bool(harm) == fails and report.verdict != "undecided":
        return bool(harm), None
    edit = set(service.members) ^ set(edited.members)
    return bool(harm), (seed, edit, harm, [finding.message for finding in report.findings])


def try_edits(setup, seeds):
    outcomes = [asyncio.run(try_edit(setup, seed)) for seed in seeds]
    return Counter(breaks for breaks, _ in outcomes), [fault for _, fault in outcomes if fault]


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize(
    "seeds", [range(13), pytest.param(range(13, ROUNDS), marks=pytest.mark.slow)], ids=str
)
def test_the_gate_fails_just_the_edits_that_break(setup, seeds):
    breaks, faults = try_edits(setup, seeds)
    assert faults == []
    assert breaks[True] and breaks[False]


def test_the_refuter_catches_a_gate_that_passes_everything(monkeypatch):
    monkeypatch.setattr(stipula, "diff", lambda *_: stipula.Report((), ()))
    breaks, faults = try_edits("mcp", range(8))
    assert len(faults) == breaks[True] > 0
