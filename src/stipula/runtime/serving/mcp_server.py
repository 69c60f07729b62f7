"""An MCP server that lists a contract as it is written, and answers only for what it lists."""

import signal
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from pydantic import BaseModel

from .checking import InvalidCallError, check_call

Context = ServerRequestContext[Any]


class ResourceRequest(NamedTuple):
    """A request to read a resource that the contract lists, itself or by a template."""

    uri: str
    listed_as: str
    """The `uri` or the `uriTemplate` of its entry."""
    variables: Mapping[str, str | list[str]] | None
    """What the template matched, or None for a resource that is listed itself."""
    media_type: str | None


ToolHandler = Callable[[Context, str, dict[str, Any]], Awaitable[types.CallToolResult]]
PromptHandler = Callable[[Context, str, dict[str, str]], Awaitable[types.GetPromptResult]]
ResourceHandler = Callable[[Context, ResourceRequest], Awaitable[types.ReadResourceResult]]


class _List(NamedTuple):
    """One of MCP's lists: its key in a snapshot, its capability, and the type of its reply."""

    section: str
    capability: str
    result: type[BaseModel]


_LISTS = {
    "tools/list": _List("tools", "tools", types.ListToolsResult),
    "prompts/list": _List("prompts", "prompts", types.ListPromptsResult),
    "resources/list": _List("resources", "resources", types.ListResourcesResult),
    "resources/templates/list": _List(
        "resourceTemplates", "resources", types.ListResourceTemplatesResult
    ),
}
# Revisions are dates. Before this one, a structured result had to be an object.
_REVISION_OF_ANY_RESULT = "2026-07-28"
# A tool's structured result is JSON data already, and the SDK's models would copy it twice. So
# it waits here while they write the rest of the reply.
_HELD_BACK: ContextVar[dict[str, Any]] = ContextVar("held back")


