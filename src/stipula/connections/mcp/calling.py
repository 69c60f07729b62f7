"""Follows a call of a tool to its final result, through retries and tasks."""

import asyncio
import math
from contextlib import suppress

from stipula.connections.errors import ProtocolError, ServerError, ServerTimeoutError
from stipula.connections.mcp.attending import INPUT_METHODS
from stipula.connections.mcp.channel import Message
from stipula.connections.mcp.connection import Connection

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_SECONDS_TO_CANCEL = 1.0


async def complete_call(
    connection: Connection,
    params: Message,
    seconds: float,
    *,
    needs_task: bool = False,
    method: str = "tools/call",
) -> Message:
    """Send the request, and wait at most `seconds` in all for the result.

    `needs_task` is for a tool whose `execution.taskSupport` is `required`. If no attendant answers,
    a result that asks for input is returned as it is, with the `resultType` `input_required`.
    """
    call = _Call(connection, method)
    attendant = connection.channel.attendant
    limit_time = attendant.limit_time if attendant else asyncio.timeout
    try:
        async with limit_time(seconds):
            return await call.run(params, needs_task)
    except TimeoutError:
        late = f"did not answer {method} within {seconds:g} s"
        raise connection.channel.error(ServerTimeoutError, late) from None
    finally:
        await call.cancel_unfinished_task()


class _Call:
    """One call, which may take several requests: retries with input, or the polling of a task."""

    def __init__(self, connection: Connection, method: str) -> None:
        self._connection = connection
        self._method = method
        self._pause = _FIRST_PAUSE
        self._unfinished_task: str | None = None
        self._answered: set[str] = set()

    async def run(self, params: Message, needs_task: bool) -> Message:
        # Up to revision 2025-11-25 the client asks for a task. Later, the server decides.
        if needs_task and self._connection.channel.handshake_revision is not None:
            return await self._run_as_task(params)
        result = await self._request(self._method, params)
        while result.get("resultType") == "input_required":
            retry = dict(params)
            if "requestState" in result:
                retry["requestState"] = result["requestState"]
            if _holds_only_state(result):
                await self._wait()
            else:
                retry["inputResponses"] = await self._gather_input(result.get("inputRequests"))
                if not retry["inputResponses"]:
                    return result
            result = await self._request(self._method, retry)
        if result.get("resultType") == "task":
            return await self._poll(result)
        return result

    async def _run_as_task(self, params: Message) -> Message:
        created = await self._request("tools/call", {**params, "task": {}})
        if not isinstance(created.get("task"), dict):
            return created  # The server refused the arguments, or answered at once.
        task_id = self._begin(created["task"])
        # This request blocks until the task has ended.
        result = await self._request("tasks/result", {"taskId": task_id})
        self._unfinished_task = None
        return result

    async def _poll(self, task: Message) -> Message:
        task_id = self._begin(task)
        # A new task lacks its result, even if it says that it is complete.
        task = await self._request("tasks/get", {"taskId": task_id})
        while task.get("status") in ("working", "input_required"):
            if task["status"] == "input_required" and not await self._update_task(task_id, task):
                return {"resultType": "input_required", "inputRequests": task.get("inputRequests")}
            await self._wait(task.get("pollIntervalMs"))
            task = await self._request("tasks/get", {"taskId": task_id})
        self._unfinished_task = None
        channel = self._connection.channel
        if task.get("status") == "failed":
            raise channel.refusal(self._method, task.get("error") or task.get("statusMessage"))
        result = task.get("result")
        if task.get("status") != "completed" or not isinstance(result, dict):
            status = channel.quote(str(task.get("status")))
            raise channel.error(ProtocolError, f"ended a task as {status}, with no result")
        return result

    async def _update_task(self, task_id: str, task: Message) -> bool:
        """Send a task the input that it asks for, and tell whether there is any."""
        requests = task.get("inputRequests")
        if isinstance(requests, dict) and requests:
            # A task may list a request for a while after it has been answered.
            requests = {key: requests[key] for key in requests if key not in self._answered}
            if not requests:
                return True
        responses = await self._gather_input(requests)
        if responses:
            self._answered.update(responses)
            await self._request("tasks/update", {"taskId": task_id, "inputResponses": responses})
        return bool(responses)

    async def _gather_input(self, requests: object) -> Message:
        """Ask the attendant for each result. Give none at all unless every one is had."""
        attendant = self._connection.channel.attendant
        if attendant is None or attendant.on_request is None or not isinstance(requests, dict):
            return {}
        responses = {}
        for key, request in requests.items():
            if not isinstance(request, dict) or request.get("method") not in INPUT_METHODS:
                return {}
            answer = await attendant.answer(request["method"], request.get("params") or {})
            if "result" not in answer:
                return {}
            responses[key] = answer["result"]
        return responses

    def _begin(self, task: Message) -> str:
        task_id = task.get("taskId")
        if not isinstance(task_id, str):
            raise self._connection.channel.error(ProtocolError, "made a task without a taskId")
        self._unfinished_task = task_id
        return task_id

    async def cancel_unfinished_task(self) -> None:
        """Tell the server to stop a task whose result nobody will fetch."""
        if self._unfinished_task is not None:
            with suppress(ServerError):
                params = {"taskId": self._unfinished_task}
                await self._connection.request("tasks/cancel", params, _SECONDS_TO_CANCEL)

    async def _request(self, method: str, params: Message) -> Message:
        # Only the limit on the whole call counts.
        return await self._connection.request(method, params, math.inf)

    async def _wait(self, milliseconds: object = None) -> None:
        if isinstance(milliseconds, int | float) and milliseconds > 0:
            await asyncio.sleep(milliseconds / 1000)
        else:
            await asyncio.sleep(self._pause)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)


def _holds_only_state(result: Message) -> bool:
    """Tell whether a result only asks for the same call again, with its state added."""
    is_unfinished = result.get("resultType") == "input_required"
    return is_unfinished and "requestState" in result and not result.get("inputRequests")
