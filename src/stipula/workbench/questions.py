"""Puts a server's requests to the user. They pass through the store, so any replica can answer."""

import asyncio
import json
import time
from functools import partial

from stipula.documents.json_types import JsonObject
from stipula.workbench.background import Background, outlast_outage
from stipula.workbench.editing import new_id
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import QUESTIONS
from stipula_models.workbench import Question, Server

_SECONDS_BETWEEN_LOOKS = 0.1
SECONDS_TO_BE_SEEN = 20.0
"""A question that nobody reads in this time is declined, or its call would never end."""


async def ask_user(
    storage: Storage,
    background: Background,
    server: Stored[Server],
    method: str,
    params: JsonObject,
) -> JsonObject | None:
    """Wait for the user's result, or for None if they decline. Nothing of it stays in the store."""
    question = Question(id=new_id(), method=method, params=params)
    workspace = server.row.parent
    owner = storage.database.owner

    def insert() -> None:
        storage.reread(server)
        storage.insert(QUESTIONS, question, parent=server.number, owner=owner)

    look = partial(storage.find, QUESTIONS, parent=server.number, id=question.id)
    try:
        await outlast_outage(partial(storage.write, workspace, insert))
        deadline = time.monotonic() + SECONDS_TO_BE_SEEN
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            stored = await outlast_outage(partial(storage.read, look))
            if stored is None:
                return None
            if stored.row.answer is not None:
                answer: JsonObject | None = json.loads(stored.row.answer)
                return answer
            if not stored.row.is_seen and time.monotonic() > deadline:
                return None
    finally:
        delete = partial(storage.delete, QUESTIONS, parent=server.number, id=question.id)
        background.watch(storage.write(workspace, delete))
