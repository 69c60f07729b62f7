"""Follows a call of a tool to its final result, through retries and tasks."""

import asyncio
from contextlib import suppress

from stipula.connections.errors import ProtocolError, ServerError, ServerTimeoutError
from stipula.connections.mcp.channel import Message
from stipula.connections.mcp.connection import Connection

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_SECONDS_TO_CANCEL = 1.0


async def complete_call(
    connection: Connection, params: Message, seconds: float, *, needs_task: bool = False
) -> Message:
    """Send `tools/call`, and wait at most `seconds` in all for the result.

    `needs_task` is for a tool whose `execution.taskSupport` is `required`. A result that asks the
    user for input is returned as it is, with the `resultType` `input_required`.
    """
    call = _Call(connection, seconds)
    try:
        async with asyncio.timeout(seconds):
            return await call.run(params, needs_task)
    except TimeoutError:
        late = f"did not answer tools/call within {seconds:g} s"
        raise connection.channel.error(ServerTimeoutError, late) from None
    finally:
        await call.cancel_unfinished_task()


class _Call:
    def __init__(self, connection: Connection, seconds: float) -> None:
        self._connection = connection
        self._seconds = seconds
        self._pause = _FIRST_PAUSE
        self._unfinished_task: str | None = None

    async def run(self, params: Message, needs_task: bool) -> Message:
        # Up to revision 2025-11-25 the client asks for a task. Later, the server decides.
        if needs_task and self._connection.channel.handshake_revision is not None:
            return await self._run_as_task(params)
        result = await self._request("tools/call", params)
        while _holds_only_state(result):
            await self._wait()
            retry = {**params, "requestState": result["requestState"]}
            result = await self._request("tools/call", retry)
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
        while task.get("status") == "working":
            await self._wait(task.get("pollIntervalMs"))
            task = await self._request("tasks/get", {"taskId": task_id})
        if task.get("status") == "input_required":
            return {"resultType": "input_required", "inputRequests": task.get("inputRequests")}
        self._unfinished_task = None
        channel = self._connection.channel
        if task.get("status") == "failed":
            raise channel.refusal("tools/call", task.get("error") or task.get("statusMessage"))
        result = task.get("result")
        if task.get("status") != "completed" or not isinstance(result, dict):
            status = channel.quote(str(task.get("status")))
            raise channel.error(ProtocolError, f"ended a task as {status}, with no result")
        return result

    def _begin(self, task: Message) -> str:
        task_id = task.get("taskId")
        if not isinstance(task_id, str):
            raise self._connection.channel.error(ProtocolError, "made a task without a taskId")
        self._unfinished_task = task_id
        return task_id

    async def cancel_unfinished_task(self) -> None:
        """Nobody will fetch its result, so the server should stop working on it."""
        if self._unfinished_task is not None:
            with suppress(ServerError):
                params = {"taskId": self._unfinished_task}
                await self._connection.request("tasks/cancel", params, _SECONDS_TO_CANCEL)

    async def _request(self, method: str, params: Message) -> Message:
        # The limit on the whole call comes first, so that its message is the one given.
        return await self._connection.request(method, params, self._seconds + 1)

    async def _wait(self, milliseconds: object = None) -> None:
        if isinstance(milliseconds, int | float) and milliseconds > 0:
            await asyncio.sleep(milliseconds / 1000)
        else:
            await asyncio.sleep(self._pause)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)


def _holds_only_state(result: Message) -> bool:
    """Such a result asks the client to send the same call again, with the state added."""
    is_unfinished = result.get("resultType") == "input_required"
    return is_unfinished and "requestState" in result and not result.get("inputRequests")
