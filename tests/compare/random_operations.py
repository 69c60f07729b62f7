"""Seeded operations, edits to them, and messages written without Stipula's help."""

import copy
import json
from urllib.parse import quote

import stipula
from stipula.schema.values import is_unsatisfiable
from tests.compare.apis import FORM, JSON, api, array, component, parameter, response
from tests.compare.building import INTEGER, STRING, record
from tests.compare.random_schemas import mutated, plausible_value, random_schema

TEXTS = ["1", "2", "12", "123", "-1", "1.5", "a", "ab"]
SCALARS = [
    STRING,
    STRING | {"maxLength": 2},
    STRING | {"pattern": "^[1-9][0-9]*$"},
    STRING | {"enum": ["1", "2"]},
    STRING | {"enum": ["1", "a"]},
    INTEGER,
    INTEGER | {"minimum": 1},
    INTEGER | {"maximum": 12},
    INTEGER | {"enum": [1, 2]},
    {"type": "number"},
]
STYLES = [{}, {}, {"explode": False}, {"style": "pipeDelimited", "explode": False}]
SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "basic": {"type": "http", "scheme": "basic"},
}
CREDENTIALS = {"key": "X-Key: k", "basic": "Authorization: Basic YTpi"}
STATUSES = {"200": 200, "404": 404, "4XX": 409, "default": 500}
USES = [
    lambda base: base,
    lambda base: record("a", a=base),
    lambda base: array(base),
    lambda base: {"allOf": [base, record(b=INTEGER)]},
    lambda base: {"oneOf": [base, STRING]},
    lambda base: {"not": base},
]
PATH = "/pets/{id}"


def _text_schema(rng):
    scalar = rng.choice(SCALARS)
    return rng.choice([scalar, scalar, array(scalar), array(scalar, minItems=2)])


def _json_schema(rng, old=None):
    while True:
        schema = random_schema(rng, 2) if old is None else mutated(rng, old)
        if isinstance(schema, dict) and "$ref" not in json.dumps(schema):
            return schema


def _parameter(rng, name, location):
    if location != "query":
        return parameter(
            rng.choice(SCALARS), name, location, required=location == "path" or rng.random() < 0.4
        )
    schema = _text_schema(rng)
    style = rng.choice(STYLES) if schema["type"] == "array" else {}
    return parameter(schema, name, required=rng.random() < 0.4, **style)


def _content(rng):
    return {"schema": rng.choice(USES)(component(rng.choice(["Base", "User"])))}


def _form(rng):
    fields = {name: rng.choice(SCALARS) for name in "ab"}
    return {"schema": record("a", *rng.choice(["", "b"]), **fields)}


def _response(rng):
    header = {"schema": rng.choice(SCALARS), "required": rng.random() < 0.5}
    return response(Age=header) | {"content": {JSON: _content(rng)}}


def _security(rng):
    return rng.sample([{}, {"key": []}, {"basic": []}, {"key": [], "basic": []}], rng.randrange(3))


def random_api(rng):
    names = [("id", "path"), ("q", "query"), ("r", "query"), ("h", "header"), ("c", "cookie")]
    operation = {
        "parameters": [_parameter(rng, *name) for name in names],
        "requestBody": {
            "required": rng.random() < 0.5,
            "content": {JSON: _content(rng), FORM: _form(rng)},
        },
        "responses": {
            status: _response(rng) for status in ["200", *rng.sample([*STATUSES][1:], 1)]
        },
        "security": _security(rng),
    }
    schemas = {"Base": _json_schema(rng), "User": rng.choice(USES)(component("Base"))}
    return api(operation, path=PATH, schemas=schemas, components={"securitySchemes": SCHEMES})


def operation_of(document):
    return document["paths"][PATH]["post"]


def mutated_api(rng, document):
    """One edit, which may or may not change the meaning."""
    document = copy.deepcopy(document)
    operation, schemas = operation_of(document), document["components"]["schemas"]
    parameters, body, responses = (
        operation[key] for key in ("parameters", "requestBody", "responses")
    )
    index, status = rng.randrange(len(parameters)), rng.choice([*STATUSES])
    match rng.randrange(14):
        case 0 | 1 | 2 | 3:
            parameters[index] = _parameter(rng, parameters[index]["name"], parameters[index]["in"])
        case 4:
            parameters.append(_parameter(rng, "n", rng.choice(["query", "header", "cookie"])))
        case 5:
            body["required"] = not body["required"]
        case 6:
            body["content"][FORM] = _form(rng)
        case 7:
            body["content"] = {JSON: rng.choice([_content(rng), body["content"][JSON]])}
        case 8:
            responses[status] = _response(rng)
        case 9:
            responses["200"]["headers"] = _response(rng)["headers"]
        case 10:
            operation["security"] = _security(rng)
        case 11:
            schemas["User"] = rng.choice(USES)(component("Base"))
        case _:
            schemas["Base"] = _json_schema(rng, schemas["Base"])
    return document


