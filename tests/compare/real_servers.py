"""Runs a service as a FastAPI application or as an MCP server, and judges an edit by calling both.

Nothing here uses Stipula. An edit breaks if a client of the old version sees it break, or if a
validator that asserts formats says so of the two published schemas.
"""

import inspect
import json
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Annotated, NamedTuple
from urllib.parse import quote

import fastapi
import httpx2
import jsonschema_rs
from mcp import Client
from mcp.server.mcpserver import MCPServer
from pydantic import ConfigDict, TypeAdapter, ValidationError, create_model

from tests.compare.random_services import TYPES, VALUES

_MARKERS = {
    "path": fastapi.Path,
    "query": fastapi.Query,
    "header": fastapi.Header,
    "cookie": fastapi.Cookie,
    "form": fastapi.Form,
}
_REQUEST = ("body", "argument", *_MARKERS)
_UNDECLARED = "other"


class Answer(NamedTuple):
    is_success: bool
    received: dict
    """What the handler was given, by the names of the members."""
    result: dict | None


def _fits(schema, value):
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=True).is_valid(value)


@cache
def values_of(member):
    """List the values that a member's schema describes and that pydantic takes."""
    adapter = TypeAdapter(TYPES[member.type])
    schema = adapter.json_schema()
    found = []
    for value in VALUES:
        with suppress(ValidationError):
            adapter.validate_json(json.dumps(value), strict=True)
            if _fits(schema, value) and not (member.place == "path" and "/" in str(value)):
                found.append(value)
    return found


def _default_of(member):
    if member.is_required:
        return ...
    return TypeAdapter(TYPES[member.type]).validate_python(values_of(member)[0])


def _model(service, place, extras):
    fields = {one.name: (TYPES[one.type], _default_of(one)) for one in service.at(place)}
    name = service.model_prefix + place.title()
    return create_model(name, __config__=ConfigDict(extra=extras), **fields)


class _Server:
    """One version. Its handler notes what it is given, and returns what it is told to."""

    def __init__(self, service):
        self.service = service
        self.reply_model = _model(service, "reply", service.reply_extras)
        self._reply = None
        self._received = {}

    async def call(self, sent, reply):
        self._reply = reply
        self._received = {}
        is_success, result = await self._send(sent)
        return Answer(is_success, self._received, result)

    def _make_handler(self):
        async def order(**arguments):
            body = arguments.pop("body", None)
            declared = type(body).model_fields if body else ()
            self._received = arguments | {name: getattr(body, name) for name in declared}
            return self.reply_model.model_validate(self._reply)

        service = self.service
        parameters = []
        if service.at("body"):
            body = _model(service, "body", service.body_extras)
            parameters.append(_parameter("body", body, ...))
        for member in service.at("argument", *_MARKERS):
            annotation = TYPES[member.type]
            if member.place in _MARKERS:
                annotation = Annotated[annotation, _MARKERS[member.place]()]
            parameters.append(_parameter(member.name, annotation, _default_of(member)))
        order.__signature__ = inspect.Signature(parameters, return_annotation=self.reply_model)
        order.__annotations__ = {one.name: one.annotation for one in parameters}
        order.__annotations__["return"] = self.reply_model
        order.__doc__ = service.description
        return order


def _parameter(name, annotation, default):
    default = inspect.Parameter.empty if default is ... else default
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
    )


class FastApiServer(_Server):
    @asynccontextmanager
    async def running(self):
        app = fastapi.FastAPI()
        path = "".join(f"/{{{member.name}}}" for member in self.service.at("path"))
        route = app.post(path, status_code=self.service.status, response_model_exclude_unset=True)
        route(self._make_handler())
        self.document = app.openapi()
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://shop") as self._client:
            yield self

    async def _send(self, sent):
        def texts(place):
            return {name: _as_text(value) for name, value in sent.get(place, {}).items()}

        headers = texts("header")
        headers["cookie"] = "; ".join(f"{k}={json.dumps(v)}" for k, v in texts("cookie").items())
        response = await self._client.post(
            "".join(f"/{quote(text)}" for text in texts("path").values()),
            params=texts("query"),
            headers=headers,
            data=texts("form") or None,
            json=sent.get("body"),
        )
        if response.status_code != 200:
            return False, None
        return True, response.json()


