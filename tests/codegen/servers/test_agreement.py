"""On random operations, a method gets what the client was given, and the client what it gave."""

import os
import random

import httpx2
import pytest
from pydantic_core import to_jsonable_python

from tests.codegen.servers.services import implement

SEEDS = range(int(os.environ.get("AGREEMENT_SEEDS", "2")))
OPERATIONS = 40
CALLS = 4
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
# The shapes that OpenAPI defines for each style: a scalar, an array or an object.
STYLES = {
    "path": {"simple": "sao", "label": "sao", "matrix": "sao"},
    "query": {"form": "sao", "spaceDelimited": "ao", "pipeDelimited": "ao", "deepObject": "o"},
    "header": {"simple": "sao"},
    "cookie": {"form": "sa"},
}
SCALARS = [{"type": name} for name in ("string", "string", "integer", "number", "boolean")]
SCALARS += [{"enum": ["on", "off"]}]
WORDS = ["a", "5", "true", "null", "é☃", "a b", "a,b", "a&b=c", "50%", "a+b", "x/y?z#", "[1]", '"']
WORDS += ["a.b", "a;b", "a|b", "%41"]


class RandomApi:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = iter(range(10**6))
        self.operations = {f"op{n}": self.operation(f"op{n}") for n in range(OPERATIONS)}

    def document(self):
        paths = {}
        for name, operation in self.operations.items():
            variables = [x["name"] for x in operation["parameters"] if x["in"] == "path"]
            paths[f"/{name}" + "".join(f"/{{{x}}}" for x in variables)] = {"post": operation}
        return {"openapi": "3.2.0", "info": {"title": "Random", "version": "1"}, "paths": paths}

    def name(self):
        return f"n{next(self.names)}"

    def schema(self, shapes, depth=1):
        shape = self.random.choice(shapes)
        inner = "sao" if depth > 1 else "s"
        if shape == "a":
            return {"type": "array", "items": self.schema(inner, depth - 1)}
        if shape == "o":
            return self.record({self.name(): self.schema(inner, depth - 1) for _ in range(3)})
        return self.random.choice(SCALARS)

    def record(self, properties):
        return {"type": "object", "properties": properties, "required": [*properties][:1]}

    def parameter(self):
        location = self.random.choice([*STYLES])
        required = location == "path" or self.random.random() < 0.5
        parameter = {"name": self.name(), "in": location, "required": required}
        if self.random.random() < 0.1:
            return parameter | {"content": {"application/json": {"schema": self.schema("ao", 2)}}}
        style, shapes = self.random.choice([*STYLES[location].items()])
        explode = style == "deepObject" or ("Delim" not in style and self.random.random() < 0.5)
        return parameter | {"style": style, "explode": explode, "schema": self.schema(shapes)}

    def content(self, *media_types):
        media_type = self.random.choice(media_types)
        if media_type in (FORM, MULTIPART):
            fields = {self.name(): self.schema("ssa") for _ in range(3)}
            if media_type == MULTIPART:
                fields[self.name()] = {"type": "string", "format": "binary"}
                fields[self.name()] = self.schema("o", 2)
            return {media_type: {"schema": self.record(fields)}}
        if media_type == "application/jsonl":
            return {media_type: {"itemSchema": self.schema("o", 2)}}
        schemas = {"text/plain": {"type": "string"}, "image/png": {"format": "binary"}}
        return {media_type: {"schema": schemas.get(media_type) or self.schema("sao", 3)}}

    def operation(self, name):
        whole = ("application/json", "application/json", "text/plain", "image/png")
        success = {"description": "", "content": self.content(*whole, "application/jsonl")}
        success["headers"] = {"x-fact": {"schema": {"type": "integer"}}}
        failure = {"description": "", "content": self.content("application/json", "text/plain")}
        return {
            "operationId": name,
            "parameters": [self.parameter() for _ in range(self.random.randint(1, 5))],
            "requestBody": {"required": True, "content": self.content(*whole, FORM, MULTIPART)},
            "responses": {self.random.choice(["200", "201"]): success, "409": failure},
        }

    def value(self, schema, words=WORDS):
        if schema.get("format") == "binary":
            return self.random.randbytes(20)
        match schema.get("type"):
            case "array":
                return [
                    self.value(schema["items"], words) for _ in range(self.random.randint(1, 3))
                ]
            case "object":
                return {
                    name: self.value(member, words)
                    for name, member in schema["properties"].items()
                    if name in schema["required"] or self.random.random() < 0.7
                }
            case "string":
                return self.random.choice(words)
            case "integer":
                return self.random.choice([0, -7, 2**60])
            case "number":
                return self.random.choice([3, -0.25, 1e-7, 1.5e300])
            case "boolean":
                return self.random.random() < 0.5
        return self.random.choice(schema["enum"])

    def arguments(self, operation):
        arguments = {}
        for parameter in operation["parameters"]:
            if parameter["required"] or self.random.random() < 0.7:
                holder = parameter.get("content", {}).get("application/json", parameter)
                arguments[parameter["name"]] = self.value(holder["schema"])
        [(media_type, content)] = operation["requestBody"]["content"].items()
        body = self.value(content["schema"])
        return arguments | (body if media_type in (FORM, MULTIPART) else {"body": body})

    def answer(self, response):
        [content] = response["content"].values()
        return self.value(
            content.get("schema") or {"type": "array", "items": content["itemSchema"]}
        )


def plain(value):
    """Models as their data, and a file as its bytes."""
    if hasattr(value, "media_type"):
        value = value.content
    return value if isinstance(value, bytes) else to_jsonable_python(value)


@pytest.mark.anyio
@pytest.mark.parametrize("seed", SEEDS)
async def test_client_and_service_agree(generate, seed):
    api = RandomApi(seed)
    package = generate(api.document())
    received, responses, unwritable = [], [], 0

    async def method(**keywords):
        received.append({name: plain(value) for name, value in keywords.items()})
        if status == "409":
            raise package.service.ApiError(answer, status=409)
        return package.service.Reply(answer, headers={"X-Fact": -1})

    service = implement(package, **dict.fromkeys(api.operations, method))
    http = httpx2.AsyncClient(transport=httpx2.ASGITransport(package.service.create_app(service)))
    client = package.client.AsyncClient("http://service", http=http)
    client = client.with_options(on_response=responses.append)
    for name, operation in [*api.operations.items()] * CALLS:
        arguments = api.arguments(operation)
        status = api.random.choice([*operation["responses"]])
        answer = api.answer(operation["responses"][status])
        received.clear()
        try:
            call = getattr(client, name)(**arguments)
            result = [x async for x in call] if hasattr(call, "__aiter__") else await call
        except package.service.ApiError as error:
            assert type(error).__name__ == f"{name.title()}Error409", (error, operation, arguments)
            result = error.body
        except ValueError:  # The style has no way to write this value, and the client says so.
            assert not received
            unwritable += 1
            continue
        assert received == [arguments], operation
        assert (plain(result), responses[-1].status_code) == (answer, int(status))
        assert responses[-1].headers.get("x-fact") == (None if status == "409" else "-1")
    assert unwritable < OPERATIONS * CALLS / 5