def respelled_api(rng, document):
    """Edits that leave the wire as it is."""
    text = json.dumps(document).replace('"id"', '"petId"').replace("{id}", "{petId}")
    document = json.loads(text.replace("User", "Owner").replace('"Age"', '"AGE"'))
    [item] = document["paths"].values()
    operation, components = item["post"], document["components"]
    rng.shuffle(operation["parameters"])
    item["parameters"] = [operation["parameters"].pop()]
    components["parameters"] = {"first": operation["parameters"][0]}
    operation["parameters"][0] = component("first", "parameters")
    components["responses"] = {"Ok": operation["responses"]["200"]}
    operation["responses"]["200"] = component("Ok", "responses")
    document["security"] = operation.pop("security")
    return document


def is_usable(document):
    """Whether each body can have a value. Otherwise no message at all is valid."""
    operation = stipula.load(document).subjects[f"POST {PATH}"]
    return not any(map(is_unsatisfiable, operation.schemas.values()))


def _json_text(rng, content, document):
    def inlined(node):
        if isinstance(node, list):
            return list(map(inlined, node))
        if isinstance(node, dict) and "$ref" in node:
            return inlined(document["components"]["schemas"][node["$ref"].rpartition("/")[2]])
        return {key: inlined(x) for key, x in node.items()} if isinstance(node, dict) else node

    schema = inlined(content["schema"])
    return json.dumps(plausible_value(rng, schema, schema))


def _text(rng, schema):
    """Mostly one that fits, or nearly all requests would have some fault."""
    if "enum" in schema:
        return str(rng.choice(schema["enum"]))
    return rng.choice(TEXTS if schema in (STRING, SCALARS[1]) else TEXTS[: rng.choice([3, 3, 6])])


def random_request(rng, document):
    operation = operation_of(document)
    path, query = PATH, []
    lines = [CREDENTIALS[name] for name in rng.choice(operation["security"] or [{}])]
    for one in operation["parameters"]:
        name, schema = one["name"], one["schema"]
        if not one["required"] and rng.random() < 0.4:
            continue
        count = rng.randint(schema.get("minItems", 1), 3) if "items" in schema else 1
        texts = [_text(rng, schema.get("items", schema)) for _ in range(count)]
        if one["in"] == "path":
            path = path.replace("{id}", texts[0])
        elif one["in"] != "query":
            lines.append(
                f"{name}: {texts[0]}" if one["in"] == "header" else f"Cookie: {name}={texts[0]}"
            )
        elif one.get("explode", True):
            query += [f"{name}={text}" for text in texts]
        else:
            query.append(f"{name}={(quote('|') if 'style' in one else ',').join(texts)}")
    body = operation["requestBody"]
    media_type, content = rng.choice([*body["content"].items()])
    if body["required"] or rng.random() < 0.7:
        lines += [f"Content-Type: {media_type}", ""]
        if media_type == JSON:
            lines.append(_json_text(rng, content, document))
        else:
            fields = [*content["schema"]["properties"].items()][: rng.randint(1, 2)]
            lines.append("&".join(f"{name}={_text(rng, schema)}" for name, schema in fields))
    return "\n".join([f"POST {path}?{'&'.join(query)} HTTP/1.1", *lines])


def random_response(rng, document, known):
    """Only with a status that `known` covers, since the list of errors may grow."""
    covered = operation_of(known)["responses"]
    status, listed = rng.choice([*operation_of(document)["responses"].items()])
    if covered.keys().isdisjoint([status, f"{status[0]}XX", "default"]):
        status, listed = "200", operation_of(document)["responses"]["200"]
    lines = [f"Age: {_text(rng, listed['headers']['Age']['schema'])}"] * (rng.random() < 0.7)
    body = _json_text(rng, listed["content"][JSON], document)
    return "\n".join([f"HTTP/1.1 {STATUSES[status]} X", *lines, f"Content-Type: {JSON}", "", body])
