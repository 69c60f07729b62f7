"""Looks into a server: its state, resources, prompts, questions, problems and changes."""

import asyncio
import json
import math
import time

from pydantic import MISSING

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.records import keepable, milliseconds_since
from stipula.connections.errors import ServerError
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.api.sign_ins import find_sign_in
from stipula.workbench.refusals import conflict, invalid, require_storable
from stipula.workbench.reviewing import read_listings, review_listings
from stipula.workbench.storage import Paging
from stipula.workbench.tables import DISCOVERIES, QUESTIONS, SERVERS
from stipula_models.workbench import (
    QuestionAnswer,
    ReadingOutcome,
    ReadingRequest,
    ServerReview,
    ServerState,
)


class InspectionMethods(ApiMethods):
    @reads
    def inspection_read_state(self, *, workspace_id: str, server_id: str) -> ServerState:
        server = self.find(SERVERS, workspace_id, server_id)
        questions = self.storage.select(QUESTIONS, parent=server.number)
        for question in questions:
            if not question.row.is_seen:
                self.storage.set_columns(question, is_seen=True)
        listings = self.storage.select(
            DISCOVERIES, Paging(without_bodies=True), parent=server.number
        )
        listing_id: str | MISSING = MISSING
        if listings:
            listing_id = str(listings[0].number)
        return ServerState(
            server=server.value,
            questions=[each.value for each in questions if each.row.answer is None],
            listing_id=listing_id,
            is_signed_in=find_sign_in(server.value, self.replica.policy) is not None,
        )

    async def inspection_request(
        self, *, workspace_id: str, server_id: str, body: ReadingRequest
    ) -> ReadingOutcome:
        live = self.replica.connections.use(await self.read_server(workspace_id, server_id))
        require_storable(body.params)
        if not isinstance(body.params.get("_meta", {}), dict):
            raise invalid("params._meta", "must be an object")
        start = time.perf_counter()
        try:
            result = await live.request(body.method, body.params)
        except ServerError as error:
            recorded = server_error(error, live.secrets)
            return ReadingOutcome(error=recorded, duration_ms=milliseconds_since(start))
        shown = keepable(live.secrets.hide_in(result), math.inf)
        return ReadingOutcome(result=shown, duration_ms=milliseconds_since(start))

    @writes
    def inspection_answer(
        self, *, workspace_id: str, server_id: str, question_id: str, body: QuestionAnswer
    ) -> None:
        server = self.find(SERVERS, workspace_id, server_id)
        question = self.storage.get(QUESTIONS, server.number, question_id)
        if question.row.answer is not None:
            raise conflict("ended", "The question has been answered already.", question_id)
        result = body.model_dump(mode="json").get("result")
        require_storable(result)
        self.storage.set_columns(question, answer=json.dumps(result))

    async def inspection_read_review(self, *, workspace_id: str, server_id: str) -> ServerReview:
        server = await self.read_server(workspace_id, server_id)
        listings = await self.read(read_listings, self.storage, server)
        return await asyncio.to_thread(review_listings, listings)  # A large server takes a while.