class McpServer(_Server):
    @asynccontextmanager
    async def running(self):
        server = MCPServer("shop", log_level="CRITICAL")
        server.add_tool(self._make_handler(), "order")
        async with Client(server) as self._client:
            listed = await self._client.list_tools()
            self.document = listed.model_dump(mode="json", by_alias=True, exclude_none=True)
            yield self

    async def _send(self, sent):
        arguments = {**sent["argument"], "body": sent["body"]}
        result = await self._client.call_tool("order", arguments)
        return not result.is_error, result.structured_content


def _as_text(value):
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)


def _messages(service, places, other):
    """Yield a plain message, one with only what is required, and variations of what was edited."""
    members = service.at(*places)
    plain = {place: {} for place in places if service.at(place) or place == "argument"}
    least = {place: {} for place in plain}
    for position, member in enumerate(members):
        # Neighbours get different values, so that it shows when they change places.
        values = values_of(member)
        plain[member.place][member.name] = values[position % len(values)]
        if member.is_required:
            least[member.place][member.name] = plain[member.place][member.name]
    yield plain
    yield least
    for member in members:
        if member not in other.members or member.place == "path":
            for value in values_of(member):
                yield plain | {member.place: plain[member.place] | {member.name: value}}
    for place, extras in (("body", service.body_extras), ("reply", service.reply_extras)):
        if place in plain and extras == "allow":
            yield plain | {place: plain[place] | {_UNDECLARED: 1}}


async def find_visible_break(old, new):
    """Call both running versions as a client of the old one, and say what went wrong."""
    old_reply = next(_messages(old.service, ["reply"], new.service))["reply"]
    replies = [one["reply"] for one in _messages(new.service, ["reply"], old.service)]
    calls = list(_messages(old.service, _REQUEST, new.service))
    for sent in calls:
        before = await old.call(sent, old_reply)
        assert before.is_success, sent
        after = await new.call(sent, replies[0])
        if not after.is_success:
            return f"{sent} is refused"
        for member in old.service.at(*_REQUEST):
            is_kept = member in new.service.members and member.name in sent[member.place]
            if member.name not in after.received:
                return f"{member.name} is ignored"
            if is_kept and after.received[member.name] != before.received[member.name]:
                return f"{member.name} is misread"

    seen = set()
    for reply in replies:
        result = (await new.call(calls[0], reply)).result
        seen.update(result)
        try:
            old.reply_model.model_validate(result)
        except ValidationError:
            return f"the old client cannot read {result}"
    return next((f"{name} never comes" for name in old_reply if name not in seen), None)


def find_break_on_paper(old, new):
    """Say what the specification forbids, even if pydantic would convert it."""
    if [one.name for one in old.service.at("path")] != [one.name for one in new.service.at("path")]:
        return "the path's variables are in another order"
    for places, sender, receiver in ((_REQUEST, old, new), (["reply"], new, old)):
        theirs = {(one.place, one.name): one for one in receiver.service.at(*places)}
        for own in sender.service.at(*places):
            other = theirs.get((own.place, own.name))
            if other is None or other == own:
                continue
            if other.is_required and not own.is_required:
                return f"{own.name} may be missing"
            schema = TypeAdapter(TYPES[other.type]).json_schema()
            for value in values_of(own):
                if not any(_fits(schema, one) for one in _readings(own, value)):
                    return f"{own.name} may be {value!r}"
    return None


def _readings(member, value):
    """List the values that a receiver may take a sent one for. Text does not show its type."""
    if member.place not in _MARKERS:
        return [value]
    texts = _as_text(value if isinstance(value, list) else [value])
    readings = [texts]
    with suppress(ValueError):
        readings.append([json.loads(text) for text in texts])
    return readings + [items[0] for items in readings if len(items) == 1]
