import json
from functools import partial
from types import SimpleNamespace

import anyio
import pytest

from stipula.adapters.serve import ToolServer, Toolset
from stipula.errors import StipulaError
from tests.adapters.serve.toy import HANDLERS

pytestmark = pytest.mark.anyio


@pytest.fixture
def serving(toy_models):
    return lambda **handlers: ToolServer("toy", Toolset(toy_models, HANDLERS | handlers))


def test_tools_and_handlers_must_match(toy_models):
    with pytest.raises(StipulaError, match="no handler: wait, wait_async, fail"):
        Toolset(toy_models, {"add": HANDLERS["add"], "wait": None})
    with pytest.raises(StipulaError, match="no tool in the contract: subtract"):
        Toolset(toy_models, HANDLERS | {"subtract": HANDLERS["add"]})
    with pytest.raises(StipulaError, match="two toolsets have a tool named add"):
        ToolServer("toy", Toolset(toy_models, HANDLERS), Toolset(toy_models, HANDLERS))


def test_a_tool_that_no_client_could_list_is_refused():
    models = SimpleNamespace(tool_list=lambda: [{"name": "add", "inputSchema": {}}])
    with pytest.raises(StipulaError, match="in the inputSchema of add"):
        Toolset(models, {"add": HANDLERS["add"]})


async def test_a_handler_takes_and_gives_models(serving, toy_models):
    async def double(arguments, call):
        assert isinstance(arguments, toy_models.AddInput)
        return toy_models.AddOutput(total_sum=2 * arguments.first_term)

    result = await serving(add=lambda *given: double(*given)).call("add", {"firstTerm": 2})
    assert result.structured_content == json.loads(result.content[0].text) == {"totalSum": 4}
    assert not result.is_error


async def test_a_tool_without_an_output_schema_answers_in_text(serving):
    result = await serving(wait=lambda arguments, call: "Done.").call("wait", {"marker": ""})
    assert (result.content[0].text, result.structured_content) == ("Done.", None)


@pytest.mark.parametrize("arguments", [{}, {"firstTerm": "1"}, {"first_term": 1}])
async def test_bad_arguments_never_reach_the_handler(serving, arguments):
    calls = []
    result = await serving(add=lambda *given: calls.append(given)).call("add", arguments)
    assert (result.is_error, result.structured_content, calls) == (True, None, [])
    assert result.content[0].text.startswith("INVALID_ARGUMENTS")
    assert "first" in result.content[0].text


async def test_a_result_that_breaks_the_contract_never_leaves(serving):
    result = await serving().call("add", {"firstTerm": 101})
    assert (result.is_error, result.structured_content) == (True, None)
    assert "breaks its output schema: /totalSum" in result.content[0].text


@pytest.mark.parametrize(
    ("tool", "result", "is_error", "text"),
    [
        ("wait", "caf\udce9.log", False, "caf\\udce9.log"),
        ("wait", object(), True, "INTERNAL_ERROR: The result of wait is not JSON"),
        ("fail", {"ok": True, "file": "caf\udce9.log"}, True, "INTERNAL_ERROR"),
    ],
    ids=["text", "no data", "structured"],
)
async def test_a_result_that_json_cannot_carry_is_still_answered(
    serving, tool, result, is_error, text
):
    server = serving(**{tool: lambda arguments, call: result})
    reply = await server.call(tool, {"marker": "", "how": ""})
    assert reply.is_error == is_error
    assert text in json.loads(reply.model_dump_json())["content"][0]["text"]


@pytest.mark.parametrize(
    ("how", "code", "words"),
    [
        ("busy", "BUSY", "Not now."),
        ("extra", "CAPABILITY_UNAVAILABLE", "pip install '.[fit]'"),
        ("bug", "INTERNAL_ERROR", "KeyError"),
        ("exit", "INTERNAL_ERROR", "SystemExit"),
    ],
)
async def test_failures_are_structured_where_the_schema_has_room(serving, how, code, words):
    result = await serving().call("fail", {"how": how})
    error = result.structured_content["error"]
    assert result.is_error
    assert (error["code"], error["retryable"]) == (code, how == "busy")
    assert words in error["message"]
    assert "hunter2" not in result.content[0].text


async def test_progress_only_grows_and_precedes_the_result(serving):
    reports = []

    async def note(*report):
        reports.append(report)

    await serving().call("add", {"firstTerm": 1}, note)
    assert reports == [(1, 2, "step 1"), (2, 2, "step 2")]


async def test_more_blocked_handlers_than_a_thread_pool_holds_block_nobody(serving, tmp_path):
    server, waiting = serving(), anyio.Semaphore(0)

    async def arrived(*report):
        waiting.release()

    with anyio.fail_after(60):
        async with anyio.create_task_group() as calls:
            for number in range(50):
                marker = {"marker": str(tmp_path / str(number))}
                calls.start_soon(partial(server.call, "wait", marker, arrived))
                await waiting.acquire()
            assert not (await server.call("add", {"firstTerm": 1})).is_error
            calls.cancel_scope.cancel()
    assert [marker.read_text() for marker in tmp_path.iterdir()] == ["True"] * 50