class ContractServer(Server[Any]):
    """The SDK's low-level server for `listing`, which is a tool list as a snapshot holds it.

    A handler is asked only for a name that is listed. `options` go to the SDK's `Server`.
    """

    def __init__(
        self,
        name: str,
        listing: Mapping[str, Any],
        call_tool: ToolHandler,
        get_prompt: PromptHandler | None = None,
        read_resource: ResourceHandler | None = None,
        **options: Any,
    ) -> None:
        if isinstance(listing.get("instructions"), str):
            options.setdefault("instructions", listing["instructions"])
        super().__init__(name, get_tool_input_schema=self._find_input_schema, **options)
        self._listing = listing
        self._tools = self._index("tools", "name")
        self._prompts = self._index("prompts", "name")
        self._resources = self._index("resources", "uri")
        self._templates = _parse_templates(self._index("resourceTemplates", "uriTemplate"))
        self._call_tool = call_tool
        self._get_prompt = get_prompt
        self._read_resource = read_resource
        self._declared: dict[str, Any] = {}
        if isinstance(listing.get("capabilities"), dict):
            self._declared = listing["capabilities"]
        # A client asks for no list whose capability is not offered.
        self._capabilities = dict(self._declared)
        for one in _LISTS.values():
            if listing.get(one.section):
                self._capabilities.setdefault(one.capability, {})
        self.middleware.append(self._restore_as_written)
        self._add_lists()
        self._keep_declared_promises()
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._answer_tool)
        self.add_request_handler("prompts/get", types.GetPromptRequestParams, self._answer_prompt)
        self.add_request_handler(
            "resources/read", types.ReadResourceRequestParams, self._answer_resource
        )

    def run_stdio(self) -> None:
        """Serve on standard input and output, until the input ends."""

        async def serve() -> None:
            async with stdio_server() as (incoming, outgoing):
                await self.run(incoming, outgoing, self.create_initialization_options())

        with ending_on_interrupt():
            anyio.run(serve)

    def _index(self, section: str, key: str) -> dict[str, dict[str, Any]]:
        entries: dict[str, dict[str, Any]] = {}
        listed: list[Any] = self._listing.get(section) or []
        for entry in listed:
            # A mock also lists the defective entries of a server that it stands in for.
            with suppress(KeyError, TypeError):
                entries.setdefault(entry[key], entry)
        return entries

    def _find_input_schema(self, tool: str) -> Mapping[str, Any] | None:
        schema: Mapping[str, Any] | None = self._tools.get(tool, {}).get("inputSchema")
        return schema

    def _add_lists(self) -> None:
        """Answer each offered list with nothing. `_restore_as_written` then puts its entries in."""

        async def list_nothing(context: Context, params: object) -> BaseModel:
            wanted = _LISTS[context.method]
            return wanted.result.model_validate({wanted.section: []})

        for method, one in _LISTS.items():
            if one.capability in (self._capabilities or {"tools"}):
                self.add_request_handler(method, types.PaginatedRequestParams, list_nothing)

    async def _restore_as_written(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Put the contract into a reply after the SDK's models, which drop unknown keys."""
        held_back: dict[str, Any] = {}
        token = _HELD_BACK.set(held_back)
        try:
            result = await call_next(ctx)
        finally:
            _HELD_BACK.reset(token)
        if not isinstance(result, dict):
            return result
        if held_back:
            return result | held_back
        if ctx.method in ("initialize", "server/discover") and self._declared:
            return result | {"capabilities": self._capabilities}
        if ctx.method not in _LISTS:
            return result
        section = _LISTS[ctx.method].section
        entries: list[Any] = self._listing.get(section) or []
        if ctx.protocol_version < _REVISION_OF_ANY_RESULT:
            entries = [_without_newer_output(entry) for entry in entries]
        return result | {section: entries}

    def _keep_declared_promises(self) -> None:
        """Answer the requests that the declared capabilities invite, where no option does."""

        async def accept(context: Context, params: object) -> types.EmptyResult:
            return types.EmptyResult()

        async def suggest_nothing(context: Context, params: object) -> types.CompleteResult:
            return types.CompleteResult(completion=types.Completion(values=[]))

        def add(method: str, params: type[BaseModel], handler: Any) -> None:
            if self.get_request_handler(method) is None:
                self.add_request_handler(method, params, handler)

        def is_declared(capability: str, flag: str) -> bool:
            flags: dict[str, Any] = self._declared.get(capability) or {}
            return flags.get(flag) is True

        if "logging" in self._declared:
            add("logging/setLevel", types.RequestParams, accept)
        if "completions" in self._declared:
            add("completion/complete", types.RequestParams, suggest_nothing)
        has_subscriptions = is_declared("resources", "subscribe")
        if has_subscriptions:
            add("resources/subscribe", types.RequestParams, accept)
            add("resources/unsubscribe", types.RequestParams, accept)
        has_changes = any(is_declared(one.capability, "listChanged") for one in _LISTS.values())
        if has_subscriptions or has_changes:
            listen = ListenHandler(InMemorySubscriptionBus())
            add("subscriptions/listen", types.SubscriptionsListenRequestParams, listen)

    async def _answer_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._tools:
            message = f"there is no tool {params.name!r}; the tools are {', '.join(self._tools)}"
            raise MCPError(code=types.INVALID_PARAMS, message=message)
        result = await self._call_tool(context, params.name, params.arguments or {})
        is_object = isinstance(result.structured_content, dict)
        if not is_object and context.protocol_version < _REVISION_OF_ANY_RESULT:
            result.structured_content = None
        # Middleware that was added later sees a result before ours does, so it must be whole.
        if is_object and self.middleware[-1] == self._restore_as_written:
            _HELD_BACK.get()["structuredContent"] = result.structured_content
            result.structured_content = None
        return result

    async def _answer_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if self._get_prompt is None or params.name not in self._prompts:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown prompt: {params.name}")
        arguments = params.arguments or {}
        required = _list_required_arguments(self._prompts[params.name])
        try:
            check_call(arguments, {}, missing=[name for name in required if name not in arguments])
        except InvalidCallError as error:
            raise MCPError(code=types.INVALID_PARAMS, message=str(error)) from None
        return await self._get_prompt(context, params.name, arguments)

    async def _answer_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        request = self._find_resource(params.uri)
        if self._read_resource is None or request is None:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown resource: {params.uri}")
        return await self._read_resource(context, request)

    def _find_resource(self, uri: str) -> ResourceRequest | None:
        if uri in self._resources:
            return ResourceRequest(uri, uri, None, self._resources[uri].get("mimeType"))
        for template, entry in self._templates:
            variables = template.match(uri)
            if variables is not None:
                return ResourceRequest(uri, entry["uriTemplate"], variables, entry.get("mimeType"))
        return None


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Let Ctrl-C end the process as SIGTERM does. Unwinding would hang on a thread that reads."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _parse_templates(entries: Mapping[str, Any]) -> list[tuple[UriTemplate, dict[str, Any]]]:
    templates: list[tuple[UriTemplate, dict[str, Any]]] = []
    for text, entry in entries.items():
        with suppress(InvalidUriTemplate):
            templates.append((UriTemplate.parse(text), entry))
    return templates


def _list_required_arguments(prompt: Mapping[str, Any]) -> list[str]:
    try:
        return [each["name"] for each in prompt["arguments"] if each.get("required")]
    except (KeyError, TypeError, AttributeError):
        return []  # It has no arguments, or they are defective.


def _without_newer_output(entry: Any) -> Any:
    """Drop an output schema that is not of an object. An older client would refuse all tools."""
    match entry:
        case {"outputSchema": {"type": "object"}}:
            return entry
        case {"outputSchema": _}:
            return {key: value for key, value in entry.items() if key != "outputSchema"}
        case _:
            return entry
